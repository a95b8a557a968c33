"""The main process's handle on a driver process. The bindings can hang or crash in native code."""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from queue import Empty, Queue
from typing import IO, Any, Self, cast

from ..options import SourceOptions
from .device_types import DeviceType
from .messages import CameraError, FailureCause

# On Windows, Ctrl+C cannot interrupt a wait on a lock, so long waits are divided into these.
INTERRUPTIBLE_WAIT_SECONDS = 0.2
_EXIT_TIMEOUT_SECONDS = 2.0  # killing a driver can leave its camera busy, so it may exit first
_PIPE_BYTES = 2**20  # a frame needs few reads, each of which must reacquire the GIL
_MAX_LOG_LINES = 200


class DriverProcess:
    def __init__(
        self, device_type: DeviceType, options: SourceOptions, *, count_only: bool = False
    ):
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, "K4A_ENABLE_LOG_TO_STDOUT": "1", "OPENBLAS_NUM_THREADS": "1"},
            pipesize=_PIPE_BYTES,
        )
        self._input = cast(IO[bytes], self._process.stdin)
        self._messages: Queue[object] = Queue()
        self._log_lines: deque[str] = deque(maxlen=_MAX_LOG_LINES)
        self._close_lock = threading.Lock()
        self._reader_threads = [
            threading.Thread(target=read_pipe, args=(pipe,), name="driver", daemon=True)
            for read_pipe, pipe in (
                (self._read_messages, self._process.stdout),
                (self._read_log, self._process.stderr),
            )
        ]
        for thread in self._reader_threads:
            thread.start()
        with suppress(OSError):  # it has already exited, which `receive_message` reports
            self._input.write(pickle.dumps((device_type.key, options, count_only)))
            self._input.flush()

    @property
    def log(self) -> str:
        """The native libraries' output, often their only error report. Complete after `close`."""
        return "".join(self._log_lines.copy())

    def receive_message(self, timeout_seconds: float) -> Any:
        """Return the next message. Raise `CameraError` if the driver fails or times out."""
        deadline = time.monotonic() + timeout_seconds
        while True:
            try:
                message = self._messages.get(timeout=INTERRUPTIBLE_WAIT_SECONDS)
            except Empty:
                if time.monotonic() > deadline:
                    raise CameraError(FailureCause.STALLED) from None
            else:
                if isinstance(message, CameraError):
                    raise message
                return message

    def close(self) -> None:
        """Ask the driver to release the camera, and kill it after a timeout. Thread-safe."""
        with self._close_lock:
            with suppress(OSError):
                self._input.close()
            try:
                self._process.wait(_EXIT_TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                self._process.kill()
                with suppress(subprocess.TimeoutExpired):  # blocked in the kernel's USB code
                    self._process.wait(_EXIT_TIMEOUT_SECONDS)
            for thread in self._reader_threads:
                thread.join(_EXIT_TIMEOUT_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read_messages(self, pipe: IO[bytes]) -> None:
        with pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._messages.put(pickle.load(pipe))
        self._messages.put(CameraError(FailureCause.CRASHED))

    def _read_log(self, pipe: IO[bytes]) -> None:
        with pipe:
            for line in pipe:
                self._log_lines.append(line.decode(errors="replace"))
