"""Depth in ROS 1 bags, ROS 2 bags and MCAP files, including RealSense recordings."""

import re
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core.errors import DepthactError
from ...core.frame import Camera, Depth, Image
from ..options import SourceOptionError, SourceOptions
from ..registration import Registration
from ..timing import find_nearest_indices, resolve_times
from . import ros_messages
from .base import MAX_FRAMES, FileSource, ImagePairs, check_dimensions
from .depth_units import check_depth_values, convert_to_mm, select_sample_indices
from .ros_messages import CAMERA_INFO_TYPE, COMPRESSED_IMAGE_TYPE, IMAGE_TYPE
from .ros_topics import Bag, MessageCursor, open_bag

_REALSENSE_TOPIC = re.compile(
    r"(?P<stream>(?P<sensor>(?P<device>/device_\d+)/sensor_\d+)/\w+)/image/data.*"
)
_NON_DEPTH_TOPIC = re.compile(r"infra|(^|[/_])ir($|[/_])|confidence|disparity", re.IGNORECASE)
# As realsense-ros, openni2 and Azure_Kinect_ROS_Driver name depth on the colour camera's pixels.
_REGISTERED_TOPIC = re.compile(r"aligned_depth_to_color|depth_registered|depth_to_rgb")


class _TopicIndex(NamedTuple):
    """For each message of `topic`: its time of recording, and its capture time."""

    topic: str
    record_times_ns: NDArray[np.int64]
    clock_ms: NDArray[np.float64]


