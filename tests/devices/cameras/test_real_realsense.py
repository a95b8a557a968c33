"""The RealSense driver and the .db3 reader against the real SDK, with a software device."""

import os
import subprocess
import sys
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from depthact.app import api
from depthact.devices.cameras import live
from depthact.devices.diagnostics import diagnose_cameras
from depthact.devices.factory import SourceOptions, open_source
from depthact.devices.sim import Simulator
from tests.devices.builders import make_depth_array

pytestmark = pytest.mark.skipif(not find_spec("pyrealsense2"), reason="needs pyrealsense2")


@pytest.fixture
def attach_device(tmp_path, monkeypatch):
    def attach_clip(depth_mm, *, fps=30, has_colour=True):
        np.save(tmp_path / "clip.npy", depth_mm)
        directory = str(Path(__file__).with_name("realsense_device"))
        monkeypatch.setenv("PYTHONPATH", directory, prepend=os.pathsep)
        monkeypatch.setenv("SOFTWARE_DEVICE_CLIP", str(tmp_path / "clip.npy"))
        monkeypatch.setenv("SOFTWARE_DEVICE_FPS", str(fps))
        monkeypatch.setenv("SOFTWARE_DEVICE_COLOUR", str(int(has_colour)))
        monkeypatch.setattr(live, "RETRY_INTERVAL_SECONDS", 0.1)

    return attach_clip


def make_flat_clip(frame_count):
    """At 1440 mm, 40 mm of baseline is 2 px with the device's focal length of 72 px."""
    depth_mm = make_depth_array(frame_count, 60, 80)
    depth_mm[:, 30:] = 1440
    return depth_mm


def assert_frames_match(frames, depth_mm):
    assert np.array_equal([frame.depth_mm for frame in frames], depth_mm)
    assert [frame.time_ms for frame in frames] == [0, 33, 67, 100, 133]
    assert (frames[0].camera.fx, frames[0].camera.cx) == (72, 39.5)
    assert frames[-1].colour[45, 10:70, 0].tolist() == list(range(8, 68))


def test_streams_millimetres_and_registered_colour_and_reconnects(attach_device):
    attach_device(depth_mm := make_flat_clip(5))
    with open_source("realsense") as source:
        frames = list(islice(source.frames(), 7))
    assert_frames_match(frames[:5], depth_mm)
    assert np.array_equal(frames[5].depth_mm, depth_mm[0]) and frames[5].time_ms > 500


def test_doctor_reports_a_camera_without_colour(attach_device):
    attach_device(make_flat_clip(5), has_colour=False)
    driver, camera = diagnose_cameras("realsense")
    assert driver.ok and camera.message == "It delivers 80x60 depth, but no colour."


def test_recognises_a_simulated_person_from_an_upside_down_camera(attach_device):
    simulator = Simulator(seed=1, colour=False, script=["swipe-left"])
    depth_mm = [simulator.frame(index).depth_mm[::-2, ::-2] for index in range(0, 150, 2)]
    attach_device(np.stack(depth_mm), fps=15)
    with open_source("realsense", SourceOptions(colour=False, rotation_degrees=180)) as source:
        frames = list(islice(source.frames(), 70))
    recognizer = api.Recognizer(camera=frames[0].camera)
    events = [event for f in frames for event in recognizer.push(f.depth_mm, f.time_ms / 1000)]
    assert [event.label for event in events] == ["swipe-left"]


def test_reads_a_db3_recording_written_by_the_sdk(attach_device, tmp_path):
    attach_device(depth_mm := make_flat_clip(5))
    script = (
        "import sys; from sitecustomize import *\n"
        "recorder = rs.recorder(sys.argv[1], DEVICE)\n"
        "for sensor, profile in STREAMS: sensor.open(profile); sensor.start(lambda frame: None)\n"
        "for index in range(5): feed_frame(STREAMS, index); time.sleep(0.02)\n"
        "for sensor, _ in STREAMS: sensor.stop(); sensor.close()\n"
        "del recorder"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.db3"], check=True, timeout=60)
    assert_frames_match(list(open_source(tmp_path / "a.db3").frames()), depth_mm)


def test_real_bag_matches_the_sdk(data):
    import pyrealsense2 as rs

    path = data / "realsense/single_depth_color_640x480.bag"
    config, pipeline = rs.config(), rs.pipeline(rs.context('{"dds": {"enabled": false}}'))
    config.enable_device_from_file(str(path), repeat_playback=False)
    pipeline.start(config).get_device().as_playback().set_real_time(False)
    sdk_frames = pipeline.wait_for_frames()
    sdk_depth = np.array(sdk_frames.get_depth_frame().get_data())
    depth_profile = sdk_frames.get_depth_frame().profile.as_video_stream_profile()
    colour_profile = sdk_frames.get_color_frame().profile.as_video_stream_profile()
    extrinsics = depth_profile.get_extrinsics_to(colour_profile)
    point = rs.rs2_deproject_pixel_to_point(depth_profile.intrinsics, [250, 150], 1.0)
    point = rs.rs2_transform_point_to_point(extrinsics, point)
    expected_pixel = rs.rs2_project_point_to_pixel(colour_profile.intrinsics, point)
    pipeline.stop()

    source = open_source(path)
    assert any(np.array_equal(frame.depth_mm, sdk_depth) for frame in source.frames())
    pixels = np.dstack(source._registration.map_pixels(np.full((480, 640), 1000, np.uint16)))
    assert pixels[150, 250] == pytest.approx(expected_pixel, abs=0.1)
