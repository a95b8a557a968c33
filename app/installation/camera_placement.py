"""A camera's pose above the floor, the area that it covers, and advice on mounting it."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...core.frame import Camera
from ...core.tracking.floor_coordinates import FloorPlane, compute_floor_axes
from ...core.tracking.zone import MAX_EXTENT_MM, Zone

BODY_HEIGHT_M = 2.0  # a tall adult, or most people with a raised hand
MAX_DISTANCE_M = 4.3  # the tracker asks people beyond this to come closer
FLOOR_NOT_FOUND = (
    "The floor is not in view. Tilt the camera down or lower it, until it sees a strip of bare "
    "floor. Dark or shiny floors return no depth, and a matt rug helps."
)
_HEIGHT_RANGE_M = (0.7, 2.0)
_MAX_ROLL_DEGREES = 3.0
_TILT_CANDIDATES_DEGREES = range(-20, 41)
_TOLERANCE_M = 0.2  # a smaller gain is not worth moving the camera for

Polygon = NDArray[np.float64]
"""The (count, 2) corners of a convex area, as floor x and z in metres. It may be empty."""


@dataclass(frozen=True)
class CameraPose:
    """`tilt_degrees` is positive downwards. `roll_degrees` is positive if the right side is low."""

    height_m: float
    tilt_degrees: float
    roll_degrees: float = 0.0

    @classmethod
    def from_floor(cls, floor_mm: FloorPlane) -> Self:
        a, b, c, height_mm = floor_mm
        return cls(height_mm / 1000, math.degrees(math.asin(-c)), math.degrees(math.atan2(-a, -b)))

    def to_floor(self) -> FloorPlane:
        tilt, roll = math.radians(self.tilt_degrees), math.radians(self.roll_degrees)
        a, b = -math.cos(tilt) * math.sin(roll), -math.cos(tilt) * math.cos(roll)
        return a, b, -math.sin(tilt), 1000 * self.height_m


def compute_visible_area(
    camera: Camera, pose: CameraPose, heights_m: tuple[float, ...] = (0.0, BODY_HEIGHT_M)
) -> Polygon:
    """Return the floor area above which each of `heights_m` is in view, up to `MAX_DISTANCE_M`."""
    frustum_normals = np.array(
        [
            (camera.fx, 0, camera.cx),
            (-camera.fx, 0, camera.width - 1 - camera.cx),
            (0, camera.fy, camera.cy),
            (0, -camera.fy, camera.height - 1 - camera.cy),
        ]
    )
    extent_m = MAX_EXTENT_MM / 1000
    polygon = np.array([(-1, 0), (1, 0), (1, 1), (-1, 1)]) * (extent_m, MAX_DISTANCE_M)
    for x, y, z in frustum_normals @ compute_floor_axes(pose.to_floor()).T:
        for height_m in heights_m:
            polygon = _clip_polygon(polygon, polygon @ (x, z) + y * (height_m - pose.height_m))
    return polygon


def compute_min_distance(camera: Camera, pose: CameraPose) -> float:
    """Return the nearest distance at which a whole body is in view, or infinity."""
    return float(compute_visible_area(camera, pose)[:, 1].min(initial=math.inf))


def recommend_adjustments(camera: Camera, pose: CameraPose | None, zone: Zone | None) -> list[str]:
    """Return changes to the camera's mounting, most important first. None means no floor."""
    if pose is None:
        return [FLOOR_NOT_FOUND]
    advice = []
    if abs(pose.roll_degrees) > _MAX_ROLL_DEGREES:
        side = "right" if pose.roll_degrees > 0 else "left"
        advice.append(
            f"Level the camera: seen from behind, its {side} side is "
            f"{abs(pose.roll_degrees):.0f}° too low."
        )
    level_pose = replace(pose, roll_degrees=0.0)
    min_distance_m = compute_min_distance(camera, level_pose)
    best_distance_m, best_tilt = min(
        (compute_min_distance(camera, replace(level_pose, tilt_degrees=tilt)), tilt)
        for tilt in _TILT_CANDIDATES_DEGREES
    )
    if best_distance_m < min_distance_m - _TOLERANCE_M:
        direction = "down" if best_tilt > pose.tilt_degrees else "up"
        advice.append(
            f"Tilt the camera {direction} by {abs(best_tilt - pose.tilt_degrees):.0f}°. A whole "
            f"body will then be in view from {best_distance_m:.1f} m."
        )
    if not _HEIGHT_RANGE_M[0] <= pose.height_m <= _HEIGHT_RANGE_M[1]:
        verb = "Raise" if pose.height_m < _HEIGHT_RANGE_M[0] else "Lower"
        advice.append(f"{verb} the camera to about 1.2 m, so that it sees people from the front.")
    if zone and not advice:  # the zone can be judged only once the camera's pose is final
        advice += _recommend_position(compute_visible_area(camera, level_pose), zone)
    return advice


def _recommend_position(area: Polygon, zone: Zone) -> list[str]:
    if not len(area):
        return ["This camera's view is too narrow for a whole body. Turn it on its side."]
    near_excess_m = area[:, 1].min() - zone.near_mm / 1000
    far_excess_m = zone.far_mm / 1000 - area[:, 1].max()
    if near_excess_m + far_excess_m > _TOLERANCE_M:
        return [
            f"The zone is deeper than the area in view. Limit it to {area[:, 1].min():.1f} to "
            f"{area[:, 1].max():.1f} m."
        ]
    if near_excess_m > _TOLERANCE_M:
        return [
            f"Move the camera {near_excess_m:.1f} m back from the visitors, and adjust the zone."
        ]
    if far_excess_m > _TOLERANCE_M:
        return [f"Move the camera {far_excess_m:.1f} m towards the visitors, and adjust the zone."]
    middle_m = (zone.near_mm + zone.far_mm) / 2000
    cross_section = _clip_polygon(area, middle_m - area[:, 1])[:, 0]
    if not len(cross_section):
        return []
    left_excess_m = cross_section.min() - zone.left_mm / 1000
    right_excess_m = zone.right_mm / 1000 - cross_section.max()
    if left_excess_m + right_excess_m > _TOLERANCE_M:
        return ["The zone is wider than the view. Move the camera back, or narrow the zone."]
    if max(left_excess_m, right_excess_m) > _TOLERANCE_M:
        side = "left" if left_excess_m > right_excess_m else "right"
        offset_m = abs(left_excess_m - right_excess_m) / 2
        return [f"Move the camera {offset_m:.1f} m to its {side}, and centre the zone."]
    return []


def _clip_polygon(polygon: Polygon, values: NDArray[np.float64]) -> Polygon:
    """Keep the part in which a linear function, with `values` at the corners, is not negative."""
    corners = []
    for index in range(len(polygon)):
        start, end = polygon[index - 1], polygon[index]
        start_value, end_value = values[index - 1], values[index]
        if start_value * end_value < 0:
            corners.append(start + (end - start) * start_value / (start_value - end_value))
        if end_value >= 0:
            corners.append(end)
    return np.array(corners, np.float64).reshape(-1, 2)
