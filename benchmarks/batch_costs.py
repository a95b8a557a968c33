"""The speed table's rows for teaching, evaluation and the analysis of recordings."""

import json
import math
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.commands import PROGRAM, format_times, run_command, time_call
from benchmarks.frame_costs import Row
from benchmarks.recording import repeat_recording
from benchmarks.scenes.frames import ACTIONS, SEED
from benchmarks.scenes.office import DATA_DIRECTORY, read_walk_frames
from benchmarks.teaching import load_dataset
from depthact.app.library.cache import analyse_recording
from depthact.app.library.examples import list_examples
from depthact.app.library.io.importer import import_paths
from depthact.app.library.library import Library
from depthact.app.library.trainer import train_library
from depthact.core.frame import Frame
from depthact.core.progress import ignore_progress
from depthact.devices.options import SourceOptions
from depthact.devices.pacing import read_frames
from depthact.devices.recording.recorder import Recorder
from depthact.devices.sim import Simulator
from depthact.models.data.csv_writer import write_csv
from depthact.models.data.examples import Example
from depthact.models.store import load_model

_TAKES_PER_LABEL = 5
_WALK_MS = 12_000


def measure_evaluation(quick: bool) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        data = DATA_DIRECTORY / "MSRAction3D"
        if quick:
            data = _write_manifest(load_dataset("MSRAction3D")[::9], Path(directory))
        for recipe in ("motion",) if quick else ("motion", "dmm-lbp", "mhi-mmcrr"):
            yield f"`evaluate` MSRAction3D, `{recipe}`", _run_evaluation(data, recipe), "30 s, 2 GB"


def measure_gesture_evaluation(recipe: str, target: str, quick: bool) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        data = DATA_DIRECTORY / "MSRGesture3D"
        if quick:
            data = _write_manifest(load_dataset("MSRGesture3D")[::9], Path(directory))
        path = f"`evaluate` MSRGesture3D, leave one subject out, `{recipe}`"
        yield path, _run_evaluation(data, recipe), target


def measure_teaching(quick: bool) -> Iterator[Row]:
    """As in the window's Train tab, where the modules and kernels are already loaded."""
    with tempfile.TemporaryDirectory() as directory:
        library = _import_takes(2 if quick else 5, Path(directory, "library"))
        _time_training(library)
        shutil.rmtree(library.cache_directory)
        yield "Teaching five actions of five real takes, 320x240", _time_training(library), "3 s"
        yield "- again, with features cached", _time_training(library), ""
        yield "- adding them to `everyday`", _time_training(library, extend=True), "5 s"
        library = _import_camera_takes(2 if quick else 5, Path(directory))
        yield "The same with simulated 640x480 takes, imported", _time_training(library), ""
        for path in library.cache_directory.rglob("motion-*"):
            path.unlink()
        yield "- recorded in the window, which tracks each take", _time_training(library), "3 s"


