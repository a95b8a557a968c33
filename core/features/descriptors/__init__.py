"""Descriptors, which turn motion maps into feature vectors."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from ..motion_maps import MotionMaps

Vector = NDArray[np.float32]
Rows = NDArray[np.float32]

POSITION_COLUMNS = 2  # a patch's row ends with its position in the view, from 0 to 1


def get_segment_starts(maps: MotionMaps, lengths: Sequence[int], step: int) -> dict[int, int]:
    """Return the start ticks of the segments that end on the current tick, by index in `lengths`.

    A segment of each of the `lengths` ends every `step` ticks. The lengths are staggered, which
    spreads the computation evenly over the ticks.
    """
    return {
        level: max(maps.current_tick - length, maps.start_tick)
        for level, length in enumerate(lengths)
        if (maps.current_tick + level) % step == 0
    }


class Describer(Protocol):
    """Observes one window, and computes the feature vectors of intervals on demand."""

    def advance_tick(self, maps: MotionMaps) -> None:
        """Called after each tick."""

    def compute_vector(self, maps: MotionMaps, start_tick: int, end_tick: int) -> Vector:
        """Describe any interval that `maps` still holds."""


@runtime_checkable
class PatchDescriptor(Protocol):
    """Local descriptors for a codebook to encode. Each list has one array per codebook."""

    @property
    def lengths(self) -> tuple[int, ...]:
        """The segment length of each temporal level, in ticks."""

    def extract_segment_patches(self, maps: MotionMaps) -> dict[int, list[Rows]]:
        """Return the patches of the segments that end on this tick, by index in `lengths`."""

    def extract_interval_patches(
        self, maps: MotionMaps, start_tick: int, end_tick: int
    ) -> list[Rows]:
        """Return the patches of a whole interval; empty if the descriptor has no such level."""
