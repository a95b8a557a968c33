"""All the recognition state of one person: motion maps, features and event detection."""

import math

import numpy as np

from ..analysis import DisplayMaps, PersonAnalysis
from ..events import Event
from ..features.motion_stream import MotionStream, TickState
from ..tracking.frame_sampler import TimedObservation
from ..tracking.observation import Observation
from ..tracking.tracker import MAX_FRAME_GAP_MS
from .config import EngineConfig
from .detector import EventDetector, Proposal
from .pose_detector import PoseDetector
from .proposals import IntervalGenerator
from .sensitivity import Sensitivity

_ABSENCE_TIMEOUT_MS = 500  # a shorter absence is treated as dropped frames
VIGOROUS_ENERGY = 15.0  # saturated cells per tick, reported as an energy of 1
_MIN_MOTION_FRACTION = 0.3  # of an action's `total_motion`; with less, its confidence is 0
# An interval is a walk if it is this fast, and goes further than this and than the action does.
_WALKING_MM_PER_MS, _WALKING_MM, _TRAVEL_TOLERANCE = 0.28, 450.0, 1.5
_REST_TICKS = 8  # after which the next movement starts new maps
_LONG_ACTION_MS = 2000


def has_timed_out(stream: MotionStream, time_ms: int, observation: Observation | None) -> bool:
    """Return whether `stream` cannot continue, because its person or the frames were missing."""
    timeout_ms = _ABSENCE_TIMEOUT_MS if observation is None else MAX_FRAME_GAP_MS
    return not 0 <= time_ms - stream.latest.time_ms <= timeout_ms


