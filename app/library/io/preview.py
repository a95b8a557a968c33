"""Encoding a recording's depth as an MP4 video that annotation tools can play."""

from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import cast

import av
import cv2
import numpy as np

from ....core.frame import Depth
from ....devices.atomic import write_atomically
from ....devices.source import Source

_FPS = 30
_NEAR_MM, _FAR_MM = 400, 6000  # the range of a depth camera in a room
_ENCODER_OPTIONS = {"preset": "veryfast", "crf": "23", "g": str(_FPS)}  # a keyframe every second


def write_depth_preview(path: Path, source: Source, on_frame: Callable[[int], None]) -> None:
    """Write H.264 at a constant rate on the clock of `source`. `on_frame` gets each `time_ms`."""
    with write_atomically(path.absolute()) as file, av.open(file.name, "w", "mp4") as container:
        stream = cast(av.VideoStream, container.add_stream("libx264", _FPS, _ENCODER_OPTIONS))
        # The yuv420p format requires even dimensions.
        width, height = source.camera.width // 2 * 2, source.camera.height // 2 * 2
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = width, height, "yuv420p"
        next_position, previous_image = 0, None
        for frame in source.frames():
            on_frame(frame.time_ms)
            image = _colourise_depth(frame.depth_mm[:height, :width])
            position = round(frame.time_ms * _FPS / 1000)
            for index in range(next_position, position + 1):
                # A gap in the recording repeats the frame before it.
                shown = image if index == position or previous_image is None else previous_image
                video_frame = av.VideoFrame.from_ndarray(shown, "bgr24")
                video_frame.pts, video_frame.time_base = index, Fraction(1, _FPS)
                container.mux(stream.encode(video_frame))
            next_position, previous_image = position + 1, image
        container.mux(stream.encode(None))


def _colourise_depth(depth_mm: Depth) -> np.ndarray:
    """Return a BGR image in which near is red, far is blue, and invalid depth is black."""
    levels = np.interp(depth_mm, (_NEAR_MM, _FAR_MM), (255, 0)).astype(np.uint8)
    image = cv2.applyColorMap(levels, cv2.COLORMAP_TURBO)
    image[depth_mm == 0] = 0
    return image
