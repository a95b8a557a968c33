"""The per-frame loop over one camera's view: background model, detections and tracks."""

from collections.abc import Iterator

import cv2
import numpy as np

from ..analysis import MAX_PEOPLE
from ..frame import Camera, Depth, Image
from ..segmentation.background import WARM_UP_MS, BackgroundModel
from ..segmentation.body import REACH_MM
from ..segmentation.components import Components
from ..segmentation.features import SceneImages
from ..segmentation.floor import fit_floor, render_floor_limit
from ..segmentation.geometry import Plane, Point, compute_ground_distance, create_geometry
from ..segmentation.instances import extract_person, find_slot_boxes
from ..segmentation.noise import estimate_spatial_noise
from ..segmentation.noise_filter import NoiseFilter
from .association import (
    MIN_BODY_AREA_M2,
    Match,
    compute_cost,
    match_components,
    match_heads,
    match_unchanged,
    measure_untracked_area,
)
from .detections import MOTIONLESS_HEAD_LOGIT, Detection, detect_in_background, detect_in_foreground
from .floor_coordinates import compute_floor_axes
from .initiation import CandidatePool, is_on_same_body, is_separate_person
from .pixel_assignment import render_slots
from .refinement import correct_background, release_body
from .tracks import MIN_SEPARATION_MM, Track

_CAMERA_MOTION_FRACTION = 0.08  # of the pixels; see BackgroundModel.classify_pixels
_FLOOR_INTERVAL_MS = 10000
_FLOOR_TOLERANCE_MM = 20.0  # a smaller correction is ignored, which keeps the feet stable
# The longest times between detections, without any track and with one, while nothing changes.
_SEARCH_INTERVAL_MS, _TRACKING_INTERVAL_MS = 190, 260
_FIRST_REFINEMENT_MS, _REFINEMENT_INTERVAL_MS = 500, 1500
_WARM_UP_SCAN_INTERVAL_MS, _LIMB_SCAN_INTERVAL_MS, _IDLE_SCAN_INTERVAL_MS = 300, 500, 2000
_MAX_EVIDENCE_STEP_MS = 500

_MIN_MOVING_AREA_M2 = 0.008
_REANCHOR_DISTANCE_MM = 800.0
_OCCLUSION_STEP_MM, _OCCLUSION_RADIUS_MM = 150.0, 150.0
_LATE_SCAN_BIAS = 1.0  # repeated scans of the same furniture eventually give an unusual score
_MAX_RAPID_RESETS = 8  # more mean that the noise is underestimated
_SHARED_LOGIT = -6.0  # for a track with no head on another person's component


