"""The codebook and the classifiers as scikit-learn estimators.

A model uses their plain base classes, because importing scikit-learn takes 0.5 s and 55 MB.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .base import BaseClassifier
from .fisher import FisherCodebook, normalise_gradients
from .kelm import KelmClassifier
from .mmcrr import MmcrrClassifier


class FisherEncoder(FisherCodebook, TransformerMixin, BaseEstimator):
    """Gives the gradients of the means, then of the deviations, power- and L2-normalised."""

    def transform(self, X: Sequence[ArrayLike]) -> NDArray[np.float32]:
        """Return (samples, 2 x components x dimensions)."""
        check_is_fitted(self)
        return np.stack([normalise_gradients(self.compute_gradients(rows).ravel()) for rows in X])


class _Classifier(BaseClassifier, ClassifierMixin, BaseEstimator):
    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return (samples, classes), or for two classes (samples,), positive for the second."""
        scores = self.compute_scores(self._validate_rows(X))
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.compute_scores(self._validate_rows(X)).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _get_dtypes(self) -> list[type]:
        return [np.float64, np.float32]

    def _encode_classes(self, X: ArrayLike, y: ArrayLike) -> tuple[NDArray[Any], NDArray[np.intp]]:
        rows, y = validate_data(self, X, y, dtype=self._get_dtypes(), order="C")
        check_classification_targets(y)
        return super()._encode_classes(rows, y)

    def _validate_rows(self, X: ArrayLike) -> NDArray[Any]:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=self._get_dtypes(), order="C", reset=False))


class KELM(KelmClassifier, _Classifier):
    __doc__ = KelmClassifier.__doc__

    def _get_dtypes(self) -> list[type]:
        return [np.uint8] if self.metric == "hamming" else super()._get_dtypes()


class MMCRR(MmcrrClassifier, _Classifier):
    __doc__ = MmcrrClassifier.__doc__

    def add(self, X: ArrayLike, y: ArrayLike) -> Self:
        return super().add(self._validate_rows(X), y)

    def remove(self, indices: ArrayLike) -> Self:
        check_is_fitted(self)
        return super().remove(indices)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # low-dimensional data has no class subspaces
        return tags

    def _get_dtypes(self) -> list[type]:
        return [*super()._get_dtypes(), np.float16]
