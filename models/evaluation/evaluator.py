"""Tests a recipe or a model on labelled examples."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any

from ...core.errors import DepthactError
from ...core.events import Event, Span, intervals_match
from ...core.pipeline import detect_events
from ...core.progress import ProgressCallback, ignore_progress
from ...devices.factory import open_source
from ..data.examples import Example, ExampleReader
from ..data.labels import NO_ACTION, fold_name, match_known_name
from ..estimators.fisher import FisherCodebook
from ..executor import map_parallel
from ..extractor import fit_extractor
from ..model import Model
from ..recipes import Recipe
from ..training.trainer import TrainingOptions, train_model
from .event_metrics import EventMetrics
from .protocols import Split, split_examples

_EVENT_METRIC_FORMATS = {
    "precision": ("Event precision", "{:.3f}"),
    "recall": ("Event recall", "{:.3f}"),
    "f1": ("Event F1", "{:.3f}"),
    "false_events_per_minute": ("False events", "{:.2f} a minute"),
    "delay": ("Median delay", "{:.2f} s"),
    "edit_distance": ("Edit distance", "{:.1%}"),
}
_SAME_FILES_NOTE = "The model was trained on some of these very files."
_SAME_SUBJECTS_NOTE = "The model was trained on people whom it is tested on."
_UNKNOWN_SUBJECTS_NOTE = (
    "Some subjects are not named, so the model may have been trained on the same people."
)


@dataclass(frozen=True)
class ClipPrediction:
    """A model's prediction for one trimmed example. `group` is the group of its split."""

    example: Example
    label: str
    confidence: float
    group: str = ""

    @property
    def correct(self) -> bool:
        return self.label == self.example.label


@dataclass
class Evaluation:
    """`events` scores the untrimmed recordings, if any. `notes` state the limits of the metrics."""

    recipe: Recipe
    protocol: str | None = None
    seed: int | None = None
    predictions: list[ClipPrediction] = field(default_factory=list)
    events: EventMetrics = field(default_factory=EventMetrics)
    notes: list[str] = field(default_factory=list)

    @property
    def groups(self) -> dict[str, float]:
        """The accuracy of each group of splits."""
        names = dict.fromkeys(prediction.group for prediction in self.predictions)
        return {n: fmean(p.correct for p in self.predictions if p.group == n) for n in names}

    @property
    def accuracy(self) -> float:
        return fmean(self.groups.values())

    def get_metrics(self) -> dict[str, Any]:
        metrics = {
            "accuracy": self.accuracy,
            "correct": sum(prediction.correct for prediction in self.predictions),
            "total": len(self.predictions),
            "recipe": self.recipe.name,
            "protocol": self.protocol,
            "seed": self.seed,
            "notes": self.notes,
        }
        metrics |= {"groups": self.groups} if len(self.groups) > 1 else {}
        return metrics | (self.events.get_metrics() if self.events.seconds else {})

    def describe_metrics(self) -> list[tuple[str, str]]:
        """Return (heading, plain text) pairs for display."""
        metrics = self.get_metrics()
        rows = [("Recipe", self.recipe.name)]
        if self.protocol:
            rows.append(("Protocol", f"{self.protocol}, seed {self.seed}"))
        correct_count, total_count = metrics["correct"], metrics["total"]
        pooled = f"{correct_count / total_count:.2%} ({correct_count} of {total_count} clips)"
        if groups := metrics.get("groups"):
            rows += [(name, f"{accuracy:.2%}") for name, accuracy in groups.items()]
            rows.append(("Accuracy", f"{self.accuracy:.2%} (mean of {len(groups)} groups)"))
        rows.append(("Pooled accuracy" if groups else "Accuracy", pooled))
        for key, (heading, template) in _EVENT_METRIC_FORMATS.items():
            if metrics.get(key) is not None:
                rows.append((heading, template.format(metrics[key])))
        return rows


def evaluate_recipe(
    examples: Sequence[Example],
    recipe: Recipe,
    protocol: str,
    options: TrainingOptions | None = None,
    *,
    calibrated: bool = False,
) -> Evaluation:
    """Train and test on each split of `protocol`. `calibrated` confidences take longer."""
    options = options or TrainingOptions()
    splits = split_examples(examples, protocol)
    evaluation = Evaluation(recipe, protocol, options.seed, notes=describe_split_limits(splits))
    if options.base is not None:
        evaluation.notes.append("The codebook and negative examples come from a bundled model.")
    options = replace(options, live=True, validate=calibrated)
    for split, model in train_splits(splits, recipe, options):
        _test_split(model, split, evaluation, options.reader, options.progress)
    return evaluation


def train_splits(
    splits: Sequence[Split], recipe: Recipe, options: TrainingOptions
) -> Iterator[tuple[Split, Model]]:
    """Yield each split with its model. Splits that have the same codebook share their features.

    With `options.live`, a split that is tested on spans gets a validated, live model.
    """
    has_own_codebook = options.base is None and recipe.codebook is not None

    def select_codebook_examples(split: Split) -> Sequence[Example]:
        return (split.codebook_examples or split.training) if has_own_codebook else ()

    def fit_codebooks(examples: Sequence[Example]) -> Sequence[FisherCodebook]:
        arguments = recipe, examples, options.reader, options.seed, options.progress
        return fit_extractor(*arguments).encoders if examples else ()

    groups = [(fit_codebooks(e), list(g)) for e, g in groupby(splits, select_codebook_examples)]
    # Packed signs are small enough to keep under every codebook at once.
    is_one_pass = splits[0].codebook_examples and recipe.classifier.get_row_format().get("signs")
    cache = {} if has_own_codebook or options.feature_cache is None else options.feature_cache
    for index, (codebooks, sharing_splits) in enumerate(groups):
        if has_own_codebook and not is_one_pass:
            cache = {}
        other_codebooks = [later for later, _ in groups[index + 1 :] if is_one_pass]
        shared_options = replace(
            options, codebooks=codebooks, other_codebooks=other_codebooks, feature_cache=cache
        )
        for split in sharing_splits:
            has_spans = options.live and any(example.is_span for example in split.testing)
            split_options = replace(
                shared_options, live=has_spans, validate=has_spans or options.validate
            )
            yield split, train_model(split.training, recipe, split_options).model


