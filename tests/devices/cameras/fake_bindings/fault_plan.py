"""The fault that a fake binding injects on each connection, and a log of the calls it received."""

import ctypes
import os
import signal
import sys
from pathlib import Path

DIRECTORY = Path(os.environ["FAKE_BINDING_DIRECTORY"])


def record_call(description):
    with (DIRECTORY / "calls").open("a") as file:
        print(description, file=file)


def pop_fault():
    """Return the next fault. The last one in the plan repeats indefinitely."""
    first, *remaining = (DIRECTORY / "faults").read_text().split()
    (DIRECTORY / "faults").write_text(" ".join(remaining or [first]))
    return first


def inject_native_failure(fault):
    if fault == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == "hang":
        ctypes.PyDLL(None).sleep(60)  # holds the GIL


def print_log(line):
    print(line, file=sys.stdout, flush=True)
