import struct
import tracemalloc

import cv2
import numpy as np
import pytest

from depthact.core.errors import DepthactError
from depthact.devices.factory import SourceOptions, find_clips, open_source
from tests.devices.builders import make_depth_array, read_depth_array
from tests.devices.ros_builders import make_ros_camera_info, make_ros_image, save_rosbag

DEPTH = make_depth_array(30)
TIMES_MS = [50 * index + 1000 * (index > 9) for index in range(30)]
DEPTH_TOPIC = "/camera/depth/image_raw"


def make_messages(images, topic=DEPTH_TOPIC):
    return [(topic, 1.7e9 + ms / 1000, *image) for ms, image in zip(TIMES_MS, images, strict=False)]


def compress_depth(values, encoding, parameters=(0, 0)):
    data = struct.pack("<iff", 0, *parameters) + cv2.imencode(".png", values)[1].tobytes()
    fields = {"format": f"{encoding}; compressedDepth png", "data": np.frombuffer(data, np.uint8)}
    return "CompressedImage", fields


@pytest.mark.parametrize("name", ["a.bag", "sqlite", "mcap"])
def test_bag_gives_depth_header_times_and_intrinsics(tmp_path, name):
    messages = [
        ("/camera/color/camera_info", 0, *make_ros_camera_info(99)),
        ("/camera/depth/camera_info", 0, *make_ros_camera_info(70)),
        ("/camera/ir/image_raw", 0, *make_ros_image(DEPTH[0], "16UC1")),
        ("/camera/color/image_raw", 0, *make_ros_image(np.zeros((48, 64, 3), np.uint8), "rgb8")),
        *make_messages([make_ros_image(depth, "16UC1") for depth in DEPTH]),
    ]
    path = save_rosbag(tmp_path / name, messages)
    assert find_clips(tmp_path) == [path]
    storage_paths = [*path.glob("*.db3"), *path.glob("*.mcap")] if path.is_dir() else []
    for source in map(open_source, [path, *storage_paths]):
        assert (source.times_ms.tolist(), source.fps, source.warning) == (TIMES_MS, 20, None)
        assert (source.camera.fx, source.camera.cx, source.has_colour) == (70, 30, False)
        for start in 0, 20, 21:
            assert np.array_equal(read_depth_array(source, start), DEPTH[start:])


@pytest.mark.parametrize(
    "encode",
    [
        lambda depth: make_ros_image(depth, "mono16", is_big_endian=True),
        lambda depth: make_ros_image(np.where(depth, depth / 1000, np.nan).astype("f4"), "32FC1"),
        lambda depth: compress_depth(depth, "16UC1"),
        lambda depth: compress_depth(
            np.where(depth, np.rint(9e7 / depth.clip(1) - 1000), 0).astype("u2"),
            "32FC1",
            (9e4, -1000),
        ),
    ],
    ids=["big-endian", "metres", "compressed", "compressed metres"],
)
def test_depth_encodings(tmp_path, encode):
    source = open_source(save_rosbag(tmp_path / "a.bag", make_messages(map(encode, DEPTH[:3]))))
    assert np.array_equal(read_depth_array(source), DEPTH[:3])
    assert "no CameraInfo" in source.warning


def test_aligned_topic_has_colour_and_device_selects_another(tmp_path):
    aligned_topic = "/camera/aligned_depth_to_color/image_raw"
    colour = [np.full((96, 128, 3), (9, 9, 40 * index), np.uint8) for index in range(3)]
    messages = [
        *make_messages([make_ros_image(depth, "16UC1") for depth in DEPTH[:3]], aligned_topic),
        *make_messages([make_ros_image(depth, "16UC1") for depth in DEPTH[3:6]]),
        *make_messages([make_ros_image(image, "bgr8") for image in colour], "/camera/color/image"),
    ]
    path = save_rosbag(tmp_path / "a.bag", messages)
    source = open_source(path)
    assert [frame.colour[5, 5, 0] for frame in source.frames()] == [0, 40, 80]
    assert f"1 is {DEPTH_TOPIC}" in source.warning
    assert np.array_equal(read_depth_array(open_source(path, SourceOptions(device=1))), DEPTH[3:6])
    with pytest.raises(DepthactError, match="no depth topic 2"):
        open_source(path, SourceOptions(device=2))


def test_bag_without_depth_lists_its_topics(tmp_path):
    messages = make_messages([make_ros_image(np.zeros((48, 64, 3), np.uint8), "rgb8")], "/a/image")
    with pytest.raises(DepthactError, match=r"no depth topic.*/a/image"):
        open_source(save_rosbag(tmp_path / "a.bag", messages))


def test_memory_does_not_grow_with_the_bag(tmp_path):
    image = make_ros_image(make_depth_array(1, 240, 320)[0], "16UC1")
    path = save_rosbag(tmp_path / "a.bag", [(DEPTH_TOPIC, i / 30, *image) for i in range(300)])
    open_source(path)  # imports the reader
    tracemalloc.start()
    try:
        assert sum(1 for _ in open_source(path).frames()) == 300
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 4
    finally:
        tracemalloc.stop()


def test_real_realsense_bag(data):
    source = open_source(data / "realsense/single_depth_color_640x480.bag")
    assert (source.times_ms.tolist(), source.has_colour) == ([0, 167], True)
    assert (source.camera.fx, source.camera.cx) == pytest.approx((390.43, 331.39), abs=0.01)
