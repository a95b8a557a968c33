"""The `motion` recipe in vectorised NumPy, OpenCV and scikit-image, recomputing every window.

It uses the model's own codebooks and classifier weights. Three simplifications favour it: it
segments the person by plain background subtraction, so the room must be empty at first; it is given
the start of each window; and it neither smooths the depth nor moves its anchor within a window.
"""

from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from skimage.measure import label

from depthact.core.clock import seconds_to_ticks, time_to_tick
from depthact.core.features.body_frame import (
    NEARNESS_LEVELS_PER_PIXEL,
    OCCUPIED,
    VIEW_SIZE_PX,
    fit_median_anchor,
)
from depthact.core.features.descriptors.motion_patches import MotionPatches
from depthact.core.features.frame_difference import (
    CELL_SIZE_PX,
    CELLS_PER_SIDE,
    MAX_CELL_CHANGE,
    MAX_PIXEL_CHANGE,
    sum_motion,
)
from depthact.core.features.motion_stream import TRAJECTORY_LENGTH
from depthact.core.features.posture import describe_posture, hash_posture
from depthact.core.frame import Depth, Frame
from depthact.core.tracking.observation import Observation
from depthact.core.tracking.resampling import get_resampler
from depthact.models.estimators.fisher import FisherCodebook
from depthact.models.estimators.kelm import KelmClassifier
from depthact.models.model import Model

Floats = NDArray[np.float32]

_EMPTY_TICKS = 4
_FOREGROUND_DEPTH_FRACTION = 0.94  # of the background depth: well beyond the sensor's noise
_MIN_PIXEL_COUNT = 300
_MARGIN, _DEADBAND, _OUTLIER_FRACTION, _PAUSE_TICKS = 2, 2, 0.2, 3  # as in the recipe
_NOISE_ENERGY = 1.0
_KERNEL_3X3 = np.ones((3, 3), np.uint8)


class Baseline:
    """Stores each tick's observation, and caches nothing that is derived from it."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._observations: deque[Observation] = deque(
            maxlen=seconds_to_ticks(model.card.recipe.window_seconds) + 1
        )
        self._background_frames: list[Depth] = []
        self._foreground_limit_mm: Depth | None = None
        self._tick: int | None = None

    def push(self, frame: Frame, window_lengths: Sequence[int]) -> list[str]:
        """Return the best label of each window that ends on `frame`. Lengths are in ticks."""
        if time_to_tick(frame.time_ms) == self._tick:
            return []
        self._tick = time_to_tick(frame.time_ms)
        if (observation := self._segment_person(frame)) is None:
            self._observations.clear()
            return []
        self._observations.append(observation)
        if len(self._observations) < 2:
            return []
        model, observations = self._model, list(self._observations)
        vectors = (compute_features(model, observations[-ticks - 1 :]) for ticks in window_lengths)
        return [model.labels[compute_scores(model, vector).argmax()] for vector in vectors]

    def _segment_person(self, frame: Frame) -> Observation | None:
        resampler = get_resampler(frame.camera)
        depth_mm = resampler.resample_to_grid(frame.depth_mm)
        if self._foreground_limit_mm is None:
            self._background_frames.append(depth_mm)
            if len(self._background_frames) == _EMPTY_TICKS:
                background_mm = np.max(self._background_frames, axis=0)
                self._foreground_limit_mm = np.where(
                    background_mm, background_mm * _FOREGROUND_DEPTH_FRACTION, 4500
                ).astype(np.uint16)
            return None
        foreground = ((depth_mm > 0) & (depth_mm < self._foreground_limit_mm)).view(np.uint8)
        components = label(cv2.morphologyEx(foreground, cv2.MORPH_OPEN, _KERNEL_3X3).view(bool))
        sizes = np.bincount(components.ravel(), minlength=2)[1:]
        if sizes.max() < _MIN_PIXEL_COUNT:
            return None
        mask = components == sizes.argmax() + 1
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        box = np.s_[top : top + height, left : left + width]
        return Observation(depth_mm[box] * mask[box], top, left, resampler.camera)


def compute_features(model: Model, window: Sequence[Observation]) -> Floats:
    """Return the feature vector of the consecutive observations in `window`."""
    recipe = model.card.recipe
    assert isinstance(recipe.descriptor, MotionPatches) and recipe.codebook
    encoders, phases = model.extractor.encoders, recipe.codebook.phases
    matrix = fit_median_anchor(window).compute_matrix()
    projections = [_project_views(observation, matrix) for observation in window]
    sums, detector = _accumulate_motion(projections), model.extractor.detector
    recent_motion = sums - sums[np.maximum(np.arange(len(sums)) - _PAUSE_TICKS, 0)]
    is_moving = (recent_motion * (recent_motion > MAX_CELL_CHANGE // 8)).sum(
        axis=(1, 2, 3, 4)
    ) >= MAX_CELL_CHANGE
    patches = [
        _extract_patches(sums[:, view], is_moving, recipe.descriptor, detector.min_segment_overlap)
        for view in range(len(encoders))
    ]
    # A tick that straddles two phases is shared between them.
    counts = np.bincount(np.concatenate([ticks for _, ticks in patches]), minlength=len(window))
    cumulative_counts, phase_boundaries = (
        counts.cumsum(),
        np.linspace(0, counts.sum(), phases + 1)[:, None],
    )
    phase_weights = np.diff(
        np.clip((phase_boundaries - (cumulative_counts - counts)) / np.maximum(counts, 1), 0, 1),
        axis=0,
    )
    gradients = np.stack(
        [
            _compute_fisher_gradients(encoder, rows, phase_weights[:, ticks].astype(np.float32))
            for encoder, (rows, ticks) in zip(encoders, patches, strict=True)
        ],
        axis=1,
    )
    normalised = np.sign(gradients) * np.sqrt(np.abs(gradients))
    normalised /= np.linalg.norm(normalised, axis=-1, keepdims=True) + 1e-12
    vector = (normalised.ravel() / np.sqrt(phases * len(encoders))).astype(np.float32)
    if not detector.uses_postures:
        return vector
    # The postures at equal steps of the motion above the noise.
    energies = [sum_motion(cells.astype(np.uint16)) for cells in np.diff(sums, axis=0)]
    motions = np.cumsum([0, *np.maximum(np.subtract(energies, _NOISE_ENERGY), 0)])
    inner_indices = np.searchsorted(motions, np.linspace(0, motions[-1], TRAJECTORY_LENGTH)[1:-1])
    hashes = np.array(
        [hash_posture(describe_posture(projections[i])) for i in (0, *inner_indices, -1)]
    )
    trajectory = (hashes - hashes.mean(axis=0)).ravel() / len(vector) ** 0.5
    return np.concatenate([vector, trajectory], dtype=np.float32)


def compute_scores(model: Model, features: Floats) -> NDArray[np.float64]:
    """Return the KELM's score for each label."""
    kelm = model.classifier
    assert isinstance(kelm, KelmClassifier)
    bit_count = 8 * kelm.examples_.shape[1]
    signs = np.packbits(np.pad(features > 0, (0, bit_count - len(features)))).view(np.uint64)
    hamming_distances = np.bitwise_count(kelm.examples_.view(np.uint64) ^ signs).sum(axis=1)
    return (
        np.exp(-kelm.gamma * 4 / bit_count * hamming_distances)
        @ kelm.weights_[:, : len(model.labels)]
    )


