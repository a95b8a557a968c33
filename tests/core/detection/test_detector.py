"""Non-maximum suppression and interval generation, on scripted energies and scores."""

import numpy as np
import pytest

from depthact.core.detection.detector import EventDetector, Proposal
from depthact.core.detection.proposals import IntervalGenerator
from depthact.core.features.body_frame import BodyProjection
from depthact.core.features.motion_stream import TickState


def build_states(energies, raised_from=None):
    """The body is a block, which is elsewhere from the tick `raised_from` on."""
    states, motion, idle_ticks = [], 0.0, 0
    for tick, energy in enumerate(energies):
        views = np.zeros((3, 96, 96), np.uint8)
        top = 10 if raised_from is not None and tick >= raised_from else 50
        views[:, top : top + 30, 40:56] = 80
        motion, idle_ticks = motion + max(energy - 1, 0), idle_ticks + 1 if energy < 2 else 0
        projection = BodyProjection(views, None, np.zeros((2, 2), np.float32))
        states.append(
            TickState(tick, tick * 100, energy, motion, idle_ticks, (0, 0, 0), projection)
        )
    return states


def detect_intervals(states, scored):
    """`scored` holds (label, confidence, start, end). Returns (label, start, end, emitted)."""
    detector, emitted = EventDetector(["wave"]), []
    for state in states:
        proposals = [
            Proposal(label, confidence, np.zeros(1), states[start], state)
            for label, confidence, start, end in scored
            if end == state.tick and detector.is_start_allowed(states[start])
        ]
        emitted += [
            (p.label, p.start.tick, p.end.tick, state.tick)
            for p in detector.update(state, proposals)
        ]
    return emitted


def test_the_best_overlapping_proposal_is_emitted_two_ticks_into_the_rest():
    states = build_states([0] * 3 + [10] * 20 + [0] * 20)
    scored = [("push", 0.7, 2, 16), ("throw", 0.9, 2, 22), ("throw", 0.8, 8, 22)]
    assert detect_intervals(states, scored) == [("throw", 2, 22, 24)]


def test_a_rest_in_another_posture_may_be_a_pause_and_is_given_longer():
    states = build_states([0] * 3 + [10] * 20 + [0] * 20, raised_from=15)
    assert detect_intervals(states, [("sit-down", 0.9, 2, 22)]) == [("sit-down", 2, 22, 30)]


def test_repetitions_without_a_rest_are_separate_events():
    states = build_states([10] * 70)
    scored = [("squat", 0.9, 0, 20), ("squat", 0.7, 10, 30), ("squat", 0.9, 19, 40)]
    assert detect_intervals(states, scored) == [("squat", 0, 20, 28), ("squat", 19, 40, 48)]


def test_overlapping_proposals_of_a_sustained_action_merge():
    states = build_states([0] + [10] * 100 + [0] * 5)
    scored = [("wave", 0.7 + end % 20 / 100, end - 30, end) for end in range(30, 101, 10)]
    assert detect_intervals(states, scored) == [("wave", 0, 100, 102)]


@pytest.mark.parametrize("seed", range(3))
def test_intervals_are_bounded_and_include_the_whole_movement(seed):
    energies = [0] * 20 + np.random.default_rng(seed).uniform(4, 20, 50).tolist() + [0] * 20
    first, *states = build_states(energies)
    generator = IntervalGenerator(first, max_ticks=60, max_starts=5)
    starts_by_end = {state.tick: [s.tick for s in generator.add_state(state)] for state in states}
    assert max(map(len, starts_by_end.values())) == 5
    assert 19 in starts_by_end[69] + starts_by_end[70]
    assert not any(starts_by_end[tick] for tick in [*range(1, 25), *range(71, 90)])
