"""Batches of the ChaLearn Gesture Dataset (CGD2011): `K_n.avi` is depth, `M_n.avi` colour."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ....core.errors import DepthactError
from ....core.events import Span
from ....core.frame import Camera, Depth, Image
from ...options import SourceOptions
from ...timing import make_uniform_times_ms
from ..base import FileSource, ImagePairs, translate_read_errors
from ..paths import find_path, list_directory
from ..video import VideoReader
from .colour_video import find_colour_video, pair_with_colour

_FIRST_BATCH_RANGE_MM = (801, 1964)
_INVALID_COLUMN_COUNT = 5  # downscaling blurred the sensor's 8 invalid columns into false depth
_MAX_INVALID_GREY = 12  # compression raises the grey level of invalid pixels to about this
_ARTEFACT_CONTRAST = 40  # compression artefacts beside invalid pixels exceed this contrast


@dataclass(frozen=True)
class BatchEntry:
    """A video and its gestures in order. `is_training` marks the challenge's training split."""

    path: Path
    labels: tuple[str, ...]
    is_training: bool


def read_batch(directory: Path) -> list[BatchEntry]:
    """Return the videos that a batch's `_train.csv` and `_test.csv` label, in order."""
    entries = {}
    with translate_read_errors(directory):
        names = {name.lower(): name for name in list_directory(directory)}
        for lower_name, name in names.items():
            if lower_name.endswith(("_train.csv", "_test.csv")):
                for number, labels in _read_label_rows(directory / name):
                    if video := names.get(f"k_{number}.avi"):
                        entries[number] = BatchEntry(
                            directory / video, labels, lower_name.endswith("_train.csv")
                        )
    return [entries[number] for number in sorted(entries)]


def _read_label_rows(path: Path) -> Iterator[tuple[int, tuple[str, ...]]]:
    for line in path.read_text("utf-8-sig", "replace").splitlines():
        if row := re.fullmatch(r'[\s"]*\w+_(\d+)((?:[\s",;]+\d+)+)[\s",;]*', line):
            yield int(row[1]), tuple(_format_label(number) for number in re.findall(r"\d+", row[2]))


def _format_label(number: int | str) -> str:
    return f"gesture-{int(number)}"


class ChaLearnSource(FileSource):
    def __init__(self, path: Path, number: int, options: SourceOptions):
        self._video, self._video_number = VideoReader(path), number
        self._batch_directory = path.absolute().parent
        near_mm, far_mm = _read_depth_range_mm(self._batch_directory)
        self._table_mm = np.rint(np.linspace(near_mm, far_mm, 256)).astype(np.uint16)
        self._colour_path = find_colour_video(path) if options.colour else None
        self.has_colour = self._colour_path is not None
        camera, fps = Camera.pinhole(self._video.width, self._video.height), self._video.fps
        super().__init__(path, camera, fps, make_uniform_times_ms(self._video.frame_count, fps))

    def _read_images(self, indices: Iterable[int]) -> ImagePairs:
        indices, frame_count = list(indices), self._video.frame_count
        with closing(self._video.read_images(indices, "gray")) as grey_images:
            depth_images = map(self._convert_grey_to_mm, grey_images)
            yield from pair_with_colour(
                depth_images,
                indices,
                frame_count,
                self._colour_path,
                "ChaLearn",
                self._stored_camera,
            )

    def _convert_grey_to_mm(self, grey: Image) -> Depth:
        kernel = np.ones((3, 3), np.uint8)
        is_beside_invalid = cv2.erode(grey, kernel) < _MAX_INVALID_GREY
        is_artefact = (cv2.dilate(grey, kernel) - grey > _ARTEFACT_CONTRAST) | (
            grey < _ARTEFACT_CONTRAST
        )
        depth_mm = self._table_mm.take(grey)
        is_invalid = np.minimum(grey, cv2.medianBlur(grey, 3)) < _MAX_INVALID_GREY
        depth_mm[is_invalid | (is_beside_invalid & is_artefact)] = 0
        depth_mm[:, -_INVALID_COLUMN_COUNT:] = 0
        return depth_mm

    def _read_spans(self) -> Sequence[Span]:
        """Read the batch's segments file. Without it, only single-gesture videos have spans."""
        name, seconds = self._batch_directory.name.lower(), self.times_ms / 1000
        relative_paths = f"{name}_segments.mat", f"tempo_segment/{name}.mat", f"{name}.mat"
        if not (
            path := find_path(
                [self._batch_directory, self._batch_directory.parent], *relative_paths
            )
        ):
            entries = [
                entry
                for entry in read_batch(self._batch_directory)
                if entry.path.name == self.path.name
            ]
            labels = entries[0].labels if entries else ()
            return [Span(labels[0], 0.0, float(seconds[-1]))] if len(labels) == 1 else []
        import pymatreader  # slow to import, and rarely needed

        with translate_read_errors(path):
            variables = pymatreader.read_mat(path)
            numbers = np.ravel(variables["truth_labels"][self._video_number - 1])
            frames = np.reshape(
                variables["saved_annotation"][self._video_number - 1], (-1, 2)
            ).astype(int)
            times = seconds.take(frames - 1, mode="clip").tolist()
            # Subjects sometimes omitted the last of the requested gestures.
            return [Span(_format_label(n), *span) for n, span in zip(numbers, times, strict=False)]


def _read_depth_range_mm(batch: Path) -> tuple[int, int]:
    """Return the depths of the grey levels 0 and 255, which differ between batches."""
    info_path = find_path(
        [batch, *batch.parents[:2]], "depth_info.txt", "documentation/depth_info.txt"
    )
    name = re.match(r"(devel|valid|final)0*(\d+)", batch.name.lower())
    if info_path and name:
        text = info_path.read_text("utf-8-sig", "replace").lower()
        if row := re.search(rf"^{name[1]}\s+0*{name[2]}\s+(\d+)\s+(\d+)", text, re.MULTILINE):
            if not 0 < int(row[1]) < int(row[2]) < 2**16:
                raise DepthactError(
                    f"{info_path} gives {batch.name} an invalid depth range. Restore it."
                )
            return int(row[1]), int(row[2])
    if name is None or name.groups() == ("devel", "1"):
        return _FIRST_BATCH_RANGE_MM
    raise DepthactError(
        f"{batch} is a ChaLearn batch whose depth range is unknown. Put the data set's "
        "Depth_info.txt, which lists it, in or beside that directory."
    )
