"""The records that a library stores. They are immutable, so any thread may read them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Annotated, Literal

from pydantic import Field

from ...core.errors import DepthactError
from ...core.events import compute_overlap
from ...models.data.labels import NO_ACTION, match_known_name, normalize_label, sanitize_name

MAX_NAME_LENGTH = 80
MAX_NOTE_LENGTH = 1000


@dataclass(frozen=True, order=True)
class Annotation:
    """A labelled span. `start_ms` and `end_ms` are the timestamps of its first and last frames.

    A `suggested` annotation is not trained on. Its label is a model's prediction, or empty. `note`
    is free text. It is not compared, so editing it does not make a trained model outdated.
    """

    start_ms: int
    end_ms: int
    label: str
    suggested: bool = False
    confidence: float = 0.0
    trashed: bool = False
    note: str = field(default="", compare=False)

    @property
    def duration_ms(self) -> int:
        return self.end_ms - self.start_ms

    @property
    def is_accepted(self) -> bool:
        return not (self.suggested or self.trashed)

    def compute_overlap_ms(self, other: "Annotation") -> int:
        return compute_overlap(self.start_ms, self.end_ms, other.start_ms, other.end_ms)


@dataclass(frozen=True)
class Recording:
    """One file of the library, with its subject and annotations.

    `file`, and a data set's separate `colour` video, are relative to the recordings directory.
    `last_ms` is the last frame's timestamp. `digest` finds candidates for duplicate detection, and
    `source_path` is the path that the recording was imported from. `part` is what is tracked.
    """

    file: str
    last_ms: int
    subject: str = ""
    annotations: Annotated[tuple[Annotation, ...], Field(alias="marks")] = ()
    colour: str = ""
    digest: str = ""
    credit: str = ""
    trashed: bool = False
    source_path: str = ""
    part: Literal["body", "hand"] = "body"

    @property
    def name(self) -> str:
        return PurePosixPath(self.file).name

    @property
    def active_annotations(self) -> list[Annotation]:
        """The annotations that are not in the trash, in time order."""
        return [] if self.trashed else [a for a in self.annotations if not a.trashed]

    @property
    def accepted_annotations(self) -> list[Annotation]:
        return [annotation for annotation in self.active_annotations if not annotation.suggested]

    @property
    def notes(self) -> list[str]:
        return [annotation.note for annotation in self.annotations]

    def with_annotations(self, annotations: Iterable[Annotation]) -> "Recording":
        return replace(self, annotations=tuple(sorted(set(annotations))))


@dataclass(frozen=True)
class ClipRef:
    """An annotation and its recording's file, or a whole recording that has no annotation."""

    file: str
    annotation: Annotated[Annotation | None, Field(alias="mark")]
    subject: str = field(default="", compare=False)
    trashed: bool = field(default=False, compare=False)

    @property
    def label(self) -> str:
        return self.annotation.label if self.annotation else ""

    @property
    def is_accepted(self) -> bool:
        return self.annotation is not None and not self.annotation.suggested and not self.trashed


@dataclass(frozen=True, eq=False)
class LibraryContents:
    """A snapshot of a library.

    `declared_actions` fixes the order of the actions, and includes those that have no clip yet.
    `poses` names the actions that are held poses.
    """

    declared_actions: tuple[str, ...] = ()
    recordings: Mapping[str, Recording] = field(default_factory=dict)
    poses: tuple[str, ...] = ()

    @cached_property
    def clips(self) -> list[ClipRef]:
        return [clip for recording in self.recordings.values() for clip in _list_clips(recording)]

    @cached_property
    def accepted_clips(self) -> list[ClipRef]:
        """The clips that are trained on."""
        return [clip for clip in self.clips if clip.is_accepted]

    @cached_property
    def clip_counts(self) -> Counter[str]:
        """The number of accepted clips of each label."""
        return Counter(clip.label for clip in self.accepted_clips)

    @cached_property
    def actions(self) -> list[str]:
        labels = dict.fromkeys([*self.declared_actions, *self.clip_counts])
        return [label for label in labels if label != NO_ACTION]

    @cached_property
    def subjects(self) -> list[str]:
        return [*dict.fromkeys(c.subject for c in self.clips if c.subject and not c.trashed)]

    def get_recording(self, file: str) -> Recording:
        if file not in self.recordings:
            raise DepthactError(f"{file} is no longer in the library. Choose another recording.")
        return self.recordings[file]

    def with_recordings(self, recordings: Iterable[Recording]) -> "LibraryContents":
        changed_recordings = {recording.file: recording for recording in recordings}
        return replace(self, recordings={**self.recordings, **changed_recordings})

    def with_actions(self, names: Iterable[str]) -> "LibraryContents":
        labels = dict.fromkeys([*self.actions, *names])
        return replace(self, declared_actions=tuple(name for name in labels if name != NO_ACTION))

    def resolve_action_name(self, typed_name: str) -> str:
        """Return the library's spelling of `typed_name`, which may differ in case or hyphens."""
        label = normalize_label(_validate_name(typed_name, "An action"))
        return match_known_name(label, self.actions)

    def resolve_subject_name(self, typed_name: str) -> str:
        """Return the library's spelling of `typed_name`. A blank name means no subject."""
        if not sanitize_name(typed_name):
            return ""
        return match_known_name(_validate_name(typed_name, "A subject"), self.subjects)


def format_label(label: str) -> str:
    """Return the text that the window shows for `label`."""
    return {NO_ACTION: "none of these", "": "unknown"}.get(label, label)


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _list_clips(recording: Recording) -> Iterator[ClipRef]:
    for annotation in recording.annotations:
        is_trashed = recording.trashed or annotation.trashed
        yield ClipRef(recording.file, annotation, recording.subject, is_trashed)
    if not recording.active_annotations and not (recording.trashed and recording.annotations):
        yield ClipRef(recording.file, None, recording.subject, recording.trashed)


def _validate_name(typed_name: str, description: str) -> str:
    name = sanitize_name(typed_name)
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise DepthactError(f"{description} needs a name of 1 to {MAX_NAME_LENGTH} characters.")
    return name
