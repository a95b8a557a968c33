"""Varies how a captured arm gesture is performed: its size, its height and its direction."""

import numpy as np
from numpy.random import Generator

from ...core.clock import RATE_HZ
from ...devices.sim.mesh import Floats, build_rotation, normalize_vectors
from ...devices.sim.retargeting import LEFT_SHOULDER, RIGHT_SHOULDER

# Lengths are fractions of the arm's length, and all variations are standard deviations.
_LOG_SIZE, _LOG_ASPECT, _TILT_DEGREES, _OFFSET = 0.22, 0.12, 9.0, 0.1
_MIN_RAISE, _FULL_RAISE = 0.3, 0.8  # a hand's height above where it hangs
# Captured joints are smoothed, which removes a wave from the wrist.
_MIN_WAVE_DEVIATION, _WAVE_AMPLITUDES, _WAVE_HZ = 0.07, (0.08, 0.3), (1.2, 2.8)


def vary_style(joints: Floats, rng: Generator, *, is_wave: bool = False) -> Floats:
    """Return (frames, 15, 3) `joints` with the strokes of each raised hand scaled and moved.

    Both arms get mirror images of one variation, so that hands which meet still do.
    """
    scale = np.exp(rng.normal(0, _LOG_SIZE) + rng.normal(0, _LOG_ASPECT, 3))
    linear = build_rotation(*rng.normal(0, _TILT_DEGREES, 3)) * scale
    offset = rng.normal(0, _OFFSET, 3) * (0.5, 1, 0.7)
    phases = 2 * np.pi * rng.uniform(*_WAVE_HZ) * np.arange(len(joints)) / RATE_HZ
    wave = rng.uniform(*_WAVE_AMPLITUDES) * np.sin(phases)
    varied = joints.copy()
    for shoulder, side in ((LEFT_SHOULDER, -1), (RIGHT_SHOULDER, 1)):
        arm = (joints[:, shoulder + 1 : shoulder + 3] - joints[:, [shoulder]]) * (side, 1, 1)
        length = np.median(np.linalg.norm(np.diff(arm, axis=1, prepend=0), axis=2).sum(axis=1))
        elbows, hands = arm[:, 0] / length, arm[:, 1] / length
        weights = np.interp(hands[:, 1] + 1, (_MIN_RAISE, _FULL_RAISE), (0, 1))
        if weights.max() < 0.5:
            continue
        strokes = hands - np.average(hands, axis=0, weights=weights**2)
        change = strokes @ linear.T - strokes + offset
        is_at_top = np.interp(hands[:, 1] - hands[:, 1].max(), (-0.3, -0.15), (0, 1))
        if is_wave and hands[is_at_top == 1, 0].std() < _MIN_WAVE_DEVIATION:
            change[:, 0] += is_at_top * wave
        # A straight arm gives no direction for its elbow, which then bends downwards.
        directions = elbows - hands / 2 + (0.02, -0.05, -0.02)
        moved = solve_arm(hands + weights[:, None] * change, directions)
        arm += length * (moved - solve_arm(hands, directions))
        varied[:, shoulder + 1 : shoulder + 3] = arm * (side, 1, 1) + joints[:, [shoulder]]
    return varied


def solve_arm(hands: Floats, elbow_directions: Floats) -> Floats:
    """Return (frames, elbow or hand, 3) for (frames, 3) `hands`, in arm lengths from the shoulder.

    The two bones are equally long, and the elbow bends towards `elbow_directions`.
    """
    aims = normalize_vectors(hands)
    reaches = np.minimum(np.linalg.norm(hands, axis=1, keepdims=True), 1)
    bends = normalize_vectors(elbow_directions - aims * (aims * elbow_directions).sum(1)[:, None])
    return np.stack([(aims * reaches + bends * np.sqrt(1 - reaches**2)) / 2, aims * reaches], 1)
