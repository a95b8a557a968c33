import json

import numpy as np
import pytest

from depthact.core.frame import Camera
from depthact.devices import azure_optics
from depthact.devices.kinect_optics import KinectOptics
from depthact.devices.registration import Registration


def test_azure_agrees_with_the_sdk(data):
    calibration = (data / "azure/pyk4a_calibration.json").read_text()
    reference = json.loads((data / "azure/sdk_projection_reference.json").read_text())
    x, y, z = np.transpose(reference["points_depth_x_y_mm"])
    registration = azure_optics.parse_registration(calibration, (640, 576), (1280, 720))
    for distance in np.unique(z):
        pixels = np.dstack(registration.map_pixels(np.full((576, 640), distance, np.uint16)))
        errors = (pixels[y, x] - reference["color_720p_xy"])[z == distance]
        assert np.hypot(*errors.T).max() < 0.1


def test_kinect_is_near_a_real_factory_registration():
    # Where libfreenect's polynomial puts these pixels at 2 m, for the real dump's device.
    expected = {(320, 240): (314.7, 266.8), (160, 120): (169.4, 153.3), (480, 360): (459.9, 379.7)}
    pixels = np.dstack(KinectOptics().registration.map_pixels(np.full((480, 640), 2000, np.uint16)))
    for (column, row), expected_pixel in expected.items():
        assert pixels[row, column] == pytest.approx(expected_pixel, abs=4)


def test_parallax_is_larger_for_near_pixels():
    camera = Camera.pinhole(70, 50, focal_px=100)
    depth_mm = np.full((50, 70), 2000, np.uint16)
    depth_mm[25:] = 500
    ramp = np.broadcast_to(np.arange(70, dtype=np.uint8)[:, None], (50, 70, 3)).copy()
    mapped = Registration(camera, camera, (-40, 0, 0)).warp_colour(depth_mm, ramp)
    assert mapped[10, 10:, 0].tolist() == list(range(8, 68))
    assert mapped[40, 10:, 0].tolist() == list(range(2, 62))
    assert not mapped[40, :7].any()
