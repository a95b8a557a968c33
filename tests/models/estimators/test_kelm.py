import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.kernel_ridge import KernelRidge
from sklearn.utils.estimator_checks import check_estimator

from depthact.models.estimators.kelm import KelmClassifier, pack_signs
from depthact.models.estimators.sklearn_api import KELM


def test_scores_equal_kernel_ridge_regression():
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(60, 7)), np.arange(50) % 4
    targets = np.where(labels[:, None] == np.arange(4), 1, -1)
    expected = KernelRidge(1 / 20, kernel="rbf", gamma=0.1).fit(rows[:50], targets)
    actual = KELM(20, 0.1).fit(rows[:50], labels).decision_function(rows[50:])
    np.testing.assert_allclose(actual, expected.predict(rows[50:]), atol=1e-9)


def test_packed_signs_score_as_unit_vectors_of_signs_do():
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(60, 192)), np.arange(40) % 3
    signs, packed = np.sign(rows) / np.sqrt(192), pack_signs(rows)
    expected = KELM().fit(signs[:40], labels).decision_function(signs[40:])
    actual = KELM(metric="hamming").fit(packed[:40], labels).decision_function(packed[40:])
    np.testing.assert_allclose(actual, expected, atol=1e-9)


def test_a_capped_machine_still_learns_from_every_sample():
    rows, labels = load_digits(return_X_y=True)
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    capped = KELM(gamma=1, max_examples=100).fit(rows[:1200], labels[:1200])
    kept_only = KELM(gamma=1).fit(capped.examples_, capped.classes_[capped.members_])
    assert len(capped.examples_) == 100
    held_out = rows[1200:], labels[1200:]
    assert capped.score(*held_out) > kept_only.score(*held_out) + 0.03


def test_it_passes_scikit_learns_checks():
    check_estimator(KELM(), on_skip=None)


@pytest.mark.parametrize("metric", ["euclidean", "hamming"])
def test_held_out_scores_equal_those_of_a_fit_without_the_fold(metric):
    rng = np.random.default_rng(0)
    rows, classes = rng.normal(size=(300, 64)) / 8, np.arange(300) % 3
    rows = pack_signs(rows) if metric == "hamming" else rows
    targets, folds, is_clear = rng.random((300, 3)), rng.integers(-1, 3, 300), np.ones(300, bool)
    classifier = KelmClassifier(metric=metric).fit_targets(rows, classes, targets, is_clear, folds)
    assert np.isnan(classifier.held_out_scores_[folds < 0]).all()
    for fold in range(3):
        arguments = (values[folds != fold] for values in (rows, classes, targets, is_clear))
        expected = (
            KelmClassifier(metric=metric)
            .fit_targets(*arguments)
            .compute_scores(rows[folds == fold])
        )
        np.testing.assert_allclose(classifier.held_out_scores_[folds == fold], expected, atol=1e-7)
    np.testing.assert_allclose(
        classifier.score_centres(), classifier.compute_scores(rows), atol=1e-7
    )
