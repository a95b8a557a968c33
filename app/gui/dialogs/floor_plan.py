"""A top-down plan of the floor, on which the zone is dragged."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QTransform
from PyQt6.QtWidgets import QSizePolicy, QWidget

from ....core.analysis import TrackedPerson
from ....core.tracking.zone import MAX_EXTENT_MM, Zone
from ...installation.camera_placement import Polygon
from .. import theme
from ..widgets.controls import Alignment

SNAP_MM = 50
MIN_ZONE_SIZE_MM = 500  # a smaller zone could not hold a person
ZONE_EDGE_PAIRS = (("left_mm", "right_mm"), ("near_mm", "far_mm"))
_HALF_WIDTH_M, _DEPTH_M = 3, 6
_MARGIN_PX = 30
_GRAB_DISTANCE_PX = 8
_PERSON_RADIUS_M = 0.2


class _Drag(NamedTuple):
    """`edges` names the fields of `zone` that follow the pointer from `start_m`."""

    zone: Zone
    start_m: QPointF
    edges: tuple[str, ...]


class FloorPlan(QWidget):
    """Shows the camera at the bottom, so that left and right are those of the unmirrored image.

    Dragging moves an edge, a corner or the whole of `zone`, or draws a new zone outside it.
    """

    zone_dragged = pyqtSignal(Zone)

    def __init__(self) -> None:
        super().__init__()
        self.zone: Zone | None = None
        self.people: Sequence[tuple[TrackedPerson, str]] = ()
        self.view_area: Polygon = np.empty((0, 2))
        self.whole_body_area: Polygon = np.empty((0, 2))
        self._drag: _Drag | None = None
        self.setAccessibleName("Floor plan")
        self.setMouseTracking(True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def minimumSizeHint(self) -> QSize:
        return QSize(320, 280)

    def map_to_widget(self, x_m: float, z_m: float) -> QPointF:
        return self._compute_transform().map(QPointF(x_m, z_m))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton:
            start_m, edges = (
                self._map_to_floor(event.position()),
                self._find_edges(event.position()),
            )
            self._drag = _Drag(self._clip_zone(self.zone or Zone()), start_m, edges)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event is None:
            return
        if self._drag is None:
            self.setCursor(_select_cursor(self._find_edges(event.position())))
            return
        zone, start_m, edges = self._drag
        end_m = self._map_to_floor(event.position())
        if edges:
            offset_m = end_m - start_m
            self.zone_dragged.emit(_move_edges(zone, edges, offset_m.x(), offset_m.y()))
            return
        rect_m = QRectF(start_m, end_m).normalized()
        left_mm, near_mm, right_mm, far_mm = (
            _snap_to_mm(value or 0) for value in rect_m.getCoords()
        )
        near_mm = max(near_mm, 0)
        if min(right_mm - left_mm, far_mm - near_mm) >= MIN_ZONE_SIZE_MM:
            zone = Zone(near_mm, far_mm, left_mm=left_mm, right_mm=right_mm)
            self.zone_dragged.emit(self._clip_zone(zone))

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        self._drag = None

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), QColor(theme.BLACK))
            self._draw_area(painter, self.view_area, _with_opacity(theme.MUTED, 0.13))
            self._draw_area(painter, self.whole_body_area, _with_opacity(theme.ACCENT, 0.25))
            self._draw_grid(painter)
            if self.zone:
                self._draw_zone(painter, self._compute_zone_rect(self.zone))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.TEXT))
            origin = self.map_to_widget(0, 0)
            painter.drawRoundedRect(QRectF(origin.x() - 13, origin.y() - 8, 26, 9), 2, 2)
            radius_px = _PERSON_RADIUS_M * self._compute_transform().m11()
            for person, colour in self.people:
                centre = self.map_to_widget(person.x_m, person.z_m)
                painter.setPen(QPen(QColor(colour), 2))
                painter.setBrush(QColor(colour if person.is_in_zone else theme.BLACK))
                painter.drawEllipse(centre, radius_px, radius_px)
                painter.setPen(QColor(theme.BLACK if person.is_in_zone else colour))
                _draw_centred_text(painter, centre, str(person.person_id))

    def _compute_transform(self) -> QTransform:
        """Return the transform from floor x and z in metres to pixels."""
        width_px, height_px = self.width() - 2 * _MARGIN_PX, self.height() - 1.5 * _MARGIN_PX
        scale = max(1.0, min(width_px / (2 * _HALF_WIDTH_M), height_px / _DEPTH_M))
        return QTransform(scale, 0, 0, -scale, self.width() / 2, self.height() - _MARGIN_PX)

    def _map_to_floor(self, position: QPointF) -> QPointF:
        return self._compute_transform().inverted()[0].map(position)

    def _clip_zone(self, zone: Zone) -> Zone:
        """Bring the edges that are beyond the plan onto its border, where they can be dragged."""
        limit_mm, depth_mm = 1000 * _HALF_WIDTH_M, 1000 * _DEPTH_M
        return Zone(
            min(zone.near_mm, depth_mm - MIN_ZONE_SIZE_MM),
            min(zone.far_mm, depth_mm),
            left_mm=min(max(zone.left_mm, -limit_mm), limit_mm - MIN_ZONE_SIZE_MM),
            right_mm=max(min(zone.right_mm, limit_mm), MIN_ZONE_SIZE_MM - limit_mm),
        )

    def _compute_zone_rect(self, zone: Zone) -> QRectF:
        zone = self._clip_zone(zone)
        return QRectF(
            self.map_to_widget(zone.left_mm / 1000, zone.far_mm / 1000),
            self.map_to_widget(zone.right_mm / 1000, zone.near_mm / 1000),
        )

    def _find_edges(self, position: QPointF) -> tuple[str, ...]:
        """Return the edges near `position`: all four inside the zone, and none outside it."""
        if self.zone is None:
            return ()
        rect, reach = self._compute_zone_rect(self.zone), _GRAB_DISTANCE_PX
        if not rect.adjusted(-reach, -reach, reach, reach).contains(position):
            return ()
        offsets = {
            "left_mm": position.x() - rect.left(),
            "right_mm": position.x() - rect.right(),
            "near_mm": position.y() - rect.bottom(),
            "far_mm": position.y() - rect.top(),
        }
        return tuple(edge for edge in offsets if abs(offsets[edge]) <= reach) or tuple(offsets)

    def _draw_area(self, painter: QPainter, area: Polygon, colour: QColor) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawPolygon(QPolygonF([self.map_to_widget(x, z) for x, z in area.tolist()]))

    def _draw_grid(self, painter: QPainter) -> None:
        locate = self.map_to_widget
        lines = [
            (QLineF(locate(x, 0), locate(x, _DEPTH_M)), QPointF(0, 15), x)
            for x in range(-_HALF_WIDTH_M, _HALF_WIDTH_M + 1)
        ]
        lines += [
            (QLineF(locate(-_HALF_WIDTH_M, z), locate(_HALF_WIDTH_M, z)), QPointF(-16, 0), z)
            for z in range(_DEPTH_M + 1)
        ]
        for line, label_offset, metres in lines:
            painter.setPen(_with_opacity(theme.MUTED, 0.22))
            painter.drawLine(line)
            painter.setPen(QColor(theme.MUTED))
            if metres:
                _draw_centred_text(painter, line.p1() + label_offset, f"{metres} m")
        _draw_centred_text(painter, locate(0, 0) + QPointF(0, 15), "Camera")

    def _draw_zone(self, painter: QPainter, rect: QRectF) -> None:
        painter.setPen(QPen(QColor(theme.AMBER), 2))
        painter.setBrush(_with_opacity(theme.AMBER, 0.08))
        painter.drawRect(rect)
        painter.setBrush(QColor(theme.AMBER))
        for corner in (rect.topLeft(), rect.topRight(), rect.bottomLeft(), rect.bottomRight()):
            painter.drawEllipse(corner, 3.5, 3.5)


def _move_edges(zone: Zone, edges: tuple[str, ...], x_m: float, z_m: float) -> Zone:
    """Move `edges` by the offset, as far as the minimum size and the valid range allow."""
    values = {}
    limits_mm = (-MAX_EXTENT_MM, MAX_EXTENT_MM), (0.0, MAX_EXTENT_MM)
    for (low_edge, high_edge), offset_m, (min_mm, max_mm) in zip(
        ZONE_EDGE_PAIRS, (x_m, z_m), limits_mm, strict=True
    ):
        low_mm, high_mm = getattr(zone, low_edge), getattr(zone, high_edge)
        max_shrink_mm = max(high_mm - low_mm - MIN_ZONE_SIZE_MM, 0)
        min_offset_mm = min_mm - low_mm if low_edge in edges else -max_shrink_mm
        max_offset_mm = max_mm - high_mm if high_edge in edges else max_shrink_mm
        offset_mm = min(max(_snap_to_mm(offset_m), min_offset_mm), max_offset_mm)
        for edge in {low_edge, high_edge}.intersection(edges):
            values[edge] = getattr(zone, edge) + offset_mm
    return replace(zone, **values)


def _snap_to_mm(metres: float) -> int:
    return round(1000 * metres / SNAP_MM) * SNAP_MM


def _select_cursor(edges: tuple[str, ...]) -> Qt.CursorShape:
    shapes = Qt.CursorShape
    if len(edges) == 1:
        return shapes.SizeHorCursor if edges[0] in ZONE_EDGE_PAIRS[0] else shapes.SizeVerCursor
    return shapes.SizeAllCursor if edges else shapes.CrossCursor


def _with_opacity(name: str, opacity: float) -> QColor:
    colour = QColor(name)
    colour.setAlphaF(opacity)
    return colour


def _draw_centred_text(painter: QPainter, centre: QPointF, text: str) -> None:
    painter.drawText(QRectF(centre.x() - 40, centre.y() - 10, 80, 20), Alignment.AlignCenter, text)
