"""Fits the classifier, and cross-validates it on held-out subjects or takes."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...core.progress import ProgressCallback, ignore_progress
from ..card import ValidationSummary
from ..data.examples import Example
from ..data.labels import NO_ACTION
from ..estimators.calibration import Calibration, fit_calibration
from ..estimators.kelm import KelmClassifier
from ..estimators.settings import Classifier, ClassifierSettings, KelmSettings
from .training_set import NO_FOLD, TrainingSet

_FOLD_COUNT = 4
_MAX_FOLD_ROWS = 4000  # enough for calibration; more would only cost time


def fit_classifier(
    settings: ClassifierSettings,
    training_set: TrainingSet,
    *,
    will_validate: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> Classifier:
    """Fit a regressor on every row, and any other classifier on the clear rows alone.

    With `will_validate`, a KELM also keeps the held-out scores that `cross_validate` can reuse.
    """
    is_clear = training_set.is_clear
    if isinstance(settings, KelmSettings):
        folds = training_set.folds if will_validate else None
        return settings.create_classifier().fit_targets(
            training_set.rows, training_set.classes, training_set.targets, is_clear, folds, progress
        )
    clear_set = training_set[is_clear]
    return settings.fit(clear_set.rows, clear_set.classes, clear_set.folds)


def cross_validate(
    examples: Sequence[Example],
    training_set: TrainingSet,
    labels: list[str],
    settings: ClassifierSettings,
    prior: Calibration,
    progress: ProgressCallback,
    max_rows: int = _MAX_FOLD_ROWS,
    *,
    classifier: Classifier | None = None,
) -> tuple[Calibration, ValidationSummary | None, list[str | None]]:
    """Return the fitted calibration, the accuracy, and each example's held-out prediction.

    A prediction is None if that example could not be tested. `classifier` is the result of
    `fit_classifier` on `training_set`. If it has held-out scores, no fold is fitted.
    """
    class_names, classes, folds = [*labels, NO_ACTION], training_set.classes, training_set.folds
    is_usable = training_set.is_clear | (folds == NO_FOLD)
    scores = np.full((len(classes), len(class_names)), np.nan, np.float32)
    test_folds = np.unique(folds[is_usable & (folds != NO_FOLD)])
    for completed_count, fold in enumerate(test_folds):
        progress("Validating", completed_count, len(test_folds))
        training_indices = np.flatnonzero(is_usable & (folds != fold))[:max_rows]
        fold_classes = np.unique(classes[training_indices])
        test_indices = np.flatnonzero(is_usable & (folds == fold) & np.isin(classes, fold_classes))
        test_indices = test_indices[: max(_MAX_FOLD_ROWS, len(examples))]
        if not len(test_indices) or len(fold_classes) < 2:
            continue
        if isinstance(classifier, KelmClassifier) and classifier.held_out_scores_ is not None:
            columns = np.searchsorted(classifier.classes_, fold_classes)
            fold_scores = classifier.held_out_scores_[np.ix_(test_indices, columns)]
        else:
            fold_classifier = fit_classifier(settings, training_set[training_indices])
            fold_classes = fold_classifier.classes_
            fold_scores = fold_classifier.compute_scores(training_set.rows[test_indices])
        scores[test_indices] = -np.inf
        scores[np.ix_(test_indices, fold_classes)] = fold_scores
    progress("Validating", len(test_folds), len(test_folds))
    is_scored = ~np.isnan(scores[:, 0])
    predictions: list[str | None] = [None] * len(examples)
    for row in np.flatnonzero(is_scored & (training_set.example_indices >= 0)):
        index = training_set.example_indices[row]
        class_count = len(labels) + (examples[index].label == NO_ACTION)
        predictions[index] = class_names[scores[row, :class_count].argmax()]
    is_correct = [
        example.label == prediction
        for example, prediction in zip(examples, predictions, strict=True)
        if prediction and example.label != NO_ACTION
    ]
    if not is_correct:
        return prior, None, predictions
    accuracy, held_out = float(np.mean(is_correct)), assign_folds(examples)[0]
    summary = ValidationSummary(held_out=held_out, accuracy=accuracy, total=len(is_correct))
    calibration = fit_calibration(scores[is_scored].astype(float), classes[is_scored], prior)
    return calibration, summary, predictions


def assign_folds(examples: Sequence[Example]) -> tuple[str, NDArray[np.intp]]:
    """Return what is held out, "subjects" or "takes", and each example's fold.

    Subjects are held out only if every example names one, and there are at least two. An example
    without a subject could show anyone, so no test subject would be certainly unseen.
    """
    subjects, indices = np.unique(
        [example.subject_key for example in examples], return_inverse=True
    )
    if len(subjects) > 1 and all(example.subject for example in examples):
        return "subjects", indices % _FOLD_COUNT
    take_counts: Counter[str] = Counter()
    folds = []
    for example in examples:
        folds.append(take_counts[example.label] % _FOLD_COUNT)
        take_counts[example.label] += 1
    return "takes", np.array(folds, np.intp)
