"""The clips of a directory that is being played, with one model's prediction for each."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ... import models
from ...core.errors import DepthactError
from ...devices.files.datasets.catalogue import identify_dataset_clip
from ...devices.options import SourceOptions
from ...devices.source import Source
from ...models.data.labels import match_known_name, normalize_label

if TYPE_CHECKING:
    from ...models.data.examples import Example
    from ...models.model import Model


@dataclass(frozen=True)
class ClipEntry:
    """`label` and `subject` are empty if unknown. `prediction` is None until it is computed.

    It is empty if the clip cannot be classified. `is_correct` is None if the model lacks `label`.
    """

    path: Path
    start_index: int
    label: str
    subject: str
    prediction: str | None = None
    is_correct: bool | None = None

    @property
    def outcome(self) -> str:
        return {True: "right", False: "wrong", None: ""}[self.is_correct]

    def matches_query(self, query: str) -> bool:
        """Return whether every word of `query` occurs in some field, ignoring case."""
        fields = self.path.name, self.label, self.subject, self.prediction or "", self.outcome
        words = query.casefold().split()
        is_outcome_matched = all(w == self.outcome for w in words if w in ("right", "wrong"))
        return is_outcome_matched and all(word in " ".join(fields).casefold() for word in words)

    def to_example(self, options: SourceOptions) -> "Example":
        return models.data.examples.Example(self.path, self.label, self.subject, options=options)


def list_clip_entries(source: Source) -> list[ClipEntry]:
    """Take labels and subjects from a data set's file names, or else from LABEL/SUBJECT/clip."""
    assert source.path is not None
    assert source.times_ms is not None
    entries, index = [], 0
    while index < len(source.times_ms):
        path, start_index, stop_index = source.get_clip_range(index)
        assert path is not None
        assert stop_index is not None
        if (known := identify_dataset_clip(path)) and known.label:
            label, subject = known.label, f"s{known.subject:02}"
        else:
            directories = path.parent.parts[len(source.path.parts) :]
            label, subject = (*directories, "", "")[:2]
        entries.append(ClipEntry(path, start_index, label, subject))
        index = stop_index
    return entries


def classify_entry(entry: ClipEntry, model: "Model", options: SourceOptions) -> ClipEntry:
    try:
        [(prediction, _)] = model.classify_clips([entry.to_example(options)])
    except DepthactError:
        return replace(entry, prediction="")
    label = model.get_dataset_label(entry.path) or entry.label
    label = match_known_name(normalize_label(label), model.labels)
    is_correct = prediction == label if label in model.labels else None
    return replace(entry, prediction=prediction, is_correct=is_correct)
