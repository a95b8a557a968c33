"""Several people, label filtering and repetition counts, on simulated observations."""

from dataclasses import replace

import numpy as np
import pytest

from depthact.core.detection.sensitivity import Sensitivity
from depthact.core.errors import DepthactError
from tests.core.builders import build_tracking_results, list_events, run_engine


def pad_clip(clip, length):
    return clip + clip[-1:] * (length - len(clip))


def summarise_events(analyses):
    return sorted((event.person_id, event.label) for event in list_events(analyses))


@pytest.fixture(scope="module")
def three_clips(action_clips):
    """Person 1 waves, person 2 squats, and person 5 waves a second later."""
    wave, squat = action_clips["wave"], action_clips["squat"]
    clips = {1: wave, 2: squat, 5: wave[:1] * 15 + wave}
    return {person_id: pad_clip(clip, 90) for person_id, clip in clips.items()}


def test_each_person_gets_the_results_that_they_would_get_alone(everyday, three_clips):
    together = run_engine(everyday.create_engine(max_people=6), build_tracking_results(three_clips))
    assert summarise_events(together) == [(1, "wave"), (2, "squat"), (5, "wave")]
    for person_id, clip in three_clips.items():
        alone = run_engine(everyday.create_engine(), build_tracking_results({1: clip}))
        for analysis, expected in zip(together, alone, strict=True):
            person = analysis.get_person_analysis(person_id)
            assert np.array_equal(person.confidences, expected.confidences)
            assert person.events == tuple(replace(e, person_id=person_id) for e in expected.events)


def test_top_level_fields_and_default_maps_are_the_primary_persons(everyday, three_clips):
    engine = everyday.create_engine(max_people=3)
    analyses = list(map(engine.update, build_tracking_results(three_clips, lambda tick: 2)))
    assert [event.label for analysis in analyses for event in analysis.primary_events] == ["squat"]
    for analysis in analyses:
        primary = analysis.person_analyses[0]
        assert (primary.person_id, primary.energy) == (2, analysis.energy)
        assert np.array_equal(primary.confidences, analysis.confidences)
    assert np.array_equal(engine.render_maps().dmm, engine.render_maps(2).dmm)
    assert not np.array_equal(engine.render_maps(5).dmm, engine.render_maps(2).dmm)
    assert not engine.render_maps(99).dmm.any()


@pytest.mark.parametrize(
    ("max_people", "expected"), [(1, [(5, "wave")]), (2, [(1, "wave"), (5, "wave")])]
)
def test_max_people_limits_recognition_but_not_the_people_list(
    everyday, three_clips, max_people, expected
):
    tracking_results = build_tracking_results(three_clips, lambda tick: 5)
    analyses = run_engine(everyday.create_engine(max_people=max_people), tracking_results)
    assert summarise_events(analyses) == expected
    assert {len(analysis.people) for analysis in analyses} == {3}


def test_a_bystander_does_not_replace_an_occluded_primary_person(everyday, three_clips):
    clips = three_clips | {1: three_clips[1][:2] + [None] * 88}
    analyses = run_engine(everyday.create_engine(), build_tracking_results(clips))
    assert list_events(analyses) == []
    assert not analyses[-1].present


def test_a_change_of_primary_person_does_not_interrupt_anyone(everyday, three_clips):
    tracking_results = build_tracking_results(three_clips, lambda tick: 1 if tick < 20 else 2)
    analyses = run_engine(everyday.create_engine(max_people=3), tracking_results)
    assert summarise_events(analyses) == [(1, "wave"), (2, "squat"), (5, "wave")]


def test_a_person_who_leaves_keeps_their_event_and_frees_their_slot(everyday, three_clips):
    idle, wave = three_clips[1][:1] * 150, three_clips[1]
    clips = {1: idle, 2: wave[:36], 3: wave[:1] * 60 + wave}
    analyses = run_engine(everyday.create_engine(max_people=2), build_tracking_results(clips))
    assert summarise_events(analyses) == [(2, "wave"), (3, "wave")]
    assert [person.person_id for person in analyses[-1].person_analyses] == [1, 3]


def test_repetitions_are_counted_per_person(everyday, action_clips):
    wave, squat = action_clips["wave"], pad_clip(action_clips["squat"], 60)
    clips = {1: squat * 3 + wave, 2: squat[:1] * 60 + squat * 2 + squat[-1:] * 200}
    analyses = run_engine(everyday.create_engine(max_people=2), build_tracking_results(clips))
    counts = {1: [], 2: []}
    for event in list_events(analyses):
        counts[event.person_id].append((event.label, event.repetition_count))
    assert counts[1] == [("squat", 1), ("squat", 2), ("squat", 3), ("wave", 1)]
    assert counts[2] == [("squat", 1), ("squat", 2)]
    assert analyses[200].get_person_analysis(2).latest_repetition.repetition_count == 2
    assert analyses[-1].get_person_analysis(2).latest_repetition is None


def test_actions_filters_and_orders_every_output(everyday, action_clips):
    tracking_results = build_tracking_results({1: action_clips["squat"] + action_clips["wave"]})
    engine = everyday.create_engine(actions=["clap", "wave"])
    filtered = run_engine(engine, tracking_results)
    unfiltered = run_engine(everyday.create_engine(), tracking_results)
    squat, wave = list_events(unfiltered)
    assert (engine.labels, squat.label, list_events(filtered)) == (
        ("clap", "wave"),
        "squat",
        [wave],
    )
    assert {analysis.ongoing for analysis in filtered} == {None, "wave"}
    indices = [everyday.labels.index("clap"), everyday.labels.index("wave")]
    for analysis, expected in zip(filtered, unfiltered, strict=True):
        assert np.array_equal(analysis.confidences, expected.confidences[indices])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_people": 0}, "from 1 to 6, got 0"),
        ({"max_people": 7}, "from 1 to 6, got 7"),
        ({"max_people": 1.5}, "must be an integer"),
        ({"actions": []}, "actions is empty"),
        ({"actions": ["wave", "wave"]}, "more than once"),
        ({"actions": ["wave", "fly"]}, "no action 'fly'. It has wave, "),
        ({"sensitivity": Sensitivity(0.5, {"fly": 1})}, "no action 'fly'"),
    ],
)
def test_invalid_options_are_rejected(everyday, options, message):
    with pytest.raises(DepthactError, match=message):
        everyday.create_engine(**options)
