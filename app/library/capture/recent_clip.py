"""Saving the last few seconds of the live view as a positive or a negative example."""

from collections.abc import Sequence

from ....core.errors import DepthactError
from ....core.events import Event
from ....core.frame import Frame
from ....models.data.labels import NO_ACTION
from ...session.frame_buffer import BUFFER_SECONDS
from ..io.recordings import (
    add_recordings,
    allocate_recording_path,
    build_recording_entry,
    write_frames,
)
from ..library import Library
from ..proposals import ProposalGenerator, add_margins, event_to_annotation
from ..schema import Annotation, ClipRef

# A camera drops an occasional colour frame, and the recorder repeats the previous one.
_MAX_MISSING_COLOUR_FRACTION = 0.05


def save_recent_clip(
    library: Library,
    frames: Sequence[Frame],
    event: Event | None,
    subject: str,
    *,
    is_false_event: bool,
) -> ClipRef:
    """Save `frames` as a recording with one span. `event` is the live model's latest event.

    With `is_false_event`, the span is that event, as a negative example. Otherwise it is the
    longest movement, as a suggestion that awaits a label.
    """
    frames = [frame for frame in frames if frame.camera == frames[-1].camera]
    is_buffered = event and frames and frames[0].time_ms <= event.start * 1000 <= frames[-1].time_ms
    events = [event] if event and is_buffered else []
    if is_false_event:
        candidates = [
            Annotation(annotation.start_ms, annotation.end_ms, NO_ACTION)
            for annotation in add_margins([*map(event_to_annotation, events)])
        ]
    else:
        generator = ProposalGenerator()
        for frame in frames:
            generator.push_frame(frame)
        generator.finish()
        generator.events = events
        candidates = generator.get_suggestions()
    if not candidates:
        raise DepthactError(
            f"There was no {'event' if is_false_event else 'movement'} in the last "
            f"{BUFFER_SECONDS:g} seconds, so nothing was saved. Press the key sooner after it."
        )
    longest = max(candidates, key=lambda annotation: annotation.end_ms - annotation.start_ms)
    path, first_ms = allocate_recording_path(library), frames[0].time_ms
    fps = 1000 * (len(frames) - 1) / max(frames[-1].time_ms - first_ms, 1)
    missing_fraction = sum(frame.colour is None for frame in frames) / len(frames)
    write_frames(path, frames, fps, colour=missing_fraction <= _MAX_MISSING_COLOUR_FRACTION)
    entry = build_recording_entry(library.recordings_directory, path, subject, [longest], first_ms)
    add_recordings(library, "Save Negative Example" if is_false_event else "Save Example", [entry])
    return ClipRef(entry.file, next(iter(entry.active_annotations), None), subject)
