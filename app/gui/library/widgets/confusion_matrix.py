"""The confusion matrix."""

import math
from collections import Counter
from collections.abc import Sequence

from PyQt6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QFontMetrics, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from .....models.data.labels import NO_ACTION
from ....library.schema import format_count, format_label
from ... import theme
from ...widgets.controls import Alignment, draw_elided_text, escape_tooltip

_MIN_CELL_PX, _MAX_CELL_PX = 12, 110
_MAX_LABEL_WIDTH_PX = 130
_AXIS_TITLE_PX = 20
_COLUMN_LABEL_DEGREES = 60
_COLUMN_LABEL_SIN = math.sin(math.radians(_COLUMN_LABEL_DEGREES))
_COLUMN_LABEL_COS = math.cos(math.radians(_COLUMN_LABEL_DEGREES))

Cell = tuple[str, str]  # (true label, predicted label)


class ConfusionMatrix(QWidget):
    """Rows are true labels and columns are predictions. A row with no clips reads "not tested"."""

    cell_clicked = pyqtSignal(str, str)
    cell_opened = pyqtSignal()  # follows `cell_clicked` on a double click

    def __init__(self) -> None:
        super().__init__()
        self.labels: Sequence[str] = ()
        self.cells: Counter[Cell] = Counter()
        self.selected_cell: Cell | None = None
        self._label_width_px = 0
        self._placeholder = ""
        self.setAccessibleName("Confusion matrix")
        self.setMouseTracking(True)

    def show_cells(
        self, labels: Sequence[str], cells: Counter[Cell], placeholder: str = ""
    ) -> None:
        """Show the clip count of each cell, or `placeholder` if there are no `labels`."""
        if (labels, cells) != (self.labels, self.cells):
            self.selected_cell = None
        self.labels, self.cells, self._placeholder = labels, cells, placeholder
        metrics = QFontMetrics(theme.create_font(11))
        widths_px = [metrics.horizontalAdvance(format_label(label)) for label in labels]
        self._label_width_px = min(max(widths_px, default=0), _MAX_LABEL_WIDTH_PX) + 10
        min_height = _MIN_CELL_PX * len(labels) + self._compute_margins().y()
        self.setMinimumSize(QSize(0, round(min_height)))
        self.update()

    def get_cell_rect(self, label: str, prediction: str) -> QRectF:
        origin, cell_px = self._compute_layout()
        row, column = self.labels.index(label), self.labels.index(prediction)
        return QRectF(origin + QPointF(column, row) * cell_px, QSizeF(cell_px - 1, cell_px - 1))

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        cell = self._find_cell(event.position()) if event else None
        self.setCursor(Qt.CursorShape.PointingHandCursor if cell else Qt.CursorShape.ArrowCursor)
        self.setToolTip(escape_tooltip(describe_cell(cell, self.cells[cell])) if cell else "")

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and (cell := self._find_cell(event.position())):
            self.selected_cell = cell
            self.update()
            self.cell_clicked.emit(*cell)

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        self.mousePressEvent(event)
        if event and self._find_cell(event.position()):
            self.cell_opened.emit()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.PANEL))
            if self.labels:
                self._paint_axes(painter)
                self._paint_cells(painter)
            else:
                _draw_centred_text(painter, QRectF(self.rect()), self._placeholder, theme.MUTED)

    def _compute_margins(self) -> QPointF:
        top = _COLUMN_LABEL_SIN * self._label_width_px + _AXIS_TITLE_PX + 6
        return QPointF(self._label_width_px + _AXIS_TITLE_PX, top)

    def _compute_layout(self) -> tuple[QPointF, float]:
        """Return the top left corner of the first cell, and the side of a cell in pixels."""
        margins, label_count = self._compute_margins(), max(len(self.labels), 1)
        width = self.width() - margins.x() - _COLUMN_LABEL_COS * self._label_width_px
        cell_px = max(min(min(width, self.height() - margins.y()) / label_count, _MAX_CELL_PX), 1)
        return margins + QPointF((width - cell_px * label_count) / 2, 0), cell_px

    def _find_cell(self, point: QPointF) -> Cell | None:
        cells = (cell for cell in self.cells if self.get_cell_rect(*cell).contains(point))
        return next(cells, None)

    def _paint_axes(self, painter: QPainter) -> None:
        origin, cell_px = self._compute_layout()
        side_px, label_px = cell_px * len(self.labels), self._label_width_px
        painter.setFont(theme.create_font(min(11, max(cell_px - 2, 6))))
        for index, text in enumerate(map(format_label, self.labels)):
            top = origin.y() + index * cell_px
            rect = QRectF(origin.x() - label_px, top, label_px - 6, cell_px)
            draw_elided_text(painter, rect, text, theme.TEXT, Alignment.AlignRight)
            painter.save()
            painter.translate(origin.x() + (index + 0.5) * cell_px, origin.y() - 5)
            painter.rotate(-_COLUMN_LABEL_DEGREES)
            draw_elided_text(painter, QRectF(0, -8, label_px, 16), text, theme.TEXT)
            painter.restore()
        painter.setFont(theme.create_font(11))
        rect = QRectF(0, 0, side_px, _AXIS_TITLE_PX)
        _draw_centred_text(painter, rect.translated(origin.x(), 0), "predicted", theme.MUTED)
        painter.save()
        painter.translate(origin.x() - label_px - _AXIS_TITLE_PX, origin.y() + side_px)
        painter.rotate(-90)
        _draw_centred_text(painter, rect, "true label", theme.MUTED)
        painter.restore()

    def _paint_cells(self, painter: QPainter) -> None:
        origin, cell_px = self._compute_layout()
        side_px = cell_px * len(self.labels)
        painter.fillRect(QRectF(origin, QSizeF(side_px, side_px)), QColor(theme.BACKGROUND))
        row_totals: Counter[str] = Counter()
        for (label, _), clip_count in self.cells.items():
            row_totals[label] += clip_count
        painter.setFont(theme.create_font(min(11, max(cell_px - 2, 6))))
        for index, label in enumerate(self.labels):
            if not row_totals[label] and label != NO_ACTION:
                rect = QRectF(origin.x(), origin.y() + index * cell_px, side_px, cell_px)
                _draw_centred_text(painter, rect, "not tested", theme.AMBER)
        painter.setFont(theme.create_font(min(16, 0.55 * cell_px), bold=True))
        for (label, prediction), clip_count in self.cells.items():
            rect, fraction = self.get_cell_rect(label, prediction), clip_count / row_totals[label]
            colour = QColor(theme.ACCENT if label == prediction else theme.RED)
            colour.setAlphaF(0.35 + 0.65 * fraction)
            painter.fillRect(rect, colour)
            if painter.fontMetrics().horizontalAdvance(str(clip_count)) <= rect.width():
                text_colour = theme.BLACK if fraction > 0.5 else theme.TEXT
                _draw_centred_text(painter, rect, str(clip_count), text_colour)
            if (label, prediction) == self.selected_cell:
                painter.setPen(QColor(theme.TEXT))
                painter.drawRect(rect)


def describe_cell(cell: Cell, clip_count: int) -> str:
    label, prediction = map(format_label, cell)
    outcome = "classified correctly" if label == prediction else f"classified as “{prediction}”"
    return f"{format_count(clip_count, 'clip')} of “{label}” {outcome}"


def _draw_centred_text(painter: QPainter, rect: QRectF, text: str, colour: str) -> None:
    draw_elided_text(painter, rect, text, colour, Alignment.AlignHCenter)
