import numpy as np
import pytest

from depthact.core.errors import DepthactError
from depthact.devices.factory import find_clips, open_source
from tests.devices.builders import make_depth_array, make_frames, save_images, write_recording


@pytest.fixture
def directory(tmp_path):
    np.save(tmp_path / "take 2.npy", make_depth_array(3))
    write_recording(tmp_path / "take 10.mkv", make_frames(2))
    save_images(tmp_path / "wave/one/depth", make_depth_array(4, 24, 32))
    (tmp_path / "._take 2.npy").write_text("macOS")
    (tmp_path / "README.txt").write_text("hello")
    return tmp_path


def test_clips_are_found_once_in_natural_order(directory):
    (directory / "wave/again").symlink_to(directory)
    assert find_clips(directory) == [
        directory / n for n in ("take 2.npy", "take 10.mkv", "wave/one")
    ]


def test_playlist_seeks_across_clips(directory):
    playlist = open_source(directory)
    times_ms = [0, 33, 67, 2067, 2100, 4100, 4133, 4167, 4200]
    assert playlist.times_ms.tolist() == times_ms
    all_frames = list(playlist.frames())
    assert [frame.camera.width for frame in all_frames] == [64] * 5 + [32] * 4
    for start in range(10):
        remaining = list(playlist.frames(start))
        assert [frame.time_ms for frame in remaining] == times_ms[start:]
        for actual, expected in zip(remaining, all_frames[start:], strict=True):
            assert np.array_equal(actual.depth_mm, expected.depth_mm)
    names = [playlist.get_clip_path(time_ms).name for time_ms in (0, 2066, 2067, 9999)]
    assert names == ["take 2.npy", "take 2.npy", "take 10.mkv", "one"]
    assert playlist.get_clip_range(4) == (directory / "take 10.mkv", 3, 5)
    assert playlist.get_clip_range(8) == (directory / "wave/one", 5, 9)


def test_playlist_skips_empty_dataset_clips(data):
    playlist = open_source(data / "MSRGesture3D")
    assert len(playlist.clip_paths) == 333
    assert [(span.label, span.start) for span in playlist.truth(5)] == [("z", 0), ("z", 4.933)]
    second_clip_index = playlist.get_clip_range(0).stop_index
    assert playlist.read_clip_truth(second_clip_index, 5) == playlist.truth(5)[1:]


def test_close_ends_iteration(directory):
    for source in open_source(directory), open_source(directory / "take 2.npy"):
        frames = source.frames()
        next(frames)
        source.close()
        assert not list(frames)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing.npy", "does not exist"),
        ("README.txt", "not a supported depth format"),
        ("wave/one/depth/8.png", "at most one frame"),
        ("empty", "no depth clips"),
        ("empty.mkv", "is empty"),
        ("pointer.mat", "Git LFS.*git lfs pull"),
        ("pointers", r"1\.png is a Git LFS.*git lfs pull"),
    ],
)
def test_unsupported_paths_are_rejected(directory, name, message):
    (directory / "empty").mkdir()
    (directory / "empty.mkv").touch()
    (directory / "pointers").mkdir()
    for pointer_name in "pointer.mat", "pointers/1.png", "pointers/2.png":
        (directory / pointer_name).write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(DepthactError, match=message):
        open_source(directory / name)
