"""Runs the example receivers against the real sender, on loopback."""

import shutil
import socket
import subprocess
import sys
import sysconfig
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from depthact.app.installation.config_file import load_config
from depthact.app.outputs.osc.sender import OscSender
from depthact.models.store import load_model
from tests.app.analysis_builders import LABELS, make_analysis

EXAMPLES = Path(__file__).parents[2] / "examples"


def require_program(name, package):
    return pytest.mark.skipif(not shutil.which(name), reason=f"needs {name}: install {package}")


@contextmanager
def run_receiver(*command):
    """Yield a function that reads the output up to a line that contains a text."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **options) as process:
        timeout_timer = threading.Timer(120, process.kill)
        timeout_timer.start()

        def read_until(text):
            lines = []
            for line in process.stdout:
                lines.append(line.strip())
                if text in line:
                    return lines
            raise AssertionError(f"The receiver exited without printing {text!r}: {lines}")

        try:
            yield read_until
        finally:
            timeout_timer.cancel()
            process.kill()


def test_python_receiver_follows_a_visit():
    script = EXAMPLES / "receivers/python_receiver.py"
    with run_receiver(sys.executable, script, "0") as read_until:
        with OscSender(read_until("Listening")[-1].split()[-1]) as sender:
            sender.send(LABELS, make_analysis(0, {5: None}))
            read_until("Person 1 arrived")
            sender.send(LABELS, make_analysis(67, {5: "wave"}))
        lines = read_until("left")
    assert lines == ["Person 1 started wave at x=0.5 z=3.0", "Person 1 ended wave", "Person 1 left"]


@require_program("pd", "puredata-core")
def test_pure_data_receiver_prints_messages_by_slot(tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    patch = (EXAMPLES / "receivers/pure_data_receiver.pd").read_text()
    (tmp_path / "receiver.pd").write_text(patch.replace("listen 9000", f"listen {port}"))
    (tmp_path / "ready.pd").write_text(
        "#N canvas 0 0 99 99 12;\n#X obj 0 0 loadbang;\n#X obj 0 0 print ready;\n"
        "#X connect 0 0 1 0;\n"
    )
    flags = "-nogui", "-noaudio", "-nomidi", "-noprefs", "-nrt", "-stderr"
    with run_receiver("pd", *flags, tmp_path / "receiver.pd", tmp_path / "ready.pd") as read_until:
        lines = read_until("ready")
        with OscSender(f"127.0.0.1:{port}") as sender:
            sender.send(LABELS, make_analysis(0, {5: None, 8: "clap"}))
        lines += read_until("end:")
    expected_lines = {
        *("people: 2", "start: 2 clap", "end: 2 clap", "hands: 1 0 0 0 0 0 0 0 0"),
        *("position: 1 0.5 3 1.75", "position: 2 0.8 3 1.75"),
    }
    assert expected_lines <= set(lines)
    assert not [line for line in lines if "error" in line or "couldn't" in line]


@require_program("systemd-analyze", "systemd")
def test_systemd_unit_is_valid(tmp_path):
    program = Path(sysconfig.get_path("scripts"), "depthact")
    unit = (EXAMPLES / "installation/depthact.service").read_text()
    unit_path = tmp_path / "depthact.service"
    unit_path.write_text(unit.replace("%h/depthact/.venv/bin/depthact", f'"{program}"'))
    result = subprocess.run(
        [shutil.which("systemd-analyze"), "--user", "verify", unit_path],
        env={"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0 and "depthact.service" not in result.stderr, result.stderr


def test_example_config_matches_its_model():
    config = load_config(EXAMPLES / "installation/installation.toml")
    labels = load_model(config.model).labels
    config.check_labels(labels)
    assert set(config.actions) == set(config.presentation.names) <= set(labels)
    assert not config.osc and not config.log
