"""Runs a command, and measures the time and memory of its process tree."""

import os
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from depthact.core.errors import DepthactError

PROGRAM = Path(sysconfig.get_path("scripts"), "depthact")
_SAMPLE_SECONDS = 0.1


class CommandResult(NamedTuple):
    output: str
    seconds: float
    cpu_seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{format_times(self.seconds, self.cpu_seconds)}, {self.gigabytes:.2f} GB"


def run_command(*command: object, environment: Mapping[str, str] | None = None) -> CommandResult:
    """Run `command` to completion. CPU time and memory include its worker processes."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as error_output:
        started, peak_bytes, cpu_started = time.perf_counter(), 0, _get_child_cpu_seconds()
        variables = os.environ | dict(environment or {})
        child = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=error_output, env=variables
        )
        while child.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                root = psutil.Process(child.pid)
                processes = [root, *root.children(recursive=True)]
                peak_bytes = max(
                    peak_bytes, sum(process.memory_info().rss for process in processes)
                )
                child.wait(_SAMPLE_SECONDS)
        seconds = time.perf_counter() - started
        output.seek(0)
        error_output.seek(0)
        if child.returncode:
            last_line = "".join(error_output.read().splitlines()[-1:])
            raise DepthactError(last_line or f"The exit status was {child.returncode}.")
        cpu_seconds = _get_child_cpu_seconds() - cpu_started
        return CommandResult(output.read(), seconds, cpu_seconds, peak_bytes / 1e9)


def time_call(function: Callable[[], object]) -> tuple[float, float]:
    """Return the wall and CPU seconds of a call in this process, with its worker processes."""
    started, cpu_started = time.perf_counter(), time.process_time() + _get_child_cpu_seconds()
    function()
    cpu_seconds = time.process_time() + _get_child_cpu_seconds() - cpu_started
    return time.perf_counter() - started, cpu_seconds


def format_times(seconds: float, cpu_seconds: float) -> str:
    digits = 3 if seconds < 0.1 else 2 if seconds < 1 else 1
    return f"{seconds:.{digits}f} s ({cpu_seconds:.{digits}f} s of CPU)"


def _get_child_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system
