"""The whole teaching workflow in the real window, with the simulator and the bundled model."""

from PyQt6.QtTest import QTest

from depthact.app.gui.library.controller import LibraryController
from depthact.app.gui.main_window import MainWindow
from depthact.app.gui.preferences import Preferences
from depthact.app.library import bulk_edits
from depthact.app.library.trainer import train_library
from depthact.app.session import Session, SourceRequest
from depthact.core.progress import ignore_progress
from depthact.models.data.examples import ExampleReader
from tests.app.gui.driver import GuiDriver
from tests.app.library.fixtures import SmallSimulator


def test_record_label_train_and_recognise(qtbot, themed, tmp_path, monkeypatch):
    simulator = SmallSimulator()
    session = Session(open_source=lambda _: simulator)
    window = MainWindow(session, Preferences(library=tmp_path / "library", sound_cues=False))
    controller, user = LibraryController(window), GuiDriver(qtbot, window)
    context, record, train = controller.context, controller.record, controller.train
    span_editor, take_grid = controller.label.span_editor, record.take_grid
    qtbot.addWidget(window)
    window.show()
    window.source_picker.open(SourceRequest("sim"))
    user.wait_until(lambda: user.snapshot.frame, 120)
    session.playback.speed = 1000.0

    user.press_keys("Ctrl+2")
    QTest.keyClicks(record.actions_edit, "squat, side kick")
    QTest.keyClicks(record.subject_edit, "Ann")
    record.example_count_box.setValue(2)
    user.click_button("Record them as one set, without stopping")
    user.click_button("Then a take of “none of these”")
    user.click_button("Start recording")
    user.wait_until(lambda: len(take_grid.clips) == 4, 240)
    assert len(context.contents.recordings) == 2
    replaced_clip = take_grid.clips[-1]
    take_grid.setCurrentIndex(take_grid.model().index(3))
    user.click_button("Redo take")
    user.wait_until(lambda: len(take_grid.clips) == 4 and replaced_clip not in take_grid.clips, 120)
    session.playback.play(False)
    assert context.contents.clip_counts == {"squat": 2, "side kick": 2}

    user.press_keys("Ctrl+3")
    span = user.wait_until(lambda: span_editor.selected)
    user.press_keys("Del")
    user.wait_until(lambda: not controller.label.job_bar.is_running)
    user.click_button("Suggest spans")
    (suggestion,) = user.wait_until(lambda: span_editor.timeline.annotations, 60)
    assert suggestion.suggested
    assert suggestion.compute_overlap_ms(span) > 0.8 * span.duration_ms
    assert context.contents.clip_counts["side kick"] == 1
    user.press_keys("N")
    user.press_keys("2")
    assert context.contents.clip_counts["side kick"] == 2

    user.press_keys("Ctrl+5")
    user.click(train.train_button)
    user.wait_until(lambda: not train.job_bar.is_running, 240)
    assert "Recipe: motion with KELM. 4 of 4 clips correct (100.0%)" in user.get_visible_text()
    assert "other takes of the same person" in user.get_visible_text()
    assert "Too few takes" in user.get_visible_text()
    cell = train.matrix.get_cell_rect("squat", "squat").center()
    user.click(train.matrix, cell.x() / train.matrix.width(), cell.y() / train.matrix.height())
    assert [clip.label for clip in train.clip_grid.clips] == ["squat", "squat"]
    user.click_button("Export results…")
    user.enter_file_path(tmp_path)
    rows = (tmp_path / "results/confusion.csv").read_text("utf-8-sig").split("\n")
    assert rows[:3] == ["label,squat,side kick", "squat,2,0", "side kick,0,2"]

    user.click_button("Use it live")
    user.wait_until(lambda: user.snapshot.primary_model_state, 120)
    simulator = SmallSimulator(seed=9, script=["side-kick", "clap", "squat"])
    window.source_picker.open(SourceRequest("sim"))
    end_seconds = simulator.truth(60)[-1].end + 1
    user.wait_until(
        lambda: user.snapshot.source is simulator and user.snapshot.time_seconds > end_seconds, 120
    )
    session.playback.play(False)
    events = user.snapshot.primary_model_state.events
    assert [event.label for event in events] == ["side kick", "squat"]

    bulk_edits.rename_action(context.library, "squat", "duck")
    user.wait_until(lambda: window.tabs.tabText(4) == "Train •")
    user.press_keys("Ctrl+5")
    assert "older than its labels: 2 clips" in user.get_visible_text()
    window.close()
    assert session.close()

    monkeypatch.setattr(ExampleReader, "read_observations", None)  # Only the cache may be read.
    report = train_library(context.library, "motion", extend=False, progress=ignore_progress)
    assert report.predictions == ["duck", "duck", "side kick", "side kick"]
