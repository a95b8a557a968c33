from dataclasses import replace

import numpy as np
import pytest

from depthact.core.engine import Engine
from depthact.core.errors import MissingColourError
from depthact.core.pipeline import Pipeline, detect_events
from depthact.core.tracking.frame_sampler import FrameSampler, collect_observations
from depthact.models.store import load_model
from tests.core.builders import list_events

COLOUR = np.full((480, 640, 3), 128, np.uint8)


def collect_events(pipeline, frames):
    """Return one list of events per engine."""
    ticks = [result.analyses for result in pipeline.run(frames) if result.analyses]
    return [list_events(analyses) for analyses in zip(*ticks, strict=True)]


def add_colour(frames, has_colour):
    return [replace(f, colour=COLOUR) if has_colour(f.time_ms) else f for f in frames]


@pytest.fixture
def colour_engine(everyday):
    return Engine(replace(everyday.create_engine().config, needs_colour=True))


def test_engines_that_share_a_tracker_give_their_own_events(everyday, squat_and_wave):
    frames = squat_and_wave[0]
    models = [everyday, load_model("utd-mhad"), load_model("msr-gesture3d")]
    shared = collect_events(Pipeline(*(model.create_engine() for model in models)), frames)
    assert shared == [list(detect_events(model.create_engine(), frames)) for model in models]
    assert [event.label for event in shared[0]] == ["squat", "wave"]


def test_a_reset_pipeline_repeats_its_events(everyday, squat_and_wave):
    pipeline = Pipeline(everyday.create_engine())
    [expected] = collect_events(pipeline, squat_and_wave[0])
    pipeline.reset()
    assert collect_events(pipeline, squat_and_wave[0]) == [expected] != [[]]


def test_the_tracker_outlives_a_change_of_engine(everyday, squat_and_wave):
    pipeline, reference = Pipeline(), FrameSampler()
    for index, frame in enumerate(squat_and_wave[0][:70]):
        if index == 50:
            pipeline.set_engines(everyday.create_engine())
        tracking, expected = pipeline.push(frame).tracking, reference.sample_frame(frame)
        if index >= 50 and expected:
            assert tracking.people == expected.people != ()
            assert np.array_equal(tracking.render_mask(), expected.render_mask())


def test_run_repeats_the_last_frame_for_an_action_that_the_end_closes(everyday, squat_and_wave):
    frames, (_, wave) = squat_and_wave
    frames = [frame for frame in frames if frame.time_ms < wave.end * 1000 - 200]
    results = list(Pipeline(everyday.create_engine()).run(frames))
    assert [result.frame for result in results] == [*frames, frames[-1]]
    assert [event.label for event in results[-1].analyses[0].events] == ["wave"]


def test_a_short_colour_dropout_is_skipped(colour_engine, squat_and_wave):
    frames = add_colour(squat_and_wave[0], lambda ms: ms > 200 and not 2000 < ms < 2300)
    assert [event.label for event in detect_events(colour_engine, frames)] == ["squat", "wave"]
    clip = collect_observations(frames, needs_colour=True)
    assert all(timed.observation.grey is not None for timed in clip)


@pytest.mark.parametrize(("frame_count", "colour_ms"), [(10, 0), (45, 0), (60, 300)])
def test_missing_colour_raises(colour_engine, squat_and_wave, frame_count, colour_ms):
    frames = add_colour(squat_and_wave[0][:frame_count], lambda ms: ms < colour_ms)
    with pytest.raises(MissingColourError, match="needs colour"):
        list(detect_events(colour_engine, frames))


def test_a_colour_engine_does_not_disturb_a_depth_engine(everyday, colour_engine, squat_and_wave):
    frames = add_colour(squat_and_wave[0], lambda ms: ms > 2000)
    depth_engine, analyses, error_times_ms = everyday.create_engine(), [], []
    sampler = Pipeline(depth_engine, colour_engine).sampler
    for tracking in filter(None, map(sampler.sample_frame, frames)):
        analyses.append(depth_engine.update(tracking))
        try:
            colour_engine.update(tracking)
        except MissingColourError:
            error_times_ms.append(tracking.time_ms)
    assert list_events(analyses) == list(detect_events(everyday.create_engine(), frames))
    assert (min(error_times_ms), max(error_times_ms)) == (1067, 2000)
