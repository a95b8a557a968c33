"""Pixels as points in the camera's axes."""

import numpy as np
from numpy.typing import NDArray

from ..frame import Camera, Depth
from .geometry import Pixels


def unproject_pixels(
    depth_mm: Depth, pixels: Pixels | list[int], camera: Camera
) -> NDArray[np.float64]:
    """The x, y and z of `pixels`, with shape (3, pixels)."""
    rows, columns = np.divmod(pixels, camera.width)
    z = depth_mm.take(pixels)
    return np.array([(columns - camera.cx) / camera.fx * z, (rows - camera.cy) / camera.fy * z, z])
