import pytest

from depthact.core.detection.movements import MovementDetector
from depthact.core.tracking.frame_sampler import collect_observations
from depthact.devices.sim import Simulator


def find_movements(clip):
    detector = MovementDetector()
    spans = [span for timed in clip for span in detector.update(timed.time_ms, timed.observation)]
    return spans + detector.flush()


def test_each_action_is_one_movement_with_its_boundaries(squat_and_wave):
    frames, ground_truth = squat_and_wave
    movements = find_movements(collect_observations(frames))
    for movement, span in zip(movements, ground_truth, strict=True):
        assert (movement.start, movement.end) == pytest.approx((span.start, span.end), abs=0.35)


def test_walking_is_not_a_movement():
    source = Simulator(colour=False, script=[0.3, "walk-across"])
    clip = collect_observations(map(source.frame, range(0, 240, 2)))
    assert len(clip) > 30
    assert find_movements(clip) == []
