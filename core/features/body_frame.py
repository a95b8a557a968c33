"""The body frame: metric front, side and top views, centred on a person and scaled to them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ..frame import Image
from ..jit import jit_kernel
from ..tracking.observation import Observation
from ..tracking.result import Part

VIEW_SIZE_PX = 96  # one pixel is about 27 mm on an adult
NEARNESS_LEVELS_PER_PIXEL = 2  # front view levels per pixel of depth; the full range fits a byte
OCCUPIED = 255

ORIGIN_PX = VIEW_SIZE_PX * np.array(
    [0.5, 0.55, 0.6]
)  # off-centre for raised arms and forward reaches
VIEW_SIZE_STATURES = 1.5  # the side of a view, as a multiple of the person's stature
_MARGIN_PX = 2  # blank border of a view, so that all three can be filtered as one image
_DEFAULT_STATURE_MM = 1700.0
_STATURE_RANGE_MM = (1100.0, 2100.0)
_HAND_SIZE_MM = 260.0
_MAX_LEAN, _MAX_TURN = np.radians(35), np.radians(30)
_TURN_DEADBAND = np.radians(6)  # apparent yaw of a frontal trunk, due to clothes and arms
_ANCHOR_POINT_COUNT = 1500  # enough for a stable anchor
_OUTLIER_FRACTION = 0.2  # of the mean point count per pixel of the front view
_MEDIAN_OBSERVATION_COUNT = 3
_NO_GREY = np.zeros((0, 0), np.uint8)


@dataclass(frozen=True, eq=False)
class BodyProjection:
    """A person projected into the body frame.

    `views` is (3, VIEW_SIZE_PX, VIEW_SIZE_PX). The front view holds nearness (higher is closer to
    the camera), and the side and top views hold occupancy. `grey` is the brightness of the front
    view, if there is colour. `centroids_px` is (2, 2): the lateral and depth centroid of the upper
    and of the lower body, NaN for an empty half. `scene_grey` is the brightness of the whole image.
    """

    views: Image
    grey: Image | None
    centroids_px: NDArray[np.float32]
    scene_grey: Image | None = None


@dataclass(frozen=True)
class Anchor:
    """The position and scale of the body frame in camera coordinates.

    `lean` is the pitch and `turn` is the yaw, in radians.
    """

    centre_mm: tuple[float, float, float]
    size_mm: float
    lean: float = 0.0
    turn: float = 0.0

    def compute_rotation(self) -> NDArray[np.float64]:
        """Return the rotation from camera axes to body axes (right in the image, down, away)."""
        cos, sin = np.cos(self.lean), np.sin(self.lean)
        upright = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
        cos, sin = np.cos(self.turn), np.sin(self.turn)
        return np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]]) @ upright

    def compute_matrix(self, perturbation: "Perturbation | None" = None) -> NDArray[np.float32]:
        """Return the 3x4 affine transform from camera millimetres to view pixels."""
        perturbation = perturbation or Perturbation()
        rotated = Anchor(
            self.centre_mm, 0, self.lean + perturbation.lean, self.turn + perturbation.turn
        )
        scale = np.multiply(perturbation.scale, (-1 if perturbation.mirrored else 1, 1, 1))
        linear = (
            scale[:, None]
            * rotated.compute_rotation()
            * (VIEW_SIZE_PX / (VIEW_SIZE_STATURES * self.size_mm))
        )
        shift = ORIGIN_PX + perturbation.shift_px - linear @ self.centre_mm
        return np.column_stack([linear, shift]).astype(np.float32)


@dataclass(frozen=True)
class Perturbation:
    """A deliberate change of the body frame, for data augmentation. Angles are radians."""

    mirrored: bool = False
    lean: float = 0.0
    turn: float = 0.0
    scale: tuple[float, float, float] = (1.0, 1.0, 1.0)
    shift_px: tuple[float, float, float] = (0.0, 0.0, 0.0)


def fit_anchor(observation: Observation, part: Part = "body") -> Anchor:
    """Fit an anchor to a person at rest, so that they appear upright, frontal and of unit size."""
    points = _sample_points(observation)
    centre = _compute_quantiles(points.T, [0.5])[:, 0]
    if part == "hand":
        return Anchor(tuple(centre), _HAND_SIZE_MM)
    points -= centre
    # Keep the trunk, head and legs. Arms and outliers would bias the fit.
    axial_points = points.compress((np.abs(points[:, 0]) < 250) & (np.abs(points[:, 2]) < 600), 0)
    if len(axial_points) < 20:
        return Anchor(tuple(centre), _DEFAULT_STATURE_MM)
    lean = math.atan(_fit_slope(axial_points[:, 1], axial_points[:, 2]))
    lean = min(max(lean, -_MAX_LEAN), _MAX_LEAN)
    rotation = Anchor((0, 0, 0), 0, lean).compute_rotation()
    right, down, away = rotation @ axial_points.T
    top, bottom = _compute_quantiles(down, [0.003, 0.995])
    stature = bottom - top
    if observation.feet_cut or observation.head_cut:
        stature = max(stature, _estimate_cropped_stature(observation, centre + rotation[1] * top))
        if not observation.feet_cut:
            top = bottom - stature
    stature = float(np.clip(stature, *_STATURE_RANGE_MM))
    is_trunk = np.abs(down - top - 0.35 * stature) < 0.17 * stature
    turn = np.arctan(_fit_slope(right[is_trunk], away[is_trunk])) if is_trunk.sum() > 20 else 0.0
    turn = np.sign(turn) * max(abs(turn) - _TURN_DEADBAND, 0)
    body_centre = centre + rotation[1] * (top + stature / 2)
    return Anchor(tuple(body_centre), stature, lean, float(np.clip(turn, -_MAX_TURN, _MAX_TURN)))


def fit_median_anchor(observations: Sequence[Observation], part: Part = "body") -> Anchor:
    """Return the median of the first observations' anchors, which is robust to one bad frame."""
    anchors = [
        fit_anchor(observation, part) for observation in observations[:_MEDIAN_OBSERVATION_COUNT]
    ]
    rows = [(*anchor.centre_mm, anchor.size_mm, anchor.lean, anchor.turn) for anchor in anchors]
    x, y, z, size_mm, lean, turn = np.median(rows, axis=0).tolist()
    return Anchor((x, y, z), size_mm, lean, turn)


