"""Renders one image of a replay: depth, maps, predictions, confidences and a timeline."""

from collections import deque

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from ...core.analysis import VIEW_NAMES, Analysis, DisplayMaps
from ...core.engine import Engine
from ...core.events import Event
from ...core.frame import Frame, Image
from ...core.tracking.person_slots import assign_person_slots
from ...core.tracking.result import TrackingResult
from ...models.model import Model
from ..session.model_state import ModelState, Prediction
from . import colours
from .canvas import Box, Canvas
from .maps import LEVELS
from .text_rendering import render_text

WIDTH, HEIGHT = 1280, 720

_DEPTH_BOX = (24, 56, 736, 552)
_TIMELINE_BOX = (24, 624, 736, 72)
_PREDICTION_BOX = (776, 56, 480, 272)
_MAPS_BOX = (776, 344, 480, 352)
_TILE_PX, _TILE_PITCH_PX = 100, 104
_CAPTION_SIZE_PX, _CAPTION_HEIGHT_PX, _CAPTION_MAX_WIDTH_PX = 16, 26, 220
_BAR_COUNT = 5
_MIN_VISIBLE_CONFIDENCE = 0.005  # anything lower rounds to 0%
_TIMELINE_SECONDS = 20.0


class ReplayRenderer:
    """Call `update` with every analysis of `engine`, and `render` for every video frame.

    The panels describe the primary person. If `engine` recognises several people, each of them
    also has a colour and a caption in the depth image, and a lane in the timeline.
    """

    def __init__(self, title: str, model: Model, engine: Engine, *, simulated: bool) -> None:
        self._model, self._engine, self._simulated = model, engine, simulated
        self._history: deque[Analysis] = deque()
        self._events: deque[tuple[Event, int]] = deque()  # with the slot of its person
        self._state = ModelState("", model)
        self._masks: dict[int, NDArray[np.bool_]] = {}
        self._slots: dict[int, int] = {}
        self._has_several_people = False
        self._background = Canvas(PIL.Image.new("RGB", (WIDTH, HEIGHT), colours.BACKGROUND))
        self._background.draw_text(title, 24, 15, 18, colours.MUTED, width=1080)
        for box in (_TIMELINE_BOX, _PREDICTION_BOX, _MAPS_BOX):
            self._background.fill_box(box, colours.PANEL, radius=8)
        self._panels = self._background

    def update(self, analysis: Analysis, tracking: TrackingResult) -> None:
        self._masks = {
            person.person_id: tracking.render_mask(self._engine.config.part, person.person_id)
            for person in analysis.person_analyses
        }
        person_ids = [*self._masks, *(person.person_id for person in analysis.people)]
        self._slots = assign_person_slots(person_ids, self._slots)
        # This stays set, so that a person keeps their colour when the others leave.
        self._has_several_people |= self._engine.max_people > 1 and len(self._masks) > 1
        self._history.append(analysis)
        self._events.extend((event, self._slots[event.person_id]) for event in analysis.events)
        start_seconds = analysis.time_ms / 1000 - _TIMELINE_SECONDS
        while self._history[0].time_ms < start_seconds * 1000:
            self._history.popleft()
        while self._events and self._events[0][0].end < start_seconds:
            self._events.popleft()
        self._state = ModelState(
            "",
            self._model,
            history=tuple(self._history),
            last_event_analysis=(
                analysis if analysis.primary_events else self._state.last_event_analysis
            ),
            actions=self._engine.labels,
        )
        self._panels = self._background.copy()
        self._draw_prediction(analysis)
        self._draw_maps(self._engine.render_maps())
        self._draw_timeline(start_seconds)

    def render(self, frame: Frame) -> PIL.Image.Image:
        canvas = self._panels.copy()
        self._draw_depth(canvas, frame)
        if self._simulated:
            left, top = _DEPTH_BOX[:2]
            canvas.fill_box((left + 10, top + 10, 104, 26), colours.BLACK, radius=5)
            canvas.draw_text("SIMULATED", left + 62, top + 13, 14, colours.AMBER, align=0.5)
        minutes, tenths = divmod(frame.time_ms // 100, 600)
        clock_text = f"{minutes}:{tenths / 10:04.1f}"
        canvas.draw_text(clock_text, WIDTH - 24, 15, 18, colours.MUTED, align=1)
        return canvas.image

    def _draw_depth(self, canvas: Canvas, frame: Frame) -> None:
        if not self._has_several_people:
            mask = next(iter(self._masks.values()), None)
            canvas.draw_image(colours.colourise_depth(frame.depth_mm, mask), _DEPTH_BOX)
            return
        pixels = colours.colourise_depth(frame.depth_mm, None)
        for person_id, mask in self._masks.items():
            colour = colours.get_person_colour(self._slots[person_id])
            colours.tint_person(pixels, frame.depth_mm, mask, colour)
        image_box = canvas.draw_image(pixels, _DEPTH_BOX)
        for person_id, mask in reversed(self._masks.items()):  # the primary person's is on top
            if mask.any():
                self._draw_caption(canvas, person_id, mask, image_box)

    def _draw_caption(
        self, canvas: Canvas, person_id: int, mask: NDArray[np.bool_], image_box: Box
    ) -> None:
        """Draw the person's ID and prediction above their head, within `image_box`."""
        text = f"Person {person_id}"
        if prediction_text := _format_prediction(self._state.get_prediction(person_id)):
            text = f"{person_id}: {prediction_text}"
        image_left, image_top, image_width, _ = image_box
        scale = image_width / mask.shape[1]
        mask_left, mask_top, mask_width, _ = cv2.boundingRect(mask.view(np.uint8))
        width = render_text(text, _CAPTION_SIZE_PX, _CAPTION_MAX_WIDTH_PX).width + 16
        left = round((mask_left + mask_width / 2) * scale - width / 2)
        left = image_left + max(min(left, image_width - width), 0)
        top = image_top + max(round(mask_top * scale) - _CAPTION_HEIGHT_PX - 6, 0)
        colour = colours.get_person_colour(self._slots[person_id])
        canvas.fill_box((left, top, width, _CAPTION_HEIGHT_PX), colour, radius=5)
        canvas.draw_text(
            text, left + 8, top + 1, _CAPTION_SIZE_PX, colours.BLACK, width=_CAPTION_MAX_WIDTH_PX
        )

    def _draw_prediction(self, analysis: Analysis) -> None:
        canvas, prediction = self._panels, self._state.prediction
        left, top = _PREDICTION_BOX[0] + 20, _PREDICTION_BOX[1] + 10
        width = _PREDICTION_BOX[2] - 40
        if prediction and (text := _format_prediction(prediction)):
            size_px = 48 if render_text(text, 48, 2 * width).width <= width else 30
            colour = self._get_action_colour(prediction.label)
            canvas.draw_text(text, left, top + 40 - size_px * 3 // 4, size_px, colour, width=width)
        else:
            text = "No action" if analysis.present else "No person in view"
            canvas.draw_text(text, left, top + 18, 30, colours.FAINT)
        confidences = self._state.confidences
        for rank, index in enumerate(np.argsort(-confidences, kind="stable")[:_BAR_COUNT]):
            y, confidence = top + 92 + 32 * rank, float(confidences[index])
            canvas.fill_box((left + 190, y + 8, 196, 10), colours.LINE, radius=5)
            if confidence >= _MIN_VISIBLE_CONFIDENCE:
                label = self._engine.labels[index]
                canvas.draw_text(label, left, y, 17, colours.TEXT, width=180)
                bar = (left + 190, y + 8, max(round(196 * confidence), 10), 10)
                canvas.fill_box(bar, self._get_action_colour(label), radius=5)
                canvas.draw_text(f"{confidence:.0%}", left + width, y, 17, colours.MUTED, align=1)

    def _draw_maps(self, display_maps: DisplayMaps) -> None:
        canvas, left, top = self._panels, _MAPS_BOX[0] + 36, _MAPS_BOX[1] + 32

        def draw_tile(values: Image, x: int, y: int, caption: str) -> None:
            canvas.draw_image(colours.colourise_map(values), (x, y, _TILE_PX, _TILE_PX))
            canvas.draw_text(caption, x + _TILE_PX // 2, y - 24, 14, colours.MUTED, align=0.5)

        for row, level in enumerate(LEVELS):
            y = top + row * _TILE_PITCH_PX
            for column, view in enumerate(VIEW_NAMES):
                x = left + column * _TILE_PITCH_PX
                draw_tile(display_maps.dmm[row, column], x, y, "" if row else view)
            mask = render_text(level.replace("-", " "), 14, _TILE_PX).rotate(90, expand=True)
            canvas.image.paste(colours.MUTED, (left - 26, y + (_TILE_PX - mask.height) // 2), mask)
        left += 3 * _TILE_PITCH_PX + 14
        draw_tile(display_maps.dmhi, left, top, "DMHI")
        if display_maps.rdmhi is not None:
            draw_tile(display_maps.rdmhi, left, top + _TILE_PITCH_PX + 28, "RDMHI")

    def _draw_timeline(self, start_seconds: float) -> None:
        canvas, left, top = self._panels, _TIMELINE_BOX[0] + 10, _TIMELINE_BOX[1] + 8
        width, bottom = _TIMELINE_BOX[2] - 20, top + 56

        def to_x(seconds: float) -> int:
            return left + round(max(seconds - start_seconds, 0) / _TIMELINE_SECONDS * width)

        curve = [(to_x(a.time_ms / 1000), bottom - 28 * min(a.energy, 1)) for a in self._history]
        canvas.fill_polygon([(curve[0][0], bottom), *curve, (curve[-1][0], bottom)], colours.FAINT)
        lane_slots = sorted({slot for _, slot in self._events})
        lane_count = len(lane_slots) if self._has_several_people else 1
        lane_pitch = max(min((bottom - top) // max(lane_count, 1), 24), 4)
        for event, slot in self._events:
            x, length = to_x(event.start), max(to_x(event.end) - to_x(event.start), 4)
            y, colour = top, self._get_action_colour(event.label)
            if self._has_several_people:
                y += lane_slots.index(slot) * lane_pitch
                colour = colours.get_person_colour(slot)
            canvas.fill_box((x, y, length, lane_pitch - 2), colour, radius=4)
            if length > 30 and lane_pitch >= 18:
                text_y = y + (lane_pitch - 20) // 2
                canvas.draw_text(event.label, x + 4, text_y, 12, colours.BLACK, width=length - 6)

    def _get_action_colour(self, label: str) -> str:
        return colours.get_action_colour(label, self._model.labels)


def _format_prediction(prediction: Prediction | None) -> str:
    """Return the label and its repetition count, or nothing if the prediction has expired."""
    if prediction is None or prediction.stage == "past":
        return ""
    count = prediction.repetition_count
    return f"{prediction.label} \N{MULTIPLICATION SIGN}{count}" if count > 1 else prediction.label
