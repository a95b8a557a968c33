"""Updating a person's mask for display in the frames between two analyses."""

import cv2
import numpy as np

from ...core.frame import Depth
from .state import Mask

MIN_CHANGE_MM = 150  # above the sensor's noise, and about how far a fast hand moves in one frame
SEARCH_RADIUS_FRACTION = 0.04  # the same distance sideways, as a fraction of the image width


def propagate_mask(mask: Mask, previous_mm: Depth, current_mm: Depth) -> Mask:
    """Move `mask` from `previous_mm` to `current_mm`, changing only pixels whose depth changed."""
    if not (mask.shape == previous_mm.shape == current_mm.shape):
        return mask
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    radius = max(1, round(SEARCH_RADIUS_FRACTION * mask.shape[1]))
    box = np.s_[
        max(0, top - radius) : top + height + radius, max(0, left - radius) : left + width + radius
    ]
    previous_mask, previous_mm, current_mm = mask[box], previous_mm[box], current_mm[box]
    person_mm = previous_mm[previous_mask & (previous_mm > 0)]
    if not person_mm.size:
        return mask
    # The 80th percentile excludes the background pixels along the mask's edge.
    near_mm, far_mm = np.percentile(person_mm[::5], (0.5, 80))
    in_range = current_mm >= max(1, near_mm - MIN_CHANGE_MM)
    in_range &= current_mm <= far_mm + MIN_CHANGE_MM
    kernel = np.ones((2 * radius + 1,) * 2, np.uint8)
    in_radius = cv2.dilate(previous_mask.view(np.uint8), kernel).view(bool)
    has_changed = cv2.absdiff(previous_mm, current_mm) > MIN_CHANGE_MM
    propagated = mask.copy()
    np.copyto(propagated[box], in_range & in_radius, where=has_changed)
    return propagated
