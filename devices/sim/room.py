"""A furnished room. The furniture is more than 4.1 m from the camera, behind the performer."""

from collections.abc import Iterator
from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator

from ...core.frame import Camera, Image
from . import furniture
from .mesh import Floats, Mesh, build_box, build_rectangle, build_rotation, join_meshes
from .options import DEFAULT_MOUNT, Mount
from .raster import CAMERA, ExactDepth, render_mesh, to_full_depth

HEIGHT_M = 2.7
PLANK_WIDTH_M = 0.18
WALL_COLOURS = [(206, 214, 212), (224, 214, 198), (196, 206, 220)]
WHITE = (240, 238, 232)
CEILING_COLOUR = (340, 340, 335)  # above 255, because the ceiling receives only ambient light


@lru_cache(maxsize=8)
def room_depth(mount: Mount = DEFAULT_MOUNT, seed: int = 0) -> ExactDepth:
    """Return the empty room's exact depth: read-only, 480x640 mm. `seed` selects the layout."""
    depth_mm = to_full_depth(render_mesh(_build_room(seed), mount))
    depth_mm.flags.writeable = False
    return depth_mm


def render_room_colour(mount: Mount, seed: int) -> Image:
    """Return the empty room's RGB image, registered to its depth."""
    supersampling_camera = Camera.pinhole(2 * CAMERA.width, 2 * CAMERA.height)
    image = render_mesh(_build_room(seed), mount, supersampling_camera, colour=True).colour
    size = (CAMERA.width, CAMERA.height)
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)


@lru_cache(maxsize=2)
def _build_room(seed: int) -> Mesh:
    rng = np.random.default_rng(seed)
    back_wall_m, half_width_m = rng.uniform(5.2, 5.5), rng.uniform(2.65, 2.85)
    side = 1 if seed % 2 == 0 else -1

    def position_furniture(mesh: Mesh, x: float, wall_distance_m: float, yaw: float = 0) -> Mesh:
        offset = (side * x + rng.uniform(-0.06, 0.06), 0, back_wall_m - wall_distance_m)
        return mesh.apply_transform(offset, build_rotation(yaw=side * yaw))

    furniture_meshes = [
        position_furniture(furniture.build_sofa(rng), -1.15, 0.5),
        position_furniture(furniture.build_lamp(), -2.38, 0.4),
        position_furniture(furniture.build_shelf(rng), 1.0, 0.18),
        position_furniture(furniture.build_table(), 2.12, 0.45),
        position_furniture(furniture.build_chair(), 1.72, 0.8, rng.uniform(-60, -20)),
    ]
    planes = join_meshes(_iter_room_planes(rng, back_wall_m, half_width_m))
    occlusion = np.prod(
        [_compute_ambient_occlusion(planes.points, mesh) for mesh in furniture_meshes], axis=0
    )
    x, y, z = planes.points.T
    plane_distances = np.array([half_width_m - abs(x), y, HEIGHT_M - y, back_wall_m - z])
    corner_occlusion = 1 - 0.14 * (np.exp(-abs(plane_distances) / 0.3).sum(0) - 1)
    planes = planes._replace(colours=planes.colours * (occlusion * corner_occlusion)[:, None])
    skirting = build_box((0, 0, back_wall_m), (2 * half_width_m, 0.09, 0.03), WHITE)
    wall_art = [position_furniture(furniture.build_wall_art(rng), x, 0.015) for x in (-1.55, -0.8)]
    return join_meshes([planes, skirting, *wall_art, *furniture_meshes])


def _iter_room_planes(rng: Generator, back_wall_m: float, half_width_m: float) -> Iterator[Mesh]:
    wall_colour = WALL_COLOURS[rng.integers(len(WALL_COLOURS))]
    up, across, along = (0, HEIGHT_M, 0), (2 * half_width_m, 0, 0), (0, 0, back_wall_m)
    yield build_rectangle((-half_width_m, 0, back_wall_m), up, across, wall_colour)
    yield build_rectangle((-half_width_m, 0, 0), up, along, wall_colour)
    yield build_rectangle((half_width_m, 0, 0), along, up, wall_colour)
    yield build_rectangle((-half_width_m, HEIGHT_M, 0), across, along, CEILING_COLOUR)
    for x in np.arange(-half_width_m, half_width_m, PLANK_WIDTH_M):
        joints = [0, *(np.arange(1, 4) * back_wall_m / 4 + rng.uniform(-0.6, 0.6)), back_wall_m]
        for plank_start, length in zip(joints, np.diff(joints), strict=False):
            plank_colour = np.array([186, 150, 112]) * rng.uniform(0.92, 1.06)
            yield build_rectangle(
                (x, 0, plank_start), (0, 0, length), (PLANK_WIDTH_M, 0, 0), plank_colour
            )


def _compute_ambient_occlusion(points: Floats, mesh: Mesh) -> Floats:
    """Return the fraction of light that reaches each of `points` near `mesh`."""
    low, high = mesh.points.min(0), mesh.points.max(0)
    distance = np.linalg.norm(points - points.clip(low, high), axis=1)
    strength = min(0.5, 0.4 * (high[0] - low[0]) ** 2)
    return 1 - strength * np.exp(-distance / 0.16)
