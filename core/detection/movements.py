"""Finds movements without a model, by a threshold with hysteresis on motion energy."""

import math

from ..events import Span
from ..features.body_frame import fit_anchor
from ..features.motion_stream import MotionStream, TickState, is_same_posture
from ..features.projector import BodyProjector
from ..tracking.frame_sampler import TimedObservation
from ..tracking.observation import Observation
from ..tracking.result import Part
from .person_recognizer import has_timed_out

_ONSET_ENERGY = 3.0  # a movement starts above this, and continues until the stream is idle
# Ticks at rest that end a movement. Away from its first posture, a rest may be only a pause.
_RETURNED_IDLE_TICKS, _AWAY_IDLE_TICKS = 6, 22
_MIN_MOTION = 20.0  # less is a twitch
_MAX_TRAVEL_MM = 700.0  # more is a walk
_HISTORY_TICKS = 4


class MovementDetector:
    """Follows one person. `is_moving` says whether a movement is in progress."""

    def __init__(self, part: Part = "body") -> None:
        self._part = part
        self._stream: MotionStream | None = None
        self._bounds: tuple[TickState, TickState] | None = None

    @property
    def is_moving(self) -> bool:
        return self._bounds is not None

    @property
    def energy(self) -> float | None:
        """The latest motion in saturated cells per tick, or None if nobody is in view."""
        return None if self._stream is None else self._stream.latest.energy

    def update(self, time_ms: int, observation: Observation | None) -> list[Span]:
        """Analyse one tick, and return the unlabelled movements that have ended."""
        spans = []
        if self._stream is not None and has_timed_out(self._stream, time_ms, observation):
            spans, self._stream = self.flush(), None
        if observation is None:
            return spans
        timed = TimedObservation(time_ms, observation)
        if self._stream is None:
            projector = BodyProjector(fit_anchor(observation, self._part), self._part)
            self._stream = MotionStream(timed, projector, _HISTORY_TICKS)
            return spans
        previous = self._stream.latest
        if self._stream.push(timed):
            spans += self._update_bounds(previous, self._stream.latest)
            self._stream.correct_anchor()
        return spans

    def flush(self) -> list[Span]:
        """End the movement in progress, and return it unless it was a twitch or a walk."""
        if self._bounds is None:
            return []
        (start, end), self._bounds = self._bounds, None
        is_walk = math.dist(start.position_mm, end.position_mm) > _MAX_TRAVEL_MM
        if is_walk or end.motion - start.motion < _MIN_MOTION:
            return []
        return [Span("", start.time_ms / 1000, end.time_ms / 1000)]

    def _update_bounds(self, previous: TickState, state: TickState) -> list[Span]:
        if self._bounds is None:
            if state.energy > _ONSET_ENERGY:
                self._bounds = previous, state
            return []
        start, end = self._bounds
        # One tick of flicker in a rest does not extend the movement.
        if not state.idle_ticks and (state.energy > _ONSET_ENERGY or end is previous):
            self._bounds = start, state
            return []
        rest_ticks = state.tick - end.tick
        if rest_ticks < _RETURNED_IDLE_TICKS:
            return []
        is_over = rest_ticks >= _AWAY_IDLE_TICKS or is_same_posture(start, state)
        has_walked = math.dist(start.position_mm, end.position_mm) > _MAX_TRAVEL_MM
        return self.flush() if is_over or has_walked else []
