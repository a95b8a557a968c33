"""Real-time pacing of sources that would otherwise deliver frames as fast as they are read."""

import math
import time
from collections.abc import Iterator

from ..core.frame import Frame
from .options import MIN_FPS
from .source import Source


class FramePacer:
    """Schedules frames on the `time.monotonic` clock according to their timestamps.

    A timestamp gap is shortened to `max_gap_seconds`; by default a gap longer than one frame at
    the lowest frame rate is treated as a clock jump. A consumer that falls behind catches up by at
    most `max_lag_seconds`, and beyond that playback slows down.
    """

    def __init__(self, *, max_gap_seconds: float = 1 / MIN_FPS, max_lag_seconds: float = math.inf):
        self._max_gap_seconds, self._max_lag_seconds = max_gap_seconds, max_lag_seconds
        self._previous: tuple[int, float] | None = None

    def compute_due_time(self, time_ms: int, speed: float = 1.0) -> float:
        """Return when the frame with timestamp `time_ms` is due, at `speed` times real time."""
        now = time.monotonic()
        if self._previous is None:
            return now
        previous_ms, previous_due_time = self._previous
        gap_seconds = min((time_ms - previous_ms) / 1000, self._max_gap_seconds)
        return max(previous_due_time + gap_seconds / speed, now - self._max_lag_seconds)

    def advance(self, time_ms: int, due_time: float) -> None:
        """Record that the frame with timestamp `time_ms` was scheduled for `due_time`."""
        self._previous = time_ms, due_time

    def reset(self) -> None:
        """Make the next frame due immediately, as after a seek or a pause."""
        self._previous = None


def read_frames(
    source: Source,
    *,
    seconds: float | None = None,
    realtime: bool = False,
    analysis_only: bool = False,
) -> Iterator[Frame]:
    """Yield the frames of the first `seconds`. With `realtime`, sleep until each one is due."""
    pacer = FramePacer()
    for frame in source.read_analysis_frames() if analysis_only else source.frames():
        if seconds is not None and frame.time_ms >= seconds * 1000:
            return
        if realtime and not source.live:
            due_time = pacer.compute_due_time(frame.time_ms)
            time.sleep(max(due_time - time.monotonic(), 0))
            pacer.advance(frame.time_ms, due_time)
        yield frame
