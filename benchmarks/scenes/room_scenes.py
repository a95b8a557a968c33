"""Depth streams at 320x240 and 15 fps: performers composited into stills of real rooms.

A performer is either rendered from motion capture, or reprojected from real depth clips. The room
is a real still, and all temporal sensor noise in it is simulated.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
from numpy.random import Generator

from depthact.core.clock import RATE_HZ, tick_to_time_ms
from depthact.core.events import Span
from depthact.core.frame import Frame
from depthact.devices.sim import (
    Mount,
    Person,
    Prop,
    Sensor,
    StructuredLight,
    Waypoint,
    add_noise,
    skeleton,
)
from depthact.devices.sim.body_mesh import skin_body_mesh
from depthact.devices.sim.mesh import Floats, build_rotation
from depthact.devices.sim.raster import ExactDepth, render_mesh, to_full_depth
from depthact.models.pretrained.capture_streams import sample_build

from .clip_sequence import ClipSequence
from .compositing import SceneLayout
from .placement import CAMERA, Placement, find_placement, load_room_stills, project_points
from .takes import Take

# A stream shows the empty room, then the first pose, the performance, and the last pose.
EMPTY_TICKS, LEAD_TICKS, TAIL_TICKS = 5, 10, 10
_ADULT_STATURES_M, _CHILD_STATURES_M = (1.52, 1.92), (1.1, 1.4)
_MAX_TURN_DEGREES = 20.0
_MAX_LOG_SPEED = np.log(1.25)
_SPACING_M = 1.15  # between neighbouring performers
_DRIFT_AMPLITUDE_M = 0.6
_BOX_OFFSET_M = 0.45  # from the ankles to the centre of the box, which is 0.4 m deep
_BODY_RADIUS_M = 0.1
_TORSO_CORNERS = np.array([[-0.12, 0.12], [0.82, 0.5], [0, 0]])  # as fractions of the stature
_TORSO_DEPTH_MM = 250.0
_HOLE_SIGMA_PX, _HOLE_FLICKER = 4.0, 0.2  # holes of about the size of a hand


@dataclass(frozen=True, eq=False)
class Stream:
    """`ground_truth` and `positions_x_m` have one entry per performer.

    `seconds` is the duration of the performance, without padding.
    """

    frames: Iterable[Frame]
    ground_truth: list[list[Span]]
    seconds: float
    positions_x_m: Sequence[float] = (0.0,)
    description: str = ""


class Performer(Protocol):
    stature_m: float
    seconds: float
    spans: list[Span]

    def sample_points(self) -> Floats:
        """Return (3, count) points that the body occupies: metres right, up and away."""

    def render_depth(self, tick: int, person: Person, mount: Mount) -> ExactDepth:
        """Return the exact depth in `CAMERA`. Outside the performance, the nearest pose stays."""


class _TakePerformer:
    def __init__(self, take: Take, rng: Generator) -> None:
        is_child = "child" in take.subject
        self.stature_m = rng.uniform(*(_CHILD_STATURES_M if is_child else _ADULT_STATURES_M))
        self._transforms = take.compute_transforms(sample_build(rng))
        self.seconds, self.spans = len(self._transforms) / RATE_HZ, take.get_ground_truth()

    def sample_points(self) -> Floats:
        head_tops = self._transforms[:, skeleton.HEAD] @ (0, 0.25, 0, 1)
        points = np.vstack([self._transforms[..., 3].reshape(-1, 3), head_tops]).T
        points = build_rotation(yaw=180) @ points * self.stature_m / skeleton.STATURE_M
        offsets = _BODY_RADIUS_M * np.array([[1, 0, 0], [-1, 0, 0], [0, -1, 0]])
        return np.hstack([points + offset[:, None] for offset in offsets])

    def render_depth(self, tick: int, person: Person, mount: Mount) -> ExactDepth:
        transforms = self._transforms[np.clip(tick, 0, len(self._transforms) - 1)]
        return to_full_depth(render_mesh(skin_body_mesh(transforms, person), mount, CAMERA), CAMERA)


@dataclass(frozen=True)
class ClipScript:
    """The arguments of a `ClipSequence` that do not depend on the scene's seed."""

    clips: Sequence[tuple[Path, str]]
    rests: Sequence[float]
    trim: bool = False


