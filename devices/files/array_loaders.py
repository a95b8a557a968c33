"""Loaders of files that contain an array of frames: .npy, .npz, .mat and MSR's .bin."""

import math
import re
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...core.errors import DepthactError
from ..options import MAX_FPS, MIN_FPS, SourceOptionError
from ..timing import convert_clock_to_ms
from .base import (
    MIN_SIDE_PX,
    SENSOR_SHAPES,
    check_dimensions,
    make_damaged_file_error,
    make_empty_clip_error,
)
from .frame_files import map_npy
from .matlab import list_nested_variables, list_variables
from .variables import ArrayVariable, check_loaded_size

_BIN_HEADER_BYTES = 12
_MAX_ASPECT_RATIO = 3
_TIMESTAMP_NAME = re.compile(r"time|stamp|seconds|(^|[._])ts?($|_)", re.IGNORECASE)
_FPS_NAME = re.compile(r"(^|\.)(fps|frame_?rate)$", re.IGNORECASE)
_MODEL_CARD_MEMBER = "card"  # model files are .npz archives too


@dataclass(frozen=True)
class LazyArray:
    """An array whose `shape`, (frames, rows, columns), is known before `load` is called.

    `clock_ms` and `fps` are the timestamps and the frame rate stored with it, if any.
    """

    shape: tuple[int, ...]
    load: Callable[[], NDArray]
    clock_ms: NDArray | None = None
    fps: float | None = None
    warning: str | None = None


def open_npy(path: Path) -> LazyArray:
    array = map_npy(path)
    shape = _remove_channel_axis(array.shape)
    if len(shape) != 3 or array.dtype.kind not in "uif":
        remedy = (
            "For one file per frame, open the directory that contains them."
            if array.ndim == 2
            else "Save depth, not colour, as numbers with the shape (frames, rows, columns)."
        )
        raise DepthactError(
            f"{path} contains an array of {array.dtype} with the shape {array.shape}. {remedy}"
        )
    return LazyArray(shape, lambda: array.reshape(shape))


def open_bin(path: Path) -> LazyArray:
    """Open MSRAction3D's format, or MSRDailyActivity3D's, which adds skeleton IDs to each row."""
    byte_count = path.stat().st_size
    if byte_count < _BIN_HEADER_BYTES:
        raise make_damaged_file_error(path, "it has no header")
    frame_count, column_count, row_count = np.fromfile(path, "<i4", 3).tolist()
    shape = (frame_count, row_count, column_count)
    check_dimensions(path, *shape)
    depth_field, id_field = ("depth", "<i4", column_count), ("skeleton_id", "u1", column_count)
    row_dtypes = np.dtype([depth_field]), np.dtype([depth_field, id_field])
    dtype_by_size = {
        _BIN_HEADER_BYTES + frame_count * row_count * dtype.itemsize: dtype for dtype in row_dtypes
    }
    if (row_dtype := dtype_by_size.get(byte_count)) is None:
        expected = " or ".join(f"{size:,}" for size in dtype_by_size)
        raise make_damaged_file_error(
            path, f"it has {byte_count:,} bytes, and its MSR header implies {expected}"
        )
    return LazyArray(
        shape, lambda: np.memmap(path, row_dtype, "r", _BIN_HEADER_BYTES, shape[:2])["depth"]
    )


def open_npz(path: Path) -> LazyArray:
    variables = _list_npz_variables(path)
    if any(variable.name == _MODEL_CARD_MEMBER for variable in variables):
        raise DepthactError(f"{path} is a model, not a depth clip. Load it with --model.")
    return _select_depth_array(path, variables, frame_axis=0)


def open_mat(path: Path) -> LazyArray:
    """Open the array of frames, which MATLAB stores as (rows, columns, frames)."""
    variables = list_variables(path)
    if not _find_frame_arrays(variables, frame_axis=2):
        variables += list_nested_variables(path)
    return _select_depth_array(path, variables, frame_axis=2)


def contains_frame_array(path: Path) -> bool:
    """Whether a .npz file, or the top level of a .mat file, has an array that could be frames."""
    if path.suffix.lower() == ".mat":
        return bool(_find_frame_arrays(list_variables(path), frame_axis=2))
    variables = _list_npz_variables(path)
    is_model = any(variable.name == _MODEL_CARD_MEMBER for variable in variables)
    return not is_model and len(_find_frame_arrays(variables, frame_axis=0)) == 1


