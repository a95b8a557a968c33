import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest

from depthact.core.errors import DepthactError
from depthact.core.frame import Camera
from depthact.core.pipeline import detect_events
from depthact.devices.factory import SourceOptions, open_source
from depthact.devices.recording.recorder import Recorder
from depthact.devices.recording.writer import RecordingWriter
from tests.devices.builders import (
    CAMERA,
    make_depth_array,
    make_frames,
    read_depth_array,
    write_recording,
)

ROOT = Path(__file__).parents[3]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "répétition 1%d.mkv"


@pytest.mark.parametrize("camera", [CAMERA, Camera.pinhole(33, 17, cut_out=True)])
def test_round_trip(path, camera):
    frames = make_frames(5, camera, [5000, 5033, 5034, 5100, 95_000])
    frames[0].depth_mm[5, 5:7] = 1, 65535
    assert write_recording(path, frames).frame_count == 5
    source = open_source(path)
    assert (source.camera, source.fps, source.has_colour) == (camera, 30, True)
    assert source.times_ms.tolist() == [0, 33, 34, 100, 90_000]
    for expected, actual in zip(frames, source.frames(), strict=True):
        assert np.array_equal(expected.depth_mm, actual.depth_mm)
        assert abs(expected.colour.astype(int) - actual.colour).max() <= 3
        assert actual.colour.flags.c_contiguous and actual.depth_mm.flags.c_contiguous


def test_ffmpeg_reads_the_same_depth(path):
    write_recording(path, make_frames())
    with av.open(path) as container:
        assert np.array_equal(
            [f.to_ndarray() for f in container.decode(video=0)], make_depth_array()
        )


def test_colour_is_optional_when_writing_and_reading(path, tmp_path):
    write_recording(path, make_frames(), colour=False)
    write_recording(tmp_path / "b.mkv", make_frames())
    for source in open_source(path), open_source(tmp_path / "b.mkv", SourceOptions(colour=False)):
        assert not source.has_colour and next(source.frames()).colour is None


def test_seeks_exactly_by_the_stored_index(path):
    write_recording(path, make_frames(100))
    source, expected = open_source(path), make_depth_array(100)
    for start in 99, 0, 57, 3:
        frame = next(source.frames(start))
        assert np.array_equal(frame.depth_mm, expected[start])
        assert frame.time_ms == round(start * 1000 / 30)
        assert frame.colour[0, 0, 0] == pytest.approx(20 * start % 256, abs=3)


def test_decreasing_timestamps_lose_no_frame(path):
    write_recording(path, make_frames(5, times_ms=[100, 140, 140, 20, 70]))
    assert open_source(path).times_ms.tolist() == [0, 40, 73, 106, 156]


def test_never_overwrites(path):
    path.write_text("existing content")
    with pytest.raises(DepthactError, match="never overwrites"):
        write_recording(path, make_frames())
    assert path.read_text() == "existing content"


@pytest.mark.parametrize(("name", "cause"), [("no/a.mkv", "existing, writable"), ("a.mp4", ".mkv")])
def test_rejects_invalid_paths(tmp_path, name, cause):
    with pytest.raises(DepthactError, match=cause):
        write_recording(tmp_path / name, make_frames())


def test_leaves_no_file_without_frames(path):
    Recorder(path, CAMERA, fps=30, colour=True).close()
    assert not path.exists()


def test_stops_at_a_change_of_resolution(path):
    recorder = write_recording(path, make_frames(3) + make_frames(40, Camera.pinhole(32, 24)))
    assert "resolution changed" in recorder.error_message
    assert np.array_equal(read_depth_array(open_source(path)), make_depth_array(3))


def test_counts_frames_dropped_by_a_slow_disk(path, monkeypatch):
    disk_ready, write = threading.Event(), RecordingWriter.write
    monkeypatch.setattr(
        RecordingWriter, "write", lambda *arguments: disk_ready.wait() and write(*arguments)
    )
    with Recorder(path, CAMERA, fps=30, colour=False) as recorder:
        for frame in make_frames(50):
            recorder.write(frame)
        disk_ready.set()
    assert recorder.dropped_frame_count >= 30
    assert (
        len(open_source(path).times_ms) == recorder.frame_count == 50 - recorder.dropped_frame_count
    )


def test_warns_and_then_stops_before_the_disk_is_full(path, monkeypatch):
    def get_disk_usage(_):
        used = path.stat().st_size if path.exists() else 0
        return SimpleNamespace(total=10**6, free=200_000 - used)

    monkeypatch.setattr(shutil, "disk_usage", get_disk_usage)
    recorder = write_recording(path, make_frames(100))
    assert "running low" in recorder.warning and "nearly full" in recorder.error_message
    assert 10 < recorder.frame_count < 100 and path.stat().st_size < 200_000
    assert np.array_equal(
        read_depth_array(open_source(path)), make_depth_array(100)[: recorder.frame_count]
    )
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**6, free=100))
    with pytest.raises(DepthactError, match="nearly full"):
        write_recording(path.with_name("b.mkv"), make_frames())


def run_script(script, path):
    imports = "from tests.devices.builders import *; import os, sys\n"
    command = [sys.executable, "-c", imports + script, path]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=60)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file sizes")
def test_write_failure_keeps_earlier_frames(path):
    script = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))\n"
        "print(write_recording(sys.argv[1], make_frames(100)).error_message)"
    )
    assert "writing failed" in run_script(script, path).stdout
    depth = read_depth_array(open_source(path))
    assert len(depth) > 25 and np.array_equal(depth, make_depth_array(100)[: len(depth)])


@pytest.mark.parametrize("change", ["f", "Frame(0 * f.depth_mm, f.time_ms, f.camera)"])
def test_kill_loses_less_than_one_second(path, change):
    script = (
        "recorder = Recorder(sys.argv[1], CAMERA, fps=30, colour=True)\n"
        f"for f in make_frames(120): recorder.write({change}, block=True)\n"
        "os.kill(os.getpid(), 9)"
    )
    assert run_script(script, path).returncode != 0
    source = open_source(path)
    assert len(source.times_ms) >= 90
    expected = make_depth_array(120)[70 : len(source.times_ms)] * (change == "f")
    assert np.array_equal(read_depth_array(source, 70), expected)


def test_newer_format_version_is_rejected(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("depthact.devices.recording.tags.VERSION", 7)
        write_recording(path, make_frames())
    with pytest.raises(DepthactError, match=r"version 7.*Update"):
        open_source(path)


def test_invalid_calibration_is_rejected(path):
    write_recording(path, make_frames(2, replace(CAMERA, fx=float("nan"))))
    with pytest.raises(DepthactError, match="calibration"):
        open_source(path)


def test_recording_gives_the_same_events_as_its_source(path):
    from depthact.devices.sim import Simulator
    from depthact.models.store import load_model

    simulator = Simulator(colour=False, script=[1.0, "clap"])
    frames = list(islice(simulator.frames(), round(30 * (simulator.truth(60)[0].end + 1))))
    write_recording(path, frames, colour=False)
    model = load_model("everyday")
    events = list(detect_events(model.create_engine(), frames))
    assert (
        events and list(detect_events(model.create_engine(), open_source(path).frames())) == events
    )
