from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from depthact.app.library import bulk_edits
from depthact.app.library.capture.planning import TakeRequest
from depthact.app.library.library import Library
from depthact.app.library.trainer import train_library
from depthact.core.pipeline import Pipeline
from depthact.core.progress import ignore_progress
from depthact.devices.factory import open_source
from depthact.devices.sim import Actor, Person, Simulator, Step
from depthact.models.store import load_model
from tests.app.library.capture.streams import (
    CAMERA,
    FPS,
    record_takes,
    repeat_frame,
    simulate_hand,
    simulate_kick,
)
from tests.app.library.fixtures import SmallSimulator

KICK = [TakeRequest("kick")]


def get_span_seconds(result, annotation):
    """Return the span on the clock of the stream, which runs at FPS from 0."""
    offset_seconds = result.find_start_index() / FPS
    return np.array([annotation.start_ms, annotation.end_ms]) / 1000 + offset_seconds


def test_take_follows_countdown_and_is_trimmed_to_the_action(tmp_path):
    frames, truth = simulate_kick()
    result = record_takes(tmp_path, frames, KICK)
    (take,) = result.recordings
    (span,) = take.annotations
    assert result.phases == ["ready", "countdown", "go", "done"]
    assert (span.label, span.suggested, take.subject, result.messages) == ("kick", False, "Ann", [])
    assert get_span_seconds(result, span) == pytest.approx([truth.start, truth.end], abs=0.35)
    assert not any(prompt.has_other_people for prompt in result.prompts)
    with open_source(tmp_path / "recordings" / take.file) as source:
        first_frame = frames[result.find_start_index()]
        assert np.array_equal(next(source.frames()).depth_mm, first_frame.depth_mm)


def test_interrupted_take_is_saved_as_a_suggestion(tmp_path):
    (take,) = record_takes(tmp_path, simulate_kick()[0][:128], KICK).recordings
    assert [span.suggested for span in take.active_annotations] == [True]


def test_take_without_movement_is_retried_and_then_reported(tmp_path):
    result = record_takes(tmp_path, repeat_frame(simulate_kick()[0][0], 34), KICK)
    assert [take.trashed for take in result.recordings] == [True] * 3
    assert any(prompt.is_retry for prompt in result.prompts)
    (message,) = result.messages
    assert "No movement was detected in 3 attempts" in message


def test_take_with_a_frame_gap_is_discarded(tmp_path):
    frames = simulate_kick()[0]
    result = record_takes(tmp_path, frames[:120] + frames[140:], KICK)
    assert [take.trashed for take in result.recordings] == [True]
    assert (result.prompts[-1].completed_count, result.prompts[-1].is_retry) == (0, True)


def test_negative_take_keeps_each_movement(tmp_path):
    frames = simulate_kick()[0]
    result = record_takes(
        tmp_path, frames + repeat_frame(frames[-1], 12, start_ms=11_000), [TakeRequest("none")]
    )
    (take,) = result.recordings
    assert [span.label for span in take.accepted_annotations] == ["none"]
    assert result.prompts[-1].phase == "done"


def test_empty_room_is_not_recorded(tmp_path):
    frames = repeat_frame(next(SmallSimulator(script=["empty"]).frames()), 8)
    result = record_takes(tmp_path, frames, KICK)
    assert (result.recordings, result.phases) == ([], ["ready"])
    assert result.prompts[-1].message


def test_set_without_pauses_gives_one_span_per_repetition(tmp_path):
    simulator = SmallSimulator(script=[7.4, Step("side-kick", repetitions=3)])
    requests = [TakeRequest("kick", repetition_count=3)]
    result = record_takes(tmp_path, islice(simulator.frames(), 30 * FPS), requests)
    (take,) = result.recordings
    spans = [get_span_seconds(result, span) for span in take.accepted_annotations]
    expected = [(span.start, span.end) for span in simulator.truth(30)]
    assert np.array(spans) == pytest.approx(np.array(expected), abs=0.4)
    assert (result.prompts[-1].phase, result.messages) == ("done", [])


def test_set_with_a_missing_repetition_is_saved_as_suggestions(tmp_path):
    frames = SmallSimulator(script=[7.4, Step("side-kick", repetitions=2)]).frames()
    requests = [TakeRequest("kick", repetition_count=3)]
    result = record_takes(tmp_path, islice(frames, 30 * FPS), requests)
    assert [span.suggested for span in result.recordings[0].annotations] == [True, True]
    assert "did not split into 3 similar repetitions" in result.messages[0]


