"""Locating the frames of a Matroska file from its EBML element headers.

FFmpeg's demuxer reads every frame to find its timestamp, which takes minutes for a long recording.
"""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from zlib_ng import zlib_ng

_EBML, _SEGMENT, _CLUSTER = 0x1A45DFA3, 0x18538067, 0x1F43B675
_TIMESTAMP, _CRC, _BLOCK_GROUP, _BLOCK, _SIMPLE_BLOCK = 0xE7, 0xBF, 0xA0, 0xA1, 0xA3
_PEEK_BYTES = 24  # an element's ID and size, and the start of its data
_BLOCK_HEADER = struct.Struct(">BhB")  # track (up to 127), timestamp within the cluster, flags
_TIMESTAMP_MODULUS = 2**56  # keeps a damaged timestamp within int64
_MAX_CLUSTER_BYTES = 2**28  # k4arecorder's largest capture is 55 MB


class Block(NamedTuple):
    """One frame of one track. `timestamp` is in the file's time base; offsets are in bytes."""

    track_number: int
    timestamp: int
    cluster_offset: int
    data_offset: int
    byte_count: int


class _Element(NamedTuple):
    element_id: int
    data_offset: int
    byte_count: int | None  # None while the element is still being written
    data_prefix: bytes


class Segment:
    """The contents of a Matroska file.

    `is_finished` is false if the writer never closed the file. `missing_byte_count` is positive if
    the file is shorter than it declares. Either kind of file can end in the middle of an element.
    """

    def __init__(self, file: BinaryIO):
        self._file = file
        file_bytes = file.seek(0, os.SEEK_END)
        header = self._read_element(0)
        segment = header and self._read_element(header.data_offset + (header.byte_count or 0))
        if not (header and segment and (header[0], segment[0]) == (_EBML, _SEGMENT)):
            raise ValueError("it has no Matroska header")
        self.is_finished = bool(segment.byte_count)
        declared_end = segment.data_offset + (segment.byte_count or 0)
        self.missing_byte_count = max(declared_end - file_bytes, 0)
        self.damage_offset: int | None = None
        """Where `iter_blocks` stopped at invalid data in a file that should be complete."""
        self._start = segment.data_offset
        self._end = min(declared_end, file_bytes) if self.is_finished else file_bytes

    @property
    def is_complete(self) -> bool:
        return self.is_finished and not self.missing_byte_count

    def iter_blocks(self) -> Iterator[Block]:
        """Yield the blocks of all tracks, up to the end of the file or the first invalid data."""
        return self._iter_blocks(self._start, self._end)

    def read_cluster(self, offset: int) -> list[Block]:
        """Return the blocks of the cluster at `offset`, after verifying its CRC if it has one."""
        cluster = self._read_element(offset)
        is_cluster = cluster and cluster.element_id == _CLUSTER
        if not (cluster and is_cluster and 0 < (cluster.byte_count or 0) < _MAX_CLUSTER_BYTES):
            raise ValueError(f"there is no cluster of frames at byte {offset:,}")
        end = cluster.data_offset + (cluster.byte_count or 0)
        first_child = self._read_element(cluster.data_offset)
        if first_child and first_child.element_id == _CRC and end <= self._end:
            start = first_child.data_offset + 4
            checksum = zlib_ng.crc32(self.read_bytes(start, max(end - start, 0)))
            if checksum != int.from_bytes(first_child.data_prefix[:4], "little"):
                raise ValueError(f"the frames at byte {offset:,} fail their checksum")
        return list(self._iter_blocks(offset, min(end, self._end)))

    def is_last_cluster(self, offset: int) -> bool:
        return all(block.cluster_offset == offset for block in self._iter_blocks(offset, self._end))

    def read_bytes(self, offset: int, byte_count: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(byte_count)

    def _iter_blocks(self, offset: int, end: int) -> Iterator[Block]:
        cluster_offset = cluster_timestamp = 0
        while offset < end:
            element = self._read_element(offset)
            if element is None or element.byte_count is None:
                break
            element_id, start, size = element.element_id, element.data_offset, element.byte_count
            # A truncated cluster still contains complete blocks.
            if start + size > end and (element_id != _CLUSTER or self.is_complete):
                break
            if element_id == _CLUSTER:
                cluster_offset = offset
            elif element_id == _TIMESTAMP:
                cluster_timestamp = int.from_bytes(element.data_prefix[:size]) % _TIMESTAMP_MODULUS
            elif element_id in (_BLOCK, _SIMPLE_BLOCK) and size > _BLOCK_HEADER.size:
                track, relative_timestamp, _ = _BLOCK_HEADER.unpack_from(element.data_prefix)
                yield Block(
                    track ^ 0x80,
                    cluster_timestamp + relative_timestamp,
                    cluster_offset,
                    start + _BLOCK_HEADER.size,
                    size - _BLOCK_HEADER.size,
                )
            offset = start if element_id in (_CLUSTER, _BLOCK_GROUP) else start + size
        if offset < end and (self.is_complete or end - offset > _MAX_CLUSTER_BYTES):
            self.damage_offset = offset

    def _read_element(self, offset: int) -> _Element | None:
        # The ID and the size are variable-length integers: leading zero bits give their length.
        data = self.read_bytes(offset, _PEEK_BYTES)
        id_bytes = 9 - data[0].bit_length() if data else 9
        if id_bytes > 4 or len(data) <= id_bytes:
            return None
        size_bytes = 9 - data[id_bytes].bit_length()
        header_bytes = id_bytes + size_bytes
        if size_bytes > 8 or len(data) < header_bytes:
            return None
        unknown_size = (1 << 7 * size_bytes) - 1
        size = int.from_bytes(data[id_bytes:header_bytes]) & unknown_size
        return _Element(
            int.from_bytes(data[:id_bytes]),
            offset + header_bytes,
            None if size == unknown_size else size,
            data[header_bytes:],
        )
