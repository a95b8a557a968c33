"""Floor coordinates, whose origin is the point of the floor directly below the camera.

x is to the right in the image, y is up, and z is along the floor away from the camera. If the floor
is unknown, the camera is assumed to be level and y is measured from the camera.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

FloorPlane = tuple[float, float, float, float]
"""(a, b, c, d): a point in camera axes is a x + b y + c z + d millimetres above the floor."""

_LEVEL_CAMERA_PLANE = (0.0, -1.0, 0.0, 0.0)


def compute_floor_axes(floor_mm: FloorPlane | None) -> NDArray[np.float64]:
    """Return the floor's x, y and z axes as the rows of a 3x3 matrix, in camera axes."""
    a, b, c, _ = floor_mm or _LEVEL_CAMERA_PLANE
    norm = (a * a + b * b) ** 0.5
    return np.array([(-b / norm, a / norm, 0), (a, b, c), (-a * c / norm, -b * c / norm, norm)])


def convert_to_floor_coordinates(
    points_mm: ArrayLike, floor_mm: FloorPlane | None
) -> NDArray[np.float64]:
    """Convert points of shape (..., 3) from camera axes to floor coordinates, in millimetres."""
    camera_position_mm = 0.0, floor_mm[3] if floor_mm else 0.0, 0.0
    return np.asarray(points_mm) @ compute_floor_axes(floor_mm).T + camera_position_mm
