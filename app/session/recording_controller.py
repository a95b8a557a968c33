"""Recording the session's source on request."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from ... import devices
from ...core.errors import DepthactError
from ...core.frame import Frame
from ...devices.atomic import find_unused_path
from ...devices.source import Source
from .state import Notice, RecordingStatus

if TYPE_CHECKING:
    from ...devices.recording.recorder import Recorder


class RecordingController:
    """Starts and stops a recorder without blocking the caller. Any thread may use it."""

    def __init__(
        self, get_source: Callable[[], Source | None], notify: Callable[[Notice], None]
    ) -> None:
        self._get_source, self._notify = get_source, notify
        self._executor = ThreadPoolExecutor(1, "recording")
        self._lock = threading.Lock()
        self._is_closed = False
        self._recorder: Recorder | None = None
        self._source: Source | None = None
        self._first_frame_ms: int | None = None
        self._duration_seconds = 0.0

    def start(self, output_directory: Path, *, colour: bool = True) -> None:
        """Record the open source to a new file that is named after the date and time.

        Switching to another source stops the recording.
        """
        self._submit(lambda: self._open_recorder(output_directory, colour))

    def stop(self) -> None:
        self._submit(self._close_recorder)

    def write_frame(self, source: Source, frame: Frame) -> None:
        with self._lock:
            if self._recorder is None or source is not self._source:
                return
            self._recorder.write(frame)
            if self._first_frame_ms is None:
                self._first_frame_ms = frame.time_ms
            self._duration_seconds = (frame.time_ms - self._first_frame_ms) / 1000
            error_message = self._recorder.error_message
        if error_message:
            self.stop()

    def get_status(self) -> RecordingStatus | None:
        """Return None unless a recording is in progress."""
        if (recorder := self._recorder) is None:
            return None
        return RecordingStatus(
            recorder.path, self._duration_seconds, recorder.dropped_frame_count, recorder.warning
        )

    def close(self) -> None:
        """Stop recording, and wait until the file is complete."""
        with self._lock:
            self._is_closed = True
        self._executor.shutdown()
        self._close_recorder()

    def _submit(self, task: Callable[[], None]) -> None:
        def run_task() -> None:
            try:
                task()
            except Exception as error:
                self._notify(Notice.from_error(error))

        with self._lock:
            if not self._is_closed:
                self._executor.submit(run_task)

    def _open_recorder(self, output_directory: Path, colour: bool) -> None:
        if self._recorder is not None or (source := self._get_source()) is None:
            return
        try:
            output_directory.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise DepthactError(
                f"Cannot record in {output_directory}: {error.strerror}. "
                "Choose another recordings directory."
            ) from error
        stem = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
        path = find_unused_path(output_directory, stem, ".mkv")
        colour = colour and source.may_have_colour
        recorder = devices.recording.recorder.Recorder(
            path, source.camera, fps=source.fps, colour=colour
        )
        with self._lock:
            self._first_frame_ms, self._duration_seconds = None, 0.0
            self._recorder, self._source = recorder, source

    def _close_recorder(self) -> None:
        with self._lock:
            recorder, self._recorder, self._source = self._recorder, None, None
        if recorder is None:
            return
        recorder.close()
        summary = f"Saved {self._duration_seconds:.1f} s in {recorder.path}"
        if recorder.error_message:
            self._notify(Notice(recorder.error_message))
        elif not recorder.frame_count:
            self._notify(Notice("Nothing was recorded, because no frame arrived."))
        elif recorder.dropped_frame_count:
            self._notify(
                Notice(
                    f"{summary}, but {recorder.dropped_frame_count} frames were dropped, because "
                    "the disk or the processor was too slow."
                )
            )
        else:
            self._notify(Notice(summary, "news"))
