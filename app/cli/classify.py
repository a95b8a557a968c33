"""The `depthact classify` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ... import devices, models
from ...core.errors import DepthactError
from ...devices.options import SourceOptions
from .. import api
from . import options as o
from .console import EXIT_BAD_INPUT, print_error, print_json, print_message, run_parallel_job
from .source_options import add_file_options

if TYPE_CHECKING:
    from ...models.data.examples import Example
    from ...models.model import Model

PredictionOrError = tuple[str, float] | DepthactError


@add_file_options
def classify(
    clips: Annotated[
        list[Path],
        typer.Argument(metavar="CLIP...", help="Clips of one action each, or directories of them."),
    ],
    model: o.ModelName = o.DEFAULT_MODEL,
    as_json: o.Json = False,
    *,
    options: SourceOptions,
) -> None:
    """Classify the action in each trimmed clip."""
    loaded_model = api.load_model(model)
    paths = [path for clip in clips for path in _expand_directory(clip)]
    examples = [api.Example(path, options=options) for path in paths]
    results: list[PredictionOrError] = []
    try:
        with run_parallel_job() as progress:
            for result in models.executor.map_parallel(
                _classify_example, examples, (loaded_model,), "Classifying clips", progress
            ):
                results.append(result)
    finally:  # after Ctrl-C, print the results so far
        for path, result in zip(paths, results, strict=False):
            _print_result(path, result, as_json)
    if any(isinstance(result, DepthactError) for result in results):
        raise typer.Exit(EXIT_BAD_INPUT)
    if training_clip_count := sum(map(loaded_model.is_trained_on, paths)):
        print_message(
            f"The model was trained on {training_clip_count} of these {len(paths)} files."
        )


def _expand_directory(path: Path) -> list[Path]:
    """Return the clips in a directory of clips, or else `path` itself."""
    return (path.is_dir() and devices.factory.find_clips(path)) or [path]


def _classify_example(example: "Example", model: "Model") -> PredictionOrError:
    try:
        reader = models.data.examples.ExampleReader()
        return model.predict_label(
            models.extractor.extract_vector(example, model.extractor, reader)
        )
    except DepthactError as error:
        return DepthactError(str(error))  # the original's traceback keeps the frames in memory


def _print_result(path: Path, result: PredictionOrError, as_json: bool) -> None:
    if isinstance(result, DepthactError):
        print_error(result)
        return
    label, confidence = result
    if as_json:
        print_json({"path": str(path), "label": label, "confidence": round(confidence, 4)})
    else:
        print(f"{path}  {label} ({confidence:.0%})")
