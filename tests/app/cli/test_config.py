import json
import os
import socket
import sys

import pytest

from depthact.app.installation.config import Config
from tests.devices.cameras.conftest import bindings, plug  # noqa: F401


def read_record_types(path):
    return [json.loads(line)["type"] for line in path.read_text().splitlines()]


def test_config_sets_up_recognition_osc_and_the_log(run, two_people_file, receiver, tmp_path):
    (tmp_path / "show.toml").write_text(
        f"source = '{os.path.relpath(two_people_file, tmp_path)}'\nosc = '{receiver.address}'\n"
        "actions = ['squat', 'wave']\nmax_people = 2\nlog = 'logs/events.jsonl'"
    )
    events = run("recognize", "--config", tmp_path / "show.toml", "--json")
    assert sorted(event["label"] for event in events) == ["squat", "squat", "wave"]
    assert read_record_types(tmp_path / "logs/events.jsonl").count("event") == 3
    received = receiver.receive_until("person/2/event")
    squat_x_m = received["person/2/position"][0]
    assert received["person/2/start"] == received["person/2/event"][:1] == ["squat"]
    assert abs(squat_x_m - received["person/1/position"][0]) > 0.8

    zone = f"left_m={squat_x_m - 0.4},right_m={squat_x_m + 0.4}"
    events = run("recognize", "--config", tmp_path / "show.toml", "--zone", zone, "--json")
    assert [event["label"] for event in events] == ["squat", "squat"]


def test_options_override_the_file_even_with_their_default_values(run, tmp_path, monkeypatch):
    configs = []
    monkeypatch.setattr(
        "depthact.app.gui.launch.run_window", lambda config, *_, **__: configs.append(config) or 0
    )
    (tmp_path / "show.toml").write_text("source = 'azure'\npresent = true\nrotate = 90\ndevice = 1")
    run("open", "sim", "--config", tmp_path / "show.toml", "--no-present", "--rotate", 0)
    run()
    assert configs == [Config(source="sim", device=1), Config(wait_for_camera=False)]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("sorce = 'sim'", "Did you mean 'source'?"),
        ("", "SOURCE is missing"),
        ("source = 'sim'\n[presentation.names]\nwav = 'Hi'", "no action 'wav'"),
    ],
)
def test_invalid_config_exits_with_status_2(run, tmp_path, text, expected_message):
    (tmp_path / "show.toml").write_text(text)
    assert expected_message in run("recognize", "--config", tmp_path / "show.toml", status=2)


@pytest.mark.skipif(sys.platform == "win32", reason="needs Unix datagram sockets")
def test_waits_for_the_camera_and_survives_a_killed_driver(
    run,
    bindings,  # noqa: F811
    tmp_path,
    monkeypatch,
):
    bindings("absent", "crash", "none")
    monkeypatch.setattr("depthact.app.cli.recognize.CAMERA_RETRY_SECONDS", 0.01)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NOTIFY_SOCKET", "notify")
    monkeypatch.setenv("WATCHDOG_USEC", "300000000")
    log_path = tmp_path / "events.jsonl"

    def read_until_recovered(source, **_):
        for frame in source.frames():
            yield frame
            if read_record_types(log_path).count("recovered") == 2:
                return

    monkeypatch.setattr("depthact.devices.pacing.read_frames", read_until_recovered)
    (tmp_path / "show.toml").write_text("source = 'kinect'\nlog = 'events.jsonl'")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify_socket:
        notify_socket.bind("notify")
        run("recognize", "--config", "show.toml")
        assert notify_socket.recv(99, socket.MSG_DONTWAIT) == b"WATCHDOG=1"
    record_types = read_record_types(log_path)
    assert record_types[:4] == ["started", "fault", "recovered", "fault"]
    assert record_types[-2:] == ["recovered", "stopped"]
