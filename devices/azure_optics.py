"""The factory calibration of an Azure Kinect or Orbbec Femto, as stored in its recordings."""

import json
from typing import Any

from ..core.frame import Camera
from .registration import Registration

Size = tuple[int, int]  # width, height

# For each depth image size: the side of the uncropped square image, and the crop's offset.
_DEPTH_CROPS = {
    (640, 576): (1024, (192, 180)),
    (320, 288): (512, (96, 90)),
    (512, 512): (512, (0, 0)),
    (1024, 1024): (1024, (0, 0)),
}
_NOMINAL_FOCAL_FRACTION = 504.6 / 1024  # of the uncropped side, measured on one device


def parse_depth_camera(calibration: str | bytes, size: Size) -> Camera:
    """Return the depth camera, including lens distortion, for the mode that delivers `size`."""
    side, offset = _get_depth_crop(size)
    return _make_camera(_find_camera_entry(calibration, "Depth"), size, (side, side), offset)


def make_nominal_camera(size: Size) -> Camera:
    """Return an undistorted approximation, for a recording that has lost its calibration."""
    side, _ = _get_depth_crop(size)
    return Camera.pinhole(*size, focal_px=_NOMINAL_FOCAL_FRACTION * side)


def parse_registration(
    calibration: str | bytes, depth_size: Size, colour_size: Size
) -> Registration:
    entry = _find_camera_entry(calibration, "PhotoVideo")
    width, height = colour_size
    uncropped_size = (width, width * 3 // 4)  # the 16:9 modes are centred crops of a 4:3 sensor
    offset = (0, (uncropped_size[1] - height) // 2)
    return Registration(
        parse_depth_camera(calibration, depth_size),
        _make_camera(entry, colour_size, uncropped_size, offset),
        [1000 * metres for metres in entry["Rt"]["Translation"]],
        entry["Rt"]["Rotation"],
    )


def _get_depth_crop(size: Size) -> tuple[int, Size]:
    if size not in _DEPTH_CROPS:
        raise ValueError(f"no Azure Kinect depth mode has {size[0]}x{size[1]} pixels")
    return _DEPTH_CROPS[size]


def _find_camera_entry(calibration: str | bytes, purpose: str) -> dict[str, Any]:
    # Orbbec's K4A wrapper omits the terminating zero, so arbitrary bytes can follow the JSON.
    text = calibration if isinstance(calibration, str) else calibration.decode(errors="replace")
    document, _ = json.JSONDecoder().raw_decode(text.lstrip())
    cameras = document["CalibrationInformation"]["Cameras"]
    camera_by_purpose = {camera["Purpose"]: camera for camera in cameras}
    return camera_by_purpose[f"CALIBRATION_CameraPurpose{purpose}"]


def _make_camera(entry: dict[str, Any], size: Size, uncropped_size: Size, offset: Size) -> Camera:
    parameters = map(float, entry["Intrinsics"]["ModelParameters"])
    cx, cy, fx, fy, k1, k2, k3, k4, k5, k6, _, _, p2, p1 = parameters
    return Camera(
        *size,
        fx=fx * uncropped_size[0],
        fy=fy * uncropped_size[1],
        cx=cx * uncropped_size[0] - offset[0] - 0.5,
        cy=cy * uncropped_size[1] - offset[1] - 0.5,
        distortion=(k1, k2, p1, p2, k3, k4, k5, k6),
    )
