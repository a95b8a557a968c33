"""The state that the library workspaces share: the open library, undo and navigation."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from PyQt6.QtCore import QFileInfo, QObject, QTimer, pyqtSignal
from PyQt6.QtGui import QColor, QShowEvent
from PyQt6.QtWidgets import QWidget

from ....core.errors import DepthactError
from ....devices.files.base import translate_read_errors
from ...library.library import Library, find_library_root
from ...library.schema import ClipRef, LibraryContents
from ...session import Notice
from .. import theme
from ..preferences import Preferences, get_default_library_directory
from ..session_bridge import SessionBridge
from ..widgets.banner import Banner, BannerAction
from ..widgets.controls import create_action

Result = TypeVar("Result")

POLL_INTERVAL_MS = 1500  # For edits made by another window.


class LibraryContext(QObject):
    """`changed` is emitted after every edit. `opened` precedes it when another library is opened.

    `subject` is the name currently typed in the Record workspace.
    """

    changed = pyqtSignal()
    opened = pyqtSignal()
    label_requested = pyqtSignal(ClipRef)
    record_requested = pyqtSignal(list)
    train_requested = pyqtSignal()

    def __init__(self, bridge: SessionBridge, preferences: Preferences, banner: Banner) -> None:
        super().__init__(banner)
        self.bridge, self.preferences, self._banner = bridge, preferences, banner
        self.subject = ""
        self.undo_action = create_action(
            self, "&Undo", lambda: self._step_history(redo=False), "Ctrl+Z"
        )
        self.redo_action = create_action(
            self, "&Redo", lambda: self._step_history(redo=True), "Ctrl+Shift+Z", "Ctrl+Y"
        )
        for action in (self.undo_action, self.redo_action):
            action.setAutoRepeat(True)
        self._read_error_notice: Notice | None = None
        self._edit_error_notice: Notice | None = None
        self._published_contents: LibraryContents | None = None
        self._set_library(Library(preferences.library, load_index=False))
        self._timer = QTimer(self)
        self._timer.timeout.connect(self.poll_library)
        self._timer.start(POLL_INTERVAL_MS)
        directory = preferences.library
        if directory != get_default_library_directory() and not QFileInfo(str(directory)).isDir():
            remedy = "If it has moved, open it again in the Library tab."
            self.show_notice(Notice(f"The library {directory} does not exist. {remedy}"))

    @property
    def contents(self) -> LibraryContents:
        return self.library.contents

    @property
    def export_directory(self) -> Path:
        """Exports hold subjects' names, so by default they go outside the library."""
        return self.library.directory.parent

    def open_library(self, directory: Path) -> None:
        """Open the library in `directory`, or start one there (in a subdirectory if not empty)."""
        if library := self.try_edit(lambda: Library(_resolve_library_directory(directory))):
            self.preferences.library = library.directory
            self._set_library(library)
            self.show_info(f"The library is now {library.directory}.")
            self.opened.emit()
            self._publish_changes()

    def try_edit(self, edit: Callable[[], Result]) -> Result | None:
        """Run a quick `edit` and return its result. If it fails, show why and return None."""
        try:
            result = edit()
            self._banner.retract_notice(self._edit_error_notice)
            return result
        except DepthactError as error:
            self._edit_error_notice = self.show_notice(Notice.from_error(error))
            return None
        finally:
            self._publish_changes()

    def apply_edit(self, edit: Callable[[Library], object], success_message: str = "") -> bool:
        """Like `try_edit`, but return whether `edit` succeeded, and then show `success_message`."""
        succeeded = self.try_edit(lambda: [edit(self.library)]) is not None
        if succeeded and success_message:
            self.show_info(f"{success_message} Ctrl+Z undoes this.")
        return succeeded

    def show_notice(self, notice: Notice, action: BannerAction | None = None) -> Notice:
        self._banner.show_notice(notice, action)
        return notice

    def show_info(self, text: str, action: BannerAction | None = None) -> None:
        self.show_notice(Notice(text, "news"), action)

    def poll_library(self) -> None:
        """Reload the index. An error is shown once, and retracted when it no longer occurs."""
        try:
            self.library.reload_index()
            self._banner.retract_notice(self._read_error_notice)
            self._read_error_notice = None
        except DepthactError as error:
            if (notice := Notice.from_error(error)) != self._read_error_notice:
                self._read_error_notice = self.show_notice(notice)
        self._publish_changes()

    def get_label_colour(self, label: str) -> QColor:
        actions = self.contents.actions
        return theme.get_action_colour(label, actions) if label in actions else QColor(theme.MUTED)

    def _set_library(self, library: Library) -> None:
        self.library = library
        library.changes.connect(lambda _: self.bridge.call_on_gui_thread(self._publish_changes))

    def _publish_changes(self) -> None:
        library = self.library
        for action, verb, title in (
            (self.undo_action, "&Undo", library.undo_title),
            (self.redo_action, "&Redo", library.redo_title),
        ):
            action.setEnabled(title is not None)
            action.setText(f"{verb} {title or ''}".strip())
        if library.contents is not self._published_contents:
            self._published_contents = library.contents
            self.changed.emit()

    def _step_history(self, *, redo: bool) -> None:
        library = self.library
        if title := library.redo_title if redo else library.undo_title:
            self.show_info(f"{'Redone' if redo else 'Undone'}: {title.lower()}.")
        self.try_edit(library.redo if redo else library.undo)


def _resolve_library_directory(directory: Path) -> Path:
    with translate_read_errors(directory):
        has_files = any(directory.glob("[!.]*"))
        new_directory = directory / "depthact library" if has_files else directory
        return find_library_root(directory) or new_directory


class LibraryWorkspace(QWidget):
    """A workspace that calls `refresh_view` when it is shown, and on each edit while visible."""

    def __init__(self, context: LibraryContext) -> None:
        super().__init__()
        self.context = context
        context.changed.connect(self._refresh_if_visible)

    def refresh_view(self) -> None:
        raise NotImplementedError

    def showEvent(self, event: QShowEvent | None) -> None:
        super().showEvent(event)
        self.refresh_view()

    def _refresh_if_visible(self) -> None:
        if self.isVisible():
            self.refresh_view()
