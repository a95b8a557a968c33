import shutil
from dataclasses import replace

import numpy as np
import pytest

from depthact.app.library import bulk_edits
from depthact.app.library.annotation_editor import AnnotationEditor
from depthact.app.library.examples import clip_to_example
from depthact.app.library.explanations import find_nearest_clips, open_model_library
from depthact.app.library.library import Library
from depthact.app.library.runs import get_runs_directory, load_runs
from depthact.app.library.trainer import train_library
from depthact.app.library.training_report import get_classifier_name
from depthact.app.library.trash import empty_trash
from depthact.core.progress import ignore_progress
from depthact.models.data.examples import ExampleReader
from depthact.models.explanation.explainer import Explanation
from depthact.models.recipes import RECIPES
from depthact.models.store import load_model


@pytest.fixture
def library(kept):
    return Library(kept / "library")


def train_mmcrr(library):
    return train_library(library, "mhi-mmcrr", extend=False, progress=ignore_progress)


def test_runs_are_kept_until_their_recording_is_deleted(library):
    reports = [train_mmcrr(library) for _ in range(2)]
    runs = load_runs(library)
    assert [run.run_number for run in runs] == [2, 1]
    assert (
        runs[0].get_model_path(library).read_bytes()
        == reports[1].get_model_path(library).read_bytes()
    )
    empty_trash(library)
    assert len(load_runs(library)) == 2
    recordings = [replace(r, trashed=True) for r in library.contents.recordings.values()]
    library.apply_edit("Trash", lambda contents: contents.with_recordings(recordings))
    empty_trash(library)
    assert not list(get_runs_directory(library).iterdir())


def test_training_clip_is_its_own_nearest_example(library):
    model_path = train_mmcrr(library).get_model_path(library)
    model, clip = load_model(model_path), library.contents.accepted_clips[0]
    example = clip_to_example(library, library.contents, clip)
    explanation = Explanation(model, ExampleReader().read_observations(example, model.card.recipe))
    neighbour, nearest_clip = find_nearest_clips(explanation, open_model_library(model_path))[0]
    assert (nearest_clip, neighbour.example) == (clip, example)
    assert neighbour.distance < 0.01
    other_clips = [other for _, other in find_nearest_clips(explanation, library, clip)]
    assert set(other_clips) <= set(library.contents.accepted_clips) - {clip}
    shutil.rmtree(library.cache_directory)
    assert find_nearest_clips(explanation, library)[0][1] is None


def test_classifier_names_match_the_recipes():
    for name, recipe in RECIPES.items():
        assert get_classifier_name(name) == recipe.classifier_name


def test_note_is_saved_survives_relabelling_and_is_undone(library):
    clip = library.contents.accepted_clips[0]
    editor = AnnotationEditor(library, clip.file, np.arange(2))
    editor.set_note(clip.annotation, " left\n<b>hand ")
    assert library.contents.accepted_clips[0] == clip
    bulk_edits.relabel_clips(library, [clip], "salute")
    assert Library(library.directory).contents.accepted_clips[0].annotation.note == "left <b>hand"
    library.undo()
    library.undo()
    assert "note" not in (library.directory / "library.jsonl").read_text()
