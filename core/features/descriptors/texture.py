"""Descriptors of a whole image: block means, Gist, Gabor statistics and Hu moments."""

from collections.abc import Callable
from functools import cache
from typing import Literal

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from . import Vector

FloatImage = NDArray[np.float32]
Texture = Literal["ahb", "gist", "gabor", "hu"]

IMAGE_SIZE_PX = 64  # about a person's height in the body frame
AHB_GRIDS = ((8, 8), (4, 4), (2, 2), (2, 1), (1, 2))
_GIST_GRID = 4
# The filter bank of Oliva and Torralba (2001). Frequencies are in cycles per pixel.
SCALE_COUNT, ORIENTATION_COUNT = 4, 8
_MAX_FREQUENCY, _SCALE_RATIO = 0.3, 1.85
_RADIAL_SHARPNESS, _ANGULAR_SHARPNESS = 3.5, 2 * np.pi
_HU_DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])  # of each invariant, as a polynomial in the moments


def compute_ahb(image: FloatImage) -> Vector:
    """Return the average values in hierarchical blocks (AHB): 88 means, on five grids."""
    return np.concatenate([_compute_block_means(image, *grid).ravel() for grid in AHB_GRIDS])


def compute_gist(image: FloatImage) -> Vector:
    """Return each Gabor filter's mean response on a 4x4 grid: 512 values."""
    return _compute_block_means(compute_gabor_responses(image), _GIST_GRID, _GIST_GRID).ravel()


def compute_gabor_statistics(image: FloatImage) -> Vector:
    """Return the means, then the standard deviations, of the Gabor responses: 64 values."""
    responses = compute_gabor_responses(image)
    return np.concatenate([responses.mean(axis=(1, 2)), responses.std(axis=(1, 2))])


def compute_hu_moments(image: FloatImage) -> Vector:
    """Return Hu's seven invariants, each rooted by its degree so that their scales match."""
    invariants = cv2.HuMoments(cv2.moments(image)).ravel()
    return np.copysign(np.abs(invariants) ** (1 / _HU_DEGREES), invariants).astype(np.float32)


TEXTURE_FUNCTIONS: dict[Texture, Callable[[FloatImage], Vector]] = {
    "ahb": compute_ahb,
    "gist": compute_gist,
    "gabor": compute_gabor_statistics,
    "hu": compute_hu_moments,
}


@cache
def build_gabor_bank() -> FloatImage:
    """Return (filter, rows, columns): the gain at each frequency, in FFT order."""
    row_frequency, column_frequency = np.meshgrid(
        *[np.fft.fftfreq(IMAGE_SIZE_PX)] * 2, indexing="ij"
    )
    centres = _MAX_FREQUENCY / _SCALE_RATIO ** np.arange(SCALE_COUNT)[:, None, None, None]
    orientations = np.pi * np.arange(ORIENTATION_COUNT)[:, None, None] / ORIENTATION_COUNT
    angles = np.angle((column_frequency + 1j * row_frequency) * np.exp(1j * orientations))
    radial = _RADIAL_SHARPNESS * (np.hypot(row_frequency, column_frequency) / centres - 1) ** 2
    gains = np.exp(-radial - _ANGULAR_SHARPNESS * angles**2)
    gains[gains < 1e-9] = 0  # subnormal numbers are slow
    return gains.reshape(-1, IMAGE_SIZE_PX, IMAGE_SIZE_PX).astype(np.float32)


def compute_gabor_responses(image: FloatImage) -> FloatImage:
    return np.asarray(
        np.abs(scipy.fft.ifft2(scipy.fft.fft2(image) * build_gabor_bank(), overwrite_x=True))
    )


def _compute_block_means(images: FloatImage, rows: int, columns: int) -> FloatImage:
    return _build_averaging_matrix(rows) @ images @ _build_averaging_matrix(columns).T


@cache
def _build_averaging_matrix(block_count: int) -> FloatImage:
    return np.repeat(
        np.eye(block_count, dtype=np.float32), IMAGE_SIZE_PX // block_count, axis=1
    ) * (block_count / IMAGE_SIZE_PX)
