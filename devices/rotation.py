"""Rotation of frames from a camera that is mounted on its side or upside down."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from ..core.frame import Camera, Depth, Frame

_ROTATE_CODES = {
    90: cv2.ROTATE_90_CLOCKWISE,
    180: cv2.ROTATE_180,
    270: cv2.ROTATE_90_COUNTERCLOCKWISE,
}
_MIN_ELONGATION = 1.3  # of a standing body: its spread along its axis over its spread across it
_CONTACT_TOLERANCE_MM = 250
_MIN_CONTACT_DIFFERENCE = 0.3
# An end that the image border cuts off is taken for the feet only if the other touches nothing.
_BORDER_CONTACT = 0.35


def rotate_camera(camera: Camera, degrees: int) -> Camera:
    """Return the intrinsics of `camera`'s images after a clockwise rotation by `degrees`."""
    for _ in range(degrees // 90):
        distortion = camera.distortion
        if distortion:  # the radial terms are symmetric; the tangential ones rotate
            k1, k2, p1, p2, *higher_order = distortion
            distortion = (k1, k2, p2, -p1, *higher_order)
        camera = replace(
            camera,
            width=camera.height,
            height=camera.width,
            fx=camera.fy,
            fy=camera.fx,
            cx=camera.height - 1 - camera.cy,
            cy=camera.cx,
            distortion=distortion,
        )
    return camera


def rotate_image(image: NDArray, degrees: int) -> NDArray:
    return cv2.rotate(image, _ROTATE_CODES[degrees]) if degrees else image


def rotate_frame(frame: Frame, degrees: int) -> Frame:
    """Return `frame` rotated clockwise by `degrees`: 0, 90, 180 or 270."""
    if not degrees:
        return frame
    colour = None if frame.colour is None else rotate_image(frame.colour, degrees)
    depth_mm = rotate_image(frame.depth_mm, degrees)
    return Frame(depth_mm, frame.time_ms, rotate_camera(frame.camera, degrees), colour)


def estimate_body_rotation(depth_mm: Depth, body_mask: NDArray[np.bool_]) -> int:
    """Return the clockwise rotation that makes a standing person upright, or 0 if it is unclear.

    The feet are the end of the body's long axis whose surroundings, the floor, are at the same
    depth. A person who lies on the floor touches it with both ends, which gives 0.
    """
    rows, columns = np.nonzero(body_mask)
    if not rows.size or max(rows.std(), columns.std()) < _MIN_ELONGATION * min(
        rows.std(), columns.std()
    ):
        return 0
    candidates = (0, 180) if rows.std() > columns.std() else (90, 270)
    mask = body_mask.astype(np.uint8)
    first, second = (
        _measure_bottom_contact(rotate_image(depth_mm, degrees), rotate_image(mask, degrees))
        for degrees in candidates
    )
    return candidates[second > first] if abs(first - second) > _MIN_CONTACT_DIFFERENCE else 0


def _measure_bottom_contact(depth_mm: NDArray, mask: NDArray) -> float:
    """Return the fraction of the pixels just below `mask` that are at the depth of its end."""
    _, top, _, height = cv2.boundingRect(mask)
    bottom, margin = top + height, min(max(height // 25, 2), height)
    if bottom + margin > len(mask):
        return _BORDER_CONTACT
    end_mask = mask[bottom - margin : bottom] > 0
    end_mm = np.median(depth_mm[bottom - margin : bottom][end_mask])
    below_mm = depth_mm[bottom + margin // 2 : bottom + margin, end_mask.any(axis=0)]
    return float(np.mean(abs(below_mm - end_mm) < _CONTACT_TOLERANCE_MM))
