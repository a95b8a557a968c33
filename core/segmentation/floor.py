"""Floor estimation: the largest level plane that has almost nothing beneath it.

During fitting a plane is the vector p with p . (x, y, z) = 1. Its inverse depth is then linear in
the ray (x / z, y / z, 1), and inverse depth is the quantity in which the noise is uniform.
"""

import numpy as np
from numpy.typing import NDArray

from ..frame import Camera, Depth
from .geometry import Floats, Plane
from .noise import MM_PER_KM

SOLE_HEIGHT_MM = 55.0  # removed with the floor; the action data sets lack their soles too

_SAMPLE_COUNT = 2000
_TRIAL_COUNT = 200
_BATCH_SIZE = 24  # planes whose residuals fit in the processor's cache
_TRIAL_SPAN = 5  # samples between a trial's corners, which averages out the depth quantisation
_MIN_INLIER_COUNT = 25
_MIN_UP_COSINE = np.cos(np.radians(45))  # between the normal and the camera's vertical axis
_MAX_ROLL_SINE = np.sin(np.radians(20))
_CAMERA_HEIGHT_RANGE_MM = (380.0, 3500.0)
_MIN_SPREAD_MM = (60.0, 250.0)  # standard deviations along the plane's short and long axes
_INLIER_HEIGHT_MM = 25.0
_BENEATH_MM = 150.0
_BENEATH_PENALTY = 5  # inliers cancelled by one sample beneath the plane, as under a table top
_MAX_DEPTH_MM = 65535


def fit_floor(depth_mm: Depth, camera: Camera, noise: float) -> Plane | None:
    """Fit the floor by seeded RANSAC. `noise` is the deviation of inverse depth in 1/km."""
    step = max(1, round((depth_mm.size / _SAMPLE_COUNT) ** 0.5))
    # Sampling starts at the bottom row, because the floor may be only a strip.
    rows, columns = np.mgrid[camera.height - 1 : -1 : -step, 0 : camera.width : step]
    z = depth_mm[rows, columns].astype(np.float32)
    rays = np.stack([(columns - camera.cx) / camera.fx, (rows - camera.cy) / camera.fy, z * 0 + 1])
    planes = _sample_planes(rays, z)
    planes = planes[_is_level(planes)]
    if not len(planes):
        return None
    z, points = z[z > 0], np.ascontiguousarray((rays * z)[:, z > 0], np.float32)
    relative_noise = np.float32(2 * max(noise, 1.0) / MM_PER_KM) * z
    scores = [
        _score_planes(planes[start : start + _BATCH_SIZE], points, relative_noise)[1]
        for start in range(0, len(planes), _BATCH_SIZE)
    ]
    [inliers], _ = _score_planes(planes[[np.concatenate(scores).argmax()]], points, relative_noise)
    point_rays = (points / z).astype(np.float64)
    for _ in range(3):
        if np.count_nonzero(inliers) < _MIN_INLIER_COUNT:
            return None
        plane = np.linalg.lstsq(point_rays.compress(inliers, axis=1).T, 1 / z[inliers])[0]
        [inliers], [score] = _score_planes(plane[None].astype(np.float32), points, relative_noise)
    if score < _MIN_INLIER_COUNT or not _is_level(plane[None])[0]:
        return None
    variances = np.linalg.eigvalsh(np.cov(points.compress(inliers, axis=1)))[1:]
    if (variances < np.square(_MIN_SPREAD_MM)).any():
        return None
    height_mm = 1 / float(np.linalg.norm(plane))
    a, b, c = (-plane * height_mm).tolist()
    return a, b, c, height_mm


def render_floor_limit(floor: Plane | None, camera: Camera) -> Depth:
    """For each pixel, the depth beyond which a point is lower than `SOLE_HEIGHT_MM`."""
    if floor is None:
        return np.full((camera.height, camera.width), _MAX_DEPTH_MM, np.uint16)
    a, b, c = (np.array(floor[:3]) / (SOLE_HEIGHT_MM - floor[3])).tolist()
    x = (np.arange(camera.width, dtype=np.float32) - camera.cx) / camera.fx
    y = (np.arange(camera.height, dtype=np.float32)[:, None] - camera.cy) / camera.fy
    return (1 / np.maximum(a * x + (b * y + c), 1 / (_MAX_DEPTH_MM - 1))).astype(np.uint16)


def _score_planes(
    planes: Floats, points: Floats, relative_noise: Floats
) -> tuple[NDArray[np.bool_], NDArray[np.intp]]:
    """Each plane's inliers, and their count less the penalty for points beneath it."""
    per_mm = np.linalg.norm(planes, axis=1, keepdims=True)
    residuals = planes @ points - 1
    inliers = np.abs(residuals) < np.maximum(_INLIER_HEIGHT_MM * per_mm, relative_noise)
    beneath = residuals > _BENEATH_MM * per_mm + 2 * relative_noise
    inlier_counts, beneath_counts = inliers.sum(1, np.int16), beneath.sum(1, np.int16)
    return inliers, inlier_counts - _BENEATH_PENALTY * beneath_counts.astype(np.intp)


def _sample_planes(rays: NDArray[np.float64], z: Floats) -> Floats:
    """Planes through three nearby samples each, mostly in the lower part of the image."""
    height, width = z.shape
    if min(height, width) <= 2 * _TRIAL_SPAN:
        return np.empty((0, 3), np.float32)
    rng = np.random.default_rng(0)
    rise = rng.integers(1, _TRIAL_SPAN + 1, _TRIAL_COUNT)
    row = (rng.random(_TRIAL_COUNT) ** 2 * (height - rise)).astype(int)
    column = rng.integers(_TRIAL_SPAN, width - _TRIAL_SPAN, _TRIAL_COUNT)
    rows = np.column_stack([row, row, row + rise])
    columns = column[:, None] + (-_TRIAL_SPAN, _TRIAL_SPAN, 0)
    is_valid = (z[rows, columns] > 0).all(axis=1)
    rows, columns = rows[is_valid], columns[is_valid]
    corners = np.moveaxis(rays[:, rows, columns], 0, -1)
    return np.linalg.solve(corners, 1 / z[rows, columns, None])[..., 0].astype(np.float32)


def _is_level(planes: NDArray[np.floating]) -> NDArray[np.bool_]:
    """Whether each of the (n, 3) planes has a floor's orientation and distance."""
    height_mm = 1 / np.linalg.norm(planes, axis=1)
    x, y, _ = planes.T * height_mm
    min_mm, max_mm = _CAMERA_HEIGHT_RANGE_MM
    is_upright = (y > _MIN_UP_COSINE) & (np.abs(x) < _MAX_ROLL_SINE)
    return is_upright & (height_mm > min_mm) & (height_mm < max_mm)
