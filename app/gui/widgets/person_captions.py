"""An image view that draws a caption above each person."""

from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPen

from ...outputs.colours import get_person_colour
from ...session import Prediction, Snapshot
from .. import theme
from .controls import Alignment, draw_elided_text
from .image_view import ImageView, fit_rect

MASK_STRIDE = 4  # positions a caption well enough, at a sixteenth of the cost
FONT_HEIGHT_FRACTION = 0.03
MIN_FONT_PX = 11
MAX_WIDTH_FRACTION = 0.3


@dataclass(frozen=True)
class PersonCaption:
    """`x` and `y` locate the top of the person, as fractions of the unmirrored image."""

    person_id: int
    colour: str
    action_text: str
    x: float
    y: float
    is_selected: bool

    @property
    def lines(self) -> list[str]:
        return [text for text in (format_person_name(self.person_id), self.action_text) if text]


def get_display_colour(snapshot: Snapshot, person_id: int) -> str:
    """Return the colour of the person's slot, or grey if they are no longer tracked."""
    slot = snapshot.person_slots.get(person_id)
    return get_person_colour(slot) if slot else theme.MUTED


def format_person_name(person_id: int) -> str:
    return f"Person {person_id}"


def format_label_with_count(label: str, repetition_count: int) -> str:
    return f"{label} \N{MULTIPLICATION SIGN}{repetition_count}" if repetition_count > 1 else label


def create_person_captions(snapshot: Snapshot) -> list[PersonCaption]:
    """Return a caption for each visible person, in order of person ID."""
    state, captions = snapshot.primary_model_state, []
    for person_id, mask in sorted(snapshot.masks.items()):
        rows, columns = np.nonzero(mask[::MASK_STRIDE, ::MASK_STRIDE])
        if rows.size:
            action_text = _describe_action(state.get_prediction(person_id) if state else None)
            # The top of the median column is the head, so a caption does not follow raised hands.
            column = int(np.quantile(columns, 0.5, method="lower"))
            x = column * MASK_STRIDE / mask.shape[1]
            y = int(rows[abs(columns - column) <= 1][0]) * MASK_STRIDE / mask.shape[0]
            is_selected = person_id == snapshot.selected_person_id
            colour = get_display_colour(snapshot, person_id)
            captions.append(PersonCaption(person_id, colour, action_text, x, y, is_selected))
    return captions


def _describe_action(prediction: Prediction | None) -> str:
    if prediction is None or not prediction.is_current:
        return ""
    return format_label_with_count(prediction.label, prediction.repetition_count)


class CaptionedImageView(ImageView):
    """Captions have their person's colour, and the selected person's caption has a border."""

    def __init__(self, name: str, *, background: str = theme.BLACK) -> None:
        super().__init__(name, background=background)
        self.captions: list[PersonCaption] = []

    def show_captions(self, captions: list[PersonCaption]) -> None:
        if captions != self.captions:
            self.captions = captions
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        if self.pixels is None or not self.captions:
            return
        image_rect = fit_rect(self.pixels.shape, QRectF(self.rect()))
        font_px = max(MIN_FONT_PX, image_rect.height() * FONT_HEIGHT_FRACTION)
        occupied_rects: list[QRectF] = []
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.create_font(font_px, bold=True))
            for caption in self.captions:
                rect = self._compute_caption_rect(painter, caption, image_rect)
                while overlapping := [other for other in occupied_rects if other.intersects(rect)]:
                    rect.moveTop(overlapping[0].bottom() + 2)
                occupied_rects.append(rect)
                self._draw_caption(painter, caption, rect)

    def _compute_caption_rect(
        self, painter: QPainter, caption: PersonCaption, image_rect: QRectF
    ) -> QRectF:
        metrics = painter.fontMetrics()
        width = max(map(metrics.horizontalAdvance, caption.lines)) + metrics.height()
        width_px = min(width, image_rect.width() * MAX_WIDTH_FRACTION)
        height_px = metrics.height() * (len(caption.lines) + 0.3)
        x = (1 - caption.x if self.mirrored else caption.x) * image_rect.width() - width_px / 2
        y = caption.y * image_rect.height() - height_px - metrics.height() / 3
        offset = QPointF(min(max(x, 0), image_rect.width() - width_px), max(y, 0))
        return QRectF(0, 0, width_px, height_px).translated(image_rect.topLeft() + offset)

    def _draw_caption(self, painter: QPainter, caption: PersonCaption, rect: QRectF) -> None:
        colour, background = QColor(caption.colour), QColor(theme.BLACK)
        background.setAlpha(215)
        has_border = caption.is_selected and len(self.captions) > 1
        painter.setPen(QPen(colour, 1.5) if has_border else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(background)
        painter.drawRoundedRect(rect, 5, 5)
        line_height = painter.fontMetrics().height()
        line_rect = QRectF(
            rect.x() + 2, rect.y() + 0.15 * line_height, rect.width() - 4, line_height
        )
        for text, text_colour in zip(caption.lines, (colour, QColor(theme.TEXT)), strict=False):
            draw_elided_text(painter, line_rect, text, text_colour, Alignment.AlignHCenter)
            line_rect.translate(0, line_height)
