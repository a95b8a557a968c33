"""A background thread that reports a source's errors and closes it on a termination signal."""

import select
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..termination import get_termination_signals
from .console import discard_output, print_message

if TYPE_CHECKING:
    from ...devices.source import Source

_POLL_INTERVAL_SECONDS = 0.1


@dataclass
class MonitorState:
    """`signal_number` is the termination signal that was received, if any."""

    signal_number: int | None = None
    is_stdout_closed: bool = False


@contextmanager
def monitor_source(
    source: "Source",
    timeout_seconds: float | None = None,
    *,
    stop_on_closed_stdout: bool = False,
    get_warning: Callable[[], str | None] = lambda: None,
    on_poll: Callable[[str | None], None] = lambda error_message: None,
) -> Iterator[MonitorState]:
    """Print the errors of `source`, and close it on Ctrl-C so that the command ends normally.

    `source` is also closed if it is disconnected after `timeout_seconds`. A second Ctrl-C raises
    `KeyboardInterrupt` at once. Each distinct result of `get_warning` is printed once. `on_poll`
    receives the source's current error message, or None, several times a second.
    """
    state, stop_event = MonitorState(), threading.Event()

    def handle_signal(signal_number: int, _: object) -> None:
        if state.signal_number and signal_number == signal.SIGINT:
            raise KeyboardInterrupt
        state.signal_number = signal_number

    def poll_source() -> None:
        last_error: str | None = None
        start_time, printed_warnings = time.monotonic(), set()
        while not stop_event.wait(_POLL_INTERVAL_SECONDS):
            elapsed_seconds = time.monotonic() - start_time
            is_overdue = timeout_seconds is not None and elapsed_seconds > timeout_seconds
            state.is_stdout_closed = stop_on_closed_stdout and _is_stdout_closed()
            if state.signal_number or (last_error and is_overdue) or state.is_stdout_closed:
                source.close()
                return
            if (error_message := source.error_message) != last_error:
                print_message(error_message or f"{source.name} has reconnected.")
                last_error = error_message
            on_poll(error_message)
            if (warning := get_warning()) and warning not in printed_warnings:
                print_message(warning)
                printed_warnings.add(warning)

    if source.warning:
        print_message(source.warning)
    thread = threading.Thread(target=poll_source, name="source-monitor", daemon=True)
    previous_handlers = {
        number: signal.signal(number, handle_signal) for number in get_termination_signals()
    }
    thread.start()
    try:
        yield state
    except BrokenPipeError:
        discard_output(sys.stdout)
    finally:
        stop_event.set()
        thread.join()
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)


def _is_stdout_closed() -> bool:
    """Return whether the reader has closed the pipe. Windows reports that only on a write."""
    if sys.platform != "win32":
        with suppress(OSError, TypeError):  # standard output may have no file descriptor
            poll = select.poll()
            poll.register(sys.stdout, select.POLLERR | select.POLLHUP)
            return any(flags & (select.POLLERR | select.POLLHUP) for _, flags in poll.poll(0))
    return False
