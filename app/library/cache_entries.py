"""Reading and writing the files of a library's cache, each of which holds named arrays."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...core.errors import DepthactError
from ...devices.atomic import write_atomically
from ...devices.files.base import translate_read_errors
from ...models.array_archive import save_arrays
from .library import Library


@dataclass(frozen=True)
class CacheEntries:
    """The entries of each recording. Unlike a `Library`, it can be sent to a worker process."""

    recordings_directory: Path
    cache_directory: Path

    @classmethod
    def from_library(cls, library: Library) -> Self:
        return cls(library.recordings_directory, library.cache_directory)

    def get_file(self, recording_path: Path) -> str:
        """Return the name that the library's index has for `recording_path`."""
        return recording_path.relative_to(self.recordings_directory).as_posix()

    def load_entry(self, file: str, entry_name: str) -> dict[str, Any]:
        """Return the entry's arrays, or an empty dictionary if it is missing or damaged."""
        path = self.cache_directory / file / entry_name
        with (
            suppress(DepthactError),
            translate_read_errors(path),
            path.open("rb") as stream,
            np.load(stream, allow_pickle=False) as arrays,
        ):
            return {name: arrays[name][()] for name in arrays}
        return {}

    def save_entry(self, file: str, entry_name: str, arrays: Mapping[str, Any]) -> None:
        """Write errors are ignored, because a library without a cache is only slower."""
        directory = self.cache_directory / file
        with suppress(DepthactError), write_atomically(directory / entry_name) as stream:
            save_arrays(stream, arrays)
        # The trash may have been emptied while the entry was being computed.
        if not (self.recordings_directory / file).exists():
            shutil.rmtree(directory, ignore_errors=True)
