"""Proposing spans that contain movement, whether or not a model recognises it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...core.analysis import Analysis
from ...core.detection.movements import MovementDetector
from ...core.detection.person_recognizer import VIGOROUS_ENERGY
from ...core.events import Event, Span
from ...core.frame import Frame
from ...core.pipeline import Pipeline
from ...core.tracking.result import Part, TrackingResult
from .schema import Annotation

if TYPE_CHECKING:
    from ...models.model import Model

MARGIN_MS = 200  # of rest around a movement, as the data sets' trimmed clips have
_MAX_PAUSE_MS = 500  # movements with a shorter rest between them are one action


class ProposalGenerator:
    """Finds the primary person's movements, and runs `model` on the same tracker.

    `proposals` holds the movements as suggestions with no label, and `events` holds the events of
    `model`. `tracking` is the tracker's latest result.
    """

    def __init__(self, model: "Model | None" = None, part: Part = "body") -> None:
        self.proposals: list[Annotation] = []
        self.events: list[Event] = []
        self.tracking: TrackingResult | None = None
        self._part = model.card.recipe.part if model and part == "body" else part
        self._pipeline = Pipeline(*([model.create_engine()] if model else []), parts=[self._part])
        self._detector = MovementDetector(self._part)
        self._person_id: int | None = None

    def push_frame(self, frame: Frame) -> Analysis | None:
        """Return the class-agnostic analysis, or None if `frame` is not analysed."""
        _, tracking, model_analyses = self._pipeline.push(frame)
        if tracking is None:
            return None
        self.tracking, person_id = tracking, tracking.primary_id or self._person_id
        if person_id != self._person_id:
            self._collect_results(self._detector.flush(), ())
            self._detector, self._person_id = MovementDetector(self._part), person_id
        observation = tracking.get_observations(self._part).get(person_id or 0)
        self._collect_results(self._detector.update(tracking.time_ms, observation), model_analyses)
        energy = self._detector.energy
        return Analysis(
            tracking.time_ms,
            energy is not None,
            (energy or 0.0) / VIGOROUS_ENERGY,
            np.zeros(0, np.float32),
            "movement" if self._detector.is_moving else None,
            (),
            tracking.advice,
            tracking.people,
        )

    def finish(self) -> None:
        self._collect_results(self._detector.flush(), self._pipeline.finish())

    def get_suggestions(self) -> list[Annotation]:
        """Return the model's events and the movements that it did not recognise, with margins."""
        recognised = [event_to_annotation(event) for event in self.events]
        unrecognised = [p for p in self.proposals if not any(map(p.compute_overlap_ms, recognised))]
        return add_margins(sorted(recognised + unrecognised))

    def _collect_results(self, movements: Sequence[Span], analyses: Sequence[Analysis]) -> None:
        self.events += [event for analysis in analyses for event in analysis.events]
        for span in movements:
            proposal = Annotation(
                round(span.start * 1000), round(span.end * 1000), "", suggested=True
            )
            if self.proposals and proposal.start_ms - self.proposals[-1].end_ms < _MAX_PAUSE_MS:
                proposal = replace(proposal, start_ms=self.proposals.pop().start_ms)
            self.proposals.append(proposal)


@dataclass(frozen=True, eq=False)
class ProposalResult:
    """`energy` has a row of (time in milliseconds, motion energy) for each analysed frame.

    `max_people_count` is the largest number of people who were in view at once.
    """

    energy: NDArray[np.float64]
    suggestions: list[Annotation]
    max_people_count: int = 0


def generate_proposals(
    frames: Iterable[Frame],
    model: "Model | None" = None,
    progress: Callable[[int], None] = lambda time_ms: None,
    part: Part = "body",
) -> ProposalResult:
    generator = ProposalGenerator(model, part)
    energy_rows, max_people_count = [], 0
    for frame in frames:
        if analysis := generator.push_frame(frame):
            energy_rows.append((frame.time_ms, analysis.energy))
            max_people_count = max(max_people_count, len(analysis.people))
            progress(frame.time_ms)
    generator.finish()
    energy = np.array(energy_rows).reshape(-1, 2)
    return ProposalResult(energy, generator.get_suggestions(), max_people_count)


def event_to_annotation(event: Event) -> Annotation:
    span_ms = round(event.start * 1000), round(event.end * 1000)
    return Annotation(*span_ms, event.label, suggested=True, confidence=round(event.confidence, 2))


def add_margins(annotations: Sequence[Annotation]) -> list[Annotation]:
    """Extend each annotation by `MARGIN_MS` at both ends, or by half the gap to its neighbour."""
    gaps_ms = [second.start_ms - first.end_ms for first, second in pairwise(annotations)]
    margins_ms = [MARGIN_MS, *(min(max(gap // 2, 0), MARGIN_MS) for gap in gaps_ms), MARGIN_MS]
    return [
        replace(annotation, start_ms=annotation.start_ms - before, end_ms=annotation.end_ms + after)
        for annotation, (before, after) in zip(annotations, pairwise(margins_ms), strict=False)
    ]
