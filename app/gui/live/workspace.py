"""The Live workspace, which lays out its panels and passes each one its state."""

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QResizeEvent, QShowEvent
from PyQt6.QtWidgets import QWidget

from ....core.frame import Frame
from ....core.tracking.zone import Zone
from ...session import SECONDARY_SLOT, Notice, Snapshot
from ..dialogs.camera_setup import CameraSetupDialog
from ..preferences import Preferences
from ..session_bridge import SessionBridge
from ..widgets.controls import (
    create_action,
    create_column,
    create_label,
    create_menu,
    create_row,
    create_scroll_area,
    create_tool_button,
    set_text_or_hide,
)
from ..widgets.image_view import ImageView, rgb_to_pixels
from ..widgets.model_titles import format_model_title
from ..widgets.panels import PanelGrid
from ..widgets.person_captions import format_person_name
from ..widgets.transport import TransportControls
from .clip_list import ClipList
from .confidence_bars import ConfidenceBars
from .confidence_plot import ConfidencePlot
from .depth import DepthView
from .events import EventList
from .maps import MapGrid
from .prediction_view import PredictionView
from .sensitivity import SensitivityControl

REPLAY_LEAD_IN_SECONDS = 0.5
MIN_BUTTON_TEXT_WIDTH_PX = 1200  # in a narrower workspace, the buttons' text would be elided


