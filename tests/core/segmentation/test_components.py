from itertools import product

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from depthact.core.frame import Camera
from depthact.core.segmentation.components import Components
from depthact.core.segmentation.geometry import create_geometry
from depthact.core.segmentation.instances import extract_person, find_slot_boxes, split_component

SHAPE = (23, 37)
GEOMETRY = create_geometry(Camera.pinhole(*SHAPE[::-1], focal_px=50), None, 0)


def label_with_scipy(depth_mm, states):
    index, edges = np.arange(depth_mm.size).reshape(SHAPE), []
    for row, column, (down, right) in product(*map(range, SHAPE), [(0, 1), (1, 0)]):
        first, second = (row, column), (row + down, column + right)
        if second[0] < SHAPE[0] and second[1] < SHAPE[1] and states[first] and states[second]:
            edges += [(index[first], index[second])] * (
                abs(int(depth_mm[first]) - int(depth_mm[second])) < 100
            )
    graph = coo_array((np.ones(len(edges)), tuple(np.transpose(edges))), shape=(index.size,) * 2)
    return connected_components(graph, directed=False)[1].reshape(SHAPE)


@pytest.mark.parametrize("seed", range(4))
def test_components_match_graph_labelling(seed):
    rng = np.random.default_rng(seed)
    depth_mm, previous_mm = rng.choice(np.uint16([2000, 2020, 2040, 2600]), (2, *SHAPE))
    states = rng.choice(np.uint8([0, 1, 2]), SHAPE, p=[0.15, 0.4, 0.45])
    slots = rng.integers(0, 7, SHAPE, np.uint8)
    components = Components(depth_mm, states, previous_mm, slots, GEOMETRY)
    expected = label_with_scipy(depth_mm, states)
    masks = [expected == label for label in np.flatnonzero(np.bincount(expected.ravel()) >= 5)]
    assert len(components.pixel_counts) == len(masks) + 1 > 3
    is_similar = np.abs(depth_mm.astype(int) - previous_mm) < 250
    labels = np.reshape([components.find_label(pixel) for pixel in range(states.size)], SHAPE)
    assert np.array_equal(labels > 0, np.any(masks, axis=0))
    for mask in masks:
        label = labels[mask][0]
        assert np.array_equal(labels == label, mask)
        assert np.array_equal(components.render_mask(label), mask)
        assert components.pixel_counts[label] == mask.sum()
        assert components.nearer_counts[label] == (states[mask] == 2).sum()
        assert np.array_equal(
            components.overlaps[label], np.bincount((slots * is_similar)[mask], minlength=7)
        )
        assert mask.take(components.samples[label]).all()
        area_m2 = mask.sum() * (depth_mm[mask].mean() / 1000 / 50) ** 2
        assert components.areas_m2[label] == pytest.approx(area_m2)


def test_split_component_assigns_an_arm_along_the_surface():
    labels = np.zeros(SHAPE, np.uint16)
    labels[:, 2:8] = labels[:, 29:35] = 1  # two trunks, 1.08 m apart
    labels[22, 8:29] = labels[3, 8:27] = 1  # a contact, and an arm that almost reaches the other
    slots = np.zeros(SHAPE, np.uint8)
    axes = {3: (-540.0, 0.0, 2000.0), 5: (540.0, 0.0, 2000.0)}
    split_component(2000 * labels, labels > 0, axes, GEOMETRY, slots)
    assert np.array_equal(slots > 0, labels > 0)
    assert set(slots[3, 2:27]) == set(slots[22, 2:18]) == {3}
    assert set(slots[3, 29:35]) == set(slots[22, 19:35]) == {5}


def test_extract_person_clips_distant_pixels_and_snaps_flying_pixels():
    depth_mm, slots = np.full(SHAPE, 4000, np.uint16), np.zeros(SHAPE, np.uint8)
    depth_mm[4:9, 0:6], depth_mm[4:9, 6], slots[4:9, 0:8] = 2000, 2500, 2
    box = find_slot_boxes(slots)[2]
    assert box == [4, 0, 9, 8]
    crop_mm, top, left = extract_person(depth_mm, slots, 2, box, 2000.0, GEOMETRY)
    assert (top, left) == (4, 0)
    assert np.array_equal(crop_mm, np.full((5, 7), 2000))
    assert not slots[:, 7].any()
