"""Animations of the actions that a model recognises, and the cards that show them."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from ....core.frame import Image
from ..widgets.image_view import fit_rect
from .layout import arrange_cells, compute_cell_size
from .style import PresentationStyle, draw_fitted_text

if TYPE_CHECKING:
    from ....models.model import Model

TICK_MS = 80
PAUSE_TICKS = 5  # between repeats of an animation, so that its start and end are distinguishable
PAGE_TICKS = 80
MAX_CARDS_PER_PAGE = 24
CARD_ASPECT_RATIO = 0.9
_MAX_RENDER_HEIGHT_PX = 720
_EDGE_FRACTION = 0.3  # of the peak value; smoothing and then thresholding hides the pixel grid


class ActionAnimations:
    """One model's previews, mirrored like the silhouettes. The owner advances `tick`."""

    def __init__(self) -> None:
        self.model: Model | None = None
        self.tick = 0
        self._frames: dict[str, Image] = {}

    def set_model(self, model: "Model | None") -> None:
        if model is not self.model:
            self.model, self._frames = model, _crop_animations(model.previews if model else {})

    def has_animation(self, label: str) -> bool:
        return label in self._frames

    def count_cycle_ticks(self, label: str) -> int:
        return len(self._frames.get(label, ())) + PAUSE_TICKS

    def draw_frame(
        self, painter: QPainter, bounds: QRectF, label: str, colour: QColor, tick: int
    ) -> None:
        frames = self._frames[label]
        frame = frames[min(tick % self.count_cycle_ticks(label), len(frames) - 1)]
        rect = fit_rect(frame.shape, bounds)
        painter.drawImage(rect, _render_silhouette(frame, colour, rect.height()))


class ActionCard(NamedTuple):
    """`highlight_colour` is that of a person who is performing the action."""

    label: str
    confidence: float = 0.0
    highlight_colour: str | None = None


class ActionCardGrid(QWidget):
    """Draws `cards`, at the size at which `capacity` of them would fill the widget."""

    def __init__(self, parent: QWidget, animations: ActionAnimations) -> None:
        super().__init__(parent)
        self.cards: Sequence[ActionCard] = ()
        self.capacity = 1
        self.presentation_style = PresentationStyle()
        self._animations = animations
        self.setAccessibleName("Actions to try")

    def paintEvent(self, event: QPaintEvent | None) -> None:
        bounds = QRectF(self.rect())
        cell_size = compute_cell_size(bounds.size(), self.capacity, CARD_ASPECT_RATIO)
        cells, gap = arrange_cells(bounds, len(self.cards), cell_size), 0.035 * cell_size.height()
        with QPainter(self) as painter:
            hints = QPainter.RenderHint
            painter.setRenderHints(hints.Antialiasing | hints.SmoothPixmapTransform)
            for card, cell in zip(self.cards, cells, strict=True):
                self._draw_card(painter, cell.adjusted(gap, gap, -gap, -gap), card)

    def _draw_card(self, painter: QPainter, rect: QRectF, card: ActionCard) -> None:
        style, animations, height = self.presentation_style, self._animations, rect.height()
        colour, highlight = style.get_action_colour(card.label), card.highlight_colour
        painter.setPen(QPen(QColor(highlight), height * 0.025) if highlight else Qt.PenStyle.NoPen)
        painter.setBrush(style.get_text_colour(0.16 if highlight else 0.07))
        painter.drawRoundedRect(rect, height * 0.06, height * 0.06)
        content = rect.adjusted(height * 0.04, height * 0.05, -height * 0.04, -height * 0.05)
        bar = QRectF(0, 0, 0.9 * content.width() * card.confidence, height * 0.02)
        painter.fillRect(
            bar.translated(content.center().x() - bar.width() / 2, content.bottom()), colour
        )
        if animations.has_animation(card.label):
            image_rect = content.adjusted(0, 0, 0, -height * 0.24)
            animations.draw_frame(painter, image_rect, card.label, colour, animations.tick)
            content.setTop(image_rect.bottom())
        text_colour = style.get_text_colour(1.0 if highlight else 0.8)
        name = style.get_display_name(card.label)
        draw_fitted_text(painter, content, name, text_colour, height * 0.115)


def select_page(cards: Sequence[ActionCard], tick: int) -> Sequence[ActionCard]:
    """Return the cards to show at `tick`. The page of a highlighted card takes precedence."""
    page_count = max(1, math.ceil(len(cards) / MAX_CARDS_PER_PAGE))
    page_size = math.ceil(len(cards) / page_count)
    highlighted_pages = (
        index // page_size for index, card in enumerate(cards) if card.highlight_colour
    )
    page_index = next(highlighted_pages, tick // PAGE_TICKS % page_count)
    return cards[page_index * page_size : (page_index + 1) * page_size]


def _crop_animations(previews: Mapping[str, Image]) -> dict[str, Image]:
    """Crop every preview to their common bounding box, so that they keep one scale."""
    animations = {label: frames for label, frames in previews.items() if frames.any()}
    if not animations:
        return {}
    boxes = np.array([cv2.boundingRect(frames.max(axis=0)) for frames in animations.values()])
    left, top = boxes[:, :2].min(axis=0)
    right, bottom = (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
    return {
        label: np.pad(frames[:, top:bottom, left:right], ((0, 0), (1, 1), (1, 1)))
        for label, frames in animations.items()
    }


def _render_silhouette(silhouette: Image, colour: QColor, height_px: float) -> QImage:
    scale = max(1.0, min(height_px, _MAX_RENDER_HEIGHT_PX) / len(silhouette))
    coverage = silhouette[:, ::-1].astype(np.float32) / max(1, int(silhouette.max()))
    smoothed = cv2.GaussianBlur(coverage, (3, 3), 0.6)
    enlarged = cv2.resize(smoothed, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    opacity = np.clip((enlarged - _EDGE_FRACTION) * max(scale, 2) + 0.5, 0, 1) * 255
    pixels = opacity.astype(np.uint32) << 24 | colour.rgb() & 0xFFFFFF
    height, width = pixels.shape
    return QImage(pixels.tobytes(), width, height, QImage.Format.Format_ARGB32).copy()