class Scene:
    """Tracks everyone in the frames of one fixed camera, given on the working grid.

    `slots` is each pixel's track slot in the last frame, or 0, and `components` is that frame's
    foreground. `reset_count` counts the camera movements that have reset the background model.
    """

    def __init__(
        self, depth_mm: Depth, camera: Camera, time_ms: int, person_ids: Iterator[int]
    ) -> None:
        self.camera = camera
        self.tracks: list[Track] = []
        self.slots: Image = np.zeros(depth_mm.shape, np.uint8)
        self.reset_count = self._rapid_reset_count = 0
        self.floor: Plane | None = None
        self._person_ids = person_ids
        self._candidates = CandidatePool()
        self._previous_mm, self._time_ms = depth_mm, time_ms
        self._is_reset_requested = False
        self._untracked_m2 = 0.0  # at the last detection
        self._noise_filter = NoiseFilter()
        self._start_background(depth_mm, time_ms, 0.0)
        self.components = self._find_components(self._classify_pixels(depth_mm)[0])

    def request_background_reset(self) -> None:
        """Rebuild the background model from the next frame. The tracks are kept."""
        self._is_reset_requested = True

    def update(self, depth_mm: Depth, time_ms: int) -> None:
        """Process the next frame. One without any depth only ages the tracks."""
        if not cv2.hasNonZero(depth_mm):
            self.tracks = [track for track in self.tracks if not track.has_ended(time_ms)]
            return
        elapsed_ms = time_ms - self._time_ms
        images = self._subtract_background(depth_mm, time_ms)
        self.components = self._find_components(images)
        matches = None
        growth_m2 = measure_untracked_area(self.components) - self._untracked_m2
        may_be_new = growth_m2 > MIN_BODY_AREA_M2 or len(self._candidates) > 0
        if time_ms < self._detection_due_ms and not may_be_new:
            matches = match_unchanged(self.tracks, self.components)
        is_detection_frame = matches is None
        if matches is None:
            images, matches = self._match_detections(images, time_ms, elapsed_ms)
        self._apply_matches(matches, time_ms, elapsed_ms)
        self.slots = render_slots(
            matches,
            self.components,
            images,
            self._background.stable_ms,
            self.geometry,
            time_ms,
            is_detection_frame=is_detection_frame,
        )
        self._observe_tracks(matches, depth_mm, time_ms)
        self._update_background(images, time_ms)
        self._previous_mm, self._time_ms = depth_mm, time_ms

    def _match_detections(
        self, images: SceneImages, time_ms: int, elapsed_ms: int
    ) -> tuple[SceneImages, dict[Track, Match]]:
        """Detect people, start new tracks and match all tracks. This may change the states."""
        interval_ms = _TRACKING_INTERVAL_MS if self.tracks else _SEARCH_INTERVAL_MS
        self._detection_due_ms = time_ms + interval_ms
        # While nobody is tracked, any large moving object is examined in every frame.
        self._untracked_m2 = measure_untracked_area(self.components) if self.tracks else 0.0
        detections = self._detect_people(images, time_ms)
        heads = self._match_heads(detections, time_ms)
        created = self._create_tracks(images, detections, heads, time_ms, elapsed_ms)
        if unsegmented := [t for t, head in heads.items() if head.is_static or t in created]:
            for track in unsegmented:
                track.anchor = heads[track].point
                release_body(self._background, images, self.geometry, track)
                track.refinement_due_ms = time_ms + _FIRST_REFINEMENT_MS
            images, _ = self._classify_pixels(images.depth_mm)
            self.components = self._find_components(images)
        matches = match_components(
            self.tracks, heads, detections, self.components, self.geometry, time_ms
        )
        return images, matches

    def _start_background(self, depth_mm: Depth, time_ms: int, min_noise: float) -> None:
        self._spatial_noise = estimate_spatial_noise(depth_mm)
        noise = max(self._spatial_noise, min_noise)
        self._background = BackgroundModel(depth_mm, time_ms, noise)
        self._set_floor(fit_floor(depth_mm, self.camera, noise))
        self._floor_due_ms = time_ms + WARM_UP_MS
        self._scan_ms = self._detection_due_ms = time_ms

    def _set_floor(self, floor: Plane | None) -> None:
        self.floor, self._floor_limit_mm = floor, render_floor_limit(floor, self.camera)
        self.floor_axes = compute_floor_axes(floor)
        self.geometry = create_geometry(self.camera, floor, self._spatial_noise)

    def _classify_pixels(self, depth_mm: Depth) -> tuple[SceneImages, float]:
        limit_mm = self._floor_limit_mm
        states, changed_fraction = self._background.classify_pixels(depth_mm, limit_mm, self.slots)
        return SceneImages(depth_mm, states, limit_mm), changed_fraction

    def _subtract_background(self, depth_mm: Depth, time_ms: int) -> SceneImages:
        background = self._background
        if not self.reset_count and self._time_ms == background.start_ms < time_ms:
            background.calibrate_noise(depth_mm, self._previous_mm)
        images, changed_fraction = self._classify_pixels(depth_mm)
        has_camera_moved = changed_fraction > _CAMERA_MOTION_FRACTION
        if has_camera_moved or self._is_reset_requested:
            self.reset_count += has_camera_moved
            self._is_reset_requested = False
            is_rapid = time_ms - background.start_ms < WARM_UP_MS
            self._rapid_reset_count = is_rapid * (self._rapid_reset_count + 1)
            if self._rapid_reset_count > _MAX_RAPID_RESETS:
                background.calibrate_noise(depth_mm, self._previous_mm)
            self._start_background(depth_mm, time_ms, background.noise)
            images, _ = self._classify_pixels(depth_mm)
        return images

    def _find_components(self, images: SceneImages) -> Components:
        previous = self._previous_mm, self.slots
        return Components(images.depth_mm, images.states, *previous, self.geometry)

    def _detect_people(self, images: SceneImages, time_ms: int) -> list[Detection]:
        """Detections in the foreground and, if a scan is due, confident ones in the background."""
        components, age_ms = self.components, time_ms - self._background.start_ms
        detections = []
        if components.areas_m2.max() > _MIN_MOVING_AREA_M2:
            detections = detect_in_foreground(images, self.geometry)
        # A moving limb with no track may be on a body that is part of the background.
        limbs = [d for d in detections if d.person_logit > 0 and not self.slots.flat[d.pixel]]
        interval_ms = _LIMB_SCAN_INTERVAL_MS if limbs else _IDLE_SCAN_INTERVAL_MS
        interval_ms = _WARM_UP_SCAN_INTERVAL_MS if age_ms <= WARM_UP_MS else interval_ms
        if age_ms == 0 or time_ms - self._scan_ms >= interval_ms:
            self._scan_ms = time_ms
            is_reanchoring = age_ms == 0 and bool(self.tracks)
            static = detect_in_background(images, self.geometry, heads_only=not is_reanchoring)
            for detection in static:
                is_late = age_ms > WARM_UP_MS and not any(
                    compute_ground_distance(detection.point, limb.point, self.geometry) < REACH_MM
                    for limb in limbs
                )
                is_head = detection.head_logit > MOTIONLESS_HEAD_LOGIT + _LATE_SCAN_BIAS * is_late
                if is_head or (is_reanchoring and detection.person_logit > 0):
                    detections.append(detection)
        return detections

    def _match_heads(self, detections: list[Detection], time_ms: int) -> dict[Track, Detection]:
        """Each track's head. After a background reset, any nearby part of a person will do."""
        heads = match_heads(self.tracks, detections, self.slots, self.geometry, time_ms)
        for track in self.tracks if time_ms == self._background.start_ms else ():
            nearby = [
                d
                for d in detections
                if compute_cost(track, d, self.geometry, time_ms) < _REANCHOR_DISTANCE_MM
                and d not in heads.values()
            ]
            if nearby and track not in heads:
                heads[track] = max(nearby, key=lambda d: d.person_logit + d.head_logit)
        return heads

    def _create_tracks(
        self,
        images: SceneImages,
        detections: list[Detection],
        heads: dict[Track, Detection],
        time_ms: int,
        elapsed_ms: int,
    ) -> list[Track]:
        """Start a track for each confirmed new detection, and add it to `heads`."""
        unmatched = [d for d in detections if d not in heads.values()]
        created = []

        def list_points() -> list[Point]:
            return [heads[t].point if t in heads else t.centre for t in self.tracks]

        for detection in self._candidates.confirm_detections(
            unmatched, list_points(), self.components, self.geometry, elapsed_ms
        ):
            is_separate = all(
                is_separate_person(detection, p, self.geometry) for p in list_points()
            )
            is_separate = is_separate and not any(
                is_on_same_body(detection, head, images, self.geometry) for head in heads.values()
            )
            if is_separate and len(self.tracks) < MAX_PEOPLE:
                slot = min(set(range(1, MAX_PEOPLE + 1)) - {t.slot for t in self.tracks})
                track = Track.start(slot, next(self._person_ids), detection.point, time_ms)
                self.tracks.append(track)
                created.append(track)
                heads[track] = detection
        return created

    def _apply_matches(self, matches: dict[Track, Match], time_ms: int, elapsed_ms: int) -> None:
        """Move the anchors, add evidence, and unmatch tracks that have merged into another."""
        for track, (label, detection, is_head) in list(matches.items()):
            others = [t for t, match in matches.items() if match.label == label and t is not track]
            logit = track.logit if detection is None else detection.person_logit
            if others and not is_head:
                centre = track.predict_position(track.centre, time_ms)
                distance_mm = min(
                    compute_ground_distance(centre, t.centre, self.geometry) for t in others
                )
                if distance_mm < MIN_SEPARATION_MM:
                    del matches[track]
                    continue
                # The component's other proposals say nothing about this person.
                detection, logit = None, _SHARED_LOGIT
            track.add_evidence(logit, min(elapsed_ms, _MAX_EVIDENCE_STEP_MS))
            predicted = track.predict_position(track.anchor, time_ms)
            track.anchor = predicted if detection is None else detection.point
            if is_head:
                track.head_ms = time_ms
            nearer_count = self.components.nearer_counts[label]
            track.has_moved |= bool(10 * nearer_count > self.components.pixel_counts[label])

    def _observe_tracks(self, matches: dict[Track, Match], depth_mm: Depth, time_ms: int) -> None:
        filtered_mm, slots = self._noise_filter.filter_frame(
            depth_mm, self.slots, self._background.noise
        )
        boxes = find_slot_boxes(slots) if matches else []
        for track in self.tracks:
            crop_mm, top, left = depth_mm[:0], 0, 0
            if track in matches:
                trunk = track.predict_position(track.centre, time_ms)
                z_mm = max(track.anchor[2], trunk[2])
                crop_mm, top, left = extract_person(
                    filtered_mm, slots, track.slot, boxes[track.slot], z_mm, self.geometry
                )
            if crop_mm.size:
                track.observe_crop(crop_mm, top, left, self.geometry, time_ms)
                if track.head_ms == time_ms:
                    track.coverage.update(depth_mm, track.anchor, self.geometry, time_ms)
            elif self._is_behind_person(track, depth_mm, time_ms):
                track.present_ms = time_ms
        self.tracks = [t for t in self.tracks if t.pixel_count and not t.has_ended(time_ms)]

    def _is_behind_person(self, track: Track, depth_mm: Depth, time_ms: int) -> bool:
        x, y, z = track.predict_position(track.centre, time_ms)
        camera, z = self.camera, max(z, 1.0)
        row, column = round(camera.cy + camera.fy * y / z), round(camera.cx + camera.fx * x / z)
        if not 0 <= column < camera.width:
            return False
        radius = round(_OCCLUSION_RADIUS_MM * camera.fx / z)
        span = np.s_[
            min(max(row, 0), camera.height - 1), max(column - radius, 0) : column + radius + 1
        ]
        return bool(self.slots[span][depth_mm[span] < z - _OCCLUSION_STEP_MM].any())

    def _update_background(self, images: SceneImages, time_ms: int) -> None:
        background = self._background
        # The pixel classifier is reliable only from a head. One person per frame bounds the cost.
        for track in self.tracks:
            if track.head_ms == track.seen_ms == time_ms >= track.refinement_due_ms:
                track.refinement_due_ms = time_ms + _REFINEMENT_INTERVAL_MS
                correct_background(background, images, self.geometry, track, self.slots)
                break
        background.update(images.depth_mm, self._previous_mm, self.slots, time_ms)
        if time_ms >= self._floor_due_ms:
            self._floor_due_ms = time_ms + _FLOOR_INTERVAL_MS
            floor = fit_floor(background.get_depth(), self.camera, background.noise)
            if floor is not None and not _is_same_floor(self.floor, floor):
                self._set_floor(floor)


def _is_same_floor(old: Plane | None, new: Plane) -> bool:
    """Whether the planes agree 3 m in front of the camera."""
    if old is None:
        return False
    point = (0, (-3000 * old[2] - old[3]) / old[1], 3000, 1)
    return bool(abs(np.dot(new, point)) < _FLOOR_TOLERANCE_MM)
