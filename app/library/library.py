"""A library on disk. Every edit is saved immediately and atomically, and can be undone."""

import errno
import os
import shutil
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout
from psygnal import Signal

from ...core.errors import DepthactError
from ...devices.atomic import remove_stale_temporary_files, write_atomically
from .index import INDEX_FILE_NAME, IndexFile
from .overlaps import check_no_new_overlap
from .schema import LibraryContents, Recording

MAX_UNDO_STEPS = 1000
TEMPORARY_FILE_MAX_AGE_SECONDS = 60.0  # far longer than any of a library's files takes to write
_LOCK_TIMEOUT_SECONDS = 5.0

Edit = Callable[[LibraryContents], LibraryContents]
_ActionLists = tuple[tuple[str, ...], tuple[str, ...]]  # the declared actions and the poses


@dataclass(frozen=True)
class _UndoStep:
    """The recordings and action lists that an edit changed, each as (before, after)."""

    title: str
    recordings: list[tuple[Recording, Recording]]
    action_lists: tuple[_ActionLists, _ActionLists]

    def create_inverse(self) -> "_UndoStep":
        recordings = [(after, before) for before, after in self.recordings]
        return _UndoStep(self.title, recordings, self.action_lists[::-1])


class Library:
    """A library directory, which any number of threads and processes may share.

    Nothing is written before the first edit. An edit is a function that is applied, under a file
    lock, to the contents on disk at that moment, so it cannot overwrite another process's edit.
    `changes` emits the new contents on the thread that edited or reloaded them.
    """

    changes = Signal(LibraryContents)

    def __init__(self, directory: Path, *, load_index: bool = True) -> None:
        self.directory = directory.absolute()
        self.recordings_directory = self.directory / "recordings"
        self.cache_directory = self.directory / "cache"
        self.models_directory = self.directory / "models"
        self.contents = LibraryContents()
        self._staging_directory = self.directory / ".incoming"
        self._index = IndexFile(self.directory / INDEX_FILE_NAME)
        self._index_bytes: bytes | None = None
        self._thread_lock = threading.RLock()
        self._undo_stack: deque[_UndoStep] = deque(maxlen=MAX_UNDO_STEPS)
        self._redo_stack: deque[_UndoStep] = deque()
        if load_index:
            self.reload_index()

    @property
    def name(self) -> str:
        return self.directory.name or "library"

    @property
    def undo_title(self) -> str | None:
        return self._undo_stack[-1].title if self._undo_stack else None

    @property
    def redo_title(self) -> str | None:
        return self._redo_stack[-1].title if self._redo_stack else None

    def get_recording_path(self, file: str) -> Path:
        return self.recordings_directory / file

    def get_cache_directory(self, file: str) -> Path:
        """Return the directory for data that can be recomputed from the recording `file`."""
        return self.cache_directory / file

    def find_recording(self, path: Path) -> Recording | None:
        """Return the index entry of the file at `path`, if it is one of the library's."""
        with suppress(ValueError):  # `path` is outside the recordings directory
            relative_path = Path(os.path.abspath(path)).relative_to(  # noqa: PTH100 - folds ".."
                os.path.normpath(self.recordings_directory)
            )
            return self.contents.recordings.get(relative_path.as_posix())
        return None

    def reload_index(self) -> None:
        """Load the edits that other processes have made."""
        with self._thread_lock:
            if (data := self._index.read_bytes()) == self._index_bytes:
                return
            if data is None:
                raise DepthactError(
                    f"{self._index.path} no longer exists. Move the library back, or open it at "
                    "its new location."
                )
            self.contents, self._index_bytes = self._index.parse_contents(data), data
        self.changes.emit(self.contents)

    def ensure_writable(self) -> None:
        """Create the library if it is new, and raise now if it cannot be written."""
        with self.lock_for_editing():
            self.recordings_directory.mkdir(exist_ok=True)
            if self._index_bytes is None:
                self._save_index(self.contents)

    @contextmanager
    def open_staging_directory(self) -> Iterator[Path]:
        """Yield a hidden directory for one import at a time, and delete it afterwards."""
        self.ensure_writable()
        with self._hold_file_lock(".incoming.lock"):
            try:
                shutil.rmtree(self._staging_directory, ignore_errors=True)
                self._staging_directory.mkdir(exist_ok=True)
                yield self._staging_directory
            finally:
                shutil.rmtree(self._staging_directory, ignore_errors=True)

    @contextmanager
    def lock_for_editing(self) -> Iterator[None]:
        """Exclude all other editors, with `contents` up to date. This is not reentrant."""
        with self._thread_lock:
            self.reload_index()  # first, because taking the lock would recreate a moved directory
            with self._hold_file_lock(".lock"):
                self.reload_index()
                self._remove_abandoned_files()
                yield
        self.changes.emit(self.contents)

    def apply_edit(self, title: str, edit: Edit) -> None:
        """Save `edit` as one undo step. Undoing the addition of a recording trashes it."""
        with self.lock_for_editing():
            old_contents = self.contents
            new_contents = edit(old_contents)
            changed_recordings = []
            for file, after in new_contents.recordings.items():
                if (before := old_contents.recordings.get(file)) is not after and (
                    before is None or (before, before.notes) != (after, after.notes)
                ):
                    check_no_new_overlap(before, after)
                    changed_recordings.append((before or replace(after, trashed=True), after))
            action_lists = _get_action_lists(old_contents), _get_action_lists(new_contents)
            if changed_recordings or action_lists[0] != action_lists[1]:
                self._save_index(new_contents)
                self._undo_stack.append(_UndoStep(title, changed_recordings, action_lists))
                self._redo_stack.clear()

    def undo(self) -> None:
        self._revert_last_step(self._undo_stack, self._redo_stack)

    def redo(self) -> None:
        self._revert_last_step(self._redo_stack, self._undo_stack)

    def save_purged_contents(self, contents: LibraryContents) -> None:
        """Save a subset of the current contents, even on a full disk, and clear the undo history.

        The caller holds `lock_for_editing`.
        """
        self._undo_stack.clear()
        self._redo_stack.clear()
        try:
            self._save_index(contents)
        except DepthactError as error:
            if not _is_disk_full(error):
                raise
            # A shorter index fits in the blocks of the old one. It is padded with blank lines and
            # written in one call, so that the file is valid if the process is killed.
            data = self._index.serialize_contents(contents)
            with self._index.path.open("r+b") as file:
                file.write(data.ljust(len(self._index_bytes or b""), b"\n"))
                file.truncate(len(data))
                os.fsync(file.fileno())
            self.contents, self._index_bytes = contents, data

    def _revert_last_step(self, source: deque[_UndoStep], target: deque[_UndoStep]) -> None:
        with self.lock_for_editing():
            if not source:
                return
            step = source[-1].create_inverse()
            for expected, _ in step.recordings:
                if self.contents.recordings.get(expected.file) != expected:
                    source.pop()
                    raise DepthactError(
                        f"“{step.title}” cannot be reverted, because {expected.name} has since "
                        "been changed in another window."
                    )
            contents = self.contents.with_recordings(after for _, after in step.recordings)
            expected_lists, (actions, poses) = step.action_lists
            if _get_action_lists(contents) == expected_lists:
                contents = replace(contents, declared_actions=actions, poses=poses)
            self._save_index(contents)
            source.pop()
            target.append(step)

    @contextmanager
    def _hold_file_lock(
        self, file_name: str, timeout_seconds: float = _LOCK_TIMEOUT_SECONDS
    ) -> Iterator[None]:
        try:
            self.directory.mkdir(parents=True, exist_ok=True)
            with FileLock(self.directory / file_name, timeout=timeout_seconds):
                yield
        except Timeout:
            raise DepthactError(
                f"{self.directory} is locked by another window. Try again in a moment."
            ) from None
        except OSError as error:
            raise DepthactError(
                f"{self.directory} cannot be changed: {error.strerror}. Check its permissions and "
                "the disk's free space, or choose another library."
            ) from error

    def _remove_abandoned_files(self) -> None:
        """Delete the temporary files of an edit or import whose process was killed."""
        remove_stale_temporary_files(self.directory, TEMPORARY_FILE_MAX_AGE_SECONDS)
        if self._staging_directory.exists():
            with suppress(DepthactError), self._hold_file_lock(".incoming.lock", 0):
                shutil.rmtree(self._staging_directory, ignore_errors=True)

    def _save_index(self, contents: LibraryContents) -> None:
        """On a full disk the cache is deleted, so that recordings can still be trashed."""
        data = self._index.serialize_contents(contents)
        try:
            self._write_index(data)
        except DepthactError as error:
            if not _is_disk_full(error):
                raise
            shutil.rmtree(self.cache_directory, ignore_errors=True)
            self._write_index(data)
        self.contents, self._index_bytes = contents, data

    def _write_index(self, data: bytes) -> None:
        with write_atomically(self._index.path) as file:
            file.write(data)


def find_library_root(path: Path) -> Path | None:
    """Return the library whose directory, index file or recording is at `path`."""
    path = path.absolute()
    candidates = [path.parent if path.name == INDEX_FILE_NAME else path]
    candidates += [p.parent for p in (path, *path.parents[:2]) if p.name == "recordings"]
    return next((root for root in candidates if (root / INDEX_FILE_NAME).is_file()), None)


def _get_action_lists(contents: LibraryContents) -> _ActionLists:
    return contents.declared_actions, contents.poses


def _is_disk_full(error: DepthactError) -> bool:
    cause = error.__cause__
    return isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT)
