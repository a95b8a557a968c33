"""Selecting the reader for a path, and finding the clips under a directory."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...core.errors import DepthactError
from ...core.frame import Camera
from .. import files
from ..options import SourceOptions
from ..source import Source
from .array_loaders import contains_frame_array, open_bin, open_mat, open_npy, open_npz
from .arrays import ArraySource
from .base import (
    DEMUXER_BY_SUFFIX,
    FileSource,
    check_not_lfs_pointer,
    make_colour_video_error,
    translate_read_errors,
)
from .datasets.catalogue import KINECT_V2_FOCAL_PX, identify_dataset_clip
from .fakenect import INDEX_FILENAME, FakenectSource
from .frame_files import FRAME_SUFFIXES
from .frame_series import contains_frame_files, find_depth_directory
from .image_sequence import ImageSequence
from .paths import natural_sort_key, sort_visible_names
from .playlist import Playlist
from .sidecars import TUM_INDEX_FILENAME

_ARRAY_LOADERS = {".npy": open_npy, ".npz": open_npz, ".mat": open_mat, ".bin": open_bin}
BAG_SUFFIXES = (".bag", ".db3", ".mcap")
FILE_SUFFIXES = (*DEMUXER_BY_SUFFIX, *_ARRAY_LOADERS, *BAG_SUFFIXES)
"""The suffixes of all single files that can contain depth."""

_ROS2_METADATA_FILENAME = "metadata.yaml"
_COLOUR_VIDEO_SUFFIXES = (".webm", ".wmv", ".mpg", ".mpeg", ".gif")
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".gz", ".tgz", ".xz", ".bz2", ".7z", ".rar")
_FORMAT_SUMMARY = (
    "a recording or 16-bit video (.mkv, .avi, .mov), an array (.npy, .npz, .mat, .bin), a "
    "RealSense or ROS bag (.bag, .db3, .mcap), a fakenect dump, or a directory of frames or clips"
)
_UNCALIBRATED_KINECT_V2 = Camera.pinhole(512, 424)  # no other depth camera has this resolution
_SYSTEM_DIRECTORY_NAMES = ("lost+found", "system volume information", "$recycle.bin")
# More suggests that a home directory or a whole disk was opened by mistake. The directories of
# clips are not counted: NTU RGB+D 120 has 114,480.
_MAX_SEARCHED_DIRECTORIES = 50_000


def open_path(path: Path, options: SourceOptions) -> Source:
    """Open a clip, or a directory of clips as a playlist."""
    with translate_read_errors(path):
        if not path.exists():
            raise DepthactError(
                f"{path} does not exist. Give sim, kinect, azure, realsense, or the path of "
                f"{_FORMAT_SUMMARY}."
            )
        if path.is_dir() and not _is_clip_directory(path):
            if clip_paths := find_clips(path):
                return Playlist(path, clip_paths, partial(_open_clip, options=options))
            if not contains_frame_files(path):
                raise DepthactError(f"{path} contains no depth clips. Open {_FORMAT_SUMMARY}.")
    clip = _open_clip(path, options)
    clip.verify_first_frame()
    return clip


def find_clips(directory: str | Path) -> list[Path]:
    """Return every clip under `directory` in natural order. A directory of frames is one clip."""
    clip_paths: list[Path] = []
    visited: set[Path] = set()
    with translate_read_errors(Path(directory)):
        for root, subdirectories, names in os.walk(
            directory, onerror=_raise_error, followlinks=True
        ):
            current = Path(root)
            subdirectories[:] = [
                name
                for name in sort_visible_names(subdirectories)
                if name.lower() not in _SYSTEM_DIRECTORY_NAMES
            ]
            if (resolved := current.resolve()) in visited:  # a symbolic link cycle
                subdirectories.clear()
            elif _is_clip_directory(current):
                clip_paths.append(current)
                subdirectories.clear()
            else:
                clip_paths += filter(_may_be_clip, (current / n for n in sort_visible_names(names)))
            visited.add(resolved)
            if len(visited) - len(clip_paths) > _MAX_SEARCHED_DIRECTORIES:
                raise DepthactError(
                    f"{directory} has over {_MAX_SEARCHED_DIRECTORIES:,} subdirectories. Open the "
                    "one that contains the clips."
                )
    if any(map(identify_dataset_clip, clip_paths)):
        # A data set's other .mat files contain skeletons, inertial data and labels.
        clip_paths = [p for p in clip_paths if identify_dataset_clip(p) or not _is_metadata_mat(p)]
    return sorted(clip_paths, key=natural_sort_key)


def is_depth_npz(path: Path) -> bool:
    """Whether `path` is a .npz archive of depth frames, as opposed to a model or other data."""
    if path.suffix.lower() == ".npz" and path.is_file():
        with suppress(DepthactError), translate_read_errors(path):
            return contains_frame_array(path)
    return False


def _raise_error(error: OSError) -> None:
    """Skipping a directory that cannot be listed could silently omit all clips of an action."""
    raise error


def _may_be_clip(path: Path) -> bool:
    """Files with a suffix that is commonly used for other content must have a valid header."""
    suffix = path.suffix.lower()
    if suffix in (".npy", ".mkv", ".mat", *BAG_SUFFIXES) or identify_dataset_clip(path):
        return True
    if suffix == ".bin" and path.is_file():
        with suppress(DepthactError, OSError):
            return bool(open_bin(path))
    if suffix in DEMUXER_BY_SUFFIX and path.is_file():
        with suppress(DepthactError), translate_read_errors(path):
            return files.depth_video.has_16_bit_stream(path)
    return is_depth_npz(path)


def _is_metadata_mat(path: Path) -> bool:
    """Whether `path` is a .mat file without frames. A damaged one is reported when it is opened."""
    if path.suffix.lower() == ".mat" and path.is_file():
        with suppress(DepthactError), translate_read_errors(path):
            return not contains_frame_array(path)
    return False


def _is_ros2_directory(directory: Path) -> bool:
    has_metadata = (directory / _ROS2_METADATA_FILENAME).is_file()
    return has_metadata and any(any(directory.glob(f"*{s}*")) for s in (".db3", ".mcap"))


def _is_clip_directory(directory: Path) -> bool:
    is_fakenect_dump = (directory / INDEX_FILENAME).is_file()
    return (
        is_fakenect_dump or _is_ros2_directory(directory) or bool(find_depth_directory(directory))
    )


def _open_clip(path: Path, options: SourceOptions) -> FileSource:
    clip = _open_unrotated_clip(path, options)
    if options.focal_px is None and _is_uncalibrated_kinect_v2(clip.camera):
        # Microsoft's SDK and libfreenect2 both deliver mirrored frames.
        clip.close()
        kinect_options = replace(options, focal_px=KINECT_V2_FOCAL_PX, mirrored=True)
        clip = _open_unrotated_clip(path, kinect_options)
        if clip.camera.fx == KINECT_V2_FOCAL_PX:  # a recording ignores the options
            clip.warning = clip.warning or (
                f"{path} has a Kinect v2's resolution and no calibration, so it is read with "
                f"--focal {KINECT_V2_FOCAL_PX} --mirrored. If not mirrored, give only --focal."
            )
    clip.set_rotation(options.rotation_degrees)
    return clip


def _is_uncalibrated_kinect_v2(camera: Camera) -> bool:
    return (camera.fx, camera.height) == (
        _UNCALIBRATED_KINECT_V2.fx,
        _UNCALIBRATED_KINECT_V2.height,
    )


def _open_unrotated_clip(path: Path, options: SourceOptions) -> FileSource:
    with translate_read_errors(path):
        is_index = path.name in (INDEX_FILENAME, TUM_INDEX_FILENAME, _ROS2_METADATA_FILENAME)
        if path.is_dir() or is_index:
            return _open_directory(path if path.is_dir() else path.parent, options)
        return _open_file(path, options)


def _open_directory(directory: Path, options: SourceOptions) -> FileSource:
    if (directory / INDEX_FILENAME).is_file():
        return FakenectSource(directory, options)
    if _is_ros2_directory(directory):
        return files.rosbag.RosbagSource(directory, options)
    return ImageSequence(directory, options)


def _open_file(path: Path, options: SourceOptions) -> FileSource:
    if not (path.is_file() and path.stat().st_size):
        raise DepthactError(f"{path} is empty, or not a file. Copy or record it again.")
    check_not_lfs_pointer(path)
    suffix, entry = path.suffix.lower(), identify_dataset_clip(path)
    if suffix in _ARRAY_LOADERS:
        return ArraySource(path, _ARRAY_LOADERS[suffix](path), options)
    if entry and entry.dataset == "ChaLearn":
        return files.datasets.chalearn.ChaLearnSource(path, entry.repetition, options)
    if suffix in DEMUXER_BY_SUFFIX:
        return files.depth_video.DepthVideoSource(path, options)
    if suffix in BAG_SUFFIXES:
        return files.rosbag.RosbagSource(path, options)
    if suffix in _COLOUR_VIDEO_SUFFIXES:
        raise make_colour_video_error(path)
    if suffix in FRAME_SUFFIXES:
        raise DepthactError(f"{path} is at most one frame. Open the directory of depth frames.")
    if suffix in _ARCHIVE_SUFFIXES:
        raise DepthactError(f"{path} is an archive. Extract it, and open its contents.")
    raise DepthactError(f"{path} is not a supported depth format. Open {_FORMAT_SUMMARY}.")
