"""The real rooms, and their division into a training set and a held-out set."""

import csv
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from depthact.core.frame import Camera, Depth, Frame

# These rooms, and the even-numbered subjects of the action data sets, are never used for training
# or tuning. `ist-lab` is the only room with labelled people.
HELD_OUT_ROOMS = frozenset(
    {
        "ist-lab",
        "ist-home-dining",
        "sun3d-study-room",
        "nyu-basement",
        "esanet-living-room",
        "pcl-office1",
        "mit-hallway-1",
        "tum-fr3-office",
    }
)


@dataclass(frozen=True)
class RoomRecording:
    """A still or a sequence in `rooms/index.csv`. A still has `fps` 0."""

    path: Path
    room: str
    focal_px: float
    fps: float

    def read_frames(self) -> list[Frame]:
        paths = sorted(self.path.glob("*.png")) if self.fps else [self.path]
        images: list[Depth] = [np.asarray(cv2.imread(path, cv2.IMREAD_UNCHANGED)) for path in paths]
        camera = Camera.pinhole(*images[0].shape[::-1], focal_px=self.focal_px)
        interval_ms = 1000 / (self.fps or 1)
        return [Frame(image, round(i * interval_ms), camera) for i, image in enumerate(images)]


def list_recordings(data_directory: Path, *, held_out: bool) -> list[RoomRecording]:
    directory = data_directory / "rooms"
    with (directory / "index.csv").open(newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if (row["room"] in HELD_OUT_ROOMS) == held_out]
    return [
        RoomRecording(directory / r["path"], r["room"], float(r["focal_px"]), float(r["fps"] or 0))
        for r in rows
    ]


def list_body_clips(data_directory: Path, *, held_out: bool) -> list[Path]:
    """One cut-out clip of each action for each even (held-out) or odd (training) subject."""
    patterns = "MSRAction3D/a*_s{:02}_e01*.mat", "UTD-MHAD/Depth/a*_s{}_t1*.mat"
    return [
        path
        for subject in range(1 + held_out, 11, 2)
        for pattern in patterns
        for path in sorted(data_directory.glob(pattern.format(subject)))
    ]
