"""Encodes a replay as H.264 in an MP4 file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter

from ...core.frame import Frame
from ...devices.atomic import write_atomically
from .replay_renderer import HEIGHT, WIDTH, ReplayRenderer

FPS = 30
END_HOLD_SECONDS = 1.5  # gives the viewer time to read the last prediction
_TIME_BASE = Fraction(1, FPS)
_ENCODER_OPTIONS = {"preset": "veryfast", "crf": "20"}
_BT709 = 1  # the colour space that players assume for HD video


class VideoWriter:
    """Writes frames at their source timestamps, so an image is shown until the next one is due."""

    def __init__(self, container: av.container.OutputContainer, renderer: ReplayRenderer) -> None:
        self.renderer = renderer
        self._container = container
        self._stream = cast(av.VideoStream, container.add_stream("libx264", FPS, _ENCODER_OPTIONS))
        context = self._stream.codec_context
        context.width, context.height, context.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        context.colorspace = context.color_primaries = context.color_trc = _BT709
        context.max_b_frames = 0  # reordering makes the duration wrong when frames are missing
        self._reformatter = VideoReformatter()
        self._first_time_ms = 0
        self._last_frame: Frame | None = None
        self._last_pts = -1

    def write_frame(self, frame: Frame) -> None:
        if self._last_frame is None:
            self._first_time_ms = frame.time_ms
        self._last_frame = frame
        pts = round((frame.time_ms - self._first_time_ms) * FPS / 1000)
        if pts > self._last_pts:
            self._encode_image(self._render_image(frame), pts)

    def finish(self) -> None:
        if self._last_frame is not None:
            image = self._render_image(self._last_frame)
            for _ in range(round(END_HOLD_SECONDS * FPS)):
                self._encode_image(image, self._last_pts + 1)
        self._container.mux(self._stream.encode(None))

    def _render_image(self, frame: Frame) -> av.VideoFrame:
        image = av.VideoFrame.from_ndarray(np.asarray(self.renderer.render(frame)), "rgb24")
        return self._reformatter.reformat(
            image, format="yuv420p", dst_colorspace=Colorspace.ITU709, threads=1
        )

    def _encode_image(self, image: av.VideoFrame, pts: int) -> None:
        image.pts, image.time_base = pts, _TIME_BASE
        self._last_pts = pts
        self._container.mux(self._stream.encode(image))


@contextmanager
def open_video_writer(
    path: Path, renderer: ReplayRenderer, get_destination: Callable[[], Path] | None = None
) -> Iterator[VideoWriter]:
    """Yield a writer whose file appears only if the block ends without an error."""
    # Opened by name, because PyAV prints a file object's exception and raises a different one.
    with (
        write_atomically(path.absolute(), get_destination=get_destination) as file,
        av.open(file.name, "w", format="mp4") as container,
    ):
        writer = VideoWriter(container, renderer)
        yield writer
        writer.finish()
