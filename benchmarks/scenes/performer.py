"""Reprojects a data set's background-free clips into the simulator's camera."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from depthact.core.frame import Depth
from depthact.core.jit import jit_kernel
from depthact.core.segmentation.points import unproject_pixels
from depthact.devices.factory import open_source
from depthact.devices.sim import CAMERA

Floats = NDArray[np.float32]

SOLE_HEIGHT_MM = 50.0  # the data sets remove the soles together with the floor
_MAX_SURFACE_STEP_MM = 70.0  # a larger step between neighbours is an edge, not a slope
_MIN_CHANGE_MM = 50
_MOTION_THRESHOLD_FRACTION = 0.15  # of the range from rest energy to peak energy
_MIN_MOTION_PIXELS = 15


class PerformerClip:
    """One clip, with its empty frames removed.

    `motion_interval` is the start and end of its motion, in seconds. `lean_radians` is the body's
    inclination along the optical axis in the first frame, which is mostly the camera's tilt.
    """

    def __init__(self, path: Path) -> None:
        with open_source(path) as source:
            self.camera, self.fps = source.camera, source.fps
            frames = np.array([frame.depth_mm for frame in source.frames() if frame.depth_mm.any()])
        if not len(frames):
            raise ValueError(f"{path} has no frame with valid depth")
        self._first_frame = frames[0].copy()
        self._left, self._top, width, height = cv2.boundingRect(frames.any(0).view(np.uint8))
        self.frames = frames[:, self._top :, self._left :][:, :height, :width].copy()
        self.seconds = len(frames) / self.fps
        self.motion_interval = _find_motion_interval(self.frames, self.fps)
        _, y, z = self._unproject_body_core()
        self.lean_radians = float(np.arctan(np.polyfit(y, z, 1)[0]))

    def compute_upright_transform(self, lean_radians: float) -> tuple[NDArray[np.float64], float]:
        """Return a 3x4 camera-to-body transform, and the stature in millimetres.

        The body's axes point right, down and away, from an origin between the feet.
        """
        cos, sin = np.cos(lean_radians), np.sin(lean_radians)
        rotation = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
        x, y, z = rotation @ self._unproject_body_core()
        head_top, sole = np.percentile(y, [0.1, 99.8]) + np.array([0, SOLE_HEIGHT_MM])
        is_near_hips = np.abs(y - (head_top + sole) / 2) < 0.25 * (sole - head_top)
        origin = np.array([np.median(x[is_near_hips]), sole, np.median(z[is_near_hips])])
        return np.column_stack([rotation, -origin]), float(sole - head_top)

    def render_frame(self, index: int, matrix: NDArray[np.float64]) -> Floats:
        """Return the exact depth of frame `index`. `matrix` maps to the simulator's camera axes."""
        source, image = self.camera, np.zeros((CAMERA.height, CAMERA.width), np.float32)
        unprojection = [[1 / source.fx, 0, (self._left - source.cx) / source.fx],
                [0, 1 / source.fy, (self._top - source.cy) / source.fy], [0, 0, 1]]  # fmt: skip
        intrinsics = np.array([[CAMERA.fx, 0, CAMERA.cx], [0, CAMERA.fy, CAMERA.cy], [0, 0, 1]])
        projection = intrinsics @ np.column_stack([matrix[:, :3] @ unprojection, matrix[:, 3]])
        _splat_pixels(self.frames[index], projection, image)
        return image

    def sample_points(self) -> NDArray[np.float64]:
        """Return (3, count) points in camera axes, on a sparse grid of frames and pixels."""
        samples, camera = self.frames[::3, ::4, ::4], self.camera
        _, rows, columns = np.nonzero(samples)
        x = (4 * columns + self._left - camera.cx) / camera.fx
        y = (4 * rows + self._top - camera.cy) / camera.fy
        return np.stack([x, y, np.ones_like(x)]) * samples[samples > 0]

    def _unproject_body_core(self) -> NDArray[np.float64]:
        points = unproject_pixels(self._first_frame, np.flatnonzero(self._first_frame), self.camera)
        x, _, z = np.abs(points - np.median(points, axis=1, keepdims=True))
        return points[:, (x < 300) & (z < 600)]


@lru_cache(maxsize=64)
def load_performer_clip(path: Path) -> PerformerClip:
    return PerformerClip(path)


