"""Labels, motion maps and feature vectors of trimmed clips."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.analysis import VIEW_NAMES
from ...models.data.examples import ExampleReader
from ...models.store import DEFAULT_MODEL
from .arguments import ClipLike, ModelOrName, resolve_model, to_examples


def classify(clip: ClipLike, model: ModelOrName = DEFAULT_MODEL) -> tuple[str, float]:
    """Return the most probable label of a trimmed clip, and its confidence."""
    [prediction] = resolve_model(model).classify_clips(to_examples([clip]))
    return prediction


def maps(clip: ClipLike, model: ModelOrName = DEFAULT_MODEL) -> dict[str, NDArray[Any]]:
    """Return the square, unscaled maps of a whole clip, as the model's recipe computes them.

    `front`, `side` and `top` are depth motion maps, and `dmhi` is the depth motion history image.
    A model that uses colour also gives `rdmhi`.
    """
    extractor = resolve_model(model).extractor
    [example] = to_examples([clip])
    observations = ExampleReader().read_observations(example, extractor.recipe)
    motion_maps = extractor.compute_maps(observations)
    dmm = motion_maps.compute_dmm(motion_maps.start_tick, motion_maps.current_tick)
    named_maps = dict(
        zip(VIEW_NAMES, dmm, strict=True),
        dmhi=motion_maps.compute_dmhi(0, motion_maps.current_tick),
    )
    rdmhi = motion_maps.compute_rdmhi(0, motion_maps.current_tick)
    return named_maps if rdmhi is None else named_maps | {"rdmhi": rdmhi}


def features(clips: Iterable[ClipLike], model: ModelOrName = DEFAULT_MODEL) -> NDArray[np.float32]:
    """Return an array of shape (clips, features), encoded with the model's codebooks."""
    return np.stack(list(resolve_model(model).extractor.extract_vectors(to_examples(clips))))
