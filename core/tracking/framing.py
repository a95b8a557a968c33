"""Whether a person's whole body is in view, and the advice to show if it is not."""

from typing import NamedTuple

from ..frame import Depth
from ..segmentation.geometry import Geometry, compute_height, unproject_pixel
from .tracks import Track

NO_PERSON = "Nobody in view"
OUTSIDE_ZONE = "Step into the active zone"
NO_HAND = "Hold one hand out towards the camera"
MISSING_DEPTH = "Too little of your body is visible: dark or shiny clothes return no depth"

_EDGE_FRACTION = 0.03  # of the width: a Kinect v1 has no depth in its last columns
_ANKLE_HEIGHT_MM = 200.0
_BELOW_OUTLINE_PX = 4  # clear of the outline's flicker
_OCCLUDER_STEP_MM = 250.0  # nearer than the floor just below the feet would be
_RAISED_OCCLUDER_STEP_MM = 100.0  # below a body that is known to end above the floor
_HEAD_RADIUS_MM = 150.0  # includes a margin for a tilted head
_MAX_DISTANCE_MM = 4300.0
_DEBOUNCE_MS = 700  # a hand that leaves the view for a moment needs no advice


class Framing(NamedTuple):
    head_cut: bool
    feet_cut: bool
    advice: str | None


def assess_framing(track: Track, depth_mm: Depth, geometry: Geometry) -> Framing:
    """Assess a track that is visible in the frame `depth_mm`."""
    crop_mm, top, left = track.crop_mm, track.top, track.left
    (x_mm, _, z_mm), (height, width) = track.centre, depth_mm.shape
    centre_column = geometry.cx + geometry.fx * x_mm / z_mm
    radius_px = _HEAD_RADIUS_MM * geometry.fx / z_mm
    head_cut = top <= 1 and any(
        abs(left + column - centre_column) < radius_px
        for column in crop_mm[0].nonzero()[0].tolist()
    )
    bottom = top + len(crop_mm) - 1
    [columns] = crop_mm[-1].nonzero()
    lowest = unproject_pixel(bottom, left + int(columns[0]), int(crop_mm[-1, columns[0]]), geometry)
    is_below_view = is_occluded = False
    if not geometry.camera_height_mm or compute_height(lowest, geometry) >= _ANKLE_HEIGHT_MM:
        is_below_view = bottom >= height - 2
        if bottom + _BELOW_OUTLINE_PX < height:
            below_mm = depth_mm[bottom + _BELOW_OUTLINE_PX, left:][columns].tolist()
            step_mm = _RAISED_OCCLUDER_STEP_MM if geometry.camera_height_mm else _OCCLUDER_STEP_MM
            limit_mm = min(z_mm, lowest[2]) - step_mm
            is_occluded = sum(0 < value < limit_mm for value in below_mm) > len(below_mm) / 2
    margin_px = _EDGE_FRACTION * width + 1.5 * radius_px
    advice = None
    if not margin_px < centre_column < width - margin_px:
        advice = "Move to the middle: you are at the edge of the view"
    elif track.coverage.is_insufficient:
        advice = MISSING_DEPTH
    elif head_cut and is_below_view:
        advice = "Step back: your head and feet are out of view"
    elif head_cut:
        advice = "Step back: your head is out of view"
    elif is_below_view:
        advice = "Step back: your feet are out of view"
    elif is_occluded:
        advice = "Step into the open: something hides your legs"
    elif z_mm > _MAX_DISTANCE_MM:
        advice = "Come closer: you are too far away to see well"
    return Framing(head_cut, is_below_view or is_occluded or track.coverage.lacks_legs, advice)


class AdviceDebouncer:
    """Changes `advice` only after it has been out of date for `_DEBOUNCE_MS`."""

    def __init__(self) -> None:
        self.advice: str | None = None
        self._confirmed_ms: int | None = None

    def update(self, advice: str | None, time_ms: int) -> str | None:
        """Take the advice for one frame, and return the advice to show."""
        # A person who has just been detected must not be told that nobody is in view.
        is_absence = self.advice in (NO_PERSON, OUTSIDE_ZONE, NO_HAND)
        if (
            advice == self.advice
            or self._confirmed_ms is None
            or is_absence
            or time_ms - self._confirmed_ms >= _DEBOUNCE_MS
        ):
            self.advice, self._confirmed_ms = advice, time_ms
        return self.advice
