"""Poses, and the inverse kinematics that converts a pose to bone transforms.

Lengths are metres on a body 1.75 m tall. The body's axes are x to its right, y up and z forward,
except that a limb's x points outwards, so that the same values apply to either side.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .mesh import Floats, build_rotation, normalize_vectors

STATURE_M = 1.75
PELVIS_Y, WAIST_Y, SHOULDER_Y, NECK_Y, ANKLE_Y = 0.92, 1.08, 1.41, 1.52, 0.08
SHOULDER_X, HIP_X, ANKLE_X = 0.185, 0.088, 0.115
UPPER_ARM, FOREARM, THIGH, SHIN = 0.3, 0.26, 0.425, 0.418
PALM, FINGER = 0.092, 0.046
PELVIS, CHEST, HEAD = range(3)
LIMB_BONES = ("upper_arm", "forearm", "palm", "fingers", "tips", "thumb", "thigh", "shin", "foot")
BONE_COUNT = 3 + 2 * len(LIMB_BONES)
MIRROR = np.diag([-1.0, 1, 1])
UP = np.array([0.0, 1, 0])

Vector3 = Sequence[float] | Floats


class Pose(NamedTuple):
    """A body configuration. The default is the rest pose: standing, with the arms relaxed.

    `hips` and the feet are offsets from the rest pose, and a hand is the wrist's position relative
    to its shoulder, all in metres. Unreachable targets are clamped to the limb's length.

    The other fields are degrees. `trunk` and `head` are (forward bend, lean to the right, turn to
    the right). An arm is (outward elbow lift, wrist extension, palm rotation from facing inwards
    to facing down). Fingers are the flexion of (the knuckles, the middle joints, the thumb).
    """

    hips: Vector3 = (0, 0, 0)
    trunk: Vector3 = (0, 0, 0)
    head: Vector3 = (0, 0, 0)
    right_hand: Vector3 = (0.055, -0.547, 0.045)
    right_arm: Vector3 = (20, 0, 0)
    right_fingers: Vector3 = (22, 30, 15)
    right_foot: Vector3 = (0, 0, 0)
    left_hand: Vector3 = right_hand
    left_arm: Vector3 = right_arm
    left_fingers: Vector3 = right_fingers
    left_foot: Vector3 = right_foot

    def to_mirrored(self) -> "Pose":
        """Return the pose with left and right exchanged."""
        hips, trunk, head = np.array(self[:3]) * [(-1, 1, 1), (1, -1, -1), (1, -1, -1)]
        return Pose(hips, trunk, head, *self[7:], *self[3:7])


REST_POSE = Pose()


def compute_bone_transforms(pose: Pose) -> Floats:
    """Return (BONE_COUNT, 3, 4): each bone's axes and origin. Limb bones extend along -y."""
    right, left = _compute_right_half(pose), _compute_right_half(pose.to_mirrored())
    return np.concatenate([right, MIRROR @ left[3:]])


def _compute_right_half(pose: Pose) -> Floats:
    """Return the transforms of the pelvis, the chest, the head and the right limbs."""
    bend, lean, twist = pose.trunk
    pelvis, chest = (
        build_rotation(0.7 * bend, 0.6 * lean, 0.4 * twist),
        build_rotation(bend, lean, twist),
    )
    centre = PELVIS_Y * UP + np.asarray(pose.hips)
    waist = centre + pelvis[:, 1] * (WAIST_Y - PELVIS_Y)
    neck = waist + chest[:, 1] * (NECK_Y - WAIST_Y)

    reach = np.asarray(pose.right_hand, float)
    # The shoulder blade follows the hand upwards and forwards.
    _, reach_up, reach_forward = reach @ chest
    shoulder_offset = (
        SHOULDER_X,
        SHOULDER_Y - WAIST_Y + 0.1 * max(reach_up + 0.1, 0),
        0.09 * reach_forward,
    )
    shoulder = waist + chest @ shoulder_offset
    lift, wrist_bend, palm_turn = pose.right_arm
    elbow_direction = chest @ _compute_elbow_direction(normalize_vectors(reach @ chest), lift)
    upper_arm, forearm, elbow, wrist = _solve_two_bone_ik(
        shoulder, reach, -elbow_direction, UPPER_ARM, FOREARM, -1
    )
    palm = forearm @ build_rotation(roll=-wrist_bend, yaw=lift - palm_turn)
    fingers = palm @ build_rotation(roll=pose.right_fingers[0])
    tips = fingers @ build_rotation(roll=pose.right_fingers[1])
    thumb = palm @ build_rotation(pitch=-32, yaw=-pose.right_fingers[2])
    knuckles = wrist - PALM * palm[:, 1]

    hip = centre + pelvis[:, 0] * HIP_X
    leg_reach = np.add((ANKLE_X, ANKLE_Y, 0), pose.right_foot) - hip
    knee_direction = np.array([0.2, max(leg_reach[2], 0), 1])
    thigh, shin, knee, ankle = _solve_two_bone_ik(hip, leg_reach, knee_direction, THIGH, SHIN, 1)
    # A foot lies flat on the floor, and aligns with the shin as it is lifted.
    lift_fraction = min(max(pose.right_foot[1] / 0.25, 0), 1)
    foot = (1 - lift_fraction) * build_rotation(yaw=10) + lift_fraction * shin @ build_rotation(
        pitch=20
    )

    axes, origins = zip(
        *[(pelvis, centre), (chest, waist), (chest @ build_rotation(*pose.head), neck)],
        *[(upper_arm, shoulder), (forearm, elbow), (palm, wrist)],
        *[(fingers, knuckles), (tips, knuckles - FINGER * fingers[:, 1]), (thumb, wrist)],
        *[(thigh, hip), (shin, knee), (foot, ankle)],
        strict=True,
    )
    return np.concatenate([np.array(axes), np.array(origins)[..., None]], axis=2)


def _compute_elbow_direction(aim: Floats, lift_degrees: float) -> Floats:
    """Return the pole vector: down for an arm that points forward, and rotated along with `aim`."""
    lift = np.radians(lift_degrees)
    direction = np.array([np.sin(lift), -np.cos(lift), 0])
    return direction - direction @ aim / (1.000001 + aim[2]) * np.add(aim, (0, 0, 1))


def _solve_two_bone_ik(
    root: Floats,
    reach: Floats,
    front: Floats,
    proximal_length: float,
    distal_length: float,
    bend_sign: int,
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the axes of both bones, and the positions of the middle joint and the end effector.

    `reach` is the target relative to `root`. The joint bends towards `bend_sign` times `front`.
    """
    aim = normalize_vectors(reach)
    length = min(
        max(float(reach @ aim), abs(proximal_length - distal_length) + 0.05),
        proximal_length + distal_length - 1e-4,
    )
    front = normalize_vectors(front - front @ aim * aim)
    (ax, ay, az), (fx, fy, fz) = aim.tolist(), front.tolist()
    straight_axes = np.array(
        [(az * fy - ay * fz, ax * fz - az * fx, ay * fx - ax * fy), -aim, front]
    ).T
    joint_distance = (length**2 + proximal_length**2 - distal_length**2) / (2 * length)
    joint_offset = bend_sign * max(proximal_length**2 - joint_distance**2, 0) ** 0.5
    proximal_degrees, distal_degrees = np.degrees(
        np.arctan2([-joint_offset, joint_offset], [joint_distance, length - joint_distance])
    )
    joint, end = root + joint_distance * aim + joint_offset * front, root + length * aim
    return (
        straight_axes @ build_rotation(proximal_degrees),
        straight_axes @ build_rotation(distal_degrees),
        joint,
        end,
    )
