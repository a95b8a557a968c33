import numpy as np
import pytest

from depthact.core.frame import Camera
from depthact.core.segmentation.classifier import load_classifier
from depthact.core.segmentation.features import (
    PIXEL_FEATURE_COUNT,
    PROPOSAL_FEATURE_COUNT,
    SceneImages,
    extract_proposal_features,
    mirror_proposal_features,
)
from depthact.core.segmentation.floor import render_floor_limit
from depthact.core.segmentation.geometry import create_geometry
from depthact.core.segmentation.proposals import find_proposals
from depthact.devices.sim import Mount, Person, figure_depth

CAMERA = Camera.pinhole(320, 240)
GEOMETRY = create_geometry(CAMERA, None, 0)


@pytest.mark.parametrize(
    ("name", "feature_count"),
    [("proposal", PROPOSAL_FEATURE_COUNT), ("pixel", PIXEL_FEATURE_COUNT)],
)
def test_logits_match_matrix_products(name, feature_count):
    rng, perceptron = np.random.default_rng(0), load_classifier(name)
    features = rng.normal(size=(9, feature_count)).astype(np.float32).clip(0)
    values = features
    for layer in perceptron:
        values = values.clip(0) @ layer[:-1] + layer[-1]
    assert perceptron.compute_logits(features) == pytest.approx(values, abs=1e-2)


def test_first_proposal_is_the_top_of_the_head():
    exact_mm = figure_depth(person=Person(1.7, 0.4, 3), mount=Mount(1.2, 0))
    points, _ = find_proposals(exact_mm[::2, ::2].astype(np.uint16), GEOMETRY)
    assert points[0, :2] == pytest.approx((400, -500), abs=30)


def test_mirrored_features_match_the_mirrored_image():
    depth_mm = np.random.default_rng(0).integers(1500, 3500, (240, 320), np.uint16)
    states, limit_mm = (depth_mm % 3).astype(np.uint8), render_floor_limit(None, CAMERA)
    images = SceneImages(depth_mm, states, limit_mm)
    mirrored = SceneImages(*(image[:, ::-1].copy() for image in images))
    features = extract_proposal_features(images, GEOMETRY, np.float32([[333, -500, 2511]]))
    expected = extract_proposal_features(mirrored, GEOMETRY, np.float32([[-333, -500, 2511]]))
    assert np.array_equal(mirror_proposal_features(features), expected)
