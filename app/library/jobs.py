"""A cancellable unit of background work that records its progress and outcome."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from ...core.progress import CancellationToken, OperationCancelledError, ProgressCallback

ResultT = TypeVar("ResultT")


class Job(Generic[ResultT]):
    """Calls `work` with a progress callback, which raises once the job is cancelled.

    When `finished` is set, the job has a `result`, an `error`, or neither if it was cancelled.
    """

    def __init__(self, work: Callable[[ProgressCallback], ResultT]) -> None:
        self.stage, self.fraction_done = "", 0.0
        self.result: ResultT | None = None
        self.error: Exception | None = None
        self.finished = threading.Event()
        self._work, self._token = work, CancellationToken()

    @property
    def cancelled(self) -> bool:
        return self._token.is_cancelled

    def run(self) -> None:
        try:
            with self._token.activate():
                self.result = self._work(self._record_progress)
        except OperationCancelledError:
            pass
        except Exception as error:  # the job's owner reports it
            self.error = error
        self.finished.set()

    def cancel(self) -> None:
        self._token.cancel()

    def _record_progress(self, stage: str, completed_count: int, total_count: int) -> None:
        self._token.raise_if_cancelled()
        self.stage, self.fraction_done = stage, completed_count / max(total_count, 1)
