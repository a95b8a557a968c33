import shutil
import subprocess
import sys

import numpy as np
import pytest

from depthact.app.library import bulk_edits
from depthact.app.library.io.importer import find_unindexed_files, import_paths
from depthact.app.library.io.recordings import (
    add_recordings,
    allocate_recording_path,
    build_recording_entry,
)
from depthact.app.library.jobs import Job
from depthact.app.library.library import Library
from depthact.app.training_inputs import read_training_inputs
from depthact.core.errors import DepthactError
from depthact.devices.factory import open_source
from depthact.devices.options import SourceOptions
from tests.app.fakes import save_clip
from tests.app.library.fixtures import INITIAL_CLIPS, create_editor, read_accepted_clips


def test_array_is_converted_to_a_recording_that_needs_no_options(library, tmp_path):
    path = save_clip(tmp_path / "séance 1.npy", 20)
    (added,) = import_paths(library, [path], SourceOptions(fps=10, mirrored=True)).added
    with open_source(library.get_recording_path(added.file)) as source:
        assert source.times_ms.tolist() == list(range(0, 2000, 100))
        assert np.array_equal([f.depth_mm for f in source.frames()], np.load(path)[:, :, ::-1])
    assert not added.annotations


def test_damaged_file_is_reported_and_duplicates_are_skipped(library, tmp_path):
    save_clip(tmp_path / "in" / "c.npy", 30)
    (tmp_path / "in" / "d.npy").write_text("not an array")
    summary = import_paths(library, [tmp_path / "in"])
    assert [len(summary.added), len(summary.duplicates), len(summary.errors)] == [1, 2, 1]
    assert "d.npy" in str(summary)
    library.undo()
    assert library.contents.recordings["c.mkv"].trashed
    import_paths(library, [tmp_path / "in" / "c.npy"])
    assert not library.contents.recordings["c.mkv"].trashed


def test_recordings_that_differ_in_one_frame_are_not_duplicates(library, tmp_path):
    frames = np.load(tmp_path / "in" / "a.npy")
    frames[-2, 0, 0] += 1
    np.save(tmp_path / "other.npy", frames)
    (added,) = import_paths(library, [tmp_path / "other.npy"]).added
    assert added.digest == library.contents.recordings["a.mkv"].digest


def test_unlabelled_file_beside_label_directories_drops_no_label(tmp_path):
    (tmp_path / "in" / "wave").mkdir(parents=True)
    for frame_count, name in enumerate(("loose", "clap/1", "wave/Ann/2"), 10):
        save_clip(tmp_path / "in" / f"{name}.npy", frame_count)
    import_paths(library := Library(tmp_path / "library"), [tmp_path / "in"])
    clips = {(clip.file, clip.label, clip.subject) for clip in library.contents.clips}
    assert clips == {("loose.mkv", "", ""), ("1.mkv", "clap", ""), ("2.mkv", "wave", "Ann")}


def test_manifests_add_their_spans_to_recordings_already_present(library, tmp_path):
    editor = create_editor(library)
    editor.delete_annotation(editor.annotations[0])
    manifests = [tmp_path / "in" / name for name in ("manifest.csv", "second.csv", "third.csv")]
    manifests[1].write_text("path,label,start,end\na.npy,Jump,2,2.5\na.npy,bow,1.4,1.9")
    manifests[2].write_text("path,label,start,end\na.npy,jump,2.6,2.9\na.npy,x,2600,2900")
    summary = import_paths(library, manifests)
    assert [clip[2:] for clip in read_accepted_clips(library)[:-1]] == [
        ("clap", 1000, 1500),
        ("Jump", 2000, 2500),
        ("Jump", 2600, 2900),
    ]
    assert summary.added_annotation_count == 2
    assert "lies outside" in summary.errors[0]
    assert "“bow” from 1.4 to 1.9 s overlaps “clap”" in summary.errors[1]


def test_copy_of_a_released_library_adds_its_new_spans(kept, tmp_path):
    library = Library(kept / "library")
    copy = Library(shutil.copytree(library.directory, tmp_path / "copy"))
    create_editor(copy, "session.mkv").add_annotation(2200, 2600, "bow")
    assert import_paths(library, [copy.directory]).added == []
    assert read_accepted_clips(library) == read_accepted_clips(copy)


def test_cancelled_import_keeps_only_complete_recordings(tmp_path):
    paths = [save_clip(tmp_path / f"{frame_count}.npy", frame_count) for frame_count in (20, 30)]
    library = Library(tmp_path / "library")

    def run_import(progress):
        def cancel_in_second_file(stage, completed_count, total_count):
            if completed_count > 0.7 * total_count:
                job.cancel()
            progress(stage, completed_count, total_count)

        return import_paths(library, paths, progress=cancel_in_second_file)

    (job := Job(run_import)).run()
    assert (job.result, job.error) == (None, None)
    assert [path.name for path in library.recordings_directory.iterdir()] == ["20.mkv"]
    assert [*library.contents.recordings] == ["20.mkv"]


