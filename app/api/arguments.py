"""Validation and conversion of the arguments that several API functions share."""

import math
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from ...core.errors import DepthactError
from ...models.data.examples import Example
from ...models.data.labels import normalize_label, sanitize_name
from ...models.model import Model
from ...models.store import load_model

ModelOrName = Model | str | Path
"""A model, the name of a bundled model, or the path of a model file."""

ClipLike = str | Path | Example
"""One trimmed clip: a path, or an `Example`, which can also give a span and `SourceOptions`."""


def resolve_model(model: ModelOrName) -> Model:
    return model if isinstance(model, Model) else load_model(model)


def to_string_list(strings: Collection[str]) -> list[str]:
    """Treat a single string as a list of one string, not as a list of its characters."""
    return [strings] if isinstance(strings, str) else list(strings)


def to_examples(clips: ClipLike | Iterable[ClipLike]) -> list[Example]:
    """Return a non-empty list of examples with `Path` paths and normalised names."""
    examples = [_to_example(clip) for clip in ([clips] if isinstance(clips, ClipLike) else clips)]
    if not examples:
        raise DepthactError("There are no clips. Pass at least one path or Example.")
    return examples


def _to_example(clip: object) -> Example:
    if not isinstance(clip, ClipLike):
        raise DepthactError(
            f"A clip must be a path or an Example, not {type(clip).__name__}. Save an array of "
            "shape (frames, rows, columns) with numpy.save, and pass its path."
        )
    example = clip if isinstance(clip, Example) else Example(Path(clip))
    if not (example.start or 0) < (math.inf if example.end is None else example.end):
        raise DepthactError(f"{example} is an empty interval. Give an end after the start.")
    names = (example.label, example.subject)  # either may be a number
    label, subject = ("" if name is None else sanitize_name(str(name)) for name in names)
    return replace(example, path=Path(example.path), label=normalize_label(label), subject=subject)
