"""Seeded corruption of every format must give valid frames or an error that names the file."""

import json
import os
import shutil
import struct
import tracemalloc
from functools import partial

import numpy as np
import pytest
from scipy.io import savemat

from depthact.core.errors import DepthactError
from depthact.devices.factory import open_source
from tests.devices.builders import (
    make_depth_array,
    make_frames,
    save_azure_recording,
    save_fakenect_dump,
    save_ffv1_video,
    save_images,
    write_recording,
)
from tests.devices.ros_builders import make_ros_image, save_rosbag

ROUND_COUNT = int(os.environ.get("DEPTHACT_FUZZ_ROUNDS", 30))
MAX_MEMORY_BYTES = 100 * 2**20
MATLAB_FRAMES = np.moveaxis(make_depth_array(), 0, 2)

# Each builder returns the path to open or, if it differs, that path and the file to corrupt.


def build_npy(directory):
    np.save(directory / "a.npy", make_depth_array())
    return directory / "a.npy"


def build_npz(directory):
    np.savez_compressed(directory / "a.npz", depth=make_depth_array(), times=np.arange(6) / 30)
    return directory / "a.npz"


def build_bin(directory, id_bytes=0):
    rows = np.pad(make_depth_array().astype("<i4").view("u1"), ((0, 0), (0, 0), (0, id_bytes)))
    (directory / "a.bin").write_bytes(struct.pack("<3i", 6, 64, 48) + rows.tobytes())
    return directory / "a.bin"


def build_mat(directory, depth=MATLAB_FRAMES, is_compressed=False):
    savemat(directory / "a.mat", {"d": depth, "n": 1}, do_compression=is_compressed)
    return directory / "a.mat"


def build_recording(directory):
    return write_recording(directory / "a.mkv", make_frames(40)).path


def build_unfinished_recording(directory):
    data = (path := build_recording(directory)).read_bytes()
    size_offset = data.index(bytes.fromhex("18538067")) + 4
    path.write_bytes(data[:size_offset] + b"\x01" + b"\xff" * 7 + data[size_offset + 8 :])
    return path


def build_frame_directory(directory, suffix=".png", shape=(48, 64)):
    save_images(directory, make_depth_array(3, *shape), "{}" + suffix)
    return directory, directory / f"8{suffix}"


def build_sidecar(directory, name, text):
    (save_images(directory, make_depth_array(3)) / name).write_text(text)
    return directory, directory / name


def build_fakenect_dump(directory):
    dump = save_fakenect_dump(directory / "a", make_depth_array(2, 480, 640), [0, 33])
    return dump, dump / "INDEX.txt"


def build_bag(directory, name):
    images = [make_ros_image(depth, "16UC1") for depth in make_depth_array(3)]
    messages = [("/camera/depth/image", index / 30, *image) for index, image in enumerate(images)]
    path = save_rosbag(directory / name, messages)
    return path if path.is_file() else next(path.glob(f"*.{name}"))


BUILDERS = {
    "npy": build_npy,
    "npz": build_npz,
    "bin": build_bin,
    "daily activity bin": partial(build_bin, id_bytes=64),
    "mat": build_mat,
    "compressed mat": partial(build_mat, is_compressed=True),
    "mat struct": partial(build_mat, depth={"depth": MATLAB_FRAMES}, is_compressed=True),
    "recording": build_recording,
    "unfinished recording": build_unfinished_recording,
    "azure": lambda path: save_azure_recording(path / "a.mkv", make_depth_array(3, 288, 320)),
    "ffv1 mkv": lambda path: save_ffv1_video(path / "a.mkv", make_depth_array(14)),
    "ffv1 avi": lambda path: save_ffv1_video(path / "a.avi", make_depth_array(14)),
    **{
        f"{suffix} frames": partial(build_frame_directory, suffix=f".{suffix}")
        for suffix in ("png", "pgm", "tif", "npy", "xml")
    },
    "raw frames": partial(build_frame_directory, suffix=".raw", shape=(120, 160)),
    "depth.txt": partial(build_sidecar, name="depth.txt", text="1.0 8.png\n1.1 9.png\n1.2 10.png"),
    "intrinsic.json": partial(
        build_sidecar,
        name="intrinsic.json",
        text=json.dumps({"K": [70, 0, 30, 0, 70, 25, 0, 0, 1]}),
    ),
    "fakenect": build_fakenect_dump,
    **{name: partial(build_bag, name=name) for name in ("a.bag", "db3", "mcap")},
}
REAL_FILES = ["azure/pyk4a_recording.mkv", "ChaLearn/devel01/K_5.avi"]


def build_input(name, directory, request):
    """Return the path to open and the file to corrupt."""
    if name in REAL_FILES:
        original = request.getfixturevalue("data") / name
        paths = shutil.copyfile(original, directory / original.name)
    else:
        paths = BUILDERS[name](directory)
    return paths if isinstance(paths, tuple) else (paths, paths)


def corrupt_bytes(original, generator):
    data = bytearray(original)
    # Offsets are biased towards both ends, where the headers and indexes are.
    distance = int(len(data) ** generator.uniform()) - 1
    offset = distance if generator.uniform() < 0.7 else len(data) - 1 - distance
    match generator.integers(4):
        case 0:
            del data[offset:]
        case 1:
            data[offset] ^= 1 << generator.integers(8)
        case 2:
            data[offset : offset + 4] = [b"\0\0\0\0", b"\xff\xff\xff\x7f"][generator.integers(2)]
        case 3:
            data[offset : offset + 8] = generator.bytes(8)
    return data


@pytest.mark.parametrize("name", [*BUILDERS, *REAL_FILES])
@pytest.mark.filterwarnings("ignore")
def test_corrupted_file_gives_valid_frames_or_an_error(name, tmp_path, request):
    source_path, corrupted_path = build_input(name, tmp_path, request)
    assert list(open_source(source_path).frames())
    original, generator, error_count = corrupted_path.read_bytes(), np.random.default_rng(0), 0
    is_slow = len(original) > 10**6 or corrupted_path.suffix in (".bag", ".db3", ".mcap")
    tracemalloc.start()
    request.addfinalizer(tracemalloc.stop)
    for _ in range(ROUND_COUNT // 3 if is_slow else ROUND_COUNT):
        corrupted_path.write_bytes(corrupt_bytes(original, generator))
        try:
            source = open_source(source_path)
            actual = [(f.time_ms, f.depth_mm.shape, f.depth_mm.dtype) for f in source.frames()]
        except DepthactError as error:
            assert str(tmp_path) in str(error) and "\n" not in str(error)
            error_count += 1
        else:
            shape = (source.camera.height, source.camera.width)
            assert actual == [(time_ms, shape, np.uint16) for time_ms in source.times_ms]
            assert source.times_ms[0] == 0 and (np.diff(source.times_ms) > 0).all()
    assert error_count and tracemalloc.get_traced_memory()[1] < MAX_MEMORY_BYTES


@pytest.mark.parametrize(
    "name", ["png frames", "xml frames", "depth.txt", "intrinsic.json", "fakenect", REAL_FILES[1]]
)
def test_oversized_file_is_rejected_without_being_read(name, tmp_path, request):
    source_path, corrupted_path = build_input(name, tmp_path, request)
    os.truncate(corrupted_path, 2**28 + 1)
    with pytest.raises(DepthactError, match=f"{corrupted_path.name}.*the limit is"):
        open_source(source_path)
