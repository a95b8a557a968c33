"""Train the joint regressor: python -m benchmarks.joint_data.training

It learns from the training subjects of `benchmarks.splits` only. A model with a trajectory network
depends on these weights, so new weights need a new feature version.
"""

from itertools import islice

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from depthact.core.features.joints import FEATURE_STEP, JOINT_COUNT, WEIGHTS_FILE
from depthact.core.perceptron import Floats, Perceptron
from depthact.models.estimators.perceptron_training import Batch, train_perceptron

from ..splits import load_training_data
from .samples import iter_samples

_SAMPLE_COUNT, _STEP_COUNT, _BATCH_SIZE = 730_000, 22_000, 256
_MIN_OCCUPANCY = 5e-4  # cells that are occupied in fewer samples get no weights
_TARGET_SCALE = np.float32(8)  # gives the targets a deviation of about 1
_JOINT_WEIGHTS = np.array([1, 1, *[0.7, 1, 2, 0.5, 0.7] * 2], np.float32)[:, None]


def fit_regressor(cells: NDArray[np.int8], joints: Floats, rng: Generator) -> Perceptron:
    """Minimise the distances, not their squares, so that hidden hands do not bias the others."""
    cells = cells.reshape(len(cells), -1)
    is_used = (cells[::10] != 0).mean(axis=0) > _MIN_OCCUPANCY
    cells = cells.compress(is_used, axis=1)

    def sample_batch() -> Batch:
        indices = rng.integers(len(cells), size=_BATCH_SIZE)

        def compute_gradient(outputs: Floats) -> Floats:
            errors = outputs.reshape(-1, JOINT_COUNT, 3) - _TARGET_SCALE * joints[indices]
            distances = np.sqrt((errors**2).sum(axis=2, keepdims=True) + np.float32(0.003))
            return (_JOINT_WEIGHTS * errors / distances).reshape(outputs.shape)

        return cells[indices] * FEATURE_STEP, compute_gradient

    sizes = cells.shape[1], 256, 256, 3 * JOINT_COUNT
    fitted = train_perceptron(sample_batch, sizes, _STEP_COUNT, rng, learning_rate=1.5e-3)
    first = np.zeros((len(is_used) + 1, sizes[1]), np.float32)
    first[np.append(is_used, True)] = fitted.first
    return Perceptron(first, fitted.second, fitted.output / _TARGET_SCALE)


def save_regressor(regressor: Perceptron) -> None:
    arrays = {f"joints_{key}": x.astype(np.float16) for key, x in regressor._asdict().items()}
    np.savez_compressed(str(WEIGHTS_FILE), **arrays)


def main() -> None:
    rng = np.random.default_rng(0)
    samples = islice(iter_samples(load_training_data()[1], rng), _SAMPLE_COUNT)
    cells, joints = map(np.array, zip(*samples, strict=True))
    save_regressor(fit_regressor(cells, joints, rng))


if __name__ == "__main__":
    main()