def test_library_imports_another_library_and_its_own_unindexed_files(library, tmp_path):
    other = Library(tmp_path / "other")
    import_paths(other, [library.directory])
    assert read_accepted_clips(other) == INITIAL_CLIPS
    import_paths(library, [save_clip(tmp_path / "c.npy", 20)])
    shutil.copy(library.get_recording_path("c.mkv"), other.recordings_directory)
    import_paths(other, find_unindexed_files(other))
    assert [*other.contents.recordings] == ["a.mkv", "b.mkv", "c.mkv"]
    assert not find_unindexed_files(other)


def test_import_of_another_library_keeps_notes_and_held_poses(library, tmp_path):
    editor = create_editor(library)
    editor.set_note(editor.annotations[0], "left hand")
    bulk_edits.set_action_is_pose(library, "clap", True)
    import_paths(Library(tmp_path / "other"), [library.directory])
    contents = Library(tmp_path / "other").contents
    assert contents.recordings["a.mkv"].notes == ["left hand", ""]
    assert contents.poses == ("clap",)


def test_dataset_clip_keeps_its_label_colour_and_credit(data, tmp_path):
    library = Library(tmp_path)
    (added,) = import_paths(library, [data / "UTD-MHAD/Depth/a3_s2_t1_depth.mat"]).added
    (example,) = read_training_inputs([tmp_path])
    assert (example.label, example.subject, example.is_span) == ("wave", "2", False)
    assert "Kehtarnavaz" in added.credit
    with open_source(example.path) as source:
        assert source.has_colour


def test_killed_import_leaves_no_files(library, tmp_path):
    for frame_count in (20, 30):
        save_clip(tmp_path / "more" / f"{frame_count}.npy", frame_count)
    program = """
import os, pathlib, sys
from depthact.app.library.io.importer import import_paths
from depthact.app.library.library import Library
library_directory, input_directory = map(pathlib.Path, sys.argv[1:])
exit_near_end = lambda stage, completed, total: completed > 0.9 * total and os._exit(9)
import_paths(Library(library_directory), [input_directory], progress=exit_near_end)
"""
    command = [sys.executable, "-c", program, library.directory, tmp_path / "more"]
    assert subprocess.call(command) == 9
    assert not find_unindexed_files(library)
    bulk_edits.add_actions(library, ["jump"])
    assert sorted(path.name for path in library.directory.rglob("*.mkv")) == ["a.mkv", "b.mkv"]


def test_edits_from_another_window_do_not_disturb_a_running_import(library, tmp_path):
    paths = [save_clip(tmp_path / f"{frame_count}.npy", frame_count) for frame_count in (10, 12)]
    other = Library(library.directory)
    import_paths(library, paths, progress=lambda *_: bulk_edits.add_actions(other, ["x"]))
    assert len(Library(library.directory).contents.recordings) == 4
    assert len(list(library.recordings_directory.iterdir())) == 4


def test_file_names_are_legal_and_distinct_on_every_operating_system(library, tmp_path):
    stems = ("A", "con", "\xe9", "e\u0301")
    paths = [save_clip(tmp_path / str(i) / f"{stem}.npy", 10 + i) for i, stem in enumerate(stems)]
    files = [recording.file for recording in import_paths(library, paths).added]
    assert files == ["A_2.mkv", "con_.mkv", "\xe9.mkv", "\xe9_2.mkv"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not allow ':' in a file name")
def test_unindexed_files_are_indexed_unless_empty_or_unsafely_named(library):
    library.get_recording_path("killed.mkv").touch()
    for name in ("copy.mkv", "c:d.mkv"):
        shutil.copy(library.get_recording_path("a.mkv"), library.get_recording_path(name))
    (error,) = import_paths(library, find_unindexed_files(library)).errors
    assert "c:d.mkv" in error
    assert [*Library(library.directory).contents.recordings] == ["a.mkv", "b.mkv", "copy.mkv"]


def test_missing_recording_is_reported_and_restored_from_a_copy(library, kept, tmp_path):
    take = shutil.copy(kept / "library/recordings/session.mkv", allocate_recording_path(library))
    entry = build_recording_entry(library.recordings_directory, take, "Ann", [])
    add_recordings(library, "Record Take", [entry])
    copy_directory = shutil.copytree(library.directory, tmp_path / "copy")
    library.get_recording_path("a.mkv").unlink()
    with pytest.raises(DepthactError, match=r"a\.mkv is missing"):
        read_training_inputs([library.directory])
    import_paths(other := Library(tmp_path / "other"), [library.directory])
    assert read_accepted_clips(other) == INITIAL_CLIPS[2:]
    summary = import_paths(library, [copy_directory])
    assert (summary.added, summary.restored_file_count) == ([], 1)
    assert len(read_training_inputs([library.directory])) == 3
