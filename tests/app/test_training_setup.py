from dataclasses import replace

import pytest

from depthact.app import api
from depthact.app.api import training
from depthact.app.cli import main
from depthact.app.library import bulk_edits
from depthact.app.training_setup import prepare_training
from depthact.core.errors import DepthactError
from depthact.models.store import load_model
from depthact.models.training.trainer import TrainingOptions
from tests.app.library.fixtures import create_two_recording_library


@pytest.fixture
def library(tmp_path):
    return create_two_recording_library(tmp_path)


def mark_as_hand_take(library, file):
    recording = replace(library.contents.recordings[file], part="hand")
    library.apply_edit("Set Part", lambda contents: contents.with_recordings([recording]))


def prepare_library(library, options=None, **keywords):
    examples = api.read_examples(library.directory)
    return prepare_training(examples, "motion", options or TrainingOptions(), **keywords)


def test_train_command_combines_marked_poses_and_the_pose_option(library, tmp_path, monkeypatch):
    poses = []

    def record_poses(examples, recipe, options):
        poses.extend(options.poses)
        raise DepthactError("Stop before training.")

    monkeypatch.setattr(training, "train_model", record_poses)
    bulk_edits.set_action_is_pose(library, "clap", True)
    with pytest.raises(SystemExit):
        main(["train", str(library.directory), "--out", str(tmp_path / "m.npz"), "--pose", "WAVE"])
    assert sorted(poses) == ["clap", "wave"]


def test_pose_takes_the_spelling_of_the_extended_model(library):
    bulk_edits.rename_action(library, "clap", "Side Kick")
    bulk_edits.set_action_is_pose(library, "Side Kick", True)
    setup = prepare_library(library, extended_model=load_model("everyday"))
    assert setup.options.poses == ["side-kick"]


def test_unknown_pose_is_refused(library):
    with pytest.raises(DepthactError, match="'star' cannot be a held pose"):
        prepare_library(library, TrainingOptions(poses=["star"]))


def test_body_takes_and_hand_takes_are_never_trained_together(library):
    mark_as_hand_take(library, "b.mkv")
    for settings, expected_file in (([], "a.mkv"), (["part=hand"], "b.mkv")):
        examples = prepare_library(library, settings=settings).examples
        assert {example.path.name for example in examples} == {expected_file}
    mark_as_hand_take(library, "a.mkv")
    assert prepare_library(library).recipe.part == "hand"
    with pytest.raises(DepthactError, match="hand gestures cannot be added"):
        prepare_library(library, extended_model=load_model("everyday"))
