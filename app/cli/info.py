"""The `depthact info` command."""

from typing import Annotated

import typer

from ... import app
from ...devices.options import SourceOptions
from . import options as o
from .console import print_json, print_table
from .source_options import add_source_options


@add_source_options
def info(
    path: Annotated[
        str, typer.Argument(help="A source, labelled data, a model or a recipe's name.")
    ],
    seconds: Annotated[
        float | None,
        typer.Option(
            min=0, max=86_400, help="List ground-truth actions up to this time (90 s for sim)."
        ),
    ] = None,
    as_json: o.Json = False,
    *,
    options: SourceOptions,
) -> None:
    """Describe a recording, a data set, a model or a recipe."""
    fields, rows = app.metadata.describe_input(path, options, seconds)
    if as_json:
        print_json(fields)
    else:
        print_table(rows)
