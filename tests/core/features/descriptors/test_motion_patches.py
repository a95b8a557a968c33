import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from depthact.core.features.descriptors.motion_patches import MotionPatches
from tests.core.features.test_motion_maps import build_maps, create_random_projection


def test_patches_equal_sliding_windows_of_the_segments_halves():
    rng = np.random.default_rng(0)
    maps = build_maps([create_random_projection(rng) for _ in range(9)], 20)
    patches = MotionPatches(lengths=(6,), step=1, top_view=True).extract_segment_patches(maps)[0]
    halves = np.concatenate([maps.sum_cells(2, 5), maps.sum_cells(5, 8)], axis=-1)
    assert len(patches) == len(halves)
    for rows, view in zip(patches, halves, strict=True):
        windows = sliding_window_view(view, (4, 4), axis=(0, 1)).transpose(0, 1, 3, 4, 2)
        flat = windows.reshape(21 * 21, -1)
        kept = np.flatnonzero(flat.sum(axis=1) > 96)
        assert len(kept)
        shapes = np.sqrt(flat[kept] / flat[kept].sum(axis=1, keepdims=True))
        positions = np.column_stack(np.divmod(kept, 21)) / 21
        np.testing.assert_allclose(rows, np.hstack([shapes, positions]), atol=1e-6)
