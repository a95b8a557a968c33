"""Decoding of the ROS messages that carry images, intrinsics and extrinsics."""

import io
import struct
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image as PillowImage
from scipy.spatial.transform import Rotation

from ...core.frame import Camera, Image
from .base import DISTORTION_COEFFICIENT_COUNTS, MAX_SIDE_PX

IMAGE_TYPE, COMPRESSED_IMAGE_TYPE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
CAMERA_INFO_TYPE = "sensor_msgs/msg/CameraInfo"

DEPTH_DTYPE_BY_ENCODING = {"16uc1": "u2", "mono16": "u2", "z16": "u2", "32fc1": "f4"}
_CONVERSION_BY_COLOUR_ENCODING = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
}
# compressed_depth_image_transport prefixes its PNG with a format and two quantisation parameters.
_COMPRESSED_DEPTH_HEADER = struct.Struct("<iff")
_OPENCV_DISTORTION_MODELS = ("plumb_bob", "rational_polynomial", "brown conrady")


def get_encoding(message: Any) -> str:
    """Return the lower-case pixel encoding of an Image or a CompressedImage."""
    text = message.encoding if message.__msgtype__ == IMAGE_TYPE else message.format
    return text.partition(";")[0].strip().lower()


def get_stamp_ns(message: Any) -> int:
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def decode_depth(message: Any) -> NDArray:
    """Return the stored values: uint16, or float32 for the encoding 32FC1."""
    dtype = np.dtype(DEPTH_DTYPE_BY_ENCODING[get_encoding(message)])
    if message.__msgtype__ == IMAGE_TYPE:
        stored_dtype = dtype.newbyteorder(">" if message.is_bigendian else "<")
        return _remove_row_padding(message, dtype.itemsize).view(stored_dtype).astype(dtype)
    if "compresseddepth" not in message.format.lower():
        return _decode_compressed_image(message.data, cv2.IMREAD_UNCHANGED)
    _, numerator, offset = _COMPRESSED_DEPTH_HEADER.unpack_from(message.data)
    values = _decode_compressed_image(
        message.data[_COMPRESSED_DEPTH_HEADER.size :], cv2.IMREAD_UNCHANGED
    )
    if dtype.kind != "f":
        return values
    with np.errstate(all="ignore"):  # float depth is stored as quantised inverse depth
        return np.where(values > 0, numerator / (values.astype(dtype) - offset), 0)


def is_colour_image(message: Any) -> bool:
    encoding = get_encoding(message)
    is_bare_codec = encoding in ("jpeg", "jpg", "png")
    return encoding in _CONVERSION_BY_COLOUR_ENCODING or is_bare_codec


def decode_colour(message: Any) -> Image:
    if message.__msgtype__ == COMPRESSED_IMAGE_TYPE:
        image, conversion = (
            _decode_compressed_image(message.data, cv2.IMREAD_COLOR),
            cv2.COLOR_BGR2RGB,
        )
        return np.asarray(cv2.cvtColor(image, conversion), np.uint8)
    channel_count, code = _CONVERSION_BY_COLOUR_ENCODING[get_encoding(message)]
    image = _remove_row_padding(message, channel_count).reshape(message.height, message.width, -1)
    return np.array(image if code is None else cv2.cvtColor(image, code), np.uint8)


def parse_camera_info(
    message: Any, width: int, height: int, *, is_rectified: bool
) -> Camera | None:
    """Return the intrinsics scaled to `width` x `height`, or None if they do not apply to it."""
    fields = {name.lower(): value for name, value in vars(message).items()}  # upper case in ROS 1
    fx, _, cx, _, fy, cy, *_ = fields["k"].tolist()
    if is_rectified and fields["p"][0] > 0:
        fx, _, cx, _, _, fy, cy, *_ = fields["p"].tolist()
    if not (fx > 0 and message.width and abs(width * message.height / message.width - height) <= 2):
        return None
    distortion = tuple(fields["d"].tolist())
    has_distortion = (
        not is_rectified
        and any(distortion)
        and len(distortion) in DISTORTION_COEFFICIENT_COUNTS
        and message.distortion_model.lower() in _OPENCV_DISTORTION_MODELS
    )
    scale = width / message.width
    centre = (cx + 0.5) * scale - 0.5, (cy + 0.5) * scale - 0.5
    return Camera(width, height, fx * scale, fy * scale, *centre, distortion * has_distortion)


def parse_key_values(message: Any) -> dict[str, str]:
    """Parse the `key=value;key=value` strings of a RealSense .db3 recording."""
    return dict(item.split("=", 1) for item in message.data.split(";") if "=" in item)


def parse_realsense_extrinsics(message: Any) -> NDArray[np.float64]:
    """Return the 4x4 transform in metres from the device's reference frame to one stream's."""
    transform = np.eye(4)
    if message.__msgtype__ == "geometry_msgs/msg/Transform":
        q, t = message.rotation, message.translation
        transform[:3, :3] = Rotation.from_quat([q.x, q.y, q.z, q.w]).as_matrix()
        transform[:3, 3] = t.x, t.y, t.z
    else:
        fields = parse_key_values(message)
        transform[:3, :3] = np.array(fields["rotation"].split(","), float).reshape(3, 3, order="F")
        transform[:3, 3] = np.array(fields["translation"].split(","), float)
    return transform


def _remove_row_padding(message: Any, pixel_bytes: int) -> NDArray[np.uint8]:
    rows = message.data[: message.height * message.step].reshape(message.height, message.step)
    return np.ascontiguousarray(rows[:, : message.width * pixel_bytes])


def _decode_compressed_image(data: NDArray[np.uint8], flags: int) -> NDArray:
    with PillowImage.open(io.BytesIO(data.tobytes()), formats=("PNG", "JPEG")) as header:
        if max(header.size) > MAX_SIDE_PX:
            raise ValueError(
                f"an image is {header.size} pixels; the limit is {MAX_SIDE_PX} per side"
            )
    if (image := cv2.imdecode(data, flags)) is None:
        raise ValueError("a compressed image cannot be decoded")
    return image
