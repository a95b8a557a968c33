"""Small stable numbers for the people in view, whose IDs grow without limit."""

from collections.abc import Mapping, Sequence
from itertools import count


def assign_person_slots(person_ids: Sequence[int], previous: Mapping[int, int]) -> dict[int, int]:
    """Return a slot from 1 for each ID: the `previous` one, or else the lowest free one."""
    slots = {person_id: previous[person_id] for person_id in person_ids if person_id in previous}
    for person_id in person_ids:
        if person_id not in slots:
            slots[person_id] = next(slot for slot in count(1) if slot not in slots.values())
    return slots
