import numpy as np
from PyQt6.QtWidgets import QDialog, QLabel, QToolButton, QWidget

from depthact.app.gui.dialogs import camera_diagnostics
from depthact.app.session import SourceRequest
from depthact.devices.diagnostics import DiagnosticResult
from depthact.devices.factory import open_source
from depthact.devices.options import SourceOptions
from tests.app.fakes import save_clip


def test_truncated_file_is_reported_and_current_source_continues(window, clip, user, tmp_path):
    (tmp_path / "cut.npy").write_bytes(clip.read_bytes()[:5000])
    user.press_keys("Ctrl+O")
    user.enter_file_path(tmp_path / "cut.npy")
    user.wait_until(window.banner.isVisible)
    assert "cut.npy" in window.banner.text_label.text()
    user.press_keys("Home")
    user.wait_until(lambda: user.snapshot.frame_index == 0)
    user.drop_file(save_clip(tmp_path / "good.npy"))
    user.wait_until(lambda: not window.banner.isVisible())


def test_recent_file_reopens_with_its_options(window, clip, user, tmp_path):
    user.choose_menu_item(window.source_picker.dropdown, "Source O&ptions…")
    dialog = user.wait_for_dialog()
    dialog.fps.setValue(10)
    user.click_button("Open", dialog)
    user.wait_until(lambda: user.snapshot.source.fps == 10)
    user.drop_file(save_clip(tmp_path / "other.npy"))
    user.wait_until(lambda: user.snapshot.source.fps == 30)
    user.choose_menu_item(window.source_picker.recent_menu, "séance && co.npy")
    user.wait_until(lambda: user.snapshot.source.fps == 10)


def test_unit_error_offers_source_options(window, user, tmp_path):
    path = save_clip(tmp_path / "metres.npy")
    np.save(path, np.load(path) / 1000)
    user.drop_file(path)
    user.wait_until(window.banner.isVisible)
    user.click_button("Source options…")
    dialog = user.wait_for_dialog()
    dialog.depth_unit.setValue(1000)
    user.click_button("Open", dialog)
    assert user.wait_until(lambda: user.snapshot.frame).depth_mm[30, 40] == 2500


def test_device_and_depth_mode_reach_camera(window, user):
    user.choose_menu_item(window.source_picker.dropdown, "Azure Kinect")
    user.wait_until(lambda: user.snapshot.source)
    user.choose_menu_item(window.source_picker.dropdown, "Source O&ptions…")
    dialog = user.wait_for_dialog()
    dialog.device.setValue(1)
    dialog.depth_mode.setCurrentText("wfov-binned")
    user.click_button("Open", dialog)
    expected = SourceRequest("azure", SourceOptions(device=1, depth_mode="wfov-binned"))
    user.wait_until(lambda: user.snapshot.request == expected)


def test_record_button_writes_file(window, camera, user, tmp_path, monkeypatch):
    assert not window.live_workspace.transport.play_action.isEnabled()
    monkeypatch.setattr("depthact.devices.recording.recorder.LOW_DISK_SPACE_BYTES", 10**18)
    user.click(window.record_button)
    user.wait_until(
        lambda: (
            "REC" in user.get_visible_text() and "disk is running low" in user.get_visible_text()
        )
    )
    camera.send_frames(count=3)
    user.wait_until(lambda: user.snapshot.frame_index == 3)
    user.press_keys("Ctrl+R")
    user.wait_until(
        lambda: "Saved" in user.get_visible_text() and "REC" not in user.get_visible_text()
    )
    (path,) = (tmp_path / "recordings").iterdir()
    with open_source(path) as recording:
        assert len(recording.times_ms) == 3


def test_camera_error_offers_diagnostics(window, camera, user, monkeypatch):
    results = [DiagnosticResult("USB", False, "No camera is attached.", "Plug it in.")]
    monkeypatch.setattr(camera_diagnostics, "diagnose_cameras", {"kinect": results}.get)
    camera.error_message = "The camera was unplugged."
    user.wait_until(
        lambda: (
            camera.error_message in user.get_visible_text()
            and "Waiting for the camera" in user.get_visible_text()
        )
    )
    camera.error_message = None
    user.wait_until(lambda: not window.banner.isVisible())
    camera.fail("The driver exited.")
    user.wait_until(window.banner.isVisible)
    user.click_button("Check the camera…")
    user.wait_until(lambda: "Plug it in." in user.get_visible_text(user.wait_for_dialog()))


