"""Which takes to record, and the prompt that describes the current one."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from ....core.errors import DepthactError
from ....core.tracking.result import Part
from ....models.data.labels import NO_ACTION
from ...session import Snapshot
from ..bulk_edits import add_actions
from ..library import Library
from ..schema import ClipRef, LibraryContents

COUNTDOWN_MS = 3000
NEGATIVE_TAKE_MS = 15_000
POSE_HOLD_MS = 2000
MAX_SET_REPETITIONS = 20  # Splitting a set takes time that is cubic in its length.

# Typical durations, including the countdown and the rest afterwards.
_TAKE_SECONDS, _POSE_SECONDS, _NEGATIVE_TAKE_SECONDS = 8, 11, 20
_REPETITION_SECONDS = 2.5

# "hold" and "release" follow "go" only in a take of a held pose.
Phase = Literal["ready", "countdown", "go", "hold", "release", "done"]


@dataclass(frozen=True)
class TakeRequest:
    """One take to record. With `repetition_count` above 1, the take is a set.

    The clip that it `replaces` is moved to the trash once the take is saved.
    """

    label: str
    take_number: int = 1
    take_count: int = 1
    replaces: ClipRef | None = None
    repetition_count: int = 1
    is_pose: bool = False


@dataclass(frozen=True)
class CapturePlan:
    """The takes to record, who performs them, and which `part` of the performer is tracked."""

    requests: Sequence[TakeRequest]
    subject: str = ""
    part: Part = "body"


@dataclass(frozen=True)
class Prompt:
    """What to show the performer. `remaining_ms` is the time left in a phase of fixed length."""

    phase: Phase
    request: TakeRequest
    completed_count: int
    total_count: int
    remaining_ms: int = 0
    message: str = ""
    is_retry: bool = False
    has_other_people: bool = False


@dataclass(frozen=True)
class CaptureOptions:
    """With `as_sets`, the `example_count` examples of an action are recorded in one take."""

    example_count: int = 3
    as_sets: bool = False
    include_negative: bool = True
    part: Part = "body"


def parse_action_names(text: str) -> list[str]:
    """Split `text` at newlines, commas and semicolons."""
    return [name.strip() for name in re.split(r"[\n,;]", text) if name.strip()]


def plan_takes(
    actions: Sequence[str], options: CaptureOptions, poses: Collection[str] = ()
) -> list[TakeRequest]:
    """List the takes for `actions`. The labels in `poses` are never recorded as sets."""
    requests = []
    for label in actions:
        if label == NO_ACTION:
            continue
        is_pose, total = label in poses, options.example_count
        max_repetitions = MAX_SET_REPETITIONS if options.as_sets and not is_pose else 1
        take_count = math.ceil(total / max_repetitions)
        requests += [
            TakeRequest(label, index + 1, take_count, None, (total + index) // take_count, is_pose)
            for index in range(take_count)
        ]
    if options.include_negative or NO_ACTION in actions:
        requests.append(TakeRequest(NO_ACTION))
    return requests


def prepare_capture(
    library: Library, action_names: Sequence[str], subject_name: str, options: CaptureOptions
) -> CapturePlan:
    """Add the typed `action_names` to `library`, and plan their takes."""
    if not action_names and not (options.include_negative and library.contents.actions):
        raise DepthactError("Type the name of an action to teach, such as “wave”.")
    subject = library.contents.resolve_subject_name(subject_name)
    actions = add_actions(library, action_names)
    return CapturePlan(plan_takes(actions, options, library.contents.poses), subject, options.part)


def plan_retakes(contents: LibraryContents, clips: Sequence[ClipRef]) -> CapturePlan:
    """Plan one take to replace each of `clips`, which must share a subject and a part."""
    recordings = [contents.get_recording(clip.file) for clip in clips]
    if len({(recording.subject, recording.part) for recording in recordings}) != 1:
        raise DepthactError(
            "Select takes by one subject to redo, and do not mix hand gestures with whole-body "
            "actions."
        )
    requests = [
        TakeRequest(clip.label, number, len(clips), clip, is_pose=clip.label in contents.poses)
        for number, clip in enumerate(clips, 1)
    ]
    return CapturePlan(requests, recordings[0].subject, recordings[0].part)


def estimate_duration_seconds(requests: Sequence[TakeRequest]) -> float:
    def estimate_take_seconds(request: TakeRequest) -> float:
        if request.label == NO_ACTION:
            return _NEGATIVE_TAKE_SECONDS
        if request.is_pose:
            return _POSE_SECONDS
        return _TAKE_SECONDS + (request.repetition_count - 1) * _REPETITION_SECONDS

    return sum(map(estimate_take_seconds, requests))


def find_blocking_reason(snapshot: Snapshot, part: Part) -> str | None:
    """Return why takes of `part` cannot be recorded from the session's source, or None."""
    if snapshot.times_ms is not None:
        return "A file is playing. Choose a camera or the simulator as the source, above."
    if snapshot.frame is None or snapshot.source_error or snapshot.ended:
        return "Waiting for the camera…"
    if part == "hand" and snapshot.source and snapshot.source.simulated:
        return "The simulated figure performs no hand gestures. Choose a camera as the source."
    return None
