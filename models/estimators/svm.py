"""scikit-learn's support vector machine, converted to arrays that a model file can store."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .base import BaseClassifier, compute_squared_distances, select_balanced_subset


class SvmClassifier(BaseClassifier):
    """A one-vs-rest RBF SVM. `gamma` is divided by the total variance of the rows."""

    STORED_ATTRIBUTES = (*BaseClassifier.STORED_ATTRIBUTES, "intercepts_", "variance_")

    def __init__(
        self, C: float = 10.0, gamma: float = 0.5, *, max_examples: int | None = None
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.max_examples = max_examples

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        from sklearn.svm import SVC  # slow to load, and not needed for recognition

        rows, members = self._encode_classes(X, y)
        kept_indices = select_balanced_subset(members, self.max_examples or len(rows))
        self.examples_, self.members_ = rows[kept_indices], members[kept_indices]
        self.variance_ = self.examples_.var(axis=0, dtype=float).sum() or 1.0
        self.weights_ = np.zeros((len(kept_indices), len(self.classes_)))
        self.intercepts_ = np.zeros(len(self.classes_))
        gram = self._compute_kernel(self.examples_)
        for index in range(len(self.classes_)):
            if 0 < (is_member := self.members_ == index).sum() < len(is_member):
                svc = SVC(C=self.C, kernel="precomputed").fit(gram, is_member)
                self.weights_[svc.support_, index] = svc.dual_coef_[0]
                self.intercepts_[index] = svc.intercept_[0]
        return self

    def compute_scores(self, rows: NDArray[Any]) -> NDArray[np.float64]:
        self._check_width(rows)
        return self._compute_kernel(rows) @ self.weights_ + self.intercepts_

    def _compute_kernel(self, rows: NDArray[Any]) -> NDArray[np.float64]:
        squared = compute_squared_distances(rows, self.examples_)
        return np.exp(squared * (-self.gamma / self.variance_))
