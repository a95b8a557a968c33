import numpy as np
import pytest

from depthact.core.errors import DepthactError
from depthact.devices.factory import open_source
from tests.devices.builders import make_depth_array, read_depth_array, save_fakenect_dump


def test_reads_a_real_dump(colour_dump):
    source = open_source(colour_dump)
    assert source.times_ms.tolist() == [0, 33, 67, 100, 133, 167, 200, 234, 267, 300]
    assert source.camera.fx == pytest.approx(575.8, abs=0.1)
    frame = next(source.frames(9))
    raw = np.frombuffer(max(colour_dump.glob("d-*")).read_bytes()[17:], "<u2").reshape(480, 640)
    expected = np.where(raw > 1054, 0, 9000 // (7.5 - (raw / 4 - 200.375) * 0.1042))
    assert abs(frame.depth_mm - expected).max() <= 1
    red, _, blue = frame.colour[320:350, 170:220].mean(axis=(0, 1))  # a hand
    assert red > blue + 10


def test_device_clock_wraparound(tmp_path):
    times_ms = [0, 33, 100, 133]
    dump = save_fakenect_dump(
        tmp_path / "a", make_depth_array(4, 480, 640), times_ms, first_tick=2**32 - 3_000_000
    )
    source = open_source(dump / "INDEX.txt")
    assert source.times_ms.tolist() == times_ms
    assert np.allclose(read_depth_array(source), make_depth_array(4, 480, 640), rtol=0.005)


def test_pause_longer_than_the_clock_period(tmp_path):
    times_ms = [0, 33, 100_000]
    assert (
        open_source(
            save_fakenect_dump(tmp_path / "a", make_depth_array(3, 480, 640), times_ms)
        ).times_ms[2]
        == 100_000
    )


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda path: path.unlink(), r"pgm cannot be read"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), r"pgm is truncated"),
        (lambda path: path.write_bytes(path.read_bytes()[:-2] + b"\xff\x0f"), "11-bit"),
        (lambda path: path.with_name("INDEX.txt").write_text("../other.pgm"), "not the name"),
        (lambda path: path.with_name("INDEX.txt").write_text(""), "no frames"),
        (lambda path: path.with_name("device.json").write_text("{}"), r"device\.json"),
    ],
)
def test_damaged_dumps_are_rejected(tmp_path, corrupt, message):
    dump = save_fakenect_dump(tmp_path / "a", make_depth_array(2, 480, 640), [0, 33])
    corrupt(min(dump.glob("d-*")))
    with pytest.raises(DepthactError, match=message):
        open_source(dump)


def test_incomplete_last_index_entry_is_ignored(tmp_path):
    index = (
        save_fakenect_dump(tmp_path / "a", make_depth_array(3, 480, 640), [0, 33, 67]) / "INDEX.txt"
    )
    index.write_bytes(index.read_bytes()[:-9])
    assert open_source(index).times_ms.tolist() == [0, 33]
