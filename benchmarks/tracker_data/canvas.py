"""A depth buffer into which spheres and boxes are ray-cast.

World axes are in millimetres: x right, y up from the floor and z away from the camera.
"""

from math import cos, dist, radians, sin, sqrt

import numpy as np
from numpy.typing import ArrayLike, NDArray

from depthact.core.frame import Camera, Image
from depthact.core.jit import jit_kernel
from depthact.core.segmentation.geometry import Floats, Plane

Array = NDArray[np.float64]

EMPTY_MM = 1e5
_MIN_DEPTH_MM = 350.0


def create_rotation(yaw: float = 0, pitch: float = 0, roll: float = 0) -> Array:
    """Rotate about z by `roll`, then about x by `pitch`, then about y by `yaw`, in degrees."""
    (cy, sy), (cx, sx), (cz, sz) = ((cos(radians(a)), sin(radians(a))) for a in (yaw, pitch, roll))
    about_y = np.array([(cy, 0, sy), (0, 1, 0), (-sy, 0, cy)])
    return about_y @ [(1, 0, 0), (0, cx, -sx), (0, sx, cx)] @ [(cz, -sz, 0), (sz, cz, 0), (0, 0, 1)]


def create_floor(height_mm: float, tilt_degrees: float, roll_degrees: float = 0) -> Plane:
    """The floor as seen by a camera at `height_mm`. A positive tilt looks down."""
    tilt, roll = np.radians([tilt_degrees, roll_degrees])
    return np.sin(roll) * np.cos(tilt), -np.cos(roll) * np.cos(tilt), -np.sin(tilt), height_mm


def create_capsule(
    start: ArrayLike, end: ArrayLike, start_radius: float, end_radius: float
) -> Array:
    """Overlapping spheres from `start` to `end`, as rows of (x, y, z, radius)."""
    first, last = np.empty((2, 4))
    first[:3], first[3], last[:3], last[3] = start, start_radius, end, end_radius
    count = int(dist(first, last) / (0.3 * (start_radius + end_radius))) + 2
    return first + np.arange(count)[:, None] / (count - 1) * (last - first)


def transform_spheres(spheres: Array, rotation: Array, offset: ArrayLike) -> Array:
    return np.column_stack([spheres[:, :3] @ rotation.T + offset, spheres[:, 3]])


class Canvas:
    """`depth_mm` is `EMPTY_MM` where nothing is drawn. `labels` is each pixel's nearest object."""

    def __init__(self, camera: Camera, floor: Plane) -> None:
        self.camera, self.floor = camera, floor
        self.depth_mm: Floats = np.full((camera.height, camera.width), EMPTY_MM, np.float32)
        self.labels: Image = np.zeros(self.depth_mm.shape, np.uint8)
        up = np.array(floor[:3])
        right = np.array([1.0, 0, 0]) - up[0] * up
        right /= np.linalg.norm(right)
        self._axes = np.array([right, up, np.cross(up, right)])
        self._optics = np.array([camera.fx, camera.fy, camera.cx, camera.cy])

    def to_camera(self, points: Array) -> Array:
        return (points - (0, self.floor[3], 0)) @ self._axes

    def to_world(self, points: Array) -> Array:
        return points @ self._axes.T + (0, self.floor[3], 0)

    def draw_spheres(self, spheres: Array, label: int = 0) -> None:
        centres, radii = self.to_camera(spheres[:, :3]), spheres[:, 3].copy()
        _draw_spheres(centres, radii, self._optics, label, self.depth_mm, self.labels)

    def draw_box(self, centre: ArrayLike, size: ArrayLike, rotation: Array, label: int = 0) -> None:
        axes = rotation.T @ self._axes
        box = self.to_camera(np.asarray(centre, float)), np.asarray(size, float) / 2, axes
        _draw_box(*box, self._optics, label, self.depth_mm, self.labels)


@jit_kernel
def _draw_spheres(
    centres: Array, radii: Array, optics: Array, label: int, depth: Floats, labels: Image
) -> None:
    fx, fy, cx, cy = optics
    for index in range(len(radii)):
        x, y, z = centres[index]
        if z - radii[index] < _MIN_DEPTH_MM:
            continue
        u, v, radius = cx + fx * x / z, cy + fy * y / z, radii[index] * fx / z
        for row in range(max(int(v - radius), 0), min(int(v + radius) + 1, depth.shape[0])):
            for column in range(max(int(u - radius), 0), min(int(u + radius) + 1, depth.shape[1])):
                remainder = radius**2 - (row - v) ** 2 - (column - u) ** 2
                if remainder > 0:
                    value = z - sqrt(remainder) * z / fx
                    if value < depth[row, column]:
                        depth[row, column], labels[row, column] = value, label


@jit_kernel
def _draw_box(
    centre: Array, half: Array, axes: Array, optics: Array, label: int, depth: Floats, labels: Image
) -> None:
    """Intersect each ray with the three slabs of the box, whose directions are rows of `axes`."""
    fx, fy, cx, cy = optics
    top, bottom, left, right = 0, depth.shape[0], 0, depth.shape[1]
    radius = sqrt(half[0] ** 2 + half[1] ** 2 + half[2] ** 2)
    if centre[2] > 2 * radius:
        u, v = cx + fx * centre[0] / centre[2], cy + fy * centre[1] / centre[2]
        extent = 1.3 * radius * fx / (centre[2] - radius)
        top, bottom = max(int(v - extent), 0), min(int(v + extent) + 1, bottom)
        left, right = max(int(u - extent), 0), min(int(u + extent) + 1, right)
    for row in range(top, bottom):
        y = (row - cy) / fy
        for column in range(left, right):
            x, entry, leave = (column - cx) / fx, -1e9, 1e9
            for axis in range(3):
                a, b, c = axes[axis, 0], axes[axis, 1], axes[axis, 2]
                scale = 1 / (a * x + b * y + c + 1e-9)
                middle = (a * centre[0] + b * centre[1] + c * centre[2]) * scale
                entry = max(entry, middle - half[axis] * abs(scale))
                leave = min(leave, middle + half[axis] * abs(scale))
            if _MIN_DEPTH_MM < entry < min(leave, depth[row, column]):
                depth[row, column], labels[row, column] = entry, label
