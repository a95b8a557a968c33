"""Registration of a colour camera's image to a depth camera's pixels."""

from functools import cached_property
from typing import cast

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.frame import Camera, Depth, Image

_GRID_STEP_RADIANS = 1 / 96  # distortion varies slowly enough to be interpolated over this angle
_MAX_RAY_SLOPE = 1.7  # 60 degrees off axis, beyond which the lens model diverges
_NEAR_MM, _FAR_MM = 600, 3000  # the mapping is exact at these depths
_UNDISTORT_ITERATIONS = 30
_IDENTITY_ROTATION = (1, 0, 0, 0, 1, 0, 0, 0, 1)
# Indexed by depth. A pixel without depth is mapped as if it were at _FAR_MM.
_INVERSE_DEPTH_TABLE = (1 / np.r_[_FAR_MM, 1 : 2**16]).astype(np.float32)

CoordinateMap = NDArray[np.float32]


class Registration:
    """`rotation` (row-major) and `translation_mm` transform depth-camera to colour-camera points.

    For a small baseline, a pixel's position in the colour image is linear in its inverse depth, so
    a frame costs two multiplications per pixel with any lens distortion. Occlusion is not
    modelled: background that only the depth camera sees gets the colour of the occluding object.
    """

    def __init__(
        self,
        depth_camera: Camera,
        colour_camera: Camera,
        translation_mm: ArrayLike,
        rotation: ArrayLike = _IDENTITY_ROTATION,
    ):
        self.depth_camera, self.colour_camera = depth_camera, colour_camera
        self._translation_mm = np.array(translation_mm, float).reshape(3)
        self._rotation = np.array(rotation, float).reshape(3, 3)

    def map_pixels(self, depth_mm: Depth) -> tuple[CoordinateMap, CoordinateMap]:
        """Return the column and the row in the colour image of every depth pixel."""
        inverse_depth = _INVERSE_DEPTH_TABLE.take(depth_mm)
        column, row = (slope * inverse_depth + intercept for intercept, slope in self._coefficients)
        return column, row

    def warp_colour(self, depth_mm: Depth, image: Image) -> Image:
        """Resample `image` to the depth pixels. Pixels outside the colour camera's view are 0."""
        size = (self.colour_camera.width, self.colour_camera.height)
        if image.shape[1::-1] != size:
            image = cast(Image, cv2.resize(image, size, interpolation=cv2.INTER_AREA))
        return cast(Image, cv2.remap(image, *self.map_pixels(depth_mm), cv2.INTER_LINEAR))

    @cached_property
    def _coefficients(self) -> list[tuple[CoordinateMap, CoordinateMap]]:
        """For columns, then rows: the position at infinity, and its slope in inverse depth."""
        step = max(round(self.depth_camera.fx * _GRID_STEP_RADIANS), 1)
        height, width = self.depth_camera.height, self.depth_camera.width
        # The grid has a margin of one cell, because cv2.resize does not extrapolate.
        centres = (np.arange(-step, n + 2 * step, step) + (step - 1) / 2 for n in (width, height))
        pixels = np.stack(np.meshgrid(*centres), axis=-1)
        rays = _unproject_pixels(self.depth_camera, pixels.reshape(-1, 2)) @ self._rotation.T
        near_pixels, far_pixels = (
            _project_points(self.colour_camera, rays * z + self._translation_mm).reshape(
                pixels.shape
            )
            for z in (_NEAR_MM, _FAR_MM)
        )
        slope = (near_pixels - far_pixels) / (1 / _NEAR_MM - 1 / _FAR_MM)
        intercept = far_pixels - slope / _FAR_MM

        def upsample_grid(grid: NDArray) -> CoordinateMap:
            upsampled = cv2.resize(grid.astype(np.float32), None, fx=step, fy=step)
            return np.array(upsampled[step : step + height, step : step + width], np.float32)

        return [(upsample_grid(intercept[..., i]), upsample_grid(slope[..., i])) for i in (0, 1)]


def _project_points(camera: Camera, points: ArrayLike) -> NDArray[np.float64]:
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]], float)
    distortion = np.array(camera.distortion or (0.0,) * 4)
    pixels, _ = cv2.projectPoints(np.array(points), np.zeros(3), np.zeros(3), matrix, distortion)
    return np.asarray(pixels, np.float64).reshape(-1, 2)


def _unproject_pixels(camera: Camera, pixels: NDArray) -> NDArray[np.float64]:
    """Return each pixel's point at depth 1. OpenCV iterates too few times for a wide lens."""
    focal_px = (camera.fx, camera.fy)
    rays = np.ones((len(pixels), 3))
    rays[:, :2] = (pixels - (camera.cx, camera.cy)) / focal_px
    for _ in range(_UNDISTORT_ITERATIONS if camera.distortion else 0):
        rays[:, :2] += (pixels - _project_points(camera, rays)) / focal_px
        rays[:, :2] /= np.maximum(np.hypot(rays[:, :1], rays[:, 1:2]) / _MAX_RAY_SLOPE, 1)
    return rays
