"""Track initiation: evidence for new people, accumulated over their unmatched detections."""

from math import exp, inf

import numpy as np

from ..segmentation.body import REACH_MM, score_pixels
from ..segmentation.components import Components
from ..segmentation.features import SceneImages
from ..segmentation.geometry import Geometry, Point, compute_ground_distance
from .detections import MOTIONLESS_HEAD_LOGIT, Detection
from .tracks import are_two_heads, compute_gate

# A candidate's evidence is a decaying time integral of its logit less one of these biases.
_HEAD_BIAS = 0.6
_SECOND_HEAD_BIAS = 2.9  # on a component that a track already has
_HEADLESS_BIAS = 4.0
_TRUNCATED_BIAS = 1.5  # for a body whose head is above the image
_CONFIRMATION_EVIDENCE = 0.2  # in logit-seconds
_TIME_CONSTANT_MS = 200
_MAX_STEP_MS = 170  # the most that one frame counts for
_MAX_SECOND_HEAD_GAIN = 1.4  # so that a second head needs three frames at 15 Hz

_TRACKED_FRACTION = 0.25
_MIN_HEADLESS_AREA_M2 = 0.12
_HEADLESS_SEPARATION_MM = 900.0


class CandidatePool:
    """The positions at which there is some evidence of a new person."""

    def __init__(self) -> None:
        self._candidates: list[tuple[Point, float]] = []

    def __len__(self) -> int:
        return len(self._candidates)

    def confirm_detections(
        self,
        detections: list[Detection],
        tracked_points: list[Point],
        components: Components,
        geometry: Geometry,
        elapsed_ms: int,
    ) -> list[Detection]:
        """Add unmatched `detections` to the candidates near them, and return the confirmed ones.

        Those that are on the people at `tracked_points` are ignored.
        """
        step_ms, gate_mm = min(elapsed_ms, _MAX_STEP_MS), compute_gate(elapsed_ms)
        decay = exp(-step_ms / _TIME_CONSTANT_MS)
        previous, self._candidates = self._candidates, []
        # The same view of a motionless surface adds no evidence, so its logit alone decides.
        confirmed = [
            d for d in detections if not d.has_moved and d.head_logit > MOTIONLESS_HEAD_LOGIT
        ]
        for detection in detections:
            if (
                not detection.has_moved
                or (gain := _compute_gain(detection, components, geometry)) < -1
                or not all(is_separate_person(detection, p, geometry) for p in tracked_points)
            ):
                continue
            nearby = (
                evidence
                for point, evidence in previous
                if compute_ground_distance(point, detection.point, geometry) < gate_mm
            )
            evidence = gain * step_ms / 1000 + decay * max(nearby, default=0.0)
            if evidence >= _CONFIRMATION_EVIDENCE:
                confirmed.append(detection)
            elif evidence > 0:
                self._candidates.append((detection.point, evidence))
        return sorted(confirmed, key=lambda detection: -detection.head_logit)


def is_separate_person(detection: Detection, point: Point, geometry: Geometry) -> bool:
    """Whether `detection` is too far from the head or trunk at `point` to be the same person."""
    if detection.head_logit > 0:
        return are_two_heads(detection.point, point, geometry)
    return compute_ground_distance(detection.point, point, geometry) > _HEADLESS_SEPARATION_MM


def is_on_same_body(
    first: Detection, second: Detection, images: SceneImages, geometry: Geometry
) -> bool:
    """Whether the pixel classifier assigns either detection to the other one's person."""
    if compute_ground_distance(first.point, second.point, geometry) > REACH_MM:
        return False
    return any(
        score_pixels(images, geometry, anchor.point, np.array([other.pixel]))[0] > 0
        for anchor, other in ((first, second), (second, first))
    )


def _compute_gain(detection: Detection, components: Components, geometry: Geometry) -> float:
    """The evidence per second that a moving detection gives for a new person."""
    if max(detection.head_logit, detection.person_logit) < 0:
        return -inf
    label = components.find_label(detection.pixel)
    if components.compute_tracked_fraction(label) > _TRACKED_FRACTION:
        return min(detection.head_logit - _SECOND_HEAD_BIAS, _MAX_SECOND_HEAD_GAIN)
    gain = detection.head_logit - _HEAD_BIAS
    if components.areas_m2[label] > _MIN_HEADLESS_AREA_M2:
        _, y, z = detection.point
        is_truncated = geometry.cy + geometry.fy * y / z < 1
        bias = _TRUNCATED_BIAS if is_truncated else _HEADLESS_BIAS
        gain = max(gain, detection.person_logit - bias)
    return gain
