"""A take in progress: when it ends, and which spans it yields. Each kind has its own class."""

import math
from dataclasses import replace
from itertools import pairwise

from ....core.analysis import Analysis
from ....core.tracking.result import Part
from ....models.data.labels import NO_ACTION
from ..proposals import ProposalGenerator, add_margins
from ..schema import Annotation
from .planning import NEGATIVE_TAKE_MS, POSE_HOLD_MS, Phase, TakeRequest
from .repetitions import PoseSequence, split_repetitions

MOTION_THRESHOLD = 0.15  # On Analysis.energy, which is about 1 in a vigorous action.
START_TIMEOUT_MS = 5000  # For the performer to begin moving.
MAX_TAKE_MS = 10_000  # Per repetition.
SET_END_REST_MS = 3000  # Longer than a pause between two repetitions.
_END_REST_MS = 800  # Longer than a pause within one action.
_EARLY_START_MS = 1000  # A performer may begin this long before the countdown ends.
_POSE_SETTLE_MS = 400
_MAX_NEGATIVE_SPAN_MS = 3000  # About as long as an action.


class Take:
    """One performance of an action, which is due at `due_ms`, the end of the countdown.

    Call `update` for each analysed frame, then `finish`. After that, `build_annotations` may be
    called from any thread.
    """

    def __init__(
        self, request: TakeRequest, due_ms: int, generator: ProposalGenerator, part: Part
    ) -> None:
        self.request = request
        self.phase: Phase = "countdown"
        self.is_over = False
        self._due_ms, self._generator, self._part = due_ms, generator, part
        self._time_ms = self._last_active_ms = 0
        self._motion_times_ms: list[int] = []
        self._movements: list[Annotation] = []

    @property
    def remaining_ms(self) -> int:
        """The time left in the current phase, if that has a fixed length."""
        return max(self._due_ms - self._time_ms, 0)

    @property
    def is_usable(self) -> bool:
        return bool(self._movements)

    def update(self, analysis: Analysis) -> None:
        self._time_ms = analysis.time_ms
        is_moving = analysis.energy > MOTION_THRESHOLD
        if is_moving or analysis.ongoing:
            self._last_active_ms = self._time_ms
        if is_moving and self._time_ms > self._due_ms - _EARLY_START_MS:
            self._motion_times_ms.append(self._time_ms)
        self._collect_movements()
        if self.phase != "countdown":
            self._update_phase(self._time_ms - self._due_ms)
        elif self._time_ms >= self._due_ms:
            self.phase = "go"

    def finish(self) -> None:
        self._generator.finish()
        self._collect_movements()

    def build_annotations(self) -> list[Annotation]:
        """Return the spans of a usable take, in the source's time."""
        return self._create_annotations([(self._movements[0].start_ms, self._movements[-1].end_ms)])

    def _update_phase(self, elapsed_ms: int) -> None:
        ends_ms = [self._last_active_ms, *(movement.end_ms for movement in self._movements)]
        can_end = bool(self._movements) or elapsed_ms >= START_TIMEOUT_MS
        has_rested = self._time_ms - max(ends_ms) >= _END_REST_MS
        self.is_over = (can_end and has_rested) or elapsed_ms >= MAX_TAKE_MS

    def _collect_movements(self) -> None:
        """Keep the proposals that end after the countdown, even if they began before it."""
        proposals = self._generator.proposals
        self._movements = [proposal for proposal in proposals if proposal.end_ms > self._due_ms]

    def _find_motion_interval(self) -> tuple[int, int] | None:
        """Return the first and last times of motion, if there was any after the countdown."""
        times_ms = self._motion_times_ms[:1] + self._motion_times_ms[-1:]
        for movement in self._movements:
            times_ms += [movement.start_ms, movement.end_ms]
        if times_ms and max(times_ms) > self._due_ms:
            return min(times_ms), max(times_ms)
        return None

    def _create_annotations(self, intervals_ms: list[tuple[int, int]]) -> list[Annotation]:
        return add_margins([Annotation(*interval, self.request.label) for interval in intervals_ms])


