"""The tracker's trained classifiers."""

from functools import cache
from importlib.resources import files
from typing import Literal

from ..perceptron import Perceptron, load_perceptron

WEIGHTS_FILE = files("depthact.assets").joinpath("tracker/classifiers.npz")

# Outputs of the proposal classifier: the proposal is on a person; it is the top of their head.
PERSON_OUTPUT, HEAD_OUTPUT = 0, 1


@cache
def load_classifier(name: Literal["proposal", "pixel"]) -> Perceptron:
    """`proposal` scores a proposal; `pixel` scores whether a pixel is on the anchor's person."""
    return load_perceptron(WEIGHTS_FILE, name)
