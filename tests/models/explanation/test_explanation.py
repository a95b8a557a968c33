from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from depthact.core.errors import DepthactError
from depthact.devices.factory import open_source
from depthact.models.data.examples import Example, ExampleReader
from depthact.models.explanation import figures, stages
from depthact.models.explanation.evidence import OcclusionAnalysis, partition_motion
from depthact.models.explanation.explainer import Explanation
from depthact.models.store import load_model


@pytest.fixture(scope="module", params=["everyday", "everyday-mmcrr", "msr-action3d"])
def model(request):
    return load_model(request.param)


@pytest.fixture(scope="module")
def clip(labelled):
    example = Example(labelled / "side-kick/s1/take.npy")
    return ExampleReader().read_observations(example, load_model().card.recipe)


@pytest.fixture(scope="module")
def explanation(model, clip):
    return Explanation(model, clip)


@pytest.fixture(scope="module")
def evidence(explanation):
    return OcclusionAnalysis(explanation).compute_evidence(explanation.label)


def test_prediction_equals_classification(model, clip, explanation):
    expected = model.predict_label(model.extractor.describe_clip(clip))
    assert (explanation.label, explanation.confidence) == expected
    assert model.labels[explanation.ranking[0]] == explanation.label
    assert list(explanation.get_fields()["confidences"]) == list(model.labels)


def test_empty_mask_reproduces_the_vector(explanation):
    mask = np.zeros(explanation.clip.cell_motion.shape, bool)
    assert np.array_equal(explanation.clip.compute_masked_vector(mask), explanation.clip.vector)


def test_masking_top_evidence_gives_the_minimum_score(evidence):
    scores = evidence.masked_scores
    assert scores["most"] < min(scores["nothing"], scores["random"], scores["least"])


def test_evidence_lies_only_on_motion(explanation, evidence):
    assert evidence.values.sum() > 0
    assert not evidence.values[explanation.clip.cell_motion == 0].any()


def test_neighbours_match_explicit_distances(model, explanation):
    rows = model.classifier.examples_
    row = model.card.recipe.classifier.encode_row(explanation.clip.vector)
    for neighbour in explanation.find_neighbours():
        pair = np.array([row, rows[neighbour.index]])
        if pair.dtype == np.uint8:
            pair = (2.0 * np.unpackbits(pair, axis=1) - 1) / np.sqrt(8 * len(row))
        expected = np.linalg.norm(np.diff(pair.astype(float), axis=0))
        assert neighbour.distance == pytest.approx(expected, abs=1e-3)


def test_only_mmcrr_has_residuals_and_they_match_its_scores(model, explanation):
    residuals = explanation.residuals
    if model.card.recipe.classifier_name == "KELM":
        assert not residuals
        return
    assert list(residuals) == ["AHB", "Gist", "fused"]
    assert residuals["fused"] == pytest.approx(1 - explanation.scores, abs=1e-4)
    assert (residuals["fused"] <= np.maximum(residuals["AHB"], residuals["Gist"]) + 1e-6).all()


def test_every_stage_renders_at_both_ends(explanation, evidence):
    clip = explanation.clip
    evidence_stage = stages.create_evidence_stage(clip, evidence)
    for stage in (*stages.list_stages(explanation).values(), evidence_stage):
        for tick in (clip.start_tick, clip.end_tick):
            grid = stage.render_grid(tick)
            images = [tile.values for row in grid.rows for tile in row if tile.values is not None]
            assert np.isfinite([grid.normalize_values(image) for image in images]).all()
    for length in (3, 14, 100):
        segments = stages.list_segments(clip, length)
        assert (segments[0][0], segments[-1][1]) == (clip.start_tick, clip.end_tick)


def test_motionless_clip_has_no_evidence(model, clip):
    explanation = Explanation(
        model, [replace(t, observation=clip[0].observation) for t in clip[:6]]
    )
    assert not OcclusionAnalysis(explanation).compute_evidence(model.labels[0]).values.any()
    with pytest.raises(DepthactError, match="fewer than 2"):
        Explanation(model, clip[:1])


def test_regions_partition_the_moving_cells():
    motion = np.float32(np.random.default_rng(0).random((9, 3, 6, 6)) > 0.8)
    counts = np.zeros_like(motion)
    regions = partition_motion(motion, 20)
    for region in regions:
        counts[region] += 1
    assert len(regions) == 20
    assert (counts[motion > 0] == 1).all()


def test_confusion_figure_keeps_labels_as_text(tmp_path):
    labels = ["$1 <b> $2", "wave"]
    figures.write_confusion_figure(tmp_path / "matrix.svg", labels, [[17, 3], [0, 0]], "Title")
    texts = set(ElementTree.parse(tmp_path / "matrix.svg").getroot().itertext())
    assert {*labels, "17", "3", "True label"} <= texts


def test_colour_is_loaded_for_a_depth_only_model(kept):
    model, example = (
        load_model("everyday-mmcrr"),
        Example(kept / "library/recordings/session.mkv", end=2),
    )
    explanation = Explanation(model, ExampleReader().read_observations(example, model.card.recipe))
    explanation.load_colour(example)
    [tiles] = stages.list_stages(explanation)["history"].render_grid(explanation.clip.end_tick).rows
    with open_source(example.path) as source:
        assert [tile.values is not None for tile in tiles] == [True, *[source.has_colour] * 2]
