"""Which pixels belong to a person, according to the pixel classifier."""

import numpy as np
from numpy.typing import ArrayLike

from ..frame import Depth
from ..jit import jit_kernel
from .classifier import load_classifier
from .features import SceneImages, extract_pixel_features
from .geometry import Floats, Geometry, Pixels, Point, compute_ground_distance, unproject_pixel

REACH_MM = 1300.0  # from the anchor along the floor; the classifier is trained within it

_FINE_SPACING_MM = 32.0
_COARSE_SPACING_MM = 85.0
_SMOOTHING_STEP_MM = 90.0


def score_pixels(
    images: SceneImages, geometry: Geometry, anchors: ArrayLike, pixels: Pixels
) -> Floats:
    """The log odds that each of `pixels` is on the person who has the proposal in `anchors`."""
    features = extract_pixel_features(images, geometry, anchors, pixels)
    return load_classifier("pixel").compute_logits(features)[:, 0]


def sample_pixels_in_reach(
    images: SceneImages, geometry: Geometry, anchor: Point, *, is_fine: bool = False
) -> Pixels:
    """A regular grid of the pixels above the floor and within `REACH_MM` of `anchor`."""
    stride = _compute_stride(geometry, anchor, is_fine)
    pixels = np.empty(images.depth_mm[::stride, ::stride].size, np.intp)
    count = _sample_grid(images.depth_mm, images.floor_limit_mm, geometry, anchor, stride, pixels)
    return pixels[:count]


def render_body_scores(images: SceneImages, geometry: Geometry, anchor: Point) -> Floats:
    """An image of `score_pixels`, interpolated from a fine grid. It is NaN out of reach."""
    stride = _compute_stride(geometry, anchor, True)
    pixels = sample_pixels_in_reach(images, geometry, anchor, is_fine=True)
    sums, counts = np.zeros((2, *images.depth_mm.shape), np.float32)
    logits = score_pixels(images, geometry, anchor, pixels)
    _spread_scores(images.depth_mm, pixels, logits, stride, sums, counts)
    return np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)


def _compute_stride(geometry: Geometry, anchor: Point, is_fine: bool) -> int:
    spacing_mm = _FINE_SPACING_MM if is_fine else _COARSE_SPACING_MM
    return max(2, round(spacing_mm * geometry.fx / max(anchor[2], 500.0)))


@jit_kernel
def _sample_grid(
    depth: Depth, floor_limit: Depth, geometry: Geometry, anchor: Point, stride: int, pixels: Pixels
) -> int:
    count = 0
    for row in range(0, depth.shape[0], stride):
        for column in range(0, depth.shape[1], stride):
            if 0 < depth[row, column] <= floor_limit[row, column]:
                point = unproject_pixel(row, column, float(depth[row, column]), geometry)
                pixels[count] = row * depth.shape[1] + column
                count += compute_ground_distance(point, anchor, geometry) < REACH_MM
    return count


@jit_kernel
def _spread_scores(
    depth: Depth, pixels: Pixels, logits: Floats, stride: int, sums: Floats, counts: Floats
) -> None:
    """Add each sample's logit to the pixels within `stride` of it that have a similar depth."""
    height, width = depth.shape
    for index in range(len(pixels)):
        centre_row, centre_column = divmod(pixels[index], width)
        z = np.float32(depth[centre_row, centre_column])
        for row in range(max(centre_row - stride, 0), min(centre_row + stride + 1, height)):
            for column in range(
                max(centre_column - stride, 0), min(centre_column + stride + 1, width)
            ):
                if abs(np.float32(depth[row, column]) - z) < _SMOOTHING_STEP_MM:
                    sums[row, column] += logits[index]
                    counts[row, column] += 1
