from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depthact.devices.sim import ACTIONS, ALL_ACTIONS, HELD_POSES, Person, Step, WalkTo
from depthact.devices.sim.body_mesh import build_body_mesh
from depthact.devices.sim.motion import load_motions
from depthact.devices.sim.schedule import MotionSchedule
from depthact.devices.sim.skeleton import (
    HEAD,
    LIMB_BONES,
    PELVIS,
    REST_POSE,
    compute_bone_transforms,
)

RIGHT_WRIST = HEAD + 1 + LIMB_BONES.index("palm")
LEFT_WRIST = RIGHT_WRIST + len(LIMB_BONES)


def sample_joints_m(schedule, times):
    return np.array(
        [compute_bone_transforms(schedule.sample_pose(seconds)[0])[..., 3] for seconds in times]
    )


def measure_displacement_m(schedule, times):
    return np.linalg.norm(
        sample_joints_m(schedule, times) - compute_bone_transforms(REST_POSE)[..., 3], axis=2
    ).max(1)


def test_every_action_has_a_motion():
    assert sorted(ALL_ACTIONS) == [
        name for name in sorted(load_motions()) if load_motions()[name].is_action
    ]
    assert len(ACTIONS) == 16


@given(st.integers(0, 2**32))
def test_rounds_have_every_action_with_rests_between(seed):
    spans = MotionSchedule(seed, Person(), None).get_ground_truth(360)
    assert spans[0].start == 2 and spans[15].end < 80
    assert tuple(span.label for span in spans if span.start < 80) == ACTIONS
    for start in (80, 220):
        labels = [span.label for span in spans if start < span.start < span.end < start + 140]
        assert sorted(labels) == sorted([*ALL_ACTIONS, *["jumping-jack"] * 4])
    for earlier, later in pairwise(spans):
        is_within_set = (
            earlier.label == later.label == "jumping-jack" and earlier.end == later.start
        )
        assert is_within_set or later.start - earlier.end > 1.9


def test_ground_truth_spans_cover_the_motion():
    schedule = MotionSchedule(1, Person(), None)
    for span in schedule.get_ground_truth(360):
        if span.label not in ACTIONS:
            continue
        assert (
            measure_displacement_m(schedule, np.linspace(span.start, span.end, 9)).max() > 0.25
        ), span
        rests = [span.start - 1, span.start, span.end, span.end + 1]
        assert measure_displacement_m(schedule, rests).max() < 0.05, span


@pytest.mark.parametrize("action", ACTIONS)
def test_repetitions_differ_and_joint_speeds_are_bounded(action):
    schedule = MotionSchedule(2, Person(), [action, action])
    first, second = schedule.get_ground_truth(60)
    assert first.end - first.start != pytest.approx(second.end - second.start, abs=1e-3)
    paths = [
        sample_joints_m(schedule, np.linspace(span.start, span.end, 90)) for span in (first, second)
    ]
    assert np.abs(paths[0] - paths[1]).max() > 0.02
    speeds_m_s = np.linalg.norm(np.diff(paths[0], axis=0), axis=2) * 89 / (first.end - first.start)
    assert speeds_m_s.max() < 8


@pytest.mark.parametrize("hand", ["right", "left"])
@pytest.mark.parametrize(("action", "expected_sign"), [("swipe-left", -1), ("swipe-right", 1)])
def test_swipe_direction_is_independent_of_hand(hand, action, expected_sign):
    schedule = MotionSchedule(0, Person(hand=hand), [action])
    (span,) = schedule.get_ground_truth(10)
    early, late = sample_joints_m(schedule, np.interp([0.33, 0.6], (0, 1), (span.start, span.end)))
    displacements = late[:, 0] - early[:, 0]
    assert displacements[np.abs(displacements).argmax()] * expected_sign > 0.4


def test_script_preserves_order_and_rests():
    schedule = MotionSchedule(0, Person(), ["clap", 0.5, "wave", "bend", Step("empty", 3)])
    clap, wave, bend = schedule.get_ground_truth(1000)
    assert (clap.label, wave.label, bend.label) == ("clap", "wave", "bend")
    assert (clap.start, wave.start - clap.end, bend.start - wave.end) == pytest.approx((2, 0.5, 2))
    assert schedule.get_ground_truth(wave.start) == [clap]
    assert schedule.sample_pose(bend.end - 0.1) is not None and schedule.sample_pose(1000) is None


def test_idle_and_fidget_move_without_ground_truth_spans():
    idle, fidget = (MotionSchedule(0, Person(), [Step(name, 40)]) for name in ("idle", "fidget"))
    times = np.arange(0, 40, 0.5)
    assert 0.005 < measure_displacement_m(idle, times).max() < 0.05
    assert measure_displacement_m(fidget, times).max() > 0.1
    assert idle.get_ground_truth(40) == fidget.get_ground_truth(40) == []


