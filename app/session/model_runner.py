"""Running one model on one source."""

from bisect import insort
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.analysis import Analysis
from ...core.errors import MissingColourError
from ...core.events import Event, Span, intervals_match
from .confidence_log import ConfidenceLog
from .model_state import ModelState
from .state import Notice

if TYPE_CHECKING:
    from ...core.tracking.result import TrackingResult
    from ...models.model import Model

HISTORY_SECONDS = 20.0
MAX_EVENT_COUNT = 20_000  # about 5 MB; an installation would otherwise accumulate them for months
SEEK_GUARD_SECONDS = 0.5  # an action that starts this soon after a seek probably began before it


class ModelRunner:
    """Updates a model's engine, and keeps its recent analyses and events.

    An exception in the engine is stored in `error_message`, so that frames, the recording and the
    other model continue.
    """

    def __init__(self, name: str, model: "Model", actions: Sequence[str] | None = None) -> None:
        self.name = name
        self.model = model
        self.engine = model.create_engine(actions=actions)
        self.labels = tuple(self.engine.labels)
        self.confidence_log = ConfidenceLog(len(self.labels))
        self.error_message: str | None = None
        self._actions = self.labels if actions else None
        self._has_failed = False
        self._last_event_analysis: Analysis | None = None
        self._ground_truth: tuple[Span, ...] = ()
        self._clip_path: Path | None = None
        self._clip_label: str | None = None
        self._trained_on_clip = False
        self._history: deque[Analysis] = deque()
        self._events: tuple[Event, ...] = ()
        self._earlier_pass_events: set[Event] = set()
        self._min_event_start = 0.0

    @property
    def has_started(self) -> bool:
        return bool(self._history)

    def update(self, tracking: "TrackingResult") -> Analysis | None:
        return self._run_engine_step(lambda: self.engine.update(tracking))

    def finish(self) -> Analysis | None:
        """End the actions in progress, because there are no more frames."""

        def finish_engine() -> Analysis | None:
            analysis = self.engine.finish()
            return analysis if self.has_started else None

        return None if self.error_message else self._run_engine_step(finish_engine)

    def restart(self, start_seconds: float, *, keep_prediction: bool = False) -> None:
        """Prepare for frames that start again at `start_seconds`."""
        self.engine.reset()
        self._history.clear()
        self._has_failed = False
        if not keep_prediction:
            self._last_event_analysis = None
        self._earlier_pass_events = set(self._events)
        self._min_event_start = start_seconds + SEEK_GUARD_SECONDS if start_seconds else 0.0

    def clear(self) -> None:
        """Discard all results, before another source is opened."""
        self._events, self.confidence_log = (), ConfidenceLog(len(self.labels))
        self.error_message = None
        self.set_ground_truth([], None)
        self.restart(0.0)

    def set_ground_truth(self, spans: list[Span], clip_path: Path | None) -> None:
        """Store the true actions so far. The last one is in the file `clip_path`, if any."""
        if clip_path != self._clip_path:
            self._clip_path, self._last_event_analysis = clip_path, None
            self._clip_label = self.model.get_dataset_label(clip_path) if clip_path else None
            self._trained_on_clip = clip_path is not None and self.model.is_trained_on(clip_path)
        self._ground_truth = tuple(spans)
        if spans and self._clip_label:
            self._ground_truth = (Span(self._clip_label, spans[-1].start, spans[-1].end),)

    def set_error(self, error: Exception) -> None:
        """Stop the engine until the next restart, or until colour returns if that is missing."""
        self.error_message = Notice.from_error(error).text
        self._has_failed = not isinstance(error, MissingColourError)

    def get_state(self, slot: int) -> ModelState:
        return ModelState(
            self.name,
            self.model,
            slot,
            tuple(self._history),
            self._events,
            self._last_event_analysis,
            self._ground_truth,
            self._trained_on_clip,
            self.error_message,
            self.confidence_log,
            self._actions,
        )

    def _run_engine_step(self, step: Callable[[], Analysis | None]) -> Analysis | None:
        try:
            analysis = None if self._has_failed else step()
        except Exception as error:
            self.set_error(error)
            return None
        if analysis is not None:
            self.error_message = None
            self._store_analysis(analysis)
        return analysis

    def _store_analysis(self, analysis: Analysis) -> None:
        self._history.append(analysis)
        while not 0 <= analysis.time_ms - self._history[0].time_ms <= HISTORY_SECONDS * 1000:
            self._history.popleft()
        for event in analysis.events:
            if event.start >= self._min_event_start:
                self._store_event(event)
                if event in analysis.primary_events:
                    self._last_event_analysis = analysis

    def _store_event(self, event: Event) -> None:
        """Add `event`, replacing what an earlier pass found for that person in the same interval.

        A seek renumbers people, so the person is identified by the label first and then the ID.
        """
        matches = [old for old in self._earlier_pass_events if intervals_match(old, event)]
        events = list(self._events)
        if matches:
            best_match = max(
                matches,
                key=lambda old: (old.label == event.label, old.person_id == event.person_id),
            )
            stale_events = {old for old in matches if old.person_id == best_match.person_id}
            self._earlier_pass_events -= stale_events
            events = [old for old in events if old not in stale_events]
        insort(events, event, key=lambda stored: stored.start)
        self._events = tuple(events[-MAX_EVENT_COUNT:])
