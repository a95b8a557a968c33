"""Reading labelled data, training and evaluation."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from ...core.errors import DepthactError
from ...core.progress import ProgressCallback, ignore_progress
from ...devices.options import SourceOptions
from ...models.data.datasets import exclude_faulty_clips
from ...models.data.examples import Example
from ...models.evaluation.evaluator import Evaluation, evaluate_model, evaluate_recipe
from ...models.evaluation.protocols import select_default_protocol, split_examples
from ...models.model import Model
from ...models.training.trainer import TrainingOptions, train_model
from ..training_inputs import read_training_inputs
from ..training_setup import (
    prepare_training,
    select_default_base_model,
    select_examples_for_part,
    select_recipe,
)
from .arguments import ClipLike, ModelOrName, resolve_model, to_examples, to_string_list


def read_examples(data: ClipLike | Iterable[ClipLike], **options: Any) -> list[Example]:
    """Return the examples in libraries, data sets, directories of labels and CSV manifests."""
    items = [data] if isinstance(data, ClipLike) else list(data)
    paths: list[Path] = []
    examples: list[Example] = []
    for item, example in zip(items, to_examples(items), strict=True):
        if not isinstance(item, Example):
            paths.append(example.path)
        elif example.label:
            examples.append(example)
        else:
            raise DepthactError(f"{example} has no label. Give every Example a label.")
    return to_examples(read_training_inputs(paths, SourceOptions(**options)) + examples)


def train(
    data: ClipLike | Iterable[ClipLike],
    recipe: str = "motion",
    *,
    settings: Sequence[str] = (),
    extend: ModelOrName | None = None,
    sustained: Collection[str] = (),
    poses: Collection[str] = (),
    seed: int = 0,
    progress: ProgressCallback = ignore_progress,
) -> Model:
    """Train a model as `depthact train` does. With `extend`, it also has that model's actions."""
    setup = prepare_training(
        exclude_faulty_clips(read_examples(data)),
        recipe,
        TrainingOptions(
            seed,
            sustained=to_string_list(sustained),
            poses=to_string_list(poses),
            progress=progress,
        ),
        settings=to_string_list(settings),
        extended_model=resolve_model(extend) if extend else None,
    )
    return train_model(setup.examples, setup.recipe, setup.options).model


def evaluate(
    data: ClipLike | Iterable[ClipLike],
    recipe: str = "motion",
    *,
    settings: Sequence[str] = (),
    protocol: str | None = None,
    model: ModelOrName | None = None,
    seed: int = 0,
    calibrated: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> Evaluation:
    """Train and test as `depthact evaluate` does. With `model`, test that model without training.

    Confidences are calibrated only if `calibrated` is true, because calibration takes longer.
    """
    examples = read_examples(data)
    if model is None:
        selected_recipe = select_recipe(examples, recipe, to_string_list(settings))
        examples = select_examples_for_part(examples, selected_recipe.part)
        has_spans = any(example.is_span for example in examples)
        base_model = select_default_base_model(examples, selected_recipe) if has_spans else None
        poses = {example.label for example in examples if example.is_pose}
        options = TrainingOptions(seed, poses=poses, base=base_model, progress=progress)
        protocol = protocol or select_default_protocol(examples)
        return evaluate_recipe(examples, selected_recipe, protocol, options, calibrated=calibrated)
    if protocol is None:
        test_examples = exclude_faulty_clips(examples)
    else:
        splits = split_examples(examples, protocol)
        test_examples = list(dict.fromkeys(e for split in splits for e in split.testing))
    return evaluate_model(resolve_model(model), test_examples, progress)
