import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

from depthact.app import metadata
from depthact.app.cli import main
from depthact.core.errors import DepthactError
from depthact.models.explanation import figures
from tests.app.cli.conftest import PROGRAM
from tests.devices.builders import make_depth_array

RECORDING = "library/recordings/session.mkv"

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and devices")


def test_classify_continues_after_an_invalid_clip(kept, capsys):
    (kept / "empty.npy").touch()
    clips = [str(kept / name) for name in (RECORDING, "empty.npy", RECORDING)]
    with pytest.raises(SystemExit) as exit_info:
        main(["classify", *clips, "--model", str(kept / "model.npz"), "--json"])
    out, err = capsys.readouterr()
    assert [json.loads(line)["path"] for line in out.splitlines()] == clips[::2]
    assert (exit_info.value.code, err.count("depthact: "), "empty.npy" in err) == (2, 1, True)


def test_ascii_terminal_gets_escape_sequences(run, kept):
    sys.stdout.reconfigure(encoding="ascii")
    assert "Zo\\xeb" in run("info", kept / "library")


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("library", "data"),
        ("library/library.jsonl", "data"),
        ("library/recordings", "data"),
        (RECORDING, "source"),
        ("model.npz", "model"),
    ],
)
def test_info_detects_the_input_kind(run, kept, name, kind):
    assert run("info", kept / name, "--json")[0]["kind"] == kind


def test_info_reports_a_corrupt_library(run, kept):
    (kept / "library/library.jsonl").write_text("{")
    assert "damaged on line 1" in run("info", kept / "library", status=2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [">u2", "f2", "i8", np.longdouble])
def test_arrays_of_any_dtype_are_read_without_warnings(run, tmp_path, dtype):
    np.save(tmp_path / "a.npy", make_depth_array(3, 47, 61).astype(dtype))
    assert run("record", tmp_path / "a.npy", tmp_path / "a.mkv", "--json")[0]["frames"] == 3


def test_unexpected_error_prints_one_line(run, monkeypatch):
    monkeypatch.setattr(metadata, "describe_input", lambda *_: 1 / 0)
    (line,) = run("info", "sim", status=1).splitlines()
    assert "ZeroDivisionError" in line


@linux
def test_fifo_is_not_replaced(run, kept):
    os.mkfifo(kept / "pipe.csv")
    assert "not a model" in run("train", kept / "library", "--out", kept / "pipe.csv", status=2)
    export = ("export", kept / RECORDING, "--events", kept / "pipe.csv", "--overwrite")
    assert "not an ordinary file" in run(*export, "--model", kept / "model.npz", status=2)
    assert (kept / "pipe.csv").is_fifo()


@contextmanager
def limit_file_size(byte_count):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@linux
def test_full_disk_is_reported_while_a_pdf_page_is_written(tmp_path):
    with (
        limit_file_size(4096),
        pytest.raises(DepthactError, match=r"figure\.pdf cannot be written"),
        figures._create_figure(tmp_path / "figure.pdf", (2, 2), is_dark=False) as figure,
    ):
        figure.add_subplot().plot(np.random.default_rng(0).random(3000))  # exceeds the write buffer
    assert not list(tmp_path.iterdir())


@linux
def test_full_disk_prints_one_error_and_keeps_the_old_file(run, kept):
    video = kept / "out/replay.mp4"
    export = ("export", kept / RECORDING, "--video", video, "--seconds", 0.2, "--overwrite")
    run(*export)
    original = video.read_bytes()
    with limit_file_size(len(original) // 2):
        err = run(*export, status=2)
    assert "replay.mp4 cannot be written" in err and "Traceback" not in err
    assert [path.read_bytes() for path in video.parent.iterdir()] == [original]


@linux
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupted_training_exits_silently_and_keeps_the_old_model(kept, labelled, number):
    old = (kept / "model.npz").read_bytes()
    with subprocess.Popen(
        [*PROGRAM, "train", labelled, "--out", kept / "model.npz"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert "Describing" in process.stderr.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.2)
        process.send_signal(number)
        assert (process.stderr.read(), process.wait()) == ("", 128 + number)
    assert (kept / "model.npz").read_bytes() == old


@linux
def test_unavailable_display_prints_one_error():
    environment = os.environ | {"QT_QPA_PLATFORM": "xcb", "DISPLAY": ""}
    process = subprocess.run([*PROGRAM, "open", "sim"], env=environment, capture_output=True)
    assert (process.returncode, len(process.stderr.splitlines())) == (2, 1)


def test_missing_qt_library_suggests_doctor(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "depthact.app.gui.launch", None)
    assert "depthact doctor" in run(status=2)
