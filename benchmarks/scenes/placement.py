"""Positions a performance in free space in a depth still of a real room.

Most stills show a small room from a camera that points at the floor, with no space for a whole
person. The camera is therefore rotated about its centre, and the room is stretched horizontally by
the smallest factor that gives enough space. The camera's height stays real, the floor stays level
and walls stay vertical. Surfaces at the still's border are extruded to fill the new view.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from depthact.core.frame import Camera, Frame
from depthact.core.segmentation.floor import fit_floor
from depthact.devices.sim import Mount
from depthact.devices.sim.mesh import Floats, build_rotation
from depthact.devices.sim.raster import ExactDepth

from ..tracker_data.rooms import list_recordings
from .office import DATA_DIRECTORY

CAMERA = Camera.pinhole(320, 240)

_STRETCH_FACTORS = (1.0, 1.25, 1.5, 1.75, 2.0, 2.5)
_ATTEMPTS_PER_FACTOR = 40
_MAX_STILL_TILT_DEGREES = 28.0  # a steeper still shows nothing above a desk
_FLOOR_NOISE = 2.0  # of inverse depth, in 1/km
_BORDER_PX = 8  # a still's outermost valid pixels are ragged
_POINT_COUNT = 3000
_CLEARANCE_MM = 300.0  # between the performer and the surfaces behind them
_MIN_OBSTACLE_HEIGHT_M = 0.15
_MAX_BLOCKED_FRACTION = 0.002


@dataclass(frozen=True, eq=False)
class RoomStill:
    """`floor` is (a, b, c, d): a point in camera axes is a x + b y + c z + d mm above the floor."""

    name: str
    frame: Frame
    floor: tuple[float, float, float, float]

    def render_depth(self, mount: Mount, stretch_factor: float) -> ExactDepth:
        """Return the room in `CAMERA`, with infinity where the still has no valid depth."""
        source, depth_mm, up = self.frame.camera, self.frame.depth_mm, np.array(self.floor[:3])
        right = np.array([1.0, 0, 0]) - up[0] * up
        right /= np.linalg.norm(right)
        room_to_source = np.column_stack([right, up, np.cross(up, right)])
        rays = _compute_room_rays(mount)
        x, y, z = np.moveaxis(rays * (1, stretch_factor, 1) @ room_to_source.T, -1, 0)
        left, top, width, height = cv2.boundingRect((depth_mm > 0).view(np.uint8))
        columns = np.clip(
            source.cx + source.fx * x / z, left + _BORDER_PX, left + width - _BORDER_PX
        )
        rows = np.clip(source.cy + source.fy * y / z, top + _BORDER_PX, top + height - _BORDER_PX)
        source_rays = np.dstack(
            [(columns - source.cx) / source.fx, (rows - source.cy) / source.fy, np.ones_like(z)]
        )
        sampled_mm = depth_mm[rows.round().astype(int), columns.round().astype(int)]
        distance_mm = stretch_factor * sampled_mm * (source_rays @ room_to_source[:, 2])
        floor_mm = 1000 * mount.height_m / np.maximum(-rays[..., 1], 1e-6)
        # Below the still's view there is floor. Elsewhere, the floor keeps its real holes.
        is_below = rows == top + height - _BORDER_PX
        room_mm = np.where(sampled_mm > 0, distance_mm / rays[..., 2], np.inf)
        return np.where(is_below, np.minimum(room_mm, floor_mm), room_mm).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Placement:
    """A room, its camera and a performer's position. `blocked_fraction` of them is not in view."""

    room_name: str
    stretch_factor: float
    room_mm: ExactDepth
    mount: Mount
    x_m: float
    distance_m: float
    turn_degrees: float
    blocked_fraction: float


@cache
def load_room_stills(*, held_out: bool) -> list[RoomStill]:
    """Return the stills in which the floor is visible."""
    stills = []
    for recording in list_recordings(DATA_DIRECTORY, held_out=held_out):
        if not recording.fps:
            [frame] = recording.read_frames()
            floor = fit_floor(frame.depth_mm, frame.camera, _FLOOR_NOISE)
            if floor and np.degrees(np.arcsin(-floor[2])) <= _MAX_STILL_TILT_DEGREES:
                stills.append(RoomStill(recording.path.stem, frame, floor))
    return stills


def find_placement(
    points_m: Floats, turn_degrees: float, stills: list[RoomStill], rng: Generator
) -> Placement:
    """Return a random placement in which `points_m` are in free space, or else the best one.

    `points_m` is (3, count): right, up and away from the performer's feet. `turn_degrees` is
    relative to the line to the camera.
    """
    points_m = rng.choice(points_m, _POINT_COUNT, axis=1)
    best = None
    for still in (stills[index] for index in rng.permutation(len(stills))):
        for stretch_factor in _STRETCH_FACTORS:
            mount = Mount(still.floor[3] / 1000, rng.uniform(0, 10))
            room_mm = still.render_depth(mount, stretch_factor)
            heights_m = mount.height_m + _compute_room_rays(mount)[..., 1] * room_mm / 1000
            obstacles_mm = np.where(heights_m > _MIN_OBSTACLE_HEIGHT_M, room_mm, np.inf)
            for x_m, distance_m in rng.uniform((-0.9, 2.4), (0.9, 3.9), (_ATTEMPTS_PER_FACTOR, 2)):
                turn = turn_degrees + np.degrees(np.arctan2(x_m, distance_m))
                room_points_m = build_rotation(yaw=turn) @ points_m + [[x_m], [0], [distance_m]]
                blocked = _measure_blocked_fraction(room_points_m, mount, obstacles_mm)
                if best is None or blocked < best.blocked_fraction:
                    position = x_m, distance_m, turn
                    best = Placement(still.name, stretch_factor, room_mm, mount, *position, blocked)
                if blocked <= _MAX_BLOCKED_FRACTION:
                    return best
    assert best is not None
    return best


def project_points(room_points_m: Floats, mount: Mount) -> tuple[Floats, Floats, Floats]:
    """Return the columns, rows and depths in millimetres of (3, count) points in `CAMERA`."""
    offsets_m = room_points_m - [[0], [mount.height_m], [0]]
    x, y, z = build_rotation(pitch=-mount.tilt_degrees) @ offsets_m
    return CAMERA.cx + CAMERA.fx * x / z, CAMERA.cy - CAMERA.fy * y / z, 1000 * z


def _measure_blocked_fraction(points_m: Floats, mount: Mount, obstacles_mm: ExactDepth) -> float:
    columns, rows, depths_mm = project_points(points_m, mount)
    is_in_view = (np.abs(columns - CAMERA.cx) < CAMERA.cx - 5) & (
        np.abs(rows - CAMERA.cy) < CAMERA.cy - 1
    )
    behind_mm = obstacles_mm[rows[is_in_view].astype(int), columns[is_in_view].astype(int)]
    return 1 - np.count_nonzero(behind_mm > depths_mm[is_in_view] + _CLEARANCE_MM) / len(rows)


def _compute_room_rays(mount: Mount) -> Floats:
    """Return (rows, columns, 3) directions in room axes, for a unit depth."""
    rows, columns = np.indices((CAMERA.height, CAMERA.width))
    x, y = (columns - CAMERA.cx) / CAMERA.fx, (CAMERA.cy - rows) / CAMERA.fy
    return np.dstack([x, y, np.ones_like(x)]) @ build_rotation(pitch=mount.tilt_degrees).T
