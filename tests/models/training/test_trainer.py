from dataclasses import replace

import numpy as np
import pytest

from depthact.core.errors import DepthactError
from depthact.models.data.datasets import read_directory_examples
from depthact.models.data.examples import Example
from depthact.models.evaluation.evaluator import evaluate_model, evaluate_recipe, train_splits
from depthact.models.evaluation.protocols import split_examples
from depthact.models.recipes import get_recipe
from depthact.models.store import load_model
from depthact.models.training.example_features import mirror_label
from depthact.models.training.trainer import TrainingOptions, train_model
from depthact.models.training.validation import assign_folds

SMALL_RECIPE = get_recipe("motion", ["components=12", "variants=1"])


def test_validation_holds_out_subjects_or_else_takes(labelled):
    examples = read_directory_examples(labelled)
    trained = train_model(examples, SMALL_RECIPE)
    assert trained.model.card.validation.held_out == "subjects"
    assert trained.held_out_predictions == [example.label for example in examples]
    without_subjects = [replace(example, subject="") for example in examples]
    assert train_model(without_subjects, SMALL_RECIPE).model.card.validation.held_out == "takes"


@pytest.mark.parametrize(
    ("subjects", "expected"),
    [
        (["Ann", "Ann", "Bob", "Bob"], ("subjects", [0, 0, 1, 1])),
        (["Ann", "Ann", "", ""], ("takes", [0, 1, 2, 3])),
        (["Ann", "Bob", "Bob", ""], ("takes", [0, 1, 2, 3])),
    ],
)
def test_clips_without_a_subject_are_not_another_person(tmp_path, subjects, expected):
    held_out, folds = assign_folds([Example(tmp_path, "wave", subject) for subject in subjects])
    assert (held_out, folds.tolist()) == expected


def test_the_same_seed_gives_the_same_model(labelled):
    def train_weights(seed):
        options = TrainingOptions(seed, live=False, validate=False)
        return train_model(
            read_directory_examples(labelled), SMALL_RECIPE, options
        ).model.classifier.weights_

    first = train_weights(1)
    assert np.array_equal(first, train_weights(1))
    assert not np.array_equal(first, train_weights(2))


def test_an_action_is_added_to_everyday_without_its_data(labelled):
    base = load_model()
    squats = [
        replace(example, label="curtsy")
        for example in read_directory_examples(labelled)
        if example.label == "squat"
    ]
    waves = [example for example in read_directory_examples(labelled) if example.label == "wave"]
    options = TrainingOptions(base=base, extend=True, validate=False)
    model = train_model(squats[:1], base.card.recipe, options).model
    assert model.labels == (*base.labels, "curtsy")
    assert [label for label, _ in model.classify_clips([squats[0], waves[0]])] == ["curtsy", "wave"]
    assert set(base.card.credits) <= set(model.card.credits)
    assert model.previews["curtsy"].any()


def test_cached_features_are_not_recomputed(labelled):
    base, totals = load_model(), []
    options = TrainingOptions(
        base=base,
        feature_cache={},
        validate=False,
        progress=lambda stage, completed_count, total: totals.append((stage, total)),
    )
    examples = read_directory_examples(labelled)[:2]
    train_model(examples, get_recipe("motion", ["variants=0"]), options)
    assert ("Describing examples", 2) in totals
    totals.clear()
    train_model(examples, get_recipe("motion", ["variants=0"]), options)
    assert ("Describing examples", 0) in totals


def test_a_clip_without_motion_or_a_person_is_refused(labelled, tmp_path):
    frame = np.load(next(labelled.rglob("*.npy")))[:1]
    for frames, cause in [
        (frame.repeat(20, 0), "too little motion"),
        (frame, "fewer than 2 analysed frames"),
    ]:
        np.save(tmp_path / "still.npy", frames)
        with pytest.raises(DepthactError, match=cause):
            train_model([Example(tmp_path / "still.npy", "still")], SMALL_RECIPE)


def test_mirroring_swaps_left_and_right_only_between_known_actions():
    known_labels = {"swipe-left", "swipe-right", "left hook"}
    assert mirror_label("swipe-left", known_labels) == "swipe-right"
    assert mirror_label("left hook", known_labels) == "left hook"


def test_cross_subject_accuracy_on_msr_action3d(data):
    actions = {"hand-clap", "side-kick", "draw-x", "golf-swing"}
    clips = [
        example
        for example in read_directory_examples(data / "MSRAction3D")
        if example.label in actions
    ]
    result = evaluate_recipe(
        [example for example in clips if "e01" in example.path.name], SMALL_RECIPE, "odd-subjects"
    )
    assert result.accuracy >= 0.9
    assert not result.notes


def test_evaluating_on_training_clips_adds_a_note(data):
    examples = read_directory_examples(data / "UTD-MHAD")[::40]
    result = evaluate_model(load_model(), examples)
    assert result.accuracy == 1
    assert any("trained on some of these very files" in note for note in result.notes)


@pytest.mark.parametrize(("name", "variant_count"), [("motion", 1), ("dmm-lbp", 0)])
def test_splits_that_share_one_pass_equal_separate_training(labelled, name, variant_count):
    recipe = get_recipe(name, ["components=4", f"variants={variant_count}"])
    examples = [e for e in read_directory_examples(labelled) if e.label != "squat"]
    examples += [replace(example, subject="s3", start=0.1) for example in examples[::2]]
    options = TrainingOptions(live=False, validate=False)
    splits = split_examples(examples, "leave-one-subject-out")
    *_, (split, model) = train_splits(splits, recipe, options)
    expected = train_model(split.training, recipe, options).model
    assert np.array_equal(model.classifier.examples_, expected.classifier.examples_)
