import numpy as np
import pytest

from depthact.app.installation.camera_placement import CameraPose
from depthact.core.frame import Camera
from depthact.core.tracking.extremities import HandSmoother, locate_hands
from depthact.core.tracking.observation import Observation
from depthact.devices.sim import Mount, Person, Pose, add_noise, figure_depth, skeleton

PALM_BONES = (3 + len(skeleton.LIMB_BONES) + 2, 3 + 2)  # left, right


def observe_figure(pose, person, mount):
    depth_mm = add_noise(figure_depth(pose, person, mount), 0)[::2, ::2].copy()
    floor_mm = CameraPose(mount.height_m, mount.tilt_degrees).to_floor()
    return Observation(depth_mm, 0, 0, Camera.pinhole(320, 240), floor_mm=floor_mm)


def compute_palm_position(pose, person, bone_index):
    transform = skeleton.compute_bone_transforms(pose)[bone_index]
    palm = (transform[:, 3] - skeleton.PALM * transform[:, 1]) * person.stature_m / 1.75
    return palm * (-1, 1, -1) + (person.x_m, 0, person.distance_m)


@pytest.mark.parametrize(
    ("pose", "known_hands"),
    [
        (Pose(), (False, False)),
        (Pose(right_hand=(0.55, 0, 0), left_hand=(0.55, 0, 0)), (True, True)),
        (Pose(right_hand=(0.15, 0.52, 0.05)), (False, True)),
        (Pose(left_hand=(0.05, -0.1, 0.5)), (True, False)),
        (Pose(right_foot=(0.6, 0.45, 0)), (False, False)),
    ],
)
@pytest.mark.parametrize(
    ("person", "mount"),
    [
        (Person(distance_m=3.2), Mount(1.25, 3)),
        (Person(stature_m=1.3, x_m=0.5, distance_m=3.3), Mount(2.0, 18)),
    ],
)
def test_hands_match_the_simulated_skeleton(pose, known_hands, person, mount):
    hands = locate_hands(observe_figure(pose, person, mount))
    assert tuple(hand is not None for hand in hands) == known_hands
    for hand, bone_index in zip(hands, PALM_BONES, strict=True):
        if hand:
            assert np.linalg.norm(hand - compute_palm_position(pose, person, bone_index)) < 0.12


def test_smoother_reduces_jitter_follows_a_jump_and_expires():
    smoother, noise_m = HandSmoother(), np.random.default_rng(0).normal(0, 0.004, (200, 3))
    smoothed = [smoother.smooth_position(tuple(row), 67 * i) for i, row in enumerate(noise_m)]
    assert np.std(smoothed) < 0.7 * noise_m.std()
    position = smoother.smooth_position((0.5, 0.0, 0.0), 13400)
    assert position[0] > 0.45
    assert smoother.smooth_position(None, 13467) == position
    assert smoother.smooth_position(None, 13700) is None
