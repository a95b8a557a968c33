"""The hand nearest the camera, cut off by depth as the hands of MSRGesture3D are."""

import cv2
import numpy as np

from ..frame import Depth
from ..segmentation.components import Components

MIN_HAND_AREA_MM2, MAX_HAND_AREA_MM2 = 1200.0, 45000.0

_FINGERTIP_AREA_MM2 = 400.0  # the nearest surface of this size is the hand; less may be noise
_THICKNESS_MM = 120.0  # the hands in the training clips span about this much depth
_LENGTH_MM = 230.0  # from the fingertips down; the rest of an upright forearm is dropped
_MAX_ARM_AREA_MM2 = 60000.0  # a larger surface is a body, which the hand must be clear of
_BODY_BAND_MM = 300.0  # above and below the hand, where the body's depth is measured
_CLEARANCE_MM = 170.0
_MAX_WIDTH_MM = 420.0  # two hands that touch
_MAX_LONE_HAND_DEPTH_MM = 2000
_WINDOW_MARGIN_MM = 200


def extract_hands(body_mm: Depth, focal_px: float) -> Depth:
    """The nearest hand in a person's crop, and the other if it is as near; all 0 without one."""
    hands_mm = np.zeros_like(body_mm)
    rows, z_mm = np.nonzero(body_mm)[0], body_mm[body_mm > 0]
    rank = min(int(_FINGERTIP_AREA_MM2 * (focal_px / float(z_mm.min())) ** 2), len(z_mm) // 4)
    front_mm = float(np.partition(z_mm, rank)[rank])
    back_mm = front_mm + _THICKNESS_MM
    if len(z_mm) * (front_mm / focal_px) ** 2 > _MAX_ARM_AREA_MM2:
        in_band = np.abs(rows - rows[z_mm <= front_mm].mean()) < _BODY_BAND_MM * focal_px / front_mm
        trunk_mm = float(np.percentile(z_mm[in_band], 70)) if in_band.any() else front_mm
        if trunk_mm < front_mm + _CLEARANCE_MM:
            return hands_mm
        back_mm = min(back_mm, trunk_mm - _CLEARANCE_MM / 2)
    is_near = ((body_mm > 0) & (body_mm < back_mm)).view(np.uint8)
    left, top, width, height = cv2.boundingRect(is_near)
    box = np.s_[top : top + height, left : left + width]
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(is_near[box])
    pixel_mm = (front_mm + _THICKNESS_MM / 2) / focal_px
    areas_mm2 = statistics[1:, cv2.CC_STAT_AREA] * pixel_mm**2
    for index in np.argsort(-areas_mm2, kind="stable")[:2]:
        _, first_row, width, _, _ = statistics[index + 1]
        if areas_mm2[index] > MAX_HAND_AREA_MM2 or width * pixel_mm > _MAX_WIDTH_MM:
            return np.zeros_like(body_mm)  # the chest or the lap, so no hand is held out
        if areas_mm2[index] > MIN_HAND_AREA_MM2:
            is_hand = labels == index + 1
            is_hand[first_row + round(_LENGTH_MM / pixel_mm) :] = False
            np.copyto(hands_mm[box], body_mm[box], where=is_hand)
    return hands_mm


def find_near_object(depth_mm: Depth, components: Components, focal_px: float) -> Depth | None:
    """The depth around the largest moving component near the camera, which may be a lone hand."""
    is_near = depth_mm.take(components.samples[:, 0]) < _MAX_LONE_HAND_DEPTH_MM
    areas_m2 = components.areas_m2 * (is_near & (components.nearer_counts > 0))
    if areas_m2.max() < MIN_HAND_AREA_MM2 / 1e6:
        return None
    mask = components.render_mask(int(areas_m2.argmax()))
    z_mm, window_mm = float(np.median(depth_mm[mask])), np.zeros_like(depth_mm)
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    margin = round(_WINDOW_MARGIN_MM * focal_px / z_mm)
    rows = slice(max(top - margin, 0), top + height + margin)
    box = rows, slice(max(left - margin, 0), left + width + margin)
    window_mm[box] = depth_mm[box] * (depth_mm[box] > z_mm - _WINDOW_MARGIN_MM)
    return window_mm if window_mm.any() else None
