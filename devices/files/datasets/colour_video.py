"""Colour that a data set stores in a separate video, neither registered nor synchronised."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ....core.frame import Camera, Depth
from ... import files
from ...kinect_optics import DEPTH_TO_COLOUR_MM
from ...registration import Registration
from ..base import ImagePairs
from ..paths import find_path


@dataclass(frozen=True)
class ColourCalibration:
    """A data set's colour camera, and the delay of its video as a fraction of a clip's length."""

    camera: Camera
    delay_fraction: float


# Fitted by `python -m benchmarks.colour_mapping`.
COLOUR_CALIBRATIONS = {
    "UTD-MHAD": ColourCalibration(Camera(640, 480, 496.4, 496.4, 326.5, 244.8), 0.032),
    "ChaLearn": ColourCalibration(Camera(320, 240, 261.6, 261.6, 158.9, 127.1), 0.0),
}


def find_colour_video(depth_path: Path) -> Path | None:
    """Return the video that accompanies a UTD-MHAD or ChaLearn depth file."""
    directory, name = depth_path.absolute().parent, depth_path.name.lower()
    if name.startswith("k_"):
        return find_path([directory], f"m{name[1:]}")
    name = name.replace("_depth.mat", "_color.avi")
    # The official download splits the videos over four directories.
    relative_paths = [f"rgb/{name}", *(f"rgb-part{part}/{name}" for part in range(1, 5))]
    return find_path([directory], name) or find_path([directory.parent], *relative_paths)


def pair_with_colour(
    depth_images: Iterable[Depth],
    indices: list[int],
    frame_count: int,
    video_path: Path | None,
    dataset: str,
    camera: Camera,
) -> ImagePairs:
    """Pair the `depth_images` at `indices` with the video, resampled to `frame_count` frames.

    If `video_path` is None, each colour image is None.
    """
    if video_path is None:
        yield from ((depth_mm, None) for depth_mm in depth_images)
        return
    video = files.video.VideoReader(video_path)
    delay_fraction = COLOUR_CALIBRATIONS[dataset].delay_fraction
    fractions = np.linspace(0, 1, frame_count)[indices] + delay_fraction
    video_indices = np.rint(fractions.clip(0, 1) * (video.frame_count - 1)).astype(int)
    registration = _get_registration(dataset, camera)
    with closing(video.read_images(video_indices, "rgb24")) as colour_images:
        for depth_mm, colour in zip(depth_images, colour_images, strict=True):
            yield depth_mm, registration.warp_colour(depth_mm, colour)


@cache
def _get_registration(dataset: str, camera: Camera) -> Registration:
    return Registration(camera, COLOUR_CALIBRATIONS[dataset].camera, DEPTH_TO_COLOUR_MM)
