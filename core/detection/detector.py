"""Turns scored proposals into events, by online non-maximum suppression."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from ..events import Event, compute_overlap
from ..features.motion_stream import TickState, is_same_posture
from .config import Confidences

_MAX_OVERLAP = 0.35  # of the motion of the smaller of two events
# Ticks without a better proposal before an event is emitted. A sustained action may falter.
_TIMEOUT_TICKS, _SUSTAINED_TIMEOUT_TICKS = 8, 17
_OPEN_TIMEOUT_TICKS = 30  # for one that ends in another posture, and so may be only a beginning
_RETURNED_IDLE_TICKS = 2  # at rest in the action's first posture, which ends the wait early
_REST_TICKS = 5
_IDLE_FRACTION = 0.2  # of an action's mean energy: less counts as rest on a noisy sensor


@dataclass(frozen=True, eq=False)
class Proposal:
    """An interval and its most likely label. Of two that overlap, the higher `rank` wins."""

    label: str
    rank: float
    confidences: Confidences
    start: TickState
    end: TickState

    @property
    def motion(self) -> float:
        return self.end.motion - self.start.motion

    def measure_overlap(self, other: "Proposal") -> float:
        """Return the shared motion, as a fraction of the smaller proposal's."""
        shared = compute_overlap(
            self.start.motion, self.end.motion, other.start.motion, other.end.motion
        )
        return shared / min(self.motion, other.motion)

    def to_event(self, emitted_ms: int) -> Event:
        start, end = self.start.time_ms / 1000, self.end.time_ms / 1000
        return Event(self.label, float(self.confidences.max()), start, end, emitted_ms / 1000)


class EventDetector:
    """Holds the best of overlapping proposals until no better one is likely to come.

    Overlapping proposals of one `sustained` label are merged, so that they give a single event.
    """

    def __init__(self, sustained: Collection[str]) -> None:
        self._sustained = sustained
        self.pending: list[Proposal] = []
        self._last_emitted: Proposal | None = None
        self._min_start_motion = 0.0
        self._idle_ticks = 0
        self._rest_state: TickState | None = None

    def is_start_allowed(self, start: TickState) -> bool:
        """Return whether a proposal with this start could still become an event."""
        return start.motion >= self._min_start_motion

    def update(self, state: TickState, proposals: Iterable[Proposal]) -> list[Proposal]:
        """Take one tick's proposals that reached their threshold. Return those to emit."""
        for proposal in sorted(proposals, key=lambda proposal: -proposal.rank):
            self._add_proposal(proposal)
        if not self.pending:
            if self._rest_state is None or state.idle_ticks >= _REST_TICKS:
                self._rest_state = state
            return []
        latest = self.pending[-1]
        mean_energy = latest.motion / (latest.end.tick - latest.start.tick)
        is_idle = state.energy < _IDLE_FRACTION * mean_energy
        self._idle_ticks = max(state.idle_ticks, (self._idle_ticks + 1) * is_idle)
        ready_count = next(
            (i for i, proposal in enumerate(self.pending) if not self._is_final(proposal, state)),
            len(self.pending),
        )
        emitted = self._pop_proposals(ready_count)
        if emitted and not self.pending and self._idle_ticks >= _RETURNED_IDLE_TICKS:
            self.discard_before(emitted[-1].end)  # the next action cannot begin before this rest
        return emitted

    def flush(self) -> list[Proposal]:
        """Return all pending proposals, because no more ticks will come."""
        return self._pop_proposals(len(self.pending))

    def discard_before(self, state: TickState) -> None:
        """Let no action that began before `state` become an event, unless it is already pending."""
        self._min_start_motion = max(self._min_start_motion, state.motion)

    def _add_proposal(self, proposal: Proposal) -> None:
        if self._last_emitted and proposal.measure_overlap(self._last_emitted) > _MAX_OVERLAP:
            return
        rivals = []
        for other in self.pending:
            overlap = proposal.measure_overlap(other)
            if other.label == proposal.label and other.label in self._sustained and overlap > 0:
                start = min(proposal.start, other.start, key=lambda state: state.tick)
                best = max(proposal, other, key=lambda candidate: candidate.rank)
                proposal = replace(best, start=start, end=proposal.end)
                rivals.append(other)
            elif overlap > _MAX_OVERLAP:
                rivals.append(other)
        if all(proposal.rank >= rival.rank for rival in rivals):
            self.pending = [other for other in self.pending if other not in rivals] + [proposal]

    def _is_final(self, proposal: Proposal, state: TickState) -> bool:
        is_sustained, age_ticks = proposal.label in self._sustained, state.tick - proposal.end.tick
        timeout_ticks = _SUSTAINED_TIMEOUT_TICKS if is_sustained else _TIMEOUT_TICKS
        if self._idle_ticks >= timeout_ticks:
            return True
        if age_ticks >= timeout_ticks and (
            age_ticks >= _OPEN_TIMEOUT_TICKS
            or is_sustained
            or is_same_posture(proposal.start, proposal.end)
        ):
            return True
        if self._idle_ticks < _RETURNED_IDLE_TICKS:
            return False
        # A proposal of a sustained action may start anywhere in it, and not in a resting posture.
        references = [self._rest_state, None if is_sustained else proposal.start]
        return any(is_same_posture(other, state) for other in references if other is not None)

    def _pop_proposals(self, count: int) -> list[Proposal]:
        ready, self.pending = self.pending[:count], self.pending[count:]
        emitted = []
        for proposal in ready:
            if not self._continues_last_event(proposal):
                emitted.append(proposal)
            self._last_emitted = proposal
            min_motion = proposal.end.motion - _MAX_OVERLAP * proposal.motion
            self._min_start_motion = max(self._min_start_motion, min_motion)
        return emitted

    def _continues_last_event(self, proposal: Proposal) -> bool:
        """A sustained action that resumes at once has had its event already."""
        last = self._last_emitted
        if last is None or last.label != proposal.label or last.label not in self._sustained:
            return False
        return proposal.start.tick - last.end.tick <= _REST_TICKS
