"""Data that is computed from recordings and cached: thumbnails, motion energy and features."""

import hashlib
from collections.abc import Iterator, MutableMapping
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.features.body_frame import VIEW_SIZE_PX
from ...core.frame import Image
from ...core.progress import ProgressCallback
from ...devices.factory import open_source
from ...devices.options import SourceOptions
from ...models.card import FEATURE_VERSION
from ...models.data.examples import Example, ExampleReader
from ...models.extractor import FeatureExtractor
from ...models.model import Model
from ...models.training.example_features import ExampleFeatures, render_silhouettes
from ..training_setup import select_recipe
from .cache_entries import CacheEntries
from .examples import check_files_exist, clip_to_example
from .library import Library
from .observation_cache import LibraryReader
from .proposals import ProposalResult, generate_proposals
from .schema import ClipRef

_MAX_THUMBNAIL_SECONDS = 8.0
_SILHOUETTE_BRIGHTNESS = 40  # of 255
_THUMBNAIL_MARGIN_PX = 3
_ENERGY_ENTRY = "energy.npz"


def get_thumbnail(library: Library, clip: ClipRef) -> Image:
    """Return the clip's front-view motion map over a faint silhouette, computing it if needed."""
    example = clip_to_example(library, library.contents, clip)
    entry_name = f"map-{example.start}-{example.end}.npz"
    entries = CacheEntries.from_library(library)
    if "map" in (arrays := entries.load_entry(clip.file, entry_name)):
        return arrays["map"]
    check_files_exist([example])
    recording = library.contents.get_recording(clip.file)
    recipe = select_recipe([example], "motion", ["part=hand"] * (recording.part == "hand"))
    max_end = (example.start or 0) + _MAX_THUMBNAIL_SECONDS
    if (example.end or recording.last_ms / 1000) > max_end:
        samples = ExampleReader().read_observations(replace(example, end=max_end), recipe)
    else:
        samples = LibraryReader(entries).read_observations(example, recipe)
    extractor = FeatureExtractor(recipe)
    maps = extractor.compute_maps(samples)
    silhouette = render_silhouettes(samples, extractor)[0] // 255 * np.uint8(_SILHOUETTE_BRIGHTNESS)
    image = _crop_to_content(np.maximum(maps.render_maps().dmm[0, 0], silhouette))
    entries.save_entry(clip.file, entry_name, {"map": image})
    return image


def load_cached_energy(library: Library, file: str) -> NDArray[np.float64] | None:
    return CacheEntries.from_library(library).load_entry(file, _ENERGY_ENTRY).get("energy")


def load_cached_people_count(library: Library, file: str) -> int | None:
    """Return the most people in view at once, or None if the recording has not been analysed."""
    people_count = (
        CacheEntries.from_library(library).load_entry(file, _ENERGY_ENTRY).get("max_people_count")
    )
    return None if people_count is None else int(people_count)


def analyse_recording(
    library: Library, file: str, model: Model | None, progress: ProgressCallback
) -> ProposalResult:
    """Propose spans and cache motion energy. Without colour, a colour model is unused."""
    needs_colour = bool(model and model.needs_colour)
    recording = library.contents.get_recording(file)
    with open_source(
        library.get_recording_path(file), SourceOptions(colour=needs_colour)
    ) as source:
        result = generate_proposals(
            source.read_analysis_frames(),
            None if needs_colour and not source.has_colour else model,
            lambda time_ms: progress("Finding movements", time_ms, recording.last_ms),
            recording.part,
        )
    arrays = {"energy": result.energy, "max_people_count": result.max_people_count}
    CacheEntries.from_library(library).save_entry(file, _ENERGY_ENTRY, arrays)
    return result


def load_cached_rows(library: Library, clip: ClipRef, recipe_name: str) -> NDArray[Any] | None:
    """Return the classifier rows that the latest training with `recipe_name` made of `clip`."""
    example = clip_to_example(library, library.contents, clip)
    return (
        CacheEntries.from_library(library)
        .load_entry(clip.file, _format_feature_entry(recipe_name, example))
        .get("rows")
    )


class FeatureCache(MutableMapping[Any, ExampleFeatures]):
    """Training features, in memory and on disk. Each span has one entry per `recipe_name`."""

    def __init__(self, library: Library, recipe_name: str) -> None:
        self._files, self._recipe_name = CacheEntries.from_library(library), recipe_name
        self._entries: dict[tuple[str, str], tuple[str, ExampleFeatures]] = {}

    def __getitem__(self, key: Any) -> ExampleFeatures:
        location, key_digest = self._locate_entry(key)
        if location not in self._entries or self._entries[location][0] != key_digest:
            arrays = self._files.load_entry(*location)
            field_names = {field.name for field in fields(ExampleFeatures)}
            if arrays.pop("key_digest", None) != key_digest or set(arrays) != field_names:
                raise KeyError(key)
            self._entries[location] = key_digest, ExampleFeatures(**arrays)
        return self._entries[location][1]

    def __setitem__(self, key: Any, features: ExampleFeatures) -> None:
        location, key_digest = self._locate_entry(key)
        self._entries[location] = key_digest, features
        self._files.save_entry(*location, {"key_digest": key_digest, **vars(features)})

    def __delitem__(self, key: Any) -> None:
        (file, entry_name), _ = self._locate_entry(key)
        del self._entries[file, entry_name]
        (self._files.cache_directory / file / entry_name).unlink(missing_ok=True)

    def __iter__(self) -> Iterator[Any]:
        raise TypeError("A FeatureCache cannot be iterated, because it stores digests of its keys.")

    def __len__(self) -> int:
        return len(self._entries)

    def _locate_entry(self, key: Any) -> tuple[tuple[str, str], str]:
        """Return (recording file, entry name) and the key's digest. Both survive a library move."""
        (example,) = (item for item in key if isinstance(item, Example))
        file = self._files.get_file(example.path)
        other_items = [item for item in key if item is not example]
        key_digest = hashlib.sha256(repr((FEATURE_VERSION, other_items)).encode()).hexdigest()
        return (file, _format_feature_entry(self._recipe_name, example)), key_digest


def _format_feature_entry(recipe_name: str, example: Example) -> str:
    return f"{recipe_name}-{example.start}-{example.end}.npz"


def _crop_to_content(image: Image) -> Image:
    """Crop the same border from each side, leaving a margin around the silhouette and motion."""
    coordinates = np.concatenate(np.nonzero(image >= _SILHOUETTE_BRIGHTNESS))
    radius_px = np.abs(coordinates - (VIEW_SIZE_PX - 1) / 2).max(initial=VIEW_SIZE_PX / 8)
    border_px = max(int(VIEW_SIZE_PX / 2 - radius_px) - _THUMBNAIL_MARGIN_PX, 0)
    return image[border_px : VIEW_SIZE_PX - border_px, border_px : VIEW_SIZE_PX - border_px]
