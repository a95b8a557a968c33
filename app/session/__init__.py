"""The live session: one source, the models that analyse it, and a recorder. It does not use Qt."""

from .model_state import PRIMARY_SLOT, SECONDARY_SLOT, ModelState, Prediction
from .session import Session
from .state import Notice, RecordingStatus, Snapshot, SourceRequest

__all__ = [
    "PRIMARY_SLOT",
    "SECONDARY_SLOT",
    "ModelState",
    "Notice",
    "Prediction",
    "RecordingStatus",
    "Session",
    "Snapshot",
    "SourceRequest",
]
