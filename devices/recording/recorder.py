"""Recording frames on a background thread, so that the producer is never blocked."""

import os
import shutil
import threading
from contextlib import closing, suppress
from pathlib import Path
from queue import Full, Queue
from typing import Self

from ...core.errors import DepthactError
from ...core.frame import Camera, Frame
from .writer import RecordingWriter

MAX_QUEUE_SECONDS = 0.6  # with the muxer's 0.25 s buffer, a kill loses less than 1 s
LOW_DISK_SPACE_BYTES = 10**9  # about five minutes of 640x480 depth and colour
# The smaller of these amounts of disk space is left free for the rest of the system.
_RESERVED_BYTES, _RESERVED_FRACTION = 200 * 10**6, 0.05
_INDEX_BYTES_PER_FRAME = 64  # written on closing


class Recorder:
    """Writes a new recording on a background thread. It never overwrites a file.

    `frame_count` frames were written, and `dropped_frame_count` arrived while the queue was full.
    `warning` reports low disk space. Once `error_message` is set, recording has stopped, and the
    frames written until then are kept. `stop_reason` is only its cause and remedy.
    """

    def __init__(self, path: str | Path, camera: Camera, *, fps: float, colour: bool):
        self.path, self.camera = Path(path), camera
        self.frame_count = self.dropped_frame_count = 0
        self.warning: str | None = None
        self.error_message: str | None = None
        self.stop_reason: str | None = None
        self._create_file()
        self._queue: Queue[Frame | None] = Queue(max(round(MAX_QUEUE_SECONDS * fps), 1))
        self._is_open, self._lock = True, threading.Lock()
        self._thread = threading.Thread(
            target=self._write_queued_frames, args=(fps, colour), name="recorder", daemon=True
        )
        self._thread.start()

    def write(self, frame: Frame, block: bool = False) -> None:
        """Enqueue `frame`. If the queue is full, wait if `block` is true, or else drop it."""
        with self._lock:
            if self._is_open and not self.error_message:
                try:
                    self._queue.put(frame, block=block)
                except Full:
                    self.dropped_frame_count += 1

    def close(self) -> None:
        """Finalise the file, or delete it if it has no frames. Failures set `error_message`."""
        with self._lock:
            if self._is_open:
                self._queue.put(None)
                self._is_open = False
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _create_file(self) -> None:
        if self.path.suffix.lower() != ".mkv":
            raise DepthactError(f"{self.path} cannot be a recording. Give a name ending in .mkv.")
        try:
            if not self._has_disk_space():
                raise DepthactError(
                    f"{self.path} cannot be recorded: its disk is nearly full. Free some space, "
                    "or record to another disk."
                )
            self.path.touch(exist_ok=False)
        except FileExistsError:
            raise DepthactError(
                f"{self.path} already exists, and recording never overwrites. Give a new name."
            ) from None
        except OSError as error:
            raise DepthactError(
                f"{self.path} cannot be created: {error.strerror}. Choose an existing, writable "
                "directory."
            ) from error

    def _write_queued_frames(self, fps: float, colour: bool) -> None:
        frames = iter(self._queue.get, None)
        try:
            with closing(RecordingWriter(self.path, self.camera, fps, colour)) as writer:
                for frame in frames:
                    if not self._write_frame(writer, frame):
                        break
            with self.path.open("r+b") as file:
                os.fsync(file.fileno())
        except Exception as error:  # an exception on this thread would otherwise go unreported
            cause = getattr(error, "strerror", None) or error
            self._stop_with_error(
                f"writing failed ({cause})", "Check the disk, or record to another."
            )
        if not self.frame_count:
            with suppress(OSError):
                self.path.unlink()
        for _ in frames:  # drain the queue, so that a blocked `write` or `close` returns
            pass

    def _write_frame(self, writer: RecordingWriter, frame: Frame) -> bool:
        shape = (self.camera.height, self.camera.width)
        if frame.camera != self.camera or frame.depth_mm.shape != shape:
            self._stop_with_error(
                "the camera or its resolution changed", "Record each clip separately."
            )
        elif not self._has_disk_space():
            self._stop_with_error(
                "its disk is nearly full", "Free some space before recording again."
            )
        else:
            writer.write(frame)
            self.frame_count += 1
        return not self.error_message

    def _has_disk_space(self) -> bool:
        disk = shutil.disk_usage(self.path.parent)
        next_frame_bytes = 5 * self.camera.width * self.camera.height
        reserved_bytes = min(_RESERVED_BYTES, _RESERVED_FRACTION * disk.total)
        # The figure is rounded, because callers report each distinct warning.
        warning = f"The disk is running low: under {(disk.free // 10**8 + 1) * 100:,} MB are left."
        self.warning = warning if disk.free < LOW_DISK_SPACE_BYTES else None
        return (
            disk.free
            > reserved_bytes + next_frame_bytes + _INDEX_BYTES_PER_FRAME * self.frame_count
        )

    def _stop_with_error(self, cause: str, remedy: str) -> None:
        self.stop_reason = self.stop_reason or f"{cause}. {remedy}"
        outcome = "The earlier frames are kept." if self.frame_count else "Nothing was recorded."
        self.error_message = (
            self.error_message or f"Recording to {self.path} stopped: {cause}. {outcome} {remedy}"
        )
