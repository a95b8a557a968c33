import lzma
import struct

import h5py
import numpy as np
import pytest
from pymatreader import read_mat
from scipy.io import savemat

from depthact.core.errors import DepthactError
from depthact.devices.factory import SourceOptions, find_clips, open_source
from tests.devices.builders import make_depth_array, read_depth_array


@pytest.mark.parametrize(
    ("name", "variable", "unit_mm", "step", "fps", "label"),
    [
        ("a01_s01_e02_sdepth.mat", "depth", 5, -1, 15, "high-arm-wave"),
        ("a27_s1_t1_depth.mat", "d_depth", 1, -1, 30, "squat"),
        ("sub_depth_01_04.mat", "depth_part", 8, 1, 15, "j"),
    ],
)
def test_dataset_clips_follow_their_conventions(data, name, variable, unit_mm, step, fps, label):
    path = next(data.rglob(name))
    source, contents = open_source(path), np.moveaxis(read_mat(path)[variable], 2, 0)
    assert np.array_equal(read_depth_array(source), contents[..., ::step] * unit_mm)
    assert source.camera.cut_out and source.fps == fps
    assert [span.label for span in source.truth(60)] == [label]


def test_msr_bin_equals_its_mat(data, tmp_path):
    path = tmp_path / "a01_s01_e02_sdepth.bin"
    path.write_bytes(lzma.decompress((data / "msr-bin" / f"{path.name}.xz").read_bytes()))
    mat = next(data.rglob("a01_s01_e02_sdepth.mat"))
    assert np.array_equal(read_depth_array(open_source(path)), read_depth_array(open_source(mat)))


