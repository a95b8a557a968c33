import zipfile
from collections import Counter

import pytest

from depthact.app.gui.library.controller import LibraryController
from depthact.app.library import trainer
from depthact.app.library.library import Library
from depthact.app.library.training_report import TrainingReport
from depthact.models.store import load_model


@pytest.fixture
def workspace(window, user, kept):
    """The Train workspace on a copy of the released library."""
    window.preferences.library = kept / "library"
    workspace = LibraryController(window).train
    user.press_keys("Ctrl+5")
    return workspace


@pytest.fixture
def training_options(monkeypatch):
    """Shrinks the recipe for speed, and collects the options of each training run."""
    calls, train_model, prepare_training = [], trainer.train_model, trainer.prepare_training

    def prepare_small_training(*arguments, settings, **keywords):
        small_settings = [*settings, "components=12", "variants=0"]
        return prepare_training(*arguments, settings=small_settings, **keywords)

    def record_options(examples, recipe, options):
        calls.append(options)
        return train_model(examples, recipe, options)

    monkeypatch.setattr(trainer, "prepare_training", prepare_small_training)
    monkeypatch.setattr(trainer, "train_model", record_options)
    return calls


def run_training(user, workspace):
    user.click(workspace.train_button)
    user.wait_until(lambda: not workspace.job_bar.is_running, 240)


def test_sustained_action_is_trained_and_remembered(workspace, user, training_options):
    user.choose_menu_item(workspace.sustained_picker.menu(), "wave")
    run_training(user, workspace)
    report = TrainingReport.load(workspace.context.library)
    assert list(training_options[0].sustained) == report.sustained == ["wave"]
    user.choose_menu_item(workspace.sustained_picker.menu(), "wave")
    assert workspace.sustained_picker.text() == "Sustained actions: none"
    workspace.load_report()
    assert workspace.sustained_picker.text() == "Sustained actions: 1"


def test_pose_is_stored_in_the_library_and_is_not_sustained(workspace, user, kept):
    user.choose_menu_item(workspace.sustained_picker.menu(), "wave")
    user.choose_menu_item(workspace.pose_picker.menu(), "wave")
    assert Library(kept / "library").contents.poses == ("wave",)
    assert workspace.sustained_picker.text() == "Sustained actions: none"
    user.press_keys("Ctrl+Z")
    assert workspace.pose_picker.text() == "Held poses: none"


def test_headline_matches_the_matrix_and_names_untested_actions(controller, user, library):
    clips = library.contents.accepted_clips
    library.models_directory.mkdir(exist_ok=True)
    (library.models_directory / "my-actions-dmm-lbp.npz").touch()
    TrainingReport(
        model="my-actions-dmm-lbp.npz",
        recipe="dmm-lbp",
        extended=False,
        held_out="subjects",
        clips=clips,
        predictions=["wave", None, "none"],
    ).save(library)
    controller.train.load_report()
    user.press_keys("Ctrl+5")
    matrix, summary = controller.train.matrix, controller.train.summary_label.text()
    assert matrix.labels == ["wave", "clap", "none"]
    assert matrix.cells == Counter([("wave", "wave"), ("wave", "none")])
    assert "Recipe: dmm-lbp with KELM. 1 of 2 clips correct (50.0%)" in summary
    assert "Not tested: 1 clip of “clap”" in summary


def test_saved_model_has_no_names_and_silhouettes_only_on_request(
    workspace, user, training_options, tmp_path
):
    run_training(user, workspace)
    (recording,) = workspace.context.contents.recordings.values()
    for name, include_silhouettes in (("plain.npz", False), ("animated.npz", True)):
        user.click_button("Save model as…")
        if include_silhouettes:
            user.click_button("Include silhouettes", user.wait_for_dialog())
        user.click_button("Choose file…", user.wait_for_dialog())
        user.enter_file_path(tmp_path / name)
        user.wait_until(lambda name=name: name in user.get_visible_text())
        assert bool(load_model(tmp_path / name).previews) == include_silhouettes
        with zipfile.ZipFile(tmp_path / name) as archive:
            card = archive.read("card.npy").replace(b"\0", b"")
        assert b"side kick" in card
        assert f'"{recording.subject}"'.encode() not in card
        assert recording.file.encode() not in card
