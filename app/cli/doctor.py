"""The `depthact doctor` command."""

import os
import re
import subprocess
import sys
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

from ... import devices
from . import options as o
from .console import print_json

if TYPE_CHECKING:
    from ...devices.diagnostics import DiagnosticResult

# This runs in a child process, because Qt aborts a process in which it cannot start.
_QT_PROBE = "from PyQt6.QtWidgets import QApplication; print(QApplication([]).platformName())"
_QT_TIMEOUT_SECONDS = 30


def doctor(as_json: o.Json = False) -> None:
    """Check camera drivers, devices and permissions, and the display."""
    results = [*devices.diagnostics.diagnose_cameras(), _diagnose_display()]
    if as_json:
        print_json({"findings": [asdict(result) for result in results]})
        return
    for result in results:
        print(f"{'ok' if result.ok else 'NO'}  {result.topic}: {result.message}")
        if result.remedy:
            print(f"    {result.remedy}")
    print("The simulator and files need no camera, and only the window needs a display.")


def _diagnose_display() -> "DiagnosticResult":
    create_result = partial(devices.diagnostics.DiagnosticResult, "Display")
    try:
        probe = subprocess.run(
            [sys.executable, "-P", "-c", _QT_PROBE],
            capture_output=True,
            errors="replace",
            timeout=_QT_TIMEOUT_SECONDS,
            env={**os.environ, "QT_DEBUG_PLUGINS": "1"},  # makes Qt name a missing library
        )
    except subprocess.TimeoutExpired:
        return create_result(False, "The display does not respond.", "Check the DISPLAY variable.")
    if probe.returncode == 0:
        return create_result(True, f"Qt starts with the platform {probe.stdout.strip()!r}.")
    if missing_library := re.search(r"([\w.+-]+): cannot open shared object file", probe.stderr):
        remedy = "Install the system package that provides it. On Debian, scripts/run does this."
        return create_result(False, f"Qt needs the library {missing_library[1]}.", remedy)
    remedy = "Run this on a desktop, or over `ssh -X`, and check DISPLAY and QT_QPA_PLATFORM."
    return create_result(False, "Qt cannot connect to a display.", remedy)