def project_observation(observation: Observation, matrix: NDArray[np.float32]) -> BodyProjection:
    """Project `observation` with a `matrix` from `Anchor.compute_matrix`."""
    camera = observation.camera
    planes = np.zeros((4, VIEW_SIZE_PX, VIEW_SIZE_PX), np.uint8)
    intrinsics = (camera.fx, camera.fy, camera.cx - observation.left, camera.cy - observation.top)
    grey = _NO_GREY
    if observation.grey is not None:
        rows, columns = observation.depth_mm.shape
        grey = observation.grey[observation.top :, observation.left :][:rows, :columns].copy()
    centroids_px = _project_points(
        observation.depth_mm, grey, np.array(intrinsics, np.float32), matrix, planes
    )
    density = np.count_nonzero(observation.depth_mm) / max(cv2.countNonZero(planes[0]), 1)
    # A near person has many points per pixel, so pixels with few points are edge artefacts.
    counts = planes[1:3].reshape(-1, VIEW_SIZE_PX)
    outlier_count = max(_OUTLIER_FRACTION * density - 1, 0)
    cv2.threshold(counts, outlier_count, OCCUPIED, cv2.THRESH_BINARY, counts)
    # A morphological closing removes the stripes that depth quantisation leaves in these views.
    np.invert(dilate_views(~dilate_views(planes[1:3])), out=planes[1:3])
    return BodyProjection(
        planes[:3], None if observation.grey is None else planes[3], centroids_px, observation.grey
    )


