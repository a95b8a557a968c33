import cv2
import numpy as np
import pytest

from depthact.core.errors import DepthactError
from depthact.core.frame import Camera
from depthact.core.tracking.resampling import Resampler


@pytest.mark.parametrize("step", [1, 2, 3])
@pytest.mark.parametrize(("channels", "dtype"), [((), np.uint16), ((), np.uint8), ((3,), np.uint8)])
def test_integer_step_matches_strided_slice(step, channels, dtype):
    image = np.random.default_rng(0).integers(0, 2**16, (36, 48, *channels)).astype(dtype)[:, ::-1]
    resampler = Resampler(Camera.pinhole(48, 36, focal_px=290 * step))
    assert np.array_equal(resampler.resample_to_grid(image), image[::step, ::step])


def test_frame_with_wrong_shape_is_rejected():
    with pytest.raises(DepthactError, match=r"\(24, 32\)"):
        Resampler(Camera.pinhole(320, 240)).resample_to_grid(np.ones((24, 32), np.uint16))


def test_distorted_point_maps_to_its_pinhole_position():
    lens = Camera(
        640, 576, 504.0, 504.0, 322.0, 330.0, (-0.3, 0.08, 0.001, 0.0, 0.0, 0.0, 0.0, 0.0)
    )
    matrix = np.array([[504.0, 0, 322], [0, 504, 330], [0, 0, 1]])
    point = np.array([0.5, -0.4, 1.0])
    projected = cv2.projectPoints(
        point, np.zeros(3), np.zeros(3), matrix, np.array(lens.distortion)
    )[0]
    column, row = projected.ravel().round().astype(int)
    depth_mm = np.zeros((576, 640), np.uint16)
    depth_mm[row - 3 : row + 4, column - 3 : column + 4] = 1000
    resampler = Resampler(lens)
    sampled, pinhole = resampler.resample_to_grid(depth_mm) > 0, resampler.camera
    expected = pinhole.cy + pinhole.fy * point[1], pinhole.cx + pinhole.fx * point[0]
    assert np.allclose(np.argwhere(sampled).mean(axis=0), expected, atol=1)
    assert resampler.resample_to_source(sampled.view(np.uint8))[row, column]
