"""The `motion` recipe's descriptor: patches of arriving and leaving motion."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from ...jit import jit_kernel
from ...settings import Settings, Ticks, create_aliased_field
from ..frame_difference import CELLS_PER_SIDE, MAX_CELL_CHANGE, Cells, sum_motion
from ..motion_maps import MotionMaps
from . import POSITION_COLUMNS, Rows, get_segment_starts

_PAUSE_TICKS = 3
_CHANNEL_COUNT = 4  # arriving and leaving, in the earlier and in the later half of a segment


class MotionPatches(Settings):
    """Unit-length patches, `side` cells square, of the two halves of every segment.

    A segment of each of the `lengths` ends every `step` ticks. A patch is kept if it holds more
    than `min_motion` saturated cells of motion. `top_view` is off by default, because it adds
    little to the front and side views.
    """

    kind: Literal["directed"] = "directed"
    lengths: tuple[Ticks, ...] = Field(default=(4, 8, 20), min_length=1, max_length=8)
    step: Ticks = 2
    side: int = Field(default=4, ge=2, le=8)
    min_motion: float = create_aliased_field("least_cells", default=1.0, gt=0)
    top_view: bool = False

    needs_colour: ClassVar[bool] = False
    max_proposals: ClassVar[int] = 9

    def extract_segment_patches(self, maps: MotionMaps) -> dict[int, list[Rows]]:
        end_tick = maps.current_tick
        # During a pause, overlapping segments would count the preceding motion repeatedly.
        if sum_motion(maps.sum_cells(max(end_tick - _PAUSE_TICKS, maps.start_tick), end_tick)) < 1:
            return {}
        patches, min_mass = {}, self.min_motion * MAX_CELL_CHANGE
        for level, start_tick in get_segment_starts(maps, self.lengths, self.step).items():
            midpoint = (start_tick + end_tick + 1) // 2
            halves = np.empty((3, 2, CELLS_PER_SIDE, CELLS_PER_SIDE, 2), np.uint32)
            halves[:, 0] = maps.sum_cells(start_tick, midpoint)
            halves[:, 1] = maps.sum_cells(midpoint, end_tick)
            views = halves if self.top_view else halves[:2]
            patches[level] = [_extract_patches(view, self.side, min_mass) for view in views]
        return patches

    def extract_interval_patches(
        self, maps: MotionMaps, start_tick: int, end_tick: int
    ) -> list[Rows]:
        return []


@jit_kernel
def _extract_patches(halves: Cells, side: int, min_mass: float) -> Rows:
    """`halves` is (earlier or later, rows, columns, arriving or leaving), for one view."""
    position_count = CELLS_PER_SIDE - side + 1
    roots = np.empty((CELLS_PER_SIDE, CELLS_PER_SIDE * _CHANNEL_COUNT), np.float32)
    integral = np.zeros((CELLS_PER_SIDE + 1, CELLS_PER_SIDE + 1), np.int64)
    for row in range(CELLS_PER_SIDE):
        row_sum = 0
        for column in range(CELLS_PER_SIDE):
            for channel in range(_CHANNEL_COUNT):
                value = halves[channel >> 1, row, column, channel & 1]
                roots[row, column * _CHANNEL_COUNT + channel] = np.sqrt(np.float32(value))
                row_sum += value
            integral[row + 1, column + 1] = integral[row, column + 1] + row_sum
    selected, count = np.empty((position_count * position_count, 3), np.int64), 0
    for row in range(position_count):
        for column in range(position_count):
            mass = integral[row + side, column + side] - integral[row, column + side]
            mass -= integral[row + side, column] - integral[row, column]
            if mass > min_mass:
                selected[count, 0], selected[count, 1], selected[count, 2] = row, column, mass
                count += 1
    width = side * _CHANNEL_COUNT
    rows = np.empty((count, side * width + POSITION_COLUMNS), np.float32)
    for patch in range(count):
        row, column = selected[patch, 0], selected[patch, 1]
        scale = np.float32(1) / np.sqrt(np.float32(selected[patch, 2]))
        for patch_row in range(side):
            source = roots[row + patch_row, column * _CHANNEL_COUNT :]
            target = rows[patch, patch_row * width :]
            for i in range(width):
                target[i] = source[i] * scale
        rows[patch, -2], rows[patch, -1] = row / position_count, column / position_count
    return rows
