"""Random bodies made of spheres: real cut-outs, and clothed figures in motion-capture poses."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from depthact.core.frame import Frame
from depthact.core.segmentation.points import unproject_pixels
from depthact.devices.factory import open_source

from .canvas import Array, create_capsule, create_rotation, transform_spheres

_HEAD, _NECK, _PELVIS = 0, 1, 2
_SHOULDERS, _HIPS = (3, 6), (9, 12)
_POSES_PER_FILE = 4000
_FRAMES_PER_CLIP = 10
_POSTURE_WEIGHTS = {"captured": 0.27, "walking": 0.31, "seated": 0.19, "bent": 0.1, "lying": 0.13}
_GESTURE_PROBABILITY, _KICK_PROBABILITY = 0.3, 0.12
_SOLE_MM = 50.0  # the data sets cut the soles off with the floor
_UP, _DOWN = np.array([0.0, 1, 0]), np.array([0.0, -1, 0])


class Body(NamedTuple):
    """Spheres that stand on the origin and face the camera, and the centre of the head."""

    spheres: Array
    head: Array
    is_seated: bool = False

    def transform(self, rotation: Array, offset: Array, scale: float = 1.0) -> "Body":
        spheres = transform_spheres(self.spheres * scale, rotation, offset)
        return self._replace(spheres=spheres, head=rotation @ self.head * scale + offset)


def load_poses(data_directory: Path, rng: Generator) -> Array:
    """An equal number of (15, 3) poses from each motion-capture set, turned to face -z.

    UTD-MHAD's skeletons are excluded, because they include the held-out subjects.
    """
    paths = [p for p in sorted(data_directory.glob("motion/*.npz")) if p.stem != "utd_mhad"]
    sets = [np.load(path)["joints_mm"] for path in paths]
    poses = np.concatenate([rng.choice(joints, _POSES_PER_FILE) for joints in sets])
    return poses * np.array([1.0, 1, -1])


def load_real_bodies(paths: Iterable[Path], rng: Generator) -> list[Body]:
    """A few random frames of each cut-out clip, excluding those with no clear head."""
    bodies = []
    for path in paths:
        frames = read_body_frames(path)
        indices = rng.integers(len(frames), size=_FRAMES_PER_CLIP)
        converted = convert_cut_outs([frames[0], *(frames[index] for index in indices)])
        bodies += [body for body in converted[1:] if abs(body.head[0]) < 200 < body.head[1] - 800]
    return bodies


def read_body_frames(path: Path) -> list[Frame]:
    with open_source(path) as source:
        return [frame for frame in source.frames() if np.count_nonzero(frame.depth_mm) > 500]


def convert_cut_outs(frames: list[Frame]) -> list[Body]:
    """Cut-out frames as one sphere per pixel, placed upright according to the first frame."""
    camera = frames[0].camera
    clouds = [unproject_pixels(f.depth_mm, np.flatnonzero(f.depth_mm), camera).T for f in frames]
    trunk = clouds[0][(np.abs(clouds[0] - np.median(clouds[0], axis=0)) < (250, 2000, 500)).all(1)]
    lean = np.clip(np.degrees(np.arctan(np.polyfit(trunk[:, 1], trunk[:, 2], 1)[0])), -15, 15)
    matrix = create_rotation(pitch=lean) * (1, -1, 1)
    trunk = trunk @ matrix.T
    origin = np.median(trunk, axis=0) + np.array([0, 0, 80])
    origin[1] = np.percentile(trunk[:, 1], 0.2) - _SOLE_MM
    bodies = []
    for frame, cloud in zip(frames, clouds, strict=True):
        pixel_mm = np.median(cloud[:, 2]) / camera.fx
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(115 / pixel_mm) | 1,) * 2)
        is_thick = cv2.erode((frame.depth_mm > 0).view(np.uint8), disc)[frame.depth_mm > 0] > 0
        points = cloud @ matrix.T - origin
        candidates = points[is_thick & (np.abs(points[:, 0]) < 220)]
        head = candidates[0] + (0, -40, 70) if len(candidates) else np.zeros(3)
        bodies.append(Body(np.column_stack([points, np.full(len(points), 1.05 * pixel_mm)]), head))
    return bodies


def create_figure(poses: Array, rng: Generator) -> Body:
    """A figure about 1.72 m tall that walks, sits, bends, lies or holds one of `poses`."""
    posture = rng.choice(list(_POSTURE_WEIGHTS), p=list(_POSTURE_WEIGHTS.values()))
    joints = poses[rng.integers(len(poses))]
    is_scripted = posture == "walking" or (posture != "captured" and rng.random() < 0.6)
    spine, neck, across, limbs = _sample_walk(rng) if is_scripted else _measure_directions(joints)
    if posture == "seated":
        spine = _normalize_vectors(_UP + rng.normal(0, (0.08, 0, 0.25)))
        across, neck = np.array([1.0, 0, 0]), _normalize_vectors(spine + rng.normal(0, 0.2, 3))
        limbs[2:] = np.array([(0, -0.1, -1), (0, -1, -0.1)]) + rng.normal(0, 0.17, (2, 2, 3))
        if is_scripted:
            limbs[:2, 1] = np.array([0, -0.2, -1]) + rng.normal(0, 0.35, (2, 3))
    for arm in limbs[:2] if rng.random() < _GESTURE_PROBABILITY else ():
        if rng.random() < 0.7:
            arm[0] = rng.normal((0, 0.2, -0.5), 0.8)
            arm[1] = _normalize_vectors(arm[0]) + rng.normal((0, 0.6, -0.2), 0.6)
    if posture == "captured" and rng.random() < _KICK_PROBABILITY:
        limbs[2] = rng.normal((0.3, -0.4, -0.5), 0.5) + rng.normal(0, 0.2, (2, 3))
    if posture == "bent":
        bend = create_rotation(pitch=-rng.uniform(25, 105))
        spine, neck = bend @ spine, bend @ neck
        limbs[2:, :, 2] += rng.exponential(0.3) * np.array([-1, 1])
    if posture == "lying" and rng.random() < 0.5:  # with the hips and knees flexed
        limbs[2:, :, 2] += rng.uniform(0, 1.2, (2, 1)) * np.array([-1, 0.7])
    body = _build_figure(spine, neck, across, _normalize_vectors(limbs), rng)
    if posture == "lying":
        rotation = create_rotation(pitch=rng.normal(90, 6)) @ create_rotation(rng.uniform(0, 360))
        body = body.transform(rotation, np.zeros(3))
        if rng.random() < 0.25:  # propped on an arm
            body = _raise_upper_body(body, rng.uniform(10, 60))
    lowest_mm = np.percentile(body.spheres[:, 1] - body.spheres[:, 3], 15 * (posture == "lying"))
    return body.transform(np.eye(3), -lowest_mm * _UP)._replace(is_seated=posture == "seated")


def _raise_upper_body(body: Body, degrees: float) -> Body:
    """Rotate the half of a lying body that has the head about its pelvis, which is the origin."""
    direction = _normalize_vectors(body.head * (1, 0, 1))
    rotation = Rotation.from_rotvec(degrees * np.cross(direction, _UP), degrees=True).as_matrix()
    spheres, is_upper = body.spheres.copy(), body.spheres[:, :3] @ direction > 0
    spheres[is_upper] = transform_spheres(spheres[is_upper], rotation, np.zeros(3))
    return Body(spheres, rotation @ body.head)


def _normalize_vectors(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def _measure_directions(joints: Array) -> tuple[Array, Array, Array, Array]:
    """The spine, neck and shoulder directions, and (4, 2, 3) for the arms' and legs' bones."""
    spine = _normalize_vectors(joints[_NECK] - joints[_PELVIS])
    neck = _normalize_vectors(_normalize_vectors(joints[_HEAD] - joints[_NECK]) + spine)
    limbs = np.array([np.diff(joints[root : root + 3], axis=0) for root in (*_SHOULDERS, *_HIPS)])
    return spine, neck, joints[_SHOULDERS[0]] - joints[_SHOULDERS[1]], _normalize_vectors(limbs)


def _sample_walk(rng: Generator) -> tuple[Array, Array, Array, Array]:
    """The directions of `_measure_directions` for a random phase of walking or standing."""
    swing = rng.uniform(-0.5, 0.5) * (rng.random() < 0.7)
    limbs = _DOWN + rng.normal(0, 0.04, (4, 2, 3))
    for index, side in enumerate((1, -1)):
        limbs[index] += (side * rng.uniform(0, 0.2), 0, side * swing)
        limbs[index, 1] += rng.exponential(0.5) * np.array([-0.4 * side, 0.5, -1])
        limbs[2 + index, :, 2] -= side * swing - np.array([0, rng.exponential(0.15)])
    spine = _normalize_vectors(_UP + rng.normal((0, 0, -0.06), (0.04, 0, 0.1)))
    neck = _normalize_vectors(spine + rng.normal((0, 0, -0.25), (0.12, 0, 0.3)))
    return spine, neck, np.array([1.0, 0, 0]), limbs


def _build_figure(spine: Array, neck: Array, across: Array, limbs: Array, rng: Generator) -> Body:
    across = _normalize_vectors(across - across @ spine * spine)
    forward = np.cross(spine, across)
    bulk = rng.uniform(0.85, 1.3)
    shoulder_mm, hip_mm = rng.uniform(150, 195), rng.uniform(65, 100)
    chest = spine * rng.uniform(460, 530)
    head_mm = rng.uniform(72, 98)
    head = chest + neck * (head_mm + rng.uniform(45, 110))
    parts = [
        create_capsule(head - 25 * neck + 15 * forward, head + 20 * neck, 0.85 * head_mm, head_mm),
        create_capsule(chest - 30 * spine, head, 55 * bulk, 48 * bulk),
    ]
    for fraction in (-1, 0, 1):
        top = chest - 95 * spine + fraction * 0.45 * shoulder_mm * across
        radii = 110 * bulk, rng.uniform(100, 112) * bulk
        parts.append(create_capsule(fraction * 0.8 * hip_mm * across, top, *radii))
    for index, side in enumerate((1, -1)):
        shoulder = chest + side * shoulder_mm * across - rng.uniform(40, 75) * spine
        parts.append(create_capsule(chest - 10 * spine, shoulder, 58 * bulk, 55 * bulk))
        elbow = shoulder + 290 * limbs[index, 0]
        wrist = elbow + 260 * limbs[index, 1]
        hip = side * hip_mm * across - 30 * spine
        knee = hip + 420 * limbs[2 + index, 0]
        ankle = knee + 420 * limbs[2 + index, 1]
        parts += [
            create_capsule(shoulder, elbow, 54 * bulk, 44 * bulk),
            create_capsule(elbow, wrist, 43 * bulk, 30 * bulk),
            create_capsule(wrist, wrist + 130 * limbs[index, 1], 38, 30),
            create_capsule(hip, knee, 88 * bulk, 62 * bulk),
            create_capsule(knee, ankle, 62 * bulk, 45 * bulk),
            create_capsule(ankle - 25 * spine, ankle - 35 * spine + 150 * forward, 45, 36),
        ]
        if rng.random() < 0.2:  # long hair or a hood
            offset = side * 35 * across - 35 * forward
            parts.append(create_capsule(head + offset, chest + offset, 70, rng.uniform(50, 90)))
    if rng.random() < 0.15:  # a skirt or a long coat
        hem = limbs[2:, 0].mean(axis=0) * rng.uniform(250, 600)
        for offset in (-60 * across, 60 * across):
            parts.append(create_capsule(offset, hem + offset, 110 * bulk, rng.uniform(120, 170)))
    if rng.random() < 0.1:  # a backpack
        parts.append(
            create_capsule(0.4 * chest - 160 * forward, 0.7 * chest - 150 * forward, 135, 125)
        )
    return Body(np.concatenate(parts), head)
