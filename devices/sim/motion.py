"""Keyframed motions, loaded from `assets/motions` and randomised for each performance."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import numpy as np
from numpy.random import Generator

from ...core.errors import DepthactError
from .mesh import Floats, normalize_vectors
from .skeleton import REST_POSE, Pose

FORMAT_VERSION = 1
REST_POSE_ARRAY = np.array(REST_POSE, float)
HAND_FIELDS = ("right_hand", "left_hand")

Interval = tuple[float, float]
Posture = Literal["standing", "seated", "lying"]


@dataclass(frozen=True, eq=False)
class Motion:
    """The contents of a motion file, which is written for the right hand and foot.

    `tracks` maps a field of `Pose` to keyframes (seconds, x, y, z). docs/simulator.md describes
    the other fields, which have the names of the file's keys.
    """

    seconds: float
    tracks: dict[str, Floats]
    mirrored: str
    loop: Interval = (0, 0)
    repeats: tuple[int, int] = (1, 1)
    cycle: Interval | None = None
    hold: Interval | None = None
    variation: Literal["full", "timing", "none"] = "full"
    start_posture: Posture = "standing"
    end_posture: Posture = "standing"
    is_action: bool = True
    is_fidget: bool = False

    def get_keyframe_pose(self, index: Literal[0, -1]) -> Floats:
        """Return the first or the last pose, with one row per field of `Pose`."""
        pose = REST_POSE_ARRAY.copy()
        for field, keyframes in self.tracks.items():
            pose[Pose._fields.index(field)] = keyframes[index, 1:]
        return pose


@cache
def load_motions() -> dict[str, Motion]:
    """Return every bundled motion, by name."""
    paths = sorted(files("depthact.assets").joinpath("motions").iterdir(), key=str)
    named = {path.name.removesuffix(".toml"): path for path in paths if path.name.endswith(".toml")}
    return {name: parse_motion(name, path.read_text("utf-8")) for name, path in named.items()}


def parse_motion(name: str, text: str) -> Motion:
    """Parse the TOML `text` of the motion `name`."""
    document: dict[str, Any] = tomllib.loads(text)
    if (version := document.pop("version")) > FORMAT_VERSION:
        raise DepthactError(
            f"The motion {name} has version {version}, but this release reads version "
            f"{FORMAT_VERSION}. Update depthact."
        )
    duration, tracks = document["seconds"], {}
    for track, keys in document.pop("keys").items():
        sides = ("right", "left") if track.startswith("both_") else ("both",)
        first = [[0]] if keys[0][0] > 0 else []
        last = [[duration]] if keys[-1][0] < duration else []
        for field in (track.replace("both", side) for side in sides):
            rest = Pose._field_defaults[field]
            rows = [row if row[1:] else [*row, *rest] for row in (*first, *keys, *last)]
            tracks[field] = np.array(rows, float)
    is_action = document.pop("action", True)
    is_fidget = document.pop("fidget", not is_action)
    options: dict[str, Any] = {"mirrored": name} | {
        key: tuple(value) if isinstance(value, list) else value for key, value in document.items()
    }
    return Motion(tracks=tracks, is_action=is_action, is_fidget=is_fidget, **options)


class MotionInstance:
    """One performance of a motion, with a random speed, rhythm, amplitude and hand path.

    A motion with a `cycle` plays it `cycle_count` times, and one with a `hold` stays in it for
    `hold_seconds`. `seconds` is the duration; `boundaries` are the times that delimit the cycles.
    """

    def __init__(
        self, motion: Motion, rng: Generator, *, cycle_count: int = 1, hold_seconds: float = 1.0
    ) -> None:
        loop, extra_loops = motion.loop, int(rng.integers(*motion.repeats, endpoint=True)) - 1
        if motion.cycle:
            loop, extra_loops = motion.cycle, cycle_count - 1
        period = loop[1] - loop[0]
        nominal_seconds = motion.seconds + extra_loops * period
        duration = nominal_seconds * rng.uniform(0.88, 1.15)
        time_skew, amplitude = rng.uniform(-0.04, 0.04), rng.uniform(0.92, 1.06)
        if motion.variation == "none":
            duration, time_skew = nominal_seconds, 0.0

        def warp_times(nominal_times: Floats) -> Floats:
            fraction = nominal_times / nominal_seconds
            return duration * (fraction + time_skew * np.sin(np.pi * fraction))

        hold_end, hold_extension = np.inf, 0.0
        if motion.hold:
            hold_end = motion.hold[1]
            hold_extension = hold_seconds - float(np.ptp(warp_times(np.array(motion.hold))))
        self.seconds = duration + hold_extension
        cycle_ends = loop[1] + period * np.arange(extra_loops if motion.cycle else 0)
        self.boundaries: list[float] = [0.0, *warp_times(cycle_ends).tolist(), self.seconds]
        self._splines = {}
        for field, keyframes in motion.tracks.items():
            unrolled = _unroll_loop(keyframes, loop, extra_loops)
            times, values = unrolled[:, 0], unrolled[:, 1:]
            if motion.variation == "full":
                values = _perturb_values(field, values, amplitude, rng)
            if field in HAND_FIELDS:
                # Interpolating the reach as a fourth value makes the arm swing in an arc.
                values = np.column_stack([values, np.linalg.norm(values, axis=1)])
            times = warp_times(times) + hold_extension * (times >= hold_end)
            self._splines[Pose._fields.index(field)] = _MonotoneSpline(times, values)

    def __call__(self, seconds: float) -> Floats:
        """Return the pose at `seconds` after the start, with one row per field of `Pose`."""
        pose = REST_POSE_ARRAY.copy()
        for row, spline in self._splines.items():
            value = spline(seconds)
            pose[row] = normalize_vectors(value[:3]) * value[3] if len(value) == 4 else value
        return pose


def _perturb_values(field: str, values: Floats, amplitude: float, rng: Generator) -> Floats:
    """Scale a track's displacement from the rest pose, and add position error to a hand's."""
    rest = Pose._field_defaults[field]
    displacement = values - rest
    if field not in HAND_FIELDS:
        return np.asarray(rest + displacement * amplitude)
    # One offset for the whole path, and a smaller one for each keyframe.
    error = rng.normal(0, 0.015, 3) + rng.normal(0, 0.007, values.shape)
    is_displaced = displacement.any(1, keepdims=True)
    return np.asarray(rest + displacement * (1, amplitude, amplitude) + error * is_displaced)


def _unroll_loop(keyframes: Floats, loop: Interval, extra_loops: int) -> Floats:
    """Insert `extra_loops` copies of the keyframes within `loop`, and delay the later ones."""
    times, period = keyframes[:, 0], np.array([loop[1] - loop[0], 0, 0, 0])
    looped = keyframes[(times >= loop[0]) & (times < loop[1])]
    copies = [looped + (index + 1) * period for index in range(extra_loops)]
    before, after = keyframes[times < loop[1]], keyframes[times >= loop[1]]
    return np.vstack([before, *copies, after + extra_loops * period])


class _MonotoneSpline:
    """A cubic Hermite spline with zero end velocities, which never overshoots a keyframe."""

    def __init__(self, times: Floats, values: Floats) -> None:
        self._times, self._values = times, values
        secants = np.diff(values, axis=0) / np.diff(times)[:, None]
        before, after = secants[:-1], secants[1:]
        self._slopes = np.zeros_like(values)
        np.divide(2 * before * after, before + after, self._slopes[1:-1], where=before * after > 0)

    def __call__(self, seconds: float) -> Floats:
        index = min(max(int(self._times.searchsorted(seconds)), 1), len(self._times) - 1)
        duration = self._times[index] - self._times[index - 1]
        t = min(max((seconds - self._times[index - 1]) / duration, 0), 1)
        start, end = self._values[index - 1 : index + 1]
        start_slope, end_slope = self._slopes[index - 1 : index + 1]
        tangent_term = duration * t * (1 - t) * (start_slope * (1 - t) - end_slope * t)
        return start + (end - start) * smoothstep(t) + tangent_term


def smoothstep(fraction: float) -> float:
    """Map `fraction`, clamped to [0, 1], onto [0, 1] with zero slope at both ends."""
    t = min(max(fraction, 0), 1)
    return t * t * (3 - 2 * t)
