"""Starts the window, and prints when it appears and shows its first frame and analysis.

python -m benchmarks.startup LAUNCH_TIME

LAUNCH_TIME is the Unix time at which the caller started this process. `benchmarks.speed start` runs
it. It starts through the `depthact open` command.
"""

import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from depthact.app.cli.main import configure_process, main

HEARTBEAT_MS = 10


def probe_startup(launch_time: float, directory: Path) -> None:
    # Imported here, because the command too configures the process before it imports these.
    from PyQt6.QtCore import QTimer

    from depthact.app.gui import launch
    from depthact.app.gui.main_window import MainWindow

    application = launch.prepare_application()
    launch.get_preferences_path = lambda: directory / "window.json"
    stage_seconds: dict[str, float] = {}
    heartbeat_seconds: list[float] = []

    def check_progress() -> None:
        heartbeat_seconds.append(seconds := time.time() - launch_time)
        (window,) = (w for w in application.topLevelWidgets() if isinstance(w, MainWindow))
        stage_seconds.setdefault("window", seconds)
        if window.live_workspace.depth_view.pixels is not None:
            stage_seconds.setdefault("first frame", seconds)
        if window.live_workspace.map_grid.display_maps is not None:
            stage_seconds["first analysis"] = seconds
            stage_seconds["longest freeze"] = max(b - a for a, b in pairwise(heartbeat_seconds))
            print(", ".join(f"{name} {value:.1f} s" for name, value in stage_seconds.items()))
            heartbeat.stop()
            window.close()

    heartbeat = QTimer()
    heartbeat.timeout.connect(check_progress)
    heartbeat.start(HEARTBEAT_MS)
    main(["open", "sim"])


if __name__ == "__main__":
    configure_process()
    with tempfile.TemporaryDirectory() as temporary_directory:
        probe_startup(float(sys.argv[1]), Path(temporary_directory))
