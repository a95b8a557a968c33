"""The session: its controllers and its analysis thread."""

import math
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from ...core.analysis import Analysis
from ...core.frame import Frame
from ...devices.source import Source
from .frame_buffer import FrameBuffer
from .model_controller import ModelController
from .model_group import ModelGroup
from .playback_controller import PlaybackController
from .players import CameraPlayer, FilePlayer
from .recording_controller import RecordingController
from .scheduling import BackgroundTasks, CommandQueue
from .signals import SessionSignals
from .source_controller import SourceController
from .state import Notice, Snapshot, SourceRequest
from .tracking_controller import TrackingController
from .warmup import create_display_pipeline, load_and_warm_up_model, open_requested_source

if TYPE_CHECKING:
    from ...core.pipeline import Pipeline
    from ...models.model import Model

IDLE_POLL_SECONDS = 0.2  # how often camera and recorder status is published when no frames arrive


class Session:
    """Connects the controllers `sources`, `playback`, `models`, `tracking` and `recording`.

    Their commands return at once. The results appear in `snapshot` and in `signals`.
    """

    def __init__(
        self,
        *,
        open_source: Callable[[SourceRequest], Source] = open_requested_source,
        load_model: Callable[[str], "Model"] = load_and_warm_up_model,
        create_pipeline: Callable[[], "Pipeline"] = create_display_pipeline,
    ) -> None:
        self.snapshot = Snapshot()
        self.signals = SessionSignals()
        self.frame_buffer = FrameBuffer()
        self._commands = commands = CommandQueue()
        self._tasks = tasks = BackgroundTasks()
        self._group = group = ModelGroup(create_pipeline, self._emit_analysis)
        notify = self.signals.notice_posted.emit
        self.sources = SourceController(
            commands, tasks, open_source, notify, self._attach_source, self._detach_source
        )
        self.playback = PlaybackController(commands)
        self.models = ModelController(
            commands, tasks, group, load_model, notify, self._handle_model_change
        )
        self.tracking = TrackingController(commands, group)
        self.recording = RecordingController(lambda: self.sources.source, notify)
        self._is_closed = False
        self._thread = threading.Thread(target=self._run_loop, name="analysis", daemon=True)
        self._thread.start()

    def close(self, timeout_seconds: float | None = None) -> bool:
        """Complete any recording, close the source, cancel loading and wait for every thread.

        Return whether they all ended within `timeout_seconds` each. Kernel compilation cannot be
        interrupted, so without a timeout this waits for it.
        """
        self._is_closed = True
        self._commands.wake()
        self.recording.close()
        self._thread.join(timeout_seconds)
        self.sources.close()
        tasks_ended = self._tasks.shutdown(timeout_seconds)
        player = self.playback.player
        capture_ended = player is None or player.join(timeout_seconds)
        return tasks_ended and capture_ended and not self._thread.is_alive()

    def _run_loop(self) -> None:
        wait_seconds = math.inf
        while not self._is_closed:
            try:
                has_run_command = self._commands.run_pending(min(wait_seconds, IDLE_POLL_SECONDS))
                hold = self.models.is_loading_first_model
                wait_seconds = self.playback.process_next_frame(hold=hold)
                if has_run_command or wait_seconds == 0 or wait_seconds > IDLE_POLL_SECONDS:
                    self._publish_snapshot()
            except Exception as error:
                wait_seconds = math.inf
                self._handle_error(error)

    def _handle_error(self, error: Exception) -> None:
        if player := self.playback.player:
            player.handle_error()
            if player.ended:
                self.recording.stop()
        self.signals.notice_posted.emit(Notice.from_error(error, self.sources.request))

    def _publish_snapshot(self) -> None:
        player = self.playback.player
        if player and not player.should_publish():
            return
        self.snapshot = replace(
            player.create_snapshot() if player else Snapshot(),
            model_states=self._group.get_model_states(),
            model_error=self.models.error_message,
            pending_request=self.sources.pending_request,
            pending_models=dict(self.models.pending_models),
            recording=self.recording.get_status(),
        )
        self.signals.snapshot_changed.emit(self.snapshot)

    def _emit_analysis(self, labels: tuple[str, ...], analysis: Analysis) -> None:
        request, tracking = self.sources.request, self._group.tracking
        self.signals.analysis_ready.emit(request, labels, analysis, tracking)

    def _attach_source(self, request: SourceRequest, source: Source) -> None:
        def distribute_frame(frame: Frame) -> None:
            if source is self.sources.source:
                self.recording.write_frame(source, frame)
                self.frame_buffer.add_frame(frame)
                self.signals.frame_received.emit(frame)

        if source.live:
            self.playback.player = CameraPlayer(
                request, source, self._group, distribute_frame, self._commands.wake
            )
        else:
            self.playback.player = FilePlayer(
                request, source, self._group, distribute_frame, self.signals.notice_posted.emit
            )
            self.playback.player.playing = self.playback.autoplay

    def _detach_source(self) -> None:
        self.playback.player = None
        self.recording.stop()
        self.frame_buffer.clear()
        self._group.clear()

    def _handle_model_change(self) -> None:
        self.frame_buffer.keeps_colour = any(runner.model.needs_colour for runner in self._group)
        if player := self.playback.player:
            player.handle_model_change()
