"""The images of one stage with their colour scale, and the strip of evidence over time."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QSizePolicy, QWidget

from ...outputs.colours import Pixels, colourise_map, to_rgb
from .. import theme
from ..widgets.controls import Alignment, draw_elided_text
from ..widgets.image_view import draw_pixels, rgb_to_pixels
from ..widgets.transport import HANDLE_WIDTH_PX

if TYPE_CHECKING:
    from ....models.explanation.stages import Tile, TileGrid

FOR_RGB, AGAINST_RGB = (255, 84, 64), (64, 150, 255)
GAP_PX, CAPTION_PX, SCALE_HEIGHT_PX, SCALE_WIDTH_PX = 4, 17, 34, 260


class TileView(QWidget):
    """Draws a `TileGrid` as large as fits, or `placeholder` if there is none."""

    def __init__(self) -> None:
        super().__init__()
        self.grid: TileGrid | None = None
        self.placeholder = ""
        self.setAccessibleName("Stage images")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_grid(self, grid: "TileGrid | None", placeholder: str = "") -> None:
        self.grid, self.placeholder = grid, placeholder
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(SCALE_WIDTH_PX, 160)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            if self.grid is None:
                painter.setPen(QColor(theme.MUTED))
                flags = Alignment.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(40, 0, -40, 0), flags, self.placeholder)
            else:
                painter.setFont(theme.create_font(11))
                _draw_scale(
                    painter, self.grid, self.width() / 2, self._draw_rows(painter, self.grid)
                )

    def _draw_rows(self, painter: QPainter, grid: "TileGrid") -> float:
        """Return the y coordinate of the bottom of the tiles."""
        captions_px = [CAPTION_PX * any(tile.title for tile in row) for row in grid.rows]
        margin_px, column_count = CAPTION_PX * bool(grid.row_titles), len(grid.rows[0])
        free_height = self.height() - SCALE_HEIGHT_PX - sum(captions_px)
        pitch = min((self.width() - margin_px) // column_count, free_height // len(grid.rows))
        left = (self.width() + margin_px - pitch * column_count) // 2
        top, side = (free_height - pitch * len(grid.rows)) // 2, max(pitch - GAP_PX, 1)
        for row, tiles in enumerate(grid.rows):
            top += captions_px[row]
            for column, tile in enumerate(tiles):
                _draw_tile(painter, grid, tile, QRectF(left + column * pitch, top, side, side))
            if grid.row_titles:
                painter.save()
                painter.translate(left - CAPTION_PX, top + side)
                painter.rotate(-90)
                _draw_caption(painter, QRectF(0, 0, side, 14), grid.row_titles[row])
                painter.restore()
            top += pitch
        return top


class EvidenceStrip(QWidget):
    """One bar for each tick, aligned with the slider below it."""

    def __init__(self) -> None:
        super().__init__()
        self.values: NDArray[np.float32] | None = None
        self.setFixedHeight(26)
        self.setAccessibleName("Evidence over time")
        self.setToolTip("Evidence over time: red is for the selected label, and blue is against it")

    def show_values(self, values: NDArray[np.float32] | None) -> None:
        self.values = values
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self.values is None or not self.values.any():
            return
        bar_px = (self.width() - HANDLE_WIDTH_PX) / len(self.values)
        heights = self.height() * self.values / np.abs(self.values).max()
        with QPainter(self) as painter:
            for index, height in enumerate(heights.tolist()):
                left, top = HANDLE_WIDTH_PX / 2 + index * bar_px, self.height() - abs(height)
                colour = QColor(*(FOR_RGB if height > 0 else AGAINST_RGB))
                painter.fillRect(QRectF(left, top, max(bar_px - 1, 1), abs(height)), colour)


def render_tile(grid: "TileGrid", values: NDArray[np.generic], tile: "Tile") -> Pixels:
    levels = grid.normalize_values(values)
    if tile.overlay is None:
        return colourise_map((255 * levels).astype(np.uint8))
    opacity = 0.95 * np.abs(tile.overlay[..., None]) ** 0.7
    colours = np.where(tile.overlay[..., None] > 0, FOR_RGB, AGAINST_RGB)
    grey = 10 + 190 * levels[..., None]
    return rgb_to_pixels((grey + opacity * (colours - grey)).astype(np.uint8))


def _draw_caption(painter: QPainter, rect: QRectF, text: str, colour: str = theme.MUTED) -> None:
    draw_elided_text(painter, rect, text, colour, Alignment.AlignHCenter)


def _draw_tile(painter: QPainter, grid: "TileGrid", tile: "Tile", rect: QRectF) -> None:
    caption_rect = QRectF(rect.x(), rect.y() - CAPTION_PX, rect.width(), CAPTION_PX - 2)
    _draw_caption(painter, caption_rect, tile.title, theme.TEXT if tile.is_current else theme.MUTED)
    if tile.values is None:
        painter.fillRect(rect, QColor(theme.BLACK))
        _draw_caption(painter, rect, "no colour", theme.FAINT)
    else:
        draw_pixels(painter, render_tile(grid, tile.values, tile), rect)
    if tile.is_current:
        painter.setPen(QPen(QColor(theme.ACCENT), 1))
        painter.drawRect(rect)


def _draw_scale(painter: QPainter, grid: "TileGrid", centre_x: float, top: float) -> None:
    bar = QRectF(centre_x - SCALE_WIDTH_PX / 2, top + 6, SCALE_WIDTH_PX, 9)
    if grid.has_overlay:
        colours, limits = np.array([AGAINST_RGB, (10, 10, 10), FOR_RGB]), ("against", "for")
    else:
        levels = grid.normalize_values(np.linspace(0, grid.max_value, 64))
        colours = to_rgb(colourise_map((255 * levels[None]).astype(np.uint8)))[0]
        limits = "0", f"{grid.max_value:.3g}"
    gradient = QLinearGradient(bar.topLeft(), bar.topRight())
    for index, rgb in enumerate(colours.tolist()):
        gradient.setColorAt(index / (len(colours) - 1), QColor(*rgb))
    painter.fillRect(bar, gradient)
    text_rect = QRectF(bar.x(), bar.bottom() + 1, bar.width(), CAPTION_PX)
    draw_elided_text(painter, text_rect, limits[0], theme.MUTED)
    draw_elided_text(painter, text_rect, limits[1], theme.MUTED, Alignment.AlignRight)
    _draw_caption(painter, text_rect, grid.scale_title)
