import pytest

from depthact.app.gui.main_window import MainWindow
from depthact.app.gui.preferences import Preferences
from depthact.app.gui.theme import apply_theme
from depthact.app.session import SourceRequest
from tests.app.fakes import FakeBackend, save_clip
from tests.app.gui.driver import GuiDriver


@pytest.fixture(scope="session")
def themed(qapp):
    apply_theme(qapp)


@pytest.fixture
def backend():
    return FakeBackend()


@pytest.fixture
def initial_model():
    """The name of the model that `window` loads. Parametrise it with None for no model."""
    return "arms"


@pytest.fixture
def window(qtbot, themed, backend, initial_model, tmp_path):
    """A visible window with a fake model and no source."""
    session = backend.create_session()
    window = MainWindow(session, Preferences(recordings=tmp_path / "recordings", loop=False))
    qtbot.addWidget(window)
    with qtbot.waitActive(window):
        window.show()
    if initial_model:
        window.model_picker.select_model(initial_model)
        qtbot.waitUntil(lambda: bool(window.bridge.snapshot.model_states), timeout=20_000)
    yield window
    assert session.close(20)
    assert window.bridge.wait_for_workers(60)


@pytest.fixture
def user(qtbot, window):
    return GuiDriver(qtbot, window)


@pytest.fixture
def clip(user, window, tmp_path):
    """The path of the fake clip, which has been played to its end."""
    path = save_clip(tmp_path / "séance & co.npy")
    window.bridge.session.playback.speed = 1000.0
    user.drop_file(path)
    user.wait_until(lambda: user.snapshot.ended)
    return path


@pytest.fixture
def camera(user, window, backend):
    window.source_picker.open(SourceRequest("kinect"))
    user.wait_until(lambda: user.snapshot.source)
    backend.camera.send_frames()
    user.wait_until(lambda: user.snapshot.mask is not None)
    return backend.camera


@pytest.fixture
def show_frame(user, camera):
    """A function that sends one frame, and waits until the window has received it."""

    def send_and_wait(arm=None, second_person=None):
        camera.send_frames(arm, second_person=second_person)
        user.wait_until(lambda: user.snapshot.frame_index == camera.sent_count - 1)

    return send_and_wait
