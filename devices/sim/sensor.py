"""Sensor models, which convert exact depth of any size into a noisy depth frame."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from math import ceil, log2, radians

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ...core.frame import Depth
from ...core.jit import jit_kernel
from ..kinect_optics import NO_DISPARITY, KinectOptics
from .options import check_range
from .raster import CAMERA, ExactDepth

NoiseField = NDArray[np.float32]

MIN_DEPTH_MM, MAX_DEPTH_MM = 500, 8000  # a Kinect's raw stream exceeds its rated 0.8-4 m
REFERENCE_DEPTH_MM = 2900.0  # `noise_mm` is specified at the default person's distance
FIELD_MARGIN_PX = 256  # each frame's noise is a random crop of one larger, precomputed field

# Structured light. Lengths in pixels are at the focal length of CAMERA.
OPTICS = KinectOptics()
# The sensor reports integer disparities: raw = RAW_AT_INFINITY - DISPARITY_SCALE_MM / depth_mm.
DISPARITY_SCALE_MM = 40 * OPTICS.reference_cm * OPTICS.emitter_cm / OPTICS.pixel_size
RAW_AT_INFINITY = 4 * (OPTICS.shift + 0.375 + OPTICS.emitter_cm / OPTICS.pixel_size)
INVALID_COLUMN_COUNT = 8  # at the image's right edge
TEMPORAL_NOISE_STEPS = 0.23  # a quarter of a static wall's pixels then change, as on a real one
FIXED_PATTERN_STEPS = 0.35  # averaging over time does not remove this error
EDGE_JITTER_PX = 0.9  # standard deviation of a contour's displacement
MIN_EDGE_FRACTION = 0.02  # of the depth; a smaller difference is a slope, not a contour

# Time of flight.
FLYING_EDGE_FRACTION = 0.04  # of the depth; above the row-to-row difference on a distant floor
EDGE_DROPOUT_PROBABILITY = 0.3  # the sensor's own filter rejects some mixed pixels

# Stereo. The correlation lengths are Gaussian sigmas (rows, columns), fitted to a real recording.
STEREO_COARSE_RADIANS, STEREO_FINE_RADIANS = (0.017, 0.024), (0.005, 0.005)
STEREO_FINE_VARIANCE = 0.08  # as a fraction of the temporal variance
STEREO_FIXED_PATTERN = 0.5  # relative to the temporal noise
STEREO_GAIN_SPREAD = 0.3  # of log(noise): poorly textured regions are noisier
STEREO_DROPOUT_SIGMAS = 4.0  # larger matching errors are rejected, which leaves holes


class Sensor(ABC):
    """A depth sensor's error model. Apply it with `add_noise`."""

    @abstractmethod
    def measure_depth(self, exact_mm: ExactDepth, index: int, seed: int, focal_px: float) -> Depth:
        """Return frame `index` for the C-contiguous `exact_mm`, which is not modified."""


@dataclass(frozen=True)
class StructuredLight(Sensor):
    """A Kinect v1: quantised disparity, contour jitter, projector shadows and small holes."""

    def measure_depth(self, exact_mm: ExactDepth, index: int, seed: int, focal_px: float) -> Depth:
        scale = focal_px / CAMERA.fx
        # Rounding to half octaves lets similar focal lengths share their cached noise fields.
        field_scale = 2 ** (round(2 * log2(scale)) / 2)
        depth_mm = np.zeros(exact_mm.shape, np.uint16)
        _measure_structured_light(
            exact_mm,
            *_build_structured_light_fields(_get_field_shape(exact_mm), field_scale),
            *_sample_field_offset(index, seed),
            scale,
            focal_px * 10 * OPTICS.emitter_cm,
            depth_mm,
        )
        return depth_mm


