"""Importing label files into a library, and exporting its annotations as CSV and for ELAN."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path

from ....core.errors import DepthactError
from ....core.progress import ProgressCallback, ignore_progress
from ....devices.factory import open_source
from ....devices.options import SourceOptions
from ....devices.timing import Timestamps
from ....models.data.csv_writer import write_csv
from ....models.data.eaf import read_eaf, write_eaf
from ....models.data.label_records import LabelFileOptions, LabelRecord, check_overlaps
from ....models.data.label_table import read_label_table
from ....models.data.labels import NameCanonicalizer, is_same_name
from ....models.data.manifest import MANIFEST_COLUMNS, find_referenced_file
from ..annotation_editor import snap_to_frames, validate_duration
from ..library import Library
from ..schema import Annotation, LibraryContents, Recording
from .matching import RecordingMatcher, RecordingMatchError
from .preview import write_depth_preview
from .recordings import fold_file_name

_MAX_OVERRUN_SECONDS = 1.0  # a rounded end time may lie this far after the last frame
_DEPTH_ONLY = SourceOptions(colour=False)


def create_annotation(
    start: float | None, end: float | None, label: str, name: str, times_ms: Timestamps
) -> Annotation:
    """Convert a span in seconds to an annotation on the frames of the recording called `name`."""
    last_seconds = int(times_ms[-1]) / 1000
    start, end = start or 0.0, last_seconds if end is None else end
    if not (0 <= start < last_seconds and start < end <= last_seconds + _MAX_OVERRUN_SECONDS):
        raise DepthactError(
            f"The span from {start:g} to {end:g} s lies outside {name}, which lasts "
            f"{last_seconds:g} s. Give seconds from its first frame."
        )
    annotation = Annotation(round(1000 * start), round(1000 * end), label)
    return validate_duration(snap_to_frames(annotation, times_ms))


def import_labels(
    library: Library, paths: Iterable[Path], options: LabelFileOptions | None = None
) -> int:
    """Replace the spans of the recordings that the files describe, and return the number of spans.

    The replaced spans move to the trash. If any file has an error, nothing is changed.
    """
    options = options or LabelFileOptions()
    matcher = RecordingMatcher(library, options.recordings)
    labels_by_file: dict[str, _RecordingLabels] = {}
    for path in paths:
        read_records = _read_eaf_records if path.suffix.lower() == ".eaf" else _read_table_records
        for recording, record in read_records(library, matcher, path, options):
            labels = labels_by_file.setdefault(recording.file, _RecordingLabels(library, recording))
            labels.add_record(record)
    for labels in labels_by_file.values():
        check_overlaps(labels.records)
    _replace_annotations(library, list(labels_by_file.values()))
    return sum(len(labels.annotations) for labels in labels_by_file.values())


def export_csv(library: Library, path: Path) -> int:
    """Write the accepted spans as a manifest, and return their number.

    The column `note` is written only if a span has a note.
    """
    directory = library.recordings_directory
    with suppress(ValueError):  # there is no relative path to another Windows drive
        directory = Path(os.path.relpath(directory.resolve(), path.resolve().parent))
    rows = [
        (
            (directory / recording.file).as_posix(),
            annotation.label,
            recording.subject,
            annotation.start_ms / 1000,
            annotation.end_ms / 1000,
            annotation.note,
        )
        for recording in library.contents.recordings.values()
        for annotation in recording.accepted_annotations
    ]
    header = (*MANIFEST_COLUMNS, "note") if any(row[-1] for row in rows) else MANIFEST_COLUMNS
    write_csv(path, header, (row[: len(header)] for row in rows))
    return len(rows)


def export_eaf(
    library: Library, directory: Path, progress: ProgressCallback = ignore_progress
) -> int:
    """Write an .eaf file and an MP4 preview per labelled recording, and return their number."""
    recordings = [r for r in library.contents.recordings.values() if r.accepted_annotations]
    total_ms, finished_ms = sum(recording.last_ms for recording in recordings), 0
    used_names: set[str] = set()

    def report_progress(time_ms: int) -> None:
        progress("Encoding previews", finished_ms + time_ms, total_ms)

    for recording in recordings:
        eaf_path = (directory / recording.file).with_suffix(".eaf")
        if fold_file_name(str(eaf_path)) in used_names:  # as for a.mkv and a.mat
            eaf_path = directory / f"{recording.file}.eaf"
        used_names.add(fold_file_name(str(eaf_path)))
        video_path = eaf_path.with_suffix(".mp4")
        recording_path = library.get_recording_path(recording.file)
        with open_source(recording_path, _DEPTH_ONLY) as source:
            write_depth_preview(video_path, source, report_progress)
        spans = [(a.start_ms, a.end_ms, a.label, a.note) for a in recording.accepted_annotations]
        write_eaf(eaf_path, spans, recording.subject, video_path, recording_path)
        finished_ms += recording.last_ms
    return len(recordings)


@dataclass
class _RecordingLabels:
    """The subject and spans that a label file gives for one recording."""

    library: Library
    recording: Recording
    subject: str = ""
    records: list[LabelRecord] = field(default_factory=list)
    annotations: list[Annotation] = field(default_factory=list)

    @cached_property
    def _times_ms(self) -> Timestamps:
        path = self.library.get_recording_path(self.recording.file)
        with open_source(path, _DEPTH_ONLY) as source:
            assert source.times_ms is not None
            return source.times_ms

    @cached_property
    def _stored_spans(self) -> dict[tuple[float | None, float | None], Annotation]:
        return {(a.start_ms / 1000, a.end_ms / 1000): a for a in self.recording.annotations}

    def add_record(self, record: LabelRecord) -> None:
        name = self.recording.name
        if self.records and self.records[0].label_file != record.label_file:
            raise DepthactError(
                f"{self.records[0].label_file} and {record.label_file} both label {name}. Import "
                "only one of them."
            )
        if record.subject and self.subject and not is_same_name(record.subject, self.subject):
            raise record.make_error(
                f"{name} already has the subject {self.subject}. Give each recording one subject."
            )
        try:
            label = self.library.contents.resolve_action_name(record.label)
            # A stored span is already on frames, so the recording need not be opened for it.
            if stored := self._stored_spans.get((record.start, record.end)):
                annotation = Annotation(stored.start_ms, stored.end_ms, label, note=stored.note)
            else:
                annotation = create_annotation(
                    record.start, record.end, label, name, self._times_ms
                )
        except DepthactError as error:
            raise record.make_error(str(error)) from None
        self.subject = self.subject or record.subject
        self.records.append(record)
        self.annotations.append(replace(annotation, note=record.note or annotation.note))


def _read_table_records(
    library: Library, matcher: RecordingMatcher, path: Path, options: LabelFileOptions
) -> Iterator[tuple[Recording, LabelRecord]]:
    match_name = cache(partial(matcher.match_name, path))
    for record in read_label_table(path, options):
        if (recording := match_name(record.path_text, record.subject)) is None:
            raise _make_no_match_error(library, record)
        yield recording, record


def _read_eaf_records(
    library: Library, matcher: RecordingMatcher, path: Path, options: LabelFileOptions
) -> Iterator[tuple[Recording, LabelRecord]]:
    document = read_eaf(path, options.tiers)
    for link in document.links:
        # A path that exists is the most reliable, and an absolute one is the next.
        for name in sorted(link.path_texts, key=lambda text: not find_referenced_file(path, text)):
            if recording := matcher.match_name(path, name, document.records[0].subject):
                for record in document.records:
                    yield recording, record.shift_times(link.origin_ms / 1000)
                return
    raise _make_no_match_error(library, document.records[0])


def _make_no_match_error(library: Library, record: LabelRecord) -> RecordingMatchError:
    files = [r.file for r in library.contents.recordings.values() if not r.trashed]
    problem = f"the library has no recording for {record.path_text}, which {record.location} labels"
    return RecordingMatchError(record.label_file, record.path_text, problem, files)


def _replace_annotations(library: Library, imported: Sequence[_RecordingLabels]) -> None:
    actions, subjects = NameCanonicalizer(), NameCanonicalizer()
    for labels in imported:
        labels.annotations = [replace(a, label=actions(a.label)) for a in labels.annotations]

    def update_recording(contents: LibraryContents, labels: _RecordingLabels) -> Recording:
        recording = contents.get_recording(labels.recording.file)
        replaced = (
            annotation if annotation.suggested else replace(annotation, trashed=True)
            for annotation in set(recording.annotations) - set(labels.annotations)
        )
        subject = subjects(contents.resolve_subject_name(labels.subject)) or recording.subject
        return replace(
            recording.with_annotations([*replaced, *labels.annotations]), subject=subject
        )

    def edit_contents(contents: LibraryContents) -> LibraryContents:
        names = (annotation.label for labels in imported for annotation in labels.annotations)
        recordings = [update_recording(contents, labels) for labels in imported]
        return contents.with_actions(names).with_recordings(recordings)

    library.apply_edit("Import Labels", edit_contents)
