import numpy as np
import pytest

from benchmarks.scenes.placement import CAMERA, RoomStill, find_placement
from depthact.core.frame import Frame
from depthact.devices.sim import Mount

HEIGHT_MM, WALL_MM = 1400.0, 2500.0


@pytest.fixture(scope="module")
def still():
    """A floor and a wall, from a camera that points 15 degrees downwards."""
    sin, cos = np.sin(np.radians(15)), np.cos(np.radians(15))
    slopes = (np.indices((240, 320))[0] - CAMERA.cy) / CAMERA.fy
    floor_mm = HEIGHT_MM / np.maximum(slopes * cos + sin, 1e-6)
    depth_mm = np.minimum(floor_mm, WALL_MM / (cos - slopes * sin)).astype(np.uint16)
    return RoomStill("wall", Frame(depth_mm, 0, CAMERA), (0, -cos, -sin, HEIGHT_MM))


def test_stretching_moves_the_wall_and_keeps_the_floor(still):
    room_mm = still.render_depth(Mount(HEIGHT_MM / 1000, 0), 2)
    np.testing.assert_allclose(room_mm[:190], 2 * WALL_MM, rtol=0.01)
    assert room_mm[235, 160] == pytest.approx(HEIGHT_MM * CAMERA.fy / (235 - CAMERA.cy), rel=0.02)


def test_performer_is_placed_in_front_of_the_wall(still):
    points_m = np.linspace((0, 0, 0), (0, 2.1, 0)).T
    placement = find_placement(points_m, 0, [still], np.random.default_rng(0))
    assert placement.blocked_fraction == 0
    assert placement.distance_m + 0.25 < placement.stretch_factor * WALL_MM / 1000
