"""The division of a component between people who touch, and measurements of each person."""

from typing import NamedTuple

import numpy as np
from numba import extending
from numpy.typing import NDArray

from ..analysis import MAX_PEOPLE
from ..frame import Depth, Image
from ..jit import jit_kernel
from .geometry import (
    Geometry,
    Pixels,
    Point,
    compute_ground_distance,
    compute_height,
    compute_max_step,
    unproject_pixel,
)
from .masks import Mask, crop_nonzero, find_run_end

_SEED_RADIUS_MM = 190.0  # around the vertical axis of a person
_TRUNK_RADIUS_MM = 330.0
_MAX_BODY_DEPTH_MM = 950.0  # behind the head or trunk
_SAMPLE_COUNT = 400
_UNASSIGNED = 255
_MAX_DEPTH_MM = 65535


class BodyMeasurement(NamedTuple):
    """`centre` is the trunk's position. The heights are those of `compute_height`."""

    centre: Point
    top_mm: float
    bottom_mm: float


def split_component(
    depth_mm: Depth,
    mask: Mask,
    axes: dict[int, Point],
    geometry: Geometry,
    slots: Image,
) -> None:
    """Give each pixel of the component in `mask` the slot whose trunk is nearest along the surface.

    `axes` maps each person's slot to a point on their vertical axis. `slots` is modified.
    """
    pixels = np.flatnonzero(mask)
    points, queue = np.array(list(axes.values())), np.empty_like(pixels)
    values = np.array(list(axes), np.uint8)
    _grow_regions(depth_mm, pixels, points, values, geometry, queue, slots.ravel())


def find_slot_boxes(slots: Image) -> list[list[int]]:
    """The bounding box of each slot: its top and left, and its exclusive bottom and right."""
    boxes = np.zeros((MAX_PEOPLE + 1, 4), np.intp)
    _fill_boxes(slots.ravel(), slots.shape[1], boxes)
    return list(boxes.tolist())


def extract_person(
    depth_mm: Depth,
    slots: Image,
    slot: int,
    box: list[int],
    z_mm: float,
    geometry: Geometry,
) -> tuple[Depth, int, int]:
    """The depth of one slot in its bounding box, with the box's top row and left column.

    `z_mm` is the depth of the head or trunk. Pixels over `_MAX_BODY_DEPTH_MM` behind it are also
    cleared in `slots`. Flying pixels, which mix the depths of the person and the background, take
    the depth of their nearer neighbour.
    """
    top, left, bottom, right = box
    crop_mm = np.empty((bottom - top, right - left), np.uint16)
    if not _copy_person(depth_mm, slots, slot, top, left, z_mm, geometry.step_per_mm, crop_mm):
        return crop_mm, top, left
    crop_mm, row, column = crop_nonzero(crop_mm)
    return crop_mm, top + row, left + column


def measure_body(crop_mm: Depth, top: int, left: int, geometry: Geometry) -> BodyMeasurement:
    """Measure the nonzero pixels of a crop whose corner is at row `top` and column `left`."""
    points = np.empty((4 * _SAMPLE_COUNT, 4))
    x, y, z, top_mm, bottom_mm = _measure_body(crop_mm, top, left, geometry, points)
    return BodyMeasurement((x, y, z), top_mm, bottom_mm)


@jit_kernel
def _grow_regions(
    depth_image: Depth,
    pixels: Pixels,
    axes: NDArray[np.float64],
    values: Image,
    geometry: Geometry,
    queue: Pixels,
    slots: Image,
) -> None:
    """Breadth-first search from the pixels near each axis, across continuous depth."""
    width, depth = depth_image.shape[1], depth_image.ravel()
    end = 0
    for pixel in pixels:
        row = np.uint32(pixel) // np.uint32(width)
        point = unproject_pixel(
            float(row), float(pixel - row * width), float(depth[pixel]), geometry
        )
        slots[pixel], min_distance = _UNASSIGNED, _SEED_RADIUS_MM
        for index in range(len(axes)):
            axis = axes[index, 0], axes[index, 1], axes[index, 2]
            distance = compute_ground_distance(point, axis, geometry)
            if distance < min_distance:
                slots[pixel], min_distance = values[index], distance
        if slots[pixel] != _UNASSIGNED:
            queue[end] = pixel
            end += 1
    start = 0
    while start < end:
        pixel = queue[start]
        start += 1
        z = np.float32(depth[pixel])
        max_step = compute_max_step(z, np.float32(geometry.step_per_mm))
        for other in (pixel - 1, pixel + 1, pixel - width, pixel + width):
            is_open = 0 <= other < len(depth) and slots[other] == _UNASSIGNED
            if is_open and abs(np.float32(depth[other]) - z) < max_step:
                slots[other], queue[end] = slots[pixel], other
                end += 1
    for pixel in pixels:
        if slots[pixel] == _UNASSIGNED:
            slots[pixel] = 0


