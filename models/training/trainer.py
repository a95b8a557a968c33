"""Trains a model from examples."""

import math
import statistics
from collections.abc import Collection, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...core.detection.config import CLASSIFIER_LENGTH_BONUS, ActionStats, DetectorSettings
from ...core.errors import DepthactError
from ...core.progress import ProgressCallback, ignore_progress
from ...devices.files.datasets.catalogue import identify_dataset_clip
from ..card import ModelCard
from ..data.datasets import DATASET_CREDITS
from ..data.examples import NO_ACTION, Example, ExampleReader
from ..estimators.calibration import Calibration
from ..estimators.fisher import FisherCodebook
from ..estimators.kelm import FITTING_STAGE
from ..estimators.settings import MAX_KEPT_EXAMPLES, KelmSettings
from ..executor import map_parallel
from ..extractor import FeatureExtractor, fit_extractor
from ..model import Model
from ..provenance import compute_clip_id
from ..recipes import Recipe
from .example_features import (
    MAX_WINDOW_SECONDS,
    ExampleFeatures,
    fit_window,
    mirror_label,
)
from .poses import train_poses
from .shared_features import compute_shared_features
from .training_set import TrainingSet, build_training_set, select_base_rows
from .validation import assign_folds, cross_validate, fit_classifier

MAX_EXAMPLES = 100_000
MAX_LABELS = 1000
_MIN_SEGMENT_OVERLAP = 0.6
# A base has many negatives, which lower the scores of a few takes and of unknown movements alike.
_MIN_OVERLAP, _MIN_OVERLAP_WITHOUT_BASE = 0.24, 0.33
_REGRESSOR_LENGTH_BONUS = 2.0  # a few takes teach the difference from a part only weakly
_MAX_ADDED_CENTRES = 2000  # the rows of about 30 takes
_MIN_SAMPLES_FOR_PROCESSES = 1500  # about ten seconds of computation
_MIN_ROWS_PER_ACTION = 24  # with fewer, each example gets more augmented samples


@dataclass(frozen=True)
class TrainingOptions:
    """Training options that are not part of the recipe.

    A `live` model learns from streams, with imprecise boundaries and a no-action class, which a
    model for trimmed clips does not need. `sustained` names actions with no fixed duration, and
    `poses` names held poses. A `base` model provides its codebook and negative examples, and with
    `extend` also its actions. Without a base, `codebooks` are fitted unless they are given.
    `feature_cache` keeps features between runs. Unless the model is `live`, it also receives the
    features under `other_codebooks`, which costs half as much as computing them in a later run.
    """

    seed: int = 0
    live: bool = True
    validate: bool = True
    sustained: Collection[str] = ()
    poses: Collection[str] = ()
    base: Model | None = None
    extend: bool = False
    codebooks: Sequence[FisherCodebook] = ()
    other_codebooks: Sequence[Sequence[FisherCodebook]] = ()
    feature_cache: MutableMapping[object, ExampleFeatures] | None = None
    reader: ExampleReader = field(default_factory=lambda: ExampleReader(use_cache=True))
    progress: ProgressCallback = ignore_progress


@dataclass(frozen=True, eq=False)
class TrainingResult:
    """`held_out_predictions` has each example's cross-validated label, or None if untested."""

    model: Model
    held_out_predictions: list[str | None]


def train_model(
    examples: Sequence[Example], recipe: Recipe, options: TrainingOptions | None = None
) -> TrainingResult:
    options = options or TrainingOptions()
    base = options.base
    inherited = dict(base.card.action_stats) if base and options.extend else {}
    labels = [
        *dict.fromkeys(
            [*inherited, *(example.label for example in examples if example.label != NO_ACTION)]
        )
    ]
    _check_size(examples, labels)
    extractor = _build_extractor(examples, recipe, labels, options)
    example_features = _compute_features(examples, extractor, options, len(labels) - len(inherited))
    training_set = build_training_set(examples, example_features, labels, assign_folds(examples)[1])
    settings = recipe.classifier
    if base is not None:
        base_rows = select_base_rows(base, training_set, labels, options.extend)
        training_set = _interleave_rows(training_set, base_rows)
        if inherited:
            # Every row of the base must remain a kernel centre, or its actions would get worse.
            max_examples = min(len(base_rows.rows) + _MAX_ADDED_CENTRES, MAX_KEPT_EXAMPLES)
            settings = settings.model_copy(update={"max_examples": max_examples})
    options.progress(FITTING_STAGE, 0, 1)
    classifier = fit_classifier(
        settings, training_set, will_validate=options.validate, progress=options.progress
    )
    pose_classifier = train_poses(
        examples, example_features, labels, extractor.detector.poses, base, options.extend
    )
    options.progress(FITTING_STAGE, 1, 1)
    fitted, validation = settings.default_calibration, None
    predictions: list[str | None] = [None] * len(examples)
    if options.validate:
        fitted, validation, predictions = cross_validate(
            examples,
            training_set,
            labels,
            settings,
            fitted,
            options.progress,
            classifier=classifier,
        )
    if options.live:
        extractor = _widen_window(extractor, examples, example_features)
    card = ModelCard(
        recipe=extractor.recipe,
        action_stats=inherited
        | _compute_action_stats(examples, example_features, labels, recipe.either_hand),
        calibration=_select_calibration(fitted, examples, recipe, options),
        detector=extractor.detector,
        validation=validation,
        **collect_provenance(examples, base),
    )
    # Images from public data sets may not be redistributed.
    pairs = reversed(list(zip(examples, example_features, strict=True)))
    previews = {
        example.label: features.preview
        for example, features in pairs
        if example.label in labels and not identify_dataset_clip(example.path)
    }
    previews = (base.previews if base and inherited else {}) | previews
    network = base.trajectory_network if base and inherited else None
    model = Model(card, extractor, classifier, previews, pose_classifier, network)
    return TrainingResult(model, predictions)


