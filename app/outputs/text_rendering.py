"""Renders text to images, in any script for which a font is installed."""

import unicodedata
from functools import cache, lru_cache

import PIL.Image
from PIL import ImageDraw, ImageFont

Font = ImageFont.FreeTypeFont

# Pillow finds these in the system's font directories. Each line lists Windows, macOS, then Linux.
_FONT_FILES = (
    *("segoeui.ttf", "Helvetica.ttc", "NotoSans-Regular.ttf", "DejaVuSans.ttf"),
    *("msyh.ttc", "Hiragino Sans GB.ttc", "NotoSansCJK-Regular.ttc", "wqy-microhei.ttc"),
    *("malgun.ttf", "AppleSDGothicNeo.ttc", "DroidSansFallbackFull.ttf"),
    *("Nirmala.ttc", "Nirmala.ttf", "LeelawUI.ttf", "Arial Unicode.ttf"),
    *("NotoSansDevanagari-Regular.ttf", "NotoSansThai-Regular.ttf", "FreeSerif.ttf", "unifont.otf"),
)
_NONCHARACTER = "\uffff"
_PROBE_SIZE_PX = 24


@lru_cache(maxsize=1024)
def render_text(text: str, size_px: int, width_px: int) -> PIL.Image.Image:
    """Return the alpha mask of one line, `1.5 * size_px` high and elided to fit `width_px`.

    A character that the best font lacks is written as its code point, to keep labels distinct.
    """
    text = unicodedata.normalize("NFC", " ".join(text.split()))[:width_px]
    font_path = _select_font(text)
    text = "".join(char if _has_glyph(font_path, char) else f"[{ord(char):X}]" for char in text)
    font = _load_font(font_path, size_px)
    while len(text) > 4 and font.getlength(text) > width_px:
        text = text[:-4] + "..."
    mask = PIL.Image.new("L", (int(font.getlength(text)) + 2, size_px * 3 // 2))
    ImageDraw.Draw(mask).text((0, round(size_px * 1.1)), text, 255, font, anchor="ls")
    return mask


def _select_font(text: str) -> str | None:
    return max(
        _find_installed_fonts(), key=lambda path: sum(_has_glyph(path, char) for char in text)
    )


@cache
def _find_installed_fonts() -> list[str | None]:
    """Return the paths of the installed fonts. None stands for Pillow's default font."""
    paths: list[str | None] = []
    for name in _FONT_FILES:
        try:
            paths.append(str(ImageFont.truetype(name).path))
        except OSError:
            continue
    return [*paths, None]


@cache
def _load_font(path: str | None, size_px: int) -> Font:
    font = ImageFont.truetype(path, size_px) if path else ImageFont.load_default(size_px)
    assert isinstance(font, Font)
    return font


@cache
def _has_glyph(path: str | None, character: str) -> bool:
    """A font renders every character that it lacks as the same placeholder glyph."""
    font = _load_font(path, _PROBE_SIZE_PX)
    glyph, placeholder = (bytes(font.getmask(char)) for char in (character, _NONCHARACTER))
    return character == " " or glyph != placeholder
