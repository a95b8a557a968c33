"""The images of each stage of the method, which the window and the figures both draw."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core.analysis import VIEW_NAMES
from ...core.features.body_frame import VIEW_SIZE_PX
from ...core.features.descriptors import PatchDescriptor, texture
from ...core.features.descriptors.lbp import LbpPatches
from ...core.features.descriptors.mhi import MhiDescriptor, crop_to_content
from ...core.features.frame_difference import MAX_PIXEL_CHANGE
from .encoded_clip import EncodedClip
from .evidence import Evidence
from .explainer import Explanation

MAX_SEGMENT_COLUMNS = 6
_MIN_MOTION_PEAK = 3 * MAX_PIXEL_CHANGE  # keeps sensor noise from filling the colour scale
_EVIDENCE_BLUR_PX = 2.0
_EVIDENCE_RADIUS_TICKS = 2


@dataclass(frozen=True, eq=False)
class Tile:
    """`values` is None if the image needs colour. `overlay` is evidence, from -1 to 1."""

    title: str
    values: NDArray[np.generic] | None
    overlay: NDArray[np.float32] | None = None
    is_current: bool = False


@dataclass(frozen=True, eq=False)
class TileGrid:
    """Rows of tiles on one colour scale, which runs from 0 to `max_value` with a `gamma`."""

    rows: list[list[Tile]]
    scale_title: str
    max_value: float
    gamma: float = 1.0
    row_titles: tuple[str, ...] = ()

    @property
    def has_overlay(self) -> bool:
        return self.rows[0][0].overlay is not None

    def normalize_values(self, values: NDArray[np.generic]) -> NDArray[np.float32]:
        """Return the position of each value on the colour scale, from 0 to 1."""
        return np.clip(values.astype(np.float32) / self.max_value, 0, 1) ** np.float32(self.gamma)


@dataclass(frozen=True, eq=False)
class Stage:
    """`render_grid` takes a tick. A stage that the model's recipe skips is not `is_used`."""

    title: str
    description: str
    render_grid: Callable[[int], TileGrid]
    is_used: bool = True


def list_stages(explanation: Explanation) -> dict[str, Stage]:
    """Return the stages by name, in the order of computation."""
    clip, descriptor = explanation.clip, explanation.model.card.recipe.descriptor
    lbp = descriptor if isinstance(descriptor, LbpPatches) else LbpPatches()
    has_levels = isinstance(descriptor, PatchDescriptor)
    lengths = descriptor.lengths if isinstance(descriptor, PatchDescriptor) else lbp.lengths
    textures = descriptor.textures if isinstance(descriptor, MhiDescriptor) else ()
    levels = {
        f"level-{length}": Stage(
            f"{length}-frame segments",
            f"This temporal level divides the action into overlapping segments of {length} frames, "
            "and each segment has its own maps. Short segments keep the order and speed of the "
            "movement, which the maps of the whole action overwrite.",
            partial(_render_segments, clip, length),
            has_levels,
        )
        for length in sorted(lengths, reverse=True)
    }
    return {
        "views": Stage(
            "Three views",
            "The person's depth pixels are centred, scaled to their height and projected from the "
            "front, side and top. The front view holds nearness to the camera, and the other two "
            "hold occupancy.",
            partial(_render_views, clip),
        ),
        "dmm": Stage(
            "Whole action",
            "A depth motion map (DMM) adds up the differences between consecutive frames of one "
            "view. It shows where the body moved and how much, but not in which order.",
            partial(_render_dmm, clip),
            has_levels,
        ),
        **levels,
        "lbp": Stage(
            "LBP",
            f"A local binary pattern (LBP) compares each pixel of a map with {lbp.points} points "
            "around it, and stores one bit for each comparison. Histograms of these codes describe "
            "the map's texture regardless of its brightness.",
            partial(_render_lbp, clip, lbp),
            lbp is descriptor,
        ),
        "history": Stage(
            "History images",
            "The DMHI is each pixel's maximum minus its minimum depth during the action. The RMHI "
            "is the same range of the image's brightness, and the RDMHI restricts that to the "
            "person, whom depth separates from the background.",
            partial(_render_history, explanation),
            isinstance(descriptor, MhiDescriptor),
        ),
        "ahb": Stage(
            "AHB",
            "The DMHI is cropped to its content, squared and divided into five grids. The mean of "
            "each block gives the 88 average values in hierarchical blocks (AHB), which describe "
            "the layout of the motion.",
            partial(_render_ahb, clip),
            "ahb" in textures,
        ),
        "gist": Stage(
            "Gist",
            "Gabor filters of four scales and eight orientations respond to the edges of the "
            "cropped DMHI. The mean of each response on a 4 by 4 grid gives the 512 values of the "
            "Gist descriptor.",
            partial(_render_gist, clip),
            "gist" in textures,
        ),
    }


