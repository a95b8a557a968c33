import threading
from itertools import islice

import numpy as np
import pytest

from depthact.core.errors import DepthactError
from depthact.core.tracking.frame_sampler import FrameSampler
from depthact.devices.factory import open_source
from depthact.devices.options import SourceOptions
from depthact.devices.sim import Simulator
from tests.devices.builders import (
    make_depth_array,
    make_frames,
    save_fakenect_dump,
    save_images,
    write_recording,
)

UNEVEN_MS = [0, 30, 70, 100, 130, 400, 410, 420, 470]


def assert_matches_frame_sampler(source, start, max_count=None):
    sampler, expected = FrameSampler(), []
    all_frames = list(islice(source.frames(start), max_count))
    for frame in all_frames:
        if sampler.sample_frame(frame):
            expected.append(frame)
    actual = list(islice(source.read_analysis_frames(start), max_count and len(expected)))
    assert 1 < len(actual) < len(all_frames)
    for frame, expected_frame in zip(actual, expected, strict=True):
        assert frame.time_ms == expected_frame.time_ms
        assert np.array_equal(frame.depth_mm, expected_frame.depth_mm)
        assert np.array_equal(frame.colour, expected_frame.colour)


@pytest.fixture
def read_ahead(monkeypatch):
    monkeypatch.setattr("depthact.devices.files.base._MIN_READ_AHEAD_FRAMES", 0)
    monkeypatch.setattr("os.cpu_count", lambda: 3)


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("is_read_ahead", [False, True])
def test_synthetic_sources_skip_only_unanalysed_frames(tmp_path, request, start, is_read_ahead):
    if is_read_ahead:
        request.getfixturevalue("read_ahead")
    write_recording(tmp_path / "a.mkv", make_frames(9, times_ms=UNEVEN_MS))
    np.save(tmp_path / "a.npy", make_depth_array(9))
    save_images(tmp_path / "images", make_depth_array(9))
    save_fakenect_dump(tmp_path / "dump", make_depth_array(9, 480, 640), UNEVEN_MS)
    for name in ("a.mkv", "a.npy", "images", "dump"):
        assert_matches_frame_sampler(open_source(tmp_path / name), start)
    assert_matches_frame_sampler(Simulator(), start, 6)


def test_real_clip_with_colour_video_skips_only_unanalysed_frames(data):
    source = open_source(data / "UTD-MHAD/Depth/a1_s1_t1_depth.mat")
    assert source.has_colour
    assert_matches_frame_sampler(source, 5)


def test_reading_ahead_reports_a_damaged_frame_in_order(tmp_path, read_ahead):
    save_images(tmp_path / "images", make_depth_array(9))
    frames = open_source(tmp_path / "images", SourceOptions(fps=15)).read_analysis_frames()
    (tmp_path / "images/12.png").write_bytes(b"damaged")
    assert [frame.time_ms for frame in islice(frames, 4)] == [0, 67, 133, 200]
    with pytest.raises(DepthactError):
        next(frames)


def test_abandoned_iterator_stops_its_decoder_threads(tmp_path, read_ahead):
    write_recording(tmp_path / "a.mkv", make_frames(40))
    threads = set(threading.enumerate())
    frames = open_source(tmp_path / "a.mkv").read_analysis_frames()
    next(frames)
    assert len(set(threading.enumerate()) - threads) == 3
    del frames
    assert set(threading.enumerate()) <= threads
