import pytest

from depthact.app.session import SourceRequest
from tests.app.fakes import FakeBackend, wait_until


@pytest.fixture
def backend():
    return FakeBackend()


@pytest.fixture
def session(backend):
    """A session with the fake model loaded, which plays files as fast as it can."""
    session = backend.create_session()
    session.playback.speed, session.playback.loop = 1000.0, False
    session.models.load("arms")
    wait_until(lambda: session.snapshot.model_states)
    yield session
    assert session.close(20)


@pytest.fixture
def notices(session):
    notices = []
    session.signals.notice_posted.connect(lambda notice: notices.append(notice))
    return notices


@pytest.fixture
def camera(session, backend):
    session.sources.open(SourceRequest("kinect"))
    wait_until(lambda: session.snapshot.source)
    return backend.camera


@pytest.fixture
def analyse(session, camera):
    """A function that sends one frame, and returns the snapshot that includes its analysis."""

    def send_and_wait(arm=None, second_person=None):
        time_ms = camera.sent_count * camera.frame_interval_ms
        camera.send_frames(arm, second_person=second_person)
        wait_until(lambda: (analysis := session.snapshot.analysis) and analysis.time_ms == time_ms)
        return session.snapshot

    return send_and_wait
