"""The kernel extreme learning machine (KELM)."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any, Literal, Self

import numpy as np
from numba import extending, types
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import blas, cho_factor, cho_solve, lapack

from ...core.jit import jit_kernel
from ...core.progress import ProgressCallback, ignore_progress
from .base import BaseClassifier, compute_squared_distances, select_balanced_subset

FITTING_STAGE = "Fitting the classifier"
_BLOCK_ROWS = 2048  # rows of the kernel matrix that are computed at once, to bound memory
_TASK_ROWS = 128  # rows of the kernel matrix in one thread's task


class KelmClassifier(BaseClassifier):
    """An RBF kernel, targets T of +1 and -1, and weights W that solve (K + I / C) W = T.

    With `metric="hamming"`, a row holds packed signs (see `pack_signs`) and represents a unit
    vector. With more than `max_examples` samples, it trains on all of them and keeps that many as
    kernel centres, the earliest of each class first.
    """

    def __init__(
        self,
        C: float = 1000.0,
        gamma: float = 0.3,
        *,
        metric: Literal["euclidean", "hamming"] = "euclidean",
        max_examples: int | None = None,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.metric = metric
        self.max_examples = max_examples

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, members = self._encode_classes(X, y)
        targets = members[:, None] == np.arange(len(self.classes_))
        return self._solve(rows, members, targets, np.arange(len(rows)))

    def fit_targets(
        self,
        rows: NDArray[Any],
        classes: ArrayLike,
        targets: NDArray[Any],
        is_clear: NDArray[np.bool_],
        folds: NDArray[np.intp] | None = None,
        progress: ProgressCallback = ignore_progress,
    ) -> Self:
        """Regress on `targets` from 0 to 1, which have a column for every class number.

        If not every row can be a kernel centre, the centres are chosen among the `is_clear` ones.
        Otherwise, with `folds`, `held_out_scores_` has each row's scores under a fit without its
        fold. A row with a negative fold is never held out, and has NaN.
        """
        rows, members = self._encode_classes(rows, classes)
        has_limit = len(rows) > (self.max_examples or len(rows)) and is_clear.any()
        candidates = np.flatnonzero(is_clear) if has_limit else np.arange(len(rows))
        return self._solve(rows, members, targets[:, self.classes_], candidates, folds, progress)

    def compute_scores(self, rows: NDArray[Any]) -> NDArray[np.float64]:
        self._check_width(rows)
        return self._compute_kernel(rows, self.examples_) @ self.weights_

    def score_centres(self) -> NDArray[np.float64]:
        """Return `compute_scores(examples_)`, at half the cost."""
        return np.asarray(blas.dsymm(1, self._compute_gram(self.examples_), self.weights_))

    def _solve(
        self,
        rows: NDArray[Any],
        members: NDArray[np.intp],
        targets: NDArray[Any],
        candidates: NDArray[np.intp],
        folds: NDArray[np.intp] | None = None,
        progress: ProgressCallback = ignore_progress,
    ) -> Self:
        kept_indices = candidates[
            select_balanced_subset(members[candidates], self.max_examples or len(rows))
        ]
        self.examples_, self.members_ = rows[kept_indices], members[kept_indices]
        self.held_out_scores_: NDArray[np.float64] | None = None
        if len(kept_indices) == len(rows):
            self._solve_exactly(2.0 * targets.astype(float) - 1, folds)
        else:
            self._solve_for_centres(rows, targets, progress)
        return self

    def _solve_exactly(self, targets: NDArray[np.float64], folds: NDArray[np.intp] | None) -> None:
        """Cross-validation reuses the Cholesky factor of A = K + I / C.

        The residuals of a held-out fold F are inverse(inverse(A)[F, F]) W[F]. The rows that have a
        fold are ordered last, so that their block of inverse(A) needs only the factor's last block.
        """
        is_tested = np.zeros(len(targets), bool) if folds is None else folds >= 0
        order, tested_indices = np.argsort(is_tested, kind="stable"), np.flatnonzero(is_tested)
        system = self._compute_gram(self.examples_[order])
        system[np.diag_indices_from(system)] += 1 / self.C
        factor, _ = cho_factor(system, overwrite_a=True, check_finite=False)
        self.weights_ = np.empty_like(targets)
        self.weights_[order] = cho_solve((factor, False), targets[order], check_finite=False)
        if folds is None or not (count := len(tested_indices)):
            return
        inverse, _ = lapack.dpotri(factor[-count:, -count:])
        self.held_out_scores_ = np.full_like(targets, np.nan)
        for fold in np.unique(folds[is_tested]):
            in_fold = folds[is_tested] == fold
            indices, block = tested_indices[in_fold], inverse[np.ix_(in_fold, in_fold)]
            residuals = cho_solve(cho_factor(block), self.weights_[indices])
            self.held_out_scores_[indices] = targets[indices] - residuals

    def _solve_for_centres(
        self, rows: NDArray[Any], targets: NDArray[Any], progress: ProgressCallback
    ) -> None:
        system = self._compute_kernel(self.examples_, self.examples_) / self.C
        right_hand_side = np.zeros((len(system), targets.shape[1]))
        for start in range(0, len(rows), _BLOCK_ROWS):
            progress(FITTING_STAGE, start, len(rows))
            block = self._compute_kernel(rows[start : start + _BLOCK_ROWS], self.examples_)
            system += block.T @ block
            right_hand_side += block.T @ (
                2.0 * targets[start : start + _BLOCK_ROWS].astype(float) - 1
            )
        # Duplicate examples make the system singular.
        system[np.diag_indices_from(system)] *= 1 + 1e-10
        self.weights_ = np.asarray(np.linalg.solve(system, right_hand_side), float)

    def _compute_gram(self, rows: NDArray[Any]) -> NDArray[np.float64]:
        """Return the kernel of `rows` in Fortran order. Only its upper triangle is valid."""
        return self._compute_kernel(rows, rows, is_lower_only=True).T

    def _compute_kernel(
        self, rows: NDArray[Any], centres: NDArray[Any], *, is_lower_only: bool = False
    ) -> NDArray[np.float64]:
        if self.metric == "hamming":
            return _compute_hamming_kernel(rows, centres, self.gamma, is_lower_only)
        squared = compute_squared_distances(rows, centres)
        squared *= -self.gamma
        return np.exp(squared, out=squared)


def pack_signs(vectors: NDArray[np.floating]) -> NDArray[np.uint8]:
    """Return one bit for each value along the last axis, padded to whole 64-bit words."""
    size = vectors.shape[-1]
    positive = np.zeros((*vectors.shape[:-1], size + -size % 64), bool)
    np.greater(vectors, 0, out=positive[..., :size])
    return np.packbits(positive, axis=-1)


@extending.intrinsic
def _count_bits(_typing: Any, _word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


def _compute_hamming_kernel(
    rows: NDArray[np.uint8], centres: NDArray[np.uint8], gamma: float, is_lower_only: bool
) -> NDArray[np.float64]:
    kernel, values = np.zeros((len(rows), len(centres))), _build_table(8 * rows.shape[1], gamma)
    row_words, centre_words = rows.view(np.uint64), centres.view(np.uint64)

    def fill_rows(start: int) -> None:
        stop = start + _TASK_ROWS
        columns = centre_words[: stop if is_lower_only else None]
        _fill_hamming_kernel(row_words[start:stop], columns, values, kernel[start:stop])

    if len(rows) <= _TASK_ROWS:
        fill_rows(0)
    else:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(fill_rows, range(0, len(rows), _TASK_ROWS)))
    return kernel


@lru_cache(8)
def _build_table(bit_count: int, gamma: float) -> NDArray[np.float64]:
    """Return the kernel's value at each Hamming distance from 0 to `bit_count`."""
    return np.exp(np.arange(bit_count + 1) * (4 / bit_count) * -gamma)


@jit_kernel
def _fill_hamming_kernel(
    rows: NDArray[np.uint64],
    centres: NDArray[np.uint64],
    values: NDArray[np.float64],
    kernel: NDArray[np.float64],
) -> None:
    # A block of 8 rows stays in the CPU's first cache while all the centres are read.
    for first in range(0, len(rows), 8):
        for j in range(len(centres)):
            for i in range(first, min(first + 8, len(rows))):
                count = 0
                for word in range(rows.shape[1]):
                    count += _count_bits(rows[i, word] ^ centres[j, word])  # type: ignore[call-arg]
                kernel[i, j] = values[count]
