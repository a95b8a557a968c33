"""Fit the mapping from depth to colour of UTD-MHAD and of ChaLearn.

    python -m benchmarks.colour_mapping DATA

The cameras are fixed, so a change in the depth image should appear in the colour image at the
same position and time. The fit maximises that correlation on training clips: UTD-MHAD's odd
subjects, and ChaLearn's one example of each gesture. The other clips score it.
"""

import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from depthact.core.frame import Camera
from depthact.devices.factory import SourceOptions, find_clips, open_source
from depthact.devices.files.datasets.catalogue import identify_dataset_clip
from depthact.devices.files.datasets.chalearn import read_batch
from depthact.devices.files.datasets.colour_video import (
    COLOUR_CALIBRATIONS,
    ColourCalibration,
    find_colour_video,
)
from depthact.devices.files.video import VideoReader
from depthact.devices.kinect_optics import DEPTH_TO_COLOUR_MM
from depthact.devices.registration import Registration

FRAMES_PER_CLIP = 6
CLIPS_PER_SPLIT = 20
DEPTH_CHANGE_MM, GREY_CHANGE = 150, 30  # well above either camera's noise
NOMINAL_FOCAL = 531 / 640  # of the colour camera, in image widths


class ChangeMasks:
    """Masks of the change from a clip's first frame, for a few depth and all colour frames."""

    def __init__(self, path: Path, video_path: Path):
        source = open_source(path, SourceOptions(colour=False))
        self.camera = source.camera
        depths = np.stack([frame.depth_mm for frame in source.frames()])
        sample_indices = np.linspace(0, len(depths) - 1, FRAMES_PER_CLIP + 2).astype(int)[1:-1]
        self.time_fractions, first = sample_indices / (len(depths) - 1), depths[0].astype(int)
        changed = abs(depths[sample_indices] - first) > DEPTH_CHANGE_MM
        if not self.camera.cut_out:
            changed &= (depths[sample_indices] > 0) & (first > 0)
        self.depth_masks = changed.astype(np.float32)
        # The moving surface is the nearer of the two depths. Subtracting 1 wraps 0 to the maximum.
        self.near_mm = np.minimum(depths[sample_indices] - 1, depths[0] - 1) + 1
        video = VideoReader(video_path)
        greys = list(video.read_images(range(video.frame_count), "gray"))
        self.colour_masks = [
            _blur_mask(cv2.absdiff(grey, greys[0]) > GREY_CHANGE) for grey in greys
        ]

    def interpolate_colour_mask(self, time_fraction: float) -> NDArray[np.uint8]:
        """Interpolate linearly between frames, so that the correlation is continuous in time."""
        position = np.clip(time_fraction, 0, 1) * (len(self.colour_masks) - 1)
        before, after = self.colour_masks[int(position)], self.colour_masks[int(np.ceil(position))]
        return np.asarray(
            cv2.addWeighted(before, 1 - position % 1, after, position % 1, 0), np.uint8
        )


def _blur_mask(mask: NDArray[np.bool_]) -> NDArray[np.uint8]:
    return np.asarray(cv2.GaussianBlur(mask * np.uint8(255), (0, 0), mask.shape[1] / 320), np.uint8)


def compute_correlation(calibration: ColourCalibration, clips: list[ChangeMasks]) -> float:
    registration = Registration(clips[0].camera, calibration.camera, DEPTH_TO_COLOUR_MM)
    cross_product = depth_energy = colour_energy = 0.0
    for clip in clips:
        for time_fraction, changed, near_mm in zip(
            clip.time_fractions, clip.depth_masks, clip.near_mm, strict=True
        ):
            warped = registration.warp_colour(
                near_mm, clip.interpolate_colour_mask(time_fraction + calibration.delay_fraction)
            ).astype("f4")
            cross_product += np.vdot(warped, changed)
            depth_energy += np.vdot(changed, changed)
            colour_energy += np.vdot(warped, warped)
    return float(cross_product / np.sqrt(depth_energy * colour_energy))


def fit_calibration(
    initial: ColourCalibration, clips: list[ChangeMasks], *, is_synchronised: bool
) -> ColourCalibration:
    def build_calibration(values: NDArray) -> ColourCalibration:
        focal, cx, cy, delay = map(float, values)
        camera = replace(initial.camera, fx=focal, fy=focal, cx=cx, cy=cy)
        return ColourCalibration(camera, 0.0 if is_synchronised else delay / 100)

    first = np.array([initial.camera.fx, initial.camera.cx, initial.camera.cy, 0])
    simplex = np.vstack([first, first + np.diag([10, 5, 5, 3])])
    options = {"initial_simplex": simplex, "xatol": 0.1, "fatol": 1e-4}
    optimum = minimize(
        lambda values: -compute_correlation(build_calibration(values), clips),
        first,
        method="Nelder-Mead",
        options=options,
    )
    return build_calibration(optimum.x.round(1))


def load_splits(data: Path, dataset: str) -> dict[bool, list[ChangeMasks]]:
    """Return the clips that have colour: training clips under True, test clips under False."""
    pairs_by_split: dict[bool, list[tuple[Path, Path]]] = {True: [], False: []}
    for path in find_clips(data / dataset):
        if (entry := identify_dataset_clip(path)) and (video := find_colour_video(path)):
            examples = [
                batch_entry.path
                for batch_entry in read_batch(path.parent)
                if batch_entry.is_training
            ]
            pairs_by_split[path in examples if examples else entry.subject % 2 == 1].append(
                (path, video)
            )
    return {
        training: [ChangeMasks(*pair) for pair in pairs[:: -(-len(pairs) // CLIPS_PER_SPLIT)]]
        for training, pairs in pairs_by_split.items()
    }


def main(data: Path) -> None:
    for dataset, bundled in COLOUR_CALIBRATIONS.items():
        width, height = bundled.camera.width, bundled.camera.height
        nominal = ColourCalibration(
            Camera.pinhole(width, height, focal_px=NOMINAL_FOCAL * width), 0.0
        )
        clips = load_splits(data, dataset)
        fitted = fit_calibration(nominal, clips[True], is_synchronised=dataset == "ChaLearn")
        print(f"{dataset}: {fitted}")
        for name, calibration in ("nominal", nominal), ("fitted", fitted), ("bundled", bundled):
            score = compute_correlation(calibration, clips[False])
            print(f"  {name}: correlation {score:.2f} on the test clips")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
