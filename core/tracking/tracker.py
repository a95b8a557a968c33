"""From frames to an observation of each person."""

from dataclasses import replace
from itertools import count

import cv2
import numpy as np

from ..analysis import TrackedPerson
from ..frame import Camera, Depth, Frame
from ..segmentation.geometry import create_geometry
from ..segmentation.instances import measure_body
from ..segmentation.masks import crop_nonzero
from .coverage import repair_body
from .framing import NO_HAND, NO_PERSON, OUTSIDE_ZONE, AdviceDebouncer, assess_framing
from .hand import MAX_HAND_AREA_MM2, extract_hands, find_near_object
from .observation import Observation
from .resampling import Resampler, get_resampler
from .result import Part, TrackingResult
from .scene import Scene
from .selection import TargetSelector
from .tracks import Track
from .zone import Zone

MAX_FRAME_GAP_MS = 1500  # a longer gap between frames resets the tracker

_CUT_OUT_ID = 1
_CUT_OUT_FRACTION = 0.7  # of a frame's valid pixels, which one person must hold
_CUT_OUT_MARGIN_MM = 500.0
_CLICK_RADIUS_PX = 12


class Tracker:
    """Tracks up to six people from frame to frame. It is causal and deterministic.

    Results hold observations of each of `parts`, with brightness if `colour` is set, for the
    people inside `zone`. The advice is for the first part. All three can be changed at any time.
    """

    def __init__(self, parts: tuple[Part, ...] = ("body",), colour: bool = True) -> None:
        self.parts = parts
        self.colour = colour
        self.zone: Zone | None = None
        self.reset()

    @property
    def background_reset_count(self) -> int:
        """How often a camera movement has reset the background model since `reset`."""
        return 0 if self._scene is None else self._scene.reset_count

    def reset(self) -> None:
        """Discard the background model and every track."""
        self._resampler: Resampler | None = None
        self._scene: Scene | None = None
        self._selector = TargetSelector()
        self._debouncer = AdviceDebouncer()
        self._person_ids = count(1)
        self._lone_hand_id: int | None = None
        self._time_ms = 0

    def reset_background(self) -> None:
        """Discard the background model, and keep the tracks."""
        if self._scene is not None:
            self._scene.request_background_reset()

    def select_person_at(self, column: int, row: int) -> None:
        """Make the person at this pixel of the last frame primary until they leave."""
        if self._resampler is None or self._scene is None:
            return
        column, row = self._resampler.map_pixels_to_grid(np.array([column, row]))
        rows, columns = np.nonzero(self._scene.slots)
        distances = np.hypot(rows - row, columns - column)
        if len(rows) and distances.min() <= _CLICK_RADIUS_PX:
            slot = self._scene.slots[rows, columns][distances.argmin()]
            for track in self._scene.tracks:
                if track.slot == slot:
                    self._selector.pin_track(track)

    def track_people(self, frame: Frame) -> TrackingResult:
        """Return everyone in the next frame."""
        is_continuous = 0 < frame.time_ms - self._time_ms <= MAX_FRAME_GAP_MS
        if self._resampler is None or frame.camera != self._resampler.source or not is_continuous:
            self.reset()
            self._resampler = get_resampler(frame.camera)
        self._time_ms = frame.time_ms
        depth_mm, camera = self._resampler.resample_to_grid(frame.depth_mm), self._resampler.camera
        # A read-only array would have every kernel compiled a second time.
        depth_mm = depth_mm if depth_mm.flags.writeable else depth_mm.copy()
        if camera.cut_out or ("hand" in self.parts and _is_hand_cut_out(depth_mm, camera)):
            result = self._pass_cut_out(frame, depth_mm, camera, _CUT_OUT_ID)
        elif self._scene is None and not cv2.hasNonZero(depth_mm):
            result = TrackingResult(frame.time_ms, frame.camera, NO_PERSON)
        else:
            self._scene = self._scene or Scene(depth_mm, camera, frame.time_ms, self._person_ids)
            self._scene.update(depth_mm, frame.time_ms)
            result = self._report_scene(frame, depth_mm, self._scene)
        observations = result.observations
        if self.colour and frame.colour is not None and any(observations.values()):
            grey = np.asarray(cv2.cvtColor(frame.colour, cv2.COLOR_RGB2GRAY), np.uint8)
            grey = self._resampler.resample_to_grid(grey)
            observations = {
                part: {key: replace(value, grey=grey) for key, value in by_id.items()}
                for part, by_id in observations.items()
            }
            result = replace(result, observations=observations)
        advice = self._debouncer.update(result.advice, frame.time_ms)
        return result if advice == result.advice else replace(result, advice=advice)

    def _pass_cut_out(
        self, frame: Frame, depth_mm: Depth, camera: Camera, person_id: int
    ) -> TrackingResult:
        """The result in which every valid pixel belongs to one person."""
        observation = _crop_observation(depth_mm, 0, 0, camera, person_id)
        if observation is None:
            return TrackingResult(frame.time_ms, frame.camera, NO_PERSON)
        observations = {part: {person_id: observation} for part in self.parts}
        people = (_measure_person(observation),)
        return TrackingResult(frame.time_ms, frame.camera, None, people, person_id, observations)

    def _report_scene(self, frame: Frame, depth_mm: Depth, scene: Scene) -> TrackingResult:
        time_ms, camera = frame.time_ms, scene.camera
        inside, zone = scene.tracks, self.zone
        if zone is not None:
            inside = [t for t in inside if zone.contains_trunk(t.centre, camera, scene.floor)]
        ranked = self._selector.rank_tracks(inside, time_ms)
        primary = self._selector.primary
        if (
            not scene.tracks
            and "hand" in self.parts
            and (result := self._report_hand(frame, depth_mm, scene))
        ):
            return result
        self._lone_hand_id = None
        observations: dict[Part, dict[int, Observation]] = {part: {} for part in self.parts}
        advice: str | None = OUTSIDE_ZONE if scene.tracks and not inside else NO_PERSON
        for track in ranked:
            for part in reversed(self.parts) if track.seen_ms == time_ms else ():
                observe = _observe_hand if part == "hand" else _observe_body
                observation, own_advice = observe(track, depth_mm, scene)
                if observation is not None:
                    observations[part][track.person_id] = observation
                advice = own_advice if track is primary else advice
        outside = [track for track in scene.tracks if track not in inside]
        people = tuple(_describe_track(t, scene, t in inside) for t in (*ranked, *outside))
        primary_id = None if primary is None else primary.person_id
        return TrackingResult(
            time_ms, frame.camera, advice, people, primary_id, observations, floor_mm=scene.floor
        )

    def _report_hand(self, frame: Frame, depth_mm: Depth, scene: Scene) -> TrackingResult | None:
        """The result for a hand that reaches into view without a body, if there is one."""
        arm_mm = find_near_object(depth_mm, scene.components, scene.camera.fx)
        if arm_mm is None or not (hand_mm := extract_hands(arm_mm, scene.camera.fx)).any():
            return None
        person_id = self._lone_hand_id = self._lone_hand_id or next(self._person_ids)
        result = self._pass_cut_out(frame, hand_mm, scene.camera, person_id)
        return replace(result, observations={"hand": result.observations["hand"]})


