"""Validates a loaded model, so that a damaged file fails at once. Each check raises ValueError."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.clock import RATE_HZ
from ..core.features.posture import POSTURE_SIZE
from ..core.features.trajectory import TRAJECTORY_SIZE
from ..core.frame import Camera, Image
from ..core.perceptron import Perceptron
from ..core.tracking.frame_sampler import TimedObservation
from ..core.tracking.observation import Observation
from .estimators.settings import Classifier
from .model import Model

_TEST_CLIP_TICKS = 8


def check_finite(arrays: Iterable[NDArray[Any]]) -> None:
    for array in arrays:
        if array.dtype.kind not in "uif" or not np.isfinite(array).all():
            raise ValueError(f"arrays must hold finite numbers; one of {array.dtype} does not")


def check_model(model: Model) -> None:
    for classifier in filter(None, (model.classifier, model.pose_classifier)):
        _check_classifier(classifier, len(model.labels) + 1)
    if not {*model.card.detector.sustained, *model.card.detector.poses} <= set(model.labels):
        raise ValueError("every sustained action and pose must be one of the labels")
    for codebook in model.extractor.encoders:
        if codebook.weights_.min() <= 0 or codebook.deviations_.min() <= 0:
            raise ValueError("a codebook's weights_ and deviations_ must be positive")
    if model.trajectory_network is not None:
        _check_network(model.trajectory_network, len(model.labels) + 1)
    _check_previews(list(model.previews.values()))
    with np.errstate(all="ignore"):
        vector = model.extractor.describe_clip(create_synthetic_clip(_TEST_CLIP_TICKS))
        posture_scores = model.score_posture(np.zeros(POSTURE_SIZE, np.float32))
        check_finite([model.predict_confidences(vector), np.exp(posture_scores)])


def create_synthetic_clip(tick_count: int) -> list[TimedObservation]:
    """Return a minimal figure that moves one arm, made of three rectangles."""
    camera, clip = Camera.pinhole(160, 120), []
    for tick in range(tick_count):
        depth_mm = np.zeros((98, 49), np.uint16)
        depth_mm[14:, 27:] = depth_mm[:14, 33:43] = 2500  # the body and the head
        arm_row = 14 + 5 * (tick % 6)
        depth_mm[arm_row : arm_row + 7, :27] = 2450
        observation = Observation(depth_mm, 20, 42, camera)
        clip.append(TimedObservation(round(tick * 1000 / RATE_HZ), observation))
    return clip


def _check_classifier(classifier: Classifier, class_count: int) -> None:
    classes, members = classifier.classes_, classifier.members_
    _check_indices("classes_", classes, class_count)
    _check_indices("members_", members, len(classes))
    if len(members) != len(classifier.examples_):
        raise ValueError(
            f"there are {len(classifier.examples_)} examples_, {len(members)} members_"
        )
    if (np.diff(classes) <= 0).any():
        raise ValueError("classes_ must be strictly increasing")


def _check_network(network: Perceptron, max_output_count: int) -> None:
    """The compiled kernel does not check its indices."""
    input_count = TRAJECTORY_SIZE
    for layer in network:
        if layer.dtype != np.float32 or layer.ndim != 2 or len(layer) != input_count + 1:
            raise ValueError(
                f"a trajectory layer is {layer.dtype} {layer.shape}; "
                f"expected float32 ({input_count + 1}, n)"
            )
        input_count = layer.shape[1]
    if not 2 <= input_count <= max_output_count:
        raise ValueError(f"the trajectory network must have 2 to {max_output_count} outputs")


def _check_indices(name: str, indices: NDArray[Any], count: int) -> None:
    is_integer_vector = indices.ndim == 1 and indices.dtype.kind == "i"
    if not (is_integer_vector and indices.min() >= 0 and indices.max() < count):
        raise ValueError(f"{name} must be a vector of integers from 0 to {count - 1}")


def _check_previews(previews: list[Image]) -> None:
    for preview in previews:
        if preview.ndim != 3 or preview.dtype != np.uint8 or not preview.size:
            raise ValueError(
                "preview must be uint8 (frames, rows, columns), "
                f"got {preview.dtype} {preview.shape}"
            )
    if len(sizes := {preview.shape[1:] for preview in previews}) > 1:
        raise ValueError(f"previews must have one frame size, got {sorted(sizes)}")
