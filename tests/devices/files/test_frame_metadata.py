"""Timestamps in file names, timestamp lists and intrinsics files of frame directories."""

import json
from datetime import UTC, datetime

import numpy as np
import pytest

from depthact.core.errors import DepthactError
from depthact.devices.factory import SourceOptions, open_source
from depthact.devices.files.name_timestamps import parse_name_timestamps
from tests.devices.builders import make_depth_array, read_depth_array, save_frame_files, save_images

EPOCH_MS = 1_700_000_000_850
TIMES_MS = [0, 33, 67, 100, 150, 183, 217, 250, 583, 617, 650, 683]
DEPTH = make_depth_array(len(TIMES_MS))
OPEN3D_INTRINSICS = {"width": 64, "height": 48, "intrinsic_matrix": [70, 0, 0, 0, 71, 0, 30, 25, 1]}


def format_date(time_ms, pattern):
    return datetime.fromtimestamp(time_ms / 1000, UTC).strftime(pattern)


@pytest.mark.parametrize(
    "format_stem",
    [
        lambda ms: str(ms / 1000),
        lambda ms: f"{ms / 1000:.6f}",
        lambda ms: f"{ms // 1000}.{ms % 1000 * 10**6}",
        lambda ms: f"{ms // 1000}_{ms % 1000}",
        lambda ms: f"cam2_depth_{ms}",
        lambda ms: f"{ms * 10**6}",
        lambda ms: f"take_Depth_{ms:.6f}",
        lambda ms: f"{(ms - EPOCH_MS) // 30:04}_{ms / 1000}",
        lambda ms: str((ms - EPOCH_MS) / 1000),
        lambda ms: str(ms - EPOCH_MS),
        lambda ms: str((ms - EPOCH_MS) * 10_000),
        lambda ms: format_date(ms, "%Y-%m-%d_%H-%M-%S.%f"),
        lambda ms: format_date(ms, "%Y%m%d%H%M%S%f")[:-3],
    ],
)
def test_timestamps_in_names_give_order_and_times(tmp_path, format_stem):
    names = [f"{format_stem(EPOCH_MS + time_ms)}.png" for time_ms in TIMES_MS]
    source = open_source(save_frame_files(tmp_path, names, DEPTH))
    assert source.times_ms.tolist() == TIMES_MS
    assert np.array_equal(read_depth_array(source), DEPTH)
    overridden = open_source(tmp_path, SourceOptions(fps=10))
    assert overridden.times_ms[-1] == 1100 and np.array_equal(read_depth_array(overridden), DEPTH)


@pytest.mark.parametrize(
    ("template", "stride"),
    [
        *(("{}", 1), ("{:06}", 30), ("frame{}", 5), ("take1.{:02}", 1), ("1700000000_{:02}", 1)),
        *(("20240131_123045_{:02}", 1), ("640x480_{}", 2), ("17000000{:02}", 1), ("v1.5_{}", 1)),
    ],
)
def test_frame_numbers_are_not_timestamps(template, stride):
    assert parse_name_timestamps([template.format(stride * n) for n in range(1, 40)]) is None


@pytest.mark.parametrize(
    ("header", "row", "encoding"),
    [
        ("# timestamp filename", "{:.3f} depth/{}.png", "utf-8"),
        ("timestamp,filename", '"{:.3f}","depth\\{}.png"\r', "utf-8-sig"),
        ("", "  {:.3f}\t{}.png  # note", "utf-8"),
        ("", "{:.3f}", "utf-8"),
        ("file,time", "depth/{1}.png,{0:.3f}", "utf-8"),
        ("", "7.5 rgb/a.jpg {:.3f} depth/{}.png", "utf-8"),
    ],
)
def test_tum_layout_gives_times_and_unit(tmp_path, header, row, encoding):
    save_images(tmp_path / "depth", 5 * DEPTH)
    rows = [row.format((EPOCH_MS + ms) / 1000, number) for number, ms in enumerate(TIMES_MS, 8)]
    (tmp_path / "depth.txt").write_text("\n".join([header, *rows]), encoding)
    for path in tmp_path, tmp_path / "depth", tmp_path / "depth.txt":
        source = open_source(path)
        assert (source.times_ms.tolist(), source.warning) == (TIMES_MS, None)
        assert np.array_equal(read_depth_array(source), DEPTH)


