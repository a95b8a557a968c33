"""Detects poses that a person takes and holds."""

from collections.abc import Sequence

import numpy as np

from ..events import Event
from ..features.descriptors import Vector
from ..features.motion_stream import TickState
from .config import Confidences, EngineConfig
from .sensitivity import Sensitivity

HOLD_TICKS = 8  # longer than the turning point of a wave or a jumping jack
_MAX_HOLD_MOTION = 2.5  # saturated cells within those ticks
_SCORING_INTERVAL_TICKS = 2
_MIN_CHANGE = 0.08  # between unit vectors; two poses are at least 0.4 apart
_RELEASE_CONFIDENCE = 0.3  # below any usual threshold, so that a held pose does not flicker
_RELEASE_TICKS = 3
_MAX_MOVING_TICKS = 15  # someone who starts to wave their raised hand has left the pose


def is_holding_still(states: Sequence[TickState], index: int = -1) -> bool:
    """Return whether the person was still for the `HOLD_TICKS` ticks up to `states[index]`."""
    index %= len(states)
    if index < HOLD_TICKS:
        return False
    return states[index].motion - states[index - HOLD_TICKS].motion < _MAX_HOLD_MOTION


class PoseDetector:
    """Emits one event when a pose is taken. `held_label` names it until it is released."""

    def __init__(self, config: EngineConfig) -> None:
        self._config = config
        self.held_label: str | None = None
        self.confidences: Confidences = np.zeros(len(config.labels), np.float32)
        self._matched_tick = self._still_tick = self._scored_tick = 0
        self._scored: tuple[Vector, Confidences] | None = None

    def update(self, states: Sequence[TickState], sensitivity: Sensitivity) -> list[Event]:
        """Take a stream's states after a new observation."""
        state, is_still = states[-1], is_holding_still(states)
        if is_still:
            self._still_tick = state.tick
        elif self.held_label is None:
            self.confidences = np.zeros_like(self.confidences)
            return []
        if state.tick - self._scored_tick < _SCORING_INTERVAL_TICKS:
            return []
        self._scored_tick = state.tick
        self.confidences = self._score_posture(state.posture)
        if self.held_label is not None:
            self._check_release(self.held_label, state.tick, sensitivity)
            return []
        label, confidence = self._config.labels[self.confidences.argmax()], self.confidences.max()
        if confidence < sensitivity.get_threshold(label):
            return []
        self.held_label, self._matched_tick = label, state.tick
        start, now = states[-1 - HOLD_TICKS].time_ms / 1000, state.time_ms / 1000
        return [Event(label, float(confidence), start, now, now, event_type="pose")]

    def _score_posture(self, posture: Vector) -> Confidences:
        """Someone who stands still keeps their confidences, which saves most of the scoring."""
        if self._scored is None or np.square(posture - self._scored[0]).sum() > _MIN_CHANGE**2:
            self._scored = posture, np.exp(self._config.score_posture(posture), dtype=np.float32)
        return self._scored[1]

    def _check_release(self, label: str, tick: int, sensitivity: Sensitivity) -> None:
        min_confidence = min(_RELEASE_CONFIDENCE, sensitivity.get_threshold(label) / 2)
        if self.confidences[self._config.labels.index(label)] >= min_confidence:
            self._matched_tick = tick
        if (
            tick - self._matched_tick >= _RELEASE_TICKS
            or tick - self._still_tick > _MAX_MOVING_TICKS
        ):
            self.held_label = None
