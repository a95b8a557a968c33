"""Frames and camera intrinsics.

Images are never mirrored: a person who faces the camera has their right hand on the left of the
image. Camera axes follow OpenCV: x is right, y is down and z is away from the camera.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Depth = NDArray[np.uint16]
Image = NDArray[np.uint8]

KINECT_FOCAL_PX = 575.8  # of a Kinect v1's depth camera, at 640x480


@dataclass(frozen=True)
class Camera:
    """The intrinsics of a depth image, in pixels.

    `distortion` holds OpenCV's coefficients (k1, k2, p1, p2, k3, k4, k5, k6), and is empty for a
    pinhole. `cut_out` means that the background has already been removed from the images.
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    cut_out: bool = False

    @classmethod
    def pinhole(
        cls, width: int, height: int, *, focal_px: float | None = None, cut_out: bool = False
    ) -> "Camera":
        """Return a centred pinhole camera, by default with a Kinect v1's field of view."""
        focal = KINECT_FOCAL_PX * width / 640 if focal_px is None else focal_px
        return cls(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2, (), cut_out)


@dataclass(frozen=True, eq=False)
class Frame:
    """One captured frame. Its arrays are C-contiguous and must not be modified.

    `depth_mm` is (rows, columns), with 0 for an invalid depth value. `time_ms` counts from the
    first frame of the source. `colour` is RGB, (rows, columns, 3), registered to the depth image.
    """

    depth_mm: Depth
    time_ms: int
    camera: Camera
    colour: Image | None = None
