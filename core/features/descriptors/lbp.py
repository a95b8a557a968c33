"""The `dmm-lbp` recipe's descriptor: local binary patterns of depth motion maps."""

import math
from functools import cache
from typing import ClassVar, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ...frame import Image
from ...jit import jit_kernel
from ...settings import Settings, Ticks, create_aliased_field
from ..body_frame import VIEW_SIZE_PX
from ..frame_difference import MAX_PIXEL_CHANGE
from ..motion_maps import MotionMaps
from . import POSITION_COLUMNS, Rows, get_segment_starts

_BLUR_CUTOFF = 0.05 * MAX_PIXEL_CHANGE  # fainter values are the blur's tail, and are zeroed
_MAX_POINTS = 8  # so that a pattern fits a byte


class LbpPatches(Settings):
    """Square-rooted histograms of uniform patterns, in dense patches of every level's maps.

    The levels are the whole window and segments of each of the `lengths`, one of which ends every
    `step` ticks. Patches are `stride` pixels apart. Each has `blocks` by `blocks` histograms of
    `side` strides square, and is kept if over `min_textured_fraction` of its patterns are not flat.
    """

    kind: Literal["lbp"] = "lbp"
    lengths: tuple[Ticks, ...] = Field(default=(3, 7, 14), max_length=8)
    step: Ticks = 3
    blur: float = Field(default=1.0, ge=0, le=8)
    points: int = Field(default=4, ge=3, le=_MAX_POINTS)
    radius: int = Field(default=2, ge=1, le=8)
    stride: int = Field(default=4, ge=2, le=8)
    side: int = Field(default=3, ge=1, le=4)
    blocks: int = Field(default=2, ge=1, le=3)
    min_textured_fraction: float = create_aliased_field("least_share", default=0.1, ge=0, lt=1)

    needs_colour: ClassVar[bool] = False
    max_proposals: ClassVar[int] = 4

    def extract_segment_patches(self, maps: MotionMaps) -> dict[int, list[Rows]]:
        return {
            level: self.extract_interval_patches(maps, start_tick, maps.current_tick)
            for level, start_tick in get_segment_starts(maps, self.lengths, self.step).items()
        }

    def extract_interval_patches(
        self, maps: MotionMaps, start_tick: int, end_tick: int
    ) -> list[Rows]:
        return self.extract_patches(maps.compute_dmm(start_tick, end_tick))

    def extract_patches(self, dmm: NDArray[np.uint32]) -> list[Rows]:
        """For each view of `dmm`, return one row per patch: its histograms and its position."""
        return [self._extract_view_patches(view) for view in dmm]

    def compute_codes(self, view: NDArray[np.uint32]) -> Image:
        """Return the LBP image of one view of a DMM, which is blurred first."""
        size = (2 * math.ceil(3 * self.blur) + 1,) * 2
        box = view.astype(np.float32)
        cv2.GaussianBlur(box, size, self.blur, box, borderType=cv2.BORDER_CONSTANT)
        cv2.threshold(box, _BLUR_CUTOFF, 0, cv2.THRESH_TOZERO, box)
        return compute_lbp_codes(box, points=self.points, radius=self.radius)

    def _extract_view_patches(self, view: NDArray[np.uint32]) -> Rows:
        # Most of a map is zero, so process only the bounding box of the motion.
        left, top, width, height = cv2.boundingRect((view > 0).view(np.uint8))
        margin = math.ceil(3 * self.blur) + self.radius
        rows = slice(max(top - margin, 0), top + height + margin)
        columns = slice(max(left - margin, 0), left + width + margin)
        codes = self.compute_codes(view[rows, columns])
        bins = build_uniform_bins(self.points)
        integral = _build_integral_histogram(codes, rows.start, columns.start, bins, self.stride)
        return _extract_histograms(
            integral, bins[-1], self.stride, self.side, self.blocks, self.min_textured_fraction
        )


def compute_lbp_codes(image: NDArray[np.floating], *, points: int, radius: int) -> Image:
    """Return each pixel's code. Bit p is set if the p-th point on a circle is not lower.

    The `points` run anticlockwise from the right, and are interpolated. `image` is zero-padded.
    """
    if image.ndim != 2 or not 1 <= points <= _MAX_POINTS or radius < 1:
        raise ValueError(
            f"got an image of {image.shape}, {points} points and radius {radius}; expected "
            f"(rows, columns), 1 to {_MAX_POINTS} points and a radius of at least 1"
        )
    border = radius + 1
    padded = np.zeros((image.shape[0] + 2 * border, image.shape[1] + 2 * border), np.float32)
    padded[border:-border, border:-border] = image
    return _compute_codes(padded, border, _build_circle_offsets(points, radius))