@dataclass(frozen=True)
class TimeOfFlight(Sensor):
    """Independent noise in each pixel, flying pixels on contours, and dropouts in the corners.

    `noise_mm` is the standard deviation at 2.9 m on the optical axis.
    """

    noise_mm: float = 5.0

    def __post_init__(self) -> None:
        check_range("noise_mm", self.noise_mm, 0, 200)

    def measure_depth(self, exact_mm: ExactDepth, index: int, seed: int, focal_px: float) -> Depth:
        depth_mm = np.zeros(exact_mm.shape, np.uint16)
        _measure_time_of_flight(
            exact_mm,
            *_build_white_noise_fields(_get_field_shape(exact_mm)),
            *_sample_field_offset(index, seed),
            float(self.noise_mm),
            focal_px,
            depth_mm,
        )
        return depth_mm


@dataclass(frozen=True)
class Stereo(Sensor):
    """Spatially correlated disparity noise, so that the error grows with the square of the depth.

    `noise_mm` is the typical temporal standard deviation at 2.9 m. `blur_degrees` is the Gaussian
    sigma of the matching window, which blurs contours.
    """

    noise_mm: float = 40.0
    blur_degrees: float = 0.3

    def __post_init__(self) -> None:
        check_range("noise_mm", self.noise_mm, 0, 200)
        check_range("blur_degrees", self.blur_degrees, 0, 2)

    def measure_depth(self, exact_mm: ExactDepth, index: int, seed: int, focal_px: float) -> Depth:
        static_rng = np.random.default_rng([seed, 0, 1])
        frame_rng = np.random.default_rng([seed, index, 2])
        height, width = exact_mm.shape

        def sample_grid(rng: Generator, sigma_radians: tuple[float, float]) -> NoiseField:
            """One sample per correlation length, which is far cheaper than one per pixel."""
            row_count, column_count = np.divide((height, width), sigma_radians) / focal_px
            return _sample_smooth_noise(rng, (ceil(row_count), ceil(column_count)))

        def upsample_grid(grid: NoiseField) -> NoiseField:
            resized = cv2.resize(grid, (width, height), interpolation=cv2.INTER_CUBIC)
            return np.asarray(resized, np.float32)

        gain = np.exp(STEREO_GAIN_SPREAD * sample_grid(static_rng, STEREO_COARSE_RADIANS))
        fixed_pattern = STEREO_FIXED_PATTERN * sample_grid(static_rng, STEREO_COARSE_RADIANS)
        coarse = (1 - STEREO_FINE_VARIANCE) ** 0.5 * sample_grid(frame_rng, STEREO_COARSE_RADIANS)
        fine = STEREO_FINE_VARIANCE**0.5 * sample_grid(frame_rng, STEREO_FINE_RADIANS)
        error_sigmas = upsample_grid(gain * coarse + fixed_pattern) + upsample_grid(fine)

        is_valid = (exact_mm > MIN_DEPTH_MM) & (exact_mm < MAX_DEPTH_MM)
        weights = is_valid.astype(np.float32)
        disparity = np.divide(1, exact_mm, out=np.zeros_like(exact_mm), where=is_valid)
        if sigma_px := radians(self.blur_degrees) * focal_px:
            # Dividing by the blurred weights keeps invalid pixels out of the average.
            disparity, weights = (
                np.asarray(cv2.GaussianBlur(image, (0, 0), sigma_px), np.float32)
                for image in (disparity, weights)
            )
        depth_mm = np.zeros(exact_mm.shape, np.uint16)
        disparity_sigma = self.noise_mm / REFERENCE_DEPTH_MM**2
        _measure_stereo(disparity, weights, is_valid, error_sigmas, disparity_sigma, depth_mm)
        return depth_mm


DEFAULT_SENSOR = StructuredLight()


def add_noise(
    clean_mm: NDArray[np.floating],
    index: int,
    *,
    seed: int = 0,
    sensor: Sensor = DEFAULT_SENSOR,
    focal_px: float | None = None,
) -> Depth:
    """Return the `sensor`'s frame `index` for exact depth in millimetres, with 0 for no surface.

    `clean_mm` is (rows, columns), of any size. The default `focal_px` gives its width a Kinect
    v1's field of view. The same arguments always give the same frame.
    """
    if clean_mm.ndim != 2 or not clean_mm.size:
        raise ValueError(f"clean_mm must be non-empty (rows, columns), got shape {clean_mm.shape}")
    if focal_px is None:
        focal_px = CAMERA.fx * (clean_mm.shape[1] / CAMERA.width)
    else:
        check_range("focal_px", focal_px, 10, 5000)
    exact_mm = np.ascontiguousarray(clean_mm, np.float32)
    return sensor.measure_depth(exact_mm, index, seed, float(focal_px))


