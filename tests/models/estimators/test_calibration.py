import numpy as np
import pytest
from scipy.special import softmax

from depthact.models.estimators.calibration import Calibration, fit_calibration


def test_it_recovers_the_softmax_that_drew_the_labels():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 0.5, (6000, 4))
    true_classes = np.array(
        [rng.choice(4, p=p) for p in softmax(3 * scores + [0, 0, 0, 1], axis=1)]
    )
    fitted = fit_calibration(scores, true_classes, Calibration(inverse_temperature=8))
    assert (fitted.inverse_temperature, fitted.reject_bias) == pytest.approx((3, 1), abs=0.15)


@pytest.mark.parametrize("label_count", [1, 24, 1000])
def test_an_overlap_threshold_gives_the_default_confidence_for_any_label_count(label_count):
    scores = np.array([2 * 0.3 - 1, *[-1.0] * (label_count - 1), 0.4])
    confidences = np.exp(Calibration.from_overlap(0.3).compute_log_probabilities(scores))
    assert confidences[0] == pytest.approx(0.6, abs=0.01)
