"""The rule that a frame has at most one accepted label. Spans that only touch do not overlap."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...core.errors import DepthactError
from .schema import Annotation, ClipRef, LibraryContents, Recording, format_label


class AnnotationOverlapError(DepthactError):
    """An edit would put `annotation` on the frames of `other`."""

    def __init__(self, file: str, annotation: Annotation, other: Annotation) -> None:
        super().__init__(
            f"In {file}, {describe_annotation(annotation)} overlaps {describe_annotation(other)}. "
            "A frame can have only one label, so shorten or remove one of them."
        )
        self.file, self.annotation, self.other = file, annotation, other


def describe_annotation(annotation: Annotation) -> str:
    start_seconds, end_seconds = annotation.start_ms / 1000, annotation.end_ms / 1000
    return f"“{format_label(annotation.label)}” from {start_seconds:g} to {end_seconds:g} s"


def find_overlapping_pairs(
    annotations: Iterable[Annotation],
) -> Iterator[tuple[Annotation, Annotation]]:
    """Pair each accepted annotation with the earlier one that overlaps it most, if any does."""
    furthest = None
    for annotation in sorted(a for a in annotations if a.is_accepted):
        if furthest and furthest.compute_overlap_ms(annotation):
            yield annotation, furthest
        if furthest is None or annotation.end_ms > furthest.end_ms:
            furthest = annotation


def find_overlapping_clips(contents: LibraryContents) -> list[ClipRef]:
    """Return the accepted clips that overlap another. Version 0.1 allowed such clips."""
    clips = (
        ClipRef(recording.file, annotation, recording.subject)
        for recording in contents.recordings.values()
        for pair in find_overlapping_pairs(recording.active_annotations)
        for annotation in reversed(pair)
    )
    return list(dict.fromkeys(clips))


def check_no_new_overlap(before: Recording | None, after: Recording) -> None:
    """Refuse a change that adds overlap. A recording that already has some can still be edited."""
    old_pairs = list(find_overlapping_pairs(before.annotations if before else ()))
    new_pairs = list(find_overlapping_pairs(after.annotations))
    old_ms, new_ms = (
        sum(first.compute_overlap_ms(second) for first, second in pairs)
        for pairs in (old_pairs, new_pairs)
    )
    if new_ms > old_ms:
        raise AnnotationOverlapError(after.file, *min(set(new_pairs) - set(old_pairs)))


def subtract_annotations(annotation: Annotation, others: Iterable[Annotation]) -> list[Annotation]:
    """Return the parts of `annotation` that no accepted member of `others` covers."""
    parts, start_ms = [], annotation.start_ms
    for other in sorted(o for o in others if o.is_accepted and o.compute_overlap_ms(annotation)):
        parts.append(replace(annotation, start_ms=start_ms, end_ms=other.start_ms))
        start_ms = max(start_ms, other.end_ms)
    parts.append(replace(annotation, start_ms=start_ms))
    return [part for part in parts if part.duration_ms > 0]
