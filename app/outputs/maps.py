"""Motion maps as PNG files."""

from pathlib import Path

import PIL.Image

from ...core.analysis import VIEW_NAMES, DisplayMaps
from ...core.features.motion_maps import LEVEL_TICKS
from ...core.frame import Image
from ...devices.atomic import write_atomically
from .colours import colourise_map, to_rgb

LEVELS = ("whole", *(f"last-{ticks}" for ticks in LEVEL_TICKS))
MAP_NAMES = (*(f"dmm-{view}-{level}" for level in LEVELS for view in VIEW_NAMES), "dmhi", "rdmhi")
_SCALE_FACTOR = 6  # large enough for a slide


def get_named_maps(display_maps: DisplayMaps) -> dict[str, Image]:
    """Return the available maps by their names in `MAP_NAMES`."""
    dmm_views = (view for level in display_maps.dmm for view in level)
    images = zip(MAP_NAMES, (*dmm_views, display_maps.dmhi, display_maps.rdmhi), strict=True)
    return {name: image for name, image in images if image is not None}


def write_map(path: Path, values: Image, *, grey: bool = False) -> None:
    """Write `values` enlarged and in the window's colours, or unchanged if `grey` is true."""
    if not grey:
        values = to_rgb(colourise_map(values.repeat(_SCALE_FACTOR, 0).repeat(_SCALE_FACTOR, 1)))
    with write_atomically(path) as file:
        PIL.Image.fromarray(values).save(file, "PNG")
