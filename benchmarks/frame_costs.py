"""CPU time per frame on one thread, measured on pre-rendered frames."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, cycle

import cv2
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from benchmarks.baseline import Baseline
from benchmarks.scenes import office
from benchmarks.scenes.frames import SEED, downsample_frames, render_frames
from depthact.core.clock import RATE_HZ
from depthact.core.detection.config import ActionStats, LogProbabilities
from depthact.core.engine import Engine
from depthact.core.features.motion_stream import MotionStream, TickState
from depthact.core.frame import Frame
from depthact.core.pipeline import Pipeline
from depthact.core.tracking.frame_sampler import collect_observations
from depthact.devices.factory import find_clips, open_source
from depthact.devices.sim import Simulator
from depthact.models.model import Model
from depthact.models.store import load_model

Row = tuple[str, str, str]  # path, result, target
ScoredInterval = tuple[int, str | None]  # the length in ticks, and the label if it is confident


def measure_frame_costs_ms(model: Model, frames: Sequence[Frame]) -> NDArray[np.float64]:
    """Return each frame's CPU time in a new pipeline. The kernels must be compiled already."""
    costs, pipeline = [], Pipeline(model.create_engine())
    for frame in frames:
        started = time.thread_time()
        pipeline.push(frame)
        costs.append(time.thread_time() - started)
    return 1000 * np.array(costs)


def collect_scored_intervals(model: Model, frames: Sequence[Frame]) -> list[list[ScoredInterval]]:
    """Return the intervals that the engine scores on each frame."""
    intervals: list[list[ScoredInterval]] = []

    def record_intervals(
        stream: MotionStream, starts: Sequence[TickState], end: TickState, threshold: float
    ) -> LogProbabilities:
        scores = model.score_intervals(stream, starts, end, threshold)
        for start, confidences in zip(starts, np.exp(scores), strict=True):
            label = model.labels[confidences.argmax()] if confidences.max() > 0.5 else None
            intervals[-1].append((end.tick - start.tick, label))
        return scores

    config = replace(model.create_engine().config, score_intervals=record_intervals)
    pipeline = Pipeline(Engine(config))
    for frame in frames:
        intervals.append([])
        pipeline.push(frame)
    return intervals


def limit_to_one_thread() -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)


def measure_live_recognition(quick: bool) -> Iterator[Row]:
    limit_to_one_thread()
    model, frames = load_model(), render_frames(14 if quick else 40)
    yield from _compare_with_baseline("`motion`, simulated room, 640x480", model, frames, quick)
    yield from _compare_with_baseline(
        "`motion`, simulated room, 320x240", model, downsample_frames(frames), quick
    )
    del frames
    if office.DATA_DIRECTORY.is_dir():
        yield from _compare_with_baseline(
            "`motion`, real office, 640x480", model, office.read_walk_frames(), quick
        )


def measure_recipes(quick: bool) -> Iterator[Row]:
    limit_to_one_thread()
    frames = render_frames(10 if quick else 24, colour=True)
    for name in ("msr-action3d", "everyday-mmcrr", "rgbd-mmcrr"):
        model = load_model(name)
        measure_frame_costs_ms(model, frames)
        colour = " with colour" if model.needs_colour else ""
        path = f"`{model.card.recipe.name}`{colour} ({name}), simulated room, 640x480"
        yield path, _format_costs(measure_frame_costs_ms(model, frames)), "mean 4 ms"


