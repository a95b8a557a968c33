"""Transport commands for the session's open source."""

import math
from collections.abc import Callable

from .players import Player
from .scheduling import CommandQueue


class PlaybackController:
    """Any thread may call the transport methods, and assign `speed`, `loop` and `autoplay`.

    A command that the open source does not support is ignored. Only the analysis thread uses
    `player` and `process_next_frame`.
    """

    def __init__(self, commands: CommandQueue) -> None:
        self.speed = 1.0
        self.loop = True
        self.autoplay = True
        self.player: Player | None = None
        self._commands = commands

    def play(self, playing: bool = True) -> None:
        self._submit(lambda player: player.play(playing))

    def step(self, frame_count: int) -> None:
        """Pause, and move by `frame_count` frames, which may be negative."""
        self._submit(lambda player: player.step(frame_count))

    def seek(self, frame_index: int) -> None:
        self._submit(lambda player: player.seek(frame_index))

    def change_clip(self, *, forward: bool) -> None:
        """Go to the next or the previous clip of a playlist."""
        self._submit(lambda player: player.change_clip(forward=forward))

    def process_next_frame(self, *, hold: bool) -> float:
        """Process one frame and return 0, or return the seconds until one may be available."""
        if self.player is None:
            return math.inf
        return self.player.process_next_frame(speed=self.speed, loop=self.loop, hold=hold)

    def _submit(self, command: Callable[[Player], None]) -> None:
        self._commands.submit(lambda: command(self.player) if self.player else None)