class LiveWorkspace(QWidget):
    """Shows the newest snapshot, and draws nothing while hidden. `menus` go in the menu bar."""

    def __init__(self, bridge: SessionBridge, preferences: Preferences) -> None:
        super().__init__()
        self._bridge, self._preferences = bridge, preferences
        self._playback, self._tracking = bridge.session.playback, bridge.session.tracking
        self._colour_frame: Frame | None = None
        self._playback.loop = preferences.loop
        self._tracking.set_zone(preferences.zone)
        self.depth_view = DepthView()
        self.colour_view = ImageView("Colour")
        self.map_grid = MapGrid()
        self.clip_list = ClipList(bridge)
        self.panel_grid = PanelGrid()
        self.prediction_views = (PredictionView(), PredictionView())
        self.confidence_bars = ConfidenceBars()
        self.confidence_plot = ConfidencePlot()
        self.event_list = EventList()
        self.event_toolbar = create_row(None, spacing=2)
        self.transport = TransportControls(bridge)
        self.sensitivity = SensitivityControl(bridge.session.models, preferences)
        self._training_clip_label = create_label("", "warning", wrap=True)
        self._selected_person_label = create_label("", "muted")
        self.mirror_action = create_action(
            self, "&Mirror", self._set_mirrored, "M", icon="mirror", checked=preferences.mirrored
        )
        self.zone_action = create_action(
            self, "Camera and &Zone…", self._show_camera_setup, "Z", icon="zone"
        )
        self.reset_action = create_action(
            self, "&Reset Background", self._reset_background, "B", icon="relearn"
        )
        self._view_actions = (self.mirror_action, self.zone_action, self.reset_action)
        live_menu = create_menu(self, "&Live", *self._view_actions, self.sensitivity.dialog_action)
        self._build_layout()
        grid = self.panel_grid
        actions = (*grid.maximize_actions.values(), None, grid.restore_action)
        live_menu.addMenu(create_menu(self, "Ma&ximise", *actions))
        self.menus = (self.transport.menu, live_menu)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.depth_view.pixel_clicked.connect(self._tracking.select_person_at)
        self.event_list.event_selected.connect(self._replay_from)
        self.transport.loop_action.toggled.connect(self._save_loop_setting)
        bridge.snapshot_changed.connect(self._show_snapshot)
        self._set_mirrored(preferences.mirrored)

    def showEvent(self, event: QShowEvent | None) -> None:
        super().showEvent(event)
        self._show_snapshot(self._bridge.snapshot)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        styles = Qt.ToolButtonStyle
        is_wide = self.width() >= MIN_BUTTON_TEXT_WIDTH_PX
        for button in self._view_buttons:
            button.setToolButtonStyle(
                styles.ToolButtonTextBesideIcon if is_wide else styles.ToolButtonIconOnly
            )

    def _build_layout(self) -> None:
        self.depth_view.setToolTip("Click a person to show their maps and confidences")
        buttons = tuple(map(create_tool_button, self._view_actions))
        self._view_buttons = buttons
        legend = create_label("shaded area: motion energy", "faint")
        predictions = QWidget()
        predictions.setLayout(
            create_row(*((view, 1) for view in self.prediction_views), spacing=14)
        )
        bars, grid = create_scroll_area(self.confidence_bars), self.panel_grid
        grid.add_panel("Depth", (self.depth_view, 1), self.transport, tools=buttons)
        grid.add_panel("Confidence history", (self.confidence_plot, 1), tools=(legend,))
        grid.add_panel("Clips", (self.clip_list, 1), tools=(self.clip_list.summary_label,))
        grid.add_panel("Colour", (self.colour_view, 1))
        grid.add_panel("Motion maps", (self.map_grid, 1), tools=(self._selected_person_label,))
        grid.add_panel("Action", self._training_clip_label, heading=predictions)
        grid.add_panel("Confidence", (bars, 1), self.sensitivity)
        grid.add_panel("Events", (self.event_list, 1), self.event_toolbar)
        grid.add_column(40, {"Depth": 76, "Confidence history": 24})
        grid.add_column(33, {"Clips": 38, "Colour": 40, "Motion maps": 50})
        grid.add_column(27, {"Action": 21, "Confidence": 51, "Events": 28})
        self.setLayout(create_column(grid))

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        if not self.isVisible():
            return
        self.depth_view.show_snapshot(snapshot, self._preferences.zone)
        self._show_colour_image(snapshot)
        has_colour = snapshot.source is not None and snapshot.source.has_colour
        self.panel_grid.set_panel_empty("Colour", not has_colour)
        self.panel_grid.set_panel_empty("Clips", not snapshot.in_playlist)
        self.clip_list.show_snapshot(snapshot)
        self.map_grid.show_maps(snapshot.display_maps)
        self.confidence_bars.show_model_states(snapshot.model_states)
        self.sensitivity.labels = self.confidence_bars.labels
        self._show_predictions(snapshot)
        self.confidence_plot.show_snapshot(snapshot)
        self.event_list.show_snapshot(snapshot)
        person_id = snapshot.selected_person_id
        self._selected_person_label.setText(format_person_name(person_id) if person_id else "")

    def _show_colour_image(self, snapshot: Snapshot) -> None:
        if (frame := snapshot.frame) is self._colour_frame:
            return
        self._colour_frame = frame
        if frame is not None and frame.colour is not None:
            self.colour_view.show_pixels(rgb_to_pixels(frame.colour))
        elif not (snapshot.source and snapshot.source.has_colour and snapshot.frame_index):
            self.colour_view.show_pixels(None, "This source has no colour" if frame else "")

    def _show_predictions(self, snapshot: Snapshot) -> None:
        states = (snapshot.primary_model_state, snapshot.get_model_state(SECONDARY_SLOT))
        is_comparing = states[1] is not None
        self.prediction_views[1].setVisible(is_comparing)
        people = snapshot.analysis.people if snapshot.analysis else ()
        heading = "ACTION"
        if len(people) > 1:
            heading += f" OF {format_person_name(people[0].person_id).upper()}"
        for view, state in zip(self.prediction_views, states, strict=True):
            title = format_model_title(state) if state and is_comparing else heading
            view.is_compact = is_comparing
            view.show_model_state(state, snapshot.time_seconds, self.confidence_bars.labels, title)
        titles = " and ".join(
            state.title for state in snapshot.model_states if state.trained_on_clip
        )
        set_text_or_hide(
            self._training_clip_label, titles and f"This clip was used to train {titles}."
        )

    def _save_loop_setting(self, is_enabled: bool) -> None:
        self._preferences.loop = is_enabled

    def _set_mirrored(self, mirrored: bool) -> None:
        self._preferences.mirrored = mirrored
        for view in (self.depth_view, self.colour_view, self.map_grid):
            view.mirrored = mirrored
            view.update()

    def _show_camera_setup(self) -> None:
        CameraSetupDialog(self.window(), self._bridge, self._preferences.zone, self.set_zone).open()

    def set_zone(self, zone: Zone | None) -> None:
        self._preferences.zone = zone
        self._tracking.set_zone(zone)

    def _reset_background(self) -> None:
        self._tracking.reset_background()
        self._bridge.notice_posted.emit(Notice("The background model was reset.", "news"))

    def _replay_from(self, start_seconds: float) -> None:
        if (times_ms := self._bridge.snapshot.times_ms) is not None:
            frame_index = np.searchsorted(times_ms, 1000 * (start_seconds - REPLAY_LEAD_IN_SECONDS))
            self._playback.seek(int(frame_index))
            self._playback.play()
