"""Continuous encoding of one person's motion, under an anchor that follows them."""

import math
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from ..clock import RATE_HZ, time_to_tick
from ..perceptron import Floats
from ..tracking.frame_sampler import TimedObservation
from .body_frame import VIEW_SIZE_PX, BodyProjection, fit_anchor
from .denoising import DepthDenoiser
from .descriptors import Describer, Vector
from .frame_difference import compare_views, sum_motion
from .joints import estimate_joints
from .motion_window import MotionWindow
from .posture import describe_posture, hash_posture
from .projector import BodyProjector
from .trajectory import describe_trajectories

# Energy is in saturated cells per tick. People at rest give under 1, and actions 3 to 30.
IDLE_ENERGY = 2.0
TRAJECTORY_LENGTH = 8
_NOISE_ENERGY = 1.0
_TRIMMED_FRACTION = 0.01  # of the motion, at each end of an interval
_SAME_POSTURE_DISTANCE = 0.26  # between unit vectors; one raised arm gives about 0.33
_MAX_OFFSET_PX = 8.0  # per tick, or 3 m/s: a larger offset is a cut in the recording
_SLOW_HISTORY_LENGTH, _SLOW_DIVISOR = 6, 4
_REST_SLOW_ENERGY = 0.3  # a new anchor would erase a slow movement that is beginning
_REFIT_INTERVAL_TICKS = 5
_REFIT_IDLE_TICKS = 2
_REFIT_TRAVEL_MM = 250.0


@dataclass(frozen=True, eq=False)
class TickState:
    """A person's state after one tick. `motion` is the cumulative energy above the noise."""

    tick: int
    time_ms: int
    energy: float
    motion: float
    idle_ticks: int
    position_mm: tuple[float, float, float]
    projection: BodyProjection

    @cached_property
    def posture(self) -> Vector:
        return describe_posture(self.projection.views)

    @cached_property
    def posture_hash(self) -> Vector:
        return hash_posture(self.posture)

    @cached_property
    def joints(self) -> Floats:
        return estimate_joints(self.projection.views)


