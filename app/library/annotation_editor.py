"""Creating and changing the annotations of one recording."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...core.errors import DepthactError
from ...devices.timing import Timestamps
from .library import Library
from .overlaps import AnnotationOverlapError, subtract_annotations
from .schema import MAX_NOTE_LENGTH, Annotation, LibraryContents

MIN_ANNOTATION_MS = 130  # two analysed frames, the minimum that can show motion
MAX_ANNOTATION_MS = 120_000  # the longest clip that training reads


def find_nearest_frame(times_ms: Timestamps, time_ms: float) -> int:
    """Return the index of the frame whose timestamp is nearest to `time_ms`."""
    next_index = min(int(np.searchsorted(times_ms, time_ms)), len(times_ms) - 1)
    previous_index = max(next_index - 1, 0)
    is_previous_nearer = time_ms - times_ms[previous_index] <= times_ms[next_index] - time_ms
    return previous_index if is_previous_nearer else next_index


def snap_to_frames(annotation: Annotation, times_ms: Timestamps) -> Annotation:
    """Move each boundary of `annotation` to the nearest frame."""
    start_ms, end_ms = sorted(
        int(times_ms[find_nearest_frame(times_ms, time_ms)])
        for time_ms in (annotation.start_ms, annotation.end_ms)
    )
    return replace(annotation, start_ms=start_ms, end_ms=end_ms)


def has_valid_duration(annotation: Annotation) -> bool:
    return MIN_ANNOTATION_MS <= annotation.duration_ms <= MAX_ANNOTATION_MS


def validate_duration(annotation: Annotation) -> Annotation:
    if not has_valid_duration(annotation):
        raise DepthactError(
            f"A span of {annotation.duration_ms / 1000:g} s cannot be trained on. Make it "
            f"{MIN_ANNOTATION_MS / 1000:g} to {MAX_ANNOTATION_MS / 1000:g} s long."
        )
    return annotation


class AnnotationEditor:
    """Edits the recording `file`, whose frames have the timestamps `times_ms`.

    Each method is one undo step, and returns the resulting annotation so that the selection can
    follow it. A span that reaches into an accepted neighbour is trimmed to the unlabelled frames.
    """

    def __init__(self, library: Library, file: str, times_ms: Timestamps) -> None:
        self.library, self.file, self.times_ms = library, file, times_ms

    @property
    def annotations(self) -> list[Annotation]:
        recording = self.library.contents.recordings.get(self.file)
        return recording.active_annotations if recording else []

    def add_annotation(self, start_ms: float, end_ms: float, label: str) -> Annotation:
        """Add a span, and remove the suggestions that lie mostly within it."""
        requested = self._snap_and_validate(Annotation(round(start_ms), round(end_ms), label))
        added = self._trim_to_unlabelled(requested, self.annotations)
        covered_suggestions = [
            other
            for other in self.annotations
            if other.suggested and 2 * other.compute_overlap_ms(added) > other.duration_ms
        ]
        self._replace_annotations("Add Span", covered_suggestions, [added])
        return added

    def resize_annotation(
        self, annotation: Annotation, start_ms: float, end_ms: float
    ) -> Annotation:
        requested = replace(annotation, start_ms=round(start_ms), end_ms=round(end_ms))
        others = [other for other in self.annotations if other != annotation]
        resized = self._trim_to_unlabelled(self._snap_and_validate(requested), others, annotation)
        self._replace_annotations("Move Edge", [annotation], [resized])
        return resized

    def split_annotation(self, annotation: Annotation, time_ms: int) -> Annotation:
        """Return the second part, which starts with the frame at `time_ms`."""
        frame_index = find_nearest_frame(self.times_ms, time_ms)
        if not annotation.start_ms < self.times_ms[frame_index] < annotation.end_ms:
            raise DepthactError("Move the playhead into the span, to where it should be split.")
        first = validate_duration(replace(annotation, end_ms=int(self.times_ms[frame_index - 1])))
        second = validate_duration(replace(annotation, start_ms=int(self.times_ms[frame_index])))
        self._replace_annotations("Split Span", [annotation], [first, second])
        return second

    def relabel_annotation(self, annotation: Annotation, label: str) -> Annotation:
        """Set the label. A suggestion is accepted by this."""
        if not label:
            raise DepthactError("The model does not know this movement. Press its action's key.")
        relabelled = self._create_accepted(annotation, label)
        if annotation.suggested:
            relabelled = self._trim_to_unlabelled(relabelled, self.annotations)
        title = "Accept Suggestion" if annotation.suggested else "Relabel Span"
        self._replace_annotations(title, [annotation], [relabelled])
        return relabelled

    def set_note(self, annotation: Annotation, note: str) -> Annotation:
        """Replace the span's note. Runs of whitespace become one space."""
        if len(note := " ".join(note.split())) > MAX_NOTE_LENGTH:
            raise DepthactError(f"A note may have {MAX_NOTE_LENGTH} characters. Shorten it.")
        annotated = replace(annotation, note=note)
        self._replace_annotations("Edit Note", [annotation], [annotated])
        return annotated

    def accept_all_suggestions(self) -> None:
        """Accept the suggestions that have a predicted label and enough unlabelled frames."""
        existing = self.annotations
        accepted: dict[Annotation, Annotation] = {}
        for suggestion in (a for a in existing if a.suggested and a.label):
            with suppress(AnnotationOverlapError):
                accepted[suggestion] = self._trim_to_unlabelled(
                    self._create_accepted(suggestion, suggestion.label),
                    [*existing, *accepted.values()],
                )
        self._replace_annotations("Accept Suggestions", [*accepted], [*accepted.values()])

    def delete_annotation(self, annotation: Annotation) -> None:
        """Move an accepted span to the trash, or discard a suggestion."""
        trashed = [] if annotation.suggested else [replace(annotation, trashed=True)]
        self._replace_annotations("Delete Span", [annotation], trashed)

    def replace_suggestions(self, suggestions: Iterable[Annotation]) -> int:
        """Keep those of `suggestions` that are mostly unlabelled, and return their number."""
        is_labelled = np.zeros(len(self.times_ms), bool)
        for annotation in self.annotations:
            is_labelled[self._get_frame_slice(annotation)] |= not annotation.suggested
        snapped = (snap_to_frames(suggestion, self.times_ms) for suggestion in suggestions)
        new_suggestions = [
            suggestion
            for suggestion in filter(has_valid_duration, snapped)
            if is_labelled[self._get_frame_slice(suggestion)].mean() < 1 / 3
        ]
        old_suggestions = [annotation for annotation in self.annotations if annotation.suggested]
        self._replace_annotations("Suggest Spans", old_suggestions, new_suggestions)
        return len(new_suggestions)

    def _get_frame_slice(self, annotation: Annotation) -> slice:
        return slice(*np.searchsorted(self.times_ms, [annotation.start_ms, annotation.end_ms]))

    def _create_accepted(self, annotation: Annotation, label: str) -> Annotation:
        label = self.library.contents.resolve_action_name(label)
        return Annotation(annotation.start_ms, annotation.end_ms, label, note=annotation.note)

    def _snap_and_validate(self, annotation: Annotation) -> Annotation:
        return validate_duration(snap_to_frames(annotation, self.times_ms))

    def _trim_to_unlabelled(
        self,
        annotation: Annotation,
        others: Sequence[Annotation],
        original: Annotation | None = None,
    ) -> Annotation:
        """Return the one part of `annotation` that shares no frame with an accepted span.

        If several parts remain, the one that overlaps `original` is chosen.
        """
        conflicts = [o for o in others if o.is_accepted and o.compute_overlap_ms(annotation)]
        if not conflicts:
            return annotation
        widened_conflicts = map(self._widen_by_one_frame, conflicts)
        parts = [*filter(has_valid_duration, subtract_annotations(annotation, widened_conflicts))]
        if len(parts) > 1 and original:
            parts = [part for part in parts if part.compute_overlap_ms(original)]
        if len(parts) != 1:
            raise AnnotationOverlapError(self.file, annotation, conflicts[0])
        return parts[0]

    def _widen_by_one_frame(self, annotation: Annotation) -> Annotation:
        frames = self._get_frame_slice(annotation)
        indices = np.clip([frames.start - 1, frames.stop + 1], 0, len(self.times_ms) - 1)
        start_ms, end_ms = self.times_ms[indices].tolist()
        return replace(annotation, start_ms=start_ms, end_ms=end_ms)

    def _replace_annotations(
        self, title: str, removed: Sequence[Annotation], added: Sequence[Annotation]
    ) -> None:
        def edit_contents(contents: LibraryContents) -> LibraryContents:
            recording = contents.get_recording(self.file)
            annotations = set(recording.annotations)
            if recording.trashed or not annotations.issuperset(removed):
                raise DepthactError(
                    "That span has just been changed in another window. Check it, and try again."
                )
            recording = recording.with_annotations(annotations.difference(removed).union(added))
            labels = [annotation.label for annotation in added if not annotation.suggested]
            return contents.with_actions(labels).with_recordings([recording])

        self.library.apply_edit(title, edit_contents)
