"""The region of the room in which people are recognised."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..frame import Camera, Depth
from .floor_coordinates import FloorPlane, compute_floor_axes, convert_to_floor_coordinates

MAX_EXTENT_MM = 8000.0  # the range of the supported cameras


@dataclass(frozen=True)
class Zone:
    """The region that must contain a person's trunk; their limbs may leave it.

    `near_mm` and `far_mm` limit z, and `left_mm` and `right_mm` limit x, in floor coordinates.
    `left` and `right` are further limits, as fractions of the image's width.
    """

    near_mm: float = 0.0
    far_mm: float = MAX_EXTENT_MM
    left: float = 0.0
    right: float = 1.0
    left_mm: float = -MAX_EXTENT_MM
    right_mm: float = MAX_EXTENT_MM

    def contains_trunk(
        self, centre_mm: tuple[float, float, float], camera: Camera, floor_mm: FloorPlane | None
    ) -> bool:
        """Return whether the zone contains the point `centre_mm`, which is in camera axes."""
        width_fraction = (camera.cx + camera.fx * centre_mm[0] / centre_mm[2]) / camera.width
        x_mm, _, z_mm = convert_to_floor_coordinates(centre_mm, floor_mm).tolist()
        return (
            self.near_mm <= z_mm <= self.far_mm
            and self.left_mm <= x_mm <= self.right_mm
            and self.left <= width_fraction <= self.right
        )

    def render_outside_mask(
        self, depth_mm: Depth, camera: Camera, floor_mm: FloorPlane | None
    ) -> NDArray[np.bool_]:
        """Return the pixels of `depth_mm` that are outside the zone, ignoring lens distortion."""
        x_mm, z_mm = _compute_floor_rays(camera, floor_mm) * depth_mm
        width_fractions = np.linspace(0, 1, camera.width)
        is_outside = (z_mm < self.near_mm) | (z_mm > self.far_mm)
        is_outside |= (x_mm < self.left_mm) | (x_mm > self.right_mm)
        return is_outside | (width_fractions < self.left) | (width_fractions > self.right)


@lru_cache(maxsize=1)
def _compute_floor_rays(camera: Camera, floor_mm: FloorPlane | None) -> NDArray[np.float32]:
    """Return each pixel's floor x and z per millimetre of depth, as (2, rows, columns)."""
    rows, columns = np.indices((camera.height, camera.width))
    rays = (columns - camera.cx) / camera.fx, (rows - camera.cy) / camera.fy, np.ones(rows.shape)
    return np.tensordot(compute_floor_axes(floor_mm)[::2], rays, 1).astype(np.float32)
