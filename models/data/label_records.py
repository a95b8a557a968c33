"""The labelled spans that every label file format is read into."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...core.errors import DepthactError
from .columns import ColumnMapping

DEFAULT_TIER = "actions"


@dataclass(frozen=True)
class LabelFileOptions:
    """The user's answers to the questions that an ambiguous label file raises.

    `columns` answers a `ColumnMappingError`. `tiers` answers `TierSelectionError`s: each file is
    read from the first of these tiers that it has. `recordings` answers `RecordingMatchError`s: it
    maps a name in a label file to the file of a library's recording.
    """

    columns: ColumnMapping | None = None
    tiers: Sequence[str] = ()
    recordings: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class LabelRecord:
    """One labelled span, from `location` (such as "line 3") in the file `label_file`.

    `path_text` names the recording as the file does. `start` and `end` are in seconds, and None
    means the recording's start or end. `note` is free text.
    """

    label_file: Path
    location: str
    path_text: str
    label: str
    subject: str
    start: float | None
    end: float | None
    note: str = ""

    def shift_times(self, offset_seconds: float) -> "LabelRecord":
        start, end = (None if t is None else t + offset_seconds for t in (self.start, self.end))
        return replace(self, start=start, end=end)

    def make_error(self, message: str) -> DepthactError:
        return DepthactError(f"{self.label_file}, {self.location}: {message}")


class TierSelectionError(DepthactError):
    """The file has several tiers. `tiers` maps the name of each to its distinct labels."""

    def __init__(self, path: Path, tiers: Mapping[str, Collection[str]]) -> None:
        self.path = path
        self.tiers = {name: list(dict.fromkeys(labels)) for name, labels in tiers.items()}
        super().__init__(
            f"{path} has annotations in {len(tiers)} tiers: {', '.join(map(repr, tiers))}. Choose "
            f"one in the window, or name the tier to import {DEFAULT_TIER!r}."
        )


def select_tier(
    path: Path, labels_by_tier: Mapping[str, Collection[str]], preferred_tiers: Sequence[str]
) -> str:
    """Return the first present of `preferred_tiers`, else `DEFAULT_TIER`, else the only tier."""
    if not labels_by_tier:
        raise DepthactError(f"{path} has no annotations. Annotate it, or import another file.")
    candidates = (
        [name for name in preferred_tiers if name in labels_by_tier][:1]
        or [name for name in labels_by_tier if name.lower() == DEFAULT_TIER]
        or list(labels_by_tier)
    )
    if len(candidates) > 1:
        raise TierSelectionError(path, labels_by_tier)
    return candidates[0]


def check_overlaps(records: Iterable[LabelRecord]) -> None:
    """Refuse two different labels on the same frames. All `records` describe one recording."""
    previous, previous_end = None, 0.0
    for record in sorted(records, key=lambda record: record.start or 0):
        if previous and record.label != previous.label and (record.start or 0) < previous_end:
            remedy = "Change one span so that they do not overlap."
            if previous.end is None:
                remedy = (
                    "A span without an end lasts until the recording ends, so give each an end."
                )
            raise record.make_error(
                f"{record.label!r} overlaps {previous.label!r} ({previous.location}) in "
                f"{record.path_text}, and a frame can have only one label. {remedy}"
            )
        end = math.inf if record.end is None else record.end
        if end > previous_end:
            previous, previous_end = record, end
