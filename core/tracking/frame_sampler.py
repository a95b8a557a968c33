"""Reduces frames at any rate to one tracking result per tick."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..clock import time_to_tick
from ..frame import Frame
from ..progress import check_cancelled
from .observation import Observation
from .result import COLOUR_TIMEOUT_MS, Part, TrackingResult
from .tracker import Tracker


@dataclass(frozen=True, eq=False)
class TimedObservation:
    """An observation with the timestamp of its frame."""

    time_ms: int
    observation: Observation


class FrameSampler:
    """Selects the first frame of each tick and runs the tracker on it. See `configure`."""

    def __init__(
        self, parts: Iterable[Part] = ("body",), *, colour: bool = False, needs_colour: bool = False
    ) -> None:
        self.tracker = Tracker()
        self.configure(parts, colour=colour, needs_colour=needs_colour)
        self.reset()

    def configure(
        self, parts: Iterable[Part], *, colour: bool = False, needs_colour: bool = False
    ) -> None:
        """Choose what later results hold. The tracker keeps its background model and its tracks.

        With `colour`, observations include brightness where the frame has it. `needs_colour`
        implies that, and also skips the frames of a short colour dropout, so that a later frame of
        the same tick can be used.
        """
        self.tracker.parts = tuple(dict.fromkeys(parts)) or ("body",)
        self.tracker.colour = colour or needs_colour
        self._needs_colour = needs_colour

    def reset(self) -> None:
        self.tracker.reset()
        self._last_tick: int | None = None
        self._has_seen_colour = False
        self._colour_gap_start_ms: int | None = None

    def sample_frame(self, frame: Frame) -> TrackingResult | None:
        """Return the tracking result for the next frame, or None if that frame is skipped."""
        check_cancelled()
        colour_gap_ms = self._measure_colour_gap(frame)
        is_dropout = colour_gap_ms is not None and colour_gap_ms <= COLOUR_TIMEOUT_MS
        tick = time_to_tick(frame.time_ms)
        if tick == self._last_tick or (is_dropout and self._needs_colour and self._has_seen_colour):
            return None
        self._last_tick = tick
        return replace(self.tracker.track_people(frame), colour_gap_ms=colour_gap_ms)

    def _measure_colour_gap(self, frame: Frame) -> int | None:
        if frame.colour is not None:
            self._has_seen_colour, self._colour_gap_start_ms = True, None
            return None
        if self._colour_gap_start_ms is None:
            self._colour_gap_start_ms = frame.time_ms
        return abs(frame.time_ms - self._colour_gap_start_ms)


def collect_observations(
    frames: Iterable[Frame], part: Part = "body", *, needs_colour: bool = False
) -> list[TimedObservation]:
    """Track `frames` from scratch, and return the primary person's observations, one per tick."""
    sampler = FrameSampler([part], needs_colour=needs_colour)
    clip = []
    for tracking in filter(None, map(sampler.sample_frame, frames)):
        observations = tracking.get_observations(part, needs_colour=needs_colour)
        if tracking.primary_id is not None and tracking.primary_id in observations:
            clip.append(TimedObservation(tracking.time_ms, observations[tracking.primary_id]))
    return clip
