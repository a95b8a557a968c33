"""The scores behind one prediction, and the training examples nearest to its clip."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import DepthactError
from ...core.features.descriptors import Vector
from ...core.features.descriptors.mhi import MhiDescriptor
from ...core.features.motion_window import count_ticks
from ...core.features.posture import describe_posture
from ...core.tracking.frame_sampler import TimedObservation
from ..data.examples import Example, ExampleReader
from ..estimators.base import compute_squared_distances
from ..estimators.mmcrr import MmcrrClassifier
from ..model import Model, score_all_classes
from .encoded_clip import EncodedClip

NEIGHBOUR_COUNT = 5
_SET_BIT_COUNTS = np.array([value.bit_count() for value in range(256)], np.uint8)


@dataclass(frozen=True)
class Neighbour:
    """Row `index` of the classifier's `examples_`. `example` is its clip, if that is known.

    `distance` is the Euclidean distance between unit feature vectors, from 0 to 2.
    """

    label: str
    distance: float
    index: int
    example: Example | None = None

    def get_fields(self) -> dict[str, Any]:
        example = self.example
        return {
            "label": self.label,
            "distance": round(self.distance, 4),
            "path": example and str(example.path),
            "start": example and example.start,
            "end": example and example.end,
            "subject": example and example.subject,
        }


class Explanation:
    """One clip under one model. `confidences` and `scores` follow `model.labels`.

    A score is the classifier's output before calibration. `colour_maps` gives the RDMHI and RMHI.
    """

    def __init__(self, model: Model, clip: Sequence[TimedObservation]) -> None:
        if len(clip) < 2 or count_ticks(clip) < 1:
            raise DepthactError(
                "A person is in view in fewer than 2 analysed frames, so there is no motion to "
                "explain. Choose another clip."
            )
        self.model, self.clip = model, EncodedClip(model.extractor, clip)
        self.colour_maps = self.clip.maps
        self.label, self.confidence = model.predict_label(self.clip.vector)
        self.confidences = model.predict_confidences(self.clip.vector)
        self.scores = self.compute_scores(self.clip.vector)
        self._row = model.card.recipe.classifier.encode_row(self.clip.vector)

    @cached_property
    def ranking(self) -> list[int]:
        """The indices of the labels, from the highest score to the lowest."""
        return np.argsort(-self.scores, kind="stable").tolist()

    @cached_property
    def residuals(self) -> dict[str, NDArray[np.float64]]:
        """Each label's relative squared residual by modality. It is empty for KELM and SVM."""
        classifier, labels = self.model.classifier, self.model.labels
        if not isinstance(classifier, MmcrrClassifier):
            return {}
        residuals = np.ones((len(labels) + 1, 3))  # a class with no example reconstructs nothing
        residuals[classifier.classes_] = classifier.compute_modality_residuals(self._row)
        columns = dict(zip([*self._get_modality_names(), "fused"], residuals[:-1].T, strict=True))
        has_modalities = 0 < classifier.boundary < len(self._row)
        return columns if has_modalities else {"fused": columns["fused"]}

    @cached_property
    def pose_confidences(self) -> dict[str, float]:
        """The confidence of each held pose in the clip's last frame."""
        model, tick = self.model, self.clip.maps.current_tick
        if not (poses := model.card.detector.poses):
            return {}
        [projection] = self.clip.maps.get_projections(tick, tick)
        confidences = np.exp(model.score_posture(describe_posture(projection.views)))
        return {pose: float(confidences[model.labels.index(pose)]) for pose in poses}

    def load_colour(self, example: Example) -> None:
        """Read the clip's file again with its colour, which a depth-only recipe does not read."""
        recipe = self.model.card.recipe
        if not recipe.descriptor.needs_colour:
            recipe = recipe.model_copy(update={"descriptor": MhiDescriptor(images=("rdmhi",))})
            with suppress(DepthactError):  # the file has no colour
                clip = ExampleReader().read_observations(example, recipe)
                self.colour_maps = self.model.extractor.compute_maps(clip)

    def has_score(self, label: str | None) -> bool:
        """A held pose has no score, because the classifier of motion was not trained on it."""
        labels = self.model.labels
        return label in labels and bool(np.isfinite(self.scores[labels.index(label)]))

    def compute_scores(self, vector: Vector) -> NDArray[np.float64]:
        row = self.model.card.recipe.classifier.encode_row(vector)
        class_count = len(self.model.labels) + 1
        return score_all_classes(self.model.classifier, row[None], class_count)[0, :-1]

    def find_neighbours(self, count: int = NEIGHBOUR_COUNT) -> list[Neighbour]:
        """Return the nearest stored rows of actions. They include augmented samples."""
        classifier, labels, row = self.model.classifier, self.model.labels, self._row
        if row.dtype == np.uint8:  # packed signs, each of which represents a unit vector
            bit_counts = _SET_BIT_COUNTS[classifier.examples_ ^ row].sum(axis=1)
            squared = 4 * bit_counts / (8 * len(row))
        else:
            examples = classifier.examples_.astype(np.float32, copy=False)
            [squared] = compute_squared_distances(row[None].astype(np.float32), examples)
        classes = classifier.classes_[classifier.members_]
        order = np.argsort(squared, kind="stable")
        return [
            Neighbour(labels[classes[index]], float(max(squared[index], 0) ** 0.5), index)
            for index in order[classes[order] < len(labels)][:count].tolist()
        ]

    def get_fields(self) -> dict[str, Any]:
        """Return the prediction and every label's values, as JSON types."""

        def format_by_label(values: NDArray[np.floating]) -> dict[str, float | None]:
            return {
                label: round(value, 4) if np.isfinite(value) else None
                for label, value in zip(self.model.labels, values.tolist(), strict=True)
            }

        recipe, clip = self.model.card.recipe, self.clip
        fields: dict[str, Any] = {
            "label": self.label,
            "confidence": round(self.confidence, 4),
            "recipe": recipe.name,
            "classifier": recipe.classifier_name,
            "start": round(clip.get_seconds(clip.start_tick), 3),
            "end": round(clip.get_seconds(clip.end_tick), 3),
            "confidences": format_by_label(self.confidences),
            "scores": format_by_label(self.scores),
        }
        if poses := self.pose_confidences:
            fields["pose_confidences"] = {pose: round(x, 4) for pose, x in poses.items()}
        residuals = {name: format_by_label(values) for name, values in self.residuals.items()}
        return fields | ({"residuals": residuals} if residuals else {})

    def _get_modality_names(self) -> tuple[str, str]:
        descriptor = self.model.card.recipe.descriptor
        if isinstance(descriptor, MhiDescriptor):
            first, *others = descriptor.images if descriptor.images[1:] else descriptor.textures
            if others != [first]:
                names = [name.upper().replace("GIST", "Gist") for name in (first, *others)]
                return names[0], "+".join(names[1:])
        return "first", "second"
