"""Simulated frame streams for the capture tests, and a function that records takes from them."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import count, islice

import cv2
import numpy as np
from psygnal import SignalInstance

from depthact.app.library.capture.capture_run import CaptureRun
from depthact.app.library.capture.planning import CapturePlan
from depthact.app.library.library import Library
from depthact.core.frame import Camera, Frame
from depthact.devices.source import Source
from tests.app.library.fixtures import SmallSimulator

FPS = 15
CAMERA = Camera.pinhole(320, 240)


class PushedSource(Source):
    """Describes a camera whose frames the test emits itself."""

    name, camera, fps, has_colour = "pushed", CAMERA, float(FPS), False

    def frames(self, start=0):
        return iter(())


@dataclass
class CaptureResult:
    recordings: list
    prompts: list
    messages: list

    @property
    def phases(self):
        return [*dict.fromkeys(prompt.phase for prompt in self.prompts)]

    def find_start_index(self):
        """Return the index of the first take's first frame."""
        return [prompt.phase for prompt in self.prompts].index("countdown")


def record_takes(directory, frames, requests, *, part="body", source=None):
    library, signal, notices, prompts = Library(directory), SignalInstance((Frame,)), [], []
    plan = CapturePlan(requests, "Ann", part)
    run = CaptureRun(
        library, source or PushedSource(), signal, plan, colour=True, notify=notices.append
    )
    for frame in frames:
        signal.emit(frame)
        prompts.append(run.prompt)
        if run.prompt.phase == "done":
            break
    run.stop()
    run.wait_until_saved()
    assert len(signal) == 0, "the run must disconnect from the frames"
    recordings = list(library.contents.recordings.values())
    return CaptureResult(recordings, prompts, [notice.text for notice in notices])


@cache
def simulate_kick():
    """Return 11 s of frames with a kick just after the first countdown, and its true span."""
    simulator = SmallSimulator(script=[7.4, "side-kick"])
    return list(islice(simulator.frames(), 11 * FPS)), simulator.truth(11)[0]


def repeat_frame(frame, seconds, start_ms=0):
    times_ms = (start_ms + round(index * 1000 / FPS) for index in range(FPS * seconds))
    return [replace(frame, time_ms=time_ms) for time_ms in times_ms]


def simulate_hand(gestures):
    """Yield a cut-out hand. For each (start, dx, dy), it moves out and back by that many pixels."""
    for index in count():
        seconds, centre = index / FPS, np.array([160.0, 120.0])
        for start, *offset_px in gestures:
            if 0 < seconds - start < 1.5:
                centre += np.sin(np.pi * (seconds - start) / 1.5) * np.array(offset_px)
        depth_mm = np.zeros((240, 320), np.uint16)
        cv2.ellipse(depth_mm, centre.round().astype(int).tolist(), (16, 28), 0, 0, 360, 800, -1)
        yield Frame(depth_mm, round(1000 * seconds), CAMERA)
