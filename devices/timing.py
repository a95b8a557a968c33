"""Frame timestamps, in integer milliseconds from the first frame."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .options import DEFAULT_FPS, MAX_FPS, MIN_FPS

Timestamps = NDArray[np.int64]

# Seconds, milliseconds, microseconds, Windows' 100 ns ticks and nanoseconds.
_CLOCK_UNITS_MS = (1e3, 1.0, 1e-3, 1e-4, 1e-6)
_UNIX_TIME_RANGE_MS = (1e12, 4e12)  # the years 2001 to 2096
_FRAME_INTERVAL_RANGE_MS = (3, 2000)


def compute_frame_interval_ms(fps: float) -> int:
    return max(round(1000 / fps), 1)


def make_uniform_times_ms(frame_count: int, fps: float) -> Timestamps:
    return np.rint(np.arange(frame_count) * 1000 / fps).astype(np.int64)


def make_monotonic_times_ms(clock_ms: ArrayLike, fps: float) -> Timestamps:
    """Return strictly increasing times from 0. A step of 0 or less becomes one frame interval."""
    clock = np.asarray(clock_ms, float)
    steps = np.diff(np.rint(clock - clock[:1]).astype(np.int64), prepend=0)
    steps[1:][steps[1:] <= 0] = compute_frame_interval_ms(fps)
    return np.cumsum(steps)


def estimate_fps(clock_ms: ArrayLike) -> float:
    """Return the nominal frame rate of timestamps that may have jitter and dropped frames."""
    steps = np.diff(np.asarray(clock_ms, float))
    steps = np.sort(steps[steps > 0])
    if not steps.size:
        return DEFAULT_FPS
    median = steps[(steps.size - 1) // 2]
    regular_steps = steps[abs(steps - median) <= median / 2]
    return float(np.clip(round(1000 / regular_steps.mean(), 2), MIN_FPS, MAX_FPS))


def resolve_times(
    frame_count: int,
    clock_ms: ArrayLike | None,
    fps: float | None,
    default_fps: float | None = None,
) -> tuple[float, Timestamps]:
    """Return (fps, times_ms) from the user's `fps`, else the stored `clock_ms`, else a default."""
    if fps or clock_ms is None:
        fps = fps or default_fps or DEFAULT_FPS
        return fps, make_uniform_times_ms(frame_count, fps)
    fps = estimate_fps(clock_ms)
    return fps, make_monotonic_times_ms(_interpolate_outliers(clock_ms), fps)


def convert_clock_to_ms(timestamps: ArrayLike) -> NDArray[np.float64] | None:
    """Convert `timestamps` of unknown unit to milliseconds, or return None if no unit is plausible.

    Unix time is identified by its magnitude. Any other clock gets the unit that brings its frame
    rate closest to 30 fps. Consecutive integers are frame numbers, not timestamps.
    """
    values = np.asarray(timestamps, float).ravel()
    if values.size < 2 or not np.isfinite(values).all():
        return None
    step = float(np.median(np.diff(values)))
    if step <= 0 or (step <= 2 and (values % 1 == 0).all()):
        return None
    first, last = _UNIX_TIME_RANGE_MS
    units_ms = [unit for unit in _CLOCK_UNITS_MS if first <= np.median(values) * unit <= last]
    units_ms += sorted(_CLOCK_UNITS_MS, key=lambda unit: abs(np.log(step * unit * 0.03)))
    min_step_ms, max_step_ms = _FRAME_INTERVAL_RANGE_MS
    for unit_ms in units_ms:
        if min_step_ms <= step * unit_ms <= max_step_ms:
            clock_ms = values * unit_ms
            return clock_ms if abs(clock_ms).max() < 2**53 else None
    return None


def find_nearest_indices(queries: ArrayLike, candidates: ArrayLike) -> NDArray[np.intp]:
    """For each query, return the index of the nearest candidate. Empty if there are none."""
    order = np.argsort(candidates, kind="stable")
    if not order.size:
        return order
    sorted_values = np.asarray(candidates, float)[order]
    return order[np.searchsorted((sorted_values[1:] + sorted_values[:-1]) / 2, np.asarray(queries))]


def _interpolate_outliers(clock_ms: ArrayLike) -> NDArray[np.float64]:
    """Replace each timestamp that lies outside its two ordered neighbours by their mean."""
    clock = np.array(clock_ms, float)
    previous, current, following = clock[:-2], clock[1:-1], clock[2:]
    is_outlier = (previous < following) & ((current < previous) | (current > following))
    current[is_outlier] = ((previous + following) / 2)[is_outlier]
    return clock
