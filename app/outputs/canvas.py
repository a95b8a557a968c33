"""Drawing primitives for the replay video."""

import cv2
import PIL.Image
from PIL import ImageDraw

from . import colours
from .text_rendering import render_text

Box = tuple[int, int, int, int]  # left, top, width, height


class Canvas:
    """Draws on `image` in place. Coordinates are pixels, and colours are `#rrggbb` strings."""

    def __init__(self, image: PIL.Image.Image) -> None:
        self.image = image
        self._draw = ImageDraw.Draw(image)

    def copy(self) -> "Canvas":
        return Canvas(self.image.copy())

    def fill_box(self, box: Box, colour: str, *, radius: int = 0) -> None:
        left, top, width, height = box
        corners = (left, top, left + width - 1, top + height - 1)
        self._draw.rounded_rectangle(corners, radius, colour)

    def fill_polygon(self, points: list[tuple[float, float]], colour: str) -> None:
        self._draw.polygon(points, colour)

    def draw_image(self, pixels: colours.Pixels, box: Box) -> Box:
        """Fit `pixels` into `box`, centred on black, and return the box that they occupy."""
        left, top, width, height = box
        scale = min(width / pixels.shape[1], height / pixels.shape[0])
        columns, rows = (max(round(side * scale), 1) for side in pixels.shape[::-1])
        image = PIL.Image.fromarray(cv2.resize(colours.to_rgb(pixels), (columns, rows)))
        if (columns, rows) != (width, height):
            self.fill_box(box, colours.BLACK)
        origin = left + (width - columns) // 2, top + (height - rows) // 2
        self.image.paste(image, origin)
        return *origin, columns, rows

    def draw_text(
        self,
        text: str,
        x: int,
        y: int,
        size_px: int,
        colour: str,
        *,
        width: int = 400,
        align: float = 0,
    ) -> None:
        """Draw one line, elided to `width`. `align` is the fraction of it that lies left of `x`."""
        mask = render_text(text, size_px, width)
        self.image.paste(colour, (x - round(align * mask.width), y), mask)
