"""Trains a `Perceptron` by Adam. scikit-learn's perceptrons accept no other loss function."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from ...core.jit import jit_kernel
from ...core.perceptron import Floats, Perceptron

# A batch is its inputs, and the function that maps the outputs to the gradient of the loss.
Batch = tuple[Floats, Callable[[Floats], Floats]]

_WARMUP_STEPS = 100


def train_perceptron(
    sample_batch: Callable[[], Batch],
    sizes: Sequence[int],
    step_count: int,
    rng: Generator,
    *,
    learning_rate: float = 2e-3,
    weight_decay: float = 0.02,
) -> Perceptron:
    """`sizes` has the widths of the inputs, of the two hidden layers and of the outputs."""
    layers = [
        rng.standard_normal((inputs + 1, outputs), np.float32) * np.float32(inputs**-0.5)
        for inputs, outputs in pairwise(sizes)
    ]
    moments = [np.zeros((2, layer.size), np.float32) for layer in layers]
    for step in range(step_count):
        inputs, compute_gradient = sample_batch()
        activations = [inputs]
        for layer in layers:
            outputs = activations[-1] @ layer[:-1] + layer[-1]
            activations.append(outputs if layer is layers[-1] else np.maximum(outputs, 0))
        gradient = compute_gradient(activations.pop()) / np.float32(len(inputs))
        rate = learning_rate * min(step / _WARMUP_STEPS, 1 - step / step_count)
        for layer, moment, inputs in reversed(list(zip(layers, moments, activations, strict=True))):
            layer_gradient = np.vstack([inputs.T @ gradient, gradient.sum(axis=0)])
            if layer is not layers[0]:
                gradient = gradient @ layer[:-1].T * (inputs > 0)
            mean, square = moment
            _apply_adam(layer.ravel(), layer_gradient.ravel(), mean, square, rate, weight_decay)
    return Perceptron(*layers)


@jit_kernel
def _apply_adam(
    weights: Floats, gradient: Floats, mean: Floats, square: Floats, rate: float, decay: float
) -> None:
    step, shrinkage = np.float32(rate), np.float32(1 - rate * decay)
    for i in range(len(weights)):
        # The small constants keep the moments of an unused weight out of the slow subnormal range.
        mean[i] += np.float32(0.1) * (gradient[i] - mean[i] + np.float32(1e-20))
        square[i] += np.float32(0.01) * (gradient[i] ** 2 - square[i] + np.float32(1e-16))
        weights[i] = shrinkage * weights[i] - step * mean[i] / np.sqrt(square[i])
