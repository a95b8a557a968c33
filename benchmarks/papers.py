"""Compares our accuracy with the published figures.

python -m benchmarks.papers [--seeds N] [ROW...]

Each finished row replaces its line in docs/papers.md. A ROW is a name from the first column of
those tables, or a pattern such as 'motion-*'.
"""

import argparse
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path
from statistics import fmean

from benchmarks.scenes.office import DATA_DIRECTORY
from depthact.app.training_setup import select_recipe
from depthact.core.features.descriptors import Vector
from depthact.core.progress import ignore_progress
from depthact.devices.files.datasets.colour_video import find_colour_video
from depthact.models.data.datasets import read_directory_examples
from depthact.models.data.examples import Example, ExampleReader
from depthact.models.evaluation.evaluator import ClipPrediction, Evaluation, train_splits
from depthact.models.evaluation.protocols import Split, split_examples
from depthact.models.executor import map_parallel
from depthact.models.model import Model
from depthact.models.training.example_features import ExampleFeatures
from depthact.models.training.trainer import TrainingOptions

PAGE_PATH = Path(__file__).parents[1] / "docs/papers.md"
_MAX_CACHED_SPLITS = 3


@dataclass(frozen=True)
class RunConfig:
    """One table cell. `settings` are as for `--set`; `frame_step` subsamples the test clips."""

    recipe: str
    dataset: str
    protocol: str
    settings: str = ""
    frame_step: int = 1
    only_with_colour: bool = False

    def with_settings(self, settings: str) -> "RunConfig":
        return replace(self, settings=f"{self.settings} {settings}")


@dataclass(frozen=True)
class Row:
    name: str
    text_cells: Sequence[str]
    runs: Sequence[RunConfig]


def _build_rows() -> list[Row]:
    lbp = RunConfig("dmm-lbp", "MSRAction3D", "odd-subjects")
    gesture = RunConfig("dmm-lbp", "MSRGesture3D", "leave-one-subject-out")
    motion, mhi = (
        replace(lbp, recipe="motion"),
        RunConfig("mhi-mmcrr", "MSRAction3D", "as-cross-subject"),
    )
    single_run_rows = {
        "lbp-action": ("MSRAction3D, odd subjects train", "95.97", lbp),
        "lbp-gesture": ("MSRGesture3D, leave one subject out", "98.19", gesture),
        "mhi-one": ("MSRAction3D AS1-AS3, test one", "95", replace(mhi, protocol="as-test-one")),
        "mhi-two": ("MSRAction3D AS1-AS3, test two", "99", replace(mhi, protocol="as-test-two")),
        "mhi-cross": ("MSRAction3D AS1-AS3, cross-subject", "90", mhi),
        "motion-action": ("MSRAction3D, odd subjects train", "95.97", motion),
        "motion-five": (
            "MSRAction3D, subjects 1-5 train",
            "97.52",
            replace(motion, protocol="first-five"),
        ),
        "motion-gesture": (
            "MSRGesture3D, leave one subject out",
            "98.19",
            replace(gesture, recipe="motion"),
        ),
        "motion-utd": (
            "Part of UTD-MHAD, odd subjects train",
            "not comparable",
            replace(motion, dataset="UTD-MHAD"),
        ),
        "levels-1": ("The whole action", "89.95", lbp.with_settings("variants=0 lengths=")),
        "levels-2": ("With segments of 7", "93.34", lbp.with_settings("variants=0 lengths=7")),
        "levels-3": (
            "With segments of 7 and 14",
            "95.97",
            lbp.with_settings("variants=0 lengths=7,14"),
        ),
        "levels-4": ("With segments of 3, 7 and 14", "", lbp.with_settings("variants=0")),
        "lbp-half-rate": ("Test clips at half the frame rate", "93.27", replace(lbp, frame_step=2)),
        "lbp-nearest": (
            "The settings nearest the paper's",
            "95.97",
            lbp.with_settings(
                "dmm=plain lengths=7,14 blur=0 radius=1 stride=5 side=4 blocks=1 phases=1 "
                "signs=false gamma=0.095 variants=0"
            ),
        ),
    }
    rows = [Row(name, text_cells, [run]) for name, (*text_cells, run) in single_run_rows.items()]
    base_settings = "variants=0 profiles=false"
    utd = RunConfig("mhi-mmcrr", "UTD-MHAD", "leave-one-subject-out", only_with_colour=True)
    chalearn = RunConfig("mhi-mmcrr", "ChaLearn", "first-take")
    for textures in ("hu", "gabor", "ahb", "gist", "ahb,gist"):
        runs = [
            run.with_settings(f"{base_settings} textures={textures} classifier={classifier}")
            for run in (mhi, chalearn.with_settings("images=dmhi,rdmhi"))
            for classifier in ("svm", "crc", "mmcrr")
        ]
        rows.append(Row(f"texture-{textures.replace(',', '-')}", [], runs))
    gist = f"{base_settings} textures=gist classifier=crc"
    for name, text, settings in (
        ("rmhi", "Gist of RMHI, CRC", f"{gist} images=rmhi"),
        ("rdmhi", "Gist of RDMHI, CRC", f"{gist} images=rdmhi"),
        ("dmhi", "Gist of DMHI, CRC", gist),
        ("depth", "The recipe, on depth", ""),
        ("both", "The recipe, on depth and colour", "images=dmhi,rdmhi"),
    ):
        rows.append(
            Row(f"image-{name}", [text], [run.with_settings(settings) for run in (utd, chalearn)])
        )
    return rows


