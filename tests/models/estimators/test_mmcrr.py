import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator

from depthact.models.estimators.mmcrr import WEIGHT_GRID
from depthact.models.estimators.sklearn_api import MMCRR

WEIGHTS, ALPHA, BOUNDARY = (1, 0.1, 0.01), 0.05, 8


def solve_least_squares(rows, labels, sample):
    """The three fidelity terms and the penalty, stacked as one system."""
    terms = np.s_[:BOUNDARY], np.s_[BOUNDARY:], np.s_[:]
    roots = np.sqrt(WEIGHTS)
    design = np.vstack([root * rows.T[term] for root, term in zip(roots, terms, strict=True)])
    target = np.hstack([root * sample[term] for root, term in zip(roots, terms, strict=True)])
    penalty = np.sqrt(ALPHA) * np.eye(len(rows))
    code = np.linalg.lstsq(np.vstack([design, penalty]), np.pad(target, (0, len(rows))))[0]
    residuals = [target - design @ (code * (labels == label)) for label in np.unique(labels)]
    return 1 - np.square(residuals).sum(axis=1) / (target @ target)


def create_problem(count):
    rng = np.random.default_rng(count)
    return rng.normal(size=(count, 20)), rng.permutation(count) % 3, rng.normal(size=(5, 20))


def create_classifier():
    return MMCRR(BOUNDARY, weights=WEIGHTS, alpha=ALPHA)


@pytest.mark.parametrize("count", [9, 60], ids=["fewer examples than features", "more"])
def test_scores_equal_a_direct_least_squares_solution(count):
    rows, labels, samples = create_problem(count)
    expected = [solve_least_squares(rows, labels, sample) for sample in samples]
    actual = create_classifier().fit(rows, labels).decision_function(samples)
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.parametrize("count", [12, 22, 60])
def test_adding_and_removing_equal_fitting_afresh(count):
    rows, labels, samples = create_problem(count)
    labels[-4:] = -1
    classifier = create_classifier().fit(rows[:-4], labels[:-4]).add(rows[-4:], labels[-4:])
    np.testing.assert_allclose(
        classifier.compute_scores(samples),
        create_classifier().fit(rows, labels).compute_scores(samples),
        atol=1e-4,
    )
    kept = labels != 1
    classifier.remove(np.flatnonzero(~kept))
    assert classifier.classes_.tolist() == [-1, 0, 2]
    np.testing.assert_allclose(
        classifier.compute_scores(samples),
        create_classifier().fit(rows[kept], labels[kept]).compute_scores(samples),
        atol=1e-3,
    )


def test_a_rejected_update_changes_nothing():
    rows, labels, samples = create_problem(12)
    classifier = create_classifier().fit(rows, labels)
    before = classifier.compute_scores(samples)
    with pytest.raises(ValueError, match="must stay"):
        classifier.remove(range(12))
    with pytest.raises(ValueError, match="2 rows and 1 labels"):
        classifier.add(rows[:2], [0])
    assert np.array_equal(classifier.compute_scores(samples), before)


@pytest.mark.parametrize("informative_index", [0, 1])
def test_cross_validation_favours_the_subject_independent_modality(informative_index):
    rng = np.random.default_rng(0)
    labels, people = np.arange(96) % 4, np.arange(96) // 12
    action = rng.normal(size=(4, 30))[labels] + 1.5 * rng.normal(size=(96, 30))
    subject_specific = rng.normal(size=(8, 4, 30))[people, labels] * 2
    halves = [action, subject_specific] if informative_index == 0 else [subject_specific, action]
    weights = MMCRR(30, alpha=10).fit(np.hstack(halves), labels, people).weights_
    assert set(weights) <= set(WEIGHT_GRID)
    assert weights[informative_index] >= 10 * weights[1 - informative_index]


def test_one_take_of_each_action_is_enough():
    rows = np.eye(3, 6)
    assert MMCRR(2).fit(rows, list("abc")).predict(rows).tolist() == list("abc")


def test_it_passes_scikit_learns_checks():
    check_estimator(MMCRR(1), on_skip=None)


def test_nothing_is_added_or_removed_before_fitting():
    with pytest.raises(NotFittedError):
        MMCRR().add([[1.0]], [0])
    with pytest.raises(NotFittedError):
        MMCRR().remove([0])
