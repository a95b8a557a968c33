"""Generates the screenshots in docs/images from the simulator.

xvfb-run -s "-screen 0 1280x720x24" python -m benchmarks.screenshot [--animation | --camera-setup]
"""

import argparse
from pathlib import Path

from PIL import Image, ImageQt
from PyQt6.QtWidgets import QWidget

from depthact.app.gui import launch
from depthact.app.gui.dialogs.camera_setup import DEFAULT_ZONE, CameraSetupDialog
from depthact.app.gui.main_window import MainWindow
from depthact.app.gui.preferences import Preferences
from depthact.app.session import Session, Snapshot, SourceRequest
from depthact.devices.sim import Actor, Person, Simulator, Step

from .window import run_until, show_window

IMAGE_DIRECTORY = Path(__file__).parents[1] / "docs/images"
SCREENSHOT_ACTIONS = ("squat", "clap", "side-kick", "draw-circle", "two-hand-wave")
ANIMATION_ACTIONS = ("two-hand-wave", "side-kick", "draw-circle")
ANIMATION_SIZE, ANIMATION_STEP_MS = (720, 405), 100


def open_simulated_window(script: tuple[str, ...], model: str) -> tuple[MainWindow, Simulator]:
    simulator = Simulator(script=[step for action in script for step in (1.2, action)])
    preferences = Preferences(library=IMAGE_DIRECTORY)  # hides the user's own library
    window = show_window(Session(open_source=lambda _: simulator), preferences)
    window.model_picker.select_model(model)
    window.source_picker.open(SourceRequest("sim"))
    return window, simulator


def save_screenshot(model: str, output_directory: Path) -> None:
    window, simulator = open_simulated_window(SCREENSHOT_ACTIONS, model)
    last_span = simulator.truth(60)[-1]
    run_until(
        window,
        lambda snapshot: (
            snapshot.time_seconds >= last_span.start + 0.62 * (last_span.end - last_span.start)
        ),
    )
    _grab_widget(window).save(output_directory / "window.png", optimize=True)
    _close_window(window)


def save_camera_setup(model: str, output_directory: Path) -> None:
    positions_m = (0.3, 3.2), (-0.7, 3.0), (1.55, 3.7)
    first, *others = (
        Actor(Person(x_m=x_m, distance_m=distance_m), [Step("empty", 1), "idle"])
        for x_m, distance_m in positions_m
    )
    simulator = Simulator(colour=False, person=first.person, script=first.script, others=others)
    window = show_window(Session(open_source=lambda _: simulator), Preferences(zone=DEFAULT_ZONE))
    window.model_picker.select_model(model)
    window.source_picker.open(SourceRequest("sim"))
    run_until(window, lambda snapshot: snapshot.time_seconds > 2.5)
    window.live_workspace.zone_action.trigger()
    image = _grab_widget(window.findChild(CameraSetupDialog))
    image.save(output_directory / "camera-setup.png", optimize=True)
    _close_window(window)


def save_animation(model: str, output_directory: Path) -> None:
    window, simulator = open_simulated_window(ANIMATION_ACTIONS, model)
    window.start_presentation()
    spans, images = simulator.truth(60), list[Image.Image]()

    def capture_frame(snapshot: Snapshot) -> bool:
        if 1000 * (snapshot.time_seconds - spans[0].start) >= len(images) * ANIMATION_STEP_MS:
            window.presentation_view.footnote.setText("Simulated")
            images.append(
                _grab_widget(window.presentation_view).resize(
                    ANIMATION_SIZE, Image.Resampling.HAMMING
                )
            )
        return snapshot.time_seconds > spans[-1].end + 1.2

    run_until(window, capture_frame)
    _close_window(window)
    # One palette for all frames lets the file store only what changes.
    samples = images[:: len(images) // 12]
    strip = Image.new("RGB", (ANIMATION_SIZE[0], ANIMATION_SIZE[1] * len(samples)))
    for index, image in enumerate(samples):
        strip.paste(image, (0, index * ANIMATION_SIZE[1]))
    palette = strip.quantize(160, Image.Quantize.FASTOCTREE)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    first.save(
        output_directory / "stage.gif",
        save_all=True,
        append_images=rest,
        duration=ANIMATION_STEP_MS,
        loop=0,
    )


def _grab_widget(widget: QWidget) -> Image.Image:
    return ImageQt.fromqpixmap(widget.grab()).convert("RGB")


def _close_window(window: MainWindow) -> None:
    window.close()
    window.bridge.session.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="everyday")
    parser.add_argument("--out", type=Path, default=IMAGE_DIRECTORY)
    parser.add_argument("--animation", action="store_true", help="make stage.gif, not window.png")
    parser.add_argument("--camera-setup", action="store_true", help="make camera-setup.png")
    arguments = parser.parse_args()
    application = launch.prepare_application()
    application.setQuitOnLastWindowClosed(False)
    arguments.out.mkdir(parents=True, exist_ok=True)
    save_image = save_camera_setup if arguments.camera_setup else save_screenshot
    (save_animation if arguments.animation else save_image)(arguments.model, arguments.out)


if __name__ == "__main__":
    main()
