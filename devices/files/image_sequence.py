"""Directories with one depth file per frame, and optionally colour frames and metadata."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core.errors import DepthactError
from ...core.events import Span
from ...core.frame import Camera, Image
from ..options import SourceOptions
from ..timing import find_nearest_indices, resolve_times
from .base import DamagedFileError, FileSource, ImagePairs, check_dimensions
from .datasets.catalogue import apply_dataset_conventions, identify_dataset_clip, make_label_spans
from .depth_units import (
    MEDIAN_DEPTH_RANGE_MM,
    check_depth_values,
    compute_median_value,
    convert_to_mm,
    is_cut_out,
    select_sample_indices,
)
from .frame_files import read_frame, read_frame_header
from .frame_series import Series, find_colour_series, find_depth_series, list_clip_directories
from .name_timestamps import parse_name_timestamps
from .paths import find_path
from .sidecars import (
    INTRINSICS_FILENAMES,
    TIMESTAMP_FILENAMES,
    TUM_INDEX_FILENAME,
    read_intrinsics,
    read_timestamp_list,
)

_TUM_UNIT_MM = 0.2
# Other tools write the TUM layout in millimetres. A median value of 5000 is 1 m in TUM's unit and
# 5 m in millimetres, and scenes with a person in view lie between those distances.
_MIN_TUM_MEDIAN_VALUE = 5000
_UTKINECT_NAME = re.compile(r"depthImg(\d+)\.xml", re.IGNORECASE)
_UTKINECT_FRAME_NUMBER_MS = 1000 / 30  # its file names count 30 Hz frames, about half of them saved
_KINECT_SDK_UNIT_MM = 1 / 8  # Microsoft's SDK keeps a player index in the three low bits


class ImageSequence(FileSource):
    """Depth is in the directory or its `depth` subdirectory. Colour must already be registered.

    Explicit options take precedence over metadata files, and those over timestamps in file names.
    """

    _has_random_access = True

    def __init__(self, directory: Path, options: SourceOptions):
        self._entry = identify_dataset_clip(directory.absolute())
        options = apply_dataset_conventions(self._entry, options)
        self._is_mirrored = options.mirrored
        depth_paths = find_depth_series(directory)
        clip_directories = list_clip_directories(depth_paths[0].parent)
        list_path = find_path(clip_directories, *TIMESTAMP_FILENAMES)
        self._depth_paths, clock_ms = _sort_by_time(depth_paths, None if options.fps else list_path)
        if self._drop_truncated_last_frame() and clock_ms is not None:
            clock_ms = clock_ms[:-1]
        frame_count = len(self._depth_paths)
        self._header = width, height, _ = read_frame_header(self._depth_paths[0])
        check_dimensions(self._depth_paths[0], frame_count, height, width)
        samples = [self._read_values(index) for index in select_sample_indices(frame_count)]

        camera = Camera.pinhole(width, height, focal_px=options.focal_px)
        unit_mm, stored_fps = options.depth_unit_mm, None
        if intrinsics_path := find_path(clip_directories, *INTRINSICS_FILENAMES):
            try:
                intrinsics = read_intrinsics(intrinsics_path, width, height)
            except DepthactError:
                if not options.focal_px:
                    raise
            else:
                unit_mm, stored_fps = unit_mm or intrinsics.unit_mm, intrinsics.fps
                if not options.focal_px:
                    camera = intrinsics.camera
                    camera = (
                        replace(camera, cx=width - 1 - camera.cx) if options.mirrored else camera
                    )
        self._unit_mm = unit_mm or self._infer_unit_mm(samples, list_path)
        check_depth_values(directory, samples, self._unit_mm)
        # NTU RGB+D's masks include the floor around the feet, which the tracker must remove.
        camera = replace(camera, cut_out=self._entry is None and is_cut_out(samples))

        colour_paths = find_colour_series(depth_paths) if options.colour else []
        self._colour_paths = colour_paths and _pair_frames(
            depth_paths, self._depth_paths, colour_paths
        )
        self.has_colour = bool(self._colour_paths)
        fps, times_ms = resolve_times(frame_count, clock_ms, options.fps, stored_fps)
        super().__init__(directory, camera, fps, times_ms)

    def _read_images(self, indices: Iterable[int]) -> ImagePairs:
        for index in indices:
            values = self._read_values(index)
            depth_mm = convert_to_mm(values, self._unit_mm or 1, mirrored=self._is_mirrored)
            yield depth_mm, self._read_colour(index) if self._colour_paths else None

    def _read_spans(self) -> Sequence[Span]:
        return make_label_spans(self._entry, int(self.times_ms[-1]))

    def _read_values(self, index: int) -> NDArray:
        values = read_frame(path := self._depth_paths[index])
        if values.shape != (self._header.height, self._header.width) or values.itemsize == 1:
            raise DepthactError(
                f"{path} is {values.shape[1]}x{values.shape[0]} with {8 * values.itemsize} bits, "
                f"unlike {self._depth_paths[0].name}. Keep the depth frames of each clip in a "
                "directory of their own."
            )
        return values

    def _read_colour(self, index: int) -> Image | None:
        """Return None for a damaged image, so that its depth frame is still delivered."""
        with suppress(DamagedFileError):
            bgr = read_frame(self._colour_paths[index], as_bgr=True)
            bgr = cv2.resize(bgr, self._header[:2], interpolation=cv2.INTER_AREA)
            rgb = cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
            return np.asarray(cv2.flip(rgb, 1) if self._is_mirrored else rgb, np.uint8)
        return None

    def _drop_truncated_last_frame(self) -> bool:
        """A capture script that is killed leaves its last file incomplete."""
        *earlier_paths, last_path = self._depth_paths
        try:
            read_frame(last_path)
        except DepthactError:
            if not earlier_paths or last_path.stat().st_size >= earlier_paths[-1].stat().st_size:
                raise
            self._depth_paths = earlier_paths
            self.warning = (
                f"{last_path} is truncated, so playback ends after {len(earlier_paths):,} frames."
            )
            return True
        return False

    def _infer_unit_mm(self, samples: list[NDArray], list_path: Path | None) -> float | None:
        """Return the unit that the directory's layout implies, or None for millimetres."""
        median = compute_median_value(samples)
        if list_path and list_path.name.lower() == TUM_INDEX_FILENAME:
            if median >= _MIN_TUM_MEDIAN_VALUE:
                return _TUM_UNIT_MM
            self.warning = self.warning or (
                f"{list_path} indicates the TUM RGB-D layout, but the median value, {median:g}, "
                "suggests millimetres, so depth is read as millimetres. If it is 5000 per metre, "
                f"give --depth-unit {_TUM_UNIT_MM}."
            )
        is_utkinect = _UTKINECT_NAME.fullmatch(self._depth_paths[0].name)
        return _KINECT_SDK_UNIT_MM if is_utkinect and median > MEDIAN_DEPTH_RANGE_MM[1] else None