class RosbagSource(FileSource):
    """Opening reads each image message once for its timestamp; only timestamps stay in memory.

    `options.device` selects among several depth topics, in name order.
    """

    def __init__(self, path: Path, options: SourceOptions):
        self._is_mirrored = options.mirrored
        self._registration: Registration | None = None
        with open_bag(path) as bag:
            topic = self._select_depth_topic(path, bag, options.device)
            self._depth = _index_topic(bag, topic)
            frame_count = len(self._depth.clock_ms)
            cursor = MessageCursor(bag, topic, self._depth.record_times_ns)
            samples = [
                ros_messages.decode_depth(cursor.read_message(index))
                for index in select_sample_indices(frame_count)
            ]
            height, width = samples[0].shape
            check_dimensions(path, frame_count, height, width)
            stored_unit_mm = _read_realsense_unit_mm(bag, topic)
            default_unit_mm = 1000 if samples[0].dtype.kind == "f" else 1
            self._unit_mm = options.depth_unit_mm or stored_unit_mm or default_unit_mm
            if not stored_unit_mm:
                check_depth_values(path, samples, self._unit_mm)
            camera = None if options.focal_px else _read_camera(bag, topic, width, height)
            if not (camera or options.focal_px):
                self.warning = self.warning or (
                    f"{path} has no CameraInfo for {topic}, so a Kinect v1's field of view is "
                    "assumed. Give --focal for another camera."
                )
            camera = camera or Camera.pinhole(width, height, focal_px=options.focal_px)
            colour_topic = self._select_colour_topic(bag, topic, camera) if options.colour else None
            self._colour = _index_topic(bag, colour_topic) if colour_topic else None
        self.has_colour = self._colour is not None
        if self._colour:
            self._colour_indices = _pair_messages(self._depth, self._colour)
        if options.mirrored:
            camera = replace(camera, cx=width - 1 - camera.cx)
        super().__init__(
            path, camera, *resolve_times(frame_count, self._depth.clock_ms, options.fps)
        )

    def _read_images(self, indices: Iterable[int]) -> ImagePairs:
        shape = self._stored_camera.height, self._stored_camera.width
        with ExitStack() as stack:
            # Each topic has its own reader, because a reader caches only one decompressed chunk.
            cursors = [
                MessageCursor(stack.enter_context(open_bag(self.path)), *topic_index[:2])
                for topic_index in (self._depth, self._colour)
                if topic_index
            ]
            for index in indices:
                values = ros_messages.decode_depth(cursors[0].read_message(index))
                if values.shape != shape:
                    raise ValueError(f"frame {index} has the shape {values.shape}, not {shape}")
                depth_mm = convert_to_mm(values, self._unit_mm, mirrored=False)
                colour = self._read_colour(cursors[1], index, depth_mm) if self._colour else None
                if self._is_mirrored:
                    depth_mm = depth_mm[:, ::-1].copy()
                    colour = None if colour is None else colour[:, ::-1].copy()
                yield depth_mm, colour

    def _read_colour(self, cursor: MessageCursor, index: int, depth_mm: Depth) -> Image | None:
        """Return None for a damaged image, so that its depth frame is still delivered."""
        message = cursor.read_message(self._colour_indices[index])
        with suppress(OSError, ValueError):
            rgb = ros_messages.decode_colour(message)
            if self._registration:
                return self._registration.warp_colour(depth_mm, rgb)
            size = depth_mm.shape[::-1]
            return np.asarray(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), np.uint8)
        return None

    def _select_depth_topic(self, path: Path, bag: Bag, device_index: int) -> str:
        image_topics = _list_image_topics(bag)
        topics = [topic for topic in image_topics if _is_depth_topic(bag, topic)]
        if not topics:
            listing = ", ".join(image_topics[:6])[:300] or "none"
            raise DepthactError(
                f"{path} has no depth topic (image topics: {listing}). Record a sensor_msgs/Image "
                "with the encoding 16UC1 or 32FC1, or its compressedDepth in PNG format."
            )
        listing = ", ".join(f"{index} is {topic}" for index, topic in enumerate(topics[:6]))
        if device_index >= len(topics):
            raise SourceOptionError(
                f"{path} has no depth topic {device_index}. Select one with --device: {listing}."
            )
        if len(topics) > 1:
            self.warning = (
                f"{path} has {len(topics)} depth topics, and {topics[device_index]} is read. "
                f"Select another with --device: {listing}."
            )
        return topics[device_index]

    def _select_colour_topic(self, bag: Bag, depth_topic: str, depth_camera: Camera) -> str | None:
        """Return a colour topic that is registered to the depth, or whose extrinsics are known."""
        depth_message = bag.read_first_message(depth_topic)
        for topic in _list_image_topics(bag):
            message = bag.read_first_message(topic)
            if "depth" in topic.lower() or not ros_messages.is_colour_image(message):
                continue
            if _REALSENSE_TOPIC.fullmatch(topic):
                with suppress(OSError, ValueError):
                    height, width, _ = ros_messages.decode_colour(message).shape
                    colour_camera = _read_camera(bag, topic, width, height)
                    transform = _read_realsense_transform(bag, depth_topic, topic)
                    if colour_camera and transform is not None:
                        translation_mm, rotation = 1000 * transform[:3, 3], transform[:3, :3]
                        self._registration = Registration(
                            depth_camera, colour_camera, translation_mm, rotation
                        )
                        return topic
                continue
            registered = _REGISTERED_TOPIC.search(depth_topic)
            is_same_camera = registered and topic.startswith(depth_topic[: registered.start()])
            if is_same_camera or "" != message.header.frame_id == depth_message.header.frame_id:
                return topic
        return None


def _list_image_topics(bag: Bag) -> list[str]:
    image_types = IMAGE_TYPE, COMPRESSED_IMAGE_TYPE
    return [topic for topic, name in bag.message_types.items() if name in image_types]


def _is_depth_topic(bag: Bag, topic: str) -> bool:
    if _NON_DEPTH_TOPIC.search(topic):
        return False
    message = bag.read_first_message(topic)
    encoding = ros_messages.get_encoding(message)
    if encoding == "mono16" and "depth" not in topic.lower():  # a 16-bit greyscale camera
        return False
    is_rvl = message.__msgtype__ == COMPRESSED_IMAGE_TYPE and "rvl" in message.format.lower()
    return encoding in ros_messages.DEPTH_DTYPE_BY_ENCODING and not is_rvl


