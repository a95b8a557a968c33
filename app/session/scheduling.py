"""The analysis thread's command queue, and the threads for slow tasks."""

import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from ...core.progress import CancellationToken, OperationCancelledError

Command = Callable[[], object]


class CommandQueue:
    """Any thread submits commands, and the analysis thread runs them in order."""

    def __init__(self) -> None:
        self._commands: SimpleQueue[Command | None] = SimpleQueue()

    def submit(self, command: Command) -> None:
        self._commands.put(command)

    def wake(self) -> None:
        """Make a blocked `run_pending` return."""
        self._commands.put(None)

    def run_pending(self, timeout_seconds: float) -> bool:
        """Wait up to `timeout_seconds`, run every queued command, and return whether any ran."""
        has_run_command = False
        while True:
            try:
                command = self._commands.get(timeout=timeout_seconds)
            except Empty:
                return has_run_command
            timeout_seconds = 0.0
            if command is not None:
                has_run_command = True
                command()


class BackgroundTasks:
    """Opens sources and loads models. Tasks handle their own errors.

    Each task has its own thread. Tasks mostly wait for a device or a lock and must not delay a
    newer request, and a pool that is large enough for that would keep its idle threads.
    """

    def __init__(self) -> None:
        self._cancellation = CancellationToken()
        self._threads: list[threading.Thread] = []
        self._lock = threading.Lock()

    def submit(self, task: Command) -> None:
        """Start `task`, unless `shutdown` has been called."""

        def run_task() -> None:
            with self._cancellation.activate(), suppress(OperationCancelledError):
                task()

        with self._lock:
            if not self._cancellation.is_cancelled:
                self._threads = [thread for thread in self._threads if thread.is_alive()]
                self._threads.append(threading.Thread(target=run_task, name="session-task"))
                self._threads[-1].start()

    def shutdown(self, timeout_seconds: float | None = None) -> bool:
        """Cancel every task at its next cancellation check. Return whether all ended in time."""
        with self._lock:
            self._cancellation.cancel()
        for thread in self._threads:
            thread.join(timeout_seconds)
        return not any(thread.is_alive() for thread in self._threads)
