"""Counts the repetitions in a set."""

from dataclasses import replace

from ..events import Event

# Longer than a breath between two repetitions of an exercise, and shorter than a rest between sets.
SET_TIMEOUT_SECONDS = 10.0


class RepetitionCounter:
    """Numbers one person's consecutive events that have the same label.

    A set ends at an event with another label, or after `SET_TIMEOUT_SECONDS` between the end of one
    event and the start of the next.
    """

    def __init__(self) -> None:
        self._latest_event: Event | None = None

    def count_event(self, event: Event) -> Event:
        """Return the person's next event with its `repetition_count` set."""
        previous = self.get_latest_repetition(event.start)
        count = previous.repetition_count + 1 if previous and previous.label == event.label else 1
        self._latest_event = replace(event, repetition_count=count)
        return self._latest_event

    def get_latest_repetition(self, time_seconds: float) -> Event | None:
        """Return the last event of the set in progress at `time_seconds`, if there is one."""
        event = self._latest_event
        if event is not None and event.start <= time_seconds <= event.end + SET_TIMEOUT_SECONDS:
            return event
        return None
