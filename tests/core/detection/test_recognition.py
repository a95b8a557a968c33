"""One person's events, with the bundled models."""

from dataclasses import replace

import numpy as np
import pytest

from depthact.core.detection.sensitivity import Sensitivity
from depthact.core.errors import DepthactError
from depthact.core.events import intervals_match
from depthact.core.frame import Camera, Frame
from depthact.core.pipeline import detect_events
from depthact.devices.factory import open_source
from depthact.devices.sim import CAMERA, Person, Pose, Simulator, Step
from depthact.models.store import load_model
from depthact.models.training.augmentation import play_alternating
from tests.core.builders import build_tracking_results, list_events
from tests.core.tracking.test_hand import render_close_scene


def read_at_15_fps(source, seconds):
    return map(source.frame, range(0, int(seconds * 30), 2))


def recognize_frames(model, frames):
    return list(detect_events(model.create_engine(), frames))


def recognize_labels(model, frames):
    return [event.label for event in recognize_frames(model, frames)]


def analyse_clip(model, clip):
    return list(map(model.create_engine().update, build_tracking_results({1: clip})))


def test_each_simulated_action_is_recognised_at_most_once(everyday):
    source = Simulator(colour=False)
    ground_truth = source.truth(90)[:16]
    events = recognize_frames(everyday, read_at_15_fps(source, ground_truth[-1].end + 1))
    matches = [[e.label for e in events if intervals_match(e, span)] for span in ground_truth]
    assert all(len(labels) <= 1 for labels in matches)
    pairs = zip(ground_truth, matches, strict=True)
    assert sum(span.label in labels for span, labels in pairs) >= 14


def test_events_have_accurate_boundaries_and_low_latency(everyday, squat_and_wave):
    frames, ground_truth = squat_and_wave
    events = recognize_frames(everyday, frames)
    assert [event.label for event in events] == ["squat", "wave"]
    for event, span in zip(events, ground_truth, strict=True):
        assert (event.start, event.end) == pytest.approx((span.start, span.end), abs=0.35)
        assert event.end <= event.emitted < span.end + 0.3


@pytest.mark.parametrize("is_kept", [lambda i: i % 2, lambda i: i % 3 == 0, lambda i: i * 7 % 10])
def test_labels_are_independent_of_the_frame_rate(everyday, squat_and_wave, is_kept):
    frames = (frame for index, frame in enumerate(squat_and_wave[0]) if is_kept(index))
    assert recognize_labels(everyday, frames) == ["squat", "wave"]


def test_blank_frames_are_not_motion(everyday, squat_and_wave):
    frames = [
        replace(frame, depth_mm=np.zeros_like(frame.depth_mm)) if index % 20 > 16 else frame
        for index, frame in enumerate(squat_and_wave[0])
    ]
    assert recognize_labels(everyday, frames) == ["squat", "wave"]


def test_recovers_from_a_clock_reset_and_a_new_resolution(everyday, squat_and_wave):
    frames, camera = squat_and_wave[0], Camera.pinhole(320, 240)
    halved = [Frame(frame.depth_mm[::2, ::2].copy(), frame.time_ms, camera) for frame in frames]
    assert recognize_labels(everyday, frames + halved) == ["squat", "wave"] * 2


@pytest.mark.parametrize("hand", ["left", "right"])
def test_left_and_right_are_relative_to_the_performer(everyday, hand):
    script = [1, "swipe-left", 1, "swipe-right"]
    source = Simulator(colour=False, script=script, person=Person(hand=hand))
    assert recognize_labels(everyday, read_at_15_fps(source, 7)) == ["swipe-left", "swipe-right"]


def test_fidgeting_and_walking_give_no_event(everyday):
    script = ["walk-in", Step("fidget", 15), "walk-out", Step("empty", 1), "walk-across"]
    source = Simulator(colour=False, script=script)
    assert recognize_labels(everyday, read_at_15_fps(source, 36)) == []


def test_the_first_action_after_walking_in_is_not_split(everyday):
    script = [Step("empty", 0.4), "walk-in", "wave"]
    source = Simulator(8128, colour=False, script=script, room_seed=8128)
    [event], [span] = recognize_frames(everyday, read_at_15_fps(source, 11)), source.truth(11)
    assert (event.label, event.end) == ("wave", pytest.approx(span.end, abs=0.3))


@pytest.mark.parametrize(("label", "fraction", "ticks"), [("squat", 0.45, 14), ("wave", 0.4, 3)])
def test_a_pause_does_not_split_an_action(everyday, action_clips, label, fraction, ticks):
    """A longer pause in a wave would be the pose `hand-up`."""
    clip = action_clips[label]
    index = int(len(clip) * fraction)
    analyses = analyse_clip(everyday, clip[:index] + [clip[index]] * ticks + clip[index:])
    assert [event.label for event in list_events(analyses)] == [label]


def test_a_sustained_action_is_ongoing_and_gives_one_event(everyday, action_clips):
    wave = action_clips["wave"]
    analyses = analyse_clip(everyday, wave[:14] + play_alternating(wave[14:27], 14) + wave[14:])
    [event] = list_events(analyses)
    assert event.label == "wave"
    assert event.end - event.start > 12
    assert {analysis.ongoing for analysis in analyses[45:170]} == {"wave"}


def test_sensitivity_can_be_overridden_per_label():
    strict, eager = Sensitivity(0.5, {"wave": 0}), Sensitivity(1)
    assert strict.get_threshold("wave") > strict.get_threshold("clap") > eager.get_threshold("clap")
    with pytest.raises(DepthactError, match="from 0 to 1"):
        Sensitivity(overrides={"wave": float("nan")})


def test_the_hand_model_recognises_a_hand_composited_into_a_room(data):
    """The model was trained on this clip, so this tests the code path and not accuracy."""
    body_mm, composites = render_close_scene(Pose()), []
    for frame in open_source(data / "MSRGesture3D/sub_depth_01_01.mat").frames():
        hand_mm = np.zeros_like(body_mm)
        hand_mm[170:, 200:][: frame.camera.height, : frame.camera.width] = frame.depth_mm
        composites.append(np.where(hand_mm > 0, hand_mm, body_mm).astype(np.uint16))
    composites = composites[:1] * 10 + composites
    frames = (Frame(depth_mm, index * 67, CAMERA) for index, depth_mm in enumerate(composites))
    assert recognize_labels(load_model("msr-gesture3d"), frames) == ["z"]


def recognize_script(model, *script):
    source = Simulator(4, colour=False, script=[0.6, *script])
    ground_truth = source.truth(60)
    events = recognize_frames(model, read_at_15_fps(source, ground_truth[-1].end + 1.5))
    return events, ground_truth


def test_repetitions_without_pauses_are_counted(everyday):
    events, _ = recognize_script(everyday, Step("squat", repetitions=3))
    assert [(e.label, e.repetition_count) for e in events] == [("squat", n) for n in (1, 2, 3)]


@pytest.mark.parametrize("script", [["sit-down", "stand-up"], ["jumping-jack", "fall"]])
def test_whole_body_actions_are_recognised(everyday, script):
    events, _ = recognize_script(everyday, *script)
    assert [event.label for event in events] == script


def test_a_held_pose_gives_one_event_before_it_is_released(everyday):
    (event,), (span,) = recognize_script(everyday, Step("t-pose", 3))
    assert (event.label, event.event_type) == ("t-pose", "pose")
    assert span.start < event.emitted < span.end - 1.5
