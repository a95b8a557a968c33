"""Data augmentation: variations in the performer, the speed and the sensor."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from ...core.clock import tick_to_time_ms
from ...core.features.body_frame import Perturbation
from ...core.frame import Camera
from ...core.tracking.frame_sampler import TimedObservation
from ...core.tracking.observation import Observation

# The largest differences between people, their positions and the fitted anchors.
_MAX_LEAN, _MAX_TURN = 0.12, 0.37  # radians
_MAX_LOG_SIZE, _MAX_LOG_ASPECT, _MAX_LOG_SPEED = 0.12, 0.09, 0.45  # logarithms of factors
_MAX_SHIFT_PX = 3.7
_PROLONG_PROBABILITY, _PAUSE_PROBABILITY, _DEGRADE_PROBABILITY = 0.4, 0.12, 0.6
_MAX_PAUSE_TICKS = 14

# A child at the far end of a Kinect v1's range, against the data sets' adults at 2.7 m.
_MIN_RESOLUTION_SCALE = 0.6
_MAX_NOISE_MM = 28.0
_MAX_EDGE_DROPOUT = 0.6  # fraction of the outline's pixels
_MAX_FRAME_DROPOUT = 0.35  # fraction of the observations, which leaves 10 fps
_NOISE_GRAIN_PX = 3
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def sample_perturbation(rng: Generator, mirrored: bool, strength: float = 1.0) -> Perturbation:
    lean, turn, size = strength * rng.uniform(-1, 1, 3) * (_MAX_LEAN, _MAX_TURN, _MAX_LOG_SIZE)
    scale = np.exp(size + strength * rng.uniform(-_MAX_LOG_ASPECT, _MAX_LOG_ASPECT, 3))
    shift = strength * rng.uniform(-_MAX_SHIFT_PX, _MAX_SHIFT_PX, 3)
    return Perturbation(bool(mirrored), lean, turn, tuple(scale), tuple(shift))


def augment_clip(
    clip: Sequence[TimedObservation], rng: Generator, *, is_sustained: bool = False
) -> list[TimedObservation]:
    """Vary a trimmed clip's speed and sensor, and sometimes prolong or pause its middle."""
    choice, length = rng.random(), len(clip)
    if is_sustained and choice < _PROLONG_PROBABILITY:
        first, last = (int(length * rng.uniform(low, low + 0.1)) for low in (0.28, 0.6))
        clip = repeat_stroke(clip, first, last)
    elif choice > 1 - _PAUSE_PROBABILITY:
        clip = insert_pause(
            clip, int(length * rng.uniform(0.4, 0.6)), int(rng.integers(2, _MAX_PAUSE_TICKS))
        )
    return perturb_speed(
        degrade_clip(clip, rng) if rng.random() < _DEGRADE_PROBABILITY else clip, rng
    )


def insert_pause(
    clip: Sequence[TimedObservation], index: int, tick_count: int
) -> list[TimedObservation]:
    """Return `clip` with the observation at `index` held for `tick_count` more ticks."""
    held, delay_ms = clip[index], tick_to_time_ms(tick_count)
    pause = [
        TimedObservation(held.time_ms + tick_to_time_ms(tick), held.observation)
        for tick in range(tick_count)
    ]
    return [
        *clip[:index],
        *pause,
        *(TimedObservation(t.time_ms + delay_ms, t.observation) for t in clip[index:]),
    ]


def perturb_speed(clip: Sequence[TimedObservation], rng: Generator) -> list[TimedObservation]:
    speed, first_ms = np.exp(rng.uniform(-_MAX_LOG_SPEED, _MAX_LOG_SPEED)), clip[0].time_ms
    return [
        TimedObservation(round((timed.time_ms - first_ms) / speed), timed.observation)
        for timed in clip
    ]


def play_alternating(clip: Sequence[TimedObservation], pass_count: int) -> list[TimedObservation]:
    """Play `clip` `pass_count` times, alternately forwards and backwards."""
    played, order = [clip[0]], list(clip)
    for _ in range(pass_count):
        reversal_ms, first_ms = played[-1].time_ms, order[0].time_ms
        played += [
            TimedObservation(reversal_ms + abs(timed.time_ms - first_ms), timed.observation)
            for timed in order[1:]
        ]
        order.reverse()
    return played


def repeat_stroke(
    clip: Sequence[TimedObservation], first: int, last: int
) -> list[TimedObservation]:
    """Return `clip` with the indices from `first` to `last` played back and then repeated."""
    repeated = play_alternating(clip[first : last + 1], 3)
    delay_ms = repeated[-1].time_ms - clip[last].time_ms
    remainder = [
        TimedObservation(timed.time_ms + delay_ms, timed.observation) for timed in clip[last + 1 :]
    ]
    return [*clip[:first], *repeated, *remainder]


def degrade_clip(clip: Sequence[TimedObservation], rng: Generator) -> list[TimedObservation]:
    """Simulate a more distant camera with a lower frame rate."""
    severity, kept = rng.random(), rng.random(len(clip)) > _MAX_FRAME_DROPOUT * rng.random() ** 2
    kept[[0, -1]] = True
    return [
        TimedObservation(timed.time_ms, _degrade_observation(timed.observation, severity, rng))
        for timed, keep in zip(clip, kept, strict=True)
        if keep
    ]


def _degrade_observation(observation: Observation, severity: float, rng: Generator) -> Observation:
    if observation.grey is not None:
        return observation
    rows, columns = observation.depth_mm.shape
    scale = 1 - severity * (1 - _MIN_RESOLUTION_SCALE)
    width, height = max(round(columns * scale), 1), max(round(rows * scale), 1)
    depth_mm = cv2.resize(
        observation.depth_mm, (width, height), interpolation=cv2.INTER_NEAREST_EXACT
    )
    noise_shape = (2, height // _NOISE_GRAIN_PX + 2, width // _NOISE_GRAIN_PX + 2)
    noise, dropout_field = (
        cv2.resize(field, (width, height)) for field in rng.random(noise_shape, np.float32)
    )
    is_valid = (depth_mm > 0).view(np.uint8)
    inside = cv2.erode(is_valid, _CROSS, borderValue=0).view(bool)
    kept = inside | (is_valid.view(bool) & (dropout_field > severity * _MAX_EDGE_DROPOUT))
    noisy_mm = np.maximum(depth_mm + (noise - 0.5) * (4 * severity * _MAX_NOISE_MM), 1) * kept
    if not kept.any():
        return observation
    source_camera, x_scale, y_scale = observation.camera, width / columns, height / rows
    cx, cy = (
        (source_camera.cx - observation.left + 0.5) * x_scale - 0.5,
        (source_camera.cy - observation.top + 0.5) * y_scale - 0.5,
    )
    camera = Camera(width, height, source_camera.fx * x_scale, source_camera.fy * y_scale, cx, cy)
    return replace(observation, depth_mm=noisy_mm.astype(np.uint16), top=0, left=0, camera=camera)
