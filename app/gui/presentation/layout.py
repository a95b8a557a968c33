"""The geometry of presentation mode, which is symmetric about the screen's vertical axis."""

import math
from typing import NamedTuple

from PyQt6.QtCore import QRectF, QSizeF

_MIN_LANDSCAPE_ASPECT_RATIO = 1.15
_MAX_STAGE_WIDTH_FRACTION = 0.58  # in landscape
_MAX_STAGE_HEIGHT_FRACTION = 0.5  # in portrait


class PresentationLayout(NamedTuple):
    """`card_regions` are beside the stage in landscape. In portrait there is one, at the bottom."""

    title: QRectF
    stage: QRectF
    caption: QRectF
    card_regions: tuple[QRectF, ...]
    footnote: QRectF


def compute_layout(
    screen: QSizeF, image_aspect_ratio: float, *, has_title: bool
) -> PresentationLayout:
    unit = min(screen.width(), screen.height()) / 100
    margin, footnote_height = 2 * unit, max(3 * unit, 18)
    width, bottom = screen.width() - 2 * margin, screen.height() - footnote_height
    title = QRectF(margin, margin, width, 11 * unit if has_title else 0)
    footnote, top = QRectF(margin, bottom, width, footnote_height), title.bottom()
    if screen.width() < _MIN_LANDSCAPE_ASPECT_RATIO * screen.height():
        stage_height = min(width / image_aspect_ratio, _MAX_STAGE_HEIGHT_FRACTION * (bottom - top))
        stage = QRectF(margin, top, width, stage_height)
        caption = QRectF(margin, stage.bottom(), width, 0.19 * (bottom - top))
        cards = QRectF(margin, caption.bottom(), width, bottom - caption.bottom())
        return PresentationLayout(title, stage, caption, (cards,), footnote)
    stage_width, caption_height = _MAX_STAGE_WIDTH_FRACTION * width, 23 * unit
    stage = QRectF(
        (screen.width() - stage_width) / 2, top, stage_width, bottom - top - caption_height
    )
    caption = QRectF(stage.left(), stage.bottom(), stage_width, caption_height)
    left_cards = QRectF(margin, top, stage.left() - 2 * margin, bottom - top)
    right_cards = left_cards.translated(stage.right(), 0)
    return PresentationLayout(title, stage, caption, (left_cards, right_cards), footnote)


def compute_cell_size(bounds: QSizeF, cell_count: int, aspect_ratio: float) -> QSizeF:
    """Return the largest cell with `aspect_ratio` of which `cell_count` fit into `bounds`."""
    width = max(
        min(bounds.width() / columns, aspect_ratio * bounds.height() / -(-cell_count // columns))
        for columns in range(1, cell_count + 1)
    )
    return QSizeF(width, width / aspect_ratio)


def arrange_cells(bounds: QRectF, cell_count: int, cell_size: QSizeF) -> list[QRectF]:
    """Return cells in centred rows, whose lengths differ by at most one."""
    width, height = cell_size.width(), cell_size.height()
    row_count = math.ceil(cell_count / max(1, int(bounds.width() / max(width, 1) + 1e-6)))
    cells = []
    for row_index in range(row_count):
        column_count = len(range(row_index, cell_count, row_count))
        left = bounds.center().x() - column_count * width / 2
        top = bounds.center().y() + (row_index - row_count / 2) * height
        cells += [QRectF(left + index * width, top, width, height) for index in range(column_count)]
    return cells
