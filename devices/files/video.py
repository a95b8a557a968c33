"""Opening video containers, and reading the data sets' short, mirrored AVI videos."""

import os
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import cast

import av
import cv2
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from ...core.frame import Image
from .base import (
    DEMUXER_BY_SUFFIX,
    check_dimensions,
    check_file_size,
    make_damaged_file_error,
    translate_read_errors,
)

_AVI_INDEX_ENTRY_BYTES = 16


def is_matroska(path: Path) -> bool:
    return DEMUXER_BY_SUFFIX[path.suffix.lower()] == "matroska"


def open_container(path: Path) -> InputContainer:
    """Open `path` with the demuxer of its suffix, so that FFmpeg follows no playlist or URL."""
    return av.open(str(path.absolute()), "r", format=DEMUXER_BY_SUFFIX[path.suffix.lower()])


class VideoReader:
    def __init__(self, path: Path):
        self.path = path
        with translate_read_errors(path):
            check_file_size(path)
        with translate_read_errors(path), open_container(path) as container:
            stream = container.streams.video[0]
            self.width, self.height = stream.cctx.width, stream.cctx.height
            self.fps = float(stream.average_rate or 0)
            check_dimensions(path, stream.frames, self.height, self.width)
            corrupt_flags = [packet.is_corrupt for packet in container.demux(stream) if packet.size]
            self.frame_count = len(corrupt_flags)
            # An AVI header also counts empty packets, which represent repeated frames.
            is_truncated = _is_truncated(path, has_fewer_frames=self.frame_count < stream.frames)
            if any(corrupt_flags) or not self.frame_count or is_truncated:
                raise make_damaged_file_error(path, "it ends before its last frame")

    def read_images(
        self, indices: Iterable[int], pixel_format: str
    ) -> Generator[Image, None, None]:
        """Yield the frames at the non-decreasing `indices`, unmirrored."""
        reformatter = VideoReformatter()
        with translate_read_errors(self.path), open_container(self.path) as container:
            container.streams.video[0].cctx.thread_count = 1
            frames, decoded_index = container.decode(video=0), -1
            for index in indices:
                while decoded_index < index:
                    frame, decoded_index = next(frames, None), decoded_index + 1
                if frame is None:
                    raise make_damaged_file_error(self.path, f"frame {index} cannot be decoded")
                image = reformatter.reformat(
                    frame, self.width, self.height, pixel_format, threads=1
                )
                yield cast(Image, cv2.flip(image.to_ndarray(), 1))


def _is_truncated(path: Path, *, has_fewer_frames: bool) -> bool:
    """An interrupted download leaves a short file, or zeros in place of its last frames."""
    with path.open("rb") as file:
        declared_bytes = int.from_bytes(file.read(8)[4:], "little") + 8
        file.seek(-_AVI_INDEX_ENTRY_BYTES, os.SEEK_END)
        is_zero_filled = not any(file.read())
        return declared_bytes > file.tell() or (has_fewer_frames and is_zero_filled)
