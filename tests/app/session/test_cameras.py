import threading

import numpy as np

from depthact.app.session import SourceRequest
from depthact.app.session.frame_readers import MAX_QUEUED_FRAMES
from depthact.devices.factory import open_source
from depthact.devices.options import SourceOptions
from tests.app.fakes import LEFT, make_depth_image, save_clip, wait_until


def start_recording(session, output_directory):
    session.recording.start(output_directory)
    return wait_until(lambda: session.snapshot.recording).path


def test_slow_analysis_skips_frames_but_recording_keeps_all(session, camera, backend, tmp_path):
    path = start_recording(session, tmp_path / "new directory")
    entered, resume, received = threading.Event(), threading.Event(), []
    backend.models["arms"].before_update = lambda: (entered.set(), resume.wait())
    session.signals.frame_received.connect(lambda frame: received.append(frame))
    camera.send_frames()
    entered.wait()
    camera.send_frames(LEFT, count=14)
    wait_until(lambda: len(received) == 15)
    resume.set()
    wait_until(lambda: session.snapshot.frame and session.snapshot.frame.time_ms == 67 * 14)
    assert session.snapshot.dropped_count == 14 - MAX_QUEUED_FRAMES
    session.close()
    with open_source(path) as recording:
        frames = list(recording.frames())
    assert [frame.time_ms for frame in frames] == [67 * index for index in range(15)]
    assert np.array_equal(frames[-1].depth_mm, make_depth_image(LEFT))
    assert frames[-1].colour is not None


def test_recording_keeps_colour_that_starts_late(session, camera, tmp_path):
    camera.has_colour = False
    path = start_recording(session, tmp_path)
    camera.send_frames(count=2)
    wait_until(lambda: session.snapshot.frame_index == 1)
    session.close()
    with open_source(path) as recording:
        assert recording.has_colour


def test_switching_source_saves_recording_and_closes_camera(session, camera, notices, tmp_path):
    path = start_recording(session, tmp_path)
    camera.send_frames(count=2)
    wait_until(lambda: session.snapshot.frame_index == 1)
    session.sources.open(SourceRequest(str(save_clip(tmp_path / "a.npy"))))
    wait_until(lambda: notices and camera.closed)
    assert str(path) in notices[0].text
    with open_source(path) as recording:
        assert len(recording.times_ms) == 2


def test_camera_failure_keeps_recording(session, camera, notices, tmp_path):
    path = start_recording(session, tmp_path)
    camera.send_frames(count=3)
    camera.fail("The driver exited.")
    wait_until(lambda: len(notices) == 2)
    failure = next(notice for notice in notices if notice.failed_request)
    assert (failure.text, failure.failed_request.spec) == ("The driver exited.", "kinect")
    with open_source(path) as recording:
        assert len(recording.times_ms) == 3


def test_invalid_recording_directory_is_reported(session, camera, notices, tmp_path):
    (tmp_path / "file").touch()
    session.recording.start(tmp_path / "file/inside")
    assert "Cannot record in" in wait_until(lambda: notices)[0].text
    assert session.snapshot.recording is None


def test_camera_is_closed_before_it_is_reopened(session, camera, backend, notices):
    for device_index in range(1, 6):
        session.sources.open(SourceRequest("kinect", SourceOptions(device=device_index)))
    wait_until(lambda: session.snapshot.request and session.snapshot.request.options.device == 5)
    assert not notices
    expected = [True] * (len(backend.cameras) - 1) + [False]
    assert [camera.closed for camera in backend.cameras] == expected


def test_source_that_opens_after_session_closes_is_closed(backend):
    entered, resume = threading.Event(), threading.Event()

    def open_slowly(request):
        entered.set()
        resume.wait()
        return backend.open_source(request)

    session = backend.create_session(open_source=open_slowly)
    session.sources.open(SourceRequest("kinect"))
    entered.wait()
    assert not session.close(timeout_seconds=0.05)
    resume.set()
    wait_until(lambda: backend.cameras and backend.camera.closed)


def test_frame_buffer_keeps_last_seconds_at_analysis_rate(session, camera):
    received = []
    session.signals.frame_received.connect(lambda frame: received.append(frame))
    camera.frame_interval_ms = 33
    camera.send_frames(count=301)
    wait_until(lambda: len(received) == 301)
    frames = session.frame_buffer.get_frames()
    assert [frame.time_ms for frame in frames] == list(range(33 * 58, 33 * 301, 66))
    assert frames[0].colour is None
