"""The panel with every label's score, and the nearest training examples."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PyQt6.QtWidgets import QWidget

from ...library.schema import ClipRef
from .. import theme
from ..widgets.controls import (
    ElidedLabel,
    create_column,
    create_label,
    create_panel,
    set_text_or_hide,
)
from ..widgets.table import Table

if TYPE_CHECKING:
    from ....models.explanation.explainer import Explanation, Neighbour

NearestClips = Sequence[tuple["Neighbour", ClipRef | None]]


class AnswerPanel(QWidget):
    """A row of `score_table` carries its label, and a row of `neighbour_table` its clip or None."""

    def __init__(self) -> None:
        super().__init__()
        self.answer_label = ElidedLabel("title")
        self._note_label = create_label("", "muted", wrap=True)
        self._scores_hint = create_label("", "faint", wrap=True)
        self._neighbours_hint = ElidedLabel("faint")
        self.score_table = Table("Scores", ["Label", "Confidence", "Score"])
        self.neighbour_table = Table("Nearest training examples", ["Example", "Distance"])
        self.neighbour_table.setHeaderHidden(True)
        self.neighbour_table.setFixedHeight(104)
        scores = (self.answer_label, self._note_label, (self.score_table, 1), self._scores_hint)
        self.setLayout(
            create_column(
                (create_panel("Why this answer", *scores), 1),
                create_panel(
                    "Nearest training examples, by distance",
                    self.neighbour_table,
                    self._neighbours_hint,
                ),
            )
        )

    def show_explanation(self, explanation: "Explanation | None", note: str, label: str) -> None:
        """List every label's values, and select the row of `label`."""
        table = self.score_table
        table.clear_rows()
        self.show_neighbours([])
        set_text_or_hide(self._note_label, note)
        if explanation is None:
            self.answer_label.setText("\N{EM DASH}")
            self._scores_hint.setText("")
            return
        labels, residuals = explanation.model.labels, explanation.residuals
        self.answer_label.setText(f"{explanation.label} ({explanation.confidence:.0%})")
        columns = residuals or {"Score": explanation.scores}
        table.set_headings(["Label", "%" if residuals else "Confidence", *columns])
        for index in explanation.ranking:
            name = labels[index]
            if explanation.has_score(name):
                texts = [name, f"{explanation.confidences[index]:.0%}"]
                texts += [f"{values[index]:.2f}" for values in columns.values()]
            else:
                texts = [name, f"{explanation.pose_confidences.get(name, 0):.0%}", "pose"]
            item = table.add_row(texts, labels[index])
            item.setForeground(0, theme.get_action_colour(labels[index], labels))
            if labels[index] == label:
                table.setCurrentItem(item)
        hint = "The columns are residuals by modality. The lowest fused residual wins. "
        self._scores_hint.setText(hint * bool(residuals) + "Click a label to see its evidence.")

    def show_neighbours(self, nearest_clips: NearestClips) -> None:
        self.neighbour_table.clear_rows()
        for neighbour, clip in nearest_clips:
            name = neighbour.label
            if example := neighbour.example:
                name += f"  ·  {example.subject or example.path.name}"
                name += f", {example.start:.1f} s" if example.start else ""
            self.neighbour_table.add_row([name, f"{neighbour.distance:.3f}"], clip)
        hint = "The library does not have these clips."
        if any(clip for _, clip in nearest_clips):
            hint = "Double-click an example from the library to play it."
        self._neighbours_hint.setText(
            hint if nearest_clips else "They are listed when Follow Live is off."
        )
