import itertools
import shutil

import pytest
from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor

from depthact.app.gui.live.events import LABEL_COLUMN, PERSON_COLUMN
from depthact.app.gui.widgets.image_view import fit_rect
from depthact.app.outputs.colours import get_person_colour
from tests.app.fakes import LEFT, RIGHT, save_clip


def get_click_fractions(view, column, row):
    """Return the position of a pixel of the unmirrored 80x60 image, as fractions of `view`."""
    rect = fit_rect((60, 80), QRectF(view.rect()))
    x, y = rect.x() + rect.width() * (column + 0.5) / 80, rect.y() + rect.height() * row / 60
    return x / view.width(), y / view.height()


def get_displayed_colour(view, column, row):
    image, (x_fraction, y_fraction) = view.grab().toImage(), get_click_fractions(view, column, row)
    return image.pixelColor(int(x_fraction * image.width()), int(y_fraction * image.height()))


def test_dropped_clip_fills_every_panel(window, clip, user):
    live = window.live_workspace
    assert live.prediction_views[0].headline.text == RIGHT
    assert [live.event_list.topLevelItem(row).text(LABEL_COLUMN) for row in range(2)] == [
        RIGHT,
        LEFT,
    ]
    assert live.confidence_bars.labels == [LEFT, RIGHT]
    assert live.confidence_plot.curves[1].getData()[1].max() == pytest.approx(0.9)
    assert live.map_grid.display_maps.dmm.max() == 30
    assert not live.colour_view.isVisible()
    assert window.source_picker.text().strip() == "séance && co.npy"
    user.wait_until(lambda: "frame 60 of 60" in user.get_visible_text())
    assert "SIMULATED" not in user.get_visible_text()


def test_shortcuts_seek_and_control_playback(window, clip, user):
    for keys, index in [("Home", 0), ("Right", 1), ("Right", 2), ("Left", 1), ("Shift+Right", 59)]:
        user.press_keys(keys)
        user.wait_until(lambda index=index: user.snapshot.frame_index == index)
    user.press_keys("[")
    user.press_keys("L")
    assert (window.bridge.session.playback.speed, window.bridge.session.playback.loop) == (
        0.5,
        True,
    )
    user.press_keys("Space")
    user.wait_until(lambda: user.snapshot.playing and 0 < user.snapshot.frame_index < 59)
    user.press_keys("Space")
    user.wait_until(lambda: not user.snapshot.playing)


def test_page_keys_wrap_around_playlist(window, clip, user, tmp_path):
    for name in "abc":
        save_clip(tmp_path / f"list/{name}.npy", frames=10)
    user.drop_file(tmp_path / "list")
    user.wait_until(lambda: user.snapshot.in_playlist and user.snapshot.ended)
    for keys, index in [("PgUp", 10), ("PgUp", 0), ("PgUp", 20), ("PgDown", 0), ("PgDown", 10)]:
        user.press_keys(keys)
        user.wait_until(lambda index=index: user.snapshot.frame_index == index)
    user.wait_until(lambda: "b.npy" in user.get_visible_text())


def test_scrubber_click_shows_ongoing_action(window, clip, user):
    user.click(window.live_workspace.transport.scrubber, x_fraction=0.2)
    user.wait_until(lambda: "in progress" in user.get_visible_text())
    assert 9 <= user.snapshot.frame_index <= 13
    assert window.live_workspace.prediction_views[0].headline.text == LEFT
    assert window.live_workspace.confidence_bars.confidences == [{LEFT: 0.8, RIGHT: 0.0}]


def test_event_click_replays_event(window, clip, user):
    played_ms = []
    window.bridge.session.signals.frame_received.connect(
        lambda frame: played_ms.append(frame.time_ms)
    )
    user.click(window.live_workspace.event_list.viewport(), y_fraction=0.05)
    assert user.wait_until(lambda: played_ms)[0] == 500


