"""Turns tracking results into analyses and events, for one model."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np

from .analysis import MAX_PEOPLE, Analysis, DisplayMaps, PersonAnalysis
from .detection.config import EngineConfig
from .detection.person_recognizer import PersonRecognizer
from .detection.repetitions import RepetitionCounter
from .detection.sensitivity import Sensitivity
from .errors import DepthactError, MissingColourError
from .features.body_frame import VIEW_SIZE_PX
from .tracking.result import TrackingResult

PRE_ROLL_SECONDS = 5.0  # of frames before the target of a seek, which rebuild the maps


class Engine:
    """Recognises the actions of up to `max_people` people in one stream, deterministically.

    `labels` is `actions` if that is given, and otherwise all of the model's labels. Only these
    labels are reported, and every array of confidences has their order. The other actions are still
    recognised internally, so that they are not mistaken for one of `labels`.
    """

    def __init__(
        self,
        config: EngineConfig,
        *,
        max_people: int = 1,
        actions: Sequence[str] | None = None,
        sensitivity: Sensitivity | None = None,
    ) -> None:
        self.config = config
        self.labels = config.labels if actions is None else _validate_actions(actions, config)
        self.max_people = max_people
        self.sensitivity = sensitivity or Sensitivity()
        _check_labels(self.sensitivity.overrides, config)
        self._label_indices = np.array([config.labels.index(label) for label in self.labels])
        self.reset()

    @property
    def max_people(self) -> int:
        return self._max_people

    @max_people.setter
    def max_people(self, count: int) -> None:
        if not (isinstance(count, Integral) and 1 <= int(count) <= MAX_PEOPLE):
            raise DepthactError(
                f"max_people must be an integer from 1 to {MAX_PEOPLE}, got {count!r}."
            )
        self._max_people: int = int(count)

    def reset(self) -> None:
        """Discard all state from earlier frames."""
        self._recognizers: dict[int, PersonRecognizer] = {}
        self._counters: dict[int, RepetitionCounter] = {}
        self._primary_id: int | None = None
        self._tracking: TrackingResult | None = None
        self._has_seen_colour = False

    def update(self, tracking: TrackingResult) -> Analysis:
        """Analyse the next tick. After a `MissingColourError`, the engine remains usable."""
        config, previous_primary_id = self.config, self._primary_id
        observations = tracking.get_observations(config.part, needs_colour=config.needs_colour)
        self._tracking = tracking
        self._has_seen_colour |= tracking.colour_gap_ms is None
        if tracking.primary_id is not None:
            self._primary_id = tracking.primary_id
        selected_ids = self._select_people(tracking, observations)
        analyses = []
        for person_id in dict.fromkeys([*selected_ids, *self._recognizers]):
            if person_id not in self._recognizers:
                self._recognizers[person_id] = PersonRecognizer(config, person_id)
            recognizer = self._recognizers[person_id]
            recognizer.sensitivity = self.sensitivity
            if person_id in selected_ids:
                analysis = recognizer.update(tracking.time_ms, observations.get(person_id))
            else:
                analysis = recognizer.finish(tracking.time_ms)
            has_just_left = person_id == previous_primary_id and not analysis.present
            is_primary = person_id == self._primary_id or has_just_left
            analyses.append(replace(analysis, is_primary=is_primary))
        self._discard_absent_people(analyses, tracking.time_ms)
        return self._build_analysis(analyses)

    def finish(self) -> Analysis:
        """Close the movements in progress, because the stream ends here."""
        if self._tracking is None:
            return self._build_analysis([])
        if self.config.needs_colour and not self._has_seen_colour:
            raise MissingColourError
        analyses = []
        for person_id, recognizer in self._recognizers.items():
            recognizer.sensitivity = self.sensitivity
            analysis = recognizer.flush()
            analyses.append(replace(analysis, is_primary=person_id == self._primary_id))
        return self._build_analysis(analyses)

    def render_maps(self, person_id: int | None = None) -> DisplayMaps:
        """Return a person's maps, by default the primary person's; blank if not recognised."""
        person_id = self._primary_id if person_id is None else person_id
        recognizer = None if person_id is None else self._recognizers.get(person_id)
        if recognizer is not None and (maps := recognizer.render_maps()) is not None:
            return maps
        dmm = np.zeros((3, 3, VIEW_SIZE_PX, VIEW_SIZE_PX), np.uint8)
        return DisplayMaps(dmm, dmm[0, 0], None)

    def _select_people(self, tracking: TrackingResult, observed_ids: Collection[int]) -> list[int]:
        """Return the IDs to recognise: the primary, those already recognised, then newcomers."""
        primary_ids = [] if tracking.primary_id is None else [tracking.primary_id]
        ranking = dict.fromkeys([*primary_ids, *self._recognizers, *observed_ids])
        # An occluded primary person keeps their slot, or a bystander's actions would be reported.
        return [
            person_id
            for person_id in list(ranking)[: self.max_people]
            if person_id in observed_ids or person_id in self._recognizers
        ]

    def _discard_absent_people(self, analyses: Sequence[PersonAnalysis], time_ms: int) -> None:
        """A counter outlives its recognizer, so that a set continues after an occlusion."""
        for analysis in analyses:
            if not analysis.present:
                del self._recognizers[analysis.person_id]
        analysed_ids = {analysis.person_id for analysis in analyses}
        self._counters = {
            person_id: counter
            for person_id, counter in self._counters.items()
            if person_id in analysed_ids or counter.get_latest_repetition(time_ms / 1000)
        }

    def _build_analysis(self, analyses: Sequence[PersonAnalysis]) -> Analysis:
        tracking = self._tracking
        time_ms = tracking.time_ms if tracking else 0
        people = [self._filter_and_count(analysis, time_ms) for analysis in analyses]
        people.sort(key=lambda person: not person.is_primary)
        primary = people[0] if people and people[0].is_primary else None
        return Analysis(
            time_ms,
            primary.present if primary else False,
            primary.energy if primary else 0.0,
            primary.confidences if primary else np.zeros(len(self.labels), np.float32),
            primary.ongoing if primary else None,
            tuple(event for person in people for event in person.events),
            tracking.advice if tracking else None,
            tracking.people if tracking else (),
            tuple(people),
        )

    def _filter_and_count(self, analysis: PersonAnalysis, time_ms: int) -> PersonAnalysis:
        """Restrict `analysis` to `labels`, and set its events' person and repetition count."""
        counter = self._counters.setdefault(analysis.person_id, RepetitionCounter())
        events = tuple(
            counter.count_event(replace(event, person_id=analysis.person_id))
            for event in analysis.events
            if event.label in self.labels
        )
        return replace(
            analysis,
            confidences=analysis.confidences[self._label_indices],
            ongoing=analysis.ongoing if analysis.ongoing in self.labels else None,
            events=events,
            latest_repetition=counter.get_latest_repetition(time_ms / 1000),
        )


def _validate_actions(actions: Sequence[str], config: EngineConfig) -> tuple[str, ...]:
    labels = (actions,) if isinstance(actions, str) else tuple(actions)
    if not labels:
        raise DepthactError(f"actions is empty. Choose from {', '.join(config.labels)}.")
    _check_labels(labels, config)
    if duplicates := [label for label in labels if labels.count(label) > 1]:
        raise DepthactError(f"actions lists {duplicates[0]!r} more than once. List it once.")
    return labels


def _check_labels(labels: Collection[str], config: EngineConfig) -> None:
    if unknown := [label for label in labels if label not in config.labels]:
        raise DepthactError(
            f"The model has no action {unknown[0]!r}. It has {', '.join(config.labels)}."
        )
