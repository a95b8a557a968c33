import json
from importlib.util import find_spec

import pytest

from depthact.app.cli import main
from tests.devices.cameras.conftest import bindings, plug  # noqa: F401


@pytest.mark.parametrize(
    ("platform", "is_display_ok"), [("offscreen", True), ("no-such-platform", False)]
)
def test_reports_cameras_and_the_display(bindings, monkeypatch, capsys, platform, is_display_ok):  # noqa: F811
    bindings("absent")
    monkeypatch.setenv("QT_QPA_PLATFORM", platform)
    with pytest.raises(SystemExit, match="0"):
        main(["doctor", "--json"])
    statuses = {
        finding["topic"]: finding["ok"]
        for finding in json.loads(capsys.readouterr().out)["findings"]
    }
    assert statuses == {
        "Kinect v1 driver": True,
        "Kinect v1": False,
        "Azure Kinect driver": True,
        "Azure Kinect": False,
        "RealSense driver": bool(find_spec("pyrealsense2")),
        "RealSense": False,
        "Display": is_display_ok,
    }
