import numpy as np
import pytest
from skimage.measure import block_reduce

from depthact.core.features.descriptors.texture import (
    IMAGE_SIZE_PX,
    compute_ahb,
    compute_gabor_statistics,
    compute_gist,
    compute_hu_moments,
)

ROWS, COLUMNS = np.indices((IMAGE_SIZE_PX, IMAGE_SIZE_PX))


def test_ahb_is_the_block_means_of_five_grids():
    image = np.random.default_rng(0).random((IMAGE_SIZE_PX, IMAGE_SIZE_PX), np.float32)
    grids = ((8, 8), (4, 4), (2, 2), (2, 1), (1, 2))
    means = [
        block_reduce(image, (IMAGE_SIZE_PX // r, IMAGE_SIZE_PX // c), np.mean).ravel()
        for r, c in grids
    ]
    np.testing.assert_allclose(compute_ahb(image), np.concatenate(means), rtol=1e-5)
    assert len(compute_ahb(image)) == 88


@pytest.mark.parametrize(("scale", "cycles"), [(0, 19), (1, 10), (2, 6), (3, 3)])
@pytest.mark.parametrize(("orientation", "axis"), [(0, COLUMNS), (4, ROWS)])
def test_stripes_excite_the_filter_of_their_width_and_direction(scale, cycles, orientation, axis):
    stripes = np.cos(2 * np.pi * cycles * axis / IMAGE_SIZE_PX).astype(np.float32)
    means = compute_gabor_statistics(stripes)[:32]
    assert means.argmax() == 8 * scale + orientation
    assert means.max() == pytest.approx(0.5, abs=0.02)  # one of a cosine's two frequencies
    np.testing.assert_allclose(compute_gist(stripes).reshape(32, 16).mean(axis=1), means, atol=1e-5)


def test_gist_localises_a_texture():
    image = np.zeros((IMAGE_SIZE_PX, IMAGE_SIZE_PX), np.float32)
    image[16:32, 48:] = np.cos(2 * np.pi * 0.3 * COLUMNS[:16, :16])
    assert np.unravel_index(compute_gist(image).argmax(), (32, 4, 4)) == (0, 1, 3)


def test_hu_moments_are_translation_and_rotation_invariant():
    image = np.zeros((IMAGE_SIZE_PX, IMAGE_SIZE_PX), np.float32)
    image[5:30, 10:16] = image[25:30, 10:28] = 1
    moved = np.roll(np.rot90(image), (-7, 9), (0, 1))
    np.testing.assert_allclose(compute_hu_moments(moved), compute_hu_moments(image), atol=1e-4)
    image[5:10, 10:28] = 1
    assert np.abs(compute_hu_moments(moved) - compute_hu_moments(image)).max() > 0.05
