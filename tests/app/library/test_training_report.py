import csv
import json

from depthact.app.library.schema import Annotation, ClipRef
from depthact.app.library.training_report import TrainingReport


def make_report(*rows, held_out="subjects"):
    """Each row is (subject, label, prediction)."""
    clips = [
        ClipRef(f"{index}.mkv", Annotation(0, 1000, label), subject)
        for index, (subject, label, _) in enumerate(rows)
    ]
    return TrainingReport(
        model="my-actions-dmm-lbp.npz",
        recipe="dmm-lbp",
        extended=False,
        held_out=held_out,
        clips=clips,
        predictions=[prediction for *_, prediction in rows],
    )


REPORT = make_report(
    ("Ann", "wave", "wave"),
    ("Bob", "wave", "wave"),
    ("Ann", "none", "wave"),
    ("Bob", "none", "none"),
    ("Ann", "bow", None),
)


def test_summary_matches_the_matrix_and_names_recipe_and_untested_actions():
    labels, cells = REPORT.compute_confusion()
    assert labels == ["wave", "bow", "none"]
    assert cells == {("wave", "wave"): 2, ("none", "wave"): 1, ("none", "none"): 1}
    summary = REPORT.format_summary()
    assert "Recipe: dmm-lbp with KELM. 3 of 4 clips correct (75.0%)." in summary
    assert "not trained on its subject" in summary
    assert "Not tested: 1 clip of “bow”." in summary


def test_export_includes_untested_clips_and_the_recipe(tmp_path):
    REPORT.export_csv(tmp_path)
    matrix, clips = (
        list(csv.reader((tmp_path / name).read_text("utf-8-sig").splitlines()))
        for name in ("confusion.csv", "clips.csv")
    )
    assert matrix[2] == ["bow", "0", "0", "0"]
    assert clips[-1] == ["4.mkv", "Ann", "0.0", "1.0", "bow", ""]
    assert "dmm-lbp" in (tmp_path / "summary.txt").read_text("utf-8")


def test_summary_claims_no_unseen_subject_if_a_clip_has_no_subject():
    summary = make_report(("Ann", "wave", "wave"), ("", "wave", "wave")).format_summary()
    assert "same person" in summary
    assert "not trained on its subject" not in summary


def test_stored_keys_are_those_of_the_released_format(library):
    REPORT.save(library)
    REPORT.get_model_path(library).touch()
    stored = json.loads((library.models_directory / "result.json").read_bytes())
    assert (stored["left_out"], stored["guesses"][-2:]) == ("subjects", ["none", None])
    assert stored["clips"][0]["mark"]["label"] == "wave"
    assert TrainingReport.load(library) == REPORT
