"""One model's results, and the predictions to display for each person."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from ...core.analysis import Analysis, PersonAnalysis
from ...core.events import Event, Span
from .confidence_log import ConfidenceLog

if TYPE_CHECKING:
    from ...models.model import Model

PRIMARY_SLOT = 0  # the model whose maps and events are shown, exported and sent by OSC
SECONDARY_SLOT = 1  # the model that it is compared with
PREDICTION_HOLD_SECONDS = 2.5  # long enough to look up from an action and read its label
MIN_COMPETING_CONFIDENCE = 0.3  # of another label, which ends the hold early


@dataclass(frozen=True)
class Prediction:
    """The label to display for one person.

    `stage` is `ongoing` during the action, `fresh` just after its event, and then `past`.
    `repetition_count` is 0 unless a set of this action is in progress.
    """

    label: str
    confidence: float
    stage: Literal["ongoing", "fresh", "past"]
    repetition_count: int = 0
    is_pose: bool = False

    @property
    def is_current(self) -> bool:
        """Whether the action is in progress, has just ended, or is part of an unfinished set."""
        return self.stage != "past" or self.repetition_count > 1


@dataclass(frozen=True, eq=False)
class ModelState:
    """One model's results on the open source.

    `history` holds the recent analyses, oldest first. `events` holds every person's events, sorted
    by start. `last_event_analysis` is the last analysis with an event of the primary person.
    `ground_truth` holds the actions that are known to have started, with the model's own label
    where it has one. `error_message` says why the model cannot run. `actions` lists the enabled
    labels if they are restricted. Only `confidence_log` is mutable: the session appends to it.
    """

    name: str
    model: "Model"
    slot: int = PRIMARY_SLOT
    history: tuple[Analysis, ...] = ()
    events: tuple[Event, ...] = ()
    last_event_analysis: Analysis | None = None
    ground_truth: tuple[Span, ...] = ()
    trained_on_clip: bool = False
    error_message: str | None = None
    confidence_log: ConfidenceLog | None = None
    actions: tuple[str, ...] | None = None

    @property
    def title(self) -> str:
        return Path(self.name).stem

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that can fire, in the order of every confidence vector."""
        return self.actions or tuple(self.model.labels)

    @property
    def analysis(self) -> Analysis | None:
        return self.history[-1] if self.history else None

    @property
    def confidences(self) -> NDArray[np.float32]:
        """The primary person's newest confidences, or those of their event while it is fresh."""
        if self.error_message or self.analysis is None:
            return np.zeros(len(self.labels), np.float32)
        person_id, prediction = self.primary_person_id, self.prediction
        if person_id is not None and prediction and prediction.stage == "fresh":
            for analysis in (*reversed(self.history), self.last_event_analysis):
                person = analysis.get_person_analysis(person_id) if analysis else None
                if person and person.events:
                    return person.confidences
        return self.analysis.confidences

    @property
    def primary_person_id(self) -> int | None:
        """The primary person's ID. When nobody is in view, that of the last one with an event."""
        for person in self.analysis.person_analyses if self.analysis else ():
            if person.is_primary:
                return person.person_id
        last = self.last_event_analysis
        return last.primary_events[-1].person_id if last else None

    @property
    def prediction(self) -> Prediction | None:
        """The primary person's prediction. It remains after they have left the view."""
        person_id = self.primary_person_id
        return None if person_id is None else self.get_prediction(person_id)

    def get_primary_history(self) -> list[PersonAnalysis]:
        """Return the current primary person's entry for each analysis in `history`.

        Before they arrived, the entry is that of whoever was primary then, or else an empty one.
        """
        person_id = self.primary_person_id or 0
        nobody = PersonAnalysis(0, False, 0.0, np.zeros(len(self.labels), np.float32), None, ())
        return [
            analysis.get_person_analysis(person_id)
            or next((person for person in analysis.person_analyses if person.is_primary), nobody)
            for analysis in self.history
        ]

    def get_prediction(self, person_id: int) -> Prediction | None:
        """Return the person's ongoing action or last event, or None if they have neither."""
        if self.error_message or self.analysis is None:
            return None
        person = self.analysis.get_person_analysis(person_id)
        event, is_fresh = self._find_last_event(self.analysis, person_id)
        stage: Literal["ongoing", "fresh", "past"]
        if person and person.ongoing is not None:
            label, stage = person.ongoing, "ongoing"
            confidence = float(person.confidences[self.labels.index(label)])
        elif event:
            label, confidence = event.label, event.confidence
            stage = "fresh" if is_fresh else "past"
        else:
            return None
        is_pose = event is not None and (event.label, event.event_type) == (label, "pose")
        repetition = person.latest_repetition if person and not is_pose else None
        count = repetition.repetition_count if repetition and repetition.label == label else 0
        return Prediction(label, confidence, stage, count, is_pose)

    def _find_last_event(self, newest: Analysis, person_id: int) -> tuple[Event | None, bool]:
        """Return the person's last event, and whether it is recent with no action after it."""
        later_analyses: list[Analysis] = []
        for analysis in reversed(self.history):
            if not _is_within_hold_time(analysis, newest):
                break
            if analysis.events and (event := _get_last_event(analysis, person_id)):
                return event, not self._is_superseded(event, later_analyses)
            later_analyses.append(analysis)
        # This analysis is not in `history` if it is old, or if a looping clip has restarted.
        last = self.last_event_analysis
        if last and (event := _get_last_event(last, person_id)):
            is_recent = _is_within_hold_time(last, newest)
            return event, is_recent and not self._is_superseded(event, later_analyses)
        person = newest.get_person_analysis(person_id)
        return (person.latest_repetition if person else None), False

    def _is_superseded(self, event: Event, later_analyses: list[Analysis]) -> bool:
        """Return whether a label other than the event's has become likely since the event."""
        people = [analysis.get_person_analysis(event.person_id) for analysis in later_analyses]
        if not (confidences := [person.confidences for person in people if person]):
            return False
        peaks = np.max(confidences, axis=0)
        peaks[self.labels.index(event.label)] = 0
        return bool(peaks.max() >= MIN_COMPETING_CONFIDENCE)


def _get_last_event(analysis: Analysis, person_id: int) -> Event | None:
    return next((event for event in analysis.events[::-1] if event.person_id == person_id), None)


def _is_within_hold_time(analysis: Analysis, newest: Analysis) -> bool:
    return 0 <= newest.time_ms - analysis.time_ms <= PREDICTION_HOLD_SECONDS * 1000
