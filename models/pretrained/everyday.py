"""Trains a model of everyday actions on real depth clips and rendered motion together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.detection.config import ActionStats, DetectorSettings
from ...core.features.descriptors import Rows
from ...core.progress import ProgressCallback, ignore_progress
from ..card import ModelCard
from ..data.examples import Example, ExampleReader
from ..data.labels import NO_ACTION
from ..estimators.calibration import Calibration
from ..estimators.kelm import KelmClassifier
from ..executor import map_parallel
from ..extractor import FeatureExtractor, fit_codebooks, sample_patches
from ..model import Model
from ..recipes import Recipe
from ..training.poses import fit_pose_classifier
from ..training.trainer import collect_provenance, create_detector_settings
from ..training.training_set import NO_FOLD, TrainingSet
from ..training.trajectory_network import fit_trajectory_network
from ..training.validation import assign_folds, cross_validate, fit_classifier
from .everyday_streams import EncodedStream, StreamPlan, build_stream, encode_plan, plan_streams
from .motion_capture import CAPTURE_CREDITS, CaptureSpan

POSES = ("t-pose", "arms-up", "hand-up")
SUSTAINED_ACTIONS = ("wave", "two-hand-wave", "clap", "boxing", "jog")

_CODEBOOK_STREAMS, _CODEBOOK_TICKS, _CODEBOOK_ROWS_PER_STREAM = 110, 150, 400
_VALIDATION_ROWS = 6000
# The classifier has learnt what too little motion looks like, so only travel has a limit.
_TRAVEL_MM = {"fall": 1000, "jump": 700, "sit-down": 500, "stand-up": 500}
# A label with few or varied performers scores less on unseen subjects. Each gain is the median
# label's lower quartile score over this label's, to the power of 0.7, in four-fold cross-validation
# on the training subjects, rounded and limited to 0.85-1.35. Mirrored labels share one gain.
_GAINS = {
    "wave": 1.35,
    "two-hand-wave": 1.25,
    "clap": 1.3,
    "swipe-left": 1.1,
    "swipe-right": 1.1,
    "push": 1.2,
    "throw": 0.85,
    "boxing": 0.95,
    "draw-circle": 1.15,
    "bend": 0.85,
    "squat": 0.85,
    "jog": 0.9,
    "forward-kick": 0.9,
    "side-kick": 0.9,
    "jump": 1.25,
    "jumping-jack": 0.85,
    "sit-down": 0.85,
    "fall": 0.9,
}
# This reduces the events on unknown movements. A higher threshold would also apply to the actions
# that extend the model, which score less, because they are taught from a few takes.
_COMMON_GAIN = 0.86


def train_everyday(
    examples: Sequence[Example],
    spans: Sequence[CaptureSpan],
    labels: Sequence[str],
    recipe: Recipe,
    calibration: Calibration | None,
    *,
    scale: float = 1.0,
    seed: int = 0,
    validate: bool = True,
    progress: ProgressCallback = ignore_progress,
) -> Model:
    """Examples and spans whose label is not among `labels` are negatives.

    `scale` is a factor on the length of the training streams. If `calibration` is None, it is
    fitted in cross-validation on the subjects of `examples`.
    """
    labels = list(labels)
    examples = [e if e.label in labels else replace(e, label=NO_ACTION) for e in examples]
    spans = [s if s.label in (*labels, None) else replace(s, label=NO_ACTION) for s in spans]
    plans = plan_streams(examples, spans, seed, scale)
    kinds: dict[str, object] = {"sustained": SUSTAINED_ACTIONS, "poses": POSES}
    if recipe.classifier.is_regressor:
        kinds["length_bonus"] = (
            0  # this much data teaches the difference between a part and a whole
        )
    detector = create_detector_settings(recipe).model_copy(update=kinds)
    extractor = _fit_extractor(plans, recipe, detector, seed, progress)
    arguments = extractor, ExampleReader(), labels
    streams = list(
        map_parallel(
            encode_plan, plans, arguments, "Encoding streams", progress, use_processes=True
        )
    )
    subject_folds = dict(
        zip((e.subject_key for e in examples), assign_folds(examples)[1], strict=True)
    )
    folds = [subject_folds[p.examples[0].subject_key] if p.examples else NO_FOLD for p in plans]
    training_set = _build_training_set(streams, folds, labels, seed)
    validation, prior = None, recipe.classifier.default_calibration
    if validate:
        # One data set's skeletons show the subjects of its depth clips, who must be held out.
        kept = [i for i, p in enumerate(plans) if all(s.dataset != "utd_mhad" for s in p.spans)]
        validation_set = _describe_examples(examples, extractor, labels, progress)
        validation_set += _build_training_set(
            [streams[i] for i in kept], [folds[i] for i in kept], labels, seed
        )
        prior, validation, _ = cross_validate(
            examples, validation_set, labels, recipe.classifier, prior, progress, _VALIDATION_ROWS
        )
    progress("Fitting the classifier", 0, 1)
    classifier = fit_classifier(recipe.classifier, training_set)
    network = None
    if recipe.classifier.is_regressor:
        network = fit_trajectory_network([stream.joints for stream in streams], labels, seed)
    gains = tuple(_COMMON_GAIN * _GAINS.get(label, 1.0) for label in labels)
    provenance = collect_provenance(examples, None)
    credits = [*provenance["credits"], *(CAPTURE_CREDITS[span.dataset] for span in spans)]
    provenance["credits"] = tuple(dict.fromkeys(credits))
    card = ModelCard(
        recipe=recipe,
        action_stats={
            label: ActionStats(total_motion=0, travel_mm=_TRAVEL_MM.get(label, 0))
            for label in labels
        },
        calibration=calibration.model_copy(update={"gains": gains}) if calibration else prior,
        detector=detector,
        validation=validation,
        **provenance,
    )
    return Model(card, extractor, classifier, {}, _fit_poses(streams, labels, seed), network)


def _fit_extractor(
    plans: Sequence[StreamPlan],
    recipe: Recipe,
    detector: DetectorSettings,
    seed: int,
    progress: ProgressCallback,
) -> FeatureExtractor:
    extractor = FeatureExtractor(recipe, (), detector)
    if recipe.codebook is None:
        return extractor
    sample = plans[:_CODEBOOK_STREAMS]
    patches = map_parallel(_sample_plan_patches, sample, (extractor,), "Sampling patches", progress)
    return replace(fit_codebooks(recipe, list(patches), seed, progress), detector=detector)


def _sample_plan_patches(plan: StreamPlan, extractor: FeatureExtractor) -> list[Rows]:
    rng = np.random.default_rng(plan.seed)
    first_items = replace(plan, examples=plan.examples[:1], spans=plan.spans[:2])
    labelled, _ = build_stream(first_items, extractor, ExampleReader(), rng)
    clip = labelled.observations[:_CODEBOOK_TICKS]
    return sample_patches(clip, extractor.recipe, _CODEBOOK_ROWS_PER_STREAM, plan.seed)


def _build_training_set(
    streams: Sequence[EncodedStream], folds: Sequence[int], labels: list[str], seed: int
) -> TrainingSet:
    actions = [stream.actions for stream in streams]
    row_labels = np.concatenate([rows.labels for rows in actions])
    training_set = TrainingSet.from_qualities(
        np.concatenate([rows.rows for rows in actions if len(rows.rows)]),
        _index_labels(row_labels.tolist(), labels),
        np.concatenate([rows.qualities for rows in actions]),
        len(labels),
        np.repeat(folds, [len(rows.rows) for rows in actions]),
        np.full(len(row_labels), -1),
    )
    return training_set[np.random.default_rng(seed).permutation(len(row_labels))]


def _describe_examples(
    examples: Sequence[Example],
    extractor: FeatureExtractor,
    labels: list[str],
    progress: ProgressCallback,
) -> TrainingSet:
    vectors = extractor.extract_vectors(examples, progress=progress)
    return TrainingSet.from_qualities(
        np.array([extractor.recipe.classifier.encode_row(vector) for vector in vectors]),
        _index_labels([example.label for example in examples], labels),
        np.ones(len(examples), np.float32),
        len(labels),
        assign_folds(examples)[1],
        np.arange(len(examples)),
    )


def _fit_poses(streams: Sequence[EncodedStream], labels: list[str], seed: int) -> KelmClassifier:
    postures = np.concatenate([stream.postures for stream in streams])
    classes = _index_labels([x for stream in streams for x in stream.posture_labels], labels)
    order = np.random.default_rng(seed).permutation(len(classes))
    return fit_pose_classifier(postures[order], classes[order])


def _index_labels(names: Sequence[str], labels: list[str]) -> np.ndarray:
    indices = {label: index for index, label in enumerate([*labels, NO_ACTION])}
    return np.array([indices[name] for name in names], np.intp)
