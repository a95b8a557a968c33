"""Naming, writing and indexing new recordings."""

import hashlib
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain, count
from pathlib import Path

from ....core.errors import DepthactError
from ....core.frame import Frame
from ....devices.factory import open_source
from ....devices.options import SourceOptions
from ....devices.recording.recorder import Recorder
from ....devices.source import Source
from ..annotation_editor import has_valid_duration, snap_to_frames
from ..library import Library
from ..schema import Annotation, Recording

_MAX_STEM_LENGTH = 50  # at four bytes per character, this is still a legal file name
_WINDOWS_DEVICE_PATTERN = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9¹²³]", re.IGNORECASE)


class FileNameAllocator:
    """Allocates names for new files that are distinct even on a case-insensitive file system."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._used_names = set(map(fold_file_name, library.contents.recordings))
        self._counters: dict[str, Iterator[int]] = defaultdict(lambda: count(1))

    def allocate_recording_name(self, stem: str) -> str:
        stem = sanitize_stem(stem)
        return self._allocate_name(f"{stem}.mkv", lambda number: f"{stem}_{number}.mkv")

    def allocate_original_name(self, name: str) -> str:
        """Keep `name`, which identifies a data set's clip. A second one goes in a subdirectory."""
        return self._allocate_name(name, lambda number: f"{number}/{name}")

    def _allocate_name(self, name: str, format_numbered: Callable[[int], str]) -> str:
        numbers = self._counters[fold_file_name(name)]
        file = next(
            candidate
            for candidate in (format_numbered(number) if number > 1 else name for number in numbers)
            if fold_file_name(candidate) not in self._used_names
            and not self._library.get_recording_path(candidate).exists()
        )
        self._used_names.add(fold_file_name(file))
        return file


def sanitize_stem(stem: str) -> str:
    """Return a version of `stem` that is a legal file name on every operating system."""
    stem = re.sub(r"[^\w\-]+", "_", unicodedata.normalize("NFC", stem))[:_MAX_STEM_LENGTH] or "clip"
    return f"{stem}_" if _WINDOWS_DEVICE_PATTERN.fullmatch(stem) else stem


def fold_file_name(name: str) -> str:
    """Return a key that is equal for names that Windows or macOS treats as one file."""
    return unicodedata.normalize("NFC", name).casefold()


def format_source_path(path: Path) -> str:
    """Return `path` as `Recording.source_path` stores it: absolute, and encodable as UTF-8."""
    absolute_path = Path(os.path.normpath(path.absolute()))
    return absolute_path.as_posix().encode(errors="replace").decode()


def allocate_recording_path(library: Library) -> Path:
    """Return the path for a new take. It is named after the time, as labels and subjects change."""
    library.ensure_writable()
    stem = f"{datetime.now():%Y-%m-%d_%H-%M-%S}"
    return library.get_recording_path(FileNameAllocator(library).allocate_recording_name(stem))


def write_frames(path: Path, frames: Iterable[Frame], fps: float, *, colour: bool) -> None:
    """Write all of `frames` to a new recording. On any error, the file is deleted."""
    frames = iter(frames)
    first_frame = next(frames)
    recorder = Recorder(path, first_frame.camera, fps=fps, colour=colour)
    try:
        with recorder:
            for frame in chain([first_frame], frames):
                recorder.write(frame, block=True)
        if recorder.stop_reason:
            raise DepthactError(f"{path} was not saved: {recorder.stop_reason}")
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def build_recording_entry(
    directory: Path,
    path: Path,
    subject: str,
    annotations: Sequence[Annotation],
    first_ms: int = 0,
    *,
    digest: str = "",
) -> Recording:
    """Return the index entry for the file `path` in the recordings `directory`.

    `first_ms` is the time of the file's first frame on the clock of `annotations`. Annotations
    without a valid duration are omitted.
    """
    with open_source(path, SourceOptions(colour=False)) as source:
        times_ms, digest = source.times_ms, digest or compute_digest(source)
    assert times_ms is not None
    shifted = (
        replace(a, start_ms=a.start_ms - first_ms, end_ms=a.end_ms - first_ms) for a in annotations
    )
    snapped = (snap_to_frames(annotation, times_ms) for annotation in shifted)
    file = path.relative_to(directory).as_posix()
    recording = Recording(file, int(times_ms[-1]), subject, digest=digest)
    return recording.with_annotations(filter(has_valid_duration, snapped))


def compute_digest(source: Source) -> str:
    """Hash the timestamps and two depth frames. Equal digests only suggest equal recordings."""
    assert source.times_ms is not None
    digest = hashlib.sha256(source.times_ms.tobytes())
    for frame_index in (0, len(source.times_ms) // 2):
        digest.update(next(source.frames(frame_index)).depth_mm.tobytes())
    return digest.hexdigest()[:20]


def add_recordings(library: Library, title: str, recordings: Sequence[Recording]) -> None:
    """Index `recordings` and declare their actions, as one undo step called `title`."""
    labels = [a.label for recording in recordings for a in recording.accepted_annotations]
    library.apply_edit(title, lambda old: old.with_actions(labels).with_recordings(recordings))
