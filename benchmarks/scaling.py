"""The CPU time of each feature at a usual size, and at ten times that size.

    python -m benchmarks.scaling [--factor 10] [WORD...]

A WORD selects the rows that contain it. Each `prepare_` function creates the input of a given size,
and returns the call to be timed. The frames are simulated.
"""

import argparse
import socket
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import replace
from functools import cache, partial
from io import StringIO
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QEventLoop

from benchmarks.commands import time_call
from benchmarks.scenes.frames import downsample_frames, render_frames
from benchmarks.teaching import create_large_library
from depthact.app.cli.main import main as run_cli
from depthact.app.gui import launch
from depthact.app.gui.inspection.workspace import InspectWorkspace
from depthact.app.gui.session_bridge import SessionBridge
from depthact.app.inspection import create_example_target
from depthact.app.installation.config_file import load_config, save_config
from depthact.app.library.io.annotations import export_csv, import_labels
from depthact.app.library.io.importer import import_paths
from depthact.app.library.io.preview import write_depth_preview
from depthact.app.library.library import Library
from depthact.app.outputs.export import ExportTargets, export_source
from depthact.app.outputs.osc.sender import OscSender
from depthact.app.session import Session
from depthact.core.frame import Camera, Frame
from depthact.core.pipeline import Pipeline
from depthact.devices.factory import open_source
from depthact.devices.recording.recorder import Recorder
from depthact.models.data.csv_writer import write_csv
from depthact.models.data.eaf import write_eaf
from depthact.models.data.examples import Example
from depthact.models.explanation.stages import list_stages
from depthact.models.store import load_model
from tests.devices.builders import save_images
from tests.devices.ros_builders import make_ros_image, save_rosbag

Task = Callable[[], object]

_FPS = 15
_SMALL_CAMERA = Camera.pinhole(16, 16)


@cache
def get_frames() -> list[Frame]:
    """Return 320x240 frames of a person who acts, forwards and then backwards."""
    frames = downsample_frames(render_frames(11)[180::2])
    return frames + frames[-2:0:-1]


get_application = cache(launch.prepare_application)


def iter_frames(count: int) -> Iterator[Frame]:
    for index, frame in enumerate(islice(cycle(get_frames()), count)):
        yield replace(frame, time_ms=round(1000 * index / _FPS))


def write_recording(path: Path, seconds: int) -> Path:
    with Recorder(path, get_frames()[0].camera, fps=_FPS, colour=False) as recorder:
        for frame in iter_frames(seconds * _FPS):
            recorder.write(frame, block=True)
    return path


def write_small_recording(path: Path, frame_count: int, depth_mm: int = 2000) -> Path:
    depth = np.full((_SMALL_CAMERA.height, _SMALL_CAMERA.width), depth_mm, np.uint16)
    path.parent.mkdir(parents=True, exist_ok=True)
    with Recorder(path, _SMALL_CAMERA, fps=2, colour=False) as recorder:
        for index in range(frame_count):
            recorder.write(Frame(depth, 500 * index, _SMALL_CAMERA), block=True)
    return path


def prepare_explain(directory: Path, seconds: int) -> Task:
    path = write_recording(directory / "clip.mkv", seconds)

    def run_explain() -> None:
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()), suppress(SystemExit):
            run_cli(["explain", str(path), "--json", "--out", str(directory / "figure.png")])
        assert (directory / "figure.png").exists()

    return run_explain


def prepare_inspect(directory: Path, seconds: int) -> Task:
    path = write_recording(directory / "clip.mkv", seconds)

    def inspect_file() -> None:
        application, session = get_application(), Session()
        bridge = SessionBridge(session)
        workspace = InspectWorkspace(bridge, lambda: Library(directory / "library"))
        workspace.show()
        target = create_example_target(Example(path))
        workspace.inspect_target(replace(target, model_name="everyday"))
        while workspace.evidence is None:
            application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        assert workspace.explanation is not None
        for name in list_stages(workspace.explanation):
            workspace.stage_panel.select_stage(name)
            workspace.grab()
        workspace.close()
        session.close()
        bridge.wait_for_workers()

    return inspect_file


def prepare_span_import(suffix: str, directory: Path, span_count: int) -> Task:
    path = write_small_recording(directory / "session.mkv", 3 * span_count)
    library, label_path = Library(directory / "library"), directory / f"labels{suffix}"
    import_paths(library, [path])
    spans = [(1500 * i, 1500 * i + 1000, f"action {i % 20}", "") for i in range(span_count)]
    if suffix == ".eaf":
        write_eaf(label_path, spans, "P01", path, path)
    else:
        rows = ((path.name, label, start / 1000, end / 1000) for start, end, label, _ in spans)
        write_csv(label_path, ["path", "label", "start", "end"], rows)
    return partial(import_labels, library, [label_path])


def prepare_study_import(directory: Path, recording_count: int) -> Task:
    """Every subject's recording has the same name and duration, which is the hardest to match."""
    names = [f"P{index}/session.mkv" for index in range(recording_count)]
    for index, name in enumerate(names):
        write_small_recording(directory / name, 8, 1000 + index)
    rows = [(name, "wave", name.partition("/")[0], 0.5, 2) for name in names]
    manifest = directory / "labels.csv"
    write_csv(manifest, ["path", "label", "subject", "start", "end"], rows)

    def import_study() -> None:
        library = Library(directory / "library")
        import_paths(library, [manifest])
        assert import_labels(library, [manifest]) == recording_count

    return import_study


