"""Scores the tracker's results against frames whose people are known."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import cv2
import numpy as np

from depthact.core.tracking.resampling import get_resampler
from depthact.core.tracking.result import TrackingResult
from depthact.core.tracking.tracker import Tracker

from .scenes.scenarios import LabelledFrame

_CLEAR_AREA_M2 = 0.2  # about 40% of an adult; 2.5 times this is needed if the head is cut off
_CLEAR_DELAY_MS = 300  # after entering the view; the first frame of a stream has no delay
_MIN_FOUND_IOU = 0.5
_MIN_TRUE_FRACTION = 0.3  # of a tracked person's pixels, or they are a false person
_ERROR_AREA_M2 = 0.008  # the area of a hand
_SOLE_FRACTION = 0.08  # of the body's height, which may be removed with the floor
_OUTLINE_KERNEL = np.ones((5, 5), np.uint8)  # sensors displace an outline this much


@dataclass
class TrackingScore:
    """Totals over scored frames. A clear person is inside the view and shows `_CLEAR_AREA_M2`.

    `incomplete_count` and `excess_count` are the found people whose mask lacks, or adds, the area
    of a hand. `max_exit_delay_ms` is the longest that a track outlived its person's last pixel.
    """

    frame_count: int = 0
    clear_count: int = 0
    found_count: int = 0
    false_frame_count: int = 0
    incomplete_count: int = 0
    excess_count: int = 0
    id_switch_count: int = 0
    reset_count: int = 0
    max_exit_delay_ms: int = 0
    ious: list[float] = field(default_factory=list)


class TrackingScorer:
    """Adds the results of one continuous stream to `score`."""

    def __init__(self, score: TrackingScore) -> None:
        self._score = score
        self._person_ids: dict[int, int] = {}
        self._visible_ms: dict[int, int] = {}
        self._entered_ms: dict[int, int] = {}
        self._is_first_frame = True

    def add_result(self, labelled: LabelledFrame, result: TrackingResult) -> None:
        if labelled.labels is None:
            return
        score, time_ms, resampler = self._score, result.time_ms, get_resampler(result.camera)
        depth_mm, labels = map(
            resampler.resample_to_grid, (labelled.frame.depth_mm, labelled.labels)
        )
        areas_m2 = np.square(depth_mm / np.float32(1000 * resampler.camera.fx))
        masks = {}
        for person_id, observation in result.get_observations("body").items():
            mask, (height, width) = np.zeros(labels.shape, bool), observation.depth_mm.shape
            mask[observation.top :, observation.left :][:height, :width] = observation.depth_mm > 0
            masks[person_id] = mask & (depth_mm > 0)
        score.frame_count += 1
        score.false_frame_count += any(
            np.mean(labels[mask] > 0) < _MIN_TRUE_FRACTION for mask in masks.values()
        )
        for label in range(1, int(labels.max()) + 1):
            body = labels == label
            if body.any():
                self._visible_ms[label] = time_ms
            if body[:, [0, -1]].any() or not body.any():
                continue
            if areas_m2[body].sum() > _CLEAR_AREA_M2 * (2.5 if body[0].any() else 1):
                entered_ms = self._entered_ms.setdefault(
                    label, -(10**6) * self._is_first_frame + time_ms
                )
                if time_ms - entered_ms >= _CLEAR_DELAY_MS:
                    self._score_person(label, body, masks, areas_m2)
        tracked_ids = {person.person_id for person in result.people}
        for label, person_id in self._person_ids.items():
            if person_id in tracked_ids and not labels.any():
                delay_ms = time_ms - self._visible_ms[label]
                score.max_exit_delay_ms = max(score.max_exit_delay_ms, delay_ms)
        self._is_first_frame = False

    def _score_person(
        self, label: int, body: np.ndarray, masks: dict[int, np.ndarray], areas_m2: np.ndarray
    ) -> None:
        score, valid = self._score, body & (areas_m2 > 0)
        ious = {key: (mask & valid).sum() / (mask | valid).sum() for key, mask in masks.items()}
        score.clear_count += 1
        if max(ious.values(), default=0) < _MIN_FOUND_IOU:
            return
        person_id = max(ious, key=ious.__getitem__)
        score.found_count += 1
        score.ious.append(float(ious[person_id]))
        score.id_switch_count += self._person_ids.get(label, person_id) != person_id
        self._person_ids[label] = person_id
        interior = cv2.erode(body.view(np.uint8), _OUTLINE_KERNEL).view(bool)
        _, top, _, height = cv2.boundingRect(body.view(np.uint8))
        interior[top + int((1 - _SOLE_FRACTION) * height) :] = False
        exterior = cv2.dilate(body.view(np.uint8), _OUTLINE_KERNEL) == 0
        score.incomplete_count += int(areas_m2[interior & ~masks[person_id]].sum() > _ERROR_AREA_M2)
        score.excess_count += int(areas_m2[exterior & masks[person_id]].sum() > _ERROR_AREA_M2)


def score_tracking(frames: Iterable[LabelledFrame]) -> TrackingScore:
    """Track and score `frames`. A new stream starts wherever their time does not increase."""
    score, tracker, previous_ms = TrackingScore(), Tracker(), np.inf
    for labelled in frames:
        if labelled.frame.time_ms <= previous_ms:
            score.reset_count += tracker.background_reset_count
            scorer = TrackingScorer(score)
        previous_ms = labelled.frame.time_ms
        scorer.add_result(labelled, tracker.track_people(labelled.frame))
    score.reset_count += tracker.background_reset_count
    return score
