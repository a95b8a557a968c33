"""The interface that cameras, the simulator and files share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..core.events import Span
from ..core.frame import Camera, Frame
from .options import SourceOptions


class ClipRange(NamedTuple):
    """The frame indices that one clip occupies in a source.

    `path` is None if the source is not a file. `stop_index` is exclusive, and is None if the
    source is unbounded.
    """

    path: Path | None
    start_index: int
    stop_index: int | None


class Source(ABC):
    """A camera, the simulator or a recording. Failures are raised as `DepthactError`.

    A `live` source delivers frames at its own rate; the others deliver as fast as they are read.
    """

    name: str
    """A short display name, suitable for a title bar."""
    camera: Camera
    fps: float
    """The nominal frame rate. Each frame's `time_ms` is authoritative."""
    path: Path | None = None
    """The file or directory that was opened, or None for a camera or the simulator."""
    options = SourceOptions()
    """The options that `open_source` was given."""
    has_colour: bool = False
    live: bool = False
    simulated: bool = False
    times_ms: NDArray[np.int64] | None = None
    """The timestamp of every frame, or None if the source is not seekable."""
    error_message: str | None = None
    """The reason why a live source is currently delivering no frames."""
    warning: str | None = None
    """A defect found on opening that does not prevent playback, such as truncation."""
    dropped_frame_count: int = 0
    """The number of frames that a live source captured but that were not read in time."""

    @property
    def may_have_colour(self) -> bool:
        """Whether a recording needs a colour track: a camera's colour can start after its depth."""
        return self.has_colour or self.live

    @abstractmethod
    def frames(self, start: int = 0) -> Iterator[Frame]:
        """Yield the frames in order, beginning at index `start` if the source is seekable."""

    def read_analysis_frames(self, start: int = 0) -> Iterator[Frame]:
        """Like `frames`, but may omit the frames that analysis at 15 Hz would discard."""
        return self.frames(start)

    def truth(self, seconds: float) -> list[Span]:
        """Return the ground-truth actions that start within the first `seconds`."""
        return []

    def get_clip_range(self, frame_index: int) -> ClipRange:
        """Return the clip that contains `frame_index`. Only a playlist has more than one clip."""
        return ClipRange(self.path, 0, None if self.times_ms is None else len(self.times_ms))

    def read_clip_truth(self, frame_index: int, seconds: float) -> list[Span]:
        """Like `truth`, but only for the clip that contains `frame_index`.

        Times are on this source's clock. Files cache the result, so it may be read on every frame.
        """
        return self.truth(seconds)

    def close(self) -> None:  # noqa: B027
        """Release the file or device. Any thread may call this; a blocked `frames` then ends."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
