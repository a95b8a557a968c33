"""The full-screen view for an audience."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack

import numpy as np
from PyQt6.QtCore import QSizeF, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QColor, QPainter, QPaintEvent, QResizeEvent, QScreen
from PyQt6.QtWidgets import QWidget

from ...installation.config import PresentationConfig
from ...session import Notice, Snapshot
from ...session.state import Mask
from ..session_bridge import SessionBridge
from ..widgets.controls import Alignment, ElidedLabel, create_action
from .action_previews import TICK_MS, ActionAnimations, ActionCard, ActionCardGrid, select_page
from .caption import Caption, create_person_tiles
from .layout import PresentationLayout, compute_layout
from .stage import Stage
from .style import PresentationStyle, draw_fitted_text
from .trails import TrailRenderer

RETRY_INTERVAL_MS = 3000
HINT_DURATION_MS = 6000
EXIT_HINT = "Press Esc to leave"
SCREEN_SAVER_HINT = "The screen saver could not be suspended, so turn it off in the system settings"
_DEFAULT_ASPECT_RATIO = 4 / 3


class PresentationView(QWidget):
    """Shows no dialogs, and keeps the display awake while it is visible.

    It calls `reopen_source` periodically while the source is lost.
    """

    closed = pyqtSignal()

    def __init__(self, bridge: SessionBridge, reopen_source: Callable[[], None]) -> None:
        super().__init__()
        self._bridge, self._reopen_source = bridge, reopen_source
        self._style = PresentationStyle()
        self._trail_renderer = TrailRenderer()
        self._rendered_masks: Mapping[int, Mask] | None = None
        self._aspect_ratio = _DEFAULT_ASPECT_RATIO
        self._error_message = ""
        self._hints: list[str] = []
        self._wake_lock = ExitStack()
        self.animations = ActionAnimations()
        self.stage, self.caption = Stage(self, self.animations), Caption(self)
        self.card_grids = [ActionCardGrid(self, self.animations) for _ in range(2)]
        self.footnote = ElidedLabel("muted")
        self.footnote.setParent(self)
        self.footnote.setAlignment(Alignment.AlignCenter)
        self.setCursor(Qt.CursorShape.BlankCursor)
        self.setWindowTitle("depthact")
        self.addAction(create_action(self, "Leave", self.close, "Esc", "F11", "F5"))
        self.retry_timer, self._animation_timer = QTimer(self), QTimer(self)
        self.retry_timer.timeout.connect(self._resume_source)
        self._animation_timer.timeout.connect(self._advance_animations)
        self._hint_timer = QTimer(self)
        self._hint_timer.setSingleShot(True)
        self._hint_timer.timeout.connect(lambda: self._hints.clear())
        bridge.snapshot_changed.connect(self._show_snapshot)
        bridge.notice_posted.connect(self._store_error)

    def set_config(self, config: PresentationConfig) -> None:
        self._trail_renderer = TrailRenderer(config.background_colour)
        self._set_style(PresentationStyle(config, self._style.labels))

    def show_on_screen(self, screen: QScreen | None) -> None:
        self._hints = [EXIT_HINT] if self._acquire_wake_lock() else [EXIT_HINT, SCREEN_SAVER_HINT]
        if screen:
            self.setGeometry(screen.geometry())
        self.showFullScreen()
        self.activateWindow()
        self.retry_timer.start(RETRY_INTERVAL_MS)
        self._animation_timer.start(TICK_MS)
        self._hint_timer.start(HINT_DURATION_MS)
        self._bridge.session.playback.play()
        self._show_snapshot(self._bridge.snapshot)
        self._advance_animations()

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self.retry_timer.stop()
        self._animation_timer.stop()
        self._wake_lock.close()
        self.animations.set_model(None)  # lets a replaced model be freed
        self.closed.emit()
        super().closeEvent(event)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._arrange_widgets()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        config, title_rect = self._style.config, self._compute_layout().title
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(config.background_colour))
            if config.title and event and event.region().intersects(title_rect.toRect()):
                colour, size_px = self._style.get_text_colour(), 0.6 * title_rect.height()
                draw_fitted_text(painter, title_rect, config.title, colour, size_px)

    def _acquire_wake_lock(self) -> bool:
        """Ask the desktop to suspend its screen saver, and return whether it did."""
        from wakepy import keep  # only presentation mode needs it, and it is slow to import

        self._wake_lock.close()
        return bool(self._wake_lock.enter_context(keep.presenting(on_fail="pass")).active)

    def _compute_layout(self) -> PresentationLayout:
        has_title = bool(self._style.config.title)
        return compute_layout(QSizeF(self.size()), self._aspect_ratio, has_title=has_title)

    def _arrange_widgets(self) -> None:
        layout = self._compute_layout()
        self.stage.setGeometry(layout.stage.toRect())
        self.caption.setGeometry(layout.caption.toRect())
        self.footnote.setGeometry(layout.footnote.toRect())
        for grid, region in zip(self.card_grids, layout.card_regions, strict=False):
            grid.setGeometry(region.toRect())
        self.card_grids[1].setVisible(len(layout.card_regions) > 1)
        self._show_cards()

    def _set_style(self, style: PresentationStyle) -> None:
        self._style = self.stage.presentation_style = self.caption.presentation_style = style
        for grid in self.card_grids:
            grid.presentation_style = style
        self._arrange_widgets()
        self.update()

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        if not self.isVisible():
            return
        state, analysis = snapshot.primary_model_state, snapshot.analysis
        self.animations.set_model(state.model if state else None)
        if (labels := state.labels if state else ()) != self._style.labels:
            self.caption.show_content([], "", "")  # its tiles have the previous model's labels
            self._set_style(PresentationStyle(self._style.config, labels))
        status = snapshot.status_message or (state and state.error_message) or ""
        if snapshot.source is None:  # every retry would otherwise change the text
            status = "Waiting for the camera…"
        people = analysis.people if analysis and not status else ()
        is_occupied = any(person.is_in_zone for person in people)
        self._show_silhouettes(snapshot if is_occupied else None)
        style = self._style
        advice = style.translate_message((analysis.advice if analysis and people else "") or "")
        if is_occupied:
            tiles = create_person_tiles(snapshot, style)
            self.caption.show_content(tiles, "", advice or style.config.prompt)
        elif status:
            self.caption.show_content([], "", style.translate_message(status))
        else:
            self.caption.show_content([], style.config.idle_message, advice)
        self._show_footnote(snapshot)

    def _show_silhouettes(self, snapshot: Snapshot | None) -> None:
        if snapshot is None or snapshot.frame is None:
            self.stage.show_pixels(None)
            self._rendered_masks = None
        elif snapshot.masks is not self._rendered_masks:
            frame, self._rendered_masks = snapshot.frame, snapshot.masks
            people = [
                (mask, self._style.get_person_colour(snapshot.person_slots[person_id]))
                for person_id, mask in snapshot.masks.items()
            ]
            pixels = self._trail_renderer.render_frame(frame.depth_mm, people, frame.time_ms)
            self.stage.show_pixels(pixels)
            if (aspect_ratio := frame.camera.width / frame.camera.height) != self._aspect_ratio:
                self._aspect_ratio = aspect_ratio
                self._arrange_widgets()

    def _show_footnote(self, snapshot: Snapshot) -> None:
        if snapshot.fps and snapshot.primary_model_state:
            self._error_message = ""
        source_text = "Simulated" if snapshot.source and snapshot.source.simulated else ""
        if snapshot.request and snapshot.request.is_fallback:
            source_text = "Simulated, because no camera was found"
        texts = (
            *self._hints,
            source_text,
            "● Recording" if snapshot.recording else "",
            snapshot.source_error or snapshot.model_error or self._error_message,
        )
        self.footnote.setText("  ·  ".join(" ".join(text.split()) for text in texts if text))

    def _advance_animations(self) -> None:
        self.animations.tick += 1
        self.stage.advance_demonstration()
        self._show_cards()

    def _show_cards(self) -> None:
        """Divide the cards evenly among the visible grids. A single card appears in each."""
        labels, analysis = self._style.labels, self._bridge.snapshot.analysis
        people = analysis.person_analyses if analysis and self.caption.tiles else ()
        rows = [person.confidences for person in people if len(person.confidences) == len(labels)]
        confidences = np.vstack([np.zeros(len(labels)), *rows]).max(axis=0).tolist()
        highlights = {tile.label: tile.colour for tile in self.caption.tiles if tile.is_current}
        cards = select_page(
            [
                ActionCard(label, confidence, highlights.get(label))
                for label, confidence in zip(labels, confidences, strict=True)
            ],
            self.animations.tick,
        )
        grids = [grid for grid in self.card_grids if not grid.isHidden()]
        capacity = max(1, -(-len(cards) // max(1, len(grids))))
        for index, grid in enumerate(grids):
            grid.cards = cards[index * capacity :][:capacity] or cards
            grid.capacity = capacity
            grid.update()

    def _store_error(self, notice: Notice) -> None:
        if notice.kind == "problem":
            self._error_message = notice.text

    def _resume_source(self) -> None:
        snapshot = self._bridge.snapshot
        if snapshot.pending_request or snapshot.playing:
            return
        if snapshot.times_ms is None:
            self._reopen_source()
        else:
            self._bridge.session.playback.play()
