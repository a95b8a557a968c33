"""Keeps the tracked person of each span on disk. Decoding and tracking cost more than features."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np

from ...core.frame import Camera
from ...core.tracking.frame_sampler import TimedObservation
from ...core.tracking.observation import Observation
from ...models.card import FEATURE_VERSION
from ...models.data.examples import Example, ExampleReader
from ...models.recipes import Recipe
from .cache_entries import CacheEntries


class LibraryReader(ExampleReader):
    """Reads a library's examples. It stores only spans, since trimmed clips are quick to read."""

    def __init__(self, entries: CacheEntries, use_cache: bool = False) -> None:
        super().__init__(use_cache=use_cache)
        self._entries = entries

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return LibraryReader, (self._entries,)

    def _track_example(self, example: Example, recipe: Recipe) -> list[TimedObservation]:
        if not example.is_span or recipe.descriptor.needs_colour:
            return super()._track_example(example, recipe)
        file = self._entries.get_file(example.path)
        name = f"{recipe.part}-{FEATURE_VERSION}-{example.start}-{example.end}.npz"
        if arrays := self._entries.load_entry(file, name):
            return _deserialize_observations(arrays)
        if samples := super()._track_example(example, recipe):
            self._entries.save_entry(file, name, _serialize_observations(samples))
        return samples


def _serialize_observations(samples: list[TimedObservation]) -> dict[str, Any]:
    crops, records = [sample.observation.depth_mm for sample in samples], []
    for sample, crop in zip(samples, crops, strict=True):
        camera = asdict(sample.observation.camera)
        fields = vars(sample.observation) | {"depth_mm": None, "camera": camera}
        records.append((sample.time_ms, crop.shape, fields))
    return {
        "records": json.dumps(records, default=np.generic.item).encode(),
        "depth_mm": np.concatenate([crop.ravel() for crop in crops]),
    }


def _deserialize_observations(arrays: dict[str, Any]) -> list[TimedObservation]:
    samples, offset = [], 0
    for time_ms, (row_count, column_count), fields in json.loads(arrays["records"]):
        crop = arrays["depth_mm"][offset : (offset := offset + row_count * column_count)]
        camera = fields["camera"] | {"distortion": tuple(fields["camera"]["distortion"])}
        fields |= {
            "depth_mm": crop.reshape(row_count, column_count),
            "camera": Camera(**camera),
            "floor_mm": fields["floor_mm"] and tuple(fields["floor_mm"]),
        }
        samples.append(TimedObservation(time_ms, Observation(**fields)))
    return samples
