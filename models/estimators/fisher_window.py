"""Fisher vectors of intervals in a sliding window, as differences of prefix sums."""

from collections import deque
from collections.abc import Sequence
from functools import reduce
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ...core.features.descriptors import PatchDescriptor, Rows, Vector
from ...core.features.motion_maps import MotionMaps
from ...core.jit import jit_kernel
from .fisher import FisherCodebook, normalise_gradients

Totals = NDArray[np.float64]

_RECENT_TOTAL_COUNT = 16


class FisherWindow:
    """Encodes each segment once, and sums the stored gradients for any interval.

    An interval is divided into `phases` with equal patch counts, and each has its own vector. This
    encodes the order of a movement's parts independently of its speed. A segment belongs to an
    interval if it ends in it, at least `min_overlap` of its own length after the start.
    """

    def __init__(
        self,
        patches: PatchDescriptor,
        encoders: Sequence[FisherCodebook],
        phases: int,
        min_overlap: float = 0.0,
    ) -> None:
        self._patches, self._encoders, self._phases = patches, encoders, phases
        self._delays = np.array([int(min_overlap * length) for length in patches.lengths], np.int64)
        self._shape = phases, len(encoders), 2 * encoders[0].means_.size
        zeros = np.zeros(self._shape[1] * self._shape[2])
        # One entry per tick, with a prefix sum for each level. Unchanged sums share their array.
        self._totals = deque([[zeros] * len(self._delays)])
        self._counts = deque([[0] * len(self._delays)])
        self._recent_totals: dict[tuple[int, ...], Totals] = {}

    def advance_tick(self, maps: MotionMaps) -> None:
        totals, counts = self._totals[-1].copy(), self._counts[-1].copy()
        for level, rows in self._patches.extract_segment_patches(maps).items():
            if count := sum(map(len, rows)):
                totals[level] = totals[level] + self._encode_rows(rows).ravel()
                counts[level] += count
        self._totals.append(totals)
        self._counts.append(counts)
        if len(self._totals) > maps.length_ticks + 1:
            self._totals.popleft()
            self._counts.popleft()

    def compute_vector(self, maps: MotionMaps, start_tick: int, end_tick: int) -> Vector:
        first, last = start_tick - maps.start_tick, end_tick - maps.start_tick
        gradients = self._sum_phases(first, last, maps.start_tick).reshape(self._shape)
        if interval_patches := self._patches.extract_interval_patches(maps, start_tick, end_tick):
            gradients += self._encode_rows(interval_patches) / self._phases
        return normalise_gradients(gradients, gradients[..., 0].size ** -0.5).ravel()

    def _sum_phases(self, first: int, last: int, oldest_tick: int) -> NDArray[np.float32]:
        """Return (phases, values) for the entries from the index `first` to `last`."""
        gradients = np.empty((self._phases, self._shape[1] * self._shape[2]), np.float32)
        counts = np.array(list(islice(self._counts, first, last + 1)), np.int64)
        indices, weights = _locate_boundaries(counts, self._delays, self._phases)
        ticks = (indices + first + oldest_tick).tolist()
        totals = [
            (self._get_total(tuple(a), oldest_tick), self._get_total(tuple(b), oldest_tick))
            for a, b in ticks
        ]
        for phase in range(self._phases):
            low, high = weights[phase : phase + 2]
            _subtract_totals(*totals[phase], low, *totals[phase + 1], high, gradients[phase])
        return gradients

    def _get_total(self, ticks: tuple[int, ...], oldest_tick: int) -> Totals:
        """Return the sum of each level's prefix sum at its own tick. Intervals share many."""
        if (total := self._recent_totals.pop(ticks, None)) is None:
            levels = (self._totals[x - oldest_tick][level] for level, x in enumerate(ticks))
            total = reduce(np.add, levels)
        self._recent_totals[ticks] = total
        if len(self._recent_totals) > _RECENT_TOTAL_COUNT:
            del self._recent_totals[next(iter(self._recent_totals))]
        return total

    def _encode_rows(self, rows: list[Rows]) -> NDArray[np.float32]:
        pairs = zip(self._encoders, rows, strict=True)
        return np.stack(
            [encoder.compute_gradients(view_rows).ravel() for encoder, view_rows in pairs]
        )


@jit_kernel
def _locate_boundaries(
    counts: NDArray[np.int64], delays: NDArray[np.int64], phases: int
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Return the (phases + 1, 2, levels) ticks around each boundary, and its weight between them.

    `counts` is (ticks, levels): the cumulative patch counts from an interval's start to its end.
    """
    last = len(counts) - 1
    # Array expressions and `searchsorted` would add three seconds to this kernel's compilation.
    cumulative = np.empty(last + 1)
    for tick in range(last + 1):
        cumulative[tick] = 0
        for level, delay in enumerate(delays):
            cumulative[tick] += counts[tick, level] - counts[min(delay, tick), level]
    indices, weights = np.empty((phases + 1, 2, len(delays)), np.int64), np.empty(phases + 1)
    for boundary in range(phases + 1):
        count = cumulative[-1] * boundary / phases
        after = last if boundary == phases else 0
        while after < last and cumulative[after] < count:
            after += 1
        before, weights[boundary] = after, 0
        if 0 < boundary < phases and after > 0:
            before = after - 1
            low, high = cumulative[before], cumulative[after]
            weights[boundary] = (count - low) / (high - low)
        for level, delay in enumerate(delays):
            first = min(delay, last)
            indices[boundary, 0, level] = max(before, first)
            indices[boundary, 1, level] = max(after, first)
    return indices, weights


@jit_kernel
def _subtract_totals(
    before_start: Totals,
    after_start: Totals,
    start_weight: float,
    before_end: Totals,
    after_end: Totals,
    end_weight: float,
    result: NDArray[np.float32],
) -> None:
    """Write the difference of two interpolated prefix sums. Equal sums must give exactly 0."""
    for i in range(len(result)):
        start = before_start[i] + start_weight * (after_start[i] - before_start[i])
        end = before_end[i] + end_weight * (after_end[i] - before_end[i])
        result[i] = np.float32(end - start) * np.float32(before_start[i] != after_end[i])
