"""The output of `depthact info` for a source, labelled data, a model or a recipe."""

import zipfile
from collections import Counter
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import DepthactError
from ..devices.cameras import DEVICE_TYPES
from ..devices.factory import open_source
from ..devices.files.formats import is_depth_npz
from ..devices.options import SourceOptions
from ..devices.source import Source
from ..models.data.inputs import is_table_file
from ..models.recipes import RECIPES
from ..models.store import bundled_models, load_model
from .library.index import INDEX_FILE_NAME
from .training_inputs import read_training_inputs

_DEFAULT_SIMULATOR_SECONDS = 90.0


class Description(NamedTuple):
    """`fields` is the JSON output, and `rows` is the console's table of headings and values."""

    fields: dict[str, Any]
    rows: list[tuple[str, str]]


def describe_input(name: str, options: SourceOptions, seconds: float | None) -> Description:
    """Describe `name`. For a source, list the ground-truth actions of its first `seconds`."""
    if name not in ("sim", *DEVICE_TYPES) and (description := _describe_non_source(name, options)):
        return description
    with open_source(name, options) as source:
        return _describe_source(source, seconds)


def _describe_non_source(name: str, options: SourceOptions) -> Description | None:
    path = Path(name)
    if _is_model_file(path) or (not path.exists() and name.lower() in bundled_models()):
        return _describe_model(name)
    return _describe_data(path, options) if path.exists() else _describe_recipe(name)


def _is_model_file(path: Path) -> bool:
    if is_depth_npz(path):
        return False
    suffix = path.suffix.lower()
    return suffix == ".npz" or (suffix != ".zip" and path.is_file() and zipfile.is_zipfile(path))


def _describe_recipe(name: str) -> Description | None:
    if not (recipe := RECIPES.get(name.lower())):
        return None
    fields = {"kind": "recipe", "parameters": recipe.get_parameters()}
    return Description(fields, recipe.describe_parameters())


def _describe_model(name: str) -> Description:
    model = load_model(name)
    recipe = model.card.recipe
    card = model.card.model_dump(exclude={"habits", "calibration"})
    fields = {"kind": "model", "labels": model.labels, "needs_colour": model.needs_colour, **card}
    fields |= {"recipe": recipe.name, "parameters": recipe.get_parameters()}
    return Description(fields, model.card.describe_fields())


def _describe_data(path: Path, options: SourceOptions) -> Description | None:
    """A table or a library must be labelled data. Another directory may be a source instead."""
    must_be_data = (
        is_table_file(path) or path.name == INDEX_FILE_NAME or (path / INDEX_FILE_NAME).is_file()
    )
    examples = []
    if must_be_data:
        examples = read_training_inputs([path], options)
    elif path.is_dir():
        with suppress(DepthactError):
            examples = read_training_inputs([path], options)
    if not (must_be_data or examples):
        return None
    labels = Counter(example.label for example in examples)
    subjects = Counter(example.subject for example in examples if example.subject)
    fields = {"kind": "data", "clips": len(examples), "labels": labels, "subjects": subjects}
    rows = [("Clips", str(len(examples)))]
    for heading, counts in (("Actions", labels), ("Subjects", subjects)):
        rows.append((heading, ", ".join(f"{name} ({n})" for name, n in counts.items()) or "none"))
    return Description(fields, rows)


def _describe_source(source: Source, seconds: float | None) -> Description:
    camera, times_ms = source.camera, source.times_ms
    duration = None if times_ms is None else round(times_ms[-1] / 1000 + 1 / source.fps, 3)
    spans = source.truth(seconds if seconds is not None else duration or _DEFAULT_SIMULATOR_SECONDS)
    fields = {
        "kind": "source",
        "frames": None if times_ms is None else len(times_ms),
        "width": camera.width,
        "height": camera.height,
        "fps": round(source.fps, 3),
        "seconds": duration,
        "colour": source.has_colour,
        "simulated": source.simulated,
        "camera": asdict(camera),
        "actions": [asdict(span) for span in spans],
    }
    rows = [
        ("Source", source.name),
        ("Size", f"{camera.width}x{camera.height}, focal length {camera.fx:.0f} px"),
        ("Frames", f"{fields['frames'] or 'unlimited'}, at {source.fps:.4g} fps"),
        ("Length", "unlimited" if duration is None else f"{duration:.2f} s"),
        ("Colour", "yes" if source.has_colour else "no"),
    ]
    if source.warning:
        fields["warning"] = source.warning
        rows.append(("Warning", source.warning))
    rows += [("Action", f"{span.start:7.2f} to {span.end:.2f} s  {span.label}") for span in spans]
    return Description(fields, rows)
