"""The background model: each pixel's mean and variance of inverse depth over time."""

from typing import Any

import cv2
import numpy as np
from numba import extending
from numpy.typing import NDArray

from ..frame import Depth, Image
from ..jit import jit_kernel
from .geometry import Floats
from .masks import Mask, apply_mask
from .noise import MM_PER_KM, estimate_temporal_noise

# Pixel states. UNEXPLAINED is behind the background, or where the background is unknown.
BACKGROUND, UNEXPLAINED, NEARER = 0, 1, 2

WARM_UP_MS = 1000  # every frame updates the model during this time

_UPDATE_INTERVAL_MS = 320
_MAX_UPDATE_MS = 500  # the most that one frame counts for, however long the gap before it
_THRESHOLD_DEVIATIONS = np.float32(4)
_MIN_THRESHOLD_PER_KM = np.float32(5.8)  # two disparity steps of a Kinect v1
_MIN_THRESHOLD_MM = np.float32(30)
_MIN_LEARNING_RATE = 0.04

# The time for which a new value must be stable to replace the background.
_REVEALED_DELAY_MS = np.float32(150)
_FILLED_DELAY_MS = np.float32(600)  # where there was no depth
_NEARER_DELAY_MS = np.float32(2000)
_MISSING_DELAY_MS = np.float32(3000)

_REVEALED_STEP_MM = np.float32(400)  # behind a person; a nearer value may still be their body
_MAX_DEPTH_MM = 65535
_INTERPOLATION_TOLERANCE = 0.15  # between the inverse depths on the two sides of a person
_INTERPOLATION_CLEARANCE_MM = 200.0
_SMALL_CHANGE_SHIFT = np.uint16(3)  # a camera movement changes most depths by less than an eighth
_LARGE_CHANGE_WEIGHT = 0.4
_BAND_COUNT = 4
_COUNTED_ROW_STRIDE = 3  # a camera movement is as evident in a sample of the rows
_UNCOVERED_FRACTION = 0.5
_MIN_BORDER_MM, _BORDER_DEVIATIONS = np.float32(140), np.float32(7)
_EDGE_KERNEL = np.ones((3, 3), np.uint8)  # the outlines of objects flicker by one pixel
_BORDER_KERNEL = np.ones((5, 5), np.uint8)


