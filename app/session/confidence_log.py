"""A compact record of a whole session's confidences, for export."""

import mmap
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...core.analysis import Analysis
from ...core.clock import seconds_to_ticks, time_to_tick

MAX_TICKS = seconds_to_ticks(4 * 3600)  # 24 MB for 24 labels


class ConfidenceLog:
    """A ring buffer with one row per tick, so replaying an interval overwrites its rows.

    One thread adds analyses, and any thread may read.
    """

    def __init__(self, label_count: int) -> None:
        fields = [("filled", "?"), ("time_ms", "i8"), ("present", "?"), ("energy", "f4")]
        row_type = np.dtype([*fields, ("confidences", "f4", (label_count,))])
        # Every source gets a new log. Unlike a mapping, a freed heap block of this size stays
        # resident. Filling commits every page now, so that memory does not grow for four hours.
        self._rows = np.frombuffer(mmap.mmap(-1, MAX_TICKS * row_type.itemsize), row_type)
        self._rows["filled"] = False
        self._row_count = 0

    def add_analysis(self, analysis: Analysis) -> None:
        row_index = time_to_tick(analysis.time_ms) % MAX_TICKS
        values = (analysis.time_ms, analysis.present, analysis.energy, analysis.confidences)
        self._rows[row_index] = (True, *values)
        self._row_count = max(self._row_count, row_index + 1)

    def covers(self, times_ms: NDArray[np.int64]) -> bool:
        """Return whether the tick of every timestamp in `times_ms` has an analysis."""
        logged_ticks = {time_to_tick(analysis.time_ms) for analysis in self.iter_analyses()}
        return logged_ticks.issuperset(map(time_to_tick, times_ms.tolist()))

    def iter_analyses(self) -> Iterator[Analysis]:
        """Iterate over the analyses in time order, without their events and advice."""
        rows = self._rows[: self._row_count]
        rows = rows[rows["filled"]]
        return (
            Analysis(int(time_ms), bool(present), float(energy), confidences, None, (), None)
            for _, time_ms, present, energy, confidences in rows[np.argsort(rows["time_ms"])]
        )
