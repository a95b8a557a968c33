import wave
from dataclasses import replace

import pytest
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QComboBox

from depthact.app.gui.library.widgets.prompter import format_prompt, select_sound
from depthact.app.gui.library.widgets.sounds import TONES, write_tone
from depthact.app.library import bulk_edits, cache
from depthact.app.library.capture.planning import Prompt, TakeRequest
from depthact.app.library.library import Library
from tests.app.library.fixtures import INITIAL_CLIPS, read_accepted_clips

LEFT_BUTTON = Qt.MouseButton.LeftButton


@pytest.fixture
def timeline(controller, user):
    """The timeline of a.mkv, paused on its first frame."""
    user.press_keys("Ctrl+3")
    user.press_keys("Down")
    timeline = controller.label.span_editor.timeline
    user.wait_until(lambda: len(timeline.annotations) == 2)
    return timeline


def drag_mouse(timeline, from_ms, to_ms):
    start, end = (QPoint(round(timeline.time_to_x(time_ms)), 80) for time_ms in (from_ms, to_ms))
    QTest.mousePress(timeline, LEFT_BUTTON, pos=start)
    QTest.mouseMove(timeline, end)
    QTest.mouseRelease(timeline, LEFT_BUTTON, pos=end)


def click_item(item_list, text):
    row = [item.text for item in item_list.items].index(text)
    position = item_list.visualRect(item_list.model().index(row)).center()
    QTest.mouseClick(item_list.viewport(), LEFT_BUTTON, pos=position)


def enter_name(user, text):
    name_box = user.wait_for_dialog().findChild(QComboBox)
    name_box.setEditText(text)
    QTest.keyClick(name_box, Qt.Key.Key_Return)


def test_spans_are_drawn_resized_split_relabelled_and_undone(timeline, user, library):
    drag_mouse(timeline, 2010, 2490)
    drag_mouse(timeline, 2500, 2800)
    drag_mouse(timeline, 2400, 2400)
    user.wait_until(lambda: timeline.playhead_ms == 2400)
    user.press_keys("S")
    user.press_keys("2")
    assert [clip[2:] for clip in read_accepted_clips(library)[2:4]] == [
        ("wave", 2000, 2367),
        ("clap", 2400, 2800),
    ]
    for _ in range(4):
        user.press_keys("Ctrl+Z")
    assert read_accepted_clips(library) == INITIAL_CLIPS


def test_overlapping_span_is_trimmed_or_refused(timeline, user, library):
    drag_mouse(timeline, 1100, 1400)
    assert "overlaps “clap”" in user.get_visible_text()
    assert read_accepted_clips(library) == INITIAL_CLIPS
    drag_mouse(timeline, 1300, 2000)
    assert read_accepted_clips(library)[1:3] == [
        INITIAL_CLIPS[1],
        ("a.mkv", "Ann", "wave", 1533, 2000),
    ]


def test_action_key_marks_both_ends_at_the_displayed_frames(timeline, user, library):
    drag_mouse(timeline, 1600, 1600)
    user.wait_until(lambda: timeline.playhead_ms == 1600)
    user.press_keys("Right")
    user.wait_until(lambda: timeline.playhead_ms == 1633)
    user.press_keys("0")
    user.press_keys("End")
    user.wait_until(lambda: timeline.playhead_ms == 2967)
    user.press_keys("0")
    assert read_accepted_clips(library)[2] == ("a.mkv", "Ann", "none", 1633, 2967)


def test_next_plays_a_span_once_or_in_a_loop(timeline, controller, user):
    player, times_ms = controller.label.player, []
    user.press_keys("N")
    user.wait_until(lambda: timeline.playhead_ms == 600 and not player.snapshot.playing)
    player.session.signals.frame_received.connect(lambda frame: times_ms.append(frame.time_ms))
    user.press_keys("Shift+L")
    user.wait_until(lambda: times_ms.count(400) == 2)


def test_label_reports_another_person_in_the_recording(controller, user, monkeypatch):
    analyse_recording = cache.analyse_recording

    def analyse_with_bystander(library, file, *arguments):
        people_count = 2 if file == "b.mkv" else 1
        return replace(analyse_recording(library, file, *arguments), max_people_count=people_count)

    monkeypatch.setattr(cache, "analyse_recording", analyse_with_bystander)
    user.press_keys("Ctrl+3")
    user.wait_until(lambda: "Someone else is in view" in user.get_visible_text())
    user.press_keys("Down")
    user.wait_until(lambda: controller.label.span_editor.timeline.energy is not None)
    assert "Someone else is in view" not in user.get_visible_text()


