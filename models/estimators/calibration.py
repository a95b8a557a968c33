"""Maps a classifier's scores to calibrated probabilities."""

from typing import Annotated

import numpy as np
import scipy
from numpy.typing import NDArray
from pydantic import Field

from ...core.settings import Settings, create_aliased_field

_PRIOR_WEIGHT = 4.0  # strength of the prior, in examples; it regularises a fit on few examples
_OVERLAP_SLOPE = 7.5
_NOISE_SCORE, _NOISE_SLOPE_FACTOR = -0.8, 6  # a regressor gives unrelated labels -1, within 0.2
_MIN_BIAS_WITHOUT_NEGATIVES = -0.8  # the highest at which one take still recognises its subject


class Calibration(Settings):
    """A softmax of the scores multiplied by `inverse_temperature`.

    The logit of the no-action class is first multiplied by `reject_scale`, and `reject_bias` is
    added. That class's score measures only similarity to known negative examples, and an unknown
    movement resembles no class. Logits fall more steeply below `noise_score`, so that many
    unrelated labels do not add up to a rival. `gains` multiply the overlaps of the first labels.
    """

    inverse_temperature: float = create_aliased_field("sharpness", gt=0, le=1e6)
    reject_bias: float = create_aliased_field("doubt", default=0.0, ge=-1e6, le=1e6)
    reject_scale: float = create_aliased_field("trust", default=1.0, gt=0, le=1e6)
    noise_score: float | None = Field(default=None, ge=-1, le=1)
    gains: tuple[Annotated[float, Field(gt=0, le=100)], ...] = ()

    @classmethod
    def from_overlap(cls, threshold: float) -> "Calibration":
        """Return a logistic calibration for a regressor, whose scores are 2 x overlap - 1.

        A label has a confidence of 0.6, the default threshold, at an overlap of `threshold`.
        """
        bias = _OVERLAP_SLOPE * (2 * threshold - 1) - float(np.log(0.6 / 0.4))
        return cls(
            inverse_temperature=_OVERLAP_SLOPE,
            reject_bias=bias,
            reject_scale=1e-3,
            noise_score=_NOISE_SCORE,
        )

    def adjust_for_missing_negatives(self) -> "Calibration":
        """Adjust for a classifier that was trained without real negative examples."""
        return (
            self.model_copy(
                update={"reject_bias": max(self.reject_bias, _MIN_BIAS_WITHOUT_NEGATIVES)}
            )
            if self.reject_scale < 1
            else self
        )

    def compute_log_probabilities(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """The last column is the no-action class, and may be minus infinity."""
        if self.gains:
            scores = scores.copy()
            scores[..., : len(self.gains)] = (scores[..., : len(self.gains)] + 1) * self.gains - 1
        logits = scores * self.inverse_temperature
        if self.noise_score is not None:
            shortfall = np.minimum(scores - self.noise_score, 0)
            logits += _NOISE_SLOPE_FACTOR * self.inverse_temperature * shortfall
        logits[..., -1] = logits[..., -1] * self.reject_scale + self.reject_bias
        return np.asarray(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))


def fit_calibration(
    scores: NDArray[np.float64], true_classes: NDArray[np.intp], prior: Calibration
) -> Calibration:
    """Return the calibration that maximises the likelihood of held-out `true_classes`."""

    def build_candidate(offsets: NDArray[np.float64]) -> Calibration:
        inverse_temperature = prior.inverse_temperature * float(np.exp(offsets[0]))
        reject_bias = prior.reject_bias + float(offsets[1])
        return Calibration(
            inverse_temperature=inverse_temperature,
            reject_bias=reject_bias,
            reject_scale=prior.reject_scale,
        )

    def compute_loss(offsets: NDArray[np.float64]) -> float:
        logits = build_candidate(offsets).compute_log_probabilities(scores)[
            np.arange(len(true_classes)), true_classes
        ]
        return float(_PRIOR_WEIGHT * offsets @ offsets - logits.sum())

    return build_candidate(
        scipy.optimize.minimize(compute_loss, np.zeros(2), bounds=[(-5, 5)] * 2).x
    )
