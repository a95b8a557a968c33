"""A directory of clips, played consecutively as one source."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.events import Span
from ...core.frame import Frame
from ..source import ClipRange, Source
from ..timing import Timestamps
from .base import EmptyClipError, FileSource, make_empty_clip_error

CLIP_GAP_MS = 2000  # from the last frame of a clip to the first frame of the next


class Playlist(Source):
    """Stores only the clips' timestamps, and reopens each clip to play it. Skips empty clips.

    The gaps contain no frames. `camera` and `fps` are the first clip's; each frame carries the
    camera of its own clip.
    """

    path: Path
    times_ms: Timestamps

    def __init__(
        self, directory: Path, paths: Sequence[Path], open_clip: Callable[[Path], FileSource]
    ):
        self.path, self.name = directory, directory.resolve().name
        self.clip_paths: list[Path] = []
        self._open_clip, self._is_closed = open_clip, False
        self._spans_by_clip: dict[int, list[Span]] = {}
        clip_times: list[Timestamps] = []
        for path in paths:
            with suppress(EmptyClipError):
                clip = open_clip(path)
                if not clip_times:
                    self.camera, self.fps = clip.camera, clip.fps
                self.has_colour |= clip.has_colour
                self.warning = self.warning or clip.warning
                self.clip_paths.append(path)
                offset_ms = clip_times[-1][-1] + CLIP_GAP_MS if clip_times else 0
                clip_times.append(clip.times_ms + offset_ms)
        if not clip_times:
            raise make_empty_clip_error(directory)
        self.times_ms = np.concatenate(clip_times)
        self._offsets_ms = [int(times_ms[0]) for times_ms in clip_times]
        self._start_indices = np.cumsum([0, *map(len, clip_times)]).tolist()

    def get_clip_path(self, time_ms: int) -> Path:
        """Return the clip that plays at `time_ms`. A gap belongs to the preceding clip."""
        return self.clip_paths[max(bisect_right(self._offsets_ms, time_ms) - 1, 0)]

    def get_clip_range(self, frame_index: int) -> ClipRange:
        clip_index = self._find_clip_index(frame_index)
        start_index, stop_index = self._start_indices[clip_index : clip_index + 2]
        return ClipRange(self.clip_paths[clip_index], start_index, stop_index)

    def frames(self, start: int = 0) -> Iterator[Frame]:
        for clip_index in range(self._find_clip_index(start), len(self.clip_paths)):
            clip = self._open_clip(self.clip_paths[clip_index])
            for frame in clip.frames(start - self._start_indices[clip_index]):
                if self._is_closed:
                    return
                yield replace(frame, time_ms=frame.time_ms + self._offsets_ms[clip_index])

    def truth(self, seconds: float) -> list[Span]:
        return [
            span
            for clip_index in range(len(self.clip_paths))
            if self._offsets_ms[clip_index] / 1000 <= seconds
            for span in self.read_clip_truth(self._start_indices[clip_index], seconds)
        ]

    def read_clip_truth(self, frame_index: int, seconds: float) -> list[Span]:
        clip_index = self._find_clip_index(frame_index)
        if clip_index not in self._spans_by_clip:
            offset = self._offsets_ms[clip_index] / 1000
            self._spans_by_clip[clip_index] = [
                Span(span.label, round(span.start + offset, 3), round(span.end + offset, 3))
                for span in self._open_clip(self.clip_paths[clip_index]).truth(math.inf)
            ]
        return [span for span in self._spans_by_clip[clip_index] if span.start <= seconds]

    def close(self) -> None:
        self._is_closed = True

    def _find_clip_index(self, frame_index: int) -> int:
        """Return the index of the clip that contains `frame_index`, clamped to the valid range."""
        return bisect_right(self._start_indices, frame_index, 1, len(self.clip_paths)) - 1
