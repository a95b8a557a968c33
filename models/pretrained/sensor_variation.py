"""Shows a real depth clip as another sensor would, or partly hidden."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ...core.tracking.frame_sampler import TimedObservation
from ...core.tracking.observation import Observation
from ...devices.sim.sensor import Stereo, add_noise
from ..training.streams import LabelledStream

_STEREO_PROBABILITY, _STEREO_NOISE_MM = 0.2, (15, 60)
_OCCLUSION_PROBABILITY, _HIDDEN_FRACTIONS = 0.12, (0.1, 0.35)  # of the body, from the feet


def vary_sensor(stream: LabelledStream, rng: Generator) -> LabelledStream:
    """Sometimes add a stereo camera's noise, and sometimes hide the legs."""
    observations = [timed.observation for timed in stream.observations]
    if rng.random() < _OCCLUSION_PROBABILITY:
        fraction = rng.uniform(*_HIDDEN_FRACTIONS)
        observations = [_hide_legs(observation, fraction) for observation in observations]
    if rng.random() < _STEREO_PROBABILITY:
        sensor, seed = Stereo(rng.uniform(*_STEREO_NOISE_MM)), int(rng.integers(2**31))
        for index, old in enumerate(observations):
            noisy_mm = add_noise(
                old.depth_mm.astype(np.float32),
                index,
                seed=seed,
                sensor=sensor,
                focal_px=old.camera.fx,
            )
            observations[index] = replace(old, depth_mm=noisy_mm) if noisy_mm.any() else old
    pairs = zip(stream.observations, observations, strict=True)
    return replace(stream, observations=[TimedObservation(t.time_ms, new) for t, new in pairs])


def _hide_legs(observation: Observation, fraction: float) -> Observation:
    depth_mm = observation.depth_mm
    stature_px = 1700 * observation.camera.fy / np.median(depth_mm[depth_mm > 0])
    row_count = max(len(depth_mm) - round(fraction * stature_px), len(depth_mm) // 2 + 1)
    return replace(observation, depth_mm=depth_mm[:row_count], feet_cut=True)
