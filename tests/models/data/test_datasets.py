import os
import sys

import numpy as np
import pytest
from scipy.io import savemat

from depthact.core.errors import DepthactError
from depthact.models.data.datasets import read_directory_examples
from depthact.models.data.examples import compute_clip_key
from tests.devices.builders import make_depth_array


def read_labels(directory, *names):
    """A name such as `hello/1 2` is MSRAction3D's action 1 by subject 2, in that directory."""
    for name in names:
        path = directory / name
        if not path.suffix:
            path = path.with_name("a{}_s{}_e1_sdepth.mat".format(*path.name.split()))
        path.parent.mkdir(exist_ok=True)
        path.touch()
    return sorted(example.label for example in read_directory_examples(directory))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["hello/1 1", "hello/1 2"], ["hello", "hello"]),
        (["hello/1 1", "in-depth/13 1"], ["hello", "in-depth"]),
        (["hello/1 1", "hello/1 2", "None/1 3", "None/3 1"], ["hello", "hello", "none", "none"]),
        (["Depth/3 1"], ["hammer"]),
        (["3 1", "Depth/13 1"], ["bend", "hammer"]),
        (["unpacked/3 1", "unpacked/13 1"], ["bend", "hammer"]),
        (["train/3 1", "train/3 3", "test/3 2"], ["hammer"] * 3),
        (["ann/3 1", "ann/13 1", "bob/3 2"], ["bend", "hammer", "hammer"]),
    ],
)
def test_dataset_clips_take_directory_labels_unless_directories_are_partitions(
    tmp_path, names, expected
):
    assert read_labels(tmp_path, *names) == expected


def test_own_arrays_are_read_beside_a_dataset_but_skeleton_files_are_not(tmp_path):
    (tmp_path / "own").mkdir()
    savemat(tmp_path / "own/take.mat", {"depth": np.moveaxis(make_depth_array(), 0, 2)})
    savemat(tmp_path / "own/a1_s1_t1_skeleton.mat", {"joints": np.ones((20, 3, 50))})
    np.concatenate([[6, 64, 48], make_depth_array().ravel()]).astype("<i4").tofile(
        tmp_path / "own/take.bin"
    )
    assert read_labels(tmp_path, "hello/1 1", "own/firmware.bin") == ["hello", "own", "own"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_directory_names_are_sanitized(tmp_path):
    latin1_name = os.fsdecode(b"caf\xe9/\xe9.npy")
    assert read_labels(tmp_path, "Wave/a.npy", "wave /b.npy", latin1_name) in (
        ["Wave", "Wave", "caf"],
        ["caf", "wave", "wave"],
    )
    assert compute_clip_key(tmp_path / latin1_name).encode()


def test_unreadable_label_directory_is_an_error(tmp_path, monkeypatch):
    def scandir(path, real_scandir=os.scandir):
        if str(path).endswith(("locked", "lost+found")):
            raise PermissionError(13, "Permission denied", path)
        return real_scandir(path)

    monkeypatch.setattr(os, "scandir", scandir)
    assert read_labels(tmp_path, "wave/a.npy", "lost+found/a.npy") == ["wave"]
    with pytest.raises(DepthactError, match="locked cannot be read"):
        read_labels(tmp_path, "locked/a.npy")
