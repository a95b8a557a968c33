"""The text under the stage: each person's action and count, and a message."""

from typing import NamedTuple

from PyQt6.QtCore import QRectF, QSizeF
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from ...session import Snapshot
from ..widgets.person_captions import format_label_with_count
from .layout import arrange_cells
from .style import PresentationStyle, draw_fitted_text

NO_ACTION_TEXT = "\N{BULLET} \N{BULLET} \N{BULLET}"
_MESSAGE_HEIGHT_FRACTION = 0.34
_MAX_TILES_PER_ROW = 3
_MAX_TILE_WIDTH_FRACTION = 0.7


class PersonTile(NamedTuple):
    """`label` is the person's current action if `is_current`, and otherwise their last one."""

    colour: str
    label: str | None = None
    repetition_count: int = 0
    is_current: bool = False


def create_person_tiles(snapshot: Snapshot, style: PresentationStyle) -> list[PersonTile]:
    """Return a tile per recognised person, in the order of their mirrored silhouettes."""
    state, analysis, tiles = snapshot.primary_model_state, snapshot.analysis, []
    if state is None or analysis is None:
        return []
    for person in sorted(analysis.people, key=lambda person: -person.x_m / max(person.z_m, 0.1)):
        if person.is_in_zone and analysis.get_person_analysis(person.person_id):
            tile = PersonTile(style.get_person_colour(snapshot.person_slots[person.person_id]))
            if prediction := state.get_prediction(person.person_id):
                count = prediction.repetition_count
                tile = PersonTile(tile.colour, prediction.label, count, prediction.is_current)
            tiles.append(tile)
    return tiles


class Caption(QWidget):
    """Shows `tiles` above `message`. Without tiles, `headline` takes their position."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.tiles: list[PersonTile] = []
        self.headline = self.message = ""
        self.presentation_style = PresentationStyle()

    def show_content(self, tiles: list[PersonTile], headline: str, message: str) -> None:
        if (tiles, headline, message) != (self.tiles, self.headline, self.message):
            self.tiles, self.headline, self.message = tiles, headline, message
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        style, message_height = self.presentation_style, _MESSAGE_HEIGHT_FRACTION * self.height()
        main_rect = QRectF(self.rect()).adjusted(0, 0, 0, -message_height)
        message_rect = QRectF(0, main_rect.bottom(), self.width(), message_height)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.tiles:
                self._draw_tiles(painter, main_rect)
            else:
                size_px = 0.5 * main_rect.height()
                draw_fitted_text(
                    painter, main_rect, self.headline, style.get_text_colour(), size_px
                )
            colour = style.get_text_colour(0.75)
            draw_fitted_text(painter, message_rect, self.message, colour, 0.42 * message_height)

    def _draw_tiles(self, painter: QPainter, bounds: QRectF) -> None:
        style, tile_count = self.presentation_style, len(self.tiles)
        row_count = -(-tile_count // _MAX_TILES_PER_ROW)
        width_fraction = min(1 / -(-tile_count // row_count), _MAX_TILE_WIDTH_FRACTION)
        size = QSizeF(width_fraction * bounds.width(), bounds.height() / row_count)
        gap = 0.04 * bounds.height()
        for tile, cell in zip(self.tiles, arrange_cells(bounds, tile_count, size), strict=True):
            rect, colour = cell.adjusted(gap, gap, -gap, -gap), QColor(tile.colour)
            fill_colour = QColor(colour)
            fill_colour.setAlphaF(0.22 if tile.is_current else 0.06)
            colour.setAlphaF(1.0 if tile.is_current else 0.6)
            painter.setPen(QPen(colour, gap / 2))
            painter.setBrush(fill_colour)
            painter.drawRoundedRect(rect, 3 * gap, 3 * gap)
            text = NO_ACTION_TEXT
            if tile.label:
                name = style.get_display_name(tile.label)
                text = format_label_with_count(name, tile.repetition_count)
            text_rect = rect.adjusted(2 * gap, 0, -2 * gap, 0)
            draw_fitted_text(painter, text_rect, text, colour, 0.6 * rect.height())
