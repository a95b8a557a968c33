"""How often a recorded set is split into the right repetitions.

python -m benchmarks.set_splitting [simulated] [real]

A split is correct if each interval covers 80% of its repetition's motion and under 20% of any
other's. The real sets alternate a subject's two UTD-MHAD trials at random speeds. The splitter's
constants were chosen on subjects 1 and 2, so those are excluded.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from depthact.app.library.capture.repetitions import PoseSequence, split_repetitions
from depthact.core.clock import RATE_HZ
from depthact.core.events import compute_overlap
from depthact.core.tracking.frame_sampler import collect_observations
from depthact.core.tracking.observation import Observation
from depthact.devices.factory import open_source
from depthact.devices.sim import ACTIONS, Simulator, Step

from .scenes.office import DATA_DIRECTORY

REPETITION_COUNT = 5
SUBJECTS = (3, 4, 5, 7)
# Jogging, walking, standing up and sitting down do not end in the pose in which they start.
UTD_ACTIONS = [action for action in range(1, 28) if action not in (22, 23, 24, 25)]
REST_FRAME_COUNT = 12

Interval = tuple[float, float]
RecordedSet = tuple[str, PoseSequence, list[Interval]]  # The condition, and the true intervals.


def describe_observations(observations: Sequence[Observation]) -> PoseSequence:
    """Timestamps are frame indices."""
    sequence = PoseSequence()
    for index, observation in enumerate(observations):
        sequence.add_observation(index, observation)
    return sequence


def iter_simulated_sets() -> Iterator[RecordedSet]:
    for seed, action in enumerate((*ACTIONS, "jump", "jumping-jack")):
        script: list[float | Step] = [1.5, Step(action, repetitions=REPETITION_COUNT)]
        simulator = Simulator(seed, colour=False, script=script)
        truth = simulator.truth(600)
        indices = range(0, round((truth[-1].end + 1) * simulator.fps), 2)
        sequence = PoseSequence()
        for item in collect_observations(map(simulator.frame, indices)):
            sequence.add_observation(item.time_ms, item.observation)
        intervals_ms = [(1000 * span.start, 1000 * span.end) for span in truth]
        # A true span begins and ends with a little rest.
        yield "simulated, no pauses", sequence, [(a + 150, b - 150) for a, b in intervals_ms]


def find_motion_range(observations: Sequence[Observation]) -> tuple[int, int]:
    """Return the range of frames that differ clearly from both the first and the last one."""
    padded = [observations[0]] * 2 + list(observations)
    descriptors = np.array(describe_observations(padded).descriptors, np.float32)
    from_first, from_last = (np.linalg.norm(descriptors - descriptors[i], axis=1) for i in (0, -1))
    first = np.flatnonzero(from_first > 0.3 * from_first.max())[0] - 1
    last = np.flatnonzero(from_last > 0.3 * from_last.max())[-1] + 1
    return int(first), int(last)


def iter_real_sets() -> Iterator[RecordedSet]:
    rng = np.random.default_rng(0)
    for action in UTD_ACTIONS:
        for subject in SUBJECTS:
            trials = []
            for number in (1, 2):
                path = DATA_DIRECTORY / f"UTD-MHAD/Depth/a{action}_s{subject}_t{number}_depth.mat"
                with open_source(path) as source:
                    trial = [item.observation for item in collect_observations(source.frames())]
                trials.append((trial, find_motion_range(trial)))
            for condition in ("real, with pauses", "real, no pauses"):
                observations, truth = [trials[0][0][0]] * REST_FRAME_COUNT, []
                for repetition in range(REPETITION_COUNT):
                    trial, (first, last) = trials[repetition % 2]
                    start, stop = (first, last) if "no" in condition else (0, len(trial) - 1)
                    indices = np.arange(start, stop, rng.uniform(0.8, 1.25)).round().astype(int)
                    moving = np.flatnonzero((indices >= first) & (indices <= last))
                    truth.append((len(observations) + moving[0], len(observations) + moving[-1]))
                    observations += [trial[index] for index in indices]
                observations += [trial[-1]] * RATE_HZ
                yield condition, describe_observations(observations), truth


def is_correct_split(intervals: Sequence[Interval], truth: Sequence[Interval]) -> bool:
    if len(intervals) != len(truth):
        return False
    coverage = [[compute_overlap(*found, a, b) / (b - a) for a, b in truth] for found in intervals]
    return bool(np.abs(coverage - np.eye(len(truth))).max() <= 0.2)


def main() -> None:
    generators = {"simulated": iter_simulated_sets, "real": iter_real_sets}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(generators))
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for kind in parser.parse_args().kinds:
        for condition, sequence, truth in generators[kind]():
            split = split_repetitions(sequence, REPETITION_COUNT)
            outcome = "correct" if is_correct_split(split.intervals_ms, truth) else "wrong"
            counts[condition]["sets"] += 1
            counts[condition][f"{outcome}, {'accepted' if split.is_reliable else 'flagged'}"] += 1
            for count in (REPETITION_COUNT - 1, REPETITION_COUNT + 1):
                is_flagged = not split_repetitions(sequence, count).is_reliable
                counts[condition][f"flagged when asked for {count}"] += is_flagged
    for condition, counter in counts.items():
        print(f"{condition}: {dict(sorted(counter.items()))}")


if __name__ == "__main__":
    main()
