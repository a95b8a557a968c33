"""Joins motion capture spans into continuous performances, and renders those as streams."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ...core.clock import RATE_HZ, tick_to_time_ms
from ...core.events import Span
from ...core.tracking.frame_sampler import TimedObservation
from ...devices.sim import skeleton
from ...devices.sim.capture_rendering import CaptureView
from ...devices.sim.mesh import Floats, build_rotation
from ...devices.sim.options import DarkClothing, Mount, Person
from ...devices.sim.retargeting import Build, retarget_joints
from ...devices.sim.sensor import Sensor, Stereo, StructuredLight, TimeOfFlight
from ..data.labels import NO_ACTION
from ..training.streams import REST_TICKS, LabelledStream
from .motion_capture import CaptureSpan, split_jumping_jacks
from .style_variation import vary_style

_MAX_FRAMES = 6 * RATE_HZ  # of a long span
_MAX_LOG_SPEED = 0.25
_BLEND_TICKS = 4
_JUMP_ON_THE_SPOT_PROBABILITY = 0.6  # most captured jumps go forwards
_HOLD_PROBABILITY, _MAX_HOLD_TICKS = 0.3, 25  # at the lowest point of a bend or a squat
_DRIFT_PROBABILITY, _MAX_DRIFT_M_PER_S = 0.3, 0.25
_MAX_OFFSET_M = 0.9  # a performance is steered back towards its centre beyond this
_MIN_SEATED_HEAD_M, _MAX_HEAD_STEP_M = 0.8, 0.2
_UNALIGNED_DATASETS = ("smartfall", "hdm05", "cmu", "msrdaily")  # people may face any direction


@dataclass(frozen=True, eq=False)
class Performance:
    """(ticks, bones, 3, 4) bone transforms. `cuts` holds the ticks at which the figure jumps."""

    transforms: Floats
    spans: list[Span]
    cuts: list[int]


def sample_build(rng: Generator) -> Build:
    girth = rng.uniform(0.85, 1.25)
    return Build(
        girth * rng.uniform(0.9, 1.15),
        girth * rng.uniform(0.85, 1.1),
        rng.uniform(0.95, 1.25),
        rng.uniform(0.92, 1.06),
    )


def sample_view(rng: Generator) -> CaptureView:
    """Return a random person, camera and sensor. Sometimes part of the body is hidden."""
    sensors: list[Sensor] = [
        StructuredLight(),
        TimeOfFlight(rng.uniform(2, 10)),
        Stereo(rng.uniform(10, 50)),
    ]
    dark_clothing = None
    if rng.random() < 0.06:
        dark_clothing = DarkClothing(torso=rng.uniform(0.2, 0.7), legs=rng.uniform(0, 0.5))
    person = Person(
        stature_m=rng.triangular(1.1, 1.75, 2.0),
        x_m=rng.uniform(-0.7, 0.7),
        distance_m=rng.uniform(2.2, 3.9),
        turn_degrees=rng.triangular(-52, 0, 52),
        dark_clothing=dark_clothing,
    )
    return CaptureView(
        person,
        Mount(rng.triangular(0.5, 1.1, 2.2), rng.uniform(-8, 16)),
        sensors[rng.choice(3, p=(0.6, 0.2, 0.2))],
        rng.uniform(0.25, 0.6) if rng.random() < 0.12 else rng.uniform(0.01, 0.09),
        int(rng.integers(2**31)),
    )


def build_performance(spans: Sequence[CaptureSpan], rng: Generator, build: Build) -> Performance:
    """Play `spans` in order at random speeds, with rests of 0 to 1 s, and sometimes with drift."""
    parts: list[Floats] = []
    labelled, cuts, tick_count = [], [], 0
    rest_after = RATE_HZ // 3
    for span in spans:
        rest_before, rest_after = rest_after, int(rng.choice(REST_TICKS))
        transforms, intervals = _play_span(span, rest_before // 2, rest_after, rng, build)
        if parts:
            previous = parts[-1][-1]
            position = previous[skeleton.PELVIS, ::2, 3]
            if _can_blend(previous, transforms[0]) and np.abs(position).max() < _MAX_OFFSET_M:
                transforms[:, :, ::2, 3] += position
                fade = np.linspace(1, 0, min(_BLEND_TICKS + rest_before, len(transforms)) + 1)[1:]
                transforms[: len(fade)] += fade[:, None, None, None] * (previous - transforms[0])
            else:
                cuts.append(tick_count)
        if span.label is not None:
            labelled += [
                Span(str(span.label), (tick_count + first) / RATE_HZ, (tick_count + last) / RATE_HZ)
                for first, last in intervals
            ]
        parts.append(transforms)
        tick_count += len(transforms)
    transforms = np.concatenate(parts)
    if rng.random() < _DRIFT_PROBABILITY:
        transforms[:, :, ::2, 3] += _sample_drift(len(transforms), rng)[:, None]
    return Performance(transforms, labelled, cuts)


def render_performance(performance: Performance, view: CaptureView) -> LabelledStream:
    observations = [
        TimedObservation(tick_to_time_ms(tick), observation)
        for tick, transforms in enumerate(performance.transforms)
        if (observation := view.render_observation(transforms, tick)) is not None
    ]
    return LabelledStream(
        observations, performance.spans, frozenset(map(tick_to_time_ms, performance.cuts))
    )


def label_poses(transforms: Floats) -> NDArray[np.str_]:
    """Return each tick's pose by the directions of the arms, or "" if it is borderline."""
    upper_arms = 3 + len(skeleton.LIMB_BONES) * np.arange(2)
    outwards = transforms[:, skeleton.CHEST, None, :, 0] * np.array([[1], [-1]])
    outwards /= np.linalg.norm(outwards, axis=2, keepdims=True)
    shoulders, elbows, wrists = (transforms[..., 3][:, upper_arms + i] for i in range(3))
    arms = (wrists - shoulders) / (skeleton.UPPER_ARM + skeleton.FOREARM)
    lateral, height = (arms * outwards).sum(axis=2), arms[..., 1]
    forearm_height = (wrists - elbows)[..., 1] / skeleton.FOREARM
    crown = transforms[:, skeleton.HEAD, None, :, 3] + (0, 0.17, 0)
    head_distance_m = np.linalg.norm(wrists - crown, axis=2)
    is_upright = transforms[:, skeleton.CHEST, 1, 1] > 0.8

    def classify_arms(tolerance: float) -> NDArray[np.str_]:
        is_up = (height > 0.5 - tolerance) & (forearm_height > 0.6 - tolerance)
        is_up &= head_distance_m > 0.27 - tolerance / 4  # a hand on the head is not raised
        is_out = (lateral > 0.8 - tolerance) & (np.abs(height) < 0.3 + tolerance / 2)
        is_down = height < -0.4 + tolerance
        one_up = (is_up & is_down[:, ::-1]).any(axis=1)
        matches = [is_upright & match for match in (is_out.all(axis=1), is_up.all(axis=1), one_up)]
        return np.select(matches, ["t-pose", "arms-up", "hand-up"], NO_ACTION)

    strict, loose = classify_arms(0), classify_arms(0.17)
    return np.where(strict == loose, strict, "")


