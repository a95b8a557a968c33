"""The playback controls: play, pause, step, seek, loop and speed."""

import numpy as np
from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtGui import QMouseEvent
from PyQt6.QtWidgets import QComboBox, QSlider, QStyle, QWidget

from ...session import Snapshot
from .. import theme
from ..session_bridge import SessionBridge
from .controls import (
    Alignment,
    create_action,
    create_label,
    create_menu,
    create_row,
    create_tool_button,
    format_duration,
)

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)
JUMP_SECONDS = 5.0
HANDLE_WIDTH_PX = 12  # as in the theme's style sheet


class Slider(QSlider):
    """A horizontal slider whose handle jumps to the clicked position."""

    def __init__(self, name: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton:
            x, span = event.pos().x() - HANDLE_WIDTH_PX // 2, self.width() - HANDLE_WIDTH_PX
            self.setValue(QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), x, span))
        super().mousePressEvent(event)


class TransportControls(QWidget):
    """Enables the controls that the open source supports. Their shortcuts work through `menu`."""

    def __init__(self, bridge: SessionBridge) -> None:
        super().__init__()
        self._playback = playback = bridge.session.playback
        self._snapshot = Snapshot()
        self._create_actions()
        self.scrubber = Slider("Position")
        self.scrubber.valueChanged.connect(playback.seek)
        self._time_label = create_label("", "muted")
        self._time_label.setAlignment(Alignment.AlignCenter)
        self.speed_box = QComboBox()
        self.speed_box.addItems(f"{speed:g}\N{MULTIPLICATION SIGN}" for speed in SPEEDS)
        self.speed_box.setCurrentIndex(SPEEDS.index(1.0))
        self.speed_box.setToolTip("Playback speed ([ and ])")
        self.speed_box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.speed_box.currentIndexChanged.connect(self._set_speed)
        step_actions = (self.back_action, self.play_action, self.forward_action)
        self.setLayout(
            create_row(
                create_row(*map(create_tool_button, step_actions), spacing=0),
                (self.scrubber, 1),
                self._time_label,
                create_tool_button(self.loop_action),
                self.speed_box,
            )
        )
        bridge.snapshot_changed.connect(self._show_snapshot)
        self._show_snapshot(bridge.snapshot)

    def _create_actions(self) -> None:
        playback = self._playback
        self.play_action = create_action(
            self, "&Play or Pause", self._toggle_playing, "Space", "K", icon="play"
        )
        self.back_action = create_action(
            self, "Step &Back", lambda: playback.step(-1), "Left", icon="step-back"
        )
        self.forward_action = create_action(
            self, "Step &Forward", lambda: playback.step(1), "Right", icon="step-forward"
        )
        self.loop_action = create_action(
            self, "&Loop", self._set_loop, "L", icon="loop", checked=playback.loop
        )
        self._seek_actions = (
            create_action(
                self, "Back 5 Seconds", lambda: self._seek_by(-JUMP_SECONDS), "Shift+Left"
            ),
            create_action(
                self, "Forward 5 Seconds", lambda: self._seek_by(JUMP_SECONDS), "Shift+Right"
            ),
            create_action(
                self, "Go to &Start", lambda: playback.seek(self.scrubber.minimum()), "Home"
            ),
            create_action(
                self, "Go to &End", lambda: playback.seek(self.scrubber.maximum()), "End"
            ),
        )
        self._clip_actions = (
            create_action(
                self, "Previous Clip", lambda: playback.change_clip(forward=False), "PgUp"
            ),
            create_action(self, "&Next Clip", lambda: playback.change_clip(forward=True), "PgDown"),
        )
        self._speed_actions = (
            create_action(self, "Slower", lambda: self._step_speed(-1), "[", "-"),
            create_action(self, "Faster", lambda: self._step_speed(1), "]", "+", "="),
        )
        step_actions = (self.back_action, self.forward_action)
        for action in (*step_actions, *self._seek_actions, *self._clip_actions):
            action.setAutoRepeat(True)
        self.menu = create_menu(
            self,
            "&Playback",
            self.play_action,
            *step_actions,
            None,
            *self._seek_actions,
            *self._clip_actions,
            None,
            *self._speed_actions,
            self.loop_action,
        )

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        if snapshot.playing != self._snapshot.playing:
            self.play_action.setIcon(theme.load_icon("pause" if snapshot.playing else "play"))
        self._snapshot, times_ms = snapshot, snapshot.times_ms
        is_live = snapshot.source is not None and snapshot.source.live
        for control in (
            self.play_action,
            self.forward_action,
            self.speed_box,
            *self._speed_actions,
        ):
            control.setEnabled(snapshot.source is not None and not is_live)
        for seek_control in (
            self.back_action,
            self.scrubber,
            self.loop_action,
            *self._seek_actions,
        ):
            seek_control.setEnabled(times_ms is not None)
        for action in self._clip_actions:
            action.setEnabled(snapshot.in_playlist)
        first_index, last_index = 0, 0 if times_ms is None else len(times_ms) - 1
        if snapshot.in_playlist and snapshot.source:  # the scrubber covers only the current clip
            clip = snapshot.source.get_clip_range(snapshot.frame_index)
            first_index, last_index = clip.start_index, (clip.stop_index or 1) - 1
        if not self.scrubber.isSliderDown():
            with QSignalBlocker(self.scrubber):
                self.scrubber.setRange(first_index, last_index)
                self.scrubber.setValue(snapshot.frame_index)
        offset_seconds = times_ms[first_index] / 1000 if times_ms is not None and first_index else 0
        text = format_duration(snapshot.time_seconds - offset_seconds)
        if times_ms is not None:
            text += f" / {format_duration(times_ms[last_index] / 1000 - offset_seconds)}"
        self._time_label.setText(f"live  {text}" if is_live else text)

    def _toggle_playing(self) -> None:
        self._playback.play(not self._snapshot.playing)

    def _seek_by(self, offset_seconds: float) -> None:
        if (times_ms := self._snapshot.times_ms) is not None:
            target_ms = 1000 * (self._snapshot.time_seconds + offset_seconds)
            self._playback.seek(int(np.searchsorted(times_ms, target_ms)))

    def _set_loop(self, is_enabled: bool) -> None:
        self._playback.loop = is_enabled

    def _set_speed(self, speed_index: int) -> None:
        self._playback.speed = SPEEDS[speed_index]

    def _step_speed(self, step: int) -> None:
        speed_index = self.speed_box.currentIndex() + step
        self.speed_box.setCurrentIndex(min(max(speed_index, 0), len(SPEEDS) - 1))
