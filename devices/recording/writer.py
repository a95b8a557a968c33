"""Encoding frames into a Matroska file that stays readable if its writer is killed."""

from fractions import Fraction
from pathlib import Path
from typing import cast

import av
from av.video.reformatter import VideoReformatter

from ...core.frame import Camera, Frame
from ..timing import compute_frame_interval_ms
from .tags import COLOUR_TRACK, DEPTH_TRACK, encode_tags

_MILLISECOND = Fraction(1, 1000)
# Without these options the muxer buffers indefinitely if frames are small or colour stalls.
_UNBUFFERED_MUXER_OPTIONS = {
    "flush_packets": "1",
    "max_interleave_delta": "100000",
    "cluster_time_limit": "250",
}
_JPEG_QUALITY = {"qmin": "5", "qmax": "5"}  # the default is visibly blocky


class RecordingWriter:
    """Timestamps are relative to the first frame written."""

    def __init__(self, path: Path, camera: Camera, fps: float, colour: bool):
        self._camera, self._fps = camera, fps
        self._container = av.open(
            str(path.absolute()),
            "w",
            format="matroska",
            container_options=_UNBUFFERED_MUXER_OPTIONS,
        )
        self._container.metadata.update(encode_tags(camera, fps))
        self._depth_stream = self._add_track(DEPTH_TRACK, "ffv1", "gray16le", {})
        self._colour_stream = (
            self._add_track(COLOUR_TRACK, "mjpeg", "yuvj420p", _JPEG_QUALITY) if colour else None
        )
        self._reformatter = VideoReformatter()
        self._previous_ms: int | None = None
        self._time_ms = 0

    def write(self, frame: Frame) -> None:
        if self._previous_ms is not None:
            step_ms = frame.time_ms - self._previous_ms
            self._time_ms += step_ms if step_ms > 0 else compute_frame_interval_ms(self._fps)
        self._previous_ms = frame.time_ms
        self._encode_image(
            self._depth_stream, av.VideoFrame.from_ndarray(frame.depth_mm, "gray16le")
        )
        if self._colour_stream and frame.colour is not None:
            image = av.VideoFrame.from_ndarray(frame.colour, "rgb24")
            image = self._reformatter.reformat(
                image, format=self._colour_stream.cctx.pix_fmt, threads=1
            )
            self._encode_image(self._colour_stream, image)

    def close(self) -> None:
        """Write the index. Neither encoder buffers frames, so none needs flushing."""
        self._container.close()

    def _add_track(
        self, title: str, codec: str, pixel_format: str, options: dict[str, str]
    ) -> av.VideoStream:
        rate = Fraction(self._fps).limit_denominator(1000)
        stream = cast(av.VideoStream, self._container.add_stream(codec, rate, options))
        stream.cctx.width, stream.cctx.height = self._camera.width, self._camera.height
        stream.cctx.pix_fmt = pixel_format
        stream.time_base = stream.cctx.time_base = _MILLISECOND
        stream.cctx.gop_size = 1
        stream.cctx.thread_count = 1
        stream.metadata["title"] = title
        return stream

    def _encode_image(self, stream: av.VideoStream, image: av.VideoFrame) -> None:
        image.pts, image.time_base = self._time_ms, _MILLISECOND
        self._container.mux(stream.encode(image))
