import numpy as np
import pytest
import wakepy
from PyQt6.QtCore import QSizeF
from PyQt6.QtWidgets import QApplication

from depthact.app.gui.presentation.action_previews import ActionCard, select_page
from depthact.app.gui.presentation.layout import arrange_cells, compute_cell_size, compute_layout
from depthact.app.gui.presentation.trails import HALF_LIFE_MS, TrailRenderer
from depthact.app.installation.config import PresentationConfig
from depthact.app.session import SourceRequest
from depthact.core.frame import Frame
from tests.app.fakes import CAMERA, LEFT, RIGHT, make_depth_image


def get_current_actions(window):
    tiles = window.presentation_view.caption.tiles
    return [(tile.label, tile.repetition_count) for tile in tiles if tile.is_current]


def grab_rgb(widget):
    image = widget.grab().toImage()
    pixels = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint8)
    return pixels.reshape(image.height(), image.width(), 4)[..., 2::-1]


def test_presentation_shows_mirrored_person_and_action(window, camera, user):
    view = window.presentation_view
    user.press_keys("F11")
    assert view.isFullScreen()
    assert not window.isVisible()
    camera.send_frames(LEFT)
    user.wait_until(lambda: view.card_grids[0].cards[0].highlight_colour)
    assert get_current_actions(window) == [(LEFT, 0)]
    cards = [card for grid in view.card_grids if grid.isVisible() for card in grid.cards]
    assert [card[:2] for card in cards] == [(LEFT, pytest.approx(0.8)), (RIGHT, 0)]
    green = grab_rgb(view.stage)[..., 1] > 150
    half = green.shape[1] // 2
    assert green[:, half:].sum() > 1.2 * green[:, :half].sum()
    user.press_keys("Esc", view)
    assert window.isVisible()
    assert not view.isVisible()


def test_cards_are_paged_and_a_highlighted_card_is_always_shown():
    cards = [ActionCard(f"action-{index}") for index in range(50)]
    pages = {tuple(select_page(cards, tick)) for tick in range(0, 2000, 40)}
    assert sorted(map(len, pages)) == [16, 17, 17]
    assert set().union(*pages) == set(cards)
    cards[21] = ActionCard("action-21", 0.9, "#ff0000")
    assert all(cards[21] in select_page(cards, tick) for tick in range(0, 2000, 40))


@pytest.mark.parametrize("size", [(1920, 1080), (1024, 768), (800, 800), (1080, 1920)])
@pytest.mark.parametrize("card_count", [1, 5, 12])
def test_layout_is_symmetric_and_nothing_overlaps(size, card_count):
    layout = compute_layout(QSizeF(*size), 4 / 3, has_title=True)
    rects = [layout.title, layout.stage, layout.caption, layout.footnote]
    for region in layout.card_regions:
        cell_size = compute_cell_size(region.size(), card_count, 0.9)
        cells = arrange_cells(region, card_count, cell_size)
        assert len(cells) == card_count
        rects += cells
    assert np.mean([rect.center().x() for rect in rects]) == pytest.approx(size[0] / 2)
    coverage = np.zeros(size[::-1], np.uint8)
    for rect in rects:
        left, top, right, bottom = map(round, rect.adjusted(1, 1, -1, -1).getCoords())
        assert min(left, top) >= 0 and right <= size[0] and bottom <= size[1]
        coverage[top:bottom, left:right] += 1
    assert coverage.max() == 1


def test_lost_camera_reopens_without_dialog(window, backend, user, monkeypatch):
    monkeypatch.setattr("depthact.app.gui.presentation.view.RETRY_INTERVAL_MS", 20)
    backend.unplugged = True
    window.source_picker.open(SourceRequest("kinect"))
    window.start_presentation()
    user.wait_until(lambda: "unplugged" in user.get_visible_text(window.presentation_view))
    backend.unplugged = False
    user.wait_until(lambda: user.snapshot.source)
    first = backend.camera
    first.fail("The driver exited.")
    user.wait_until(lambda: backend.camera is not first)
    user.wait_until(
        lambda: backend.camera.send_frames(RIGHT) or get_current_actions(window) == [(RIGHT, 0)]
    )
    assert [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()] == [
        window.presentation_view
    ]


def test_trails_mark_previous_limb_position_and_decay():
    trails = TrailRenderer()
    for time_ms, arm in [(0, LEFT), (50, None), (50 + HALF_LIFE_MS, None)]:
        image = trails.render_frame(
            make_depth_image(arm), [(make_depth_image(arm) < 3000, "#4fd1c5")], time_ms
        )
    assert trails.intensity[17 * 4, 24 * 4] == pytest.approx(0.5)
    assert trails.intensity[40 * 4, 40 * 4] == 0
    assert image[17 * 8, 24 * 8] != image[17 * 8, 56 * 8] == 0xFF000000


def test_each_person_has_a_colour_an_action_and_a_count(window, show_frame):
    view = window.presentation_view
    view.set_config(PresentationConfig(person_colours=["#f00", "#00f"], background_colour="#020"))
    window.start_presentation()
    for arm in (RIGHT, None, RIGHT, None):
        show_frame(arm, LEFT)
    assert get_current_actions(window) == [(RIGHT, 2), (LEFT, 0)]
    assert [tile.colour for tile in view.caption.tiles] == ["#ff0000", "#0000ff"]
    colours = [view.stage.pixels[50 * 8, column * 8] for column in (5, 40, 71)]
    channels = np.array(colours).view(np.uint8).reshape(3, 4)[:, 2::-1]
    assert channels.argmax(axis=1).tolist() == [1, 0, 2]
    assert grab_rgb(view)[0, 0].tolist() == [0, 0x22, 0]


def test_idle_screen_demonstrates_each_action_until_someone_enters(
    window, camera, user, show_frame, backend
):
    view = window.presentation_view
    translations = {"step back": "Bitte zurücktreten"}
    view.set_config(PresentationConfig(idle_message="<b>欢迎</b>", translations=translations))
    window.start_presentation()
    camera._queue.put(Frame(np.full((60, 80), 4000, np.uint16), 67, CAMERA))
    camera.sent_count += 1
    user.wait_until(lambda: view.caption.headline == "<b>欢迎</b>")
    demonstrations = set()
    for _ in range(100):
        view.stage.advance_demonstration()
        demonstrations.add((view.stage.demonstrated_label, grab_rgb(view.stage).sum()))
    assert sorted(label for label, _ in demonstrations) == sorted([LEFT, RIGHT] * 2)
    backend.tracker.advice = "Step back: your feet are out of view"
    show_frame()
    assert (view.stage.demonstrated_label, view.caption.message) == (None, "Bitte zurücktreten")


def test_display_is_kept_awake_only_while_presenting(window):
    window.start_presentation()
    assert wakepy.current_mode().name == "keep.presenting"
    window.presentation_view.close()
    assert wakepy.global_modes() == []


def test_attached_camera_replaces_fallback_simulator(window, user):
    window.source_picker.open(SourceRequest("sim", is_fallback=True))
    window.start_presentation()
    user.wait_until(
        lambda: "no camera was found" in user.get_visible_text(window.presentation_view)
    )
    window.camera_monitor.camera_attached.emit(SourceRequest("kinect"))
    user.wait_until(lambda: user.snapshot.request == SourceRequest("kinect"))