def _index_topic(bag: Bag, topic: str) -> _TopicIndex:
    pairs = (
        (time_ns, ros_messages.get_stamp_ns(message))
        for time_ns, message in islice(bag.iter_messages(topic), MAX_FRAMES + 1)
    )
    record_times_ns, stamps_ns = np.fromiter(pairs, np.dtype((np.int64, 2))).T
    has_stamps = len(stamps_ns) < 2 or np.median(np.diff(stamps_ns)) > 0
    clock_ms = (stamps_ns if has_stamps else record_times_ns) / 1e6
    # In a RealSense .db3, header.stamp is the time of recording; the metadata has the camera's.
    match = _REALSENSE_TOPIC.fullmatch(topic)
    metadata_topic = f"{match['stream']}/image/metadata" if match else ""
    if bag.message_types.get(metadata_topic) == "std_msgs/msg/String":
        timestamps = [
            float(ros_messages.parse_key_values(message).get("timestamp", "nan"))
            for _, message in bag.iter_messages(metadata_topic)
        ]
        if len(timestamps) == len(clock_ms) and np.isfinite(timestamps).all():
            clock_ms = np.array(timestamps)
    return _TopicIndex(topic, record_times_ns, clock_ms)


def _pair_messages(depth: _TopicIndex, colour: _TopicIndex) -> NDArray[np.intp]:
    """Pair by capture time or, if the sensors' clocks differ in origin, by recording time."""
    if abs(np.median(depth.clock_ms) - np.median(colour.clock_ms)) <= np.ptp(depth.clock_ms):
        return find_nearest_indices(depth.clock_ms, colour.clock_ms)
    return find_nearest_indices(depth.record_times_ns, colour.record_times_ns)


def _read_camera(bag: Bag, topic: str, width: int, height: int) -> Camera | None:
    """Read the CameraInfo in the innermost namespace that contains the image `topic`."""
    namespace_by_topic = {
        info_topic: info_topic.rpartition("/")[0].removesuffix("/info") + "/"
        for info_topic, type_name in bag.message_types.items()
        if type_name == CAMERA_INFO_TYPE
    }
    for info_topic in sorted(namespace_by_topic, key=len, reverse=True):
        if topic.startswith(namespace_by_topic[info_topic]):
            message, is_rectified = bag.read_first_message(info_topic), "_rect" in topic
            return ros_messages.parse_camera_info(message, width, height, is_rectified=is_rectified)
    return None


def _read_realsense_unit_mm(bag: Bag, topic: str) -> float | None:
    match = _REALSENSE_TOPIC.fullmatch(topic)
    unit_topics = bag.find_topics(f"{match['sensor']}/option/Depth.Units/value") if match else []
    if not unit_topics:
        return None
    unit_mm = round(1000 * float(bag.read_first_message(unit_topics[0]).data), 6)
    if not 0 < unit_mm <= 1000:
        raise ValueError(f"its depth unit is {unit_mm:g} mm")
    return unit_mm


def _read_realsense_transform(bag: Bag, depth_topic: str, colour_topic: str) -> NDArray | None:
    """Return the 4x4 transform in metres from the depth camera to the colour camera."""
    transforms = []
    for topic in (depth_topic, colour_topic):
        match = _REALSENSE_TOPIC.fullmatch(topic)
        if not (match and depth_topic.startswith(match["device"] + "/")):
            return None
        if not (tf_topics := bag.find_topics(f"{match['stream']}/tf/.*")):
            return None
        message = bag.read_first_message(tf_topics[0])
        transforms.append(ros_messages.parse_realsense_extrinsics(message))
    return transforms[1] @ np.linalg.inv(transforms[0])
