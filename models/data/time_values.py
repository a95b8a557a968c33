"""Parsing the time values of label tables, such as `62.5`, `62,5`, `62.5 s` and `1:02.5`."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable

SECONDS_PER_UNIT = {"s": 1.0, "ms": 0.001, "min": 60.0}

_UNIT_SUFFIX_PATTERN = re.compile(r"\s*(?:(?P<ms>ms|msec)|(?P<min>min)|(?P<s>s|secs?|seconds?))$")
_CLOCK_PATTERN = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)")
_DECIMAL_PATTERN = re.compile(r"\+?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?")
# A comma or full stop is certainly a thousands separator only if the other one follows it.
_GROUPED_PATTERN = re.compile(
    r"[1-9]\d{0,2}([,. '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+|(?<=[ ']...))"
)
_AMBIGUOUS_PATTERN = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")


def parse_seconds(cell: str, unit: str = "s", decimal_marks: Collection[str] = ".,") -> float:
    """Convert `cell` to seconds. `unit` applies to a number that has no unit of its own.

    The separator in a value such as `1,250` must be one of `decimal_marks`. The text of a
    `ValueError` completes the sentence "the start ...".
    """
    text = unicodedata.normalize("NFKC", cell).lower()
    if (suffix := _UNIT_SUFFIX_PATTERN.search(text)) and suffix.lastgroup:
        text, unit = text[: suffix.start()], suffix.lastgroup
    if (ambiguous := _AMBIGUOUS_PATTERN.fullmatch(text)) and ambiguous[1] not in decimal_marks:
        raise ValueError(
            f"{cell!r} could be {text.replace(',', '.')} or {text.replace(ambiguous[1], '')} "
            f"{unit}. Write times without a thousands separator."
        )
    if grouped := _GROUPED_PATTERN.fullmatch(text):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    total_seconds = math.inf
    if clock := _CLOCK_PATTERN.fullmatch(text):
        hours, minutes, seconds = map(float, clock.groups("0"))
        total_seconds = 3600 * hours + 60 * minutes + seconds
    elif _DECIMAL_PATTERN.fullmatch(text):
        total_seconds = float(text) / 1000 if unit == "ms" else float(text) * SECONDS_PER_UNIT[unit]
    if total_seconds == math.inf:
        raise ValueError(
            f"is {cell!r}, which is not a time. Give seconds from the recording's first frame, "
            "such as 62.5 or 1:02.5."
        )
    return total_seconds


def is_time_value(cell: str) -> bool:
    try:
        parse_seconds(cell)
    except ValueError:
        return False
    return True


def find_decimal_marks(cells: Iterable[str]) -> set[str]:
    """Return the decimal separators that the unambiguous values among `cells` use."""
    unambiguous_cells = (cell for cell in cells if not _AMBIGUOUS_PATTERN.fullmatch(cell))
    return {match[1] for cell in unambiguous_cells if (match := re.search(r"([.,])\d+$", cell))}
