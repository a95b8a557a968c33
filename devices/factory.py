"""Opening a source from its name or path."""

from pathlib import Path

from .. import devices
from .cameras import DEVICE_TYPES, LiveCamera, list_attached_cameras
from .files.formats import find_clips, open_path
from .options import SourceOptions
from .source import Source

__all__ = [
    "SourceOptions",
    "find_clips",
    "get_default_source",
    "list_attached_cameras",
    "open_source",
]

_DEFAULT_OPTIONS = SourceOptions()


def open_source(spec: str | Path, options: SourceOptions = _DEFAULT_OPTIONS) -> Source:
    """Open `sim`, a camera type such as `kinect`, or a path. A `Path` is never a keyword."""
    source: Source
    if spec == "sim":
        source = devices.sim.Simulator(colour=options.colour)
    elif isinstance(spec, str) and spec in DEVICE_TYPES:
        source = LiveCamera(DEVICE_TYPES[spec], options)
    else:
        source = open_path(Path(spec), options)
    source.options = options
    return source


def get_default_source() -> str:
    """Return the name of an attached camera, or else `sim`."""
    return next(iter(list_attached_cameras()), "sim")
