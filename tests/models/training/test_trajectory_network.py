from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from depthact.core.errors import DepthactError
from depthact.core.features.joints import HAND, JOINT_COUNT, SIDE_OFFSET
from depthact.core.features.trajectory import describe_trajectories
from depthact.models.estimators.perceptron_training import train_perceptron
from depthact.models.store import load_model, save_model
from depthact.models.training.trajectory_network import JointStream, fit_trajectory_network

LABELS = ["swipe-left", "swipe-right"]


def create_stream(label, hand, start_x, end_x, row_count=1):
    joints = np.zeros((20, JOINT_COUNT, 3), np.float32)
    joints[:, hand, 0] = np.linspace(start_x, end_x, 20)
    qualities = np.full(row_count, label != "none", np.float32)
    intervals = np.tile((0, 19), (row_count, 1))
    return JointStream(joints, 5.0 * np.arange(20), intervals, np.full(row_count, label), qualities)


def test_perceptron_learns_a_product():
    rng = np.random.default_rng(0)

    def sample_batch():
        inputs = rng.uniform(-1, 1, (64, 2)).astype(np.float32)
        return inputs, lambda outputs: outputs - inputs.prod(axis=1, keepdims=True)

    network = train_perceptron(sample_batch, (2, 32, 32, 1), 1200, rng, learning_rate=0.01)
    inputs, _ = sample_batch()
    np.testing.assert_allclose(network.compute_logits(inputs)[:, 0], inputs.prod(axis=1), atol=0.08)


def test_network_learns_the_mirror_image_under_the_mirrored_label():
    streams = [create_stream("swipe-left", HAND, -0.3, 0.1, 1000) for _ in range(15)]
    streams += [create_stream("none", HAND, -0.1, -0.1, 1000) for _ in range(15)]
    network = fit_trajectory_network(streams, LABELS, seed=0)
    tests = streams[0], create_stream("", HAND + SIDE_OFFSET, 0.3, -0.1), streams[-1]
    for expected_index, stream in enumerate(tests):
        row = describe_trajectories(stream.joints, stream.motions, stream.intervals[:1])
        assert softmax(network.compute_logits(row)[0])[expected_index] > 0.8


def test_saved_network_loads_unchanged_and_a_truncated_one_is_refused(tmp_path):
    model = load_model("everyday")
    network = model.trajectory_network
    save_model(model, tmp_path / "whole.npz")
    loaded = load_model(tmp_path / "whole.npz").trajectory_network
    for layer, expected in zip(loaded, network, strict=True):
        np.testing.assert_array_equal(layer, expected)
    truncated = network._replace(second=network.second[1:])
    save_model(replace(model, trajectory_network=truncated), tmp_path / "truncated.npz")
    with pytest.raises(DepthactError, match="damaged"):
        load_model(tmp_path / "truncated.npz")
