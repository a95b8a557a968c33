"""Renders retargeted motion directly as observations, with no room and no tracker."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from ...core.frame import Camera
from ...core.tracking.observation import Observation
from .body_mesh import skin_body_mesh, skin_coarse_mesh
from .clothing import render_hole_mask
from .mesh import Floats
from .options import Mount, Person
from .raster import render_mesh
from .sensor import DEFAULT_SENSOR, Sensor, add_noise

# The tracker's working resolution, with a view so wide that a figure stays in it.
WIDE_CAMERA = Camera.pinhole(800, 560, focal_px=285.0)
_PADDING_PX = 6  # for contour noise, and for a structured-light sensor's invalid columns
_MIN_PIXELS = 100
_MIN_OCCLUSION_M = 0.2  # the tracker reports cut feet above ankle height


@dataclass(frozen=True)
class CaptureView:
    """A figure, and the camera that sees it.

    Everything below `min_height_m` is removed, as by the floor or by an object in front.
    """

    person: Person = field(default_factory=Person)
    mount: Mount = field(default_factory=Mount)
    sensor: Sensor = DEFAULT_SENSOR
    min_height_m: float = 0.03
    seed: int = 0

    def render_observation(self, bone_transforms: Floats, index: int) -> Observation | None:
        """Return the noisy frame `index` of one pose, or None if the figure is not visible."""
        camera = WIDE_CAMERA
        patch = render_mesh(skin_coarse_mesh(bone_transforms, self.person), self.mount, camera)
        top, left = (axis.start for axis in patch.box)
        tilt = np.radians(self.mount.tilt_degrees)
        floor_mm = (0.0, -np.cos(tilt), -np.sin(tilt), 1000 * self.mount.height_m)
        slopes = (np.arange(top, top + len(patch.depth_mm)) - camera.cy) / camera.fy
        heights_mm = patch.depth_mm * (floor_mm[1] * slopes[:, None] + floor_mm[2]) + floor_mm[3]
        is_visible = heights_mm > 1000 * self.min_height_m
        if clothing := self.person.dark_clothing:
            mesh = skin_body_mesh(bone_transforms, self.person)
            holes = render_hole_mask(
                mesh, clothing, self.mount, camera, index=index, seed=self.seed
            )
            is_visible &= ~holes[patch.box]
        exact_mm = np.pad(patch.depth_mm * is_visible, _PADDING_PX)
        depth_mm = add_noise(
            exact_mm, index, seed=self.seed, sensor=self.sensor, focal_px=camera.fx
        )
        if cv2.countNonZero(depth_mm) < _MIN_PIXELS:
            return None
        column, row, width, height = cv2.boundingRect((depth_mm > 0).view(np.uint8))
        return Observation(
            depth_mm[row : row + height, column : column + width].copy(),
            top + row - _PADDING_PX,
            left + column - _PADDING_PX,
            camera,
            feet_cut=self.min_height_m > _MIN_OCCLUSION_M,
            floor_mm=floor_mm,
        )
