import numpy as np
import pytest

from depthact.core.features.body_frame import fit_anchor, project_observation
from depthact.core.features.joints import (
    ANKLE,
    HAND,
    HEAD,
    JOINT_COUNT,
    PELVIS,
    SIDE_OFFSET,
    estimate_joints,
    pool_body_cells,
)
from depthact.core.features.trajectory import describe_trajectories
from depthact.devices.sim.capture_rendering import CaptureView
from depthact.devices.sim.skeleton import Pose, compute_bone_transforms

VIEW_SIZE_M = 1.5 * 1.75


def estimate_pose_m(pose):
    view = CaptureView()
    rest, posed = (view.render_observation(compute_bone_transforms(p), 0) for p in (Pose(), pose))
    views = project_observation(posed, fit_anchor(rest).compute_matrix()).views
    return VIEW_SIZE_M * estimate_joints(views)


def test_pooled_cells_match_numpy():
    rng = np.random.default_rng(0)
    views = (rng.integers(1, 192, (3, 96, 96)) * (rng.random((3, 96, 96)) < 0.1)).astype(np.uint8)
    front, side = views[:2].astype(int).reshape(2, 24, 4, 24, 4)
    nearest = front.max(axis=(1, 3))
    expected = [
        2 * (front > 0).sum(axis=(1, 3)),
        np.clip(2 * (nearest - 77), -64, 127) * (nearest > 0),
        2 * (side > 0).sum(axis=(1, 3)),
    ]
    np.testing.assert_array_equal(pool_body_cells(views), expected)


@pytest.mark.parametrize("wrist_m", [(0.55, 0, 0), (0.1, 0.54, 0.05), (0, 0, 0.55)])
def test_right_hand_follows_a_scripted_pose(wrist_m):
    rest, posed = estimate_pose_m(Pose()), estimate_pose_m(Pose(right_hand=wrist_m))
    # The image's axes oppose the body's, and the hand is a palm's length beyond the wrist.
    expected = -1.16 * np.subtract(wrist_m, Pose().right_hand)
    assert np.linalg.norm(posed[HAND] - rest[HAND] - expected) < 0.2
    assert np.linalg.norm(posed[HAND + SIDE_OFFSET] - rest[HAND + SIDE_OFFSET]) < 0.1
    assert posed[ANKLE, 1] - posed[HEAD, 1] == pytest.approx(1.55, abs=0.12)


def test_trajectory_matches_numpy_interpolation():
    rng = np.random.default_rng(1)
    joints = rng.normal(0, 0.1, (40, JOINT_COUNT, 3)).astype(np.float32)
    motions = np.cumsum(rng.uniform(0, 9, 40) * (rng.random(40) < 0.7))
    [row] = describe_trajectories(joints, motions, np.array([[5, 31]]))

    part, motion = joints[5:32].copy(), motions[5:32] - motions[5]
    progress = 0.3 * np.linspace(0, 1, 27) + 0.7 * motion / motion[-1]
    pelvis = np.apply_along_axis(
        lambda values: np.interp(np.linspace(0, 1, 10), progress, values), 0, part[:, PELVIS]
    )
    steps = row[: 10 * JOINT_COUNT * 3].reshape(10, JOINT_COUNT, 3) / 10
    np.testing.assert_allclose(steps[:, PELVIS], pelvis - part[0, PELVIS] * (1, 0.5, 1), atol=1e-5)
    lengths = (row[steps.size : -2].reshape(9, -1) / 1.5) ** 2
    hand_lengths = np.abs(np.diff(part[:, HAND], axis=0)).sum(axis=0)
    np.testing.assert_allclose(lengths[:, :3].sum(axis=0) / 10, hand_lengths, rtol=1e-4)
    assert 40 * lengths[:, -1].sum() == pytest.approx(motion[-1], rel=1e-4)
