"""Random sensor artefacts for training scenes, at the resolution of the working grid."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from depthact.core.frame import Depth, Image
from depthact.core.segmentation.geometry import Floats

from .canvas import Canvas

_FIELD_SIZE = 1024
_MAX_DEPTH_MM = 9000
_DISPARITY_STEP_PER_KM = 2.85


def sample_noise_field(shape: tuple[int, ...], scale_px: float, rng: Generator) -> Floats:
    """Smooth noise with unit variance and a correlation length of `scale_px`."""
    top, left = rng.integers(_FIELD_SIZE - np.array(shape))
    return _create_field(scale_px)[top : top + shape[0], left : left + shape[1]]


def degrade_depth(canvas: Canvas, is_missing: np.ndarray, rng: Generator) -> tuple[Depth, Image]:
    """The canvas as a random sensor sees it, and its labels on the same pixels.

    `is_missing` marks the pixels that return no depth.
    """
    shape = canvas.depth_mm.shape
    rows, columns = np.indices(shape, np.float32)
    jitter_px = np.float32(rng.uniform(0.1, 0.7))
    maps = [axis + jitter_px * sample_noise_field(shape, 1, rng) for axis in (columns, rows)]
    inverse, labels = (
        cv2.remap(image, *maps, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        for image in (1e6 / canvas.depth_mm, canvas.labels)
    )
    is_missing = is_missing | (inverse < 1e6 / _MAX_DEPTH_MM)
    inverse += rng.uniform(0, 8) * 1e-6 * inverse**2 * sample_noise_field(shape, 4, rng)
    sensor = rng.choice(["structured light", "time of flight", "stereo"], p=[0.6, 0.15, 0.25])
    if sensor == "stereo":
        if rng.random() < 0.6:
            inverse = cv2.GaussianBlur(inverse, (0, 0), rng.uniform(0.5, 2.5))
        inverse += rng.uniform(1, 6) * sample_noise_field(shape, rng.choice([0.3, 1, 4, 8]), rng)
    elif sensor == "time of flight":
        inverse += rng.uniform(2, 20) * 1e-6 * inverse**2 * sample_noise_field(shape, 0.3, rng)
    else:
        steps = inverse / _DISPARITY_STEP_PER_KM + 0.3 * sample_noise_field(shape, 1, rng)
        inverse = np.rint(steps) * _DISPARITY_STEP_PER_KM
    if sensor != "time of flight" and rng.random() < 0.8:
        projected = columns - inverse * np.float32(canvas.camera.fx * rng.uniform(40, 80) / 1e6)
        is_missing |= projected > np.minimum.accumulate(projected[:, ::-1], axis=1)[:, ::-1] + 0.5
    if rng.random() < 0.5:
        is_edge = cv2.morphologyEx(inverse, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 30
        is_missing |= is_edge & (sample_noise_field(shape, 1, rng) > rng.uniform(-1, 1))
    is_missing |= sample_noise_field(shape, rng.choice([0.3, 1, 4]), rng) > rng.uniform(1.8, 6)
    return (1e6 / np.maximum(inverse, 20) * ~is_missing).astype(np.uint16), labels


@cache
def _create_field(scale_px: float) -> Floats:
    white = np.random.default_rng(0).standard_normal((_FIELD_SIZE, _FIELD_SIZE), np.float32)
    field = cv2.GaussianBlur(white, (0, 0), float(scale_px))
    return np.asarray(field / field.std(), np.float32)
