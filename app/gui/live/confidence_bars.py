"""The confidence bars."""

import math

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QWidget

from ...session import ModelState
from .. import theme
from ..widgets.controls import Alignment, draw_elided_text

MIN_ROW_PX, MAX_ROW_PX = 15, 28
MIN_COLUMN_PX = 100
GAP_PX = 3
MIN_PRINTED_CONFIDENCE = 0.05
FILL_ALPHA = 120  # keeps the label legible on top of the bar


class ConfidenceBars(QWidget):
    """One cell for each label, in the models' order, with one bar for each model.

    The cells flow into more columns when one column would need scrolling.
    """

    def __init__(self) -> None:
        super().__init__()
        self.labels: list[str] = []
        self.confidences: list[dict[str, float]] = []
        self.setAccessibleName("Confidences")

    def show_model_states(self, states: tuple[ModelState, ...]) -> None:
        confidences = [_get_confidences_by_label(state) for state in states]
        labels = list(dict.fromkeys(label for state in states for label in state.labels))
        if (labels, confidences) != (self.labels, self.confidences):
            self.labels, self.confidences = labels, confidences
            self._update_minimum_height()
            self.update()

    def get_cell_rects(self) -> list[QRectF]:
        """Return each label's cell. They fill the first column from the top, and then the next."""
        max_row_count = max(1, self.height() // MIN_ROW_PX)
        column_count = max(1, math.ceil(len(self.labels) / max_row_count))
        row_count = max(1, math.ceil(len(self.labels) / column_count))
        row_px = min(MAX_ROW_PX, self.height() // row_count)
        column_px = (self.width() + GAP_PX) // column_count
        return [
            QRectF(column * column_px, row * row_px, column_px - GAP_PX, row_px - GAP_PX + 1)
            for column, row in (divmod(index, row_count) for index in range(len(self.labels)))
        ]

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._update_minimum_height()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for label, rect in zip(self.labels, self.get_cell_rects(), strict=True):
                self._draw_cell(painter, rect, label)

    def _update_minimum_height(self) -> None:
        max_column_count = max(1, self.width() // MIN_COLUMN_PX)
        self.setMinimumHeight(MIN_ROW_PX * math.ceil(len(self.labels) / max_column_count))

    def _draw_cell(self, painter: QPainter, rect: QRectF, label: str) -> None:
        values = [confidences.get(label, 0.0) for confidences in self.confidences]
        colour = theme.get_action_colour(label, self.labels)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.RAISED))
        painter.drawRoundedRect(rect, 3, 3)
        painter.fillRect(QRectF(rect.x(), rect.y(), 3, rect.height()), colour)
        colour.setAlpha(FILL_ALPHA)
        bar_px = rect.height() / len(values)
        for index, value in enumerate(values):
            bar = QRectF(rect.x(), rect.y() + index * bar_px, rect.width() * value, bar_px)
            painter.fillRect(bar, colour)
        painter.setFont(theme.create_font(11 if rect.height() < 20 or rect.width() < 140 else 12))
        text_rect = rect.adjusted(9, 0, -5, 0)
        if max(values) >= MIN_PRINTED_CONFIDENCE:
            percentages = " | ".join(f"{100 * value:.0f}" for value in values)
            draw_elided_text(painter, text_rect, percentages, theme.TEXT, Alignment.AlignRight)
            text_rect.adjust(0, 0, -painter.fontMetrics().horizontalAdvance(percentages) - 4, 0)
        is_active = max(values) >= MIN_PRINTED_CONFIDENCE
        draw_elided_text(painter, text_rect, label, theme.TEXT if is_active else theme.MUTED)


def _get_confidences_by_label(state: ModelState) -> dict[str, float]:
    pairs = zip(state.labels, state.confidences, strict=True)
    return {label: round(float(confidence), 2) for label, confidence in pairs}
