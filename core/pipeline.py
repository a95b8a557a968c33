"""The recognition loop: each frame is tracked once, then analysed by every engine."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .analysis import Analysis
from .engine import Engine
from .events import Event
from .frame import Frame
from .tracking.frame_sampler import FrameSampler
from .tracking.result import Part, TrackingResult
from .tracking.tracker import Tracker


class FrameResult(NamedTuple):
    """`analyses` has one entry per engine. A skipped frame has none, and no `tracking`."""

    frame: Frame
    tracking: TrackingResult | None
    analyses: tuple[Analysis, ...]


class Pipeline:
    """One tracker and any number of engines.

    With `colour`, the engines keep colour history images even if their models do not use them.
    `parts` are observed even if no engine needs them.
    """

    def __init__(self, *engines: Engine, colour: bool = False, parts: Iterable[Part] = ()) -> None:
        self._parts = tuple(parts)
        self.sampler = FrameSampler()
        self._colour = colour
        self.set_engines(*engines)

    @property
    def tracker(self) -> Tracker:
        return self.sampler.tracker

    def set_engines(self, *engines: Engine) -> None:
        """Replace the engines. The tracker keeps its background model and its tracks."""
        self.engines = engines
        self.sampler.configure(
            [*self._parts, *(engine.config.part for engine in engines)],
            colour=self._colour,
            needs_colour=any(engine.config.needs_colour for engine in engines),
        )

    def reset(self) -> None:
        """Discard all state from earlier frames."""
        self.sampler.reset()
        for engine in self.engines:
            engine.reset()

    def push(self, frame: Frame) -> FrameResult:
        """Process the next frame. One frame per tick is analysed, and the others are skipped."""
        if (tracking := self.sampler.sample_frame(frame)) is None:
            return FrameResult(frame, None, ())
        analyses = tuple(engine.update(tracking) for engine in self.engines)
        return FrameResult(frame, tracking, analyses)

    def finish(self) -> tuple[Analysis, ...]:
        """Close the movements in progress, because the stream ends here."""
        return tuple(engine.finish() for engine in self.engines)

    def run(self, frames: Iterable[Frame]) -> Iterator[FrameResult]:
        """Yield every frame's result, then the last frame again if `finish` gives an event."""
        frame = last_tracking = None
        for frame in frames:
            result = self.push(frame)
            last_tracking = result.tracking or last_tracking
            yield result
        analyses = self.finish()
        if frame is not None and any(analysis.events for analysis in analyses):
            yield FrameResult(frame, last_tracking, analyses)


def detect_events(engine: Engine, frames: Iterable[Frame]) -> Iterator[Event]:
    """Track `frames` from scratch, and yield each event as soon as `engine` emits it."""
    for result in Pipeline(engine).run(frames):
        for analysis in result.analyses:
            yield from analysis.events
