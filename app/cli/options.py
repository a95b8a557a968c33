"""Arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ... import app
from ...core.errors import DepthactError
from .. import api

if TYPE_CHECKING:
    from ...core.engine import Engine
    from ...models.model import Model

# Importing these from `core` and `models` would slow `--help` down. A test keeps them equal.
DEFAULT_MODEL, DEFAULT_RECIPE = "everyday", "motion"
MAX_PEOPLE = 6
RECIPES = (DEFAULT_RECIPE, "dmm-lbp", "mhi-mmcrr")
PROTOCOLS = (
    *("odd-subjects", "first-five", "leave-one-subject-out", "first-take"),
    *("as-test-one", "as-test-two", "as-cross-subject"),
)

SOURCE_HELP = "kinect, azure, realsense, sim, or the path of a recording, a clip or a directory."
MODEL_HELP = "A bundled model's name, or a model file."
JSON_HELP = "Print JSON, and nothing else, on standard output."
MAX_PEOPLE_OPTION = Option(
    min=1, max=MAX_PEOPLE, metavar="N", help="Recognise up to N people at once."
)

SourceName = Annotated[str, Argument(metavar="SOURCE", help=SOURCE_HELP)]
Data = Annotated[
    list[Path],
    Argument(
        metavar="DATA...",
        help="A library, a data set's directory, a directory with one subdirectory per label, or a "
        "CSV manifest with the columns path and label, and optionally subject, start and end.",
    ),
]
ModelName = Annotated[str, Option("--model", help=MODEL_HELP)]
RecipeName = Annotated[str, Option("--recipe", help=f"One of {', '.join(RECIPES)}.")]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Set a recipe parameter; `info RECIPE` lists them."),
]
SensitivityLevels = Annotated[
    list[str] | None,
    Option(
        metavar="[ACTION=]LEVEL",
        help="From 0 (fewest events) to 1 (most events), for all actions or for one (default 0.5).",
    ),
]
MaxPeople = Annotated[int, MAX_PEOPLE_OPTION]
Actions = Annotated[
    str | None,
    Option(metavar="A,B", help="Report only these actions, in this order (default: all)."),
]
Seed = Annotated[
    int, Option(min=0, max=2**32 - 1, help="The random seed for codebooks and augmentation.")
]
Json = Annotated[bool, Option("--json", help=JSON_HELP)]
Seconds = Annotated[
    float | None, Option(min=0, help="Stop after this many seconds on the source's clock.")
]


def parse_actions(text: str | None) -> list[str] | None:
    """Return the labels in `--actions`, or None if it was not given."""
    if text is None:
        return None
    if not (labels := app.installation.config.split_actions(text)):
        raise DepthactError("--actions is empty. List labels, such as --actions wave,clap.")
    return labels


def parse_sensitivity_levels(sensitivity_levels: list[str] | None) -> dict[str, float]:
    """Return the levels of `--sensitivity` by label. The general level has an empty key."""
    levels = {}
    for assignment in sensitivity_levels or ():
        label, _, level = assignment.rpartition("=")
        try:
            levels[label] = float(level)
        except ValueError:
            raise DepthactError(
                f"--sensitivity must be a number from 0 to 1, got {level!r}."
            ) from None
    return levels


def create_engine(
    model: "Model", sensitivity_levels: list[str] | None, max_people: int, actions: str | None
) -> "Engine":
    """Create an engine from the values of `--sensitivity`, `--max-people` and `--actions`."""
    levels = parse_sensitivity_levels(sensitivity_levels)
    sensitivity = api.Sensitivity(levels.pop("", api.Sensitivity.level), levels)
    return app.engine_setup.create_engine(
        model, sensitivity=sensitivity, max_people=max_people, actions=parse_actions(actions)
    )
