"""Passing an open source's frames to the models: as a camera delivers them, or paced."""

import math
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ... import devices
from ...core.frame import Frame
from ...devices.options import SourceOptionError
from ...devices.source import Source
from .frame_readers import CaptureThread, PlaybackCursor
from .model_group import DisplayImages, ModelGroup
from .state import Notice, Snapshot, SourceRequest

LOOP_DELAY_SECONDS = 1.0  # time to read the prediction before a clip starts again
FPS_WINDOW_FRAMES = 30  # the frame rate is averaged over this many frames
GROUND_TRUTH_INTERVAL_MS = 200
PRE_ROLL_PUBLISH_SECONDS = 0.15  # a seek that is quicker than this publishes only its final state


class Player(ABC):
    """An open source and its current frame. Only the analysis thread uses it."""

    def __init__(self, request: SourceRequest, source: Source, group: ModelGroup) -> None:
        self.playing = True
        self.ended = False
        self._request, self._source, self._group = request, source, group
        self._frame: Frame | None = None
        self._frame_index = 0
        self._arrival_time: float | None = None
        self._clip_path: Path | None = None
        self._in_pre_roll = False
        self._next_publish_time = 0.0
        self._display_times: deque[float] = deque(maxlen=FPS_WINDOW_FRAMES + 1)
        self._ground_truth_ms: int | None = None

    @property
    def dropped_count(self) -> int:
        return self._source.dropped_frame_count

    @property
    def fps(self) -> float:
        times = self._display_times
        if len(times) < 2 or time.monotonic() - times[-1] > 1.0:
            return 0.0
        return (len(times) - 1) / max(times[-1] - times[0], 1e-3)

    def should_publish(self) -> bool:
        """Return whether to publish a snapshot now. They are throttled during a seek's pre-roll."""
        now = time.monotonic()
        if self._in_pre_roll and now < self._next_publish_time:
            return False
        self._next_publish_time = now + PRE_ROLL_PUBLISH_SECONDS
        return True

    def create_snapshot(self) -> Snapshot:
        images = DisplayImages() if self._in_pre_roll else self._group.get_display_images()
        return Snapshot(
            request=self._request,
            source=self._source,
            frame=self._frame,
            frame_index=self._frame_index,
            arrival_time=self._arrival_time,
            masks=images.masks,
            selected_person_id=images.selected_person_id,
            person_slots=self._group.person_slots,
            floor_mm=tracking.floor_mm if (tracking := self._group.tracking) else None,
            display_maps=images.maps,
            clip_path=self._clip_path,
            playing=self.playing,
            ended=self.ended,
            fps=self.fps,
            dropped_count=self.dropped_count,
            source_error=self._source.error_message,
        )

    @abstractmethod
    def process_next_frame(self, *, speed: float, loop: bool, hold: bool) -> float:
        """Process one frame and return 0, or return the seconds until one may be available.

        With `hold`, a source that can pause stays on its current frame.
        """

    def play(self, playing: bool) -> None:  # noqa: B027
        """Play or pause. A camera ignores this, `step` and `seek`."""

    def step(self, frame_count: int) -> None:  # noqa: B027
        """Pause, and move by `frame_count` frames."""

    def seek(self, frame_index: int) -> None:  # noqa: B027
        """Show the frame at `frame_index`, with maps rebuilt from the seconds before it."""

    def change_clip(self, *, forward: bool) -> None:
        """Seek to the first frame of the next or previous clip, wrapping around."""
        if (times_ms := self._source.times_ms) is not None:
            clip = self._source.get_clip_range(self._frame_index)
            index = (clip.stop_index or 0) if forward else clip.start_index - 1
            self.seek(self._source.get_clip_range(index % len(times_ms)).start_index)

    def handle_error(self) -> None:  # noqa: B027
        """React to an exception on the analysis thread. A camera continues if it can."""

    def handle_model_change(self) -> None:
        self._ground_truth_ms = None

    def join(self, timeout_seconds: float | None) -> bool:
        """Wait for the capture thread, if there is one, and return whether it has ended."""
        return True

    def _set_current_frame(self, frame: Frame, index: int, arrival_time: float | None) -> None:
        self._frame, self._frame_index, self._arrival_time = frame, index, arrival_time
        if arrival_time is None:
            self._display_times.clear()
        else:
            self._display_times.append(time.monotonic())
        clip_path = self._source.get_clip_range(index).path
        if (
            clip_path != self._clip_path
            or self._ground_truth_ms is None
            or abs(frame.time_ms - self._ground_truth_ms) >= GROUND_TRUTH_INTERVAL_MS
        ):
            self._clip_path, self._ground_truth_ms = clip_path, frame.time_ms
            spans = self._source.read_clip_truth(index, frame.time_ms / 1000)
            self._group.set_ground_truth(spans, clip_path)


class CameraPlayer(Player):
    """Analyses the newest frames of a live source, and skips frames when it is too slow."""

    def __init__(
        self,
        request: SourceRequest,
        source: Source,
        group: ModelGroup,
        on_frame: Callable[[Frame], None],
        wake: Callable[[], None],
    ) -> None:
        super().__init__(request, source, group)
        self._capture = CaptureThread(source, on_frame, wake)

    @property
    def dropped_count(self) -> int:
        return super().dropped_count + self._capture.skipped_count

    def process_next_frame(self, *, speed: float, loop: bool, hold: bool) -> float:
        capture_ended = self._capture.ended  # read first, so that no queued frame is missed
        if (queued := self._capture.pop_frame()) is not None:
            frame, arrival_time = queued
            index = 0 if self._frame is None else self._frame_index + 1
            self._set_current_frame(frame, index, arrival_time)
            self._group.push_frame(frame)
            return 0.0
        if capture_ended and not self.ended:
            self.ended, self.playing = True, False
            self._group.finish()
            if self._capture.error:
                raise self._capture.error
            return 0.0
        return math.inf

    def join(self, timeout_seconds: float | None) -> bool:
        return self._capture.join(timeout_seconds)