class _ClipPerformer:
    def __init__(self, script: ClipScript, rng: Generator) -> None:
        self.stature_m = rng.uniform(*_ADULT_STATURES_M)
        speed = float(np.exp(rng.uniform(-_MAX_LOG_SPEED, _MAX_LOG_SPEED)))
        self._sequence = ClipSequence(
            script.clips, script.rests, self.stature_m, speed, trim=script.trim
        )
        self.seconds, self.spans = self._sequence.seconds, self._sequence.spans

    def sample_points(self) -> Floats:
        return self._sequence.sample_points() * [[0.001], [-0.001], [0.001]]

    def render_depth(self, tick: int, person: Person, mount: Mount) -> ExactDepth:
        layout = SceneLayout(
            x_m=person.x_m,
            distance_m=person.distance_m,
            camera_height_m=mount.height_m,
            tilt_degrees=mount.tilt_degrees,
            turn_degrees=person.turn_degrees,
        )
        seconds = max(tick, 0) / RATE_HZ
        return self._sequence.render_depth(seconds, layout.compute_body_to_camera())[::2, ::2]


@dataclass(frozen=True, eq=False)
class RoomScene:
    """One performer for each of `scripts`, side by side. `seed` selects everything else.

    If `turn_degrees` is None, the turn is random. With `has_box`, a box appears in front of the
    legs as the performance starts. `torso_hole_fraction` of the torso returns no depth. The
    placement also leaves space for `companion`, another take that has the same body and position.
    """

    scripts: Sequence[Take | ClipScript]
    seed: int
    held_out: bool
    turn_degrees: float | None = None
    drift_m_per_s: float = 0.0
    sensor: Sensor = field(default_factory=StructuredLight)
    has_box: bool = False
    torso_hole_fraction: float = 0.0
    companion: Take | None = None

    def create_stream(self, *, of_companion: bool = False) -> Stream:
        rng = np.random.default_rng([self.seed, 0])
        performers = [self._create_performer(script, i) for i, script in enumerate(self.scripts)]
        offsets_m = _SPACING_M * (np.arange(len(performers)) - (len(performers) - 1) / 2)
        pairs = zip(performers, offsets_m, strict=True)
        points = [np.add(performer.sample_points(), [[x_m], [0], [0]]) for performer, x_m in pairs]
        if self.companion is not None:
            companion = self._create_performer(self.companion, 0)
            points.append(companion.sample_points())
            performers = [companion] if of_companion else performers
        points_m = np.hstack(points)
        if self.drift_m_per_s:
            points_m[0] += rng.uniform(-_DRIFT_AMPLITUDE_M, _DRIFT_AMPLITUDE_M, points_m.shape[1])
        turn = rng.uniform(-_MAX_TURN_DEGREES, _MAX_TURN_DEGREES)
        turn = turn if self.turn_degrees is None else self.turn_degrees
        placement = find_placement(points_m, turn, load_room_stills(held_out=self.held_out), rng)
        delay = (EMPTY_TICKS + LEAD_TICKS) / RATE_HZ
        return Stream(
            self._iter_frames(performers, offsets_m, placement),
            [[Span(s.label, s.start + delay, s.end + delay) for s in p.spans] for p in performers],
            max(performer.seconds for performer in performers),
            (placement.x_m + offsets_m).tolist(),
            f"{placement.room_name} x{placement.stretch_factor:g} at {placement.distance_m:.1f} m, "
            f"{placement.blocked_fraction:.1%} blocked",
        )

    def _create_performer(self, script: Take | ClipScript, index: int) -> Performer:
        rng = np.random.default_rng([self.seed, 1 + index])
        return (
            _TakePerformer(script, rng) if isinstance(script, Take) else _ClipPerformer(script, rng)
        )

    def _iter_frames(
        self, performers: Sequence[Performer], offsets_m: Floats, placement: Placement
    ) -> Iterator[Frame]:
        tick_count = round(RATE_HZ * max(performer.seconds for performer in performers))
        room_mm, mount = placement.room_mm, placement.mount
        turn = np.radians(placement.turn_degrees)
        for index, tick in enumerate(range(-EMPTY_TICKS - LEAD_TICKS, tick_count + TAIL_TICKS)):
            if self.has_box and tick == 0:
                room_mm = _merge_depths(room_mm, _render_box(placement))
            exact_mm, holes = room_mm, []
            for performer, offset_m in zip(performers, offsets_m, strict=True):
                if tick < -LEAD_TICKS:
                    continue
                lateral_m = offset_m + self._compute_drift_m(max(tick, 0))
                person = Person(
                    performer.stature_m,
                    placement.x_m + lateral_m * np.cos(turn),
                    placement.distance_m - lateral_m * np.sin(turn),
                    placement.turn_degrees,
                )
                body_mm = performer.render_depth(tick, person, mount)
                exact_mm = _merge_depths(exact_mm, body_mm)
                if self.torso_hole_fraction:
                    holes.append(self._render_torso_holes(body_mm, person, mount, index))
            depth_mm = add_noise(
                np.where(exact_mm < np.inf, exact_mm, 0), index, seed=self.seed, sensor=self.sensor
            )
            for is_hole in holes:
                depth_mm[is_hole] = 0
            yield Frame(depth_mm, tick_to_time_ms(index), CAMERA)

    def _compute_drift_m(self, tick: int) -> float:
        """A triangle wave that starts at 0, and has the slope `drift_m_per_s`."""
        phase = np.pi / 2 * self.drift_m_per_s * tick / RATE_HZ / _DRIFT_AMPLITUDE_M
        return float(_DRIFT_AMPLITUDE_M * 2 / np.pi * np.arcsin(np.sin(phase)))

    def _render_torso_holes(
        self, body_mm: ExactDepth, person: Person, mount: Mount, index: int
    ) -> np.ndarray:
        """Return a mask of hand-sized holes with flickering edges, on the upright torso."""
        corners_m = _TORSO_CORNERS * person.stature_m + [[person.x_m], [0], [person.distance_m]]
        (left, right), (top, bottom), depths_mm = project_points(corners_m, mount)
        box = np.s_[int(top) : int(bottom), int(left) : int(right)]
        fixed, flicker = (
            np.random.default_rng([self.seed, key, 9]).standard_normal(body_mm[box].shape)
            for key in (0, 1 + index)
        )
        reflectance = cv2.GaussianBlur(fixed + _HOLE_FLICKER * flicker, (0, 0), _HOLE_SIGMA_PX)
        is_torso = np.abs(body_mm[box] - depths_mm.mean()) < _TORSO_DEPTH_MM
        is_hole = np.zeros(body_mm.shape, bool)
        if is_torso.any():
            threshold = np.quantile(reflectance[is_torso], self.torso_hole_fraction)
            is_hole[box] = is_torso & (reflectance <= threshold)
        return is_hole


def _render_box(placement: Placement) -> ExactDepth:
    fraction = 1 - _BOX_OFFSET_M / placement.distance_m
    waypoint = Waypoint(0, fraction * placement.x_m, fraction * placement.distance_m)
    mesh = Prop("box", [waypoint]).build_mesh(0)
    assert mesh is not None
    return to_full_depth(render_mesh(mesh, placement.mount, CAMERA), CAMERA)


def _merge_depths(scene_mm: ExactDepth, object_mm: ExactDepth) -> ExactDepth:
    return np.where((object_mm > 0) & (object_mm < scene_mm), object_mm, scene_mm)
