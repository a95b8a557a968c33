"""Codes samples over a dictionary of examples, and measures each class's reconstruction."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from ...core.jit import jit_kernel

Floats = NDArray[np.float64]
Rows = NDArray[np.floating]

_BLOCK_ROWS = 512  # avoids a float64 copy of all the examples


def factor_regularised(matrix: Floats, alpha: float) -> tuple[Floats, bool]:
    """Return the Cholesky factor of `matrix` + `alpha` I, for `cho_solve`."""
    system = matrix.copy()
    system[np.diag_indices_from(system)] += alpha
    return cho_factor(system.T, overwrite_a=True, check_finite=False)


def compute_scatter(rows: Rows) -> Floats:
    """Return the scatter matrix: the sum of the outer products of `rows`."""
    scatter = np.zeros((rows.shape[1],) * 2)
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = rows[start : start + _BLOCK_ROWS].astype(float)
        scatter += block.T @ block
    return scatter


class Dictionary:
    """The examples D, sorted by class, with a factor of D D' + alpha I or D' D + alpha I.

    `scatter` is D D', which can be updated incrementally when examples are added or removed.
    """

    def __init__(
        self, rows: Rows, members: NDArray[np.intp], alpha: float, scatter: Floats | None = None
    ) -> None:
        self._rows = rows[np.argsort(members, kind="stable")]
        self._ends = np.cumsum(np.bincount(members))
        if scatter is None:
            if len(rows) < rows.shape[1]:
                rows_float64 = self._rows.astype(float)
                self.scatter, self._factor = (
                    None,
                    factor_regularised(rows_float64 @ rows_float64.T, alpha),
                )
                return
            scatter = compute_scatter(self._rows)
        self.scatter, self._factor = scatter, factor_regularised(scatter, alpha)

    def compute_explained_fractions(self, samples: Rows) -> Floats:
        """Return (samples, classes): 1 minus each class's relative squared residual."""
        samples = np.ascontiguousarray(samples, self._rows.dtype)
        codes = self._compute_codes(samples)
        energies = np.square(samples, dtype=float).sum(axis=1, keepdims=True)
        return (energies - _compute_residuals(samples, codes, self._rows, self._ends)) / (
            energies + 1e-30
        )

    def reconstruct_sample(self, sample: Rows) -> Rows:
        """Return (classes, values): each class's part of the sample's reconstruction."""
        [code] = self._compute_codes(np.ascontiguousarray(sample[None], self._rows.dtype))
        slices = map(slice, [0, *self._ends[:-1]], self._ends)
        return np.array([code[members] @ self._rows[members] for members in slices])

    def _compute_codes(self, samples: Rows) -> Rows:
        if self.scatter is None:
            return self._solve_system(_compute_dot_products(samples, self._rows))
        return _compute_dot_products(self._solve_system(samples), self._rows)

    def _solve_system(self, right: Rows) -> Rows:
        solved = cho_solve(self._factor, right.T, check_finite=False)
        return np.ascontiguousarray(solved.T, right.dtype)


# For one live sample, BLAS would wake its threads, which then busy-wait between frames.
@jit_kernel
def _compute_dot_products(samples: Rows, rows: Rows) -> Rows:
    products = np.zeros((len(samples), len(rows)), rows.dtype)
    for j in range(len(rows)):
        for i in range(len(samples)):
            total = products[i, j]
            for k in range(rows.shape[1]):
                total += samples[i, k] * rows[j, k]
            products[i, j] = total
    return products


@jit_kernel
def _compute_residuals(samples: Rows, codes: Rows, rows: Rows, ends: NDArray[np.intp]) -> Floats:
    residuals = np.zeros((len(samples), len(ends)))
    for class_index in range(len(ends)):
        for i in range(len(samples)):
            residual = samples[i].copy()
            for j in range(ends[class_index - 1] if class_index else 0, ends[class_index]):
                code = codes[i, j]
                for k in range(len(residual)):
                    residual[k] -= code * rows[j, k]
            for k in range(len(residual)):
                residuals[i, class_index] += np.float64(residual[k]) ** 2
    return residuals
