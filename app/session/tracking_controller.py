"""Commands for the session's tracker."""

from typing import TYPE_CHECKING

from .model_group import ModelGroup
from .scheduling import CommandQueue

if TYPE_CHECKING:
    from ...core.tracking.zone import Zone


class TrackingController:
    """Any thread may call these methods. They return at once."""

    def __init__(self, commands: CommandQueue, group: ModelGroup) -> None:
        self._commands, self._group = commands, group

    def select_person_at(self, column: int, row: int) -> None:
        """Make the person at this pixel of the frame the primary one."""
        self._commands.submit(lambda: self._group.select_person_at(column, row))

    def set_zone(self, zone: "Zone | None") -> None:
        self._commands.submit(lambda: self._group.set_zone(zone))

    def reset_background(self) -> None:
        """Discard the background model, so that it is estimated again."""
        self._commands.submit(self._reset_background)

    def _reset_background(self) -> None:
        if tracker := self._group.tracker:
            tracker.reset_background()
