"""A named array in a .mat or .npz file, described without being loaded."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...core.errors import DepthactError

_MAX_LOADED_BYTES = 2**30  # these formats cannot be memory-mapped


@dataclass(frozen=True)
class ArrayVariable:
    """`shape` is in the file's own axis order."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype
    load: Callable[[], NDArray]

    @property
    def byte_count(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


def check_loaded_size(path: Path, byte_count: int) -> None:
    if byte_count > _MAX_LOADED_BYTES:
        raise DepthactError(
            f"{path} declares {byte_count:,} bytes of arrays, over the limit of "
            f"{_MAX_LOADED_BYTES >> 30} GB for a {path.suffix.lower()} file. Save long clips "
            "as .npy."
        )
