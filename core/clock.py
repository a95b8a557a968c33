"""The analysis rate. A tick is 1/15 s, whatever the frame rate of the source."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

RATE_HZ = 15
_JITTER_TOLERANCE_MS = 8  # a frame that is this early still belongs to the next tick


def time_to_tick(time_ms: float) -> int:
    return int((time_ms + _JITTER_TOLERANCE_MS) * RATE_HZ // 1000)


def tick_to_time_ms(tick: int) -> int:
    return round(tick * 1000 / RATE_HZ)


def seconds_to_ticks(seconds: float) -> int:
    return round(seconds * RATE_HZ)


def select_first_per_tick(
    indices: Iterable[int], get_time_ms: Callable[[int], int]
) -> Iterator[int]:
    """Yield the first of the frame `indices` in each tick."""
    return (
        next(group) for _, group in groupby(indices, lambda index: time_to_tick(get_time_ms(index)))
    )
