import numpy as np
import pytest
from skimage.feature import fisher_vector
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from depthact.models.estimators.sklearn_api import KELM, FisherEncoder


def test_vectors_equal_scikit_images():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(900, 5)) + 3 * rng.integers(0, 2, (900, 5))
    encoder = FisherEncoder(6, random_state=0).fit([rows[:800]])
    mixture = GaussianMixture(6, covariance_type="diag")
    mixture.weights_, mixture.means_ = encoder.weights_.astype(float), encoder.means_.astype(float)
    mixture.covariances_ = encoder.deviations_.astype(float) ** 2
    mixture.precisions_cholesky_ = 1 / np.sqrt(mixture.covariances_)
    # scikit-image leads with the weights' gradients, and gives the deviations' the other sign.
    means, deviations = fisher_vector(rows[800:], mixture)[6:].reshape(2, -1)
    raw = np.concatenate([means, -deviations])
    expected = np.sign(raw) * np.sqrt(np.abs(raw) / np.abs(raw).sum())
    np.testing.assert_allclose(encoder.transform([rows[800:]])[0], expected, atol=1e-3)


def test_an_empty_set_is_the_zero_vector_and_a_wrong_width_is_refused():
    encoder = FisherEncoder(2, n_dimensions=2, n_kept=1).fit([np.eye(6)])
    assert np.array_equal(encoder.transform([np.empty((0, 6))]), np.zeros((1, 12)))
    with pytest.raises(ValueError, match=r"expected \(n, 6\)"):
        encoder.transform([np.ones((3, 5))])


def test_it_works_in_a_pipeline_and_a_grid_search():
    rng = np.random.default_rng(0)
    labels = np.arange(30) % 3
    sets = [rng.normal(label, 1, (rng.integers(30, 60), 4)) for label in labels]
    pipeline = make_pipeline(FisherEncoder(random_state=0), KELM())
    search = GridSearchCV(pipeline, {"fisherencoder__n_components": [2, 4]}, cv=2)
    assert search.fit(sets, labels).best_score_ > 0.9
