"""Renders and tracks a scene once, and runs every model's engine on the tracking results."""

import gzip
import hashlib
import pickle
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import joblib
import numpy as np

from depthact.assets import ASSETS
from depthact.core.clock import RATE_HZ
from depthact.core.detection.sensitivity import Sensitivity
from depthact.core.engine import Engine
from depthact.core.events import Event, Span
from depthact.core.tracking.frame_sampler import FrameSampler
from depthact.core.tracking.result import TrackingResult
from depthact.devices.atomic import write_atomically
from depthact.devices.options import SourceOptions
from depthact.models.data.examples import Example
from depthact.models.model import Model
from depthact.models.recipes import get_recipe
from depthact.models.store import load_model
from depthact.models.training.trainer import TrainingOptions, train_model

from ..scenes.placement import CAMERA
from ..scenes.room_scenes import RoomScene, Stream
from ..scenes.takes import Take
from .catalogue import Scene

STRICT_SENSITIVITY = Sensitivity(0.25)

_TRACKING_INPUTS = (
    "core/tracking/*.py",
    "core/segmentation/*.py",
    "devices/sim/*.py",
    "assets/tracker/*.npz",
    "assets/motions/*.toml",
)

load_cached_model = cache(load_model)


@dataclass(frozen=True)
class PerformerResult:
    """One performer's events under one engine.

    `taught_events` are those of a model that was taught the scene's companion take. `context`
    names what the performer does outside the spans of `ground_truth`.
    """

    ground_truth: list[Span]
    events: list[Event]
    seconds: float
    taught_events: list[Event]
    context: str = ""


@dataclass(frozen=True)
class SceneResult:
    """`performers` has a list for each model, and last for the first one at strict sensitivity."""

    performers: list[list[PerformerResult]]
    tick_count: int
    tracked_tick_count: int


def run_scene(
    scene: Scene, model_paths: Sequence[Path], cache_directory: Path | None
) -> SceneResult:
    cv2.setNumThreads(1)  # each core has its own process
    stream, trackings = _load_tracked_scene(scene, cache_directory)
    models = list(map(load_cached_model, model_paths))
    taught_models = _teach_companion(scene, models)
    conditions = [(index, Sensitivity()) for index in range(len(models))]
    performers, context = [], _describe_context(scene)
    for index, sensitivity in (*conditions, (0, STRICT_SENSITIVITY)):
        engine = models[index].create_engine(
            max_people=len(stream.ground_truth), sensitivity=sensitivity
        )
        events = detect_performer_events(engine, trackings, stream.positions_x_m)
        taught_events = []
        if taught_models:
            engine = taught_models[index].create_engine(sensitivity=sensitivity)
            [taught_events] = detect_performer_events(engine, trackings, stream.positions_x_m)
        performers.append(
            [
                PerformerResult(spans, own_events, stream.seconds, taught_events, context)
                for spans, own_events in zip(stream.ground_truth, events, strict=True)
            ]
        )
    tracked_count = sum(len(t.get_observations("body")) >= len(events) for t in trackings)
    return SceneResult(performers, len(trackings), tracked_count)


def detect_performer_events(
    engine: Engine, trackings: Sequence[TrackingResult], positions_x_m: Sequence[float]
) -> list[list[Event]]:
    """Assign each event to the performer who stands nearest to its track's latest position."""
    events: list[list[Event]] = [[] for _ in positions_x_m]
    latest_x_m: dict[int, float] = {}
    for tracking in (*trackings, None):
        if tracking is not None:
            latest_x_m |= {person.person_id: person.x_m for person in tracking.people}
        for event in (engine.finish() if tracking is None else engine.update(tracking)).events:
            distances_m = np.abs(np.subtract(positions_x_m, latest_x_m[event.person_id]))
            events[distances_m.argmin()].append(event)
    return events


def _describe_context(scene: Scene) -> str:
    script = scene.scripts[0] if isinstance(scene, RoomScene) else None
    return f"({script.source_label[:26]})" if isinstance(script, Take) else "(between actions)"


def _load_tracked_scene(
    scene: Scene, cache_directory: Path | None
) -> tuple[Stream, list[TrackingResult]]:
    if cache_directory is None:
        return _track_scene(scene)
    path = cache_directory / f"{joblib.hash((scene, _hash_tracking_inputs()))}.pickle.gz"
    if path.exists():
        return pickle.loads(gzip.decompress(path.read_bytes()))
    result = _track_scene(scene)
    with write_atomically(path) as file:
        file.write(gzip.compress(pickle.dumps(result), compresslevel=1))
    return result


def _track_scene(scene: Scene) -> tuple[Stream, list[TrackingResult]]:
    stream = scene.create_stream()
    trackings = list(filter(None, map(FrameSampler().sample_frame, stream.frames)))
    return replace(stream, frames=()), trackings


@cache
def _hash_tracking_inputs() -> str:
    """A change to the tracker or to a renderer invalidates the cache."""
    paths = [path for pattern in _TRACKING_INPUTS for path in sorted(ASSETS.parent.glob(pattern))]
    paths += sorted((Path(__file__).parents[1] / "scenes").glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def _teach_companion(scene: Scene, bases: Sequence[Model]) -> list[Model]:
    """Record the scene's companion take, and train one model on it for each of `bases`."""
    if not isinstance(scene, RoomScene) or scene.companion is None:
        return []
    stream = scene.create_stream(of_companion=True)
    source_options = SourceOptions(fps=RATE_HZ, focal_px=CAMERA.fx)
    with TemporaryDirectory() as directory:
        path = Path(directory, "repetitions.npy")
        np.save(path, np.array([frame.depth_mm for frame in stream.frames]))
        examples = [
            Example(path, span.label, scene.companion.subject, span.start, span.end, source_options)
            for span in stream.ground_truth[0]
        ]
        options = TrainingOptions()  # its reader tracks the recording once for all bases
        return [
            train_model(examples, get_recipe("motion"), replace(options, seed=i, base=base)).model
            for i, base in enumerate(bases)
        ]
