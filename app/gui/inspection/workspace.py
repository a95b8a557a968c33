"""The Inspect workspace, which computes explanations in the background and shows the newest."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QResizeEvent, QShowEvent
from PyQt6.QtWidgets import QComboBox, QWidget

from .... import app, models
from ....core.errors import DepthactError
from ....core.events import Event
from ....core.progress import CancellationToken
from ...library.library import Library
from ...library.schema import ClipRef
from ...session import Notice, Snapshot
from ...session.event_clips import EventClipStore
from ..dialogs.file_dialogs import show_open_dialog, show_save_dialog
from ..session_bridge import SessionBridge
from ..widgets.controls import (
    ElidedLabel,
    create_action,
    create_column,
    create_menu,
    create_row,
    create_tool_button,
)
from ..widgets.model_titles import format_model_title
from .answer_panel import AnswerPanel, NearestClips
from .stage_panel import EVIDENCE_STAGE, StagePanel

if TYPE_CHECKING:
    from ....models.explanation.evidence import Evidence, OcclusionAnalysis
    from ....models.explanation.explainer import Explanation
    from ....models.model import Model
    from ...inspection import InspectionTarget

Result = TypeVar("Result")

LIVE_SECONDS = 3.0
LIVE_INTERVAL_MS = 400
FIGURE_FORMATS = ("PNG", "SVG", "PDF")
_EMPTY_TEXT = (
    "Double-click an event in Live or a mistake in Train's confusion matrix, or select a clip in "
    "Library and press I."
)


class InspectWorkspace(QWidget):
    """`show_requested` asks for this tab, and `clip_requested` asks to play a library's clip."""

    show_requested = pyqtSignal()
    clip_requested = pyqtSignal(ClipRef)

    def __init__(self, bridge: SessionBridge, get_library: Callable[[], Library]) -> None:
        super().__init__()
        self._bridge, self._get_library = bridge, get_library
        self.explanation: Explanation | None = None
        self.evidence: Evidence | None = None
        self._target: InspectionTarget | None = None
        self._occlusion: OcclusionAnalysis | None = None
        self._nearest_clips: NearestClips = ()
        self._label, self._is_loading = "", False
        self._listed_models: list[tuple[str, Model | str]] = []
        self._cancellation = CancellationToken()
        self._event_clips = EventClipStore()
        self.stage_panel, self.answer_panel = StagePanel(), AnswerPanel()
        self.title_label = ElidedLabel("title")
        self.model_box = QComboBox()
        self.model_box.setAccessibleName("Model to explain")
        self.model_box.setToolTip("The model that is explained. Compare adds a second one.")
        self.model_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.model_box.setMaximumWidth(280)
        self._build_controls()
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._live_timer = QTimer(self)
        self._live_timer.timeout.connect(self._refresh_live_target)
        self._live_timer.start(LIVE_INTERVAL_MS)
        self.model_box.activated.connect(lambda _: self._explain_target())
        self.stage_panel.slider.sliderPressed.connect(self._stop_following)
        self.answer_panel.score_table.row_chosen.connect(self.select_label)
        self.answer_panel.neighbour_table.row_opened.connect(
            lambda clip: self.clip_requested.emit(clip) if clip else None
        )
        bridge.session.signals.analysis_ready.connect(self._event_clips.add_analysis)
        bridge.snapshot_changed.connect(self._handle_snapshot)
        self._show_explanation(None, _EMPTY_TEXT)

    def inspect_target(self, target: "InspectionTarget") -> None:
        self.follow_action.setChecked(False)
        self._target = target
        self._list_models(is_new_target=True)
        self._show_explanation(None, "Computing the maps…")
        self._explain_target()
        self.show_requested.emit()

    def inspect_event(self, event: Event) -> None:
        trackings = self._event_clips.get_event_clip(event)
        self.inspect_target(
            app.inspection.create_event_target(event, trackings, self._bridge.snapshot)
        )

    def inspect_file(self, path: Path) -> None:
        self.inspect_target(
            app.inspection.create_example_target(models.data.examples.Example(path))
        )

    def select_label(self, label: str) -> None:
        """Show the evidence for `label`."""
        if not (self.explanation and self.explanation.has_score(label)):
            return
        self._label = label
        self._stop_following()
        self.stage_panel.select_stage(EVIDENCE_STAGE)
        self._compute_evidence()

    def export_figure(self, path: Path) -> None:
        if not (self.explanation and self.evidence and self._target):
            raise DepthactError(
                "The evidence is still being computed. Export again when it is shown."
            )
        neighbours = [neighbour for neighbour, _ in self._nearest_clips]
        arguments = path, self.explanation, self.evidence, neighbours, self._target.title
        self._bridge.run_in_background(
            lambda: models.explanation.figures.write_explanation_figure(*arguments),
            lambda _: self._bridge.notice_posted.emit(Notice(f"Wrote {path}.", "news")),
        )

    def cancel_jobs(self) -> None:
        self._cancellation.cancel()

    def showEvent(self, event: QShowEvent | None) -> None:
        super().showEvent(event)
        if self._target is None and self._bridge.snapshot.source:
            self.follow_action.setChecked(True)
        self._handle_snapshot(self._bridge.snapshot)
        self._refresh_live_target()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.answer_panel.setFixedWidth(min(max(self.width() // 4, 310), 440))

    def _build_controls(self) -> None:
        self.follow_action = create_action(
            self, "Follow &Live", self._set_following, "L", checked=False
        )
        self.follow_action.setToolTip("Show the last 3 s of the source, continuously (L)")
        open_action = create_action(self, "Open &Clip…", self._choose_file)
        self.export_menu = create_menu(self, "&Export Figure")
        for name in FIGURE_FORMATS:
            choose_path = partial(self._choose_figure_path, f".{name.lower()}")
            self.export_menu.addAction(create_action(self, f"{name}…", choose_path))
        export_action = self.export_menu.menuAction()
        assert export_action is not None
        actions = (self.follow_action, open_action, export_action)
        self.menus = (
            create_menu(self, "&Inspect", *actions, None, *self.stage_panel.menu_actions),
        )
        buttons = [create_tool_button(action, text=True) for action in actions]
        buttons[-1].setPopupMode(buttons[-1].ToolButtonPopupMode.InstantPopup)
        toolbar = create_row((self.title_label, 1), *buttons, self.model_box)
        self.setLayout(
            create_column(toolbar, (create_row((self.stage_panel, 1), self.answer_panel), 1))
        )

    def _choose_file(self) -> None:
        show_open_dialog(self, "Inspect a clip", Path(), self.inspect_file, "All files (*)")

    def _choose_figure_path(self, suffix: str) -> None:
        default_path = Path.home() / f"explanation{suffix}"
        show_save_dialog(self, "Export the figure", default_path, self.export_figure)

    def _handle_snapshot(self, snapshot: Snapshot) -> None:
        if self.isVisible() and self._list_models() and self._target:
            self._explain_target()

    def _list_models(self, *, is_new_target: bool = False) -> bool:
        """List the target's own model and the session's. Return whether the selection changed."""
        entries: list[tuple[str, Model | str]] = [
            (format_model_title(state), state.model) for state in self._bridge.snapshot.model_states
        ]
        if self._target and (name := self._target.model_name):
            entries.insert(0, (f"{Path(name).stem} (from Train)", name))
        if entries == self._listed_models and not is_new_target:
            return False
        previous, self._listed_models = self._get_selected_model(), entries
        listed = [model for _, model in entries]
        self.model_box.clear()
        self.model_box.addItems(title for title, _ in entries)
        if previous in listed and not is_new_target:
            self.model_box.setCurrentIndex(listed.index(previous))
        return previous != self._get_selected_model()

    def _get_selected_model(self) -> "Model | str | None":
        index = self.model_box.currentIndex()
        return self._listed_models[index][1] if index >= 0 else None

    def _set_following(self, is_following: bool) -> None:
        if is_following:
            self._refresh_live_target()
        elif self.explanation and not self._is_loading:
            self._start_analysis(self.explanation)

    def _stop_following(self) -> None:
        if self.follow_action.isChecked():
            self.follow_action.trigger()

    def _refresh_live_target(self) -> None:
        if self.isVisible() and self.follow_action.isChecked() and not self._is_loading:
            trackings = self._event_clips.get_recent_clip(LIVE_SECONDS)
            self._target = app.inspection.create_live_target(trackings)
            self._list_models()
            self._explain_target()

    def _explain_target(self) -> None:
        self._cancellation.cancel()
        self._cancellation, self._is_loading = CancellationToken(), False
        target, model = self._target, self._get_selected_model()
        if target is None or model is None:
            self._show_explanation(None, "Choose a model." if target else _EMPTY_TEXT)
            return

        def compute_explanation() -> "Explanation | Notice":
            try:
                loaded = models.store.load_model(model) if isinstance(model, str) else model
                clip = target.read_observations(loaded)
                return models.explanation.explainer.Explanation(loaded, clip)
            except Exception as error:  # shown in place, since following live would repeat it
                return Notice.from_error(error)

        def show_result(result: "Explanation | Notice") -> None:
            self._is_loading = False
            if isinstance(result, Notice):
                self._show_explanation(None, result.text)
            elif self.follow_action.isChecked():
                self._show_explanation(result, "Turn Follow Live off to compute the evidence.")
            else:
                self._show_explanation(result, "Computing the evidence…")
                self._start_analysis(result)

        self._is_loading = True
        self._run_job(compute_explanation, show_result)

    def _show_explanation(self, explanation: "Explanation | None", placeholder: str) -> None:
        target = self._target
        self.explanation, self.evidence, self._occlusion = explanation, None, None
        if explanation:
            label = target.label if target else None
            self._label = label if label and explanation.has_score(label) else explanation.label
        self.title_label.setText(target.title if target else "Inspect")
        self.export_menu.setEnabled(False)
        self.stage_panel.show_explanation(explanation, placeholder)
        self.answer_panel.show_explanation(explanation, target.note if target else "", self._label)

    def _start_analysis(self, explanation: "Explanation") -> None:
        library, clip = self._get_library(), self._target.clip if self._target else None

        def show_neighbours(nearest_clips: NearestClips) -> None:
            self._nearest_clips = nearest_clips
            self.answer_panel.show_neighbours(nearest_clips)
            self._run_job(
                lambda: models.explanation.evidence.OcclusionAnalysis(explanation), store_occlusion
            )

        def store_occlusion(occlusion: "OcclusionAnalysis") -> None:
            self._occlusion = occlusion
            self._compute_evidence()
            if self._target and (example := self._target.example):
                self._run_job(
                    lambda: explanation.load_colour(example),
                    lambda _: self.stage_panel.show_stage(),
                )

        self._run_job(
            lambda: app.library.explanations.find_nearest_clips(explanation, library, clip),
            show_neighbours,
        )

    def _compute_evidence(self) -> None:
        def show_evidence(evidence: "Evidence") -> None:
            if evidence.label == self._label:
                self.evidence = evidence
                self.export_menu.setEnabled(True)
                self.stage_panel.show_evidence(evidence)

        if (occlusion := self._occlusion) is not None:
            label = self._label
            self._run_job(lambda: occlusion.compute_evidence(label), show_evidence)

    def _run_job(self, function: Callable[[], Result], on_result: Callable[[Result], None]) -> None:
        """A newer explanation cancels the job, and discards its result."""
        token = self._cancellation

        def run_cancellably() -> Result:
            with token.activate():
                return function()

        self._bridge.run_in_background(
            run_cancellably, lambda result: None if token.is_cancelled else on_result(result)
        )
