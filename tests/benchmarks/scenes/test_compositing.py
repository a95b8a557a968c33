from itertools import pairwise

import numpy as np
import pytest

from benchmarks.scenes.compositing import CompositedStream, SceneLayout
from depthact.devices.sim import CAMERA, Mount, Person, figure_depth

LAYOUT = SceneLayout(x_m=0.4, distance_m=3.3, camera_height_m=1.6, tilt_degrees=12, stature_m=1.5)


@pytest.fixture(scope="module")
def stream(data):
    names = {"a3_s1_t1": "wave", "a27_s1_t1": "squat"}
    return CompositedStream(
        [(data / f"UTD-MHAD/Depth/{name}_depth.mat", label) for name, label in names.items()],
        LAYOUT,
    )


def test_performer_position_matches_simulated_figure(stream):
    figure_mm = figure_depth(person=Person(1.5, 0.4, 3.3), mount=Mount(1.6, 12))
    composited, rendered = np.argwhere(stream.person_mask(0)), np.argwhere(figure_mm)
    assert composited[:, 0].min() == pytest.approx(rendered[:, 0].min(), abs=8)
    assert 0 < rendered[:, 0].max() - composited[:, 0].max() < 24  # the clips have no soles or toes
    assert composited[:, 1].mean() == pytest.approx(rendered[:, 1].mean(), abs=5)


def test_right_handed_wave_is_on_image_left(stream):
    wave = stream.truth()[0]
    centre_column = np.argwhere(stream.person_mask(0))[:, 1].mean()
    waving = stream.person_mask(round(15 * (wave.start + wave.end))) & ~stream.person_mask(0)
    assert np.argwhere(waving)[:, 1].mean() < centre_column - 10


def test_rests_are_noisy_and_continuous(stream):
    wave, squat = stream.truth()
    rest = range(int(30 * wave.end) + 3, int(30 * squat.start) - 3)
    assert len(rest) > 15
    for before, after in pairwise(map(stream.person_mask, rest)):
        assert (before & after).sum() > 0.92 * (before | after).sum()
    first, second = (stream.frame(index) for index in rest[10:12])
    assert first.camera == CAMERA
    assert (first.depth_mm != second.depth_mm)[stream.person_mask(rest[10])].mean() > 0.1


def test_random_layouts_cover_the_ranges():
    rng = np.random.default_rng(0)
    layouts = [SceneLayout.sample_random(rng) for _ in range(100)]
    assert {layout.room for layout in layouts} == {"sim", "office"}
    assert np.ptp([layout.distance_m for layout in layouts]) > 1.5
    assert np.ptp([layout.tilt_degrees for layout in layouts]) > 25
