"""Copying sources and data sets into a library, with the labels that they have."""

import math
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath

from ....core.errors import DepthactError
from ....core.frame import Frame
from ....core.progress import ProgressCallback, ignore_progress
from ....devices.atomic import write_atomically
from ....devices.factory import find_clips, open_source
from ....devices.files.base import EmptyClipError, translate_read_errors
from ....devices.files.datasets.catalogue import identify_dataset_clip
from ....devices.files.datasets.colour_video import find_colour_video
from ....devices.options import SourceOptions
from ....devices.source import Source
from ....models.data.datasets import DATASET_CREDITS
from ....models.data.examples import Example
from ....models.data.inputs import scan_path
from ....models.data.label_records import LabelFileOptions
from ....models.data.labels import NameCanonicalizer, is_same_name
from ..examples import list_examples
from ..index import is_safe_relative_path
from ..library import Library, find_library_root
from ..overlaps import AnnotationOverlapError
from ..schema import Annotation, LibraryContents, Recording, format_count
from .annotations import create_annotation
from .matching import has_same_frames
from .recordings import (
    FileNameAllocator,
    build_recording_entry,
    compute_digest,
    format_source_path,
    sanitize_stem,
    write_frames,
)

_FractionCallback = Callable[[float], None]


@dataclass
class ImportSummary:
    """`duplicates` were already in the library. `trashed` were in its trash, and stay there.

    `added_annotation_count` counts the spans that were added to duplicates.
    """

    added: list[Recording] = field(default_factory=list)
    duplicates: list[Recording] = field(default_factory=list)
    trashed: list[Recording] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    restored_file_count: int = 0
    added_annotation_count: int = 0

    def __str__(self) -> str:
        recordings = format_count(len(self.added), "recording")
        labels = format_count(sum(len(r.accepted_annotations) for r in self.added), "label")
        counts = {
            "Already in the library": len(self.duplicates),
            "Labels added to those": self.added_annotation_count,
            "Missing files restored": self.restored_file_count,
            "Left in the trash, from where they can be restored": len(self.trashed),
            "Problems": len(self.errors),
        }
        details = (f"{title}: {count:,}." for title, count in counts.items() if count)
        return " ".join([f"Imported {recordings} with {labels}.", *details, *self.errors[:1]])


@dataclass
class _InputClip:
    """A file or frame directory to import. `entry` is its entry in the library that it is from."""

    path: Path
    examples: list[Example] = field(default_factory=list)
    entry: Recording | None = None
    is_named_directly: bool = False


def import_paths(
    library: Library,
    paths: Sequence[Path],
    options: SourceOptions | None = None,
    progress: ProgressCallback = ignore_progress,
    label_options: LabelFileOptions | None = None,
) -> ImportSummary:
    """Import as one undo step. Unreadable files are reported. Cancelling keeps finished ones."""
    options = options or SourceOptions()
    clips = _collect_clips(paths, options, label_options)

    def report_progress(clip_index: int, fraction: float) -> None:
        progress("Importing", round(100 * (clip_index + fraction)), 100 * len(clips))

    with library.open_staging_directory() as staging_directory:
        batch = _ImportBatch(library, staging_directory, options)
        try:
            for clip_index, clip in enumerate(clips):
                report_progress(clip_index, 0)
                try:
                    batch.add_clip(clip, partial(report_progress, clip_index))
                except EmptyClipError:
                    pass
                except DepthactError as error:
                    if len(clips) == 1:
                        raise
                    batch.summary.errors.append(str(error))
        finally:
            batch.commit_changes()
    return batch.summary


def find_unindexed_files(library: Library) -> list[Path]:
    """Return the recordings in the library's directory that the index lacks, as after a crash."""
    directory = library.recordings_directory
    paths = find_clips(directory) if directory.is_dir() else []
    return [p for p in paths if p.is_file() and not library.find_recording(p) and _has_frames(p)]


