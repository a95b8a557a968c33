import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks import comparison
from depthact.core.frame import Camera, Frame
from depthact.core.tracking.resampling import get_resampler
from depthact.devices.sim import Simulator
from depthact.models.store import load_model


def test_upsampled_frame_has_the_original_pixels_on_the_grid():
    depth_mm = np.random.default_rng(0).integers(5000, size=(240, 320), dtype=np.uint16)
    [frame] = comparison.upsample_frames([Frame(depth_mm, 0, Camera.pinhole(320, 240))])
    assert frame.depth_mm.shape == (480, 640)
    assert np.array_equal(get_resampler(frame.camera).resample_to_grid(frame.depth_mm), depth_mm)


@pytest.mark.parametrize(("step", "expected"), [("idle", 3), ("empty", 0)])
def test_only_analysed_frames_with_a_person_are_timed(step, expected):
    simulator = Simulator(colour=False, script=[step])
    frames = [simulator.frame(index) for index in range(5)]  # three ticks at 30 fps
    assert len(comparison.measure_pipeline_costs_ms(load_model(), frames, 1)) == expected


def test_environment_without_mediapipe_is_reported():
    with pytest.raises(SystemExit, match="No module named 'mediapipe'"):
        comparison.measure_mediapipe_costs_ms(Path(sys.executable))


def test_report_gives_ratios_of_means(capsys):
    results = dict.fromkeys(comparison.WORKLOADS, (np.array([1.0, 3.0]), np.array([100.0])))
    comparison.print_report(results, np.array([30.0, 40.0]))
    assert "| 2.00 | 2.98 | 1.5 | 17.5 | 50.0 (100.0 ms) |" in capsys.readouterr().out