class NegativeTake(Take):
    """A take of fixed length, in which each movement becomes a negative example."""

    _was_absent = False

    @property
    def remaining_ms(self) -> int:
        return super().remaining_ms or self._due_ms + NEGATIVE_TAKE_MS - self._time_ms

    @property
    def is_usable(self) -> bool:
        return bool(self._movements) or not self._was_absent

    def update(self, analysis: Analysis) -> None:
        self._was_absent |= analysis.time_ms >= self._due_ms and not analysis.present
        super().update(analysis)

    def build_annotations(self) -> list[Annotation]:
        intervals_ms: list[tuple[int, int]] = []
        for movement in self._movements:
            duration_ms = movement.end_ms - movement.start_ms
            count = max(math.ceil(duration_ms / _MAX_NEGATIVE_SPAN_MS), 1)
            offsets_ms = (duration_ms * index // count for index in range(count + 1))
            intervals_ms += pairwise(movement.start_ms + offset_ms for offset_ms in offsets_ms)
        # Standing still is a negative example too.
        still_interval_ms = (self._due_ms, self._due_ms + _MAX_NEGATIVE_SPAN_MS)
        return self._create_annotations(intervals_ms or [still_interval_ms])

    def _update_phase(self, elapsed_ms: int) -> None:
        self.is_over = elapsed_ms >= NEGATIVE_TAKE_MS


class PoseTake(Take):
    """Taking a pose, holding it for POSE_HOLD_MS and releasing it, as one span."""

    _release_ms: int | None = None

    @property
    def remaining_ms(self) -> int:
        if self._release_ms is None:
            return super().remaining_ms
        return max(self._release_ms - self._time_ms, 0)

    @property
    def is_usable(self) -> bool:
        """A pose that was dropped early, or never, has no motion after the release prompt."""
        interval_ms = self._find_motion_interval()
        return bool(interval_ms and self._release_ms and interval_ms[1] > self._release_ms)

    def build_annotations(self) -> list[Annotation]:
        interval_ms = self._find_motion_interval()
        return self._create_annotations([interval_ms] if interval_ms else [])

    def _update_phase(self, elapsed_ms: int) -> None:
        interval_ms = self._find_motion_interval()
        if interval_ms is None:
            self.is_over = elapsed_ms >= START_TIMEOUT_MS
            return
        rest_ms = self._time_ms - interval_ms[1]
        if self._release_ms is None:
            if rest_ms >= _POSE_SETTLE_MS or elapsed_ms >= START_TIMEOUT_MS:
                self.phase, self._release_ms = "hold", self._time_ms + POSE_HOLD_MS
        elif self._time_ms >= self._release_ms:
            self.phase = "release"
            has_timed_out = self._time_ms - self._release_ms >= START_TIMEOUT_MS
            self.is_over = has_timed_out or (self.is_usable and rest_ms >= _END_REST_MS)


class SetTake(Take):
    """Several repetitions in one take. If the split is unreliable, its spans are suggestions."""

    def __init__(
        self, request: TakeRequest, due_ms: int, generator: ProposalGenerator, part: Part
    ) -> None:
        super().__init__(request, due_ms, generator, part)
        self._sequence = PoseSequence(part)

    @property
    def is_usable(self) -> bool:
        return self._find_motion_interval() is not None

    def update(self, analysis: Analysis) -> None:
        tracking = self._generator.tracking
        if tracking and analysis.time_ms > self._due_ms - _EARLY_START_MS:
            observation = tracking.get_observations(self._part).get(tracking.primary_id or 0)
            if observation is not None:
                self._sequence.add_observation(analysis.time_ms, observation)
        super().update(analysis)

    def build_annotations(self) -> list[Annotation]:
        split = split_repetitions(self._sequence, self.request.repetition_count)
        whole_set_ms = self._find_motion_interval()
        assert whole_set_ms is not None
        annotations = self._create_annotations(split.intervals_ms or [whole_set_ms])
        return [replace(annotation, suggested=not split.is_reliable) for annotation in annotations]

    def _update_phase(self, elapsed_ms: int) -> None:
        if interval_ms := self._find_motion_interval():
            has_rested = self._time_ms - interval_ms[1] >= SET_END_REST_MS
            self.is_over = has_rested or elapsed_ms >= MAX_TAKE_MS * self.request.repetition_count
        else:
            self.is_over = elapsed_ms >= START_TIMEOUT_MS


def create_take(
    request: TakeRequest, due_ms: int, generator: ProposalGenerator, part: Part
) -> Take:
    take_type: type[Take] = Take
    if request.label == NO_ACTION:
        take_type = NegativeTake
    elif request.is_pose:
        take_type = PoseTake
    elif request.repetition_count > 1:
        take_type = SetTake
    return take_type(request, due_ms, generator, part)
