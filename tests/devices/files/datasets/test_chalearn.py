import shutil

import numpy as np
import pytest

from depthact.core.errors import DepthactError
from depthact.devices.factory import open_source
from depthact.devices.files.datasets.chalearn import read_batch


@pytest.fixture
def batch(data):
    return data / "ChaLearn/devel01"


@pytest.fixture
def other_batch_video(batch, tmp_path):
    """One video, copied into a batch directory that has a different depth range."""
    (tmp_path / "devel07").mkdir()
    return shutil.copyfile(batch / "K_5.avi", tmp_path / "devel07/K_5.avi")


def test_batch_labels_and_spans(batch):
    entries = read_batch(batch)
    assert [entry.is_training for entry in entries] == [True] * 10 + [False] * 37
    assert sum(len(entry.labels) for entry in entries) == 100
    spans = open_source(entries[10].path).truth(60)
    assert tuple(span.label for span in spans) == entries[10].labels
    assert (spans[0].label, spans[0].start, spans[0].end) == ("gesture-9", 0.803, 4.116)


def test_frames_are_unmirrored_and_seekable(batch):
    source = open_source(batch / "K_11.avi")
    frames = list(source.frames())
    assert len(frames) == 170 and 1200 < frames[0].depth_mm[150, 160] < 1500
    # A Kinect's invalid columns are on the right unless its image is mirrored.
    assert np.mean(frames[0].depth_mm[:, :4] > 0) > 0.9
    seeked = next(source.frames(65))
    assert np.array_equal(seeked.depth_mm, frames[65].depth_mm)
    assert np.array_equal(seeked.colour, frames[65].colour)


def test_other_batch_needs_its_depth_range(batch, other_batch_video, tmp_path):
    with pytest.raises(DepthactError, match="Depth_info"):
        open_source(other_batch_video)
    table = "set\tnum\tmini\tmaxi\nvalid\t7\t801\t1998\ndevel\t7\t1602\t3928\t2\t0\t \n"
    (tmp_path / "Depth_info.txt").write_text(table)
    doubled, original = (
        next(open_source(path).frames()) for path in (other_batch_video, batch / "K_5.avi")
    )
    assert abs(doubled.depth_mm - 2.0 * original.depth_mm).max() <= 1


@pytest.mark.parametrize("row", ["devel07_5, 8 3", '\ufeff"devel07_5";"8 3";\r\n\r\n'])
def test_reads_label_files_saved_by_spreadsheets(other_batch_video, row):
    other_batch_video.with_name("devel07_test.csv").write_text(row, "utf-8")
    assert [entry.labels for entry in read_batch(other_batch_video.parent)] == [
        ("gesture-8", "gesture-3")
    ]


def test_colour_and_truncated_videos_are_rejected(batch, other_batch_video):
    with pytest.raises(DepthactError, match="ordinary video"):
        open_source(batch / "M_1.avi")
    complete_data = other_batch_video.read_bytes()
    half = complete_data[: len(complete_data) // 2]
    for truncated_data in half, half.ljust(len(complete_data), b"\0"):
        other_batch_video.write_bytes(truncated_data)
        with pytest.raises(DepthactError, match="truncated"):
            open_source(other_batch_video)
