"""A saved model holds no subject names, file names or unrequested silhouettes."""

import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from depthact.models.data.datasets import read_directory_examples
from depthact.models.provenance import compute_clip_id
from depthact.models.recipes import get_recipe
from depthact.models.store import load_model, save_model
from depthact.models.training.trainer import TrainingOptions, train_model


def read_archive(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(name.encode() + archive.read(name) for name in archive.namelist())


def test_a_saved_model_recognises_its_clips_without_naming_anyone(labelled, tmp_path):
    unused, *originals = read_directory_examples(labelled)[:3]
    examples = [
        replace(example, subject=name, path=shutil.copy(example.path, tmp_path / f"{name}.npy"))
        for example, name in zip(originals, ["Annabel", "Roberto"], strict=True)
    ]
    options = TrainingOptions(base=load_model(), validate=False)
    model = train_model(examples, get_recipe("motion", ["variants=0"]), options).model
    save_model(model, tmp_path / "model.npz")
    content, loaded = read_archive(tmp_path / "model.npz"), load_model(tmp_path / "model.npz")
    assert not [text for text in (b"Annabel", b"Roberto", b"preview") if text in content]
    assert dict(loaded.card.describe_fields())["Subjects"].endswith(", 2 anonymous")
    assert (model.card.has_anonymous_subjects, loaded.card.has_anonymous_subjects) == (False, True)
    assert all(loaded.is_trained_on(example.path) for example in originals)
    assert not loaded.is_trained_on(unused.path)


@pytest.mark.parametrize("silhouettes", [False, True])
def test_saving_a_released_model_removes_its_names(kept, silhouettes):
    names = ["Zoë".encode(), b"session.mkv"]
    assert all(name in read_archive(kept / "model.npz") for name in names)
    model = load_model(kept / "model.npz")
    assert model.is_trained_on(kept / "library/recordings/session.mkv")
    save_model(model, kept / "model.npz", silhouettes=silhouettes)
    assert not any(name in read_archive(kept / "model.npz") for name in names)
    loaded = load_model(kept / "model.npz")
    assert set(loaded.previews) == (set(model.labels) if silhouettes else set())
    assert len(loaded.card.clips) == len(model.card.clips)
    assert np.array_equal(loaded.classifier.weights_, model.classifier.weights_)


@pytest.mark.parametrize("size", [100, 200_000, 6_000_000])
def test_a_file_id_depends_on_content_and_not_on_name(tmp_path, size):
    content = bytearray(size)
    (tmp_path / "a.npy").write_bytes(content)
    (tmp_path / "b.npy").write_bytes(content)
    assert compute_clip_id(tmp_path / "a.npy") == compute_clip_id(tmp_path / "b.npy")
    changed_size = size // 100
    content[size // 2 : size // 2 + changed_size] = b"x" * changed_size
    (tmp_path / "b.npy").write_bytes(content)
    assert compute_clip_id(tmp_path / "a.npy") != compute_clip_id(tmp_path / "b.npy")


def test_an_image_directory_id_depends_on_its_frames(tmp_path):
    for name, content in [("a", b"1"), ("b", b"1"), ("c", b"2")]:
        (tmp_path / name).mkdir()
        for index in range(130):
            (tmp_path / name / f"{index}.png").write_bytes(content)
    a, b, c = (compute_clip_id(tmp_path / name) for name in "abc")
    assert a == b != c
