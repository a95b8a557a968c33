"""The RealSense driver, on pyrealsense2."""

from contextlib import suppress
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.frame import Camera
from ..files.depth_units import convert_to_mm
from ..options import SourceOptions
from ..registration import Registration
from .device_types import REALSENSE
from .driver import POLL_TIMEOUT_MS, Driver, ImageCallback
from .messages import CameraError, FailureCause, FrameMessage

_FRAME_RATES = (30, 15)  # in order of preference; a USB 2 port lacks some modes at 30 fps
_CONTEXT_SETTINGS = '{"dds": {"enabled": false}}'  # never search the network for cameras


class RealSenseDriver(Driver):
    """Streams the camera's default resolutions, and depth alone if it has no usable colour mode."""

    device_type = REALSENSE
    _camera: Camera
    _registration: Registration
    _fps: float
    _unit_mm: float

    def __init__(self, options: SourceOptions):
        super().__init__(options)
        try:
            self._context = self.binding.context(_CONTEXT_SETTINGS)
            self._devices = self._context.query_devices()
        except RuntimeError as error:
            raise CameraError(FailureCause.START_FAILED, str(error)) from error

    def count_devices(self) -> int:
        return len(self._devices)

    def stream_images(
        self, on_depth: ImageCallback, on_colour: ImageCallback, stop_event: Event
    ) -> None:
        pipeline = self.binding.pipeline(self._context)
        try:
            pipeline.set_device(self._devices[self.options.device])
            self._read_calibration(pipeline.start(self._select_config(pipeline)))
        except RuntimeError as error:
            raise CameraError(FailureCause.START_FAILED, str(error)) from error
        previous_frame_number = None
        with suppress(RuntimeError):  # raised when the camera is disconnected
            while not stop_event.is_set():
                has_frames, frames = pipeline.try_wait_for_frames(POLL_TIMEOUT_MS)
                depth = frames.get_depth_frame() if has_frames else None
                # A frame set is delivered whenever either stream advances, so depth can repeat.
                if not depth or depth.frame_number == previous_frame_number:
                    continue
                previous_frame_number = depth.frame_number
                self._unit_mm = round(1000 * depth.get_units(), 6)
                if self.options.colour and (colour := frames.get_color_frame()):
                    # The two sensors' clocks can differ, and the frame set is already matched.
                    on_colour(depth.timestamp, np.array(colour.get_data()))
                on_depth(depth.timestamp, np.array(depth.get_data()))
        with suppress(RuntimeError):
            pipeline.stop()

    def convert_images(
        self, clock_ms: float, depth: NDArray, colour: NDArray | None
    ) -> FrameMessage:
        depth_mm = convert_to_mm(depth, self._unit_mm, mirrored=False)
        if colour is not None:
            colour = self._registration.warp_colour(depth_mm, colour)
        return FrameMessage(clock_ms, self._fps, self._camera, depth_mm, colour)

    def _select_config(self, pipeline: Any) -> Any:
        rs = self.binding
        for has_colour in (True, False) if self.options.colour else (False,):
            for fps in _FRAME_RATES:
                config = rs.config()
                config.enable_stream(rs.stream.depth, rs.format.z16, fps)
                if has_colour:
                    config.enable_stream(rs.stream.color, rs.format.rgb8, fps)
                if config.can_resolve(rs.pipeline_wrapper(pipeline)):
                    return config
        raise CameraError(FailureCause.START_FAILED, "it offers no 16-bit depth at 30 or 15 fps")

    def _read_calibration(self, pipeline_profile: Any) -> None:
        rs = self.binding
        profiles = {profile.stream_type(): profile for profile in pipeline_profile.get_streams()}
        depth = profiles[rs.stream.depth]
        self._camera, self._fps = self._read_camera(depth), float(depth.fps())
        if colour := profiles.get(rs.stream.color):
            extrinsics = depth.get_extrinsics_to(colour)
            self._registration = Registration(
                self._camera,
                self._read_camera(colour),
                1000 * np.array(extrinsics.translation),
                np.reshape(extrinsics.rotation, (3, 3), order="F"),
            )

    def _read_camera(self, stream_profile: Any) -> Camera:
        lens = stream_profile.as_video_stream_profile().intrinsics
        # Only this model matches OpenCV's. The coefficients of the others are small or zero.
        is_distorted = lens.model == self.binding.distortion.brown_conrady and any(lens.coeffs)
        distortion = tuple(lens.coeffs) if is_distorted else ()
        return Camera(lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy, distortion)
