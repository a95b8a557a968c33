"""The centre of presentation mode: the people, or a demonstration when nobody is present."""

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from ...outputs.colours import Pixels
from ..widgets.image_view import draw_pixels
from .action_previews import ActionAnimations
from .style import PresentationStyle, draw_fitted_text

MIN_DEMONSTRATION_TICKS = 40
_NAME_HEIGHT_FRACTION = 0.14


class Stage(QWidget):
    """Shows `pixels`, mirrored. While they are None, it demonstrates each action in turn."""

    def __init__(self, parent: QWidget, animations: ActionAnimations) -> None:
        super().__init__(parent)
        self.pixels: Pixels | None = None
        self.presentation_style = PresentationStyle()
        self._animations = animations
        self._label_index = self._tick = 0
        self.setAccessibleName("Silhouettes")

    @property
    def demonstrated_label(self) -> str | None:
        labels = self.presentation_style.labels
        if self.pixels is not None or not labels:
            return None
        return labels[self._label_index % len(labels)]

    def show_pixels(self, pixels: Pixels | None) -> None:
        if pixels is not self.pixels:
            self.pixels = pixels
            self.update()

    def advance_demonstration(self) -> None:
        """Show the next frame. The next action starts only after a whole number of cycles."""
        if (label := self.demonstrated_label) is None:
            return
        self._tick += 1
        is_cycle_complete = self._tick % self._animations.count_cycle_ticks(label) == 0
        if is_cycle_complete and self._tick >= MIN_DEMONSTRATION_TICKS:
            self._label_index, self._tick = self._label_index + 1, 0
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        style, rect = self.presentation_style, QRectF(self.rect())
        with QPainter(self) as painter:
            if self.pixels is not None:
                draw_pixels(painter, self.pixels, rect, mirrored=True)
            elif label := self.demonstrated_label:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                colour = style.get_action_colour(label)
                name_height = _NAME_HEIGHT_FRACTION * rect.height()
                if self._animations.has_animation(label):
                    image_rect = rect.adjusted(0, 0, 0, -name_height)
                    self._animations.draw_frame(painter, image_rect, label, colour, self._tick)
                    rect.setTop(image_rect.bottom())
                name = style.get_display_name(label)
                draw_fitted_text(painter, rect, name, colour, 0.6 * name_height)
