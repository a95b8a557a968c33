from pathlib import Path

import pytest

from depthact.app.training_inputs import read_training_inputs
from depthact.app.training_setup import prepare_training
from depthact.core.errors import DepthactError
from depthact.models.data.examples import Example
from depthact.models.training.trainer import TrainingOptions


def create_files(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()


def test_subject_directories_that_differ_in_case_are_one_subject(tmp_path):
    create_files(tmp_path, "clap/Ann/1.mkv", "wave/ann/1.mkv")
    assert [example.subject for example in read_training_inputs([tmp_path])] == ["Ann", "Ann"]


def test_spellings_are_unified_across_manifests(tmp_path):
    create_files(tmp_path, "1.mkv", "2.mkv")
    (tmp_path / "1.csv").write_text("path,label,subject\n1.mkv,swipe-left,P1")
    (tmp_path / "2.csv").write_text("path,label,subject\n2.mkv,Swipe left,p1")
    examples = read_training_inputs([tmp_path / "1.csv", tmp_path / "2.csv"])
    assert [(e.label, e.subject) for e in examples] == [("swipe-left", "P1")] * 2


def test_directory_with_a_manifest_is_not_labelled_by_its_only_subdirectory(tmp_path):
    create_files(tmp_path, "clips/1.mkv", "readme.txt")
    (tmp_path / "manifest.csv").write_text("path,label\nclips/1.mkv,wave")
    assert [example.label for example in read_training_inputs([tmp_path])] == ["wave"]


def test_complete_manifest_takes_precedence_over_subdirectory_names(tmp_path):
    create_files(tmp_path, "P01/take.mkv", "P02/take.mkv")
    (tmp_path / "manifest.csv").write_text("path,label\nP01/take.mkv,wave\nP02/take.mkv,clap")
    assert [example.label for example in read_training_inputs([tmp_path])] == ["wave", "clap"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("P01/take.mkv,wave\nP02/tkae.mkv,clap", "line 3: P02/tkae.mkv does not exist"),
        ("P01/take.mkv,wave\nP02/take.mkv,", "line 3: the label is empty"),
        ("P01/take.mkv,wave", "do not list every clip once"),
    ],
)
def test_faulty_manifest_does_not_turn_subject_directories_into_labels(tmp_path, rows, message):
    create_files(tmp_path, "P01/take.mkv", "P02/take.mkv")
    (tmp_path / "manifest.csv").write_text(f"path,label\n{rows}")
    with pytest.raises(DepthactError, match=message):
        read_training_inputs([tmp_path])


@pytest.mark.parametrize(
    "text", ["file,action\n1.mkv,Wave", "path,label\nwave/1.mkv,wave", "subject,age\nAnn,31"]
)
def test_table_that_agrees_or_is_unrelated_leaves_the_directory_labels(tmp_path, text):
    create_files(tmp_path, "clap/1.mkv", "wave/1.mkv")
    (tmp_path / "metadata.csv").write_text(text)
    assert [example.label for example in read_training_inputs([tmp_path])] == ["clap", "wave"]


def test_unlabelled_file_is_refused_for_training(tmp_path):
    create_files(tmp_path, "wave/1.mkv", "loose.mkv")
    with pytest.raises(DepthactError, match=r"loose\.mkv has no label"):
        read_training_inputs([tmp_path])


@pytest.mark.parametrize("example_count", [3, 199, 200, 5000])
def test_negative_examples_are_borrowed_at_any_data_size(example_count):
    examples = [Example(Path(f"{index}.mkv"), "wave") for index in range(example_count)]
    assert prepare_training(examples, "motion", TrainingOptions()).options.base is not None
