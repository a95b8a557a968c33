"""Checks that an output path is writable and would replace no input or recording."""

from collections.abc import Iterable
from pathlib import Path

from ...core.errors import DepthactError
from ...devices.atomic import check_writable, find_unused_path, remove_stale_temporary_files
from ...devices.files.base import translate_read_errors
from ...devices.source import Source

_TEMPORARY_FILE_MAX_AGE_SECONDS = 24 * 3600.0  # another export may be waiting for its camera
_MATROSKA_SIGNATURE = b"\x1a\x45\xdf\xa3"


def check_not_input(path: Path, input_paths: Iterable[Path], description: str) -> None:
    """Raise if `path` is the same file as one of `input_paths`, which `description` names."""
    with translate_read_errors(path):
        if any(_is_same_file(path, input_path) for input_path in input_paths):
            raise DepthactError(
                f"{path} is {description}, and an output may not replace an input. Choose another "
                "output path."
            )


def check_outside_source(path: Path, source_path: Path) -> None:
    """Raise if `path` is `source_path`, or is inside that directory."""
    with translate_read_errors(path):
        if any(_is_same_file(other, source_path) for other in (path, *path.resolve().parents)):
            raise DepthactError(
                f"{path} is part of the source, {source_path}. Choose another output path."
            )


def check_output_path(path: Path, suffix: str, source: Source | None = None) -> None:
    """Raise if `path` is inside `source`, is a recording, or is not a file name with `suffix`."""
    if source and source.path:
        check_outside_source(path, source.path)
    with translate_read_errors(path):
        if path.suffix.lower() != suffix or path.is_dir():
            raise DepthactError(f"{path} is not a valid name. Give a file that ends in {suffix}.")
        if path.is_file() and _is_recording(path):
            raise DepthactError(f"{path} is a recording. Choose another output path.")


def prepare_output_path(path: Path) -> None:
    """Raise if `path` is unwritable, and delete old temporary files of killed exports beside it."""
    check_writable(path)
    remove_stale_temporary_files(path.parent, _TEMPORARY_FILE_MAX_AGE_SECONDS)


def find_partial_path(path: Path) -> Path:
    """Return an unused path for an incomplete version of `path`, such as `events.partial.csv`."""
    return find_unused_path(path.parent, f"{path.stem}.partial", path.suffix)


def _is_same_file(path: Path, other_path: Path) -> bool:
    return path.exists() and other_path.exists() and path.samefile(other_path)


def _is_recording(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MATROSKA_SIGNATURE)) == _MATROSKA_SIGNATURE
