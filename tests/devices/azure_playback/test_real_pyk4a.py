"""The Azure driver and reader against real pyk4a objects, backed by a recording."""

from dataclasses import astuple
from threading import Event

import numpy as np
import pytest

from depthact.devices import azure_optics
from depthact.devices.cameras.azure import AzureDriver
from depthact.devices.diagnostics import diagnose_cameras
from depthact.devices.factory import SourceOptions, open_source
from depthact.devices.options import DEPTH_MODES

pyk4a = pytest.importorskip("pyk4a", reason="needs pyk4a and the Azure Kinect SDK")


@pytest.fixture
def path(data):
    return data / "azure/pyk4a_recording.mkv"


def test_driver_output_matches_the_file_reader(path, monkeypatch):
    class PlaybackDevice(pyk4a.PyK4APlayback):
        def __init__(self, config, device_id, thread_safe):
            super().__init__(path, thread_safe)

        start, stop = pyk4a.PyK4APlayback.open, pyk4a.PyK4APlayback.close

        def get_capture(self, timeout):
            try:
                return self.get_next_capture()
            except EOFError:
                raise pyk4a.K4AException from None

    monkeypatch.setattr(pyk4a, "PyK4A", PlaybackDevice)
    driver, depth_images, colour_images = AzureDriver(SourceOptions()), {}, {}
    driver.stream_images(depth_images.__setitem__, colour_images.__setitem__, Event())
    ((clock_ms, depth),) = depth_images.items()
    message, (frame,) = (
        driver.convert_images(clock_ms, depth, *colour_images.values()),
        open_source(path).frames(),
    )
    assert clock_ms == pytest.approx(800.222)
    # The SDK's matrices are float32.
    assert np.hstack(astuple(message.camera)) == pytest.approx(
        np.hstack(astuple(frame.camera)), 1e-5
    )
    assert np.array_equal(message.depth_mm, frame.depth_mm)
    assert abs(message.colour.astype(int) - frame.colour).mean() < 1.5


@pytest.mark.parametrize(
    ("mode", "depth_size", "resolution", "colour_size"),
    [
        ("NFOV_UNBINNED", (640, 576), "RES_720P", (1280, 720)),
        ("NFOV_2X2BINNED", (320, 288), "RES_1080P", (1920, 1080)),
        ("WFOV_2X2BINNED", (512, 512), "RES_1536P", (2048, 1536)),
        ("WFOV_UNBINNED", (1024, 1024), "RES_720P", (1280, 720)),
    ],
)
@pytest.mark.parametrize("distance_mm", [500, 1500, 4000])
def test_registration_matches_the_sdk(data, mode, depth_size, resolution, colour_size, distance_mm):
    text = (data / "azure/pyk4a_calibration.json").read_text()
    sdk = pyk4a.Calibration.from_raw(text, pyk4a.DepthMode[mode], pyk4a.ColorResolution[resolution])
    registration = azure_optics.parse_registration(text, depth_size, colour_size)
    pixels = np.dstack(registration.map_pixels(np.full(depth_size[::-1], distance_mm, np.uint16)))
    visible_pixels = np.argwhere(((pixels >= 0) & (pixels < colour_size)).all(axis=2))
    depth, colour = pyk4a.CalibrationType.DEPTH, pyk4a.CalibrationType.COLOR
    for row, column in visible_pixels[:: len(visible_pixels) // 200].tolist():
        point = sdk.convert_2d_to_3d((column, row), distance_mm, depth, colour)
        assert np.hypot(*(pixels[row, column] - sdk.convert_3d_to_2d(point, colour))) < 0.5


@pytest.mark.parametrize("mode", DEPTH_MODES)
@pytest.mark.parametrize("colour", [False, True])
def test_every_mode_is_a_real_configuration(mode, colour):
    config = AzureDriver(SourceOptions(depth_mode=mode, colour=colour)).make_config()
    assert config.depth_mode.name.replace("2X2", "") == mode.upper().replace("-", "_")
    assert (config.color_resolution != pyk4a.ColorResolution.OFF) == colour


def test_real_binding_loads_in_the_driver_process():
    if pyk4a.connected_device_count():
        pytest.skip("a camera is attached")
    driver, camera = diagnose_cameras("azure")
    assert driver.ok and "No device" in camera.message
