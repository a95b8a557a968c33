"""Soak test: a simulated day of an installation, played at maximum speed.

    xvfb-run -s "-screen 0 1280x720x24" python -m benchmarks.soak [--seconds-per-hour 3600]

Groups of one to three simulated visitors come and go in presentation mode, with OSC to a loopback
socket and an event log. The camera is unplugged at the end of each hour, and after every second
hour the source is reopened. `--seconds-per-hour` plays only the start of each hour. Finally the
source is switched `--switches` times.
"""

import argparse
import socket
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from benchmarks.scenes.frames import SEED, downsample_frames
from benchmarks.window import run_until, show_window
from depthact.app.gui import launch
from depthact.app.gui.installation_controller import InstallationController
from depthact.app.gui.main_window import MainWindow
from depthact.app.gui.preferences import Preferences
from depthact.app.installation.config import Config
from depthact.app.session import Session
from depthact.core.frame import Frame
from depthact.devices.sim import Actor, Person, Simulator, Step
from depthact.devices.source import Source

VISIT_SECONDS = 10
FPS = 15
_VISITORS = (
    (Person(x_m=0.0, distance_m=3.2), "squat"),
    (Person(x_m=-1.0, distance_m=3.3, stature_m=1.6), "wave"),
    (Person(x_m=1.0, distance_m=3.4, stature_m=1.4), "clap"),
)
_ROW_COUNT = 4  # of the report, after the first hour


def render_visit(group_size: int) -> list[Frame]:
    """Render an empty room in which a group appears, acts and disappears."""
    first, *others = (
        Actor(person, [Step("empty", 1.5), 1.0, Step(label, repetitions=2), 1.0, "empty"])
        for person, label in _VISITORS[:group_size]
    )
    simulator = Simulator(
        SEED, colour=False, person=first.person, script=first.script, others=others
    )
    frames = islice(simulator.read_analysis_frames(), VISIT_SECONDS * FPS)
    return [small_frame for frame in frames for small_frame in downsample_frames([frame])]


class HourStats(NamedTuple):
    """`costs_ms` is the analysis thread's processor time for each frame."""

    megabytes: float
    thread_count: int
    costs_ms: list[float]


class Day:
    """Supplies the frames of each hour, and measures the process at the end of each."""

    def __init__(self, visits_per_hour: int) -> None:
        visits = [render_visit(size) for size in range(1, len(_VISITORS) + 1)]
        self.camera = visits[0][0].camera
        self.hours: list[HourStats] = []
        self._visits, self._visits_per_hour = cycle(visits), visits_per_hour
        self._input_bytes = sum(frame.depth_mm.nbytes for visit in visits for frame in visit)

    def measure_process(self) -> tuple[float, int]:
        """Return the resident megabytes without the rendered visits, and the thread count."""
        process = psutil.Process()
        return (process.memory_info().rss - self._input_bytes) / 1e6, process.num_threads()

    def read_hour(self, start_ms: int) -> Iterator[Frame]:
        """Yield newly allocated frames, as a camera does."""
        costs_ms = []
        for index, visit in enumerate(islice(self._visits, self._visits_per_hour)):
            for frame in visit:
                time_ms = start_ms + 1000 * VISIT_SECONDS * index + frame.time_ms
                start_time = time.thread_time()
                yield Frame(frame.depth_mm.copy(), time_ms, self.camera)
                costs_ms.append(1000 * (time.thread_time() - start_time))
        self.hours.append(HourStats(*self.measure_process(), costs_ms))


class UnreliableCamera(Source):
    """Reports a disconnection after each hour, and ends after `hour_count` hours.

    It is not `live`, so that no frame is skipped at maximum speed.
    """

    name, fps = "Simulated visitors", float(FPS)

    def __init__(self, day: Day, hour_count: int) -> None:
        self._day, self._hour_count, self.camera = day, hour_count, day.camera

    def frames(self, start: int = 0) -> Iterator[Frame]:
        for hour_index in range(self._hour_count):
            # The extra seconds are the disconnection, which resets the tracker.
            for frame in self._day.read_hour(hour_index * 3_605_000):
                yield frame
                self.error_message = None
            self.error_message = "The camera was unplugged."


def play_source(window: MainWindow) -> None:
    """Open the source again, and wait until it has ended."""
    previous_source = window.bridge.snapshot.source
    window.source_picker.reopen()
    run_until(window, lambda snapshot: snapshot.ended and snapshot.source is not previous_source)


def format_row(name: str, hours: list[HourStats]) -> str:
    costs_ms = np.concatenate([hour.costs_ms for hour in hours])
    timing = f"{costs_ms.mean():.1f} and {np.percentile(costs_ms, 99):.1f} ms"
    return f"| {name} | {hours[-1].megabytes:.0f} MB | {hours[-1].thread_count} | {timing} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, default=24)
    parser.add_argument("--seconds-per-hour", type=int, default=3600)
    parser.add_argument("--switches", type=int, default=29)
    arguments = parser.parse_args()
    application = launch.prepare_application()
    day = Day(max(arguments.seconds_per_hour // VISIT_SECONDS, 1))

    def open_camera(_: object) -> Source:
        return UnreliableCamera(day, min(arguments.hours - len(day.hours), 2))

    session = Session(open_source=open_camera)
    window = show_window(session, Preferences())
    session.playback.speed = 1e9
    with (
        tempfile.TemporaryDirectory() as directory,
        socket.socket(type=socket.SOCK_DGRAM) as receiver,
    ):
        receiver.bind(("127.0.0.1", 0))
        osc_address, log_path = f"127.0.0.1:{receiver.getsockname()[1]}", Path(directory, "log")
        config = Config(source="sim", osc=[osc_address], log=str(log_path))
        InstallationController(window).apply_config(config, Path(directory, "soak.toml"))
        window.start_presentation()
        # Presentation mode reopens a source that has ended, which here only `play_source` may do.
        window.presentation_view.retry_timer.stop()
        run_until(window, lambda snapshot: snapshot.ended)
        while len(day.hours) < arguments.hours:
            play_source(window)
        for _ in range(arguments.switches):
            play_source(window)
        megabytes, thread_count = day.measure_process()
        window.close()
        session.close()
        log_text = "".join(path.read_text() for path in Path(directory).glob("log*"))
    application.processEvents()

    print("| Simulated hours | Memory | Threads | Time per frame, mean and 99th percentile |")
    print("|---|---|---|---|")
    print(format_row("1", day.hours[:1]))
    step = -(-len(day.hours) // _ROW_COUNT)
    for end in range(step, len(day.hours) + step, step):
        start, end = max(end - step, 1), min(end, len(day.hours))
        if start < end:
            name = f"{start + 1} to {end}" if start + 1 < end else str(end)
            print(format_row(name, day.hours[start:end]))
    print(f"| After {arguments.switches} more switches | {megabytes:.0f} MB | {thread_count} | |")
    counts = {name: log_text.count(f'"type": "{name}"') for name in ("entered", "event", "fault")}
    frame_count = sum(len(hour.costs_ms) for hour in day.hours)
    print(f"\nFrames: {frame_count}. Log records: {counts}.")


if __name__ == "__main__":
    main()