def _play_span(
    span: CaptureSpan, lead_ticks: int, tail_ticks: int, rng: Generator, build: Build
) -> tuple[Floats, list[tuple[int, int]]]:
    """Return the span's transforms with its real surroundings, and each repetition's ticks."""
    first, last = span.first, span.last
    if last - first > _MAX_FRAMES and span.label == NO_ACTION:
        first = int(rng.integers(first, last - _MAX_FRAMES))
        last = first + _MAX_FRAMES
    if span.label in ("fall", "sit-down", "stand-up"):
        lead_ticks, tail_ticks = lead_ticks + 4, tail_ticks + 8  # these spans are cut tightly
    low, high = max(first - lead_ticks, span.min_index), min(last + tail_ticks, span.max_index)
    joints = vary_style(
        span.joints[low : high + 1].astype(float), rng, is_wave=span.label == "wave"
    )
    transforms = retarget_joints(joints, build)
    transforms[:, :, ::2, 3] -= transforms[0, skeleton.PELVIS, ::2, 3].copy()
    if span.dataset in _UNALIGNED_DATASETS:
        x, _, z = np.median(transforms[:5, skeleton.CHEST, :, 0], axis=0)
        transforms = build_rotation(yaw=np.degrees(np.arctan2(z, x))) @ transforms

    if span.label == "jump" and rng.random() < _JUMP_ON_THE_SPOT_PROBABILITY:
        transforms[:, :, ::2, 3] -= transforms[:, skeleton.PELVIS, None, ::2, 3].copy()

    source_frames = np.arange(0, high - low, np.exp(rng.uniform(-_MAX_LOG_SPEED, _MAX_LOG_SPEED)))
    if span.label in ("bend", "squat") and rng.random() < _HOLD_PROBABILITY:
        lowest = transforms[:, skeleton.HEAD, 1, 3].argmin()
        source_frames = np.sort([*source_frames, *[lowest] * rng.integers(_MAX_HOLD_TICKS)])
    before = np.minimum(source_frames.astype(int), high - low - 1)
    weights = (source_frames - before)[:, None, None, None]
    transforms = transforms[before] * (1 - weights) + transforms[before + 1] * weights

    intervals = [(0, last - first)]
    if span.label == "jumping-jack":
        intervals = split_jumping_jacks(span.joints[first : last + 1])
    ticks = np.searchsorted(source_frames, np.array(intervals) + first - low)
    return transforms, [
        (start, end) for start, end in np.minimum(ticks, len(transforms) - 1).tolist()
    ]


def _sample_drift(tick_count: int, rng: Generator) -> Floats:
    """Return (ticks, 2) offsets along a line, which reverse direction at `_MAX_OFFSET_M`."""
    distances = np.arange(tick_count) * rng.uniform(0.05, _MAX_DRIFT_M_PER_S) / RATE_HZ
    offsets = (
        np.abs((distances - _MAX_OFFSET_M) % (4 * _MAX_OFFSET_M) - 2 * _MAX_OFFSET_M)
        - _MAX_OFFSET_M
    )
    angle = rng.uniform(0, 2 * np.pi)
    return offsets[:, None] * (np.cos(angle), 0.5 * np.sin(angle))


def _can_blend(first: Floats, second: Floats) -> bool:
    """A blend between a standing and a seated pose would itself look like an action."""
    heights_m = first[skeleton.HEAD, 1, 3], second[skeleton.HEAD, 1, 3]
    return bool(min(heights_m) > _MIN_SEATED_HEAD_M and np.ptp(heights_m) < _MAX_HEAD_STEP_M)
