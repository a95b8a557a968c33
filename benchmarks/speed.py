"""Prints every speed measurement as one Markdown table.

    python -m benchmarks.speed [--quick] [ROWS...]

Run it on an idle machine. Frames and clips are measured in CPU time on one thread, and commands in
wall time on all cores.
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks import batch_costs, frame_costs
from benchmarks.commands import PROGRAM, run_command
from benchmarks.frame_costs import Row
from depthact.core.errors import DepthactError

_HAS_DISPLAY = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
_QT_VARIABLES = {} if _HAS_DISPLAY else {"QT_QPA_PLATFORM": "offscreen"}
_TARGETS = {  # for the rows that other benchmark modules print, by prefix
    "Frames drawn": "30 fps",
    "Frames lost": "none",
    "Frames on screen": "95%",
    "Peak memory": "600 MB",
    "- memory": "500 MB, flat",
    "- threads": "flat",
    "- mean": "flat",
    "- 99th": "flat",
}


def measure_startup(quick: bool) -> Iterator[Row]:
    times = []
    for _ in range(7):
        started = time.perf_counter()
        subprocess.run([PROGRAM, "--help"], stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - started)
    yield "`depthact --help`", f"median {sorted(times)[3]:.2f} s", "0.3 s"
    with tempfile.TemporaryDirectory() as directory:
        for title, target in (("First start ever", "6 s"), ("Later start", "2 s")):
            variables = _QT_VARIABLES | {"NUMBA_CACHE_DIR": directory}
            command = sys.executable, "-m", "benchmarks.startup", time.time()
            result = run_command(*command, environment=variables)
            times_text = f"{result.output.strip()}; {result.cpu_seconds:.1f} s of CPU"
            yield f"{title} of the window", times_text, f"first analysis {target}"
        result = run_command(PROGRAM, "recognize", "sim", "--seconds", 1, environment=variables)
        yield "`recognize sim --seconds 1`", str(result), ""


def measure_window(quick: bool) -> Iterator[Row]:
    yield (
        "The window with six simulated people",
        "on a display" if _HAS_DISPLAY else "drawn off screen",
        "",
    )
    yield from _run_benchmark_module("window", "--seconds", 3 if quick else 30)


def measure_scaling(quick: bool) -> Iterator[Row]:
    return _run_benchmark_module("scaling", "--factor", 2 if quick else 10)


def measure_soak(quick: bool) -> Iterator[Row]:
    return _run_benchmark_module("soak", "--minutes", 2 if quick else 120)


ROWS: dict[str, Callable[[bool], Iterator[Row]]] = {
    "live": frame_costs.measure_live_recognition,
    "recipes": frame_costs.measure_recipes,
    "long-window": frame_costs.measure_long_window,
    "clip": frame_costs.measure_clip_features,
    "evaluate": batch_costs.measure_evaluation,
    "gestures": partial(batch_costs.measure_gesture_evaluation, "motion", "131 s"),
    "gestures-lbp": partial(batch_costs.measure_gesture_evaluation, "dmm-lbp", "167 s"),
    "teach": batch_costs.measure_teaching,
    "train": batch_costs.measure_training_scale,
    "replay": batch_costs.measure_replay,
    "window": measure_window,
    "start": measure_startup,
    "scaling": measure_scaling,
    "soak": measure_soak,
}


def _run_benchmark_module(benchmark: str, *arguments: object) -> Iterator[Row]:
    result = run_command(
        sys.executable, "-m", f"benchmarks.{benchmark}", *arguments, environment=_QT_VARIABLES
    )
    for line in result.output.partition("|---|---|\n")[2].splitlines():
        path, value = (cell.strip() for cell in line.split("|")[1:3])
        yield path, value, next((t for start, t in _TARGETS.items() if path.startswith(start)), "")


def main() -> None:
    parser = argparse.ArgumentParser(description="Print the speed table.")
    parser.add_argument("rows", nargs="*", help=f"of {', '.join(ROWS)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="use small inputs, as a smoke test")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - ROWS.keys():
        parser.error(f"unknown row {min(unknown)!r}; use {', '.join(ROWS)}")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    print("\n| Path | Result | Target |\n|---|---|---|")
    has_failed = False
    for name in arguments.rows or ROWS:
        try:
            for row in ROWS[name](arguments.quick):
                print("| {} | {} | {} |".format(*row), flush=True)
        except DepthactError as error:
            print(f"| {name} | not measured: {error} | |", flush=True)
            has_failed = True
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
