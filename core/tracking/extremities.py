"""Hand positions, estimated as the extremities of a person's upper body."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .floor_coordinates import convert_to_floor_coordinates
from .observation import Observation

Position = tuple[float, float, float]
"""x, y and z in floor coordinates, in metres."""

_SIDES = (1, -1)  # the sign of x for the left and the right hand
_SAMPLE_SPACING_M = 0.02
_MIN_POINT_COUNT = 100
_TRUNK_RADIUS_M = 0.13  # holds the head and the spine, and excludes a raised arm
_HAND_RADIUS_M = 0.12
_OUTLIER_COUNT = 2  # flying pixels beyond the fingertips
_MAX_HAND_AREA_M2 = 0.024  # within `_HAND_RADIUS_M` of the extremity; a head has more
_STATURE_RANGE_M = (1.0, 2.1)
# The following are fractions of the stature. Drops are measured from the top of the head.
_SHOULDER_DROP, _SHOULDER_OFFSET = 0.19, 0.1
_HIP_DROP = 0.46  # a lower extremity may be a knee or a foot
_BODY_RADIUS, _HEAD_RADIUS = 0.17, 0.1
_REACH_RANGE = (0.23, 0.55)  # from the shoulder; a nearer extremity is an elbow

_HOLD_MS = 100  # bridges one frame in which a hand is not found; a longer hold trails a fast hand
_MIN_CUTOFF_HZ = 1.5
_CUTOFF_HZ_PER_METRE = 60.0  # of movement between two frames, so that a fast hand does not lag


class Hands(NamedTuple):
    """The own left and right of a person who faces the camera. None means unknown."""

    left: Position | None = None
    right: Position | None = None


def locate_hands(observation: Observation) -> Hands:
    """Return the hands that are above the hips and clear of the trunk, in a body's observation."""
    points, point_area_m2 = _sample_points(observation)
    if len(points) < _MIN_POINT_COUNT:
        return Hands()
    heights = points[:, 1]
    is_central = np.abs(points[:, 0] - np.median(points[:, 0])) < _TRUNK_RADIUS_M
    if not is_central.any():
        return Hands()
    head_top = heights[is_central].max()
    has_floor = observation.floor_mm is not None
    stature = np.clip(head_top - (0 if has_floor else heights.min()), *_STATURE_RANGE_M)
    drops = (head_top - heights) / stature
    is_chest = is_central & (drops > _SHOULDER_DROP) & (drops < _HIP_DROP)
    if not is_chest.any():
        return Hands()
    axis_x, _, axis_z = np.median(points[is_chest], axis=0)
    radii = np.hypot(points[:, 0] - axis_x, points[:, 2] - axis_z) / stature
    is_arm = radii > np.where(drops < _SHOULDER_DROP / 2, _HEAD_RADIUS, _BODY_RADIUS)
    shoulder_y = head_top - _SHOULDER_DROP * stature
    shoulders = np.array(
        [(axis_x + side * _SHOULDER_OFFSET * stature, shoulder_y, axis_z) for side in _SIDES]
    )
    hands: list[Position | None] = [None, None]
    for side_index, side in enumerate(_SIDES):
        half = points[is_arm & (side * (points[:, 0] - axis_x) > 0)]
        tip = _find_extremity(half, shoulders[side_index], stature)
        if tip is None or head_top - tip[1] > _HIP_DROP * stature:
            continue
        if hand := _measure_hand(points, tip, shoulders[side_index], point_area_m2):
            has_crossed = _is_crossing_arm(points[is_arm], tip, shoulders, side_index)
            hand_index = 1 - side_index if has_crossed else side_index
            hands[hand_index] = hands[hand_index] or hand
    return Hands(*hands)


class HandSmoother:
    """Smooths one hand's position with a low-pass filter whose cutoff rises with its speed."""

    def __init__(self) -> None:
        self._position: Position | None = None
        self._time_ms = 0

    def smooth_position(self, position: Position | None, time_ms: int) -> Position | None:
        """Take the next measurement, or None, and return the position to report."""
        elapsed_ms = time_ms - self._time_ms
        if not 0 <= elapsed_ms <= _HOLD_MS:
            self._position = None
        if position is None:
            return self._position
        if self._position is not None:
            cutoff_hz = _MIN_CUTOFF_HZ + _CUTOFF_HZ_PER_METRE * math.dist(position, self._position)
            weight = 1 / (1 + 1000 / (2 * math.pi * cutoff_hz * max(elapsed_ms, 1)))
            x, y, z = np.average([position, self._position], 0, (weight, 1 - weight)).tolist()
            position = x, y, z
        self._position, self._time_ms = position, time_ms
        return position


def _sample_points(observation: Observation) -> tuple[NDArray[np.float64], float]:
    """Return (count, 3) points of the body in metres, and the area that each represents."""
    camera, depth_mm = observation.camera, observation.depth_mm
    pixel_size_m = float(np.median(depth_mm[depth_mm > 0])) / 1000 / camera.fx
    step = max(1, round(_SAMPLE_SPACING_M / pixel_size_m))
    rows, columns = (step * indices for indices in np.nonzero(depth_mm[::step, ::step]))
    z_mm = depth_mm[rows, columns].astype(np.float64)
    x_mm = (columns + observation.left - camera.cx) / camera.fx * z_mm
    y_mm = (rows + observation.top - camera.cy) / camera.fy * z_mm
    points_mm = np.column_stack([x_mm, y_mm, z_mm])
    points_m = convert_to_floor_coordinates(points_mm, observation.floor_mm) / 1000
    return points_m, (step * pixel_size_m) ** 2


def _find_extremity(
    points: NDArray[np.float64], shoulder: NDArray[np.float64], stature: float
) -> NDArray[np.float64] | None:
    """Return the point that is farthest from `shoulder` within `_REACH_RANGE`, if there is one."""
    reaches = np.linalg.norm(points - shoulder, axis=1) / stature
    [indices] = np.nonzero((reaches > _REACH_RANGE[0]) & (reaches < _REACH_RANGE[1]))
    if len(indices) <= _OUTLIER_COUNT:
        return None
    return points[indices[np.argsort(reaches[indices])[-1 - _OUTLIER_COUNT]]]


def _is_crossing_arm(
    points: NDArray[np.float64],
    tip: NDArray[np.float64],
    shoulders: NDArray[np.float64],
    side_index: int,
) -> bool:
    """Return whether the arm that ends at `tip` leads to the shoulder on the other side."""
    midpoints = (tip + shoulders) / 2
    counts = (np.linalg.norm(points - midpoints[:, None], axis=2) < _HAND_RADIUS_M).sum(axis=1)
    return bool(counts[1 - side_index] > counts[side_index] + _OUTLIER_COUNT)


def _measure_hand(
    points: NDArray[np.float64],
    tip: NDArray[np.float64],
    shoulder: NDArray[np.float64],
    point_area_m2: float,
) -> Position | None:
    """Return the centroid of the points around `tip`, if they are the end of a thin limb."""
    hand_points = points[np.linalg.norm(points - tip, axis=1) < _HAND_RADIUS_M]
    overshoots_m = np.linalg.norm(hand_points - shoulder, axis=1) - math.dist(tip, shoulder)
    limb_continues = np.count_nonzero(overshoots_m > _HAND_RADIUS_M / 2) > _OUTLIER_COUNT
    if limb_continues or len(hand_points) * point_area_m2 > _MAX_HAND_AREA_M2:
        return None
    x, y, z = hand_points.mean(axis=0).tolist()
    return x, y, z
