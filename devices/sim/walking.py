"""A procedural walk along a straight line."""

from dataclasses import replace
from math import atan2, degrees, hypot

import numpy as np

from .mesh import Floats
from .motion import REST_POSE_ARRAY, smoothstep
from .options import MAX_DISTANCE_M, MAX_X_M, MIN_DISTANCE_M, Person
from .skeleton import STATURE_M, Pose

SPEED_M_S = 1.0  # a typical indoor speed
STRIDE_M = 1.1  # two steps
STANCE_FRACTION = 0.6  # of a stride, during which a foot is on the floor
TURN_SECONDS = 0.7


class Walk:
    """A walk from the position and heading of `origin` to those of `destination`."""

    def __init__(self, origin: Person, destination: Person) -> None:
        self._origin, self._destination = origin, destination
        offset_x, offset_z = (
            destination.x_m - origin.x_m,
            destination.distance_m - origin.distance_m,
        )
        length_m = hypot(offset_x, offset_z)
        self._direction = (offset_x / length_m, offset_z / length_m) if length_m else (0.0, 0.0)
        self._heading_degrees = degrees(atan2(-offset_x, -offset_z)) if length_m else 0.0
        self.seconds = length_m / SPEED_M_S + 2 * TURN_SECONDS

    def __call__(self, seconds: float) -> tuple[Floats, Person]:
        """Return the pose (one row per field of `Pose`) and the position at `seconds`."""
        origin, ramp_seconds = self._origin, 2 * TURN_SECONDS
        # The speed profile is a trapezoid, with constant acceleration for `ramp_seconds`.
        elapsed = np.maximum(seconds - np.array([0, ramp_seconds, self.seconds - ramp_seconds]), 0)
        travelled_m = SPEED_M_S * float(elapsed**2 @ (1, -1, -1)) / (2 * ramp_seconds)
        gait_weight = smoothstep(min(seconds, self.seconds - seconds) / TURN_SECONDS)
        endpoint = origin if seconds < self.seconds / 2 else self._destination
        turn_degrees = np.interp(
            gait_weight, (0, 1), (endpoint.turn_degrees, self._heading_degrees)
        )
        gait = _compute_gait_pose(travelled_m / (STRIDE_M * origin.stature_m / STATURE_M))
        pose = REST_POSE_ARRAY + gait_weight * (np.array(gait) - REST_POSE_ARRAY)
        x_m = origin.x_m + self._direction[0] * travelled_m
        distance_m = origin.distance_m + self._direction[1] * travelled_m
        # Rounding errors must not take a walk that ends on a limit out of the valid range.
        x_m, distance_m = (
            min(max(x_m, -MAX_X_M), MAX_X_M),
            min(max(distance_m, MIN_DISTANCE_M), MAX_DISTANCE_M),
        )
        return pose, replace(origin, x_m=x_m, distance_m=distance_m, turn_degrees=turn_degrees)


def _compute_gait_pose(phase: float) -> Pose:
    """`phase` is the number of strides since the start."""
    swing = np.cos(2 * np.pi * phase)
    return Pose(
        hips=(0, -0.012 - 0.04 * swing**2, 0),
        trunk=(4, 0, 5 * swing),
        right_hand=(0.06, -0.52, 0.05 - 0.16 * swing),
        left_hand=(0.06, -0.52, 0.05 + 0.16 * swing),
        right_foot=_compute_foot_offset(phase % 1),
        left_foot=_compute_foot_offset((phase + 0.5) % 1),
    )


def _compute_foot_offset(phase: float) -> tuple[float, float, float]:
    """In the stance phase the foot moves backwards at the body's speed, so it does not slide."""
    reach_m = STANCE_FRACTION * STRIDE_M / 2
    if phase < STANCE_FRACTION:
        return -0.03, 0, reach_m - STRIDE_M * phase
    swing_phase = (phase - STANCE_FRACTION) / (1 - STANCE_FRACTION)
    return -0.03, 0.1 * np.sin(np.pi * swing_phase), reach_m * (2 * smoothstep(swing_phase) - 1)
