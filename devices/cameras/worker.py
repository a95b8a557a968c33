"""The driver process. It reads one request, and writes pickled messages until its input closes."""

import faulthandler
import os
import pickle
import signal
import sys
import threading
from collections import deque
from contextlib import suppress
from dataclasses import replace
from queue import Full, Queue
from typing import BinaryIO

import cv2
from numpy.typing import NDArray

from ..rotation import rotate_camera, rotate_image
from .azure import AzureDriver
from .driver import Driver
from .kinect import KinectDriver
from .messages import CameraError, FailureCause, FrameMessage
from .realsense import RealSenseDriver

_DRIVER_CLASSES = {cls.device_type.key: cls for cls in (KinectDriver, AzureDriver, RealSenseDriver)}
_MAX_QUEUED_IMAGES = 15
_FIRST_COLOUR_TIMEOUT_SECONDS = 0.4  # the colour stream starts slightly after the depth stream
_WATCHDOG_SECONDS = 30  # far longer than the main process's timeouts for a silent driver


class FrameSender:
    """Pairs, converts and sends images on a thread, so that the driver's loop never blocks."""

    def __init__(self, driver: Driver, output: BinaryIO):
        self._driver, self._output = driver, output
        self._depth_queue: Queue[tuple[float, NDArray] | None] = Queue(_MAX_QUEUED_IMAGES)
        self._recent_colour: deque[tuple[float, NDArray]] = deque(maxlen=_MAX_QUEUED_IMAGES)
        self._has_colour = threading.Event()
        self._thread = threading.Thread(target=self._send_frames, daemon=True)
        self._thread.start()

    def add_depth(self, clock_ms: float, image: NDArray) -> None:
        with suppress(Full):  # the main process counts the resulting gap as dropped frames
            self._depth_queue.put_nowait((clock_ms, image))

    def add_colour(self, clock_ms: float, image: NDArray) -> None:
        self._recent_colour.append((clock_ms, image))
        self._has_colour.set()

    def close(self) -> None:
        self._depth_queue.put(None)
        self._thread.join()

    def _send_frames(self) -> None:
        options = self._driver.options
        timeout_seconds = _FIRST_COLOUR_TIMEOUT_SECONDS if options.colour else 0
        for clock_ms, depth in iter(self._depth_queue.get, None):
            self._has_colour.wait(timeout_seconds)
            timeout_seconds = 0
            by_offset = {abs(ms - clock_ms): image for ms, image in self._recent_colour.copy()}
            colour = by_offset[min(by_offset)] if by_offset else None
            message = self._driver.convert_images(clock_ms, depth, colour)
            _send_message(self._output, _rotate_message(message, options.rotation_degrees))


def _rotate_message(message: FrameMessage, degrees: int) -> FrameMessage:
    return replace(
        message,
        camera=rotate_camera(message.camera, degrees),
        depth_mm=rotate_image(message.depth_mm, degrees),
        colour=None if message.colour is None else rotate_image(message.colour, degrees),
    )


def _send_message(output: BinaryIO, message: object) -> None:
    with suppress(OSError):  # the main process has exited, which also closes the input
        pickle.dump(message, output, pickle.HIGHEST_PROTOCOL)
        output.flush()
    _reset_watchdog()


def _reset_watchdog() -> None:
    """A driver that hangs in native code must not hold the camera after the main process dies."""
    faulthandler.dump_traceback_later(_WATCHDOG_SECONDS, exit=True)


def _wait_for_end_of_input(descriptor: int, stop_event: threading.Event) -> None:
    os.read(descriptor, 1)
    stop_event.set()


def _exit_on_thread_error(failure: threading.ExceptHookArgs) -> None:
    """Turn an exception on any thread into a crash, which the main process recovers from."""
    print(repr(failure.exc_value), file=sys.stderr, flush=True)
    os._exit(1)


def main() -> None:
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # the native libraries log to standard output
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process handles Ctrl+C
    threading.excepthook = _exit_on_thread_error
    _reset_watchdog()
    cv2.setNumThreads(1)
    key, options, count_only = pickle.load(sys.stdin.buffer)
    # On Windows, a blocking read of descriptor 0 can deadlock a DLL that is loaded meanwhile.
    input_descriptor, stop_event = os.dup(0), threading.Event()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(
        target=_wait_for_end_of_input, args=(input_descriptor, stop_event), daemon=True
    ).start()
    try:
        driver = _DRIVER_CLASSES[key](options)
        device_count = driver.count_devices()
        if count_only:
            return _send_message(output, device_count)
        if options.device >= device_count:
            raise CameraError(FailureCause.NO_DEVICE, str(device_count) if device_count > 0 else "")
        sender = FrameSender(driver, output)
        driver.stream_images(sender.add_depth, sender.add_colour, stop_event)
        sender.close()
        raise CameraError(FailureCause.ENDED)
    except CameraError as error:
        _send_message(output, error)


if __name__ == "__main__":
    main()
