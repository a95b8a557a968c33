import av
import cv2
import numpy as np
import pytest

from depthact.core.errors import DepthactError
from depthact.devices.factory import SourceOptions, find_clips, open_source
from depthact.devices.files.ebml import Segment
from depthact.devices.recording.tags import encode_tags
from tests.devices.builders import (
    CAMERA,
    make_depth_array,
    make_frames,
    read_depth_array,
    save_azure_recording,
    save_ffv1_video,
    write_recording,
)

AZURE_DEPTH = make_depth_array(40, 288, 320)
AZURE_TIMES_MS = [round(index * 1000 / 30) for index in range(40)]


def test_real_k4arecorder_file_matches_ffmpeg(data):
    path = data / "azure/pyk4a_recording.mkv"
    (frame,) = open_source(path).frames()
    with av.open(path) as container:
        assert np.array_equal(frame.depth_mm, next(container.decode(video=1)).to_ndarray())
    assert frame.time_ms == 0 and frame.colour.shape == (576, 640, 3)
    assert frame.camera.fx == pytest.approx(504.6, abs=0.1) and len(frame.camera.distortion) == 8


def test_segment_blocks_match_ffmpeg_packets(tmp_path):
    write_recording(path := tmp_path / "a.mkv", make_frames(20))
    with av.open(path) as container, path.open("rb") as file:
        packets = [(p.stream.index + 1, p.pts, bytes(p)) for p in container.demux() if p.size]
        segment = Segment(file)
        assert [
            (b.track_number, b.timestamp, segment.read_bytes(b.data_offset, b.byte_count))
            for b in segment.iter_blocks()
        ] == packets


@pytest.mark.parametrize(
    "variant", [{}, {"is_killed": True}, {"fourcc": bytes(4)}], ids=["imu", "killed", "trimmed"]
)
def test_azure_recording_has_every_frame_at_its_time(tmp_path, variant):
    source = open_source(save_azure_recording(tmp_path / "a.mkv", AZURE_DEPTH, **variant))
    assert source.times_ms.tolist() == AZURE_TIMES_MS
    assert np.array_equal(read_depth_array(source), AZURE_DEPTH)
    assert source.camera.fx == 256 and bool(source.warning) == ("is_killed" in variant)


def test_broken_jpeg_only_removes_the_colour_of_its_frame(tmp_path):
    jpeg = cv2.imencode(".jpg", np.full((720, 1280, 3), 90, np.uint8))[1].tobytes()
    path = save_azure_recording(tmp_path / "a.mkv", AZURE_DEPTH[:3], [jpeg, bytes(500), jpeg])
    frames = list(open_source(path).frames())
    assert np.array_equal([frame.depth_mm for frame in frames], AZURE_DEPTH[:3])
    assert frames[1].colour is None and frames[2].colour[150, 160].tolist() == [90, 90, 90]


@pytest.mark.parametrize("suffix", [".mkv", ".avi", ".mp4", ".nut"])
def test_ffv1_video_decodes_and_seeks_exactly(tmp_path, suffix):
    depth = make_depth_array(40)
    source = open_source(save_ffv1_video(tmp_path / f"a{suffix}", depth))
    assert (source.fps, source.times_ms[-1], source.warning) == (25, 39 * 40, None)
    for start in 0, 11, 12, 30, 39:
        assert np.array_equal(read_depth_array(source, start), depth[start:])
    for frame in source.read_analysis_frames():
        assert np.array_equal(frame.depth_mm, depth[frame.time_ms // 40])
    assert find_clips(tmp_path) == [source.path]


def test_options_apply_to_a_video_without_calibration(tmp_path):
    path = save_ffv1_video(tmp_path / "a.mkv", 5 * make_depth_array()[..., ::-1])
    options = SourceOptions(fps=10, focal_px=70, depth_unit_mm=0.2, mirrored=True)
    source = open_source(path, options)
    assert np.array_equal(read_depth_array(source), make_depth_array())
    assert (source.camera.fx, source.times_ms[1]) == (70, 100)


def test_recompressed_recordings_decode_exactly(tmp_path):
    depth = make_depth_array(20)
    path = save_ffv1_video(
        tmp_path / "a.mkv", depth, metadata=encode_tags(CAMERA, 25), title="DEPTH"
    )
    source = open_source(path)
    assert source.camera == CAMERA and np.array_equal(read_depth_array(source, 7), depth[7:])
    metadata = {"K4A_DEVICE_SERIAL_NUMBER": "0"}
    path = save_ffv1_video(tmp_path / "b.mkv", AZURE_DEPTH[:5], metadata=metadata, title="DEPTH")
    source = open_source(path)
    assert np.array_equal(read_depth_array(source, 3), AZURE_DEPTH[3:5])
    assert source.camera.fx == pytest.approx(252.3) and "lost its calibration" in source.warning


@pytest.mark.parametrize("name", ["video.mkv", "video.mp4"])
def test_colour_video_is_rejected(tmp_path, name):
    with av.open(tmp_path / name, "w") as container:
        stream = container.add_stream("mpeg4", 30)
        container.mux(stream.encode(av.VideoFrame(640, 480)) + stream.encode())
    with pytest.raises(DepthactError, match="ordinary video"):
        open_source(tmp_path / name)


@pytest.mark.parametrize("name", ["recording.mkv", "ffv1.mkv", "ffv1.avi"])
def test_truncated_file_plays_up_to_the_damage_with_a_warning(tmp_path, name):
    path, depth = tmp_path / name, make_depth_array(100)
    if name == "recording.mkv":
        write_recording(path, make_frames(100), colour=False)
    else:
        save_ffv1_video(path, depth)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    source = open_source(path)
    frame_count = len(source.times_ms)
    assert 77 <= frame_count <= 81 and np.array_equal(read_depth_array(source), depth[:frame_count])
    assert f"{name} is truncated" in source.warning and f"first {frame_count} " in source.warning


def test_zero_filled_end_plays_up_to_the_damage(tmp_path):
    write_recording(path := tmp_path / "a.mkv", make_frames(100), colour=False)
    data = path.read_bytes()
    path.write_bytes(data[: data.rindex(bytes.fromhex("1F43B675"))].ljust(len(data), b"\0"))
    source = open_source(path)
    depth = read_depth_array(source)
    assert 90 < len(depth) < 100 and np.array_equal(depth, make_depth_array(100)[: len(depth)])
    assert "invalid from byte" in source.warning


def test_bit_flip_fails_the_checksum(tmp_path):
    write_recording(path := tmp_path / "a.mkv", make_frames(20))
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    with pytest.raises(DepthactError, match="checksum"):
        read_depth_array(open_source(path))
