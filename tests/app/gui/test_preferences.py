import json
from pathlib import Path

import pytest

from depthact.app.gui.preferences import Preferences, PreferencesFile
from depthact.app.session import SourceRequest
from depthact.core.errors import DepthactError
from depthact.core.tracking.zone import Zone
from depthact.devices.options import SourceOptions


def test_preferences_round_trip_and_are_written_only_when_changed(tmp_path):
    file = PreferencesFile(path := tmp_path / "new/window.json")
    file.save_changes()
    assert not path.exists()
    recent = [SourceRequest("/né/a.npy", SourceOptions(fps=10, mirrored=True))]
    file.preferences = Preferences(recent=recent, zone=Zone(1000, 3000), overrides={"wave": 0.1})
    file.save_changes()
    assert set(json.loads(path.read_text())["recent"][0]) == {"spec", "options"}
    reloaded = PreferencesFile(path)
    assert (reloaded.preferences, reloaded.error_message) == (file.preferences, "")


@pytest.mark.parametrize("data", [b"", b"[]", b"\xff\0{", b'{"version": 2, "loop": false}'])
def test_invalid_file_gives_defaults_and_is_backed_up(tmp_path, data):
    (tmp_path / "window.json").write_bytes(data)
    file = PreferencesFile(tmp_path / "window.json")
    assert file.preferences == Preferences()
    assert "window.old" in file.error_message
    assert (tmp_path / "window.old").read_bytes() == data


def test_invalid_setting_does_not_reset_library_path(tmp_path):
    bad = {"recent": [{"spec": "", "options": {"fps": 0}}], "sensitivity": 7}
    (tmp_path / "window.json").write_text(json.dumps({"library": "mine", **bad}))
    file = PreferencesFile(tmp_path / "window.json")
    assert file.preferences == Preferences(library=Path("mine"))
    assert "recent, sensitivity" in file.error_message


def test_failed_save_is_retried(tmp_path):
    (path := tmp_path / "window.json").mkdir()
    file = PreferencesFile(path)
    assert "cannot be read" in file.error_message
    file.preferences.mirrored = True
    with pytest.raises(DepthactError, match=r"window\.json"):
        file.save_changes()
    path.rmdir()
    file.save_changes()
    assert PreferencesFile(path).preferences.mirrored