def has_same_features(first: Recipe, second: Recipe) -> bool:
    """Return whether a model of one recipe can reuse the stored examples of the other."""
    is_same = all(
        getattr(first, name) == getattr(second, name)
        for name in ("descriptor", "codebook", "part", "dmm")
    )
    return is_same and first.classifier.get_row_format() == second.classifier.get_row_format()


def create_detector_settings(recipe: Recipe) -> DetectorSettings:
    """Return the settings of a model that is trained on streams."""
    # Posture hashes are meaningful as sign bits only.
    uses_postures = isinstance(recipe.classifier, KelmSettings) and recipe.classifier.signs
    return DetectorSettings(
        is_stream_trained=True,
        min_segment_overlap=_MIN_SEGMENT_OVERLAP,
        uses_postures=uses_postures,
        length_bonus=_REGRESSOR_LENGTH_BONUS
        if recipe.classifier.is_regressor
        else CLASSIFIER_LENGTH_BONUS,
    )


def _build_extractor(
    examples: Sequence[Example], recipe: Recipe, labels: list[str], options: TrainingOptions
) -> FeatureExtractor:
    sustained, poses = set(options.sustained), set(options.poses)
    if both := sustained & poses:
        raise DepthactError(f"{min(both)!r} cannot be both a sustained action and a held pose.")
    if (base := options.base) is None:
        arguments = recipe, examples, options.reader, options.seed, options.progress
        encoders = options.codebooks or fit_extractor(*arguments).encoders
        detector = (
            create_detector_settings(recipe)
            if options.live
            else DetectorSettings(length_bonus=CLASSIFIER_LENGTH_BONUS)
        )
    elif has_same_features(recipe, base.card.recipe):
        encoders, detector = base.extractor.encoders, base.card.detector
        if not options.extend:
            length_bonus = create_detector_settings(recipe).length_bonus
            detector = detector.model_copy(update={"length_bonus": length_bonus})
        else:
            sustained, poses = sustained | set(detector.sustained), poses | set(detector.poses)
    else:
        raise DepthactError(
            f"The base model has other features than this {recipe.name} recipe. Use its own "
            f"recipe, {base.card.recipe.name}, with its parameters, or train without a base."
        )
    kinds = {
        "sustained": tuple(label for label in labels if label in sustained),
        "poses": tuple(label for label in labels if label in poses),
    }
    return FeatureExtractor(recipe, encoders, detector.model_copy(update=kinds))


def _select_calibration(
    fitted: Calibration, examples: Sequence[Example], recipe: Recipe, options: TrainingOptions
) -> Calibration:
    """A fit on held-out rows does not suit a regressor, whose events are maxima of many rows."""
    if options.base is not None and options.extend:
        return options.base.card.calibration
    has_negatives = options.base is not None or any(e.label == NO_ACTION for e in examples)
    if options.live and recipe.classifier.is_regressor:
        return Calibration.from_overlap(_MIN_OVERLAP if options.base else _MIN_OVERLAP_WITHOUT_BASE)
    return fitted if has_negatives else fitted.adjust_for_missing_negatives()


def _widen_window(
    extractor: FeatureExtractor,
    examples: Sequence[Example],
    example_features: Sequence[ExampleFeatures],
) -> FeatureExtractor:
    """Make the window hold a slow performance of each action, or else mark that as sustained."""
    durations: dict[str, list[float]] = {}
    for example, features in zip(examples, example_features, strict=True):
        if example.label not in (
            NO_ACTION,
            *extractor.detector.sustained,
            *extractor.detector.poses,
        ):
            durations.setdefault(example.label, []).append(float(features.duration_seconds))
    typical = {label: statistics.median(values) for label, values in durations.items()}
    too_long = [label for label, seconds in typical.items() if seconds > MAX_WINDOW_SECONDS]
    extractor = fit_window(
        extractor, max((s for x, s in typical.items() if x not in too_long), default=0)
    )
    sustained = (*extractor.detector.sustained, *too_long)
    return replace(
        extractor, detector=extractor.detector.model_copy(update={"sustained": sustained})
    )


