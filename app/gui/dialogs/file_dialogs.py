"""File dialogs that do not block the event loop."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFileDialog, QWidget


def show_open_dialog(
    parent: QWidget,
    title: str,
    start_directory: Path,
    on_selected: Callable[[Path], object],
    name_filters: str = "",
) -> None:
    """Ask for an existing file that matches `name_filters`, or a directory if they are empty."""
    dialog = _create_dialog(parent, title, start_directory, on_selected, name_filters)
    modes = QFileDialog.FileMode
    dialog.setFileMode(modes.ExistingFile if name_filters else modes.Directory)
    dialog.open()


def show_save_dialog(
    parent: QWidget, title: str, default_path: Path, on_selected: Callable[[Path], object]
) -> None:
    """Ask for a path with the suffix of `default_path`. Qt confirms any overwrite."""
    suffix = default_path.suffix.lstrip(".")
    dialog = _create_dialog(
        parent, title, default_path.parent, on_selected, f"{suffix.upper()} (*.{suffix})"
    )
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(default_path.name)
    dialog.open()


def _create_dialog(
    parent: QWidget,
    title: str,
    start_directory: Path,
    on_selected: Callable[[Path], object],
    name_filters: str,
) -> QFileDialog:
    dialog = QFileDialog(parent.window(), title, str(start_directory), name_filters)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(lambda name: on_selected(Path(name)))
    return dialog
