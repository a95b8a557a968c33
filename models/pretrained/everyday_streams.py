"""Plans and encodes the training streams of `everyday`: real depth clips and rendered motion."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ...core.clock import time_to_tick
from ...core.detection.pose_detector import is_holding_still
from ...core.features.motion_stream import MotionStream
from ..data.examples import Example, ExampleReader
from ..data.labels import NO_ACTION
from ..extractor import FeatureExtractor
from ..training.augmentation import augment_clip, sample_perturbation
from ..training.example_features import mirror_label
from ..training.streams import (
    LabelledStream,
    StreamRows,
    encode_stream,
    join_streams,
    label_clip,
    label_proposals,
    sample_rows,
)
from ..training.trajectory_network import JointStream
from .capture_streams import (
    build_performance,
    label_poses,
    render_performance,
    sample_build,
    sample_view,
)
from .motion_capture import CaptureSpan
from .sensor_variation import vary_sensor
from .synthetic_gestures import generate_spans

_ITEMS_PER_STREAM = 6
# How often a label is played: a factor on the square root of its span count, and a maximum.
_ACTION_PLAYS, _NEGATIVE_PLAYS = (21, 260), (5, 70)
_DAILY_DATASETS, _DAILY_FACTOR = ("smartfall", "msrdaily"), 1.5
# Idling comes in a few long spans, and picking something up is the nearest negative of a fall.
_FIXED_PLAYS = {"idle_genuine": 60, "idle_acted": 60, "pick_up_object": 130}
_SYNTHETIC_PLAYS = 110
_REAL_ACTION_PLAYS, _REAL_NEGATIVE_PLAYS = 190, 4  # per label, and per clip
# What an action looks like when it is played backwards, if that is a natural action too.
_REVERSED_LABELS = {
    "swipe-left": "swipe-right",
    "swipe-right": "swipe-left",
    **{label: label for label in ("wave", "draw-circle", "push", "jump")},
}
_MAX_PLAYS_PER_CLIP = 15
_REPEAT_PROBABILITY = 0.15
_RENDERED_PERTURBATION = 0.4  # the renderer varies the viewpoint and the body itself
_POSTURE_INTERVAL_TICKS = 4
_ARMS_DOWN_LABELS = (
    "swipe-left",
    "swipe-right",
    "clap",
    "push",
    "cross-arms",
    "bend",
    "squat",
    "jog",
    "sit-down",
    "stand-up",
)


@dataclass(frozen=True, eq=False)
class StreamPlan:
    """The real clips or the motion capture spans of one stream."""

    seed: int
    examples: Sequence[Example] = ()
    spans: Sequence[CaptureSpan] = ()


@dataclass(frozen=True, eq=False)
class EncodedStream:
    """The training data of the classifier, the trajectory network and the pose classifier."""

    actions: StreamRows
    joints: JointStream
    postures: NDArray[np.float32]
    posture_labels: NDArray[np.str_]


def plan_streams(
    examples: Sequence[Example], spans: Sequence[CaptureSpan], seed: int, scale: float = 1.0
) -> list[StreamPlan]:
    """Return streams in which rare labels are played more often per span than common ones."""
    rng = np.random.default_rng(seed)
    plans = [StreamPlan(0, examples=group) for group in _plan_real_streams(examples, rng, scale)]
    plans += [StreamPlan(0, spans=group) for group in _plan_rendered_streams(spans, rng, scale)]
    return [replace(plans[i], seed=int(rng.integers(2**31))) for i in rng.permutation(len(plans))]


def build_stream(
    plan: StreamPlan, extractor: FeatureExtractor, reader: ExampleReader, rng: Generator
) -> tuple[LabelledStream, NDArray[np.str_] | None]:
    """Return the plan's observations, and each tick's pose if the stream is rendered."""
    if plan.spans:
        performance = build_performance(plan.spans, rng, sample_build(rng))
        return render_performance(performance, sample_view(rng)), label_poses(
            performance.transforms
        )
    parts = []
    for example in plan.examples:
        clip = reader.read_observations(example, extractor.recipe)
        is_sustained = example.label in extractor.detector.sustained
        parts.append(label_clip(augment_clip(clip, rng, is_sustained=is_sustained), example.label))
    return vary_sensor(join_streams(parts, rng), rng), None


def encode_plan(
    plan: StreamPlan, extractor: FeatureExtractor, reader: ExampleReader, labels: Sequence[str]
) -> EncodedStream:
    rng = np.random.default_rng(plan.seed)
    labelled, poses = build_stream(plan, extractor, reader, rng)
    mirrored = rng.random() < 0.5
    strength = _RENDERED_PERTURBATION if plan.spans else 1.0
    stream = encode_stream(labelled, extractor, sample_perturbation(rng, mirrored, strength))
    spans = [
        replace(span, label=mirror_label(span.label, labels)) if mirrored else span
        for span in labelled.spans
    ]
    actions = sample_rows(stream, spans, extractor, rng)
    proposals = label_proposals(stream, spans, extractor)
    joints = JointStream(
        np.array([state.joints for state in stream.states]),
        np.array([state.motion for state in stream.states], float),
        proposals.rows,
        proposals.labels,
        proposals.qualities,
    )
    return EncodedStream(actions, joints, *_sample_postures(stream, labelled, poses, rng))


def _sample_postures(
    stream: MotionStream, labelled: LabelledStream, poses: NDArray[np.str_] | None, rng: Generator
) -> tuple[NDArray[np.float32], NDArray[np.str_]]:
    """Real clips have no joints, so only those in which no arm is raised give postures."""
    states = list(stream.states)
    postures, labels = [states[0].posture], [""]
    for state in states[1::_POSTURE_INTERVAL_TICKS]:
        seconds = state.time_ms / 1000
        if poses is not None:
            label = poses[min(time_to_tick(state.time_ms), len(poses) - 1)]
        elif any(
            s.label in _ARMS_DOWN_LABELS and s.start <= seconds <= s.end for s in labelled.spans
        ):
            label = NO_ACTION
        else:
            continue
        if label != NO_ACTION or rng.random() < (
            0.3 if is_holding_still(states, state.tick) else 0.15
        ):
            postures.append(state.posture)
            labels.append(label)
    is_labelled = np.array(labels) != ""
    return np.array(postures)[is_labelled], np.array(labels)[is_labelled]


def _plan_real_streams(
    examples: Sequence[Example], rng: Generator, scale: float
) -> list[list[Example]]:
    by_label, by_subject = defaultdict(list), defaultdict(list)
    for example in examples:
        by_label[example.label].append(example)
    for label, group in by_label.items():
        count = (
            _REAL_NEGATIVE_PLAYS * len(group)
            if label == NO_ACTION
            else min(_REAL_ACTION_PLAYS, _MAX_PLAYS_PER_CLIP * len(group))
        )
        for index in np.resize(rng.permutation(len(group)), round(scale * count)):
            by_subject[group[index].subject_key].append(group[index])
    return [stream for group in by_subject.values() for stream in _split_shuffled(group, rng)]


def _plan_rendered_streams(
    spans: Sequence[CaptureSpan], rng: Generator, scale: float
) -> list[list[CaptureSpan]]:
    groups: dict[tuple[str, str], list[CaptureSpan]] = defaultdict(list)
    reversed_spans = [
        span.to_reversed(_REVERSED_LABELS[span.label])
        for span in spans[::2]
        if span.label in _REVERSED_LABELS
    ]
    for span in (*spans, *reversed_spans):
        if span.label is not None:
            groups[span.label, span.source_label if span.label == NO_ACTION else ""].append(span)
    plays = []
    for (label, source_label), group in groups.items():
        factor, max_count = _NEGATIVE_PLAYS if label == NO_ACTION else _ACTION_PLAYS
        count = min(factor * len(group) ** 0.5, max_count)
        if label == NO_ACTION and group[0].dataset in _DAILY_DATASETS:
            count *= _DAILY_FACTOR
        count = _FIXED_PLAYS.get(source_label, count)
        _, datasets, sizes = np.unique(
            [s.dataset for s in group], return_inverse=True, return_counts=True
        )
        weights = sizes[datasets] ** -0.5  # so that a large data set does not hide a small one
        plays += [
            group[i]
            for i in rng.choice(len(group), round(scale * count), p=weights / weights.sum())
        ]
    plays += generate_spans(spans, round(scale * _SYNTHETIC_PLAYS), rng)
    streams = []
    for shuffled in _split_shuffled(plays, rng):
        stream = []
        for span in shuffled:
            stream.append(span)
            # After a cut, the anchor does not know the stature of someone who is seated.
            if span.label == "sit-down" and (standing := groups.get(("stand-up", ""))):
                stream.append(standing[rng.integers(len(standing))])
            elif span.label != NO_ACTION and rng.random() < _REPEAT_PROBABILITY:
                stream.append(span)
        streams.append(stream)
    return streams


def _split_shuffled(items: list, rng: Generator) -> list[list]:
    shuffled = [items[index] for index in rng.permutation(len(items))]
    return [shuffled[i : i + _ITEMS_PER_STREAM] for i in range(0, len(shuffled), _ITEMS_PER_STREAM)]