def _interleave_rows(own_rows: TrainingSet, base_rows: TrainingSet) -> TrainingSet:
    """A classifier with a row limit keeps the earliest rows, which must include the base's."""
    return own_rows[:_MAX_ADDED_CENTRES] + base_rows + own_rows[_MAX_ADDED_CENTRES:]


def _check_size(examples: Sequence[Example], labels: Sequence[str]) -> None:
    if not examples or not labels:
        raise DepthactError("There is no example of an action to learn. Label at least one.")
    if len(examples) > MAX_EXAMPLES or len(labels) > MAX_LABELS:
        raise DepthactError(
            f"There are {len(examples):,} examples of {len(labels):,} actions. The limits are "
            f"{MAX_EXAMPLES:,} and {MAX_LABELS:,}. Train on a part of them."
        )


def _compute_features(
    examples: Sequence[Example],
    extractor: FeatureExtractor,
    options: TrainingOptions,
    new_label_count: int,
) -> list[ExampleFeatures]:
    recipe = extractor.recipe
    takes_per_label = max(len(examples) / max(new_label_count, 1), 1)
    # A power of two, so that adding one take rarely invalidates the feature cache.
    factor = 2 ** math.ceil(
        math.log2(_MIN_ROWS_PER_ACTION / (takes_per_label * (recipe.variants + 1)))
    )
    if recipe.variants and factor > 1:
        recipe = recipe.model_copy(update={"variants": (recipe.variants + 1) * factor - 1})
        extractor = replace(extractor, recipe=recipe)
    cache = {} if options.feature_cache is None else options.feature_cache
    other_codebooks = () if options.live else options.other_codebooks
    extractors = [extractor, *(replace(extractor, encoders=e) for e in other_codebooks)]
    contexts = [(x.compute_fingerprint(), options.seed, options.live) for x in extractors]

    def build_cache_key(example: Example, context: object = contexts[0]) -> object:
        unlabelled = replace(example, label="", subject="")
        return context, unlabelled, example.label in extractor.detector.sustained

    missing = [example for example in examples if build_cache_key(example) not in cache]
    tasks = [(e, options.reader.create_task_reader(e, recipe)) for e in missing]
    use_processes = len(missing) * (recipe.variants + 1) >= _MIN_SAMPLES_FOR_PROCESSES
    computed = map_parallel(
        compute_shared_features,
        tasks,
        (extractors, options.seed, options.live),
        "Describing examples",
        options.progress,
        use_processes=use_processes,
    )
    for example, results in zip(missing, computed, strict=True):
        for context, features in zip(contexts, results, strict=True):
            cache[build_cache_key(example, context)] = features
    return [cache[build_cache_key(example)] for example in examples]


def _compute_action_stats(
    examples: Sequence[Example],
    example_features: Sequence[ExampleFeatures],
    labels: list[str],
    either_hand: bool,
) -> dict[str, ActionStats]:
    measurements: dict[str, list[tuple[float, float]]] = {label: [] for label in labels}
    for example, features in zip(examples, example_features, strict=True):
        mirror = mirror_label(example.label, labels) if either_hand else example.label
        for label in {example.label, mirror} - {NO_ACTION}:
            measurements[label].append((features.total_motion, features.travel_mm))
    return {
        label: ActionStats(
            total_motion=float(np.quantile([motion for motion, _ in values], 0.1)),
            travel_mm=float(np.quantile([travel_mm for _, travel_mm in values], 0.8)),
        )
        for label, values in measurements.items()
        if values
    }


def collect_provenance(examples: Sequence[Example], base: Model | None) -> dict[str, Any]:
    entries = [
        (entry, example.label)
        for example in examples
        if (entry := identify_dataset_clip(example.path))
    ]
    own_values = {
        "clips": [
            compute_clip_id(path) for path in dict.fromkeys(example.path for example in examples)
        ],
        "people": [example.subject_key for example in examples if example.subject],
        "credits": [DATASET_CREDITS[entry.dataset] for entry, _ in entries],
    }
    values: dict[str, Any] = {
        name: tuple(dict.fromkeys([*values, *(getattr(base.card, name) if base else ())]))
        for name, values in own_values.items()
    }
    actions = {f"{entry.dataset} {entry.action}": label for entry, label in entries if entry.action}
    return values | {"actions": (base.card.actions if base else {}) | actions}
