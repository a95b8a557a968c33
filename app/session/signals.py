"""The signals that a session emits."""

from psygnal import Signal, SignalGroup

from ...core.analysis import Analysis
from ...core.frame import Frame
from .state import Notice, Snapshot, SourceRequest


class SessionSignals(SignalGroup):
    """Slots run on the emitting thread, so they must return quickly."""

    frame_received = Signal(Frame)
    """Every captured or played frame, including those that the analysis skips."""
    analysis_ready = Signal(SourceRequest, tuple, Analysis, object)
    """The source's request, and the primary model's labels, analysis and `TrackingResult`."""
    snapshot_changed = Signal(Snapshot)
    notice_posted = Signal(Notice)