def _get_field_shape(image: ExactDepth) -> tuple[int, int]:
    """Round the image's shape up to a multiple of 480x640, so that many sizes share one field."""
    height, width = image.shape
    return (
        ceil(height / CAMERA.height) * CAMERA.height + FIELD_MARGIN_PX,
        ceil(width / CAMERA.width) * CAMERA.width + FIELD_MARGIN_PX,
    )


def _sample_field_offset(index: int, seed: int) -> tuple[int, int]:
    top, left = np.random.default_rng([seed, index]).integers(FIELD_MARGIN_PX, size=2).tolist()
    return top, left


def _sample_smooth_noise(rng: Generator, shape: tuple[int, int]) -> NoiseField:
    """Return Gaussian noise of unit variance, smoothed with a sigma of one element."""
    weights, border = cv2.getGaussianKernel(7, 1), 3
    weights = weights / np.linalg.norm(weights)
    white = rng.standard_normal((shape[0] + 2 * border, shape[1] + 2 * border), np.float32)
    smooth = cv2.sepFilter2D(white, -1, weights, weights)
    return np.asarray(smooth[border:-border, border:-border], np.float32)


@lru_cache(maxsize=6)
def _build_structured_light_fields(
    shape: tuple[int, int], scale: float
) -> tuple[NoiseField, NoiseField, NDArray[np.int8], Depth]:
    """Return the fixed pattern, temporal noise, jitter field and disparity-to-depth table."""
    rng = np.random.default_rng(0)

    def sample_field(sigma_px: float) -> NoiseField:
        """The sensor matches windows of several pixels, so neighbouring errors are correlated."""
        field = cv2.GaussianBlur(rng.standard_normal(shape, np.float32), (0, 0), sigma_px * scale)
        return np.asarray(field / field.std(), np.float32)

    fixed_pattern = RAW_AT_INFINITY + 0.5 + FIXED_PATTERN_STEPS * sample_field(5)
    jitter_px = EDGE_JITTER_PX * scale
    channels = [
        jitter_px * sample_field(1.6),
        jitter_px * sample_field(1.6),
        25 * sample_field(2.2),
    ]
    jitter = np.stack(channels, -1).round().clip(-127, 127).astype(np.int8)
    raw_to_mm = OPTICS.disparity_to_mm(np.arange(NO_DISPARITY, dtype=np.uint16))
    return fixed_pattern, TEMPORAL_NOISE_STEPS * sample_field(1.6), jitter, raw_to_mm


@lru_cache(maxsize=2)
def _build_white_noise_fields(shape: tuple[int, int]) -> tuple[NoiseField, NoiseField]:
    """Return a standard normal field, and a field with two uniform values in [0, 1) per pixel."""
    rng = np.random.default_rng(0)
    return rng.standard_normal(shape, np.float32), rng.random((*shape, 2), np.float32)


