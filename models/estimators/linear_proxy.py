"""A linear approximation of a KELM on sign bits, which selects the rows worth scoring exactly."""

import numpy as np
from numpy.typing import NDArray

from ...core.jit import jit_kernel
from .kelm import KelmClassifier

_TYPICAL_DISTANCE = 0.45  # the fraction of bits in which two unrelated movements differ
_BLOCK_ROWS = 256
_MAX_WEIGHT = 2**11  # so that no sum over a row overflows 32 bits


class LinearProxy:
    """Replaces the kernel by its tangent, so that all the kernel centres fold into one matrix."""

    def __init__(self, classifier: KelmClassifier) -> None:
        centres, weights = classifier.examples_, classifier.weights_
        bit_count, rate = 8 * centres.shape[1], 4 * classifier.gamma
        value = np.exp(-rate * _TYPICAL_DISTANCE)
        # A distance is the centre's mean bit, plus the row's bits times (1 - 2 x the centre's).
        folded, offsets = np.zeros((weights.shape[1], bit_count)), np.zeros(weights.shape[1])
        for first in range(0, len(centres), _BLOCK_ROWS):
            bits = np.unpackbits(centres[first : first + _BLOCK_ROWS], axis=1).astype(np.float32)
            block = weights[first : first + _BLOCK_ROWS]
            folded += block.sum(axis=0)[:, None] - 2 * (block.T.astype(np.float32) @ bits)
            offsets += (1 + rate * (_TYPICAL_DISTANCE - bits.mean(axis=1, dtype=float))) @ block
        step = max(np.abs(folded).max(), 1e-12) / _MAX_WEIGHT
        self._weights = np.rint(folded / step).astype(np.int16)
        self._scale, self._offsets = -value * rate * step / bit_count, value * offsets

    def estimate_scores(self, rows: NDArray[np.uint8]) -> NDArray[np.float64]:
        """Return an estimate of the classifier's `compute_scores`."""
        bits = np.unpackbits(rows, axis=1).astype(np.int16)
        return _multiply_rows(bits, self._weights) * self._scale + self._offsets


@jit_kernel
def _multiply_rows(bits: NDArray[np.int16], weights: NDArray[np.int16]) -> NDArray[np.int32]:
    products = np.empty((len(bits), len(weights)), np.int32)
    for j in range(len(weights)):
        for i in range(len(bits)):
            total = np.int32(0)
            for k in range(bits.shape[1]):
                total = np.int32(total + np.int32(bits[i, k]) * np.int32(weights[j, k]))
            products[i, j] = total
    return products
