import json
import os
import signal
import subprocess
import sys

import pytest

from depthact.app.gui.launch import _install_handlers, run_window
from depthact.app.installation.config import Config
from depthact.core.errors import DepthactError

# Runs the real window, and interrupts it after the first event or notice.
PROGRAM = """
import atexit, signal, sys
from pathlib import Path
from PyQt6.QtCore import QTimer
from depthact.app.gui import launch
from depthact.app.installation.config import Config

application = launch.prepare_application()
launch.get_preferences_path = lambda: Path(sys.argv[1])
atexit.register(print, "normal exit")

def poll_window():
    widgets = application.topLevelWidgets()
    (window,) = (widget for widget in widgets if isinstance(widget, launch.MainWindow))
    window.bridge.session.playback.speed = 4.0
    state = window.bridge.snapshot.primary_model_state
    if window.banner.notice:
        print(window.banner.notice.text)
    elif state and state.events:
        visibility = window.presentation_view.isVisible(), window.isVisible()
        print(state.events[0].label == state.ground_truth[0].label, *visibility)
    else:
        return
    timer.stop()
    signal.raise_signal(signal.SIGINT)

timer = QTimer()
timer.timeout.connect(poll_window)
timer.start(20)
sys.exit(launch.run_window(Config(source="sim", present=True)))
"""


def run_program(preferences_path):
    result = subprocess.run(
        [sys.executable, "-c", PROGRAM, preferences_path],
        env=os.environ | {"QT_QPA_PLATFORM": "offscreen"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    assert "Traceback" not in result.stderr
    return result.stdout


def test_launch_imports_neither_the_engine_nor_the_command_line():
    program = "import sys, depthact.app.gui.launch; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "PyQt6" in modules
    assert not {"numba", "sklearn", "av", "depthact.app.cli"} & set(modules)


def test_presentation_starts_recognises_and_exits_normally(tmp_path):
    assert run_program(tmp_path / "window.json") == "True True False\nnormal exit\n"
    assert json.loads((tmp_path / "window.json").read_text())["geometry"]


def test_missing_remembered_model_stays_in_settings_file(tmp_path):
    model_path = str(tmp_path / "missing.npz")
    (tmp_path / "window.json").write_text(json.dumps({"model": model_path}))
    assert "missing.npz" in run_program(tmp_path / "window.json")
    assert json.loads((tmp_path / "window.json").read_text())["model"] == model_path


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGHUP")
def test_sighup_stays_ignored_under_nohup(window, monkeypatch):
    handlers = {signal.SIGINT: signal.SIG_IGN, signal.SIGHUP: signal.SIG_IGN}
    monkeypatch.setattr(signal, "getsignal", handlers.get)
    monkeypatch.setattr(signal, "signal", handlers.__setitem__)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    _install_handlers(window)
    assert handlers[signal.SIGHUP] == signal.SIG_IGN
    assert callable(handlers[signal.SIGINT])


@pytest.mark.skipif(sys.platform in ("win32", "darwin"), reason="these always have a display")
def test_missing_display_raises_error(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(DepthactError, match="no display"):
        run_window(Config(source="sim"))
