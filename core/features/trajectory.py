"""Describes the paths of a person's joints through an interval, independently of its speed."""

import numpy as np
from numpy.typing import NDArray

from ..jit import jit_kernel
from ..perceptron import Floats
from .joints import ANKLE, HAND, HEAD, JOINT_COUNT, PELVIS, SIDE_OFFSET

_STEP_COUNT = 10
_TIME_WEIGHT = 0.3  # the steps are equal in this blend of elapsed time and cumulative motion
_SCALE = 10.0  # gives positions a deviation of about 1
_PATH_JOINTS = np.array([HAND, HAND + SIDE_OFFSET, ANKLE, ANKLE + SIDE_OFFSET, HEAD])
_POSITION_COUNT = _STEP_COUNT * JOINT_COUNT * 3
_SEGMENT_WIDTH = 3 * len(_PATH_JOINTS) + 2
TRAJECTORY_SIZE = _POSITION_COUNT + (_STEP_COUNT - 1) * _SEGMENT_WIDTH + 2


def describe_trajectories(
    joints: Floats, motions: NDArray[np.float64], intervals: NDArray[np.int64]
) -> Floats:
    """Return (intervals, `TRAJECTORY_SIZE`).

    `joints` is (ticks, JOINT_COUNT, 3), and `motions` is the cumulative motion of each tick.
    `intervals` has each one's first and last index, which must differ. A row holds the joints at
    equal steps, then the path lengths, duration and motion between the steps, and then the totals.
    """
    rows = np.zeros((len(intervals), TRAJECTORY_SIZE), np.float32)
    _fill_rows(joints, motions, intervals, np.empty(len(motions)), rows)
    return rows


@jit_kernel
def _fill_rows(
    joints: Floats,
    motions: NDArray[np.float64],
    intervals: NDArray[np.int64],
    progress: NDArray[np.float64],
    rows: Floats,
) -> None:
    for index in range(len(intervals)):
        first, last = intervals[index, 0], intervals[index, 1]
        motion = max(motions[last] - motions[first], 1e-6)
        for tick in range(first, last + 1):
            fraction = _TIME_WEIGHT * (tick - first) / (last - first)
            fraction += (1 - _TIME_WEIGHT) * (motions[tick] - motions[first]) / motion
            progress[tick] = fraction * (_STEP_COUNT - 1)
        tick, column = first, 0
        for step in range(_STEP_COUNT):
            while tick < last - 1 and progress[tick + 1] < step:
                tick += 1
            weight = min((step - progress[tick]) / (progress[tick + 1] - progress[tick]), 1.0)
            for joint in range(JOINT_COUNT):
                for axis in range(3):
                    # Half of the first height remains, which tells sitting from standing.
                    value = joints[tick, joint, axis]
                    value += weight * (joints[tick + 1, joint, axis] - value)
                    if axis == 1:
                        value -= joints[first, PELVIS, axis] / 2
                    else:
                        value -= joints[first if joint == PELVIS else tick, PELVIS, axis]
                    rows[index, column] = _SCALE * value
                    column += 1
        for tick in range(first, last):
            segment = min(int((progress[tick] + progress[tick + 1]) / 2), _STEP_COUNT - 2)
            column = _POSITION_COUNT + segment * _SEGMENT_WIDTH
            for joint in _PATH_JOINTS:
                for axis in range(3):
                    change = joints[tick + 1, joint, axis] - joints[tick, joint, axis]
                    rows[index, column] += _SCALE * abs(change)
                    column += 1
            rows[index, column] += 0.2
            rows[index, column + 1] += (motions[tick + 1] - motions[tick]) / 40
        for column in range(_POSITION_COUNT, TRAJECTORY_SIZE - 2):
            rows[index, column] = 1.5 * np.sqrt(rows[index, column])
        rows[index, -2], rows[index, -1] = 2 * np.log(last - first + 1.0), np.log(motion + 1)