def test_pose_is_recorded_trained_and_recognised_once(tmp_path):
    library, simulator = Library(tmp_path), SmallSimulator()
    bulk_edits.add_actions(library, ["star"])
    bulk_edits.set_action_is_pose(library, "star", True)
    truth = []

    def iter_frames():
        for frame in islice(simulator.frames(), 30 * FPS):
            truth[:] = simulator.truth(30)
            yield frame

    requests = [TakeRequest("star", is_pose=True)]
    result = record_takes(tmp_path, iter_frames(), requests, source=simulator)
    (span,) = result.recordings[0].accepted_annotations
    assert result.phases == ["ready", "countdown", "go", "hold", "release", "done"]
    assert get_span_seconds(result, span) == pytest.approx([truth[0].start, truth[0].end], abs=0.4)
    assert f"{truth[0].label} for “star”" in result.messages[0]

    report = train_library(Library(tmp_path), "motion", extend=False, progress=ignore_progress)
    model = load_model(report.get_model_path(library))
    performance = SmallSimulator(seed=5, script=[2.0, Step(truth[0].label, 4.0), 1.0, "wave"])
    pose, wave = performance.truth(60)
    frames = islice(performance.frames(), round((wave.end + 1) * FPS))
    analyses = [
        a for result in Pipeline(model.create_engine()).run(frames) for a in result.analyses
    ]
    (event,) = [event for analysis in analyses for event in analysis.events]
    ongoing_seconds = np.array([a.time_ms for a in analyses if a.ongoing == "star"]) / 1000
    assert (model.card.detector.poses, event.label, event.event_type) == (("star",), "star", "pose")
    assert pose.start < event.emitted < pose.start + 0.8 + 1  # Taking the pose lasts 0.8 s.
    assert ongoing_seconds[0] == pytest.approx(event.emitted, abs=0.5)
    assert pose.end - 1 < ongoing_seconds[-1] < pose.end + 0.5
    assert np.diff(ongoing_seconds).max() < 0.1


def test_pose_that_is_released_early_is_retried(tmp_path):
    frames = islice(SmallSimulator(script=[7.4, Step("t-pose", 0.7)]).frames(), 17 * FPS)
    result = record_takes(tmp_path, frames, [TakeRequest("t-pose", is_pose=True)])
    assert all(take.trashed for take in result.recordings)
    assert any("No release" in prompt.message for prompt in result.prompts)


def test_hand_gestures_are_recorded_and_trained_as_hand_takes(tmp_path):
    for label, offset_px in (("right", (40, 0)), ("up", (0, -40))):
        gestures = [(7.4, *offset_px), (9.2, *np.multiply(offset_px, 0.85))]
        frames, requests = simulate_hand(gestures), [TakeRequest(label, repetition_count=2)]
        result = record_takes(tmp_path, islice(frames, 20 * FPS), requests, part="hand")
        take = result.recordings[-1]
        spans = np.array([get_span_seconds(result, span) for span in take.accepted_annotations])
        assert take.part == "hand"
        assert spans == pytest.approx(np.array([[7.4, 8.9], [9.2, 10.7]]), abs=0.35)
    library = Library(tmp_path)
    report = train_library(
        library, "mhi-mmcrr", extend=False, part="hand", progress=ignore_progress
    )
    assert report.predictions == ["right", "right", "up", "up"]
    assert load_model(report.get_model_path(library)).card.recipe.part == "hand"


def simulate_two_people(script, bystander_script, seconds):
    bystander = Actor(Person(x_m=-1.2, distance_m=3.5), bystander_script)
    simulator = Simulator(colour=False, script=script, others=[bystander])
    for frame in map(simulator.frame, range(0, seconds * 30, 2)):
        yield replace(frame, depth_mm=frame.depth_mm[::2, ::2].copy(), camera=CAMERA)


def test_only_the_primary_person_counts_and_another_is_reported(tmp_path):
    frames = simulate_two_people([7.4, "side-kick"], [1.0, "wave", 2.5, "squat", 1.5, "wave"], 12)
    result = record_takes(tmp_path, frames, KICK)
    (span,) = result.recordings[0].accepted_annotations
    truth = simulate_kick()[1]
    assert get_span_seconds(result, span) == pytest.approx([truth.start, truth.end], abs=0.35)
    assert result.prompts[-1].has_other_people


def test_take_is_discarded_when_another_person_becomes_primary(tmp_path):
    frames = simulate_two_people([4.2, "walk-out"], [1.0, "wave", 5.0, "squat"], 10)
    result = record_takes(tmp_path, frames, KICK)
    assert result.recordings[0].trashed
    assert any("Someone else became" in prompt.message for prompt in result.prompts)
