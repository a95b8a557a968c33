"""Generates arm gestures in random styles, on the captured bodies of people who stand and wait.

Few captured subjects perform these gestures, and each has one style. Random arm movements are
generated too, as negative examples. A hand's position is relative to its shoulder, in arm lengths:
x is outwards, y up and z forwards, and the midline is at x = -0.33. The right hand leads, because
training mirrors its streams.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from ...core.clock import RATE_HZ
from ...devices.sim import retargeting as joint
from ...devices.sim.mesh import Floats, build_rotation
from ..data.labels import NO_ACTION
from .motion_capture import CaptureSpan
from .style_variation import solve_arm

SYNTHETIC_DATASET = "synthetic"

_EXTRA_NEGATIVES = 4  # for each performance of a gesture
_MARGIN_TICKS = 15  # of rest before and after a gesture

Keyframe = tuple[Floats, float]  # a hand's position, and the seconds that it takes to get there
Path = list[Keyframe]
Gesture = tuple[Path, Path]  # of the right and the left hand; an empty path stays at rest


def generate_spans(
    captured: Sequence[CaptureSpan], count: int, rng: Generator
) -> list[CaptureSpan]:
    """Return `count` performances of each gesture, on the idle bodies among `captured`."""
    idle_spans = [span for span in captured if span.source_label.startswith("idle_")]
    labels = [*GESTURE_GENERATORS, *[NO_ACTION] * _EXTRA_NEGATIVES] if idle_spans else []
    spans = []
    for label in labels * count:
        hands = _interpolate_gesture(GESTURE_GENERATORS[label](rng), rng)
        idle = idle_spans[rng.integers(len(idle_spans))]
        joints, last = _attach_hands(idle, hands, rng), len(hands) - 1
        indices = _MARGIN_TICKS, last - _MARGIN_TICKS, 0, last
        spans.append(CaptureSpan(SYNTHETIC_DATASET, idle.subject, label, label, joints, *indices))
    return spans


def _build_oscillation(first: Floats, second: Floats, count: int, seconds: float) -> Path:
    return [((first, second)[index % 2], seconds) for index in range(count + 1)]


def _hold_position(position: Floats, seconds: float) -> Path:
    return [(position, 0), (position, seconds)]


def _generate_wave(rng: Generator) -> Gesture:
    centre = rng.uniform((0.05, -0.05, 0.15), (0.55, 0.9, 0.6))
    amplitude = rng.triangular(0.07, 0.1, 0.5)
    stroke = amplitude * np.array([rng.choice((-1, 1)), 0, rng.normal(0, 0.2)])
    stroke[1] = -stroke[0] * rng.uniform(0, 1.5) * centre[0]  # the arm swings about a joint
    seconds = rng.uniform(0.17, 0.3) + 0.5 * amplitude
    return _build_oscillation(
        centre + stroke, centre - stroke, int(rng.integers(3, 10)), seconds
    ), []


def _generate_two_hand_wave(rng: Generator) -> Gesture:
    right, _ = _generate_wave(rng)
    return right, right if rng.random() < 0.7 else [*right[1:], right[-2]]


def _generate_clap(rng: Generator) -> Gesture:
    closed = rng.uniform((-0.27, -0.6, 0.4), (-0.14, 0, 0.9))
    width = rng.triangular(0.13, 0.2, 0.9)
    opened = closed + width * np.array([1, rng.normal(0, 0.1), -0.4 * width])
    count = 2 * int(rng.integers(1 if width > 0.45 else 2, 7)) - int(rng.integers(2))
    path = _build_oscillation(opened, closed, count, rng.uniform(0.13, 0.22) + 0.3 * width)
    return path, path


def _generate_cross_arms(rng: Generator) -> Gesture:
    position, seconds = rng.uniform((-0.62, -0.4, 0.25), (-0.36, 0, 0.5)), rng.uniform(0.1, 1)
    return _hold_position(position, seconds), _hold_position(position * (1, 1, 1.3), seconds)


def _generate_push(rng: Generator) -> Gesture:
    extended = rng.uniform((-0.25, -0.25, 0.85), (0.1, 0.2, 1))
    near = extended * (1, 1, 0) + rng.uniform((0, -0.2, 0.25), (0.15, 0, 0.55))
    path = [(near, 0), (near, rng.uniform(0, 0.25)), (extended, rng.uniform(0.25, 0.7))]
    path.append((extended, rng.uniform(0, 0.5)))
    path += [(np.add(near, (0, -0.1, 0.1)), rng.uniform(0.3, 0.6))] * (rng.random() < 0.6)
    return path, path if rng.random() < 0.6 else []


def _generate_boxing(rng: Generator) -> Gesture:
    guard, seconds = rng.uniform((-0.2, -0.4, 0.25), (0.05, 0.15, 0.5)), rng.uniform(0.2, 0.4)
    paths: Gesture = [(guard, 0)], [(guard, 0)]
    is_overlapped = rng.random() < 0.6  # one hand returns while the other punches
    for index in range(rng.integers(2, 8)):
        paths[index % 2].append((rng.uniform((-0.35, -0.15, 0.85), (-0.1, 0.2, 1)), seconds))
        paths[1 - index % 2].append((guard, seconds))
        for path in paths * (not is_overlapped):
            path.append((guard, seconds))
    return paths[0] + [(guard, seconds)], paths[1] + [(guard, seconds)]


def _generate_swipe(rng: Generator, direction: int) -> Gesture:
    centre = rng.uniform((-0.2, -0.45, 0.5), (0.25, 0.3, 0.85))
    stroke = rng.triangular(0.2, 0.45, 0.8) * np.array([direction, rng.normal(0, 0.1), 0])
    start, end = (centre + sign * stroke - (0, 0, 0.5 * stroke[0] ** 2) for sign in (-1, 1))
    seconds, pauses = rng.uniform(0.15, 0.45), rng.triangular(0, 0, 0.4, 2)
    path = [*_hold_position(start, pauses[0]), (centre, seconds), (end, seconds), (end, pauses[1])]
    return path, []


def _draw_shape(points: Floats, rng: Generator, pause_seconds: float = 0) -> Gesture:
    """Trace (count, 2) `points`, from -1 to 1, on a plane in front of the body."""
    radius = rng.triangular(0.13, 0.3, 0.7)
    centre = rng.uniform((-0.25, -0.2, 0.5), (0.3, 0.45, 0.85))
    axes = build_rotation(*rng.normal(0, (10, 7, 12)))[:, :2] * rng.uniform(0.8, 1.2, 2)
    offsets = radius * points @ axes.T
    positions = centre + offsets - 0.4 * (offsets**2).sum(axis=1, keepdims=True) * (0, 0, 1)
    distances = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1)
    durations = distances * rng.uniform(0.11, 0.27) * (0.7 + radius)
    pairs = zip(positions, durations, strict=True)
    return [(x, seconds) for x, duration in pairs for seconds in (duration, pause_seconds)], []


def _generate_circle(rng: Generator) -> Gesture:
    turns = rng.uniform(0.95, 1.3) if rng.random() < 0.8 else rng.uniform(1.3, 2.2)
    angles = rng.choice((-1, 1)) * np.linspace(0, 2 * np.pi * turns, 24)
    angles += rng.choice((0, 0, np.pi, rng.uniform(0, 2 * np.pi))) + rng.normal(0, 0.4)
    return _draw_shape(np.column_stack([np.sin(angles), np.cos(angles)]), rng)


def _generate_x(rng: Generator) -> Gesture:
    points = np.array([(-1, 1), (1, -1), (1, 1), (-1, -1)]) * (rng.choice((-0.85, 0.85)), 0.9)
    if rng.random() < 0.15:
        points[2:] = points[:1:-1]
    return _draw_shape(points + rng.normal(0, 0.12, (4, 2)), rng, rng.uniform(0, 0.15))


def _generate_throw(rng: Generator) -> Gesture:
    cocked = rng.uniform((0.05, 0.15, -0.45), (0.5, 0.75, 0.1))
    release = rng.uniform((-0.1, 0.3, 0.5), (0.25, 0.7, 0.75))
    end = rng.uniform((-0.55, -0.55, 0.65), (0.05, 0, 0.95))
    seconds = rng.uniform(0.1, 0.25)
    return [*_hold_position(cocked, rng.uniform(0, 0.4)), (release, seconds), (end, seconds)], []


def _generate_negative(rng: Generator) -> Gesture:
    """Reach, touch the face, scratch, fidget or sweep through space, with one hand or both."""

    def sample_position() -> Floats:
        if rng.random() < 0.4:  # on the body or the head
            return rng.uniform((-0.35, -0.7, 0.15), (0.15, 0.55, 0.35))
        position = rng.uniform((-0.4, -0.8, -0.3), (1, 0.9, 0.9))
        position[2] = max(position[2], 0.3 * (position[0] < 0.1))
        return position

    def sample_path() -> Path:
        position, kind = sample_position(), rng.random()
        if kind < 0.3:
            return _hold_position(position, rng.uniform(0, 1.5))
        if kind < 0.5:  # up and down, or back and forth, but not sideways as in a wave
            stroke = rng.normal(0, (0.02, 0.25, 0.12))
            count = int(rng.integers(2, 7))
            return _build_oscillation(position, position + stroke, count, rng.uniform(0.2, 0.5))
        path = [(position, 0.0)]
        for _ in range(rng.integers(2, 6)):
            path.append((sample_position(), rng.uniform(0.25, 0.7)))
            path.append((path[-1][0], rng.triangular(0, 0, 0.5)))
        return path

    right, hands = sample_path(), rng.random()
    return right, [] if hands < 0.5 else right if hands < 0.8 else sample_path()


GESTURE_GENERATORS: dict[str, Callable[[Generator], Gesture]] = {
    "wave": _generate_wave,
    "two-hand-wave": _generate_two_hand_wave,
    "clap": _generate_clap,
    "swipe-left": lambda rng: _generate_swipe(rng, -1),
    "swipe-right": lambda rng: _generate_swipe(rng, 1),
    "push": _generate_push,
    "throw": _generate_throw,
    "boxing": _generate_boxing,
    "cross-arms": _generate_cross_arms,
    "draw-x": _generate_x,
    "draw-circle": _generate_circle,
    NO_ACTION: _generate_negative,
}


def _interpolate_gesture(gesture: Gesture, rng: Generator) -> Floats:
    """Return (ticks, right or left, 3). Each path starts and ends with the arm hanging."""
    raise_seconds, lower_seconds = rng.uniform(0.3, 0.85), rng.uniform(0.35, 0.9)
    bulge, keyframes = rng.uniform((-0.05, 0, 0), (0.25, 0, 0.35)), []
    for path in gesture:
        rest = rng.normal((0.1, -0.97, 0.1), (0.04, 0, 0.06))
        if not path:
            keyframes.append([(rest, 0.0)])
            continue
        rising, falling = ((rest + path[i][0]) / 2 + bulge for i in (0, -1))
        raising = [(rest, 0), (rising, raise_seconds / 2), (path[0][0], raise_seconds / 2)]
        lowering = [(falling, lower_seconds / 2), (rest, lower_seconds / 2)]
        keyframes.append([*raising, *path[1:], *lowering])
    tick_count = int(RATE_HZ * max(sum(seconds for _, seconds in path) for path in keyframes)) + 2
    seconds = (np.arange(tick_count + 2 * _MARGIN_TICKS) - _MARGIN_TICKS - 0.5) / RATE_HZ
    hands = np.empty((len(seconds), 2, 3))
    for side, path in enumerate(keyframes):
        positions, durations = map(np.array, zip(*path, strict=True))
        for axis in range(3):
            hands[:, side, axis] = np.interp(seconds, durations.cumsum(), positions[:, axis])
    tremor = gaussian_filter1d(rng.normal(0, 0.06, hands.shape), 3, axis=0)
    hands += tremor * np.clip(hands[..., 1:2] + 1, 0.1, 1)
    return gaussian_filter1d(hands, rng.uniform(0.5, 1), axis=0)


def _attach_hands(idle: CaptureSpan, hands: Floats, rng: Generator) -> Floats:
    """Return a random part of `idle`, turned to face forwards, with new arms and a little twist."""
    firsts = rng.integers(idle.first, max(idle.last - len(hands), idle.first) + 1, (3, 1))
    parts = idle.joints[np.minimum(firsts + np.arange(len(hands)), idle.last)].astype(float)
    joints = min(parts, key=lambda part: np.ptp(part, axis=0).sum())  # nobody walks off mid-gesture
    x, _, z = joints[0, joint.RIGHT_SHOULDER] - joints[0, joint.LEFT_SHOULDER]
    joints = joints @ build_rotation(yaw=np.degrees(np.arctan2(z, x))).T
    shoulder_width, reach = np.hypot(x, z), hands[:, 0, 2] - hands[:, 1, 2]
    twist = rng.uniform(0, 0.2) * shoulder_width * (reach - hands[:, 0, 0] + hands[:, 1, 0])
    elbow_direction = rng.uniform((0.1, -1, -0.6), (1, -0.5, -0.1))
    for index, (shoulder, side) in enumerate(
        ((joint.RIGHT_SHOULDER, 1), (joint.LEFT_SHOULDER, -1))
    ):
        joints[:, shoulder, 2] += side * twist
        arm = solve_arm(hands[:, index], elbow_direction) * (side, 1, 1) * 1.5 * shoulder_width
        joints[:, shoulder + 1 : shoulder + 3] = joints[:, [shoulder]] + arm
    return joints
