import csv
import socket
import threading

import av
import PIL.Image
import pytest
from PyQt6.QtWidgets import QFileDialog
from pythonosc.osc_message import OscMessage

from depthact.app.gui.dialogs.osc import OscDialog
from depthact.app.gui.installation_controller import InstallationController
from depthact.app.gui.toolbar.export_menu import ReplayExportDialog
from depthact.app.installation.config import Config
from depthact.app.session import SourceRequest
from tests.app.fakes import LEFT, RIGHT, save_clip


@pytest.fixture
def receiver():
    """A loopback address, and a function that returns the messages received under a prefix."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.setblocking(False)
        messages = []

        def get_messages(prefix):
            try:
                while True:
                    messages.append(OscMessage(listener.recv(65536)))
            except BlockingIOError:
                return [
                    message.params for message in messages if message.address.startswith(prefix)
                ]

        yield f"127.0.0.1:{listener.getsockname()[1]}", get_messages


def export_file(user, menu, item_text, path):
    user.choose_menu_item(menu, item_text)
    user.enter_file_path(path)
    user.wait_until(lambda: f"Exported {path}" in user.get_visible_text())


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_osc_dialog_tests_starts_and_stops_sending(window, camera, user, receiver):
    address, get_messages = receiver
    user.choose_menu_item(window.output_menu, "&OSC…")
    dialog = user.wait_for_dialog(OscDialog)
    dialog.address_edit.setText("no port")
    user.click_button("Send OSC", dialog)
    user.wait_until(
        lambda: (
            "HOST:PORT" in user.get_visible_text(dialog) and not dialog.send_checkbox.isChecked()
        )
    )
    dialog.address_edit.setText(address)
    user.click_button("Send a test message", dialog)
    user.wait_until(lambda: get_messages("/depthact/test"))
    user.click_button("Send OSC", dialog)
    user.wait_until(lambda: f"Sending to {address}" in user.get_visible_text(dialog))
    camera.send_frames(LEFT)
    camera.send_frames()
    assert user.wait_until(lambda: get_messages("/depthact/event"))[0][:2] == [LEFT, 0]
    assert address in user.get_visible_text(window.status_bar)
    user.click_button("Send OSC", dialog)
    assert address not in user.get_visible_text(window.status_bar)
    camera.send_frames(RIGHT)
    camera.send_frames()
    user.wait_until(lambda: len(user.snapshot.primary_model_state.events) == 2)
    assert len(get_messages("/depthact/event")) == 1


def test_csv_exports_list_replayed_intervals_once(window, clip, user, tmp_path):
    user.press_keys("Space")
    user.wait_until(lambda: user.snapshot.primary_model_state.events and user.snapshot.ended)
    export_file(user, window.export_menu, "&Events as CSV…", tmp_path / "é.csv")
    events = [(row["label"], float(row["start"])) for row in read_rows(tmp_path / "é.csv")]
    assert events == [(LEFT, 0.2), (RIGHT, 1.0)]
    export_file(user, window.export_menu, "&Confidences as CSV…", tmp_path / "c.csv")
    rows = read_rows(tmp_path / "c.csv")
    assert [round(float(row["seconds"]) * 15) for row in rows] == list(range(30))
    assert [i for i, row in enumerate(rows) if float(row[LEFT]) == 0.8] == list(range(3, 9))


def test_map_is_exported_as_png(window, clip, user, tmp_path):
    export_file(user, window.export_menu.maps_menu, "dmhi…", tmp_path / "map.png")
    with PIL.Image.open(tmp_path / "map.png") as image:
        assert image.getpixel((0, 0)) == image.getpixel((47, 47)) != image.getpixel((47, 0))


def test_replay_is_exported_as_video(window, clip, user, tmp_path):
    export_file(user, window.export_menu, "&Replay as MP4…", tmp_path / "replay.mp4")
    with av.open(tmp_path / "replay.mp4") as video:
        assert video.streams.video[0].frames >= 60


@pytest.mark.parametrize("close_window", [False, True])
def test_cancelled_replay_leaves_no_file(window, clip, backend, user, tmp_path, close_window):
    resume = threading.Event()
    backend.models["arms"].before_update = resume.wait
    (tmp_path / "out").mkdir()
    user.choose_menu_item(window.export_menu, "&Replay as MP4…")
    user.enter_file_path(tmp_path / "out/replay.mp4")
    user.wait_until(lambda: list((tmp_path / "out").iterdir()))
    if close_window:
        window.close()
    else:
        user.click_button("Cancel", user.wait_for_dialog(ReplayExportDialog))
    resume.set()
    assert window.bridge.wait_for_workers(60)
    assert not list((tmp_path / "out").iterdir())


def test_partial_export_is_reported_and_replaces_no_file(window, clip, user, tmp_path):
    export_file(user, window.export_menu, "&Events as CSV…", path := tmp_path / "events.csv")
    window.bridge.session.playback.autoplay = False
    user.drop_file(other_clip := save_clip(tmp_path / "other.npy"))
    user.wait_until(lambda: user.snapshot.clip_path == other_clip)
    window.bridge.session.playback.seek(20)
    user.wait_until(lambda: len(user.snapshot.primary_model_state.events) == 1)
    user.choose_menu_item(window.export_menu, "&Events as CSV…")
    user.wait_for_dialog().setOption(QFileDialog.Option.DontConfirmOverwrite)
    user.enter_file_path(path)
    user.wait_until(lambda: "Exported a partial result" in user.get_visible_text())
    assert [row["label"] for row in read_rows(path)] == [LEFT, RIGHT]
    assert [row["label"] for row in read_rows(tmp_path / "events.partial.csv")] == [LEFT]


def test_repetitions_are_exported(window, show_frame, user, tmp_path):
    for arm in (LEFT, None) * 3:
        show_frame(arm)
    export_file(user, window.export_menu, "Re&petitions as CSV…", tmp_path / "sets.csv")
    assert [row["repetition_count"] for row in read_rows(tmp_path / "sets.csv")] == ["1", "2", "3"]


def test_osc_sends_simulated_events_only_if_sim_was_chosen(
    window, backend, user, receiver, monkeypatch
):
    address, get_messages = receiver
    monkeypatch.setattr("depthact.devices.factory.get_default_source", lambda: "sim")
    InstallationController(window).apply_config(Config(model="arms", osc=[address]), None)
    user.wait_until(lambda: user.snapshot.source and get_messages("/depthact/heartbeat"))
    backend.simulator.send_frames(LEFT)
    backend.simulator.send_frames()
    user.wait_until(lambda: user.snapshot.primary_model_state.events)
    user.wait_until(lambda: "is paused" in user.get_visible_text(window.status_bar))
    user.choose_menu_item(window.source_picker.dropdown, "Simulator")
    user.wait_until(lambda: user.snapshot.request == SourceRequest("sim"))
    backend.simulator.send_frames(RIGHT)
    backend.simulator.send_frames()
    events = user.wait_until(lambda: get_messages("/depthact/event"))
    assert [parameters[0] for parameters in events] == [RIGHT]


@pytest.mark.parametrize("initial_model", [None])
def test_missing_remembered_model_is_reported_kept_and_sends_nothing(
    window, backend, user, receiver, tmp_path
):
    address, get_messages = receiver
    window.preferences.model = missing_path = str(tmp_path / "broken.npz")
    window.preferences.second_model = "second"
    InstallationController(window).apply_config(Config(source="kinect", osc=[address]), None)
    user.wait_until(lambda: user.snapshot.source and user.snapshot.model_states)
    backend.camera.send_frames(LEFT)
    backend.camera.send_frames()
    user.wait_until(lambda: user.snapshot.model_states[0].events)
    user.wait_until(lambda: "recognition is off" in user.get_visible_text())
    assert missing_path in window.banner.notice.text
    assert (window.preferences.model, list(backend.models)) == (missing_path, ["second"])
    assert not get_messages("/")
    window.model_picker.select_model("arms")
    user.wait_until(lambda: get_messages("/depthact/heartbeat"))