class MotionStream:
    """Gives the feature vector of any interval within the last `length_ticks` ticks.

    The anchor follows the whole body sideways and in depth, so drifting and stepping add little
    motion. It is fitted again at rest and while walking, which counts as no motion at all.
    """

    def __init__(
        self,
        first: TimedObservation,
        projector: BodyProjector,
        length_ticks: int,
        describer: Describer | None = None,
        *,
        plain_dmm: bool = False,
    ) -> None:
        self._projector, self._denoiser = projector, DepthDenoiser()
        self._observation = self._denoiser.smooth_observation(first.observation)
        projection = projector.project_observation(self._observation)
        self.window = MotionWindow(projection, length_ticks, describer, plain_dmm=plain_dmm)
        first_state = TickState(0, first.time_ms, 0, 0, 0, projector.anchor.centre_mm, projection)
        self.states = deque([first_state], maxlen=length_ticks + 1)
        self._refit_tick, self._travel_mm, self._slow_energy = 0, 0.0, 0.0
        self._history = deque([(projection, 0.0)], maxlen=_SLOW_HISTORY_LENGTH)

    @property
    def latest(self) -> TickState:
        return self.states[-1]

    def push(self, timed: TimedObservation, *, is_cut: bool = False) -> list[TickState]:
        """Add an observation, and return the state of each tick up to it.

        `is_cut` marks the first observation of another clip, whose difference is not motion.
        """
        previous = self.latest
        tick_count = time_to_tick(timed.time_ms) - time_to_tick(previous.time_ms)
        if tick_count < 1:
            return []
        self._observation = self._denoiser.smooth_observation(timed.observation)
        projection = self._projector.project_observation(self._observation)
        offset_px = self._projector.measure_offset_px(projection)
        if is_cut or self._is_outside_view(projection, offset_px, tick_count):
            self._projector.reset_anchor(fit_anchor(self._observation, self._projector.part))
            projection = self._rebase_window()
        elif self._projector.part == "body":
            self._travel_mm += self._projector.follow_body(offset_px)
        motion = self.window.push(projection, tick_count)
        energy = motion / tick_count + self._measure_slow_energy(projection, motion)
        energy = max(energy - self._denoiser.residual_energy, 0)
        states = [
            TickState(
                previous.tick + step,
                timed.time_ms - (tick_count - step) * 1000 // RATE_HZ,
                energy,
                previous.motion + step * max(energy - _NOISE_ENERGY, 0),
                previous.idle_ticks + step if energy < IDLE_ENERGY else 0,
                self._projector.anchor.centre_mm,
                projection,
            )
            for step in range(1, tick_count + 1)
        ]
        self.states.extend(states)
        return states

    def push_clip(self, clip: Sequence[TimedObservation], cuts: Container[int] = ()) -> None:
        """Add every observation. `cuts` holds the times at which another recording begins."""
        for timed in clip:
            self.push(timed, is_cut=timed.time_ms in cuts)
            self.correct_anchor()

    def describe_trajectory(self, start: TickState, end: TickState) -> Vector:
        """Return the posture hashes at equal steps of an interval's motion, less their mean.

        Local motion patches do not show where a limb was, and subtracting the mean removes the
        person's build.
        """
        states = self._get_states(start.tick, end.tick)
        motions, step = (
            [state.motion for state in states],
            (end.motion - start.motion) / (TRAJECTORY_LENGTH - 1),
        )
        inner = [
            states[bisect_left(motions, start.motion + step * index)]
            for index in range(1, TRAJECTORY_LENGTH - 1)
        ]
        hashes = np.array([state.posture_hash for state in (start, *inner, end)])
        return np.asarray(hashes - hashes.sum(axis=0) / TRAJECTORY_LENGTH).ravel()

    def describe_joint_paths(self, starts: Sequence[TickState], end: TickState) -> Floats:
        """Return a row of `describe_trajectories` for each of `starts`."""
        first_tick = min(start.tick for start in starts)
        states = self._get_states(first_tick, end.tick)
        return describe_trajectories(
            np.array([state.joints for state in states]),
            np.array([state.motion for state in states], float),
            np.array([(start.tick, end.tick) for start in starts]) - first_tick,
        )

    def correct_anchor(self) -> None:
        """Fit the anchor to the latest observation again, if that is due."""
        latest = self.latest
        if latest.tick - self._refit_tick < _REFIT_INTERVAL_TICKS:
            return
        is_at_rest = (
            latest.idle_ticks >= _REFIT_IDLE_TICKS and self._slow_energy < _REST_SLOW_ENERGY
        )
        if is_at_rest or self._travel_mm > _REFIT_TRAVEL_MM:
            self._projector.refit_anchor(self._observation, is_at_rest=is_at_rest)
            self._rebase_window()

    def _get_states(self, first_tick: int, last_tick: int) -> list[TickState]:
        oldest_tick = self.states[0].tick
        return list(islice(self.states, first_tick - oldest_tick, last_tick - oldest_tick + 1))

    def _measure_slow_energy(self, projection: BodyProjection, motion: float) -> float:
        """Return the motion per observation that shows only across several of them.

        A slow movement changes a few scattered pixels per frame, which `motion` treats as noise.
        """
        earlier, _ = self._history[0]
        counted = motion + sum(
            earlier_motion for _, earlier_motion in islice(self._history, 1, None)
        )
        self._history.append((projection, motion))
        change = sum_motion(compare_views(earlier.views, projection.views).cells)
        self._slow_energy = max(change - counted, 0) / _SLOW_DIVISOR
        return self._slow_energy

    def _rebase_window(self) -> BodyProjection:
        projection = self._projector.project_observation(self._observation)
        self.window.maps.set_reference(projection)
        self._history = deque([(projection, 0.0)], maxlen=_SLOW_HISTORY_LENGTH)
        self._refit_tick, self._travel_mm = self.latest.tick, 0.0
        return projection

    def _is_outside_view(
        self, projection: BodyProjection, offset_px: tuple[float, float], tick_count: int
    ) -> bool:
        """A hand's anchor does not follow it, so a hand may be anywhere within the view."""
        is_hand = self._projector.part == "hand"
        max_offset_px = VIEW_SIZE_PX / 2 if is_hand else _MAX_OFFSET_PX * tick_count**0.5
        return math.hypot(*offset_px) > max_offset_px or not projection.views[0].any()


def is_same_posture(first: TickState, second: TickState) -> bool:
    return bool(np.linalg.norm(first.posture - second.posture) < _SAME_POSTURE_DISTANCE)


def trim_to_motion(states: Sequence[TickState]) -> tuple[TickState, TickState]:
    """Return the first and last of consecutive `states`, without the rest at either end."""
    motions = [state.motion for state in states]
    margin = _TRIMMED_FRACTION * (motions[-1] - motions[0])
    if not margin:
        return states[0], states[-1]
    first = bisect_right(motions, motions[0] + margin) - 1
    return states[first], states[bisect_left(motions, motions[-1] - margin)]
