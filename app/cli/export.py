"""The `depthact export` command."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ... import devices
from ...core.errors import DepthactError
from ...devices.options import SourceOptions
from .. import api, outputs
from . import options as o
from .console import EXIT_BAD_INPUT, EXIT_SIGNAL_BASE, print_error, print_message, show_progress
from .source_monitor import monitor_source
from .source_options import add_source_options


@add_source_options
def export(
    source: o.SourceName,
    events: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write a row for each event.")
    ] = None,
    repetitions: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="Write each set's repetitions and their durations."),
    ] = None,
    confidences: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write a row for each analysed frame.")
    ] = None,
    video: Annotated[
        Path | None,
        typer.Option(metavar="FILE.mp4", help="Write a replay with maps and predictions."),
    ] = None,
    maps: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the maps of the whole interval as PNG files."),
    ] = None,
    grey: Annotated[
        bool, typer.Option("--grey", help="Write the maps in greyscale, at their original size.")
    ] = False,
    start: Annotated[float, typer.Option(min=0, help="Start at this time, in seconds.")] = 0.0,
    seconds: o.Seconds = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace existing files.")] = False,
    model: o.ModelName = o.DEFAULT_MODEL,
    sensitivity: o.SensitivityLevels = None,
    max_people: o.MaxPeople = 1,
    actions: o.Actions = None,
    *,
    options: SourceOptions,
) -> None:
    """Write events, repetitions or confidences as CSV, maps as PNG, or a replay as MP4."""
    targets = outputs.export.ExportTargets(events, confidences, video, maps, grey, repetitions)
    if not targets.list_files():
        raise DepthactError(
            "No output was requested. Give --events, --repetitions, --confidences, --video or "
            "--maps."
        )
    for path, _ in targets.list_files():
        outputs.output_paths.check_not_input(path, [Path(model)], "the model")
        if path.exists() and not overwrite:
            raise DepthactError(f"{path} exists. Choose another name, or add --overwrite.")
    loaded_model = api.load_model(model)
    engine = o.create_engine(loaded_model, sensitivity, max_people, actions)
    options = replace(options, colour=loaded_model.needs_colour or bool(video or maps))
    with (
        devices.factory.open_source(source, options) as opened_source,
        monitor_source(opened_source, seconds and start + seconds) as monitor,
        show_progress() as progress,
    ):
        result = outputs.export.export_source(
            opened_source,
            loaded_model,
            targets,
            start=start,
            seconds=seconds,
            engine=engine,
            progress=progress,
        )
    names = ", ".join(map(str, result.paths))
    summary = f"Wrote {names}. Actions recognised: {len(result.events)}."
    if not result.is_partial:
        print_message(summary)
        return
    message = f"The export is partial: it stopped at {result.end_seconds:.1f} s. {summary}"
    if not result.is_diverted:
        print_message(message)
        return
    print_error(f"{message} The existing files were not replaced.")
    signal_number = monitor.signal_number
    raise typer.Exit(EXIT_SIGNAL_BASE + signal_number if signal_number else EXIT_BAD_INPUT)
