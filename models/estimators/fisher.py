"""Fisher vectors of sets of local descriptors."""

import math
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import block_diag

from ...core.features.descriptors import Rows, Vector
from ...core.jit import jit_kernel

_MAX_SINGLE_THREAD_PRODUCTS = 250_000  # OpenBLAS uses one thread up to 262,144 multiplications
_LOG_LIKELIHOOD_CUTOFF = 9.0  # a component this far below the best has a posterior of 1e-4


class FisherCodebook:
    """Encodes each set of rows as the gradients of a diagonal Gaussian mixture.

    A sample is an array (rows, features) with any number of rows. With `n_dimensions`, the features
    are first reduced by PCA, except for the last `n_kept`, such as a patch's position.
    """

    STORED_ATTRIBUTES: ClassVar[tuple[str, ...]] = (
        "projection_",
        "offset_",
        "weights_",
        "means_",
        "deviations_",
    )

    def __init__(
        self,
        n_components: int = 60,
        *,
        n_dimensions: int | None = None,
        n_kept: int = 0,
        reg_covar: float = 3e-5,
        max_rows: int = 30_000,
        random_state: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.n_dimensions = n_dimensions
        self.n_kept = n_kept
        self.reg_covar = reg_covar
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: Sequence[ArrayLike], y: object = None) -> Self:
        # Imported here, because recognition does not need scikit-learn, which is slow to load.
        from sklearn.decomposition import PCA
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        pool = np.vstack([np.asarray(rows, np.float32) for rows in X])
        if len(pool) < self.n_components:
            raise ValueError(f"{len(pool)} rows are too few for {self.n_components} components")
        indices = np.random.default_rng(self.random_state).permutation(len(pool))[: self.max_rows]
        pool = pool[indices].astype(np.float64)
        reduced_width = pool.shape[1] - self.n_kept
        projection, centre = np.eye(pool.shape[1]), np.zeros(pool.shape[1])
        if self.n_dimensions is not None and self.n_dimensions < reduced_width:
            pca = PCA(self.n_dimensions, svd_solver="covariance_eigh").fit(pool[:, :reduced_width])
            projection = block_diag(pca.components_, np.eye(self.n_kept))
            centre[:reduced_width] = pca.mean_
        mixture = GaussianMixture(
            self.n_components,
            covariance_type="diag",
            reg_covar=self.reg_covar,
            tol=0.05,
            init_params="k-means++",
            random_state=self.random_state,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            mixture.fit((pool - centre) @ projection.T)
        self.projection_ = np.ascontiguousarray(projection, np.float32)
        self.offset_ = (projection @ centre).astype(np.float32)
        self.weights_ = mixture.weights_.astype(np.float32)
        self.means_ = np.ascontiguousarray(mixture.means_, np.float32)
        self.deviations_ = np.sqrt(mixture.covariances_).astype(np.float32, order="C")
        vars(self).pop("_constants", None)
        return self

    def check_shapes(self) -> Self:
        """Return self, or raise ValueError if the fitted arrays' shapes are inconsistent."""
        components, dimensions = self.means_.shape
        shapes = self.deviations_.shape, self.weights_.shape, self.offset_.shape
        expected_shapes = (components, dimensions), (components,), (dimensions,)
        if shapes != expected_shapes or len(self.projection_) != dimensions:
            raise ValueError(
                f"codebook arrays have the shapes {shapes}; expected {expected_shapes}"
            )
        return self

    def compute_gradients(self, rows: ArrayLike) -> NDArray[np.float32]:
        """Return (2, components, dimensions), unnormalised and therefore additive over sets."""
        rows = np.ascontiguousarray(rows, np.float32)
        if rows.ndim != 2 or rows.shape[1] != self.projection_.shape[1]:
            raise ValueError(f"rows are {rows.shape}; expected (n, {self.projection_.shape[1]})")
        return _compute_gradients(rows, *self._constants)

    @cached_property
    def _constants(self) -> tuple[NDArray[np.float32], ...]:
        """A log-likelihood is linear in a point's values and their squares: one matrix product."""
        means, inverse = self.means_.astype(float), 1 / self.deviations_.astype(float)
        terms = np.hstack([means * inverse**2, -0.5 * inverse**2]).T
        base = np.log(self.weights_) + (np.log(inverse) - 0.5 * (means * inverse) ** 2).sum(axis=1)
        scales = np.multiply.outer((1, 2), self.weights_) ** -0.5
        constants = self.projection_.T, self.offset_, terms, base, means, inverse, scales
        return tuple(np.ascontiguousarray(values, np.float32) for values in constants)


def normalise_gradients(gradients: NDArray[np.floating], length: float = 1.0) -> Vector:
    """Take signed square roots, and scale to `length` along the last axis."""
    values = np.array(gradients, np.float32, order="C")
    _normalise_rows(values.reshape(-1, values.shape[-1]), length)
    return values


@jit_kernel
def _normalise_rows(rows: Rows, length: float) -> None:
    for row in range(len(rows)):
        total = np.float32(1e-12)
        for i in range(rows.shape[1]):
            total += abs(rows[row, i])
        scale = np.float32(length * length / total)
        for i in range(rows.shape[1]):
            rows[row, i] = math.copysign(math.sqrt(abs(rows[row, i]) * scale), rows[row, i])


@jit_kernel
def _multiply_matrices(rows: Rows, matrix: NDArray[np.float32]) -> Rows:
    """Multiply in blocks too small for BLAS to wake its threads, which would busy-wait."""
    result = np.empty((len(rows), matrix.shape[1]), np.float32)
    step = max(_MAX_SINGLE_THREAD_PRODUCTS // matrix.size, 1)
    for first in range(0, len(rows), step):
        np.dot(rows[first : first + step], matrix, result[first : first + step])
    return result


@jit_kernel
def _compute_gradients(
    rows: Rows,
    projection: NDArray[np.float32],
    offset: NDArray[np.float32],
    terms: NDArray[np.float32],
    base: NDArray[np.float32],
    means: NDArray[np.float32],
    inverse: NDArray[np.float32],
    scales: NDArray[np.float32],
) -> NDArray[np.float32]:
    components, dimensions = means.shape
    result = np.zeros((2, components, dimensions), np.float32)
    if len(rows) == 0:
        return result
    projected = _multiply_matrices(rows, projection)
    points = np.empty((len(rows), 2 * dimensions), np.float32)
    for i in range(len(rows)):
        for d in range(dimensions):
            value = projected[i, d] - offset[d]
            points[i, d], points[i, dimensions + d] = value, value * value
    likelihoods = _multiply_matrices(points, terms)
    active_components, posteriors = (
        np.empty(components, np.uint32),
        np.empty(components, np.float32),
    )
    for i in range(len(rows)):
        best = np.float32(-np.inf)
        for k in range(components):
            likelihoods[i, k] += base[k]
            best = max(best, likelihoods[i, k])
        count, total, cutoff = 0, np.float32(0), best - np.float32(_LOG_LIKELIHOOD_CUTOFF)
        for k in range(components):
            active_components[np.uint32(count)] = k
            count += likelihoods[i, k] > cutoff
        for n in range(count):
            posteriors[n] = np.exp(likelihoods[i, active_components[n]] - best)
            total += posteriors[n]
        for n in range(count):
            k, weight = active_components[n], posteriors[n] / total
            first_weight, second_weight = weight * scales[0, k], weight * scales[1, k]
            for d in range(dimensions):
                z = (points[i, d] - means[k, d]) * inverse[k, d]
                result[0, k, d] += first_weight * z
                result[1, k, d] += second_weight * (z * z - np.float32(1))
    return result
