"""Connected components of the foreground, joined where depth is continuous."""

from bisect import bisect

import numpy as np
from numba import extending
from numpy.typing import NDArray

from ..analysis import MAX_PEOPLE
from ..frame import Depth, Image
from ..jit import jit_kernel
from .background import NEARER
from .geometry import MIN_STEP_MM, Geometry, compute_max_step
from .masks import Mask, find_run_end

Integers = NDArray[np.int32]

SAMPLE_COUNT = 4

_MIN_PIXEL_COUNT = 5  # smaller components are speckle, or flying pixels at an outline
_MAX_COMPONENT_COUNT = 1000
_MIN_STEP_MM = np.uint16(MIN_STEP_MM)
_MAX_OVERLAP_STEP_MM = np.uint16(250)  # how far a person's surface may move in depth between frames
_PIXEL_COUNT, _DEPTH_SUM, _NEARER_COUNT, _OVERLAPS = range(4)  # columns of the statistics


class Components:
    """The components of the pixels whose `states` are nonzero.

    The arrays are indexed by label, and their row 0 is empty. `overlaps[label, slot]` counts the
    pixels that had that slot in `previous_slots` and have kept about the same depth. Slot 0
    counts the rest. `previous_slots[label]` is the slot with the largest overlap, and
    `samples[label]` holds evenly spaced pixel indices.
    """

    def __init__(
        self,
        depth_mm: Depth,
        states: Image,
        previous_mm: Depth,
        previous_slots: Image,
        geometry: Geometry,
    ) -> None:
        images = depth_mm.ravel(), states.ravel(), previous_mm.ravel(), previous_slots.ravel()
        is_linked, kept_slots = np.empty(states.size, np.uint8), np.empty(states.size, np.uint8)
        _compare_neighbours(*images, is_linked, kept_slots)
        runs = np.empty((np.count_nonzero(states), 4), np.int32)
        step_per_mm, self._shape = np.float32(geometry.step_per_mm), states.shape
        run_count, count = _label_runs(*images[:2], is_linked, states.shape[1], step_per_mm, runs)
        self._runs = runs[:run_count]
        self.samples: Integers = np.zeros((count + 1, SAMPLE_COUNT), np.int32)
        statistics = np.zeros((count + 1, _OVERLAPS + MAX_PEOPLE + 1), np.int64)
        self.areas_m2 = np.zeros(count + 1)
        focal_product = geometry.fx * geometry.fy
        _measure_runs(
            self._runs,
            *images[:2],
            kept_slots,
            focal_product,
            statistics,
            self.samples,
            self.areas_m2,
        )
        self.pixel_counts = statistics[:, _PIXEL_COUNT]
        self.nearer_counts = statistics[:, _NEARER_COUNT]
        self.overlaps = statistics[:, _OVERLAPS:]
        self.previous_slots: list[int] = self.overlaps.argmax(axis=1).tolist()

    def find_label(self, pixel: int) -> int:
        """The component that holds the pixel with this flat index, or 0."""
        index = bisect(self._runs[:, 0], pixel) - 1
        return self._runs.item(index, 3) if index >= 0 and pixel < self._runs[index, 1] else 0

    def compute_tracked_fraction(self, label: int) -> float:
        """The fraction of a component's pixels that overlap any slot."""
        pixel_count = int(self.pixel_counts.item(label))
        return (pixel_count - int(self.overlaps.item(label, 0))) / max(pixel_count, 1)

    def render_mask(self, label: int) -> Mask:
        """An image that is true on one component."""
        return self.render_values((np.arange(len(self.samples)) == label).view(np.uint8)).view(bool)

    def render_values(self, values: Image) -> Image:
        """An image in which each component's pixels hold `values[label]`."""
        image = np.zeros(self._shape, np.uint8)
        _fill_runs(self._runs, values, image.ravel())
        return image


@extending.register_jitable
def _compute_difference(first: np.uint16, second: np.uint16) -> np.uint16:
    """The absolute difference, kept to 16 bits so that many pixels fit in a vector register."""
    return np.uint16(max(first, second) - min(first, second))


@jit_kernel
def _compare_neighbours(
    depth: Depth,
    states: Image,
    previous: Depth,
    previous_slots: Image,
    is_linked: Image,
    kept_slots: Image,
) -> None:
    """Fill `is_linked` and `kept_slots`, in loops that vectorise.

    `is_linked` marks the foreground within `_MIN_STEP_MM` of foreground on its left. `kept_slots`
    is `previous_slots` where the depth has changed by less than `_MAX_OVERLAP_STEP_MM`.
    """
    is_linked[0] = 0
    for index in range(len(depth) - 1):
        is_close = _compute_difference(depth[index], depth[index + 1]) < _MIN_STEP_MM
        is_linked[index + 1] = is_close & (min(states[index], states[index + 1]) > np.uint8(0))
    for index in range(len(depth)):
        slot, change = previous_slots[index], _compute_difference(depth[index], previous[index])
        kept_slots[index] = slot if change < _MAX_OVERLAP_STEP_MM else np.uint8(0)


