"""Retargeting of captured joint positions to the simulator's skeleton, by bone directions.

Joint arrays are (frames, 15, 3) in the body's axes: x to its right, y up and z forward.
"""

from dataclasses import dataclass

import numpy as np

from . import skeleton
from .mesh import Floats, normalize_vectors

HEAD, NECK, PELVIS = range(3)
LEFT_SHOULDER, LEFT_ELBOW, LEFT_HAND, RIGHT_SHOULDER, RIGHT_ELBOW, RIGHT_HAND = range(3, 9)
LEFT_HIP, LEFT_KNEE, LEFT_ANKLE, RIGHT_HIP, RIGHT_KNEE, RIGHT_ANKLE = range(9, 15)
_MIRRORED_JOINTS = [0, 1, 2, 6, 7, 8, 3, 4, 5, 12, 13, 14, 9, 10, 11]
_FORWARD = np.array([0.0, 0, 1])
_GROUNDED_PERCENTILE = 25  # even in a take of jumps, a quarter of the frames touch the floor


@dataclass(frozen=True)
class Build:
    """Factors on the default figure's thickness, head size and arm length."""

    trunk: float = 1.0
    limbs: float = 1.0
    head: float = 1.0
    arm_length: float = 1.0


def mirror_joints(joints: Floats) -> Floats:
    """Return the same motion with left and right exchanged."""
    return joints[:, _MIRRORED_JOINTS] * (-1.0, 1, 1)


def retarget_joints(joints: Floats, build: Build) -> Floats:
    """Return (frames, BONE_COUNT, 3, 4) bone transforms in metres, for a figure 1.75 m tall.

    Captured bone lengths jitter and differ between trackers, so only their directions are used.
    `joints` may have any unit. Its pelvis trajectory is scaled by the ratio of the leg lengths.
    """
    leg = np.diff(joints[:, RIGHT_HIP : RIGHT_ANKLE + 1], axis=1)
    scale = (skeleton.THIGH + skeleton.SHIN) / np.median(np.linalg.norm(leg, axis=2).sum(axis=1))
    right, left = (_retarget_right_side(scale * j, build) for j in (joints, mirror_joints(joints)))
    transforms = np.concatenate([right, skeleton.MIRROR @ left[:, 3:]], axis=1)
    lowest = transforms[:, :, 1, 3].min(axis=1)
    transforms[:, :, 1, 3] += skeleton.ANKLE_Y - np.percentile(lowest, _GROUNDED_PERCENTILE)
    return transforms


def _retarget_right_side(joints: Floats, build: Build) -> Floats:
    """Return the transforms of the spine and the right limbs, in the order of the skeleton."""

    def get_direction(parent: int, child: int) -> Floats:
        return normalize_vectors(joints[:, child] - joints[:, parent])

    spine, shoulder_line = get_direction(PELVIS, NECK), get_direction(LEFT_SHOULDER, RIGHT_SHOULDER)
    chest = _build_axes(spine, shoulder_line)
    # A Kinect's hips are close together, so the shoulders steady their direction.
    pelvis = _build_axes(
        spine + 0.3 * skeleton.UP, shoulder_line + get_direction(LEFT_HIP, RIGHT_HIP)
    )
    head = _build_axes(spine + get_direction(NECK, HEAD), shoulder_line)
    centre = joints[:, PELVIS]
    waist = centre + pelvis[..., 1] * (skeleton.WAIST_Y - skeleton.PELVIS_Y)
    neck = waist + chest[..., 1] * (skeleton.NECK_Y - skeleton.WAIST_Y)

    upper_aim = get_direction(RIGHT_SHOULDER, RIGHT_ELBOW)
    fore_aim = get_direction(RIGHT_ELBOW, RIGHT_HAND)
    elevation = np.maximum((upper_aim * spine).sum(axis=1, keepdims=True), 0)
    shoulder = waist + chest[..., 0] * skeleton.SHOULDER_X * build.trunk**0.5
    shoulder += spine * (skeleton.SHOULDER_Y - skeleton.WAIST_Y + 0.06 * elevation)
    elbow = shoulder + upper_aim * skeleton.UPPER_ARM * build.arm_length
    wrist = elbow + fore_aim * skeleton.FOREARM * build.arm_length
    knuckles = wrist + fore_aim * skeleton.PALM
    upper, fore = _aim_limb(upper_aim, chest), _aim_limb(fore_aim, chest)
    arm_scale = (build.limbs, build.arm_length, build.limbs)

    thigh_aim = get_direction(RIGHT_HIP, RIGHT_KNEE)
    shin_aim = get_direction(RIGHT_KNEE, RIGHT_ANKLE)
    hip = centre + pelvis[..., 0] * skeleton.HIP_X
    knee = hip + thigh_aim * skeleton.THIGH
    ankle = knee + shin_aim * skeleton.SHIN
    leg_scale = (build.limbs, 1, build.limbs)

    trunk_scale = (build.trunk**0.5, 1, build.trunk)
    axes, origins = zip(
        (pelvis * trunk_scale, centre),
        (chest * trunk_scale, waist),
        (head * build.head, neck),
        (upper * arm_scale, shoulder),
        (fore * arm_scale, elbow),
        (fore, wrist),
        (fore, knuckles),
        (fore, knuckles + fore_aim * skeleton.FINGER),
        (fore, wrist),
        (_aim_limb(thigh_aim, pelvis) * leg_scale, hip),
        (_aim_limb(shin_aim, pelvis) * leg_scale, knee),
        (_aim_limb(normalize_vectors(shin_aim - 0.5 * skeleton.UP), pelvis), ankle),
        strict=True,
    )
    return np.concatenate([np.stack(axes, axis=1), np.stack(origins, axis=1)[..., None]], axis=3)


def _build_axes(up: Floats, right: Floats) -> Floats:
    """Return (frames, 3, 3) orthonormal columns, with y along `up` and x nearest to `right`."""
    y = normalize_vectors(up)
    x = normalize_vectors(right - y * (right * y).sum(axis=1, keepdims=True))
    return np.stack([x, y, np.cross(x, y)], axis=2)


def _aim_limb(aim: Floats, parent: Floats) -> Floats:
    """Return the axes of a bone that hangs along `aim`.

    Joint positions do not determine its twist. It is transported from the forward direction of
    `parent`, which is singular only for a limb that points straight back.
    """
    local = np.einsum("fij,fi->fj", parent, aim)
    right = (1.0, 0, 0) - local[:, :1] / (1.001 + local[:, 2:]) * (local + _FORWARD)
    return _build_axes(-aim, np.einsum("fij,fj->fi", parent, right))
