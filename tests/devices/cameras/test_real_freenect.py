"""The real binding, with fakenect playing a dump in place of the USB device."""

import ctypes
import re
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

import numpy as np
import pytest

from depthact.core.pipeline import detect_events
from depthact.devices.cameras.kinect import select_camera_subdevice
from depthact.devices.factory import SourceOptions, get_default_source, open_source
from tests.devices.builders import save_fakenect_dump

FAKENECT_LIBRARY = next(Path("/usr/lib").glob("*/fakenect/libfreenect.so.0.?"), None)
pytestmark = pytest.mark.skipif(
    not (FAKENECT_LIBRARY and find_spec("freenect")),
    reason="needs freenect and Debian's libfreenect-dev",
)


@pytest.fixture
def play_dump(monkeypatch):
    def read_first_pass(dump, until_ms, options):
        monkeypatch.setenv(
            "LD_PRELOAD",
            f"{FAKENECT_LIBRARY}:{FAKENECT_LIBRARY.parents[1] / FAKENECT_LIBRARY.name}",
        )
        monkeypatch.setenv("FAKENECT_PATH", str(dump))
        with open_source(get_default_source(), options) as source:
            return list(takewhile(lambda frame: frame.time_ms < until_ms, source.frames()))

    return read_first_pass


def test_live_frames_match_file_reader_on_real_dump(play_dump, colour_dump):
    live_frames, file_frames = (
        play_dump(colour_dump, 300, SourceOptions()),
        list(open_source(colour_dump).frames()),
    )
    for actual, expected in zip(live_frames, file_frames[:-1], strict=True):
        assert actual.time_ms == expected.time_ms
        assert abs(actual.depth_mm.astype(int) - expected.depth_mm).max() <= 1
        assert np.median(abs(actual.colour.astype(int) - expected.colour)) < 8


def test_simulated_swipes_are_recognised_unmirrored(play_dump, tmp_path):
    from depthact.devices.sim import Simulator
    from depthact.models.store import load_model

    simulator = Simulator(colour=False, script=[1.5, "swipe-left", 1.5, "swipe-right"])
    frame_count = round(30 * (simulator.truth(60)[-1].end + 1.2))
    frames = [simulator.frame(index) for index in range(0, frame_count, 2)]
    times_ms = [frame.time_ms for frame in frames]
    dump = save_fakenect_dump(
        tmp_path / "a", [frame.depth_mm for frame in frames], times_ms, speed=3
    )
    live_frames = play_dump(dump, times_ms[-2], SourceOptions(colour=False))
    events = detect_events(load_model("everyday").create_engine(), live_frames)
    assert [event.label for event in events] == ["swipe-left", "swipe-right"]


def test_only_the_camera_subdevice_is_selected():
    import freenect

    if (context := freenect.init()) is None:
        pytest.skip("libusb cannot be initialised")
    pointer = ctypes.c_void_p(int(re.search("0x[0-9a-f]+", repr(context))[0], 16))
    get_subdevices = ctypes.CDLL(freenect.__file__).freenect_enabled_subdevices
    assert get_subdevices(pointer) == freenect.DEVICE_MOTOR | freenect.DEVICE_CAMERA
    select_camera_subdevice(freenect, context)
    assert get_subdevices(pointer) == freenect.DEVICE_CAMERA
    freenect.shutdown(context)
