"""Emptying the trash: deleting recordings permanently, with everything derived from them."""

import csv
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ...core.errors import DepthactError
from ...devices.atomic import remove_stale_temporary_files
from ...models.data.datasets import DATASET_CREDITS
from ...models.data.labels import fold_name
from ...models.store import load_model
from .library import Library
from .provenance import get_provenance_path, is_library_model, load_provenance
from .runs import delete_orphaned_run_files, get_runs_directory, list_run_models
from .schema import Recording
from .training_report import REPORT_FILE_NAME, TrainingReport


def find_dependent_models(library: Library) -> list[Path]:
    """Return the library's models that were trained on a trashed or deleted recording."""
    model_paths = sorted(library.models_directory.glob("*.npz"))
    return [path for path in model_paths if _depends_on_removed_data(library, path)]


def empty_trash(library: Library) -> list[Path]:
    """Delete the trashed spans and recordings, and return the models that were deleted with them.

    This cannot be undone. Files are deleted before the index is written, so the index needs no
    free space, and an interrupted call can be repeated.
    """
    with library.lock_for_editing():
        recordings = library.contents.recordings.values()
        trashed = [recording for recording in recordings if recording.trashed]
        remaining = {
            recording.file: recording.with_annotations(recording.active_annotations)
            for recording in recordings
            if not recording.trashed
        }
        model_paths = find_dependent_models(library)
        for model_path in model_paths:
            model_path.unlink(missing_ok=True)
        _delete_stale_metadata(library, remaining)
        _delete_dependent_runs(library)
        for recording in trashed:
            _delete_recording_files(library, recording)
        _delete_orphaned_caches(library, remaining)
        _purge_exports(library, trashed)
        # Only an editor writes in these directories, so any temporary file is from a killed one.
        for directory in (library.directory, library.models_directory, get_runs_directory(library)):
            remove_stale_temporary_files(directory, -1)
        library.save_purged_contents(replace(library.contents, recordings=remaining))
    return model_paths


def _depends_on_removed_data(library: Library, model_path: Path) -> bool:
    recordings = library.contents.recordings
    trashed = [recording for recording in recordings.values() if recording.trashed]
    remaining_subjects = {fold_name(name) for name in ("", *library.contents.subjects)}
    removed_subjects = {fold_name(recording.subject) for recording in trashed} - remaining_subjects
    if provenance := load_provenance(model_path):
        return any(
            file not in recordings
            or recordings[file].trashed
            or fold_name(name) in removed_subjects
            for file, name in provenance.subjects.items()
        )
    try:
        model = load_model(model_path)
    except DepthactError:
        return is_library_model(model_path)
    dataset_prefixes = tuple(DATASET_CREDITS)
    subjects = {
        fold_name(name) for name in model.card.people if not name.startswith(dataset_prefixes)
    }
    if is_library_model(model_path) and not model.card.has_anonymous_subjects:
        # A model from version 0.1 names its subjects, including any that were deleted earlier.
        removed_subjects = subjects - remaining_subjects
    trashed_paths = (library.get_recording_path(recording.file) for recording in trashed)
    # A missing file cannot be compared, so the library's own model is assumed to depend on it.
    return bool(subjects & removed_subjects) or any(
        model.is_trained_on(path) if path.exists() else is_library_model(model_path)
        for path in trashed_paths
    )


def _delete_dependent_runs(library: Library) -> None:
    for model_path in list_run_models(library):
        if not load_provenance(model_path) or _depends_on_removed_data(library, model_path):
            model_path.unlink()
    delete_orphaned_run_files(library)


def _delete_stale_metadata(library: Library, remaining_files: Collection[str]) -> None:
    """Delete the provenance of deleted models, and a report that names a deleted recording."""
    directory = library.models_directory
    current_paths = set(map(get_provenance_path, directory.glob("*.npz")))
    for path in set(directory.glob("*.provenance.json")) - current_paths:
        path.unlink()
    report = TrainingReport.load(library)
    if report is None or any(clip.file not in remaining_files for clip in report.clips):
        (directory / REPORT_FILE_NAME).unlink(missing_ok=True)


def _delete_recording_files(library: Library, recording: Recording) -> None:
    for file in filter(None, (recording.file, recording.colour)):
        library.get_recording_path(file).unlink(missing_ok=True)
    for parent in PurePosixPath(recording.file).parents[:-1]:
        with suppress(OSError):  # the directory holds other recordings
            (library.recordings_directory / parent).rmdir()


def _delete_orphaned_caches(library: Library, files: Collection[str]) -> None:
    """Delete the cache of every recording that is not one of `files`."""
    parents = {parent.as_posix() for file in files for parent in PurePosixPath(file).parents}
    pending = [library.cache_directory]
    while pending:
        for path in pending.pop().glob("*/"):
            name = path.relative_to(library.cache_directory).as_posix()
            if name in parents:
                pending.append(path)
            elif name not in files:
                shutil.rmtree(path)


def _purge_exports(library: Library, deleted: Sequence[Recording]) -> None:
    """Remove `deleted` from the exports that version 0.1 wrote into the library by default."""
    for recording in deleted:
        name = PurePosixPath(recording.file)
        for directory in library.directory.glob("elan*/"):
            for suffix in (".eaf", ".mp4"):
                for file in (name.with_suffix(suffix), f"{name}{suffix}"):
                    (directory / file).unlink(missing_ok=True)
    cells = {f"{prefix}{recording.file}" for recording in deleted for prefix in ("", "recordings/")}
    for pattern in ("labels*.csv", "results*/clips.csv"):
        for path in library.directory.glob(pattern):
            _remove_rows(path, cells)


def _remove_rows(path: Path, first_cells: Collection[str]) -> None:
    """Remove the rows that start with one of `first_cells`, in place so that no space is needed."""
    with path.open("r+", encoding="utf-8", errors="surrogateescape", newline="") as file:
        lines = file.readlines()
        remaining_lines = [
            line for line in lines if next(csv.reader([line.strip() or ","]))[0] not in first_cells
        ]
        if len(remaining_lines) < len(lines):
            file.seek(0)
            file.writelines(remaining_lines)
            file.truncate()
