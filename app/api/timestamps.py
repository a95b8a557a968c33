"""Conversion of a caller's timestamps to a monotonic clock, with rejection of outliers."""

import math
import statistics
from collections import deque
from dataclasses import replace
from numbers import Real

import numpy as np

from ...core.errors import DepthactError
from ...core.frame import Frame

_MAX_SECONDS = 1e12  # beyond this, a float cannot represent milliseconds
_MAX_IMPLAUSIBLE_STEPS = 10  # this many in a row indicate a wrong clock, not a stalled camera
_MAX_STEP_SECONDS = 1.0  # a longer step forwards is a pause, and one backwards is a clock reset
_MIN_JUMP_SECONDS = 0.15  # a smaller error discards too few frames to lose an action
_MIN_JUMP_INTERVALS = 3  # so that the regular steps of a slow camera are not jumps
_MAX_FIRST_STEP_SECONDS = 3600.0  # the first push may compile kernels, but never for this long


class TimestampFilter:
    """Gives frames a `time_ms` that starts at 0 and never decreases.

    A single frame cannot show whether a jump in the timestamps is real. The frame is therefore
    held until the next one either confirms the jump or continues from the time before it.
    """

    def __init__(self) -> None:
        self._origin_seconds = math.nan
        self._accepted_seconds = math.nan
        self._accepted_ms = 0
        self._intervals: deque[float] = deque(maxlen=5)
        self._held: tuple[float, Frame] | None = None
        self._previous: tuple[float, Frame] | None = None
        self._long_step_count = self._stall_count = 0

    def push(self, frame: Frame, seconds: float) -> list[Frame]:
        """Return the 0 to 2 frames that are ready for analysis, in order and with their times."""
        if not (isinstance(seconds, Real) and abs(seconds) <= _MAX_SECONDS):
            raise DepthactError(
                f"seconds is {seconds!r}. Pass the frame's timestamp as a finite number of seconds."
            )
        seconds = float(seconds)
        previous, self._previous = self._previous, (seconds, frame)
        if previous is None:
            self._origin_seconds = self._accepted_seconds = seconds
            return [replace(frame, time_ms=0)]
        step = seconds - previous[0]
        if step == 0 and np.array_equal(frame.depth_mm, previous[1].depth_mm):
            return []  # the caller polls faster than the camera delivers
        self._check_step(step)
        frames = self._resolve_held_frame(seconds)
        elapsed = seconds - self._accepted_seconds
        interval = statistics.median(self._intervals or [0])
        min_jump = min(max(_MIN_JUMP_SECONDS, _MIN_JUMP_INTERVALS * interval), _MAX_STEP_SECONDS)
        if elapsed > min_jump or elapsed < -_MAX_STEP_SECONDS:
            self._held = seconds, frame
        elif elapsed >= 0:  # a frame that arrives after a newer one is dropped
            frames.append(self._accept_frame(frame, seconds))
        return frames

    def _resolve_held_frame(self, next_seconds: float) -> list[Frame]:
        if self._held is None:
            return []
        (seconds, frame), self._held = self._held, None
        jump, interval = seconds - self._accepted_seconds, next_seconds - seconds
        elapsed = next_seconds - self._accepted_seconds
        if 0 <= elapsed <= _MAX_STEP_SECONDS and (jump < 0 or interval < 0):
            # The held timestamp is an outlier. The frame belongs between its neighbours.
            return [self._accept_frame(frame, self._accepted_seconds + elapsed / 2)]
        if not 0 < interval <= _MAX_STEP_SECONDS:
            return []
        if not self._intervals and not 0 < jump <= _MAX_FIRST_STEP_SECONDS:
            self._origin_seconds = seconds - interval  # the first timestamp was the outlier
        elif jump < 0:  # the caller's clock was reset, which counts as a pause
            self._origin_seconds = seconds - self._accepted_ms / 1000 - _MAX_STEP_SECONDS
        return [self._accept_frame(frame, seconds)]

    def _accept_frame(self, frame: Frame, seconds: float) -> Frame:
        time_ms = round((seconds - self._origin_seconds) * 1000)
        self._intervals.append((time_ms - self._accepted_ms) / 1000)
        self._accepted_seconds, self._accepted_ms = seconds, time_ms
        return replace(frame, time_ms=time_ms)

    def _check_step(self, step: float) -> None:
        self._long_step_count = self._long_step_count + 1 if step >= _MAX_STEP_SECONDS else 0
        self._stall_count = self._stall_count + 1 if step <= 0 else 0
        if self._long_step_count >= _MAX_IMPLAUSIBLE_STEPS:
            raise DepthactError(
                f"The frames are {step:g} s apart, which is too long to capture an action. Pass "
                "timestamps in seconds, not in milliseconds or frame numbers."
            )
        if self._stall_count >= _MAX_IMPLAUSIBLE_STEPS:
            raise DepthactError(
                f"seconds has not increased in {_MAX_IMPLAUSIBLE_STEPS} frames. Pass each frame's "
                "own timestamp, including the fraction of a second, as time.monotonic() gives it."
            )
