"""Describes a trimmed example under several codebooks, with one extraction of its patches."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...core.features.descriptors import Describer, PatchDescriptor, Rows, Vector
from ...core.features.motion_maps import MotionMaps
from ..data.examples import Example, ExampleReader
from ..estimators.fisher import FisherCodebook
from ..estimators.fisher_window import FisherWindow
from ..extractor import FeatureExtractor
from .example_features import ExampleFeatures, compute_example_features


def compute_shared_features(
    task: tuple[Example, ExampleReader],
    extractors: Sequence[FeatureExtractor],
    seed: int,
    live: bool,
) -> list[ExampleFeatures]:
    """Return `compute_example_features` for each of `extractors`, which differ only in codebooks.

    If there are several, `live` must be false.
    """
    (example, reader), first = task, extractors[0]
    if len(extractors) == 1:
        return [compute_example_features(example, first, reader, seed, live)]
    codebook_sets = [extractor.encoders for extractor in extractors]
    stacked = _StackedExtractor(first.recipe, first.encoders, first.detector, codebook_sets)
    features = compute_example_features(example, stacked, reader, seed, live)
    return [replace(features, rows=rows.copy()) for rows in features.rows.swapaxes(0, 1)]


@dataclass(frozen=True, eq=False)
class _StackedExtractor(FeatureExtractor):
    """Its vectors are (codebook sets, values)."""

    codebook_sets: Sequence[Sequence[FisherCodebook]] = ()

    def create_describer(self, min_segment_overlap: float = 0.0) -> Describer:
        descriptor, codebook = self.recipe.descriptor, self.recipe.codebook
        assert isinstance(descriptor, PatchDescriptor) and codebook is not None
        return _StackedDescriber(descriptor, self.codebook_sets, codebook.phases)


@dataclass
class _ExtractedPatches:
    """A `PatchDescriptor` that returns the patches that it was last given."""

    lengths: tuple[int, ...]
    segment_patches: dict[int, list[Rows]] = field(default_factory=dict)
    interval_patches: list[Rows] = field(default_factory=list)

    def extract_segment_patches(self, maps: MotionMaps) -> dict[int, list[Rows]]:
        return self.segment_patches

    def extract_interval_patches(
        self, maps: MotionMaps, start_tick: int, end_tick: int
    ) -> list[Rows]:
        return self.interval_patches


class _StackedDescriber:
    """A `Describer` with one `FisherWindow` for each set of codebooks."""

    def __init__(
        self,
        descriptor: PatchDescriptor,
        codebook_sets: Sequence[Sequence[FisherCodebook]],
        phases: int,
    ) -> None:
        self._descriptor, self._patches = descriptor, _ExtractedPatches(descriptor.lengths)
        self._windows = [
            FisherWindow(self._patches, encoders, phases) for encoders in codebook_sets
        ]

    def advance_tick(self, maps: MotionMaps) -> None:
        self._patches.segment_patches = self._descriptor.extract_segment_patches(maps)
        for window in self._windows:
            window.advance_tick(maps)

    def compute_vector(self, maps: MotionMaps, start_tick: int, end_tick: int) -> Vector:
        interval = maps, start_tick, end_tick
        self._patches.interval_patches = self._descriptor.extract_interval_patches(*interval)
        return np.stack([window.compute_vector(*interval) for window in self._windows])
