"""The status bar."""

import statistics

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QStatusBar

from ...session import Snapshot
from .controls import ElidedLabel, create_label, set_role, set_text_or_hide

REFRESH_INTERVAL_MS = 400  # numbers that change faster than this cannot be read
MAX_IDLE_REFRESHES = 5  # the latency is hidden after this many refreshes with no frame painted


class StatusBar(QStatusBar):
    """Describes the open source, and shows the frame rate, latency and dropped frame count."""

    def __init__(self) -> None:
        super().__init__()
        self._snapshot = Snapshot()
        self._osc_address: str | None = None
        self._latencies_seconds: list[float] = []
        self._idle_refresh_count = 0
        self._source_label = ElidedLabel("muted")
        self._osc_label = create_label("", "good")
        self._osc_label.hide()
        self._fps_label = create_label("", "muted")
        self._fps_label.setToolTip("Frames received per second")
        self._latency_label = create_label("", "muted")
        self._latency_label.setToolTip("The time from a frame's arrival until it is drawn")
        self._dropped_label = create_label("", "muted")
        self._dropped_label.setToolTip("Frames that the camera lost or the analysis skipped")
        self.setSizeGripEnabled(False)
        self.setContentsMargins(10, 0, 4, 2)
        self.addWidget(self._source_label, 1)
        for label in (self._osc_label, self._fps_label, self._latency_label, self._dropped_label):
            label.setContentsMargins(8, 0, 8, 0)
            self.addPermanentWidget(label)
        timer = QTimer(self)
        timer.timeout.connect(self._refresh_labels)
        timer.start(REFRESH_INTERVAL_MS)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        """Store `snapshot` for the next refresh."""
        self._snapshot = snapshot

    def show_osc_address(self, address: str | None) -> None:
        self._osc_address = address
        self._refresh_osc_label()

    def add_latency_sample(self, latency_seconds: float) -> None:
        self._latencies_seconds.append(latency_seconds)

    def _refresh_labels(self) -> None:
        snapshot = self._snapshot
        latencies, self._latencies_seconds = self._latencies_seconds, []
        self._source_label.setText(_describe_source(snapshot))
        self._refresh_osc_label()
        set_text_or_hide(self._fps_label, f"{snapshot.fps:.0f} fps" if snapshot.fps else None)
        self._idle_refresh_count = 0 if latencies else self._idle_refresh_count + 1
        if latencies:
            median_ms = 1000 * statistics.median(latencies)
            set_text_or_hide(self._latency_label, f"{median_ms:.0f} ms latency")
        elif not snapshot.fps or self._idle_refresh_count > MAX_IDLE_REFRESHES:
            set_text_or_hide(self._latency_label, None)
        dropped_text = f"{snapshot.dropped_count} dropped" if snapshot.source else None
        set_text_or_hide(self._dropped_label, dropped_text)
        set_role(self._dropped_label, "warning" if snapshot.dropped_count else "muted")

    def _refresh_osc_label(self) -> None:
        request = self._snapshot.request
        is_paused = request is not None and request.is_fallback
        text = self._osc_address and f"OSC to {self._osc_address}"
        if text and is_paused:
            text += " is paused until you choose a source"
        set_text_or_hide(self._osc_label, text)
        set_role(self._osc_label, "warning" if is_paused else "good")


def _describe_source(snapshot: Snapshot) -> str:
    if (source := snapshot.source) is None:
        return "No source"
    camera = snapshot.frame.camera if snapshot.frame else source.camera
    fields = [source.name, f"{camera.width}\N{MULTIPLICATION SIGN}{camera.height}"]
    if snapshot.clip_path and snapshot.in_playlist:
        fields.insert(1, snapshot.clip_path.name)
    fields.append("depth and colour" if source.has_colour else "depth only")
    if snapshot.times_ms is not None:
        fields.append(f"frame {snapshot.frame_index + 1:,} of {len(snapshot.times_ms):,}")
    return "  ·  ".join(fields)
