"""Finding the depth frames and the colour frames among the files of a directory."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from ...core.errors import DepthactError
from .base import MIN_SIDE_PX
from .frame_files import FRAME_SUFFIXES, IMAGE_SUFFIXES, read_frame_header
from .paths import find_path, list_directory

_COLOUR_DIRECTORY_NAMES = ("colour", "color", "rgb")

Series = list[Path]
"""The frame files of one directory whose names differ only in their digits, in natural order."""


def find_depth_directory(directory: Path) -> Path | None:
    """Return `directory/depth` or `directory`, whichever is the first to contain depth frames."""
    candidates = filter(None, (find_path([directory], "depth"), directory))
    return next((path for path in candidates if any(map(_is_depth, _list_series(path)))), None)


def contains_frame_files(directory: Path) -> bool:
    """Whether `directory` or `directory/depth` contains images or raw frames, depth or not."""
    return any(
        series[0].suffix.lower() in (*IMAGE_SUFFIXES, ".raw")
        for path in filter(None, (find_path([directory], "depth"), directory))
        for series in _list_series(path)
    )


def find_depth_series(directory: Path) -> Series:
    """Return the depth frames in `directory` or `directory/depth`, or raise the reason for none."""
    depth_directory = find_depth_directory(directory)
    if depth_directory is None:
        for series in _list_series(find_path([directory], "depth") or directory):
            if series[0].suffix.lower() != ".xml":
                read_frame_header(series[0])  # raises if the files are damaged or unsupported
        raise DepthactError(
            f"{directory} contains no 16-bit depth frames. An 8-bit or coloured image of depth has "
            "lost its distances: export the depth again, as 16-bit greyscale in millimetres."
        )
    candidates = list(filter(_is_depth, _list_series(depth_directory)))
    candidates = [series for series in candidates if _is_named_depth(series)] or candidates
    if all(len(series) == 1 for series in candidates):
        return [series[0] for series in candidates]
    candidates = [series for series in candidates if len(series) > 1]
    # Scripts often save each frame in two formats, such as depth_1.png and depth_1.npy.
    first_stems = {(series[0].stem, len(series)) for series in candidates}
    if len(first_stems) > 1:
        raise DepthactError(
            f"{depth_directory} contains several series of depth frames, such as "
            f"{candidates[0][0].name} and {candidates[-1][0].name}. Keep the depth frames of each "
            "clip in a directory of their own."
        )
    return min(candidates, key=lambda series: FRAME_SUFFIXES.index(series[0].suffix.lower()))


def find_colour_series(depth_series: Series) -> Series:
    """Return the colour frames that accompany `depth_series`, or an empty list."""
    depth_directory = depth_series[0].parent
    parents = list_clip_directories(depth_directory)
    candidates = [
        series
        for series in _list_series(find_path(parents, *_COLOUR_DIRECTORY_NAMES) or depth_directory)
        if series[0].suffix.lower() in IMAGE_SUFFIXES
        and not (_is_depth(series) or _is_named_depth(series))
    ]
    series = max(candidates, key=len, default=[])
    is_stream = len(series) == len(depth_series) or len(series) >= max(2, len(depth_series) / 2)
    return series if is_stream else []  # a few images are thumbnails


def list_clip_directories(depth_directory: Path) -> list[Path]:
    """Return the directories in which a clip's colour and metadata files may be."""
    absolute = depth_directory.absolute()
    is_subdirectory = absolute.name.lower() == "depth"
    return [depth_directory, absolute.parent] if is_subdirectory else [depth_directory]


def _list_series(directory: Path) -> list[Series]:
    series_by_pattern = defaultdict(list)
    for name in list_directory(directory) if directory.is_dir() else []:
        if name.lower().endswith(FRAME_SUFFIXES):
            pattern = re.sub(r"\d+(\.\d+)?", "", name.lower())
            series_by_pattern[pattern].append(directory / name)
    return list(series_by_pattern.values())


def _is_named_depth(series: Series) -> bool:
    return "depth" in series[0].name.lower()


def _is_depth(series: Series) -> bool:
    """A single file counts only if it is a PNG, so that a stray array does not hide other clips."""
    is_png = series[0].suffix.lower() == ".png"
    if len(series) > 1 or is_png:
        for path in (series[0], series[-1]):
            with suppress(DepthactError):
                header = read_frame_header(path)
                return header.is_depth and (is_png or min(header[:2]) >= MIN_SIDE_PX)
    return False
