"""A descriptor of the body's shape at one moment, for held poses and the course of an action."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..frame import Image
from ..jit import jit_kernel
from .body_frame import NEARNESS_LEVELS_PER_PIXEL, ORIGIN_PX, VIEW_SIZE_PX
from .descriptors import Vector

_CELL_PX = 8  # about 22 cm of an adult
_SIDE = VIEW_SIZE_PX // _CELL_PX + 1
POSTURE_SIZE = 3 * _SIDE * _SIDE
POSTURE_BITS = 1024
_TRUNK_NEARNESS = (VIEW_SIZE_PX - ORIGIN_PX[2] + 4) * NEARNESS_LEVELS_PER_PIXEL
_REACH_LEVELS = 12.0 * NEARNESS_LEVELS_PER_PIXEL  # a forearm's length in front of the trunk


def describe_posture(views: Image) -> Vector:
    """Return a unit vector of the front silhouette, its reach forwards, and the side silhouette.

    Each is pooled bilinearly on a coarse grid. The square root gives thin limbs more weight.
    """
    roots = np.sqrt(_pool_views(views)).ravel()
    return roots / (np.linalg.norm(roots) + np.float32(1e-6))


def hash_posture(posture: Vector) -> Vector:
    """Return `POSTURE_BITS` values, whose signs differ in proportion to the postures' angle."""
    return _project_nonzero(posture, _build_hyperplanes())


@cache
def _build_hyperplanes() -> NDArray[np.float32]:
    # Stored models depend on these values. NumPy guarantees the stream of RandomState only.
    return np.random.RandomState(0).standard_normal((POSTURE_SIZE, POSTURE_BITS)).astype(np.float32)


@jit_kernel
def _project_nonzero(values: Vector, matrix: NDArray[np.float32]) -> Vector:
    result = np.zeros(matrix.shape[1], np.float32)
    for i in range(len(values)):
        value = values[i]
        if value != 0:
            for j in range(len(result)):
                result[j] += value * matrix[i, j]
    return result


@jit_kernel
def _pool_views(views: Image) -> NDArray[np.float32]:
    cells = np.zeros((3, _SIDE, _SIDE), np.float32)
    row_sums = np.empty((3, _SIDE), np.float32)
    for row in range(VIEW_SIZE_PX):
        row_sums[:] = 0
        for column in range(VIEW_SIZE_PX):
            front, side = views[0, row, column], views[1, row, column]
            if front or side:
                reach = min(max((front - _TRUNK_NEARNESS) / _REACH_LEVELS, 0.0), 1.0)
                cell, weight = column // _CELL_PX, column % _CELL_PX / _CELL_PX
                for channel, value in enumerate((1.0 * (front > 0), reach, 1.0 * (side > 0))):
                    row_sums[channel, cell] += value * (1 - weight)
                    row_sums[channel, cell + 1] += value * weight
        cell, weight = row // _CELL_PX, row % _CELL_PX / _CELL_PX
        for channel in range(3):
            for column in range(_SIDE):
                cells[channel, cell, column] += row_sums[channel, column] * (1 - weight)
                cells[channel, cell + 1, column] += row_sums[channel, column] * weight
    return cells
