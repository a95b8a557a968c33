import numpy as np

from depthact.models.estimators.kelm import KelmClassifier, pack_signs
from depthact.models.estimators.linear_proxy import LinearProxy


def test_estimates_equal_the_tangent_of_the_kernel_and_approximate_the_scores():
    rng = np.random.default_rng(0)
    classes = rng.integers(4, size=340)
    rows = pack_signs(0.6 * rng.normal(size=(4, 2048))[classes] + rng.normal(size=(340, 2048)))
    classifier = KelmClassifier(metric="hamming").fit(rows[:300], classes[:300])
    bits = np.unpackbits(rows, axis=1)
    distances = (bits[300:, None] != bits[:300]).mean(axis=2)
    tangent = np.exp(-1.2 * 0.45) * (1 - 1.2 * (distances - 0.45))
    estimates = LinearProxy(classifier).estimate_scores(rows[300:])
    np.testing.assert_allclose(estimates, tangent @ classifier.weights_, atol=0.01)
    np.testing.assert_allclose(estimates, classifier.compute_scores(rows[300:]), atol=0.15)
