"""The driver for the Azure Kinect and for Orbbec's Femto Bolt and Mega, on pyk4a."""

from contextlib import suppress
from threading import Event
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core.frame import Camera
from ..registration import Registration
from .device_types import AZURE
from .driver import POLL_TIMEOUT_MS, Driver, ImageCallback
from .messages import CameraError, FailureCause, FrameMessage


class _DepthMode(NamedTuple):
    sdk_name: str
    fps: int
    size: tuple[int, int]


_DEPTH_MODES = {
    "nfov-unbinned": _DepthMode("NFOV_UNBINNED", 30, (640, 576)),
    "nfov-binned": _DepthMode("NFOV_2X2BINNED", 30, (320, 288)),
    "wfov-binned": _DepthMode("WFOV_2X2BINNED", 30, (512, 512)),
    "wfov-unbinned": _DepthMode("WFOV_UNBINNED", 15, (1024, 1024)),
}
_COLOUR_SIZE = (1280, 720)


class AzureDriver(Driver):
    """Registers colour itself, because the SDK's transform fails silently without a display."""

    device_type = AZURE
    _camera: Camera
    _registration: Registration

    def count_devices(self) -> int:
        return self.binding.connected_device_count()

    def stream_images(
        self, on_depth: ImageCallback, on_colour: ImageCallback, stop_event: Event
    ) -> None:
        k4a = self.binding
        # Waiting for a capture holds the GIL unless the device is declared not thread-safe.
        device = k4a.PyK4A(self.make_config(), device_id=self.options.device, thread_safe=False)
        try:
            device.start()
            self._read_calibration(device.calibration)
        except k4a.K4AException as error:
            if device.opened:
                device.close()
            raise CameraError(FailureCause.START_FAILED) from error
        with suppress(k4a.K4AException):  # any failure other than a timeout ends the stream
            while not stop_event.is_set():
                with suppress(k4a.K4ATimeoutException):
                    capture = device.get_capture(POLL_TIMEOUT_MS)
                    if self.options.colour and capture.color is not None:
                        on_colour(capture.color_timestamp_usec / 1000, capture.color.copy())
                    if capture.depth is not None:
                        on_depth(capture.depth_timestamp_usec / 1000, capture.depth.copy())
        with suppress(k4a.K4AException):
            device.stop()

    def convert_images(
        self, clock_ms: float, depth: NDArray, colour: NDArray | None
    ) -> FrameMessage:
        # A broken JPEG decodes to None, and the depth frame is then delivered without colour.
        bgr = None if colour is None or not colour.size else cv2.imdecode(colour, cv2.IMREAD_COLOR)
        rgb = None
        if bgr is not None:
            rgb = np.ascontiguousarray(
                self._registration.warp_colour(depth, np.asarray(bgr))[..., ::-1]
            )
        fps = _DEPTH_MODES[self.options.depth_mode].fps
        return FrameMessage(clock_ms, fps, self._camera, depth, rgb)

    def make_config(self) -> Any:
        k4a, has_colour = self.binding, self.options.colour
        mode = _DEPTH_MODES[self.options.depth_mode]
        return k4a.Config(
            color_resolution=k4a.ColorResolution["RES_720P" if has_colour else "OFF"],
            # The camera's native format. If the SDK decodes it and fails, it drops the capture.
            color_format=k4a.ImageFormat.COLOR_MJPG,
            depth_mode=k4a.DepthMode[mode.sdk_name],
            camera_fps=k4a.FPS[f"FPS_{mode.fps}"],
            synchronized_images_only=False,  # depth is delivered even if its colour was lost
        )

    def _read_calibration(self, calibration: Any) -> None:
        """Use the parsed matrices: Orbbec's wrapper returns `calibration_raw` unterminated."""
        depth, colour = self.binding.CalibrationType.DEPTH, self.binding.CalibrationType.COLOR

        def read_camera(sensor: object, size: tuple[int, int]) -> Camera:
            (fx, _, cx), (_, fy, cy), _ = calibration.get_camera_matrix(sensor).tolist()
            distortion = tuple(calibration.get_distortion_coefficients(sensor).tolist())
            return Camera(*size, fx, fy, cx, cy, distortion)

        self._camera = read_camera(depth, _DEPTH_MODES[self.options.depth_mode].size)
        if self.options.colour:
            rotation, translation_m = calibration.get_extrinsic_parameters(depth, colour)
            colour_camera = read_camera(colour, _COLOUR_SIZE)
            self._registration = Registration(
                self._camera, colour_camera, 1000 * translation_m, rotation
            )
            # The first mapping builds the tables, which would otherwise delay the first frames.
            self._registration.map_pixels(np.zeros((self._camera.height, self._camera.width), "u2"))
