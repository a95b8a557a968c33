"""The stored schema of a model file: converts between a model and named arrays.

| Array                 | Content                                                       |
|-----------------------|---------------------------------------------------------------|
| `card`                | `ModelCard` as UTF-8 JSON; a field's key is its alias, if any |
| `codebookN.ATTRIBUTE` | each of `FisherCodebook.STORED_ATTRIBUTES`, for view N        |
| `classifier.ATTRIBUTE`| each of the classifier's `STORED_ATTRIBUTES`                  |
| `poses.ATTRIBUTE`     | the same of the pose classifier, if the model has poses       |
| `trajectory.LAYER`    | each layer of the trajectory network, if the model has one    |
| `previewN`            | optional silhouettes of label N                               |
"""

import json
from collections.abc import Mapping
from itertools import count, takewhile
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..core.detection.config import CLASSIFIER_LENGTH_BONUS
from ..core.errors import DepthactError
from ..core.perceptron import Perceptron
from .card import FEATURE_VERSION, FORMAT_VERSION, ModelCard
from .checks import check_finite, check_model
from .estimators.fisher import FisherCodebook
from .estimators.settings import POSE_CLASSIFIER, Classifier
from .extractor import FeatureExtractor
from .model import Model

Estimator = TypeVar("Estimator", bound=FisherCodebook | Classifier)

# The sustained actions of the bundled models of format 1.
_FORMAT_1_SUSTAINED = ("wave", "two-hand-wave", "clap", "boxing", "jog")


def serialize_model(model: Model, *, silhouettes: bool) -> dict[str, Any]:
    """Return the arrays to store. They never hold subject names or file names."""
    card_json = model.card.anonymize_provenance().model_dump_json()
    arrays: dict[str, Any] = {"card": np.frombuffer(card_json.encode(), np.uint8)}
    for index, codebook in enumerate(model.extractor.encoders):
        arrays |= _get_fitted_arrays(codebook, f"codebook{index}")
    arrays |= _get_fitted_arrays(model.classifier, "classifier")
    if model.pose_classifier is not None:
        arrays |= _get_fitted_arrays(model.pose_classifier, "poses")
    if (network := model.trajectory_network) is not None:
        arrays |= {f"trajectory.{name}": layer for name, layer in network._asdict().items()}
    if silhouettes:
        for label, preview in model.previews.items():
            arrays[f"preview{model.labels.index(label)}"] = preview
    return arrays


def deserialize_model(arrays: Mapping[str, Any], path: Path) -> Model:
    """Build and validate a model. `path` is used only in error messages."""
    stored_card = _migrate_card(json.loads(arrays["card"].tobytes()))
    _check_versions(stored_card, path)
    card = ModelCard.model_validate_json(json.dumps(stored_card))
    check_finite(arrays.values())
    prefixes = (f"codebook{index}" for index in count())
    encoders = [
        _set_fitted_arrays(FisherCodebook(), arrays, prefix).check_shapes()
        for prefix in takewhile(lambda prefix: f"{prefix}.means_" in arrays, prefixes)
    ]
    classifier = card.recipe.classifier.create_classifier()
    _set_fitted_arrays(classifier, arrays, "classifier")
    previews = {
        label: arrays[f"preview{index}"]
        for index, label in enumerate(card.action_stats)
        if f"preview{index}" in arrays
    }
    pose_classifier = None
    if card.detector.poses:
        pose_classifier = _set_fitted_arrays(POSE_CLASSIFIER.create_classifier(), arrays, "poses")
    extractor = FeatureExtractor(card.recipe, encoders, card.detector)
    network = None
    if "trajectory.first" in arrays:
        network = Perceptron(*(arrays[f"trajectory.{name}"] for name in Perceptron._fields))
    model = Model(card, extractor, classifier, previews, pose_classifier, network)
    check_model(model)
    return model


def _migrate_card(stored_card: dict[str, Any]) -> dict[str, Any]:
    """Format 1 has no detector settings, and does not record which actions are sustained."""
    if stored_card["format_version"] != 1:
        return stored_card
    sustained = [label for label in stored_card["habits"] if label in _FORMAT_1_SUSTAINED]
    detector = {"sustained": sustained, "length_bonus": CLASSIFIER_LENGTH_BONUS}
    return stored_card | {"format_version": 2, "detector": detector}


def _check_versions(stored_card: Mapping[str, Any], path: Path) -> None:
    for kind, supported_version in (("format", FORMAT_VERSION), ("feature", FEATURE_VERSION)):
        if (version := stored_card[f"{kind}_version"]) != supported_version:
            raise DepthactError(
                f"{path} has model {kind} version {version}, and this depthact supports version "
                f"{supported_version}. Upgrade depthact, or train the model again."
            )


def _get_fitted_arrays(estimator: FisherCodebook | Classifier, prefix: str) -> dict[str, Any]:
    return {f"{prefix}.{name}": getattr(estimator, name) for name in estimator.STORED_ATTRIBUTES}


def _set_fitted_arrays(estimator: Estimator, arrays: Mapping[str, Any], prefix: str) -> Estimator:
    for name in estimator.STORED_ATTRIBUTES:
        setattr(estimator, name, arrays[f"{prefix}.{name}"][()])  # [()] unwraps a 0-d array
    return estimator
