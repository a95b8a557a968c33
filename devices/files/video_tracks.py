"""Random access to the frames of one video stream, by index."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from .ebml import Segment
from .video import open_container

_VERIFIED_BLOCK_COUNT = 64  # if the cues list each of these blocks, they list every frame
_FFV1_SLICE_COUNT = 4  # slices are decoded in parallel without delaying the next frame

Decoder = Callable[[int], av.VideoFrame]


class VideoTrack(ABC):
    """`timestamps` has one entry per frame, in the stream's time base."""

    def __init__(self, path: Path, stream: av.VideoStream, timestamps: NDArray[np.int64]):
        self.timestamps = timestamps
        self.clock_ms = timestamps * (1000 * float(stream.time_base or 0))
        self._path, self._stream_index = path, stream.index

    @abstractmethod
    def open_decoder(self) -> AbstractContextManager[Decoder]:
        """Open the file and yield a function from a frame index to its decoded frame."""

    def _get_stream(self, container: InputContainer) -> av.VideoStream:
        (stream,) = (s for s in container.streams.video if s.index == self._stream_index)
        stream.cctx.thread_type, stream.cctx.thread_count = "SLICE", _FFV1_SLICE_COUNT
        return stream


class IntraMatroskaTrack(VideoTrack):
    """A Matroska track whose frames are all keyframes, read directly from their blocks."""

    def __init__(self, path: Path, stream: av.VideoStream, entries: Sequence[tuple[int, int]]):
        """`entries` are the (timestamp, cluster offset) of each frame."""
        timestamps, self._cluster_offsets = np.array(entries, np.int64).reshape(-1, 2).T
        super().__init__(path, stream, timestamps)

    @contextmanager
    def open_decoder(self) -> Iterator[Decoder]:
        with self._path.open("rb", buffering=0) as file, open_container(self._path) as container:
            segment, stream = Segment(file), self._get_stream(container)
            read_cluster = lru_cache(1)(segment.read_cluster)

            def decode_frame(index: int) -> av.VideoFrame:
                key = _get_track_number(stream), self.timestamps[index]
                for block in read_cluster(int(self._cluster_offsets[index])):
                    if (block.track_number, block.timestamp) == key:
                        data = segment.read_bytes(block.data_offset, block.byte_count)
                        (frame,) = stream.cctx.decode(av.Packet(data))
                        return frame
                raise ValueError(f"frame {index} is not in the cluster that the index gives")

            yield decode_frame


class DemuxedTrack(VideoTrack):
    """A track in any container and codec. Seeking decodes from the preceding keyframe.

    Indexing reads the whole file once. `is_truncated` is true if it ends inside a frame, or before
    the frame count in its header.
    """

    def __init__(self, path: Path, stream: av.VideoStream):
        timestamps, keyframe_timestamps, self.is_truncated = [], [], False
        with open_container(path) as container:
            for packet in container.demux(container.streams[stream.index]):
                if packet.is_corrupt:
                    self.is_truncated = True
                    break
                if packet.size and packet.pts is not None:
                    if packet.is_keyframe:
                        keyframe_timestamps.append(packet.pts)
                    if keyframe_timestamps:  # earlier frames cannot be decoded
                        timestamps.append(packet.pts)
        # An AVI header also counts dropped frames, which its timestamps skip.
        covered_count = max(len(timestamps), max(timestamps, default=0) + 1)
        self.is_truncated |= covered_count < stream.frames
        self._keyframe_timestamps = np.unique(keyframe_timestamps)
        super().__init__(path, stream, np.unique(np.array(timestamps, np.int64)))

    @contextmanager
    def open_decoder(self) -> Iterator[Decoder]:
        with open_container(self._path) as container:
            stream = self._get_stream(container)
            frames, current = container.decode(stream), None

            def decode_frame(index: int) -> av.VideoFrame:
                nonlocal frames, current
                target, keyframes = int(self.timestamps[index]), self._keyframe_timestamps
                keyframe = int(keyframes[max(bisect_right(keyframes, target) - 1, 0)])
                position = int(self.timestamps[0]) if current is None else current.pts or 0
                previous = self.timestamps[max(bisect_left(self.timestamps, keyframe) - 1, 0)]
                if not previous <= position <= target:
                    container.seek(keyframe, stream=stream)
                    frames, current = container.decode(stream), None
                while current is None or (current.pts or 0) < target:
                    if (current := next(frames, None)) is None:
                        break
                if current is None or current.pts != target or current.is_corrupt:
                    raise ValueError(f"frame {index} cannot be decoded")
                return current

            yield decode_frame


def is_intra_only(container: InputContainer, stream: av.VideoStream) -> bool:
    """Whether every frame is a keyframe. FFmpeg's default FFV1 has one in every 12 frames."""
    if stream.cctx.name != "ffv1":
        return stream.cctx.name in ("rawvideo", "mjpeg")
    packets = (packet for packet in container.demux(stream) if packet.size)
    return all(packet.is_keyframe for packet in islice(packets, 3))


def index_matroska_tracks(
    path: Path,
    segment: Segment,
    container: InputContainer,
    streams: Sequence[av.VideoStream],
    *,
    use_cues: bool,
) -> list[VideoTrack]:
    """Index intra-only `streams` from the file's cues if `use_cues`, or else from block headers."""
    entries = _read_cues(segment, container, streams) if use_cues and segment.is_complete else None
    if entries is None:
        entries = {_get_track_number(stream): [] for stream in streams}
        for block in segment.iter_blocks():
            if block.track_number in entries:
                entries[block.track_number].append((block.timestamp, block.cluster_offset))
    return [
        IntraMatroskaTrack(path, stream, entries[_get_track_number(stream)]) for stream in streams
    ]


def _read_cues(
    segment: Segment, container: InputContainer, streams: Sequence[av.VideoStream]
) -> dict[int, list[tuple[int, int]]] | None:
    """Return the (timestamp, cluster offset) pairs by track number, or None if any is missing."""
    first_blocks = list(islice(segment.iter_blocks(), _VERIFIED_BLOCK_COUNT))
    if len(first_blocks) < _VERIFIED_BLOCK_COUNT:
        return None
    container.seek(0, stream=streams[0])  # makes FFmpeg load the cues
    entries = {
        _get_track_number(stream): [(entry.timestamp, entry.pos) for entry in stream.index_entries]
        for stream in streams
    }
    for track_number, track_entries in entries.items():
        expected = [block.timestamp for block in first_blocks if block.track_number == track_number]
        if [timestamp for timestamp, _ in track_entries[: len(expected)]] != expected:
            return None
    # If the cues were damaged, the entries are only those that FFmpeg collected while probing.
    last_offset = max((pairs[-1][1] for pairs in entries.values() if pairs), default=None)
    return entries if last_offset and segment.is_last_cluster(last_offset) else None


def _get_track_number(stream: av.VideoStream) -> int:
    """FFmpeg and k4arecorder both number their tracks consecutively from 1."""
    return stream.index + 1
