from itertools import islice

import numpy as np
import pytest

from benchmarks.scenes import office
from benchmarks.scenes.real_rooms import composite_people
from benchmarks.scenes.scenarios import SIMULATED_SCENARIOS, create_crossing, render_labelled_frames
from benchmarks.tracker_data.rooms import list_recordings
from benchmarks.tracking_metrics import score_tracking
from depthact.core.tracking.tracker import Tracker
from depthact.devices.sim import Person, Simulator, Step


def score_scenario(name, frame_count):
    return score_tracking(islice(SIMULATED_SCENARIOS[name](0), frame_count))


@pytest.mark.parametrize(
    ("name", "frame_count"),
    [
        ("present from the first frame", 160),
        ("still for three minutes", 70),
        ("seated from the first frame", 10),
        ("camera moved 1.5 degrees", 50),
        ("camera moved 8 degrees", 50),
        ("no floor in view", 20),
        ("camera high, tilted 20 degrees", 20),
        ("child at 4 m", 20),
        ("tall at 1.8 m", 10),
        ("wall 30 cm behind", 30),
        ("time of flight", 30),
        ("six people", 10),
    ],
)
def test_masks_are_complete_and_clean(name, frame_count):
    score = score_scenario(name, frame_count)
    assert score.found_count == score.clear_count >= 0.75 * frame_count
    assert score.false_frame_count == score.id_switch_count == 0
    assert score.reset_count == name.startswith("camera moved")
    assert score.incomplete_count + score.excess_count <= score.clear_count // 40
    assert np.mean(score.ious) > 0.85


def test_box_put_down_before_the_legs_is_excluded():
    frames = list(islice(SIMULATED_SCENARIOS["box put down before the legs"](0), 70))
    score = score_tracking([*(f._replace(labels=None) for f in frames[:20]), *frames[20:]])
    assert score.found_count == score.clear_count == 50
    assert score.excess_count == score.incomplete_count == 0


def test_people_who_shake_hands_remain_two():
    frames = list(islice(SIMULATED_SCENARIOS["handshake"](0), 55))
    score = score_tracking([*(f._replace(labels=None) for f in frames[:15]), *frames[15:]])
    assert score.found_count == score.clear_count == 80
    assert score.id_switch_count == score.excess_count == 0


def test_stereo_noise_causes_no_reset_or_false_person():
    score = score_scenario("stereo, 40 mm noise", 40)
    assert (score.found_count, score.false_frame_count, score.reset_count) == (40, 0, 0)


def test_furniture_is_not_a_person():
    assert score_scenario("empty rooms", 90).false_frame_count == 0


def test_track_starts_on_entry_and_ends_within_a_second_of_exit():
    script = [Step("empty", 0.5), "walk-across"]
    frames = render_labelled_frames(Simulator(colour=False, script=script), 8, rate_hz=10)
    score = score_tracking(frames)
    assert score.found_count == score.clear_count > 15
    assert 0 < score.max_exit_delay_ms < 1000


@pytest.mark.parametrize("seed", range(3))
def test_identities_survive_a_crossing(seed):
    score = score_tracking(render_labelled_frames(create_crossing(seed), 3.5))
    assert score.id_switch_count == 0
    assert score.found_count > 0.95 * score.clear_count


def test_fallen_person_remains_tracked():
    simulator, tracker = Simulator(colour=False, script=[1.0, "fall"]), Tracker()
    results = [
        tracker.track_people(simulator.frame(i)) for i in (*range(0, 90, 2), *range(90, 900, 30))
    ]
    assert {result.primary_id for result in results} == {1}
    assert results[-1].people[0].height_m < 0.6
    expected = simulator.person_mask(870)
    assert (results[-1].render_mask() & expected).sum() > 0.8 * expected.sum()


def test_person_bent_over_in_the_first_frame_is_complete_after_rising():
    simulator = Simulator(colour=False, script=[0.5, "bend", 0.5, "wave"], person=Person())
    frames = list(render_labelled_frames(simulator, 4.5, 1.5))
    score = score_tracking([*(f._replace(labels=None) for f in frames[:23]), *frames[23:]])
    assert score.found_count == score.clear_count
    assert min(score.ious) > 0.85


def test_real_bodies_cross_in_a_real_room(data):
    [room] = [r for r in list_recordings(data, held_out=False) if r.path.stem == "mit-1"]
    clips = [data / f"MSRAction3D/a{action}_s03_e01_sdepth.mat" for action in (14, 17)]
    score = score_tracking(composite_people(room.read_frames()[0], clips, 0, is_crossing=True))
    assert score.found_count > 0.95 * score.clear_count > 40
    assert score.false_frame_count == score.id_switch_count == 0


def test_real_stereo_sequence(data):
    [recording] = [r for r in list_recordings(data, held_out=False) if r.path.name == "iit-stereo"]
    tracker = Tracker()
    counts = [len(tracker.track_people(frame).people) for frame in recording.read_frames()]
    assert (set(counts[:50]), set(counts[65:]), tracker.background_reset_count) == ({0}, {1}, 0)


def test_real_walk_has_one_track_and_excludes_the_moved_chair(data):
    tracker = Tracker()
    results = [tracker.track_people(frame) for frame in office.read_walk_frames()[::2]]
    person_ids = [tuple(result.get_observations("body")) for result in results]
    assert set(person_ids[:10] + person_ids[162:]) == {()}
    assert set(person_ids[44:156]) == {(1,)}
    assert max(result.render_mask()[390:470, 520:620].mean() for result in results[62:96]) < 0.01
    assert results[-1].advice == "Nobody in view"
