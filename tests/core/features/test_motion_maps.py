import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import maximum_filter

from depthact.core.features.body_frame import VIEW_SIZE_PX, BodyProjection
from depthact.core.features.frame_difference import FrameDifferencer
from depthact.core.features.motion_maps import MotionMaps
from depthact.core.features.sliding import RunningSum


def create_random_projection(rng):
    planes = np.zeros((4, VIEW_SIZE_PX, VIEW_SIZE_PX), np.uint8)
    for plane in planes:
        for row, column, height, width in rng.integers(2, 45, (3, 4)):
            plane[row : row + height, column : column + width] = rng.integers(1, 256)
    return BodyProjection(planes[:3], planes[3], np.zeros((2, 2), np.float32), ~planes[3, :50])


def compute_reference_changes(views):
    """(steps, arriving or leaving, view, rows, columns), by the definition."""
    reference, changes = views[0].astype(int), []
    for view in views[1:].astype(int):
        arriving = np.clip(view - maximum_filter(reference, (1, 3, 3)) - 2, 0, 6)
        leaving = np.clip(reference - maximum_filter(view, (1, 3, 3)) - 2, 0, 6)
        reference = np.where(maximum_filter(arriving + leaving, (1, 3, 3)) > 0, view, reference)
        changes.append([arriving, leaving])
    return np.array(changes)


def build_maps(projections, length, gaps=None, **options):
    maps = MotionMaps(projections[0], length, **options)
    for projection, ticks in zip(projections[1:], gaps or [1] * len(projections), strict=False):
        maps.measure_change(projection, ticks)
        for _ in range(ticks):
            maps.advance_tick()
    return maps


@given(st.integers(0, 2**32), st.integers(2, 25), st.integers(1, 12), st.data())
def test_incremental_maps_equal_maps_from_scratch(seed, count, length, data):
    rng = np.random.default_rng(seed)
    projections = [create_random_projection(rng) for _ in range(count)]
    views, greys = (
        np.array([projection.views for projection in projections]),
        np.array([projection.grey for projection in projections]),
    )
    maps, changes = build_maps(projections, length), compute_reference_changes(views)
    start = data.draw(st.integers(maps.start_tick, maps.current_tick))
    end = data.draw(st.integers(start, maps.current_tick))
    directed = changes[start:end].sum(axis=0)
    cells = directed.reshape(2, 3, 24, 4, 24, 4).sum(axis=(3, 5)).transpose(1, 2, 3, 0)
    assert np.array_equal(maps.compute_dmm(start, end), directed.sum(axis=0))
    assert np.array_equal(maps.sum_cells(start, end), cells)
    assert np.array_equal(maps.compute_dmhi(start, end), np.ptp(views[start : end + 1, 0], axis=0))
    assert np.array_equal(
        maps.compute_profile_mhis(start, end), np.ptp(views[start : end + 1, 1:], axis=0)
    )
    assert np.array_equal(
        maps.compute_rmhi(start, end), np.ptp(greys[start : end + 1, :50], axis=0)
    )
    assert np.array_equal(maps.compute_rdmhi(start, end), np.ptp(greys[start : end + 1], axis=0))


def test_a_plain_dmm_is_the_sum_of_absolute_differences():
    rng = np.random.default_rng(0)
    projections = [create_random_projection(rng) for _ in range(9)]
    expected = np.abs(
        np.diff([projection.views.astype(int) for projection in projections], axis=0)
    ).sum(axis=0)
    assert np.array_equal(build_maps(projections, 8, plain_dmm=True).compute_dmm(0, 8), expected)


def test_dropped_frames_add_no_motion():
    rng = np.random.default_rng(1)
    projections = [create_random_projection(rng) for _ in range(5)]
    regular, with_gaps = build_maps(projections, 20), build_maps(projections, 20, gaps=[3, 1, 2, 7])
    assert with_gaps.current_tick == 13
    assert np.array_equal(with_gaps.sum_cells(0, 13), regular.sum_cells(0, 4))
    assert np.array_equal(with_gaps.compute_dmm(0, 13), regular.compute_dmm(0, 4))


def test_flicker_is_ignored_but_a_slow_movement_adds_up():
    def draw_block(left):
        views = np.zeros((3, VIEW_SIZE_PX, VIEW_SIZE_PX), np.uint8)
        views[:, 20:40, left : left + 10] = 100
        return views

    differencer = FrameDifferencer(draw_block(20))
    assert not any(
        differencer.measure_change(draw_block(20 + i % 2)).pixels.any() for i in range(6)
    )
    assert any(differencer.measure_change(draw_block(20 + i)).pixels.any() for i in range(4))


def test_running_sums_stay_exact_after_overflow():
    sums = RunningSum((1,), 2)
    for value in (2**31, 2**31 - 1, 2**31 - 5, 7):
        sums.push(np.array([value], np.uint32))
    assert sums.sum_interval(2, 4) == 2**31 + 2


@given(
    st.lists(st.integers(0, 255), min_size=1, max_size=40), st.integers(1, 9), st.integers(1, 12)
)
def test_sliding_results_are_independent_of_the_query_interval(values, length, query_interval):
    sums = RunningSum((1,), length)
    for count, value in enumerate(values, 1):
        sums.push(np.array([value], np.uint8))
        if count % query_interval == 0 or count == len(values):
            assert sums.sum_interval(max(count - length, 0), count) == sum(values[:count][-length:])
