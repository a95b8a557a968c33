"""The grid of motion maps."""

from PyQt6.QtCore import QRectF, QSize
from PyQt6.QtGui import QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from ....core.analysis import VIEW_NAMES, DisplayMaps
from ....core.frame import Image
from ...outputs.colours import colourise_map
from .. import theme
from ..widgets.controls import Alignment, draw_elided_text
from ..widgets.image_view import draw_pixels

LEVEL_NAMES = ("whole", "14 frames", "7 frames")
GAP_PX, CAPTION_PX, GROUP_GAP_PX = 3, 17, 10
TOOLTIP = (
    "<qt>Depth motion maps (DMM) accumulate the motion seen from the front, side and top, over the "
    "whole action and over the latest frames. DMHI shows the range of each pixel's depth, and "
    "RDMHI shows the range of its brightness.</qt>"
)


class MapGrid(QWidget):
    """Shows three temporal levels of three views, with the history images beside or below them."""

    def __init__(self) -> None:
        super().__init__()
        self.display_maps: DisplayMaps | None = None
        self.mirrored = False
        self.setAccessibleName("Motion maps")
        self.setToolTip(TOOLTIP)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_maps(self, display_maps: DisplayMaps | None) -> None:
        if display_maps is not self.display_maps:
            self.display_maps = display_maps
            self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(240, 170)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        maps, centred = self.display_maps, Alignment.AlignHCenter
        width, height = self.width() - CAPTION_PX + GAP_PX, self.height() - CAPTION_PX + GAP_PX
        wide_pitch_px = min((width - GROUP_GAP_PX) // 4, height // 3)
        pitch_px = max(wide_pitch_px, min(width // 3, (height - CAPTION_PX - GROUP_GAP_PX) // 4))
        is_tall, tile_px = pitch_px > wide_pitch_px, pitch_px - GAP_PX
        extra_px = pitch_px + GROUP_GAP_PX  # for the history images
        left = CAPTION_PX + (width - 3 * pitch_px - extra_px * (not is_tall)) // 2
        top = CAPTION_PX + (height - 3 * pitch_px - (extra_px + CAPTION_PX) * is_tall) // 2
        with QPainter(self) as painter:
            painter.setFont(theme.create_font(11))
            for level, level_name in enumerate(LEVEL_NAMES):
                for view, view_name in enumerate(VIEW_NAMES):
                    rect = QRectF(left + view * pitch_px, top + level * pitch_px, tile_px, tile_px)
                    values = maps.dmm[level, view] if maps else None
                    caption = "" if level else view_name
                    self._draw_tile(painter, rect, values, caption, can_mirror=view_name != "side")
                painter.save()
                painter.translate(left - CAPTION_PX, top + level * pitch_px + tile_px)
                painter.rotate(-90)
                draw_elided_text(
                    painter, QRectF(0, 0, tile_px, 14), level_name, theme.MUTED, centred
                )
                painter.restore()
            rect = QRectF(left + 3 * pitch_px + GROUP_GAP_PX, top, tile_px, tile_px)
            if is_tall:
                rect.moveTo(left, top + 3 * pitch_px + GROUP_GAP_PX + CAPTION_PX)
            self._draw_tile(painter, rect, maps.dmhi if maps else None, "DMHI")
            rect.translate(*((pitch_px, 0) if is_tall else (0, pitch_px + CAPTION_PX + GAP_PX)))
            self._draw_tile(painter, rect, maps.rdmhi if maps else None, "RDMHI")
            if maps and maps.rdmhi is None:
                draw_elided_text(painter, rect, "no colour", theme.FAINT, centred)

    def _draw_tile(
        self,
        painter: QPainter,
        rect: QRectF,
        values: Image | None,
        caption: str,
        *,
        can_mirror: bool = True,
    ) -> None:
        caption_rect = QRectF(rect.x(), rect.y() - CAPTION_PX, rect.width(), CAPTION_PX - 2)
        draw_elided_text(painter, caption_rect, caption, theme.MUTED, Alignment.AlignHCenter)
        if values is None:
            painter.fillRect(rect, QColor(theme.BLACK))
        else:
            draw_pixels(painter, colourise_map(values), rect, mirrored=self.mirrored and can_mirror)
