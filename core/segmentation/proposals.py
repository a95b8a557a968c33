"""Proposals: the local tops of depth-continuous surfaces, each of which may be a head."""

from math import inf

import numpy as np
from numba import extending

from ..frame import Depth, Image
from ..jit import jit_kernel
from .geometry import Floats, Geometry, Pixels
from .masks import find_run_end

MAX_HEAD_WIDTH_MM = 380.0

_MAX_PROPOSAL_COUNT = 160
_MAX_DEPTH_MM = 7000
_EDGE_STEP_MM = 130  # the least step from an outline to the surface behind it
_EDGE_ROWS = 3  # stereo cameras blur an outline over several rows
_RADIUS_MM = 60.0  # nothing of the same surface is above a top within this distance
_MIN_WIDTH_MM = 45.0
_MIN_SPACING_MM = 130.0


def find_proposals(
    depth_mm: Depth, geometry: Geometry, max_width_mm: float = inf
) -> tuple[Floats, Pixels]:
    """The tops of the nonzero surfaces in `depth_mm` that are at most `max_width_mm` wide.

    Returns their (n, 3) positions in millimetres, and for each a pixel slightly below it.
    """
    points = np.empty((_MAX_PROPOSAL_COUNT, 3), np.float32)
    pixels = np.empty(_MAX_PROPOSAL_COUNT, np.intp)
    edges = np.empty(depth_mm.shape[1], np.uint8)
    count = _find_tops(depth_mm, geometry, max_width_mm, edges, points, pixels)
    return points[:count], pixels[:count]


@extending.register_jitable
def _is_near(value: np.uint16, z_mm: float) -> bool:
    return bool(value > 0 and abs(value - z_mm) < _EDGE_STEP_MM + 0.01 * z_mm)


@extending.register_jitable(_nrt=False)
def _find_span_end(values: Depth, column: int, direction: int, z_mm: float, limit: int) -> int:
    """The last column near `z_mm` within `limit` steps, across gaps of up to two pixels."""
    last = column
    for other in range(column, min(max(column + direction * limit, -1), len(values)), direction):
        if _is_near(values[other], z_mm):
            last = other
        elif abs(other - last) > 2:
            break
    return last


@jit_kernel
def _find_tops(
    depth: Depth,
    geometry: Geometry,
    max_width_mm: float,
    edges: Image,
    points: Floats,
    pixels: Pixels,
) -> int:
    height, width = depth.shape
    count = 0
    for row in range(height):
        values, above = depth[row], depth[max(row - _EDGE_ROWS, 0)]
        is_first = row == 0
        for column in range(width):
            value, above_value = values[column], above[column]
            is_step = np.uint16(above_value - min(above_value, value)) > np.uint16(_EDGE_STEP_MM)
            is_in_range = np.uint16(value - np.uint16(1)) < np.uint16(_MAX_DEPTH_MM)
            edges[column] = is_in_range & (is_step | (above_value == np.uint16(0)) | is_first)
        end = 0
        while count < len(points):
            start = end = find_run_end(edges, end, width, 0)
            if start == width:
                break
            while end < width and edges[end] and _is_near(values[end], float(values[start])):
                end += 1
            column = (start + end - 1) // 2
            z = float(values[column])
            radius = max(2, int(_RADIUS_MM * geometry.fx / z))
            if row + radius >= height:
                continue
            is_covered = False
            for other_row in (row - _EDGE_ROWS, row - max(radius, _EDGE_ROWS + 1)):
                if row > 0 and not is_covered:
                    for other in range(max(column - radius, 0), min(column + radius + 1, width)):
                        is_covered |= _is_near(depth[max(other_row, 0), other], z)
            if is_covered:
                continue
            below = depth[row + radius]
            first = _find_span_end(below, column, -1, z, 7 * radius)
            last = _find_span_end(below, column, 1, z, 7 * radius)
            width_mm = (last - first + 1) * z / geometry.fx
            if not _MIN_WIDTH_MM < width_mm < max_width_mm:
                continue
            if width_mm < MAX_HEAD_WIDTH_MM:
                column = (first + last) // 2
            while column < last and not _is_near(below[column], z):
                column += 1
            if not _is_near(below[column], z):
                continue
            z = float(below[column])
            x, y = (column - geometry.cx) / geometry.fx * z, (row - geometry.cy) / geometry.fy * z
            is_duplicate = False
            for index in range(count):
                dx, dy, dz = points[index, 0] - x, points[index, 1] - y, points[index, 2] - z
                is_duplicate |= dx * dx + dy * dy + dz * dz / 4 < _MIN_SPACING_MM**2
            if not is_duplicate:
                points[count, 0], points[count, 1], points[count, 2] = x, y, z
                pixels[count] = (row + radius) * width + column
                count += 1
    return count
