"""The Export menu."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6 import sip
from PyQt6.QtWidgets import QMenu, QProgressBar, QWidget

from ....core.frame import Image
from ....core.progress import CancellationToken
from ....core.tracking.zone import Zone
from ... import outputs
from ...session import Notice, Snapshot
from ...session.warmup import open_requested_source
from ..dialogs.file_dialogs import show_save_dialog
from ..preferences import Preferences
from ..session_bridge import SessionBridge
from ..widgets.controls import ModelessDialog, create_action, create_label


class ExportMenu(QMenu):
    """Exports the primary model's results as they were when the menu item was chosen.

    The writers in `outputs` load on first use, since some take longer to import than the window.
    """

    def __init__(self, bridge: SessionBridge, preferences: Preferences, parent: QWidget) -> None:
        super().__init__("&Export", parent)
        self._bridge, self._preferences, self._window = bridge, preferences, parent
        self._output_directory = Path()
        self.maps_menu = QMenu("&Map as PNG", self)
        self.maps_menu.aboutToShow.connect(self._populate_maps_menu)
        self._csv_actions = (
            create_action(self, "&Events as CSV…", self._export_events),
            create_action(self, "Re&petitions as CSV…", self._export_repetitions),
            create_action(self, "&Confidences as CSV…", self._export_confidences),
        )
        self._replay_action = create_action(self, "&Replay as MP4…", self._export_replay)
        self._replay_action.setToolTip("For a camera, make a recording and open it first")
        self.addActions(self._csv_actions)
        self.addMenu(self.maps_menu)
        self.addAction(self._replay_action)
        self.setToolTipsVisible(True)
        self.aboutToShow.connect(self._enable_actions)

    def _enable_actions(self) -> None:
        snapshot = self._bridge.snapshot
        has_results = snapshot.analysis is not None
        for action in self._csv_actions:
            action.setEnabled(has_results)
        self.maps_menu.setEnabled(snapshot.display_maps is not None)
        is_live = snapshot.source is not None and snapshot.source.live
        self._replay_action.setEnabled(has_results and not is_live)

    def _export_events(self) -> None:
        if state := self._bridge.snapshot.primary_model_state:
            self._export_table(
                "events.csv", lambda path: outputs.csv_export.write_events(path, state.events)
            )

    def _export_repetitions(self) -> None:
        if state := self._bridge.snapshot.primary_model_state:
            self._export_table(
                "repetitions.csv",
                lambda path: outputs.csv_export.write_repetitions(path, state.events),
            )

    def _export_confidences(self) -> None:
        if (state := self._bridge.snapshot.primary_model_state) and state.confidence_log:
            analyses = state.confidence_log.iter_analyses()
            self._export_table(
                "confidences.csv",
                lambda path: outputs.csv_export.write_confidences(path, state.labels, analyses),
            )

    def _export_table(self, filename: str, write_file: Callable[[Path], object]) -> None:
        self._export_file(filename, write_file, is_partial=_is_partial(self._bridge.snapshot))

    def _populate_maps_menu(self) -> None:
        self.maps_menu.clear()
        if (display_maps := self._bridge.snapshot.display_maps) is None:
            return
        for name, values in outputs.maps.get_named_maps(display_maps).items():
            export_map = partial(self._export_map, name, values)
            self.maps_menu.addAction(create_action(self.maps_menu, f"{name}…", export_map))

    def _export_map(self, name: str, values: Image) -> None:
        self._export_file(f"{name}.png", lambda path: outputs.maps.write_map(path, values))

    def _export_replay(self) -> None:
        snapshot = self._bridge.snapshot

        def start_export(path: Path) -> None:
            dialog = ReplayExportDialog(self._window, self._bridge, path)
            dialog.show()
            write_video = partial(dialog.write_video, snapshot, self._preferences.zone)
            self._bridge.run_in_background(write_video, self._report_export)

        self._choose_output_path("replay.mp4", start_export)

    def _export_file(
        self, filename: str, write_file: Callable[[Path], object], *, is_partial: bool = False
    ) -> None:
        source = self._bridge.snapshot.source

        def check_and_write(path: Path) -> tuple[Path, bool]:
            outputs.output_paths.check_output_path(path, Path(filename).suffix, source)
            if is_partial and path.exists():
                path = outputs.output_paths.find_partial_path(path)
            write_file(path)
            return path, is_partial

        def start_export(path: Path) -> None:
            self._bridge.run_in_background(partial(check_and_write, path), self._report_export)

        self._choose_output_path(filename, start_export)

    def _choose_output_path(self, filename: str, on_chosen: Callable[[Path], None]) -> None:
        request = self._bridge.snapshot.request
        stem = Path(request.spec).stem if request else "depthact"
        default_path = self._output_directory / f"{stem}-{filename}"
        show_save_dialog(self._window, "Export", default_path, on_chosen)

    def _report_export(self, result: tuple[Path, bool]) -> None:
        path, is_partial = result
        self._output_directory = path.parent
        notice = Notice(f"Exported {path}", "news")
        if is_partial:
            notice = Notice(
                f"Exported a partial result to {path}, because not all of the source has been "
                "analysed. No file was replaced. Play it from start to end for a complete result."
            )
        self._bridge.notice_posted.emit(notice)


def _is_partial(snapshot: Snapshot) -> bool:
    """Return whether the source is a file of which the primary model has analysed only a part."""
    state = snapshot.primary_model_state
    if snapshot.times_ms is None or state is None or state.confidence_log is None:
        return False
    return not state.confidence_log.covers(snapshot.times_ms)


class ReplayExportDialog(ModelessDialog):
    """Shows a video export's progress. Closing it or the window cancels, and leaves no file."""

    def __init__(self, parent: QWidget, bridge: SessionBridge, output_path: Path) -> None:
        super().__init__(parent, "Exporting a replay", reject_text="Cancel")
        self._bridge, self._output_path = bridge, output_path
        self._progress_bar, self._percent = QProgressBar(), -1
        self._progress_bar.setTextVisible(False)
        self._progress_bar.setFixedHeight(6)
        self._cancellation = cancellation = CancellationToken()
        self.finished.connect(cancellation.cancel)
        self.set_content(create_label(str(output_path), "muted", wrap=True), self._progress_bar)

    def write_video(self, snapshot: Snapshot, zone: Zone | None) -> tuple[Path, bool]:
        """Export a whole file, a playlist's current clip or the simulator so far, on any thread.

        Return the path that was written, and whether the video is partial.
        """
        request, state = snapshot.request, snapshot.primary_model_state
        assert request is not None and state is not None
        request = replace(request, spec=str(snapshot.clip_path or request.spec))
        models = self._bridge.session.models
        try:
            engine = state.model.create_engine(max_people=models.max_people, actions=state.actions)
            engine.sensitivity = models.create_sensitivity()
            with (
                self._cancellation.activate(),
                self._bridge.cancellation.activate(),
                open_requested_source(request) as source,
            ):
                result = outputs.export.export_source(
                    source,
                    state.model,
                    outputs.export.ExportTargets(video=self._output_path),
                    seconds=snapshot.time_seconds if snapshot.times_ms is None else None,
                    engine=engine,
                    zone=zone,
                    progress=self._show_progress,
                )
        finally:
            self._call_if_open(self.close)
        return result.paths[0], result.is_partial

    def _show_progress(self, _: str, completed_count: int, total_count: int) -> None:
        if (percent := 100 * completed_count // max(total_count, 1)) != self._percent:
            self._percent = percent
            self._call_if_open(lambda: self._progress_bar.setValue(percent))

    def _call_if_open(self, callback: Callable[[], object]) -> None:
        self._bridge.call_on_gui_thread(lambda: None if sip.isdeleted(self) else callback())
