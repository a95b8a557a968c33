"""Depth holes on clothes that absorb infrared."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core.frame import Camera
from .body_mesh import JEANS, SHIRT, build_body_mesh, build_trunk_mesh
from .mesh import Floats, Mesh
from .options import DEFAULT_PERSON, DarkClothing, Mount
from .raster import CAMERA, render_attributes
from .skeleton import REST_POSE

HOLE_WAVELENGTH_M = 0.3  # of the reflectance pattern, which gives holes the size of a hand
WAVE_COUNT = 12
FLICKER_LEVELS = 40  # of 255, before smoothing: hole boundaries change between frames


def render_hole_mask(
    body: Mesh,
    clothing: DarkClothing,
    mount: Mount,
    camera: Camera = CAMERA,
    *,
    index: int = 0,
    seed: int = 0,
) -> NDArray[np.bool_]:
    """Return the full-image mask of the pixels at which the posed `body` returns no depth.

    `seed` selects a pattern of holes that moves with the body. Their boundaries flicker with the
    frame `index`. Occlusion by other objects is left to the caller.
    """
    patch = render_attributes(body, _sample_reflectance(seed), mount, camera)
    white_noise = np.random.default_rng([seed, index, 3]).standard_normal(patch.depth_mm.shape)
    flicker = FLICKER_LEVELS * cv2.GaussianBlur(white_noise, (0, 0), 1.5 * camera.fx / CAMERA.fx)
    is_hole = np.zeros((camera.height, camera.width), bool)
    for channel, fraction in enumerate((clothing.torso, clothing.legs, clothing.sleeves)):
        in_region = patch.colour[..., channel] > 0
        if fraction and in_region.any():
            reflectance = patch.colour[..., channel] + flicker
            threshold = np.quantile(reflectance[in_region], fraction)
            is_hole[patch.box] |= in_region & (reflectance <= threshold)
    return is_hole


@lru_cache(maxsize=16)
def _sample_reflectance(seed: int) -> Floats:
    """Return (vertices, 3) for the torso, legs and sleeves: 2-255 in the region, and 0 outside."""
    body = build_body_mesh(REST_POSE, DEFAULT_PERSON)
    rng = np.random.default_rng([seed, 0, 4])
    wave_vectors = rng.normal(0, 2 * np.pi / HOLE_WAVELENGTH_M / 3**0.5, (3, WAVE_COUNT))
    pattern = np.sin(body.points @ wave_vectors + rng.uniform(0, 2 * np.pi, WAVE_COUNT)).sum(1)
    reflectance = np.interp(pattern, (pattern.min(), pattern.max()), (2, 255))
    is_shirt, is_legs = ((body.colours == colour).all(1) for colour in (SHIRT, JEANS))
    is_torso = is_shirt & (np.arange(len(is_shirt)) < len(build_trunk_mesh().points))
    return reflectance[:, None] * np.column_stack([is_torso, is_legs, is_shirt & ~is_torso])
