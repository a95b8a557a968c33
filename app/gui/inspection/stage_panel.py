"""The list of stages, and the selected stage's images with a scrubber."""

from typing import TYPE_CHECKING

from PyQt6.QtCore import QSignalBlocker, QTimer
from PyQt6.QtGui import QColor, QHideEvent
from PyQt6.QtWidgets import QWidget

from .... import models
from ....core.clock import RATE_HZ
from .. import theme
from ..widgets.controls import (
    Alignment,
    create_action,
    create_column,
    create_label,
    create_panel,
    create_row,
    create_tool_button,
)
from ..widgets.table import Table
from ..widgets.transport import Slider
from .tile_view import EvidenceStrip, TileView

if TYPE_CHECKING:
    from ....models.explanation.evidence import Evidence
    from ....models.explanation.explainer import Explanation
    from ....models.explanation.stages import Stage

EVIDENCE_STAGE = "evidence"


class StagePanel(QWidget):
    """The slider's value is a tick of the explained clip. `menu_actions` carry the shortcuts."""

    def __init__(self) -> None:
        super().__init__()
        self.stage_name = "dmm"
        self._explanation: Explanation | None = None
        self._stages: dict[str, Stage] = {}
        self._placeholder = ""
        self.stage_table = Table("Stages", ["Stage"])
        self.stage_table.setHeaderHidden(True)
        self.tile_view, self.evidence_strip = TileView(), EvidenceStrip()
        self.slider = Slider("Frame")
        self.description_label = create_label(wrap=True)
        self.description_label.setMinimumHeight(62)  # four lines, so that the images do not move
        self.description_label.setAlignment(Alignment.AlignTop)
        self._time_label = create_label("", "muted")
        self._time_label.setMinimumWidth(44)
        self._timer = QTimer(self)
        self._timer.setInterval(1000 // RATE_HZ)
        self._timer.timeout.connect(lambda: self._step_frame(1))
        self._create_actions()
        self._build_layout()
        self.slider.valueChanged.connect(self.show_stage)
        self.stage_table.currentItemChanged.connect(
            lambda: self.select_stage(self.stage_table.current_value or self.stage_name)
        )

    def show_explanation(self, explanation: "Explanation | None", placeholder: str) -> None:
        """`placeholder` replaces the evidence until it arrives, or everything if there is none."""
        self._explanation, self._placeholder = explanation, placeholder
        self._stages = models.explanation.stages.list_stages(explanation) if explanation else {}
        self.evidence_strip.show_values(None)
        self.slider.setEnabled(explanation is not None)
        with QSignalBlocker(self.stage_table), QSignalBlocker(self.slider):
            self.stage_table.clear_rows()
            for name, stage in self._stages.items():
                item = self.stage_table.add_row([stage.title], name)
                item.setForeground(0, QColor(theme.TEXT if stage.is_used else theme.MUTED))
            if explanation:
                self.stage_table.add_row(["Evidence"], EVIDENCE_STAGE)
                self.slider.setRange(explanation.clip.start_tick, explanation.clip.end_tick)
                self.slider.setValue(explanation.clip.end_tick)
        self.select_stage(self.stage_name)

    def show_evidence(self, evidence: "Evidence") -> None:
        assert self._explanation is not None
        clip = self._explanation.clip
        values = evidence.values_by_tick
        self._stages[EVIDENCE_STAGE] = models.explanation.stages.create_evidence_stage(
            clip, evidence
        )
        self.evidence_strip.show_values(values[clip.start_tick : clip.end_tick])
        self.select_stage(self.stage_name)

    def select_stage(self, name: str) -> None:
        names = list(dict.fromkeys([*self._stages, EVIDENCE_STAGE]))
        if self._stages:
            self.stage_name = name if name in names else "dmm"
            with QSignalBlocker(self.stage_table):
                index = names.index(self.stage_name)
                self.stage_table.setCurrentItem(self.stage_table.topLevelItem(index))
        values, slider = self.evidence_strip.values, self.slider
        if name == EVIDENCE_STAGE and values is not None and slider.value() == slider.maximum():
            slider.setValue(slider.minimum() + int(values.argmax()))
        self.show_stage()

    def hideEvent(self, event: QHideEvent | None) -> None:
        if self._timer.isActive():
            self._toggle_playing()

    def _create_actions(self) -> None:
        self._play_action = create_action(
            self, "&Play or Pause", self._toggle_playing, "Space", icon="play"
        )
        step_actions = (
            create_action(self, "Step &Back", lambda: self._step_frame(-1), "Left"),
            create_action(self, "Step &Forward", lambda: self._step_frame(1), "Right"),
            create_action(self, "Previous Stage", lambda: self._step_stage(-1), "PgUp"),
            create_action(self, "&Next Stage", lambda: self._step_stage(1), "PgDown"),
        )
        for action in step_actions:
            action.setAutoRepeat(True)
        self.menu_actions = (self._play_action, *step_actions)

    def _build_layout(self) -> None:
        legend = create_label("This model does not use the grey stages.", "faint", wrap=True)
        list_panel = create_panel("Stages", (self.stage_table, 1), legend)
        list_panel.setFixedWidth(156)
        scrubber = create_row(
            create_column(None, create_tool_button(self._play_action)),
            (create_column(self.evidence_strip, self.slider, spacing=0), 1),
            create_column(None, self._time_label),
        )
        controls = QWidget()
        controls.setLayout(scrubber)
        controls.setFixedHeight(46)
        image_panel = create_panel(None, (self.tile_view, 1), self.description_label, controls)
        self.setLayout(create_row(list_panel, (image_panel, 1)))

    def show_stage(self) -> None:
        stage, tick = self._stages.get(self.stage_name), self.slider.value()
        self.tile_view.show_grid(stage.render_grid(tick) if stage else None, self._placeholder)
        self.description_label.setText(stage.description if stage else "")
        explanation = self._explanation
        self._time_label.setText(
            f"{explanation.clip.get_seconds(tick):.2f} s" if explanation else ""
        )

    def _toggle_playing(self) -> None:
        (self._timer.stop if self._timer.isActive() else self._timer.start)()
        self._play_action.setIcon(theme.load_icon("pause" if self._timer.isActive() else "play"))

    def _step_frame(self, step: int) -> None:
        first, count = self.slider.minimum(), self.slider.maximum() - self.slider.minimum() + 1
        self.slider.setValue(first + (self.slider.value() - first + step) % count)

    def _step_stage(self, step: int) -> None:
        if count := self.stage_table.topLevelItemCount():
            index = (self.stage_table.currentIndex().row() + step) % count
            self.stage_table.setCurrentItem(self.stage_table.topLevelItem(index))