class FilePlayer(Player):
    """Plays a file or the simulator. When it is too slow, it slows down and skips no frame."""

    def __init__(
        self,
        request: SourceRequest,
        source: Source,
        group: ModelGroup,
        on_frame: Callable[[Frame], None],
        on_notice: Callable[[Notice], None],
    ) -> None:
        super().__init__(request, source, group)
        self._on_frame, self._on_notice = on_frame, on_notice
        self._absence_monitor: devices.absence.AbsenceMonitor | None = None
        self._played_count = 0
        self._has_reported_absence = False
        self._cursor = PlaybackCursor(source)
        self._seek_index: int | None = None
        self._target_index = 0  # frames up to this index are processed at once, even when paused
        self._loop_time = 0.0

    def play(self, playing: bool) -> None:
        if playing and self.ended:
            self.seek(0)
        self.playing = playing
        self._cursor.pacer.reset()
        self._display_times.clear()

    def step(self, frame_count: int) -> None:
        self.playing = False
        if self._seek_index is not None:
            self.seek(self._seek_index + frame_count)
        elif frame_count == 1:
            self._target_index = max(self._frame_index, self._target_index) + 1
        else:
            self.seek(max(self._frame_index, self._target_index) + frame_count)

    def seek(self, frame_index: int) -> None:
        if (times_ms := self._source.times_ms) is not None:
            self._seek_index, self.ended = min(max(frame_index, 0), len(times_ms) - 1), False

    def handle_error(self) -> None:
        self.playing, self.ended, self._in_pre_roll = False, True, False

    def handle_model_change(self) -> None:
        super().handle_model_change()
        if self._seek_index is None:
            self.seek(self._frame_index)

    def process_next_frame(self, *, speed: float, loop: bool, hold: bool) -> float:
        if self._seek_index is not None:
            return self._start_seek(self._seek_index)
        if self.ended:
            return self._restart_when_due() if loop and self.playing and not hold else math.inf
        cursor, index = self._cursor, self._cursor.next_index
        if (frame := cursor.peek_frame()) is None:
            return self._finish_playback(loop)
        clip_path = self._source.get_clip_range(index).path
        is_new_clip = self._frame is not None and clip_path != self._clip_path
        if is_new_clip and self._group.finish():
            return 0.0
        due_time = None
        if index > self._target_index:
            if hold or not self.playing:
                cursor.pacer.reset()
                return math.inf
            due_time = cursor.pacer.compute_due_time(frame.time_ms, speed)
            if (wait_seconds := due_time - time.monotonic()) > 0:
                return wait_seconds
        cursor.advance(frame, due_time)
        if is_new_clip:
            self._group.restart(0.0)
        self._in_pre_roll = index < self._frame_index
        if not self._in_pre_roll:
            self._on_frame(frame)
            self._set_current_frame(frame, index, due_time)
        self._played_count += 1
        tracking = self._group.push_frame(frame, is_pre_roll=self._in_pre_roll)
        if tracking is not None:  # the tracker, which the monitor imports, is loaded by now
            if self._absence_monitor is None:
                self._absence_monitor = devices.absence.AbsenceMonitor(self._source)
            self._absence_monitor.update(frame, tracking)
        return 0.0

    def _start_seek(self, index: int) -> float:
        """Show the frame at `index` at once. Its pre-roll follows, one frame per call."""
        times_ms = self._source.times_ms
        assert times_ms is not None
        clip_start_index, start_index = self._source.get_clip_range(index).start_index, index
        if self._group.runners:  # without a model there are no maps to rebuild
            from ...core.engine import PRE_ROLL_SECONDS  # loaded with the first model

            pre_roll_index = np.searchsorted(times_ms, times_ms[index] - PRE_ROLL_SECONDS * 1000)
            start_index = max(clip_start_index, int(pre_roll_index))
        if not self._in_pre_roll:
            self._next_publish_time = time.monotonic() + PRE_ROLL_PUBLISH_SECONDS
        self._seek_index, self._in_pre_roll, self._target_index = None, True, index
        self._group.restart(times_ms[start_index] / 1000 if start_index > clip_start_index else 0.0)
        self._cursor.seek(start_index)
        if (frame := next(self._source.frames(index), None)) is not None:
            self._set_current_frame(frame, index, None)
        return 0.0

    def _finish_playback(self, loop: bool) -> float:
        self._group.finish()
        self.ended, self._in_pre_roll = True, False
        self.playing &= loop and self._source.times_ms is not None
        self._report_absence()
        self._loop_time = time.monotonic() + LOOP_DELAY_SECONDS
        return 0.0

    def _report_absence(self) -> None:
        """Say once why nobody was seen, unless seeking skipped most of the file."""
        has_played_most = 2 * self._played_count >= self._cursor.next_index
        if self._absence_monitor and has_played_most and not self._has_reported_absence:
            self._has_reported_absence = True
            if message := self._absence_monitor.diagnose_absence():
                self._on_notice(Notice(message, "problem", self._request, SourceOptionError))

    def _restart_when_due(self) -> float:
        if (wait_seconds := self._loop_time - time.monotonic()) > 0:
            return wait_seconds
        self._group.restart(0.0, keep_prediction=self._source.camera.cut_out)
        self._cursor.seek(0)
        self.ended, self._frame_index, self._target_index = False, 0, 0
        return self.process_next_frame(speed=1.0, loop=False, hold=False)
