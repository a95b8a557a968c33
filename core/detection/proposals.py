"""Chooses the intervals that are scored as candidates for an action."""

from itertools import pairwise

from ..features.motion_stream import TickState

# Motion is in saturated cells. A small gesture has about 40, and a squat about 400.
MIN_MOTION = 15.0
MIN_TICKS = 6
_START_SPACING_MOTION, _START_SPACING_TICKS = 10.0, 3
_STILL_MOTION = 0.3  # over two ticks
_END_SPACING_TICKS = 2


class IntervalGenerator:
    """Keeps up to `max_starts` plausible starts, which give the intervals that end on each tick."""

    def __init__(self, first: TickState, max_ticks: int, max_starts: int) -> None:
        self._max_ticks, self._max_starts = max_ticks, max_starts
        self._starts: list[TickState] = []
        self._previous = self._last_end = first

    def add_state(self, state: TickState) -> list[TickState]:
        """Take the next tick. Return the starts of the intervals to score that end on it."""
        previous, is_moving = self._previous, state.motion > self._previous.motion
        if is_moving and self._is_new_start(previous):
            self._starts.append(previous)
        self._starts = [
            start for start in self._starts if state.tick - start.tick <= self._max_ticks
        ]
        self._previous = state
        is_due = state.idle_ticks == 1 or state.tick - self._last_end.tick >= _END_SPACING_TICKS
        if not is_due or state.motion - self._last_end.motion < _STILL_MOTION:
            return []
        self._last_end = state
        while len(starts := self._get_valid_starts(state)) > self._max_starts:
            self._starts.remove(_find_redundant_start(starts, state))
        return starts

    def _is_new_start(self, state: TickState) -> bool:
        if not self._starts:
            return True
        latest = self._starts[-1]
        if state.motion - latest.motion < _START_SPACING_MOTION / 4 and state.idle_ticks >= 2:
            self._starts.pop()  # only noise followed it, so the movement really begins here
            return True
        is_boundary = state.idle_ticks > 0 or state.motion - latest.motion > _START_SPACING_MOTION
        return is_boundary and state.tick - latest.tick >= _START_SPACING_TICKS

    def _get_valid_starts(self, end: TickState) -> list[TickState]:
        return [
            start
            for start in self._starts
            if end.tick - start.tick >= MIN_TICKS and end.motion - start.motion >= MIN_MOTION
        ]


def _find_redundant_start(starts: list[TickState], end: TickState) -> TickState:
    """Of the two starts whose intervals overlap most, return the one with more energy."""
    pair = max(
        pairwise(starts),
        key=lambda pair: (end.motion - pair[1].motion) / (end.motion - pair[0].motion),
    )
    return max(pair, key=lambda start: start.energy - start.idle_ticks)
