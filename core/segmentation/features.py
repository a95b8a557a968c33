"""Inputs of the two classifiers: depth and motion, sampled at metric offsets.

The trained weights depend on every value here, so any change needs retraining with
`python -m benchmarks.tracker_data.training`.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np
from numba import extending
from numpy.typing import ArrayLike, NDArray

from ..frame import Depth, Image
from ..jit import jit_kernel
from .background import NEARER
from .floor import SOLE_HEIGHT_MM
from .geometry import Floats, Geometry, Pixels, Point, compute_height, unproject_pixel

# The window below a proposal, in millimetres. It is finest at the head and shoulders.
_WINDOW_ROWS_MM = np.array(
    [-220, -60, 15, 55, 100, 145, 190, 235, 285, 345, 420, 520, 650, 820, 1020, 1250, 1480], float
)
_HALF_COLUMNS_MM = np.array([20, 58, 96, 140, 195, 270, 400, 680], float)
_WINDOW_COLUMNS_MM = np.concatenate([-_HALF_COLUMNS_MM[::-1], _HALF_COLUMNS_MM])
_CELL_CHANNEL_COUNT = 5
_HEIGHT_BINS_MM = np.array([200, 550, 900, 1250, 1600, 1950, 2300], float)
_CONTEXT_COUNT = 4 + len(_HEIGHT_BINS_MM)
PROPOSAL_FEATURE_COUNT = _CONTEXT_COUNT + _CELL_CHANNEL_COUNT * len(_WINDOW_ROWS_MM) * len(
    _WINDOW_COLUMNS_MM
)

# Probes around a pixel, as (right, down) in millimetres.
_PROBES_MM = np.array(
    [
        (radius * np.cos(angle), radius * np.sin(angle))
        for radius in (40, 90, 170, 300, 520)
        for angle in np.arange(8) * np.pi / 4
    ]
)
_PATH_TARGETS_MM = np.array([80.0, 400.0, 850.0])  # below the anchor: the head, chest and hips
_PATH_STEP_COUNT = 6
_OFFSET_COUNT = 12
PIXEL_FEATURE_COUNT = (
    _OFFSET_COUNT + 3 * len(_PROBES_MM) + 2 * len(_PATH_TARGETS_MM) * _PATH_STEP_COUNT
)

_MIN_DEPTH_MM = 200.0
_OUTSIDE, _MISSING, _FLOOR_MM = -1.0, 0.0, 60000.0


class SceneImages(NamedTuple):
    """A frame's depth, its background states and the result of `render_floor_limit`."""

    depth_mm: Depth
    states: Image
    floor_limit_mm: Depth


def extract_proposal_features(images: SceneImages, geometry: Geometry, points: Floats) -> Floats:
    """A row for each of the (n, 3) `points` from `find_proposals`."""
    features = np.zeros((len(points), PROPOSAL_FEATURE_COUNT), np.float32)
    _fill_proposal_features(*images, geometry, points, features)
    return features


def mirror_proposal_features(features: Floats) -> Floats:
    """The features of the same proposals in the mirror image."""
    shape = len(_WINDOW_ROWS_MM), len(_WINDOW_COLUMNS_MM), _CELL_CHANNEL_COUNT
    window = features[:, _CONTEXT_COUNT:].reshape(-1, *shape)[:, :, ::-1]
    return np.hstack([features[:, :_CONTEXT_COUNT], window.reshape(len(features), -1)])


def extract_pixel_features(
    images: SceneImages, geometry: Geometry, anchors: ArrayLike, pixels: Pixels
) -> Floats:
    """A row for each of `pixels`, relative to a proposal on a person.

    `anchors` is one such point for all the pixels, or one for each.
    """
    points = np.full((len(pixels), 3), anchors, np.float64)
    features = np.zeros((len(pixels), PIXEL_FEATURE_COUNT), np.float32)
    _fill_pixel_features(*images, geometry, points, pixels, features)
    return features