class DepthMorph:
    """Interpolates the silhouette and the depth between two images of a person."""

    def __init__(self, first: Floats, second: Floats) -> None:
        left, top, width, height = cv2.boundingRect(((first > 0) | (second > 0)).view(np.uint8))
        self._shape = first.shape
        self._box = np.s_[max(top - 6, 0) : top + height + 6, max(left - 6, 0) : left + width + 6]
        self._fields = [_compute_morph_fields(image[self._box]) for image in (first, second)]

    def interpolate_depth(self, fraction: float, sway_px: float, sway_mm: float) -> Floats:
        """Blend by `fraction`, and shear the head `sway_px` to the right and `sway_mm` away."""
        fields = cv2.addWeighted(self._fields[0], 1 - fraction, self._fields[1], fraction, 0)
        height, width = fields.shape[:2]
        shear = np.array([[1, -sway_px / height, sway_px], [0, 1, 0]])
        fields = cv2.warpAffine(fields, shear, (width, height), borderMode=cv2.BORDER_REPLICATE)
        image = np.zeros(self._shape, np.float32)
        depth_offset_mm = np.linspace(sway_mm, 0, height, dtype=np.float32)[:, None]
        image[self._box] = (fields[..., 1] + depth_offset_mm) * (fields[..., 0] > 0)
        return image


def _compute_morph_fields(depth_mm: Floats) -> Floats:
    """Return each pixel's signed distance inside the silhouette, and the nearest valid depth."""
    outside = (depth_mm == 0).view(np.uint8)
    if outside.all():
        return np.full((*depth_mm.shape, 2), -1e3, np.float32)
    outside_distance, nearest = cv2.distanceTransformWithLabels(
        outside, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    inside_distance = cv2.distanceTransform(1 - outside, cv2.DIST_L2, 3)
    return np.dstack([inside_distance - outside_distance, depth_mm[depth_mm > 0][nearest - 1]])


def _find_motion_interval(frames: Depth, fps: float) -> tuple[float, float]:
    step = max(1, round(fps / 15))
    erosion_kernel = np.ones((2, 2) if step == 1 else (3, 2), np.uint8)
    changes = [
        cv2.countNonZero(
            cv2.erode((cv2.absdiff(a, b) > _MIN_CHANGE_MM).view(np.uint8), erosion_kernel)
        )
        for a, b in zip(frames[:-step], frames[step:], strict=True)
    ]
    if len(changes) < 3:
        return 0.0, len(frames) / fps
    energy = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(changes, 1, "edge"), 3), 1)
    rest_energy, peak_energy = np.percentile(energy, [3, 90])
    rest_energy = min(rest_energy, 0.15 * peak_energy)
    moving_indices = np.flatnonzero(
        energy
        > max(
            rest_energy + _MOTION_THRESHOLD_FRACTION * (peak_energy - rest_energy),
            _MIN_MOTION_PIXELS,
        )
    )
    if not len(moving_indices):
        return 0.0, len(frames) / fps
    return float(moving_indices[0] + 0.5) / fps, float(moving_indices[-1] + step + 0.5) / fps


@jit_kernel
def _splat_pixels(depth: Depth, projection: NDArray[np.float64], image: Floats) -> None:
    """Draw each pixel as a rectangle that extends to its neighbours on the same surface."""
    height, width = depth.shape
    for row in range(height):
        for column in range(width):
            z = float(depth[row, column])
            if z == 0:
                continue
            left, right, top, bottom, mean_z = 1e9, -1e9, 1e9, -1e9, 0.0
            for row_offset, column_offset in ((0, -1), (0, 1), (-1, 0), (1, 0)):
                neighbour_z = float(
                    depth[
                        min(max(row + row_offset, 0), height - 1),
                        min(max(column + column_offset, 0), width - 1),
                    ]
                )
                edge_z = (z + neighbour_z) / 2 if abs(neighbour_z - z) < _MAX_SURFACE_STEP_MM else z
                x, y = (column + 0.55 * column_offset) * edge_z, (row + 0.55 * row_offset) * edge_z
                w = (
                    projection[2, 0] * x
                    + projection[2, 1] * y
                    + projection[2, 2] * edge_z
                    + projection[2, 3]
                )
                u = (
                    projection[0, 0] * x
                    + projection[0, 1] * y
                    + projection[0, 2] * edge_z
                    + projection[0, 3]
                ) / w
                v = (
                    projection[1, 0] * x
                    + projection[1, 1] * y
                    + projection[1, 2] * edge_z
                    + projection[1, 3]
                ) / w
                left, right, top, bottom = min(left, u), max(right, u), min(top, v), max(bottom, v)
                mean_z += w / 4
            for i in range(max(int(top + 0.85), 0), min(int(bottom + 1.15), image.shape[0])):
                for j in range(max(int(left + 0.85), 0), min(int(right + 1.15), image.shape[1])):
                    if image[i, j] == 0 or mean_z < image[i, j]:
                        image[i, j] = mean_z
