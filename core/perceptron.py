"""A small multilayer perceptron, stored as arrays."""

from importlib.resources.abc import Traversable
from typing import NamedTuple

import numpy as np
from numba import extending
from numpy.typing import NDArray

from .jit import jit_kernel

Floats = NDArray[np.float32]


class Perceptron(NamedTuple):
    """Two ReLU layers and a linear one. Each is (inputs + 1, outputs), with the bias last."""

    first: Floats
    second: Floats
    output: Floats

    def compute_logits(self, features: Floats) -> Floats:
        """Return the (n, outputs) values of the last layer for (n, inputs) `features`."""
        logits = np.empty((len(features), self.output.shape[1]), np.float32)
        hidden = np.empty(self.first.shape[1] + self.second.shape[1], np.float32)
        indices = np.empty(len(self.first) + len(hidden), np.uint32)
        _evaluate_layers(features, *self, hidden, indices, logits)
        return logits


def load_perceptron(path: Traversable, name: str) -> Perceptron:
    """Read the arrays `NAME_first`, `NAME_second` and `NAME_output` of an .npz file."""
    with path.open("rb") as file, np.load(file) as arrays:
        return Perceptron(
            *(arrays[f"{name}_{key}"].astype(np.float32) for key in Perceptron._fields)
        )


@extending.register_jitable(_nrt=False)
def _apply_layer(
    inputs: Floats, is_rectified: np.bool_, weights: Floats, indices: np.ndarray, outputs: Floats
) -> None:
    """Only the weights of nonzero inputs are read. With `is_rectified`, negative inputs are 0."""
    count = 0
    for index in range(len(inputs)):
        indices[count] = index
        count += (inputs[index] > 0) | ((inputs[index] < 0) & (not is_rectified))
    for unit in range(len(outputs)):
        outputs[unit] = weights[len(inputs), unit]
    for start in range(0, count - 3, 4):
        i, j, k, m = indices[start], indices[start + 1], indices[start + 2], indices[start + 3]
        a, b, c, d = inputs[i], inputs[j], inputs[k], inputs[m]
        for unit in range(len(outputs)):
            outputs[unit] += (
                a * weights[i, unit] + b * weights[j, unit] + c * weights[k, unit]
            ) + d * weights[m, unit]
    for start in range(count - count % 4, count):
        i = indices[start]
        a = inputs[i]
        for unit in range(len(outputs)):
            outputs[unit] += a * weights[i, unit]


@jit_kernel
def _evaluate_layers(
    features: Floats,
    first: Floats,
    second: Floats,
    output: Floats,
    hidden: Floats,
    indices: np.ndarray,
    logits: Floats,
) -> None:
    first_units, second_units = hidden[: first.shape[1]], hidden[first.shape[1] :]
    for row in range(len(features)):
        _apply_layer(features[row], np.bool_(False), first, indices, first_units)
        _apply_layer(first_units, np.bool_(True), second, indices, second_units)
        _apply_layer(second_units, np.bool_(True), output, indices, logits[row])
