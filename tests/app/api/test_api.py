import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import depthact
from depthact.app import api
from tests.app.simulated_clips import simulate_action_frames, two_people_file  # noqa: F401
from tests.devices.builders import write_recording

RELEASED_NAMES = """
KELM MMCRR Analysis Camera ClipFeatures DepthactError Evaluation Event Example FisherEncoder Frame
Model Recognizer Sensitivity Source SourceOptions bundled_models classify evaluate features
load_model maps open_source read_examples recognize save_model train
"""


def list_imported_modules(code):
    code += "; import sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_documented_examples_run(tmp_path, monkeypatch, capsys):
    for action in ("wave", "squat"):
        (tmp_path / "takes" / action).mkdir(parents=True)
        for seed in (1, 2, 3):
            frames = simulate_action_frames(action, seed)
            write_recording(tmp_path / f"takes/{action}/{seed}.mkv", frames, colour=False)
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[3] / "docs/python.md").read_text(encoding="utf-8")
    scope = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, scope)
    assert capsys.readouterr().out.startswith("wave ")
    events = scope["events"] + scope["pushed_events"]
    assert [event.label for event in events] == ["wave", "squat"]
    assert scope["label"] == "wave" and scope["maps"]["front"].any()
    assert (scope["result"].accuracy, len(scope["result"].predictions)) == (1, 2)
    assert list(scope["predicted"]) == [example.label for example in scope["test_examples"]]
    np.testing.assert_allclose(scope["process_vectors"], scope["vectors"], atol=1e-5)


def test_both_import_paths_export_the_released_names():
    scope = {}
    exec("from depthact.app.api import *", scope)
    assert set(RELEASED_NAMES.split()) <= set(depthact.__all__)
    for name in depthact.__all__:
        assert scope[name] is getattr(api, name) is getattr(depthact, name)


def test_import_is_lazy():
    assert not {"numpy", "pydantic", "numba"} & list_imported_modules("import depthact")


def test_api_and_export_do_not_import_qt():
    modules = list_imported_modules("from depthact import *; import depthact.app.outputs.export")
    assert "sklearn" in modules and "PyQt6" not in modules


def test_recognize_accepts_max_people_and_actions(two_people_file):  # noqa: F811
    def list_labels(**options):
        return sorted(event.label for event in depthact.recognize(two_people_file, **options))

    assert list_labels() == ["wave"]
    assert list_labels(max_people=2) == ["squat", "squat", "wave"]
    assert list_labels(max_people=2, actions="Squat") == ["squat", "squat"]


@pytest.mark.parametrize(
    ("clips", "message"),
    [
        ([], "no clips"),
        ([np.zeros((48, 64), np.uint16)], "numpy.save"),
        (["absent.mkv"], "absent"),
        ([api.Example("a.mkv", start=2, end=1)], "end after the start"),
    ],
)
def test_invalid_clips_raise(clips, message):
    with pytest.raises(api.DepthactError, match=message):
        api.features(clips)


def test_read_examples_normalises_labels_and_subjects(kept):
    path = kept / "library/recordings/session.mkv"
    examples = api.read_examples([api.Example(path, 0, 1), api.Example(path, "None", 2)])
    assert [(e.label, e.subject) for e in examples] == [("0", "1"), ("none", "2")]


@pytest.mark.parametrize("function", [api.train, api.evaluate, api.open_source])
def test_array_argument_raises(function):
    with pytest.raises(api.DepthactError, match="not ndarray"):
        function(np.zeros((3, 48, 64), np.uint16))


def test_extend_matches_labels_regardless_of_hyphens_and_case(kept):
    kick = api.Example(kept / "library/recordings/session.mkv", "Side-Kick", start=2.7, end=4.9)
    model = api.train(kick, extend=kept / "model.npz", sustained="side-kick")
    assert model.labels == ("wave", "side kick")
    assert api.evaluate(kick, model=model).accuracy == 1


def test_save_model_does_not_replace_a_recording(kept):
    path = kept / "library/recordings/session.mkv"
    original = path.read_bytes()
    with pytest.raises(api.DepthactError, match="is not a model"):
        api.save_model(api.load_model(kept / "model.npz"), path)
    assert path.read_bytes() == original
