"""Diagnosis of a stream in which the tracker never finds an upright person.

The usual causes are a rotated camera, a wrong depth unit and a wrong focal length. Each is tested
by tracking a short sample of the stream again with that correction applied.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.frame import Frame
from ..core.pipeline import FrameResult
from ..core.tracking.result import TrackingResult
from ..core.tracking.tracker import Tracker
from .files.depth_units import compute_median_value, convert_to_mm
from .rotation import estimate_body_rotation, rotate_frame
from .source import Source

_SAMPLE_FRAME_COUNT = 45  # three seconds of analysed frames
_MAX_SAMPLE_SIDE_PX = 512  # larger frames are subsampled, which limits a sample to 24 MB
_MOTION_STEP_PX = 8
_MIN_MOTION_MM = 100
_MIN_DETECTION_SCORE = 0.5  # for a correction to be suggested
_MIN_UPRIGHT_VOTES = 5  # frames with an upright person, after which monitoring stops
_MIN_ROTATION_VOTES = 3  # a single frame is often misjudged
_TYPICAL_HEIGHT_M = 1.7
# 1/256 m (KITTI, VOID), 5 mm, 0.2 mm (TUM), 0.25 mm (L515), 0.1 mm, and 1/8 mm (Kinect SDK).
_COMMON_UNITS_MM = (1.0, 1000 / 256, 5.0, 0.2, 0.25, 0.1, 0.125)
_PLAUSIBLE_MEDIAN_MM = (1200, 8000)  # of a scene that has a whole person in view
# Focal lengths as fractions of the image width: Kinect v2, RealSense D400, Azure Kinect WFOV.
_COMMON_FOCAL_FRACTIONS = (0.71, 0.6, 0.49)

_Correction = tuple[str, Callable[[Frame], Frame]]  # the advice, and the change that it makes


class AbsenceMonitor:
    """Keeps the three seconds with the most motion, until an upright person has been seen."""

    def __init__(self, source: Source):
        self._name, self._is_file = source.name, source.path is not None
        self._options = source.options
        self._is_finished = source.simulated
        self._rotation_votes: Counter[int] = Counter()
        self._sample: list[Frame] = []
        self._best_sample: list[Frame] = []
        self._best_motion = -1
        self._original_width = 0

    def monitor_results(self, results: Iterable[FrameResult]) -> Iterator[FrameResult]:
        """Yield `results` unchanged, after passing each to `update`."""
        for result in results:
            if result.tracking is not None:
                self.update(result.frame, result.tracking)
            yield result

    def update(self, frame: Frame, tracking: TrackingResult) -> None:
        if self._is_finished:
            return
        if tracking.people:
            self._rotation_votes[_estimate_person_rotation(frame, tracking)] += 1
            self._sample, self._best_sample = [], []
            votes = self._rotation_votes
            self._is_finished = votes[0] >= _MIN_UPRIGHT_VOTES and votes[0] >= max(votes.values())
        elif not self._rotation_votes:
            small_frame, self._original_width = _subsample_frame(frame), frame.camera.width
            if self._sample and small_frame.camera != self._sample[0].camera:
                self._close_sample()
            self._sample.append(small_frame)
            if len(self._sample) == _SAMPLE_FRAME_COUNT:
                self._close_sample()

    def diagnose_absence(self) -> str | None:
        """Return the likely cause and its option, or None if an upright person was seen.

        This may track the sample about ten times, which takes up to a few seconds.
        """
        if self._rotation_votes:
            ((degrees, vote_count),) = self._rotation_votes.most_common(1)
            if not degrees or vote_count < _MIN_ROTATION_VOTES:
                return None
            advice = self._format_rotation_advice(degrees)
            return f"Nobody was seen standing upright in {self._name}. {advice}"
        self._close_sample()
        if not self._best_sample:
            return None
        prefix = f"Nobody was seen in {self._name}."
        if not (median_mm := compute_median_value(frame.depth_mm for frame in self._best_sample)):
            return f"{prefix} Its frames contain no valid depth."
        score, advice = max(
            (_score_detection(map(correct_frame, self._best_sample)), advice)
            for advice, correct_frame in self._list_corrections(median_mm)
        )
        if score >= _MIN_DETECTION_SCORE:
            return f"{prefix} {advice}"
        file_advice = " Also check the unit (--depth-unit) and the focal length (--focal)."
        return (
            f"{prefix} The median depth is {median_mm / 1000:.1f} m. Check that a whole person is "
            f"1 to 4 m away, and that the image is upright (--rotate).{file_advice * self._is_file}"
        )

    def _close_sample(self) -> None:
        if self._sample and (motion := _measure_motion(self._sample)) > self._best_motion:
            self._best_sample, self._best_motion = self._sample, motion
        self._sample = []

    def _format_rotation_advice(self, degrees: int) -> str:
        orientation = "upside down" if degrees == 180 else "on its side"
        total_degrees = (self._options.rotation_degrees + degrees) % 360
        return f"The image is probably {orientation}: try --rotate {total_degrees}."

    def _list_corrections(self, median_mm: float) -> Iterator[_Correction]:
        for degrees in (90, 180, 270):
            yield self._format_rotation_advice(degrees), partial(rotate_frame, degrees=degrees)
        if not self._is_file:  # a camera reports its own unit and focal length
            return
        min_mm, max_mm = _PLAUSIBLE_MEDIAN_MM
        for unit_mm in _COMMON_UNITS_MM:
            factor = unit_mm / (self._options.depth_unit_mm or 1)
            if factor != 1 and min_mm <= median_mm * factor <= max_mm:
                yield (
                    f"The depth unit is probably wrong: the median depth is {median_mm / 1000:.1f} "
                    f"m, and a person is found with --depth-unit {unit_mm:g}.",
                    partial(_scale_depth, factor=factor),
                )
        for fraction in _COMMON_FOCAL_FRACTIONS:
            yield (
                "The focal length is probably wrong: a person is found with --focal "
                f"{fraction * self._original_width:.0f}. Give the camera's exact value if you can.",
                partial(_set_focal_length, width_fraction=fraction),
            )


def _estimate_person_rotation(frame: Frame, tracking: TrackingResult) -> int:
    if frame.camera.cut_out or not tracking.observations.get("body"):
        return 0
    return estimate_body_rotation(frame.depth_mm, tracking.render_mask("body"))


def _subsample_frame(frame: Frame) -> Frame:
    camera = frame.camera
    step = -(-max(camera.width, camera.height) // _MAX_SAMPLE_SIDE_PX)
    depth_mm = np.ascontiguousarray(frame.depth_mm[::step, ::step])
    fx, fy, cx, cy = (value / step for value in (camera.fx, camera.fy, camera.cx, camera.cy))
    height, width = depth_mm.shape
    camera = replace(camera, width=width, height=height, fx=fx, fy=fy, cx=cx, cy=cy)
    return Frame(depth_mm, frame.time_ms, camera)


def _measure_motion(frames: list[Frame]) -> int:
    """Count the sampled pixels that differ from the first frame, over all `frames`."""
    samples = np.stack([frame.depth_mm[::_MOTION_STEP_PX, ::_MOTION_STEP_PX] for frame in frames])
    has_changed = abs(samples.astype(np.int32) - samples[0]) > _MIN_MOTION_MM
    return int(np.count_nonzero(has_changed & (samples > 0) & (samples[0] > 0)))


def _score_detection(frames: Iterable[Frame]) -> float:
    """Return 1 if a new tracker finds an upright person of typical height in all of `frames`."""
    tracker, scores = Tracker(colour=False), []
    for frame in frames:
        tracking, score = tracker.track_people(frame), 0.0
        if tracking.people and not _estimate_person_rotation(frame, tracking):
            score = max(1 - abs(tracking.people[0].height_m / _TYPICAL_HEIGHT_M - 1), 0.0)
        scores.append(score)
    return float(np.mean(scores))


def _scale_depth(frame: Frame, factor: float) -> Frame:
    return replace(frame, depth_mm=convert_to_mm(frame.depth_mm, factor, mirrored=False))


def _set_focal_length(frame: Frame, width_fraction: float) -> Frame:
    focal_px = width_fraction * frame.camera.width
    return replace(frame, camera=replace(frame.camera, fx=focal_px, fy=focal_px))
