"""A timeline of a recording's spans and motion energy, with mouse editing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QWheelEvent
from PyQt6.QtWidgets import QWidget

from ....library.schema import Annotation, format_label
from ... import theme
from ...widgets.controls import draw_elided_text, format_duration

RULER_PX = 22
_EDGE_TOLERANCE_PX = 5  # A press this close to a span's edge drags that edge.
_MIN_DRAG_PX = 4  # A shorter drag is a click.
_MIN_VIEW_MS = 500
_TICK_INTERVALS_MS = (
    100,
    200,
    500,
    1000,
    2000,
    5000,
    10_000,
    30_000,
    60_000,
    300_000,
    900_000,
    3_600_000,
)
_MIN_TICK_SPACING_PX = 80


@dataclass
class _Drag:
    """A drag from the fixed `anchor_ms` to `pointer_ms`. `annotation` is the span being resized."""

    pressed_x: float
    anchor_ms: float
    annotation: Annotation | None
    is_scrubbing: bool
    pointer_ms: float | None = None


class Timeline(QWidget):
    """Emits signals for mouse gestures and edits nothing itself. Times are in milliseconds."""

    seek_requested = pyqtSignal(float)
    span_clicked = pyqtSignal(object)
    span_drawn = pyqtSignal(float, float)
    span_resized = pyqtSignal(Annotation, float, float)
    view_changed = pyqtSignal()

    def __init__(self, get_colour: Callable[[str], QColor]) -> None:
        super().__init__()
        self._get_colour = get_colour
        self.annotations: Sequence[Annotation] = ()
        self.selected: Annotation | None = None
        self.pending_span: Annotation | None = None
        self.energy: NDArray[np.float64] | None = None
        self.duration_ms = self.playhead_ms = 0
        self.view_start_ms, self.view_duration_ms = 0.0, 1.0
        self._drag: _Drag | None = None
        self.setAccessibleName("Timeline")
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFixedHeight(130)

    def time_to_x(self, time_ms: float) -> float:
        return (time_ms - self.view_start_ms) * self.width() / self.view_duration_ms

    def x_to_time(self, x: float) -> float:
        return min(
            max(self.view_start_ms + x * self.view_duration_ms / self.width(), 0), self.duration_ms
        )

    def set_view(self, start_ms: float, duration_ms: float) -> None:
        self.view_duration_ms = max(min(max(duration_ms, _MIN_VIEW_MS), self.duration_ms), 1)
        self.view_start_ms = max(min(start_ms, self.duration_ms - self.view_duration_ms), 0)
        self.view_changed.emit()
        self.update()

    def zoom_view(self, factor: float, centre_ms: float | None = None) -> None:
        """Zoom by `factor`, keeping `centre_ms` (by default the playhead) at the same position."""
        centre_ms = self.playhead_ms if centre_ms is None else centre_ms
        duration_ms = min(max(self.view_duration_ms / factor, _MIN_VIEW_MS), self.duration_ms)
        self.set_view(
            centre_ms - (centre_ms - self.view_start_ms) * duration_ms / self.view_duration_ms,
            duration_ms,
        )

    def move_playhead(self, time_ms: int) -> None:
        """Move the playhead, and scroll the view if the playhead leaves it."""
        previous_ms, self.playhead_ms = self.playhead_ms, time_ms
        is_outside = not 0 <= time_ms - self.view_start_ms <= self.view_duration_ms
        if time_ms != previous_ms and is_outside and self._drag is None:
            self.set_view(time_ms - self.view_duration_ms / 5, self.view_duration_ms)
        elif int(self.time_to_x(time_ms)) != int(
            self.time_to_x(previous_ms)
        ):  # Repainting an hour of spans is slow.
            self.update()

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event:
            delta = event.angleDelta()
            if delta.x() or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                shift_ms = (delta.x() or delta.y()) * self.view_duration_ms / 1000
                self.set_view(self.view_start_ms - shift_ms, self.view_duration_ms)
            else:
                self.zoom_view(1.002 ** delta.y(), self.x_to_time(event.position().x()))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if not event or event.button() != Qt.MouseButton.LeftButton or not self.duration_ms:
            return
        x, is_scrubbing = event.position().x(), event.position().y() < RULER_PX
        annotation, anchor_ms = (None if is_scrubbing else self._find_edge(x)) or (
            None,
            self.x_to_time(x),
        )
        self._drag = _Drag(x, anchor_ms, annotation, is_scrubbing)
        if is_scrubbing:
            self.seek_requested.emit(anchor_ms)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if not event:
            return
        x, shapes = event.position().x(), Qt.CursorShape
        if (drag := self._drag) is None:
            shape = shapes.SizeHorCursor if self._find_edge(x) else shapes.CrossCursor
            self.setCursor(shapes.ArrowCursor if event.position().y() < RULER_PX else shape)
        elif drag.pointer_ms is not None or abs(x - drag.pressed_x) >= _MIN_DRAG_PX:
            drag.pointer_ms = self.x_to_time(x)
            self.seek_requested.emit(drag.pointer_ms)
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        drag, self._drag = self._drag, None
        if drag is None or drag.is_scrubbing:
            return
        if drag.pointer_ms is None:
            time_ms = self.x_to_time(drag.pressed_x)
            hits = [
                annotation
                for annotation in self.annotations
                if annotation.start_ms <= time_ms <= annotation.end_ms
            ]
            self.span_clicked.emit(
                min(hits, key=lambda span: span.end_ms - span.start_ms, default=drag.annotation)
            )
            self.seek_requested.emit(time_ms)
        elif drag.annotation:
            self.span_resized.emit(drag.annotation, *sorted((drag.anchor_ms, drag.pointer_ms)))
        else:
            self.span_drawn.emit(*sorted((drag.anchor_ms, drag.pointer_ms)))
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.BLACK))
            if not self.duration_ms:
                return
            self._paint_ruler(painter)
            self._paint_energy(painter)
            drag = self._drag
            dragged = None
            if drag and drag.pointer_ms is not None and not drag.is_scrubbing:
                start_ms, end_ms = sorted((round(drag.anchor_ms), round(drag.pointer_ms)))
                dragged = replace(
                    drag.annotation or Annotation(0, 0, " "), start_ms=start_ms, end_ms=end_ms
                )
            for annotation in self.annotations:
                if not (drag and dragged and annotation == drag.annotation):
                    self._paint_span(painter, annotation, annotation == self.selected)
            for preview in (
                dragged,
                self.pending_span and replace(self.pending_span, end_ms=self.playhead_ms),
            ):
                if preview:
                    self._paint_span(painter, preview, True)
            painter.setPen(QColor(theme.RED))
            x = min(self.time_to_x(self.playhead_ms), self.width() + 1)
            painter.drawLine(QLineF(x, 0, x, self.height()))

    def _find_edge(self, x: float) -> tuple[Annotation, float] | None:
        """Return the span with an edge at `x`, and its other edge. The selected span wins ties."""
        edges = [
            (annotation != self.selected, distance, annotation, opposite_edge_ms)
            for annotation in self.annotations
            for edge_ms, opposite_edge_ms in (
                (annotation.start_ms, annotation.end_ms),
                (annotation.end_ms, annotation.start_ms),
            )
            if (distance := abs(self.time_to_x(edge_ms) - x)) <= _EDGE_TOLERANCE_PX
        ]
        return min(edges)[2:] if edges else None

    def _paint_ruler(self, painter: QPainter) -> None:
        painter.fillRect(0, 0, self.width(), RULER_PX, QColor(theme.RAISED))
        min_step_ms = _MIN_TICK_SPACING_PX * self.view_duration_ms / self.width()
        hours_ms = int(min_step_ms // _TICK_INTERVALS_MS[-1] + 1) * _TICK_INTERVALS_MS[-1]
        step_ms = next(
            (interval_ms for interval_ms in _TICK_INTERVALS_MS if interval_ms >= min_step_ms),
            hours_ms,
        )
        painter.setFont(theme.create_font(10))
        first_ms = int(self.view_start_ms // step_ms) * step_ms
        for time_ms in range(
            first_ms, int(self.view_start_ms + self.view_duration_ms) + 1, step_ms
        ):
            x, text = self.time_to_x(time_ms), format_duration(time_ms / 1000)
            rect = QRectF(x + 4, 0, _MIN_TICK_SPACING_PX, RULER_PX)
            draw_elided_text(painter, rect, text if step_ms < 1000 else text[:-2], theme.MUTED)
            painter.drawLine(QLineF(x, RULER_PX - 8, x, RULER_PX - 1))

    def _paint_energy(self, painter: QPainter) -> None:
        """Draw each column's maximum, so that short movements stay visible when zoomed out."""
        if self.energy is None or len(self.energy) < 2:
            return
        times_ms, values = self.energy.T
        xs = np.arange(0, self.width() + 2, 2)
        column_times_ms = self.view_start_ms + xs * self.view_duration_ms / self.width()
        heights = np.interp(column_times_ms, times_ms, values)
        columns = np.searchsorted(column_times_ms, times_ms)
        is_visible = (columns > 0) & (columns < len(xs))
        np.maximum.at(heights, columns[is_visible], values[is_visible])
        ys = self.height() - np.sqrt(np.clip(heights / 2, 0, 1)) * (self.height() - 2 * RULER_PX)
        points = [QPointF(x, y) for x, y in zip(xs.tolist(), ys.tolist(), strict=True)]
        baseline = [QPointF(self.width() + 2, self.height()), QPointF(0, self.height())]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.FAINT))
        painter.drawPolygon(QPolygonF(points + baseline))

    def _paint_span(self, painter: QPainter, annotation: Annotation, is_selected: bool) -> None:
        left, right = sorted(
            (self.time_to_x(annotation.start_ms), self.time_to_x(annotation.end_ms))
        )
        if right < 0 or left > self.width():
            return
        left, right = max(left, -2), min(right, self.width() + 2)
        rect = QRectF(left, RULER_PX + 3, max(right - left, 1), self.height() - RULER_PX - 5)
        colour = self._get_colour(annotation.label)
        fill = QColor(colour)
        fill.setAlpha((20 if annotation.suggested else 75) + 35 * is_selected)
        if (
            rect.width() < _EDGE_TOLERANCE_PX and not is_selected
        ):  # The outline would hide the fill.
            fill.setAlpha(2 * fill.alpha())
            painter.fillRect(rect, fill)
            return
        style = Qt.PenStyle.DashLine if annotation.suggested else Qt.PenStyle.SolidLine
        painter.setPen(QPen(QColor(theme.TEXT) if is_selected else colour, 1 + is_selected, style))
        painter.setBrush(fill)
        painter.drawRect(rect)
        if rect.width() > 24:
            painter.setFont(theme.create_font(11, bold=not annotation.suggested))
            text_rect = QRectF(max(left, 0) + 4, rect.y() + 1, rect.width() - 6, 16)
            draw_elided_text(
                painter,
                text_rect,
                format_label(annotation.label) + "?" * annotation.suggested,
                theme.TEXT,
            )