def evaluate_model(
    model: Model, examples: Sequence[Example], progress: ProgressCallback = ignore_progress
) -> Evaluation:
    """Test `model` on the examples of the actions that it has."""
    evaluation = Evaluation(model.card.recipe)
    relabelled = [replace(e, label=_find_model_label(model, e)) for e in examples]
    pairs = zip(examples, relabelled, strict=True)
    untested_labels = [original.label for original, e in pairs if e.label == NO_ACTION]
    if len(untested_labels) == len(examples):
        raise DepthactError(
            f"The model knows none of this data's actions, such as {untested_labels[0]!r}. "
            f"Label the data with the model's labels: {', '.join(model.labels)}."
        )
    if unknown_labels := [label for label in untested_labels if label != NO_ACTION]:
        evaluation.notes.append(
            f"{len(unknown_labels)} examples are of actions that the model does not know, and are "
            f"excluded from the accuracy: {', '.join(dict.fromkeys(unknown_labels))}."
        )
    actions = _select_actions(relabelled)
    if any(map(model.is_trained_on, dict.fromkeys(example.path for example in actions))):
        evaluation.notes.append(_SAME_FILES_NOTE)
    else:
        people = model.card.people
        has_unknown = model.card.has_anonymous_subjects or not people
        evaluation.notes += _describe_subject_overlap(people, has_unknown, actions)
    _test_split(model, Split([], relabelled), evaluation, ExampleReader(), progress)
    return evaluation


def describe_split_limits(splits: Sequence[Split]) -> list[str]:
    """Return notes on shared subjects, and on actions that are missing from one side of a split."""
    notes: list[str] = []
    training_labels: dict[str, None] = {}
    tested_labels: set[str] = set()
    untrained_counts: Counter[str] = Counter()
    for split in splits:
        subjects = [example.subject_key for example in split.training if example.subject]
        has_unknown = len(subjects) < len(split.training)
        actions = _select_actions(split.testing)
        notes += _describe_subject_overlap(subjects, has_unknown, actions)
        labels = dict.fromkeys(example.label for example in _select_actions(split.training))
        training_labels |= labels
        tested_labels.update(example.label for example in actions)
        untrained_counts.update(e.label for e in actions if e.label not in labels)
    if untested_labels := [label for label in training_labels if label not in tested_labels]:
        notes.append(
            "These actions were not tested, because all of their clips were used for training: "
            f"{', '.join(untested_labels)}."
        )
    if untrained_counts:
        notes.append(
            f"{untrained_counts.total()} clips count as errors, because the training split has no "
            f"clip of their action: {', '.join(untrained_counts)}."
        )
    return list(dict.fromkeys(notes))


def _describe_subject_overlap(
    training_subjects: Sequence[str], has_unknown_subjects: bool, test_examples: list[Example]
) -> list[str]:
    """Return a note unless every test subject is known to be absent from the training data."""
    names = set(map(fold_name, training_subjects))
    if any(e.subject and fold_name(e.subject_key) in names for e in test_examples):
        return [_SAME_SUBJECTS_NOTE]
    if has_unknown_subjects or not all(example.subject for example in test_examples):
        return [_UNKNOWN_SUBJECTS_NOTE]
    return []


def _select_actions(examples: Sequence[Example]) -> list[Example]:
    return [example for example in examples if example.label != NO_ACTION]


def _find_model_label(model: Model, example: Example) -> str:
    label = match_known_name(example.label, model.labels)
    return label if label in model.labels else model.get_dataset_label(example.path) or NO_ACTION


def _test_split(
    model: Model,
    split: Split,
    evaluation: Evaluation,
    reader: ExampleReader,
    progress: ProgressCallback,
) -> None:
    actions = _select_actions(split.testing)
    predictions = model.classify_clips(actions, reader, progress)
    for example, (label, confidence) in zip(actions, predictions, strict=True):
        evaluation.predictions.append(ClipPrediction(example, label, confidence, split.group))
    recordings: defaultdict[Path, list[Example]] = defaultdict(list)
    for example in split.testing:
        if example.is_span:
            recordings[example.path].append(example)
    first_examples = [examples[0] for examples in recordings.values()]
    results = map_parallel(
        _detect_recording_events, first_examples, (model,), "Detecting events", progress
    )
    for (path, examples), (events, seconds) in zip(recordings.items(), results, strict=True):
        training_spans = [_to_span(e, seconds) for e in split.training if e.path == path]
        events = [e for e in events if not any(intervals_match(e, s) for s in training_spans)]
        ground_truth = [_to_span(example, seconds) for example in _select_actions(examples)]
        evaluation.events.add_stream(ground_truth, events, seconds)


def _to_span(example: Example, recording_seconds: float) -> Span:
    end = recording_seconds if example.end is None else example.end
    return Span(example.label, example.start or 0, end)


def _detect_recording_events(example: Example, model: Model) -> tuple[list[Event], float]:
    """Return the events of the example's whole recording, and its duration in seconds."""
    with open_source(example.path, replace(example.options, colour=model.needs_colour)) as source:
        assert source.times_ms is not None
        events = list(detect_events(model.create_engine(), source.read_analysis_frames()))
        return events, source.times_ms[-1] / 1000 + 1 / source.fps
