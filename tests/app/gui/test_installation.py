import json
import tomllib

import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest

from depthact.app.gui.installation_controller import InstallationController
from depthact.app.installation.config import Config
from depthact.core.tracking.zone import Zone
from tests.app.fakes import LEFT, RIGHT
from tests.app.osc_receiver import receiver  # noqa: F401


@pytest.fixture
def controller(window):
    return InstallationController(window)


def drag_on_plan(plan, start_m, end_m):
    start, end = (plan.map_to_widget(*point).toPoint() for point in (start_m, end_m))
    QTest.mousePress(plan, Qt.MouseButton.LeftButton, pos=start)
    QTest.mouseMove(plan, end)
    QTest.mouseRelease(plan, Qt.MouseButton.LeftButton, pos=end)


def test_zone_is_drawn_resized_and_moved_in_metres(window, camera, backend, user):
    user.press_keys("Z")
    dialog = user.wait_for_dialog()
    assert "floor is not in view" in dialog.advice_label.text()
    assert [person.z_m for person, _ in dialog.floor_plan.people] == [2.5]
    for start_m, end_m, expected_zone in (
        ((-1, 2), (1, 4), Zone(2000, 4000, left_mm=-1000, right_mm=1000)),
        ((1, 3), (1.5, 3.5), Zone(2000, 4000, left_mm=-1000, right_mm=1500)),
        ((0, 3), (0.5, 2), Zone(1000, 3000, left_mm=-500, right_mm=2000)),
        ((0.5, 3), (0.5, 0), Zone(1000, 1500, left_mm=-500, right_mm=2000)),
    ):
        drag_on_plan(dialog.floor_plan, start_m, end_m)
        assert window.preferences.zone == expected_zone
    dialog.spin_boxes["far_mm"].setValue(3.25)
    user.wait_until(lambda: backend.tracker.zone == Zone(1000, 3250, left_mm=-500, right_mm=2000))
    user.click_button("Use an active zone", dialog)
    user.wait_until(lambda: backend.tracker.zone is None)


@pytest.mark.parametrize("initial_model", ["everyday"])
def test_window_saves_its_setup(window, controller, camera, user, tmp_path):
    window.live_workspace.set_zone(Zone(2000, 3500))
    window.live_workspace.sensitivity.set_levels(0.3, {RIGHT: 0.8, "another-model": 0.1})
    user.choose_menu_item(window.output_menu, "&Installation…")
    dialog = user.wait_for_dialog()
    dialog.text_edits["title"].setText("Тени")
    dialog.rows[RIGHT][1].setText("Вправо")
    user.click_button("None", dialog)
    user.click_button("Apply", dialog)
    assert "at least one" in user.get_visible_text(dialog)
    dialog.rows[RIGHT][0].setChecked(True)
    user.click_button("Apply", dialog)
    user.wait_until(lambda: user.snapshot.primary_model_state.labels == (RIGHT,))
    user.choose_menu_item(window.file_menu, "&Save Config As…")
    user.enter_file_path(tmp_path / "show.toml")
    assert tomllib.loads((tmp_path / "show.toml").read_text(encoding="utf-8")) == {
        "source": "kinect",
        "model": "everyday",
        "actions": [RIGHT],
        "max_people": 6,
        "sensitivity": {"default": 0.3, RIGHT: 0.8},
        "zone": {"near_m": 2.0, "far_m": 3.5},
        "presentation": {"title": "Тени", "names": {RIGHT: "Вправо"}},
    }


def test_dropped_config_replaces_the_setup_and_waits_for_the_camera(
    window,
    controller,
    backend,
    user,
    receiver,  # noqa: F811
    tmp_path,
    monkeypatch,
):
    monkeypatch.setattr("depthact.app.gui.supervisor.CAMERA_RETRY_INTERVAL_MS", 20)
    window.live_workspace.set_zone(Zone(2000, 3500))
    backend.unplugged, log_path = True, tmp_path / "events.jsonl"
    (tmp_path / "show.toml").write_text(
        f"source = 'kinect'\nosc = '{receiver.address}'\nactions = ['Left']\nmax_people = 2\n"
        "log = 'events.jsonl'\nsensitivity = {LEFT = 0.9}"
    )
    user.drop_file(tmp_path / "show.toml")
    user.wait_until(lambda: "unplugged" in log_path.read_text())
    backend.unplugged = False
    user.wait_until(lambda: user.snapshot.source and window.osc_output._sender)
    backend.camera.send_frames(second_person=LEFT)
    backend.camera.send_frames(second_person="idle")
    received = receiver.receive_until("person/2/end")
    assert received["labels"] == received["person/2/start"] == [LEFT]
    user.wait_until(lambda: '"event"' in log_path.read_text())
    record_types = [json.loads(line)["type"] for line in log_path.read_text().splitlines()]
    assert record_types == ["started", "fault", "recovered", "entered", "entered", "event"]
    assert backend.tracker.zone is None
    assert backend.models["everyday"].last_engine.sensitivity.overrides == {LEFT: 0.9}

    controller.apply_config(Config(source="kinect"), tmp_path / "other.toml")
    user.wait_until(lambda: user.snapshot.primary_model_state.labels == (LEFT, RIGHT))
    assert window.osc_output.requested_address is None


def test_invalid_config_changes_nothing(window, controller, camera, user, tmp_path):
    (tmp_path / "show.toml").write_text("source = 'sim'\nprsent = true")
    user.drop_file(tmp_path / "show.toml")
    assert "Did you mean 'present'?" in window.banner.notice.text
    assert window.source_picker.last_request.spec == "kinect"