@extending.register_jitable
def _clip_value(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@extending.register_jitable
def _compute_index(row: float, column: float, height: int, width: int) -> tuple[np.uintp, bool]:
    """The flat index of the pixel nearest to a position, or 0, and whether it is in the image."""
    is_inside = (row > -0.5) & (row < height - 0.5) & (column > -0.5) & (column < width - 0.5)
    return np.uintp(int(row + 0.5) * width + int(column + 0.5) if is_inside else 0), is_inside


@extending.register_jitable
def _decode_depth(value: np.uint16, floor_limit: np.uint16, is_inside: bool) -> float:
    """A pixel's depth, with the floor moved far away.

    Like the other helpers it takes only scalars: arrays would be reference-counted in each call.
    """
    return (_FLOOR_MM if value > floor_limit else float(value)) if is_inside else _OUTSIDE


@extending.register_jitable
def _move_down(point: Point, distance_mm: float, geometry: Geometry) -> Point:
    x, y = point[0] - distance_mm * geometry.up_x, point[1] - distance_mm * geometry.up_y
    return x, y, max(point[2] - distance_mm * geometry.up_z, _MIN_DEPTH_MM)


@jit_kernel
def _fill_proposal_features(
    depth_image: Depth,
    state_image: Image,
    floor_limit_image: Depth,
    geometry: Geometry,
    points: Floats,
    features: Floats,
) -> None:
    height, width = depth_image.shape
    depth, states, floor_limit = depth_image.ravel(), state_image.ravel(), floor_limit_image.ravel()
    for index in range(len(points)):
        output = features[index]
        top = float(points[index, 0]), float(points[index, 1]), float(points[index, 2])
        output[0], output[1] = top[2] / 4000, min(1000 / top[2], 2.0)
        output[2] = geometry.up_z
        if geometry.camera_height_mm:
            output[3] = 1
            height_mm = _clip_value(
                compute_height(top, geometry), SOLE_HEIGHT_MM, _HEIGHT_BINS_MM[-1]
            )
            for bin_index, centre_mm in enumerate(_HEIGHT_BINS_MM):
                output[4 + bin_index] = 2 * max(1 - abs(height_mm - centre_mm) / 350, 0.0)
        offset = _CONTEXT_COUNT
        for window_row in range(len(_WINDOW_ROWS_MM)):
            down_mm = _WINDOW_ROWS_MM[window_row]
            x, y, z = _move_down(top, down_mm, geometry)
            row, scale = geometry.cy + geometry.fy * y / z, geometry.fx / z
            per_tolerance = 1 / (220 + 0.25 * max(down_mm, 0.0))
            for window_column in range(len(_WINDOW_COLUMNS_MM)):
                column = geometry.cx + scale * (x + _WINDOW_COLUMNS_MM[window_column])
                pixel, is_inside = _compute_index(row, column, height, width)
                value = _decode_depth(depth[pixel], floor_limit[pixel], is_inside)
                is_nearer = states[pixel] == NEARER
                if value == _OUTSIDE:
                    output[offset + 2] = output[offset + 3] = 0.7
                elif value == _MISSING:
                    output[offset + 3] = 0.5
                else:
                    relief = (value - z) * per_tolerance
                    occupancy = _clip_value(2 - abs(relief) * 1.2, 0.0, 1.0)
                    output[offset], output[offset + 1] = occupancy, 1.5 * occupancy * relief
                    output[offset + 2] = (1 - occupancy) * (relief < 0)
                    output[offset + 4] = occupancy * is_nearer
                offset += _CELL_CHANNEL_COUNT


@jit_kernel
def _fill_pixel_features(
    depth_image: Depth,
    state_image: Image,
    floor_limit_image: Depth,
    geometry: Geometry,
    anchors: NDArray[np.float64],
    pixels: Pixels,
    features: Floats,
) -> None:
    height, width = depth_image.shape
    depth, states, floor_limit = depth_image.ravel(), state_image.ravel(), floor_limit_image.ravel()
    for index in range(len(pixels)):
        anchor = anchors[index, 0], anchors[index, 1], anchors[index, 2]
        anchor_height_mm = compute_height(anchor, geometry)
        face = _move_down(anchor, 60.0, geometry)
        face_row = geometry.cy + geometry.fy * face[1] / face[2]
        face_column = geometry.cx + geometry.fx * face[0] / face[2]
        pixel, is_inside = _compute_index(face_row, face_column, height, width)
        is_anchor_nearer = is_inside and states[pixel] == NEARER
        output = features[index]
        row, column = divmod(pixels[index], width)
        z = max(float(depth[pixels[index]]), _MIN_DEPTH_MM)
        point = unproject_pixel(row, column, z, geometry)
        height_mm = compute_height(point, geometry)
        axis = _move_down(anchor, anchor_height_mm - height_mm, geometry)
        right, away = (point[0] - axis[0]) / 300, (point[2] - axis[2]) / 300
        output[0], output[1], output[2], output[3] = right, abs(right), away, abs(away)
        output[4] = (anchor_height_mm - height_mm) / 400
        output[5] = sqrt(right * right + away * away)
        if geometry.camera_height_mm:
            output[6], output[7] = 1, anchor_height_mm / 800
            output[8] = min(height_mm / 300, 2.0)
        output[9], output[10] = 2 * (states[pixels[index]] == NEARER), 2 * is_anchor_nearer
        output[11] = z / 3000
        offset, scale = _OFFSET_COUNT, geometry.fx / z
        for probe in range(len(_PROBES_MM)):
            probe_row = row + scale * _PROBES_MM[probe, 1]
            probe_column = column + scale * _PROBES_MM[probe, 0]
            pixel, is_inside = _compute_index(probe_row, probe_column, height, width)
            value = _decode_depth(depth[pixel], floor_limit[pixel], is_inside)
            is_nearer = states[pixel] == NEARER
            if value > 0:
                difference = value - z
                output[offset] = 1.5 * difference / (abs(difference) + 120)
                output[offset + 1] = is_nearer and abs(difference) < 400
            else:
                output[offset + 2] = 1 if value == _MISSING else -1
            offset += 3
        for down_mm in _PATH_TARGETS_MM:
            target = _move_down(anchor, down_mm, geometry)
            target_row = geometry.cy + geometry.fy * target[1] / target[2]
            target_column = geometry.cx + geometry.fx * target[0] / target[2]
            for step in range(1, _PATH_STEP_COUNT + 1):
                fraction = step / _PATH_STEP_COUNT
                path_row = row + fraction * (target_row - row)
                path_column = column + fraction * (target_column - column)
                pixel, is_inside = _compute_index(path_row, path_column, height, width)
                value = _decode_depth(depth[pixel], floor_limit[pixel], is_inside)
                if value > 0:
                    difference = value - z - fraction * (target[2] - z)
                    output[offset] = 1.5 * difference / (abs(difference) + 200)
                    output[offset + 1] = max(1 - abs(difference) / 250, 0.0)
                offset += 2
