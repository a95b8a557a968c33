"""The fixed division of subjects and action kinds into training data and test data."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Literal

from depthact.models.data.examples import Example
from depthact.models.data.labels import NO_ACTION
from depthact.models.pretrained.motion_capture import CaptureSpan, load_capture_spans
from depthact.models.pretrained.specs import EVERYDAY_ACTIONS, PRETRAINED_SPECS

from .scenes.office import DATA_DIRECTORY

# The development subjects are a subset of the training subjects. They serve to check the scenes.
Split = Literal["training", "development", "test"]

# These kinds are excluded from training, even as negatives, to measure false events.
UNKNOWN_ACTIONS = {"catch": "M4 U20", "tennis-swing": "M17 U15", "arm-curl": "U16", "lunge": "U26"}
UNKNOWN_SOURCE_LABELS = frozenset({
    "catch", "tennis_swing", "arm_curl", "lunge", "do_a_forward_lunge", "inline_lunge",
    "side_lunge",
})  # fmt: skip

_DEVELOPMENT_SUBJECTS = (3, 9)


def is_depth_subject_in(split: Split, subject_number: int) -> bool:
    """Even-numbered subjects of the real depth data sets are the test subjects."""
    if split == "development":
        return subject_number in _DEVELOPMENT_SUBJECTS
    return (subject_number % 2 == 0) == (split == "test")


def is_capture_subject_in(split: Split, subject_index: int) -> bool:
    """`subject_index` is the index in one motion capture data set's sorted list of subjects."""
    if split == "development":
        return subject_index % 6 == 1
    return (subject_index % 3 == 2) == (split == "test")


def load_depth_examples(split: Split, actions: Mapping[str, str]) -> list[Example]:
    """Return the real depth clips of `actions`, which maps labels to action codes."""
    examples = replace(PRETRAINED_SPECS["everyday"], actions=actions).load_examples(DATA_DIRECTORY)
    return [example for example in examples if is_depth_subject_in(split, int(example.subject))]


@cache
def load_split_spans(split: Split) -> list[CaptureSpan]:
    """Return the motion capture spans of the subjects in `split`, including unknown kinds."""
    spans = load_capture_spans(DATA_DIRECTORY / "motion")
    selected_subjects = set()
    for dataset in {span.dataset for span in spans}:
        for index, subject in enumerate(sorted({s.subject for s in spans if s.dataset == dataset})):
            if dataset == "utd_mhad":  # the same people as in the depth clips
                is_selected = is_depth_subject_in(split, int(subject.rpartition("_")[2]))
            else:
                is_selected = is_capture_subject_in(split, index)
            if is_selected:
                selected_subjects.add(subject)
    return [span for span in spans if span.subject in selected_subjects]


def load_training_data() -> tuple[list[Example], list[CaptureSpan]]:
    """Return the training data of `everyday`, without the test subjects and the unknown kinds."""
    unknown_codes = " ".join(UNKNOWN_ACTIONS.values()).split()
    negatives = [code for code in EVERYDAY_ACTIONS[NO_ACTION].split() if code not in unknown_codes]
    examples = load_depth_examples("training", EVERYDAY_ACTIONS | {NO_ACTION: " ".join(negatives)})
    spans = load_split_spans("training")
    return examples, [span for span in spans if span.source_label not in UNKNOWN_SOURCE_LABELS]
