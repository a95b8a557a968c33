"""Metadata files beside a directory of frames: timestamp lists and camera intrinsics."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import DepthactError
from ...core.frame import Camera
from ..options import DEFAULT_FPS, SourceOptionError
from ..timing import convert_clock_to_ms
from .base import check_calibration, check_file_size, translate_read_errors

TUM_INDEX_FILENAME = "depth.txt"
TIMESTAMP_FILENAMES = (TUM_INDEX_FILENAME, "timestamps.txt", "times.txt")
INTRINSICS_FILENAMES = (
    *("intrinsic.json", "intrinsics.json"),
    *("camera_intrinsic.json", "camera_intrinsics.json"),
)

# A timestamp, optionally followed by the path of its frame.
_TIMESTAMP_ROW = re.compile(
    r"""["']?(\d+(?:[.,]\d+)?(?:e[+-]?\d+)?)(?:["'\s,;|]+(.*?))?["'\s,;|]*""", re.IGNORECASE
)
_MATRIX_KEYS = ("intrinsic_matrix", "camera_matrix", "k")


@dataclass(frozen=True)
class Intrinsics:
    """The contents of an intrinsics file. `unit_mm` and `fps` are None if it omits them."""

    camera: Camera
    unit_mm: float | None
    fps: float | None


def read_timestamp_list(path: Path, frame_paths: Sequence[Path]) -> NDArray[np.float64]:
    """Return the time in milliseconds of each of `frame_paths`.

    Each row is `timestamp path`, as in the TUM RGB-D layout, or a bare timestamp, in which case
    the rows are in the order of `frame_paths`. Comments and headings are skipped.
    """
    check_file_size(path)
    frame_names = [frame_path.name.lower() for frame_path in frame_paths]
    known_names = set(frame_names)
    rows: list[tuple[str, float]] = []
    for line_number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        text = line.partition("#")[0].strip()
        if row := _parse_timestamp_row(text, known_names):
            rows.append(row)
        elif rows and re.search(r"\d", text):
            raise _make_list_error(path, f"line {line_number} is {text[:60]!r}")
    if not rows:
        raise _make_list_error(path, "no line starts with a timestamp")
    timestamp_by_name = dict(rows)
    if timestamp_by_name.keys() != {""}:
        if unlisted := [name for name in frame_names if name not in timestamp_by_name]:
            raise _make_list_error(path, f"it has no timestamp for {unlisted[0]}")
        timestamps = np.array([timestamp_by_name[name] for name in frame_names])
    elif len(rows) == len(frame_names):
        timestamps = np.array([timestamp for _, timestamp in rows])
    else:
        raise _make_list_error(path, f"it has {len(rows)} rows for {len(frame_names)} frames")
    if len(timestamps) == 1:
        return np.zeros(1)
    order = np.argsort(timestamps, kind="stable")
    if (clock_ms := convert_clock_to_ms(timestamps[order])) is None:
        raise _make_list_error(path, "its timestamps do not advance at a camera's frame rate")
    return clock_ms[np.argsort(order)]


def read_intrinsics(path: Path, width: int, height: int) -> Intrinsics:
    """Read Open3D's or a RealSense script's JSON, scaled to images of `width` x `height`."""
    with translate_read_errors(path):
        check_file_size(path)
        try:
            fields = {key.lower(): value for key, value in json.loads(path.read_bytes()).items()}
            fx, fy, cx, cy = _parse_pinhole(fields)
            x_scale = width / float(fields.get("width", width))
            y_scale = height / float(fields.get("height", height))
            depth_scale, fps = (float(fields.get(key) or 0) for key in ("depth_scale", "fps"))
        except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError) as error:
            cause = f"the key {error} is missing" if isinstance(error, KeyError) else error
            raise SourceOptionError(
                f"{path} cannot be read as camera intrinsics ({cause}). It must be a JSON object "
                "with a 3x3 intrinsic_matrix, or with fx, fy, cx and cy. Correct it, or give "
                "--focal."
            ) from error
        if not abs(x_scale / y_scale - 1) < 0.02:
            raise SourceOptionError(
                f"{path} describes images of {width / x_scale:g}x{height / y_scale:g} pixels, but "
                f"the depth frames are {width}x{height}. Use the depth camera's intrinsics, or "
                "give --focal."
            )
    centre = (cx + 0.5) * x_scale - 0.5, (cy + 0.5) * y_scale - 0.5
    camera = Camera(width, height, fx * x_scale, fy * y_scale, *centre)
    check_calibration(path, camera, fps or DEFAULT_FPS)
    # Open3D's depth_scale is values per metre (1000); the RealSense SDK's is its inverse (0.001).
    unit_mm = 1000 * min(depth_scale, 1 / depth_scale) if depth_scale > 0 else None
    return Intrinsics(camera, unit_mm and float(f"{unit_mm:.6g}"), fps or None)


def _parse_timestamp_row(text: str, known_names: set[str]) -> tuple[str, float] | None:
    """Return (file name, timestamp). The name is empty if the row is a bare timestamp."""
    if re.match(r"""["']?\d{1,3}([,.\s])\d{3}\1\d{3}""", text):
        return None  # digit grouping is indistinguishable from column separators
    row = None
    if match := _TIMESTAMP_ROW.fullmatch(text):
        row = PureWindowsPath(match[2] or "").name.lower(), float(match[1].replace(",", "."))
        has_other_timestamp = re.search(r"[\s,;][\d.]+[\s,;]", match[2] or "")
        if row[0] in known_names and not has_other_timestamp:
            return row
    # With other columns, as in TUM's associations, the timestamp is adjacent to the frame's path.
    fields = re.findall(r"""[^"'\s,;|]+""", text)
    for index, field in enumerate(fields):
        if (name := PureWindowsPath(field).name.lower()) in known_names:
            for neighbour in fields[:index][-1:] + fields[index + 1 : index + 2]:
                if match := _TIMESTAMP_ROW.fullmatch(neighbour):
                    return name, float(match[1])
    return row


def _parse_pinhole(fields: dict[str, Any]) -> tuple[float, float, float, float]:
    """Return (fx, fy, cx, cy)."""
    for key in _MATRIX_KEYS:
        if key in fields:
            matrix = np.array(fields[key], float).reshape(3, 3)
            if matrix[2, :2].any():  # Open3D stores the matrix in column-major order
                matrix = matrix.T
            fx, fy, cx, cy = matrix[(0, 1, 0, 1), (0, 1, 2, 2)].tolist()
            return fx, fy, cx, cy
    x_key, y_key = ("ppx", "ppy") if "ppx" in fields else ("cx", "cy")
    return float(fields["fx"]), float(fields["fy"]), float(fields[x_key]), float(fields[y_key])


def _make_list_error(path: Path, cause: str) -> DepthactError:
    return SourceOptionError(
        f"{path} cannot be read as frame timestamps: {cause}. Save it as UTF-8 with one line per "
        "frame, such as `1305031102.160 depth/0001.png`, or give --fps to ignore it."
    )
