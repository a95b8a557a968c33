"""A trained model."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.detection.config import Confidences, EngineConfig, LogProbabilities
from ..core.detection.sensitivity import Sensitivity
from ..core.engine import Engine
from ..core.features.descriptors import Vector
from ..core.features.motion_stream import MotionStream, TickState
from ..core.frame import Image
from ..core.perceptron import Floats, Perceptron
from ..core.progress import ProgressCallback, ignore_progress
from ..devices.files.datasets.catalogue import identify_dataset_clip
from .card import ModelCard
from .data.examples import Example, ExampleReader, compute_clip_key
from .estimators.kelm import KelmClassifier
from .estimators.linear_proxy import LinearProxy
from .estimators.settings import Classifier
from .extractor import FeatureExtractor
from .provenance import compute_clip_id

_MAX_EXACT_CENTRES = 400  # with more, the linear proxy is faster than scoring every interval
_MIN_THRESHOLD_FRACTION = 0.2  # the proxy's error does not lift a lower confidence to the threshold
_NETWORK_WEIGHT = 0.2  # against the classifier; chosen by cross-validation on training subjects
# If the network knows every label, only its best intervals are worth the classifier's time.
_SHORTLIST_LENGTH, _MIN_ESTIMATED_OVERLAP = 3, 0.03
_POSE_SLOPE = 6.0  # of the logistic function that maps a score of -1 to 1 to a confidence


@dataclass(frozen=True, eq=False)
class Model:
    """It is immutable, so any number of engines and threads can share it.

    The classifier's classes are indices into `labels`, and class `len(labels)` is no action.
    `previews` maps labels to silhouettes, (frames, rows, columns); a label may have none.
    `pose_classifier` has the same classes, and exists if some labels are held poses.
    `trajectory_network` also scores intervals in streams, from the paths of the joints.
    """

    card: ModelCard
    extractor: FeatureExtractor
    classifier: Classifier
    previews: dict[str, Image] = field(default_factory=dict)
    pose_classifier: KelmClassifier | None = None
    trajectory_network: Perceptron | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.card.action_stats)

    @property
    def needs_colour(self) -> bool:
        return self.card.recipe.descriptor.needs_colour

    def create_engine(
        self,
        *,
        max_people: int = 1,
        actions: Sequence[str] | None = None,
        sensitivity: Sensitivity | None = None,
    ) -> Engine:
        """Create an engine for one stream. See `Engine` for the options."""
        recipe = self.card.recipe
        config = EngineConfig(
            self.card.action_stats,
            self.card.detector,
            self.extractor.create_stream,
            self.score_intervals,
            self.score_posture,
            recipe.window_ticks,
            recipe.descriptor.max_proposals,
            recipe.part,
            self.needs_colour,
        )
        return Engine(config, max_people=max_people, actions=actions, sensitivity=sensitivity)

    def score_intervals(
        self, stream: MotionStream, starts: Sequence[TickState], end: TickState, threshold: float
    ) -> LogProbabilities:
        """Return (starts, labels), with minus infinity for poses and for discarded intervals."""
        overlaps = self._estimate_overlaps(stream, starts, end)
        scores = np.full((len(starts), len(self.card.action_stats)), -np.inf)
        indices = np.arange(len(starts))
        if overlaps.shape == scores.shape:
            maxima = overlaps.max(axis=1)
            indices = np.argsort(-maxima)[:_SHORTLIST_LENGTH]
            if not len(indices := indices[maxima[indices] > _MIN_ESTIMATED_OVERLAP]):
                return scores
        starts = [starts[index] for index in indices.tolist()]
        rows = self._encode_rows([self.extractor.describe_interval(stream, x, end) for x in starts])
        if (proxy := self._proxy) is not None:
            # The intervals overlap, so only the best of them can become an event.
            estimates = self._calibrate_actions(proxy.estimate_scores(rows), overlaps[indices])
            best = self.card.detector.rank_intervals(estimates, starts, end).argmax(
                0, keepdims=True
            )
            rows, indices = rows[best], indices[best]
            scores[indices] = estimates[best]
            if math.exp(scores.max()) < _MIN_THRESHOLD_FRACTION * threshold:
                return scores
        exact_scores = self.classifier.compute_scores(rows)
        scores[indices] = self._calibrate_actions(exact_scores, overlaps[indices])
        return scores

    def score_posture(self, posture: Vector) -> LogProbabilities:
        """Return one value per label, which is minus infinity unless the label is a pose."""
        scores = np.full(len(self.labels), -np.inf)
        if (classifier := self.pose_classifier) is not None:
            # An extended model has more labels than its pose classifier was trained with.
            is_pose = [index in self._pose_indices for index in classifier.classes_.tolist()]
            own_scores = classifier.compute_scores(posture[None])[0, is_pose]
            scores[classifier.classes_[is_pose]] = -np.logaddexp(0, -_POSE_SLOPE * own_scores)
        return scores

    def predict_confidences(self, vector: Vector) -> Confidences:
        """Return each label's probability. The remainder to 1 is the probability of no action."""
        return np.exp(self._compute_log_probabilities(vector), dtype=np.float32)

    def classify_clips(
        self,
        clips: Sequence[Example],
        reader: ExampleReader | None = None,
        progress: ProgressCallback = ignore_progress,
    ) -> Iterator[tuple[str, float]]:
        """Yield the most likely label of each trimmed clip, and its confidence."""
        for vector in self.extractor.extract_vectors(clips, reader, progress):
            yield self.predict_label(vector)

    def predict_label(self, vector: Vector) -> tuple[str, float]:
        log_probabilities = self._compute_log_probabilities(vector)
        return self.labels[log_probabilities.argmax()], float(np.exp(log_probabilities.max()))

    def is_trained_on(self, path: Path) -> bool:
        """Return whether `path` is a training clip. Models from version 0.1.0 list clip keys."""
        clips = self.card.clips
        return compute_clip_key(path) in clips or compute_clip_id(path) in clips

    def get_dataset_label(self, path: Path) -> str | None:
        """Return this model's label for the action in a public data set's clip."""
        entry = identify_dataset_clip(path)
        label = self.card.actions.get(f"{entry.dataset} {entry.action}") if entry else None
        return label if label in self.card.action_stats else None

    @cached_property
    def _proxy(self) -> LinearProxy | None:
        classifier = self.classifier
        is_costly = len(classifier.examples_) > _MAX_EXACT_CENTRES
        if is_costly and isinstance(classifier, KelmClassifier) and classifier.metric == "hamming":
            return LinearProxy(classifier)
        return None

    @cached_property
    def _pose_indices(self) -> list[int]:
        return [self.labels.index(pose) for pose in self.card.detector.poses]

    def _encode_rows(self, vectors: Sequence[Vector]) -> NDArray[Any]:
        return np.array([self.card.recipe.classifier.encode_row(vector) for vector in vectors])

    def _compute_log_probabilities(self, vector: Vector) -> LogProbabilities:
        scores = score_all_classes(
            self.classifier, self._encode_rows([vector]), len(self.labels) + 1
        )
        return np.asarray(self.card.calibration.compute_log_probabilities(scores)[0, :-1])

    def _estimate_overlaps(
        self, stream: MotionStream, starts: Sequence[TickState], end: TickState
    ) -> Floats:
        """Return a column for each label that the trajectory network knows, which come first."""
        if (network := self.trajectory_network) is None:
            return np.empty((len(starts), 0), np.float32)
        logits = network.compute_logits(stream.describe_joint_paths(starts, end))
        return np.asarray(np.exp(logits - np.logaddexp.reduce(logits, 1, keepdims=True))[:, :-1])

    def _calibrate_actions(self, scores: NDArray[np.float64], overlaps: Floats) -> LogProbabilities:
        """Blend the classifier's `scores` with the trajectory network's `overlaps`."""
        scores = expand_scores(self.classifier, scores, len(self.card.action_stats) + 1)
        known = scores[:, : overlaps.shape[1]]
        known[:] = (1 - _NETWORK_WEIGHT) * known + _NETWORK_WEIGHT * (2 * overlaps - 1)
        log_probabilities = self.card.calibration.compute_log_probabilities(scores)[:, :-1]
        # A pose is detected while it is held, and not from the movement into and out of it.
        log_probabilities[:, self._pose_indices] = -np.inf
        return log_probabilities


def score_all_classes(
    classifier: Classifier, rows: NDArray[Any], class_count: int
) -> NDArray[np.float64]:
    """Return (samples, `class_count`), with minus infinity for a class absent from training."""
    return expand_scores(classifier, classifier.compute_scores(rows), class_count)


def expand_scores(
    classifier: Classifier, scores: NDArray[np.float64], class_count: int
) -> NDArray[np.float64]:
    expanded = np.full((len(scores), class_count), -np.inf)
    expanded[:, classifier.classes_] = scores
    return expanded
