"""Rendering people's silhouettes with fading motion trails."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from ....core.frame import Depth, Image
from ...outputs.colours import Pixels, interpolate_colours, tint_person
from ...session.state import Mask

TRAIL_WIDTH_PX = 320  # the trails are blurred, so a higher resolution would not show
HALF_LIFE_MS = 450
MIN_COMPARISON_INTERVAL_MS = 50  # over a shorter interval, slow motion resembles edge noise
MIN_CHANGE_MM = 90  # above the sensor's noise at 4 m
_NOISE_KERNEL = np.ones((3, 3), np.uint8)
_BORDER_KERNEL = np.ones((7, 7), np.uint8)
_TRAIL_STOPS = {110: "#7a1f8f", 180: "#f0587a", 255: "#ffd27a"}
_EDGE_CONTRAST_LUT = np.clip((np.arange(256) - 128) * 3 + 128, 0, 255).astype(np.uint8)


class TrailRenderer:
    """Trails fade with the frames' timestamps, so they do not fade while playback is paused."""

    def __init__(self, background_colour: str = "#000000") -> None:
        self._colours = interpolate_colours({0: background_colour, **_TRAIL_STOPS}, np.arange(256))
        self.intensity: NDArray[np.float32] = np.zeros((0, 0), np.float32)
        self._reference_mm: Depth = np.zeros((0, 0), np.uint16)
        self._time_ms = self._reference_time_ms = 0

    def render_frame(
        self, depth_mm: Depth, people: Sequence[tuple[Mask, str]], time_ms: int
    ) -> Pixels:
        """Render `people`, each a mask and a colour, at twice the trails' resolution."""
        size = TRAIL_WIDTH_PX, max(1, round(TRAIL_WIDTH_PX * depth_mm.shape[0] / depth_mm.shape[1]))
        people_mm, shading = _render_people(depth_mm, people, size)
        self._update_trails(people_mm, time_ms)
        output_size = 2 * size[0], 2 * size[1]
        core, halo = (
            cv2.GaussianBlur(self.intensity, (0, 0), 1.2),
            cv2.blur(self.intensity, (15, 15)),
        )
        glow = cv2.convertScaleAbs(cv2.addWeighted(core, 0.75, halo, 0.6, 0), alpha=255)
        trails = self._colours.take(np.asarray(cv2.resize(glow, output_size)))
        silhouettes = cv2.GaussianBlur((people_mm > 0).view(np.uint8) * np.uint8(255), (5, 5), 1.1)
        alpha = cv2.LUT(cv2.resize(silhouettes, output_size), _EDGE_CONTRAST_LUT)
        opacity = alpha.astype(np.float32) / 255
        foreground = cv2.resize(cv2.blur(_view_as_bgra(shading), (3, 3)), output_size)
        image = cv2.blendLinear(foreground, _view_as_bgra(trails), opacity, 1 - opacity)
        return image.view(np.uint32)[..., 0]

    def _update_trails(self, people_mm: Depth, time_ms: int) -> None:
        elapsed_ms, self._time_ms = time_ms - self._time_ms, time_ms
        if self._reference_mm.shape != people_mm.shape or elapsed_ms < 0:
            self.intensity = np.zeros(people_mm.shape, np.float32)
            self._reference_mm, self._reference_time_ms = people_mm, time_ms
            elapsed_ms = 0
        has_moved = (cv2.absdiff(people_mm, self._reference_mm) > MIN_CHANGE_MM).view(np.uint8)
        self.intensity *= 0.5 ** (elapsed_ms / HALF_LIFE_MS)
        motion = cv2.morphologyEx(has_moved, cv2.MORPH_OPEN, _NOISE_KERNEL)
        np.maximum(self.intensity, motion, out=self.intensity)
        if time_ms - self._reference_time_ms >= MIN_COMPARISON_INTERVAL_MS:
            self._reference_mm, self._reference_time_ms = people_mm, time_ms


def _render_people(
    depth_mm: Depth, people: Sequence[tuple[Mask, str]], size: tuple[int, int]
) -> tuple[Depth, Pixels]:
    """Return the people's depth and their shaded colours, both at `size` (width, height)."""
    resized_mm = cv2.resize(depth_mm, size, interpolation=cv2.INTER_NEAREST)
    people_mm = np.zeros(resized_mm.shape, np.uint16)
    shading = np.full(resized_mm.shape, 0xFF000000, np.uint32)
    for mask, colour in people:
        resized_mask = cv2.resize(mask.view(np.uint8), size, interpolation=cv2.INTER_NEAREST)
        person_mm = np.asarray(cv2.medianBlur(resized_mm * resized_mask, 3), np.uint16)
        # The shading extends beyond the outline, so that the soft edge has no dark fringe.
        border_mm = cv2.dilate(person_mm, _BORDER_KERNEL) * (people_mm == 0)
        extended_mm = np.where(person_mm > 0, person_mm, border_mm)
        tint_person(shading, extended_mm, extended_mm > 0, colour)
        np.copyto(people_mm, person_mm, where=person_mm > 0)
    return people_mm, shading


def _view_as_bgra(pixels: Pixels) -> Image:
    return pixels[..., None].view(np.uint8)