class _ImportBatch:
    """Stages copies until all are made, so that a killed import leaves no partial recording."""

    def __init__(self, library: Library, staging_directory: Path, options: SourceOptions) -> None:
        self.summary = ImportSummary()
        self._library, self._staging_directory, self._options = library, staging_directory, options
        self._file_names = FileNameAllocator(library)
        self._actions, self._subjects = NameCanonicalizer(), NameCanonicalizer()
        self._staged_files: list[str] = []
        self._new_recordings: dict[str, Recording] = {}
        self._restored_files: set[str] = set()
        self._pose_labels: set[str] = set()
        self._labels: list[tuple[str, str, list[Annotation]]] = []  # file, subject, annotations
        self._recordings_by_digest = defaultdict(list)
        for recording in library.contents.recordings.values():
            self._recordings_by_digest[recording.digest].append(recording)

    def add_clip(self, clip: _InputClip, on_progress: _FractionCallback) -> None:
        with open_source(clip.path, self._options) as source:
            digest = compute_digest(source)
            recording = self._library.find_recording(clip.path)
            if not (recording or self._is_indexable_without_copy(clip.path)):
                recording = self._find_duplicate(clip, source, digest)
            # A removed participant returns only through Restore, and never through an import.
            if (
                recording
                and recording.trashed
                and (recording.subject or not clip.is_named_directly)
            ):
                self.summary.trashed.append(recording)
                return
            subject, annotations = self._read_labels(clip, source)
            if recording is None:
                recording = self._add_recording(clip, source, digest, on_progress)
            else:
                if self._can_restore_file(recording, clip.path):
                    self._stage_copy(clip.path, source, recording.file, on_progress)
                    self.summary.restored_file_count += 1
                if recording.trashed:
                    self._restored_files.add(recording.file)
                self.summary.duplicates.append(recording)
        self._labels.append((recording.file, subject, annotations))

    def commit_changes(self) -> None:
        """Move the staged files into the library, and index them in one edit."""
        library, summary = self._library, self.summary
        try:
            for file in self._staged_files:
                library.get_recording_path(file).parent.mkdir(parents=True, exist_ok=True)
                (self._staging_directory / file).replace(library.get_recording_path(file))
            library.apply_edit("Import", self._update_contents)
        finally:
            recordings = library.contents.recordings
            indexed_files = {file for r in recordings.values() for file in (r.file, r.colour)}
            for file in set(self._staged_files) - indexed_files:
                library.get_recording_path(file).unlink(missing_ok=True)
        summary.added = [recordings[file] for file in self._new_recordings]
        summary.duplicates = [recordings.get(r.file, r) for r in summary.duplicates]

    def _update_contents(self, contents: LibraryContents) -> LibraryContents:
        recordings = {**contents.recordings, **self._new_recordings}
        action_names = []
        for file, subject, annotations in self._labels:
            if (recording := recordings.get(file)) is None:
                continue  # another window has emptied the trash
            if file in self._restored_files:
                recording = replace(recording, trashed=False)
            if subject and recording.subject and not is_same_name(subject, recording.subject):
                self.summary.errors.append(
                    f"{file} keeps its subject {recording.subject}, although the import gives "
                    f"{subject}. Change it in the Library tab if it is wrong."
                )
            added = self._select_new_annotations(recording, annotations)
            recording = recording.with_annotations([*recording.annotations, *added])
            recordings[file] = replace(recording, subject=recording.subject or subject)
            action_names += [annotation.label for annotation in added]
            self.summary.added_annotation_count += len(added) * (file in contents.recordings)
        # An action that already has clips keeps its type.
        new_poses = self._pose_labels.intersection(action_names) - set(contents.clip_counts)
        poses = tuple(dict.fromkeys([*contents.poses, *sorted(new_poses)]))
        return replace(contents.with_actions(action_names), recordings=recordings, poses=poses)

    def _select_new_annotations(
        self, recording: Recording, annotations: Sequence[Annotation]
    ) -> list[Annotation]:
        """Omit the spans that `recording` has or has trashed, and report those that overlap."""
        known = {replace(annotation, trashed=False) for annotation in recording.annotations}
        accepted, selected = recording.accepted_annotations, []
        for annotation in dict.fromkeys(a for a in annotations if a not in known):
            if conflict := next(filter(annotation.compute_overlap_ms, accepted), None):
                error = AnnotationOverlapError(recording.file, annotation, conflict)
                self.summary.errors.append(f"A span was not imported. {error}")
            else:
                selected.append(annotation)
                accepted.append(annotation)
        return selected

    def _find_duplicate(self, clip: _InputClip, source: Source, digest: str) -> Recording | None:
        """A digest covers only two frames, so each candidate is compared frame by frame."""
        assert source.times_ms is not None
        without_digest = (
            r for r in self._recordings_by_digest[""] if r.last_ms == source.times_ms[-1]
        )
        for recording in (*self._recordings_by_digest[digest], *without_digest):
            if stored_path := self._find_stored_file(recording):
                if has_same_frames(clip.path, source, stored_path):
                    return recording
            elif recording.source_path:
                is_copy = clip.entry and clip.entry.source_path == recording.source_path
                if is_copy or PurePosixPath(recording.source_path).name == clip.path.name:
                    return recording
            elif PurePosixPath(recording.file).stem == sanitize_stem(clip.path.stem):
                return recording
        return None

    def _add_recording(
        self, clip: _InputClip, source: Source, digest: str, on_progress: _FractionCallback
    ) -> Recording:
        path, colour_file = clip.path, ""
        if self._is_indexable_without_copy(path):
            directory, stored_path = self._library.recordings_directory, path
        else:
            file = (
                self._file_names.allocate_original_name(path.name)
                if self._should_keep_format(path)
                else self._file_names.allocate_recording_name(path.stem)
            )
            colour_file = self._stage_copy(path, source, file, on_progress)
            directory, stored_path = self._staging_directory, self._staging_directory / file
        dataset_entry = identify_dataset_clip(path)
        recording = replace(
            build_recording_entry(directory, stored_path, "", [], digest=digest),
            colour=colour_file,
            credit=DATASET_CREDITS[dataset_entry.dataset] if dataset_entry else "",
            source_path="" if stored_path == path else format_source_path(path),
        )
        if entry := clip.entry:
            recording = replace(
                recording, credit=entry.credit, source_path=entry.source_path, part=entry.part
            )
        self._new_recordings[recording.file] = recording
        self._recordings_by_digest[digest].append(recording)
        return recording

    def _read_labels(self, clip: _InputClip, source: Source) -> tuple[str, list[Annotation]]:
        """Return the clip's subject and annotations. An invalid span is reported and omitted."""
        assert source.times_ms is not None
        contents = self._library.contents
        names = [e.subject for e in clip.examples] + ([clip.entry.subject] if clip.entry else [])
        subjects = sorted({self._subjects(contents.resolve_subject_name(n)) for n in names} - {""})
        if len(subjects) > 1:
            raise DepthactError(
                f"{clip.path} is listed with the subjects {' and '.join(subjects[:2])}, but a "
                "recording has one subject. Give all its rows the same subject."
            )
        examples = [example for example in clip.examples if example.label]
        if not (examples or clip.entry):
            last_seconds = source.times_ms[-1] / 1000
            examples = [
                Example(clip.path, span.label, start=span.start, end=min(span.end, last_seconds))
                for span in source.truth(math.inf)
            ]
        annotations = []
        for example in examples:
            try:
                label = self._actions(contents.resolve_action_name(example.label))
                annotation = create_annotation(
                    example.start, example.end, label, source.name, source.times_ms
                )
            except DepthactError as error:
                message = f"“{example.label}” was not imported for {clip.path}. {error}"
                self.summary.errors.append(message)
                continue
            annotations.append(replace(annotation, note=example.note))
            if example.is_pose:
                self._pose_labels.add(label)
        return "".join(subjects), annotations

    def _should_keep_format(self, path: Path) -> bool:
        """Return whether `path` is a data set's clip, whose name and format identify it."""
        entry = identify_dataset_clip(path)
        is_dataset_file = entry and entry.dataset != "ChaLearn" and path.is_file()
        return bool(is_dataset_file and self._options == SourceOptions())

    def _is_readable_as_stored(self, path: Path) -> bool:
        """Return whether a copy of `path` gives the imported frames without any source option."""
        is_recording = _is_matroska_file(path) and self._options == SourceOptions()
        return is_recording or self._should_keep_format(path)

    def _is_indexable_without_copy(self, path: Path) -> bool:
        directory = self._library.recordings_directory
        if not path.is_relative_to(directory):
            return False
        if not is_safe_relative_path(path.relative_to(directory).as_posix()):
            raise DepthactError(f"{path} has a name that not every system can use. Rename it.")
        return self._is_readable_as_stored(path)

    def _find_stored_file(self, recording: Recording) -> Path | None:
        directories = self._library.recordings_directory, self._staging_directory
        return next(
            (d / recording.file for d in directories if (d / recording.file).exists()), None
        )

    def _can_restore_file(self, recording: Recording, path: Path) -> bool:
        """Return whether the recording's file is missing and a copy of `path` can replace it."""
        if self._find_stored_file(recording):
            return False
        if self._should_keep_format(path):
            return recording.name == path.name
        return recording.name.endswith(".mkv")

    def _stage_copy(
        self, path: Path, source: Source, file: str, on_progress: _FractionCallback
    ) -> str:
        """Stage `path` as `file`, and return the file of its separate colour video, if it has one.

        A format that needs options to be read is converted to a recording, which does not.
        """
        target, colour_file = self._staging_directory / file, ""
        if self._is_readable_as_stored(path):
            _copy_file(path, target)
        else:
            frames = _read_frames(source, on_progress)
            write_frames(target, frames, source.fps, colour=source.has_colour)
        if (
            self._should_keep_format(path)
            and source.has_colour
            and (video := find_colour_video(path))
        ):
            _copy_file(video, target.with_name(video.name))
            colour_file = PurePosixPath(file).with_name(video.name).as_posix()
        self._staged_files += filter(None, (file, colour_file))
        return colour_file


