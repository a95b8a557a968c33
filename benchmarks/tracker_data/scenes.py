"""Random labelled training scenes: bodies and clutter in real or rendered rooms."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from depthact.core.frame import Camera, Frame, Image
from depthact.core.segmentation.background import NEARER
from depthact.core.segmentation.features import SceneImages
from depthact.core.segmentation.floor import fit_floor, render_floor_limit
from depthact.core.segmentation.geometry import Geometry, Plane, create_geometry
from depthact.core.segmentation.points import unproject_pixels
from depthact.core.segmentation.proposals import find_proposals
from depthact.core.tracking.resampling import FOCAL_PX

from .bodies import Body, create_figure, load_poses, load_real_bodies
from .canvas import EMPTY_MM, Array, Canvas, create_floor, create_rotation, transform_spheres
from .clutter import ObjectBuilder
from .degradation import degrade_depth, sample_noise_field
from .rooms import list_body_clips, list_recordings

MOVED_OBJECT = 255  # a label; people are 1, 2, ... and static surfaces are 0
_FRAMES_PER_SEQUENCE = 2  # from its start, where no training sequence has a person


class TrainingScene(NamedTuple):
    """`heads[label - 1]` is the centre of that person's head in the camera's axes."""

    images: SceneImages
    geometry: Geometry
    labels: Image
    heads: list[Array]


class SceneSampler:
    """Draws scenes from the training rooms and subjects in `data_directory`."""

    def __init__(self, data_directory: Path, rng: Generator) -> None:
        self._rng = rng
        self._poses = load_poses(data_directory, rng)
        self._bodies = load_real_bodies(list_body_clips(data_directory, held_out=False), rng)
        recordings = list_recordings(data_directory, held_out=False)
        frames = [f for r in recordings for f in r.read_frames()[:_FRAMES_PER_SEQUENCE]]
        self._rooms = [(frame, fit_floor(frame.depth_mm, frame.camera, 2)) for frame in frames]
        self._fragments = [s for room in self._rooms for s in _extract_fragments(*room, rng)]

    def sample_scene(self) -> TrainingScene:
        rng = self._rng
        canvas, has_floor, is_missing = self._create_room()
        for _ in range(rng.choice([0, 0, 0, 1, 2, 3, 5])):
            self._draw_object(canvas, self._sample_position(canvas, 1200))
        person_count = rng.choice([0, 1, 2, 3, 5], p=[0.1, 0.25, 0.25, 0.25, 0.15])
        heads: list[Array] = []
        position = None
        for label in range(1, person_count + 1):
            if position is not None and rng.random() < 0.45:
                position = position + self._sample_offset(400, 900)
            else:
                position = self._sample_position(canvas, 750)
            heads.append(canvas.to_camera(self._draw_person(canvas, position, label)))
        is_missing &= canvas.labels == 0
        for label, head in enumerate(heads, 1):
            self._add_dark_clothes(canvas, label, head, is_missing)
        depth_mm, labels = degrade_depth(canvas, is_missing, rng)
        states = self._sample_motion(depth_mm, labels, person_count)
        floor = None
        if has_floor and rng.random() < 0.75:
            floor = (*canvas.floor[:3], canvas.floor[3] + rng.normal(0, 15))
        images = SceneImages(depth_mm, states, render_floor_limit(floor, canvas.camera))
        labels[labels == MOVED_OBJECT] = 0
        return TrainingScene(images, create_geometry(canvas.camera, floor, 0), labels, heads)

    def _create_room(self) -> tuple[Canvas, bool, np.ndarray]:
        """A canvas with a room, whether its floor is the true one, and where it has no depth."""
        rng = self._rng
        height_mm = rng.uniform(500, 2500)
        tilt = np.degrees(np.arctan((height_mm - 1000) / 3000)) + rng.normal(0, 8)
        floor = create_floor(height_mm, tilt, rng.normal(0, 2))
        if rng.random() < 0.65:
            frame, fitted = self._rooms[rng.integers(len(self._rooms))]
            depth_mm, fitted = _warp_room(frame, fitted, rng)
            canvas = Canvas(frame.camera, fitted or floor)
            np.copyto(canvas.depth_mm, depth_mm, where=depth_mm > 0)
            return canvas, bool(fitted), depth_mm == 0
        canvas = Canvas(Camera.pinhole(320, 240, focal_px=rng.uniform(190, 320)), floor)
        if rng.random() < 0.94:
            canvas.draw_box((0, -500, 0), (4e4, 1000, 4e4), np.eye(3))
            rotation = create_rotation(rng.normal(0, 20))
            back_mm, side_mm = rng.uniform((2200, 1500), (7500, 4000))
            canvas.draw_box(rotation @ (0, 0, back_mm + 50), (4e4, 8000, 100), rotation)
            side_mm *= rng.choice([-1, 1])
            canvas.draw_box(rotation @ (side_mm, 0, 0), (100, 8000, 4e4), rotation)
        has_floor = bool((canvas.depth_mm < EMPTY_MM).any())
        return canvas, has_floor, np.zeros(canvas.depth_mm.shape, bool)

    def _sample_position(self, canvas: Canvas, min_z_mm: float) -> Array:
        """A point on the floor, in view and usually in front of what is already drawn."""
        rng, camera = self._rng, canvas.camera
        for _ in range(8):
            z_mm = rng.triangular(min_z_mm, 2600, 6300)
            position = np.array([rng.uniform(-1.05, 1.05) * camera.cx / camera.fx * z_mm, 0, z_mm])
            x, y, z = canvas.to_camera(position + np.array([0, 1200, 0]))
            row = int(np.clip(camera.cy + camera.fy * y / z, 0, camera.height - 1))
            column = int(np.clip(camera.cx + camera.fx * x / z, 0, camera.width - 1))
            if canvas.depth_mm[row, column] > z + 120:
                break
        return position

    def _sample_offset(self, min_mm: float, max_mm: float) -> Array:
        angle = self._rng.uniform(0, 2 * np.pi)
        return self._rng.uniform(min_mm, max_mm) * np.array([np.cos(angle), 0, np.sin(angle)])

    def _draw_object(self, canvas: Canvas, position: Array) -> None:
        rng = self._rng
        label = MOVED_OBJECT * (rng.random() < 0.4)
        if rng.random() < 0.5:
            spheres = self._fragments[rng.integers(len(self._fragments))] * rng.uniform(0.7, 1.5)
            axis_scales = rng.choice([-1, 1]) * rng.uniform(0.65, 1.1), rng.uniform(0.8, 1.1), 1
            rotation = create_rotation(rng.normal(0, 10), 0, rng.normal(0, 8)) * axis_scales
            offset = position + np.array([0, rng.exponential(250), 0])
            canvas.draw_spheres(transform_spheres(spheres, rotation, offset), label)
        else:
            ObjectBuilder(canvas, rng, position, rng.normal(0, 60), label).draw_random()

    def _draw_person(self, canvas: Canvas, position: Array, label: int) -> Array:
        """Draw a person with any furniture that they touch, and return their head's position."""
        rng = self._rng
        body: Body
        if rng.random() < 0.35:
            body = self._bodies[rng.integers(len(self._bodies))]
            yaw = np.degrees(np.arctan2(position[0], position[2])) + rng.normal(0, 12)
        else:
            body = create_figure(self._poses, rng)
            yaw = rng.uniform(0, 360) if rng.random() < 0.6 else rng.normal(0, 25)
        scale = rng.uniform(0.6, 0.88) if rng.random() < 0.15 else rng.uniform(0.88, 1.15)
        jump = np.array([0, rng.uniform(0, 400) * (rng.random() < 0.05), 0])
        body = body.transform(
            create_rotation(yaw) * (rng.choice([-1, 1]), 1, 1), position + jump, scale
        )
        canvas.draw_spheres(body.spheres, label)
        if body.is_seated:
            builder = ObjectBuilder(canvas, rng, position, yaw, 0)
            (builder.draw_sofa if rng.random() < 0.5 else builder.draw_chair)()
            if rng.random() < 0.4:
                table_position = position + create_rotation(yaw) @ (0, 0, -650)
                ObjectBuilder(canvas, rng, table_position, yaw, 0).draw_table()
        elif rng.random() < 0.35:
            self._draw_object(canvas, position + self._sample_offset(500, 1100))
        return body.head

    def _add_dark_clothes(
        self, canvas: Canvas, label: int, head: Array, is_missing: np.ndarray
    ) -> None:
        """Remove the depth of some people's hair, torso or legs, wholly or in patches."""
        rng = self._rng
        if rng.random() > 0.25:
            return
        rows, columns = np.nonzero(canvas.labels == label)
        z, camera = canvas.depth_mm[rows, columns], canvas.camera
        below_mm = (rows - camera.cy) / camera.fy * z - head[1]
        beside_mm = np.abs((columns - camera.cx) / camera.fx * z - head[0])
        top, bottom = [(-200, -50), (170, 720), (170, 720), (700, 1550)][rng.integers(4)]
        field = sample_noise_field(is_missing.shape, rng.choice([1, 4, 8]), rng)[rows, columns]
        is_dark = (below_mm > top) & (below_mm < bottom) & (beside_mm < rng.uniform(170, 500))
        is_missing[rows, columns] |= is_dark & (field > rng.uniform(-2.5, 0.5))

    def _sample_motion(self, depth_mm: np.ndarray, labels: Image, person_count: int) -> Image:
        """Background states in which each person is wholly, partly or not at all foreground."""
        rng = self._rng
        is_nearer = labels == MOVED_OBJECT
        for label in range(1, person_count + 1):
            mask, mode = labels == label, rng.random()
            if mode < 0.4:
                is_nearer |= mask
            elif mode < 0.58 and mask.any():  # only the limbs have left the first frame's outline
                columns = np.nonzero(mask)[1]
                half_px = rng.uniform(80, 260) * FOCAL_PX / max(np.median(depth_mm[mask]), 500)
                is_nearer |= mask & (abs(np.arange(mask.shape[1]) - np.median(columns)) > half_px)
            elif mode < 0.66:
                is_nearer |= mask & ~np.roll(mask, rng.integers(-25, 26), axis=1)
            elif mode < 0.72:
                is_nearer |= mask & (sample_noise_field(mask.shape, 16, rng) > rng.normal(0.5, 0.7))
        if rng.random() < 0.2:
            field = sample_noise_field(labels.shape, rng.choice([1, 4, 16]), rng)
            is_nearer |= field > rng.uniform(1, 2.5)
        return (NEARER * (is_nearer & (depth_mm > 0))).astype(np.uint8)


