"""Conversion of stored depth values to millimetres, and plausibility checks of their unit."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core.errors import DepthactError
from ...core.frame import Depth
from ..kinect_optics import NO_DISPARITY
from ..options import SourceOptionError

# Bounds on the median depth of any scene in which a depth camera could track a person or a hand.
MEDIAN_DEPTH_RANGE_MM = (256, 9000)
# Some drivers mark invalid pixels with 65535 instead of 0. A Python int would overflow float16.
INVALID_DEPTH = np.uint16(65535)
_SAMPLE_FRAME_COUNT = 9
# Of the image area: a person at 2 m covers less than 0.2, and a room more than 0.5.
_MAX_CUT_OUT_FRACTION = 0.3


def convert_to_mm(values: NDArray, unit_mm: float, *, mirrored: bool) -> Depth:
    """Return a new C-contiguous depth image. Negative, infinite and NaN values become 0."""
    # cv2.transpose is several times faster than a NumPy copy of a Fortran-ordered array.
    is_transposed = values.flags.f_contiguous
    stored = values.T if is_transposed else values
    if stored.dtype == np.uint16 and float(unit_mm).is_integer():
        max_value = int(INVALID_DEPTH - 1) // unit_mm
        depth = cv2.threshold(stored, max_value, 0, cv2.THRESH_TOZERO_INV)[1]
        depth *= int(unit_mm)
    else:
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = np.rint(stored.astype(np.float32) * np.float32(unit_mm))
        is_valid = (scaled > 0) & (scaled < INVALID_DEPTH) & (stored != INVALID_DEPTH)
        depth = np.where(is_valid, scaled, 0).astype(np.uint16)
    if is_transposed:
        depth = cv2.transpose(depth)
    return np.asarray(cv2.flip(depth, 1) if mirrored else depth, np.uint16)


def select_sample_indices(frame_count: int) -> list[int]:
    """Return a few evenly spaced frame indices, enough to validate a clip's values."""
    return sorted({int(index) for index in np.linspace(0, frame_count - 1, _SAMPLE_FRAME_COUNT)})


def check_depth_values(
    name: str | Path,
    samples: Iterable[NDArray],
    unit_mm: float | None,
    *,
    option_name: str = "--depth-unit",
    median_range_mm: tuple[float, float] = MEDIAN_DEPTH_RANGE_MM,
) -> bool:
    """Raise unless the (rows, columns) `samples` are plausible distances in `unit_mm`.

    `unit_mm` is None if no unit was specified, which means millimetres. Error messages call the
    input `name` and the unit's setting `option_name`. Returns False if the samples contain no
    valid depth value, so that nothing could be checked.
    """
    values = _collect_valid_values(samples)
    if not values.size:
        return False
    if unit_mm is None and values.dtype.itemsize == 1:
        raise SourceOptionError(
            f"{name} contains 8-bit values: a visualisation of depth, not distances. Export 16-bit "
            f"millimetres, or give {option_name} if each step really is a fixed distance."
        )
    if unit_mm is None and _is_kinect_disparity(values):
        raise DepthactError(
            f"{name} contains a Kinect's raw 11-bit disparity (2047 marks invalid pixels), not "
            "millimetres. Export millimetres, or open the original fakenect dump."
        )
    median = float(np.median(values.astype(float)))
    median_mm = median * (unit_mm or 1)
    if not median_range_mm[0] <= median_mm <= median_range_mm[1]:
        is_too_near = median_mm < median_range_mm[0]
        example = "1000 for metres, 10 for centimetres" if is_too_near else "such as 0.2"
        unit_name = "millimetres" if unit_mm is None else f"units of {unit_mm:g} mm"
        raise SourceOptionError(
            f"{name} cannot hold {unit_name}: its median value, {median:g}, would be "
            f"{median_mm / 1000:g} m from the camera. Give the millimetres per value with "
            f"{option_name} ({example}). An image that was normalised for display has lost its "
            "distances: export the depth again."
        )
    return True


def compute_median_value(samples: Iterable[NDArray]) -> float:
    """Return the median of the valid stored values, or 0 if there are none."""
    values = _collect_valid_values(samples)
    return float(np.median(values.astype(float))) if values.size else 0.0


def is_cut_out(samples: Iterable[NDArray]) -> bool:
    """Whether the background was removed: most samples contain one small connected component."""
    has_one_component = []
    for sample in samples:
        valid_mask = np.ascontiguousarray((sample > 0) & (sample < INVALID_DEPTH), np.uint8)
        if valid_area := int(valid_mask.sum()):
            dilated_mask = cv2.dilate(valid_mask, np.ones((5, 5), np.uint8))
            components = cv2.connectedComponentsWithStats(dilated_mask)[2][1:]
            _, _, width, _, largest_area = components[components[:, cv2.CC_STAT_AREA].argmax()]
            is_small = valid_area < _MAX_CUT_OUT_FRACTION * valid_mask.size
            if not (is_small and width < 0.8 * valid_mask.shape[1]):
                return False
            has_one_component.append(bool(largest_area > 0.9 * dilated_mask.sum()))
    return 2 * sum(has_one_component) > len(has_one_component)


def _collect_valid_values(samples: Iterable[NDArray]) -> NDArray:
    values = np.concatenate([sample[::3, ::3].ravel() for sample in samples])
    return values[np.isfinite(values) & (values > 0) & (values != INVALID_DEPTH)]


def _is_kinect_disparity(values: NDArray) -> bool:
    # Valid disparity ends near 1100 (10 m), so no value lies between that and the invalid marker.
    return values.max() == NO_DISPARITY and not np.any((values > 1200) & (values < NO_DISPARITY))
