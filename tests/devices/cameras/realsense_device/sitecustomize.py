"""Attaches a software device to the real RealSense SDK in the driver process.

The SDK does not list software devices, so `context.query_devices` is overridden. Each wait on the
pipeline first feeds it the next frame of the .npy file that SOFTWARE_DEVICE_CLIP names.
"""

import os
import time

import numpy as np
import pyrealsense2 as rs

DEPTH_MM = np.load(os.environ["SOFTWARE_DEVICE_CLIP"], mmap_mode="r")
FPS = int(os.environ["SOFTWARE_DEVICE_FPS"])
HAS_COLOUR = os.environ["SOFTWARE_DEVICE_COLOUR"] == "1"
UNIT_M = 0.00025
_, HEIGHT, WIDTH = DEPTH_MM.shape
# The red channel is the column number, and the colour camera is 40 mm to the right.
COLOUR = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
COLOUR[..., 0] = np.arange(WIDTH) % 256


def add_stream(device, stream_type, pixel_format, pixel_bytes):
    intrinsics, stream = rs.intrinsics(), rs.video_stream()
    intrinsics.width, intrinsics.height, intrinsics.model = WIDTH, HEIGHT, rs.distortion.none
    intrinsics.fx = intrinsics.fy = 0.9 * WIDTH
    intrinsics.ppx, intrinsics.ppy = (WIDTH - 1) / 2, (HEIGHT - 1) / 2
    stream.type, stream.fmt, stream.bpp, stream.uid = (
        stream_type,
        pixel_format,
        pixel_bytes,
        pixel_bytes,
    )
    stream.width, stream.height, stream.fps, stream.intrinsics = WIDTH, HEIGHT, FPS, intrinsics
    sensor = device.add_sensor(str(stream_type))
    return sensor, sensor.add_video_stream(stream, True)


def make_device():
    """Return the device, and the (sensor, profile) of depth and then of colour."""
    device = rs.software_device()
    streams = [add_stream(device, rs.stream.depth, rs.format.z16, 2)]
    streams[0][0].add_read_only_option(rs.option.depth_units, UNIT_M)
    if HAS_COLOUR:
        streams.append(add_stream(device, rs.stream.color, rs.format.rgb8, 3))
        extrinsics = rs.extrinsics()
        extrinsics.rotation, extrinsics.translation = [1, 0, 0, 0, 1, 0, 0, 0, 1], [-0.04, 0, 0]
        streams[0][1].register_extrinsics_to(streams[1][1], extrinsics)
    device.create_matcher(rs.matchers.default)
    return device, streams


def feed_frame(streams, index):
    images = 4 * np.array(DEPTH_MM[index]), COLOUR
    for (sensor, profile), pixels in reversed(list(zip(streams, images, strict=False))):
        frame = rs.software_video_frame()
        frame.stride, frame.bpp = pixels.strides[:2]
        frame.pixels, frame.profile = pixels, profile.as_video_stream_profile()
        frame.timestamp, frame.frame_number = 5000 + index * 1000 / FPS, index + 1
        frame.domain, frame.depth_units = rs.timestamp_domain.hardware_clock, UNIT_M
        sensor.on_video_frame(frame)


DEVICE, STREAMS = make_device()


class Context(rs.context):
    def query_devices(self):
        return [DEVICE]


class Pipeline(rs.pipeline):
    frame_index = 0

    def try_wait_for_frames(self, timeout_ms):
        if (result := super().try_wait_for_frames(15))[0]:
            return result
        if self.frame_index == len(DEPTH_MM):
            time.sleep(0.5)
            raise RuntimeError("Device disconnected")
        stream_count = len(self.get_active_profile().get_streams())
        feed_frame(STREAMS[:stream_count], self.frame_index)
        self.frame_index += 1
        return super().try_wait_for_frames(timeout_ms)


rs.context, rs.pipeline = Context, Pipeline
