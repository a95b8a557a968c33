"""Adds the Record, Label, Library and Train workspaces to the main window."""

from pathlib import Path

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QMenu

from ....models.store import DEFAULT_MODEL
from ...library import bulk_edits
from ...library.library import find_library_root
from ...library.overlaps import find_overlapping_clips
from ...library.schema import ClipRef
from ...session import Notice, Snapshot
from ..main_window import MainWindow
from ..widgets.controls import create_action, create_menu, create_tool_button
from .browser import BrowserWorkspace
from .capture_shortcuts import CaptureShortcuts
from .context import LibraryContext
from .import_export import ImportExportActions
from .inspect_links import add_inspect_workspace
from .label import LabelWorkspace
from .record import RecordWorkspace
from .train import TrainWorkspace, describe_outdated_model
from .widgets.thumbnails import ThumbnailCache


class LibraryController(QObject):
    """Navigates between the workspaces, and reports a model that is older than its labels."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._live = window, window.live_workspace
        self._last_model: object = None
        self._last_request: object = None
        self._reported_contents: object = None
        self.context = context = LibraryContext(window.bridge, window.preferences, window.banner)
        thumbnails = ThumbnailCache(context)
        self.import_export = ImportExportActions(context, window)
        self.record = RecordWorkspace(context, thumbnails, window.record_button.colour_action)
        self.label = LabelWorkspace(context, self.import_export.import_file_action)
        self.browser = BrowserWorkspace(context, thumbnails, self.import_export)
        self.train = TrainWorkspace(context, thumbnails, self._activate_model)
        self.capture_shortcuts = CaptureShortcuts(context, thumbnails, self._live)
        self._trim_action = create_action(self, "&Trim Overlapping Spans", self._trim_overlaps)
        self._add_workspaces()
        self._train_tab_index = window.tabs.count() - 1
        self.inspect = add_inspect_workspace(window, context, self.browser, self.train)
        context.label_requested.connect(self._show_label_workspace)
        context.record_requested.connect(self._show_record_workspace)
        context.train_requested.connect(self._start_training)
        context.changed.connect(self._update_train_tab)
        context.opened.connect(self.import_export.check_unindexed_files)
        context.opened.connect(self._report_overlaps)
        self.browser.trash_emptied.connect(thumbnails.clear)
        self.browser.trash_emptied.connect(self.train.load_report)
        self.train.compare_requested.connect(self._compare_model)
        self.train.report_changed.connect(self._update_train_tab)
        self.train.report_changed.connect(self._reload_active_model)
        window.tabs.currentChanged.connect(self._on_tab_changed)
        window.bridge.snapshot_changed.connect(self._on_snapshot_changed)
        window.closing.connect(self._shut_down)
        context.poll_library()
        context.opened.emit()

    def _add_workspaces(self) -> None:
        window, shortcuts = self._window, self.capture_shortcuts
        window.add_menu(self._live, shortcuts.menu)
        for action in (shortcuts.save_example_action, shortcuts.save_negative_action):
            self._live.event_toolbar.addWidget(create_tool_button(action))
        window.add_workspace("Record", self.record, (*self._create_menus(), *self.record.menus))
        window.add_workspace("Label", self.label, (*self._create_menus(), *self.label.menus))
        window.add_workspace("Library", self.browser, self._create_menus())
        window.add_workspace("Train", self.train, self._create_menus())
        window.progress_layout.addWidget(self.import_export.job_bar)
        for workspace in (self.label, self.browser):
            window.drop_handlers[workspace] = self.import_export.import_paths

    def _create_menus(self) -> tuple[QMenu, QMenu]:
        history_actions = (self.context.undo_action, self.context.redo_action)
        library_actions = (self.browser.open_library_action, None, *self.import_export.menu_actions)
        return (
            create_menu(self._window, "&Edit", *history_actions, None, self._trim_action),
            create_menu(self._window, "&Library", *library_actions),
        )

    def _report_overlaps(self) -> None:
        if clips := find_overlapping_clips(self.context.contents):
            text = (
                f"{len(clips):,} spans in this library overlap another span, so some frames have "
                "two labels. The Train tab lists them."
            )
            self.context.show_notice(Notice(text), ("Trim overlaps", self._trim_overlaps))

    def _trim_overlaps(self) -> None:
        if find_overlapping_clips(self.context.contents):
            self.context.apply_edit(bulk_edits.trim_overlaps, "Trimmed the overlapping spans.")
        else:
            self.context.show_info("No spans overlap.")

    def _show_label_workspace(self, clip: ClipRef) -> None:
        if clip.trashed:
            self.context.show_info("Restore this clip to play it.")
        else:
            self.label.show_clip(clip)
            self._window.show_workspace(self.label)

    def _show_record_workspace(self, actions: list[str]) -> None:
        self.record.set_actions(actions)
        self._window.show_workspace(self.record)

    def _start_training(self) -> None:
        """A correction of the bundled model from Live extends it, so that its actions are kept."""
        state = self.context.bridge.snapshot.primary_model_state
        if self.record.isVisible():
            self.train.set_part(self.record.recorded_part)
        elif self._live.isVisible() and state is not None and state.name == DEFAULT_MODEL:
            self.train.set_part("body")
            self.train.base_model_box.setCurrentIndex(1)
        self._window.show_workspace(self.train)
        self.train.start_training()

    def _activate_model(self, path: Path) -> None:
        self._window.model_picker.select_model(path)
        self._window.show_workspace(self._live)
        self.context.show_info("Your model is now in use. After a false event, press X.")

    def _compare_model(self, path: Path) -> None:
        self._window.second_model_picker.select_model(path)
        self._window.show_workspace(self._live)

    def _update_train_tab(self) -> None:
        is_outdated, tabs = bool(self.train.changed_clip_count), self._window.tabs
        tabs.setTabText(self._train_tab_index, "Train •" if is_outdated else "Train")
        tooltip = "The model is older than its labels" if is_outdated else ""
        tabs.setTabToolTip(self._train_tab_index, tooltip)

    def _on_tab_changed(self) -> None:
        for workspace in (self._live, self.record, self.label, self.browser, self.train):
            if workspace.isVisible():
                workspace.setFocus()
        self._report_outdated_model()

    def _on_snapshot_changed(self, snapshot: Snapshot) -> None:
        if (request := snapshot.request) and request is not self._last_request:
            self._last_request = request
            if request.is_path:
                self._suggest_opening_library(Path(request.spec))
        if (state := snapshot.primary_model_state) and state.model is not self._last_model:
            self._last_model = state.model
            self._report_outdated_model()

    def _suggest_opening_library(self, path: Path) -> None:
        if find_library_root(path) == path != self.context.library.directory:
            text = f"{path.name} is a library. Live plays its recordings."
            self.context.show_info(text, ("Open library", lambda: self.context.open_library(path)))

    def _get_active_model_path(self) -> Path | None:
        """Return the path of the library's latest model, if the session is using it."""
        state, report = self.context.bridge.snapshot.primary_model_state, self.train.report
        path = report.get_model_path(self.context.library) if report else None
        return path if state and Path(state.name) == path else None

    def _reload_active_model(self) -> None:
        if path := self._get_active_model_path():
            self._window.model_picker.select_model(path)

    def _report_outdated_model(self) -> None:
        """Report at most once for each state of the library."""
        is_active = self._live.isVisible() and self._get_active_model_path()
        is_unreported = self._reported_contents is not self.context.contents
        if is_active and is_unreported and (count := self.train.changed_clip_count):
            self._reported_contents = self.context.contents
            action = ("Train again", self._start_training)
            self.context.show_info(describe_outdated_model(count), action)

    def _shut_down(self) -> None:
        capture_run = self.record.capture_run
        self.record.stop()
        if capture_run:
            capture_run.wait_until_saved()
        self.train.job_bar.cancel()
        self.import_export.job_bar.cancel()
        self.label.close_player()
