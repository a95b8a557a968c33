import pytest
from PyQt6.QtWidgets import QDialog

from depthact.app.gui.library.controller import LibraryController
from depthact.app.gui.main_window import MainWindow
from depthact.app.gui.preferences import Preferences
from depthact.app.session import Notice, Session, SourceRequest
from tests.app.fakes import LEFT, RIGHT, save_clip
from tests.app.gui.driver import GuiDriver


@pytest.fixture
def real_window(qtbot, themed, tmp_path):
    session = Session()
    window = MainWindow(session, Preferences(library=tmp_path / "library", loop=False))
    qtbot.addWidget(window)
    window.show()
    yield window
    window.close()
    assert session.close(60)
    assert window.bridge.wait_for_workers(60)


def test_event_is_explained_from_memory_and_from_its_file(real_window, qtbot, labelled):
    user, workspace = GuiDriver(qtbot, real_window), LibraryController(real_window).inspect
    real_window.model_picker.select_model("everyday-mmcrr")
    real_window.source_picker.open(SourceRequest(str(labelled / "squat/s1/take.npy")))
    event_list = real_window.live_workspace.event_list
    user.wait_until(event_list.topLevelItemCount, 240)
    event = user.snapshot.primary_model_state.events[-1]
    event_list.itemDoubleClicked.emit(event_list.topLevelItem(0), 0)
    assert workspace.isVisible()
    assert user.wait_until(lambda: workspace.evidence, 120).label == event.label
    assert workspace.explanation.label == event.label
    workspace.select_label("clap")
    user.wait_until(lambda: workspace.evidence.label == "clap")
    assert workspace.stage_panel.tile_view.grid.has_overlay
    workspace._event_clips.get_event_clip = lambda _: None
    workspace.inspect_event(event)
    assert user.wait_until(lambda: workspace.explanation, 60).label == event.label


def test_clip_list_filters_and_seeks(window, user, tmp_path):
    for subject in ("ada", "bob"):
        (tmp_path / "clips" / LEFT / subject).mkdir(parents=True)
        save_clip(tmp_path / "clips" / LEFT / subject / "take.npy")
    window.bridge.session.playback.autoplay = False
    user.drop_file(tmp_path / "clips")
    clip_list = window.live_workspace.clip_list
    user.wait_until(lambda: clip_list.summary_label.text() == "2 clips, 1 of 2 right")
    clip_list.search_field.setText("LEFT wrong")
    items = [clip_list.table.topLevelItem(index) for index in range(2)]
    assert [item.text(2) for item in items if not item.isHidden()] == [RIGHT]
    clip_list.table.itemClicked.emit(items[1], 0)
    scrubber = window.live_workspace.transport.scrubber
    user.wait_until(lambda: scrubber.minimum() == clip_list.entries[1].start_index > 0)


def test_maximised_panel_hides_the_others_until_escape(window, user):
    live = window.live_workspace
    live.panel_grid.maximize_actions["Motion maps"].trigger()
    user.wait_until(lambda: live.map_grid.width() > 0.9 * window.width())
    assert not live.depth_view.isVisible()
    user.press_keys("Esc")
    assert live.depth_view.isVisible()


def test_banner_moves_no_widget(window, qapp):
    geometry = window.live_workspace.parentWidget().geometry()
    window.show_notice(Notice("A problem."))
    qapp.processEvents()
    assert window.live_workspace.parentWidget().geometry() == geometry
    assert window.rect().contains(window.banner.geometry())


def test_key_list_is_read_from_the_menus(window, user):
    user.press_keys("F1")
    table = user.wait_for_dialog(QDialog).table
    items = map(table.topLevelItem, range(table.topLevelItemCount()))
    assert {item.text(0).strip(): item.text(1) for item in items}["Start Capture"] == "Ctrl+R"
