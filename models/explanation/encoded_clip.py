"""A clip's motion maps, from which its feature vector can be recomputed with motion removed."""

from collections import deque
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...core.clock import RATE_HZ
from ...core.features.body_frame import BodyProjection
from ...core.features.descriptors import Vector
from ...core.features.frame_difference import CELL_SIZE_PX, Cells
from ...core.features.motion_maps import MotionMaps
from ...core.features.motion_stream import MotionStream, trim_to_motion
from ...core.features.motion_window import MotionWindow, count_ticks
from ...core.tracking.frame_sampler import TimedObservation
from ..extractor import FeatureExtractor

CellMask = NDArray[np.bool_]  # (ticks, view, cell rows, cell columns)


class EncodedClip:
    """`vector` equals `extractor.describe_clip(clip)`, and covers `start_tick` to `end_tick`.

    Element t of an array over ticks is the change from tick t to tick t + 1.
    """

    def __init__(self, extractor: FeatureExtractor, clip: Sequence[TimedObservation]) -> None:
        self._extractor, self._first_time_ms = extractor, clip[0].time_ms
        self._stream: MotionStream | None = None
        if extractor.detector.is_stream_trained:
            stream = extractor.create_stream(clip[0], length_ticks=max(count_ticks(clip), 1))
            stream.push_clip(clip[1:])
            start, end = trim_to_motion(list(stream.states))
            self._stream, self.maps = stream, stream.window.maps
            self.start_tick, self.end_tick = start.tick, end.tick
            self.vector = extractor.describe_interval(stream, start, end)
        else:
            window = extractor.process_clip(clip).window
            self.maps, self.vector = window.maps, window.compute_vector()
            self.start_tick, self.end_tick = 0, window.maps.current_tick
        # The sums are lazy. Evaluating them here lets several threads read the maps afterwards.
        ticks = range(self.maps.current_tick)
        self._cells = [self.maps.sum_cells(tick, tick + 1) for tick in ticks]
        self._pixels = [self.maps.compute_dmm(tick, tick + 1).astype(np.uint8) for tick in ticks]

    @cached_property
    def cell_motion(self) -> NDArray[np.float32]:
        """The motion of each cell, as (ticks, view, cell rows, cell columns)."""
        motion = np.array(self._cells, np.float32).sum(axis=-1)
        motion[: self.start_tick] = motion[self.end_tick :] = 0
        return np.asarray(motion)

    def get_seconds(self, tick: int) -> float:
        """Return the time of `tick` on the source's clock."""
        return self._first_time_ms / 1000 + tick / RATE_HZ

    def compute_masked_vector(self, mask: CellMask) -> Vector:
        """Return the feature vector of the same interval, with no motion where `mask` is true.

        In a masked cell, the differences are zero and the projection keeps its previous value.
        """
        extractor, stream = self._extractor, self._stream
        first, *projections = self.maps.get_projections(0, self.maps.current_tick)
        describer = extractor.create_describer(
            extractor.detector.min_segment_overlap if stream else 0.0
        )
        maps, previous = _ReplayedMaps(first, self.maps.length_ticks), first
        states = list(stream.states) if stream else []
        for tick, projection in enumerate(projections[: self.end_tick]):
            cells, pixels = self._cells[tick], self._pixels[tick]
            if mask[tick].any():
                is_masked = mask[tick].repeat(CELL_SIZE_PX, axis=1).repeat(CELL_SIZE_PX, axis=2)
                cells, pixels = cells * ~mask[tick, ..., None], pixels * ~is_masked
                projection = _freeze_pixels(projection, previous, is_masked)
                if states:
                    states[tick + 1] = replace(states[tick + 1], projection=projection)
            maps.append_tick(projection, cells, pixels)
            describer.advance_tick(maps)
            previous = projection
        if stream is None:
            return describer.compute_vector(maps, self.start_tick, self.end_tick)
        masked_stream = copy(stream)
        masked_stream.states = deque(states)
        masked_stream.window = MotionWindow(first, maps.length_ticks, describer)
        masked_stream.window.maps = maps
        start, end = states[self.start_tick], states[self.end_tick]
        return extractor.describe_interval(masked_stream, start, end)


class _ReplayedMaps(MotionMaps):
    """Maps that are given their differences, instead of measuring them."""

    def append_tick(
        self, projection: BodyProjection, cells: Cells, pixels: NDArray[np.uint8]
    ) -> None:
        self._pending_cells, self._pending_frame = [cells], (projection, pixels)
        self.advance_tick()


def _freeze_pixels(
    projection: BodyProjection, previous: BodyProjection, is_masked: NDArray[np.bool_]
) -> BodyProjection:
    grey = projection.grey
    if grey is not None and previous.grey is not None:
        grey = np.where(is_masked[0], previous.grey, grey)
    views = np.where(is_masked, previous.views, projection.views)
    return replace(projection, views=views, grey=grey)
