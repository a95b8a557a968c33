"""The flags for opening a source, which a command receives as one `SourceOptions`."""

from collections.abc import Callable
from functools import partial, wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

from typer import Option

from ...devices.options import DEFAULT_FPS, DEPTH_MODES, SourceOptions

Command = Callable[..., None]

# The flag and help text of each `SourceOptions` field. The field gives the type and the default.
_FILE_FLAGS = {
    "fps": ("--fps", f"The frame rate of an array or image sequence (default {DEFAULT_FPS:g})."),
    "focal_px": ("--focal", "The focal length in pixels (default: a Kinect v1's)."),
    "depth_unit_mm": ("--depth-unit", "The millimetres per depth value (default 1)."),
    "mirrored": ("--mirrored", "The images are mirrored left to right."),
    "rotation_degrees": ("--rotate", "Rotate the images clockwise by 90, 180 or 270 degrees."),
}
_CAMERA_FLAGS = {
    "device": ("--device", "The index of the camera, or of a bag's depth topic, from 0."),
    "depth_mode": ("--depth-mode", f"The Azure Kinect's depth mode: {', '.join(DEPTH_MODES)}."),
}
SOURCE_FLAGS = _FILE_FLAGS | _CAMERA_FLAGS


def _add_flags(flags: dict[str, tuple[str, str]], command: Command) -> Command:
    """Wrap `command` so that typer sees `flags` in place of its `options` parameter."""

    @wraps(command)
    def wrapper(**arguments: Any) -> None:
        fields = {name: arguments.pop(name) for name in flags if name in arguments}
        command(**arguments, options=SourceOptions(**fields))

    parameters = dict(signature(command).parameters)
    del parameters["options"]
    for name, (flag, help_text) in flags.items():
        field = signature(SourceOptions).parameters[name]
        annotation = Annotated[field.annotation, Option(flag, help=help_text)]  # type: ignore[name-defined]
        parameters[name] = field.replace(kind=Parameter.KEYWORD_ONLY, annotation=annotation)
    return set_parameters(wrapper, [*parameters.values()])


def set_parameters(command: Command, parameters: list[Parameter]) -> Command:
    """Make typer see `parameters` as the signature of `command`, and return `command`."""
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


add_file_options = partial(_add_flags, _FILE_FLAGS)
add_source_options = partial(_add_flags, SOURCE_FLAGS)
