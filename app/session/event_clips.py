"""The tracked people of recent frames and events, kept in memory so that they can be explained."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...core.analysis import Analysis
from ...core.clock import RATE_HZ
from ...core.events import Event

if TYPE_CHECKING:
    from ...core.tracking.result import TrackingResult

_RECENT_TICKS = 12 * RATE_HZ
_MAX_EVENT_TICKS = 900  # about 25 events, and at most 100 MB with colour


class EventClipStore:
    """`add_analysis` is a slot for `analysis_ready`. Any thread may call the other methods."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._request: object = None
        self._recent: deque[TrackingResult] = deque(maxlen=_RECENT_TICKS)
        self._clips: dict[Event, list[TrackingResult]] = {}

    def add_analysis(
        self, request: object, labels: object, analysis: Analysis, tracking: "TrackingResult | None"
    ) -> None:
        with self._lock:
            if request is not self._request:
                self._request, self._clips = request, {}
                self._recent.clear()
            if tracking is not None and not (self._recent and tracking is self._recent[-1]):
                if self._recent and not 0 < tracking.time_ms - self._recent[-1].time_ms <= 1000:
                    self._recent.clear()  # a seek, or the next clip of a directory
                self._recent.append(tracking)
            for event in analysis.events:
                self._store_event(event)

    def get_event_clip(self, event: Event) -> "Sequence[TrackingResult] | None":
        """Return None if the event has been evicted, or its start was not analysed."""
        with self._lock:
            return self._clips.get(event)

    def get_recent_clip(self, seconds: float) -> "Sequence[TrackingResult]":
        with self._lock:
            recent = list(self._recent)
        return [tick for tick in recent if recent[-1].time_ms - tick.time_ms <= 1000 * seconds]

    def _store_event(self, event: Event) -> None:
        start_ms, end_ms = round(1000 * event.start), round(1000 * event.end)
        is_full = len(self._recent) == _RECENT_TICKS
        if self._recent and (is_full or self._recent[0].time_ms <= start_ms):
            self._clips[event] = [t for t in self._recent if start_ms <= t.time_ms <= end_ms]
        while sum(map(len, self._clips.values())) > _MAX_EVENT_TICKS:
            del self._clips[next(iter(self._clips))]