def _sample_points(observation: Observation) -> NDArray[np.float64]:
    depth, camera = observation.depth_mm, observation.camera
    indices = np.flatnonzero(depth > 0)  # much faster on booleans than on 16-bit values
    indices = indices[:: len(indices) // _ANCHOR_POINT_COUNT + 1]
    rows, columns = np.divmod(indices, depth.shape[1])
    z = depth.ravel()[indices].astype(float)
    x = (columns + observation.left - camera.cx) * z / camera.fx
    y = (rows + observation.top - camera.cy) * z / camera.fy
    return np.column_stack([x, y, z])


def _compute_quantiles(values: NDArray[np.float64], fractions: list[float]) -> NDArray[np.float64]:
    """Equal to `np.quantile` along the last axis, without its overhead on small arrays."""
    ordered, positions = np.sort(values), np.multiply(fractions, values.shape[-1] - 1)
    lower, upper = (ordered[..., rounded(positions).astype(int)] for rounded in (np.floor, np.ceil))
    return np.asarray(lower + (upper - lower) * (positions % 1))


def _fit_slope(x: NDArray[np.float64], y: NDArray[np.float64]) -> float:
    x = x - x.sum() / len(x)
    return float(x @ y / (x @ x + 1.0))


def _estimate_cropped_stature(observation: Observation, crown_mm: NDArray[np.float64]) -> float:
    if observation.floor_mm is None or observation.head_cut:
        return _DEFAULT_STATURE_MM
    return float(crown_mm @ observation.floor_mm[:3] + observation.floor_mm[3])


@jit_kernel
def dilate_views(views: Image) -> Image:
    """Apply a 3x3 maximum filter to each of (views, VIEW_SIZE_PX, VIEW_SIZE_PX)."""
    pixels = views.reshape(views.size)
    for step in (1, VIEW_SIZE_PX):
        dilated = np.empty(views.size, np.uint8)
        for i in range(step):
            dilated[i] = max(pixels[i], pixels[i + step])
            dilated[-1 - i] = max(pixels[-1 - i], pixels[-1 - i - step])
        centre, after, inner = pixels[step:], pixels[2 * step :], dilated[step:]
        for i in range(len(after)):
            inner[i] = max(pixels[i], centre[i], after[i])
        pixels = dilated
    return pixels.reshape(views.shape)


@jit_kernel
def _project_points(
    depth: NDArray[np.uint16],
    grey: Image,
    intrinsics: NDArray[np.float32],
    matrix: NDArray[np.float32],
    views: Image,
) -> NDArray[np.float32]:
    fx, fy, cx, cy = intrinsics[0], intrinsics[1], intrinsics[2], intrinsics[3]
    sums = np.zeros((2, 3), np.float32)
    low, high = _MARGIN_PX, VIEW_SIZE_PX - _MARGIN_PX
    row_points = np.empty((3, depth.shape[1]), np.float32)
    us, vs, ws = row_points[0], row_points[1], row_points[2]
    for row in range(depth.shape[0]):
        y = (np.float32(row) - cy) / fy
        # This loop has no branch, so it is vectorised.
        for column in range(depth.shape[1]):
            x, z = (np.float32(np.int32(column)) - cx) / fx, np.float32(depth[row, column])
            us[column] = (matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2]) * z + matrix[0, 3]
            vs[column] = (matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2]) * z + matrix[1, 3]
            ws[column] = (matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2]) * z + matrix[2, 3]
        for column in range(depth.shape[1]):
            if depth[row, column] == 0:
                continue
            u, v, w = us[column], vs[column], ws[column]
            half = int(v > ORIGIN_PX[1])
            sums[half, 0] += u
            sums[half, 1] += w
            sums[half, 2] += np.float32(1)
            if low <= u < high and low <= v < high and low <= w < high:
                i, j, k = np.uint32(v), np.uint32(u), np.uint32(w)
                nearness = np.uint8((VIEW_SIZE_PX - w) * NEARNESS_LEVELS_PER_PIXEL)
                if grey.size and nearness > views[0, i, j]:
                    views[3, i, j] = grey[row, column]
                views[0, i, j] = max(views[0, i, j], nearness)
                views[1, i, k] = min(views[1, i, k] + 1, OCCUPIED)
                views[2, k, j] = min(views[2, k, j] + 1, OCCUPIED)
    centroids_px = np.empty((2, 2), np.float32)
    for half in range(2):
        for axis in range(2):
            centroids_px[half, axis] = sums[half, axis] / sums[half, 2]
    return centroids_px
