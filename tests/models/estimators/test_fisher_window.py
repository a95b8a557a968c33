import numpy as np
import pytest

from depthact.core.features.descriptors.motion_patches import MotionPatches
from depthact.core.features.motion_maps import MotionMaps
from depthact.models.estimators.fisher_window import FisherWindow
from depthact.models.estimators.sklearn_api import FisherEncoder
from tests.core.features.test_motion_maps import create_random_projection


@pytest.mark.parametrize(("start", "end", "min_overlap"), [(8, 20, 0), (11, 17, 0), (9, 20, 0.5)])
def test_an_interval_equals_the_fisher_vector_of_its_segments(start, end, min_overlap):
    rng, patches = np.random.default_rng(0), MotionPatches(lengths=(2, 6))
    projections = [create_random_projection(rng) for _ in range(21)]

    def iter_maps():
        maps = MotionMaps(projections[0], 12)
        for projection in projections[1:]:
            maps.measure_change(projection)
            maps.advance_tick()
            yield maps

    segments = [
        rows
        for maps in iter_maps()
        for level, rows in patches.extract_segment_patches(maps).items()
        if start + min_overlap * patches.lengths[level] < maps.current_tick <= end
    ]
    views = [np.vstack(view) for view in zip(*segments, strict=True)]
    encoders = [FisherEncoder(4, n_dimensions=5, n_kept=2).fit([view]) for view in views]
    window = FisherWindow(patches, encoders, 1, min_overlap)
    for maps in iter_maps():
        window.advance_tick(maps)
    expected = np.hstack([e.transform([v])[0] for e, v in zip(encoders, views, strict=True)])
    actual = window.compute_vector(maps, start, end)
    np.testing.assert_allclose(actual, expected / np.sqrt(len(views)), atol=2e-3)
