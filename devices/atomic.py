"""Atomic file writes: an existing file stays intact after a crash or on a full disk."""

import os
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from ..core.errors import DepthactError

_TEMPORARY_FILE_GLOB = f".{'[0-9a-f]' * 32}.tmp"
# On Windows a file cannot be replaced while another process, such as a virus scanner or a second
# window, has it open. Such handles are short-lived. Elsewhere a PermissionError is permanent.
_REPLACE_RETRY_DELAYS_SECONDS = (0.01, 0.05, 0.2, 0.5, 1.0) if os.name == "nt" else ()


class UnwritablePathError(DepthactError):
    """`path` cannot be created or replaced."""

    def __init__(self, path: Path, reason: str | None):
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return (
            f"{self.path} cannot be written: {self.reason}. Choose another path, or free some "
            "disk space."
        )


@contextmanager
def write_atomically(
    path: Path, *, get_destination: Callable[[], Path] | None = None
) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` once it is complete and synced to disk.

    `get_destination` is called at the end, and can choose another name in the same directory.
    """
    temporary_path = path.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        if path.exists() and not path.is_file():  # as root, even /dev/null could be replaced
            raise DepthactError(f"{path} exists and is not an ordinary file. Choose another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary_path.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace_with_retries(temporary_path, get_destination() if get_destination else path)
    except OSError as error:
        raise UnwritablePathError(path, error.strerror) from error
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def check_writable(path: Path) -> None:
    """Raise `UnwritablePathError` unless a file can be created at `path`.

    Call this before long work whose result goes to `path`. It writes one byte to a temporary file
    in the nearest existing ancestor directory, so it also detects read-only and full file systems.
    """
    try:
        directory = next(parent for parent in path.absolute().parents if parent.exists())
        with tempfile.TemporaryFile(buffering=0, dir=directory) as probe_file:
            probe_file.write(b"-")
    except OSError as error:
        raise UnwritablePathError(path, error.strerror) from error


def remove_stale_temporary_files(directory: Path, min_age_seconds: float) -> None:
    """Delete the temporary files that killed `write_atomically` calls left in `directory`."""
    with suppress(OSError):
        for temporary_path in directory.glob(_TEMPORARY_FILE_GLOB):
            if time.time() - temporary_path.stat().st_mtime > min_age_seconds:
                temporary_path.unlink()


def find_unused_path(directory: Path, stem: str, suffix: str = "") -> Path:
    """Return `directory/stem+suffix`, with `-2`, `-3`... after `stem` if that path exists."""
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(path for name in names if not (path := directory / (name + suffix)).exists())


def _replace_with_retries(source_path: Path, target_path: Path) -> None:
    for delay_seconds in _REPLACE_RETRY_DELAYS_SECONDS:
        with suppress(PermissionError):
            source_path.replace(target_path)
            return
        time.sleep(delay_seconds)
    source_path.replace(target_path)
