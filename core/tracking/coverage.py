"""Detection and repair of missing depth on a body, as clothes that absorb infrared cause."""

from dataclasses import dataclass

import numpy as np

from ..frame import Depth
from ..jit import jit_kernel
from ..segmentation.geometry import Geometry, Point, compute_height
from ..segmentation.masks import crop_nonzero

# Regions below the top of the head, as (top, bottom, half width) in fractions of the stature.
_CHEST = (0.2, 0.42, 0.055)
_LEGS = (0.56, 0.82, 0.085)
_TORSO = (0.17, 0.5, 0.105)

_DEFAULT_STATURE_MM = 1700.0
_MIN_STATURE_MM = 1000.0
_TIME_CONSTANT_MS = 700
_UPDATE_INTERVAL_MS = 190
_MIN_REPAIR_FRACTION = 0.15
_MAX_CHEST_FRACTION = 0.35
_MAX_LEGS_FRACTION = 0.8  # the gap between the legs also lacks depth before a distant background
_MAX_HOLE_MM = 130.0
_MAX_HOLE_STEP_MM = 120
_SAMPLES_PER_SIDE = 12


@dataclass
class DepthCoverage:
    """Running averages of the fractions of an upright person's chest and legs that lack depth."""

    chest_fraction: float = 0.0
    legs_fraction: float = 0.0
    updated_ms: int | None = None

    @property
    def needs_repair(self) -> bool:
        return self.chest_fraction > _MIN_REPAIR_FRACTION

    @property
    def lacks_legs(self) -> bool:
        return self.legs_fraction > _MAX_LEGS_FRACTION

    @property
    def is_insufficient(self) -> bool:
        return self.chest_fraction > _MAX_CHEST_FRACTION or self.lacks_legs

    def update(self, depth_mm: Depth, head: Point, geometry: Geometry, time_ms: int) -> None:
        """Measure the regions below `head` in the frame `depth_mm`, if an update is due."""
        elapsed_ms = _TIME_CONSTANT_MS if self.updated_ms is None else time_ms - self.updated_ms
        if elapsed_ms < _UPDATE_INTERVAL_MS:
            return
        weight, self.updated_ms = min(elapsed_ms / _TIME_CONSTANT_MS, 1.0), time_ms
        chest, legs = (
            _measure_missing_fraction(depth_mm, *_locate_region(region, head, geometry))
            for region in (_CHEST, _LEGS)
        )
        self.chest_fraction += weight * (chest - self.chest_fraction)
        self.legs_fraction += weight * (legs - self.legs_fraction)


def repair_body(
    crop_mm: Depth, top: int, left: int, depth_mm: Depth, head: Point | None, geometry: Geometry
) -> tuple[Depth, int, int]:
    """Fill the holes in a person's crop where the frame `depth_mm` has no depth.

    Holes that change between frames would look like motion. Small ones are interpolated. If the
    top of the `head` is known, the rest of the torso is filled at the head's depth. Returns the
    new crop with its top row and left column.
    """
    body_mm = np.zeros_like(depth_mm)
    box = np.s_[top : top + crop_mm.shape[0], left : left + crop_mm.shape[1]]
    repaired_mm, frame_mm = crop_mm.copy(), depth_mm[box].copy()
    _interpolate_rows(repaired_mm, frame_mm, _MAX_HOLE_MM * geometry.fx)
    repaired_mm, frame_mm = repaired_mm.T.copy(), frame_mm.T.copy()
    _interpolate_rows(repaired_mm, frame_mm, _MAX_HOLE_MM * geometry.fy)
    body_mm[box] = repaired_mm.T
    if head is not None:
        bounds = [max(round(value), 0) for value in _locate_region(_TORSO, head, geometry)]
        torso = np.s_[bounds[0] : bounds[1], bounds[2] : bounds[3]]
        slope_mm = -geometry.up_z * (_TORSO[0] + _TORSO[1]) / 2 * _DEFAULT_STATURE_MM
        body_mm[torso][(body_mm[torso] == 0) & (depth_mm[torso] == 0)] = max(head[2] + slope_mm, 1)
    return crop_nonzero(body_mm)


def _locate_region(
    region: tuple[float, float, float], head: Point, geometry: Geometry
) -> tuple[float, float, float, float]:
    """The top and bottom rows and the left and right columns of a region below `head`."""
    stature_mm = _DEFAULT_STATURE_MM
    if geometry.camera_height_mm:
        stature_mm = max(compute_height(head, geometry), _MIN_STATURE_MM)
    rows, scale = [], 0.0
    for fraction in region[:2]:
        down_mm = fraction * stature_mm
        scale = 1 / max(head[2] - down_mm * geometry.up_z, 1.0)
        rows.append(geometry.cy + geometry.fy * (head[1] - down_mm * geometry.up_y) * scale)
    column = geometry.cx + geometry.fx * head[0] * scale
    half_px = geometry.fx * region[2] * stature_mm * scale
    return rows[0], rows[1], column - half_px, column + half_px


@jit_kernel
def _measure_missing_fraction(
    depth: Depth, top: float, bottom: float, left: float, right: float
) -> float:
    """Samples outside the image count as present."""
    count = 0
    for i in range(_SAMPLES_PER_SIDE):
        row = int(top + (bottom - top) * (i + 0.5) / _SAMPLES_PER_SIDE)
        for j in range(_SAMPLES_PER_SIDE):
            column = int(left + (right - left) * (j + 0.5) / _SAMPLES_PER_SIDE)
            if 0 <= row < depth.shape[0] and 0 <= column < depth.shape[1]:
                count += depth[row, column] == 0
    return count / _SAMPLES_PER_SIDE**2


@jit_kernel
def _interpolate_rows(body: Depth, depth: Depth, max_hole_px_mm: float) -> None:
    """Fill each short run of missing depth that has the body at a similar depth at both ends."""
    for row in range(body.shape[0]):
        last = -1
        for column in range(body.shape[1]):
            if not body[row, column]:
                last = -1 if depth[row, column] else last
                continue
            if 0 <= last < column - 1:
                first_mm, last_mm = np.int64(body[row, last]), np.int64(body[row, column])
                is_short = (column - last) * last_mm < max_hole_px_mm
                if is_short and abs(first_mm - last_mm) < _MAX_HOLE_STEP_MM:
                    for step in range(1, column - last):
                        body[row, last + step] = first_mm + (last_mm - first_mm) * step // (
                            column - last
                        )
            last = column
