"""The Train workspace: training options, the test result, and recommendations."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QComboBox, QStackedWidget, QTabBar, QWidget

from ....core.progress import ProgressCallback
from ....core.tracking.result import Part
from ....devices.atomic import find_unused_path
from ....models.data.labels import NO_ACTION, fold_name
from ....models.store import DEFAULT_MODEL, load_model, save_model
from ... import library as library_package
from ...library.recommendations import Recommendation, build_recommendations
from ...library.runs import load_runs
from ...library.schema import ClipRef, format_count, format_label
from ...library.training_report import TrainingReport, select_training_clips
from ..dialogs.file_dialogs import show_open_dialog, show_save_dialog
from ..widgets.controls import (
    Alignment,
    Button,
    ElidedLabel,
    ModelessDialog,
    create_column,
    create_label,
    create_panel,
    create_row,
    create_scroll_area,
    set_text_or_hide,
)
from .context import LibraryContext, LibraryWorkspace
from .widgets.action_picker import ActionPicker, create_pose_picker
from .widgets.clip_grid import ClipGrid
from .widgets.confusion_matrix import ConfusionMatrix, describe_cell
from .widgets.progress import JobBar
from .widgets.run_table import PROTOCOL_TITLES, RunTable
from .widgets.thumbnails import ThumbnailCache

_RECIPE_TITLES = {
    "motion": "motion with KELM (recommended)",
    "dmm-lbp": "dmm-lbp with KELM (Chen et al.)",
    "mhi-mmcrr": "mhi-mmcrr with MMCRR (Gao et al.)",
}
_PRIVACY_NOTE = (
    "The file holds no subject names and no file names. Silhouettes are short animations of a "
    "participant performing each action, which presentation mode shows. People may be "
    "recognisable from them."
)


class TrainWorkspace(LibraryWorkspace):
    """`activate_model` loads a model file into the live session."""

    report_changed = pyqtSignal()
    compare_requested = pyqtSignal(Path)
    inspect_requested = pyqtSignal(list)

    def __init__(
        self,
        context: LibraryContext,
        thumbnails: ThumbnailCache,
        activate_model: Callable[[Path], None],
    ) -> None:
        super().__init__(context)
        self.report: TrainingReport | None = None
        self._activate_model = activate_model
        self._sustained_labels: set[str] = set()
        self._shown_recommendations: list[Recommendation] | None = None
        self._shown_clips: Sequence[ClipRef] = ()
        self._data_label = create_label(wrap=True)
        self.base_model_box = QComboBox()
        self.base_model_box.addItems(
            ["Learn only my actions", f"Add my actions to {DEFAULT_MODEL}"]
        )
        self.recipe_box = QComboBox()
        for name, title in _RECIPE_TITLES.items():
            self.recipe_box.addItem(title, name)
        self.protocol_box = QComboBox()
        self.protocol_box.setAccessibleName("Protocol")
        self.protocol_box.setToolTip("How the accuracy is measured. The model learns every clip.")
        for name, title in PROTOCOL_TITLES.items():
            self.protocol_box.addItem(f"Protocol: {title}", name)
        self.run_table = RunTable()
        self.lower_tabs, self._lower_pages = QTabBar(), QStackedWidget()
        self._runs: list[TrainingReport] = []
        self._compare_button = Button("Compare", self._compare_run)
        self._compare_button.setToolTip("Run this model in Live, beside the current model")
        self.hand_checkbox = QCheckBox("Hand gestures: track only the hand")
        self.sustained_picker = ActionPicker(
            "Sustained actions", "Mark the actions that have no fixed duration, such as waving."
        )
        self.pose_picker = create_pose_picker(context)
        self.train_button = Button("Train", self.start_training)
        self.job_bar = JobBar(context.bridge)
        self._outdated_label = create_label("", "warning", wrap=True)
        self.summary_label = create_label(wrap=True)
        self._use_button = Button("Use it live", self.activate_model)
        self._export_buttons = (
            Button("Save model as…", self._save_model),
            Button("Export results…", self._export_results),
        )
        self.matrix = ConfusionMatrix()
        self.recommendations_area = create_scroll_area(QWidget())
        self.clip_grid = ClipGrid(context, thumbnails, single_row=True)
        self._clips_title = ElidedLabel("muted")
        self._clips_title.setAlignment(Alignment.AlignRight)
        self._build_layout()
        self.setFocusProxy(self.train_button)
        self.base_model_box.currentIndexChanged.connect(lambda _: self.refresh_view())
        self.hand_checkbox.toggled.connect(self._on_part_changed)
        self.sustained_picker.action_toggled.connect(self._set_sustained)
        self.job_bar.running_changed.connect(self.refresh_view)
        self.matrix.cell_clicked.connect(self._show_cell)
        self.matrix.cell_opened.connect(
            lambda: self.inspect_requested.emit([*self.clip_grid.clips])
        )
        self.run_table.row_chosen.connect(self._select_run)
        context.opened.connect(self.load_report)

    @property
    def changed_clip_count(self) -> int:
        """The number of clips that have changed since the model was trained."""
        return self.report.count_changed_clips(self.context.contents) if self.report else 0

    @property
    def part(self) -> Part:
        return "hand" if self.hand_checkbox.isChecked() else "body"

    def set_part(self, part: Part) -> None:
        self.hand_checkbox.setChecked(part == "hand")

    def load_report(self) -> None:
        """Show the library's latest result, and restore the options that produced it."""
        self.job_bar.cancel()
        report = TrainingReport.load(self.context.library)
        self._sustained_labels = set(report.sustained if report else ())
        self._load_runs(report)
        if report:
            self.protocol_box.setCurrentIndex(max(self.protocol_box.findData(report.protocol), 0))
            self.set_part(report.part)
            self.base_model_box.setCurrentIndex(int(report.extended))
            self.recipe_box.setCurrentIndex(max(self.recipe_box.findData(report.recipe), 0))

    def start_training(self) -> None:
        if self.job_bar.is_running:
            return
        library, recipe, part = self.context.library, self.recipe_box.currentData(), self.part
        protocol = self.protocol_box.currentData()
        extend = bool(self.base_model_box.currentIndex())
        sustained = [label for label, is_on in self._get_sustained_states().items() if is_on]

        def run_training(progress: ProgressCallback) -> TrainingReport:
            return library_package.trainer.train_library(
                library,
                recipe,
                extend=extend,
                sustained=sustained,
                part=part,
                protocol=protocol,
                progress=progress,
            )

        def show_report(report: TrainingReport) -> None:
            if library is self.context.library:
                self._load_runs(report)
                self._use_button.setFocus()
                if not self.isVisible():
                    action = ("Use it live", self.activate_model)
                    self.context.show_info("The model is trained.", action)

        # Otherwise the focus would pass to Cancel, which a second press of Space would trigger.
        self.matrix.setFocus()
        self.job_bar.start(run_training, show_report)

    def activate_model(self) -> None:
        if self.report:
            self._activate_model(self.report.get_model_path(self.context.library))

    def refresh_view(self) -> None:
        self._update_options()
        contents, report, changed_count = (
            self.context.contents,
            self.report,
            self.changed_clip_count,
        )
        self.train_button.setDefault(report is None or bool(changed_count))
        self._use_button.setDefault(report is not None and not changed_count)
        for button in (self._use_button, self._compare_button, *self._export_buttons):
            button.setEnabled(report is not None and not self.job_bar.is_running)
        warning = f"{describe_outdated_model(changed_count)} Train again."
        set_text_or_hide(self._outdated_label, warning if changed_count else None)
        self.summary_label.setText(report.format_summary() if report else "Not trained yet.")
        labels, cells = report.compute_confusion() if report else ([], Counter())
        self.matrix.show_cells(labels, cells, "Train to see which actions are confused.")
        self._show_recommendations(build_recommendations(contents, report))
        existing_clips = set(contents.clips)
        hint = "Click a cell to see its clips, or double-click it to inspect the first one."
        clips = [clip for clip in self._shown_clips if clip in existing_clips]
        self.clip_grid.show_clips(clips, hint if cells else "")

    def _build_layout(self) -> None:
        options_panel = create_panel(
            "Train",
            self._data_label,
            self.base_model_box,
            self.recipe_box,
            self.protocol_box,
            self.hand_checkbox,
            self.sustained_picker,
            self.pose_picker,
            self.train_button,
            self.job_bar,
        )
        result_text = create_column(self._outdated_label, self.summary_label, None)
        result_panel = create_panel(
            "Result",
            (create_scroll_area(result_text), 1),
            create_row(self._use_button, self._compare_button),
            create_row(*self._export_buttons),
        )
        recommendations_panel = create_panel("What to do next", (self.recommendations_area, 1))
        for panel in (options_panel, result_panel, recommendations_panel):
            panel.setFixedWidth(300)
        matrix_panel = create_panel("Confusion matrix", (create_scroll_area(self.matrix), 1))
        top = create_row((matrix_panel, 1), recommendations_panel)
        self._lower_pages.addWidget(self.run_table)
        self._lower_pages.addWidget(self.clip_grid)
        self._lower_pages.setFixedHeight(self.clip_grid.maximumHeight())
        self.lower_tabs.setDrawBase(False)
        self.lower_tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for title in ("Runs", "Clips"):
            self.lower_tabs.addTab(title)
        self.lower_tabs.currentChanged.connect(self._lower_pages.setCurrentIndex)
        tabs_row = create_row(self.lower_tabs, (self._clips_title, 1))
        clips_panel = create_panel(None, tabs_row, self._lower_pages)
        sidebar = create_column(options_panel, (result_panel, 1))
        results = create_column((top, 1), clips_panel)
        self.setLayout(create_row(sidebar, (results, 1)))

    def _update_options(self) -> None:
        contents, is_idle = self.context.contents, not self.job_bar.is_running
        clips = select_training_clips(contents, self.part)
        if clips and all(contents.recordings[clip.file].part == "hand" for clip in clips):
            self.set_part("hand")  # Takes of a hand show no body to train on.
        self._data_label.setText(_describe_training_clips(clips))
        self.train_button.setEnabled(is_idle and any(clip.label != NO_ACTION for clip in clips))
        self.base_model_box.setEnabled(is_idle and self.part == "body")
        self.recipe_box.setEnabled(is_idle and not self.base_model_box.currentIndex())
        self.hand_checkbox.setEnabled(is_idle)
        self.protocol_box.setEnabled(is_idle)
        self.sustained_picker.show_actions(self._get_sustained_states())
        self.pose_picker.show_actions({name: name in contents.poses for name in contents.actions})
        if not is_idle:
            self.sustained_picker.setEnabled(False)
            self.pose_picker.setEnabled(False)

    def _get_sustained_states(self) -> dict[str, bool]:
        """A held pose cannot also be sustained."""
        contents = self.context.contents
        labels = (label for label in contents.actions if label not in contents.poses)
        return {label: label in self._sustained_labels for label in labels}

    def _set_sustained(self, label: str, is_sustained: bool) -> None:
        (self._sustained_labels.add if is_sustained else self._sustained_labels.discard)(label)
        self._update_options()

    def _on_part_changed(self, is_hand: bool) -> None:
        if is_hand:  # The bundled model tracks the body, so it cannot be extended.
            self.base_model_box.setCurrentIndex(0)
        self._update_options()

    def _load_runs(self, latest: TrainingReport | None) -> None:
        """`latest` replaces its archived copy, because its model has the library's usual name."""
        self._runs = load_runs(self.context.library)
        earlier = [run for run in self._runs if not latest or run.run_number != latest.run_number]
        runs = [latest, *earlier] if latest else earlier
        self.run_table.show_runs(runs, latest)
        self._set_report(latest)

    def _select_run(self, run: TrainingReport) -> None:
        if run is not self.report:
            self._set_report(run)

    def _compare_run(self) -> None:
        """Use the archived model, which the next training run does not overwrite."""
        if report := self.report:
            archived = (run for run in self._runs if run.run_number == report.run_number)
            self.compare_requested.emit(next(archived, report).get_model_path(self.context.library))

    def _set_report(self, report: TrainingReport | None) -> None:
        self.report = report
        self.clip_grid.captions = {
            clip: f"predicted: {format_label(prediction)}"
            for clip, prediction in (report.get_tested_clips() if report else ())
            if prediction != clip.label
        }
        self._show_clips("", ())
        self.report_changed.emit()

    def _show_cell(self, label: str, prediction: str) -> None:
        if self.report:
            clips = self.report.get_clips_in_cell(label, prediction)
            self._show_clips(describe_cell((label, prediction), len(clips)), clips)

    def _show_clips(self, title: str, clips: Sequence[ClipRef]) -> None:
        self._shown_clips = clips
        self.lower_tabs.setCurrentIndex(int(bool(clips)))
        self._clips_title.setText(title)
        self.refresh_view()

    def _show_recommendations(self, recommendations: list[Recommendation]) -> None:
        if recommendations == self._shown_recommendations:
            return
        self._shown_recommendations = recommendations
        layout = create_column(spacing=14)
        for recommendation in recommendations:
            if actions := list(recommendation.actions_to_record):
                button = Button("Record", partial(self.context.record_requested.emit, actions))
            else:
                title = f"{format_count(len(recommendation.clips), 'clip')} to check"
                button = Button("Show", partial(self._show_clips, title, recommendation.clips))
            row = create_row((create_label(recommendation.text, wrap=True), 1), button)
            row.setAlignment(button, Alignment.AlignTop)
            layout.addLayout(row)
        if not recommendations:
            layout.addWidget(
                create_label("No problems were found in the takes.", "good", wrap=True)
            )
        layout.addStretch(1)
        content = QWidget()
        content.setLayout(layout)
        if previous_content := self.recommendations_area.takeWidget():
            previous_content.deleteLater()
        self.recommendations_area.setWidget(content)

    def _save_model(self) -> None:
        """Write a new file, because the library's own copy of the model holds silhouettes."""
        if self.report is None:
            return
        context, source_path = self.context, self.report.get_model_path(self.context.library)

        def write_model(silhouettes: bool, path: Path) -> None:
            def copy_model() -> str:
                save_model(load_model(source_path), path, silhouettes=silhouettes)
                return f"Saved {path}, {'with' if silhouettes else 'without'} silhouettes."

            context.bridge.run_in_background(copy_model, context.show_info)

        def choose_path() -> None:
            on_selected = partial(write_model, checkbox.isChecked())
            show_save_dialog(self, "Save the model", Path.home() / source_path.name, on_selected)

        dialog = ModelessDialog(
            self.window(), "Save the model", accept_text="Choose file…", reject_text="Cancel"
        )
        checkbox = QCheckBox("Include silhouettes")
        dialog.set_content(create_label(_PRIVACY_NOTE, "muted", wrap=True), checkbox)
        dialog.accepted.connect(choose_path)
        dialog.open()

    def _export_results(self) -> None:
        def write_results(parent: Path) -> None:
            assert self.report is not None
            directory = find_unused_path(parent, "results")
            self.report.export_csv(directory)
            self.context.bridge.run_in_background(
                partial(self.report.export_figures, directory),
                lambda _: self.context.show_info(
                    f"Wrote the confusion matrix and predictions to {directory}."
                ),
            )

        show_open_dialog(
            self,
            "Choose where to create the directory of results",
            self.context.export_directory,
            lambda parent: self.context.try_edit(lambda: write_results(parent)),
        )


def describe_outdated_model(changed_count: int) -> str:
    return f"This model is older than its labels: {format_count(changed_count, 'clip')} changed."


def _describe_training_clips(clips: Sequence[ClipRef]) -> str:
    counts = Counter(clip.label for clip in clips)
    negatives = format_count(counts.pop(NO_ACTION, 0), "negative example")
    if not counts:
        return "The library has no labelled action yet."
    examples, actions = format_count(counts.total(), "example"), format_count(len(counts), "action")
    subject_count = len({fold_name(clip.subject) for clip in clips if clip.subject})
    subjects = f" by {format_count(subject_count, 'named subject')}" if subject_count else ""
    return f"{examples} of {actions}{subjects}, and {negatives}."
