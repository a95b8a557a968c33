"""Kinect v1 dumps in the format of libfreenect's `fakenect-record`."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.errors import DepthactError
from ..kinect_optics import (
    FPS,
    HEIGHT,
    NO_DISPARITY,
    TICKS_PER_MS,
    WIDTH,
    KinectOptics,
    subtract_ticks,
)
from ..options import SourceOptions
from ..timing import find_nearest_indices, make_monotonic_times_ms
from .base import (
    FileSource,
    ImagePairs,
    check_dimensions,
    check_file_size,
    make_damaged_file_error,
    translate_read_errors,
)

INDEX_FILENAME = "INDEX.txt"
_FRAME_NAME = re.compile(r"([dra])-(\d+(?:\.\d+)?)-(\d+)\.(?:pgm|ppm|dump)")
_NETPBM_HEADER = re.compile(rb"P[56]\s+640\s+480\s+(?:65535|255)\s")
_DEPTH_BYTES, _COLOUR_BYTES = 2 * WIDTH * HEIGHT, 3 * WIDTH * HEIGHT
_MAX_HEADER_BYTES = 64
_MAX_REGULAR_STEP_MS = 200  # a device clock step below this is always trusted
_CLOCK_TOLERANCE_MS = 2000  # host timestamps are delayed while the disk is busy


class _IndexEntry(NamedTuple):
    name: str
    time_ms: float


class FakenectSource(FileSource):
    def __init__(self, directory: Path, options: SourceOptions):
        self._depth_entries, colour_entries = _read_index(directory / INDEX_FILENAME)
        self._colour_entries = colour_entries if options.colour else []
        check_dimensions(directory, len(self._depth_entries), HEIGHT, WIDTH)
        for entries, pixel_bytes in (
            (self._depth_entries, _DEPTH_BYTES),
            (self._colour_entries, _COLOUR_BYTES),
        ):
            for entry in entries:
                _check_frame_file_size(directory / entry.name, pixel_bytes)
        clock_ms = [entry.time_ms for entry in self._depth_entries]
        self._colour_indices = find_nearest_indices(
            clock_ms, [entry.time_ms for entry in self._colour_entries]
        )
        self._optics = _read_optics(directory / "device.json")
        self.has_colour = bool(self._colour_entries)
        super().__init__(
            directory, self._optics.camera, FPS, make_monotonic_times_ms(clock_ms, FPS)
        )

    def _read_images(self, indices: Iterable[int]) -> ImagePairs:
        for index in indices:
            path = self.path / self._depth_entries[index].name
            # The samples are little-endian, contrary to the PGM standard.
            disparity = _read_pixel_bytes(path, _DEPTH_BYTES).view("<u2").reshape(HEIGHT, WIDTH)
            if disparity.max() > NO_DISPARITY:
                raise DepthactError(
                    f"{path} does not contain a Kinect's 11-bit disparity. Use the dump as "
                    "fakenect-record wrote it, or save millimetres as 16-bit PNG frames."
                )
            depth_mm, colour = self._optics.disparity_to_mm(disparity), None
            if self._colour_entries:
                colour_path = self.path / self._colour_entries[self._colour_indices[index]].name
                rgb = _read_pixel_bytes(colour_path, _COLOUR_BYTES).reshape(HEIGHT, WIDTH, 3)
                colour = self._optics.registration.warp_colour(depth_mm, rgb)
            yield depth_mm, colour


def _read_index(path: Path) -> tuple[list[_IndexEntry], list[_IndexEntry]]:
    """Return the depth and colour entries, timed by the device clock except where it jumps."""
    check_file_size(path)
    names = path.read_text("utf-8-sig", "replace").split()
    if len(names) > 1 and not _FRAME_NAME.fullmatch(names[-1]):
        names.pop()  # a killed recorder leaves an incomplete last name
    entries: dict[str, list[_IndexEntry]] = {"d": [], "r": []}
    time_ms, previous = 0.0, None
    for name in names:
        if not (match := _FRAME_NAME.fullmatch(name)):
            raise make_damaged_file_error(path, f"{name[:40]!r} is not the name of a dump's file")
        if match[1] in entries:
            host_ms, ticks = 1000 * float(match[2]), int(match[3])
            if previous:
                host_step_ms = host_ms - previous[0]
                device_step_ms = subtract_ticks(previous[1], ticks) / TICKS_PER_MS
                clocks_agree = abs(device_step_ms - host_step_ms) < _CLOCK_TOLERANCE_MS
                # The host clock can be adjusted at any time, so a jump in it alone is ignored.
                is_device_reliable = clocks_agree or abs(device_step_ms) < _MAX_REGULAR_STEP_MS
                time_ms += device_step_ms if is_device_reliable else max(host_step_ms, 0)
            previous = host_ms, ticks
            entries[match[1]].append(_IndexEntry(name, time_ms))
    return entries["d"], entries["r"]


def _read_optics(path: Path) -> KinectOptics:
    if not path.exists():
        return KinectOptics()
    with translate_read_errors(path):
        check_file_size(path)
        device = json.loads(path.read_bytes())
        plane, nominal = device["reg_info"]["zero_plane_info"], KinectOptics()
        optics = KinectOptics(
            emitter_cm=float(plane["dcmos_emitter_distance"]),
            reference_cm=float(plane["reference_distance"]),
            pixel_size=float(plane["reference_pixel_size"]),
            shift=float(device["const_shift"]),
        )
        if not all(0.5 < getattr(optics, key) / value < 2 for key, value in vars(nominal).items()):
            raise make_damaged_file_error(path, "its constants are out of range for a Kinect v1")
        return optics


def _check_frame_file_size(path: Path, pixel_bytes: int) -> None:
    if not 0 < (byte_count := path.stat().st_size) - pixel_bytes < _MAX_HEADER_BYTES:
        raise make_damaged_file_error(
            path, f"it has {byte_count:,} bytes; a {WIDTH}x{HEIGHT} frame has {pixel_bytes:,}"
        )


def _read_pixel_bytes(path: Path, pixel_bytes: int) -> NDArray[np.uint8]:
    data = path.read_bytes()
    header = _NETPBM_HEADER.match(data)
    if not header or len(data) != header.end() + pixel_bytes:
        raise make_damaged_file_error(path, f"it is not a frame of {WIDTH}x{HEIGHT} pixels")
    return np.frombuffer(data[header.end() :], np.uint8)