def check_axis_order(path: Path, shape: tuple[int, ...], *, has_focal_length: bool) -> None:
    """Reject an array whose axes appear to be in a different order than its format requires."""
    frame_count, row_count, column_count = shape
    if (row_count, column_count) in SENSOR_SHAPES or 0 in shape or has_focal_length:
        return
    permuted_shapes = {
        *((frame_count, row_count), (column_count, frame_count)),
        *((column_count, row_count), (row_count, frame_count)),
    }
    is_elongated = max(row_count, column_count) > _MAX_ASPECT_RATIO * min(row_count, column_count)
    if is_elongated or permuted_shapes & SENSOR_SHAPES:
        is_matlab = path.suffix.lower() == ".mat"
        order = "rows, columns, frames" if is_matlab else "frames, rows, columns"
        raise SourceOptionError(
            f"{path} reads as {frame_count} frames, {column_count} pixels wide and {row_count} "
            f"high, so its axes seem swapped. Save it as ({order}); if that size is right, give "
            "--focal."
        )


def _list_npz_variables(path: Path) -> list[ArrayVariable]:
    """List the numeric members from their headers, without decompressing their data."""
    variables = []
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            if member.endswith(".npy"):
                with archive.open(member) as file:
                    is_version_1 = np.lib.format.read_magic(file) == (1, 0)
                    shape, _, dtype = (
                        np.lib.format.read_array_header_1_0(file)
                        if is_version_1
                        else np.lib.format.read_array_header_2_0(file)
                    )
                if dtype.kind in "uif":
                    load = partial(_load_npz_member, path, member)
                    variables.append(ArrayVariable(member[:-4], shape, dtype, load))
    return variables


def _load_npz_member(path: Path, member: str) -> NDArray:
    with np.load(path) as archive:
        return archive[member]


def _remove_channel_axis(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Drop the axis of length 1 from a shape such as (rows, columns, 1, frames)."""
    if len(shape) == 4 and 1 in shape[1:]:
        axis = shape.index(1, 1)
        return shape[:axis] + shape[axis + 1 :]
    return shape


def _find_frame_arrays(variables: Sequence[ArrayVariable], frame_axis: int) -> list[ArrayVariable]:
    """Return the variables that could be depth frames, narrowed by name and then by bit depth."""
    candidates = [
        variable
        for variable in variables
        if len(shape := _remove_channel_axis(variable.shape)) == 3
        and min(shape[:frame_axis] + shape[frame_axis + 1 :]) >= MIN_SIDE_PX
    ]
    named = [variable for variable in candidates if "depth" in variable.name.lower()] or candidates
    return [variable for variable in named if variable.dtype.itemsize > 1] or named


def _select_depth_array(
    path: Path, variables: Sequence[ArrayVariable], frame_axis: int
) -> LazyArray:
    candidates = _find_frame_arrays(variables, frame_axis)
    if not candidates and any(0 in variable.shape for variable in variables):
        raise make_empty_clip_error(path)
    if len(candidates) != 1:
        order = "rows, columns, frames" if frame_axis else "frames, rows, columns"
        listing = ", ".join(f"{v.name[:40]!r} {v.shape}" for v in (candidates or variables)[:6])
        raise DepthactError(
            f"{path} contains {len(candidates)} arrays that could be depth frames (found: "
            f"{listing or 'no numeric array'}). Save the frames as ({order}), in the only variable "
            "whose name contains `depth`."
        )
    (depth,) = candidates
    check_loaded_size(path, depth.byte_count)
    stored_shape = _remove_channel_axis(depth.shape)
    frame_count = stored_shape[frame_axis]
    return LazyArray(
        (frame_count, *stored_shape[:frame_axis], *stored_shape[frame_axis + 1 :]),
        lambda: np.moveaxis(depth.load().reshape(stored_shape), frame_axis, 0),
        *_read_timing(path, variables, frame_count),
    )


def _read_timing(
    path: Path, variables: Sequence[ArrayVariable], frame_count: int
) -> tuple[NDArray | None, float | None, str | None]:
    """Return the `clock_ms`, `fps` and `warning` of a `LazyArray`."""
    fps, warning = None, None
    for variable in sorted(variables, key=lambda variable: "depth" not in variable.name.lower()):
        size = math.prod(variable.shape)
        if size == 1 and _FPS_NAME.search(variable.name):
            stored_fps = float(variable.load().item())
            fps = stored_fps if MIN_FPS <= stored_fps <= MAX_FPS else None
        elif size == frame_count > 1 and _TIMESTAMP_NAME.search(variable.name):
            if (clock_ms := convert_clock_to_ms(variable.load())) is not None:
                return clock_ms, None, None
            warning = (
                f"{path}: {variable.name!r} does not advance at a camera's frame rate, so it is "
                "not used as timestamps. Give --fps if the clip is not at 30 fps."
            )
    return None, fps, None if fps else warning
