"""Estimates of sensor noise, as standard deviations of inverse depth in 1/km.

Triangulating cameras measure disparity, so their noise is nearly constant in inverse depth.
"""

import numpy as np

from ..frame import Depth
from ..jit import jit_kernel

MM_PER_KM = 1e6

_MEDIAN_PER_DEVIATION = 0.6745  # the median magnitude of a standard normal variable
_MAX_NOISE = 15.0  # three times that of a stereo camera; a larger difference is a change of scene
_MIN_SAMPLE_COUNT = 20
_SAMPLE_STRIDE = 97  # a prime, so that the samples do not line up in columns


def estimate_spatial_noise(depth_mm: Depth) -> float:
    """The noise between nearby pixels of one frame, from their second differences."""
    rows = depth_mm[::8].astype(np.float32)
    samples = np.stack([rows[:, :-4:3], rows[:, 2:-2:3], rows[:, 4::3]])
    left, centre, right = MM_PER_KM / samples[:, samples.all(axis=0)]
    if not len(centre):
        return 0.0
    return float(np.median(np.abs(left - 2 * centre + right))) / (_MEDIAN_PER_DEVIATION * 6**0.5)


def estimate_temporal_noise(depth_mm: Depth, previous_mm: Depth) -> float:
    """The noise between two frames of a scene in which most pixels are static."""
    differences = np.empty(depth_mm.size // _SAMPLE_STRIDE + 1, np.float32)
    count = _sample_differences(depth_mm.ravel(), previous_mm.ravel(), differences)
    if count < _MIN_SAMPLE_COUNT:
        return 0.0
    median = np.partition(differences[:count], count // 2)[count // 2]
    return min(float(median) / (_MEDIAN_PER_DEVIATION * 2**0.5), _MAX_NOISE)


@jit_kernel
def _sample_differences(depth: Depth, previous: Depth, differences: np.ndarray) -> int:
    count = 0
    for index in range(0, len(depth), _SAMPLE_STRIDE):
        if depth[index] and previous[index]:
            differences[count] = abs(MM_PER_KM / depth[index] - MM_PER_KM / previous[index])
            count += 1
    return count
