import numpy as np
import pytest

from depthact.devices.sim import Pose, skeleton
from depthact.devices.sim.retargeting import Build, mirror_joints, retarget_joints

POSE = Pose(right_hand=(0.2, 0.4, 0.2), left_hand=(0.1, -0.2, 0.4), left_foot=(0.05, 0.3, 0.3))
LIMB_JOINT_BONES = [12, 13, 14, 3, 4, 5, 18, 19, 20, 9, 10, 11]


def extract_joints(transforms):
    """Return the 15 joints of one frame, as a motion capture system would report them."""
    origins = transforms[:, :, 3]
    neck = origins[skeleton.HEAD]
    head = neck + 0.1 * transforms[skeleton.HEAD, :, 1]
    return np.array([[head, neck, origins[skeleton.PELVIS], *origins[LIMB_JOINT_BONES]]])


@pytest.mark.parametrize("unit", [1, 640])
def test_the_skeletons_own_joints_give_its_pose_at_any_scale(unit):
    expected = skeleton.compute_bone_transforms(POSE)
    [actual] = retarget_joints(unit * extract_joints(expected), Build())
    np.testing.assert_allclose(
        actual[LIMB_JOINT_BONES, :, 3], expected[LIMB_JOINT_BONES, :, 3], atol=0.06
    )


def test_mirrored_joints_give_the_mirrored_pose():
    joints = extract_joints(skeleton.compute_bone_transforms(POSE))
    mirrored = extract_joints(skeleton.compute_bone_transforms(POSE.to_mirrored()))
    np.testing.assert_allclose(mirror_joints(joints), mirrored, atol=1e-6)
