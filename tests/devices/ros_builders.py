"""Builders of ROS bags for tests."""

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore


def save_rosbag(path, messages):
    """Write (topic, seconds, type name, fields) tuples as `.bag`, or as a ROS 2 directory.

    A directory whose name contains `mcap` uses MCAP storage. Messages are recorded in pairs that
    share one time of recording, as from a bursty transport; `seconds` is the header's stamp.
    """
    is_ros1 = path.suffix == ".bag"
    typestore = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    types = typestore.types
    plugin = rosbag2.StoragePlugin["MCAP" if "mcap" in path.name else "SQLITE3"]
    writer = (
        rosbag1.Writer(path) if is_ros1 else rosbag2.Writer(path, version=9, storage_plugin=plugin)
    )
    serialise = typestore.serialize_ros1 if is_ros1 else typestore.serialize_cdr
    connections = {}
    with writer:
        for index, (topic, seconds, type_name, fields) in enumerate(messages):
            message_type = f"sensor_msgs/msg/{type_name}"
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message_type, typestore=typestore)
            stamp = types["builtin_interfaces/msg/Time"](*divmod(round(seconds * 1e9), 10**9))
            header = types["std_msgs/msg/Header"](*[0] * is_ros1, stamp, topic.split("/")[-2])
            if type_name == "CameraInfo":
                fields = {k.upper() if is_ros1 and len(k) == 1 else k: v for k, v in fields.items()}
                fields["roi"] = types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
            data = serialise(types[message_type](header=header, **fields), message_type)
            writer.write(connections[topic], 10**9 + index // 2 * 10**6, data)
    return path


def make_ros_image(image, encoding, *, is_big_endian=False):
    """Return the fields of a sensor_msgs/Image whose rows have 4 bytes of padding."""
    stored = image.astype(image.dtype.newbyteorder(">" if is_big_endian else "<"))
    rows = np.pad(stored.reshape(len(image), -1).view(np.uint8), ((0, 0), (0, 4)))
    return "Image", {
        "height": image.shape[0],
        "width": image.shape[1],
        "encoding": encoding,
        "is_bigendian": int(is_big_endian),
        "step": rows.shape[1],
        "data": rows.ravel(),
    }


def make_ros_camera_info(focal_px):
    return "CameraInfo", {
        "height": 48,
        "width": 64,
        "distortion_model": "plumb_bob",
        "d": np.zeros(5),
        "k": np.array([focal_px, 0, 30, 0, focal_px, 25, 0, 0, 1.0]),
        "r": np.zeros(9),
        "p": np.zeros(12),
        "binning_x": 0,
        "binning_y": 0,
    }
