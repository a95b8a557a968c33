from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.scenes.scenarios import create_prop, render_labelled_frames
from depthact.core.frame import Camera, Frame
from depthact.core.tracking.tracker import Tracker
from depthact.core.tracking.zone import Zone
from depthact.devices.factory import open_source
from depthact.devices.sim import CAMERA, Actor, DarkClothing, Mount, Person, Simulator

NEAR, FAR = Person(x_m=-0.3, distance_m=2.8), Person(1.6, x_m=0.9, distance_m=3.6)
BLANK_MM = np.zeros((480, 640), np.uint16)


@cache
def render_two_people():
    simulator = Simulator(colour=False, script=[9.0], person=NEAR, others=[Actor(FAR, [9.0])])
    return list(render_labelled_frames(simulator, 2))


def get_frame(index):
    return render_two_people()[index].frame


def render_first_frame(**options):
    return Simulator(**{"colour": False, "script": [9.0]} | options).frame(0)


def assert_primary_is_complete(result, index):
    expected = render_two_people()[index].labels == 1
    assert (result.render_mask() & expected).sum() > 0.85 * expected.sum()


def test_people_have_their_positions_and_heights():
    result = Tracker().track_people(get_frame(0))
    assert list(result.get_observations("body")) == [p.person_id for p in result.people]
    assert result.primary_id == result.people[0].person_id
    for tracked, person in zip(result.people, (NEAR, FAR), strict=True):
        assert tracked.x_m == pytest.approx(person.x_m, abs=0.05)
        assert tracked.z_m == pytest.approx(person.distance_m, abs=0.15)
        assert tracked.height_m == pytest.approx(person.stature_m, abs=0.05)


def test_click_pins_another_person_as_primary():
    tracker = Tracker()
    near, far = tracker.track_people(get_frame(0)).people
    tracker.select_person_at(5, 5)
    assert tracker.track_people(get_frame(1)).primary_id == near.person_id
    tracker.select_person_at(465, 240)
    results = [tracker.track_people(get_frame(index)) for index in range(2, 30)]
    assert {result.primary_id for result in results} == {far.person_id}


@pytest.mark.parametrize("zone", [Zone(near_mm=3200), Zone(left=0.6)])
def test_only_people_in_the_zone_are_observed(zone):
    tracker = Tracker()
    tracker.zone = zone
    result = tracker.track_people(get_frame(0))
    inside, _ = result.people
    assert inside.z_m == pytest.approx(FAR.distance_m, abs=0.2)
    assert list(result.get_observations("body")) == [inside.person_id] == [result.primary_id]


def test_people_outside_the_zone_get_advice():
    tracker = Tracker()
    tracker.zone = Zone(far_mm=2000)
    result = tracker.track_people(get_frame(0))
    assert result.primary_id is None
    assert "zone" in result.advice


def test_background_reset_and_blank_frame_keep_the_track():
    tracker = Tracker()
    person_id = tracker.track_people(get_frame(0)).primary_id
    tracker.reset_background()
    assert tracker.track_people(get_frame(1)).primary_id == person_id
    blank = tracker.track_people(replace(get_frame(2), depth_mm=BLANK_MM))
    assert (blank.primary_id, blank.advice, blank.get_observations("body")) == (person_id, None, {})
    result = tracker.track_people(get_frame(3))
    assert result.primary_id == person_id
    assert_primary_is_complete(result, 3)


@pytest.mark.parametrize("part", ["body", "hand"])
def test_repeated_timestamp_resets_the_tracker(part):
    tracker = Tracker((part,))
    tracker.track_people(get_frame(0))
    assert not tracker.track_people(render_first_frame(script=["empty"])).people


def test_person_is_found_again_after_the_lens_is_uncovered():
    tracker, covered_mm = Tracker(), BLANK_MM.copy()
    covered_mm[:40, :40] = 450
    depths = [
        get_frame(0).depth_mm,
        *[covered_mm] * 70,
        *(get_frame(i).depth_mm for i in (1, 2, 3)),
    ]
    results = [tracker.track_people(Frame(mm, 67 * i, CAMERA)) for i, mm in enumerate(depths)]
    assert not any(result.get_observations("body") for result in results[1:71])
    assert_primary_is_complete(results[-1], 3)


