import numpy as np
import pytest

from depthact.devices.sim import retargeting as joint
from depthact.devices.sim.mesh import build_rotation
from depthact.models.pretrained.motion_capture import CaptureSpan, _find_bows
from depthact.models.pretrained.style_variation import solve_arm, vary_style
from depthact.models.pretrained.synthetic_gestures import GESTURE_GENERATORS, generate_spans

RIGHT_SIDE = [
    (180, 1400, 0),
    (200, 1120, 0),
    (210, 850, 30),
    (90, 900, 0),
    (95, 500, 0),
    (99, 80, 0),
]


def create_standing_joints(frame_count):
    right = np.array(RIGHT_SIDE, float)
    left = right * (-1, 1, 1)
    spine = [(0, 1650, 0), (0, 1480, 0), (0, 920, 0)]
    return np.tile([*spine, *left[:3], *right[:3], *left[3:], *right[3:]], (frame_count, 1, 1))


@pytest.fixture(scope="module")
def spans():
    turned = create_standing_joints(300) @ build_rotation(yaw=70).T
    idle = CaptureSpan("reactidle", "subject", "idle_acted", "none", turned, 0, 299, 0, 299)
    return generate_spans([idle], 6, np.random.default_rng(0))


def test_solved_arm_keeps_its_bone_lengths_and_reaches_the_hand():
    rng = np.random.default_rng(0)
    hands = rng.uniform(-0.55, 0.55, (50, 3))
    arm = solve_arm(hands, rng.normal(size=(50, 3)))
    np.testing.assert_allclose(np.linalg.norm(np.diff(arm, axis=1, prepend=0), axis=2), 0.5)
    np.testing.assert_allclose(arm[:, 1], hands)


def test_generated_gestures_face_forwards_and_start_and_end_at_rest(spans):
    assert {span.label for span in spans} == set(GESTURE_GENERATORS)
    for span in spans:
        x, _, z = span.joints[0, joint.RIGHT_SHOULDER] - span.joints[0, joint.LEFT_SHOULDER]
        assert x > 5 * abs(z)
        heights = span.joints[:, joint.RIGHT_HAND, 1]
        assert max(heights[0], heights[-1]) < 950
        assert span.label == "none" or heights[span.first : span.last].max() > 1020


@pytest.mark.parametrize(("label", "direction"), [("swipe-left", -1), ("swipe-right", 1)])
def test_generated_swipe_moves_towards_its_side(spans, label, direction):
    for span in (span for span in spans if span.label == label):
        hands = span.joints[:, joint.RIGHT_HAND]
        raised = hands[hands[:, 1] > hands[:, 1].max() - 90]
        assert direction * (raised[-1, 0] - raised[0, 0]) > 100


def test_style_variation_restores_a_wave_and_leaves_the_hanging_arm():
    joints = create_standing_joints(45)
    joints[:, joint.RIGHT_ELBOW : joint.RIGHT_HAND + 1] = (400, 1300, 130), (400, 1560, 200)
    held, waved = (vary_style(joints, np.random.default_rng(0), is_wave=x) for x in (False, True))
    assert np.ptp(held[:, joint.RIGHT_HAND, 0]) < 1
    assert np.ptp(waved[:, joint.RIGHT_HAND, 0]) > 70
    np.testing.assert_array_equal(waved[:, : joint.RIGHT_ELBOW], joints[:, : joint.RIGHT_ELBOW])


def test_each_bow_gets_one_span():
    joints, starts = create_standing_joints(200), (20, 70, 140)
    for start in starts:
        joints[start : start + 30, joint.HEAD, 2] = 700 * np.hanning(30)
    np.testing.assert_allclose(_find_bows(joints), [(x, x + 29) for x in starts], atol=3)