ROWS = _build_rows()


@dataclass
class DatasetBenchmark:
    """One data set, with the frame, feature and model caches that its runs share."""

    examples: list[Example]
    reader: ExampleReader = field(default_factory=lambda: ExampleReader(use_cache=True))
    feature_cache: dict[object, ExampleFeatures] = field(default_factory=dict)
    models: dict[object, list[tuple[Split, Model]]] = field(default_factory=dict)
    vectors: dict[object, Vector] = field(default_factory=dict)

    def measure_accuracies(self, run: RunConfig, seed_count: int) -> list[float]:
        """Return the percentage accuracy for each seed, or once if the run is deterministic."""
        examples = [
            example
            for example in self.examples
            if not run.only_with_colour or find_colour_video(example.path)
        ]
        recipe = select_recipe(examples, run.recipe, run.settings.split())
        accuracies = []
        for seed in range(seed_count if recipe.codebook or recipe.variants else 1):
            evaluation = Evaluation(recipe)
            options = TrainingOptions(
                seed,
                live=False,
                validate=False,
                feature_cache=self.feature_cache,
                reader=self.reader,
            )
            splits = split_examples(examples, run.protocol)
            key = recipe, seed, run.protocol, run.only_with_colour
            trained = self.models.get(key) or train_splits(splits, recipe, options)
            if len(splits) <= _MAX_CACHED_SPLITS:
                trained = self.models[key] = list(trained)
            for split, model in trained:
                labels = map_parallel(
                    self._predict_label,
                    split.testing,
                    (model, run.frame_step),
                    "Testing",
                    ignore_progress,
                )
                pairs = zip(split.testing, labels, strict=True)
                evaluation.predictions += [
                    ClipPrediction(example, label, 0, split.group) for example, label in pairs
                ]
            accuracies.append(100 * evaluation.accuracy)
        return accuracies

    def _predict_label(self, example: Example, model: Model, frame_step: int) -> str:
        recipe = model.card.recipe
        key = example, frame_step, recipe.descriptor, recipe.dmm
        if recipe.codebook or (vector := self.vectors.get(key)) is None:
            observations = self.reader.read_observations(example, recipe)[::frame_step]
            vector = model.extractor.describe_clip(observations)
            if not recipe.codebook:
                self.vectors[key] = vector
        return model.predict_label(vector)[0]


def format_cell(accuracies: Sequence[float]) -> str:
    if len(accuracies) == 1:
        return f"{accuracies[0]:.1f}"
    return f"{fmean(accuracies):.2f} ({', '.join(f'{value:.1f}' for value in accuracies)})"


def rewrite_row(page: Path, row: Row, cells: Sequence[str]) -> str:
    """Replace the line of `row` in the file `page`, and return the new line."""
    line = f"| {' | '.join([f'`{row.name}`', *row.text_cells, *cells])} |"
    line_pattern = rf"(?m)^\| `{row.name}` \|.*$"
    text, count = re.subn(line_pattern, lambda _: line, page.read_text(encoding="utf-8"))
    if count != 1:
        raise SystemExit(f"{page} has {count} lines for this row; expected 1:\n{line}")
    page.write_text(text, encoding="utf-8")
    return line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=["*"], metavar="ROW")
    parser.add_argument("--seeds", type=int, choices=range(1, 11), default=3, metavar="N")
    parser.add_argument("--page", type=Path, default=PAGE_PATH, help="the page to update")
    options = parser.parse_args()
    for pattern in options.rows:
        if not any(fnmatch(row.name, pattern) for row in ROWS):
            parser.error(f"no row matches {pattern!r}; use {', '.join(row.name for row in ROWS)}")
    if not DATA_DIRECTORY.is_dir():
        parser.error(f"{DATA_DIRECTORY} is missing; set DEPTHACT_DATA to the data directory")
    rows = [row for row in ROWS if any(fnmatch(row.name, pattern) for pattern in options.rows)]
    cells: dict[RunConfig, str] = {}
    # One data set at a time, so that each is read once and only one is in memory.
    for dataset in sorted({run.dataset for row in rows for run in row.runs}):
        benchmark = DatasetBenchmark(read_directory_examples(DATA_DIRECTORY / dataset))
        for row in rows:
            runs = [run for run in row.runs if run.dataset == dataset]
            cells |= {
                run: format_cell(benchmark.measure_accuracies(run, options.seeds)) for run in runs
            }
            if runs and all(run in cells for run in row.runs):
                print(rewrite_row(options.page, row, [cells[run] for run in row.runs]), flush=True)


if __name__ == "__main__":
    main()
