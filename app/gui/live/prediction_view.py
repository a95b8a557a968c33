"""The current action and its repetition count, in large type."""

from collections.abc import Sequence

from PyQt6.QtCore import QRectF, QSize
from PyQt6.QtGui import QPainter, QPaintEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from ....core.events import Span
from ...session import ModelState, Prediction
from ...session.model_state import PREDICTION_HOLD_SECONDS
from .. import theme
from ..widgets.controls import (
    Alignment,
    ElidedLabel,
    create_column,
    create_label,
    draw_elided_text,
    fit_font,
    set_role,
    set_text_or_hide,
)

STAGE_TEXTS = {"ongoing": "in progress", "fresh": "recognised", "past": "last action"}
MAX_FONT_PX = 72


class Headline(QWidget):
    """One line of text that is as large as fits, with a repetition count at its right."""

    def __init__(self) -> None:
        super().__init__()
        self.text, self.repetition_count, self._colour = "", 0, theme.TEXT
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)

    def show_text(self, text: str, colour: str, repetition_count: int = 0) -> None:
        if (text, colour, repetition_count) != (self.text, self._colour, self.repetition_count):
            self.text, self._colour, self.repetition_count = text, colour, repetition_count
            self.setAccessibleName(text)
            self.setAccessibleDescription(
                f"Repetition {repetition_count}" if repetition_count else ""
            )
            self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(60, 40)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        rect = QRectF(self.rect())
        with QPainter(self) as painter:
            if self.repetition_count:
                count_text = f"\N{MULTIPLICATION SIGN}{self.repetition_count}"
                fit_font(painter, count_text, rect.width() * 0.4, min(rect.height(), MAX_FONT_PX))
                draw_elided_text(painter, rect, count_text, theme.TEXT, Alignment.AlignRight)
                rect.adjust(0, 0, -painter.fontMetrics().horizontalAdvance(count_text) - 10, 0)
            fit_font(painter, self.text, rect.width(), min(rect.height() * 0.78, MAX_FONT_PX))
            draw_elided_text(painter, rect, self.text, self._colour)


class PredictionView(QWidget):
    """Shows one model's prediction for the primary person, and the ground truth if it is known."""

    def __init__(self) -> None:
        super().__init__()
        self.headline = Headline()
        self.is_compact = False  # omits the repetition count and shortens the captions
        self._title_label = ElidedLabel("heading")
        self._detail_label, self._ground_truth_label = ElidedLabel("muted"), ElidedLabel("muted")
        self._error_label = create_label("", "warning", wrap=True)
        self._error_label.setAlignment(Alignment.AlignTop)
        self._error_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(
            create_column(
                self._title_label,
                (self.headline, 1),
                (self._error_label, 1),
                self._detail_label,
                self._ground_truth_label,
                spacing=1,
            )
        )

    def show_model_state(
        self, state: ModelState | None, time_seconds: float, labels: Sequence[str], title: str
    ) -> None:
        """`labels` determines the colours, and `time_seconds` is the current frame's time."""
        error_message = state.error_message if state else None
        prediction = state.prediction if state else None
        # The ground truth does not say whose it is, so it is hidden for several people.
        is_group = state and state.analysis and len(state.analysis.people) > 1
        span = state.ground_truth[-1] if state and state.ground_truth and not is_group else None
        is_outdated = bool(state and span and _is_for_earlier_action(state, span))
        prediction = None if is_outdated else prediction
        self._title_label.setText(title)
        set_text_or_hide(self._error_label, error_message)
        for widget in (self.headline, self._detail_label):
            widget.setVisible(not error_message)
        if prediction:
            self._show_prediction(prediction, labels)
        else:
            is_present = state and state.analysis and state.analysis.present
            self.headline.show_text("\N{EM DASH}", theme.FAINT)
            self._detail_label.setText(
                ("not recognised yet" if is_outdated else "no action yet") if is_present else ""
            )
        prefix = "true" if self.is_compact else "ground truth"
        text = f"{prefix}: {span.label}" if span and not error_message else None
        set_text_or_hide(self._ground_truth_label, text)
        role = "muted"
        is_recent = span and time_seconds <= span.end + PREDICTION_HOLD_SECONDS
        if span and is_recent and prediction and prediction.stage != "past":
            role = "good" if prediction.label == span.label else "warning"
        set_role(self._ground_truth_label, role)

    def _show_prediction(self, prediction: Prediction, labels: Sequence[str]) -> None:
        if prediction.is_current:
            colour = theme.get_action_colour(prediction.label, labels).name()
            shows_count = prediction.repetition_count > 1 and not self.is_compact
            repetition_count = prediction.repetition_count if shows_count else 0
            self.headline.show_text(prediction.label, colour, repetition_count)
        else:
            self.headline.show_text(prediction.label, theme.FAINT)
        is_held = prediction.is_pose and prediction.stage == "ongoing"
        stage_text = "pose is being held" if is_held else STAGE_TEXTS[prediction.stage]
        separator = " " if self.is_compact else "  ·  "
        self._detail_label.setText(f"{prediction.confidence:.0%}{separator}{stage_text}")


def _is_for_earlier_action(state: ModelState, span: Span) -> bool:
    """Return whether the prediction is of another action, which ended before `span` began."""
    prediction, analysis = state.prediction, state.last_event_analysis
    if prediction is None or prediction.stage == "ongoing" or prediction.label == span.label:
        return False
    return analysis is not None and analysis.primary_events[-1].end <= span.start
