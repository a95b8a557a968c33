"""Train the tracker's classifiers: python -m benchmarks.tracker_data.training DATA [SCENE_COUNT]

DATA holds the directories rooms, motion, MSRAction3D and UTD-MHAD.
"""

import sys
from pathlib import Path

import numpy as np
from numpy.random import Generator
from sklearn.neural_network import MLPClassifier

from depthact.core.perceptron import Perceptron
from depthact.core.segmentation.classifier import (
    HEAD_OUTPUT,
    PERSON_OUTPUT,
    WEIGHTS_FILE,
)
from depthact.core.segmentation.features import mirror_proposal_features

from .examples import Examples, extract_examples
from .scenes import SceneSampler

SCENE_COUNT = 44000

_ROUND_COUNT = 4  # each round adds scenes, whose hard negatives the last round's model selects
_EPOCHS_PER_ROUND = 2
_LEARNING_RATE = 1.5e-3
_FINAL_LEARNING_RATES = (6e-4, 3e-4, 1.2e-4, 4e-5)  # one epoch each, after the rounds
_FEATURE_STEP = np.float32(0.04)
_CHUNK_SIZE = 8192
_EASY_NEGATIVE_FRACTION = 0.035
_LIMB_FRACTION = 0.4
_HARD_NEGATIVE_LOGIT = -2.5
_INPUT_DROPOUT = 0.06
_MIN_WEIGHT = 1e-6  # unused weights would decay to subnormal numbers, which are slow


class Learner:
    """A perceptron, and its examples quantised to one byte per feature."""

    def __init__(self, hidden_sizes: tuple[int, int], penalty: float, *, is_window: bool) -> None:
        self._model = MLPClassifier(hidden_sizes, alpha=penalty, batch_size=256, random_state=0)
        self._is_window = is_window
        self._features: list[np.ndarray] = []
        self._targets: list[np.ndarray] = []

    def add_examples(self, examples: Examples) -> None:
        self._features.append(np.rint(examples[0] / _FEATURE_STEP).clip(-127, 127).astype(np.int8))
        self._targets.append(examples[1])

    def train_epoch(self, learning_rate: float, rng: Generator) -> None:
        features, targets = np.concatenate(self._features), np.concatenate(self._targets)
        self._features, self._targets = [features], [targets]
        self._model.set_params(learning_rate_init=learning_rate)
        vars(self._model).pop("_optimizer", None)  # partial_fit would keep the old learning rate
        for rows in np.array_split(rng.permutation(len(targets)), len(targets) // _CHUNK_SIZE + 1):
            chunk = features[rows] * _FEATURE_STEP
            if self._is_window:
                chunk[::2] = mirror_proposal_features(chunk[::2])
                is_kept = (
                    rng.integers(256, size=chunk.shape, dtype=np.uint8) >= 256 * _INPUT_DROPOUT
                )
                chunk *= is_kept / np.float32(1 - _INPUT_DROPOUT)
            self._model.partial_fit(chunk, targets[rows].astype(int), classes=[0, 1])
            for weights in self._model.coefs_:
                weights[np.abs(weights) < _MIN_WEIGHT] = _MIN_WEIGHT
        print(f"{len(targets)} examples, loss {self._model.loss_:.3f}", flush=True)

    def export_perceptron(self) -> Perceptron:
        layers = zip(self._model.coefs_, self._model.intercepts_, strict=True)
        return Perceptron(*(np.vstack(layer).astype(np.float32) for layer in layers))


def select_proposals(examples: Examples, model: Perceptron | None, rng: Generator) -> Examples:
    """Every head and hard negative, and a sample of the other proposals."""
    features, targets = examples
    is_person, draws = targets[:, PERSON_OUTPUT], rng.random(len(targets))
    is_kept = draws < np.where(is_person, _LIMB_FRACTION, _EASY_NEGATIVE_FRACTION)
    is_kept |= targets[:, HEAD_OUTPUT]
    if model is None:
        is_kept |= draws < 2 * _EASY_NEGATIVE_FRACTION
    else:
        logits = model.compute_logits(features)
        is_kept |= logits[:, HEAD_OUTPUT] > _HARD_NEGATIVE_LOGIT
        is_kept |= ~is_person & (logits[:, PERSON_OUTPUT] > _HARD_NEGATIVE_LOGIT / 2)
    return features[is_kept], targets[is_kept]


def train_classifiers(data_directory: Path, scene_count: int) -> dict[str, Perceptron]:
    rng = np.random.default_rng(0)
    sampler, model = SceneSampler(data_directory, rng), None
    proposal = Learner((128, 48), 0.015, is_window=True)
    pixel = Learner((128, 32), 0.002, is_window=False)
    for _ in range(_ROUND_COUNT):
        for _ in range(scene_count // _ROUND_COUNT):
            proposal_examples, pixel_examples = extract_examples(sampler.sample_scene(), rng)
            proposal.add_examples(select_proposals(proposal_examples, model, rng))
            for examples in pixel_examples:
                pixel.add_examples(examples)
        for _ in range(_EPOCHS_PER_ROUND):
            proposal.train_epoch(_LEARNING_RATE, rng)
        pixel.train_epoch(_LEARNING_RATE, rng)
        model = proposal.export_perceptron()
    for learning_rate in _FINAL_LEARNING_RATES:
        proposal.train_epoch(learning_rate, rng)
        pixel.train_epoch(learning_rate, rng)
    return {"proposal": proposal.export_perceptron(), "pixel": pixel.export_perceptron()}


def main(data_directory: str, scene_count: str | int = SCENE_COUNT) -> None:
    classifiers = train_classifiers(Path(data_directory), int(scene_count))
    arrays = {
        f"{name}_{key}": layer.astype(np.float16)
        for name, perceptron in classifiers.items()
        for key, layer in perceptron._asdict().items()
    }
    np.savez_compressed(str(WEIGHTS_FILE), **arrays)


if __name__ == "__main__":
    main(*sys.argv[1:])
