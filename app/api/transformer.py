"""Feature extraction as a scikit-learn transformer."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ...core.progress import ignore_progress
from ...models.data.examples import ExampleReader
from ...models.extractor import fit_extractor
from ..training_setup import select_recipe
from .arguments import ClipLike, to_examples, to_string_list


class ClipFeatures(TransformerMixin, BaseEstimator):
    """Transforms clips to an array of shape (clips, features), with codebooks learnt by `fit`.

    Each item of `settings` changes one recipe parameter, as `NAME=VALUE`.
    """

    def __init__(
        self, recipe: str = "motion", *, settings: Sequence[str] = (), random_state: int = 0
    ) -> None:
        self.recipe = recipe
        self.settings = settings
        self.random_state = random_state

    def fit(self, X: Iterable[ClipLike], y: object = None) -> Self:
        examples = to_examples(X)
        recipe = select_recipe(examples, self.recipe, to_string_list(self.settings))
        self.extractor_ = fit_extractor(
            recipe, examples, ExampleReader(), self.random_state, ignore_progress
        )
        return self

    def transform(self, X: Iterable[ClipLike]) -> NDArray[np.float32]:
        check_is_fitted(self)
        return np.stack(list(self.extractor_.extract_vectors(to_examples(X))))
