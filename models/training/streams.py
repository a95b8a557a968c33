"""Training rows from labelled streams: the detector's proposals, and how well they fit a span."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ...core.clock import RATE_HZ, tick_to_time_ms, time_to_tick
from ...core.detection.proposals import IntervalGenerator
from ...core.events import Span
from ...core.features.body_frame import Perturbation
from ...core.features.motion_stream import MotionStream, TickState, trim_to_motion
from ...core.features.motion_window import count_ticks
from ...core.tracking.frame_sampler import TimedObservation
from ..data.labels import NO_ACTION
from ..extractor import FeatureExtractor

REST_TICKS = (0, 0, 0, 2, 5, 15)  # between two clips of a training stream
_MIN_IOU, _FULL_IOU = 0.5, 0.9  # an interval's quality rises from 0 to 1 between these
_SUSTAINED_TICKS = 28  # this much of a sustained action is a complete example of it
# Rows per span, by IoU: good fits, partial fits, and fragments that are the hardest negatives.
_IOU_BANDS = ((0.85, 1.01, 2), (0.62, 0.85, 2), (0.3, 0.62, 3))
_TICKS_PER_NEGATIVE = 8

Interval = tuple[TickState, TickState]


@dataclass(frozen=True, eq=False)
class LabelledStream:
    """Observations of one person. Everything outside `spans` is no action.

    A span that is labelled as no action marks a whole movement, which is a hard negative.
    `cuts` holds the times in milliseconds at which another recording begins.
    """

    observations: Sequence[TimedObservation]
    spans: Sequence[Span]
    cuts: frozenset[int] = frozenset()


@dataclass(frozen=True, eq=False)
class StreamRows:
    """Classifier rows with their labels, and `qualities` from 0 (no action) to 1 (an exact fit)."""

    rows: NDArray[Any]
    labels: NDArray[np.str_]
    qualities: NDArray[np.float32]


def join_streams(parts: Sequence[LabelledStream], rng: Generator) -> LabelledStream:
    """Play `parts` one after another, with rests of 0 to 1 s in each one's last posture."""
    observations: list[TimedObservation] = []
    spans, cuts, next_tick = [], set(), 0
    for part in parts:
        start_ms = tick_to_time_ms(next_tick)
        delay_ms = start_ms - part.observations[0].time_ms
        cuts.add(start_ms)
        observations += [
            TimedObservation(t.time_ms + delay_ms, t.observation) for t in part.observations
        ]
        spans += [
            Span(s.label, s.start + delay_ms / 1000, s.end + delay_ms / 1000) for s in part.spans
        ]
        last = observations[-1]
        next_tick = time_to_tick(last.time_ms) + 1
        for _ in range(rng.choice(REST_TICKS)):
            observations.append(TimedObservation(tick_to_time_ms(next_tick), last.observation))
            next_tick += 1
    return LabelledStream(observations, spans, frozenset(cuts))


def label_clip(clip: Sequence[TimedObservation], label: str) -> LabelledStream:
    """Return a trimmed clip as a stream with one span."""
    return LabelledStream(clip, [Span(label, clip[0].time_ms / 1000, clip[-1].time_ms / 1000)])


def encode_stream(
    labelled: LabelledStream, extractor: FeatureExtractor, perturbation: Perturbation | None = None
) -> MotionStream:
    """Return a stream that still holds every tick of `labelled`."""
    clip = labelled.observations
    stream = extractor.create_stream(
        clip[0], length_ticks=max(count_ticks(clip), 1), perturbation=perturbation
    )
    stream.push_clip(clip[1:], labelled.cuts)
    return stream


def list_proposals(stream: MotionStream, extractor: FeatureExtractor) -> list[Interval]:
    """Return the intervals that the detector would score."""
    first, *states = stream.states
    recipe = extractor.recipe
    generator = IntervalGenerator(first, recipe.window_ticks, recipe.descriptor.max_proposals)
    return [(start, end) for end in states for start in generator.add_state(end)]


def locate_span(states: Sequence[TickState], span: Span) -> Interval:
    """Return the part of `span` in which the person moves."""
    times = [state.time_ms / 1000 for state in states]
    first = min(bisect_left(times, span.start - 0.5 / RATE_HZ), len(states) - 1)
    last = bisect_right(times, span.end + 0.5 / RATE_HZ)
    return trim_to_motion(states[first : max(last, first + 1)])


