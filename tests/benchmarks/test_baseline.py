from dataclasses import replace

import numpy as np
import pytest

from benchmarks import baseline
from depthact.core.tracking.frame_sampler import collect_observations
from depthact.models.store import load_model
from tests.app.simulated_clips import simulate_action_frames


@pytest.fixture(scope="module")
def clip():
    return collect_observations(simulate_action_frames("wave"))


def test_baseline_matches_fisher_vector(clip):
    model = load_model()
    extractor = model.extractor
    describer = extractor.create_describer(extractor.detector.min_segment_overlap)
    expected = extractor.process_clip(clip, describer=describer).window.compute_vector()
    actual = baseline.compute_features(model, [timed.observation for timed in clip])
    assert expected @ actual[: len(expected)] > 0.99


def test_baseline_matches_posture_hashes(clip):
    model = load_model()
    settings = {"is_stream_trained": True, "uses_postures": True}
    extractor = replace(model.extractor, detector=model.card.detector.model_copy(update=settings))
    expected = extractor.describe_clip(clip)
    observations = [timed.observation for timed in clip]
    actual = baseline.compute_features(replace(model, extractor=extractor), observations)
    hash_start = len(extractor.process_clip(clip).window.compute_vector())
    assert len(actual) == len(expected) > hash_start
    assert np.mean((actual > 0)[hash_start:] == (expected > 0)[hash_start:]) > 0.8


def test_baseline_matches_classifier_scores(clip):
    model = load_model()
    vector = model.extractor.describe_clip(clip)
    scores = model.classifier.compute_scores(model.card.recipe.classifier.encode_row(vector)[None])
    np.testing.assert_allclose(baseline.compute_scores(model, vector), scores[0, :-1], atol=1e-4)