def test_utd_colour_is_registered_to_the_person(data):
    source = open_source(data / "UTD-MHAD/Depth/a2_s4_t1_depth.mat")  # the subject wears black
    frames = list(source.frames())
    middle_frame = frames[len(frames) // 2]
    person_mask = middle_frame.depth_mm[80:135] > 0
    dark_mask = middle_frame.colour[80:135].max(axis=2) < 70
    assert dark_mask[person_mask].mean() > 0.75
    assert np.array_equal(next(source.frames(len(frames) // 2)).colour, middle_frame.colour)
    assert not open_source(source.path, SourceOptions(colour=False)).has_colour


@pytest.mark.parametrize("dtype", ["u2", "i4", "f4", "f8"])
@pytest.mark.parametrize("compressed", [False, True])
def test_reads_mat_files_written_by_scipy(tmp_path, dtype, compressed):
    stack = np.moveaxis(make_depth_array(5, 47, 63), 0, 2).astype(dtype)
    contents = {"note": "text", "about": {"fps": 30}, "d": stack, "times": np.arange(5)}
    savemat(tmp_path / "a.MAT", contents, appendmat=False, do_compression=compressed)
    assert np.array_equal(
        read_depth_array(open_source(tmp_path / "a.MAT")), make_depth_array(5, 47, 63)
    )


def test_options_apply_to_a_bare_array(tmp_path):
    metres = make_depth_array() / 1000
    metres[:, :2, :3] = np.nan, np.inf, -1
    np.save(tmp_path / "a.npy", metres[..., ::-1])
    options = SourceOptions(fps=10, focal_px=70, depth_unit_mm=1000, mirrored=True)
    source = open_source(tmp_path / "a.npy", options)
    assert np.array_equal(read_depth_array(source, 2), make_depth_array()[2:])
    assert (source.camera.fx, source.camera.cut_out, source.times_ms[3]) == (70, False, 300)


def test_removed_background_is_detected(tmp_path):
    np.save(tmp_path / "a.npy", np.pad(make_depth_array(4, 40, 12), ((0, 0), (4, 4), (26, 26))))
    assert open_source(tmp_path / "a.npy").camera.cut_out is True


@pytest.mark.parametrize(
    "array", [make_depth_array(1), 0 * make_depth_array()], ids=["one frame", "blank"]
)
def test_reads_single_frame_and_zero_arrays(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    assert np.array_equal(read_depth_array(open_source(tmp_path / "a.npy")), array)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (make_depth_array() / 1000, "cannot hold millimetres.*1000 for metres"),
        (make_depth_array() * 20, "cannot hold millimetres"),
        ((make_depth_array() // 16).astype(np.uint8), "8-bit"),
        (np.where(make_depth_array() > 2800, 2047, make_depth_array() // 3), "disparity"),
        (np.moveaxis(make_depth_array(20, 120, 160), 0, 2), "axes seem swapped"),
        (make_depth_array(2, 160, 120), "axes seem swapped"),
        (np.zeros((4, 48, 64, 3), np.uint8), "not colour"),
        (make_depth_array()[:0], "no frames"),
        (np.array([{}]), "damaged"),
    ],
)
def test_rejects_arrays_that_are_not_depth(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(DepthactError, match=rf"a\.npy.*{message}"):
        open_source(tmp_path / "a.npy")


def test_rejects_headers_over_the_size_limits(tmp_path):
    (tmp_path / "a.bin").write_bytes(struct.pack("<3i", 2**30, 2**20, 2**20))
    with pytest.raises(DepthactError, match="limits"):
        open_source(tmp_path / "a.bin")
    savemat(tmp_path / "a.mat", {"depth": np.moveaxis(make_depth_array(), 0, 2)})
    contents = (tmp_path / "a.mat").read_bytes()
    shape, size = struct.pack("<3i", 48, 64, 6), struct.pack("<2I", 4, 48 * 64 * 12)
    contents = contents.replace(shape, struct.pack("<3i", 1000, 1000, 1000))
    (tmp_path / "a.mat").write_bytes(contents.replace(size, struct.pack("<2I", 4, 2 * 10**9)))
    with pytest.raises(DepthactError, match="over the limit"):
        open_source(tmp_path / "a.mat")


DEPTH = make_depth_array()
MATLAB_DEPTH = np.moveaxis(DEPTH, 0, 2)
TIMES_MS = [0, 50, 100, 250, 300, 350]
SECONDS = np.array(TIMES_MS) / 1000


@pytest.mark.parametrize(
    "variables",
    [
        {"frames": MATLAB_DEPTH[:, :, None], "ts": SECONDS[:, None]},
        {"d": MATLAB_DEPTH, "joints": np.ones((20, 3, 6)), "time": SECONDS},
        {"depth": MATLAB_DEPTH, "ir": MATLAB_DEPTH // 2, "timestamps": 1e6 * SECONDS},
        {"d": MATLAB_DEPTH, "mask": MATLAB_DEPTH.astype("u1"), "t": SECONDS},
        {"session": {"name": "take", "kinect": {"depth": MATLAB_DEPTH, "time": SECONDS}}},
        {"frames": np.array([*zip(DEPTH, SECONDS, strict=True)], [("depth", "O"), ("time", "O")])},
        {"frames": np.fromiter(DEPTH, object), "t": SECONDS},
    ],
    ids=["getdata", "joints", "infrared", "mask", "struct", "struct array", "cell array"],
)
def test_finds_depth_and_times_among_mat_variables(tmp_path, variables):
    savemat(tmp_path / "a.mat", variables, do_compression=True)
    source = open_source(tmp_path / "a.mat")
    assert np.array_equal(read_depth_array(source), DEPTH)
    assert (source.times_ms.tolist(), source.fps) == (TIMES_MS, 20)


def test_reads_a_struct_in_a_version_7_3_file(tmp_path):
    with h5py.File(path := tmp_path / "a.mat", "w", userblock_size=512) as file:
        file["session/depth"] = MATLAB_DEPTH.T
        file["session"].attrs["MATLAB_class"] = np.bytes_("struct")
        file["session/depth"].attrs["MATLAB_class"] = np.bytes_("uint16")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    assert np.array_equal(read_depth_array(open_source(path)), DEPTH)


def test_ambiguous_variables_are_listed(tmp_path):
    savemat(tmp_path / "a.mat", {"left": MATLAB_DEPTH, "right": MATLAB_DEPTH})
    with pytest.raises(DepthactError, match=r"2 arrays.*'left'.*'right'"):
        open_source(tmp_path / "a.mat")


@pytest.mark.parametrize(
    ("timing", "expected_ms"),
    [
        ({"timestamps": 1.7e9 + SECONDS}, TIMES_MS),
        ({"time_ns": 10**6 * np.array(TIMES_MS)}, TIMES_MS),
        ({"seconds": [0, 0.05, 1.0, 0.15, 0.2, 0.25]}, [0, 50, 100, 150, 200, 250]),
        ({"fps": 10}, [0, 100, 200, 300, 400, 500]),
    ],
    ids=["unix", "nanoseconds", "outlier", "fps"],
)
def test_reads_npz_with_its_timing(tmp_path, timing, expected_ms):
    np.savez_compressed(tmp_path / "a.npz", DEPTH, rgb=np.zeros((6, 48, 64, 3), "u1"), **timing)
    source = open_source(tmp_path / "a.npz")
    assert np.array_equal(read_depth_array(source), DEPTH)
    assert source.times_ms.tolist() == expected_ms


def test_model_archives_are_not_clips(tmp_path):
    np.savez(tmp_path / "a.npz", depth=DEPTH)
    np.savez(tmp_path / "model.npz", card=np.zeros(9, "u1"), preview=DEPTH)
    assert find_clips(tmp_path) == [tmp_path / "a.npz"]
    with pytest.raises(DepthactError, match="is a model"):
        open_source(tmp_path / "model.npz")


def test_reads_msr_daily_activity(tmp_path):
    rows = b"".join(row.astype("<i4").tobytes() + b"\1" * 64 for row in DEPTH.reshape(-1, 64))
    (path := tmp_path / "a08_s01_e01_depth.bin").write_bytes(struct.pack("<3i", 6, 64, 48) + rows)
    source = open_source(path)
    assert np.array_equal(read_depth_array(source), DEPTH)
    assert source.truth(1)[0].label == "cheer-up" and not source.camera.cut_out


def test_kinect_v2_resolution_selects_its_optics_unless_focal_is_given(tmp_path):
    np.save(tmp_path / "a.npy", depth := make_depth_array(1, 424, 512))
    source = open_source(tmp_path / "a.npy")
    assert source.camera.fx == 365 and "--focal 365 --mirrored" in source.warning
    assert np.array_equal(read_depth_array(source), depth[:, :, ::-1])
    source = open_source(tmp_path / "a.npy", SourceOptions(focal_px=365))
    assert source.warning is None and np.array_equal(read_depth_array(source), depth)
