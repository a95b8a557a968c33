"""Converting a library's clips to training examples."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ...core.errors import DepthactError
from ...models.data.examples import Example
from .library import Library
from .overlaps import AnnotationOverlapError, find_overlapping_pairs
from .schema import ClipRef, LibraryContents


def clip_to_example(library: Library, contents: LibraryContents, clip: ClipRef) -> Example:
    """An annotation that covers its whole recording becomes an example without a span."""
    path, annotation = library.get_recording_path(clip.file), clip.annotation
    recording, is_pose = contents.get_recording(clip.file), clip.label in contents.poses
    note = annotation.note if annotation else ""
    example = Example(
        path, clip.label, clip.subject, part=recording.part, is_pose=is_pose, note=note
    )
    if annotation is None or (annotation.start_ms, annotation.end_ms) == (0, recording.last_ms):
        return example
    return replace(example, start=annotation.start_ms / 1000, end=annotation.end_ms / 1000)


def list_examples(library: Library, path: Path) -> list[Example]:
    """Return the accepted clips. If `path` is within the recordings, return only those at it."""
    contents = library.contents
    examples = [clip_to_example(library, contents, clip) for clip in contents.accepted_clips]
    if (path := path.absolute()).is_relative_to(library.recordings_directory):
        return [example for example in examples if example.path.is_relative_to(path)]
    return examples


def read_library_examples(library_directory: Path, path: Path) -> list[Example]:
    """Return `list_examples`, and warn about each overlap that version 0.1 let into the library."""
    library = Library(library_directory)
    if not (examples := list_examples(library, path)):
        raise DepthactError(
            f"{path} has no labelled clips. Record some in the window, or accept its suggestions."
        )
    check_files_exist(examples)
    for recording in library.contents.recordings.values():
        for pair in find_overlapping_pairs(recording.active_annotations):
            warnings.warn(str(AnnotationOverlapError(recording.file, *pair)), stacklevel=2)
    return examples


def check_files_exist(examples: Iterable[Example]) -> None:
    paths = dict.fromkeys(example.path for example in examples)
    if missing_paths := [path for path in paths if not path.exists()]:
        other_count = len(missing_paths) - 1
        verb = f"and {other_count:,} more recordings are" if other_count else "is"
        raise DepthactError(
            f"{missing_paths[0]} {verb} missing. Restore or import again what is missing, or "
            "remove its clips in the Library tab."
        )
