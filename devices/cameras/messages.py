"""The messages that a driver process sends to the main process."""

from dataclasses import dataclass
from enum import Enum, auto

from ...core.frame import Camera, Depth, Image


@dataclass(frozen=True, eq=False)
class FrameMessage:
    """`clock_ms` is on the device's clock, whose origin is arbitrary."""

    clock_ms: float
    fps: float
    camera: Camera
    depth_mm: Depth
    colour: Image | None


class FailureCause(Enum):
    NO_BINDING = auto()
    NO_LIBRARY = auto()
    NO_DEVICE = auto()
    START_FAILED = auto()  # the camera is attached, but could not be opened or started
    ENDED = auto()
    STALLED = auto()
    CRASHED = auto()


class CameraError(Exception):
    """The reason why a driver stopped delivering frames, or never started."""

    def __init__(self, cause: FailureCause, detail: str = ""):
        super().__init__(cause, detail)
        self.cause, self.detail = cause, detail
