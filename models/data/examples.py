"""Labelled clips, and reading the tracked person's observations from them."""

import math
import threading
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from ...core.errors import DepthactError
from ...core.frame import Frame
from ...core.tracking.frame_sampler import TimedObservation, collect_observations
from ...core.tracking.result import Part
from ...devices.factory import open_source
from ...devices.files.datasets.catalogue import identify_dataset_clip
from ...devices.options import SourceOptions
from ..recipes import Recipe
from .labels import NO_ACTION as NO_ACTION
from .labels import sanitize_name

MAX_CLIP_SECONDS = 120.0
_PRE_ROLL_SECONDS = 2.0  # before a span, in which the tracker learns the background
_CONTEXT_SECONDS = 0.5  # too short to hold a whole neighbouring action, which may be unlabelled
_MAX_CACHE_BYTES = 900 << 20


@dataclass(frozen=True)
class Example:
    """One performance: a whole file, or the seconds from `start` to `end` of it.

    A library also records which `part` an example is meant for, and whether it is a held pose.
    `note` is the annotator's free text, which only an import uses.
    """

    path: Path
    label: str = ""
    subject: str = ""
    start: float | None = None
    end: float | None = None
    options: SourceOptions = field(default_factory=SourceOptions)
    part: Part | None = field(default=None, compare=False)
    is_pose: bool = field(default=False, compare=False)
    note: str = field(default="", compare=False, repr=False)

    @property
    def is_span(self) -> bool:
        return self.start is not None or self.end is not None

    @property
    def subject_key(self) -> str:
        """The subject, prefixed with its data set so that equal numbers in two data sets differ."""
        entry = identify_dataset_clip(self.path)
        return f"{entry.dataset} {self.subject}" if entry else self.subject

    def __str__(self) -> str:
        end = "the end" if self.end is None else f"{self.end:g} s"
        return (
            f"{self.path} from {self.start or 0:g} s to {end}" if self.is_span else str(self.path)
        )


def compute_clip_key(path: Path) -> str:
    """Return a key for the file at `path` that does not depend on its directory."""
    entry = identify_dataset_clip(path)
    if entry and entry.subject:
        return f"{entry.dataset} a{entry.action} s{entry.subject} e{entry.repetition}"
    return f"{sanitize_name(path.name)} ({path.stat().st_size if path.is_file() else 0} bytes)"


class ExampleReader:
    """Tracks the person in examples. `use_cache` keeps up to `_MAX_CACHE_BYTES` of results."""

    def __init__(self, *, use_cache: bool = False) -> None:
        self._cache: dict[object, list[TimedObservation]] = {}
        self._free_cache_bytes = _MAX_CACHE_BYTES if use_cache else 0
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A copy in a worker process has no cache."""
        return ExampleReader, ()

    def read_observations(self, example: Example, recipe: Recipe) -> list[TimedObservation]:
        """Return one observation of the primary person per tick, and at least two."""
        return self.read_with_context(example, recipe)[0]

    def read_with_context(
        self, example: Example, recipe: Recipe
    ) -> tuple[list[TimedObservation], list[TimedObservation]]:
        """Return those observations, and the same with `_CONTEXT_SECONDS` around a span."""
        samples = self._read_cached(example, recipe)
        return _select_span(samples, example), samples

    def create_task_reader(self, example: Example, recipe: Recipe) -> "ExampleReader":
        """Return a reader of `example` that takes its cached observations to a worker process."""
        samples = self._cache.get(_build_cache_key(example, recipe))
        return self if samples is None else _PreloadedReader(samples)

    def _read_cached(self, example: Example, recipe: Recipe) -> list[TimedObservation]:
        key = _build_cache_key(example, recipe)
        if key in self._cache:
            return self._cache[key]
        samples = self._track_example(example, recipe)
        observations = [sample.observation for sample in samples]
        size_bytes = sum(
            o.depth_mm.nbytes + (0 if o.grey is None else o.grey.nbytes) for o in observations
        )
        with self._lock:
            if size_bytes <= self._free_cache_bytes:
                self._cache[key] = samples
                self._free_cache_bytes -= size_bytes
        return samples

    def _track_example(self, example: Example, recipe: Recipe) -> list[TimedObservation]:
        return _track_example(example, recipe)


class _PreloadedReader(ExampleReader):
    """Holds the observations of one example."""

    def __init__(self, samples: list[TimedObservation]) -> None:
        super().__init__()
        self._samples = samples

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return _PreloadedReader, (self._samples,)

    def _read_cached(self, example: Example, recipe: Recipe) -> list[TimedObservation]:
        return self._samples


def _build_cache_key(example: Example, recipe: Recipe) -> object:
    return replace(example, label="", subject=""), recipe.part, recipe.descriptor.needs_colour


def _track_example(example: Example, recipe: Recipe) -> list[TimedObservation]:
    needs_colour = recipe.descriptor.needs_colour
    with open_source(example.path, replace(example.options, colour=needs_colour)) as source:
        assert source.times_ms is not None
        if needs_colour and not source.has_colour:
            raise DepthactError(
                f"{example.path} has no colour, and the recipe {recipe.name} is set to use it. "
                "Use a depth-only model or recipe."
            )
        last_seconds = source.times_ms[-1] / 1000
        start, end = example.start or 0.0, math.inf if example.end is None else example.end
        if start > last_seconds:
            raise DepthactError(
                f"{example} starts after the recording ends, at {last_seconds:g} s."
            )
        if (duration_seconds := min(end, last_seconds) - start) > MAX_CLIP_SECONDS:
            raise DepthactError(
                f"{example} lasts {duration_seconds:.0f} s, and the limit for one action is "
                f"{MAX_CLIP_SECONDS:.0f} s. Label spans in it, or use `depthact recognize`."
            )

        def is_before_end(frame: Frame) -> bool:
            return frame.time_ms <= (end + _CONTEXT_SECONDS) * 1000 + 0.5

        first_index = int(np.searchsorted(source.times_ms, (start - _PRE_ROLL_SECONDS) * 1000))
        frames = takewhile(is_before_end, source.read_analysis_frames(first_index))
        samples = collect_observations(frames, recipe.part, needs_colour=needs_colour)
    return [sample for sample in samples if sample.time_ms >= (start - _CONTEXT_SECONDS) * 1000]


def _select_span(samples: list[TimedObservation], example: Example) -> list[TimedObservation]:
    start, end = example.start or 0.0, math.inf if example.end is None else example.end
    samples = [s for s in samples if start * 1000 - 0.5 <= s.time_ms <= end * 1000 + 0.5]
    if len(samples) < 2:
        raise DepthactError(
            f"{example} shows a person in fewer than 2 analysed frames. Use a clip of an action."
        )
    return samples
