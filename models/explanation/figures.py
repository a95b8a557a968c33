"""Labelled figures of an explanation and of a confusion matrix, as PNG, SVG or PDF."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure

from ...core.errors import DepthactError
from ...devices.atomic import write_atomically
from .evidence import Evidence
from .explainer import Explanation, Neighbour
from .stages import Tile, TileGrid, create_evidence_stage, list_stages, render_segment_overview

CREATOR = "depthact figure"  # in every file's metadata
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
_MAX_BARS = 10
_MAX_LABEL_LENGTH = 28
_MAX_ANNOTATED_LABELS, _MAX_TICK_COUNT = 60, 130
_FOR_COLOUR, _AGAINST_COLOUR, _NEUTRAL_COLOUR = "#d1362f", "#3274b5", "#9aa3ad"
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # a label may contain $
    "pdf.fonttype": 42,  # publishers reject Type 3 fonts
    "svg.fonttype": "none",  # keeps the text editable
}


def check_figure_suffix(path: Path) -> None:
    if path.suffix.lower() not in FIGURE_SUFFIXES:
        raise DepthactError(f"{path} is not a figure's name. End it in .png, .svg or .pdf.")


def write_explanation_figure(
    path: Path,
    explanation: Explanation,
    evidence: Evidence,
    neighbours: Sequence[Neighbour],
    clip_name: str,
    *,
    is_dark: bool = False,
) -> None:
    """Draw the stages that the model uses, the evidence, the scores and the nearest examples."""
    clip, recipe = explanation.clip, explanation.model.card.recipe
    grids: list[tuple[str, TileGrid]] = []
    for name, stage in list_stages(explanation).items():
        if stage.is_used and name.startswith("level-"):
            grid = render_segment_overview(clip, int(name.removeprefix("level-")))
            grids.append((stage.title, grid))
        elif name == "dmm" or (stage.is_used and name != "views"):
            grids.append((stage.title, stage.render_grid(clip.end_tick)))
    peak_tick = int(evidence.values_by_tick.argmax())
    evidence_grid = create_evidence_stage(clip, evidence).render_grid(peak_tick)
    grids.append((f"Evidence for “{_shorten_label(evidence.label)}”", evidence_grid))
    charts = [
        ("Evidence over time", lambda axes: _draw_timeline(axes, explanation, evidence)),
        ("Masking test", lambda axes: _draw_masking_test(axes, evidence)),
        ("Confidence", lambda axes: _draw_confidences(axes, explanation)),
        ("Nearest training examples", lambda axes: _draw_neighbours(axes, neighbours)),
    ]
    if explanation.residuals:
        charts.append(("Residual by class", lambda axes: _draw_residuals(axes, explanation)))
    row_count = (len(grids) + len(charts) + 1) // 2
    with _create_figure(path, (8.4, 0.4 + 2.15 * row_count), is_dark) as figure:
        figure.suptitle(
            f"{_shorten_label(clip_name, 48)}: {_shorten_label(explanation.label)} "
            f"({explanation.confidence:.0%}), {recipe.name} with {recipe.classifier_name}",
            fontsize=11,
        )
        panels = list(np.ravel(np.asarray(figure.subfigures(row_count, 2))))
        for index, (title, _) in enumerate([*grids, *charts]):
            panels[index].suptitle(f"({chr(ord('a') + index)}) {title}", x=0.02, ha="left")
        for panel, (_, grid) in zip(panels, grids, strict=False):
            _draw_grid(panel, grid, is_dark)
        for panel, (_, draw_chart) in zip(panels[len(grids) :], charts, strict=False):
            draw_chart(panel.subplots())


def write_confusion_figure(
    path: Path, labels: Sequence[str], counts: Sequence[Sequence[int]], title: str
) -> None:
    """`counts` has a row for each true label and a column for each prediction."""
    matrix, names = np.array(counts), [_shorten_label(label) for label in labels]
    fractions = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    side_inches = min(3.2 + 0.22 * len(labels), 24)
    ticks = range(0, len(labels), len(labels) // _MAX_TICK_COUNT + 1)
    names = [names[tick] for tick in ticks]
    with _create_figure(path, (side_inches + 0.8, side_inches), is_dark=False) as figure:
        axes = figure.subplots()
        image = axes.imshow(100 * fractions, cmap="Blues", vmin=0, vmax=100, interpolation="none")
        axes.set_xticks(ticks, names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(ticks, names)
        axes.set(xlabel="Predicted label", ylabel="True label")
        axes.spines[:].set_visible(True)
        figure.suptitle(title, wrap=True)
        figure.colorbar(image, label="Clips of the true label (%)", shrink=0.7)
        for row, column in np.argwhere(matrix) if len(labels) <= _MAX_ANNOTATED_LABELS else ():
            colour = "white" if fractions[row, column] > 0.55 else "black"
            axes.text(column, row, matrix[row, column], ha="center", va="center", color=colour)


@contextmanager
def _create_figure(path: Path, size_inches: tuple[float, float], is_dark: bool) -> Iterator[Figure]:
    """Yield an empty figure, and write it to `path` afterwards."""
    check_figure_suffix(path)
    styles: Any = ["default", *["dark_background"] * is_dark, _STYLE]
    with matplotlib.style.context(styles), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(size_inches, layout="constrained")
        yield figure
        # The PDF backend replaces a write error with an unrelated exception, so it gets a buffer.
        buffer, image_format = io.BytesIO(), path.suffix[1:].lower()
        figure.savefig(buffer, format=image_format, dpi=200, metadata={"Creator": CREATOR})
    with write_atomically(path) as file:
        file.write(buffer.getvalue())


def _shorten_label(label: str, max_length: int = _MAX_LABEL_LENGTH) -> str:
    """Elide the middle, because similar labels often differ only at the end."""
    label, half = label.encode(errors="replace").decode(), max_length // 2
    return label if len(label) <= max_length else f"{label[: half - 1]}…{label[-half:]}"


def _draw_grid(panel: Any, grid: TileGrid, is_dark: bool) -> None:
    """Draw all tiles in one set of axes, which is many times faster than one set for each."""
    axes, pitch = panel.subplots(), 1.05
    has_inner_titles = any(tile.title for row in grid.rows[1:] for tile in row)
    row_pitch = pitch + 0.2 * has_inner_titles
    colour_map = "magma" if is_dark else "BuPu"
    if grid.has_overlay:
        colour_map = "gray" if is_dark else "gray_r"
    for row, tiles in enumerate(grid.rows):
        for column, tile in enumerate(tiles):
            _draw_tile(axes, grid, tile, column * pitch, row * row_pitch, colour_map)
    axes.set(xlim=(0, len(grid.rows[0]) * pitch), ylim=(len(grid.rows) * row_pitch, -0.05))
    axes.set_xticks([])
    axes.set_yticks(np.arange(len(grid.row_titles)) * row_pitch + 0.5, grid.row_titles)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    scale = ScalarMappable(PowerNorm(grid.gamma, 0, grid.max_value), colour_map)
    title = grid.scale_title
    if grid.has_overlay:
        scale, title = ScalarMappable(Normalize(-1, 1), "bwr"), "against  /  for"
    panel.colorbar(scale, ax=axes, label=title, shrink=0.85, aspect=18)


def _draw_tile(
    axes: Axes, grid: TileGrid, tile: Tile, left: float, top: float, colour_map: str
) -> None:
    font_size = 8 if len(grid.rows[0]) <= 3 else 5.5
    axes.text(left + 0.5, top - 0.03, tile.title, ha="center", va="bottom", fontsize=font_size)
    if tile.values is None:
        axes.text(left + 0.5, top + 0.5, "no colour", ha="center", color=_NEUTRAL_COLOUR)
        return
    options: dict[str, Any] = {"extent": (left, left + 1, top + 1, top), "interpolation": "none"}
    max_value = 1.8 if grid.has_overlay else 1  # a paler map keeps the overlay legible
    axes.imshow(grid.normalize_values(tile.values), colour_map, vmin=0, vmax=max_value, **options)
    if tile.overlay is not None:
        opacity = 0.9 * np.abs(tile.overlay) ** 0.7
        axes.imshow(np.sign(tile.overlay), "bwr", vmin=-1, vmax=1, alpha=opacity, **options)


def _draw_timeline(axes: Axes, explanation: Explanation, evidence: Evidence) -> None:
    values = evidence.values_by_tick
    edges = [explanation.clip.get_seconds(tick) for tick in range(len(values) + 1)]
    axes.stairs(np.maximum(values, 0), edges, fill=True, color=_FOR_COLOUR)
    axes.stairs(np.minimum(values, 0), edges, fill=True, color=_AGAINST_COLOUR)
    axes.set(xlabel="Time (s)", ylabel="Fall in score per frame")


def _draw_bars(axes: Axes, names: Sequence[str], values: Sequence[float], template: str) -> None:
    colours = [_FOR_COLOUR] + [_NEUTRAL_COLOUR] * (len(names) - 1)
    axes.bar_label(axes.barh(range(len(names)), values, color=colours), fmt=template, padding=2)
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    axes.margins(x=0.18)


def _draw_masking_test(axes: Axes, evidence: Evidence) -> None:
    scores = evidence.masked_scores
    falls = [scores["nothing"] - scores[name] for name in ("most", "random", "least")]
    _draw_bars(axes, ["most evidence", "random", "least evidence"], falls, "{:.2f}")
    axes.set_xlabel("Fall in score without a quarter of the motion")


def _draw_confidences(axes: Axes, explanation: Explanation) -> None:
    indices = explanation.ranking[:_MAX_BARS]
    names = [_shorten_label(explanation.model.labels[index]) for index in indices]
    _draw_bars(axes, names, (100 * explanation.confidences[indices]).tolist(), "{:.1f}")
    axes.set_xlabel("Confidence (%)")


def _draw_neighbours(axes: Axes, neighbours: Sequence[Neighbour]) -> None:
    names = [
        _shorten_label(neighbour.label)
        + (f"\n{_shorten_label(neighbour.example.path.name)}" if neighbour.example else "")
        for neighbour in neighbours
    ]
    _draw_bars(axes, names, [neighbour.distance for neighbour in neighbours], "{:.3f}")
    axes.set_xlabel("Distance between feature vectors")


def _draw_residuals(axes: Axes, explanation: Explanation) -> None:
    indices = explanation.ranking[:_MAX_BARS]
    for (name, residuals), marker in zip(explanation.residuals.items(), "os|", strict=False):
        axes.plot(residuals[indices], range(len(indices)), marker, label=name, markersize=5)
    names = [_shorten_label(explanation.model.labels[index]) for index in indices]
    axes.set_yticks(range(len(indices)), names)
    axes.invert_yaxis()
    axes.set_xlabel("Relative squared residual")
    axes.legend(frameon=False, loc="lower left")
