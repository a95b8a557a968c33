"""Feature vectors of trimmed clips and of intervals in streams."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.detection.config import DetectorSettings
from ..core.errors import DepthactError
from ..core.features.body_frame import (
    VIEW_SIZE_PX,
    VIEW_SIZE_STATURES,
    Anchor,
    Perturbation,
    fit_median_anchor,
)
from ..core.features.descriptors import POSITION_COLUMNS, Describer, PatchDescriptor, Rows, Vector
from ..core.features.motion_maps import MotionMaps
from ..core.features.motion_stream import MotionStream, TickState, trim_to_motion
from ..core.features.motion_window import MotionWindow, count_ticks
from ..core.features.projector import BodyProjector
from ..core.progress import ProgressCallback, ignore_progress
from ..core.tracking.frame_sampler import TimedObservation
from .data.examples import Example, ExampleReader
from .estimators.fisher import FisherCodebook
from .estimators.fisher_window import FisherWindow
from .executor import map_parallel
from .recipes import Recipe

_MAX_CODEBOOK_CLIPS = 90
_MAX_CODEBOOK_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class ClipResult:
    """The window after a whole clip. `cumulative_motion` has one value per observation."""

    window: MotionWindow
    cumulative_motion: list[float]
    travel_mm: float
    anchor: Anchor

    def find_indices(self, fractions: ArrayLike) -> list[int]:
        """Return the first observation at which each fraction of the motion is complete."""
        completed = np.array(self.cumulative_motion) / max(self.cumulative_motion[-1], 1e-9)
        return np.searchsorted(completed, np.asarray(fractions)).tolist()


@dataclass(frozen=True, eq=False)
class FeatureExtractor:
    """A recipe's descriptor with its fitted codebooks, if it has any."""

    recipe: Recipe
    encoders: Sequence[FisherCodebook] = ()
    detector: DetectorSettings = field(default_factory=DetectorSettings)

    def create_describer(self, min_segment_overlap: float = 0.0) -> Describer:
        descriptor: Any = self.recipe.descriptor
        if (codebook := self.recipe.codebook) is None:
            return descriptor
        return FisherWindow(descriptor, self.encoders, codebook.phases, min_segment_overlap)

    def fit_anchor(self, clip: Sequence[TimedObservation]) -> Anchor:
        return fit_median_anchor([timed.observation for timed in clip], self.recipe.part)

    def create_stream(
        self,
        first: TimedObservation,
        *,
        length_ticks: int | None = None,
        perturbation: Perturbation | None = None,
        describer: Describer | None = None,
    ) -> MotionStream:
        """Start to encode a person. By default the stream holds the recipe's window."""
        return MotionStream(
            first,
            BodyProjector(self.fit_anchor([first]), self.recipe.part, perturbation),
            length_ticks or self.recipe.window_ticks,
            describer or self.create_describer(self.detector.min_segment_overlap),
            plain_dmm=self.recipe.dmm == "plain",
        )

    def describe_interval(self, stream: MotionStream, start: TickState, end: TickState) -> Vector:
        vector = stream.window.compute_vector(start.tick, end.tick)
        if not self.detector.uses_postures:
            return vector
        scale = np.float32(len(vector) ** -0.5)  # the root mean square of a unit vector's values
        return np.concatenate([vector, scale * stream.describe_trajectory(start, end)])

    def describe_clip(self, clip: Sequence[TimedObservation]) -> Vector:
        """Return the vector of a trimmed clip, computed as the model's training vectors were."""
        if not self.detector.is_stream_trained:
            return self.process_clip(clip).window.compute_vector()
        stream = self.create_stream(clip[0], length_ticks=max(count_ticks(clip), 1))
        stream.push_clip(clip[1:])
        return self.describe_interval(stream, *trim_to_motion(list(stream.states)))

    def compute_maps(self, clip: Sequence[TimedObservation]) -> MotionMaps:
        """Return the maps of a whole clip. This needs no codebook."""
        return self.measure_clip(clip).window.maps

    def measure_clip(self, clip: Sequence[TimedObservation]) -> ClipResult:
        """Like `process_clip`, but faster, because the result's window cannot compute a vector."""
        return self.process_clip(clip, describer=_NoDescriber())

    def process_clip(
        self,
        clip: Sequence[TimedObservation],
        *,
        anchor: Anchor | None = None,
        perturbation: Perturbation | None = None,
        describer: Describer | None = None,
    ) -> ClipResult:
        """Push a whole clip through one window, under a fixed anchor."""
        anchor = anchor or self.fit_anchor(clip)
        projector = BodyProjector(anchor, self.recipe.part, perturbation)
        window = MotionWindow(
            projector.project_observation(clip[0].observation),
            max(count_ticks(clip), 1),
            describer or self.create_describer(),
            plain_dmm=self.recipe.dmm == "plain",
        )
        cumulative_motion, travel_px = [0.0], 0.0
        for previous, timed in pairwise(clip):
            motion = 0.0
            if (tick_count := count_ticks([previous, timed])) > 0:
                projection = projector.project_observation(timed.observation)
                motion = window.push(projection, tick_count)
                travel_px = max(travel_px, math.hypot(*projector.measure_offset_px(projection)))
            cumulative_motion.append(cumulative_motion[-1] + motion)
        pixel_mm = anchor.size_mm * VIEW_SIZE_STATURES / VIEW_SIZE_PX
        return ClipResult(window, cumulative_motion, travel_px * pixel_mm, anchor)

    def extract_vectors(
        self,
        examples: Sequence[Example],
        reader: ExampleReader | None = None,
        progress: ProgressCallback = ignore_progress,
    ) -> Iterator[Vector]:
        """Yield each example's feature vector, in order."""
        return map_parallel(
            extract_vector,
            examples,
            (self, reader or ExampleReader()),
            "Describing clips",
            progress,
        )

    def compute_fingerprint(self) -> str:
        """Return a digest that is equal for extractors that give equal features."""
        digest = hashlib.sha256(self.recipe.model_dump_json().encode())
        digest.update(
            self.detector.model_dump_json(exclude={"sustained", "poses", "length_bonus"}).encode()
        )
        for encoder in self.encoders:
            digest.update(encoder.means_.tobytes())
        return digest.hexdigest()


