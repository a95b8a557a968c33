"""Real cut-out bodies composited into stills of real rooms, with the true person of every pixel."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from depthact.core.frame import Frame
from depthact.core.segmentation.floor import fit_floor
from depthact.devices.sim import add_noise

from ..tracker_data.bodies import Body, convert_cut_outs, read_body_frames
from ..tracker_data.canvas import EMPTY_MM, Canvas, create_floor
from .scenarios import RATE_HZ, LabelledFrame

_MIN_ROOM_DEPTH_MM = 4300.0  # a shallower room is stretched until its median depth is this
_WALKING_MM_PER_S = 900.0


def composite_people(
    room: Frame,
    clips: Sequence[Path],
    seed: int,
    *,
    is_crossing: bool = False,
    seconds: float = 2.4,
) -> Iterator[LabelledFrame]:
    """Play each clip as a person in `room`, from the first frame, through a simulated Kinect v1.

    The people stand 2.3 to 3.5 m away. With `is_crossing`, two of them slide past each other. The
    room's surfaces occlude them and may touch them.
    """
    rng = np.random.default_rng(seed)
    camera, room_mm = room.camera, room.depth_mm
    scale = max(1.0, _MIN_ROOM_DEPTH_MM / float(np.median(room_mm[room_mm > 0])))
    floor = fit_floor(room_mm, camera, 2) or create_floor(1200, 5)
    # The stretch is in depth alone, so that the camera keeps a plausible height.
    floor = (*floor[:3], min(floor[3] * scale, 2000))
    sequences = [_load_bodies(path) for path in clips]
    distances_mm = rng.uniform(2300, 2800) + np.arange(len(clips)) * rng.uniform(500, 700)
    x_mm = rng.uniform(-500, 500)
    for index in range(int(seconds * RATE_HZ)):
        canvas = Canvas(camera, floor)
        np.copyto(canvas.depth_mm, room_mm * np.float32(scale), where=room_mm > 0)
        for label, bodies in enumerate(sequences, 1):
            if is_crossing:
                x_mm = (-1) ** label * _WALKING_MM_PER_S * (index / RATE_HZ - seconds / 2)
            offset = np.array([x_mm, 0, distances_mm[label - 1]])
            body = bodies[min(index, len(bodies) - 1)].transform(np.eye(3), offset)
            canvas.draw_spheres(body.spheres, label)
        exact_mm = np.where(canvas.depth_mm < EMPTY_MM, canvas.depth_mm, 0)
        depth_mm = add_noise(exact_mm, index, seed=seed, focal_px=camera.fx)
        yield LabelledFrame(Frame(depth_mm, round(1000 * index / RATE_HZ), camera), canvas.labels)


def _load_bodies(path: Path) -> list[Body]:
    frames = read_body_frames(path)
    step = round(1000 / RATE_HZ / (frames[1].time_ms - frames[0].time_ms))
    return convert_cut_outs(frames[:: max(step, 1)][: 3 * RATE_HZ])
