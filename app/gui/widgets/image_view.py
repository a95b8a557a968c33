"""Drawing pixel arrays with Qt."""

from typing import cast

import cv2
import numpy as np
from PyQt6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from ....core.frame import Image
from ...outputs.colours import Pixels
from .. import theme
from .controls import Alignment, draw_elided_text


def rgb_to_pixels(colour: Image) -> Pixels:
    return cv2.cvtColor(colour, cv2.COLOR_RGB2BGRA).view(np.uint32)[..., 0]


def fit_rect(shape: tuple[int, ...], bounds: QRectF) -> QRectF:
    """Return the largest rectangle centred in `bounds` with the aspect ratio of `shape`."""
    size = QSizeF(shape[1], shape[0]).scaled(bounds.size(), Qt.AspectRatioMode.KeepAspectRatio)
    rect = QRectF(QPointF(), size)
    rect.moveCenter(bounds.center())
    return rect


def draw_pixels(
    painter: QPainter, pixels: Pixels, bounds: QRectF, *, mirrored: bool = False
) -> None:
    """Draw `pixels` as large as `bounds` allows, preserving the aspect ratio."""
    rect = fit_rect(pixels.shape, bounds)
    pixel_ratio = device.devicePixelRatioF() if (device := painter.device()) else 1.0
    size = max(1, round(rect.width() * pixel_ratio)), max(1, round(rect.height() * pixel_ratio))
    bgra = np.ascontiguousarray(pixels)[..., None].view(np.uint8)
    # OpenCV scales several times faster than Qt's painter, and releases the GIL.
    scaled = cv2.resize(cv2.flip(bgra, 1) if mirrored else bgra, size)
    image = QImage(cast(bytes, scaled.data), size[0], size[1], QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(pixel_ratio)
    painter.drawImage(QPointF(round(rect.x()), round(rect.y())), image)


class ImageView(QWidget):
    """Displays one image scaled to fit, or `placeholder` text if there is no image."""

    def __init__(self, name: str, *, background: str = theme.BLACK) -> None:
        super().__init__()
        self._background = QColor(background)
        self.pixels: Pixels | None = None
        self.mirrored = False
        self.placeholder = ""
        self.setAccessibleName(name)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_pixels(self, pixels: Pixels | None, placeholder: str = "") -> None:
        if pixels is not None or self.pixels is not None or placeholder != self.placeholder:
            self.pixels, self.placeholder = pixels, placeholder
            self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(80, 60)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self._background)
            if self.pixels is None:
                draw_elided_text(
                    painter,
                    QRectF(self.rect()),
                    self.placeholder,
                    theme.FAINT,
                    Alignment.AlignHCenter,
                )
            else:
                draw_pixels(painter, self.pixels, QRectF(self.rect()), mirrored=self.mirrored)
