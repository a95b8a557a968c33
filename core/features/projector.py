"""Projects a person under an anchor that is either fixed or follows their body."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..tracking.observation import Observation
from ..tracking.result import Part
from .body_frame import (
    ORIGIN_PX,
    Anchor,
    BodyProjection,
    Perturbation,
    fit_anchor,
    project_observation,
)

_DEADBAND_PX = 0.7  # sway and sensor noise do not move the anchor
# A new fit of a standing person differs from the anchor by less than these.
_SIZE_TOLERANCE, _LEAN_TOLERANCE = 0.07, math.radians(9)
_STANDING_UP_RATIO = 1.24  # raised arms add less to the fitted stature than standing up does
_INITIAL_CONFIRMATIONS, _MAX_CONFIRMATIONS = 2, 18  # 18 fits at rest take 6 s


class BodyProjector:
    """Holds the anchor of one person. It stays fixed unless one of the methods moves it."""

    def __init__(
        self, anchor: Anchor, part: Part = "body", perturbation: Perturbation | None = None
    ) -> None:
        self.anchor: Anchor
        self.matrix: NDArray[np.float32]
        self._inverse: NDArray[np.floating]
        self.part = part
        self._perturbation = perturbation or Perturbation()
        self._origin_x, _, self._origin_z = (ORIGIN_PX + self._perturbation.shift_px).tolist()
        self.reset_anchor(anchor)

    def reset_anchor(self, anchor: Anchor) -> None:
        self._confirmation_count = _INITIAL_CONFIRMATIONS
        self._set_anchor(anchor)

    def project_observation(self, observation: Observation) -> BodyProjection:
        return project_observation(observation, self.matrix)

    def measure_offset_px(self, projection: BodyProjection) -> tuple[float, float]:
        """Return how far the whole body is from the anchor, sideways and in depth.

        A limb moves only its own half of the body, and a bow moves the halves apart. The offset is
        therefore the part that both halves have in common, and 0 if one of them is empty.
        """
        (upper_x, upper_z), (lower_x, lower_z) = projection.centroids_px.tolist()
        if math.isnan(upper_x + lower_x):
            return 0.0, 0.0
        return (
            sorted((0.0, upper_x - self._origin_x, lower_x - self._origin_x))[1],
            sorted((0.0, upper_z - self._origin_z, lower_z - self._origin_z))[1],
        )

    def follow_body(self, offset_px: tuple[float, float]) -> float:
        """Move the anchor by a result of `measure_offset_px`, and return the millimetres moved."""
        x_px, z_px = (math.copysign(max(abs(px) - _DEADBAND_PX, 0), px) for px in offset_px)
        if not (x_px or z_px):
            return 0.0
        shift_mm = self._inverse @ (x_px, 0, z_px)
        self.anchor = replace(self.anchor, centre_mm=tuple(shift_mm + self.anchor.centre_mm))
        self.matrix[:, 3] -= (x_px, 0, z_px)
        return math.hypot(*shift_mm)

    def refit_anchor(self, observation: Observation, *, is_at_rest: bool) -> None:
        """Correct the anchor from an observation, if that shows the person standing upright.

        Fits of someone who crouches, sits or raises their arms disagree with the anchor. They
        replace it only once they outnumber the fits that confirmed it.
        """
        old, new = self.anchor, fit_anchor(observation, self.part)
        size_ratio = new.size_mm / old.size_mm
        is_upright = (
            abs(size_ratio - 1) < _SIZE_TOLERANCE and abs(new.lean - old.lean) < _LEAN_TOLERANCE
        )
        if is_upright:
            self._confirmation_count = min(self._confirmation_count + 1, _MAX_CONFIRMATIONS)
            # Someone who walks past is seen from the side, and will turn to the camera to act.
            turn = (old.turn + new.turn * is_at_rest) / 2
            size_mm, lean = (old.size_mm + new.size_mm) / 2, (old.lean + new.lean) / 2
            self._set_anchor(Anchor(new.centre_mm, size_mm, lean, turn))
        elif size_ratio > _STANDING_UP_RATIO or self._confirmation_count == 0:
            self.reset_anchor(new)
        else:
            self._confirmation_count -= 1

    def _set_anchor(self, anchor: Anchor) -> None:
        self.anchor = anchor
        self.matrix = anchor.compute_matrix(self._perturbation)
        self._inverse = np.linalg.inv(self.matrix[:, :3])