@cache
def build_uniform_bins(points: int) -> Image:
    """Return the bin of each code. Codes with more than one run of ones share the last bin."""
    codes = np.arange(1 << points)
    rotated = codes >> 1 | (codes & 1) << (points - 1)
    uniform = np.array([int(changes).bit_count() <= 2 for changes in codes ^ rotated])
    return np.where(uniform, np.cumsum(uniform) - 1, uniform.sum()).astype(np.uint8)


@cache
def _build_circle_offsets(points: int, radius: int) -> NDArray[np.float64]:
    angles = 2 * np.pi * np.arange(points) / points
    return np.round(radius * np.column_stack([-np.sin(angles), np.cos(angles)]), 5)


@jit_kernel
def _compute_codes(padded: NDArray[np.float32], border: int, circle: NDArray[np.float64]) -> Image:
    rows, columns = padded.shape[0] - 2 * border, padded.shape[1] - 2 * border
    codes = np.zeros((rows, columns), np.uint8)
    for point in range(len(circle)):
        row_offset, column_offset = int(np.floor(circle[point, 0])), int(np.floor(circle[point, 1]))
        row_weight, column_weight = (
            np.float32(circle[point, 0] - row_offset),
            np.float32(circle[point, 1] - column_offset),
        )
        bit = np.uint8(1 << point)
        for row in range(rows):
            centres, line = padded[border + row, border:], codes[row]
            above = padded[border + row + row_offset, border + column_offset :]
            below = padded[border + row + row_offset + 1, border + column_offset :]
            for i in range(columns):
                top = above[i] + column_weight * (above[i + 1] - above[i])
                bottom = below[i] + column_weight * (below[i + 1] - below[i])
                line[i] |= bit if top + row_weight * (bottom - top) >= centres[i] else np.uint8(0)
    return codes


@jit_kernel
def _build_integral_histogram(
    codes: Image, top: int, left: int, bins: Image, stride: int
) -> NDArray[np.int32]:
    """Return each bin's integral image by strides. The flat code's bin counts non-flat codes."""
    cells, bin_count, flat_index = VIEW_SIZE_PX // stride, int(bins.max()) + 1, len(bins) - 1
    integral = np.zeros((cells + 1, cells + 1, bin_count), np.int32)
    cell_indices = np.arange(VIEW_SIZE_PX).astype(np.uint32) // np.uint32(stride) + np.uint32(1)
    for row in range(min(codes.shape[0], cells * stride - top)):
        line = integral[cell_indices[top + row]]
        for column in range(min(codes.shape[1], cells * stride - left)):
            if codes[row, column] != flat_index:
                line[cell_indices[left + column], bins[codes[row, column]]] += 1
                line[cell_indices[left + column], bins[flat_index]] += 1
    for i in range(1, cells + 1):
        line, above = integral[i].reshape(-1), integral[i - 1].reshape(-1)
        for k in range(bin_count, len(line)):
            line[k] += line[k - bin_count]
        for k in range(len(line)):
            line[k] += above[k]
    return integral


@jit_kernel
def _extract_histograms(
    integral: NDArray[np.int32],
    flat_index: int,
    stride: int,
    side: int,
    blocks: int,
    min_textured_fraction: float,
) -> Rows:
    span, bin_count = side * blocks, integral.shape[2]
    position_count, area = len(integral) - span, (span * stride) ** 2
    textured = integral[span:, span:, flat_index] - integral[:-span, span:, flat_index]
    textured -= integral[span:, :-span, flat_index] - integral[:-span, :-span, flat_index]
    patch_rows, patch_columns = np.nonzero(textured > min_textured_fraction * area)
    rows = np.empty((len(patch_rows), blocks * blocks * bin_count + POSITION_COLUMNS), np.float32)
    for patch in range(len(rows)):
        for block in range(blocks * blocks):
            i, j = (
                patch_rows[patch] + block // blocks * side,
                patch_columns[patch] + block % blocks * side,
            )
            target = rows[patch, block * bin_count :]
            a, b = integral[i + side, j + side], integral[i, j]
            c, d = integral[i + side, j], integral[i, j + side]
            for k in range(bin_count):
                target[k] = a[k] + b[k] - c[k] - d[k]
            target[flat_index] = (side * stride) ** 2 - target[flat_index]
        values = rows[patch]
        for k in range(len(values) - POSITION_COLUMNS):
            values[k] = np.sqrt(values[k] / np.float32(area))
        values[-2], values[-1] = (
            patch_rows[patch] / position_count,
            patch_columns[patch] / position_count,
        )
    return rows
