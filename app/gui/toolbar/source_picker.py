"""The source picker."""

from dataclasses import replace
from pathlib import Path

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QMenu

from .... import devices
from ....devices.cameras import DEVICE_TYPES
from ....devices.options import SourceOptions
from ...session import SourceRequest
from ...session.source_controller import SourceController
from ...session.state import SIMULATOR_SPEC
from ..dialogs.file_dialogs import show_open_dialog
from ..dialogs.source_options import SourceOptionsDialog
from ..preferences import Preferences
from ..widgets.controls import MenuButton, create_action, escape_mnemonics, escape_tooltip


class SourcePicker(MenuButton):
    """Opens sources, and adds files to the recent list together with their options."""

    file_chosen = pyqtSignal()

    def __init__(self, sources: SourceController, preferences: Preferences) -> None:
        super().__init__("Source", self._populate_source_menu, 180)
        self._sources, self._preferences = sources, preferences
        self._current_request: SourceRequest | None = None
        self.last_request: SourceRequest | None = None
        self.open_file_action = create_action(self, "&Open File…", self._choose_file, "Ctrl+O")
        self.open_directory_action = create_action(
            self, "Open &Directory…", self._choose_directory, "Ctrl+Shift+O"
        )
        self.options_action = create_action(self, "Source O&ptions…", self.show_options_dialog)
        self.recent_menu = QMenu("Open &Recent", self)
        self.recent_menu.aboutToShow.connect(self._populate_recent_menu)
        self.set_current_text("None")

    def open(self, request: SourceRequest) -> None:
        if request.is_path:
            request = replace(request, spec=str(Path(request.spec).absolute()))
            self.file_chosen.emit()
        self.last_request = request
        self._sources.open(request)

    def reopen(self) -> None:
        """Repeat the last request."""
        if self.last_request:
            self.open(self.last_request)

    def open_path(self, path: str | Path) -> None:
        """Open a file or directory with the options that it had last time."""
        spec = str(Path(path).absolute())
        matches = (request for request in self._preferences.recent if request.spec == spec)
        self.open(next(matches, SourceRequest(spec)))

    def show_options_dialog(self, request: SourceRequest | None = None) -> None:
        request = request or self._current_request or self.last_request or SourceRequest("kinect")
        SourceOptionsDialog(self.window(), request, self.open).show()

    def show_requests(self, current: SourceRequest | None, pending: SourceRequest | None) -> None:
        displayed = pending or current
        self.set_current_text(displayed.name if displayed else "None")
        if current is not self._current_request:
            self._current_request = current
            if current and current.is_path:
                self._preferences.add_recent_source(current)

    def _populate_source_menu(self, menu: QMenu) -> None:
        current = self._current_request
        for spec in (*DEVICE_TYPES, SIMULATOR_SPEC):
            options = current.options if current and current.spec == spec else SourceOptions()
            self._add_source_action(menu, SourceRequest(spec, options))
        menu.addSeparator()
        for request in self._preferences.recent:
            self._add_source_action(menu, request)
        menu.addSeparator()
        menu.addActions([self.open_file_action, self.open_directory_action, self.options_action])

    def _populate_recent_menu(self) -> None:
        menu = self.recent_menu
        menu.clear()
        for request in self._preferences.recent:
            self._add_source_action(menu, request)
        if not self._preferences.recent and (placeholder := menu.addAction("No recent files")):
            placeholder.setEnabled(False)

    def _add_source_action(self, menu: QMenu, request: SourceRequest) -> None:
        action = create_action(
            menu,
            escape_mnemonics(request.name),
            lambda _: self.open(request),
            checked=request == self._current_request,
        )
        if request.is_path:
            action.setToolTip(escape_tooltip(request.spec))
        menu.addAction(action)

    def _choose_file(self) -> None:
        directory = self._get_last_directory()
        patterns = " ".join(f"*{suffix}" for suffix in devices.files.formats.FILE_SUFFIXES)
        file_filters = f"Depth recordings ({patterns});;All files (*)"
        show_open_dialog(self, "Open a recording", directory, self.open_path, file_filters)

    def _choose_directory(self) -> None:
        directory = self._get_last_directory()
        show_open_dialog(self, "Open a directory of clips or frames", directory, self.open_path)

    def _get_last_directory(self) -> Path:
        recent = self._preferences.recent
        return Path(recent[0].spec).parent if recent else Path()
