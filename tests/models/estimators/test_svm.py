import numpy as np
from sklearn.datasets import load_iris
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from depthact.models.estimators.svm import SvmClassifier


def test_scores_equal_those_of_the_librarys_own_machines():
    rows, labels = load_iris(return_X_y=True)
    machine = SVC(C=5, gamma=0.7 / rows[::2].var(axis=0).sum())
    expected = OneVsRestClassifier(machine).fit(rows[::2], labels[::2]).decision_function(rows)
    actual = SvmClassifier(5, 0.7).fit(rows[::2], labels[::2]).compute_scores(rows)
    np.testing.assert_allclose(actual, expected, atol=1e-2)
