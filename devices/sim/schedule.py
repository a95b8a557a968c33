"""A figure's pose and ground truth at any time, from a script or from the endless rounds."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from math import cos, radians, sin

import numpy as np
from numpy.random import Generator

from ...core.events import Span
from .motion import REST_POSE_ARRAY
from .options import MAX_DISTANCE_M, MAX_X_M, Person, Script, Step, WalkTo, check_range
from .props import Prop, Waypoint
from .script import ACTIONS, HELD_POSES, REST_SECONDS, ScheduledMotion, Timeline
from .skeleton import STATURE_M, Pose
from .walking import Walk

# Rounds have fixed durations, so that any time can be sampled without generating earlier rounds.
FIRST_ROUND_SECONDS, LATER_ROUND_SECONDS = 80.0, 140.0
MAX_GROUND_TRUTH_SECONDS = 7 * 24 * 3600
CHAIR_SETBACK_M = 0.4  # from the ankles to the centre of the seat, at STATURE_M

# The amplitude of postural sway in each field of the pose, in that field's units.
SWAY_AMPLITUDES = np.array(
    Pose(
        hips=(0.004, 0, 0.004),
        trunk=(0.35, 0.25, 0.7),
        head=(1, 0.6, 2),
        right_hand=(0.002, 0.0005, 0.004),
        right_arm=(1, 1, 2),
        left_hand=(0.002, 0.0005, 0.004),
        left_arm=(1, 1, 2),
    )
)
BREATH_AMPLITUDES = np.array(Pose(trunk=(-0.5, 0, 0), head=(0.5, 0, 0))) - REST_POSE_ARRAY
BREATH_PERIOD_SECONDS = 4.2


class MotionSchedule:
    """One figure's performance of `script`, or of the endless rounds if `script` is None."""

    def __init__(self, seed: int, person: Person, script: Script | None) -> None:
        self._seed, self._person = seed, person
        rng = np.random.default_rng(seed)
        self._sway_rates = rng.uniform(0.3, 1.5, (2, *SWAY_AMPLITUDES.shape))
        self._sway_phases = rng.uniform(0, 2 * np.pi, (2, *SWAY_AMPLITUDES.shape))
        self._timeline = None if script is None else Timeline(script, person, rng)
        self.chairs: list[Prop]
        """The chairs that the figure sits on."""
        if self._timeline:
            self.chairs = [_make_chair(seated, 0) for seated in self._timeline.seated_positions]
        else:
            self.chairs = [_make_chair(_get_round_sitting_position(person), FIRST_ROUND_SECONDS)]

    def get_ground_truth(self, seconds: float) -> list[Span]:
        """Return the spans of the actions that start before `seconds`."""
        if self._timeline:
            rounds = [_collect_spans(self._timeline.entries)]
        else:
            check_range("seconds", seconds, 0, MAX_GROUND_TRUTH_SECONDS)
            round_indices = range(_get_round_index(seconds) + 1)
            rounds = [_get_round_spans(self._seed, self._person, index) for index in round_indices]
        return [span for spans in rounds for span in spans if span.start < seconds]

    def sample_pose(self, seconds: float) -> tuple[Pose, Person] | None:
        """Return the figure's pose and position at `seconds`, or None if it is absent."""
        if self._timeline:
            entries = self._timeline.entries
        else:
            entries = _build_round(self._seed, self._person, _get_round_index(seconds))
        entry = entries[bisect_right(entries, seconds, key=lambda entry: entry.start) - 1]
        person, elapsed = entry.person, seconds - entry.start
        if entry.motion is None or elapsed >= entry.motion.seconds:
            if entry.final_pose is None:
                return None
            pose = entry.final_pose
        elif isinstance(entry.motion, Walk):
            pose, person = entry.motion(elapsed)
        else:
            pose = entry.motion(elapsed)
        if entry.is_mirrored:
            pose = np.array(Pose(*pose).to_mirrored())
        sway = SWAY_AMPLITUDES * np.sin(self._sway_rates * seconds + self._sway_phases).sum(0)
        breath = BREATH_AMPLITUDES * np.sin(2 * np.pi * seconds / BREATH_PERIOD_SECONDS)
        return Pose(*(pose + sway + breath)), person


