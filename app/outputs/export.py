"""Runs a source through a model, and writes the results to files."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ...core.analysis import Analysis
from ...core.clock import time_to_tick
from ...core.engine import PRE_ROLL_SECONDS, Engine
from ...core.errors import DepthactError
from ...core.events import Event
from ...core.frame import Frame
from ...core.pipeline import Pipeline
from ...core.progress import ProgressCallback, ignore_progress
from ...core.tracking.frame_sampler import TimedObservation
from ...core.tracking.result import TrackingResult
from ...core.tracking.zone import Zone
from ...devices.source import Source
from ...models.data.examples import MAX_CLIP_SECONDS
from ...models.model import Model
from .csv_export import write_confidences, write_events, write_repetitions
from .maps import MAP_NAMES, get_named_maps, write_map
from .output_paths import check_output_path, find_partial_path, prepare_output_path
from .replay_renderer import ReplayRenderer
from .video import VideoWriter, open_video_writer

_PROGRESS_STAGE = "Exporting"


@dataclass(frozen=True)
class ExportTargets:
    """The output paths. `maps` is a directory for the maps of the whole exported interval."""

    events: Path | None = None
    confidences: Path | None = None
    video: Path | None = None
    maps: Path | None = None
    grey: bool = False
    repetitions: Path | None = None

    def list_files(self) -> list[tuple[Path, str]]:
        """Return each file that may be written, with the suffix that it must have."""
        files = [(path, ".csv") for path in (self.events, self.repetitions, self.confidences)]
        files.append((self.video, ".mp4"))
        if self.maps:
            files += [(self.maps / f"{name}.png", ".png") for name in MAP_NAMES]
        return [(path, suffix) for path, suffix in files if path]


@dataclass(frozen=True)
class ExportResult:
    """`paths` are the files and the maps directory that were written.

    `is_partial` means that the frames ended at `end_seconds`, before the requested end.
    `is_diverted` means that the files were therefore given `.partial` names, because a target
    already existed.
    """

    events: list[Event]
    paths: list[Path]
    end_seconds: float
    is_partial: bool
    is_diverted: bool


def export_source(
    source: Source,
    model: Model,
    targets: ExportTargets,
    *,
    start: float = 0.0,
    seconds: float | None = None,
    engine: Engine | None = None,
    zone: Zone | None = None,
    progress: ProgressCallback = ignore_progress,
) -> ExportResult:
    """Write `targets` in one pass over `source`, from `start` for `seconds`.

    Closing `source` from another thread ends the export early; the partial result is kept, but
    never replaces an existing file. If `progress` raises, nothing is written. `engine` must be an
    unused engine of `model`.
    """
    _check_targets(targets, source)
    end = _compute_end_seconds(source, start, seconds)
    if targets.maps and end - start > MAX_CLIP_SECONDS:
        raise DepthactError(
            f"Maps can cover at most {MAX_CLIP_SECONDS:.0f} s, and {source.name} is longer. "
            "Select one action with --start and --seconds."
        )
    engine = engine or model.create_engine()
    pipeline = Pipeline(engine, colour=bool(targets.video or targets.maps))
    pipeline.tracker.zone = zone
    replay = _Replay(source, pipeline, start, end, collect_observations=bool(targets.maps))
    has_existing_target = any(path.exists() for path, _ in targets.list_files())
    written_paths: list[Path] = []

    def select_destination(path: Path) -> Path:
        if replay.is_partial and has_existing_target:
            path = find_partial_path(path)
        written_paths.append(path)
        return path

    with ExitStack() as stack:
        video_writer = None
        if targets.video:
            renderer = ReplayRenderer(source.name, model, engine, simulated=source.simulated)
            get_destination = partial(select_destination, targets.video)
            video_writer = stack.enter_context(
                open_video_writer(targets.video, renderer, get_destination)
            )
        analyses = replay.run(video_writer, progress)
        if targets.confidences:
            get_destination = partial(select_destination, targets.confidences)
            write_confidences(
                targets.confidences, engine.labels, analyses, get_destination=get_destination
            )
        deque(analyses, maxlen=0)
    if targets.events:
        write_events(select_destination(targets.events), replay.events)
    if targets.repetitions:
        write_repetitions(select_destination(targets.repetitions), replay.events)
    if targets.maps:
        display_maps = model.extractor.compute_maps(replay.observations).render_maps()
        for name, values in get_named_maps(display_maps).items():
            write_map(select_destination(targets.maps / f"{name}.png"), values, grey=targets.grey)
    paths = [path.parent if path.suffix == ".png" else path for path in written_paths]
    return ExportResult(
        replay.events,
        list(dict.fromkeys(paths)),
        replay.last_time_ms / 1000,
        replay.is_partial,
        replay.is_partial and has_existing_target,
    )


class _Replay:
    """One pass over an interval of a source, after a pre-roll that builds the background model."""

    def __init__(
        self,
        source: Source,
        pipeline: Pipeline,
        start: float,
        end: float,
        *,
        collect_observations: bool,
    ) -> None:
        self.events: list[Event] = []
        self.observations: list[TimedObservation] = []
        self.last_time_ms = -1
        self.is_partial = False
        self._source, self._pipeline = source, pipeline
        self._start_ms, self._end_ms = start * 1000, end * 1000
        self._collect_observations = collect_observations

    def run(
        self, video_writer: VideoWriter | None, progress: ProgressCallback
    ) -> Iterator[Analysis]:
        """Yield the analysis of each tick once, and write every frame to `video_writer`."""
        total_ms = 0 if math.isinf(self._end_ms) else math.ceil(self._end_ms - self._start_ms)
        frames = self._read_frames(analysis_only=video_writer is None)
        last_analysis_ms = None
        for frame, tracking, analyses in self._pipeline.run(frames):
            progress(_PROGRESS_STAGE, max(round(frame.time_ms - self._start_ms), 0), total_ms)
            if frame.time_ms < self._start_ms:
                continue
            if tracking is not None:
                [analysis] = analyses
                self.events += analysis.events
                if video_writer:
                    video_writer.renderer.update(analysis, tracking)
                if analysis.time_ms != last_analysis_ms:  # the end of the stream repeats a tick
                    last_analysis_ms = analysis.time_ms
                    self._store_observation(tracking)
                    yield analysis
            if video_writer:
                video_writer.write_frame(frame)
        has_frames = self.last_time_ms >= self._start_ms
        if not has_frames or (self._collect_observations and len(self.observations) < 2):
            raise DepthactError(
                f"{self._source.name} has {'no person' if has_frames else 'no frame'} in the "
                "exported interval. Select another interval with --start and --seconds."
            )
        progress(_PROGRESS_STAGE, total_ms, total_ms)

    def _store_observation(self, tracking: TrackingResult) -> None:
        if self._collect_observations and tracking.primary_id is not None:
            observations = tracking.get_observations(self._pipeline.engines[0].config.part)
            if observation := observations.get(tracking.primary_id):
                self.observations.append(TimedObservation(tracking.time_ms, observation))

    def _read_frames(self, *, analysis_only: bool) -> Iterator[Frame]:
        source, first_index = self._source, 0
        if (times_ms := source.times_ms) is not None:
            first_index = int(np.searchsorted(times_ms, self._start_ms - PRE_ROLL_SECONDS * 1000))
        for frame in (source.read_analysis_frames if analysis_only else source.frames)(first_index):
            if frame.time_ms >= self._end_ms:
                return
            self.last_time_ms = frame.time_ms
            yield frame
        if times_ms is None:  # without an end time, stopping is how a camera's export completes
            self.is_partial = math.isfinite(self._end_ms)
        else:
            final_time_ms = int(times_ms[np.searchsorted(times_ms, self._end_ms) - 1])
            self.is_partial = time_to_tick(self.last_time_ms) < time_to_tick(final_time_ms)


def _check_targets(targets: ExportTargets, source: Source) -> None:
    resolved_paths = set()
    for path, suffix in targets.list_files():
        check_output_path(path, suffix, source)
        prepare_output_path(path)
        if path.resolve() in resolved_paths:
            raise DepthactError(f"{path} is named twice. Give each output its own file.")
        resolved_paths.add(path.resolve())


def _compute_end_seconds(source: Source, start: float, seconds: float | None) -> float:
    """Return the exclusive end of the interval, which is infinite for an unlimited camera."""
    end = math.inf if seconds is None else start + seconds
    if not (0 <= start < end):
        raise DepthactError(
            "The interval is empty. Give a --start of at least 0 and --seconds greater than 0."
        )
    if source.times_ms is not None:
        last_seconds = int(source.times_ms[-1]) / 1000
        if start > last_seconds:
            raise DepthactError(
                f"{source.name} ends at {last_seconds:g} s. Give an earlier --start."
            )
        return min(end, last_seconds + 0.001)
    if math.isinf(end) and not source.live:
        raise DepthactError(f"{source.name} never ends. Give the duration with --seconds.")
    return end
