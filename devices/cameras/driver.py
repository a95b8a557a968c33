"""The base class of camera drivers, which run in the worker process."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from importlib import import_module
from threading import Event

from numpy.typing import NDArray

from ..options import SourceOptions
from .device_types import DeviceType
from .messages import CameraError, FailureCause, FrameMessage

POLL_TIMEOUT_MS = 200  # of one wait for a frame, which bounds the reaction time to `stop_event`

ImageCallback = Callable[[float, NDArray], None]
"""Receives the device time in milliseconds, and an image that the callback may keep."""


class Driver(ABC):
    device_type: DeviceType

    def __init__(self, options: SourceOptions):
        self.options = options
        module_name = self.device_type.binding
        try:
            self.binding = import_module(module_name)
        except Exception as error:  # on Windows, pyk4a without its SDK raises UnboundLocalError
            is_missing = isinstance(error, ModuleNotFoundError) and error.name == module_name
            cause = FailureCause.NO_BINDING if is_missing else FailureCause.NO_LIBRARY
            raise CameraError(cause, str(error)) from error

    @abstractmethod
    def count_devices(self) -> int:
        """Return the number of attached cameras of this type."""

    @abstractmethod
    def stream_images(
        self, on_depth: ImageCallback, on_colour: ImageCallback, stop_event: Event
    ) -> None:
        """Deliver raw images until `stop_event` is set or the stream ends; then close."""

    @abstractmethod
    def convert_images(
        self, clock_ms: float, depth: NDArray, colour: NDArray | None
    ) -> FrameMessage:
        """Convert raw images to millimetres and registered colour, concurrently with streaming."""
