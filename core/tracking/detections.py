"""Proposals with the classifier's scores."""

from math import inf
from typing import NamedTuple

import numpy as np

from ..segmentation.background import BACKGROUND, NEARER
from ..segmentation.classifier import load_classifier
from ..segmentation.features import SceneImages, extract_proposal_features
from ..segmentation.geometry import Floats, Geometry, Pixels, Point
from ..segmentation.masks import apply_mask
from ..segmentation.proposals import MAX_HEAD_WIDTH_MM, find_proposals

MOTIONLESS_HEAD_LOGIT = 2.2  # needed by a head that has not moved


class Detection(NamedTuple):
    """A proposal at `point`, whose surface includes the pixel index `pixel`.

    `person_logit` is the log odds that it is on a person, and `head_logit` that it is the top of
    their head. `is_static` says that the background model holds it, and `has_moved` that it is in
    front of a known background. A newly revealed surface is neither.
    """

    point: Point
    pixel: int
    person_logit: float
    head_logit: float
    is_static: bool
    has_moved: bool


def detect_in_foreground(images: SceneImages, geometry: Geometry) -> list[Detection]:
    points, pixels = find_proposals(apply_mask(images.depth_mm, images.states), geometry)
    return _score_proposals(images, geometry, points, pixels)


def detect_in_background(
    images: SceneImages, geometry: Geometry, *, heads_only: bool
) -> list[Detection]:
    """Search the whole frame for people who have not moved."""
    above_floor_mm = images.depth_mm * (images.depth_mm <= images.floor_limit_mm)
    points, pixels = find_proposals(
        above_floor_mm, geometry, MAX_HEAD_WIDTH_MM if heads_only else inf
    )
    is_static = np.equal(images.states.take(pixels), BACKGROUND)
    return _score_proposals(images, geometry, points[is_static], pixels[is_static])


def _score_proposals(
    images: SceneImages, geometry: Geometry, points: Floats, pixels: Pixels
) -> list[Detection]:
    if not len(points):
        return []
    features = extract_proposal_features(images, geometry, points)
    logits = load_classifier("proposal").compute_logits(features)
    states = images.states.take(pixels)
    rows = zip(points.tolist(), pixels.tolist(), logits.tolist(), states.tolist(), strict=True)
    return [
        Detection((x, y, z), pixel, person_logit, head_logit, state == BACKGROUND, state == NEARER)
        for (x, y, z), pixel, (person_logit, head_logit), state in rows
    ]
