from dataclasses import replace

import numpy as np
from PyQt6.QtTest import QTest

from depthact.app.gui.library.controller import LibraryController
from depthact.app.gui.library.widgets import thumbnails
from depthact.app.library import bulk_edits, cache
from depthact.app.library.capture.sequencer import TakeSequencer
from depthact.app.library.io.importer import import_paths
from depthact.app.library.library import Library
from depthact.core.errors import DepthactError
from tests.app.fakes import save_clip
from tests.devices.builders import make_frames, write_recording


def test_timeline_shows_a_recording_with_a_clock_jump_of_years(window, user, tmp_path):
    write_recording(tmp_path / "jump.mkv", make_frames(4, times_ms=[0, 33, 10**12, 10**12 + 33]))
    window.preferences.library = tmp_path / "library"
    import_paths(Library(window.preferences.library), [tmp_path / "jump.mkv"])
    timeline = LibraryController(window).label.span_editor.timeline
    user.press_keys("Ctrl+3")
    user.wait_until(lambda: timeline.duration_ms > 10**12)
    timeline.repaint()
    timeline.set_view(10**12 - 5000, 5000)
    assert timeline.view_start_ms == 10**12 - 5000


def test_typing_appends_to_the_prefilled_actions(window, kept):
    window.preferences.library = kept / "library"
    actions_edit = LibraryController(window).record.actions_edit
    QTest.keyClicks(actions_edit, "clap")
    assert actions_edit.toPlainText().splitlines() == ["wave", "side kick", "clap"]


def test_file_dropped_on_the_browser_is_imported(controller, user, tmp_path):
    user.press_keys("Ctrl+4")
    user.drop_file(save_clip(tmp_path / "new.npy", 45))
    user.wait_until(lambda: "new.mkv" in controller.context.contents.recordings)
    assert user.snapshot.request is None


def test_deleted_recording_is_reported_and_others_still_open(controller, window, user, library):
    label = controller.label
    library.get_recording_path("a.mkv").unlink()
    user.press_keys("Ctrl+3")
    user.wait_until(lambda: label.span_editor.annotation_editor)
    user.press_keys("Down")
    user.wait_until(lambda: "cannot be opened" in label.depth_view.placeholder)
    assert "a.mkv" in user.get_visible_text(window.banner)
    assert not label.transport.isVisible()
    user.press_keys("Up")
    user.wait_until(lambda: label.span_editor.annotation_editor and label.transport.isVisible())


def test_thumbnail_loads_once_a_missing_file_is_restored(controller, user, library, tmp_path):
    get_thumbnail = thumbnails.ThumbnailCache(controller.context).get_thumbnail
    clip = library.contents.clips[0]
    library.get_recording_path(clip.file).rename(tmp_path / "moved.mkv")
    user.wait_until(lambda: get_thumbnail(clip) == "file missing")
    (tmp_path / "moved.mkv").rename(library.get_recording_path(clip.file))
    user.wait_until(lambda: str(get_thumbnail(clip)) not in ("file missing", "…"))


def test_moved_library_is_reported_until_it_returns(controller, window, library, tmp_path):
    library.directory.rename(tmp_path / "moved")
    controller.context.poll_library()
    assert str(library.directory / "library.jsonl") in window.banner.notice.text
    (tmp_path / "moved").rename(library.directory)
    controller.context.poll_library()
    assert window.banner.notice is None


def test_missing_remembered_library_is_reported(window, user, tmp_path):
    window.preferences.library = tmp_path / "unplugged"
    LibraryController(window)
    assert "unplugged does not exist" in user.get_visible_text()


def test_longest_names_do_not_widen_the_window(controller, window, user, library):
    bulk_edits.rename_action(library, "clap", "W" * 80)
    controller.context.poll_library()
    for tab_number in range(2, 6):
        user.press_keys(f"Ctrl+{tab_number}")
        QTest.qWait(1)
        assert window.minimumSizeHint().width() <= 1024
    area = controller.train.recommendations_area
    assert "W" * 80 in user.get_visible_text(area)
    assert area.widget().width() <= area.width()


def test_thumbnails_load_in_display_order(controller, user, monkeypatch):
    requested = []

    def get_thumbnail(library, clip):
        requested.append(clip)
        return np.ones((9, 9), np.uint8)

    monkeypatch.setattr(thumbnails, "_BATCH_SECONDS", 0)
    monkeypatch.setattr(cache, "get_thumbnail", get_thumbnail)
    user.press_keys("Ctrl+4")
    user.wait_until(lambda: len(requested) == 3)
    assert requested == controller.browser.grid.clips


def test_capture_error_is_not_replaced_by_the_success_message(
    controller, camera, user, monkeypatch
):
    def fail_after_one_take(sequencer, frame):
        sequencer.prompt = replace(sequencer.prompt, completed_count=1)
        raise DepthactError("The disk is full.")

    monkeypatch.setattr(TakeSequencer, "_process_frame", fail_after_one_take)
    user.press_keys("Ctrl+2")
    controller.record.sound_checkbox.setChecked(False)
    user.click_button("Start recording")
    camera.send_frames()
    user.wait_until(lambda: controller.record.capture_run is None)
    assert controller.context.bridge.wait_for_workers(20)
    QTest.qWait(1)
    assert "The disk is full." in user.get_visible_text()
