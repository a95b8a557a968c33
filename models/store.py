"""Reads and writes model files: one .npz of arrays with a JSON card, and never a pickle.

This module imports quickly, because the command line and the window list models at start-up.
`serialization`, which loads numba and SciPy, is therefore imported on first use.
"""

import json
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..assets import ASSETS
from ..core.errors import DepthactError
from ..devices.atomic import check_writable, write_atomically
from ..devices.files.base import translate_read_errors
from .array_archive import save_arrays

if TYPE_CHECKING:
    from .model import Model

BUNDLED_MODEL_DIRECTORY = ASSETS / "models"
DEFAULT_MODEL = "everyday"
MAX_MODEL_BYTES = 2 << 30


def bundled_models() -> list[str]:
    """Return the names of the bundled models."""
    return sorted(path.stem for path in BUNDLED_MODEL_DIRECTORY.glob("*.npz"))


def load_model(name_or_path: str | Path = DEFAULT_MODEL) -> "Model":
    """Load a bundled model by its name, or a model file by its path."""
    from .serialization import deserialize_model

    path = _resolve_model_path(name_or_path)
    with translate_read_errors(path):
        if not path.is_file():
            raise DepthactError(
                f"There is no model {path}. Give a model file, or one of "
                f"{', '.join(bundled_models())}."
            )
        if not is_model_file(path):
            raise DepthactError(
                f"{path} is not a depthact model, or is truncated. Use one from `depthact train`."
            )
        with np.load(path, allow_pickle=False) as arrays:
            if sum(member.file_size for member in arrays.zip.infolist()) > MAX_MODEL_BYTES:
                raise DepthactError(f"{path} exceeds a model's limit of 2 GB. Use another file.")
            return deserialize_model(dict(arrays), path)


def read_classifier_name(name_or_path: str | Path) -> str:
    """Return a name such as KELM from the card alone, or an empty string if it is unreadable."""
    path = _resolve_model_path(name_or_path)
    with suppress(DepthactError), translate_read_errors(path), np.load(path) as arrays:
        return str(json.loads(arrays["card"].tobytes())["recipe"]["classifier"]["kind"]).upper()
    return ""


def save_model(model: "Model", path: str | Path, *, silhouettes: bool = False) -> None:
    """Write `model` atomically. An existing file is replaced only if it is a model or is empty.

    The file holds no subject names and no file names. With `silhouettes`, it holds a short
    silhouette animation of each action, which presentation mode shows.
    """
    from .serialization import serialize_model

    check_destination(Path(path))
    with write_atomically(Path(path)) as file:
        save_arrays(file, serialize_model(model, silhouettes=silhouettes))


def check_destination(path: Path) -> None:
    """Raise DepthactError if `save_model` would refuse `path`. Call this before training."""
    with translate_read_errors(path):
        is_replaceable = path.is_file() and (not path.stat().st_size or is_model_file(path))
        if path.exists() and not is_replaceable:
            raise DepthactError(f"{path} exists and is not a model. Choose another name.")
    check_writable(path)


def _resolve_model_path(name_or_path: str | Path) -> Path:
    if isinstance(name_or_path, str) and name_or_path.lower() in bundled_models():
        return BUNDLED_MODEL_DIRECTORY / f"{name_or_path.lower()}.npz"
    return Path(name_or_path)


def is_model_file(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "card.npy" in archive.namelist()