def fit_extractor(
    recipe: Recipe,
    examples: Sequence[Example],
    reader: ExampleReader,
    seed: int,
    progress: ProgressCallback,
) -> FeatureExtractor:
    """Fit the recipe's codebooks on a random sample of `examples`."""
    if recipe.codebook is None:
        return FeatureExtractor(recipe)
    sample = [examples[i] for i in np.random.default_rng(seed).permutation(len(examples))]
    sample = sample[:_MAX_CODEBOOK_CLIPS]
    arguments = recipe, reader, 2 * _MAX_CODEBOOK_ROWS // len(sample), seed
    patches = map_parallel(_sample_example_patches, sample, arguments, "Sampling patches", progress)
    return fit_codebooks(recipe, list(patches), seed, progress)


def fit_codebooks(
    recipe: Recipe, patches: Sequence[list[Rows]], seed: int, progress: ProgressCallback
) -> FeatureExtractor:
    """Fit the recipe's codebooks on the results of `sample_patches` for several clips."""
    codebook, clip_patches = recipe.codebook, filter(None, patches)
    assert codebook is not None
    pools = [np.vstack(view) for view in zip(*clip_patches, strict=True)]
    if not pools or min(map(len, pools)) < 2 * codebook.components:
        raise DepthactError(
            "The examples hold too little motion to learn from. Check that they show someone "
            "moving, and that their depth unit and frame rate are right."
        )

    def fit_codebook(pool: Rows) -> FisherCodebook:
        return FisherCodebook(
            codebook.components,
            n_dimensions=codebook.dimensions,
            n_kept=POSITION_COLUMNS,
            reg_covar=codebook.min_variance,
            max_rows=_MAX_CODEBOOK_ROWS,
            random_state=seed,
        ).fit([pool])

    return FeatureExtractor(
        recipe, list(map_parallel(fit_codebook, pools, (), "Fitting codebooks", progress))
    )


class _NoDescriber:
    """A `Describer` for a window of which only the maps are needed."""

    def advance_tick(self, maps: MotionMaps) -> None:
        pass

    def compute_vector(self, maps: MotionMaps, start_tick: int, end_tick: int) -> Vector:
        raise NotImplementedError


@dataclass
class _PatchCollector(_NoDescriber):
    """A `Describer` that collects the raw patches instead of encoding them."""

    patches: PatchDescriptor
    collected: list[list[Rows]] = field(default_factory=list)

    def advance_tick(self, maps: MotionMaps) -> None:
        self.collected += self.patches.extract_segment_patches(maps).values()


def extract_vector(example: Example, extractor: FeatureExtractor, reader: ExampleReader) -> Vector:
    return extractor.describe_clip(reader.read_observations(example, extractor.recipe))


def sample_patches(
    clip: Sequence[TimedObservation], recipe: Recipe, max_rows: int, seed: int
) -> list[Rows]:
    """Return up to `max_rows` random patches of each view; an empty list if nothing moves."""
    descriptor, rng = recipe.descriptor, np.random.default_rng(seed)
    assert isinstance(descriptor, PatchDescriptor)
    extractor, collector = FeatureExtractor(recipe), _PatchCollector(descriptor)
    for mirrored in (False, True)[: 1 + recipe.either_hand]:
        result = extractor.process_clip(
            clip, perturbation=Perturbation(mirrored), describer=collector
        )
        maps = result.window.maps
        collector.collected.append(descriptor.extract_interval_patches(maps, 0, maps.current_tick))
    views = zip(*filter(None, collector.collected), strict=True)
    return [rng.permutation(np.vstack(view))[:max_rows] for view in views]


def _sample_example_patches(
    example: Example, recipe: Recipe, reader: ExampleReader, max_rows: int, seed: int
) -> list[Rows]:
    return sample_patches(reader.read_observations(example, recipe), recipe, max_rows, seed)
