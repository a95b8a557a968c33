"""The training rows of one example: the example itself, and augmented samples of it."""

import math
import re
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ...core.detection.pose_detector import is_holding_still
from ...core.events import Span
from ...core.features.body_frame import project_observation
from ...core.features.descriptors import Vector
from ...core.features.motion_stream import TickState
from ...core.features.posture import POSTURE_SIZE
from ...core.frame import Image
from ...core.tracking.frame_sampler import TimedObservation
from ..data.examples import Example, ExampleReader, compute_clip_key
from ..extractor import ClipResult, FeatureExtractor
from .augmentation import augment_clip, perturb_speed, repeat_stroke, sample_perturbation
from .streams import LabelledStream, encode_stream, join_streams, label_clip, sample_rows

MAX_WINDOW_SECONDS = 15
_SLOW_FACTOR = 1.6
_FULL_STRENGTH_SAMPLES = 10  # later samples are perturbed less, to favour the take's own subject
_PREVIEW_FRAMES = 30
_ROW_DENSITY = 0.6
_POSTURES_PER_SAMPLE = 3
_MIN_POSE_DISTANCE = 0.25  # a held posture nearer than this to the first one is the same posture

Clip = Sequence[TimedObservation]


@dataclass(frozen=True, eq=False)
class ExampleFeatures:
    """Rows for the classifier, starting with the unmodified example's. They hold no label.

    `is_mirrored` marks rows of its mirror image. `qualities` are 1 for a row that covers the whole
    example, and 0 for a fragment that counts as no action. `postures` are those in which the person
    held still. `is_held_pose` marks the ones that show a pose, should the example be one, and
    `is_posture_mirrored` those of the mirror image. `preview` holds silhouettes.
    """

    rows: NDArray[Any]
    is_mirrored: NDArray[np.bool_]
    qualities: NDArray[np.float32]
    postures: NDArray[np.float32]
    is_held_pose: NDArray[np.bool_]
    is_posture_mirrored: NDArray[np.bool_]
    total_motion: float
    travel_mm: float
    duration_seconds: float
    preview: Image


def mirror_label(label: str, known_labels: Collection[str]) -> str:
    """Swap left and right in `label`, if the result is one of `known_labels`."""
    sides = {"left": "right", "right": "left", "Left": "Right", "Right": "Left"}
    swapped = re.sub("|".join(sides), lambda match: sides[match[0]], label)
    return swapped if swapped in known_labels else label


def compute_example_features(
    example: Example, extractor: FeatureExtractor, reader: ExampleReader, seed: int, live: bool
) -> ExampleFeatures:
    """With `live`, the samples are streams, whose proposals give the rows."""
    recipe = extractor.recipe
    seed_text = f"{compute_clip_key(example.path)} {example.start}".encode(errors="replace")
    rng = np.random.default_rng([seed, zlib.crc32(seed_text)])
    clip, surroundings = reader.read_with_context(example, recipe)
    is_stream_trained = extractor.detector.is_stream_trained
    original = extractor.measure_clip(clip) if is_stream_trained else extractor.process_clip(clip)
    trimmed = _trim_clip(clip, original)
    duration_seconds = (trimmed[-1].time_ms - trimmed[0].time_ms) / 1000
    extractor = fit_window(extractor, duration_seconds)
    vector = (
        extractor.describe_clip(clip) if is_stream_trained else original.window.compute_vector()
    )
    samples = [_Sample(_encode_sample(vector, extractor), np.ones(1, np.float32))]
    for index in range(recipe.variants + live):
        mirrored = recipe.either_hand and index % 2 == 0
        if live:
            stream = _build_stream(clip, surroundings, example.label, index, extractor, rng)
            strength = 1.0 if index < _FULL_STRENGTH_SAMPLES else 0.5
            samples.append(_sample_stream(stream, extractor, rng, mirrored, strength))
        else:
            samples.append(_sample_trimmed(clip, original, index, extractor, rng, mirrored))
    is_mirrored = [sample.is_mirrored for sample in samples]
    return ExampleFeatures(
        np.concatenate([sample.rows for sample in samples]),
        np.repeat(is_mirrored, [len(sample.rows) for sample in samples]),
        np.concatenate([sample.qualities for sample in samples]),
        np.array([p for sample in samples for p, _ in sample.postures], np.float32).reshape(
            -1, POSTURE_SIZE
        ),
        np.array([is_held for sample in samples for _, is_held in sample.postures], bool),
        np.repeat(is_mirrored, [len(sample.postures) for sample in samples]),
        original.cumulative_motion[-1],
        original.travel_mm,
        duration_seconds,
        render_silhouettes(trimmed, extractor),
    )


def fit_window(extractor: FeatureExtractor, duration_seconds: float) -> FeatureExtractor:
    """Return `extractor` with a window that holds a slow performance of such an action."""
    seconds = min(math.ceil(_SLOW_FACTOR * duration_seconds), MAX_WINDOW_SECONDS)
    update = {"window_seconds": max(float(seconds), extractor.recipe.window_seconds)}
    return replace(extractor, recipe=extractor.recipe.model_copy(update=update))


