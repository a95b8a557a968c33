"""Feature rows and targets for the tracker's two classifiers, from one training scene."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from depthact.core.segmentation.background import NEARER
from depthact.core.segmentation.body import REACH_MM
from depthact.core.segmentation.features import extract_pixel_features, extract_proposal_features
from depthact.core.segmentation.geometry import Floats, Pixels, unproject_pixel
from depthact.core.segmentation.proposals import find_proposals

from .scenes import TrainingScene

Examples = tuple[Floats, NDArray[np.bool_]]

_HEAD_RADIUS_MM = 190.0  # a proposal this near the centre of a head is on it
_AMBIGUOUS_RADIUS_MM = 250.0
_MIN_VISIBLE_M2 = 0.08
_PIXELS_PER_PERSON = 32


def extract_examples(scene: TrainingScene, rng: Generator) -> tuple[Examples, list[Examples]]:
    """The proposal examples, with targets (person, head), and each person's pixel examples."""
    depth_mm, states, floor_limit_mm = scene.images
    above_floor_mm = depth_mm * (depth_mm <= floor_limit_mm)
    static = find_proposals(above_floor_mm, scene.geometry)
    moving = find_proposals(above_floor_mm * (states == NEARER), scene.geometry)
    tracked = find_proposals(above_floor_mm * (scene.labels > 0), scene.geometry)
    points, pixels = (np.concatenate(a) for a in zip(static, moving, tracked, strict=True))
    pixels, unique = np.unique(pixels, return_index=True)
    points, labels = points[unique], scene.labels.take(pixels)
    distances_mm = np.linalg.norm(points - np.array([np.zeros(3), *scene.heads])[labels], axis=1)
    is_head = (labels > 0) & (distances_mm < _HEAD_RADIUS_MM)
    is_used = is_head.copy()
    offsets = points[:, None] - np.reshape(scene.heads, (-1, 3))
    is_used |= (np.linalg.norm(offsets, axis=2) > _AMBIGUOUS_RADIUS_MM).all(axis=1)
    pixel_examples = []
    for label in np.unique(labels[labels > 0]):
        area_m2 = np.square(depth_mm[scene.labels == label] / scene.geometry.fx).sum() / 1e6
        if area_m2 < _MIN_VISIBLE_M2:
            is_used &= labels != label
            continue
        # The tracker's anchor is the head if it finds one, and otherwise any proposal.
        own = np.flatnonzero(labels == label)
        index = own[distances_mm[own].argmin()] if rng.random() < 0.75 else rng.choice(own)
        anchor = tuple(points[index].tolist())
        samples = _sample_pixels(scene, above_floor_mm, anchor, rng)
        features = extract_pixel_features(scene.images, scene.geometry, anchor, samples)
        pixel_examples.append((features, scene.labels.take(samples) == label))
    features = extract_proposal_features(scene.images, scene.geometry, points[is_used])
    return (features, np.column_stack([labels > 0, is_head])[is_used]), pixel_examples


def _sample_pixels(
    scene: TrainingScene, depth_mm: np.ndarray, anchor: tuple[float, ...], rng: Generator
) -> Pixels:
    """Random pixels within reach of `anchor`, weighted towards the likely errors.

    The likely errors are on limbs far from the trunk and on other surfaces close to it.
    """
    rows, columns = np.nonzero(np.abs(depth_mm[::2, ::2] - anchor[2]) < min(REACH_MM, anchor[2]))
    rows, columns = 2 * rows, 2 * columns
    x, y, z = unproject_pixel(rows, columns, depth_mm[rows, columns], scene.geometry)
    distances_mm = np.hypot(x - anchor[0], z - anchor[2])
    is_person = scene.labels[rows, columns] > 0
    weights = np.where(is_person == (distances_mm > 350), 3.0, 1.0) * (1 + is_person)
    weights *= 1 + 2 * (is_person & (distances_mm > 200) & (y < anchor[1] + 500))  # raised arms
    weights *= np.where(distances_mm < REACH_MM, 1, 0.05 + 0.5 * is_person) * (distances_mm < 2000)
    if not weights.any():
        return np.empty(0, np.intp)
    chosen = rng.choice(len(rows), _PIXELS_PER_PERSON, p=weights / weights.sum())
    return rows[chosen] * depth_mm.shape[1] + columns[chosen]
