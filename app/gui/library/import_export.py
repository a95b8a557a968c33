"""The commands that import recordings and labels into the library, and export labels."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PyQt6.QtCore import QFileInfo, QObject
from PyQt6.QtWidgets import QWidget

from ....core.errors import DepthactError
from ....core.progress import ProgressCallback
from ....devices.atomic import find_unused_path
from ....devices.files.formats import FILE_SUFFIXES
from ....devices.options import SourceOptions
from ....models.data.label_records import LabelFileOptions
from ...library import bulk_edits, io
from ...library.schema import ClipRef, format_count
from ...session import Notice
from ..dialogs.file_dialogs import show_open_dialog, show_save_dialog
from ..widgets.banner import BannerAction
from ..widgets.controls import create_action
from .context import LibraryContext
from .import_dialogs import show_label_file_dialog
from .widgets.progress import JobBar

if TYPE_CHECKING:
    from ...library.io.importer import ImportSummary

Result = TypeVar("Result")

_RECORDING_FILTERS = (
    f"Recordings and manifests (*{' *'.join(FILE_SUFFIXES)} *.csv *.tsv);;All files (*)"
)
_LABEL_FILTERS = "Labels (*.csv *.tsv *.txt *.eaf)"


class ImportExportActions(QObject):
    """`job_bar` shows the import or export in progress. Only one runs at a time."""

    def __init__(self, context: LibraryContext, window: QWidget) -> None:
        super().__init__(context)
        self._context, self._window = context, window
        self.job_bar = JobBar(context.bridge)
        create = partial(create_action, self)
        self.import_file_action = create(
            "&Import Recording or Manifest…", self._choose_recording, "Ctrl+I"
        )
        self.menu_actions = (
            self.import_file_action,
            create("Import &Directory or Data Set…", self._choose_directory),
            create("Import the File Playing in Live", self._import_live_source),
            None,
            create("Import &Labels…", self._choose_label_file),
            create("Import a Directory of ELAN Files…", self._choose_eaf_directory),
            create("Export Labels as &CSV…", self._export_csv),
            create("Export Labels for &ELAN…", self._export_eaf),
        )

    def import_paths(self, paths: list[Path], options: SourceOptions | None = None) -> None:
        """By default, a file is read with the options with which it was last opened."""
        library, recent_requests = self._context.library, self._context.preferences.recent
        recent_options = {Path(request.spec): request.options for request in recent_requests}
        source_options = options or recent_options.get(paths[0])

        def run_import(
            label_options: LabelFileOptions, progress: ProgressCallback
        ) -> "ImportSummary":
            return io.importer.import_paths(library, paths, source_options, progress, label_options)

        if len(paths) == 1:
            self._start_import(run_import, self._report_import, LabelFileOptions())
        else:  # One column mapping would be applied to every table among the paths.
            self._start_job(partial(run_import, LabelFileOptions()), self._report_import)

    def import_labels(self, path: Path) -> None:
        """Import a label file, or every .eaf file in a directory."""
        library = self._context.library

        def run_import(label_options: LabelFileOptions, _: ProgressCallback) -> str:
            files = sorted(path.rglob("[!.]*.[eE][aA][fF]")) if path.is_dir() else [path]
            if not files:
                raise DepthactError(f"{path} contains no .eaf file. Choose another directory.")
            spans = format_count(
                io.annotations.import_labels(library, files, label_options), "span"
            )
            return f"Imported {spans}. Any spans that they replace are in the trash."

        self._start_import(run_import, self._context.show_info, LabelFileOptions())

    def check_unindexed_files(self) -> None:
        """Offer to add the files in the recordings directory that the index does not list."""
        library = self._context.library

        def suggest_import(paths: list[Path]) -> None:
            if paths and library is self._context.library:
                recordings = format_count(len(paths), "unlisted recording")
                action = ("Add to the library", lambda: self.import_paths(paths))
                self._context.show_info(f"The library's directory contains {recordings}.", action)

        if QFileInfo(str(library.recordings_directory)).isDir():
            self._context.bridge.run_in_background(
                lambda: io.importer.find_unindexed_files(library), suggest_import
            )

    def _start_import(
        self,
        run_import: Callable[[LabelFileOptions, ProgressCallback], Result],
        on_result: Callable[[Result], object],
        options: LabelFileOptions,
    ) -> None:
        """If a label file is ambiguous, ask the user, and start again with the answer."""
        retry = partial(self._start_import, run_import, on_result)
        self._start_job(
            partial(run_import, options),
            on_result,
            lambda error: show_label_file_dialog(self._window, error, options, retry),
        )

    def _start_job(
        self,
        function: Callable[[ProgressCallback], Result],
        on_result: Callable[[Result], object],
        handle_error: Callable[[Exception], bool] = lambda error: False,
    ) -> None:
        if self.job_bar.is_running:
            self._context.show_info("Another import or export is running. Wait, or cancel it.")
        else:
            self.job_bar.start(function, on_result, handle_error)

    def _report_import(self, summary: "ImportSummary") -> None:
        context = self._context
        trashed_files = {recording.file for recording in summary.trashed}

        def restore_recordings() -> None:
            clips = [
                clip
                for clip in context.contents.clips
                if clip.file in trashed_files and not (clip.annotation and clip.annotation.trashed)
            ]
            context.apply_edit(lambda library: bulk_edits.restore_clips(library, clips))

        action: BannerAction | None = ("Restore", restore_recordings) if trashed_files else None
        context.show_notice(Notice(str(summary), "problem" if summary.errors else "news"), action)
        recordings = summary.added + summary.duplicates
        if len(recordings) == 1 and not recordings[0].accepted_annotations:
            context.label_requested.emit(ClipRef(recordings[0].file, None))

    def _choose_input(
        self, title: str, on_selected: Callable[[Path], object], name_filters: str = ""
    ) -> None:
        directory = self._context.preferences.recordings
        start_directory = directory if QFileInfo(str(directory)).isDir() else Path()
        show_open_dialog(self._window, title, start_directory, on_selected, name_filters)

    def _choose_recording(self) -> None:
        title = "Import a recording"
        self._choose_input(title, lambda path: self.import_paths([path]), _RECORDING_FILTERS)

    def _choose_directory(self) -> None:
        title = "Import a directory or a data set"
        self._choose_input(title, lambda path: self.import_paths([path]))

    def _choose_label_file(self) -> None:
        self._choose_input("Import labels", self.import_labels, _LABEL_FILTERS)

    def _choose_eaf_directory(self) -> None:
        self._choose_input("Import every ELAN file in a directory", self.import_labels)

    def _import_live_source(self) -> None:
        request = self._context.bridge.snapshot.request
        if request and request.is_path:
            self.import_paths([Path(request.spec)], request.options)
        else:
            self._context.show_info("No file is playing in Live. To record a camera, use Capture.")

    def _export_csv(self) -> None:
        library = self._context.library

        def export_table(path: Path, _: ProgressCallback) -> str:
            span_count = io.annotations.export_csv(library, path)
            return f"Wrote {format_count(span_count, 'span')} to {path}."

        default_path = self._context.export_directory / "labels.csv"
        on_selected = partial(self._start_export, export_table)
        show_save_dialog(self._window, "Export labels", default_path, on_selected)

    def _export_eaf(self) -> None:
        library = self._context.library

        def export_files(parent: Path, progress: ProgressCallback) -> str:
            directory = find_unused_path(parent, "elan")
            file_count = io.annotations.export_eaf(library, directory, progress)
            return f"Wrote {format_count(file_count, 'ELAN file')} to {directory}."

        title = "Choose where to create the directory of ELAN files"
        on_selected = partial(self._start_export, export_files)
        show_open_dialog(self._window, title, self._context.export_directory, on_selected)

    def _start_export(self, export: Callable[[Path, ProgressCallback], str], path: Path) -> None:
        self._start_job(partial(export, path), self._context.show_info)
