"""Real background-free clips, composited into a room as one untrimmed stream.

The motion is real; the room, the viewpoint and the rests are synthetic. A reprojected clip has only
the surfaces that its own camera recorded, and is resampled in time by nearest neighbour.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from depthact.core.events import Span
from depthact.core.frame import Depth, Frame
from depthact.devices.sim import CAMERA, Mount, add_noise, room_depth
from depthact.devices.sim.mesh import build_rotation
from depthact.devices.source import Source

from . import office
from .clip_sequence import ClipSequence
from .performer import Floats

REST_SECONDS = (0.7, 2.5)
_CLEARANCE_MM = 700.0  # between the performer and the office's nearest chair
_RANGE_MM = 10000
_RAISED_HAND_HEIGHT, _ARM_REACH = 1.2, 0.45  # as fractions of the stature
_SHADOW_PX = 30


@dataclass(frozen=True)
class SceneLayout:
    """The room, camera and performer of a composited stream. A positive tilt points downwards.

    `seed` selects the simulator's room, the rests and the noise. The "office" is real frames with
    no floor in view, rescaled so that its chairs are behind the performer. It ignores the tilt.
    """

    room: Literal["sim", "office"] = "sim"
    x_m: float = 0.0
    distance_m: float = 2.9
    camera_height_m: float = 1.1
    tilt_degrees: float = 2.0
    turn_degrees: float = 0.0
    speed: float = 1.0
    stature_m: float = 1.7
    seed: int = 0

    @classmethod
    def sample_random(
        cls, rng: np.random.Generator, room: Literal["sim", "office"] | None = None
    ) -> "SceneLayout":
        """Sample a layout in the supported ranges that keeps the whole performer in view.

        The turn is within 20 degrees both of the camera's axis and of the line to the camera.
        """
        room = room or ("office" if rng.random() < 0.25 else "sim")
        while True:
            layout = cls(
                room,
                x_m=rng.uniform(-1, 1),
                distance_m=rng.uniform(1.8, 4.0),
                camera_height_m=rng.uniform(0.5, 2.0),
                tilt_degrees=rng.uniform(-20, 20),
                turn_degrees=rng.uniform(-20, 20),
                speed=float(np.exp(rng.uniform(np.log(0.8), np.log(1.25)))),
                stature_m=rng.uniform(1.2, 2.0),
                seed=int(rng.integers(2**31)),
            )
            # Distant positions are in view more often; rejection sampling offsets that bias.
            is_accepted = rng.random() < (1.8 / layout.distance_m) ** 2
            bearing_degrees = np.degrees(np.arctan2(layout.x_m, layout.distance_m))
            if (
                is_accepted
                and layout.is_body_in_view()
                and abs(layout.turn_degrees - bearing_degrees) <= 20
            ):
                return layout

    def is_body_in_view(self) -> bool:
        """Return whether the feet, a raised hand and spread arms are all in view."""
        corners = [(0, 0), (0, -_RAISED_HAND_HEIGHT), (-_ARM_REACH, -0.8), (_ARM_REACH, -0.8)]
        points = np.array([(x, y, 0) for x, y in corners]).T * 1000 * self.stature_m
        x, y, z = self.compute_body_to_camera() @ np.vstack([points, np.ones(len(corners))])
        offset_x_px, offset_y_px = np.abs(x / z) * CAMERA.fx, np.abs(y / z) * CAMERA.fy
        return bool((offset_x_px < CAMERA.cx - 8).all() and (offset_y_px < CAMERA.cy).all())

    def compute_body_to_camera(self) -> NDArray[np.float64]:
        """Return the 3x4 transform from body axes (mm right, down and away) to camera axes."""
        tilt = build_rotation(pitch=self.tilt_degrees)
        feet_mm = 1000 * np.array([self.x_m, self.camera_height_m, self.distance_m])
        return tilt @ np.column_stack([build_rotation(yaw=self.turn_degrees), feet_mm])


class CompositedStream(Source):
    """One subject's `clips`, each a path and its label, with a rest before each and after the last.

    Frames are unmirrored 640x480 depth, and depend only on their index.
    """

    name = "Composited clips"
    camera = CAMERA
    simulated = True
    times_ms: NDArray[np.int64]

    def __init__(
        self, clips: Sequence[tuple[Path, str]], layout: SceneLayout, fps: float = 30
    ) -> None:
        self.layout, self.fps = layout, fps
        rests = np.random.default_rng(layout.seed).uniform(*REST_SECONDS, len(clips) + 1)
        self._sequence = ClipSequence(clips, rests.tolist(), layout.stature_m, layout.speed)
        self.seconds = self._sequence.seconds
        self.times_ms = np.rint(np.arange(int(self.seconds * fps)) * 1000 / fps).astype(np.int64)
        if layout.room == "office":
            self._office_frames_mm = office.rescale_empty_frames(
                1000 * layout.distance_m + _CLEARANCE_MM
            )
            max_depth_mm = np.max(self._office_frames_mm, axis=0)
            self._room_mm = np.where(max_depth_mm, max_depth_mm, _RANGE_MM).astype(np.float32)
        else:
            mount = Mount(layout.camera_height_m, layout.tilt_degrees)
            exact_mm = room_depth(mount, layout.seed % 1000)
            self._room_mm = np.where(exact_mm > 0, exact_mm, np.float32(_RANGE_MM))

    def frames(self, start: int = 0) -> Iterator[Frame]:
        return map(self.frame, range(start, len(self.times_ms)))

    def truth(self, seconds: float = np.inf) -> list[Span]:
        return [span for span in self._sequence.spans if span.start <= seconds]

    def frame(self, index: int) -> Frame:
        """Render the frame `index`."""
        person_mm = self.person_depth(index)
        visible_mask = self._compute_visible_mask(person_mm).view(np.uint8)
        exact_mm = cv2.copyTo(person_mm, visible_mask, self._room_mm.copy())
        time_ms = int(self.times_ms[index])
        depth_mm = add_noise(exact_mm, time_ms, seed=self.layout.seed)
        if self.layout.room == "office":
            depth_mm = self._composite_into_office(depth_mm, visible_mask, time_ms)
        return Frame(depth_mm, time_ms, CAMERA)

    def person_mask(self, index: int) -> NDArray[np.bool_]:
        """Return the pixels that show the performer, before sensor noise."""
        return self._compute_visible_mask(self.person_depth(index))

    def person_depth(self, index: int) -> Floats:
        """Return the performer's exact depth in millimetres, without the room."""
        seconds = self.times_ms[index] / 1000
        return self._sequence.render_depth(seconds, self.layout.compute_body_to_camera())

    def _compute_visible_mask(self, person_mm: Floats) -> NDArray[np.bool_]:
        return (person_mm > 0) & (person_mm < self._room_mm)

    def _composite_into_office(
        self, simulated_mm: Depth, visible_mask: NDArray[np.uint8], time_ms: int
    ) -> Depth:
        """Return a real frame with the performer's noisy depth and projector shadow pasted in."""
        real_mm = self._office_frames_mm[round(time_ms * 0.03) % len(self._office_frames_mm)].copy()
        left, top, width, height = cv2.boundingRect(visible_mask)
        box = np.s_[
            max(top - 3, 0) : top + height + 3, max(left - _SHADOW_PX, 0) : left + width + 3
        ]
        is_performer = simulated_mm[box] < 0.9 * self._room_mm[box]
        np.copyto(real_mm[box], simulated_mm[box], where=is_performer)
        return real_mm
