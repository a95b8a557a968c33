"""The Library workspace, which filters, relabels and removes clips."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QComboBox, QLineEdit, QPushButton

from ....devices.files.paths import natural_sort_key
from ....models.data.labels import NO_ACTION
from ... import library as library_package
from ...library import bulk_edits
from ...library.runs import list_run_models
from ...library.schema import ClipRef, format_count, format_label
from ..dialogs.file_dialogs import show_open_dialog
from ..widgets.controls import (
    Button,
    ElidedLabel,
    create_action,
    create_column,
    create_label,
    create_menu,
    create_panel,
    create_row,
)
from .context import LibraryContext, LibraryWorkspace
from .dialogs import show_confirmation_dialog, show_name_dialog, show_subject_dialog
from .import_export import ImportExportActions
from .widgets.clip_grid import ClipGrid
from .widgets.lists import ItemList, ListItem
from .widgets.thumbnails import ThumbnailCache

_TRASH = "Trash"
_STATUS_FILTERS: dict[str, Callable[[ClipRef], bool]] = {
    "Everything": lambda clip: not clip.trashed,
    "Labelled": lambda clip: clip.is_accepted,
    "To review": lambda clip: not (clip.is_accepted or clip.trashed),
    _TRASH: lambda clip: clip.trashed,
}


class BrowserWorkspace(LibraryWorkspace):
    trash_emptied = pyqtSignal()

    def __init__(
        self,
        context: LibraryContext,
        thumbnails: ThumbnailCache,
        import_export: ImportExportActions,
    ) -> None:
        super().__init__(context)
        self.action_list, self.subject_list = ItemList("Actions"), ItemList("Subjects")
        self.grid = ClipGrid(context, thumbnails)
        self.status_filter = QComboBox()
        self.status_filter.addItems(_STATUS_FILTERS)
        self.status_filter.setAccessibleName("Show")
        self.search_edit = QLineEdit()
        self.search_edit.setPlaceholderText("Search actions, subjects and files")
        self.search_edit.setClearButtonEnabled(True)
        self._directory_label, self._count_label = ElidedLabel("muted"), create_label("", "muted")
        self.open_library_action = create_action(
            self, "&Open or Create Library…", self._choose_library
        )
        self._action_buttons = (
            Button("Rename or merge…", self._rename_action),
            Button("Remove", self._remove_action),
        )
        self._remove_subject_button = Button("Remove subject", self._remove_subject)
        self._clip_buttons = (
            Button("Relabel…", self._relabel_clips),
            Button(
                "Set subject…", lambda: show_subject_dialog(self, context, self.grid.selected_clips)
            ),
            Button("Remove clips", self._remove_clips),
        )
        self._restore_button = Button("Restore", self._restore_clips)
        self._empty_trash_button = Button("Empty trash…", self._confirm_empty_trash)
        self._build_layout(import_export)
        self.addAction(create_action(self, "Remove Clips", self._remove_clips, "Del"))
        self.setFocusProxy(self.grid)
        for signal in (
            self.action_list.item_selected,
            self.subject_list.item_selected,
            self.search_edit.textChanged,
            self.status_filter.currentIndexChanged,
        ):
            signal.connect(lambda _: self.refresh_view())
        self.grid.selection_changed.connect(self._update_buttons)

    def refresh_view(self) -> None:
        """Each list counts the clips that pass all the other filters."""
        contents, get_colour = self.context.contents, self.context.get_label_colour
        clips = list(filter(_STATUS_FILTERS[self.status_filter.currentText()], contents.clips))
        for word in self.search_edit.text().casefold().split():
            clips = [
                clip
                for clip in clips
                if word in f"{clip.label} {clip.subject} {clip.file}".casefold()
            ]
        labels = [*dict.fromkeys([*contents.actions, *(clip.label for clip in clips), NO_ACTION])]
        subjects = sorted({clip.subject for clip in clips}, key=natural_sort_key)
        label = value if (value := self.action_list.selected_value) in labels else None
        subject = value if (value := self.subject_list.selected_value) in subjects else None
        label_clips = [clip for clip in clips if label in (None, clip.label)]
        label_counts = Counter(clip.label for clip in clips if subject in (None, clip.subject))
        subject_counts = Counter(clip.subject for clip in label_clips)
        self.action_list.show_items(
            [ListItem(None, "All actions", f"{label_counts.total():,}")]
            + [
                ListItem(name, format_label(name), f"{label_counts[name]:,}", get_colour(name))
                for name in labels
            ]
        )
        self.subject_list.show_items(
            [ListItem(None, "All subjects", f"{subject_counts.total():,}")]
            + [ListItem(name, name or "unnamed", f"{subject_counts[name]:,}") for name in subjects]
        )
        self.grid.show_clips(
            [clip for clip in label_clips if subject in (None, clip.subject)],
            "No clips match." if contents.clips else "Record takes, or drop recordings here.",
        )
        self._directory_label.setText(str(self.context.library.directory))

    @property
    def _is_showing_trash(self) -> bool:
        return self.status_filter.currentText() == _TRASH

    def _build_layout(self, import_export: ImportExportActions) -> None:
        sidebar = create_column(
            (create_panel("Actions", (self.action_list, 1), create_row(*self._action_buttons)), 3),
            (create_panel("Subjects", (self.subject_list, 1), self._remove_subject_button), 2),
        )
        for item_list in (self.action_list, self.subject_list):
            item_list.setFixedWidth(230)
        import_export_button = QPushButton("Import and export")
        import_export_button.setMenu(create_menu(self, "", *import_export.menu_actions))
        import_export_button.setMinimumWidth(160)
        header = create_row(
            self.status_filter,
            (self.search_edit, 2),
            (self._directory_label, 3),
            Button("Other library…", self.open_library_action.trigger),
            import_export_button,
        )
        trash_buttons = (self._restore_button, self._empty_trash_button)
        footer = create_row(self._count_label, None, *self._clip_buttons, *trash_buttons)
        self.setLayout(create_row(sidebar, (create_panel(None, header, (self.grid, 1), footer), 1)))

    def _update_buttons(self) -> None:
        contents, in_trash = self.context.contents, self._is_showing_trash
        selected_count = len(self.grid.selectedIndexes())
        total = format_count(len(self.grid.clips), "clip")
        selection = f"{selected_count:,} of {total} selected"
        self._count_label.setText(selection if selected_count else total)
        for button in (*self._clip_buttons, self._restore_button):
            button.setEnabled(bool(selected_count))
        for button in self._clip_buttons:
            button.setVisible(not in_trash)
        for button in (self._restore_button, self._empty_trash_button):
            button.setVisible(in_trash)
        self._empty_trash_button.setEnabled(any(clip.trashed for clip in contents.clips))
        for button in self._action_buttons:
            button.setEnabled(self.action_list.selected_value in contents.actions and not in_trash)
        has_subject = bool(self.subject_list.selected_value)
        self._remove_subject_button.setEnabled(has_subject and not in_trash)

    def _rename_action(self) -> None:
        old_name = str(self.action_list.selected_value)
        show_name_dialog(
            self,
            f"Rename “{old_name}”",
            "Type a new name, or choose another action to merge this one into.",
            [name for name in self.context.contents.actions if name != old_name],
            lambda new_name: self.context.apply_edit(
                lambda library: bulk_edits.rename_action(library, old_name, new_name)
            ),
            current=old_name,
        )

    def _remove_action(self) -> None:
        name = str(self.action_list.selected_value)
        message = f"Moved the spans of “{name}” to the trash. Their recordings are kept."
        self.context.apply_edit(lambda library: bulk_edits.remove_action(library, name), message)

    def _remove_subject(self) -> None:
        name = str(self.subject_list.selected_value)
        message = f"Moved every recording of {name} to the trash. Empty it to delete them."
        self.context.apply_edit(lambda library: bulk_edits.remove_subject(library, name), message)

    def _relabel_clips(self) -> None:
        clips = self.grid.selected_clips
        show_name_dialog(
            self,
            f"Relabel {format_count(len(clips), 'clip')}",
            "Choose an action, or type a new one.",
            [*self.context.contents.actions, format_label(NO_ACTION)],
            lambda name: self.context.apply_edit(
                lambda library: bulk_edits.relabel_clips(library, clips, name)
            ),
        )

    def _remove_clips(self) -> None:
        if (clips := self.grid.selected_clips) and not self._is_showing_trash:
            message = f"Moved {format_count(len(clips), 'clip')} to the trash."
            self.context.apply_edit(lambda library: bulk_edits.trash_clips(library, clips), message)

    def _restore_clips(self) -> None:
        clips = self.grid.selected_clips
        self.context.apply_edit(lambda library: bulk_edits.restore_clips(library, clips))

    def _confirm_empty_trash(self) -> None:
        library = self.context.library
        self.context.bridge.run_in_background(
            lambda: library_package.trash.find_dependent_models(library), self._show_trash_dialog
        )

    def _show_trash_dialog(self, model_paths: list[Path]) -> None:
        context = self.context

        def empty_trash() -> None:
            context.apply_edit(library_package.trash.empty_trash)
            self.trash_emptied.emit()

        trashed_count = sum(recording.trashed for recording in context.contents.recordings.values())
        text = (
            f"This permanently deletes {format_count(trashed_count, 'recording')} and every "
            "removed span, including those that the filters hide."
        )
        if model_paths:
            text += (
                "\n\nIt also deletes the library's models that were trained on those recordings: "
                f"{', '.join(path.name for path in model_paths)}. Train again to replace them."
            )
        if list_run_models(context.library):
            text += "\n\nThe runs in the Train tab that used a deleted recording are deleted too."
        show_confirmation_dialog(self, "Empty the trash?", text, "Delete permanently", empty_trash)

    def _choose_library(self) -> None:
        title = "Choose a library, or a directory for a new one"
        start_directory = self.context.library.directory.parent
        show_open_dialog(self, title, start_directory, self.context.open_library)
