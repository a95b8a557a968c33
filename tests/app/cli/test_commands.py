import shutil
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest

from depthact.app import metadata
from depthact.app.cli import options
from depthact.core.analysis import MAX_PEOPLE
from depthact.devices.options import SourceOptions
from depthact.models.evaluation.protocols import PROTOCOLS
from depthact.models.recipes import RECIPES
from depthact.models.store import DEFAULT_MODEL, load_model

SMALL_RECIPE = ("--set", "components=12", "--set", "variants=1")


def test_train_then_classify_and_info(run, labelled, tmp_path):
    model = tmp_path / "new directory" / "mine.npz"
    (trained,) = run("train", labelled, "--out", model, *SMALL_RECIPE, "--json")
    assert trained["labels"] == ["side-kick", "squat", "wave"]
    predictions = run("classify", labelled / "wave", "--model", model, "--json")
    assert [prediction["label"] for prediction in predictions] == ["wave", "wave"]
    assert run("info", model, "--json")[0]["parameters"]["codebook.components"] == 12
    assert "with subjects held out" in run("info", model)


def test_evaluate_tests_on_the_held_out_subject(run, labelled):
    (metrics,) = run("evaluate", labelled, "--protocol", "odd-subjects", *SMALL_RECIPE, "--json")
    assert (metrics["accuracy"], metrics["correct"], metrics["total"]) == (1, 3, 3)


def test_evaluate_scores_events_in_untrimmed_recordings(run, labelled, tmp_path):
    rows = [f"{path},{path.parts[-3]},0.4,2.6" for path in sorted(labelled.rglob("s1/*.npy"))]
    rows[0] = rows[0].replace(",side-kick,", ",jog,")
    (tmp_path / "spans.csv").write_text("\n".join(["path,label,start,end", *rows]))
    (metrics,) = run("evaluate", tmp_path / "spans.csv", "--model", "everyday", "--json")
    assert [metrics[key] for key in ("precision", "recall", "f1")] == pytest.approx([2 / 3] * 3)


def test_recognize_matches_the_simulator_ground_truth(run):
    (truth,) = run("info", "sim", "--seconds", 6, "--json")[0]["actions"]
    (event,) = run("recognize", "sim", "--seconds", 6, "--json")
    assert list(event) == [
        *("label", "confidence", "start", "end", "emitted"),
        *("person_id", "event_type", "repetition_count"),
    ]
    assert (event["label"], event["end"]) == (truth["label"], pytest.approx(truth["end"], abs=0.3))


def test_info_describes_real_clips_and_data_sets(run, data):
    (clip,) = run("info", data / "MSRAction3D/a01_s01_e01_sdepth.mat", "--json")
    assert (clip["width"], clip["height"], clip["fps"]) == (320, 240, 15)
    assert run("info", data / "MSRAction3D", "--json")[0]["clips"] == 567


def test_train_replaces_only_models(run, labelled, tmp_path):
    (tmp_path / "notes").write_text("keep me")
    assert "is not a model" in run("train", labelled, "--out", tmp_path / "notes", status=2)
    assert (tmp_path / "notes").read_text() == "keep me"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["classify", "missing.mat"], "missing.mat does not exist"),
        (["recognize", "sim", "--model", "nope"], "There is no model nope"),
        (["recognize", "sim", "--sensitivity", "2"], "from 0 to 1"),
        (["recognize", "sim", "--max-people", "7"], "--max-people"),
        (["recognize", "sim", "--actions", "wave,fly"], "no action 'fly'"),
        (["recognize", "sim", "--actions", " , "], "--actions is empty"),
        (["evaluate", "DATA", "--recipe", "nope"], "There is no recipe"),
        (["evaluate", "DATA", "--set", "gamma=-1"], "gamma cannot be"),
        (["evaluate", "DATA", "--set", "nope=1"], "classifier.gamma"),
        (["train", "DATA", "--out", "x", "--extend", "everyday", "--recipe", "dmm-lbp"], "keeps"),
        (["info", "x" * 300], "Check the path"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(run, labelled, arguments, cause):
    assert cause in run(*[labelled if word == "DATA" else word for word in arguments], status=2)


def test_help_imports_no_heavy_module():
    code = "from depthact.app.cli import main; main(['--help'])"
    command = [sys.executable, "-X", "importtime", "-c", code]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert {"typer", "numpy", "pydantic", "PyQt6"} & set(imported) == {"typer"}


def test_help_constants_match_their_definitions():
    assert (tuple(RECIPES), tuple(PROTOCOLS)) == (options.RECIPES, options.PROTOCOLS)
    assert (options.DEFAULT_MODEL, options.MAX_PEOPLE) == (DEFAULT_MODEL, MAX_PEOPLE)


def test_source_flags_map_to_source_options(run, monkeypatch):
    monkeypatch.setattr(metadata, "describe_input", lambda _, options, __: (asdict(options), []))
    flags = "--fps 12 --focal 300 --depth-unit 5 --mirrored --device 2 --depth-mode wfov-binned"
    expected = SourceOptions(12, 300, 5, True, 2, "wfov-binned")
    assert run("info", "sim", "--json", *flags.split()) == [asdict(expected)]
    assert run("info", "sim", "--json") == [asdict(SourceOptions())]


def test_actions_are_parsed_as_a_csv_row():
    assert options.parse_actions('wave, "stop, then go" ,clap,') == [
        "wave",
        "stop, then go",
        "clap",
    ]


def test_trained_model_has_no_names_and_has_silhouettes_only_on_request(run, kept):
    recording = shutil.copy(kept / "library/recordings/session.mkv", kept / "ann-lee-take.mkv")
    (kept / "spans.csv").write_text(
        f"path,label,subject,start,end\n{recording},kick,Ann Lee,2.7,4.9"
    )
    for flags, expected_previews in (((), []), (("--silhouettes",), ["kick"])):
        run("train", kept / "spans.csv", "--out", kept / "new.npz", "--set", "variants=1", *flags)
        assert list(load_model(kept / "new.npz").previews) == expected_previews
        with np.load(kept / "new.npz") as arrays:
            card = arrays["card"].tobytes().lower()
        assert b"kick" in card and b"ann lee" not in card and b"ann-lee" not in card


@pytest.mark.parametrize(
    ("command", "input_name"),
    [
        ("evaluate report/clips.csv --model model.npz --report report", "report/clips.csv"),
        ("train library --extend model.npz --out ./model.npz", "model.npz"),
    ],
)
def test_output_does_not_replace_an_input(run, kept, monkeypatch, command, input_name):
    monkeypatch.chdir(kept)
    run("evaluate", "library", "--model", "model.npz", "--report", "report")
    original = (kept / input_name).read_bytes()
    assert "may not replace an input" in run(*command.split(), status=2)
    assert (kept / input_name).read_bytes() == original
