"""Console output. Results go to standard output, and everything else to standard error."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TextIO

from ... import models
from ...core.progress import ProgressCallback

EXIT_FAILURE = 1
EXIT_BAD_INPUT = 2
EXIT_SIGNAL_BASE = 128  # shells add the signal's number to this


def print_json(fields: Mapping[str, object]) -> None:
    print(json.dumps(fields), flush=True)


def print_table(rows: Iterable[tuple[str, object]]) -> None:
    """Print headings and their values in two aligned columns."""
    rows = list(rows)
    width = max(len(heading) for heading, _ in rows)
    for heading, value in rows:
        print(f"{heading:{width}}  {value}")


def print_message(message: str) -> None:
    """Print to standard error. A closed stream does not stop the command."""
    try:
        print(message, file=sys.stderr, flush=True)
    except OSError:
        discard_output(sys.stderr)


def print_error(error: object) -> None:
    print_message(f"depthact: {error}")


def discard_output(stream: TextIO) -> None:
    """Redirect `stream` to the null device, so that Python's flush at exit cannot fail."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def show_progress() -> Iterator[ProgressCallback]:
    """Yield a callback that draws a bar per stage, or prints its name if there is no terminal."""
    from rich.console import Console
    from rich.progress import Progress, TaskID

    console = Console(stderr=True)
    tasks: dict[str, TaskID] = {}
    with Progress(
        console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bars:

        def update_bar(stage: str, completed_count: int, total_count: int) -> None:
            if not total_count:
                return
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
                if not console.is_terminal:
                    print_message(f"{stage}...")
            if not completed_count:
                bars.reset(tasks[stage])
            bars.update(tasks[stage], completed=completed_count, total=total_count)

        yield update_bar


@contextmanager
def run_parallel_job() -> Iterator[ProgressCallback]:
    """Show progress, and stop all workers at the end, so that Ctrl-C exits promptly."""
    try:
        with show_progress() as progress:
            yield progress
    finally:
        models.executor.shutdown_executors()