def _compute_ious(
    intervals: Sequence[Interval],
    spans: Sequence[Span],
    located: Sequence[Interval],
    extractor: FeatureExtractor,
) -> NDArray[np.float64]:
    """Return (intervals, 1 + spans), with 0 in the first column. See `locate_span`."""
    ious = np.zeros((len(intervals), len(spans) + 1))
    motions = np.array([(start.motion, end.motion) for start, end in intervals]).reshape(-1, 2)
    ticks = np.array([(start.tick, end.tick) for start, end in intervals]).reshape(-1, 2)
    for index, (span, (start, end)) in enumerate(zip(spans, located, strict=True), 1):
        shared = _measure_intersections(motions, start.motion, end.motion)
        missed = end.motion - start.motion - shared
        is_long = end.tick - start.tick > extractor.recipe.window_ticks
        if span.label in extractor.detector.sustained or is_long:
            # Raising an arm is more motion than waving it, so this coverage is measured in time.
            covered = _measure_intersections(ticks, start.tick, end.tick) / _SUSTAINED_TICKS
            missed = np.minimum(missed, shared * np.maximum(1 / (covered + 1e-6) - 1, 0))
        # In cumulative motion, rests have no weight in the intersection over union.
        ious[:, index] = shared / np.maximum(motions[:, 1] - motions[:, 0] + missed, 1e-6)
    return ious


def sample_rows(
    stream: MotionStream,
    spans: Sequence[Span],
    extractor: FeatureExtractor,
    rng: Generator,
    density: float = 1.0,
) -> StreamRows:
    """Describe each span and a sample of the proposals. `density` scales the sample's size."""
    states = list(stream.states)
    located = [locate_span(states, span) for span in spans]
    intervals = [*located, *list_proposals(stream, extractor)]
    ious = _compute_ious(intervals, spans, located, extractor)
    best_ious, best_spans = ious.max(axis=1), ious.argmax(axis=1)

    def choose_indices(is_eligible: NDArray[np.bool_], count: float) -> list[int]:
        eligible = np.flatnonzero(is_eligible[len(spans) :]) + len(spans)
        return rng.permutation(eligible)[: int(density * count + rng.random())].tolist()

    selected = list(range(len(spans)))
    for index, (start, end) in enumerate(located):
        is_sustained = spans[index].label in extractor.detector.sustained
        repeats = max((end.tick - start.tick) / _SUSTAINED_TICKS / (2 - is_sustained), 1)
        for low, high, count in _IOU_BANDS:
            is_in_band = (best_spans == index + 1) & (best_ious >= low) & (best_ious < high)
            selected += choose_indices(is_in_band, count * repeats)
    moving_ticks = sum(not state.idle_ticks for state in states)
    selected += choose_indices(best_ious < _IOU_BANDS[-1][0], moving_ticks / _TICKS_PER_NEGATIVE)

    encode_row = extractor.recipe.classifier.encode_row
    rows = [encode_row(extractor.describe_interval(stream, *intervals[i])) for i in selected]
    return StreamRows(np.array(rows), *_assign_labels(ious[selected], spans))


def label_proposals(
    stream: MotionStream, spans: Sequence[Span], extractor: FeatureExtractor
) -> StreamRows:
    """Return every proposal. Its row is its first and its last tick."""
    states, intervals = list(stream.states), list_proposals(stream, extractor)
    ious = _compute_ious(intervals, spans, [locate_span(states, x) for x in spans], extractor)
    ticks = np.array([(start.tick, end.tick) for start, end in intervals], np.int64)
    return StreamRows(ticks.reshape(-1, 2), *_assign_labels(ious, spans))


def _assign_labels(
    ious: NDArray[np.float64], spans: Sequence[Span]
) -> tuple[NDArray[np.str_], NDArray[np.float32]]:
    """Return each interval's label and quality, from the span that it fits best."""
    qualities = np.clip((ious.max(axis=1) - _MIN_IOU) / (_FULL_IOU - _MIN_IOU), 0, 1)
    names = np.array([NO_ACTION, *(span.label for span in spans)])
    labels = names[ious.argmax(axis=1) * (qualities > 0)]
    return labels, (qualities * (labels != NO_ACTION)).astype(np.float32)


def _measure_intersections(
    intervals: NDArray[Any], start: float, end: float
) -> NDArray[np.float64]:
    """Return the length that each of (n, 2) `intervals` shares with one other."""
    return np.asarray(np.diff(np.clip(intervals, start, end), axis=1)[:, 0], float)