def create_evidence_stage(clip: EncodedClip, evidence: Evidence) -> Stage:
    return Stage(
        "Evidence",
        f"Red marks the motion whose removal lowers the score of “{evidence.label}”, and blue "
        f"marks the motion whose removal raises it. {evidence.describe_masking_test()}",
        partial(_render_evidence, clip, evidence),
    )


def _build_view_tiles(views: NDArray[np.generic]) -> list[Tile]:
    return [Tile(name, view) for name, view in zip(VIEW_NAMES, views, strict=True)]


def _build_motion_grid(
    rows: list[list[Tile]], peak: float, row_titles: tuple[str, ...] = ()
) -> TileGrid:
    return TileGrid(rows, "accumulated change", max(peak, _MIN_MOTION_PEAK), 0.5, row_titles)


def _render_views(clip: EncodedClip, tick: int) -> TileGrid:
    [projection] = clip.maps.get_projections(tick, tick)
    return TileGrid([_build_view_tiles(projection.views)], "nearness or occupancy", 255)


def _render_dmm(clip: EncodedClip, tick: int) -> TileGrid:
    tiles = _build_view_tiles(clip.maps.compute_dmm(clip.start_tick, tick))
    peak = clip.maps.compute_dmm(clip.start_tick, clip.end_tick).max()
    return _build_motion_grid([tiles], float(peak))


def list_segments(clip: EncodedClip, length: int) -> list[tuple[int, int]]:
    """Return the (start, end) ticks of segments that overlap by half and cover the action."""
    step = (length + 1) // 2
    starts = range(clip.start_tick, max(clip.end_tick - length, clip.start_tick) + step, step)
    return [(start, min(start + length, clip.end_tick)) for start in starts]


