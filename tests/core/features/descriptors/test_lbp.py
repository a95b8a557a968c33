import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage.feature import local_binary_pattern

from depthact.core.features.body_frame import VIEW_SIZE_PX, BodyProjection
from depthact.core.features.descriptors.lbp import LbpPatches, build_uniform_bins, compute_lbp_codes
from depthact.core.features.motion_maps import MotionMaps

pytestmark = pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")


@pytest.mark.parametrize(("points", "radius"), [(4, 1), (4, 2), (6, 3), (8, 1), (8, 2)])
def test_patterns_and_their_bins_agree_with_scikit_image(points, radius):
    image = np.random.default_rng(0).random((40, 50), np.float32)
    image[10:20, 5:30] = 0
    codes = compute_lbp_codes(image, points=points, radius=radius)
    assert np.array_equal(codes, local_binary_pattern(image, points, radius))
    actual_bins = build_uniform_bins(points)[codes].ravel()
    expected_bins = local_binary_pattern(image, points, radius, "nri_uniform").ravel()
    assert (
        len(set(zip(actual_bins, expected_bins, strict=True)))
        == len(set(actual_bins))
        == len(set(expected_bins))
    )
    assert build_uniform_bins(points).max() + 1 == points * (points - 1) + 3


def test_more_points_than_a_byte_holds_are_refused():
    with pytest.raises(ValueError, match="9 points"):
        compute_lbp_codes(np.zeros((5, 5)), points=9, radius=1)


def compute_reference_patches(view, lbp):
    view = gaussian_filter(view.astype(float), lbp.blur, mode="constant", truncate=3)
    codes = local_binary_pattern(np.where(view > 0.3, view, 0), lbp.points, lbp.radius).astype(int)
    bins, block = build_uniform_bins(lbp.points), lbp.side * lbp.stride
    size, rows = block * lbp.blocks, []
    positions = range(0, VIEW_SIZE_PX - size + 1, lbp.stride)
    for i, top in enumerate(positions):
        for j, left in enumerate(positions):
            patch = codes[top : top + size, left : left + size]
            if (patch != 2**lbp.points - 1).mean() > lbp.min_textured_fraction:
                blocks = [
                    b for band in np.vsplit(patch, lbp.blocks) for b in np.hsplit(band, lbp.blocks)
                ]
                counts = [np.bincount(bins[b].ravel(), minlength=bins.max() + 1) for b in blocks]
                rows.append(
                    [*np.sqrt(np.ravel(counts)) / size, i / len(positions), j / len(positions)]
                )
    return np.reshape(rows, (-1, lbp.blocks**2 * (int(bins.max()) + 1) + 2))


@pytest.mark.parametrize(
    "lbp",
    [LbpPatches(), LbpPatches(blur=0, radius=1, blocks=1, stride=5), LbpPatches(blocks=3, side=1)],
)
def test_patches_equal_histograms_of_the_whole_map(lbp):
    rng, dmm = np.random.default_rng(1), np.zeros((3, VIEW_SIZE_PX, VIEW_SIZE_PX), np.uint32)
    dmm[0, 30:55, 41:70] = rng.integers(0, 900, (25, 29))
    dmm[1, :20, 70:] = rng.integers(0, 900, (20, 26))
    patches = lbp.extract_patches(dmm)
    assert [len(rows) > 0 for rows in patches] == [True, True, False]
    for rows, view in zip(patches, dmm, strict=True):
        np.testing.assert_allclose(rows, compute_reference_patches(view, lbp), atol=1e-6)


def test_plain_levels_describe_the_papers_equation_on_the_papers_segments():
    views = np.zeros((21, 3, VIEW_SIZE_PX, VIEW_SIZE_PX), np.uint8)
    for tick, frame in enumerate(views):
        frame[:, 30:45, 10 + 3 * tick : 22 + 3 * tick] = 60 + tick
    projections = [BodyProjection(frame, None, np.zeros((2, 2), np.float32)) for frame in views]
    steps = np.abs(np.diff(views.astype(int), axis=0))
    lbp, maps = LbpPatches(lengths=(7, 14), step=3), MotionMaps(projections[0], 20, plain_dmm=True)
    for now, projection in enumerate(projections[1:], 1):
        maps.measure_change(projection)
        maps.advance_tick()
        expected = {
            level: lbp.extract_patches(steps[max(now - length, 0) : now].sum(axis=0))
            for level, length, remainder in [(0, 7, 0), (1, 14, 2)]
            if now % 3 == remainder
        }
        np.testing.assert_equal(lbp.extract_segment_patches(maps), expected)
    assert len(lbp.extract_interval_patches(maps, 0, 20)[0]) > 0
    np.testing.assert_equal(
        lbp.extract_interval_patches(maps, 0, 20), lbp.extract_patches(steps.sum(axis=0))
    )
