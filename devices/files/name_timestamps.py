"""Timestamps that capture scripts encode in the file names of frames."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from ..timing import convert_clock_to_ms

# As strftime writes it, with any separators: 2024-01-31_12-30-45.123 or 20240131123045123456.
_DATE_TIME = re.compile(r"(?<!\d)(20\d\d)" + r"\D?(\d\d)" * 5 + r"\D?(\d{1,9})(?!\d)")
# Only Unix seconds may be separated from their fraction by something other than a point.
_NUMBER = re.compile(r"(\d{1,20})(?:(?:\.|(?<=\d{10})[_-])(\d{1,20}))?")
# Smaller integer steps could be the numbers of subsampled frames.
_MIN_MILLISECOND_STEP, _MIN_MICROSECOND_STEP = 15, 3000

_Number = tuple[int, str]  # the integer part, and the digits after the separator


def parse_name_timestamps(stems: Sequence[str]) -> NDArray[np.float64] | None:
    """Return the time in milliseconds of each file stem, or None if the stems are not times."""
    columns = zip(*(_parse_numbers(stem) for stem in stems), strict=False)
    for numbers in columns:
        values = _combine_parts(numbers)
        if values is not None and not _is_counter(values):
            order = np.argsort(values, kind="stable")
            if (clock_ms := convert_clock_to_ms(values[order])) is not None:
                return clock_ms[np.argsort(order)]
    return None


def _parse_numbers(stem: str) -> list[_Number]:
    if match := _DATE_TIME.search(stem):
        *fields, fraction = match.groups()
        try:
            moment = datetime.strptime("".join(fields), "%Y%m%d%H%M%S").replace(tzinfo=UTC)
        except ValueError:
            pass
        else:
            remainder = _parse_numbers(f"{stem[: match.start()]} {stem[match.end() :]}")
            return [(int(moment.timestamp()), fraction), *remainder]
    return [(int(whole), fraction) for whole, fraction in _NUMBER.findall(stem)]


def _combine_parts(numbers: Sequence[_Number]) -> NDArray[np.float64] | None:
    """Return the values of `numbers`, or None if they are a constant followed by a counter.

    In `12.5`, the digits are a decimal fraction if `str(time.time())` wrote them, but 5 ns if
    `f"{seconds}.{nanoseconds}"` did. The interpretation with the more regular steps is chosen.
    """
    wholes = np.array([whole for whole, _ in numbers], float)
    fractions = [fraction for _, fraction in numbers]
    counts = np.array([int(fraction or 0) for fraction in fractions], float)
    if np.ptp(wholes) == 0 and (len(counts) < 2 or np.median(np.diff(np.sort(counts))) <= 1):
        return None
    decimals = wholes + [float(f"0.{fraction}") for fraction in fractions]
    lengths = set(map(len, fractions))
    is_padded = any(len(fraction) > 1 and fraction[0] == "0" for fraction in fractions)
    if is_padded or len(lengths) == 1:
        return decimals
    unpadded = wholes + counts / 10 ** (3 * -(-max(lengths) // 3))
    return min(decimals, unpadded, key=_measure_irregularity)


def _measure_irregularity(values: NDArray[np.float64]) -> float:
    steps = np.diff(np.sort(values))
    return float(abs(steps - np.median(steps)).mean() / max(steps.mean(), 1e-12))


def _is_counter(values: NDArray[np.float64]) -> bool:
    """Whether `values` could be frame numbers, possibly with a constant stride."""
    steps = np.diff(np.sort(values))
    if (values % 1).any() or values.min() >= 1e12 or np.median(steps) >= _MIN_MICROSECOND_STEP:
        return False
    has_stride = np.gcd.reduce(steps.astype(np.int64)) > 1
    return bool(has_stride or np.median(steps) < _MIN_MILLISECOND_STEP)