def _collect_clips(
    paths: Sequence[Path], options: SourceOptions, label_options: LabelFileOptions | None
) -> list[_InputClip]:
    """Return each clip at `paths` once, with the examples that any of the paths gives for it."""
    clips: dict[Path, _InputClip] = {}

    def get_clip(path: Path) -> _InputClip:
        return clips.setdefault(path.absolute(), _InputClip(path.absolute()))

    for path in map(Path.absolute, paths):
        with translate_read_errors(path):
            root = find_library_root(path)
        if root is None:
            examples = scan_path(path, options, label_options)
        else:
            origin = Library(root)
            path = root if path.parent == root and path.is_file() else path
            for clip_path in find_clips(path) if path.is_dir() else [path]:
                entry = origin.find_recording(clip_path)
                if not (entry and entry.trashed):
                    get_clip(clip_path).entry = entry
            examples = list_examples(origin, path)
        for example in examples:
            get_clip(example.path).examples.append(example)
        if path in clips:
            clips[path].is_named_directly = True
    return list(clips.values())


def _is_matroska_file(path: Path) -> bool:
    return path.suffix.lower() == ".mkv" and path.is_file()


def _has_frames(path: Path) -> bool:
    """A take that was killed as it began has no frames. Other formats may only lack options."""
    with suppress(DepthactError):
        if _is_matroska_file(path):
            open_source(path, SourceOptions(colour=False)).close()
        return True
    return False


def _read_frames(source: Source, on_progress: _FractionCallback) -> Iterator[Frame]:
    assert source.times_ms is not None
    for frame_index, frame in enumerate(source.frames()):
        on_progress(frame_index / len(source.times_ms))
        yield frame


def _copy_file(path: Path, target: Path) -> None:
    with translate_read_errors(path), path.open("rb") as original, write_atomically(target) as copy:
        shutil.copyfileobj(original, copy)
