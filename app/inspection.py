"""What the Inspect workspace can explain: tracked frames, an event, or a clip in a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from .. import models
from ..core.errors import DepthactError
from ..core.events import Event
from ..core.tracking.frame_sampler import TimedObservation
from .library.schema import ClipRef
from .session import Snapshot

if TYPE_CHECKING:
    from ..core.tracking.result import TrackingResult
    from ..models.data.examples import Example
    from ..models.model import Model

_OTHER_PERSON_SECONDS = 30.0  # reading a file follows only its primary person


@dataclass(frozen=True, eq=False)
class InspectionTarget:
    """`read_observations` may be slow. `label` is the label whose evidence is shown first.

    `example` is set for a clip in a file, and `clip` if that is in the library. `model_name` names
    a model to use instead of the live one.
    """

    title: str
    read_observations: "Callable[[Model], Sequence[TimedObservation]]"
    note: str = ""
    label: str | None = None
    clip: ClipRef | None = None
    model_name: str | None = None
    example: "Example | None" = None


def create_example_target(example: "Example") -> InspectionTarget:
    def read_observations(model: "Model") -> "Sequence[TimedObservation]":
        return models.data.examples.ExampleReader().read_observations(example, model.card.recipe)

    span_text = f", from {example.start or 0:.1f} s" if example.is_span else ""
    note = f"Its true label is “{example.label}”." if example.label else ""
    return InspectionTarget(example.path.name + span_text, read_observations, note, example=example)


def create_live_target(trackings: "Sequence[TrackingResult]") -> InspectionTarget:
    person_id = trackings[-1].primary_id if trackings else None
    return InspectionTarget("The live stream", partial(_select_observations, trackings, person_id))


def create_event_target(
    event: Event, trackings: "Sequence[TrackingResult] | None", snapshot: Snapshot
) -> InspectionTarget:
    """Without `trackings`, the event is read again from the source, if that is a file."""
    title = f"Event at {event.start:.1f} s"
    note = f"It was reported as “{event.label}” ({event.confidence:.0%})."
    if event.event_type == "pose":
        note += " A pose is detected from posture, and these scores describe only its motion."
    read_observations: Callable[[Model], Sequence[TimedObservation]]
    if trackings is None:
        read_observations = partial(_read_event_from_source, event, snapshot)
    else:
        read_observations = partial(_select_observations, trackings, event.person_id)
    return InspectionTarget(title, read_observations, note, event.label)


def _select_observations(
    trackings: "Sequence[TrackingResult]", person_id: int | None, model: "Model"
) -> "list[TimedObservation]":
    part, needs_colour = model.card.recipe.part, model.needs_colour
    observations = (t.get_observations(part, needs_colour=needs_colour) for t in trackings)
    return [
        TimedObservation(tracking.time_ms, by_person[person_id])
        for tracking, by_person in zip(trackings, observations, strict=True)
        if person_id is not None and person_id in by_person
    ]


def _read_event_from_source(
    event: Event, snapshot: Snapshot, model: "Model"
) -> "Sequence[TimedObservation]":
    source, request, times_ms = snapshot.source, snapshot.request, snapshot.times_ms
    if source is None or request is None or times_ms is None or source.path is None:
        raise DepthactError(
            "This event's frames are no longer in memory. Choose a newer event, or capture the "
            "source to a file and open that."
        )
    state = snapshot.primary_model_state
    if state and any(_is_other_person_near(event, other) for other in state.events):
        raise DepthactError(
            "This event's frames are no longer in memory, and several people acted near that time. "
            "Click the event to play it again, and then inspect it."
        )
    example, offset = models.data.examples.Example(source.path, options=request.options), 0.0
    clip = source.get_clip_range(int(times_ms.searchsorted(1000 * event.start)))
    if clip.path is not None:
        example, offset = replace(example, path=clip.path), times_ms[clip.start_index] / 1000
    example = replace(example, start=max(event.start - offset, 0), end=event.end - offset)
    return create_example_target(example).read_observations(model)


def _is_other_person_near(event: Event, other: Event) -> bool:
    return (
        other.person_id != event.person_id
        and abs(other.start - event.start) < _OTHER_PERSON_SECONDS
    )
