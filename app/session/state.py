"""Immutable values that a session reports. Any thread may read them."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ...core.analysis import Analysis, DisplayMaps
from ...core.errors import DepthactError
from ...core.frame import Frame
from ...core.tracking.floor_coordinates import FloorPlane
from ...devices.cameras import DEVICE_TYPES
from ...devices.options import SourceOptions
from ...devices.source import Source
from .model_state import PRIMARY_SLOT, ModelState

Mask = NDArray[np.bool_]

SIMULATOR_SPEC = "sim"


@dataclass(frozen=True)
class SourceRequest:
    """A source to open. `spec` is a camera's name such as `kinect`, or `sim`, or a path.

    `is_fallback` marks the simulator when it was opened only because no camera is attached.
    """

    spec: str
    options: SourceOptions = field(default_factory=SourceOptions)
    is_fallback: Annotated[bool, Field(exclude=True)] = False

    @property
    def is_camera(self) -> bool:
        return self.spec in DEVICE_TYPES

    @property
    def is_path(self) -> bool:
        return not self.is_camera and self.spec != SIMULATOR_SPEC

    @property
    def name(self) -> str:
        if self.is_path:
            return Path(self.spec).name or self.spec
        if not self.is_camera:
            return "Simulator"
        camera_name, device_index = DEVICE_TYPES[self.spec].name, self.options.device
        return f"{camera_name} ({device_index})" if device_index else camera_name


@dataclass(frozen=True)
class Notice:
    """A message to show once. `failed_request` is the source that failed, if one did.

    `error_type` is the class of the exception that caused the notice, if one did.
    """

    text: str
    kind: Literal["news", "problem"] = "problem"
    failed_request: SourceRequest | None = None
    error_type: type[BaseException] | None = field(default=None, compare=False)

    @classmethod
    def from_error(
        cls, error: BaseException, failed_request: SourceRequest | None = None
    ) -> "Notice":
        """Describe any exception. An unexpected one is also logged with its traceback."""
        if isinstance(error, DepthactError):
            text = str(error)
        else:
            logging.getLogger("depthact").error("Unexpected error", exc_info=error)
            first_line = str(error).partition("\n")[0]
            text = f"An unexpected error occurred ({type(error).__name__}: {first_line})."
        return cls(text, failed_request=failed_request, error_type=type(error))


@dataclass(frozen=True)
class RecordingStatus:
    path: Path
    duration_seconds: float
    dropped_count: int
    warning: str | None

    @property
    def duration_text(self) -> str:
        minutes, seconds = divmod(int(self.duration_seconds), 60)
        return f"{minutes}:{seconds:02}"


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The newest state of a session.

    `arrival_time` is the `time.monotonic` at which the frame was captured or became due. It is
    None for a frame that was reached by a seek. `masks` has a mask for each visible person, by
    person ID. `display_maps` are the primary model's maps of the person `selected_person_id`.
    `person_slots` gives each tracked person a number from 1 that selects their colour.
    `clip_path` is the file that holds the frame. `pending_request` is the source that is being
    opened, and `pending_models` names the models that are being loaded, by slot. `model_error` says
    why the primary slot is empty, if its model failed to load.
    """

    request: SourceRequest | None = None
    source: Source | None = None
    frame: Frame | None = None
    frame_index: int = 0
    arrival_time: float | None = None
    masks: Mapping[int, Mask] = field(default_factory=dict)
    selected_person_id: int | None = None
    person_slots: Mapping[int, int] = field(default_factory=dict)
    floor_mm: FloorPlane | None = None
    display_maps: DisplayMaps | None = None
    model_states: tuple[ModelState, ...] = ()
    clip_path: Path | None = None
    playing: bool = False
    ended: bool = False
    fps: float = 0.0
    dropped_count: int = 0
    source_error: str | None = None
    model_error: str | None = None
    pending_request: SourceRequest | None = None
    pending_models: Mapping[int, str] = field(default_factory=dict)
    recording: RecordingStatus | None = None

    @property
    def time_seconds(self) -> float:
        return self.frame.time_ms / 1000 if self.frame else 0.0

    @property
    def times_ms(self) -> NDArray[np.int64] | None:
        """The timestamp of every frame, if the source can seek."""
        return self.source.times_ms if self.source else None

    @property
    def in_playlist(self) -> bool:
        return self.source is not None and self.clip_path not in (None, self.source.path)

    @property
    def mask(self) -> Mask | None:
        """The selected person's mask, if they are visible."""
        return None if self.selected_person_id is None else self.masks.get(self.selected_person_id)

    @property
    def primary_model_state(self) -> ModelState | None:
        return self.get_model_state(PRIMARY_SLOT)

    @property
    def analysis(self) -> Analysis | None:
        """The primary model's newest analysis."""
        state = self.primary_model_state
        return state.analysis if state else None

    @property
    def status_message(self) -> str | None:
        """The reason why recognition is not running, or None if it is."""
        if self.pending_request:
            return f"Opening {self.pending_request.name}…"
        if self.source is None:
            return "Choose a source, or drop a recording here"
        if self.source_error or (self.source.live and (self.ended or self.frame is None)):
            return "Waiting for the camera…"
        if self.primary_model_state:
            return None
        if PRIMARY_SLOT in self.pending_models:
            return "Preparing the model…\nThis is slow only the first time."
        if self.model_error:
            return "The model could not be loaded, so recognition is off."
        return "Choose a model"

    def get_model_state(self, slot: int) -> ModelState | None:
        return next((state for state in self.model_states if state.slot == slot), None)
