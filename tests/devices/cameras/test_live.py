import subprocess
import sys
import threading
import time
from itertools import islice

import numpy as np
import pytest

from depthact.core.errors import DepthactError
from depthact.devices.cameras import restart_policy
from depthact.devices.factory import SourceOptions, open_source
from depthact.devices.recording.recorder import Recorder


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def test_kinect_frames(bindings):
    read_calls = bindings("none")
    with open_source("kinect", SourceOptions(device=1)) as source:
        frames = list(islice(source.frames(), 4))
        assert source.live and source.has_colour and source.times_ms is None
    assert [frame.time_ms for frame in frames] == [0, 33, 67, 100]
    assert [frame.depth_mm[9, 9] for frame in frames] == [1824, 1833, 1843, 1853]
    assert frames[0].colour[240, 320].tolist() == [200, 90, 10]
    assert read_calls() == ["open 1", "close"]


@pytest.mark.parametrize(
    ("mode", "colour", "shape", "fps"),
    [("nfov-binned", True, (288, 320), 30), ("wfov-unbinned", False, (1024, 1024), 15)],
)
def test_azure_modes(bindings, mode, colour, shape, fps):
    read_calls = bindings("none")
    with open_source("azure", SourceOptions(depth_mode=mode, colour=colour)) as source:
        first, second = islice(source.frames(), 2)
    assert (first.depth_mm.shape, source.fps, source.has_colour) == (shape, fps, colour)
    assert first.camera.distortion[0] == 0.01
    assert (first.time_ms, second.time_ms) == (0, 100)  # a timeout, then a capture without depth
    assert not colour or first.colour[150, 160].tolist() == pytest.approx([200, 90, 10], abs=2)
    assert read_calls() == ["open 0", "close"]


@pytest.mark.parametrize(
    ("key", "fault", "expected"),
    [
        ("kinect", "unplug", "unplugged"),
        ("kinect", "crash", "crashed"),
        ("kinect", "hang", "stalled"),
        ("azure", "unplug", "unplugged"),
        ("azure", "stall", "stalled"),
    ],
)
def test_failure_is_reported_and_recording_continues(bindings, tmp_path, key, fault, expected):
    bindings(fault, "none")
    options = SourceOptions(depth_mode="nfov-binned", colour=False)
    with open_source(key, options) as source:
        assert expected in wait_until(lambda: source.error_message)
        with Recorder(tmp_path / "a.mkv", source.camera, fps=30, colour=False) as recorder:
            for frame in islice(source.frames(), 10):
                recorder.write(frame, block=True)
        assert source.error_message is None
    steps_ms = np.diff(open_source(tmp_path / "a.mkv").times_ms)
    assert len(steps_ms) == 9 and steps_ms.min() >= 33 and steps_ms.max() > 200


def test_close_unblocks_reader_of_disconnected_camera(bindings):
    bindings("unplug", "absent")
    source = open_source("kinect", SourceOptions(colour=False))
    reader = threading.Thread(target=lambda: list(source.frames()), daemon=True)
    reader.start()
    wait_until(lambda: "No device" in (source.error_message or ""))
    source.close()
    reader.join(30)
    assert not reader.is_alive()
    wait_until(lambda: not {"camera", "driver"} & {thread.name for thread in threading.enumerate()})


def test_slow_reader_gets_recent_frames_and_dropped_count(bindings):
    bindings("none")
    with open_source("kinect", SourceOptions(colour=False)) as source:
        frames = source.frames()
        next(frames)
        wait_until(lambda: source._latest.sequence_number > 20)
        next_frame = next(frames)
        assert source.dropped_frame_count == round(next_frame.time_ms * 0.03) - 1 > 0


def test_camera_is_released_when_main_process_is_killed(bindings):
    read_calls = bindings("none")
    script = "from depthact.devices.factory import *; open_source('kinect'); import os; os._exit(9)"
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 9
    wait_until(lambda: read_calls() == ["open 0", "close"])


def test_device_index_out_of_range_is_reported(bindings):
    bindings("none")
    with pytest.raises(DepthactError, match="no such device: 2 attached"):
        open_source("kinect", SourceOptions(device=2))


def test_broken_jpeg_keeps_its_depth_frame(bindings):
    bindings("broken-jpeg")
    with open_source("azure", SourceOptions(depth_mode="nfov-binned")) as source:
        frames = list(islice(source.frames(), 4))
    assert [frame.time_ms for frame in frames] == [0, 100, 133, 167]
    assert [frame.colour is None for frame in frames] == [False, False, True, False]


def test_scheduled_restart_replaces_the_driver_without_an_error(bindings, monkeypatch):
    read_calls = bindings("none")
    monkeypatch.setattr(restart_policy, "MIN_UPTIME_SECONDS", 0.1)
    monkeypatch.setattr(restart_policy, "STATIC_SCENE_SECONDS", 0.1)
    with open_source("azure", SourceOptions(depth_mode="nfov-binned", colour=False)) as source:
        for _ in source.frames():
            assert source.error_message is None
            if len(read_calls()) >= 3:
                break
    assert read_calls()[:3] == ["open 0", "close", "open 0"]
