"""Training examples from a manifest: a table with a row per clip or per labelled span."""

import os
import re
import unicodedata
from collections import defaultdict
from pathlib import Path, PurePosixPath

from ...devices.factory import find_clips
from ...devices.options import SourceOptions
from .csv_reader import TABLE_SUFFIXES
from .examples import Example
from .label_records import LabelFileOptions, LabelRecord, check_overlaps
from .label_table import read_label_table

MANIFEST_COLUMNS = ("path", "label", "subject", "start", "end")
LABEL_FILE_SUFFIXES = (*TABLE_SUFFIXES, ".eaf")

# Annotation tools play a video copy of a recording, and their exports name that copy.
_VIDEO_COPY_SUFFIXES = (".mp4", ".mov", ".webm", ".wav")
_TOOL_WORDS = r"(?:audacity|elan|boris|via|labels?|annotations?|export)"
_TOOL_AFFIX_PATTERN = re.compile(rf"^(?:{_TOOL_WORDS}[ _.-])+|(?:[ _.-]{_TOOL_WORDS})+$", re.I)


def read_manifest(
    path: Path, options: SourceOptions | None = None, label_options: LabelFileOptions | None = None
) -> list[Example]:
    options = options or SourceOptions()
    records = read_label_table(path, label_options)
    files: dict[str, Path] = {}
    records_by_file = defaultdict(list)
    for record in records:
        if record.path_text not in files:
            files[record.path_text] = _find_recording(record)
        records_by_file[files[record.path_text]].append(record)
    for file_records in records_by_file.values():
        check_overlaps(file_records)
    return [
        Example(files[r.path_text], r.label, r.subject, r.start, r.end, options, note=r.note)
        for r in records
    ]


def find_referenced_file(label_file: Path, path_text: str) -> Path | None:
    """Resolve `path_text` relative to `label_file`, even if another operating system wrote it."""
    posix_text = path_text.replace("\\", "/")
    unicode_forms = (unicodedata.normalize(form, posix_text) for form in ("NFC", "NFD"))
    # The os.path functions return normally for an invalid name or unknown user; pathlib's raise.
    paths = (
        label_file.parent / os.path.expanduser(text)  # noqa: PTH111
        for text in (path_text, posix_text, *unicode_forms)
    )
    return next((path for path in paths if os.path.exists(path)), None)  # noqa: PTH110


def list_recording_stems(path_text: str) -> list[str]:
    """Return the stems that the recording named by `path_text` may have, most likely first.

    A label file is named after its recording, perhaps with an affix: `session_labels.txt`.
    """
    path = PurePosixPath(path_text.replace("\\", "/"))
    if path.suffix.lower() in LABEL_FILE_SUFFIXES:
        return [path.stem, _TOOL_AFFIX_PATTERN.sub("", path.stem)]
    return [path.name, path.stem]


def is_indirect_reference(path_text: str) -> bool:
    """Return whether `path_text` names a label file or a video copy, not a depth recording."""
    return path_text.lower().endswith((*LABEL_FILE_SUFFIXES, *_VIDEO_COPY_SUFFIXES))


def _find_recording(record: LabelRecord) -> Path:
    directory = record.label_file.absolute().parent
    path = find_referenced_file(record.label_file, record.path_text)
    if not is_indirect_reference(record.path_text):
        if path is None:
            raise record.make_error(
                f"{record.path_text} does not exist. Give paths relative to the manifest's "
                f"directory, {directory}."
            )
        return path
    directory = path.parent if path else directory
    siblings = [clip for clip in find_clips(directory) if clip.parent == directory]
    for stem in list_recording_stems(record.path_text):
        matches = [clip for clip in siblings if stem in (clip.stem, clip.name)]
        if len(matches) == 1:
            return matches[0]
    raise record.make_error(
        f"{directory} does not hold exactly one depth recording named like {record.path_text}. "
        "Name the recording in a column called path."
    )