def _sort_by_time(paths: Series, list_path: Path | None) -> tuple[Series, NDArray | None]:
    """Return `paths` in chronological order, and their times in milliseconds if those are known."""
    clock_ms = _parse_name_times(paths)
    if clock_ms is not None:
        order = np.argsort(clock_ms, kind="stable")
        paths, clock_ms = [paths[index] for index in order], clock_ms[order]
    if list_path:
        clock_ms = read_timestamp_list(list_path, paths)
        order = np.argsort(clock_ms, kind="stable")
        paths, clock_ms = [paths[index] for index in order], clock_ms[order]
    return paths, clock_ms


def _parse_name_times(paths: Series) -> NDArray | None:
    if all(_UTKINECT_NAME.fullmatch(path.name) for path in paths):
        return np.array(_parse_frame_numbers(paths)) * _UTKINECT_FRAME_NUMBER_MS
    return parse_name_timestamps([path.stem for path in paths])


def _pair_frames(all_depth_paths: Series, depth_paths: Series, colour_paths: Series) -> Series:
    """Return one colour frame for each of `depth_paths`, a reordered subset of `all_depth_paths`.

    Frames are paired by timestamp if both series have overlapping ones, else in order if the
    counts are equal, else by the last number in their names.
    """
    depth_ms, colour_ms = _parse_name_times(depth_paths), _parse_name_times(colour_paths)
    if depth_ms is not None and colour_ms is not None and _has_overlap(depth_ms, colour_ms):
        indices = find_nearest_indices(depth_ms, colour_ms)
    elif len(colour_paths) == len(all_depth_paths):
        return _sort_by_time(colour_paths, None)[0]
    else:
        numbers = _parse_frame_numbers(depth_paths), _parse_frame_numbers(colour_paths)
        indices = find_nearest_indices(*numbers)
    return [colour_paths[index] for index in indices]


def _has_overlap(first_ms: NDArray, second_ms: NDArray) -> bool:
    return bool(first_ms.min() < second_ms.max() and second_ms.min() < first_ms.max())


def _parse_frame_numbers(paths: Series) -> list[float]:
    return [float(["0", *re.findall(r"\d+(?:\.\d+)?", path.stem)][-1]) for path in paths]
