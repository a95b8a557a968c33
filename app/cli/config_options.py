"""The options that a config file can also set, which a command receives as one `Config`."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ... import app
from ...core.errors import DepthactError
from ...devices.options import SourceOptions
from . import options as o
from .source_options import SOURCE_FLAGS, Command, set_parameters

Flag = bool | None

# Each option's default is None, which leaves the config file's value in effect.
_OPTIONS: dict[str, Any] = {
    "source": Annotated[str | None, Argument(metavar="[SOURCE]", help=o.SOURCE_HELP)],
    "config": Annotated[
        Path | None,
        Option(metavar="FILE.toml", help="Read the setup from this file. Options override it."),
    ],
    "model": Annotated[str | None, Option(help=o.MODEL_HELP)],
    "actions": o.Actions,
    "sensitivity": o.SensitivityLevels,
    "max_people": Annotated[int | None, o.MAX_PEOPLE_OPTION],
    "zone": Annotated[
        list[str] | None,
        Option(
            metavar="KEY=METRES,...",
            help="Recognise only the people within near_m, far_m, left_m and right_m.",
        ),
    ],
    "osc": Annotated[
        list[str] | None,
        Option(metavar="HOST:PORT", help="Send OSC to this receiver. Repeat it for several."),
    ],
    "log": Annotated[
        str | None, Option(metavar="FILE", help="Append events and faults to a rotating log.")
    ],
    "wait_for_camera": Annotated[
        Flag, Option(help="Keep trying a camera that is not ready (the default with --config).")
    ],
}
_COMMAND_OPTIONS: dict[str, Any] = {
    "present": Annotated[Flag, Option(help="Start in full-screen presentation mode.")],
    "seconds": o.Seconds,
    "realtime": Annotated[Flag, Option(help="Play a file or sim at its own frame rate.")],
    "json": Annotated[Flag, Option(help=o.JSON_HELP)],
}


def add_config_options(*command_keys: str) -> Callable[[Command], Command]:
    """Decorate a command that takes a `Config` and its path. `command_keys` adds options."""
    annotations = _OPTIONS | {key: _COMMAND_OPTIONS[key] for key in command_keys}
    for field_name, (flag, help_text) in SOURCE_FLAGS.items():
        value_type = signature(SourceOptions).parameters[field_name].annotation | None
        key = flag.removeprefix("--").replace("-", "_")
        annotations[key] = Annotated[value_type, Option(help=help_text)]

    def wrap_command(command: Command) -> Command:
        @wraps(command)
        def wrapper(config: Path | None = None, **arguments: Any) -> None:
            command(_resolve_config(config, arguments), config)

        parameters = [
            Parameter(key, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for key, annotation in annotations.items()
        ]
        return set_parameters(wrapper, parameters)

    return wrap_command


def _resolve_config(
    path: Path | None, arguments: dict[str, Any]
) -> "app.installation.config.Config":
    schema, config_file = app.installation.config, app.installation.config_file
    config = config_file.load_config(path) if path else schema.Config(wait_for_camera=False)
    options = {key: value for key, value in arguments.items() if value not in (None, [])}
    if "actions" in options:
        options["actions"] = o.parse_actions(options["actions"])
    if "sensitivity" in options:
        levels = o.parse_sensitivity_levels(options["sensitivity"]).items()
        options["sensitivity"] = {key or schema.DEFAULT_LEVEL_KEY: level for key, level in levels}
    if "zone" in options:
        options["zone"] = _parse_zone(options["zone"])
    return config_file.override_config(config, options)


def _parse_zone(texts: list[str]) -> dict[str, float]:
    assignments = (assignment.split("=") for assignment in ",".join(texts).split(","))
    try:
        return {key.strip(): float(value) for key, value in assignments}
    except ValueError:
        raise DepthactError(
            f"--zone is {','.join(texts)!r}. Give keys and metres, such as "
            "--zone near_m=2,far_m=3.5,left_m=-1,right_m=1."
        ) from None
