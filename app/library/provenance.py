"""Which recordings each of a library's models was trained on.

A model file names no recording or subject, so the library keeps this beside it.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel

from ...devices.atomic import write_atomically
from ...models.store import DEFAULT_MODEL
from .schema import Recording

_MODEL_NAME_PATTERN = re.compile(rf"(my-actions(-.+)?|{DEFAULT_MODEL}\+mine)\.npz")


class Provenance(BaseModel):
    """`subjects` maps the file of each training recording to its subject."""

    subjects: dict[str, str]


def get_model_file_name(recipe_name: str, part: str, *, extended: bool) -> str:
    if extended:
        return f"{DEFAULT_MODEL}+mine.npz"
    qualifiers = [name for name in (recipe_name, part) if name not in ("motion", "body")]
    return f"{'-'.join(['my-actions', *qualifiers])}.npz"


def is_library_model(model_path: Path) -> bool:
    """Return whether `model_path` has a name that the library's trainer writes."""
    return bool(_MODEL_NAME_PATTERN.fullmatch(model_path.name))


def get_provenance_path(model_path: Path) -> Path:
    return model_path.with_suffix(".provenance.json")


def save_provenance(model_path: Path, recordings: Iterable[Recording]) -> None:
    provenance = Provenance(subjects={r.file: r.subject for r in recordings})
    with write_atomically(get_provenance_path(model_path)) as file:
        file.write(provenance.model_dump_json().encode())


def load_provenance(model_path: Path) -> Provenance | None:
    """Return None for a model that version 0.1 trained, or that was copied into the library."""
    try:
        return Provenance.model_validate_json(get_provenance_path(model_path).read_bytes())
    except (OSError, ValueError):
        return None