def test_browser_filters_merges_removes_and_restores(controller, user, library):
    browser = controller.browser
    user.press_keys("Ctrl+4")
    click_item(browser.action_list, "clap")
    assert [(item.text, item.note) for item in browser.subject_list.items[1:]] == [
        ("Ann", "1"),
        ("Bob", "0"),
    ]
    user.click_button("Rename or merge…")
    enter_name(user, "Wave")
    assert controller.context.contents.clip_counts == {"wave": 3}
    click_item(browser.subject_list, "Ann")
    user.click_button("Remove subject")
    assert read_accepted_clips(library) == INITIAL_CLIPS[2:]
    browser.status_filter.setCurrentText("Trash")
    browser.grid.selectAll()
    user.click_button("Restore")
    assert len(read_accepted_clips(library)) == 3
    user.press_keys("Ctrl+Z")
    user.click_button("Empty trash…")
    assert library.get_recording_path("a.mkv").exists()
    user.click_button("Delete permanently", user.wait_for_dialog())
    assert not library.get_recording_path("a.mkv").exists()


def test_removing_an_action_keeps_its_recordings(controller, user, library):
    user.press_keys("Ctrl+4")
    click_item(controller.browser.action_list, "wave")
    user.click_button("Remove")
    controller.browser.status_filter.setCurrentText("Trash")
    user.click_button("Empty trash…")
    user.click_button("Delete permanently", user.wait_for_dialog())
    assert read_accepted_clips(library) == [INITIAL_CLIPS[1]]
    assert library.get_recording_path("b.mkv").exists()


def test_edits_by_another_window_appear_and_names_stay_plain_text(controller, user, library):
    user.press_keys("Ctrl+5")
    bulk_edits.rename_action(Library(library.directory), "clap", "<b>&up")
    controller.context.poll_library()
    assert "“<b>&up” (1)" in user.get_visible_text()


def test_recording_is_disabled_while_a_file_plays(controller, clip, user):
    user.press_keys("Ctrl+2")
    assert "A file is playing" in user.get_visible_text()
    assert not controller.record.start_button.isEnabled()


def test_typed_action_can_be_marked_as_a_pose_before_recording(controller, camera, user):
    record = controller.record
    user.press_keys("Ctrl+2")
    record.sound_checkbox.setChecked(False)
    record.actions_edit.setPlainText("Star")
    user.choose_menu_item(record.pose_picker.menu(), "Star")
    user.click_button("Start recording")
    assert record.capture_run.prompt.request == TakeRequest("Star", 1, 3, is_pose=True)
    user.press_keys("Esc")


def test_shortcut_saves_a_false_event_as_a_negative_example(controller, clip, user, library):
    event = user.snapshot.primary_model_state.events[-1]
    user.press_keys("X")
    user.wait_until(lambda: "Saved as an example of “none of these”" in user.get_visible_text())
    *_, label, start_ms, end_ms = read_accepted_clips(library)[-1]
    assert label == "none"
    assert start_ms < 1000 * event.start < 1000 * event.end < end_ms


def test_shortcut_saves_an_example_that_awaits_its_label(controller, clip, user, library):
    user.press_keys("E")
    user.wait_for_dialog()
    assert read_accepted_clips(library) == INITIAL_CLIPS
    enter_name(user, "Salute")
    assert read_accepted_clips(library)[-1][2] == "Salute"


def test_each_phase_of_a_take_has_a_sound(tmp_path):
    countdown = [("countdown", remaining_ms) for remaining_ms in (3000, 2500, 1900, 900)]
    steps = [("ready", 0), *countdown, ("go", 0), ("hold", 2000), ("release", 0), ("ready", 0)]
    prompts = [Prompt(phase, TakeRequest("a"), 0, 1, remaining_ms) for phase, remaining_ms in steps]
    sounds = list(map(select_sound, prompts, prompts[1:]))
    assert sounds == ["tick", None, "tick", "tick", "go", "hold", "go", "recorded"]
    write_tone(tmp_path / "go.wav", "go")
    with wave.open(str(tmp_path / "go.wav")) as file:
        assert file.getnframes() / file.getframerate() == pytest.approx(TONES["go"][0][1])


def test_prompt_names_the_set_size_and_another_person():
    prompt = Prompt("go", TakeRequest("squat", repetition_count=7), 0, 1, has_other_people=True)
    expected = ("squat", "GO", "7 times, then keep still", "Someone else is in view")
    assert format_prompt(prompt) == expected
