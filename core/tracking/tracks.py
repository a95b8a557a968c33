"""One person's state over time, and the evidence that keeps their track."""

from dataclasses import dataclass, field
from math import hypot

import cv2
import numpy as np

from ..frame import Depth
from ..segmentation.geometry import Geometry, Point, compute_ground_distance, compute_height
from ..segmentation.instances import measure_body
from .coverage import DepthCoverage

TRACK_TIMEOUT_MS = 700  # for a person who is neither visible nor behind another person
MIN_SEPARATION_MM = 280.0  # between the vertical axes of two people

_HEAD_WIDTH_MM, _MIN_IN_LINE_SEPARATION_MM = 160.0, 550.0
_OCCLUSION_TIMEOUT_MS = 5000
_MIN_GATE_MM, _MAX_GATE_MM = 380.0, 1800.0
_GATE_SPEED_MM_PER_MS = 1.3  # a walking pace
_MAX_PREDICTION_MS = 700
_MAX_AREA_CHANGE_PER_MS = 0.0018
_VELOCITY_TIME_CONSTANT_MS = 300

# A track's evidence is the time integral of its classifier logit, in logit-seconds.
_INITIAL_EVIDENCE, _MAX_EVIDENCE = 4.0, 20.0
_MAX_LOGIT = 4.0
_MOTIONLESS_BIAS = 1.0  # ends a track that one unusually high score started on furniture
# Someone who has clearly been a person remains one when they sit, crouch or lie down.
_ESTABLISHED_EVIDENCE, _ESTABLISHED_BIAS = 7.0, 4.0


def compute_gate(elapsed_ms: int) -> float:
    """How far from its predicted position a person may be after `elapsed_ms`, in millimetres."""
    return min(_MIN_GATE_MM + _GATE_SPEED_MM_PER_MS * elapsed_ms, _MAX_GATE_MM)


def are_two_heads(first: Point, second: Point, geometry: Geometry) -> bool:
    """Whether two proposals are far enough apart to be on different people.

    A person who leans towards the camera has proposals on the head and, behind it, on the back.
    """
    beside_mm = abs(first[0] - second[0] * first[2] / second[2])
    min_distance_mm = (
        _MIN_IN_LINE_SEPARATION_MM if beside_mm < _HEAD_WIDTH_MM else MIN_SEPARATION_MM
    )
    return compute_ground_distance(first, second, geometry) > min_distance_mm


@dataclass(eq=False)
class Track:
    """A person, whose pixels have the value `slot` in the scene's slot image.

    `anchor` is their latest proposal, which is the top of their head if `head_ms` is `seen_ms`.
    `centre` is their trunk, and `velocity` its motion in millimetres per millisecond. `crop_mm`
    is their depth at `seen_ms`, from row `top` and column `left`. `present_ms` is when they were
    last visible or behind another person. `release_point` is where they were removed from the
    background model, if they were part of it.
    """

    slot: int
    person_id: int
    anchor: Point
    centre: Point
    created_ms: int
    seen_ms: int
    present_ms: int
    crop_mm: Depth
    top: int = 0
    left: int = 0
    pixel_count: int = 0
    height_mm: float = 0.0
    velocity: Point = (0.0, 0.0, 0.0)
    logit: float = 0.0
    evidence: float = _INITIAL_EVIDENCE
    head_ms: int | None = None
    release_point: Point | None = None
    refinement_due_ms: int = 0
    has_moved: bool = False
    is_established: bool = False
    coverage: DepthCoverage = field(default_factory=DepthCoverage)

    @classmethod
    def start(cls, slot: int, person_id: int, anchor: Point, time_ms: int) -> "Track":
        no_pixels = np.zeros((0, 0), np.uint16)
        return cls(slot, person_id, anchor, anchor, time_ms, time_ms, time_ms, no_pixels)

    @property
    def speed_mm_per_s(self) -> float:
        return 1000 * hypot(self.velocity[0], self.velocity[2])

    def predict_position(self, point: Point, time_ms: int) -> Point:
        """Where `point`, which was on this person at `seen_ms`, should be at `time_ms`."""
        elapsed_ms = min(time_ms - self.seen_ms, _MAX_PREDICTION_MS)
        (x, y, z), (dx, dy, dz) = point, self.velocity
        return x + dx * elapsed_ms, y + dy * elapsed_ms, z + dz * elapsed_ms

    def add_evidence(self, logit: float, elapsed_ms: int) -> None:
        self.logit = logit
        logit += _ESTABLISHED_BIAS * self.is_established - _MOTIONLESS_BIAS * (not self.has_moved)
        gain = min(max(logit, -_MAX_LOGIT), _MAX_LOGIT) * elapsed_ms / 1000
        self.evidence = min(self.evidence + gain, _MAX_EVIDENCE)
        self.is_established |= self.has_moved and self.evidence >= _ESTABLISHED_EVIDENCE

    def has_ended(self, time_ms: int) -> bool:
        return (
            self.evidence < 0
            or time_ms - self.present_ms > TRACK_TIMEOUT_MS
            or time_ms - self.seen_ms > _OCCLUSION_TIMEOUT_MS
        )

    def observe_crop(
        self, crop_mm: Depth, top: int, left: int, geometry: Geometry, time_ms: int
    ) -> None:
        """Update the position, velocity and height from this person's pixels at `time_ms`."""
        centre, top_mm, bottom_mm = measure_body(crop_mm, top, left, geometry)
        elapsed_ms, pixel_count = time_ms - self.seen_ms, cv2.countNonZero(crop_mm)
        # Progressive occlusion shifts the centre too, but it also changes the visible area.
        max_change = _MAX_AREA_CHANGE_PER_MS * elapsed_ms * self.pixel_count
        if abs(pixel_count - self.pixel_count) < max_change:
            weight = min(elapsed_ms / _VELOCITY_TIME_CONSTANT_MS, 0.5)
            (x, y, z), (dx, dy, dz) = self.centre, self.velocity
            self.velocity = (
                dx + weight * ((centre[0] - x) / elapsed_ms - dx),
                dy + weight * ((centre[1] - y) / elapsed_ms - dy),
                dz + weight * ((centre[2] - z) / elapsed_ms - dz),
            )
        if self.head_ms == time_ms:
            top_mm = compute_height(self.anchor, geometry)
        self.height_mm = top_mm - (0 if geometry.camera_height_mm else bottom_mm)
        self.crop_mm, self.top, self.left, self.centre = crop_mm, top, left, centre
        self.pixel_count = pixel_count
        self.seen_ms = self.present_ms = time_ms
