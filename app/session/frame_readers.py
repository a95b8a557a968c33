"""Reading frames from a source: on a capture thread for a camera, or on demand for a file."""

import threading
import time
from collections import deque
from collections.abc import Callable

from ...core.frame import Frame
from ...devices.pacing import FramePacer
from ...devices.source import Source

MAX_QUEUED_FRAMES = 3  # absorbs a short stall, and limits a camera's lag to 0.1 s at 30 fps
MAX_LAG_SECONDS = 0.1  # playback that is later than this slows down instead of catching up
MAX_GAP_SECONDS = 1.0  # shortens the gap that an unplugged camera leaves in a recording


class CaptureThread:
    """Reads a live source on its own thread, and queues only the newest frames.

    `on_frame` receives every frame on that thread. `on_change` is called when `pop_frame` has a
    new frame or the source has ended.
    """

    def __init__(
        self, source: Source, on_frame: Callable[[Frame], None], on_change: Callable[[], None]
    ) -> None:
        self.skipped_count = 0
        self.error: Exception | None = None
        self.ended = False
        self._queue: deque[tuple[Frame, float]] = deque(maxlen=MAX_QUEUED_FRAMES)
        self._thread = threading.Thread(
            target=self._read_frames,
            args=(source, on_frame, on_change),
            name="capture",
            daemon=True,
        )
        self._thread.start()

    def pop_frame(self) -> tuple[Frame, float] | None:
        """Remove and return the oldest queued frame and its arrival time."""
        return self._queue.popleft() if self._queue else None

    def join(self, timeout_seconds: float | None) -> bool:
        """Wait for the thread, which ends when the source is closed. Return whether it has."""
        self._thread.join(timeout_seconds)
        return not self._thread.is_alive()

    def _read_frames(
        self, source: Source, on_frame: Callable[[Frame], None], on_change: Callable[[], None]
    ) -> None:
        try:
            for frame in source.frames():
                on_frame(frame)
                if len(self._queue) == MAX_QUEUED_FRAMES:
                    self.skipped_count += 1
                self._queue.append((frame, time.monotonic()))
                on_change()
        except Exception as error:  # the analysis thread reports it
            self.error = error
        self.ended = True
        on_change()


class PlaybackCursor:
    """Iterates over a file or the simulator without skipping frames. `pacer` schedules them."""

    def __init__(self, source: Source) -> None:
        self.pacer = FramePacer(max_gap_seconds=MAX_GAP_SECONDS, max_lag_seconds=MAX_LAG_SECONDS)
        self._source = source
        self.seek(0)

    def seek(self, frame_index: int) -> None:
        """Make the frame at `frame_index` the next one, and due at once."""
        self.next_index = frame_index
        self._frames = self._source.frames(frame_index)
        self._next_frame: Frame | None = None
        self.pacer.reset()

    def peek_frame(self) -> Frame | None:
        """Return the next frame without consuming it, or None at the end."""
        if self._next_frame is None:
            self._next_frame = next(self._frames, None)
        return self._next_frame

    def advance(self, frame: Frame, due_time: float | None) -> None:
        """Consume `frame`, which `peek_frame` returned. `due_time` is None if it was not paced."""
        self._next_frame = None
        self.next_index += 1
        if due_time is None:
            self.pacer.reset()
        else:
            self.pacer.advance(frame.time_ms, due_time)
