"""Converting analyses to OSC messages. Addresses here omit the common prefix."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ....core.analysis import MAX_PEOPLE, Analysis, TrackedPerson
from ....core.tracking.extremities import Hands, HandSmoother, locate_hands
from ....core.tracking.person_slots import assign_person_slots
from .action_state import ActionState, Notification
from .addresses import Labels, make_address_names

if TYPE_CHECKING:
    from ....core.tracking.result import TrackingResult

Message = tuple[str, tuple[str | int | float, ...]]

_UNKNOWN_HAND = (0.0, 0.0, 0.0, 0)


@dataclass
class _Occupant:
    """The state of a person who is in the zone. `prefix` is their slot's address."""

    prefix: str
    person: TrackedPerson
    hands: Hands = field(default_factory=Hands)
    action_state: ActionState = field(default_factory=ActionState)
    smoothers: tuple[HandSmoother, ...] = field(
        default_factory=lambda: (HandSmoother(), HandSmoother())
    )


class MessageEncoder:
    """Follows one stream of analyses. It is not thread-safe.

    `update` and `reset` return transitions, each of which must be sent once and in order.
    `encode_state` returns the latest state, which may be sent at any rate.
    """

    def __init__(self) -> None:
        self.labels: Labels = ()
        self._analysis: Analysis | None = None
        self._slots: dict[int, int] = {}
        self._occupants: dict[int, _Occupant] = {}
        self._primary_id: int | None = None
        self._primary_state = ActionState()

    def update(
        self, labels: Labels, analysis: Analysis, tracking: "TrackingResult | None"
    ) -> list[Message]:
        """Take the next analysis. Without `tracking`, the hands are unknown."""
        has_restarted = self._analysis is not None and analysis.time_ms < self._analysis.time_ms
        messages = self.reset() if has_restarted or labels != self.labels else []
        self.labels, self._analysis = labels, analysis
        messages += self._update_primary_person(analysis)
        people = {person.person_id: person for person in analysis.people}
        self._slots = assign_person_slots(list(people), self._slots)
        in_zone_ids = [key for key, person in people.items() if person.is_in_zone]
        # Departures come first, because a newcomer may take the same slot on this tick.
        for person_id in [key for key in self._occupants if key not in in_zone_ids]:
            messages += self._update_action(person_id, analysis)
            messages += self._remove_occupant(person_id)
        observations = tracking.get_observations("body") if tracking else {}
        for person_id in in_zone_ids:
            if person_id not in self._occupants:
                prefix = f"person/{self._slots[person_id]}/"
                self._occupants[person_id] = _Occupant(prefix, people[person_id])
                messages.append((f"{prefix}present", (1,)))
            occupant = self._occupants[person_id]
            hands = locate_hands(observations[person_id]) if person_id in observations else Hands()
            times_ms = (analysis.time_ms,) * len(hands)
            smoothed = map(HandSmoother.smooth_position, occupant.smoothers, hands, times_ms)
            occupant.person, occupant.hands = people[person_id], Hands(*smoothed)
            messages += self._update_action(person_id, analysis)
        return messages

    def reset(self) -> list[Message]:
        """End every action and empty every slot."""
        messages = self._encode_notifications("", self._primary_state.finish())
        for person_id in list(self._occupants):
            messages += self._remove_occupant(person_id)
        self._analysis, self._slots, self._primary_id = None, {}, None
        return messages

    def encode_state(self, *, include_empty_slots: bool) -> list[Message]:
        analysis, labels = self._analysis, self.labels
        messages: list[Message] = [
            ("people", (len(self._occupants),)),
            ("advice", ((analysis and analysis.advice) or "",)),
        ]
        for occupant in self._occupants.values():
            person, prefix = occupant.person, occupant.prefix
            hands = [(*hand, 1) if hand else _UNKNOWN_HAND for hand in occupant.hands]
            position = float(person.x_m), float(person.z_m), float(person.height_m)
            messages += [
                (f"{prefix}present", (1,)),
                (f"{prefix}position", position),
                (f"{prefix}hands", (*hands[0], *hands[1])),
            ]
        if include_empty_slots:
            occupied_slots = {self._slots[person_id] for person_id in self._occupants}
            empty_slots = sorted(set(range(1, MAX_PEOPLE + 1)) - occupied_slots)
            messages += [(f"person/{slot}/present", (0,)) for slot in empty_slots]
        messages += [
            ("present", (int(analysis.present) if analysis else 0,)),
            ("energy", (float(analysis.energy) if analysis else 0.0,)),
            ("ongoing", ((analysis and analysis.ongoing) or "",)),
        ]
        confidences = analysis.confidences.tolist() if analysis else [0.0] * len(labels)
        if labels:
            messages.append(("confidences", tuple(confidences)))
        for name, confidence in zip(make_address_names(labels), confidences, strict=True):
            messages.append((f"confidence/{name}", (confidence,)))
        return messages

    def _update_primary_person(self, analysis: Analysis) -> list[Message]:
        state, time_ms, events = self._primary_state, analysis.time_ms, analysis.primary_events
        primary_ids = (
            person.person_id
            for person in analysis.person_analyses
            if person.is_primary and person.present
        )
        primary_id = next(primary_ids, None)
        notifications: list[Notification] = []
        if self._primary_id not in (None, primary_id):
            previous_events = [event for event in events if event.person_id == self._primary_id]
            events = tuple(event for event in events if event not in previous_events)
            notifications += [*state.update(time_ms, None, previous_events), *state.finish()]
        self._primary_id = primary_id
        notifications += state.update(time_ms, analysis.ongoing, events)
        return self._encode_notifications("", notifications)

    def _update_action(self, person_id: int, analysis: Analysis) -> list[Message]:
        occupant, person = self._occupants[person_id], analysis.get_person_analysis(person_id)
        ongoing, events = (person.ongoing, person.events) if person else (None, ())
        notifications = occupant.action_state.update(analysis.time_ms, ongoing, events)
        return self._encode_notifications(occupant.prefix, notifications)

    def _remove_occupant(self, person_id: int) -> list[Message]:
        occupant = self._occupants.pop(person_id)
        return [
            *self._encode_notifications(occupant.prefix, occupant.action_state.finish()),
            (f"{occupant.prefix}hands", _UNKNOWN_HAND * 2),
            (f"{occupant.prefix}present", (0,)),
        ]

    def _encode_notifications(
        self, prefix: str, notifications: Iterable[Notification]
    ) -> list[Message]:
        messages: list[Message] = []
        for name, value in notifications:
            if isinstance(value, str):
                messages.append((prefix + name, (value,)))
                continue
            index = self.labels.index(value.label)
            arguments = value.label, index, value.confidence, value.start, value.end
            if prefix:
                messages.append((prefix + name, (*arguments, value.repetition_count)))
            else:
                action_address = f"action/{make_address_names(self.labels)[index]}"
                messages += [(name, arguments), (action_address, (value.confidence,))]
        return messages
