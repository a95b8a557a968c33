import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from depthact.app.cli import main
from depthact.devices.factory import open_source
from tests.app.cli.conftest import PROGRAM
from tests.devices.builders import make_depth_array, read_depth_array, save_images
from tests.devices.cameras.conftest import bindings, plug  # noqa: F401


def test_converts_a_file_and_never_overwrites(run, tmp_path):
    np.save(tmp_path / "a.npy", make_depth_array(60))
    arguments = "record", tmp_path / "a.npy", tmp_path / "a.mkv", "--fps", 10, "--json"
    (report,) = run(*arguments, "--seconds", 5)
    assert (report["frames"], report["dropped"]) == (50, 0)
    assert "already exists" in run(*arguments, status=2)
    assert np.array_equal(
        read_depth_array(open_source(tmp_path / "a.mkv")), make_depth_array(60)[:50]
    )


def test_time_limit_applies_while_the_camera_is_disconnected(bindings, tmp_path, capsys):  # noqa: F811
    bindings("unplug", "absent")
    with pytest.raises(SystemExit, match="0"):
        main(["record", "kinect", str(tmp_path / "a.mkv"), "--seconds", "1"])
    assert "Reconnecting" in capsys.readouterr().err
    saved = open_source(tmp_path / "a.mkv")
    assert len(saved.times_ms) == 6 and saved.has_colour


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGHUP"])
def test_termination_signal_finalises_the_file(bindings, tmp_path, signal_name):  # noqa: F811
    bindings("none")
    path, number = tmp_path / "a.mkv", signal.Signals[signal_name]
    with subprocess.Popen(
        [*PROGRAM, "record", "kinect", path, "--no-colour", "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        process.stderr.close()  # standard error has no reader, as after `2>&1 | head`
        while process.poll() is None and not (path.exists() and path.stat().st_size):
            time.sleep(0.05)
        process.send_signal(number)
        report = json.load(process.stdout)
    saved = open_source(path)
    assert len(saved.times_ms) == report["frames"] and not saved.has_colour
    assert process.returncode == 0


def test_error_reports_the_frames_saved_from_a_corrupt_source(run, tmp_path):
    (save_images(tmp_path / "frames", make_depth_array(30)) / "10.png").write_bytes(b"")
    message = run("record", tmp_path / "frames", tmp_path / "a.mkv", status=2)
    assert "10.png is truncated" in message and "a.mkv keeps the 2 frames" in message
    assert np.array_equal(
        read_depth_array(open_source(tmp_path / "a.mkv")), make_depth_array(30)[:2]
    )


def test_late_colour_stream_is_recorded(run, bindings, tmp_path):  # noqa: F811
    bindings("late-colour")
    run("record", "kinect", tmp_path / "a.mkv", "--seconds", 1)
    *_, last = open_source(tmp_path / "a.mkv").frames()
    assert last.colour[240, 320] == pytest.approx([200, 90, 10], abs=4)