def test_attached_camera_is_offered(window, clip, user, monkeypatch):
    poll_results = iter([[], []])
    monkeypatch.setattr(
        camera_diagnostics, "list_attached_cameras", lambda: next(poll_results, ["kinect"])
    )
    monkeypatch.setattr(camera_diagnostics, "POLL_INTERVAL_MS", 10)
    window.camera_monitor.poll()
    user.wait_until(lambda: "Kinect v1 was plugged in." in user.get_visible_text())
    user.click_button("Use it")
    user.wait_until(lambda: user.snapshot.source.live)


def test_model_is_remembered_only_if_it_loads(window, user, tmp_path):
    for filename in ("mine.npz", "broken.npz"):
        np.savez(tmp_path / filename, card="{}")
    user.drop_file(tmp_path / "mine.npz")
    user.wait_until(lambda: window.model_picker.current_text == "mine · KELM")
    user.drop_file(tmp_path / "broken.npz")
    user.wait_until(
        lambda: (
            "is not a model" in user.get_visible_text()
            and window.model_picker.current_text == "mine · KELM"
        )
    )
    assert (
        [window.preferences.model] == window.preferences.model_files == [str(tmp_path / "mine.npz")]
    )


def test_workspace_shortcuts_apply_only_to_their_workspace(window, clip, user):
    window.add_workspace("Other", QLabel("Elsewhere"))
    user.press_keys("Ctrl+2")
    assert "Elsewhere" in user.get_visible_text()
    user.press_keys("M")
    assert not window.preferences.mirrored
    user.press_keys("Ctrl+1")
    user.press_keys("M")
    assert window.preferences.mirrored


def test_minimum_size_fits_small_screen_with_long_texts(window, clip, user):
    window.second_model_picker.select_model("a very long name " * 9)
    user.drop_file(clip.with_name("nowhere" * 30))
    user.wait_until(lambda: window.banner.isVisible() and len(user.snapshot.model_states) == 2)
    min_size = window.minimumSizeHint()
    assert min_size.width() <= 1024
    assert min_size.height() <= 600


def test_dialogs_and_presentation_leak_no_widgets(window, clip, user):
    def open_dialogs_and_count_objects():
        for action in (
            window.model_picker.about_action,
            window.live_workspace.zone_action,
            window.source_picker.open_file_action,
        ):
            action.trigger()
        user.choose_menu_item(window.output_menu, "&OSC…")
        window.start_presentation()
        window.presentation_view.close()
        user.wait_until(lambda: not window.findChildren(QDialog))
        return len(window.findChildren(QWidget)), window.osc_output.receivers(
            window.osc_output.notice_posted
        )

    assert open_dialogs_and_count_objects() == open_dialogs_and_count_objects()
    assert window.presentation_view.animations.model is None


def test_double_click_does_not_stop_new_recording(window, camera, user):
    user.click(window.record_button)
    user.wait_until(lambda: user.snapshot.recording)
    user.send_double_click(window.record_button)
    camera.send_frames(count=2)
    user.wait_until(lambda: user.snapshot.frame_index == 2)
    assert window.bridge.session.snapshot.recording


def test_double_click_steps_twice(window, clip, user):
    transport = window.live_workspace.transport
    (back_button,) = [
        button
        for button in transport.findChildren(QToolButton)
        if button.defaultAction() is transport.back_action
    ]
    user.click(back_button)
    user.send_double_click(back_button)
    user.wait_until(lambda: user.snapshot.frame_index == 57)


def test_opening_file_switches_to_live_workspace(window, user, tmp_path):
    window.add_workspace("Other", QLabel("Elsewhere"))
    user.press_keys("Ctrl+2")
    user.drop_file(save_clip(tmp_path / "a.npy"))
    assert window.live_workspace.isVisible()
