"""Trains the perceptron that regresses each label's overlap from the paths of the joints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import softmax

from ...core.features.joints import ELBOW, HAND, MIRRORED_JOINTS, PELVIS, SIDE_OFFSET
from ...core.features.trajectory import TRAJECTORY_SIZE, describe_trajectories
from ...core.perceptron import Floats, Perceptron
from ...devices.sim.mesh import build_rotation
from ..data.labels import NO_ACTION
from ..estimators.perceptron_training import Batch, train_perceptron
from .example_features import mirror_label

_HIDDEN_SIZES = 256, 128
_BATCH_SIZE, _BATCHES_PER_VARIATION = 256, 200
_ROWS_PER_STEP = 200  # so that the network sees each row about once
_NOISE, _DROPOUT, _WEIGHT_DECAY = 0.3, 0.1, 0.1
_POSITIVE_BOOST = 2.0
# Standard deviations of the variation of a stream: degrees, log factors, and view sizes.
_ANGLES, _LOG_SIZE, _LOG_ASPECT, _HAND_OFFSET = (4, 3, 12), 0.08, 0.065, (0.02, 0.03, 0.025)
_RAISED_HAND_HEIGHT = 0.12  # above the pelvis


@dataclass(frozen=True, eq=False)
class JointStream:
    """Each tick's joints and cumulative motion, and every proposal with its label and quality."""

    joints: Floats
    motions: NDArray[np.float64]
    intervals: NDArray[np.int64]
    labels: NDArray[np.str_]
    qualities: NDArray[np.float32]


def fit_trajectory_network(
    streams: Sequence[JointStream], labels: Sequence[str], seed: int
) -> Perceptron:
    """Return a perceptron whose softmax is the overlap of each of `labels`, and of no action."""
    rng, names = np.random.default_rng(seed), [*labels, NO_ACTION]
    offsets = np.cumsum([0, *(len(stream.motions) for stream in streams)])
    intervals = np.concatenate([s.intervals + x for s, x in zip(streams, offsets, strict=False)])
    owners = np.repeat(range(len(streams)), [len(stream.intervals) for stream in streams])
    motions = np.concatenate([stream.motions for stream in streams])
    qualities = np.concatenate([stream.qualities for stream in streams])
    row_names, indices = np.unique(np.concatenate([s.labels for s in streams]), return_inverse=True)
    classes = np.array([names.index(name) for name in row_names])[indices]
    mirrored_classes = np.array([names.index(mirror_label(name, names)) for name in names])
    masses = np.bincount(classes, qualities) + 1
    weights = 1 + _POSITIVE_BOOST * qualities * np.sqrt(np.median(masses) / masses)[classes]
    joints = np.concatenate([stream.joints for stream in streams])
    mean = describe_trajectories(joints, motions, intervals[::100]).mean(axis=0)
    noise = _NOISE * rng.standard_normal((4096, TRAJECTORY_SIZE), np.float32) - mean
    masks = (rng.random(noise.shape) > _DROPOUT) / np.float32(1 - _DROPOUT)

    def iter_batches() -> Iterator[Batch]:
        while True:
            is_mirrored = rng.random(len(streams)) < 0.5
            pairs = zip(streams, is_mirrored, strict=True)
            varied = np.concatenate([_vary_joints(s.joints, mirror, rng) for s, mirror in pairs])
            shape = _BATCHES_PER_VARIATION, _BATCH_SIZE
            for rows in rng.choice(len(weights), shape, p=weights / weights.sum()):
                own = classes[rows]
                own = np.where(is_mirrored[owners[rows]], mirrored_classes[own], own)
                targets = np.zeros((_BATCH_SIZE, len(names)), np.float32)
                targets[:, -1] = 1 - qualities[rows]
                targets[range(_BATCH_SIZE), own] += qualities[rows]
                first = rng.integers(len(noise) - _BATCH_SIZE)
                inputs = describe_trajectories(varied, motions, intervals[rows])
                inputs = (inputs + noise[first:][:_BATCH_SIZE]) * masks[first:][:_BATCH_SIZE]
                yield inputs, lambda logits, targets=targets: softmax(logits, axis=1) - targets  # type: ignore[misc]

    sizes = TRAJECTORY_SIZE, *_HIDDEN_SIZES, len(names)
    step_count = len(intervals) // _ROWS_PER_STEP + 1
    network = train_perceptron(
        iter_batches().__next__, sizes, step_count, rng, weight_decay=_WEIGHT_DECAY
    )
    network.first[-1] -= mean @ network.first[:-1]
    return network


def _vary_joints(joints: Floats, is_mirrored: bool, rng: Generator) -> Floats:
    """Move the raised hands, and turn and scale the whole body."""
    joints, offset = joints.copy(), rng.normal(0, _HAND_OFFSET)
    for side, sign in ((0, 1), (SIDE_OFFSET, -1)):
        heights = joints[:, PELVIS, 1] - joints[:, HAND + side, 1]
        shifts = np.clip(heights / _RAISED_HAND_HEIGHT, 0, 1)[:, None] * offset * (sign, 1, 1)
        joints[:, HAND + side] += shifts
        joints[:, ELBOW + side] += shifts / 2
    scale = np.exp(rng.normal(0, _LOG_SIZE) + rng.normal(0, _LOG_ASPECT, 3))
    matrix = build_rotation(*rng.normal(0, _ANGLES)) * scale
    if is_mirrored:
        joints, matrix[0] = joints[:, MIRRORED_JOINTS], -matrix[0]
    return (joints.reshape(-1, 3) @ matrix.T.astype(np.float32)).reshape(joints.shape)
