"""Choosing the recipe, base model and options of a training run.

The Python API, the command line and the library's trainer all train through this module.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from ..core.errors import DepthactError
from ..core.tracking.result import Part
from ..devices.files.datasets.catalogue import identify_dataset_clip
from ..models.data.datasets import DATASET_CREDITS, is_hand_dataset
from ..models.data.examples import Example
from ..models.data.labels import match_known_name
from ..models.model import Model
from ..models.recipes import Recipe, get_recipe
from ..models.store import DEFAULT_MODEL, load_model
from ..models.training.trainer import TrainingOptions, has_same_features


@dataclass(frozen=True)
class TrainingSetup:
    """The arguments of `train_model`. Labels have the spelling of the extended model, if any."""

    examples: list[Example]
    recipe: Recipe
    options: TrainingOptions


def prepare_training(
    examples: Sequence[Example],
    recipe_name: str,
    options: TrainingOptions,
    *,
    settings: Sequence[str] = (),
    extended_model: Model | None = None,
) -> TrainingSetup:
    """Select the recipe and the base model, and complete `options` with them.

    `settings` are `NAME=VALUE` changes to the recipe. With `extended_model`, the new model also
    has that model's actions, and uses its recipe. Examples that are marked as poses are added to
    `options.poses`.
    """
    recipe = select_recipe(examples, recipe_name, settings)
    base_labels: Collection[str] = ()
    if extended_model is not None:
        recipe = _select_extended_recipe(recipe, extended_model).apply_assignments(settings)
        base_labels = extended_model.labels
    examples = select_examples_for_part(examples, recipe.part)
    base_model = extended_model or select_default_base_model(examples, recipe)
    labels = {example.label for example in examples}

    def resolve_labels(names: Iterable[str], kind: str) -> list[str]:
        own_labels = [match_known_name(name, labels) for name in names]
        if unknown_labels := set(own_labels) - labels:
            raise DepthactError(
                f"{min(unknown_labels)!r} cannot be {kind}: the data has no such action."
            )
        return [match_known_name(label, base_labels) for label in dict.fromkeys(own_labels)]

    marked_poses = [example.label for example in examples if example.is_pose]
    options = replace(
        options,
        sustained=resolve_labels(options.sustained, "sustained"),
        poses=resolve_labels([*options.poses, *marked_poses], "a held pose"),
        base=base_model,
        extend=extended_model is not None,
    )
    examples = [replace(e, label=match_known_name(e.label, base_labels)) for e in examples]
    return TrainingSetup(examples, recipe, options)


def select_recipe(examples: Sequence[Example], name: str, settings: Sequence[str] = ()) -> Recipe:
    """Return the recipe `name` with `settings` applied. For hand data, it tracks the hand."""
    is_hand = is_hand_dataset(examples) or all(example.part == "hand" for example in examples)
    return get_recipe(name, [*["part=hand"] * is_hand, *settings])


def select_examples_for_part(examples: Sequence[Example], part: Part) -> list[Example]:
    """Exclude the takes that were recorded for the other part, if any was recorded for `part`."""
    if any(example.part == part for example in examples):
        return [example for example in examples if example.part in (None, part)]
    return list(examples)


def _select_extended_recipe(requested: Recipe, extended_model: Model) -> Recipe:
    recipe = extended_model.card.recipe
    if requested.name not in ("motion", recipe.name):
        raise DepthactError(
            f"An extended model keeps its recipe, {recipe.name}. Omit either "
            f"--recipe {requested.name} or --extend."
        )
    if requested.part == "hand" and recipe.part == "body":
        raise DepthactError(
            "The model to extend tracks the body, so hand gestures cannot be added to it. Train a "
            "model of only your own actions."
        )
    return recipe


def select_default_base_model(examples: Sequence[Example], recipe: Recipe) -> Model | None:
    """Return the bundled model, if its codebook and negative examples can be used with `recipe`.

    The number of examples is irrelevant: more examples of actions do not replace negative examples.
    """
    base_model = load_model(DEFAULT_MODEL)
    entries = (identify_dataset_clip(example.path) for example in examples)
    credits = {DATASET_CREDITS[entry.dataset] for entry in entries if entry}
    # A base model trained on the same data set would leak test subjects into the new model.
    if credits.isdisjoint(base_model.card.credits) and has_same_features(
        recipe, base_model.card.recipe
    ):
        return base_model
    return None