def _project_views(observation: Observation, matrix: Floats) -> NDArray[np.uint8]:
    camera, (rows, columns) = observation.camera, np.nonzero(observation.depth_mm)
    z = observation.depth_mm[rows, columns].astype(np.float32)
    x = (columns.astype(np.float32) + (observation.left - camera.cx)) / camera.fx
    y = (rows.astype(np.float32) + (observation.top - camera.cy)) / camera.fy
    points = matrix[:, :3] @ np.stack([x * z, y * z, z]) + matrix[:, 3:]
    points = points.compress(
        ((points >= _MARGIN) & (points < VIEW_SIZE_PX - _MARGIN)).all(axis=0), axis=1
    )
    u, v, w = points.astype(np.intp)
    front, side, top = views = np.zeros((3, VIEW_SIZE_PX * VIEW_SIZE_PX), np.uint8)
    np.maximum.at(
        front,
        v * VIEW_SIZE_PX + u,
        ((VIEW_SIZE_PX - points[2]) * NEARNESS_LEVELS_PER_PIXEL).astype(np.uint8),
    )
    outlier_count = max(int(_OUTLIER_FRACTION * len(z) / max(np.count_nonzero(front), 1) - 1), 0)
    for view, pixels in ((side, v * VIEW_SIZE_PX + w), (top, w * VIEW_SIZE_PX + u)):
        view[np.bincount(pixels, minlength=VIEW_SIZE_PX * VIEW_SIZE_PX) > outlier_count] = OCCUPIED
    occupancy = views[1:].reshape(-1, VIEW_SIZE_PX)
    occupancy[:] = cv2.morphologyEx(occupancy, cv2.MORPH_CLOSE, _KERNEL_3X3)
    return views.reshape(3, VIEW_SIZE_PX, VIEW_SIZE_PX)