def test_tum_layout_in_millimetres_is_reported(tmp_path):
    save_images(tmp_path / "depth", DEPTH[:2])
    (tmp_path / "depth.txt").write_text("1.00 depth/8.png\n1.04 depth/9.png\n")
    source = open_source(tmp_path)
    assert np.array_equal(read_depth_array(source), DEPTH[:2]) and "--depth-unit" in source.warning


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("1.00 8.png\n", "no timestamp for 9.png"),
        ("1.00 8.png\nunknown 9.png\n", "line 2"),
        ("1.00\n1.04\n1.08\n", "3 rows for 2 frames"),
        ("1 8.png\n1 9.png\n", "do not advance"),
    ],
)
def test_invalid_timestamp_list_is_rejected_unless_fps_is_given(tmp_path, text, pattern):
    (save_images(tmp_path, DEPTH[:2]) / "timestamps.txt").write_text(text)
    with pytest.raises(DepthactError, match=rf"timestamps\.txt.*{pattern}"):
        open_source(tmp_path)
    assert open_source(tmp_path, SourceOptions(fps=10)).times_ms.tolist() == [0, 100]


def test_colour_is_paired_by_timestamp(tmp_path):
    depth_names = [f"{(EPOCH_MS + ms) / 1000}.png" for ms in (0, 50, 100, 150)]
    colour_names = [f"{(EPOCH_MS + ms) / 1000}.png" for ms in (-55, -5, 45, 95)]
    save_frame_files(tmp_path / "depth", depth_names, DEPTH[:4])
    save_frame_files(
        tmp_path / "rgb", colour_names, [np.full((48, 64, 3), n, "u1") for n in range(4)]
    )
    assert [frame.colour[0, 0, 0] for frame in open_source(tmp_path).frames()] == [1, 2, 3, 3]


@pytest.mark.parametrize(
    ("fields", "scale"),
    [
        (OPEN3D_INTRINSICS, 1),
        ({**OPEN3D_INTRINSICS, "depth_scale": 4000.0}, 4),
        ({"K": [[70, 0, 30], [0, 71, 25], [0, 0, 1]]}, 1),
        ({"fx": 70, "fy": 71, "ppx": 30, "ppy": 25, "depth_scale": 0.00025}, 4),
        ({"width": 128, "height": 96, "fx": 140, "fy": 142, "cx": 60.5, "cy": 50.5}, 1),
    ],
)
def test_intrinsics_file_gives_optics_and_unit(tmp_path, fields, scale):
    save_images(tmp_path / "depth", scale * DEPTH)
    (tmp_path / "intrinsic.json").write_text(json.dumps(fields), "utf-16")
    source = open_source(tmp_path)
    camera = source.camera
    assert (camera.fx, camera.fy, camera.cx, camera.cy) == (70, 71, 30, 25)
    assert np.array_equal(read_depth_array(source), DEPTH)
    assert open_source(tmp_path, SourceOptions(mirrored=True)).camera.cx == 33


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("{}", "'fx' is missing"),
        ("[1, 2", "cannot be read as camera intrinsics"),
        (json.dumps({**OPEN3D_INTRINSICS, "width": 1280, "height": 720}), "1280x720"),
    ],
)
def test_invalid_intrinsics_are_rejected_unless_focal_is_given(tmp_path, text, pattern):
    (save_images(tmp_path, DEPTH) / "intrinsic.json").write_text(text)
    with pytest.raises(DepthactError, match=rf"intrinsic\.json.*{pattern}"):
        open_source(tmp_path)
    assert open_source(tmp_path, SourceOptions(focal_px=50)).camera.fx == 50
