import pickle
from dataclasses import replace

import numpy as np
import pytest

from depthact.app.library.cache_entries import CacheEntries
from depthact.app.library.observation_cache import LibraryReader
from depthact.core.errors import DepthactError
from depthact.devices.pacing import read_frames
from depthact.models.data.examples import Example, ExampleReader
from depthact.models.recipes import get_recipe
from tests.app.library.fixtures import SmallSimulator
from tests.devices.builders import write_recording

RECIPE = get_recipe("motion")


@pytest.fixture
def example(tmp_path):
    frames = read_frames(SmallSimulator(script=["wave"]), seconds=1.4)
    write_recording(tmp_path / "a.mkv", list(frames), colour=False)
    return Example(tmp_path / "a.mkv", start=0.8, end=1.2)


def assert_reads_like_the_recording(reader, example, expected):
    actual = reader.read_with_context(example, RECIPE)[1]
    for sample, expected_sample in zip(actual, expected, strict=True):
        assert sample.time_ms == expected_sample.time_ms
        assert sample.observation.camera == expected_sample.observation.camera
        assert sample.observation.depth_mm.dtype == np.uint16
        np.testing.assert_equal(vars(sample.observation), vars(expected_sample.observation))


def test_stored_span_is_read_without_the_recording(tmp_path, example):
    expected = ExampleReader().read_with_context(example, RECIPE)[1]
    reader = LibraryReader(CacheEntries(tmp_path, tmp_path / "cache"))
    assert_reads_like_the_recording(reader, example, expected)
    example.path.write_bytes(b"")
    assert_reads_like_the_recording(pickle.loads(pickle.dumps(reader)), example, expected)
    with pytest.raises(DepthactError):
        reader.read_observations(replace(example, end=1.1), RECIPE)


def test_damaged_entry_is_computed_again(tmp_path, example):
    reader = LibraryReader(CacheEntries(tmp_path, tmp_path / "cache"))
    expected = reader.read_with_context(example, RECIPE)[1]
    (entry_path,) = (tmp_path / "cache/a.mkv").iterdir()
    entry_path.write_bytes(entry_path.read_bytes()[:100])
    assert_reads_like_the_recording(reader, example, expected)
