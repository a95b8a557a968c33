import pytest

from depthact.core.tracking.frame_sampler import collect_observations
from depthact.devices.pacing import read_frames
from depthact.devices.sim import Simulator
from depthact.models.store import load_model


@pytest.fixture(scope="session")
def everyday():
    return load_model("everyday")


@pytest.fixture(scope="module")
def squat_and_wave():
    """Simulated frames of a squat, a short rest and a wave, with their ground truth."""
    source = Simulator(3, colour=False, script=[1, "squat", 0.6, "wave"])
    ground_truth = source.truth(20)
    return list(read_frames(source, seconds=ground_truth[-1].end + 1)), ground_truth


@pytest.fixture(scope="module")
def action_clips(squat_and_wave):
    """Each action's timed observations by label, with a few ticks of rest at both ends."""
    frames, (squat, wave) = squat_and_wave
    clip = collect_observations(frames)
    split_ms = wave.start * 1000 - 300
    return {
        "squat": [timed for timed in clip if squat.start * 1000 - 300 < timed.time_ms <= split_ms],
        "wave": [timed for timed in clip if timed.time_ms > split_ms],
    }
