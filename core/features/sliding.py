"""Sliding sums of arrays, at a cost that is independent of the window length.

Evaluation is lazy: `push` only queues an array, so a map that is never requested costs nothing.
"""

from collections import deque

import numpy as np
from numpy.typing import NDArray


class RunningSum:
    """Gives the sum of any interval within the last `length` arrays by one subtraction.

    The prefix sums are unsigned integers, so their differences remain exact after overflow.
    """

    def __init__(self, shape: tuple[int, ...], length: int) -> None:
        self.count = 0
        self._totals = deque([np.zeros(shape, np.uint32)], maxlen=length + 1)
        self._pending: deque[NDArray[np.unsignedinteger] | None] = deque(maxlen=length)

    def push(self, values: NDArray[np.unsignedinteger] | None) -> None:
        """Append an array. None is equivalent to an array of zeros."""
        self._pending.append(values)
        self.count += 1

    def sum_interval(self, start: int, end: int) -> NDArray[np.uint32]:
        """Return the sum of the arrays with indices from `start` to `end`, exclusive."""
        while self._pending:
            last, values = self._totals[-1], self._pending.popleft()
            self._totals.append(last if values is None else np.add(last, values, dtype=np.uint32))
        return self._totals[end - self.count - 1] - self._totals[start - self.count - 1]