def test_mirroring_flips_image_and_clicks(window, camera, backend, user):
    view, clicked_pixels = window.live_workspace.depth_view, backend.tracker.clicked_pixels
    camera.send_frames(LEFT)
    user.wait_until(lambda: user.snapshot.frame_index == 1)
    assert get_displayed_colour(view, 40, 40).green() > 190
    assert (
        get_displayed_colour(view, 20, 17).green()
        > 190
        > 100
        > get_displayed_colour(view, 59, 17).green()
    )
    assert get_displayed_colour(window.live_workspace.colour_view, 40, 30).getRgb()[:3] == (
        200,
        40,
        10,
    )
    user.click(view, *get_click_fractions(view, 20, 30.5))
    user.press_keys("M")
    assert (
        get_displayed_colour(view, 59, 17).green()
        > 190
        > 100
        > get_displayed_colour(view, 20, 17).green()
    )
    user.click(view, *get_click_fractions(view, 20, 30.5))
    user.wait_until(lambda: len(clicked_pixels) == 2)
    assert clicked_pixels == [(20, 30), (59, 30)]


def test_advice_is_shown_and_background_can_be_reset(window, camera, backend, user):
    backend.tracker.advice = "Step back: your feet are out of view"
    camera.send_frames()
    user.wait_until(lambda: backend.tracker.advice in user.get_visible_text())
    user.click_button("Reset Background")
    user.wait_until(lambda: backend.tracker.background_reset_count == 1)


def test_sensitivity_has_global_level_and_overrides(window, backend, user):
    engine = backend.models["arms"].last_engine
    user.click(window.live_workspace.sensitivity.slider, x_fraction=0.99)
    user.choose_menu_item(window.live_workspace.menus[1], "&Sensitivity per Action…")
    checkbox, slider = user.wait_for_dialog().rows[RIGHT]
    user.click(checkbox, x_fraction=0.05)
    user.click(slider, x_fraction=0.0)
    user.wait_until(lambda: engine.sensitivity.overrides == {RIGHT: 0.0})
    assert engine.sensitivity.level == 1.0


def test_second_model_is_shown_beside_primary(window, clip, user, tmp_path):
    window.second_model_picker.select_model("second")
    user.wait_until(lambda: window.live_workspace.prediction_views[1].headline.text == RIGHT)
    assert len(window.live_workspace.confidence_bars.confidences) == 2
    user.drop_file(save_clip(tmp_path / "seen.npy"))
    user.wait_until(
        lambda: "This clip was used to train arms and second." in user.get_visible_text()
    )
    window.second_model_picker.select_model("colour")
    user.wait_until(lambda: "This model needs colour" in user.get_visible_text())
    user.choose_menu_item(window.second_model_picker.dropdown, "None")
    user.wait_until(lambda: not window.live_workspace.prediction_views[1].isVisible())


def test_dataset_clip_shows_ground_truth(window, user, data, tmp_path):
    user.drop_file(shutil.copy(data / "MSRAction3D/a13_s02_e01_sdepth.mat", tmp_path))
    user.wait_until(lambda: "ground truth: bend" in user.get_visible_text())


def test_labels_do_not_interpret_markup(window, clip, user):
    user.choose_menu_item(window.model_picker.dropdown, "About This Model")
    assert "<i>arms</i> blocks" in user.get_visible_text(user.wait_for_dialog())
    labels = window.findChildren(type(window.banner.text_label))
    assert {label.textFormat() for label in labels} == {Qt.TextFormat.PlainText}


def test_every_person_has_colour_caption_and_events(window, show_frame):
    live = window.live_workspace
    show_frame(RIGHT, LEFT)
    show_frame(RIGHT, "idle")
    captions = [caption.lines for caption in live.depth_view.captions]
    assert captions == [["Person 1", RIGHT], ["Person 2", LEFT]]
    for person_id, column in ((1, 40), (2, 71)):
        colour = get_displayed_colour(live.depth_view, column, 50)
        assert colour.hue() == pytest.approx(QColor(get_person_colour(person_id)).hue(), abs=4)
    item = live.event_list.topLevelItem(0)
    assert (item.text(PERSON_COLUMN), item.text(LABEL_COLUMN)) == ("P2", LEFT)


