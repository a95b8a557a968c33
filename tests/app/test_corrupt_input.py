"""A corrupt model or library either raises DepthactError when it is opened_count, or works."""

import json
import random
import zipfile
from contextlib import suppress

import numpy as np
import pytest

from depthact.app import api
from depthact.app.library import bulk_edits, cache
from depthact.app.library.library import Library
from depthact.app.library.recommendations import build_recommendations
from depthact.core.errors import DepthactError
from depthact.core.tracking.frame_sampler import FrameSampler
from tests.app.simulated_clips import simulate_action_frames

TRIAL_COUNT = 60
INVALID_VALUES = (None, "", "../x", "\ud800", -1, 0, 1, 7, 0.5, 1e308, 10**400, [], {}, True)
ARRAY_MUTATIONS = (
    lambda a: a[:-1],
    lambda a: a[..., :-1],
    lambda a: a[..., :-8],
    lambda a: a[:0],
    lambda a: a[0],
    lambda a: a[None],
    lambda a: a.T,
    lambda a: a * 0,
    lambda a: a + 9,
    lambda a: a * np.nan,
    lambda a: -a.astype(int),
    lambda a: a.astype(float),
    lambda a: a.astype(str),
)


def corrupt_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        # A zip file's directory is at its end.
        data[-rng.randint(1, rng.choice([len(data), min(len(data), 400)]))] = rng.randrange(256)
    return bytes(data[: rng.randrange(len(data))] if rng.random() < 0.1 else data)


def corrupt_json_value(text, rng):
    tree = branch = json.loads(text)
    while True:
        key = rng.choice(list(branch) if isinstance(branch, dict) else range(len(branch)))
        if not (isinstance(branch[key], dict | list) and branch[key] and rng.random() < 0.85):
            break
        branch = branch[key]
    if rng.random() < 0.2:
        del branch[key]
    else:
        branch[key] = rng.choice(INVALID_VALUES)
    return json.dumps(tree).encode()


def write_corrupt_models(path, rng):
    """Write one corrupt variant to `path` before recording yield."""
    original = path.read_bytes()
    with np.load(path) as stored:
        arrays = dict(stored)
    for _ in range(TRIAL_COUNT):
        path.write_bytes(corrupt_bytes(original, rng))
        yield
        card = corrupt_json_value(arrays["card"].tobytes(), rng)
        np.savez(path, **arrays | {"card": np.frombuffer(card, np.uint8)})
        yield
        name = rng.choice([name for name, array in arrays.items() if array.ndim])
        np.savez(path, **arrays | {name: rng.choice(ARRAY_MUTATIONS)(arrays[name])})
        yield


def test_corrupt_model_is_refused_or_usable(kept):
    path, loaded_count = kept / "model.npz", 0
    sampler = FrameSampler()
    frames = simulate_action_frames("wave")[8:20]
    tracking_results = list(filter(None, map(sampler.sample_frame, frames)))
    assert tracking_results[-1].people
    for _ in write_corrupt_models(path, random.Random(0)):
        try:
            model = api.load_model(path)
        except DepthactError as error:
            assert "model.npz" in str(error)
            continue
        loaded_count += 1
        engine = model.create_engine()
        for tracking in tracking_results:
            assert np.isfinite(engine.update(tracking).confidences).all()
        assert all(text.encode() for _, text in model.card.describe_fields())
    assert 0 < loaded_count < TRIAL_COUNT


def test_oversized_array_is_refused(kept):
    path = kept / "model.npz"
    with zipfile.ZipFile(path, "a") as archive, archive.open("huge.npy", "w") as member:
        header = {"descr": "<f8", "fortran_order": False, "shape": (1 << 50,)}
        np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(DepthactError, match=r"model\.npz"):
        api.load_model(path)


def test_corrupt_library_is_usable_or_left_unchanged(kept):
    index, rng, opened_count = kept / "library/library.jsonl", random.Random(0), 0
    original = index.read_bytes()
    heading, line = original.splitlines()
    for _ in range(TRIAL_COUNT):
        for data in (
            corrupt_bytes(original, rng),
            corrupt_json_value(heading, rng) + b"\n" + line,
            heading + b"\n" + corrupt_json_value(line, rng),
        ):
            index.write_bytes(data)
            try:
                library = Library(index.parent)
            except DepthactError as error:
                assert "library.jsonl" in str(error) and index.read_bytes() == data
                continue
            opened_count += 1
            build_recommendations(library.contents, None)
            assert all(
                recording.last_ms / 1000 >= 0 for recording in library.contents.recordings.values()
            )
            with suppress(DepthactError):
                api.read_examples(index.parent)
            bulk_edits.add_actions(library, ["clap"])
            assert Library(index.parent).contents.recordings == library.contents.recordings
    assert 0 < opened_count < 2 * TRIAL_COUNT


def test_corrupt_cache_is_ignored(kept):
    library, rng = Library(kept / "library"), random.Random(0)
    energy = cache.analyse_recording(library, "session.mkv", None, lambda *_: None).energy
    (path,) = library.cache_directory.rglob("*.npz")
    original = path.read_bytes()
    for _ in range(5 * TRIAL_COUNT):
        path.write_bytes(corrupt_bytes(original, rng))
        cached_energy = cache.load_cached_energy(library, "session.mkv")
        assert cached_energy is None or np.array_equal(cached_energy, energy)
