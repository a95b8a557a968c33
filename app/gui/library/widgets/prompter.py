"""The recording prompts, in text that is large enough to read from across a room."""

import math
from typing import NamedTuple

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from .....models.data.labels import NO_ACTION
from ....library.capture.planning import Prompt
from ....library.schema import format_label
from ... import theme
from ...widgets.controls import Alignment, draw_elided_text, fit_font

_ACTIVE_BACKGROUNDS = {"go": "#0f4f3a", "hold": "#5a4312", "release": "#0f4f3a"}
_PHASE_SOUNDS = {"go": "go", "hold": "hold", "release": "go", "done": "done"}


class PromptText(NamedTuple):
    """The four lines of a prompt, from top to bottom."""

    label: str
    command: str
    hint: str
    status: str


class Prompter(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.prompt: Prompt | None = None

    def show_prompt(self, prompt: Prompt) -> None:
        text = format_prompt(prompt)
        if self.prompt is None or text != format_prompt(self.prompt):
            self.setAccessibleName(" ".join(text))
            self.update()
        self.prompt = prompt

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if (prompt := self.prompt) is None:
            return
        text, is_active = format_prompt(prompt), prompt.phase in _ACTIVE_BACKGROUNDS
        rect = QRectF(self.rect())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(_ACTIVE_BACKGROUNDS.get(prompt.phase, theme.PANEL)))
            painter.drawRoundedRect(rect, 8, 8)
            rect.adjust(24, 0, -24, 0)
            for line, top, height, colour in (  # `top` and `height` are fractions of the widget.
                (text.label, 0.03, 0.24, theme.TEXT),
                (text.command, 0.26, 0.42, theme.TEXT if is_active else theme.ACCENT),
                (text.hint, 0.68, 0.13, theme.AMBER),
                (text.status, 0.81, 0.11, theme.TEXT if is_active else theme.MUTED),
            ):
                bounds = QRectF(rect.x(), top * rect.height(), rect.width(), height * rect.height())
                fit_font(painter, line, bounds.width(), 0.8 * bounds.height())
                draw_elided_text(painter, bounds, line, colour, Alignment.AlignHCenter)
            _paint_progress(painter, rect, prompt)


def _paint_progress(painter: QPainter, rect: QRectF, prompt: Prompt) -> None:
    step_px = rect.width() / prompt.total_count
    for index in range(prompt.total_count):
        segment = QRectF(rect.x() + index * step_px, 0.94 * rect.height(), 0.9 * step_px, 18)
        pending_colour = theme.TEXT if index == prompt.completed_count else theme.LINE
        is_complete = index < prompt.completed_count
        painter.fillRect(segment, QColor(theme.ACCENT if is_complete else pending_colour))


def format_prompt(prompt: Prompt) -> PromptText:
    request, seconds = prompt.request, str(max(math.ceil(prompt.remaining_ms / 1000), 1))
    status = f"Take {request.take_number} of {request.take_count}"
    go_command, go_hint = "GO", "Once, then keep still"
    if request.label == NO_ACTION:
        status, go_command, go_hint = "Anything but the actions", seconds, "Stretch, scratch, turn"
    elif request.is_pose:
        go_hint = "Take the pose and hold it"
    elif request.repetition_count > 1:
        status = f"A set of {request.repetition_count} repetitions"
        go_hint = f"{request.repetition_count} times, then keep still"
    command, hint = {
        "countdown": (seconds, prompt.message),
        "go": (go_command, go_hint),
        "hold": (f"HOLD {seconds}", "Keep the pose"),
        "release": ("RELEASE", "Relax, then keep still"),
    }.get(prompt.phase, ("Get ready", prompt.message))
    if prompt.has_other_people:
        status = "Someone else is in view"
    return PromptText(format_label(request.label), command, hint, status)


def select_sound(previous: Prompt, current: Prompt) -> str | None:
    """Return the key in TONES of the sound for this change of prompt, if it has one."""
    if current.phase == "countdown":
        return "tick" if format_prompt(previous).command != format_prompt(current).command else None
    if current.phase == previous.phase:
        return None
    return _PHASE_SOUNDS.get(current.phase, "retry" if current.is_retry else "recorded")
