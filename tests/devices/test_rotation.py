import cv2
import numpy as np
import pytest

from depthact.core.errors import DepthactError
from depthact.devices.factory import SourceOptions, open_source
from depthact.devices.rotation import rotate_camera
from tests.devices.builders import CAMERA, make_frames, write_recording


def project_point(camera, point):
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    zero, distortion = np.zeros(3), np.array(camera.distortion)
    return cv2.projectPoints(np.array([point]), zero, zero, matrix, distortion)[0].ravel()


def test_rotated_camera_projects_rotated_points_to_rotated_pixels():
    column, row = project_point(CAMERA, (0.3, -0.2, 1.0))
    actual = project_point(rotate_camera(CAMERA, 90), (0.2, 0.3, 1.0))
    assert actual == pytest.approx((CAMERA.height - 1 - row, column), abs=1e-9)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotation_option_rotates_clips_and_playlists_clockwise(tmp_path, degrees):
    write_recording(tmp_path / "a.mkv", frames := make_frames(2))
    for path in tmp_path / "a.mkv", tmp_path:
        source = open_source(path, SourceOptions(rotation_degrees=degrees))
        frame = next(source.frames(1))
        assert np.array_equal(frame.depth_mm, np.rot90(frames[1].depth_mm, -degrees // 90))
        assert frame.colour.shape[:2] == (source.camera.height, source.camera.width)
        assert frame.camera == source.camera


def test_other_angles_are_rejected():
    with pytest.raises(DepthactError, match=r"--rotate.*45"):
        SourceOptions(rotation_degrees=45)
