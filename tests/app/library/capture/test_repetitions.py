from itertools import islice

import numpy as np
import pytest

from depthact.app.library.capture.repetitions import PoseSequence, split_repetitions
from depthact.core.tracking.frame_sampler import collect_observations
from depthact.devices.factory import open_source
from tests.app.library.capture.streams import FPS
from tests.app.library.fixtures import SmallSimulator

TICK_MS = 100


def create_sequence(positions):
    """Describe a blob at each of `positions` (0 to 1), with noise, at intervals of TICK_MS."""
    cells = np.linspace(-0.2, 1.2, 200)
    blobs = 200 * np.exp(-(((cells - np.array(positions)[:, None]) / 0.25) ** 2))
    noise = np.random.default_rng(0).uniform(0, 6, blobs.shape)
    sequence = PoseSequence()
    sequence.descriptors = list((blobs + noise).astype(np.uint8))
    sequence.times_ms = [TICK_MS * index for index in range(len(blobs))]
    return sequence


def create_set(durations, pauses, oscillation_count=0):
    """Return positions that leave 0 and return once per duration, and the true intervals."""
    positions, intervals_ms = [0.0] * 8, []
    for duration, pause in zip(durations, pauses, strict=True):
        phase = np.linspace(0, np.pi, duration, endpoint=False)
        intervals_ms.append((TICK_MS * len(positions), TICK_MS * (len(positions) + duration)))
        positions += [*(np.sin(phase) * (0.8 + 0.2 * np.cos(2 * oscillation_count * phase)))]
        positions += [0.0] * pause
    return positions + [0.0] * 20, intervals_ms


def describe_observations(timed_observations):
    sequence = PoseSequence()
    for time_ms, observation in timed_observations:
        sequence.add_observation(time_ms, observation)
    return sequence


@pytest.mark.parametrize("oscillation_count", [0, 4])
@pytest.mark.parametrize("pauses", [(0, 0, 0, 0), (25, 0, 6, 0)])
def test_split_ignores_speed_pauses_and_inner_oscillation(pauses, oscillation_count):
    positions, expected_ms = create_set((20, 40, 26, 32), pauses, oscillation_count)
    split = split_repetitions(create_sequence(positions), 4)
    assert split.is_reliable
    assert np.array(split.intervals_ms) == pytest.approx(np.array(expected_ms), abs=3 * TICK_MS)


@pytest.mark.parametrize("requested_count", [3, 4, 6, 7])
def test_wrong_count_gives_the_true_repetitions_as_unreliable(requested_count):
    positions, expected_ms = create_set((20, 24, 22, 20, 26), (0, 4, 0, 2, 0))
    split = split_repetitions(create_sequence(positions), requested_count)
    assert not split.is_reliable
    assert np.array(split.intervals_ms) == pytest.approx(np.array(expected_ms), abs=3 * TICK_MS)


@pytest.mark.parametrize("frame_count", [1, 60])
def test_stillness_has_no_repetitions(frame_count):
    split = split_repetitions(create_sequence([0.0] * frame_count), 3)
    assert (split.intervals_ms, split.is_reliable) == ([], False)


def test_simulated_waves_are_not_split_at_each_swing():
    simulator = SmallSimulator(script=[1.0, "wave", 0.0, "wave", 1.0, "wave"])
    truth = simulator.truth(60)
    frames = islice(simulator.frames(), round((truth[-1].end + 1) * FPS))
    timed = ((item.time_ms, item.observation) for item in collect_observations(frames))
    split = split_repetitions(describe_observations(timed), 3)
    expected_seconds = np.array([(span.start, span.end) for span in truth])
    assert split.is_reliable
    assert np.array(split.intervals_ms) / 1000 == pytest.approx(expected_seconds, abs=0.5)


@pytest.mark.parametrize("action", [3, 4, 27])
def test_concatenated_real_trials_are_split_at_their_joins(data, action):
    trials = []
    for trial in (1, 2):
        with open_source(data / f"UTD-MHAD/Depth/a{action}_s5_t{trial}_depth.mat") as source:
            trials.append([item.observation for item in collect_observations(source.frames())])
    parts = [[trials[0][0]] * 5, *trials, *trials, trials[0]]
    observations = [observation for part in parts for observation in part]
    split = split_repetitions(describe_observations(enumerate(observations)), 5)
    joins = np.cumsum([len(part) for part in parts])
    assert split.is_reliable
    for (start, end), first, last in zip(split.intervals_ms, joins[:-1], joins[1:], strict=True):
        # Up to 30% of a trial, at each end, is rest.
        assert (start, end) == pytest.approx((first, last), abs=0.3 * (last - first))