@pytest.mark.parametrize("hand", ["right", "left"])
def test_whole_body_motions_are_continuous_and_above_the_floor(hand):
    script = ["jump", 0, Step("jumping-jack", repetitions=2), 0, "sit-down", 0.2, "fall", "t-pose"]
    schedule = MotionSchedule(3, Person(hand=hand), script)
    spans = schedule.get_ground_truth(60)
    assert [span.label for span in spans] == [
        *("jump", "jumping-jack", "jumping-jack", "sit-down", "stand-up", "fall", "t-pose")
    ]
    times = np.arange(0, spans[-1].end + 1, 1 / 30)
    assert 30 * np.linalg.norm(np.diff(sample_joints_m(schedule, times), axis=0), axis=2).max() < 8
    lowest_m = [build_body_mesh(*schedule.sample_pose(t)).points[:, 1].min() for t in times[::4]]
    assert min(lowest_m) > -0.07


def test_jump_has_ballistic_flight():
    schedule = MotionSchedule(0, Person(), [0, "jump"])
    times = np.arange(0, 2, 0.01)
    joints = sample_joints_m(schedule, times)
    is_airborne = joints[:, -1, 1] > joints[0, -1, 1] + 0.01
    acceleration = 2 * np.polyfit(times[is_airborne], joints[is_airborne, PELVIS, 1], 2)[0]
    assert acceleration == pytest.approx(-9.81, rel=0.3)


@pytest.mark.parametrize(
    ("name", "pelvis_m", "neck_m"), [("sit-down", 0.57, 1.17), ("fall", 0.18, 0.25)]
)
def test_posture_persists_after_motion(name, pelvis_m, neck_m):
    schedule = MotionSchedule(0, Person(), [name, "idle"])
    heights_m = sample_joints_m(schedule, [5, 500])[:, [PELVIS, HEAD], 1]
    np.testing.assert_allclose(heights_m, [[pelvis_m, neck_m]] * 2, atol=0.05)


def test_script_that_opens_with_stand_up_starts_seated_on_a_chair():
    schedule = MotionSchedule(0, Person(turn_degrees=40), ["stand-up"])
    assert [span.label for span in schedule.get_ground_truth(60)] == ["stand-up"]
    (chair,) = schedule.chairs
    seat_m = chair.build_mesh(0).points.mean(0)[[0, 2]]
    body_m = build_body_mesh(*schedule.sample_pose(0)).points
    above_seat = np.linalg.norm(body_m[:, [0, 2]] - seat_m, axis=1) < 0.15
    assert body_m[above_seat, 1].min() == pytest.approx(0.475, abs=0.04)


@pytest.mark.parametrize("hold_seconds", [0.5, 6])
@pytest.mark.parametrize("name", HELD_POSES)
def test_pose_is_held_for_the_requested_time(name, hold_seconds):
    schedule = MotionSchedule(0, Person(), [Step(name, hold_seconds)])
    (span,) = schedule.get_ground_truth(60)
    wrists = sample_joints_m(schedule, np.arange(span.start, span.end, 0.05))[:, RIGHT_WRIST]
    held = wrists[len(wrists) // 2]
    assert held[1] == pytest.approx(1.42 if name == "t-pose" else 1.97, abs=0.1)
    held_seconds = 0.05 * np.count_nonzero(np.linalg.norm(wrists - held, axis=1) < 0.05)
    assert held_seconds == pytest.approx(hold_seconds + 0.15, abs=0.15)


def test_step_hand_overrides_person_hand():
    schedule = MotionSchedule(0, Person(), [0, Step("hand-up", hand="left")])
    right_m, left_m = sample_joints_m(schedule, [3])[0, [RIGHT_WRIST, LEFT_WRIST], 1]
    assert right_m < 1 and left_m > 1.85


@pytest.mark.parametrize("name", ["squat", "jumping-jack", "side-kick"])
def test_set_has_one_span_per_repetition_and_no_pauses(name):
    schedule = MotionSchedule(0, Person(), [Step(name, repetitions=7)])
    spans = schedule.get_ground_truth(60)
    assert [span.label for span in spans] == [name] * 7
    assert all(later.start == pytest.approx(earlier.end) for earlier, later in pairwise(spans))
    for span in spans:
        joints = sample_joints_m(schedule, np.linspace(span.start, span.end, 15))
        leg_offset_m = joints[:, PELVIS] - joints[:, HEAD + len(LIMB_BONES)]
        displacement_m = np.linalg.norm(leg_offset_m - leg_offset_m[0], axis=1)
        assert np.count_nonzero(np.diff(displacement_m > 0.7 * displacement_m.max())) == 2


def test_walk_to_moves_later_steps():
    schedule = MotionSchedule(0, Person(x_m=1), [0, WalkTo(-0.5, 4.5, 30), "wave"])
    people = [schedule.sample_pose(seconds)[1] for seconds in np.arange(0, 8, 0.1)]
    path_m = np.array([(person.x_m, person.distance_m) for person in people])
    assert np.linalg.norm(np.diff(path_m, axis=0), axis=1).max() == pytest.approx(0.1, abs=0.005)
    assert people[-1] == Person(x_m=-0.5, distance_m=4.5, turn_degrees=30)