@jit_kernel
def _measure_structured_light(
    exact_mm: ExactDepth,
    fixed_pattern: NoiseField,
    temporal_noise: NoiseField,
    jitter: NDArray[np.int8],
    raw_to_mm: Depth,
    top: int,
    left: int,
    scale: float,
    parallax_px_mm: float,
    depth_mm: Depth,
) -> None:
    """`jitter` holds each pixel's row offset, column offset and signal quality (sigma 25)."""
    row_count, column_count = exact_mm.shape
    slope_penalty = 14 * scale
    for row in range(row_count):
        # The projector is to the camera's right, so a right-to-left scan finds its shadows.
        shadow_boundary, previous_disparity = 1e9, 0.0
        for column in range(column_count - round(INVALID_COLUMN_COUNT * scale) - 1, -1, -1):
            y, x = row + top, column + left
            z = exact_mm[
                min(max(row + jitter[y, x, 0], 0), row_count - 1),
                min(max(column + jitter[y, x, 1], 0), column_count - 1),
            ]
            if abs(z - exact_mm[row, column]) < MIN_EDGE_FRACTION * z:
                z = exact_mm[row, column]
            if not (z > MIN_DEPTH_MM and z < MAX_DEPTH_MM):
                continue
            inverse_depth = 1 / z
            projector_column = column - parallax_px_mm * inverse_depth
            shadow_boundary = min(shadow_boundary, projector_column)
            # The pattern's signal weakens with distance, on contours and on grazing surfaces.
            disparity = DISPARITY_SCALE_MM * inverse_depth
            slope = abs(disparity - previous_disparity)
            min_quality = -112 + 0.007 * z + min(slope_penalty * slope, 70.0)
            previous_disparity = disparity
            if projector_column < shadow_boundary + 0.5 and jitter[y, x, 2] > min_quality:
                raw = int(fixed_pattern[row, column] + temporal_noise[y, x] - disparity)
                depth_mm[row, column] = raw_to_mm[raw]


@jit_kernel
def _measure_time_of_flight(
    exact_mm: ExactDepth,
    normal: NoiseField,
    uniform: NoiseField,
    top: int,
    left: int,
    noise_mm: float,
    focal_px: float,
    depth_mm: Depth,
) -> None:
    row_count, column_count = exact_mm.shape
    for row in range(row_count):
        above, below = max(row - 1, 0), min(row + 1, row_count - 1)
        for column in range(column_count):
            z = float(exact_mm[row, column])
            if not (z > MIN_DEPTH_MM and z < MAX_DEPTH_MM):
                continue
            y, x = row + top, column + left
            # A pixel on a contour receives light from both surfaces, and reports a depth between.
            step_mm = 0.0
            for neighbour_mm in (
                exact_mm[above, column],
                exact_mm[below, column],
                exact_mm[row, max(column - 1, 0)],
                exact_mm[row, min(column + 1, column_count - 1)],
            ):
                if 0 < neighbour_mm < MAX_DEPTH_MM and abs(neighbour_mm - z) > abs(step_mm):
                    step_mm = neighbour_mm - z
            # The return weakens with the square of the depth, and away from the optical axis.
            radius_squared = (row - row_count / 2) ** 2 + (column - column_count / 2) ** 2
            falloff = (1 + radius_squared / focal_px**2) ** 2
            relative_noise = (0.4 + 0.6 * (z / REFERENCE_DEPTH_MM) ** 2) * falloff
            dropout_probability = 0.001 + 0.1 * max(relative_noise - 4, 0.0)
            if abs(step_mm) > FLYING_EDGE_FRACTION * z:
                z += 0.5 * step_mm * uniform[y, x, 0]
                dropout_probability += EDGE_DROPOUT_PROBABILITY
            if uniform[y, x, 1] >= dropout_probability:
                depth_mm[row, column] = max(z + noise_mm * relative_noise * normal[y, x] + 0.5, 0.0)


@jit_kernel
def _measure_stereo(
    weighted_disparity: NoiseField,
    weights: NoiseField,
    is_valid: NDArray[np.bool_],
    error_sigmas: NoiseField,
    disparity_sigma: float,
    depth_mm: Depth,
) -> None:
    """Disparities are inverse depths, in 1 / mm."""
    for row in range(depth_mm.shape[0]):
        for column in range(depth_mm.shape[1]):
            error = error_sigmas[row, column]
            if is_valid[row, column] and abs(error) < STEREO_DROPOUT_SIGMAS:
                disparity = weighted_disparity[row, column] / weights[row, column]
                disparity += disparity_sigma * error
                if disparity > 1 / MAX_DEPTH_MM:
                    depth_mm[row, column] = 1 / disparity + 0.5
