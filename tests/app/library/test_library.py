import os
import shutil
import subprocess
import sys
import threading

import pytest

from depthact.app.library import bulk_edits
from depthact.app.library.library import Library
from depthact.app.library.schema import Annotation
from depthact.app.training_inputs import read_training_inputs
from depthact.core.errors import DepthactError
from tests.app.library.fixtures import create_editor, read_accepted_clips


def test_every_edit_is_saved_and_can_be_undone_and_redone(library):
    editor = create_editor(library)
    edits = [
        lambda: editor.add_annotation(2010, 2490, "jump"),
        lambda: editor.resize_annotation(editor.annotations[0], 100, 700),
        lambda: editor.split_annotation(editor.annotations[1], 1200),
        lambda: editor.relabel_annotation(editor.annotations[0], "clap"),
        lambda: editor.replace_suggestions([Annotation(2600, 2900, "wave", True, 0.9)]),
        editor.accept_all_suggestions,
        lambda: editor.delete_annotation(editor.annotations[0]),
        lambda: bulk_edits.set_action_is_pose(library, "wave", True),
        lambda: bulk_edits.rename_action(library, "jump", "CLAP"),
        lambda: bulk_edits.set_subject(library, library.contents.accepted_clips[:1], "Cy"),
        lambda: bulk_edits.remove_subject(library, "Bob"),
        lambda: bulk_edits.remove_action(library, "wave"),
    ]

    def read_state():
        contents = Library(library.directory).contents
        return contents.actions, contents.poses, contents.recordings

    states = [read_state()]
    for edit in edits:
        edit()
        assert read_state() != states[-1]
        states.append(read_state())
    assert read_accepted_clips(library) == [
        ("a.mkv", "Cy", "clap", *span_ms) for span_ms in ((1000, 1167), (1200, 1500), (2000, 2500))
    ]
    for expected in states[-2::-1]:
        library.undo()
        assert read_state() == expected
    for expected in states[1:]:
        library.redo()
        assert read_state() == expected


def test_pose_flag_follows_a_renamed_action_and_not_a_merged_one(library):
    bulk_edits.set_action_is_pose(library, "wave", True)
    bulk_edits.rename_action(library, "wave", "hands up")
    assert library.contents.poses == ("hands up",)
    bulk_edits.rename_action(library, "hands up", "clap")
    assert library.contents.poses == ()


def test_suggestions_avoid_accepted_spans_and_are_not_examples_until_accepted(library):
    editor = create_editor(library)
    suggestions = [Annotation(250, 650, "clap", True), Annotation(2000, 2500, "", True)]
    assert editor.replace_suggestions(suggestions) == 1
    assert len(read_training_inputs([library.directory])) == 3
    with pytest.raises(DepthactError, match="does not know"):
        editor.relabel_annotation(editor.annotations[-1], "")
    editor.relabel_annotation(editor.annotations[-1], "jump")
    examples = read_training_inputs([library.get_recording_path("a.mkv")])
    assert [example.label for example in examples] == ["wave", "clap", "jump"]


def test_stale_edit_from_a_second_window_is_refused(library):
    first_editor, second_editor = create_editor(library), create_editor(Library(library.directory))
    stale_annotation = second_editor.annotations[0]
    first_editor.relabel_annotation(first_editor.annotations[0], "salute")
    second_editor.add_annotation(2000, 2500, "jump")
    with pytest.raises(DepthactError, match="another window"):
        second_editor.delete_annotation(stale_annotation)
    with pytest.raises(DepthactError, match="another window"):
        library.undo()
    assert [clip[2] for clip in read_accepted_clips(library)] == ["salute", "clap", "jump", "wave"]


def test_concurrent_edits_are_all_saved(library):
    def add_actions(prefix):
        other_library = Library(library.directory)
        for number in range(10):
            bulk_edits.add_actions(other_library, [f"{prefix}{number}"])

    threads = [threading.Thread(target=add_actions, args=(prefix,)) for prefix in "xyz"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(Library(library.directory).contents.actions) == 32


def test_killed_process_loses_no_finished_edit_and_leaves_no_lock(library):
    program = """
import itertools, pathlib, sys
from depthact.app.library import bulk_edits
from depthact.app.library.library import Library
library = Library(pathlib.Path(sys.argv[1]))
for number in itertools.count():
    bulk_edits.add_actions(library, [str(number)])
    print(number, flush=True)
"""
    command = [sys.executable, "-c", program, library.directory]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        lines = [process.stdout.readline() for _ in range(20)]
        process.kill()
        lines += process.stdout.readlines()
    bulk_edits.add_actions(library, ["after"])
    assert set(map(str.strip, lines)) < set(Library(library.directory).contents.actions)


def test_library_can_be_moved_and_reading_does_not_create_one(library, tmp_path):
    examples = read_training_inputs([shutil.move(library.directory, tmp_path / "déjà vu")])
    assert [(example.path.exists(), example.start, example.end) for example in examples] == [
        (True, 0.2, 0.6),
        (True, 1.0, 1.5),
        (True, None, None),
    ]
    with pytest.raises(DepthactError, match="no longer exists"):
        bulk_edits.add_actions(library, ["jump"])
    assert not Library(library.directory).contents.clips
    assert not library.directory.exists()


@pytest.mark.parametrize(
    ("old_text", "new_text", "message"),
    [
        ('"depthact_library":1', '"depthact_library":2', "version 2"),
        ('"end_ms":600', '"end_ms":60', "line 2"),
        ('"file":"b.mkv"', '"file":"../b.mkv"', "line 3.*not inside"),
        ('"file":"b.mkv"', '"file":"a.mkv"', "listed twice"),
        ('"Bob"', '"Bob', "line 3"),
        ('"start_ms":200,', "", "line 2.*start_ms"),
    ],
)
def test_damaged_index_is_reported_and_not_overwritten(library, old_text, new_text, message):
    index_path = library.directory / "library.jsonl"
    index_path.write_text(damaged_text := index_path.read_text().replace(old_text, new_text))
    with pytest.raises(DepthactError, match=message):
        bulk_edits.add_actions(library, ["jump"])
    assert index_path.read_text() == damaged_text


def test_edit_removes_only_its_own_stale_temporary_files(library):
    names = ("a" * 32, "b" * 32, "notes")
    stale_path, recent_path, foreign_path = (library.directory / f".{name}.tmp" for name in names)
    for path in (stale_path, recent_path, foreign_path):
        path.touch()
    for path in (stale_path, foreign_path):
        os.utime(path, (0, 0))
    bulk_edits.add_actions(library, ["jump"])
    assert set(library.directory.glob(".*.tmp")) == {recent_path, foreign_path}