def _collect_spans(entries: Iterable[ScheduledMotion]) -> list[Span]:
    return [span for entry in entries for span in entry.get_spans()]


def _make_chair(person: Person, start_seconds: float) -> Prop:
    """Return a chair behind `person`, scaled to their stature."""
    scale, turn = person.stature_m / STATURE_M, radians(person.turn_degrees)
    x_m = person.x_m + CHAIR_SETBACK_M * scale * sin(turn)
    distance_m = person.distance_m + CHAIR_SETBACK_M * scale * cos(turn)
    waypoint = Waypoint(start_seconds, x_m, distance_m)
    return Prop("chair", [waypoint], turn_degrees=person.turn_degrees, scale=scale)


def _get_round_sitting_position(person: Person) -> Person:
    """Return a position clear of the standing actions, on the side opposite to the fall."""
    x_m = person.x_m + (0.9 if person.hand == "right" else -0.9)
    distance_m = min(person.distance_m + 0.2, MAX_DISTANCE_M)
    return replace(person, x_m=min(max(x_m, -MAX_X_M), MAX_X_M), distance_m=distance_m)


def _get_round_index(seconds: float) -> int:
    return max(int((seconds - FIRST_ROUND_SECONDS) // LATER_ROUND_SECONDS) + 1, 0)


@lru_cache(maxsize=_get_round_index(MAX_GROUND_TRUTH_SECONDS) + 1)
def _get_round_spans(seed: int, person: Person, round_index: int) -> list[Span]:
    return _collect_spans(_build_round(seed, person, round_index))


@lru_cache(maxsize=16)  # two rounds for each of several figures
def _build_round(seed: int, person: Person, round_index: int) -> list[ScheduledMotion]:
    rng = np.random.default_rng([seed, round_index, 1])
    if round_index == 0:
        start, duration = 0.0, FIRST_ROUND_SECONDS
        scripts: list[Script] = [[name] for name in ACTIONS]
    else:
        start = FIRST_ROUND_SECONDS + (round_index - 1) * LATER_ROUND_SECONDS
        duration, scripts = LATER_ROUND_SECONDS, _sample_later_round(person, round_index, rng)
    timelines = [Timeline(script, person, rng, initial_rest_seconds=0) for script in scripts]
    rests = rng.uniform(0.85, 1.15, len(timelines))
    # The last rest includes the first REST_SECONDS of the next round.
    rests *= (duration - sum(timeline.seconds for timeline in timelines)) / rests.sum()
    entries = [ScheduledMotion(start, person, REST_POSE_ARRAY)]
    start += REST_SECONDS
    for timeline, rest_seconds in zip(timelines, rests.tolist(), strict=True):
        entries += [entry._replace(start=start + entry.start) for entry in timeline.entries]
        start += timeline.seconds + rest_seconds
    return entries


def _sample_later_round(person: Person, round_index: int, rng: Generator) -> list[Script]:
    """Return short scripts that cover every action. Each starts and ends standing at `person`."""
    chair = _get_round_sitting_position(person)
    to_chair, from_chair = (WalkTo(p.x_m, p.distance_m, p.turn_degrees) for p in (chair, person))
    scripts: list[Script] = [
        ["jump"],
        [Step("jumping-jack", repetitions=5)],
        *([Step(name, 2.5)] for name in HELD_POSES),
        [to_chair, 1.5, "sit-down", 2.5, "stand-up", 1.5, from_chair],
        ["fall", 3, "get-up"],
    ]
    upright_actions: list[Script] = [[ACTIONS[index]] for index in rng.permutation(len(ACTIONS))]
    scripts += upright_actions
    # The second round opens with the actions that the first lacks; later ones are fully shuffled.
    return scripts if round_index == 1 else [scripts[i] for i in rng.permutation(len(scripts))]