class BackgroundModel:
    """The static surfaces in view, initialised from one frame.

    `noise` is the sensor's temporal deviation of inverse depth in 1/km, which bounds each pixel's
    own estimate from below. `stable_ms` is the time for which each pixel has held a depth that
    differs from the background.
    """

    def __init__(self, depth_mm: Depth, time_ms: int, noise: float) -> None:
        self.noise = noise
        self.start_ms = self._updated_ms = time_ms
        self.stable_ms: Floats = np.zeros(depth_mm.shape, np.float32)
        self._mean = _invert_depth(depth_mm)
        self._variance = np.zeros_like(self._mean)
        self._candidate = np.zeros_like(self._mean)
        self._interpolated = np.zeros_like(self._mean)
        self._mean_signs = np.empty(depth_mm.shape, np.int8)
        self._near_mm, self._far_mm = np.empty_like(depth_mm), np.empty_like(depth_mm)
        self._near_envelope_mm, self._far_envelope_mm = np.empty((2, *depth_mm.shape), np.uint16)
        self._update_count = 1
        self._update_limits()

    def calibrate_noise(self, depth_mm: Depth, previous_mm: Depth) -> None:
        """Raise `noise` to the estimate from the first two frames, before they are compared."""
        self.noise = max(self.noise, estimate_temporal_noise(depth_mm, previous_mm))
        self._update_limits()

    def classify_pixels(
        self, depth_mm: Depth, floor_limit_mm: Depth, slots: Image
    ) -> tuple[Image, float]:
        """Each pixel's state, and the fraction of pixels that suggest a camera movement.

        Pixels beyond `floor_limit_mm` are background. Those with nonzero `slots` belong to people
        and are not counted in the fraction.
        """
        states = np.empty(depth_mm.shape, np.uint8)
        envelope = self._near_envelope_mm, self._far_envelope_mm
        counts = np.zeros((3, depth_mm.shape[1]), np.uint16)
        _classify_pixels(
            depth_mm, self._mean_signs, *envelope, floor_limit_mm, slots, states, counts
        )
        min_count = _UNCOVERED_FRACTION * states.size
        if np.count_nonzero(states) > min_count and np.sum(states[self._mean == 0] > 0) > min_count:
            return states, 1.0  # most of the view had no depth, so the lens has been uncovered
        return states, _compute_changed_fraction(counts, len(depth_mm) // _COUNTED_ROW_STRIDE)

    def update(self, depth_mm: Depth, previous_mm: Depth, slots: Image, time_ms: int) -> None:
        """Learn from a frame if an update is due, except on and next to nonzero `slots`."""
        elapsed_ms, is_warm = time_ms - self._updated_ms, time_ms - self.start_ms > WARM_UP_MS
        if elapsed_ms < (_UPDATE_INTERVAL_MS if is_warm else 1):
            return
        self._updated_ms = time_ms
        self._update_count += 1
        rate = max(1 / self._update_count, _MIN_LEARNING_RATE)
        # The limit keeps one frame with a camera movement from inflating the estimate.
        noise = min(estimate_temporal_noise(depth_mm, previous_mm), 2 * self.noise + 1)
        self.noise += rate * (noise - self.noise)
        protected_mm = np.asarray(
            cv2.dilate(apply_mask(depth_mm, slots), _BORDER_KERNEL), np.uint16
        )
        _update_model(
            depth_mm.ravel(),
            protected_mm.ravel(),
            self._mean.ravel(),
            self._variance.ravel(),
            self._candidate.ravel(),
            self.stable_ms.ravel(),
            np.float32(self.noise),
            np.float32(rate),
            np.float32(min(elapsed_ms, _MAX_UPDATE_MS)),
        )
        self._update_limits()

    def mark_unknown(self, depth_mm: Depth, mask: Mask) -> None:
        """Remove the person in `mask` from the background, with their flickering outline."""
        nearby_mm = cv2.dilate(apply_mask(depth_mm, mask.view(np.uint8)), _BORDER_KERNEL)
        nearby_mm = np.where(mask, depth_mm, nearby_mm)
        border_mm = _compute_border_depth(nearby_mm.astype(np.float32), np.float32(self.noise))
        is_person = (nearby_mm > 0) & (cv2.absdiff(self.get_depth(), nearby_mm) < border_mm)
        is_person |= mask & (depth_mm >= self._near_envelope_mm)
        self._mean[is_person] = -_invert_depth(nearby_mm[is_person])
        _interpolate_unknown(self._mean, self._interpolated)
        self._update_limits()

    def absorb_pixels(self, depth_mm: Depth, mask: Mask) -> None:
        """Make the current depth in `mask` the background."""
        self._mean[mask] = _invert_depth(depth_mm[mask])
        self._update_limits()

    def get_depth(self) -> Depth:
        """The mean background in millimetres, 0 where it is unknown or returns no depth."""
        return (MM_PER_KM / np.where(self._mean > 0, self._mean, np.inf)).astype(np.uint16)

    def _update_limits(self) -> None:
        model = self._mean.ravel(), self._variance.ravel(), self._interpolated.ravel()
        limits = self._near_mm.ravel(), self._far_mm.ravel(), self._mean_signs.ravel()
        _compute_limits(*model, *limits, np.float32(self.noise))
        cv2.erode(self._near_mm, _EDGE_KERNEL, self._near_envelope_mm)
        cv2.dilate(self._far_mm, _EDGE_KERNEL, self._far_envelope_mm)


def _invert_depth(depth_mm: Depth) -> Floats:
    inverse = np.zeros(depth_mm.shape, np.float32)
    return np.divide(np.float32(MM_PER_KM), depth_mm, out=inverse, where=depth_mm > 0)


# The casts keep these kernels to 16 and 32 bits, so that many pixels fit in a vector register.


@extending.register_jitable
def _compute_border_depth(z_mm: Any, noise: np.float32) -> Any:
    """How far behind a person at `z_mm` a value at their outline may still be theirs."""
    return _MIN_BORDER_MM + _BORDER_DEVIATIONS / np.float32(MM_PER_KM) * noise * z_mm * z_mm


@extending.register_jitable
def _compute_threshold(inverse: np.float32, variance: np.float32, noise: np.float32) -> np.float32:
    """The largest difference in inverse depth that is attributed to noise."""
    statistical = _THRESHOLD_DEVIATIONS * max(np.sqrt(variance), noise)
    metric = _MIN_THRESHOLD_MM / np.float32(MM_PER_KM) * inverse * inverse
    return max(statistical, metric, _MIN_THRESHOLD_PER_KM)


@jit_kernel
def _interpolate_unknown(means: Floats, interpolated: Floats) -> None:
    """Continue a surface that is on both sides of an unknown region in a row, and behind it."""
    interpolated[:] = 0
    for row in range(means.shape[0]):
        last = -1
        for column in range(means.shape[1]):
            right = means[row, column]
            if right <= 0:
                continue
            left = means[row, max(last, 0)]
            if last >= 0 and abs(left - right) < _INTERPOLATION_TOLERANCE * right:
                for inner in range(last + 1, column):
                    inverse = left + (right - left) * (inner - last) / (column - last)
                    if means[row, inner] < 0:
                        clearance_mm = MM_PER_KM / inverse + MM_PER_KM / means[row, inner]
                        if clearance_mm > _INTERPOLATION_CLEARANCE_MM:
                            interpolated[row, inner] = inverse
            last = column


@jit_kernel
def _compute_limits(
    means: Floats,
    variances: Floats,
    interpolated: Floats,
    near: Depth,
    far: Depth,
    signs: NDArray[np.int8],
    noise: np.float32,
) -> None:
    """Fill the depth interval that matches each pixel's background; it is empty without one."""
    scale, min_inverse = np.float32(MM_PER_KM), np.float32(MM_PER_KM / (_MAX_DEPTH_MM - 1))
    for index in range(len(means)):
        mean, estimate = means[index], interpolated[index]
        inverse = estimate if mean < 0 else mean
        threshold = _compute_threshold(inverse, variances[index], noise)
        near_mm = np.int32(scale / max(inverse + threshold, min_inverse))
        far_mm = np.int32(scale / max(inverse - threshold, min_inverse))
        near[index] = near_mm if inverse > 0 else np.int32(_MAX_DEPTH_MM)
        far[index] = far_mm if inverse > 0 else np.int32(0)
        signs[index] = np.int8(mean > 0) - np.int8(mean < 0)


@jit_kernel
def _classify_pixels(
    depth: Depth,
    signs: NDArray[np.int8],
    near: Depth,
    far: Depth,
    floor_limit: Depth,
    slots: Image,
    states: Image,
    counts: NDArray[np.uint16],
) -> None:
    """Fill `states`. Count each column's small changes, large recessions and compared pixels."""
    small, large, valid = counts[0], counts[1], counts[2]
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            z, near_mm, far_mm = depth[row, column], near[row, column], far[row, column]
            is_foreground = (z > np.uint16(0)) & ((z < near_mm) | (z > far_mm))
            is_foreground &= z <= floor_limit[row, column]
            is_nearer = is_foreground & (z < near_mm) & (signs[row, column] >= np.int8(0))
            states[row, column] = np.uint8(is_foreground) + np.uint8(is_nearer)
    for row in range(0, depth.shape[0], _COUNTED_ROW_STRIDE):
        for column in range(depth.shape[1]):
            z, near_mm, far_mm = depth[row, column], near[row, column], far[row, column]
            is_nearer, is_farther = z < near_mm, z > far_mm
            is_compared = (z > np.uint16(0)) & (signs[row, column] > np.int8(0))
            is_compared &= slots[row, column] == np.uint8(0)
            change = np.uint16(near_mm - z) if is_nearer else np.uint16(z - far_mm)
            is_small = change < np.uint16(z >> _SMALL_CHANGE_SHIFT)
            valid[column] += np.uint16(is_compared)
            small[column] += np.uint16(is_compared & (is_nearer | is_farther) & is_small)
            large[column] += np.uint16(is_compared & is_farther & (not is_small))


@jit_kernel
def _compute_changed_fraction(counts: NDArray[np.uint16], height: int) -> float:
    """The second lowest changed fraction among vertical bands of the image.

    A camera movement changes the whole width. A door or an undetected person changes only a part.
    """
    lowest = second_lowest = 1.0
    width = counts.shape[1]
    for band in range(_BAND_COUNT):
        start, end = band * width // _BAND_COUNT, (band + 1) * width // _BAND_COUNT
        changed = valid = 0.0
        for column in range(start, end):
            changed += counts[0, column] + _LARGE_CHANGE_WEIGHT * counts[1, column]
            valid += counts[2, column]
        fraction = changed / max(valid, (end - start) * height / 4, 1.0)
        lowest, second_lowest = min(lowest, fraction), min(second_lowest, max(lowest, fraction))
    return second_lowest


@jit_kernel
def _update_model(
    depth: Depth,
    protected: Depth,
    means: Floats,
    variances: Floats,
    candidates: Floats,
    stable: Floats,
    noise: np.float32,
    rate: np.float32,
    elapsed_ms: np.float32,
) -> None:
    """`protected` is the depth of any person at or next to each pixel, or 0.

    A mean is 0 where the background returns no depth. Where the background is unknown, the mean is
    the negated inverse depth of the person who covered it.
    `candidates` holds the inverse depth that differs from the mean, and `stable` its duration.
    """
    zero, two = np.float32(0), np.float32(2)
    for index in range(len(depth)):
        z, person_mm = np.float32(depth[index]), np.float32(protected[index])
        mean, variance = means[index], variances[index]
        candidate, stable_ms = candidates[index], stable[index]
        is_valid = z > zero
        inverse = np.float32(MM_PER_KM) / z if is_valid else zero
        threshold = _compute_threshold(inverse, variance, noise)
        residual = inverse - mean
        is_measured = is_valid & (mean > zero)
        matches = is_measured & (abs(residual) <= threshold)
        is_steady = abs(inverse - candidate) <= threshold
        next_ms = stable_ms + elapsed_ms if is_steady & (not matches) else zero
        next_candidate = candidate if is_steady else inverse
        # A missing value must not interrupt a surface that returns depth only intermittently.
        is_skipped = (not is_valid) & (mean == zero)
        is_revealed = (z - _REVEALED_STEP_MM) * -mean > np.float32(MM_PER_KM)
        is_revealed |= residual < zero
        delay_ms = _REVEALED_DELAY_MS if is_revealed else _NEARER_DELAY_MS
        delay_ms = _FILLED_DELAY_MS if mean == zero else delay_ms
        delay_ms = delay_ms if is_valid else _MISSING_DELAY_MS
        is_free = person_mm == zero
        is_replaced = is_free & (not matches) & (not is_skipped) & (next_ms >= delay_ms)
        # At a person's outline, sensors mix in the person's depth, so the farthest value is kept.
        is_behind = z > person_mm + _compute_border_depth(person_mm, noise)
        is_farthest = (mean <= zero) | (residual < -threshold)
        is_replaced |= (not is_free) & is_behind & is_farthest
        # Residuals slightly beyond the threshold count too, or the variance could never grow.
        is_noise = is_free & is_measured & (abs(residual) <= two * threshold) & (next_ms == zero)
        mean = mean + rate * residual if is_free & matches else mean
        # A person cannot be behind the background, so it was their own earlier position.
        is_ghost = (not is_free) & is_measured & (residual < -threshold) & (next_ms > zero)
        mean = -inverse if is_ghost else mean
        means[index] = inverse if is_replaced else mean
        variances[index] = variance + rate * (residual * residual - variance) * np.float32(is_noise)
        candidates[index] = candidate if is_skipped else next_candidate
        stable[index] = stable_ms if is_skipped else next_ms
