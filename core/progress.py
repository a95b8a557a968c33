"""Progress reporting and cooperative cancellation of long operations."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

ProgressCallback = Callable[[str, int, int], None]
"""Called with (stage name, completed count, total count). It may raise to cancel the operation."""


class OperationCancelledError(Exception):
    """Raised inside an operation that was cancelled. It is not a failure to report."""


def ignore_progress(stage: str, completed_count: int, total_count: int) -> None:
    """The default `ProgressCallback`."""


class CancellationToken:
    """A flag that any thread may set, and that the running operation polls."""

    def __init__(self) -> None:
        self.is_cancelled = False

    def cancel(self) -> None:
        self.is_cancelled = True

    def raise_if_cancelled(self) -> None:
        if self.is_cancelled:
            raise OperationCancelledError

    @contextmanager
    def activate(self) -> Iterator[None]:
        """Make `check_cancelled` poll this token, besides any that are already active."""
        previous = _active_tokens.set((*_active_tokens.get(), self))
        try:
            yield
        finally:
            _active_tokens.reset(previous)


_active_tokens: ContextVar[tuple[CancellationToken, ...]] = ContextVar("tokens", default=())


def check_cancelled() -> None:
    """Raise `OperationCancelledError` if a token that is active in this context was cancelled."""
    for token in _active_tokens.get():
        token.raise_if_cancelled()