def test_results_are_deterministic_after_reset():
    tracker, runs = Tracker(), []
    for _ in range(2):
        results = [tracker.track_people(labelled.frame) for labelled in render_two_people()]
        runs.append([(result.people, result.render_mask().tobytes()) for result in results])
        tracker.reset()
    assert runs[0] == runs[1]


@pytest.mark.parametrize(
    ("options", "advice", "expected_cuts"),
    [
        ({}, None, (False, False)),
        ({"person": Person(distance_m=2)}, "your feet are out", (False, True)),
        (
            {"person": Person(distance_m=2.6), "mount": Mount(1.2, 12)},
            "your head is out",
            (True, False),
        ),
        (
            {"props": [create_prop("box", 0, 2, size_m=(1, 0.75, 0.3))]},
            "hides your legs",
            (False, True),
        ),
        ({"person": Person(x_m=-1.32)}, "Move to the middle", (False, False)),
        ({"person": Person(dark_clothing=DarkClothing(torso=1))}, "Too little", (False, False)),
        (
            {"person": Person(dark_clothing=DarkClothing(torso=0, legs=1))},
            "Too little",
            (False, True),
        ),
    ],
)
def test_advice_and_cut_flags(options, advice, expected_cuts):
    result = Tracker().track_people(render_first_frame(**options))
    [observation] = result.get_observations("body").values()
    assert (observation.head_cut, observation.feet_cut) == expected_cuts
    assert advice in result.advice if advice else result.advice is None


@pytest.mark.parametrize("fraction", [0.5, 1])
def test_missing_torso_is_filled_near_its_true_depth(fraction):
    simulator = Simulator(colour=False, person=Person(dark_clothing=DarkClothing(torso=fraction)))
    frame, exact_mm = simulator.frame(0), simulator.person_depth(0)[::2, ::2]
    [observation] = Tracker().track_people(frame).get_observations("body").values()
    height, width = observation.depth_mm.shape
    box = np.s_[
        observation.top : observation.top + height, observation.left : observation.left + width
    ]
    is_hole = ((frame.depth_mm[::2, ::2] == 0) & (exact_mm > 0))[box]
    assert np.mean(np.abs(observation.depth_mm - exact_mm[box])[is_hole] < 120) > 0.7


@given(
    st.integers(1, 70), st.integers(1, 70), st.integers(0, 99), st.sampled_from(["body", "hand"])
)
def test_arbitrary_frames_give_valid_observations(height, width, seed, part):
    rng, tracker = np.random.default_rng(seed), Tracker((part,))
    for index in range(6):
        patches = rng.choice(
            [0, 1, 600, 1500, 1550, 3000, 65535], (height // 8 + 1, width // 8 + 1)
        )
        depth_mm = np.kron(patches, np.ones((8, 8)))[:height, :width].astype(np.uint16)
        result = tracker.track_people(Frame(depth_mm, 400 * index, Camera.pinhole(width, height)))
        for person_id, observation in result.get_observations(part).items():
            values = observation.depth_mm[observation.depth_mm > 0]
            expected = depth_mm[result.render_mask(part, person_id)]
            assert len(values)
            assert np.array_equal(values[expected > 0], expected[expected > 0])


@pytest.mark.parametrize("is_flagged", [True, False])
@pytest.mark.parametrize(
    "name", ["UTD-MHAD/Depth/a18_s1_t1_depth.mat", "MSRAction3D/a20_s01_e01_sdepth.mat"]
)
def test_cut_outs_pass_unchanged(data, name, is_flagged):
    tracker = Tracker()
    for frame in open_source(data / name).frames():
        result = tracker.track_people(
            replace(frame, camera=replace(frame.camera, cut_out=is_flagged))
        )
        assert np.array_equal(result.render_mask(), frame.depth_mm > 0)
        for observation in result.get_observations("body").values():
            values = observation.depth_mm[observation.depth_mm > 0]
            assert np.array_equal(values, frame.depth_mm[frame.depth_mm > 0])
            assert not (observation.feet_cut or observation.head_cut or observation.floor_mm)


def test_real_upper_body_in_front_of_a_wall(data):
    tracker = Tracker(colour=False)
    for frame in islice(open_source(data / "ChaLearn/devel01/K_20.avi").frames(), 60):
        result = tracker.track_people(frame)
        assert result.get_observations("body")[1].feet_cut
        mask, expected = result.render_mask(), (frame.depth_mm > 1000) & (frame.depth_mm < 1600)
        assert (mask & expected).sum() > 0.9 * (mask | expected).sum()
