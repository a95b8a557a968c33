"""Compares the CPU time per analysed frame with MediaPipe Pose and with the NumPy baseline.

    python -m venv /tmp/mediapipe && /tmp/mediapipe/bin/pip install mediapipe==0.10.14
    python -m benchmarks.comparison --mediapipe-python /tmp/mediapipe/bin/python

Everything runs on one core. depthact is timed from a raw 640x480 frame to its events, with the
default model. Only frames with a person count, for every method. MediaPipe Pose is timed before and
after the rest, and only estimates a pose: it does not classify actions.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from numpy.typing import NDArray

from depthact.core.clock import RATE_HZ, tick_to_time_ms
from depthact.core.frame import Camera, Frame
from depthact.core.pipeline import Pipeline
from depthact.models.model import Model
from depthact.models.store import load_model

from .baseline import Baseline
from .frame_costs import limit_to_one_thread
from .scenes.frames import ACTIONS, SEED, render_frames
from .scenes.office import DATA_DIRECTORY, read_walk_frames
from .scenes.scenarios import create_group
from .streams.catalogue import SceneCatalogue
from .tracker_data.rooms import list_recordings
from .tracking import print_table

Costs = NDArray[np.float64]

_SECONDS = 20  # of each simulated or composited stream
_REPETITION_COUNT = 2
_COMPOSITED_SCENE_COUNT = 4
_REAL_SEQUENCES = ("ist-lab1-cam2", "ist-lab2-cam2", "ist-lab-um")  # held out, and with people
_BASELINE_STRIDE = 11  # the baseline caches nothing, so a sample of its frames is enough
_VIDEO_PATTERN = "UTD-MHAD/RGB/a*_s1_t1_color.avi"


class Workload(NamedTuple):
    """`has_baseline` needs a room that is empty at first. `load_streams` gives 640x480 frames."""

    load_streams: Callable[[], Iterable[list[Frame]]]
    has_baseline: bool = False
    max_people: int = 1


def upsample_frames(frames: Iterable[Frame]) -> list[Frame]:
    """Double the resolution, so that the tracker pays for reading and resampling a full frame."""
    upsampled = []
    for frame in frames:
        (height, width), focal_px = frame.depth_mm.shape, frame.camera.fx
        camera = Camera.pinhole(2 * width, 2 * height, focal_px=2 * focal_px)
        upsampled.append(Frame(frame.depth_mm.repeat(2, 0).repeat(2, 1), frame.time_ms, camera))
    return upsampled


def iter_composited_streams() -> Iterable[list[Frame]]:
    for scene in SceneCatalogue("test", "rests").list_with_rests()[:_COMPOSITED_SCENE_COUNT]:
        yield upsample_frames(islice(scene.create_stream().frames, _SECONDS * RATE_HZ))


def iter_real_sequences() -> Iterable[list[Frame]]:
    """These have 1-2 frames per second, so each frame is repeated until the next one."""
    for recording in list_recordings(DATA_DIRECTORY, held_out=True):
        if recording.path.name in _REAL_SEQUENCES:
            frames = [
                f for f in recording.read_frames() for _ in range(int(RATE_HZ / recording.fps))
            ]
            yield upsample_frames(
                replace(frame, time_ms=tick_to_time_ms(tick)) for tick, frame in enumerate(frames)
            )


def render_group(person_count: int) -> list[list[Frame]]:
    """Every person performs `ACTIONS`, each starting with a different one."""
    scripts = [[0.5, *(3 * ACTIONS)[index:]] for index in range(person_count)]
    simulator = create_group(SEED, scripts, room_seed=SEED)
    indices = range(0, round(_SECONDS * simulator.fps), round(simulator.fps / RATE_HZ))
    return [[simulator.frame(index) for index in indices]]


_OFFICE = "Real office, one person (used in profiling)"
_COMPOSITED = "Held-out real rooms, one composited real person"
_LABORATORY = "Held-out real laboratory, frames repeated"
_SIMULATOR = "Simulator, one person who walks in"
_GROUP_OF_ONE, _GROUP_OF_SIX = "Simulator, one of the six people", "Simulator, six people"
WORKLOADS = {
    _OFFICE: Workload(lambda: [read_walk_frames()], has_baseline=True),
    _COMPOSITED: Workload(iter_composited_streams, has_baseline=True),
    _LABORATORY: Workload(iter_real_sequences),
    _SIMULATOR: Workload(lambda: [render_frames(_SECONDS)], has_baseline=True),
    _GROUP_OF_ONE: Workload(partial(render_group, 1)),
    _GROUP_OF_SIX: Workload(partial(render_group, 6), max_people=6),
}


def measure_mediapipe_costs_ms(python_path: Path) -> list[float]:
    script, videos = (
        Path(__file__).with_name("mediapipe_pose.py"),
        DATA_DIRECTORY.glob(_VIDEO_PATTERN),
    )
    # -I keeps this directory and PYTHONPATH out of the other environment's imports.
    process = subprocess.run(
        [python_path, "-I", script, *sorted(videos)], capture_output=True, text=True
    )
    if process.returncode:
        raise SystemExit(f"{python_path} could not run MediaPipe Pose:\n{process.stderr}")
    return list(json.loads(process.stdout))


def measure_pipeline_costs_ms(
    model: Model, frames: Sequence[Frame], max_people: int
) -> dict[int, float]:
    """Return the CPU time of each analysed frame with a person, by the frame's index."""
    pipeline, costs_ms = Pipeline(model.create_engine(max_people=max_people)), {}
    for index, frame in enumerate(frames):
        started = time.thread_time()
        tracking = pipeline.push(frame).tracking
        cost_ms = 1000 * (time.thread_time() - started)
        if tracking is not None and tracking.get_observations("body"):
            costs_ms[index] = cost_ms
    return costs_ms


