"""The colours of depth, maps, actions and people, shared by the window and exported images."""

import colorsys
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core.frame import Depth, Image

Pixels = NDArray[np.uint32]

BLACK = "#080a0e"
BACKGROUND = "#0e1116"
PANEL = "#161b22"
LINE = "#2d3643"
TEXT = "#e6eaf0"
MUTED = "#8f9aa9"
FAINT = "#5c6775"
ACCENT = "#4fd1c5"
AMBER = "#f0b45a"

_HUE_STEP = 0.381966  # the golden angle in turns, which keeps any number of hues far apart
_STEP_BITS = 3  # 8 mm per shade, which is finer than a Kinect's resolution at 2 m
_SHADES_MM = np.arange(1024) << _STEP_BITS
_BACKGROUND_STOPS = {0: "#6b7a91", 128: "#39445a", 255: "#161c27"}
_PERSON_STOPS = {-550: "#fff3c4", -250: "#b5f5dc", 0: ACCENT, 350: "#1f7c96"}
_PERSON_COLOURS = (ACCENT, AMBER, "#b79cff", "#ff8fa3", "#a5dc6b", "#6fb1ff")


def get_action_colour(name: str, labels: Sequence[str]) -> str:
    """Return the colour of the action `name`, which depends on its index in `labels`."""
    channels = colorsys.hsv_to_rgb((0.48 + labels.index(name) * _HUE_STEP) % 1, 0.52, 0.95)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def get_person_colour(slot: int) -> str:
    """Return the colour of a person's `slot`, from 1 (see `assign_person_slots`)."""
    return _PERSON_COLOURS[(slot - 1) % len(_PERSON_COLOURS)]


def interpolate_colours(stops: dict[int, str], positions: NDArray[np.integer]) -> Pixels:
    """Return the opaque ARGB colour at each of `positions`, interpolated between `stops`."""
    channels = np.array([list(bytes.fromhex(name[1:])) for name in stops.values()]).T
    red, green, blue = (
        np.interp(positions, list(stops), channel).astype(np.uint32) for channel in channels
    )
    return 0xFF000000 | red << 16 | green << 8 | blue


_BACKGROUND_GREYS = interpolate_colours(_BACKGROUND_STOPS, np.arange(256))
_HEAT_COLOURS = interpolate_colours(
    {0: BLACK, 50: "#173f63", 120: "#2aa5a8", 190: "#b5f0b0", 255: "#fff3c4"}, np.arange(256)
)
_INVALID_DEPTH_COLOUR = _HEAT_COLOURS[0]


def colourise_depth(
    depth_mm: Depth, mask: NDArray[np.bool_] | None, dimmed_mask: NDArray[np.bool_] | None = None
) -> Pixels:
    """Render the background in grey, darker in `dimmed_mask`, and `mask` in colour."""
    steps = depth_mm >> _STEP_BITS
    pixels = _compute_background_shades(steps).take(steps, mode="clip")
    if dimmed_mask is not None:
        np.copyto(pixels, 0xFF000000 | (pixels >> 1) & 0x7F7F7F, where=dimmed_mask)
    if mask is not None:
        _shade_person(pixels, depth_mm, mask, _PERSON_STOPS)
    return pixels


def tint_person(pixels: Pixels, depth_mm: Depth, mask: NDArray[np.bool_], colour: str) -> None:
    """Paint `mask` into `pixels` in shades of `colour`, lighter where the person is nearer."""
    shadow = "#" + bytes(channel // 2 for channel in bytes.fromhex(colour[1:])).hex()
    _shade_person(pixels, depth_mm, mask, {-700: "#ffffff", 0: colour, 350: shadow})


def _shade_person(
    pixels: Pixels, depth_mm: Depth, mask: NDArray[np.bool_], stops: dict[int, str]
) -> None:
    """The keys of `stops` are millimetres behind the person's median depth."""
    if mask.shape != depth_mm.shape:
        return
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    is_valid = mask[box] & (depth_mm[box] > 0)
    if is_valid.any():
        median_mm = int(np.median(depth_mm[box][is_valid][::7]))
        shades = _build_person_shades(tuple(stops.items()), median_mm >> _STEP_BITS)
        steps = depth_mm[box] >> _STEP_BITS
        np.copyto(pixels[box], shades.take(steps, mode="clip"), where=is_valid)


@lru_cache(256)
def _build_person_shades(stops: tuple[tuple[int, str], ...], median_step: int) -> Pixels:
    return interpolate_colours(dict(stops), _SHADES_MM - (median_step << _STEP_BITS))


def colourise_map(values: Image) -> Pixels:
    return _HEAT_COLOURS.take(values)


def to_rgb(pixels: Pixels) -> Image:
    bgra = np.ascontiguousarray(pixels)[..., None].view(np.uint8)
    return np.asarray(cv2.cvtColor(bgra, cv2.COLOR_BGRA2RGB))


def _compute_background_shades(steps: NDArray[np.integer]) -> Pixels:
    """Return a lookup table that equalises the depth histogram."""
    sample = np.minimum(steps[::8, ::8].ravel(), len(_SHADES_MM) - 1)
    counts = np.bincount(sample, minlength=len(_SHADES_MM))
    counts[0] = 0
    # The square root stops the noise of a flat wall from using most of the grey levels.
    weights = np.sqrt(np.convolve(counts, np.ones(15), "same")).cumsum()
    shades = _BACKGROUND_GREYS[(255 * weights / max(weights[-1], 1)).astype(int)]
    shades[0] = _INVALID_DEPTH_COLOUR
    return shades
