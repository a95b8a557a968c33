"""The `depthact explain` command."""

from pathlib import Path
from typing import Annotated

import typer

from ... import app, models
from ...devices.options import SourceOptions
from .. import api, outputs
from . import options as o
from .console import print_json, print_message, print_table
from .source_options import add_file_options

_MAX_LISTED_LABELS = 5


@add_file_options
def explain(
    clip: Annotated[Path, typer.Argument(metavar="CLIP", help="A clip of one action.")],
    model: o.ModelName = o.DEFAULT_MODEL,
    output_path: Annotated[
        Path | None,
        typer.Option("--out", metavar="FILE", help="Write a figure as PNG, SVG or PDF."),
    ] = None,
    label: Annotated[
        str | None, typer.Option(help="Show the evidence for this label (default: the predicted).")
    ] = None,
    start: Annotated[
        float | None, typer.Option(min=0, help="Explain the clip from this many seconds.")
    ] = None,
    end: Annotated[
        float | None, typer.Option(min=0, help="Explain the clip up to this many seconds.")
    ] = None,
    is_dark: Annotated[bool, typer.Option("--dark", help="Draw on a dark background.")] = False,
    as_json: o.Json = False,
    *,
    options: SourceOptions,
) -> None:
    """Show why a clip gets its label: maps, scores, evidence and similar examples."""
    package = models.explanation
    if output_path is not None:
        package.figures.check_figure_suffix(output_path)
        outputs.output_paths.check_output_path(output_path, output_path.suffix.lower())
        outputs.output_paths.check_outside_source(output_path, clip)
        outputs.output_paths.prepare_output_path(output_path)
    loaded_model = api.load_model(model)
    example = api.Example(clip, start=start, end=end, options=options)
    reader = models.data.examples.ExampleReader()
    observations = reader.read_observations(example, loaded_model.card.recipe)
    explanation = package.explainer.Explanation(loaded_model, observations)
    analysis = package.evidence.OcclusionAnalysis(explanation)
    evidence = analysis.compute_evidence(explanation.label if label is None else label)
    library = app.library.explanations.open_model_library(Path(model))
    neighbours = [n for n, _ in app.library.explanations.find_nearest_clips(explanation, library)]
    if output_path is not None:
        if package.stages.list_stages(explanation)["history"].is_used:
            explanation.load_colour(example)
        package.figures.write_explanation_figure(
            output_path, explanation, evidence, neighbours, clip.name, is_dark=is_dark
        )
        print_message(f"The figure is {output_path}")
    if as_json:
        nearest_examples = [neighbour.get_fields() for neighbour in neighbours]
        fields = {"nearest_examples": nearest_examples, "evidence": evidence.get_fields()}
        print_json({"path": str(clip)} | explanation.get_fields() | fields)
    else:
        recipe = loaded_model.card.recipe
        rows = [
            ("Label", f"{explanation.label} ({explanation.confidence:.0%})"),
            ("Model", f"{recipe.name} with {recipe.classifier_name}"),
        ]
        for rank, index in enumerate(explanation.ranking[:_MAX_LISTED_LABELS]):
            text = f"{explanation.scores[index]:5.2f}  {loaded_model.labels[index]}"
            text += f" ({explanation.confidences[index]:.1%})"
            for name, residuals in explanation.residuals.items():
                text += f", {name} residual {residuals[index]:.2f}"
            rows.append(("" if rank else "Scores", text))
        for rank, neighbour in enumerate(neighbours):
            text = f"{neighbour.distance:5.2f}  {neighbour.label}  {neighbour.example or ''}"
            rows.append(("" if rank else "Nearest", text.rstrip()))
        peak_seconds = explanation.clip.get_seconds(int(evidence.values_by_tick.argmax()))
        rows.append(("Evidence", f"for {evidence.label}, strongest at {peak_seconds:.1f} s"))
        print_table([*rows, ("Masking", evidence.describe_masking_test())])
    if loaded_model.is_trained_on(clip):
        print_message("The model was trained on this file.")
