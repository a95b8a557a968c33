"""Finding the library's recording that a file, or a name in a label file, refers to."""

import filecmp
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path, PurePosixPath, PureWindowsPath

import numpy as np

from ....core.errors import DepthactError
from ....devices.factory import open_source
from ....devices.options import SourceOptions
from ....devices.source import Source
from ....models.data.labels import is_same_name
from ....models.data.manifest import (
    find_referenced_file,
    is_indirect_reference,
    list_recording_stems,
)
from ..library import Library
from ..schema import Recording
from .recordings import compute_digest, fold_file_name, format_source_path, sanitize_stem

_DEPTH_ONLY = SourceOptions(colour=False)


class RecordingMatchError(DepthactError):
    """`name` in a label file does not identify one recording. `candidates` are library files."""

    def __init__(
        self, label_file: Path, name: str, problem: str, candidates: Sequence[str]
    ) -> None:
        super().__init__(
            f"{label_file}: {problem}. Use the names that Export Labels as CSV writes, or import "
            "the recordings together with their labels."
        )
        self.name, self.candidates = name, list(candidates)


def has_same_frames(path: Path, source: Source, other_path: Path) -> bool:
    """Return whether `source`, opened from `path`, has the depth and times of `other_path`."""
    with suppress(DepthactError, OSError):
        if filecmp.cmp(path, other_path, shallow=False):
            return True
        with open_source(other_path, _DEPTH_ONLY) as other:
            return np.array_equal(source.times_ms, other.times_ms) and all(  # type: ignore[arg-type]
                np.array_equal(frame.depth_mm, other_frame.depth_mm)
                for frame, other_frame in zip(source.frames(), other.frames(), strict=True)
            )
    return False


class RecordingMatcher:
    """Matches by content where the named file can be read, and otherwise by path.

    `choices` maps names to the files that the user chose for them.
    """

    def __init__(self, library: Library, choices: Mapping[str, str]) -> None:
        self._library, self._choices = library, choices
        self._recordings_by_last_ms = defaultdict(list)
        self._aliases_by_stem = defaultdict(list)
        self._directories_by_file: dict[str, PurePosixPath] = {}
        recordings = library.contents.recordings
        for recording in recordings.values():
            self._recordings_by_last_ms[recording.last_ms].append(recording)
            for alias in _list_aliases(recording, recordings):
                self._aliases_by_stem[alias.stem].append((alias, recording))

    def match_name(self, label_file: Path, name: str, subject: str) -> Recording | None:
        """Return None if no recording is called `name`, and raise if the match is uncertain."""
        if name in self._choices:
            return self._library.contents.get_recording(self._choices[name])
        path = None if is_indirect_reference(name) else find_referenced_file(label_file, name)
        recording = path and (self._library.find_recording(path) or self._match_content(path))
        recording = recording or self._match_path(label_file, name, subject, path)
        if recording and recording.trashed:
            raise DepthactError(
                f"{label_file}: {name} is in the library's trash. Restore it, or remove its labels "
                "from the file."
            )
        return recording

    def _match_content(self, path: Path) -> Recording | None:
        with suppress(DepthactError), open_source(path, _DEPTH_ONLY) as source:
            assert source.times_ms is not None
            digest, source_path = compute_digest(source), format_source_path(path)
            candidates = self._recordings_by_last_ms[int(source.times_ms[-1])]
            for recording in sorted(candidates, key=lambda r: r.source_path != source_path):
                library_path = self._library.get_recording_path(recording.file)
                if recording.digest in ("", digest) and has_same_frames(path, source, library_path):
                    return recording
        return None

    def _match_path(
        self, label_file: Path, name: str, subject: str, existing_path: Path | None
    ) -> Recording | None:
        written_path = _fold_path(name)
        is_absolute = bool(PureWindowsPath(name).anchor)
        joined_path = os.path.normpath(label_file.absolute().parent / name.replace("\\", "/"))
        full_path = written_path if is_absolute else _fold_path(joined_path)
        scores: dict[Recording, tuple[int, bool]] = {}
        for alias, recording in self._find_aliases(name):
            score = _count_common_directories(alias, full_path), alias.name == full_path.name
            scores[recording] = max(score, scores.get(recording, score))
        if not scores:
            return None

        best_score = max(scores.values())
        matches = [recording for recording in scores if scores[recording] == best_score]
        same_subject = [r for r in scores if subject and is_same_name(r.subject, subject)]
        matches = [r for r in matches if r in same_subject] if same_subject else matches
        candidates = [recording.file for recording in scores if not recording.trashed]
        if len(matches) != 1:
            problem = f"{name} could be the library's {' or '.join(r.file for r in [*scores][:4])}"
            raise RecordingMatchError(label_file, name, problem, candidates)

        (match,) = matches
        has_directory = len(written_path.parts) > 1
        if existing_path:
            # Its frames differ from the match's, which only import options such as fps can explain.
            is_same_path = match.source_path == format_source_path(existing_path)
            is_other = not is_same_path or existing_path.suffix.lower() == ".mkv"
        elif best_score[0] == 0:
            is_other_subject = bool(subject and match.subject and not same_subject)
            is_other = (has_directory and is_other_subject) or _is_other_original(
                match, full_path, is_explicit=has_directory and not is_absolute
            )
        else:
            is_other = False
        if is_other:
            problem = f"{name} does not seem to be the same recording as the library's {match.file}"
            raise RecordingMatchError(label_file, name, problem, candidates)
        if has_directory and not is_indirect_reference(name):
            directory = self._directories_by_file.setdefault(match.file, full_path.parent)
            if directory != full_path.parent:
                problem = f"{name} and a file in {directory} could both be {match.file}"
                raise RecordingMatchError(label_file, name, problem, candidates)
        return match

    def _find_aliases(self, name: str) -> list[tuple[PurePosixPath, Recording]]:
        for stem in list_recording_stems(name):
            keys = dict.fromkeys(map(fold_file_name, (stem, sanitize_stem(stem))))
            if aliases := [alias for key in keys for alias in self._aliases_by_stem.get(key, [])]:
                return aliases
        return []


def _fold_path(path_text: str) -> PurePosixPath:
    return PurePosixPath(fold_file_name(path_text.replace("\\", "/")))


def _list_aliases(
    recording: Recording, recordings: Mapping[str, Recording]
) -> Iterator[PurePosixPath]:
    """Yield the folded paths by which a label file may name `recording`."""
    yield _fold_path(f"recordings/{recording.file}")
    if recording.source_path:
        yield _fold_path(recording.source_path)
    elif (unnumbered := re.sub(r"_\d+\.mkv$", ".mkv", recording.file)) in recordings:
        # Version 0.1 stored no source path, and imported a second take.mkv as take_2.mkv.
        yield _fold_path(unnumbered)


def _count_common_directories(first: PurePosixPath, second: PurePosixPath) -> int:
    """Count the innermost directory names that the two paths share."""
    pairs = zip(reversed(first.parent.parts), reversed(second.parent.parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _is_other_original(recording: Recording, path: PurePosixPath, *, is_explicit: bool) -> bool:
    """Return whether `path`, in another directory than `recording`'s original, is another file.

    It is if the directories differ only in a number, as P01 and P02 do, or if the label file
    explicitly gives another relative directory for the same file name.
    """
    if not recording.source_path:
        return False
    original = _fold_path(recording.source_path)
    first, second = (re.sub(r"\d+", "0", p.parent.name) for p in (original, path))
    return first == second or (is_explicit and original.name == path.name)