def measure_training_scale(quick: bool) -> Iterator[Row]:
    """The larger set is ten copies of the takes, each under its own labels."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        library = _import_takes(2 if quick else 20, directory / "library")
        examples, runs = list_examples(library, library.recordings_directory), []
        for copy_count in (1, 10):
            manifest = _write_manifest(examples, directory / str(copy_count), copy_count)
            runs.append(run_command(PROGRAM, "train", manifest, "--out", directory / "model.npz"))
    count, label_count = len(examples), len(examples) // _TAKES_PER_LABEL
    yield f"`train` on {count} takes of {label_count} labels, 320x240", str(runs[0]), ""
    result = f"{runs[1]}; {runs[1].cpu_seconds / runs[0].cpu_seconds:.1f}x the CPU time"
    yield f"- on {10 * count:,} takes of {10 * label_count} labels", result, "180 s, 2 GB, 12x"


def measure_replay(quick: bool) -> Iterator[Row]:
    """The recording repeats 12 s of a person in a real office. `recognize` includes start-up."""
    frames = [frame for frame in read_walk_frames() if frame.time_ms < _WALK_MS]
    seconds = 24 if quick else 300
    with tempfile.TemporaryDirectory() as name:
        segment_path, path = Path(name, "segment.mkv"), Path(name, "office.mkv")
        _write_recording(frames, segment_path)
        with repeat_recording(segment_path, path, _WALK_MS, 1000 * seconds // _WALK_MS):
            pass
        result = run_command(PROGRAM, "recognize", path)
        speed = f"{seconds / result.seconds:.0f}x real time: {result}"
        yield f"`recognize` on a 640x480 recording of {seconds} s", speed, "30x"
        library = Library(Path(name, "library"))
        import_paths(library, [path], SourceOptions())
        (file,) = library.contents.recordings
        times = time_call(partial(analyse_recording, library, file, load_model(), ignore_progress))
        speed = f"{seconds / times[0]:.0f}x real time: {format_times(*times)}"
        yield "- label suggestions on it", speed, "30x"


def _run_evaluation(data: Path, recipe: str) -> str:
    result = run_command(PROGRAM, "evaluate", data, "--recipe", recipe, "--json")
    return "{}; {correct} of {total} correct".format(result, **json.loads(result.output))


def _time_training(library: Library, *, extend: bool = False) -> str:
    train = partial(train_library, library, "motion", extend=extend, progress=ignore_progress)
    return format_times(*time_call(train))


def _import_camera_takes(label_count: int, directory: Path) -> Library:
    """Return a library of one recording, in which each action is repeated after rests of 2 s."""
    script = [step for action in ACTIONS[:label_count] for step in (2.0, action)]
    simulator = Simulator(SEED, colour=False, script=script, room_seed=SEED)
    spans = simulator.truth(60)
    seconds = math.ceil(spans[-1].end) + 1
    segment_path, path, manifest = (directory / name for name in ("a.mkv", "b.mkv", "b.csv"))
    _write_recording(
        list(read_frames(simulator, seconds=seconds, analysis_only=True)), segment_path
    )
    with repeat_recording(segment_path, path, 1000 * seconds, _TAKES_PER_LABEL):
        rows = [
            (path.name, span.label, span.start + take * seconds, span.end + take * seconds)
            for take in range(_TAKES_PER_LABEL)
            for span in spans
        ]
    write_csv(manifest, ["path", "label", "start", "end"], rows)
    import_paths(library := Library(directory / "camera"), [manifest])
    return library


def _import_takes(label_count: int, directory: Path) -> Library:
    """Return a library with five UTD-MHAD clips of each label."""
    examples = load_dataset("UTD-MHAD")
    labels = [*dict.fromkeys(example.label for example in examples)][:label_count]
    paths = [
        path
        for label in labels
        for path in [e.path for e in examples if e.label == label][:_TAKES_PER_LABEL]
    ]
    library = Library(directory)
    # Passing source options converts the clips to ordinary recordings, like a user's takes.
    import_paths(library, paths, SourceOptions(colour=False))
    return library


def _write_recording(frames: Sequence[Frame], path: Path) -> None:
    with Recorder(path, frames[0].camera, fps=30, colour=False) as recorder:
        for frame in frames:
            recorder.write(frame, block=True)


def _write_manifest(examples: Sequence[Example], directory: Path, copy_count: int = 1) -> Path:
    """Write a manifest of copied clips. Each copy is a separate file, so no cache is shared."""
    directory.mkdir(exist_ok=True)
    rows = []
    for copy in range(copy_count):
        (directory / str(copy)).mkdir()
        for example in examples:
            path = shutil.copyfile(example.path, directory / str(copy) / example.path.name)
            rows.append((str(path), f"{example.label} {copy}", example.subject))
    write_csv(directory / "clips.csv", ["path", "label", "subject"], rows)
    return directory / "clips.csv"
