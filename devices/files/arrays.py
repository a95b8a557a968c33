"""Clips that are stored as one array of frames."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from numpy.typing import NDArray

from ...core.events import Span
from ...core.frame import Camera
from ..options import SourceOptions
from ..timing import resolve_times
from .array_loaders import LazyArray, check_axis_order
from .base import FileSource, ImagePairs, check_dimensions
from .datasets.catalogue import (
    apply_dataset_conventions,
    has_fixed_conventions,
    identify_dataset_clip,
    make_label_spans,
)
from .datasets.colour_video import find_colour_video, pair_with_colour
from .depth_units import check_depth_values, convert_to_mm, is_cut_out, select_sample_indices


class ArraySource(FileSource):
    """A data set's clip follows that data set's conventions; any other follows `options`."""

    def __init__(self, path: Path, array: LazyArray, options: SourceOptions):
        self._array, self._entry = array, identify_dataset_clip(path)
        self._options = options = apply_dataset_conventions(self._entry, options)
        frame_count, row_count, column_count = array.shape
        if has_fixed_conventions(self._entry):
            check_dimensions(path, *array.shape)
            is_background_removed = True
        else:
            check_axis_order(path, array.shape, has_focal_length=options.focal_px is not None)
            check_dimensions(path, *array.shape)
            samples = [self._values[index] for index in select_sample_indices(frame_count)]
            check_depth_values(path, samples, options.depth_unit_mm)
            is_background_removed = is_cut_out(samples)
        may_have_video = options.colour and self._entry and self._entry.dataset == "UTD-MHAD"
        self._colour_path = find_colour_video(path) if may_have_video else None
        self.has_colour = self._colour_path is not None
        self.warning = None if options.fps else array.warning
        camera = Camera.pinhole(
            column_count, row_count, focal_px=options.focal_px, cut_out=is_background_removed
        )
        fps, times_ms = resolve_times(frame_count, array.clock_ms, options.fps, array.fps)
        super().__init__(path, camera, fps, times_ms)

    @cached_property
    def _values(self) -> NDArray:
        return self._array.load()

    def _read_images(self, indices: Iterable[int]) -> ImagePairs:
        unit_mm, is_mirrored = self._options.depth_unit_mm or 1, self._options.mirrored
        indices = list(indices)
        depth_images = (
            convert_to_mm(self._values[index], unit_mm, mirrored=is_mirrored) for index in indices
        )
        frame_count, camera = len(self.times_ms), self._stored_camera
        yield from pair_with_colour(
            depth_images, indices, frame_count, self._colour_path, "UTD-MHAD", camera
        )

    def _read_spans(self) -> Sequence[Span]:
        return make_label_spans(self._entry, int(self.times_ms[-1]))
