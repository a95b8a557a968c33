"""Deriving paired start and end notifications from one person's analyses."""

from collections.abc import Sequence
from typing import Literal

from ....core.events import Event

EVENT_TIMEOUT_MS = 700  # an action's event can follow the last tick on which it was ongoing

Notification = tuple[Literal["start", "end"], str] | tuple[Literal["event"], Event]


class ActionState:
    """Starts and ends strictly alternate, and every event lies between a start and an end.

    An action starts when it is first ongoing, or else at its event, and it ends at its event. One
    that has no event ends `EVENT_TIMEOUT_MS` after it was last ongoing. A pose ends on release.
    """

    def __init__(self) -> None:
        self._label: str | None = None
        self._is_held_pose = False
        self._ongoing_ms = 0
        self._completed_label: str | None = None  # may remain ongoing after its event

    def update(
        self, time_ms: int, ongoing: str | None, events: Sequence[Event]
    ) -> list[Notification]:
        notifications: list[Notification] = []
        for event in events:
            notifications += [*self._set_label(event.label), ("event", event)]
            self._is_held_pose = event.event_type == "pose"
            if not self._is_held_pose:
                notifications += self._set_label(None)
                self._completed_label = event.label
        if ongoing != self._completed_label:
            self._completed_label = None
        if ongoing is not None and self._completed_label is None:
            notifications += self._set_label(ongoing)
            self._ongoing_ms = time_ms
        elif not events and (self._is_held_pose or time_ms - self._ongoing_ms > EVENT_TIMEOUT_MS):
            notifications += self._set_label(None)
        return notifications

    def finish(self) -> list[Notification]:
        """End the action in progress, because the person has left or the stream has stopped."""
        self._completed_label = None
        return self._set_label(None)

    def _set_label(self, label: str | None) -> list[Notification]:
        notifications: list[Notification] = []
        if label != self._label:
            if self._label is not None:
                notifications.append(("end", self._label))
            if label is not None:
                notifications.append(("start", label))
            self._label, self._is_held_pose = label, False
        return notifications
