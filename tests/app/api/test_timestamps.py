import numpy as np
import pytest

from depthact import Camera, DepthactError, Frame
from depthact.app.api.timestamps import TimestampFilter

TIMESTAMPS = [50 + index * 0.04 for index in range(40)]


def filter_timestamps(timestamps, *, identical_frames=False):
    """Return (input index, time_ms) for each frame that passes."""
    timestamp_filter, frames = TimestampFilter(), []
    for index, seconds in enumerate(timestamps):
        depth_mm = np.full((1, 1), 0 if identical_frames else index, np.uint16)
        frames += timestamp_filter.push(Frame(depth_mm, 0, Camera.pinhole(1, 1)), seconds)
    return [(int(frame.depth_mm[0, 0]), frame.time_ms) for frame in frames]


@pytest.mark.parametrize("index", [1, 2, 20, 38])
@pytest.mark.parametrize("error_seconds", [0.2, 0.9, 5, 1e9, -1.5, -50])
def test_outlier_is_replaced_by_the_midpoint_of_its_neighbours(index, error_seconds):
    timestamps = [seconds + error_seconds * (i == index) for i, seconds in enumerate(TIMESTAMPS)]
    assert filter_timestamps(timestamps) == [(i, 40 * i) for i in range(40)]


@pytest.mark.parametrize("first_seconds", [-1.7e9, 60, 1.7e9])
def test_outlying_first_timestamp_shifts_nothing(first_seconds):
    assert filter_timestamps([first_seconds, *TIMESTAMPS[1:]]) == [(i, 40 * i) for i in range(40)]


@pytest.mark.parametrize("index", [1, 20])
@pytest.mark.parametrize("pause_ms", [300, 30_000])
def test_real_pause_is_preserved(index, pause_ms):
    expected = [(i, 40 * i + pause_ms * (i >= index)) for i in range(40)]
    assert filter_timestamps([time_ms / 1000 for _, time_ms in expected]) == expected


def test_clock_reset_counts_as_a_pause_of_one_second():
    times_ms = [time_ms for _, time_ms in filter_timestamps([9, 9.1, 9.2, 0, 0.1, 0.2])]
    assert times_ms == [0, 100, 200, 1200, 1300, 1400]


def test_late_frame_is_dropped():
    assert filter_timestamps([0, 0.1, 0.05, 0.2]) == [(0, 0), (1, 100), (3, 200)]


def test_slow_camera_is_not_delayed():
    assert filter_timestamps([0, 0.5, 1, 1.5]) == [(0, 0), (1, 500), (2, 1000), (3, 1500)]


def test_milliseconds_passed_as_seconds_raise():
    with pytest.raises(DepthactError, match="33 s apart"):
        filter_timestamps(range(0, 1000, 33))


def test_constant_timestamp_raises_unless_the_frame_repeats():
    assert filter_timestamps([5] * 30, identical_frames=True) == [(0, 0)]
    with pytest.raises(DepthactError, match="has not increased"):
        filter_timestamps([5] * 30)
