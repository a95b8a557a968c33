"""Files that contain one frame: images, two-dimensional .npy arrays, OpenCV XML and raw dumps."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image as PillowImage

from ...core.errors import DepthactError
from .base import (
    SENSOR_SHAPES,
    check_dimensions,
    check_file_size,
    check_not_lfs_pointer,
    make_damaged_file_error,
    translate_read_errors,
)

IMAGE_SUFFIXES = (".png", ".pgm", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp", ".ppm")
FRAME_SUFFIXES = (*IMAGE_SUFFIXES, ".npy", ".xml", ".raw")

_PILLOW_FORMATS = ("PNG", "PPM", "TIFF", "JPEG", "BMP")
_DEPTH_MODES = ("I;16", "I;16B", "I;16L", "I", "F")  # of Pillow
_PNG_END = b"IEND\xaeB`\x82"
_XML_HEADER = re.compile(
    rb'<([\w-]+) type_id="opencv-(?:matrix|image)">\s*'
    rb"<(rows|width)>(\d+)</\2>\s*<(?:cols|height)>(\d+)<"
)
_RAW_SHAPE_BY_BYTES = {2 * rows * columns: (rows, columns) for rows, columns in SENSOR_SHAPES}


class FrameHeader(NamedTuple):
    """`is_depth` is true for one channel of 16 or more bits."""

    width: int
    height: int
    is_depth: bool


def read_frame_header(path: Path) -> FrameHeader:
    """Return the size and kind of a frame without decoding it."""
    with translate_read_errors(path):
        check_not_lfs_pointer(path)
        return _FORMATS.get(path.suffix.lower(), _IMAGE_FORMAT).read_header(path)


def read_frame(path: Path, *, as_bgr: bool = False) -> NDArray:
    """Return the stored values or, with `as_bgr`, a uint8 image of three channels."""
    with translate_read_errors(path):
        check_file_size(path)
        header = read_frame_header(path)
        check_dimensions(path, 1, header.height, header.width)
        values = _FORMATS.get(path.suffix.lower(), _IMAGE_FORMAT).decode(path, as_bgr)
        if values is None or values.shape[:2] != (header.height, header.width):
            raise make_damaged_file_error(path, "it cannot be decoded")
        return values


def _read_image_header(path: Path) -> FrameHeader:
    with PillowImage.open(path, formats=_PILLOW_FORMATS) as image:
        is_depth = image.mode in _DEPTH_MODES
        if is_depth and getattr(image, "is_animated", False):
            raise DepthactError(
                f"{path} contains several pages. Save one file per frame, or all frames as one "
                ".npy array of shape (frames, rows, columns)."
            )
        return FrameHeader(*image.size, is_depth)


def _decode_image(path: Path, as_bgr: bool) -> NDArray | None:
    data = path.read_bytes()
    if data.startswith(b"\x89PNG") and _PNG_END not in data:  # libpng would print to stderr
        raise make_damaged_file_error(path, "its end is missing")
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION if as_bgr else cv2.IMREAD_UNCHANGED
    return cv2.imdecode(np.frombuffer(data, np.uint8), flags)


def map_npy(path: Path) -> NDArray:
    """Memory-map a .npy file of any shape. Pickled data is never loaded."""
    with path.open("rb") as file:
        np.lib.format.read_magic(file)  # np.load would report any other file as a pickle
    return np.load(path, mmap_mode="r")


def _read_npy_header(path: Path) -> FrameHeader:
    array = map_npy(path)
    shape = array.shape[:2] if array.shape[2:] == (1,) else array.shape
    is_depth = len(shape) == 2 and array.dtype.kind in "uif" and array.itemsize > 1
    height, width = (*shape, 0, 0)[:2]
    return FrameHeader(width, height, is_depth)


def _decode_npy(path: Path, _as_bgr: bool) -> NDArray:
    array = np.array(map_npy(path))
    return array.reshape(array.shape[:2])


def _match_xml_header(path: Path) -> re.Match[bytes] | None:
    with path.open("rb") as file:
        return _XML_HEADER.search(file.read(1024))


def _read_xml_header(path: Path) -> FrameHeader:
    if not (match := _match_xml_header(path)):
        raise make_damaged_file_error(path, "it is not an OpenCV matrix")
    first, second = int(match[3]), int(match[4])
    width, height = (first, second) if match[2] == b"width" else (second, first)
    return FrameHeader(width, height, True)


def _decode_xml(path: Path, _as_bgr: bool) -> NDArray:
    # cv2.FileStorage no longer reads the `opencv-image` nodes of the C API, which UTKinect has.
    width, height, _ = _read_xml_header(path)
    text = ElementTree.parse(path).findtext("*/data") or ""
    return np.array(text.split(), np.float32).reshape(height, width)


def _read_raw_header(path: Path) -> FrameHeader:
    if not (shape := _RAW_SHAPE_BY_BYTES.get(byte_count := path.stat().st_size)):
        raise DepthactError(
            f"{path} is a headerless frame of {byte_count:,} bytes, which is not 16-bit depth at "
            "a known sensor resolution. Convert it with "
            "numpy.fromfile(path, '<u2').reshape(rows, columns), and save it as .npy."
        )
    return FrameHeader(shape[1], shape[0], True)


def _decode_raw(path: Path, _as_bgr: bool) -> NDArray:
    width, height, _ = _read_raw_header(path)
    return np.fromfile(path, "<u2").reshape(height, width)


class _Format(NamedTuple):
    read_header: Callable[[Path], FrameHeader]
    decode: Callable[[Path, bool], NDArray | None]


_IMAGE_FORMAT = _Format(_read_image_header, _decode_image)
_FORMATS = {
    ".npy": _Format(_read_npy_header, _decode_npy),
    ".xml": _Format(_read_xml_header, _decode_xml),
    ".raw": _Format(_read_raw_header, _decode_raw),
}
