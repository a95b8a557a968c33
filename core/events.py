"""Labelled time intervals: ground truth and recognised. Times are seconds on the source's clock."""

from dataclasses import dataclass
from typing import Literal, TypeVar

EventType = Literal["action", "pose"]
Time = TypeVar("Time", int, float)

_MIN_MATCH_FRACTION = 0.5  # of the shorter interval


@dataclass(frozen=True)
class Span:
    """The ground-truth interval of an action."""

    label: str
    start: float
    end: float


@dataclass(frozen=True)
class Event:
    """A recognised action or held pose.

    `emitted` is the time at which the engine reported it. `person_id` is stable while that person
    is tracked. `repetition_count` numbers the events of one set from 1.
    """

    label: str
    confidence: float
    start: float
    end: float
    emitted: float
    person_id: int = 1
    event_type: EventType = "action"
    repetition_count: int = 1


def compute_overlap(start_a: Time, end_a: Time, start_b: Time, end_b: Time) -> Time:
    """Return the length of the intersection of two intervals, which is 0 if they are disjoint."""
    start = max(start_a, start_b)
    return max(min(end_a, end_b), start) - start


def intervals_match(a: Span | Event, b: Span | Event) -> bool:
    """Return whether at least half of the shorter interval lies within the other."""
    if a.start > b.end or b.start > a.end:  # otherwise an empty interval would match any other
        return False
    min_duration = min(a.end - a.start, b.end - b.start)
    return compute_overlap(a.start, a.end, b.start, b.end) >= _MIN_MATCH_FRACTION * min_duration
