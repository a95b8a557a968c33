import re
import shutil

import pytest

from depthact.app.library import bulk_edits
from depthact.app.library.io.annotations import import_labels
from depthact.app.library.io.importer import import_paths
from depthact.app.library.io.matching import RecordingMatchError
from depthact.app.library.library import Library
from depthact.core.errors import DepthactError
from depthact.models.data.label_records import LabelFileOptions
from tests.app.fakes import save_clip


@pytest.fixture
def import_label(library, tmp_path):
    """Import P01/take.mkv and P02/take.mkv, and return a function that labels one by `name`."""
    for directory, file in (("P01", "a.mkv"), ("P02", "b.mkv")):
        (tmp_path / directory).mkdir()
        shutil.copy(library.get_recording_path(file), tmp_path / directory / "take.mkv")
    study = Library(tmp_path / "study")
    import_paths(study, [tmp_path / "P01/take.mkv", tmp_path / "P02/take.mkv"])

    def import_label(name, subject="", options=None):
        (tmp_path / "labels.csv").write_text(f"path,label,subject\n{name},wave,{subject}", "utf-8")
        import_labels(study, [tmp_path / "labels.csv"], options)
        return [clip.file for clip in study.contents.accepted_clips]

    return import_label


def remove_source_paths(library_directory):
    """Convert the index to that of version 0.1."""
    index_path = library_directory / "library.jsonl"
    index_path.write_text(re.sub(r',"source_path":"[^"]*"', "", index_path.read_text()))


@pytest.mark.parametrize(
    "name", ["P02/take.mkv", "D:\\data\\p02\\take.mp4", "take_2", "/old/recordings/take_2.mkv"]
)
def test_name_matches_by_original_or_library_path(import_label, tmp_path, name):
    shutil.rmtree(tmp_path / "P02")
    assert import_label(name) == ["take_2.mkv"]


def test_existing_file_matches_by_content_whatever_its_path(import_label, tmp_path):
    (tmp_path / "P02/take.mkv").replace(tmp_path / "P01/take.mkv")
    assert import_label("P01/take.mkv") == ["take_2.mkv"]


@pytest.mark.parametrize("name", ["take.mkv", "take", "P03/take.mkv"])
def test_ambiguous_name_is_refused_until_the_user_chooses(import_label, name):
    with pytest.raises(RecordingMatchError) as error:
        import_label(name)
    assert (error.value.name, error.value.candidates) == (name, ["take.mkv", "take_2.mkv"])
    options = LabelFileOptions(recordings={name: "take_2.mkv"})
    assert import_label(name, options=options) == ["take_2.mkv"]


def test_released_library_matches_by_content_and_otherwise_refuses(import_label, tmp_path):
    remove_source_paths(tmp_path / "study")
    study, table = Library(tmp_path / "study"), tmp_path / "labels.csv"
    table.write_text("path,label\nP02/take.mkv,wave")
    import_labels(study, [table])
    assert [clip.file for clip in study.contents.accepted_clips] == ["take_2.mkv"]
    shutil.rmtree(tmp_path / "P02")
    with pytest.raises(RecordingMatchError):
        import_labels(study, [table])


@pytest.mark.parametrize(
    "row", ["P02/take.npy,x,", "/lab/P02/take.npy,x,", "other/take.npy,x,", "/lab/bob/a.npy,x,Bob"]
)
def test_labels_of_a_recording_that_was_not_imported_are_refused(library, tmp_path, row):
    import_paths(library, [save_clip(tmp_path / "P01/take.npy", 20)])
    save_clip(tmp_path / "P02/take.npy", 21)
    (tmp_path / "labels.csv").write_text(f"path,label,subject\n{row}")
    with pytest.raises(RecordingMatchError):
        import_labels(library, [tmp_path / "labels.csv"])


def test_labels_of_a_trashed_recording_are_refused(library, tmp_path):
    bulk_edits.remove_subject(library, "Ann")
    with pytest.raises(DepthactError, match=r"a\.npy is in the library's trash"):
        import_labels(library, [tmp_path / "in/manifest.csv"])


def test_name_matches_in_another_unicode_form(library, tmp_path):
    import_paths(library, [path := save_clip(tmp_path / "séance 2.npy", 20)])
    path.unlink()
    (tmp_path / "labels.csv").write_bytes("path,label\nse\u0301ance 2.npy,jump".encode())
    import_labels(library, [tmp_path / "labels.csv"])
    assert library.contents.accepted_clips[-1].file == "séance_2.mkv"
