"""The `depthact train` command."""

from pathlib import Path
from typing import Annotated

import typer

from ... import app, models
from ...devices.options import SourceOptions
from .. import api, outputs
from . import options as o
from .console import print_json, print_table, run_parallel_job
from .source_options import add_file_options


@add_file_options
def train(
    data: o.Data,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model file to write.")],
    recipe: o.RecipeName = o.DEFAULT_RECIPE,
    assignments: o.Assignments = None,
    extend: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Also include this model's actions.")
    ] = None,
    sustained: Annotated[
        list[str] | None,
        typer.Option(metavar="ACTION", help="An action with no fixed duration, such as waving."),
    ] = None,
    poses: Annotated[
        list[str] | None,
        typer.Option("--pose", metavar="ACTION", help="An action that is a held pose."),
    ] = None,
    silhouettes: Annotated[
        bool,
        typer.Option(
            "--silhouettes",
            help="Store a participant's silhouette of each action, for presentation mode.",
        ),
    ] = False,
    seed: o.Seed = 0,
    as_json: o.Json = False,
    *,
    options: SourceOptions,
) -> None:
    """Train a model on labelled clips or recordings."""
    models.store.check_destination(out)
    outputs.output_paths.check_not_input(out, data, "the data")
    if extend:
        outputs.output_paths.check_not_input(out, [Path(extend)], "the model given to --extend")
    examples = app.training_inputs.read_training_inputs(data, options)
    with run_parallel_job() as progress:
        model = api.train(
            examples,
            recipe,
            settings=assignments or (),
            extend=extend,
            sustained=sustained or (),
            poses=poses or (),
            seed=seed,
            progress=progress,
        )
    api.save_model(model, out, silhouettes=silhouettes)
    if as_json:
        validation = model.card.model_dump()["validation"]
        print_json({"path": str(out), "labels": model.labels, "validation": validation})
    else:
        print_table([("Model", out), *model.card.describe_fields()])
