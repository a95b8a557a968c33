import pytest

from depthact.app.gui.library.controller import LibraryController
from tests.app.library.fixtures import create_two_recording_library


@pytest.fixture
def library(tmp_path):
    return create_two_recording_library(tmp_path)


@pytest.fixture
def controller(window, library):
    window.preferences.library = library.directory
    return LibraryController(window)
