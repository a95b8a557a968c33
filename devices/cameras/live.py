"""A camera as a source. Its driver process is supervised, and restarted whenever it fails."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from ...core.errors import DepthactError
from ...core.frame import Frame
from ..options import SourceOptions
from ..source import Source
from .device_types import DeviceType
from .faults import diagnose_error
from .messages import CameraError, FrameMessage
from .process import INTERRUPTIBLE_WAIT_SECONDS, DriverProcess
from .restart_policy import RestartPolicy

START_TIMEOUT_SECONDS = 20.0  # a cold start imports the binding and boots the camera
STALL_TIMEOUT_SECONDS = 3.0
RETRY_INTERVAL_SECONDS = 1.5
_MAX_QUEUED_FRAMES = 15  # limits a slow consumer's latency to half a second
_CLOCK_TOLERANCE_MS = 2000  # a device clock that gains more than this on the host's has jumped


class _QueuedFrame(NamedTuple):
    message: FrameMessage
    time_ms: float
    sequence_number: int  # counts the frames that the camera captured, delivered or not


class LiveCamera(Source):
    """The constructor waits for the first frame, or raises the reason why none arrives.

    After that, it reconnects indefinitely. Timestamps follow the device's clock, and advance by
    the elapsed host time across a reconnection.
    """

    live = True

    def __init__(self, device_type: DeviceType, options: SourceOptions):
        self._device_type, self._options = device_type, options
        self.name = f"{device_type.name} ({options.device})" if options.device else device_type.name
        self._queue: deque[_QueuedFrame] = deque(maxlen=_MAX_QUEUED_FRAMES)
        self._condition = threading.Condition()
        self._is_closed = False
        self._latest: _QueuedFrame | None = None
        self._latest_host_seconds = 0.0
        self._origin_ms: float | None = None
        self._last_read_number: int | None = None
        self._driver = DriverProcess(device_type, options)
        try:
            self._enqueue_frame(
                self._driver.receive_message(START_TIMEOUT_SECONDS), is_continuous=False
            )
        except CameraError as error:
            self._driver.close()
            raise DepthactError(str(diagnose_error(device_type, error, self._driver.log))) from None
        threading.Thread(target=self._supervise_driver, name="camera", daemon=True).start()

    def frames(self, start: int = 0) -> Iterator[Frame]:
        while True:
            with self._condition:
                while not (self._queue or self._is_closed):
                    self._condition.wait(INTERRUPTIBLE_WAIT_SECONDS)
                if self._is_closed:
                    return
                message, time_ms, sequence_number = self._queue.popleft()
                if self._origin_ms is None:
                    self._origin_ms = time_ms
                if self._last_read_number is not None:
                    self.dropped_frame_count += sequence_number - self._last_read_number - 1
                self._last_read_number = sequence_number
            time_ms = round(time_ms - self._origin_ms)
            yield Frame(message.depth_mm, time_ms, message.camera, message.colour)

    def close(self) -> None:
        with self._condition:
            self._is_closed = True
            self._condition.notify_all()
        self._driver.close()

    def _supervise_driver(self) -> None:
        is_streaming = True
        while True:
            try:
                self._receive_until_restart(is_streaming)
                self._driver.close()
                delay_seconds = 0.0
            except CameraError as error:
                self._report_error(error)
                delay_seconds = RETRY_INTERVAL_SECONDS
            is_streaming = False
            with self._condition:
                if self._condition.wait_for(lambda: self._is_closed, delay_seconds):
                    return
                self._driver = DriverProcess(self._device_type, self._options)

    def _receive_until_restart(self, is_streaming: bool) -> None:
        """Return when a scheduled restart is due. Raise `CameraError` if the driver fails."""
        policy = RestartPolicy() if self._device_type.leaks_memory else None
        while True:
            timeout_seconds = STALL_TIMEOUT_SECONDS if is_streaming else START_TIMEOUT_SECONDS
            message = self._driver.receive_message(timeout_seconds)
            self._enqueue_frame(message, is_continuous=is_streaming)
            is_streaming, self.error_message = True, None
            if policy and policy.should_restart(message.depth_mm, time.monotonic()):
                return

    def _report_error(self, error: CameraError) -> None:
        # Report at once, and again with the log, which is complete only after closing.
        if not self._is_closed and not self.error_message:
            self.error_message = f"{diagnose_error(self._device_type, error, '')} Reconnecting."
        self._driver.close()
        if not self._is_closed:
            result = diagnose_error(self._device_type, error, self._driver.log)
            self.error_message = f"{result} Reconnecting."

    def _enqueue_frame(self, message: FrameMessage, *, is_continuous: bool) -> None:
        """`is_continuous` is true if the previous message came from the same driver process."""
        now, queued = time.monotonic(), _QueuedFrame(message, 0.0, 0)
        if latest := self._latest:
            host_step_ms = 1000 * (now - self._latest_host_seconds)
            step_ms = message.clock_ms - latest.message.clock_ms
            captured_count = max(round(step_ms * message.fps / 1000), 1)
            if not (is_continuous and 1 <= step_ms < host_step_ms + _CLOCK_TOLERANCE_MS):
                step_ms, captured_count = max(host_step_ms, 1000 / message.fps), 1
            sequence_number = latest.sequence_number + captured_count
            queued = _QueuedFrame(message, latest.time_ms + step_ms, sequence_number)
        self._latest, self._latest_host_seconds = queued, now
        self.camera, self.fps = message.camera, message.fps
        self.has_colour |= message.colour is not None
        with self._condition:
            self._queue.append(queued)
            self._condition.notify_all()
