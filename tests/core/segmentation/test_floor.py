import numpy as np
import pytest

from depthact.core.segmentation.floor import SOLE_HEIGHT_MM, fit_floor, render_floor_limit
from depthact.core.segmentation.points import unproject_pixels
from depthact.core.tracking.resampling import get_resampler
from depthact.devices.sim import CAMERA, Mount, add_noise, figure_depth, room_depth

RESAMPLER = get_resampler(CAMERA)


def fit_simulated_floor(exact_mm):
    return fit_floor(RESAMPLER.resample_to_grid(add_noise(exact_mm, 0)), RESAMPLER.camera, 1)


@pytest.mark.parametrize("mount", [Mount(0.5, -10), Mount(1.25, 0), Mount(2, 20), Mount(2.4, 35)])
def test_floor_gives_camera_height_and_tilt(mount):
    _, _, forward, height_mm = fit_simulated_floor(room_depth(mount))
    assert height_mm == pytest.approx(1000 * mount.height_m, abs=25)
    assert -np.degrees(np.arcsin(forward)) == pytest.approx(mount.tilt_degrees, abs=0.5)


def test_no_floor_is_found_on_walls_or_a_body():
    assert fit_simulated_floor(room_depth(Mount(1.5, -18))) is None
    assert fit_simulated_floor(figure_depth()) is None


def test_floor_limit_is_at_sole_height():
    floor, camera = fit_simulated_floor(room_depth()), RESAMPLER.camera
    points = unproject_pixels(
        render_floor_limit(floor, camera), [200 * 320, 239 * 320 + 99], camera
    )
    assert floor[:3] @ points + floor[3] == pytest.approx(SOLE_HEIGHT_MM, abs=1)
