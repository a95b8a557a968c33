"""Estimates the positions of a person's main joints from their views in the body frame."""

from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from ..frame import Image
from ..jit import jit_kernel
from ..perceptron import Floats, Perceptron, load_perceptron
from .body_frame import NEARNESS_LEVELS_PER_PIXEL, ORIGIN_PX, VIEW_SIZE_PX
from .frame_difference import CELL_SIZE_PX, CELLS_PER_SIDE

WEIGHTS_FILE = files("depthact.assets").joinpath("joints/regressor.npz")

# The limb joints are those on the left of the image. Adding `SIDE_OFFSET` gives the right ones.
HEAD, PELVIS, SHOULDER, ELBOW, HAND, KNEE, ANKLE = range(7)
SIDE_OFFSET, JOINT_COUNT = 5, 12
MIRRORED_JOINTS = [HEAD, PELVIS, *range(7, 12), *range(2, 7)]

FEATURE_STEP = np.float32(1 / 32)
_TRUNK_NEARNESS = round((VIEW_SIZE_PX - ORIGIN_PX[2]) * NEARNESS_LEVELS_PER_PIXEL)


def estimate_joints(views: Image) -> Floats:
    """Return (JOINT_COUNT, 3) offsets from the origin, right, down and away, in view sizes."""
    features = pool_body_cells(views).reshape(1, -1) * FEATURE_STEP
    return _load_regressor().compute_logits(features).reshape(JOINT_COUNT, 3)


@cache
def _load_regressor() -> Perceptron:
    return load_perceptron(WEIGHTS_FILE, "joints")


@jit_kernel
def pool_body_cells(views: Image) -> NDArray[np.int8]:
    """Return (3, rows, columns) in units of `FEATURE_STEP`, with 0 for an empty cell.

    The channels are the front view's coverage, its nearest point relative to the trunk, and the
    side view's coverage.
    """
    cells = np.zeros((3, CELLS_PER_SIDE, CELLS_PER_SIDE), np.int8)
    columns = np.empty((3, VIEW_SIZE_PX), np.uint8)
    for row in range(CELLS_PER_SIDE):
        columns[:] = 0
        for pixel_row in range(row * CELL_SIZE_PX, (row + 1) * CELL_SIZE_PX):
            for column in range(VIEW_SIZE_PX):
                front = views[0, pixel_row, column]
                columns[0, column] += np.uint8(front > 0)
                columns[1, column] = max(columns[1, column], front)
                columns[2, column] += np.uint8(views[1, pixel_row, column] > 0)
        for column in range(CELLS_PER_SIDE):
            front_count, nearness, side_count = 0, 0, 0
            for pixel_column in range(column * CELL_SIZE_PX, (column + 1) * CELL_SIZE_PX):
                front_count += columns[0, pixel_column]
                nearness = max(nearness, int(columns[1, pixel_column]))
                side_count += columns[2, pixel_column]
            cells[0, row, column], cells[2, row, column] = 2 * front_count, 2 * side_count
            if nearness:
                cells[1, row, column] = min(max(2 * (nearness - _TRUNK_NEARNESS), -64), 127)
    return cells
