"""Event detection in untrimmed streams, from depth frames through the tracker to the engine.

python -m benchmarks.streams --models DIRECTORY [--seeds N] [--cache DIRECTORY] [--rows ROW...]

Each seed trains `everyday` without the test subjects and the unknown kinds of `benchmarks.splits`.
Test subjects are then composited into held-out real rooms, with simulated sensor noise. A figure is
the mean of the models, followed by each model's value, and by the first one's at sensitivity 0.25.
"""

import argparse
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

from depthact.core.progress import ignore_progress
from depthact.models.executor import map_parallel
from depthact.models.pretrained.everyday import train_everyday
from depthact.models.pretrained.specs import PRETRAINED_SPECS
from depthact.models.store import save_model

from ..scenes.office import DATA_DIRECTORY
from ..splits import load_training_data
from . import metrics
from .catalogue import Scene, SceneCatalogue
from .metrics import Metrics, Results
from .runner import PerformerResult, load_cached_model, run_scene
from .transfer import measure_chalearn, measure_cross_dataset

Row = tuple[Callable[[SceneCatalogue], list[Scene]], Callable[[Results], Metrics]]
Report = dict[str, dict[str, Any]]

SCENE_ROWS: dict[str, Row] = {
    # Rendered from motion capture.
    "msrc12": (SceneCatalogue.list_msrc12, metrics.measure_events),
    "kindergator": (SceneCatalogue.list_kindergator, metrics.measure_events),
    "other-gestures": (SceneCatalogue.list_other_gestures, metrics.measure_other_gestures),
    "daily": (SceneCatalogue.list_daily_activities, metrics.measure_false_events),
    "picking-up": (SceneCatalogue.list_picking_up, metrics.measure_picking_up),
    "whole-body": (SceneCatalogue.list_whole_body, metrics.measure_recognised),
    "poses": (SceneCatalogue.list_poses, metrics.measure_poses),
    "verified-poses": (SceneCatalogue.list_verified_poses, metrics.measure_poses),
    "unknown-rendered": (SceneCatalogue.list_unknown_rendered, metrics.measure_unknown_kinds),
    # Real depth clips.
    "unknown-real": (SceneCatalogue.list_unknown_real, metrics.measure_unknown_kinds),
    "rests": (SceneCatalogue.list_with_rests, metrics.measure_events),
    "no-rests": (SceneCatalogue.list_without_rests, metrics.measure_events),
    "repeated": (SceneCatalogue.list_repeated, metrics.measure_events),
    "drifting": (SceneCatalogue.list_drifting, metrics.measure_events),
    "turned": (SceneCatalogue.list_turned, metrics.measure_events),
    "stereo": (SceneCatalogue.list_stereo, metrics.measure_events),
    "box": (SceneCatalogue.list_box, metrics.measure_events),
    "dark-torso": (SceneCatalogue.list_dark_torso, metrics.measure_events),
    "three-people": (SceneCatalogue.list_three_people, metrics.measure_events),
    # Rendered from motion capture, and slow.
    "sets": (SceneCatalogue.list_exercise_sets, metrics.measure_sets),
    "idling": (SceneCatalogue.list_idling, metrics.measure_idling),
    # The simulator's scripted motions and rooms.
    "simulator": (SceneCatalogue.list_scripted_motions, metrics.measure_recognised),
    "visits": (SceneCatalogue.list_visits, metrics.measure_events),
    "quiet": (SceneCatalogue.list_quiet, metrics.measure_quiet),
}
TRANSFER_ROWS = {"chalearn": measure_chalearn, "across": measure_cross_dataset}


def train_missing_models(directory: Path, seed_count: int, scale: float | None) -> list[Path]:
    """Return the path of each seed's model. A file that exists is reused, whatever its scale."""
    directory.mkdir(parents=True, exist_ok=True)
    spec = PRETRAINED_SPECS["everyday"]
    settings = spec.everyday
    assert settings is not None
    paths = [directory / f"everyday-{seed}.npz" for seed in range(seed_count)]
    for seed, path in enumerate(paths):
        print(f"{'Reusing' if path.exists() else 'Training'} {path}", file=sys.stderr, flush=True)
        if not path.exists():
            model = train_everyday(
                *load_training_data(),
                settings.labels,
                spec.recipe,
                settings.calibration,
                scale=settings.scale if scale is None else scale,
                seed=seed,
                validate=False,
            )
            save_model(model, path)
    return paths


def summarise_runs(runs: Sequence[Metrics], strict: Metrics | None = None) -> Report:
    report = {}
    for key in runs[0]:
        values = [run[key] for run in runs]
        defined = [value for value in values if value is not None]
        report[key] = {"mean": fmean(defined) if defined else None, "models": values}
        if strict is not None:
            report[key]["strict"] = strict[key]
    return report


