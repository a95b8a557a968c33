"""Trains the classifier of held poses."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from ...core.errors import DepthactError
from ..data.examples import Example
from ..estimators.kelm import KelmClassifier
from ..estimators.settings import POSE_CLASSIFIER
from ..model import Model
from .example_features import ExampleFeatures, mirror_label

_SAME_POSE_DISTANCE = 0.36  # a negative nearer than this to a taught pose probably shows it


def fit_pose_classifier(postures: NDArray[np.float32], classes: NDArray[np.intp]) -> KelmClassifier:
    return POSE_CLASSIFIER.create_classifier().fit(postures, classes)


def train_poses(
    examples: Sequence[Example],
    example_features: Sequence[ExampleFeatures],
    labels: list[str],
    poses: Collection[str],
    base: Model | None,
    extend: bool,
) -> KelmClassifier | None:
    """Return a classifier of `poses`, or None if there are none.

    The postures of all other examples, and those of `base`, are its negatives. With `extend`, the
    poses of `base` keep their classes.
    """
    base_classifier = base.pose_classifier if base else None
    taught = {example.label for example in examples} & set(poses)
    if not taught:
        return base_classifier if extend and poses else None
    no_action_class, posture_blocks, class_blocks = len(labels), [], []
    for example, features in zip(examples, example_features, strict=True):
        classes = np.full(len(features.postures), no_action_class)
        if example.label in taught:
            own, mirror = (
                labels.index(x) for x in (example.label, mirror_label(example.label, taught))
            )
            is_held = features.is_held_pose
            classes[is_held] = np.where(features.is_posture_mirrored[is_held], mirror, own)
        posture_blocks.append(features.postures)
        class_blocks.append(classes)
    postures, classes = np.concatenate(posture_blocks), np.concatenate(class_blocks)
    if missing := [label for label in sorted(taught) if labels.index(label) not in classes]:
        raise DepthactError(
            f"No example of the pose {missing[0]!r} holds still for 0.6 s. Record it again with a "
            "longer hold, or train it as an action."
        )
    positives = postures[classes != no_action_class]
    is_kept = np.ones(len(postures), bool)
    if base and base_classifier:
        base_classes = base_classifier.classes_[base_classifier.members_]
        is_inherited = extend & (base_classes < len(base.labels))
        postures = np.concatenate([postures, base_classifier.examples_])
        classes = np.concatenate([classes, np.where(is_inherited, base_classes, no_action_class)])
        squared_distances = 2 - 2 * (base_classifier.examples_ @ positives.T).max(axis=1)
        is_kept = np.concatenate([is_kept, squared_distances > _SAME_POSE_DISTANCE**2])
    order = np.random.default_rng(0).permutation(np.flatnonzero(is_kept))
    return fit_pose_classifier(postures[order], classes[order])
