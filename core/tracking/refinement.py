"""Corrections to the background model from the pixel classifier.

Background subtraction cannot see a body that was there when the model formed, nor reject furniture
that has stopped moving while it touches a person. The classifier decides both cases.
"""

import numpy as np

from ..frame import Image
from ..segmentation.background import BACKGROUND, BackgroundModel
from ..segmentation.body import render_body_scores, sample_pixels_in_reach, score_pixels
from ..segmentation.components import Components
from ..segmentation.features import SceneImages
from ..segmentation.geometry import Floats, Geometry, compute_ground_distance
from ..segmentation.masks import Mask
from .tracks import Track

_RELEASE_LOGIT = 1.0
_ABSORB_LOGIT = -2.0
_ABSORB_DELAY_MS = 1000
_MIN_ERROR_COUNT = 3  # coarse samples, each of about 70 square centimetres
_MIN_BACKGROUND_FRACTION = 0.06  # with less, the person has entered a known background
_STEP_MM = 700.0  # beyond this distance, a person has left the position in which they were found
_MIN_ISLAND_AREA_M2, _ISLAND_LOGIT = 0.025, 2.0


def release_body(
    background: BackgroundModel, images: SceneImages, geometry: Geometry, track: Track
) -> None:
    """Remove a newly detected person from the background."""
    pixels = sample_pixels_in_reach(images, geometry, track.anchor)
    states = images.states.take(pixels[score_pixels(images, geometry, track.anchor, pixels) > 0])
    if np.count_nonzero(states == BACKGROUND) >= _MIN_BACKGROUND_FRACTION * len(states):
        logits = render_body_scores(images, geometry, track.anchor)
        _release_pixels(background, images, geometry, logits)
        track.release_point = track.anchor


def correct_background(
    background: BackgroundModel, images: SceneImages, geometry: Geometry, track: Track, slots: Image
) -> None:
    """Release the body pixels that `slots` lacks, and absorb the static ones that are not body."""
    pixels = sample_pixels_in_reach(images, geometry, track.anchor)
    states, is_own = images.states.take(pixels), slots.take(pixels) == track.slot
    stable_ms = background.stable_ms.take(pixels)
    is_scored = is_own & (stable_ms >= _ABSORB_DELAY_MS)
    if _may_be_in_background(track, geometry):
        is_scored |= states == BACKGROUND
    logits = np.zeros(len(pixels), np.float32)
    logits[is_scored] = score_pixels(images, geometry, track.anchor, pixels[is_scored])
    is_missed, is_extra = _find_errors(logits, states, is_own, stable_ms)
    has_missed = is_missed.sum() >= _MIN_ERROR_COUNT
    if has_missed or is_extra.sum() >= _MIN_ERROR_COUNT:
        logits, is_own = render_body_scores(images, geometry, track.anchor), slots == track.slot
        is_missed, is_extra = _find_errors(logits, images.states, is_own, background.stable_ms)
        background.absorb_pixels(images.depth_mm, is_extra)
        if has_missed:
            _release_pixels(background, images, geometry, logits)


def _may_be_in_background(track: Track, geometry: Geometry) -> bool:
    point = track.release_point
    return point is not None and compute_ground_distance(point, track.anchor, geometry) < _STEP_MM


def _find_errors(
    logits: Floats, states: Image, is_own: Mask, stable_ms: Floats
) -> tuple[Mask, Mask]:
    is_missed = (logits > _RELEASE_LOGIT) & (states == BACKGROUND)
    return is_missed, (logits < _ABSORB_LOGIT) & is_own & (stable_ms >= _ABSORB_DELAY_MS)


def _release_pixels(
    background: BackgroundModel, images: SceneImages, geometry: Geometry, logits: Floats
) -> None:
    """Mark the pixels with positive `logits` unknown; small isolated ones need a higher logit."""
    depth_mm, mask = images.depth_mm, (logits > 0).view(np.uint8)
    islands = Components(depth_mm, mask, depth_mm, mask, geometry)
    is_large = islands.render_values((islands.areas_m2 > _MIN_ISLAND_AREA_M2).view(np.uint8))
    background.mark_unknown(depth_mm, is_large.view(bool) | (logits > _ISLAND_LOGIT))
