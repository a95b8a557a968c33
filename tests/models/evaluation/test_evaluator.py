from dataclasses import replace
from pathlib import Path

import pytest

from depthact.models.data.examples import Example
from depthact.models.evaluation.evaluator import (
    ClipPrediction,
    Evaluation,
    describe_split_limits,
    evaluate_model,
)
from depthact.models.evaluation.protocols import Split
from depthact.models.recipes import get_recipe
from depthact.models.store import load_model


def make_example(label, subject):
    return Example(Path("take.npy"), label, subject)


@pytest.mark.parametrize(
    ("training_subjects", "test_subject", "expected"),
    [
        (["Ann"], "Bo", None),
        (["Ann"], "ann", "trained on people whom it is tested on"),
        (["Ann", ""], "Bo", "may have been trained on the same people"),
        (["Ann"], "", "may have been trained on the same people"),
    ],
)
def test_split_is_cross_subject_only_if_all_are_named(training_subjects, test_subject, expected):
    training = [make_example("wave", subject) for subject in training_subjects]
    notes = describe_split_limits([Split(training, [make_example("wave", test_subject)])])
    assert [expected in note for note in notes] == [True] if expected else notes == []


def test_untested_and_untrained_actions_are_listed():
    training = [make_example(label, "Ann") for label in ("wave", "bow", "none")]
    testing = [make_example(label, "Bo") for label in ("wave", "kick", "kick", "none")]
    untested, untrained = describe_split_limits([Split(training, testing)])
    assert "not tested" in untested and untested.endswith(": bow.")
    assert untrained.startswith("2 clips count as errors") and untrained.endswith(": kick.")


@pytest.mark.parametrize("people", [(), ("(anonymous 1)",)])
def test_model_with_unnamed_subjects_is_not_reported_as_cross_subject(kept, people):
    model = load_model(kept / "model.npz")
    model = replace(model, card=model.card.model_copy(update={"people": people, "clips": ()}))
    example = Example(kept / "library/recordings/session.mkv", "side kick", "Bo", 2.7, 4.9)
    [note] = evaluate_model(model, [example]).notes
    assert "may have been trained on the same people" in note


def test_mean_of_groups_is_distinguished_from_the_pooled_accuracy():
    predictions = [
        ClipPrediction(make_example("wave", "Ann"), label, 1.0, group)
        for label, group in (("wave", "AS1"), ("wave", "AS2"), ("bow", "AS2"), ("bow", "AS2"))
    ]
    rows = dict(Evaluation(get_recipe("motion"), predictions=predictions).describe_metrics())
    assert rows["Accuracy"] == "66.67% (mean of 2 groups)"
    assert rows["Pooled accuracy"] == "50.00% (2 of 4 clips)"
