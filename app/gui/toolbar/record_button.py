"""The Capture button."""

from pathlib import Path

from PyQt6.QtCore import pyqtSignal

from ...session import Notice, RecordingStatus
from ...session.recording_controller import RecordingController
from .. import theme
from ..dialogs.file_dialogs import show_open_dialog
from ..preferences import Preferences
from ..widgets.controls import Button, create_action


class RecordButton(Button):
    """Records a camera or the simulator. `menu_actions` belong in the File menu."""

    notice_posted = pyqtSignal(Notice)

    def __init__(self, recording: RecordingController, preferences: Preferences) -> None:
        super().__init__("Capture", self._toggle_recording)
        self._recording, self._preferences = recording, preferences
        self._is_recording = False
        self._has_warned = False
        self._toggle_action = create_action(
            self, "Start &Capture", self._toggle_recording, "Ctrl+R"
        )
        self.colour_action = create_action(
            self,
            "Save Colour in Captures and Takes",
            self._set_record_colour,
            checked=preferences.record_colour,
        )
        self.menu_actions = (
            self._toggle_action,
            self.colour_action,
            create_action(self, "Capture Directory…", self._choose_output_directory),
        )
        self.setIcon(theme.load_icon("record"))
        self.setMinimumWidth(88)
        self.setToolTip(
            "Save the camera or the simulator to one unlabelled file (Ctrl+R). To collect labelled "
            "takes for training, use the Record tab."
        )
        self.show_status(None, can_record=False)

    def show_status(self, status: RecordingStatus | None, *, can_record: bool) -> None:
        for control in (self, self._toggle_action):
            control.setEnabled(status is not None or can_record)
        if self._is_recording != (status is not None):
            self._is_recording, self._has_warned = status is not None, False
            self.setIcon(theme.load_icon("stop" if status else "record"))
            self._toggle_action.setText("Stop &Capture" if status else "Start &Capture")
        self.setText(status.duration_text if status else "Capture")
        if status and status.warning and not self._has_warned:
            self._has_warned = True
            self.notice_posted.emit(Notice(status.warning))

    def _toggle_recording(self) -> None:
        preferences = self._preferences
        if self._is_recording:
            self._recording.stop()
        else:
            self._recording.start(preferences.recordings, colour=preferences.record_colour)

    def _set_record_colour(self, is_enabled: bool) -> None:
        self._preferences.record_colour = is_enabled

    def _choose_output_directory(self) -> None:
        directory = self._preferences.recordings
        show_open_dialog(self, "Save captures in", directory, self._set_output_directory)

    def _set_output_directory(self, output_directory: Path) -> None:
        self._preferences.recordings = output_directory