def measure_baseline_costs_ms(
    model: Model, frames: Sequence[Frame], indices: Sequence[int]
) -> list[float]:
    """Return the CPU time with a full sliding window, for those of `indices` with a person."""
    baseline, costs_ms = Baseline(model), []
    for index, frame in enumerate(frames):
        started = time.thread_time()
        if baseline.push(frame, [model.card.recipe.window_ticks] if index in indices else []):
            costs_ms.append(1000 * (time.thread_time() - started))
    return costs_ms


def measure_workload(model: Model, workload: Workload) -> tuple[Costs, Costs]:
    """Return the frame costs of the pipeline, and those of the baseline."""
    costs_ms: list[float] = []
    baseline_costs_ms: list[float] = []
    for frames in workload.load_streams():
        # The first run is a warm-up, which loads the kernels that this stream needs.
        _, *runs = (
            measure_pipeline_costs_ms(model, frames, workload.max_people)
            for _ in range(1 + _REPETITION_COUNT)
        )
        costs_ms += [cost_ms for run in runs for cost_ms in run.values()]
        if workload.has_baseline:
            indices = list(runs[0])[::_BASELINE_STRIDE]
            baseline_costs_ms += measure_baseline_costs_ms(model, frames, indices)
    return np.array(costs_ms), np.array(baseline_costs_ms)


def format_costs(costs_ms: Costs) -> tuple[str, str, str]:
    mean_ms, p99_ms = costs_ms.mean(), np.percentile(costs_ms, 99)
    return f"{mean_ms:.2f}", f"{p99_ms:.2f}", f"{p99_ms / mean_ms:.1f}"


def print_report(results: dict[str, tuple[Costs, Costs]], mediapipe_ms: Costs) -> None:
    rows = [
        (
            "MediaPipe Pose, real colour video",
            len(mediapipe_ms),
            *format_costs(mediapipe_ms),
            "",
            "",
        )
    ]
    for name, (costs_ms, baseline_ms) in results.items():
        baseline = ""
        if len(baseline_ms):
            baseline = f"{baseline_ms.mean() / costs_ms.mean():.1f} ({baseline_ms.mean():.1f} ms)"
        speedup = f"{mediapipe_ms.mean() / costs_ms.mean():.1f}"
        frame_count = len(costs_ms) // _REPETITION_COUNT
        rows.append((name, frame_count, *format_costs(costs_ms), speedup, baseline))
    headings = "Stream", "Frames", "Mean ms", "p99 ms", "p99 / mean"
    print_table((*headings, "Speed-up over MediaPipe", "Speed-up over the baseline"), rows)
    pairs = [(_GROUP_OF_SIX, _GROUP_OF_ONE)]
    pairs += [(name, _SIMULATOR) for name in (_OFFICE, _COMPOSITED, _LABORATORY)]
    ratios = [
        (*pair, f"{results[pair[0]][0].mean() / results[pair[1]][0].mean():.2f}") for pair in pairs
    ]
    print_table(("Stream", "Reference", "Ratio of the means"), ratios)


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.comparison",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--mediapipe-python", type=Path, required=True, metavar="FILE")
    parser.add_argument("--model", default="everyday", help="a bundled model's name, or a file")
    options = parser.parse_args()
    if not DATA_DIRECTORY.is_dir():
        parser.error(f"{DATA_DIRECTORY} is missing; set DEPTHACT_DATA to the data directory")
    if not options.mediapipe_python.is_file():
        parser.error(
            f"--mediapipe-python must be a Python executable, got {options.mediapipe_python}"
        )
    if hasattr(process := psutil.Process(), "cpu_affinity"):  # macOS has none
        process.cpu_affinity(process.cpu_affinity()[-1:])
    limit_to_one_thread()
    model, mediapipe_ms = (
        load_model(options.model),
        measure_mediapipe_costs_ms(options.mediapipe_python),
    )
    results = {name: measure_workload(model, workload) for name, workload in WORKLOADS.items()}
    mediapipe_ms += measure_mediapipe_costs_ms(options.mediapipe_python)
    print_report(results, np.array(mediapipe_ms))


if __name__ == "__main__":
    main()
