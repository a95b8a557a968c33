import numpy as np
import pytest

from depthact.core.features.body_frame import VIEW_SIZE_PX, BodyProjection
from depthact.core.features.descriptors.mhi import MhiDescriptor
from depthact.core.features.motion_maps import MotionMaps

COLOURED = MhiDescriptor(images=("dmhi", "rdmhi"))


def build_sweep_maps(shift=0, brightness=0, background_step=0, length=9):
    """A block that crosses the views in ten projections, in front of a background."""
    planes, scenes = (
        np.zeros((10, 4, VIEW_SIZE_PX, VIEW_SIZE_PX), np.uint8),
        np.zeros((10, 60, 80), np.uint8),
    )
    for tick in range(10):
        box = np.s_[20 + shift + tick : 40 + shift, 10 + 4 * tick : 20 + 4 * tick]
        planes[tick][:, *box] = 70 + 5 * tick
        planes[tick, 3][box] = 200 - brightness * tick
        scenes[tick, 5:25, 3 * tick : 3 * tick + 9] = 200
        scenes[tick, 50:, 70:] = background_step * tick
    centroids_px = np.zeros((2, 2), np.float32)
    first, *rest = (
        BodyProjection(p[:3], p[3], centroids_px, s) for p, s in zip(planes, scenes, strict=True)
    )
    maps = MotionMaps(first, length)
    for projection in rest:
        maps.measure_change(projection)
        maps.advance_tick()
    return maps, planes, scenes


def describe_window(descriptor, maps):
    return descriptor.compute_vector(maps, maps.start_tick, maps.current_tick)


def test_profiles_and_rmhi_are_ranges_over_the_window_alone():
    maps, planes, scenes = build_sweep_maps(background_step=9, length=4)
    assert np.array_equal(
        maps.compute_profile_mhis(5, 9), planes[5:, 1:3].max(0) - planes[5:, 1:3].min(0)
    )
    assert np.array_equal(maps.compute_rmhi(5, 9), scenes[5:].max(0) - scenes[5:].min(0))


def test_the_papers_vector_has_88_and_512_translation_invariant_values():
    paper = MhiDescriptor(profiles=False)
    vector = describe_window(paper, build_sweep_maps()[0])
    assert (len(vector), paper.boundary, paper.needs_colour) == (600, 88, False)
    assert [part @ part for part in np.split(vector, [88])] == pytest.approx([0.5, 0.5], abs=1e-5)
    assert np.array_equal(vector, describe_window(paper, build_sweep_maps(shift=17)[0]))


def test_colour_is_the_second_modality():
    plain, shaded = (
        describe_window(COLOURED, build_sweep_maps(brightness=step)[0]) for step in (0, 15)
    )
    assert COLOURED.needs_colour
    assert np.flatnonzero(plain != shaded)[0] >= COLOURED.boundary == len(plain) - 600


def test_only_rmhi_depends_on_the_background():
    for image, differs in (("rdmhi", False), ("rmhi", True)):
        still, busy = (
            describe_window(MhiDescriptor(images=(image,)), build_sweep_maps(background_step=r)[0])
            for r in (0, 20)
        )
        assert np.any(still != busy) == differs


def test_a_window_without_motion_is_all_zeros():
    maps = MotionMaps(
        BodyProjection(np.zeros((3, VIEW_SIZE_PX, VIEW_SIZE_PX), np.uint8), None, np.zeros((2, 2))),
        5,
    )
    descriptor = MhiDescriptor(
        images=("dmhi", "rdmhi", "rmhi"), textures=("ahb", "gist", "gabor", "hu")
    )
    assert not describe_window(descriptor, maps).any()
