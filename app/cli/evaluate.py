"""The `depthact evaluate` command."""

from pathlib import Path
from typing import Annotated

import typer

from ... import app, models
from ...devices.options import SourceOptions
from .. import api, outputs
from . import options as o
from .console import print_json, print_message, print_table, run_parallel_job
from .source_options import add_file_options


@add_file_options
def evaluate(
    data: o.Data,
    recipe: o.RecipeName = o.DEFAULT_RECIPE,
    assignments: o.Assignments = None,
    protocol: Annotated[
        str | None,
        typer.Option(help=f"One of {', '.join(o.PROTOCOLS)} (default: selected from the data)."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(help="Test this model without training: a bundled model's name, or a file."),
    ] = None,
    seed: o.Seed = 0,
    report: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write an HTML report and CSV files to this directory."),
    ] = None,
    as_json: o.Json = False,
    *,
    options: SourceOptions,
) -> None:
    """Train on one part of the data and test on the rest, or test a model."""
    if report is not None:
        for path in models.evaluation.report.list_report_paths(report):
            outputs.output_paths.check_not_input(path, data, "the data")
        models.evaluation.report.check_report_directory(report)
    examples = app.training_inputs.read_training_inputs(data, options)
    with run_parallel_job() as progress:
        evaluation = api.evaluate(
            examples,
            recipe,
            settings=assignments or (),
            protocol=protocol,
            model=model,
            seed=seed,
            calibrated=report is not None,
            progress=progress,
        )
    if as_json:
        print_json(evaluation.get_metrics())
    else:
        print_table(evaluation.describe_metrics())
    for note in evaluation.notes:
        print_message(note)
    if report is not None:
        print_message(f"The report is {models.evaluation.report.write_report(evaluation, report)}")
