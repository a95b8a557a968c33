"""Recognising which column of a label table holds which field."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from itertools import pairwise

from ...core.errors import DepthactError
from .csv_reader import Table
from .time_values import is_time_value, parse_seconds

# The accepted headings of each text field, in order of preference and without spaces.
_TEXT_HEADINGS = {
    "path": (
        "path", "file", "filename", "filepath", "clip", "recording", "video", "videofile",
        "videopath", "videoname", "videoid", "mediafile", "mediafilepath", "mediafilename", "media",
    ),
    "label": (
        "label", "action", "class", "gesture", "behavior", "behaviour", "activity", "annotation",
        "labels", "actions", "gestures", "labelname", "actionname", "classname", "trialtype",
    ),
    "subject": (
        "subject", "subjectid", "participant", "participantid", "person", "personid", "performer",
        "actor", "subjectname", "participantname",
    ),
    "note": ("note", "notes", "comment", "comments"),
}  # fmt: skip
# A time heading is one of these words, in order of preference, plus any unit and filler words.
_TIME_WORDS = {
    "start": ("start", "begin", "onset", "beginning", "tstart", "tbegin", "tmin", "xmin"),
    "end": ("end", "stop", "offset", "finish", "tend", "tstop", "tmax", "xmax"),
    "duration": ("duration", "dur"),
}
_FILLER_WORDS = {"t", "time", "timestamp", "ts", "in", "at", "temporal", "segment", "span", "event"}
_UNIT_WORDS = {
    "s": {"s", "sec", "secs", "second", "seconds", "ss", "mm", "hh", "fff"},
    "ms": {"ms", "msec", "msecs", "millis", "millisecond", "milliseconds"},
    "min": {"min", "mins", "minute", "minutes"},
}
_BOUNDARY_PATTERN = re.compile(r"start|begin|onset|offset|stop|\bend|finish")
_TIME_HINT_WORDS = {"t", "t0", "t1", "t2", "time", "timestamp", "frame", "from", "to", "in", "out"}
# Numeric columns that describe a clip or a person, and so are not possible span boundaries.
_METADATA_WORDS = {
    "age", "camera", "confidence", "count", "distance", "fold", "fps", "frames", "height", "id",
    "index", "length", "rating", "rep", "repetition", "score", "session", "size", "take", "trial",
    "weight", "width", "year",
}  # fmt: skip
_SAMPLE_ROW_COUNT = 5


@dataclass(frozen=True)
class ColumnMapping:
    """The zero-based column index of each field, or None if the table lacks the field.

    `time_unit` is a key of `SECONDS_PER_UNIT`, or None to take each unit from its heading.
    """

    path: int | None = None
    label: int | None = None
    subject: int | None = None
    start: int | None = None
    end: int | None = None
    duration: int | None = None
    note: int | None = None
    time_unit: str | None = None

    def get_indices(self) -> list[int]:
        values = (getattr(self, field.name) for field in fields(self))
        return [value for value in values if isinstance(value, int)]


class ColumnMappingError(DepthactError):
    """The table's columns are ambiguous. Read it again with an explicit `ColumnMapping`.

    `suggested_mapping` holds the columns that were recognised, and `sample_rows` the first rows.
    """

    def __init__(self, table: Table, suggested_mapping: ColumnMapping, problem: str) -> None:
        self.path = table.path
        self.headings = list(table.headings)
        self.sample_rows = [row.cells for row in table.rows[:_SAMPLE_ROW_COUNT]]
        self.suggested_mapping = suggested_mapping
        listed_headings = ", ".join(repr(heading[:40]) for heading in self.headings[:30])
        super().__init__(
            f"{table.path} {problem}. Its columns are {listed_headings}. Use the headings path and "
            "label, and optionally subject, start and end (in seconds)."
        )


def match_headings(headings: Sequence[str]) -> ColumnMapping:
    """Map each field to its best column. Equally good columns resolve to the leftmost."""
    ranked_matches = sorted(
        (match[1], column_index, match[0])
        for column_index, heading in enumerate(headings)
        if (match := _match_heading(heading))
    )
    indices = {field: column_index for _, column_index, field in reversed(ranked_matches)}
    return ColumnMapping(**indices, time_unit=None)


def find_unrecognised_columns(headings: Sequence[str]) -> list[int]:
    return [index for index, heading in enumerate(headings) if not _match_heading(heading)]


def get_time_unit(heading: str) -> str:
    """Return the unit that `heading` names, or "s". ELAN's `ss.msec` means seconds."""
    words = set(split_heading(heading))
    return next((unit for unit, unit_words in _UNIT_WORDS.items() if words & unit_words), "s")


