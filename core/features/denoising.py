"""Temporal smoothing of a person's depth, for sensors whose noise would be taken for motion."""

from dataclasses import replace

import numpy as np

from ..frame import Depth
from ..jit import jit_kernel
from ..tracking.observation import Observation

# Noise is measured as the median absolute change of a pixel between two observations.
_MIN_NOISE_MM = 12.0  # the frame difference's own deadband absorbs less than this
_MAX_NOISE_MM = 127
_RISE_RATE, _FALL_RATE = 0.01, 0.2  # motion raises the median, so the estimate prefers low values
_ENERGY_PER_MM, _MAX_RESIDUAL_ENERGY = 0.08, 3.0
_THRESHOLD_FACTOR = 3.5  # a larger change, in multiples of the noise, is motion
_SMOOTHING_WEIGHT = 0.2  # of the new value, in a pixel that did not move


class DepthDenoiser:
    """Averages each pixel over time while its change is within the noise. Moving pixels pass."""

    def __init__(self) -> None:
        self._noise_mm: float | None = None
        self._previous: tuple[Observation, Observation] | None = None  # raw, then smoothed

    @property
    def residual_energy(self) -> float:
        """The motion energy that the sensor's noise still causes after smoothing."""
        return min(
            max((self._noise_mm or 0) - _MIN_NOISE_MM, 0) * _ENERGY_PER_MM, _MAX_RESIDUAL_ENERGY
        )

    def smooth_observation(self, observation: Observation) -> Observation:
        """Return `observation` itself unless the sensor is noisy."""
        smoothed = observation
        if self._previous is not None and self._previous[0].camera == observation.camera:
            raw, average = self._previous
            offset = observation.top - raw.top, observation.left - raw.left
            noise_mm = self._update_noise(
                _measure_change(observation.depth_mm, raw.depth_mm, *offset)
            )
            if noise_mm > _MIN_NOISE_MM:
                threshold_mm = _THRESHOLD_FACTOR * noise_mm
                depth_mm = _blend(observation.depth_mm, average.depth_mm, *offset, threshold_mm)
                smoothed = replace(observation, depth_mm=depth_mm)
        self._previous = observation, smoothed
        return smoothed

    def _update_noise(self, change_mm: float) -> float:
        noise_mm = change_mm if self._noise_mm is None else self._noise_mm
        rate = _RISE_RATE if change_mm > noise_mm else _FALL_RATE
        self._noise_mm = noise_mm + rate * (change_mm - noise_mm)
        return self._noise_mm


@jit_kernel
def _measure_change(
    depth_mm: Depth, previous_mm: Depth, row_offset: int, column_offset: int
) -> int:
    """Return the median absolute difference of a sample of the pixels that both crops hold."""
    counts, total = np.zeros(_MAX_NOISE_MM + 1, np.int32), 0
    row_count = min(depth_mm.shape[0], previous_mm.shape[0] - row_offset)
    column_count = min(depth_mm.shape[1], previous_mm.shape[1] - column_offset)
    for row in range(max(-row_offset, 0), row_count, 3):
        for column in range(max(-column_offset, 0), column_count, 2):
            new = np.int32(depth_mm[row, column])
            old = np.int32(previous_mm[row + row_offset, column + column_offset])
            if new and old:
                counts[min(abs(int(new - old)), _MAX_NOISE_MM)] += 1
                total += 1
    median_mm, cumulative_count = 0, counts[0]
    while cumulative_count < total // 2:
        median_mm += 1
        cumulative_count += counts[median_mm]
    return median_mm


@jit_kernel
def _blend(
    depth_mm: Depth, average_mm: Depth, row_offset: int, column_offset: int, threshold_mm: float
) -> Depth:
    blended_mm = depth_mm.copy()
    row_count = min(depth_mm.shape[0], average_mm.shape[0] - row_offset)
    column_count = min(depth_mm.shape[1], average_mm.shape[1] - column_offset)
    for row in range(max(-row_offset, 0), row_count):
        for column in range(max(-column_offset, 0), column_count):
            new = float(depth_mm[row, column])
            old = float(average_mm[row + row_offset, column + column_offset])
            if new and old and abs(new - old) < threshold_mm:
                blended_mm[row, column] = old + _SMOOTHING_WEIGHT * (new - old) + 0.5
    return blended_mm
