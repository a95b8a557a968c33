"""Finding the library clips from which a model's stored rows were computed.

A model file names no clip. Its rows are therefore compared with those in the feature cache.
"""

from dataclasses import replace
from pathlib import Path

from ...models.data.labels import fold_name
from ...models.explanation.explainer import NEIGHBOUR_COUNT, Explanation, Neighbour
from ...models.store import DEFAULT_MODEL
from .cache import load_cached_rows
from .examples import clip_to_example
from .library import Library, find_library_root
from .schema import ClipRef

_CANDIDATE_COUNT = 200  # of rows, of which many are augmented samples of the same clip


def find_nearest_clips(
    explanation: Explanation, library: Library | None, excluded_clip: ClipRef | None = None
) -> list[tuple[Neighbour, ClipRef | None]]:
    """Return the nearest training examples, each with its clip if `library` has it.

    Each clip appears once, and `excluded_clip` does not appear.
    """
    neighbours = explanation.find_neighbours(_CANDIDATE_COUNT)
    rows = explanation.model.classifier.examples_
    clips: dict[bytes, ClipRef | None] = {rows[n.index].tobytes(): None for n in neighbours}
    if library is not None:
        labels = {fold_name(neighbour.label) for neighbour in neighbours}
        recipe_name = explanation.model.card.recipe.name
        for clip in library.contents.accepted_clips:
            if fold_name(clip.label) not in labels:
                continue
            for name in (recipe_name, f"{DEFAULT_MODEL}+{recipe_name}"):
                if (cached_rows := load_cached_rows(library, clip, name)) is not None:
                    keys = (row.tobytes() for row in cached_rows)
                    clips |= {key: clip for key in keys if key in clips}
    nearest: dict[ClipRef | int, tuple[Neighbour, ClipRef | None]] = {}
    for neighbour in neighbours:
        match = clips[rows[neighbour.index].tobytes()]
        if library is None or match is None:
            nearest[neighbour.index] = neighbour, None
        elif match != excluded_clip:
            example = clip_to_example(library, library.contents, match)
            nearest.setdefault(match, (replace(neighbour, example=example), match))
    return list(nearest.values())[:NEIGHBOUR_COUNT]


def open_model_library(model_path: Path) -> Library | None:
    """Return the library in whose directory `model_path` is, if there is one."""
    root = next(filter(None, map(find_library_root, model_path.absolute().parents[1:3])), None)
    return Library(root) if root and model_path.is_file() else None
