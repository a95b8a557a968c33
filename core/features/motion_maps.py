"""The depth motion maps (DMMs) and motion history images of a sliding window."""

from collections import deque
from collections.abc import Sequence
from functools import reduce
from itertools import islice
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from ..analysis import DisplayMaps
from ..frame import Image
from .body_frame import VIEW_SIZE_PX, BodyProjection
from .frame_difference import (
    CELLS_PER_SIDE,
    MAX_PIXEL_CHANGE,
    Cells,
    FrameDifference,
    FrameDifferencer,
)
from .sliding import RunningSum

LEVEL_TICKS = (14, 7)  # the two levels below the whole action, as in Chen et al. (2016)


class MotionMaps:
    """Maps of the last `length_ticks` ticks. The projection `first` is tick 0.

    With `plain_dmm`, a DMM follows the paper's equation: the sum of absolute differences of
    consecutive views. Otherwise it is the sum of arriving and leaving motion.
    """

    def __init__(
        self, first: BodyProjection, length_ticks: int, *, plain_dmm: bool = False
    ) -> None:
        self.length_ticks = length_ticks
        self._plain_dmm = plain_dmm
        self._dmm = RunningSum((3, VIEW_SIZE_PX, VIEW_SIZE_PX), length_ticks)
        self._cells = RunningSum((3, CELLS_PER_SIDE, CELLS_PER_SIDE, 2), length_ticks)
        self._projections = deque([first], maxlen=length_ticks + 1)
        self._pending_cells: list[Cells] = []
        self.set_reference(first)

    @property
    def current_tick(self) -> int:
        return self._dmm.count

    @property
    def start_tick(self) -> int:
        return max(self.current_tick - self.length_ticks, 0)

    def set_reference(self, projection: BodyProjection) -> None:
        """Replace the latest projection after a change of anchor, without counting any motion."""
        self._projection, self._differencer = projection, FrameDifferencer(projection.views)

    def measure_change(self, projection: BodyProjection, ticks: int = 1) -> FrameDifference:
        """Measure a projection that is `ticks` after the last one.

        Call `advance_tick` `ticks` times afterwards. The change of the cells is divided evenly
        among those ticks, which smooths a low frame rate.
        """
        difference = self._differencer.measure_change(projection.views)
        pixels = (
            cv2.absdiff(projection.views, self._projection.views)
            if self._plain_dmm
            else difference.pixels
        )
        self._pending_frame = projection, np.asarray(pixels, np.uint8)
        if ticks == 1:
            self._pending_cells = [difference.cells]
        else:
            self._pending_cells = [(difference.cells + offset) // ticks for offset in range(ticks)]
        return difference

    def advance_tick(self) -> None:
        """Apply one tick of the change from `measure_change`."""
        self._cells.push(self._pending_cells.pop())
        pixels = None
        if not self._pending_cells:
            self._projection, pixels = self._pending_frame
        self._dmm.push(pixels)
        self._projections.append(self._projection)

    def compute_dmm(self, start_tick: int, end_tick: int) -> NDArray[np.uint32]:
        """Return the motion from `start_tick` to `end_tick`, as (view, rows, columns)."""
        return self._dmm.sum_interval(start_tick, end_tick)

    def sum_cells(self, start_tick: int, end_tick: int) -> Cells:
        """Return that interval's motion by cell, as (view, rows, columns, arriving or leaving)."""
        return self._cells.sum_interval(start_tick, end_tick)

    def compute_dmhi(self, start_tick: int, end_tick: int) -> Image:
        """Return each front view pixel's maximum minus its minimum nearness in the interval."""
        projections = self.get_projections(start_tick, end_tick)
        return cast(Image, _compute_range([projection.views[0] for projection in projections]))

    def compute_rdmhi(self, start_tick: int, end_tick: int) -> Image | None:
        """Return the range of the person's brightness in the interval, or None without colour."""
        projections = self.get_projections(start_tick, end_tick)
        return _compute_range([projection.grey for projection in projections])

    def compute_profile_mhis(self, start_tick: int, end_tick: int) -> Image:
        """Return (side or top, rows, columns): pixels that were occupied in only some ticks."""
        projections = self.get_projections(start_tick, end_tick)
        return cast(Image, _compute_range([projection.views[1:] for projection in projections]))

    def compute_rmhi(self, start_tick: int, end_tick: int) -> Image | None:
        """Return the range of brightness of the whole image, including the background."""
        projections = self.get_projections(start_tick, end_tick)
        return _compute_range([projection.scene_grey for projection in projections])

    def render_maps(self, start_tick: int = 0) -> DisplayMaps:
        """Return the maps from `start_tick`, or from the start of the window if that is later."""
        start_tick, end_tick = max(start_tick, self.start_tick), self.current_tick
        starts = [start_tick, *(max(end_tick - ticks, start_tick) for ticks in LEVEL_TICKS)]
        dmm = np.stack([self.compute_dmm(start, end_tick) for start in starts]).astype(np.float32)
        # The lower bound keeps the noise of a motionless person from reaching full brightness.
        peaks = np.maximum(dmm.max(axis=(2, 3), keepdims=True), 3 * MAX_PIXEL_CHANGE)
        dmhi = cv2.convertScaleAbs(self.compute_dmhi(start_tick, end_tick), alpha=2)
        return DisplayMaps(
            (np.sqrt(dmm / peaks) * 255).astype(np.uint8),
            np.asarray(dmhi, np.uint8),
            self.compute_rdmhi(start_tick, end_tick),
        )

    def get_projections(self, start_tick: int, end_tick: int) -> list[BodyProjection]:
        first_tick = self.start_tick
        return list(islice(self._projections, start_tick - first_tick, end_tick - first_tick + 1))


def _compute_range(images: Sequence[Image | None]) -> Image | None:
    """Return each pixel's maximum minus its minimum, or None if every image is None."""
    if not (present := [image for image in images if image is not None]):
        return None
    return np.asarray(reduce(np.maximum, present) - reduce(np.minimum, present))