def _warp_room(frame: Frame, floor: Plane | None, rng: Generator) -> tuple[Array, Plane | None]:
    """A real room under a random linear map of space, which gives its furniture other shapes."""
    camera, scale = frame.camera, rng.uniform(0.8, 1.7)
    zoom = np.diag([rng.choice([-1, 1]), 1, 1] * np.exp([*rng.uniform(-0.1, 0.3, 2), 0]))
    matrix = scale * create_rotation(roll=rng.normal(0, 3)) @ zoom
    matrix[:2, 2] = scale * rng.normal(0, 0.04, 2)
    intrinsics = np.array([(camera.fx, 0, camera.cx), (0, camera.fy, camera.cy), (0, 0, 1)])
    pixel_map = (intrinsics @ matrix @ np.linalg.inv(intrinsics))[:2] / scale
    size = camera.width, camera.height
    depth_mm = cv2.warpAffine(frame.depth_mm, pixel_map, size, flags=cv2.INTER_NEAREST)
    if floor:
        normal = np.linalg.solve(matrix.T, floor[:3])
        a, b, c, d = (np.append(normal, floor[3]) / np.linalg.norm(normal)).tolist()
        floor = a, b, c, d
    return scale * depth_mm, floor


def _extract_fragments(frame: Frame, floor: Plane | None, rng: Generator) -> list[Array]:
    """The real surfaces around each proposal in an empty room, as spheres on the origin."""
    camera = frame.camera
    depth_mm = frame.depth_mm * (frame.depth_mm < render_floor_limit(floor, camera))
    canvas = Canvas(camera, floor or create_floor(1300, 10))
    points = unproject_pixels(depth_mm, np.flatnonzero(depth_mm), camera).T
    world = canvas.to_world(points)
    fragments = []
    for top in canvas.to_world(find_proposals(depth_mm, create_geometry(camera, floor, 0))[0]):
        offsets = world - top
        is_inside = np.hypot(offsets[:, 0], offsets[:, 2]) < rng.uniform(250, 600)
        is_inside &= offsets[:, 1] < 50
        if 400 < np.count_nonzero(is_inside) < 15000:
            spheres = np.column_stack([offsets[is_inside], 1.05 * points[is_inside, 2] / camera.fx])
            spheres[:, 1] -= min(spheres[:, 1].min(), -top[1] if floor else 0)
            fragments.append(spheres.astype(np.float32))
    return fragments