def render_silhouettes(clip: Clip, extractor: FeatureExtractor) -> Image:
    """Return a short sequence of front views, with 255 on the person and 0 elsewhere."""
    matrix = extractor.fit_anchor(clip).compute_matrix()
    sampled = clip[:: -(-len(clip) // _PREVIEW_FRAMES)]
    fronts = np.stack(
        [project_observation(timed.observation, matrix).views[0] for timed in sampled]
    )
    return (fronts > 0) * np.uint8(255)


@dataclass(frozen=True, eq=False)
class _Sample:
    """The rows of one augmented sample. Each posture comes with whether it is the held pose."""

    rows: NDArray[Any]
    qualities: NDArray[np.float32]
    is_mirrored: bool = False
    postures: Sequence[tuple[NDArray[np.float32], bool]] = ()


def _build_stream(
    clip: Clip,
    surroundings: Clip,
    label: str,
    index: int,
    extractor: FeatureExtractor,
    rng: Generator,
) -> LabelledStream:
    """Return the example in its real surroundings, alone, or followed by another repetition."""
    name = label if label in extractor.detector.sustained else ""  # the rows must suit any label
    if len(surroundings) > len(clip) and index % 3 == 0:
        slowed = perturb_speed(surroundings, rng)
        first = next(i for i, timed in enumerate(surroundings) if timed is clip[0])
        start, end = (slowed[i].time_ms / 1000 for i in (first, first + len(clip) - 1))
        return LabelledStream(slowed, [Span(name, start, end)])
    sample = augment_clip(clip, rng, is_sustained=bool(name))
    if name or index % 3 != 1:
        return label_clip(sample, name)
    beginning = sample[: max(int(len(sample) * rng.uniform(0.3, 0.5)), 2)]
    return join_streams([label_clip(sample, name), LabelledStream(beginning, [])], rng)


def _sample_stream(
    labelled: LabelledStream,
    extractor: FeatureExtractor,
    rng: Generator,
    mirrored: bool,
    strength: float,
) -> _Sample:
    stream = encode_stream(labelled, extractor, sample_perturbation(rng, mirrored, strength))
    sampled = sample_rows(stream, labelled.spans, extractor, rng, _ROW_DENSITY)
    end_ms = 1000 * labelled.spans[0].end
    postures = _sample_postures([s for s in stream.states if s.time_ms <= end_ms], rng)
    return _Sample(sampled.rows, sampled.qualities, mirrored, postures)


def _sample_postures(
    states: Sequence[TickState], rng: Generator
) -> list[tuple[NDArray[np.float32], bool]]:
    """Return some postures that were held still, and the first posture if it is another.

    The pose of a take is the held posture that differs most from its first. A span may also show
    the hold alone.
    """
    still = [state for index, state in enumerate(states) if is_holding_still(states, index)]
    if not still:
        return [(states[0].posture, False)]
    still = [still[i] for i in rng.permutation(len(still))[: 4 * _POSTURES_PER_SAMPLE]]
    distances = np.array([np.linalg.norm(state.posture - states[0].posture) for state in still])
    is_held = distances >= 0.8 * distances.max()
    postures = [(state.posture, True) for state, held in zip(still, is_held, strict=True) if held]
    is_first_another = distances.max() > _MIN_POSE_DISTANCE
    return postures[:_POSTURES_PER_SAMPLE] + [(states[0].posture, False)] * bool(is_first_another)


def _sample_trimmed(
    clip: Clip,
    original: ClipResult,
    index: int,
    extractor: FeatureExtractor,
    rng: Generator,
    mirrored: bool,
) -> _Sample:
    sample = _trim_clip(clip, original)
    if index % 5 == 4 and original.cumulative_motion[-1]:
        fractions = np.cumsum([rng.uniform(0.2, 0.45), rng.uniform(0.2, 0.35)])
        sample = repeat_stroke(clip, *original.find_indices(fractions))
    sample = perturb_speed(sample, rng)
    result = extractor.process_clip(
        sample, anchor=original.anchor, perturbation=sample_perturbation(rng, mirrored)
    )
    rows = _encode_sample(result.window.compute_vector(), extractor)
    return _Sample(rows, np.ones(1, np.float32), mirrored)


def _encode_sample(vector: Vector, extractor: FeatureExtractor) -> NDArray[Any]:
    """Return one row. If `vector` is a stack of vectors, the row is a stack too."""
    return np.apply_along_axis(extractor.recipe.classifier.encode_row, -1, vector[None])


def _trim_clip(clip: Clip, original: ClipResult) -> Clip:
    """Return the observations without the rest at either end."""
    first, last = original.find_indices([0.002, 0.998])
    first = min(max(first - 1, 0), len(clip) - 2)
    return clip[first : max(last + 1, first + 2)]
