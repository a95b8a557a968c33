"""Natural ordering and case-insensitive lookup of file names."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path


def natural_sort_key(path: str | Path) -> list[str]:
    """Return a key that sorts `frame2` before `Frame10`."""
    padded = re.sub(r"\d+", lambda number: number[0].zfill(20), str(path).lower())
    return padded.split(os.sep)  # noqa: PTH206


def sort_visible_names(names: Iterable[str]) -> list[str]:
    """Sort `names` naturally, omitting hidden files such as macOS's `._` resource forks."""
    return sorted((name for name in names if not name.startswith(".")), key=natural_sort_key)


def list_directory(directory: Path) -> list[str]:
    return sort_visible_names(os.listdir(directory))  # noqa: PTH208


def find_path(directories: Iterable[Path], *relative_paths: str) -> Path | None:
    """Return the first lower-case relative path that exists, in any case, under `directories`."""
    matches = (
        match
        for directory in directories
        for relative_path in relative_paths
        for match in _match_ignoring_case(directory, relative_path)
    )
    return next(matches, None)


def _match_ignoring_case(directory: Path, relative_path: str) -> Iterator[Path]:
    first_part, _, remainder = relative_path.partition("/")
    if directory.is_dir() and os.access(directory, os.R_OK):
        for name in os.listdir(directory):  # noqa: PTH208
            if name.lower() == first_part:
                path = directory / name
                yield from _match_ignoring_case(path, remainder) if remainder else [path]
