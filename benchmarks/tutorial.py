"""Teaches four simulated actions through the window, and saves the tutorial's screenshots.

xvfb-run -s "-screen 0 1280x720x24" python -m benchmarks.tutorial
"""

import tempfile
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from PIL import Image, ImageQt

from depthact.app.gui import launch
from depthact.app.gui.library.controller import LibraryController
from depthact.app.gui.main_window import MainWindow
from depthact.app.gui.preferences import Preferences
from depthact.app.library.io.recordings import write_frames
from depthact.app.session import Session, SourceRequest
from depthact.devices.sim import Simulator

from .screenshot import IMAGE_DIRECTORY
from .window import run_until

ACTIONS = ["wave", "squat", "clap", "side kick"]


def run_tutorial(directory: Path) -> None:
    window = MainWindow(Session(), Preferences(library=directory / "library", sound_cues=False))
    controller = LibraryController(window)
    record, label, train = controller.record, controller.label, controller.train

    def wait_until(condition: Callable[[], object]) -> None:
        run_until(window, lambda _: bool(condition()))

    def save_screenshot(name: str, after_seconds: float) -> None:
        due_seconds = window.bridge.snapshot.time_seconds + after_seconds
        window.banner.dismiss()
        wait_until(lambda: window.bridge.snapshot.time_seconds > due_seconds)
        image = ImageQt.fromqpixmap(window.grab()).convert("RGB")
        image.quantize(256, Image.Quantize.FASTOCTREE).save(
            IMAGE_DIRECTORY / f"{name}.png", optimize=True
        )

    window.show()
    window.model_picker.select_model("everyday")
    window.source_picker.open(SourceRequest("sim"))
    wait_until(lambda: window.bridge.snapshot.analysis)
    controller.context.record_requested.emit(ACTIONS)
    record.subject_edit.setText("P01")
    started = time.monotonic()
    record.start()
    wait_until(
        lambda: (
            (prompt := record.prompter.prompt)
            and (prompt.completed_count, prompt.phase) == (1, "go")
        )
    )
    save_screenshot("record", 1.2)
    wait_until(lambda: record.take_grid.clips)
    recorded = time.monotonic()
    controller.context.train_requested.emit()
    wait_until(lambda: not train.job_bar.is_running)
    print(f"Recording {recorded - started:.0f} s, training {time.monotonic() - recorded:.0f} s")
    print(train.summary_label.text())
    train.matrix.cell_clicked.emit("side kick", "side kick")
    save_screenshot("train", 5)

    train.activate_model()
    recording_path = directory / "session.mkv"
    write_frames(recording_path, islice(Simulator(3).frames(), 0, 1020, 2), 15, colour=True)
    controller.import_export.import_paths([recording_path])
    wait_until(lambda: label.span_editor.timeline.annotations)
    label.span_editor.select_span(label.span_editor.timeline.annotations[0])
    for _ in range(2):
        label.span_editor.accept_action.trigger()
    wait_until(
        lambda: (
            (annotation := label.span_editor.selected)
            and label.span_editor.timeline.playhead_ms > annotation.start_ms
        )
    )
    save_screenshot("label", 0.8)
    window.close()
    window.bridge.session.close()


if __name__ == "__main__":
    application = launch.prepare_application()
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_tutorial(Path(temporary_directory))
