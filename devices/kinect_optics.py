"""Kinect v1 optics, disparity and clock, shared by its driver and the fakenect reader."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
from numpy.typing import NDArray

from ..core.frame import Camera, Depth
from .registration import Registration

WIDTH, HEIGHT = 640, 480
FPS = 30.0
TICKS_PER_MS = 60_000
NO_DISPARITY = 2047
DEPTH_TO_COLOUR_MM = (-24.0, 0.0, 0.0)  # the colour camera is to the right of the depth camera
_MAX_DEPTH_MM = 10_000
# The pinhole fitted to one device's factory registration. A centred pinhole is 26 rows off.
_COLOUR_CAMERA = Camera(WIDTH, HEIGHT, 533, 533, 321, 266)


@dataclass(frozen=True)
class KinectOptics:
    """The constants of one device. The defaults are nominal; devices differ by about 1%."""

    emitter_cm: float = 7.5
    reference_cm: float = 120.0
    pixel_size: float = 0.1042
    shift: float = 200.0

    @cached_property
    def camera(self) -> Camera:
        # The pixel size is that of the sensor, which has twice the image's columns.
        return Camera.pinhole(WIDTH, HEIGHT, focal_px=self.reference_cm / (2 * self.pixel_size))

    @cached_property
    def registration(self) -> Registration:
        return Registration(self.camera, _COLOUR_CAMERA, DEPTH_TO_COLOUR_MM)

    @cached_property
    def _table_mm(self) -> Depth:
        offset_cm = (np.arange(NO_DISPARITY + 1) / 4 - self.shift - 0.375) * self.pixel_size
        with np.errstate(divide="ignore"):
            depth_mm = 10 * self.reference_cm * self.emitter_cm / (self.emitter_cm - offset_cm)
        depth_mm[NO_DISPARITY] = 0
        return np.where((depth_mm > 0) & (depth_mm < _MAX_DEPTH_MM), depth_mm, 0).astype(np.uint16)

    def disparity_to_mm(self, disparity: NDArray[np.uint16]) -> Depth:
        return cast(Depth, self._table_mm.take(disparity, mode="clip"))


def subtract_ticks(earlier: int, later: int) -> int:
    """Return `later - earlier`, signed, on the 32-bit clock that wraps every 71.6 s."""
    return (later - earlier + 2**31) % 2**32 - 2**31
