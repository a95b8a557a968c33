"""The difference between two body projections, split into arriving and leaving motion."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..frame import Image
from ..jit import jit_kernel
from .body_frame import VIEW_SIZE_PX, dilate_views

CELL_SIZE_PX = 4  # about the size of a hand
CELLS_PER_SIDE = VIEW_SIZE_PX // CELL_SIZE_PX
MAX_PIXEL_CHANGE = 6  # in nearness levels (8 cm); larger changes are clipped to this
MAX_CELL_CHANGE = MAX_PIXEL_CHANGE * CELL_SIZE_PX * CELL_SIZE_PX
_CELL_NOISE_THRESHOLD = MAX_CELL_CHANGE // 8  # the change of two saturated pixels
_DEADBAND = 2  # nearness levels that are attributed to sensor noise

Cells = NDArray[np.uint32]


@dataclass(frozen=True, eq=False)
class FrameDifference:
    """`pixels` is (view, rows, columns). `cells` is (view, rows, columns, arriving or leaving)."""

    pixels: Image
    cells: Cells


class FrameDifferencer:
    """Compares each projection's views with a reference, ignoring one-pixel flicker.

    The reference is updated only where a change was detected. A movement that is too slow to detect
    between two frames therefore accumulates, and the result hardly depends on the frame rate.
    """

    def __init__(self, views: Image) -> None:
        self._reference = views.copy()

    def measure_change(self, views: Image) -> FrameDifference:
        difference = compare_views(self._reference, views)
        _update_reference(
            self._reference.ravel(), views.ravel(), dilate_views(difference.pixels).ravel()
        )
        return difference


def compare_views(before: Image, after: Image) -> FrameDifference:
    """Compare each pixel with its 3x3 neighbourhood in the other views.

    A pixel arrives if it is nearer in `after` than that whole neighbourhood in `before`. It leaves
    in the reverse case.
    """
    before_limits, after_limits = dilate_views(before).ravel(), dilate_views(after).ravel()
    pixels = np.empty_like(before)
    directed = _compute_excess(
        before.ravel(), before_limits, after.ravel(), after_limits, pixels.ravel()
    )
    return FrameDifference(pixels, _pool_cells(directed))


def sum_motion(cells: Cells) -> float:
    """Return the total motion in units of saturated cells, ignoring cells that hold only noise."""
    return _sum_above(cells.ravel(), _CELL_NOISE_THRESHOLD) / MAX_CELL_CHANGE


@jit_kernel
def _sum_above(values: Cells, threshold: int) -> int:
    total = 0
    for i in range(values.size):
        total += np.int64(values[i]) * (values[i] > threshold)
    return total


@jit_kernel
def _compute_excess(
    before: Image, before_limits: Image, after: Image, after_limits: Image, total: Image
) -> Image:
    """Return (arriving or leaving, pixels), and write their sum. Byte arithmetic is the fastest."""
    directed = np.empty((2, total.size), np.uint8)
    low, high = np.uint8(_DEADBAND), np.uint8(_DEADBAND + MAX_PIXEL_CHANGE)
    for direction, (values, limits) in enumerate(((after, before_limits), (before, after_limits))):
        excess = directed[direction]
        for i in range(total.size):
            difference = np.uint8(max(values[i], limits[i]) - limits[i])
            excess[i] = min(max(difference, low), high) - low
    for i in range(total.size):
        total[i] = directed[0, i] + directed[1, i]
    return directed


@jit_kernel
def _update_reference(reference: Image, views: Image, changed: Image) -> None:
    for i in range(reference.size):
        # A conditional store would not be vectorised.
        mask = np.uint8(0xFF if changed[i] else 0)
        reference[i] ^= (reference[i] ^ views[i]) & mask


@jit_kernel
def _pool_cells(directed: Image) -> Cells:
    cells = np.empty((3, CELLS_PER_SIDE, CELLS_PER_SIDE, 2), np.uint32)
    row_count = 3 * CELLS_PER_SIDE
    rows = cells.reshape((row_count, CELLS_PER_SIDE, 2))
    # A word is one row of a cell. No cell's sum exceeds 255, so a multiplication sums its bytes.
    words = directed.view(np.uint32).reshape((2, row_count, CELL_SIZE_PX, CELLS_PER_SIDE))
    totals = np.empty((2, CELLS_PER_SIDE), np.uint32)
    for row in range(row_count):
        for direction in range(2):
            cell_rows = words[direction, row]
            for column in range(CELLS_PER_SIDE):
                total = np.uint32(0)
                for cell_row in range(CELL_SIZE_PX):
                    total = np.uint32(total + cell_rows[cell_row, column])
                totals[direction, column] = np.uint32(total * np.uint32(0x01010101)) >> 24
        for column in range(CELLS_PER_SIDE):
            rows[row, column, 0], rows[row, column, 1] = totals[0, column], totals[1, column]
    return cells
