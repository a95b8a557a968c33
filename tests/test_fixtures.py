"""Every version must open the files that version 0.1 wrote. Never regenerate tests/fixtures.

The recording is the simulator's seed 3 at 160x120 and 15 fps, in steps of 20 mm and without the far
wall. The model is `depthact train library --set variants=1 --set components=12`.
"""

import hashlib

import pytest

from depthact.app import api
from depthact.app.library import bulk_edits
from depthact.app.library.library import Library
from depthact.app.library.schema import Annotation

RECORDING = "library/recordings/session.mkv"


def test_released_recording_is_read_exactly(kept):
    with api.open_source(kept / RECORDING) as source:
        frames = list(source.frames())
    assert (source.camera, source.fps) == (api.Camera.pinhole(160, 120), 15)
    assert [frame.time_ms for frame in frames] == [round(i * 1000 / 15) for i in range(77)]
    depth = b"".join(frame.depth_mm.tobytes() for frame in frames)
    assert hashlib.sha256(depth).hexdigest().startswith("63086f87bdc6a3a3")
    assert frames[0].colour.shape == (120, 160, 3)


def test_released_library_keeps_all_fields_after_an_edit(kept):
    bulk_edits.add_actions(Library(kept / "library"), ["clap"])
    contents = Library(kept / "library").contents
    recording = contents.get_recording("session.mkv")
    assert contents.actions == ["wave", "side kick", "clap"]
    assert (recording.subject, recording.last_ms) == ("Zoë", 5067)
    assert recording.annotations == (
        Annotation(0, 400, "", suggested=True),
        Annotation(0, 1000, "none", trashed=True),
        Annotation(200, 2133, "wave"),
        Annotation(2733, 4867, "side kick"),
    )


def test_released_model_loads_and_recognises(kept):
    model = api.load_model(kept / "model.npz")
    assert model.labels == ("wave", "side kick")
    assert set(model.previews) == set(model.labels)
    assert model.card.people == ("Zoë",)
    events = list(api.recognize(kept / RECORDING, model))
    assert [event.label for event in events] == ["wave", "side kick"]
    assert [event.end for event in events] == pytest.approx([1.9, 4.5], abs=0.4)
    predictions = api.evaluate(kept / "library", model=model).predictions
    assert [(p.correct, p.confidence > 0.9) for p in predictions] == [(True, True)] * 2
