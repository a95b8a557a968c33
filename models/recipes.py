"""Recipes: which descriptor, encoder and classifier make a model, and their parameters."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, Self

import pydantic
from pydantic import Field, ValidationInfo, field_validator, model_validator

from ..core.clock import seconds_to_ticks
from ..core.errors import DepthactError
from ..core.features.descriptors import PatchDescriptor
from ..core.features.descriptors.lbp import LbpPatches
from ..core.features.descriptors.mhi import MhiDescriptor
from ..core.features.descriptors.motion_patches import MotionPatches
from ..core.settings import Settings, create_aliased_field
from ..core.tracking.result import Part
from .estimators.settings import ClassifierSettings, KelmSettings, MmcrrSettings


class CodebookSettings(Settings):
    """A Gaussian mixture over patches reduced to `dimensions`, with a vector for each phase."""

    components: int = Field(default=60, ge=1, le=512)
    dimensions: int = Field(default=24, ge=1, le=256)
    phases: int = Field(default=2, ge=1, le=4)
    min_variance: float = create_aliased_field("least_variance", default=3e-5, gt=0)


class Recipe(Settings):
    """`variants` is the number of augmented samples that are generated from each example."""

    name: str
    descriptor: MotionPatches | LbpPatches | MhiDescriptor = Field(discriminator="kind")
    codebook: CodebookSettings | None = None
    classifier: ClassifierSettings
    part: Part = "body"
    dmm: Literal["steady", "plain"] = "steady"
    window_seconds: float = Field(default=5.0, ge=1, le=60)
    variants: int = Field(default=0, ge=0, le=50)
    either_hand: bool = False

    @property
    def classifier_name(self) -> str:
        """The classifier's abbreviation, such as KELM."""
        return self.classifier.kind.upper()

    @property
    def window_ticks(self) -> int:
        return seconds_to_ticks(self.window_seconds)

    @field_validator("classifier")
    @classmethod
    def _copy_boundary(cls, classifier: Settings, info: ValidationInfo) -> Settings:
        descriptor = info.data.get("descriptor")
        if isinstance(classifier, MmcrrSettings) and isinstance(descriptor, MhiDescriptor):
            return classifier.model_copy(update={"boundary": descriptor.boundary})
        return classifier

    @model_validator(mode="after")
    def _check_codebook(self) -> Self:
        if isinstance(self.descriptor, PatchDescriptor) != (self.codebook is not None):
            raise ValueError("codebook must be set for a patch descriptor, and only for one")
        return self

    def apply_assignments(self, assignments: Sequence[str]) -> "Recipe":
        """Return a copy with each `name=value` applied in order. List values are comma-separated.

        `classifier=svm` also resets the classifier's parameters to that classifier's defaults.
        """
        recipe = self
        for assignment in assignments:
            recipe = recipe._apply_assignment(assignment)
        return recipe

    def _apply_assignment(self, assignment: str) -> "Recipe":
        tree = self.model_dump()
        name, equals, text = (part.strip() for part in assignment.partition("="))
        requested_name = name.replace("-", "_").lower()
        matches = [
            (path, branch, key)
            for path, branch, key in _iter_parameters(tree)
            if requested_name in (path.lower(), path.lower().rpartition(".")[2])
        ]
        if len(matches) != 1 or not equals:
            raise DepthactError(
                f"Cannot set {assignment!r}. Write NAME=VALUE, where the recipe {self.name} "
                f"has the names {', '.join(self.get_parameters())}."
            )
        path, branch, key = matches[0]
        text = text.lower()
        if key == "kind" and text != branch[key]:
            branch.clear()
        if isinstance(branch.get(key), tuple):
            branch[key] = [item.strip() for item in text.split(",") if item.strip()]
        else:
            branch[key] = text
        try:
            return Recipe.model_validate(tree)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            reason = first["msg"].removeprefix("Value error, ")
            if first["type"] == "union_tag_invalid":
                reason = f"Use one of {first['ctx']['expected_tags']}"
            raise DepthactError(f"{path} cannot be {text!r}. {reason}.") from None

    def describe_parameters(self) -> list[tuple[str, str]]:
        """Return each parameter's name and value, in the form that `apply_assignments` accepts."""
        return [
            (name, ",".join(map(str, value)) if isinstance(value, tuple) else str(value))
            for name, value in self.get_parameters().items()
        ]

    def get_parameters(self) -> dict[str, Any]:
        return {path: branch[key] for path, branch, key in _iter_parameters(self.model_dump())}


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe(
            name="motion",
            descriptor=MotionPatches(),
            codebook=CodebookSettings(components=128, dimensions=16),
            classifier=KelmSettings(signs=True),
            variants=7,
        ),
        Recipe(
            name="dmm-lbp",
            descriptor=LbpPatches(),
            codebook=CodebookSettings(components=60, dimensions=32, phases=3),
            classifier=KelmSettings(signs=True, deadband=0.8),
            variants=5,
        ),
        Recipe(
            name="mhi-mmcrr",
            descriptor=MhiDescriptor(),
            classifier=MmcrrSettings(),
            variants=5,
        ),
    )
}


def get_recipe(name: str, assignments: Sequence[str] = ()) -> Recipe:
    if name.lower() not in RECIPES:
        raise DepthactError(f"There is no recipe {name!r}. Use one of {', '.join(RECIPES)}.")
    return RECIPES[name.lower()].apply_assignments(assignments)


def _iter_parameters(
    tree: dict[str, Any], prefix: str = ""
) -> Iterator[tuple[str, dict[str, Any], str]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _iter_parameters(value, f"{prefix}{key}.")
        elif prefix + key == "classifier.kind":
            yield "classifier", tree, key
        elif value is not None and key not in ("name", "kind", "boundary"):
            yield prefix + key, tree, key
