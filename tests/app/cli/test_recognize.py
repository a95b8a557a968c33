import json
import signal
import subprocess
import sys

import pytest

from depthact.app.cli import main
from tests.app.cli.conftest import PROGRAM
from tests.devices.cameras.conftest import bindings, plug  # noqa: F401

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and poll")


def start_recognize(*arguments):
    command = [*PROGRAM, "recognize", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_json_and_osc_report_the_same_event(wave_file, receiver, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["recognize", str(wave_file), "--json", "--osc", receiver.address])
    line, received = json.loads(capsys.readouterr().out), receiver.receive_until("event")
    label, index, *numbers = received["event"]
    assert label == line["label"] == received["labels"][index] == "wave"
    assert numbers == pytest.approx([line["confidence"], line["start"], line["end"]], abs=1e-4)


def test_camera_disconnection_is_reported(bindings, capsys):  # noqa: F811
    bindings("unplug", "absent")
    with pytest.raises(SystemExit, match="0"):
        main(["recognize", "kinect", "--json", "--seconds", "1"])
    output = capsys.readouterr()
    assert "Reconnecting" in output.err and not output.out


@posix
def test_events_are_flushed_and_ctrl_c_exits_cleanly():
    with start_recognize("sim", "--json") as process:
        try:
            assert json.loads(process.stdout.readline())["label"] == "wave"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1] == b"" and process.returncode == 0
        finally:
            process.kill()


@posix
def test_closed_pipe_ends_the_command_without_any_event(bindings):  # noqa: F811
    bindings("none")
    with start_recognize("kinect") as process:
        try:
            process.stdout.close()
            assert process.wait(120) == 0 and process.stderr.read() == b""
        finally:
            process.kill()


def test_max_people_and_actions_apply_to_json_and_osc(run, two_people_file, receiver):
    options = "--max-people", 2, "--actions", "squat, Wave", "--osc", receiver.address
    events = run("recognize", two_people_file, *options, "--json")
    first_squat, second_squat, wave = sorted(events, key=lambda event: event["label"])
    assert first_squat["person_id"] == second_squat["person_id"] != wave["person_id"]
    assert [event["repetition_count"] for event in (first_squat, second_squat, wave)] == [1, 2, 1]
    received = receiver.receive_until("event")
    assert (received["labels"], received["event"][:2]) == (["squat", "wave"], ["wave", 1])
    assert len(receiver.receive_until("confidences")["confidences"]) == 2


def test_text_output_names_the_person_and_the_repetition(run, two_people_file):
    output = run("recognize", two_people_file, "--max-people", 2, "--actions", "squat")
    first, second = output.splitlines()
    assert "person" in first and "repetition" not in first and second.endswith("repetition 2")