def _describe_track(track: Track, scene: Scene, is_in_zone: bool) -> TrackedPerson:
    x_mm, _, z_mm = scene.floor_axes.dot(track.centre).tolist()
    return TrackedPerson(
        track.person_id, x_mm / 1000, z_mm / 1000, track.height_mm / 1000, is_in_zone
    )


def _observe_body(
    track: Track, depth_mm: Depth, scene: Scene
) -> tuple[Observation | None, str | None]:
    camera, person_id = scene.camera, track.person_id
    if _is_body_cut_out(track, depth_mm, scene):
        return _crop_observation(depth_mm, 0, 0, camera, person_id), None
    head_cut, feet_cut, advice = assess_framing(track, depth_mm, scene.geometry)
    crop_mm, top, left = track.crop_mm, track.top, track.left
    if track.coverage.needs_repair:
        head = track.anchor if track.head_ms == track.seen_ms else None
        crop_mm, top, left = repair_body(crop_mm, top, left, depth_mm, head, scene.geometry)
    cuts = feet_cut, head_cut
    return Observation(crop_mm, top, left, camera, None, person_id, *cuts, scene.floor), advice


def _observe_hand(track: Track, _: Depth, scene: Scene) -> tuple[Observation | None, str | None]:
    hand_mm = extract_hands(track.crop_mm, scene.camera.fx)
    observation = _crop_observation(hand_mm, track.top, track.left, scene.camera, track.person_id)
    return observation, None if observation else NO_HAND


def _crop_observation(
    depth_mm: Depth, row: int, column: int, camera: Camera, person_id: int
) -> Observation | None:
    """The nonzero pixels of an image whose corner is at (`row`, `column`) of the grid."""
    crop_mm, top, left = crop_nonzero(depth_mm)
    if not crop_mm.size:
        return None
    return Observation(crop_mm, row + top, column + left, camera, person_id=person_id)


def _measure_person(observation: Observation) -> TrackedPerson:
    geometry = create_geometry(observation.camera, None, 0)
    crop = observation.depth_mm, observation.top, observation.left
    (x_mm, _, z_mm), top_mm, bottom_mm = measure_body(*crop, geometry)
    height_m = (top_mm - bottom_mm) / 1000
    return TrackedPerson(observation.person_id, x_mm / 1000, z_mm / 1000, height_m)


def _is_hand_cut_out(depth_mm: Depth, camera: Camera) -> bool:
    """Whether all the valid pixels of a frame have no more than the area of a hand."""
    pixel_count = cv2.countNonZero(depth_mm)
    if not 0 < 2 * pixel_count < depth_mm.size:
        return False
    return cv2.norm(depth_mm, cv2.NORM_L2SQR) / camera.fx**2 < MAX_HAND_AREA_MM2


def _is_body_cut_out(track: Track, depth_mm: Depth, scene: Scene) -> bool:
    """Whether a frame holds this person and no room, though its camera is not marked cut-out."""
    if scene.floor or track.pixel_count < _CUT_OUT_FRACTION * cv2.countNonZero(depth_mm):
        return False
    _, top, width, height = cv2.boundingRect((depth_mm > 0).view(np.uint8))
    excess_mm = (width - track.crop_mm.shape[1]) * track.centre[2] / scene.camera.fx
    return (top > 0 or top + height < len(depth_mm)) and excess_mm < _CUT_OUT_MARGIN_MM
