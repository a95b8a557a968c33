"""Multi-modality collaborative representation (MMCRR), after Gao et al."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import cho_solve

from .base import BaseClassifier, select_balanced_subset
from .dictionary import Dictionary, Floats, compute_scatter, factor_regularised

WEIGHT_GRID = (1.0, 0.1, 0.01, 0.001, 0.0001)
_FOLD_COUNT = 4
_TUNING_ROWS = 720  # the search's cost grows with the cube of this
_DEFAULT_WEIGHTS = (0.01, 0.1, 0.01)  # suits history images at the default alpha
_MARGIN_STEEPNESS = 10.0  # a margin of a fifth of the mean counts as almost fully correct


class MmcrrClassifier(BaseClassifier):
    """Codes a sample over all the examples, and scores each class by its reconstruction.

    The first `boundary` values of a row are one modality, the rest are the other, and the whole row
    is their fusion. The code x minimises sum_m w_m |y_m - D_m x|^2 + alpha |x|^2 over those three.
    A class's score is the fraction of that weighted sum of squares that its examples explain.

    Without `weights`, it cross-validates `WEIGHT_GRID` against default weights. Weights of (0, 0,
    1) give plain collaborative representation (CRC). With more than `max_examples` samples, it
    keeps the earliest of each class.
    """

    def __init__(
        self,
        boundary: int = 0,
        *,
        weights: Sequence[float] | None = None,
        alpha: float = 0.001,
        max_examples: int | None = None,
    ) -> None:
        self.boundary = boundary
        self.weights = weights
        self.alpha = alpha
        self.max_examples = max_examples

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Samples with equal `groups`, such as one subject's, are held out together in tuning."""
        rows, members = self._encode_classes(X, y)
        kept_indices = select_balanced_subset(members, self.max_examples or len(rows))
        self.examples_, self.members_ = rows[kept_indices], members[kept_indices]
        if self.weights is None:
            groups = np.arange(len(rows)) if groups is None else np.asarray(groups)
            self.weights_ = self._cross_validate(groups[kept_indices])
        else:
            self.weights_ = np.array(self.weights, float)
        if self.weights_.shape != (3,) or self.weights_.min() < 0 or not self.weights_.any():
            raise ValueError(f"weights are {self.weights}; expected three, none below 0")
        self._dictionary = Dictionary(self._weight_rows(self.examples_), self.members_, self.alpha)
        return self

    def add(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Add examples of existing or new classes, keeping the current `weights_`."""
        rows = np.asarray(X, self.examples_.dtype)
        if len(labels := np.asarray(y)) != len(rows):
            raise ValueError(f"there are {len(rows)} rows and {len(labels)} labels")
        labels = np.concatenate([self.classes_[self.members_], labels])
        return self._update_examples(np.concatenate([self.examples_, rows]), labels, rows, 1)

    def remove(self, indices: ArrayLike) -> Self:
        """Remove the rows of `examples_` at `indices`, and any class that becomes empty."""
        is_removed = np.zeros(len(self.examples_), bool)
        is_removed[np.asarray(indices, np.intp)] = True
        if is_removed.all():
            raise ValueError("at least one example must stay")
        labels = self.classes_[self.members_[~is_removed]]
        return self._update_examples(
            self.examples_[~is_removed], labels, self.examples_[is_removed], -1
        )

    def compute_scores(self, rows: NDArray[Any]) -> Floats:
        self._check_width(rows)
        return self._dictionary.compute_explained_fractions(self._weight_rows(rows))

    def compute_modality_residuals(self, row: NDArray[Any]) -> Floats:
        """Return (classes, 3): the relative squared residuals of each modality and of both.

        The last column is 1 minus the class's score.
        """
        [sample] = self._weight_rows(row[None])
        errors = np.square(sample - self._dictionary.reconstruct_sample(sample), dtype=float)
        parts = np.s_[: self.boundary], np.s_[self.boundary :], np.s_[:]
        return np.column_stack(
            [errors[:, part].sum(axis=1) / (sample[part] @ sample[part] + 1e-30) for part in parts]
        )

    @cached_property
    def _dictionary(self) -> Dictionary:
        """Rebuilt on first use, because a model file stores only the examples."""
        return Dictionary(self._weight_rows(self.examples_), self.members_, self.alpha)

    def _weight_rows(self, rows: NDArray[Any]) -> NDArray[np.floating]:
        """Scale `rows` so that their sum of squares equals the three weighted terms."""
        first, second = np.sqrt(self.weights_[:2] + self.weights_[2])
        scales = np.where(np.arange(rows.shape[1]) < self.boundary, first, second)
        return np.multiply(rows, scales, dtype=np.promote_types(self.examples_.dtype, np.float32))

    def _update_examples(
        self, examples: NDArray[Any], labels: NDArray[Any], changed: NDArray[Any], sign: int
    ) -> Self:
        scatter = self._dictionary.scatter
        if scatter is not None:
            scatter = scatter + sign * compute_scatter(self._weight_rows(changed))
        self.examples_ = examples
        self.classes_, self.members_ = np.unique(labels, return_inverse=True)
        weighted = self._weight_rows(examples)
        self._dictionary = Dictionary(weighted, self.members_, self.alpha, scatter)
        return self

    def _cross_validate(self, groups: NDArray[Any]) -> Floats:
        sample = select_balanced_subset(self.members_, _TUNING_ROWS)
        sample = sample[np.argsort(self.members_[sample], kind="stable")]
        members = self.members_[sample]
        folds = np.unique(groups[sample], return_inverse=True)[1] % _FOLD_COUNT
        modalities = np.hsplit(self.examples_[sample].astype(float), [self.boundary])
        grams = [modality @ modality.T for modality in modalities]
        splits = []
        for fold in np.unique(folds):
            train_indices = np.flatnonzero(folds != fold)
            test_indices = np.flatnonzero(
                (folds == fold) & np.isin(members, members[train_indices])
            )
            if len(test_indices) and len(np.unique(members[train_indices])) > 1:
                splits.append((train_indices, test_indices))
        if not splits:
            return np.array(_DEFAULT_WEIGHTS)

        def score_folds(weights: tuple[float, ...]) -> Floats:
            gram = (weights[0] + weights[2]) * grams[0] + (weights[1] + weights[2]) * grams[1]
            margins = (_compute_margins(gram, members, *split, self.alpha) for split in splits)
            soft_margins = (
                np.tanh(_MARGIN_STEEPNESS * margin / (np.abs(margin).mean() + 1e-30))
                for margin in margins
            )
            return np.array([values.mean() for values in soft_margins])

        # With few subjects the best mean is mostly noise, so require a gain in every fold.
        default_scores = score_folds(_DEFAULT_WEIGHTS)
        gains = {
            weights: score_folds(weights) - default_scores for weights in _list_candidate_weights()
        }
        improvements = {weights: gain.mean() for weights, gain in gains.items() if gain.min() > 0}
        return np.array(max(improvements, key=improvements.__getitem__, default=_DEFAULT_WEIGHTS))


def _list_candidate_weights() -> list[tuple[float, ...]]:
    """List the grid's distinct triples. Fusion adds to both modalities, so many nearly coincide."""
    distinct: dict[tuple[float, ...], tuple[float, ...]] = {}
    for weights in product(WEIGHT_GRID, repeat=3):
        distinct[tuple(np.round(np.log10(np.add(weights[:2], weights[2]))))] = weights
    return list(distinct.values())


def _compute_margins(
    gram: Floats,
    members: NDArray[np.intp],
    train_indices: NDArray[np.intp],
    test_indices: NDArray[np.intp],
    alpha: float,
) -> Floats:
    """Return each test sample's true class's score minus its best other class's score."""
    train_gram, test_gram = (
        gram[train_indices][:, train_indices],
        gram[train_indices][:, test_indices],
    )
    codes = cho_solve(factor_regularised(train_gram, alpha), test_gram, check_finite=False)
    classes, starts = np.unique(members[train_indices], return_index=True)
    explained = np.stack(
        [
            (
                codes[class_slice]
                * (
                    2 * test_gram[class_slice]
                    - train_gram[class_slice, class_slice] @ codes[class_slice]
                )
            ).sum(axis=0)
            for class_slice in map(slice, starts, [*starts[1:], None])
        ]
    )
    is_true_class = classes[:, None] == members[test_indices]
    return np.asarray(
        (explained * is_true_class).sum(axis=0) - np.where(is_true_class, -np.inf, explained).max(0)
    )