def test_click_selects_whose_maps_and_prediction_are_shown(window, show_frame, user):
    live = window.live_workspace
    show_frame(RIGHT, LEFT)
    assert live.map_grid.display_maps.dmhi.max() == 1
    user.click(live.depth_view, *get_click_fractions(live.depth_view, 71, 50))
    user.wait_until(lambda: live.map_grid.display_maps.dmhi.max() == 2)  # without a new frame
    show_frame(RIGHT, LEFT)
    assert live.map_grid.display_maps.dmhi.max() == 2
    assert live.prediction_views[0].headline.text == LEFT
    assert "ACTION OF PERSON 2" in user.get_visible_text()


def test_bars_and_plot_show_selected_persons_earlier_event(window, show_frame, user):
    live = window.live_workspace
    for arm, second_person in ((None, LEFT), (RIGHT, "idle"), (None, "idle")):
        show_frame(arm, second_person)
    user.click(live.depth_view, *get_click_fractions(live.depth_view, 71, 50))
    user.wait_until(lambda: user.snapshot.selected_person_id == 2)
    show_frame(None, "idle")
    assert live.confidence_bars.confidences == [{LEFT: 0.9, RIGHT: 0.0}]
    assert [curve.isVisible() for curve in live.confidence_plot.curves] == [True, False]
    items = live.confidence_plot.event_items
    assert [item.toPlainText() for item in items if item.isVisible()] == [LEFT]


def test_repetition_count_is_shown_until_another_action(window, show_frame):
    live = window.live_workspace
    headline = live.prediction_views[0].headline
    for expected_count in (0, 2, 3):
        show_frame(LEFT)
        show_frame(None)
        assert (headline.text, headline.repetition_count) == (LEFT, expected_count)
    assert live.event_list.topLevelItem(0).text(LABEL_COLUMN) == "left \N{MULTIPLICATION SIGN}3"
    assert [item.isVisible() for item in live.confidence_plot.event_items] == [True, False, False]
    show_frame(RIGHT)
    assert (headline.text, headline.repetition_count) == (RIGHT, 0)


def test_pose_is_shown_for_as_long_as_it_is_held(window, backend, show_frame, user):
    backend.models["arms"].poses = {LEFT}
    for _ in range(45):
        show_frame(LEFT)
    headline = window.live_workspace.prediction_views[0].headline
    assert (headline.text, headline.repetition_count) == (LEFT, 0)
    assert "pose is being held" in user.get_visible_text()
    show_frame()
    assert "pose is being held" not in user.get_visible_text()


@pytest.mark.parametrize("initial_model", ["large"])
def test_24_confidence_bars_fit_without_scrolling(window, camera, user):
    bars = window.live_workspace.confidence_bars
    user.wait_until(lambda: bars.visibleRegion().boundingRect() == bars.rect())
    rects = bars.get_cell_rects()
    assert len(rects) == 24
    assert all(QRectF(bars.rect()).contains(rect) for rect in rects)
    assert not any(first.intersects(second) for first, second in itertools.combinations(rects, 2))


def test_actions_limit_bars_plot_and_events(window, show_frame, user):
    live = window.live_workspace
    window.model_picker.select_model("large", ["action-5", RIGHT])
    user.wait_until(lambda: live.confidence_bars.labels == ["action-5", RIGHT])
    for arm in (LEFT, RIGHT, None):
        show_frame(arm)
    assert live.confidence_bars.labels == live.sensitivity.labels
    assert len(live.confidence_plot.curves) == 2
    assert [event.label for event in user.snapshot.primary_model_state.events] == [RIGHT]
