"""The diagnosis of simulated clips in which no upright person is found."""

import numpy as np
import pytest

from depthact.app import api
from depthact.app.cli import main
from depthact.devices.rotation import estimate_body_rotation
from depthact.devices.sim import Simulator


@pytest.fixture(scope="module")
def depth_mm():
    simulator = Simulator(seed=1, colour=False, script=["swipe-left"])
    return np.stack([simulator.frame(index).depth_mm[::2, ::2] for index in range(0, 150, 2)])


def recognize_array(path, array, **options):
    np.save(path, array)
    with api.open_source(path, fps=15, **{"focal_px": 288, **options}) as source:
        return [event.label for event in api.recognize(source)]


@pytest.mark.parametrize(
    ("transform", "pattern", "options"),
    [
        (lambda clip: np.rot90(clip, 1, (1, 2)), "--rotate 90", {"rotation_degrees": 90}),
        (lambda clip: np.rot90(clip, 2, (1, 2)), "--rotate 180", {"rotation_degrees": 180}),
        (lambda clip: np.rint(clip * 0.256), "--depth-unit 3.90625", {"depth_unit_mm": 3.90625}),
    ],
    ids=["on its side", "upside down", "256ths of a metre"],
)
def test_warning_names_the_option_that_corrects_the_clip(
    tmp_path, depth_mm, recwarn, transform, pattern, options
):
    with pytest.warns(UserWarning, match=f"Nobody was seen.*a.npy.*{pattern}"):
        recognize_array(tmp_path / "a.npy", transform(depth_mm))
    assert recognize_array(tmp_path / "b.npy", transform(depth_mm), **options) == ["swipe-left"]
    assert not [warning for warning in recwarn if "Nobody" in str(warning.message)]


def test_empty_room_gets_general_advice(tmp_path):
    with pytest.warns(
        UserWarning, match=r"median depth is 3\.0 m.*--rotate.*--depth-unit.*--focal"
    ):
        assert not recognize_array(tmp_path / "a.npy", np.full((5, 240, 320), 3000, np.uint16))


def test_person_who_lies_on_the_floor_is_not_a_rotated_camera():
    depth_mm, mask = np.full((100, 200), 2100, np.uint16), np.zeros((100, 200), bool)
    mask[60:80, 40:160] = True
    depth_mm[mask] = 2000
    assert estimate_body_rotation(depth_mm, mask) == 0
    depth_mm[:, :40] = 4000  # now only the right end touches a surface
    assert estimate_body_rotation(depth_mm, mask) == 90


def test_recognize_command_reports_absence_on_standard_error(tmp_path, capsys):
    np.save(tmp_path / "a.npy", np.zeros((3, 48, 64), np.uint16))
    with pytest.raises(SystemExit, match="0"):
        main(["recognize", str(tmp_path / "a.npy"), "--json"])
    output = capsys.readouterr()
    assert not output.out and "Nobody was seen in a.npy" in output.err
