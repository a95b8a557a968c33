import numpy as np
import pytest

from depthact.devices.sim import CAMERA, Mount
from depthact.devices.sim.mesh import build_ellipsoid, build_rectangle, join_meshes
from depthact.devices.sim.raster import render_mesh, to_full_depth

LEVEL_MOUNT = Mount(height_m=1, tilt_degrees=0)
GREY = (128, 128, 128)


def test_sphere_and_slanted_wall_match_ray_casting():
    centre, radius = np.array([0.3, 0.2, 2.0]), 0.4
    sphere = build_ellipsoid(centre + np.array([0, 1, 0]), [radius] * 3, GREY, sides=96)
    wall = build_rectangle((-4, -3, 3), (0, 8, 0), (8, 0, 2), GREY)
    rows, columns = np.indices((480, 640))
    x, y = (columns - CAMERA.cx) / CAMERA.fx, (CAMERA.cy - rows) / CAMERA.fy
    rays = np.dstack([x, y, np.ones_like(x)])
    a, b = (rays**2).sum(2), rays @ centre
    discriminant = b**2 - a * (centre @ centre - radius**2)
    expected_m = np.where(discriminant > 0, (b - np.sqrt(abs(discriminant))) / a, 4 / (1 - x / 4))
    is_off_contour = abs(discriminant) > 0.005
    for meshes in ([sphere, wall], [wall, sphere]):
        error_mm = to_full_depth(render_mesh(join_meshes(meshes), LEVEL_MOUNT)) - 1000 * expected_m
        assert abs(error_mm[is_off_contour]).max() < 3


@pytest.mark.parametrize("centre", [(9, 1, 2), (0, -9, 2), (0, 1, -2)])
def test_mesh_outside_frustum_renders_no_pixels(centre):
    assert not to_full_depth(
        render_mesh(build_ellipsoid(centre, [0.3] * 3, GREY), LEVEL_MOUNT)
    ).any()