@jit_kernel
def _fill_boxes(slots: Image, width: int, boxes: NDArray[np.intp]) -> None:
    start = find_run_end(slots, 0, len(slots), 0)
    while start < len(slots):
        slot, row = slots[start], start // width
        end = find_run_end(slots, start, (row + 1) * width, slot)
        if not boxes[slot, 2]:
            boxes[slot, 0], boxes[slot, 1] = row, width
        boxes[slot, 1], boxes[slot, 2] = min(boxes[slot, 1], start - row * width), row + 1
        boxes[slot, 3] = max(boxes[slot, 3], end - row * width)
        start = find_run_end(slots, end, len(slots), 0)


@jit_kernel
def _copy_person(
    depth_image: Depth,
    slot_image: Image,
    slot: int,
    top: int,
    left: int,
    z_mm: float,
    step_per_mm: float,
    crop: Depth,
) -> bool:
    """Returns whether any pixel was out of reach."""
    (height, width), depth, slots = depth_image.shape, depth_image.ravel(), slot_image.ravel()
    max_depth = np.uint16(min(z_mm + _MAX_BODY_DEPTH_MM, _MAX_DEPTH_MM))
    step = np.uint16(compute_max_step(np.float32(z_mm), np.float32(step_per_mm)))
    is_clipped, crop_width = False, crop.shape[1]
    # The image's first and last columns have no neighbours, and count as their own.
    first, end = int(left == 0), crop_width - int(left + crop_width == width)
    for row in range(len(crop)):
        start, max_value = (top + row) * width + left, np.uint16(0)
        above, below = width * (top + row > 0), width * (top + row < height - 1)
        for column in (0, crop_width - 1):
            crop[row, column] = depth[start + column] * (slots[start + column] == slot)
            max_value = max(max_value, crop[row, column])
        for offset in range(end - first):
            pixel = start + first + offset  # signed indices would not vectorise
            z, is_own = depth[np.uintp(pixel)], slots[np.uintp(pixel)] == np.uint8(slot)
            value = min(
                _snap_to_nearer(z, depth[np.uintp(pixel - 1)], depth[np.uintp(pixel + 1)], step),
                _snap_to_nearer(
                    z, depth[np.uintp(pixel - above)], depth[np.uintp(pixel + below)], step
                ),
            )
            crop[row, np.uintp(first + offset)] = value if is_own else np.uint16(0)
            max_value = max(max_value, z if is_own else np.uint16(0))
        if max_value >= max_depth:
            is_clipped = True
            for column in range(crop_width):
                if crop[row, column] and depth[start + column] >= max_depth:
                    crop[row, column] = slots[start + column] = 0
    return is_clipped


@extending.register_jitable
def _snap_to_nearer(
    value: np.uint16, first: np.uint16, second: np.uint16, step: np.uint16
) -> np.uint16:
    """The nearer neighbour if `value` is between the two and `step` from each, or else `value`."""
    near, far = min(first, second), max(first, second)
    margin = min(np.uint16(value - min(value, near)), np.uint16(far - min(far, value)))
    return near if (near > np.uint16(0)) & (margin > step) else value


@jit_kernel
def _measure_body(
    crop: Depth, top: int, left: int, geometry: Geometry, points: NDArray[np.float64]
) -> tuple[float, float, float, float, float]:
    """Sample the crop into `points`, then mean-shift from their centroid to the trunk."""
    count, stride = 0, int((crop.size / (2 * _SAMPLE_COUNT)) ** 0.5) + 1
    x = y = z = 0.0
    top_mm, bottom_mm = -np.inf, np.inf
    while not count and stride:
        for row in range(0, crop.shape[0], stride):
            for column in range(0, crop.shape[1], stride):
                if crop[row, column] and count < len(points):
                    point = unproject_pixel(
                        row + top, column + left, float(crop[row, column]), geometry
                    )
                    points[count, 0], points[count, 1], points[count, 2] = point
                    points[count, 3] = height_mm = compute_height(point, geometry)
                    x, y, z = x + point[0], y + point[1], z + point[2]
                    top_mm, bottom_mm = max(top_mm, height_mm), min(bottom_mm, height_mm)
                    count += 1
        stride //= 2
    centre = x / count, y / count, z / count
    for _ in range(2):
        x, y, z, total = centre[0], centre[1], centre[2], 1.0
        for index in range(count):
            point = points[index, 0], points[index, 1], points[index, 2]
            if compute_ground_distance(point, centre, geometry) < _TRUNK_RADIUS_MM:
                x, y, z, total = x + point[0], y + point[1], z + point[2], total + 1
        centre = x / total, y / total, z / total
    return centre[0], centre[1], centre[2], top_mm, bottom_mm