def check_mapping(table: Table, mapping: ColumnMapping) -> None:
    """Refuse an automatic `mapping` under which a label or a time could be lost."""
    if mapping.label is None:
        raise ColumnMappingError(table, mapping, "has no recognised label column")
    split_headings = [split_heading(heading) for heading in table.headings]
    for column_index in mapping.get_indices():
        if split_headings.count(split_headings[column_index]) > 1:
            problem = f"has two columns called {table.headings[column_index]!r}"
            raise ColumnMappingError(table, mapping, problem)
    if mapping.start is not None and (mapping.end, mapping.duration) != (None, None):
        return
    if time_columns := _find_possible_time_columns(table, mapping):
        names = " and ".join(repr(table.headings[index]) for index in time_columns)
        raise ColumnMappingError(
            table, mapping, f"may hold times in {names}, but their meaning or unit is not known"
        )


@lru_cache(maxsize=1024)
def split_heading(heading: str) -> tuple[str, ...]:
    """Split `startTime`, `start_time`, `starttime` and `Start Time` into the same words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", heading)).lower()
    spaced = re.sub(r"\b(start|begin|end|stop)(?=time|sec|ms|frame)", r"\1 ", spaced)
    return tuple(re.findall(r"[^\W_]+", spaced))


def _match_heading(heading: str) -> tuple[str, int] | None:
    """Return the field that `heading` names and its rank, where 0 is the best."""
    words = split_heading(heading)
    name = "".join(word for word in words if word != "s")
    for field, names in _TEXT_HEADINGS.items():
        if name in names:
            return field, names.index(name)
    if words[:2] == ("time", "offset"):  # BORIS's clock offset, which is not the end of a span
        return None
    key_words = set(words).difference(_FILLER_WORDS, *_UNIT_WORDS.values())
    for field, names in _TIME_WORDS.items():
        if len(key_words) == 1 and key_words <= set(names):
            return field, names.index(key_words.pop())
    return None


def _find_possible_time_columns(table: Table, mapping: ColumnMapping) -> list[int]:
    """Return the unrecognised columns whose heading or values suggest span boundaries."""
    possible_columns = set()
    numeric_columns = []
    has_start = mapping.start is not None
    for column_index in find_unrecognised_columns(table.headings):
        words = split_heading(table.headings[column_index])
        cells = [cell for cell in table.get_column(column_index) if re.search(r"\d", cell)]
        if not cells:
            continue
        if _BOUNDARY_PATTERN.search(" ".join(words)) and "date" not in words:
            possible_columns.add(column_index)
        elif all(
            re.fullmatch(r"[\d.,:]+\s*(s|ms)?\s*(-|\u2013|to)\s*[\d.,:]+\s*(s|ms)?", c)
            for c in cells
        ):
            possible_columns.add(column_index)  # both boundaries in one cell, such as "2.0-3.7"
        elif all(map(is_time_value, cells)):
            is_metadata = not _METADATA_WORDS.isdisjoint(words)
            has_hint = not _TIME_HINT_WORDS.isdisjoint(words) or (has_start and "length" in words)
            if has_hint or not (is_metadata or all(map(str.isdigit, cells))):
                possible_columns.add(column_index)
            elif not is_metadata:
                numeric_columns.append(column_index)
    if has_start:  # any number could be the missing end
        possible_columns.update(numeric_columns)
    for first_index, second_index in pairwise(numeric_columns):
        cell_pairs = zip(table.get_column(first_index), table.get_column(second_index), strict=True)
        time_pairs = (pair for pair in cell_pairs if all(map(is_time_value, pair)))
        if all(parse_seconds(first) < parse_seconds(second) for first, second in time_pairs):
            possible_columns |= {first_index, second_index}
    return sorted(possible_columns)
