"""Recognition on a camera, the simulator or a recording."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

from ...core.detection.sensitivity import Sensitivity
from ...core.errors import DepthactError
from ...core.events import Event
from ...core.pipeline import Pipeline
from ...devices import factory
from ...devices.absence import AbsenceMonitor
from ...devices.options import SourceOptions
from ...devices.pacing import read_frames
from ...devices.source import Source
from ...models.store import DEFAULT_MODEL
from ..engine_setup import create_engine
from .arguments import ModelOrName, resolve_model


def open_source(spec: str | Path, **options: Any) -> Source:
    """Open `sim`, a camera such as `kinect`, or a path. `options` are `SourceOptions` fields."""
    if not isinstance(spec, str | PathLike):
        raise DepthactError(
            f"A source must be a name or a path, not {type(spec).__name__}. Use Recognizer.push "
            "for frames that are in memory."
        )
    return factory.open_source(spec, SourceOptions(**options))


def recognize(
    source: str | Path | Source,
    model: ModelOrName = DEFAULT_MODEL,
    *,
    seconds: float | None = None,
    realtime: bool = False,
    sensitivity: float | Sensitivity = 0.5,
    max_people: int = 1,
    actions: Sequence[str] | None = None,
) -> Iterator[Event]:
    """Yield each event as soon as it is detected, for up to `max_people` people at once.

    `actions` lists the labels that may produce events; the default is all of the model's. If
    `source` is a name or a path, it is opened here and closed when the iteration ends. A
    truncated file, or a source in which nobody is seen, gives a `UserWarning` with the cause.
    """
    model = resolve_model(model)
    engine = create_engine(model, sensitivity=sensitivity, max_people=max_people, actions=actions)
    with ExitStack() as stack:
        if not isinstance(source, Source):
            source = stack.enter_context(open_source(source, colour=model.needs_colour))
        frames = read_frames(source, seconds=seconds, realtime=realtime, analysis_only=True)
        if source.warning:
            warnings.warn(source.warning, stacklevel=2)
        absence_monitor = AbsenceMonitor(source)
        for result in absence_monitor.monitor_results(Pipeline(engine).run(frames)):
            for analysis in result.analyses:
                yield from analysis.events
        if message := absence_monitor.diagnose_absence():
            warnings.warn(message, stacklevel=2)
