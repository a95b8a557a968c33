import pytest

from benchmarks.papers import PAGE_PATH, ROWS, DatasetBenchmark, RunConfig, format_cell, rewrite_row
from depthact.models.data.datasets import read_directory_examples
from depthact.models.evaluation.evaluator import evaluate_recipe
from depthact.models.recipes import get_recipe
from depthact.models.training.trainer import TrainingOptions


def test_rewrite_row_changes_only_its_own_line(tmp_path):
    page = tmp_path / "papers.md"
    page.write_bytes(PAGE_PATH.read_bytes())
    for row in ROWS:
        before = page.read_text(encoding="utf-8").splitlines()
        line = rewrite_row(page, row, [format_cell([1, 2, 6])] * len(row.runs))
        after = page.read_text(encoding="utf-8").splitlines()
        assert [new for old, new in zip(before, after, strict=True) if old != new] == [line]
        assert line.endswith("| 3.00 (1.0, 2.0, 6.0) |")
        assert line.count("|") == after[after.index(line) - 1].count("|")
        assert all(get_recipe(run.recipe, run.settings.split()) for run in row.runs)


def test_cached_features_match_separate_evaluations(data):
    clip_names = {
        f"a0{action}_s0{subject}_e01_sdepth"
        for action in (3, 4, 5, 6)
        for subject in (1, 2, 5, 6, 8)
    }
    benchmark = DatasetBenchmark(
        [
            example
            for example in read_directory_examples(data / "MSRAction3D")
            if example.path.stem in clip_names
        ]
    )
    accuracies = []
    for settings in ("classifier=svm", "classifier=crc", "textures=hu"):
        run = RunConfig("mhi-mmcrr", "MSRAction3D", "odd-subjects", "variants=0").with_settings(
            settings
        )
        recipe, options = (
            get_recipe(run.recipe, run.settings.split()),
            TrainingOptions(reader=benchmark.reader),
        )
        expected = evaluate_recipe(benchmark.examples, recipe, run.protocol, options).accuracy
        accuracies += benchmark.measure_accuracies(run, 3)
        assert accuracies[-1] == pytest.approx(100 * expected)
    assert len(accuracies) == 3
    assert len(set(accuracies)) > 1
