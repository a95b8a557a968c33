import errno
import os
import shutil
from dataclasses import replace

import pytest

from depthact.app.library import bulk_edits, trainer
from depthact.app.library.io.annotations import export_csv, export_eaf
from depthact.app.library.io.importer import import_paths
from depthact.app.library.io.recordings import (
    add_recordings,
    allocate_recording_path,
    build_recording_entry,
)
from depthact.app.library.library import Library
from depthact.app.library.provenance import save_provenance
from depthact.app.library.schema import Annotation
from depthact.app.library.training_report import TrainingReport
from depthact.app.library.trash import empty_trash, find_dependent_models
from depthact.core.errors import DepthactError
from depthact.core.progress import ignore_progress
from depthact.devices import atomic
from tests.app.library.fixtures import INITIAL_CLIPS, read_accepted_clips


def list_files(library):
    paths = library.directory.rglob("*")
    names = (path.relative_to(library.directory).as_posix() for path in paths if path.is_file())
    return sorted(name for name in names if not name.endswith(".lock"))


def test_trashed_clips_can_be_restored_until_the_trash_is_emptied(library):
    bulk_edits.remove_subject(library, "ann")
    assert read_accepted_clips(library) == INITIAL_CLIPS[2:]
    bulk_edits.restore_clips(library, [c for c in library.contents.clips if c.label == "clap"])
    assert read_accepted_clips(library) == INITIAL_CLIPS[1:]
    bulk_edits.trash_clips(library, library.contents.accepted_clips[1:])
    assert library.get_recording_path("b.mkv").exists()
    empty_trash(library)
    assert list_files(library) == ["library.jsonl", "recordings/a.mkv"]
    assert b"Bob" not in (library.directory / "library.jsonl").read_bytes()
    assert len(library.contents.clips) == 1
    assert library.undo_title is None


def test_removing_an_action_or_a_span_keeps_the_imported_recording(library):
    bulk_edits.remove_action(library, "wave")
    bulk_edits.trash_clips(library, library.contents.accepted_clips)
    empty_trash(library)
    assert list_files(library) == ["library.jsonl", "recordings/a.mkv", "recordings/b.mkv"]
    assert [clip.annotation for clip in library.contents.clips] == [None, None]


def test_recorded_take_is_trashed_with_its_span(library):
    path = shutil.copy(library.get_recording_path("a.mkv"), allocate_recording_path(library))
    take = build_recording_entry(library.recordings_directory, path, "", [Annotation(0, 500, "x")])
    add_recordings(library, "Record Take", [take])
    bulk_edits.trash_clips(library, library.contents.accepted_clips[-1:])
    assert library.contents.recordings[take.file] == replace(take, trashed=True)


def test_only_data_derived_from_the_removed_subject_is_deleted(library):
    recordings, models_directory = library.contents.recordings, library.models_directory
    for name, files in (("my-actions", recordings), ("my-actions-dmm-lbp", ["b.mkv"])):
        save_provenance(models_directory / f"{name}.npz", map(recordings.get, files))
        (models_directory / f"{name}.npz").touch()
    for file in ("a.mkv", "b.mkv", "2/deleted earlier.mat"):
        library.get_cache_directory(file).mkdir(parents=True)
        (library.get_cache_directory(file) / "energy.npz").touch()
    (library.directory / f".{'a' * 32}.tmp").write_text("an index that names Ann")
    export_csv(library, library.directory / "labels.csv")
    export_eaf(library, library.directory / "elan")
    bulk_edits.remove_subject(library, "Ann")
    assert empty_trash(library) == [models_directory / "my-actions.npz"]
    assert list_files(library) == [
        "cache/b.mkv/energy.npz",
        "elan/b.eaf",
        "elan/b.mp4",
        "labels.csv",
        "library.jsonl",
        "models/my-actions-dmm-lbp.npz",
        "models/my-actions-dmm-lbp.provenance.json",
        "recordings/b.mkv",
    ]
    assert (library.directory / "labels.csv").read_text("utf-8-sig").splitlines() == [
        "path,label,subject,start,end",
        "recordings/b.mkv,wave,Bob,0.0,1.967",
    ]


@pytest.mark.parametrize("was_deleted_earlier", [False, True])
def test_released_model_and_report_are_deleted_with_their_subject(kept, was_deleted_earlier):
    library = Library(kept / "library")
    report = TrainingReport(
        model="my-actions.npz",
        recipe="motion",
        extended=False,
        held_out="",
        clips=library.contents.accepted_clips,
        predictions=[None, None],
    )
    report.save(library)
    shutil.copy(kept / "model.npz", report.get_model_path(library))
    assert empty_trash(library) == []
    assert TrainingReport.load(library) == report
    if was_deleted_earlier:
        library.get_recording_path("session.mkv").unlink()
        (library.directory / "library.jsonl").write_text('{"depthact_library":1}\n')
    else:
        shutil.copy(kept / "model.npz", library.models_directory / "backup.npz")
        bulk_edits.remove_subject(library, "Zoë")
    empty_trash(library)
    assert list_files(library) == ["library.jsonl"]
    assert "Zoë" not in (library.directory / "library.jsonl").read_text("utf-8")


def test_trained_model_is_deleted_and_not_rewritten_by_a_running_training(kept):
    library = Library(kept / "library")
    report = trainer.train_library(library, "motion", extend=False, progress=ignore_progress)
    assert find_dependent_models(library) == []

    def remove_subject_before_saving(stage, completed_count, total_count):
        if stage == "Saving":
            bulk_edits.remove_subject(library, "Zoë")
            assert empty_trash(library) == [report.get_model_path(library)]

    with pytest.raises(DepthactError, match="deleted during training"):
        trainer.train_library(
            library, "motion", extend=False, progress=remove_subject_before_saving
        )
    assert list_files(library) == ["library.jsonl"]


def test_importing_again_leaves_a_removed_subject_in_the_trash(library, tmp_path):
    bulk_edits.remove_subject(library, "Ann")
    for name in ("", "manifest.csv", "a.npy"):
        summary = import_paths(library, [tmp_path / "in" / name])
        assert [recording.file for recording in summary.trashed] == ["a.mkv"]
        assert "Left in the trash" in str(summary)
        assert read_accepted_clips(library) == INITIAL_CLIPS[2:]


@pytest.mark.parametrize("removed_subject", ["Bob", "nobody"])
def test_trash_is_emptied_when_no_new_file_can_be_written(library, monkeypatch, removed_subject):
    def fail_in_new_file(descriptor, real_fsync=os.fsync):
        if os.fstat(descriptor).st_ino != (library.directory / "library.jsonl").stat().st_ino:
            raise OSError(errno.ENOSPC, "No space left on device")
        real_fsync(descriptor)

    bulk_edits.remove_action(library, "clap")
    bulk_edits.remove_subject(library, removed_subject)
    expected_clips = read_accepted_clips(library)
    monkeypatch.setattr(atomic.os, "fsync", fail_in_new_file)
    empty_trash(library)
    assert read_accepted_clips(library) == expected_clips
    assert b"trashed" not in (library.directory / "library.jsonl").read_bytes()
