"""The recent motion of one person. Trimmed clips and live streams both use this class."""

from collections.abc import Sequence

from ..clock import time_to_tick
from ..tracking.frame_sampler import TimedObservation
from .body_frame import BodyProjection
from .descriptors import Describer, Vector
from .frame_difference import sum_motion
from .motion_maps import MotionMaps


class MotionWindow:
    """Keeps the motion maps and the describer up to date for the last `length_ticks` ticks."""

    def __init__(
        self,
        first: BodyProjection,
        length_ticks: int,
        describer: Describer | None = None,
        *,
        plain_dmm: bool = False,
    ) -> None:
        self.maps = MotionMaps(first, length_ticks, plain_dmm=plain_dmm)
        self._describer = describer

    def push(self, projection: BodyProjection, tick_count: int) -> float:
        """Add a projection `tick_count` ticks after the last. Return its motion in cells."""
        motion = sum_motion(self.maps.measure_change(projection, tick_count).cells)
        for _ in range(tick_count):
            self.maps.advance_tick()
            if self._describer is not None:
                self._describer.advance_tick(self.maps)
        return motion

    def compute_vector(self, start_tick: int = 0, end_tick: int | None = None) -> Vector:
        """Describe an interval within the window. By default it ends on the current tick."""
        assert self._describer is not None
        end_tick = self.maps.current_tick if end_tick is None else end_tick
        return self._describer.compute_vector(self.maps, start_tick, end_tick)


def count_ticks(clip: Sequence[TimedObservation]) -> int:
    return time_to_tick(clip[-1].time_ms) - time_to_tick(clip[0].time_ms)