def _render_segments(
    clip: EncodedClip, length: int, tick: int, *, is_overview: bool = False
) -> TileGrid:
    """Show the segments around `tick`, or with `is_overview` evenly spaced ones."""
    segments = list_segments(clip, length)
    current = int(np.abs(np.mean(segments, axis=1) - tick).argmin())
    count = min(MAX_SEGMENT_COLUMNS, len(segments))
    first = min(max(current - count // 2, 0), len(segments) - count)
    indices = list(range(first, first + count))
    if is_overview:
        indices, current = np.linspace(0, len(segments) - 1, count).round().astype(int).tolist(), -1
    rows: list[list[Tile]] = [[] for _ in VIEW_NAMES]
    for index in indices:
        start, end = (clip.get_seconds(boundary) for boundary in segments[index])
        for view, values in enumerate(clip.maps.compute_dmm(*segments[index])):
            title = "" if view else f"{start:.1f}\N{EN DASH}{end:.1f} s"
            rows[view].append(Tile(title, values, is_current=index == current))
    return _build_motion_grid(rows, MAX_PIXEL_CHANGE * length, VIEW_NAMES)


def render_segment_overview(clip: EncodedClip, length: int) -> TileGrid:
    return _render_segments(clip, length, clip.start_tick, is_overview=True)


def _render_lbp(clip: EncodedClip, lbp: LbpPatches, tick: int) -> TileGrid:
    codes = np.array([lbp.compute_codes(v) for v in clip.maps.compute_dmm(clip.start_tick, tick)])
    max_code = (1 << lbp.points) - 1
    # A flat area has every bit set, so the complement gives it the background's colour.
    return TileGrid([_build_view_tiles(max_code - codes)], "LBP code, complemented", max_code)


def _render_history(explanation: Explanation, tick: int) -> TileGrid:
    clip, maps = explanation.clip, explanation.colour_maps
    interval = clip.start_tick, tick
    tiles = [
        Tile("DMHI", clip.maps.compute_dmhi(*interval)),
        Tile("RDMHI", maps.compute_rdmhi(*interval)),
        Tile("RMHI", maps.compute_rmhi(*interval)),
    ]
    return TileGrid([tiles], "range of nearness or brightness", 255)


def _crop_dmhi(clip: EncodedClip, tick: int) -> texture.FloatImage:
    return crop_to_content(clip.maps.compute_dmhi(clip.start_tick, tick)) ** 2


def _render_ahb(clip: EncodedClip, tick: int) -> TileGrid:
    image = _crop_dmhi(clip, tick)
    ends = np.cumsum([rows * columns for rows, columns in texture.AHB_GRIDS])
    tiles = [Tile("cropped DMHI", image)]
    for (rows, columns), means in zip(
        texture.AHB_GRIDS, np.split(texture.compute_ahb(image), ends[:-1]), strict=True
    ):
        block = np.ones((len(image) // rows, len(image) // columns), np.float32)
        tiles.append(Tile(f"{rows} by {columns}", np.kron(means.reshape(rows, columns), block)))
    return TileGrid([tiles[:3], tiles[3:]], "block mean", max(float(image.max()), 1e-3))


def _render_gist(clip: EncodedClip, tick: int) -> TileGrid:
    responses = texture.compute_gabor_responses(_crop_dmhi(clip, tick))
    rows = [
        [
            Tile("" if scale else f"{180 * index / texture.ORIENTATION_COUNT:g}°", response)
            for index, response in enumerate(row)
        ]
        for scale, row in enumerate(np.split(responses, texture.SCALE_COUNT))
    ]
    titles = tuple(f"scale {scale + 1}" for scale in range(len(rows)))
    return TileGrid(rows, "filter response", max(float(responses.max()), 1e-3), 1.0, titles)


def _render_evidence(clip: EncodedClip, evidence: Evidence, tick: int) -> TileGrid:
    """The first row is the whole action, and the second is the frames around `tick`."""
    start = max(tick - _EVIDENCE_RADIUS_TICKS, clip.start_tick)
    end = min(tick + _EVIDENCE_RADIUS_TICKS, clip.end_tick)
    whole_dmm = clip.maps.compute_dmm(clip.start_tick, clip.end_tick)
    peak = max(float(whole_dmm.max()), _MIN_MOTION_PEAK)
    [first], [current] = (clip.maps.get_projections(t, t) for t in (clip.start_tick, tick))
    backgrounds = (
        np.maximum(whole_dmm, peak / 20 * (first.views > 0)),
        peak / 4 * (current.views > 0),
    )
    whole = _smooth_evidence(evidence.values.sum(axis=0))
    whole /= np.abs(whole).max() + 1e-12
    moment = _smooth_evidence(evidence.values[start:end].sum(axis=0))
    moment /= _EVIDENCE_RADIUS_TICKS * np.abs(evidence.values).max() / 2 + 1e-12
    rows = [
        [
            Tile("" if row else name, views[view], np.clip(overlays[view], -1, 1))
            for view, name in enumerate(VIEW_NAMES)
        ]
        for row, (views, overlays) in enumerate(zip(backgrounds, (whole, moment), strict=True))
    ]
    titles = "whole action", f"at {clip.get_seconds(tick):.1f} s"
    return TileGrid(rows, "evidence", peak, 0.5, titles)


def _smooth_evidence(cells: NDArray[np.float32]) -> NDArray[np.float32]:
    views = (cv2.resize(view, (VIEW_SIZE_PX, VIEW_SIZE_PX)) for view in cells)
    return np.array([cv2.GaussianBlur(view, (0, 0), _EVIDENCE_BLUR_PX) for view in views])
