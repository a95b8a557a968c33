"""The Kinect v1 driver, on libfreenect's asynchronous loop."""

import ctypes
import re
import sys
from threading import Event
from typing import Any

from numpy.typing import NDArray

from ..kinect_optics import FPS, TICKS_PER_MS, KinectOptics, subtract_ticks
from ..options import SourceOptions
from .device_types import KINECT
from .driver import Driver, ImageCallback
from .messages import CameraError, FailureCause, FrameMessage


class KinectDriver(Driver):
    """Requests raw disparity, the only format that fakenect replays, so that tests cover it."""

    device_type = KINECT

    def __init__(self, options: SourceOptions):
        super().__init__(options)
        self._optics = KinectOptics()  # the binding cannot read a device's own constants
        self._ticks: int | None = None
        self._context = self.binding.init()
        select_camera_subdevice(self.binding, self._context)

    def count_devices(self) -> int:
        return 0 if self._context is None else self.binding.num_devices(self._context)

    def stream_images(
        self, on_depth: ImageCallback, on_colour: ImageCallback, stop_event: Event
    ) -> None:
        freenect = self.binding

        def check_stop_event(*_: object) -> None:
            if stop_event.is_set():
                raise freenect.Kill

        def wrap_callback(callback: ImageCallback) -> object:
            # The array is a view of a buffer that the next frame overwrites.
            return lambda _, image, ticks: callback(self._unwrap_clock_ms(ticks), image.copy())

        # Opening selects 11-bit depth and RGB; `runloop` keeps the modes of an open device.
        device = freenect.open_device(self._context, self.options.device)
        if device is None:
            raise CameraError(FailureCause.START_FAILED)
        try:
            freenect.runloop(
                depth=wrap_callback(on_depth),
                video=wrap_callback(on_colour) if self.options.colour else None,
                body=check_stop_event,
                dev=device,
            )
        finally:
            freenect.close_device(device)
            freenect.shutdown(self._context)

    def convert_images(
        self, clock_ms: float, depth: NDArray, colour: NDArray | None
    ) -> FrameMessage:
        depth_mm = self._optics.disparity_to_mm(depth)
        if colour is not None:
            colour = self._optics.registration.warp_colour(depth_mm, colour)
        return FrameMessage(clock_ms, FPS, self._optics.camera, depth_mm, colour)

    def _unwrap_clock_ms(self, ticks: int) -> float:
        previous = ticks if self._ticks is None else self._ticks
        self._ticks = previous + subtract_ticks(previous, ticks)
        return self._ticks / TICKS_PER_MS


def select_camera_subdevice(freenect: Any, context: object) -> None:
    """Make `context` open only the camera, and not the motor that `freenect.init` also selects.

    On models 1473 and 1517 the motor needs audio firmware that distributions do not ship. The
    binding does not wrap this call, and exposes the C pointer only through `repr`.
    """
    pointer = re.search(r"0x[0-9a-f]+", repr(context))
    if pointer is None or sys.platform == "win32":
        return
    # The global scope comes first, because a preloaded library such as fakenect owns the context.
    for library in ctypes.CDLL(None), ctypes.CDLL(freenect.__file__):
        if select_subdevices := getattr(library, "freenect_select_subdevices", None):
            select_subdevices(ctypes.c_void_p(int(pointer[0], 16)), int(freenect.DEVICE_CAMERA))
            return
