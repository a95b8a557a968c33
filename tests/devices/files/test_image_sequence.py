import numpy as np
import pytest

from depthact.core.errors import DepthactError
from depthact.devices.factory import SourceOptions, open_source
from tests.devices.builders import make_depth_array, read_depth_array, save_frame_files, save_images

BGR = [np.full((96, 128, 3), (200, 90, 40 * index), np.uint8) for index in range(6)]


def read_colour_indices(source):
    return [round(frame.colour[9, 9, 0] / 40) for frame in source.frames()]


def test_natural_order_ignores_unrelated_files(tmp_path):
    directory = save_images(tmp_path / "prise é", make_depth_array(), "Frame {}.PNG")
    (directory / "._Frame 8.PNG").write_text("macOS")
    (directory / "notes.txt").write_text("hello")
    save_images(directory, BGR[:1], "thumbnail.png")
    source = open_source(directory, SourceOptions(fps=10, mirrored=True))
    assert np.array_equal(read_depth_array(source), make_depth_array()[..., ::-1])
    assert source.times_ms[-1] == 500 and not source.has_colour


@pytest.mark.parametrize(
    ("depth", "colour", "opened_directory"),
    [("Depth", "RGB", ""), ("depth", "color", "depth"), ("", "", ""), ("", "colour", "")],
)
def test_colour_is_found(tmp_path, depth, colour, opened_directory):
    save_images(tmp_path / depth, make_depth_array(), "depth_{}.png")
    save_images(tmp_path / depth, make_depth_array() // 2, "ir_{}.png")
    save_images(tmp_path / colour, BGR, "c_{}.jpg")
    source = open_source(tmp_path / opened_directory)
    assert np.array_equal(read_depth_array(source), make_depth_array())
    assert read_colour_indices(source) == [0, 1, 2, 3, 4, 5]


def test_missing_colour_frames_do_not_shift_pairing(tmp_path):
    save_images(tmp_path / "depth", make_depth_array())
    (save_images(tmp_path / "rgb", BGR) / "9.png").unlink()
    assert read_colour_indices(open_source(tmp_path)) == [0, 0, 2, 3, 4, 5]


@pytest.mark.parametrize("subdirectory", ["", "depth"])
@pytest.mark.parametrize(
    ("images", "message"),
    [
        ((make_depth_array() // 16).astype(np.uint8), "8-bit"),
        (BGR, "8-bit or coloured"),
        (make_depth_array() * 20, "cannot hold millimetres"),
        ([*make_depth_array(3), *make_depth_array(3, 24, 32)], "is 32x24 with 16 bits, unlike"),
    ],
)
def test_rejects_images_that_are_not_one_depth_clip(tmp_path, subdirectory, images, message):
    save_images(tmp_path / subdirectory, images)
    with pytest.raises(DepthactError, match=message):
        open_source(tmp_path)


def test_two_series_in_one_directory_are_rejected(tmp_path):
    save_images(tmp_path, make_depth_array(), "wave{}.png")
    save_images(tmp_path, make_depth_array(), "clap{}.png")
    with pytest.raises(DepthactError, match="several series"):
        open_source(tmp_path)


def test_error_names_a_truncated_frame(tmp_path):
    path = save_images(tmp_path, make_depth_array()) / "10.png"
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(DepthactError, match=r"10\.png is truncated"):
        open_source(tmp_path)


def test_truncated_last_frame_is_dropped_with_a_warning(tmp_path):
    path = save_images(tmp_path, make_depth_array()) / "13.png"
    path.write_bytes(path.read_bytes()[:500])
    source = open_source(tmp_path)
    assert np.array_equal(read_depth_array(source), make_depth_array()[:5])
    assert "13.png is truncated" in source.warning


def test_damaged_colour_frame_keeps_its_depth(tmp_path):
    save_images(tmp_path / "depth", make_depth_array())
    (save_images(tmp_path / "rgb", BGR, "{}.jpg") / "9.jpg").write_bytes(bytes(100))
    frames = list(open_source(tmp_path).frames())
    assert [index for index, frame in enumerate(frames) if frame.colour is None] == [1]


@pytest.mark.parametrize("suffix", [".pgm", ".tif", ".tiff", ".npy", ".xml", ".raw"])
def test_reads_all_frame_formats(tmp_path, suffix):
    depth = make_depth_array(3, 120, 160)
    save_images(tmp_path, depth, "depth_{}" + suffix)
    np.save(tmp_path / "camera_matrix.npy", np.eye(3))
    assert np.array_equal(read_depth_array(open_source(tmp_path)), depth)


@pytest.mark.parametrize("suffix", [".tif", ".npy"])
def test_float_frames_in_metres_need_their_unit(tmp_path, suffix):
    save_images(tmp_path, (make_depth_array() / 1000).astype("f4"), "{}" + suffix)
    with pytest.raises(DepthactError, match="1000 for metres"):
        open_source(tmp_path)
    source = open_source(tmp_path, SourceOptions(depth_unit_mm=1000))
    assert np.array_equal(read_depth_array(source), make_depth_array())


def test_raw_frames_of_unknown_resolution_get_conversion_advice(tmp_path):
    save_images(tmp_path, make_depth_array(), "{}.raw")
    with pytest.raises(DepthactError, match=r"8\.raw is a headerless frame.*numpy\.fromfile"):
        open_source(tmp_path)


def test_utkinect_frame_numbers_and_packed_values(tmp_path):
    for number, depth in zip((190, 192, 196), make_depth_array(3), strict=True):
        (tmp_path / f"depthImg{number}.xml").write_text(
            f'<opencv_storage><depthImg{number} type_id="opencv-image"><width>64</width>'
            f"<height>48</height><dt>w</dt><data>{' '.join(map(str, 8 * depth.ravel() + 1))}</data>"
            f"</depthImg{number}></opencv_storage>"
        )
    source = open_source(tmp_path)
    assert source.times_ms.tolist() == [0, 67, 200]
    assert np.array_equal(read_depth_array(source), make_depth_array(3))


def test_ntu_directory_is_unmirrored_and_labelled(tmp_path):
    names = [f"MDepth-{number:08}.png" for number in range(1, 7)]
    directory = tmp_path / "S001C002P003R002A023"
    source = open_source(save_frame_files(directory, names, make_depth_array()[..., ::-1]))
    assert np.array_equal(read_depth_array(source), make_depth_array())
    assert source.camera.fx == 365 and source.truth(1)[0].label == "hand-waving"
