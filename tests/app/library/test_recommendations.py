from depthact.app.library.recommendations import build_recommendations
from depthact.app.library.schema import Annotation, LibraryContents, Recording
from depthact.app.library.training_report import TrainingReport


def recommend_for_takes(*takes):
    """Each take is (label, prediction, duration_ms). One negative example is added."""
    takes = [*takes, ("none", "none", 1000)]
    contents = LibraryContents().with_recordings(
        Recording(str(index), 9000, f"P{index % 2}", (Annotation(0, duration_ms, label),))
        for index, (label, _, duration_ms) in enumerate(takes)
    )
    report = TrainingReport(
        model="model.npz",
        recipe="motion",
        extended=False,
        held_out="subjects",
        clips=contents.accepted_clips,
        predictions=[prediction for _, prediction, _ in takes],
    )
    return build_recommendations(contents, report)


def make_correct_takes(label, take_count):
    return [(label, label, 1000)] * take_count


CORRECT_TAKES = [*make_correct_takes("a", 3), *make_correct_takes("b", 3)]


def test_correct_takes_give_no_recommendation():
    assert recommend_for_takes(*CORRECT_TAKES) == []


def test_action_with_too_few_takes_is_recommended_for_recording():
    (recommendation,) = recommend_for_takes(*CORRECT_TAKES[:-1])
    assert recommendation.actions_to_record == ["b"]


def test_single_error_is_reported_as_possibly_mislabelled():
    (recommendation,) = recommend_for_takes(("a", "b", 1000), *CORRECT_TAKES)
    assert "mislabelled" in recommendation.text
    assert [clip.file for clip in recommendation.clips] == ["0"]


def test_repeated_confusion_is_reported_as_similar_actions():
    (recommendation,) = recommend_for_takes(("a", "b", 1000), ("b", "a", 1000), *CORRECT_TAKES)
    assert "“a” and “b” are similar" in recommendation.text


def test_take_with_outlying_duration_is_reported():
    (recommendation,) = recommend_for_takes(*make_correct_takes("a", 3), ("a", "a", 8000))
    assert [clip.file for clip in recommendation.clips] == ["3"]
