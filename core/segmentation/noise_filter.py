"""Cleans the depth of people, for sensors whose noise would otherwise look like motion."""

import cv2
import numpy as np

from ..frame import Depth, Image
from ..jit import jit_kernel
from .instances import find_slot_boxes
from .noise import MM_PER_KM

_MIN_NOISE = 2.6  # in 1/km; a Kinect v1 has less, and a stereo camera about 5
_MOTION_DEVIATIONS = 6.4  # a change of this size replaces the smoothed value
_MIN_BLEND_WEIGHT = np.float32(0.15)
_EDGE_RADIUS_PX = 2  # stereo matching blurs an edge this far to each side
_EDGE_KERNEL = np.ones((2 * _EDGE_RADIUS_PX + 1,) * 2, np.uint8)
_MIN_EDGE_STEP_MM = 250
_MAX_DEPTH_MM = np.uint16(65535)


class NoiseFilter:
    """Sharpens the blurred edges of people, and then averages each pixel over time."""

    def __init__(self) -> None:
        self._smoothed_mm: Depth | None = None

    def filter_frame(self, depth_mm: Depth, slots: Image, noise: float) -> tuple[Depth, Image]:
        """Return the filtered `depth_mm` and `slots`, or the same arrays if `noise` is low."""
        if noise < _MIN_NOISE or not cv2.hasNonZero(slots):
            self._smoothed_mm = None
            return depth_mm, slots
        depth_mm, slots = depth_mm.copy(), slots.copy()
        for slot, (top, left, bottom, right) in enumerate(find_slot_boxes(slots)):
            if bottom:
                rows = slice(max(top - _EDGE_RADIUS_PX, 0), bottom + _EDGE_RADIUS_PX)
                box = rows, slice(max(left - _EDGE_RADIUS_PX, 0), right + _EDGE_RADIUS_PX)
                _sharpen_edges(depth_mm[box], slots[box], slot)
        if self._smoothed_mm is None:
            self._smoothed_mm = depth_mm
        scale = np.float32(MM_PER_KM / (_MOTION_DEVIATIONS * noise))
        _blend_frame(self._smoothed_mm.ravel(), depth_mm.ravel(), scale)
        return self._smoothed_mm, slots


def _sharpen_edges(depth_mm: Depth, slots: Image, slot: int) -> None:
    """Move each pixel of `slot` on an edge to the side that is closer in disparity.

    At the person's outline the far side is the background, so those pixels leave the slot.
    """
    is_own = slots == slot
    near_mm = cv2.erode(np.where(is_own, depth_mm, _MAX_DEPTH_MM), _EDGE_KERNEL)
    far_mm = cv2.dilate(depth_mm, _EDGE_KERNEL)
    pixels = np.flatnonzero(is_own & (cv2.subtract(far_mm, near_mm) > _MIN_EDGE_STEP_MM))
    near_mm, far_mm = near_mm.take(pixels), far_mm.take(pixels)
    is_far = 2 / depth_mm.take(pixels) < 1 / near_mm + 1 / far_mm
    is_outline = cv2.erode(is_own.view(np.uint8), _EDGE_KERNEL).take(pixels) == 0
    depth_mm.put(pixels, np.where(is_far, far_mm, near_mm))
    slots.put(pixels[is_far & is_outline], 0)


@jit_kernel
def _blend_frame(smoothed: Depth, depth: Depth, scale: np.float32) -> None:
    """Blend `depth` into `smoothed`, weakly where it differs only by noise."""
    for index in range(len(depth)):
        z, previous = np.float32(depth[index]), np.float32(smoothed[index])
        motion = (z - previous) * scale / max(z * z, np.float32(1))
        weight = min(_MIN_BLEND_WEIGHT + motion * motion * motion * motion, np.float32(1))
        smoothed[index] = np.int32(previous + weight * (z - previous) + np.float32(0.5))
