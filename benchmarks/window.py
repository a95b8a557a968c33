"""Measures the window's frame rate and latency while it records six people.

xvfb-run -s "-screen 0 1280x720x24" python -m benchmarks.window
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil
from PyQt6.QtCore import QEventLoop, QTimer

from benchmarks.scenes.frames import ACTIONS, SEED
from benchmarks.scenes.scenarios import create_group
from depthact.app.cli.main import configure_process
from depthact.app.gui import launch
from depthact.app.gui.library.controller import LibraryController
from depthact.app.gui.main_window import MainWindow
from depthact.app.gui.preferences import Preferences
from depthact.app.session import Session, Snapshot, SourceRequest
from depthact.core.frame import Frame
from depthact.devices.factory import open_source
from depthact.devices.source import Source

MAX_LATENCY_SECONDS = 0.05
RENDERED_FRAME_COUNT = 180
PERSON_COUNT = 6
TIMEOUT_MS = 300_000


class SimulatedCamera(Source):
    """Six simulated people as a paced live source, played alternately forwards and backwards.

    Rendering them takes longer than a frame lasts, so it is done in advance. The frames are read
    from a file, which substitutes for a driver's pipe and keeps them out of the measured memory.
    """

    name, fps, live, has_colour, simulated = "Simulator", 30.0, True, True, True

    def __init__(self, path: Path) -> None:
        scripts = [[0.5, *(2 * ACTIONS)[index:]] for index in range(PERSON_COUNT)]
        simulator = create_group(SEED, scripts, room_seed=SEED, colour=True)
        self.camera, self._path, self._is_closed = simulator.camera, path, False
        self._offsets = []
        with path.open("wb") as file:
            for frame in islice(simulator.frames(), RENDERED_FRAME_COUNT):
                self._offsets.append(file.tell())
                np.save(file, frame.depth_mm)
                np.save(file, np.asarray(frame.colour))

    def frames(self, start: int = 0) -> Iterator[Frame]:
        started = time.monotonic()
        with self._path.open("rb") as file:
            for index, offset in enumerate(cycle(self._offsets + self._offsets[-2:0:-1])):
                time.sleep(max(0.0, started + index / self.fps - time.monotonic()))
                if self._is_closed:
                    return
                file.seek(offset)
                depth_mm, colour = np.load(file), np.load(file)
                yield Frame(depth_mm, round(1000 * index / self.fps), self.camera, colour)

    def close(self) -> None:
        self._is_closed = True


def show_window(session: Session, preferences: Preferences) -> MainWindow:
    window = MainWindow(session, preferences)
    LibraryController(window)
    window.show()
    return window


def run_until(window: MainWindow, condition: Callable[[Snapshot], bool]) -> None:
    """Run the event loop until `condition` holds. Exit on an error notice or a timeout."""
    loop = QEventLoop()
    bridge = window.bridge
    snapshot_connection = bridge.snapshot_changed.connect(
        lambda snapshot: condition(snapshot) and loop.exit(0)
    )
    notice_connection = bridge.notice_posted.connect(
        lambda notice: notice.kind == "problem" and loop.exit(1)
    )
    timeout_timer = QTimer()
    timeout_timer.timeout.connect(lambda: loop.exit(2))
    timeout_timer.start(TIMEOUT_MS)
    if status := loop.exec():
        timeout_message = f"The condition did not hold within {TIMEOUT_MS} ms."
        sys.exit(timeout_message if status == 2 else window.banner.text_label.text())
    timeout_timer.stop()
    bridge.snapshot_changed.disconnect(snapshot_connection)
    bridge.notice_posted.disconnect(notice_connection)


def measure_recording(model: str, seconds: float, directory: Path) -> dict[str, str]:
    application = launch.prepare_application()
    camera = SimulatedCamera(directory / "frames")
    session = Session(open_source=lambda _: camera)
    window = show_window(session, Preferences(recordings=directory))
    window.model_picker.select_model(model)
    run_until(window, lambda snapshot: bool(snapshot.model_states))
    window.source_picker.open(SourceRequest("sim"))
    run_until(window, lambda snapshot: snapshot.time_seconds > 3)
    window.record_button.click()
    run_until(window, lambda snapshot: snapshot.recording is not None)

    latencies: list[float] = []
    window.live_workspace.depth_view.frame_painted.connect(latencies.append)
    first, started, cpu_started = window.bridge.snapshot, time.monotonic(), time.process_time()
    process, memory_bytes, people_counts = psutil.Process(), [], []

    def sample_snapshot(snapshot: Snapshot) -> bool:
        memory_bytes.append(process.memory_info().rss)
        people_counts.append(len(snapshot.analysis.people) if snapshot.analysis else 0)
        return snapshot.time_seconds >= first.time_seconds + seconds

    run_until(window, sample_snapshot)
    last, elapsed_seconds = window.bridge.snapshot, time.monotonic() - started
    cores = (time.process_time() - cpu_started) / elapsed_seconds
    window.close()
    session.close()
    application.processEvents()

    with open_source(next(directory.glob("*.mkv"))) as recording:
        assert recording.times_ms is not None
        gaps = np.rint(np.diff(recording.times_ms) * SimulatedCamera.fps / 1000)
    delivered_count = round((last.time_seconds - first.time_seconds) * SimulatedCamera.fps)
    timely_count = np.count_nonzero(np.array(latencies) <= MAX_LATENCY_SECONDS)
    median, p95 = 1000 * np.percentile(latencies, (50, 95))
    return {
        "Frames drawn while recording": f"{len(latencies) / elapsed_seconds:.1f} fps",
        "Frames lost by the recording": f"{int((gaps - 1).sum())} of {len(gaps) + 1}",
        "Frames skipped by the analysis": f"{last.dropped_count - first.dropped_count}",
        "Frames on screen within 50 ms": f"{timely_count / delivered_count:.1%}",
        "Latency, median and 95th percentile": f"{median:.0f} ms, {p95:.0f} ms",
        "People tracked, mean": f"{np.mean(people_counts):.1f}",
        "Peak memory": f"{max(memory_bytes) / 1e6:.0f} MB",
        "CPU load": f"{cores:.2f} cores",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="everyday")
    parser.add_argument("--seconds", type=float, default=30)
    arguments = parser.parse_args()
    configure_process()
    with tempfile.TemporaryDirectory() as name:
        rows = measure_recording(arguments.model, arguments.seconds, Path(name))
    print("| Measure | Result |\n|---|---|")
    for measure, result in rows.items():
        print(f"| {measure} | {result} |")


if __name__ == "__main__":
    main()
