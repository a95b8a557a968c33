"""Shared code of the classifiers that store examples and score every class."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray


class BaseClassifier:
    """It does not validate its input; `sklearn_api.py` adds scikit-learn's checks and methods.

    `STORED_ATTRIBUTES` lists the fitted attributes that a model file holds, under the same names.
    """

    STORED_ATTRIBUTES: ClassVar[tuple[str, ...]] = ("classes_", "examples_", "members_", "weights_")
    examples_: NDArray[Any]

    def compute_scores(self, rows: NDArray[Any]) -> NDArray[np.float64]:
        """Return (samples, classes). A higher score means a more likely class."""
        raise NotImplementedError

    def _encode_classes(self, X: ArrayLike, y: ArrayLike) -> tuple[NDArray[Any], NDArray[np.intp]]:
        """Set `classes_`, and return the rows and their indices in it."""
        self.classes_, members = np.unique(y, return_inverse=True)
        return np.ascontiguousarray(X), members

    def _check_width(self, rows: NDArray[Any]) -> None:
        if rows.shape[1] != self.examples_.shape[1]:
            raise ValueError(f"rows are {rows.shape}; expected (n, {self.examples_.shape[1]})")


def compute_squared_distances(rows: NDArray[Any], examples: NDArray[Any]) -> NDArray[np.float64]:
    squared = -2 * (rows @ examples.T).astype(np.float64)
    squared += np.einsum("ij,ij->i", rows, rows)[:, None]
    squared += np.einsum("ij,ij->i", examples, examples)
    return np.asarray(squared)


def select_balanced_subset(members: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """Return `count` indices: each class's earliest, in proportion to the root of its size."""
    sizes = np.bincount(members)
    rank = np.empty(len(members))
    rank[np.argsort(members, kind="stable")] = np.concatenate([np.arange(n) for n in sizes])
    return np.sort(np.argsort(rank / np.sqrt(sizes[members]), kind="stable")[:count])