def print_report(name: str, report: Report) -> None:
    def format_value(value: float | None) -> str:
        return "-" if value is None else f"{round(value, 3):g}"

    for key, figure in report.items():
        details = ", ".join(map(format_value, figure["models"]))
        details += f"; strict {format_value(figure['strict'])}" if "strict" in figure else ""
        print(f"{name:16} {key:36} {format_value(figure['mean']):>8}   ({details})", flush=True)


def iter_scene_reports(
    options: argparse.Namespace, model_paths: Sequence[Path]
) -> Iterator[tuple[str, Report]]:
    scenes = {
        name: list_scenes(SceneCatalogue(options.split, name))[: options.max_scenes]
        for name, (list_scenes, _) in SCENE_ROWS.items()
        if name in options.rows
    }
    scene_results = map_parallel(
        run_scene,
        [scene for row_scenes in scenes.values() for scene in row_scenes],
        (model_paths, options.cache),
        "Running scenes",
        ignore_progress,
        use_processes=True,
    )
    # One mapping for each model, and one for the strict engine.
    engine_results: list[dict[str, list[PerformerResult]]] = [{} for _ in (*model_paths, None)]
    for name in filter(scenes.get, scenes):
        results = list(islice(scene_results, len(scenes[name])))
        for index, rows in enumerate(engine_results):
            rows[name] = [performer for result in results for performer in result.performers[index]]
        *runs, strict = (SCENE_ROWS[name][1](rows[name]) for rows in engine_results)
        tick_count = sum(result.tick_count for result in results)
        tracked_fraction = sum(result.tracked_tick_count for result in results) / tick_count
        tracking = summarise_runs([{"ticks": tick_count, "fraction tracked": tracked_fraction}])
        yield name, summarise_runs(runs, strict) | tracking
        if options.errors:
            format_errors = metrics.format_set_errors if name == "sets" else metrics.format_errors
            for line in format_errors([r for rows in engine_results[:-1] for r in rows[name]]):
                print(f"    {line}", flush=True)
    scene_results.close()
    if scenes:
        *runs, strict = map(metrics.measure_across_rows, engine_results)
        yield "pooled", summarise_runs(runs, strict)


def iter_transfer_reports(
    row_names: Sequence[str], model_paths: Sequence[Path]
) -> Iterator[tuple[str, Report]]:
    for name, measure_row in TRANSFER_ROWS.items():
        if name in row_names:
            runs = [measure_row(load_cached_model(path), i) for i, path in enumerate(model_paths)]
            yield name, summarise_runs(runs)


def parse_arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.streams", description=__doc__)
    add_option = parser.add_argument
    models = parser.add_mutually_exclusive_group(required=True)
    models.add_argument("--models", type=Path, metavar="DIRECTORY", help="for everyday-SEED.npz")
    models.add_argument("--model", type=Path, nargs="+", metavar="FILE", help="evaluate these")
    add_option("--seeds", type=int, choices=range(1, 11), default=3, metavar="N")
    add_option("--scale", type=float, help="a factor on the length of the training streams")
    add_option("--split", choices=("test", "development"), default="test")
    add_option("--rows", nargs="*", choices=[*SCENE_ROWS, *TRANSFER_ROWS], help="none: train only")
    add_option("--max-scenes", type=int, metavar="N", help="run only the first N scenes of a row")
    add_option("--cache", type=Path, metavar="DIRECTORY", help="for pickled tracking results")
    add_option("--errors", action="store_true", help="print each label's errors, over all models")
    add_option("--json", type=Path, metavar="FILE", help="write all figures to this file")
    options = parser.parse_args(arguments)
    if not DATA_DIRECTORY.is_dir():
        parser.error(f"{DATA_DIRECTORY} is missing; set DEPTHACT_DATA to the data directory")
    if options.rows is None:
        options.rows = [*SCENE_ROWS, *(TRANSFER_ROWS if options.split == "test" else ())]
    elif options.split != "test" and TRANSFER_ROWS.keys() & options.rows:
        parser.error(f"the rows {' and '.join(TRANSFER_ROWS)} have no development split")
    return options


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse_arguments(arguments)
    model_paths = options.model or train_missing_models(
        options.models, options.seeds, options.scale
    )
    if options.cache:
        options.cache.mkdir(parents=True, exist_ok=True)
    rows: dict[str, Report] = {}
    document = {"split": options.split, "models": [path.name for path in model_paths], "rows": rows}
    for reports in (
        iter_scene_reports(options, model_paths),
        iter_transfer_reports(options.rows, model_paths),
    ):
        for name, report in reports:
            rows[name] = report
            print_report(name, report)
            if options.json:  # after every row, so that an interrupted run keeps its figures
                options.json.write_text(json.dumps(document, indent=1), encoding="utf-8")


if __name__ == "__main__":
    main()
