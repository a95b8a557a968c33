import pytest

from tests.app.library.fixtures import create_two_recording_library


@pytest.fixture
def library(tmp_path):
    return create_two_recording_library(tmp_path)
