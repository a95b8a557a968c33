"""Camera geometry in the form that the numba kernels use. Axes: x right, y down, z away."""

from math import sqrt
from typing import NamedTuple

import numpy as np
from numba import extending
from numpy.typing import NDArray

from ..frame import Camera

Floats = NDArray[np.float32]
Pixels = NDArray[np.intp]
"""Indices into a flattened image."""

Point = tuple[float, float, float]
"""The x, y and z of a point in millimetres."""

Plane = tuple[float, float, float, float]
"""(a, b, c, d), such that a point's height above the plane is a x + b y + c z + d millimetres."""

MIN_STEP_MM = np.float32(50)  # covers surfaces that slope away from the camera
_MIN_STEP_PER_KM = 6.4  # slightly more than two disparity steps of a Kinect v1
_STEP_DEVIATIONS = 4.5


class Geometry(NamedTuple):
    """A pinhole camera, its pose above the floor and its depth continuity threshold.

    `up_x`, `up_y` and `up_z` are the floor's unit normal. Without a floor the camera is assumed to
    be level and `camera_height_mm` is 0. `step_per_mm` is the coefficient of z squared in
    `compute_max_step`.
    """

    fx: float
    fy: float
    cx: float
    cy: float
    up_x: float
    up_y: float
    up_z: float
    camera_height_mm: float
    step_per_mm: float


def create_geometry(camera: Camera, floor: Plane | None, spatial_noise: float) -> Geometry:
    """`spatial_noise` is the result of `estimate_spatial_noise`."""
    step_per_mm = max(_MIN_STEP_PER_KM, _STEP_DEVIATIONS * spatial_noise) / 1e6
    values = camera.fx, camera.fy, camera.cx, camera.cy, *(floor or (0, -1, 0, 0)), step_per_mm
    return Geometry(*map(float, values))


@extending.register_jitable
def compute_max_step(z_mm: np.float32, step_per_mm: np.float32) -> np.float32:
    """The largest depth difference between adjacent pixels of one surface at `z_mm`."""
    return MIN_STEP_MM + step_per_mm * z_mm * z_mm


@extending.register_jitable
def unproject_pixel(row: float, column: float, z_mm: float, geometry: Geometry) -> Point:
    x_mm = (column - geometry.cx) / geometry.fx * z_mm
    return x_mm, (row - geometry.cy) / geometry.fy * z_mm, z_mm


@extending.register_jitable
def compute_height(point: Point, geometry: Geometry) -> float:
    """Millimetres above the floor, or above the camera if the floor is unknown."""
    x, y, z = point
    return x * geometry.up_x + y * geometry.up_y + z * geometry.up_z + geometry.camera_height_mm


@extending.register_jitable
def compute_ground_distance(first: Point, second: Point, geometry: Geometry) -> float:
    """The distance between two points, measured parallel to the floor."""
    x, y, z = first[0] - second[0], first[1] - second[1], first[2] - second[2]
    vertical = x * geometry.up_x + y * geometry.up_y + z * geometry.up_z
    return sqrt(max(x * x + y * y + z * z - vertical * vertical, 0.0))
