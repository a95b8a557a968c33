import math

import pytest

from depthact.app.installation.camera_placement import (
    FLOOR_NOT_FOUND,
    CameraPose,
    compute_min_distance,
    compute_visible_area,
    recommend_adjustments,
)
from depthact.core.frame import Camera
from depthact.core.tracking.tracker import Tracker
from depthact.core.tracking.zone import Zone
from depthact.devices.sim import Mount, Simulator

CAMERA = Camera.pinhole(640, 480)


@pytest.mark.parametrize("mount", [Mount(1.0, 4), Mount(1.9, 18)])
def test_measured_pose_matches_the_simulated_mount(mount):
    frame = Simulator(colour=False, script=["empty"], mount=mount).frame(0)
    pose = CameraPose.from_floor(Tracker().track_people(frame).floor_mm)
    assert pose.height_m == pytest.approx(mount.height_m, abs=0.03)
    assert (pose.tilt_degrees, pose.roll_degrees) == pytest.approx((mount.tilt_degrees, 0), abs=1)


def test_visible_area_matches_trigonometry():
    half_angle = math.atan(CAMERA.cy / CAMERA.fy)
    feet_distance_m = 1.5 / math.tan(half_angle + math.radians(5))
    assert compute_min_distance(CAMERA, CameraPose(1.5, 5)) == pytest.approx(feet_distance_m)
    head_distance_m = 0.5 / math.tan(half_angle - math.radians(14))
    assert compute_min_distance(CAMERA, CameraPose(1.5, 14)) == pytest.approx(head_distance_m)
    max_x_m = compute_visible_area(CAMERA, CameraPose(1, 0))[:, 0].max()
    assert max_x_m == pytest.approx(4.3 * CAMERA.cx / CAMERA.fx)


@pytest.mark.parametrize(
    ("pose", "zone", "expected_start"),
    [
        (None, None, FLOOR_NOT_FOUND),
        (CameraPose(1.0, -10), None, "Tilt the camera down by 10°"),
        (CameraPose(1.0, 15), None, "Tilt the camera up by 15°"),
        (CameraPose(1.0, 0, 6), None, "Level the camera: seen from behind, its right side is 6°"),
        (CameraPose(2.4, 32), None, "Lower the camera"),
        (CameraPose(1.0, 0), Zone(1400, 3000), "Move the camera 1.0 m back"),
        (CameraPose(1.0, 0), Zone(4000, 5000), "Move the camera 0.7 m towards"),
        (CameraPose(1.0, 0), Zone(3000, 4000, 0, 1, 1000, 3000), "Move the camera 2.0 m to its r"),
        (CameraPose(1.0, 0), Zone(2500, 4000, 0, 1, -1000, 1000), None),
    ],
)
def test_advice_moves_the_camera(pose, zone, expected_start):
    advice = recommend_adjustments(CAMERA, pose, zone)
    assert advice[-1].startswith(expected_start) if expected_start else not advice
