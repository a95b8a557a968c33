"""The configured text and colours of presentation mode."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QPainter

from ....models.data.labels import match_known_name
from ...installation.config import PresentationConfig
from ...outputs import colours
from .. import theme
from ..widgets.controls import Alignment

_MIN_FONT_PX = 7
_FONT_STEP = 0.88


@dataclass(frozen=True)
class PresentationStyle:
    """Looks up `config` for a model whose enabled actions are `labels`."""

    config: PresentationConfig = field(default_factory=PresentationConfig)
    labels: tuple[str, ...] = ()

    def get_display_name(self, label: str) -> str:
        """Return the configured name, or else the label with spaces between its words."""
        return _get_by_label(self.config.names, label) or label.replace("-", " ")

    def get_action_colour(self, label: str) -> QColor:
        colour = _get_by_label(self.config.action_colours, label)
        return QColor(colour or colours.get_action_colour(label, self.labels))

    def get_person_colour(self, slot: int) -> str:
        palette = self.config.person_colours
        return palette[(slot - 1) % len(palette)] if palette else colours.get_person_colour(slot)

    def get_text_colour(self, opacity: float = 1.0) -> QColor:
        colour = QColor(self.config.text_colour)
        colour.setAlphaF(opacity)
        return colour

    def translate_message(self, message: str) -> str:
        """Return the translation with the longest key that starts `message`, or `message`."""
        translations = self.config.translations
        keys = [key for key in translations if message.casefold().startswith(key.casefold())]
        return translations[max(keys, key=len)] if keys else message


def draw_fitted_text(
    painter: QPainter, rect: QRectF, text: str, colour: QColor, max_size_px: float
) -> None:
    """Draw plain `text`, centred and wrapped, in the largest bold font that fits `rect`."""
    flags, size_px = Alignment.AlignCenter | Qt.TextFlag.TextWordWrap, max_size_px
    painter.setPen(colour)  # without a pen, `boundingRect` is empty
    painter.setFont(theme.create_font(size_px, bold=True))
    while size_px > _MIN_FONT_PX and not rect.contains(painter.boundingRect(rect, flags, text)):
        size_px *= _FONT_STEP
        painter.setFont(theme.create_font(size_px, bold=True))
    painter.drawText(rect, flags, text)


def _get_by_label(table: Mapping[str, str], label: str) -> str | None:
    return table.get(match_known_name(label, table))