class PersonRecognizer:
    """Recognises one person's actions and poses. The engine holds one for each person.

    The engine sets the `person_id` and `repetition_count` of events, applies its label filter, and
    discards the recognizer after an analysis whose `present` is False.
    """

    def __init__(self, config: EngineConfig, person_id: int) -> None:
        self.sensitivity = Sensitivity()
        self._config, self._person_id = config, person_id
        stats = config.action_stats.values()
        self._min_motion = _MIN_MOTION_FRACTION * np.array([stat.total_motion for stat in stats])
        travels_mm = _TRAVEL_TOLERANCE * np.array([stat.travel_mm for stat in stats])
        self._max_travel_mm = np.maximum(travels_mm, _WALKING_MM)
        self._confidences = self._zero_confidences = np.zeros(len(stats), np.float32)
        self._stream: MotionStream | None = None
        self._time_ms = 0

    def update(self, time_ms: int, observation: Observation | None) -> PersonAnalysis:
        """Analyse one tick. `observation` is None if the person is not visible in it."""
        events = []
        if self._stream is not None and has_timed_out(self._stream, time_ms, observation):
            events += self._close_stream(time_ms)
        self._time_ms = time_ms
        if observation is not None:
            timed = TimedObservation(time_ms, observation)
            if self._stream is None:
                self._open_stream(timed)
            else:
                events += self._detect_events(self._stream, timed)
        return self._build_analysis(events)

    def flush(self) -> PersonAnalysis:
        """Emit the pending events at the end of the stream. The maps remain."""
        pending = [] if self._stream is None else self._detector.flush()
        return self._build_analysis(self._emit_events(pending, self._time_ms))

    def finish(self, time_ms: int) -> PersonAnalysis:
        """Emit the pending events, because this person is no longer recognised."""
        return self._build_analysis(self._close_stream(time_ms))

    def render_maps(self) -> DisplayMaps | None:
        """Return the maps of the latest movement."""
        stream = self._stream
        return None if stream is None else stream.window.maps.render_maps(self._onset_tick)

    def _open_stream(self, first: TimedObservation) -> None:
        config = self._config
        self._stream = stream = config.create_stream(first)
        self._proposals = IntervalGenerator(
            stream.latest, config.window_ticks, config.max_proposals
        )
        self._detector = EventDetector(config.settings.sustained)
        self._pose_detector = PoseDetector(config)
        self._confidences = self._zero_confidences
        self._onset_tick = 0
        self._next_onset_tick: int | None = None

    def _close_stream(self, time_ms: int) -> list[Event]:
        if self._stream is None:
            return []
        has_gap = not 0 <= time_ms - self._time_ms <= MAX_FRAME_GAP_MS
        self._stream = None
        return self._emit_events(self._detector.flush(), self._time_ms if has_gap else time_ms)

    def _detect_events(self, stream: MotionStream, timed: TimedObservation) -> list[Event]:
        emitted = []
        for state in stream.push(timed):
            emitted += self._detector.update(state, self._score_proposals(stream, state))
            self._update_onset(state, has_event=bool(emitted))
        events = self._emit_events(emitted, timed.time_ms)
        if self._config.settings.poses:
            events += self._detect_pose(stream)
        if self._pose_detector.held_label is None:
            stream.correct_anchor()
        return events

    def _score_proposals(self, stream: MotionStream, end: TickState) -> list[Proposal]:
        """Return the proposals that end on this tick and reach their label's threshold."""
        oldest_tick = stream.states[0].tick  # one observation may have added several ticks
        starts = [
            start
            for start in self._proposals.add_state(end)
            if start.tick >= oldest_tick and self._detector.is_start_allowed(start)
        ]
        if not starts:
            if end.idle_ticks > 1:
                self._confidences = self._zero_confidences
            return []
        is_plausible = np.array([self._check_plausibility(start, end) for start in starts])
        min_threshold = self.sensitivity.get_min_threshold()
        scores = self._config.score_intervals(stream, starts, end, min_threshold)
        scores = np.where(is_plausible, scores, -np.inf)
        confidences, proposals = np.exp(scores, dtype=np.float32), []
        ranks = self._config.settings.rank_intervals(scores, starts, end)
        self._confidences = confidences[ranks.argmax()]
        for row, column in enumerate(scores.argmax(axis=1).tolist()):
            label = self._config.labels[column]
            if confidences[row, column] >= self.sensitivity.get_threshold(label):
                proposals.append(Proposal(label, ranks[row], confidences[row], starts[row], end))
        return proposals

    def _check_plausibility(self, start: TickState, end: TickState) -> np.ndarray:
        """Return, for each label, whether the interval has enough motion and is not a walk."""
        is_plausible = end.motion - start.motion >= self._min_motion
        travel_mm = math.dist(start.position_mm, end.position_mm)
        if travel_mm > _WALKING_MM_PER_MS * (end.time_ms - start.time_ms):
            is_plausible &= travel_mm <= self._max_travel_mm
        return is_plausible

    def _detect_pose(self, stream: MotionStream) -> list[Event]:
        events = self._pose_detector.update(stream.states, self.sensitivity)
        if events:
            # Taking the pose is not also an action, but a long wave that ends in it is one.
            self._detector.pending = [
                proposal
                for proposal in self._detector.pending
                if proposal.end.time_ms - proposal.start.time_ms > _LONG_ACTION_MS
            ]
        if self._pose_detector.held_label is not None and stream.latest.idle_ticks:
            self._detector.discard_before(stream.latest)
        return events

    def _update_onset(self, state: TickState, *, has_event: bool) -> None:
        """Keep an action's maps on display until the next movement begins."""
        if has_event or (state.idle_ticks >= _REST_TICKS and not self._detector.pending):
            self._next_onset_tick = state.tick
        elif self._next_onset_tick is not None and not state.idle_ticks:
            self._onset_tick, self._next_onset_tick = self._next_onset_tick, None

    def _emit_events(self, proposals: list[Proposal], time_ms: int) -> list[Event]:
        if proposals:
            self._confidences = proposals[-1].confidences
        return [proposal.to_event(max(time_ms, proposal.end.time_ms)) for proposal in proposals]

    def _build_analysis(self, events: list[Event]) -> PersonAnalysis:
        if self._stream is None:
            confidences = self._confidences if events else self._zero_confidences
            return PersonAnalysis(self._person_id, False, 0.0, confidences, None, tuple(events))
        confidences, ongoing = self._confidences, None
        if self._detector.pending and not events:
            latest = self._detector.pending[-1]
            confidences, ongoing = latest.confidences, latest.label
        elif held_label := self._pose_detector.held_label:
            confidences, ongoing = self._pose_detector.confidences, held_label
        energy = self._stream.latest.energy / VIGOROUS_ENERGY
        return PersonAnalysis(self._person_id, True, energy, confidences, ongoing, tuple(events))
