"""A real room: the OpenISS project's Kinect v1 recording of a person who crosses an office."""

import os
import tarfile
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from depthact.core.frame import Depth, Frame
from depthact.devices.factory import open_source

DATA_DIRECTORY = Path(os.environ.get("DEPTHACT_DATA", Path(__file__).parents[3] / "shared/data"))
_EMPTY_FRAME_COUNT = 10
_NEAREST_MM, _FARTHEST_MM = 1650.0, 5500.0  # the nearest chair, and the room's corner
_RESCALED_FARTHEST_MM = 7500.0


def read_walk_frames() -> list[Frame]:
    """Return every frame of the recording."""
    name = "openiss_depth_walk"
    with (
        TemporaryDirectory() as directory,
        tarfile.open(DATA_DIRECTORY / f"fakenect/{name}.tar.xz", "r|xz") as tar,
    ):
        tar.extractall(directory, filter="data")
        with open_source(Path(directory, name)) as source:
            return list(source.frames())


@cache
def read_empty_frames() -> list[Depth]:
    """Return the depth frames recorded before the person enters."""
    return [frame.depth_mm for frame in read_walk_frames()[:_EMPTY_FRAME_COUNT]]


def rescale_empty_frames(nearest_mm: float) -> list[Depth]:
    """Return the empty frames with the nearest chair moved to `nearest_mm`.

    The mapping is affine in inverse depth, so planar surfaces remain planar.
    """
    slope = (1 / nearest_mm - 1 / _RESCALED_FARTHEST_MM) / (1 / _NEAREST_MM - 1 / _FARTHEST_MM)
    inverse_depth = 1 / nearest_mm + slope * (1 / np.arange(1, 2**16) - 1 / _NEAREST_MM)
    lookup_table = np.r_[0, 1 / np.maximum(inverse_depth, 2**-15)].astype(np.uint16)
    return [lookup_table[depth_mm] for depth_mm in read_empty_frames()]
