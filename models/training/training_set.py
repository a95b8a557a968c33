"""The classifier's training rows: those of the examples, and those taken from a base model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..data.examples import Example
from ..data.labels import NO_ACTION
from ..estimators.kelm import KelmClassifier
from ..model import Model, expand_scores
from .example_features import ExampleFeatures, mirror_label

NO_FOLD = -1  # such a row trains in every fold of cross-validation, and is never tested

_MAX_BASE_NEGATIVES = 900
_SAME_ACTION_FRACTION = 0.25  # of a new action's rows, predicted as one base action
_SIMILAR_FRACTION = 0.04  # of the negatives: those most similar to one new action
_MAX_SIMILAR_FRACTION = 0.4
_MIN_CLEAR_QUALITY = 0.65
_MAX_COMPARED_ROWS = 600


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Rows with their class, of which the last is no action, and their cross-validation fold.

    `targets` is (rows, classes): how well a row fits each class, from 0 to 1. `example_indices`
    is an example's index for its unmodified row, and -1 for every other row.
    """

    rows: NDArray[Any]
    classes: NDArray[np.intp]
    targets: NDArray[np.float16]
    folds: NDArray[np.intp]
    example_indices: NDArray[np.intp]

    @classmethod
    def from_qualities(
        cls,
        rows: NDArray[Any],
        classes: NDArray[np.intp],
        qualities: NDArray[np.float32],
        label_count: int,
        folds: NDArray[np.intp],
        example_indices: NDArray[np.intp],
    ) -> "TrainingSet":
        """Whatever a row's quality lacks of 1 is its target for no action."""
        classes = np.where(qualities > 0, classes, label_count)
        targets = np.zeros((len(rows), label_count + 1), np.float16)
        targets[:, -1] = 1 - qualities
        targets[np.arange(len(rows)), classes] += qualities
        return cls(rows, classes, targets, folds, example_indices)

    @property
    def is_clear(self) -> NDArray[np.bool_]:
        """Whether each row is a good example of its class, and not a partial fit."""
        return self.targets[np.arange(len(self.rows)), self.classes] >= _MIN_CLEAR_QUALITY

    def __getitem__(self, selection: Any) -> "TrainingSet":
        return TrainingSet(*(values[selection] for values in vars(self).values()))

    def __add__(self, other: "TrainingSet") -> "TrainingSet":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return TrainingSet(*map(np.concatenate, pairs))


def build_training_set(
    examples: Sequence[Example],
    example_features: Sequence[ExampleFeatures],
    labels: list[str],
    folds: NDArray[np.intp],
) -> TrainingSet:
    """`folds` has each example's fold."""
    class_indices = {label: i for i, label in enumerate([*labels, NO_ACTION])}
    classes = [
        np.where(
            features.is_mirrored,
            class_indices[mirror_label(example.label, class_indices)],
            class_indices[example.label],
        )
        for example, features in zip(examples, example_features, strict=True)
    ]
    sizes = [len(features.rows) for features in example_features]
    owners = np.repeat(np.arange(len(examples)), sizes)
    positions = np.concatenate([np.arange(size) for size in sizes])
    training_set = TrainingSet.from_qualities(
        np.concatenate([features.rows for features in example_features]),
        np.concatenate(classes),
        np.concatenate([features.qualities for features in example_features]),
        len(labels),
        folds[owners],
        np.where(positions, -1, owners),
    )
    # A classifier with a row limit keeps the earliest rows, so interleave the examples.
    jitter = np.random.default_rng(0).random(len(positions)) * np.where(positions, max(sizes), 1)
    return training_set[np.argsort(positions + jitter)]


def select_base_rows(
    base: Model, training_set: TrainingSet, labels: list[str], extend: bool
) -> TrainingSet:
    """Select rows of `base`. With `extend` its actions keep their classes; others are negatives.

    Rows that may show one of the new actions are not used as negatives.
    """
    classifier, no_action_class = base.classifier, len(labels)
    base_classes = classifier.classes_[classifier.members_]
    is_action = base_classes < len(base.labels)
    unused = np.full(len(base_classes), NO_FOLD)
    base_rows = TrainingSet.from_qualities(
        classifier.examples_,
        base_classes,
        np.float32(extend) * is_action,
        len(labels),
        unused,
        unused,
    )
    if extend and isinstance(classifier, KelmClassifier):
        # The base's own outputs reproduce what it learnt from all the rows that it did not keep.
        scores = expand_scores(classifier, classifier.score_centres(), len(base.labels) + 1)
        columns = [*range(len(base.labels)), no_action_class]
        base_rows.targets[:, columns] = np.where(np.isfinite(scores), (scores + 1) / 2, 0)
    is_negative = base_rows.classes == no_action_class
    is_positive = (training_set.classes != no_action_class) & training_set.is_clear
    positives = training_set[
        np.flatnonzero(is_positive)[: max(_MAX_COMPARED_ROWS, 4 * len(labels))]
    ]
    new_classes = np.unique(positives.classes)
    if len(new_classes) and is_negative.any():
        predictions = classifier.classes_[classifier.compute_scores(positives.rows).argmax(axis=1)]
        for new_class in new_classes:
            votes = np.bincount(predictions[positives.classes == new_class])
            same_classes = np.flatnonzero(votes >= _SAME_ACTION_FRACTION * votes.sum())
            is_negative &= ~(is_action & np.isin(base_classes, same_classes))
    negatives = base_rows[is_negative][: None if extend else _MAX_BASE_NEGATIVES]
    if len(new_classes) and len(negatives.rows):
        sample = positives + negatives[:: len(negatives.rows) // 60 + 1]
        comparator = base.card.recipe.classifier.create_classifier().fit(
            sample.rows, sample.classes
        )
        similarity = comparator.compute_scores(negatives.rows)[:, :-1]
        fraction = min(_SIMILAR_FRACTION, _MAX_SIMILAR_FRACTION / len(new_classes))
        negatives = negatives[
            (similarity <= np.quantile(similarity, 1 - fraction, axis=0)).all(axis=1)
        ]
    return base_rows[base_rows.classes != no_action_class] + negatives