def _accumulate_motion(projections: list[NDArray[np.uint8]]) -> Floats:
    """Return cumulative cell motion: (tick, view, rows, columns, arriving or leaving)."""
    reference = projections[0].reshape(-1, VIEW_SIZE_PX).copy()
    cells = [np.zeros((len(reference) // CELL_SIZE_PX, CELLS_PER_SIDE, 2), np.float32)]
    for projection in projections[1:]:
        current = projection.reshape(-1, VIEW_SIZE_PX)
        arriving, leaving = (
            np.clip(
                cv2.subtract(a, cv2.dilate(b, _KERNEL_3X3)), _DEADBAND, _DEADBAND + MAX_PIXEL_CHANGE
            )
            - _DEADBAND
            for a, b in ((current, reference), (reference, current))
        )
        cv2.copyTo(current, cv2.dilate(arriving + leaving, _KERNEL_3X3), reference)
        stacked = cv2.merge([arriving, leaving]).astype(np.float32)
        means = cv2.resize(
            stacked, (CELLS_PER_SIDE, len(reference) // CELL_SIZE_PX), interpolation=cv2.INTER_AREA
        )
        cells.append(means * CELL_SIZE_PX**2)
    return np.cumsum(cells, axis=0).reshape(len(projections), -1, CELLS_PER_SIDE, CELLS_PER_SIDE, 2)


def _extract_patches(
    sums: Floats, is_moving: NDArray[np.bool_], settings: MotionPatches, min_overlap: float
) -> tuple[Floats, NDArray[np.intp]]:
    """Return every segment's patches in one view, and the end tick of each patch's segment."""
    side, position_count = settings.side, CELLS_PER_SIDE - settings.side + 1
    is_due = (
        np.arange(1, len(sums))[:, None] + np.arange(len(settings.lengths))
    ) % settings.step == 0
    is_due &= np.arange(1, len(sums))[:, None] > (min_overlap * np.array(settings.lengths)).astype(
        int
    )
    ends, length_indices = np.nonzero(is_due & is_moving[1:, None]) + np.array([[1], [0]])
    if not len(ends):
        return np.empty((0, side * side * 4 + 2), np.float32), ends
    starts = np.maximum(ends - np.take(settings.lengths, length_indices), 0)
    midpoints = (starts + ends + 1) // 2
    halves = np.concatenate([sums[midpoints] - sums[starts], sums[ends] - sums[midpoints]], axis=-1)
    totals = (halves @ np.ones(4, np.float32)).reshape(-1, CELLS_PER_SIDE)
    masses = cv2.boxFilter(totals, -1, (side, side), anchor=(0, 0), normalize=False)
    masses = masses.reshape(-1, CELLS_PER_SIDE, CELLS_PER_SIDE)[:, :position_count, :position_count]
    segments, rows, columns = selected = np.nonzero(masses > settings.min_motion * MAX_CELL_CHANGE)
    patches = sliding_window_view(np.sqrt(halves), (side, side, 4), axis=(1, 2, 3))[selected]
    patches = patches.reshape(len(rows), side * side * 4) / np.sqrt(masses[selected])[:, None]
    descriptors = np.hstack(
        [patches, np.stack([rows, columns], axis=1) / position_count], dtype=np.float32
    )
    return descriptors, ends[segments]


def _compute_fisher_gradients(
    encoder: FisherCodebook, rows: Floats, phase_weights: Floats
) -> Floats:
    """Return gradients of shape (phases, values). `phase_weights` is (phases, rows)."""
    means, deviations, weights = encoder.means_, encoder.deviations_, encoder.weights_
    points = rows @ encoder.projection_.T - encoder.offset_
    powers = np.hstack([np.ones((len(points), 1), np.float32), points, points**2])
    precisions = deviations**-2
    log_normalisers = np.log(weights) - (np.log(deviations) + 0.5 * means**2 * precisions).sum(
        axis=1
    )
    likelihoods = (
        powers @ np.column_stack([log_normalisers, means * precisions, -0.5 * precisions]).T
    )
    likelihoods -= likelihoods.max(axis=1, keepdims=True)
    # The lower bound avoids subnormal numbers, which are many times slower.
    posteriors = np.exp(np.maximum(likelihoods, -30, out=likelihoods), out=likelihoods)
    posteriors *= posteriors > np.exp(np.float32(-9))
    posteriors /= posteriors.sum(axis=1, keepdims=True)
    moments = posteriors.T @ (phase_weights[..., None] * powers)
    zeroth, first, second = np.split(moments, [1, 1 + means.shape[1]], axis=-1)
    mean_gradients = (first - zeroth * means) / deviations
    deviation_gradients = (second - 2 * means * first + zeroth * means**2) * precisions - zeroth
    stacked = np.stack([mean_gradients, deviation_gradients / np.sqrt(np.float32(2))], axis=1)
    return (stacked / np.sqrt(weights)[:, None]).reshape(len(phase_weights), -1)
