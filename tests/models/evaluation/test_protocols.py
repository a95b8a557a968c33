from pathlib import Path

import pytest

from depthact.core.errors import DepthactError
from depthact.models.data.datasets import read_directory_examples
from depthact.models.data.examples import Example
from depthact.models.evaluation.protocols import select_default_protocol, split_examples


def make_examples(*subjects):
    return [Example(Path(f"{s}{a}{n}.npy"), a, s) for s in subjects for a in "xy" for n in (1, 2)]


@pytest.mark.parametrize(
    ("protocol", "sizes"), [("odd-subjects", (284, 273)), ("first-five", (270, 297))]
)
def test_msr_action3d_splits_match_the_papers(data, protocol, sizes):
    (split,) = split_examples(read_directory_examples(data / "MSRAction3D"), protocol)
    assert (len(split.training), len(split.testing)) == sizes
    assert not {e.subject for e in split.training} & {e.subject for e in split.testing}


def test_action_sets_have_eight_actions(data):
    splits = split_examples(read_directory_examples(data / "MSRAction3D"), "as-test-two")
    assert [len({e.label for e in split.testing}) for split in splits] == [8, 8, 8]
    assert all("e03" in e.path.name for split in splits for e in split.testing)


def test_every_usable_gesture_is_tested_once(data):
    examples = read_directory_examples(data / "MSRGesture3D")
    splits = split_examples(examples, select_default_protocol(examples))
    assert (len(splits), sum(len(split.testing) for split in splits)) == (10, 333)


def test_default_protocol_depends_on_the_subject_count():
    assert select_default_protocol(make_examples("left", "right")) == "leave-one-subject-out"
    (split,) = split_examples(make_examples("only"), select_default_protocol(make_examples("only")))
    assert [e.path.name for e in split.training] == ["onlyx1.npy", "onlyy1.npy"]


@pytest.mark.parametrize(
    ("examples", "protocol", "cause"),
    [
        (make_examples("left", "right"), "odd-subjects", "numbered subjects"),
        (make_examples("s1", "s3"), "odd-subjects", "no clip of this data to test"),
        (make_examples("s1", ""), "leave-one-subject-out", "has no subject"),
        (make_examples("s1", "s2"), "as-test-one", "for MSRAction3D"),
        (make_examples("s1", "s2"), "halves", "no protocol"),
    ],
)
def test_inapplicable_protocol_raises(examples, protocol, cause):
    with pytest.raises(DepthactError, match=cause):
        split_examples(examples, protocol)


@pytest.mark.parametrize("subjects", [("Ann", ""), ("Ann", "ann")])
def test_unnamed_or_respelt_subject_is_not_a_second_subject(subjects):
    assert select_default_protocol(make_examples(*subjects)) == "first-take"


def test_subject_is_held_out_in_every_spelling():
    splits = split_examples(make_examples("Ann", "ann", "Bo"), "leave-one-subject-out")
    assert [{e.subject for e in split.testing} for split in splits] == [{"Ann", "ann"}, {"Bo"}]


@pytest.mark.parametrize("subject_count", [2, 3, 4, 10])
def test_a_shared_codebook_never_sees_the_test_subject(subject_count):
    examples = make_examples(*map(str, range(subject_count)))
    splits = split_examples(examples, "leave-one-subject-out")
    assert len({tuple(split.codebook_examples) for split in splits}) == min(subject_count, 3)
    for split in splits:
        assert set() < set(split.codebook_examples) <= set(split.training)
        assert split.testing[0].subject not in {e.subject for e in split.training}