def measure_long_window(quick: bool) -> Iterator[Row]:
    """Compare two window lengths on continuous jogging, which fills both windows."""
    limit_to_one_thread()
    model, simulator = load_model(), Simulator(SEED, colour=False, script=[1.0, "jog"])
    [span] = simulator.truth(60)
    start, end = (round(simulator.fps * seconds) for seconds in (span.start + 0.7, span.end - 0.7))
    source_frames = [simulator.frame(index) for index in range(end)]
    default_recipe = model.card.recipe
    frame_count = round(default_recipe.window_seconds * (11 if quick else 30) * simulator.fps)
    ping_pong_frames = cycle(source_frames[-2:start:-1] + source_frames[start:])
    source_frames += [next(ping_pong_frames) for _ in range(frame_count)]
    frames = [
        replace(frame, time_ms=round(1000 * index / simulator.fps))
        for index, frame in enumerate(source_frames)
    ]
    # An event would discard the earlier starts. No interval has this much motion, so none fires.
    action_stats = dict.fromkeys(model.labels, ActionStats(total_motion=1e9, travel_mm=0))
    results = []
    for factor in (1, 10):
        recipe = default_recipe.model_copy(
            update={"window_seconds": factor * default_recipe.window_seconds}
        )
        modified_model = replace(
            model,
            card=model.card.model_copy(update={"recipe": recipe, "action_stats": action_stats}),
            extractor=replace(model.extractor, recipe=recipe),
        )
        intervals = chain.from_iterable(collect_scored_intervals(modified_model, frames))
        max_window_seconds = max(ticks for ticks, _ in intervals) / RATE_HZ
        results.append((measure_frame_costs_ms(modified_model, frames).mean(), max_window_seconds))
    (short_ms, short_seconds), (long_ms, long_seconds) = results
    times = f"{short_ms:.2f} ms at {short_seconds:.0f} s, {long_ms:.2f} ms at {long_seconds:.0f} s"
    yield "A window ten times longer, never at rest", f"{long_ms / short_ms:.2f}x: {times}", "1.2x"


def measure_clip_features(quick: bool) -> Iterator[Row]:
    limit_to_one_thread()
    extractor, times = load_model("msr-action3d").extractor, []
    paths = find_clips(office.DATA_DIRECTORY / "MSRAction3D")[:: 40 if quick else 7]
    for path in (paths[0], *paths):
        started = time.thread_time()
        with open_source(path) as source:
            frames = list(source.frames())
        read_finished = time.thread_time()
        if len(observations := collect_observations(frames)) > 1:
            extractor.describe_clip(observations)
            times.append((read_finished - started, time.thread_time() - read_finished))
    reading_ms, extraction_ms = 1000 * np.mean(times[1:], axis=0)
    result = (
        f"mean {extraction_ms:.1f} ms of {len(times) - 1} clips, after {reading_ms:.1f} ms to read"
    )
    yield "`dmm-lbp` features of an MSRAction3D clip", result, "20 ms"


def _compare_with_baseline(
    path: str, model: Model, frames: list[Frame], quick: bool
) -> Iterator[Row]:
    intervals = collect_scored_intervals(model, frames)
    engine_costs_ms = measure_frame_costs_ms(model, frames)
    yield path, _format_costs(engine_costs_ms), "mean 2 ms, 99th percentile 6 ms"

    def measure_baseline(lengths: Sequence[list[int]]) -> tuple[str, list[list[str]]]:
        baseline, started = Baseline(model), time.thread_time()
        labels = list(map(baseline.push, frames, lengths))
        mean_ms = 1000 * (time.thread_time() - started) / len(labels)
        return (
            f"mean {mean_ms:.1f} ms, {mean_ms / engine_costs_ms[: len(labels)].mean():.1f}x ours",
            labels,
        )

    result, labels = measure_baseline([[ticks for ticks, _ in scored] for scored in intervals])
    agreements = [
        expected == actual
        for scored, frame_labels in zip(intervals, labels, strict=True)
        for (_, expected), actual in zip(scored, frame_labels, strict=False)
        if expected
    ]
    if agreements:
        result += (
            f"; the same action in {sum(agreements)} of {len(agreements)} windows that hold one"
        )
    yield "- baseline, on only the windows that we classify", result, "20x"
    full_window_ticks = [[model.card.recipe.window_ticks]] * (len(frames) // (2 if quick else 1))
    yield (
        "- baseline, on a full sliding window at every tick",
        measure_baseline(full_window_ticks)[0],
        "20x",
    )


def _format_costs(costs: NDArray[np.float64]) -> str:
    p99_ms = np.percentile(costs, 99)
    return (
        f"mean {costs.mean():.2f} ms, 99th percentile {p99_ms:.2f} ms, worst {costs.max():.1f} ms"
    )
