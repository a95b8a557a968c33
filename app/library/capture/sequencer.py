"""The state machine that prompts a performer through a list of takes."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from ....core.analysis import Analysis
from ....core.errors import DepthactError
from ....core.frame import Frame
from ...session import Notice
from ..proposals import ProposalGenerator
from ..schema import format_label
from .planning import COUNTDOWN_MS, CapturePlan, Prompt, TakeRequest
from .take_writer import TakeWriter
from .takes import MOTION_THRESHOLD, Take, create_take

# The minimum duration of the "ready" phase.
_FIRST_TAKE_DELAY_MS = 4000  # To walk from the keyboard into view.
_NEW_ACTION_DELAY_MS = 2000  # To read the action's name, or the reason for a retry.
_NEXT_TAKE_DELAY_MS = 800

_MIN_STILL_MS = 500
_STILLNESS_TIMEOUT_MS = 6000  # The countdown then starts even if the performer keeps moving.
_MAX_FRAME_GAP_MS = 1000
_MAX_ATTEMPTS = 3
_POSITIONING_HINTS = {
    "body": "Stand 2 to 3 m from the camera, stay on the spot, and move after the countdown.",
    "hand": "Hold your hand out towards the camera, and move it after the countdown.",
}


class TakeSequencer:
    """Runs on the source's timestamps: pass every frame to `push`. Any thread may read `prompt`.

    Only the primary person's motion counts. `on_countdown` receives each request and the time in
    milliseconds at which its countdown ends.
    """

    def __init__(
        self, plan: CapturePlan, writer: TakeWriter, notify: Callable[[Notice], None]
    ) -> None:
        self.prompt = Prompt("ready", plan.requests[0], 0, len(plan.requests))
        self.on_countdown: Callable[[TakeRequest, int], None] = lambda request, due_ms: None
        self._requests, self._part = deque(plan.requests), plan.part
        self._writer, self._notify = writer, notify
        self._generator = ProposalGenerator(part=plan.part)
        self._lock = threading.Lock()
        self._take: Take | None = None
        self._performer_id: int | None = None
        self._take_had_other_people = False
        self._failed_attempt_count = 0
        self._ready_since_ms: int | None = None
        self._ready_delay_ms = _FIRST_TAKE_DELAY_MS
        self._last_frame_ms = self._last_active_ms = self._last_absent_ms = 0

    def push(self, frame: Frame) -> None:
        with self._lock:
            try:
                if self.prompt.phase != "done":
                    self._process_frame(frame)
            except Exception as error:  # This runs on the session's thread, which must survive.
                self._notify(Notice.from_error(error))
                self._finish_sequence()

    def stop(self) -> None:
        """End the sequence. A take in progress is saved with its spans as suggestions."""
        with self._lock:
            self._finish_sequence()

    def _process_frame(self, frame: Frame) -> None:
        time_ms = frame.time_ms
        if self._ready_since_ms is None:
            self._ready_since_ms = self._last_active_ms = self._last_absent_ms = time_ms
        gap_ms, self._last_frame_ms = time_ms - self._last_frame_ms, time_ms
        if self._take and not 0 <= gap_ms <= _MAX_FRAME_GAP_MS:
            self._discard_take("The camera paused. Try again")
        if self._take:
            self._writer.write_frame(frame)
        if (analysis := self._generator.push_frame(frame)) is None:
            return
        if analysis.energy > MOTION_THRESHOLD or analysis.ongoing:
            self._last_active_ms = time_ms
        if not analysis.present:
            self._last_absent_ms = time_ms
        self.prompt = replace(self.prompt, has_other_people=len(analysis.people) > 1)
        if self._take is None:
            self._wait_for_stillness(frame, analysis, time_ms - self._ready_since_ms)
        elif self._has_performer_changed():
            self._discard_take("Someone else became the primary person. Try again")
        else:
            self._update_take(self._take, analysis)

    def _get_primary_id(self) -> int | None:
        return self._generator.tracking.primary_id if self._generator.tracking else None

    def _has_performer_changed(self) -> bool:
        """A lone person who is lost and found again gets a new id, which is no change."""
        self._take_had_other_people |= self.prompt.has_other_people
        is_other_id = self._get_primary_id() not in (None, self._performer_id)
        return self._take_had_other_people and is_other_id

    def _wait_for_stillness(self, frame: Frame, analysis: Analysis, elapsed_ms: int) -> None:
        present_ms = frame.time_ms - self._last_absent_ms
        is_still = min(frame.time_ms - self._last_active_ms, present_ms) >= _MIN_STILL_MS
        has_timed_out = min(present_ms, elapsed_ms) > _STILLNESS_TIMEOUT_MS
        is_due = elapsed_ms >= self._ready_delay_ms
        if is_due and (is_still or has_timed_out):
            self._start_take(frame, analysis)
        elif is_due or self._ready_delay_ms == _FIRST_TAKE_DELAY_MS:
            # Until then, the message reports the outcome of the previous take.
            hint = "Keep still" if analysis.present else "Step in front of the camera"
            self.prompt = replace(self.prompt, message=analysis.advice or hint)

    def _start_take(self, frame: Frame, analysis: Analysis) -> None:
        request, due_ms = self._requests[0], frame.time_ms + COUNTDOWN_MS
        self._writer.start_take(frame)
        self._take = create_take(request, due_ms, self._generator, self._part)
        self._performer_id, self._take_had_other_people = self._get_primary_id(), False
        self.prompt = replace(
            self.prompt,
            phase="countdown",
            remaining_ms=COUNTDOWN_MS,
            message=analysis.advice or "",
            is_retry=False,
        )
        self.on_countdown(request, due_ms)

    def _update_take(self, take: Take, analysis: Analysis) -> None:
        take.update(analysis)
        self.prompt = replace(self.prompt, phase=take.phase, remaining_ms=take.remaining_ms)
        if not take.is_over:
            return
        take.finish()
        if take.is_usable:
            self._accept_take(take)
            return
        failure = "No release" if take.phase == "release" else "No movement"
        self._discard_take(f"{failure} was detected. Try again")
        self._failed_attempt_count += 1
        if self._failed_attempt_count == _MAX_ATTEMPTS:
            raise DepthactError(
                f"{failure} was detected in {_MAX_ATTEMPTS} attempts at "
                f"“{format_label(take.request.label)}”. {_POSITIONING_HINTS[self._part]}"
            )

    def _accept_take(self, take: Take) -> None:
        self._take, self._failed_attempt_count = None, 0
        self._writer.finish_take(take)
        self._requests.popleft()
        self.prompt = replace(self.prompt, completed_count=self.prompt.completed_count + 1)
        if not self._requests:
            self._finish_sequence()
        elif self._requests[0].label == take.request.label:
            self._enter_ready_phase(_NEXT_TAKE_DELAY_MS, "Recorded")
        else:
            self._enter_ready_phase(_NEW_ACTION_DELAY_MS, "Recorded")

    def _discard_take(self, message: str) -> None:
        self._take = None
        self._writer.finish_take(None)
        self._enter_ready_phase(_NEW_ACTION_DELAY_MS, message, is_retry=True)

    def _enter_ready_phase(self, delay_ms: int, message: str, *, is_retry: bool = False) -> None:
        self._ready_since_ms, self._ready_delay_ms = self._last_frame_ms, delay_ms
        self.prompt = replace(
            self.prompt,
            phase="ready",
            request=self._requests[0],
            remaining_ms=0,
            message=message,
            is_retry=is_retry,
        )

    def _finish_sequence(self) -> None:
        take, self._take = self._take, None
        if take:
            take.finish()
            has_begun = take.phase != "countdown" and take.is_usable
            self._writer.finish_take(take if has_begun else None, is_interrupted=True)
        self.prompt = replace(self.prompt, phase="done", message="")
