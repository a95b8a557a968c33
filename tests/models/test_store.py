import json

import numpy as np
import pytest

from depthact.core.errors import DepthactError
from depthact.models.data.datasets import read_directory_examples
from depthact.models.pretrained.specs import PRETRAINED_SPECS
from depthact.models.store import BUNDLED_MODEL_DIRECTORY, bundled_models, load_model, save_model


def write_modified_model(path, modify):
    with np.load(BUNDLED_MODEL_DIRECTORY / "everyday.npz") as stored:
        arrays = dict(stored)
    modify(arrays)
    np.savez(path, **arrays)
    return path


def test_bundled_models_match_their_specs():
    assert bundled_models() == sorted(PRETRAINED_SPECS)
    for name, spec in PRETRAINED_SPECS.items():
        model = load_model(name)
        widened = {"window_seconds"}  # training fits the window to the actions
        stored, expected = (r.model_dump(exclude=widened) for r in (model.card.recipe, spec.recipe))
        assert stored == expected
        assert model.labels == (spec.everyday.labels if spec.everyday else tuple(spec.actions))
        assert model.card.credits
        assert model.card.validation.held_out == "subjects"
    assert sum(path.stat().st_size for path in BUNDLED_MODEL_DIRECTORY.glob("*.npz")) < 50_000_000


def test_save_and_load_round_trip(labelled, tmp_path):
    model, clips = load_model(), read_directory_examples(labelled)[::3]
    save_model(model, tmp_path / "mön modèle", silhouettes=True)
    loaded = load_model(tmp_path / "mön modèle")
    assert list(loaded.classify_clips(clips)) == list(model.classify_clips(clips))
    assert loaded.card == model.card
    assert np.array_equal(loaded.previews["wave"], model.previews["wave"])


def test_saving_writes_the_released_keys(kept):
    save_model(load_model(kept / "model.npz"), kept / "copy.npz", silhouettes=True)
    with np.load(kept / "model.npz") as released, np.load(kept / "copy.npz") as saved:
        assert set(released) - set(saved) == {"classifier.n_features_in_"}  # never read
        expected, card = (json.loads(arrays["card"].tobytes()) for arrays in (released, saved))
    for key in ("recipe", "habits", "validation"):
        assert card[key] == expected[key]
    assert card["calibration"].items() >= expected["calibration"].items()


def test_save_model_does_not_replace_other_files(kept):
    model = load_model(kept / "model.npz")
    np.savez(kept / "arrays.npz", depth=np.ones(3))
    for path in (kept / "library/recordings/session.mkv", kept / "arrays.npz"):
        content = path.read_bytes()
        with pytest.raises(DepthactError, match="exists and is not a model"):
            save_model(model, path)
        assert path.read_bytes() == content


def test_an_unsupported_version_is_named_in_the_error(tmp_path):
    def increase_version(arrays):
        card = json.loads(arrays["card"].tobytes()) | {"format_version": 99, "novelty": 1}
        arrays["card"] = np.frombuffer(json.dumps(card).encode(), np.uint8)

    with pytest.raises(DepthactError, match="format version 99"):
        load_model(write_modified_model(tmp_path / "new.npz", increase_version))


@pytest.mark.parametrize(
    "modify",
    [
        lambda arrays: arrays.pop("classifier.weights_"),
        lambda arrays: arrays.pop("card"),
        lambda arrays: arrays.update({"codebook0.weights_": np.ones(3, np.float32)}),
        lambda arrays: arrays.update({"classifier.classes_": np.array([{}], object)}),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, modify):
    with pytest.raises(DepthactError, match=r"bad\.npz"):
        load_model(write_modified_model(tmp_path / "bad.npz", modify))


@pytest.mark.parametrize("size", [0, 10, 100_000])
def test_a_truncated_model_is_refused(tmp_path, size):
    (tmp_path / "cut.npz").write_bytes(
        (BUNDLED_MODEL_DIRECTORY / "everyday.npz").read_bytes()[:size]
    )
    with pytest.raises(DepthactError, match="is truncated"):
        load_model(tmp_path / "cut.npz")