def prepare_label_export(directory: Path, clip_count: int) -> Task:
    library = create_large_library(directory / "library", clip_count)
    return partial(export_csv, library, directory / "labels.csv")


def prepare_reading(name: str, directory: Path, frame_count: int) -> Task:
    path = directory / name
    depths = [frame.depth_mm for frame in iter_frames(frame_count)]
    if name == "images":
        save_images(path, depths)
    elif name.endswith(".npy"):
        np.save(path, depths)
    else:
        images = enumerate(make_ros_image(depth, "16UC1") for depth in depths)
        save_rosbag(path, [("/depth/image_raw", 1e9 + i / 30, *image) for i, image in images])

    def read_frames() -> None:
        with open_source(path) as source:
            deque(source.frames(), maxlen=0)

    return read_frames


def prepare_config(directory: Path, action_count: int) -> Task:
    path, labels = directory / "config.toml", [f"action-{i}" for i in range(action_count)]
    levels = "".join(f"{label} = 0.6\n" for label in labels)
    path.write_text(f"actions = {labels}\n[sensitivity]\n{levels}", encoding="utf-8")
    return lambda: save_config(load_config(path), path)


def prepare_osc(directory: Path, analysis_count: int) -> Task:
    engine = load_model().create_engine()
    results = list(Pipeline(engine).run(iter_frames(len(get_frames()))))

    def send_results() -> None:
        with socket.socket(type=socket.SOCK_DGRAM) as receiver:
            receiver.bind(("127.0.0.1", 0))
            with OscSender(f"127.0.0.1:{receiver.getsockname()[1]}") as sender:
                for result in islice(cycle(results), analysis_count):
                    sender.send(engine.labels, result.analyses[0], result.tracking)

    return send_results


def prepare_export(kind: str, directory: Path, seconds: int) -> Task:
    source, model = open_source(write_recording(directory / "a.mkv", seconds)), load_model()
    if kind == "preview":
        return partial(write_depth_preview, directory / "a.mp4", source, lambda _: None)
    targets = ExportTargets(video=directory / "a.mp4")
    if kind == "tables":
        events, confidences, repetitions = (directory / f"{name}.csv" for name in "abc")
        maps = directory / "maps"
        targets = ExportTargets(events, confidences, maps=maps, repetitions=repetitions)
    return partial(export_source, source, model, targets)


# The title, with a field for the size; the function; and the usual size.
CASES: list[tuple[str, Callable[[Path, int], Task], int]] = [
    ("`explain` with a figure, a clip of {} s", prepare_explain, 3),
    ("The Inspect tab, evidence and every stage, a clip of {} s", prepare_inspect, 3),
    ("Importing {} spans from CSV", partial(prepare_span_import, ".csv"), 300),
    ("Importing {} spans from ELAN", partial(prepare_span_import, ".eaf"), 300),
    ("Importing {} recordings with a manifest, then its labels again", prepare_study_import, 40),
    ("Exporting the labels of {} clips", prepare_label_export, 500),
    ("Reading {} frames of a ROS 1 bag", partial(prepare_reading, "a.bag"), 150),
    ("Reading {} frames of a ROS 2 SQLite bag", partial(prepare_reading, "sqlite"), 150),
    ("Reading {} frames of a ROS 2 MCAP bag", partial(prepare_reading, "mcap"), 150),
    ("Reading {} frames of a NumPy array", partial(prepare_reading, "a.npy"), 150),
    ("Reading {} PNG frames", partial(prepare_reading, "images"), 150),
    ("Loading and saving a config file with {} actions", prepare_config, 24),
    ("Sending {} analyses by OSC", prepare_osc, 900),
    ("Exporting three tables and the maps of {} s", partial(prepare_export, "tables"), 10),
    ("Exporting a replay of {} s", partial(prepare_export, "video"), 2),
    ("Exporting an ELAN preview of {} s", partial(prepare_export, "preview"), 3),
]


def measure_case(prepare_task: Callable[[Path, int], Task], size: int) -> float:
    with tempfile.TemporaryDirectory() as directory:
        return time_call(prepare_task(Path(directory), size))[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], metavar="WORD")
    parser.add_argument("--factor", type=int, default=10)
    arguments = parser.parse_args()
    print("| Feature | CPU time |\n|---|---|")
    for title, prepare_task, size in CASES:
        if any(word in title for word in arguments.words):
            measure_case(prepare_task, size)  # loads the modules and kernels
            sizes = size, arguments.factor * size
            base_seconds, large_seconds = (measure_case(prepare_task, size) for size in sizes)
            ratio = large_seconds / base_seconds
            result = f"{base_seconds:.3f} s and {large_seconds:.3f} s: {ratio:.1f}x"
            print(f"| {title.format('{:,} and {:,}'.format(*sizes))} | {result} |", flush=True)


if __name__ == "__main__":
    main()