@extending.register_jitable(_nrt=False)
def _find_root(runs: Integers, index: int) -> int:
    while runs[index, 2] != index:
        runs[index, 2] = runs[runs[index, 2], 2]
        index = runs[index, 2]
    return index


@jit_kernel
def _label_runs(
    depth: Depth,
    states: Image,
    is_linked: Image,
    width: int,
    step_per_mm: np.float32,
    runs: Integers,
) -> tuple[int, int]:
    """Label horizontal runs by union-find, and return the numbers of runs and of components.

    A row of `runs` is the first pixel index, the end index, the parent run and the label.
    """
    run_count = above = row_end = 0
    start = find_run_end(states, 0, len(states), 0)
    while start < len(states):
        while row_end <= start:
            row_end += width
        end = find_run_end(is_linked, start + 1, row_end, 1)
        while end < row_end and states[end]:
            z = np.float32(depth[end - 1])
            if abs(np.float32(depth[end]) - z) >= compute_max_step(z, step_per_mm):
                break
            end = find_run_end(is_linked, end + 1, row_end, 1)
        runs[run_count, 0], runs[run_count, 1], runs[run_count, 2] = start, end, run_count
        runs[run_count, 3] = 0
        while above < run_count and runs[above, 1] <= start - width:
            above += 1
        other = above
        while other < run_count and runs[other, 0] < end - width:
            for pixel in range(
                max(start, runs[other, 0] + width), min(end, runs[other, 1] + width)
            ):
                z = np.float32(depth[pixel])
                if abs(np.float32(depth[pixel - width]) - z) < compute_max_step(z, step_per_mm):
                    first, second = _find_root(runs, other), _find_root(runs, run_count)
                    runs[max(first, second), 2] = min(first, second)
                    break
            other += 1
        run_count += 1
        start = find_run_end(states, end, len(states), 0)
    for index in range(run_count):
        runs[index, 2] = root = _find_root(runs, index)
        runs[root, 3] += runs[index, 1] - runs[index, 0]
    # A root precedes its other runs, so its pixel count is replaced by its label first.
    count = 0
    for index in range(run_count):
        if runs[index, 2] != index:
            runs[index, 3] = runs[runs[index, 2], 3]
        elif runs[index, 3] >= _MIN_PIXEL_COUNT and count < _MAX_COMPONENT_COUNT:
            count += 1
            runs[index, 3] = count
        else:
            runs[index, 3] = 0
    return run_count, count


@jit_kernel
def _measure_runs(
    runs: Integers,
    depth: Depth,
    states: Image,
    kept_slots: Image,
    focal_product: float,
    statistics: NDArray[np.int64],
    samples: Integers,
    areas_m2: NDArray[np.float64],
) -> None:
    for index in range(len(runs)):
        start, end, label = int(runs[index, 0]), int(runs[index, 1]), runs[index, 3]
        if not label:
            continue
        depth_sum = np.uint32(0)
        for offset in range(end - start):
            depth_sum = np.uint32(depth_sum + depth[np.uintp(start + offset)])
        statistics[label, _PIXEL_COUNT] += end - start
        statistics[label, _DEPTH_SUM] += depth_sum
        first = start
        while first < end:
            last = find_run_end(states, first, end, states[first])
            statistics[label, _NEARER_COUNT] += (last - first) * (states[first] == NEARER)
            first = last
        while start < end:
            last = find_run_end(kept_slots, start, end, kept_slots[start])
            statistics[label, _OVERLAPS + kept_slots[start]] += last - start
            start = last
    for label in range(1, len(statistics)):
        depth_m = statistics[label, _DEPTH_SUM] / 1000
        areas_m2[label] = depth_m * depth_m / (statistics[label, _PIXEL_COUNT] * focal_product)
    # Row 0 of each label's progress is its pixels passed, and row 1 its samples taken.
    progress = np.zeros((2, len(samples)), np.int64)
    for index in range(len(runs)):
        start, end, label = runs[index, 0], runs[index, 1], runs[index, 3]
        while label and progress[1, label] < SAMPLE_COUNT:
            rank = (
                (2 * progress[1, label] + 1) * statistics[label, _PIXEL_COUNT] // (2 * SAMPLE_COUNT)
            )
            if start + rank - progress[0, label] >= end:
                break
            samples[label, progress[1, label]] = start + rank - progress[0, label]
            progress[1, label] += 1
        progress[0, label] += end - start


@jit_kernel
def _fill_runs(runs: Integers, values: Image, image: Image) -> None:
    for index in range(len(runs)):
        value = values[runs[index, 3]]
        if value:
            for pixel in range(runs[index, 0], runs[index, 1]):
                image[np.uintp(pixel)] = value
