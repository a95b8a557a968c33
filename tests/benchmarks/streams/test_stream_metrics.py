import pytest

from benchmarks.streams import metrics
from benchmarks.streams.runner import PerformerResult
from depthact.core.events import Event, Span


def create_pose_event(label, emitted):
    return Event(label, 0.9, emitted - 0.5, emitted, emitted, event_type="pose")


def test_pose_needs_exactly_one_correct_event_on_time():
    correct = create_pose_event("t-pose", 2.6)
    event_lists = [
        [correct],
        [correct, Event("wave", 0.9, 5, 6, 6)],
        [correct, create_pose_event("t-pose", 4)],
        [create_pose_event("t-pose", 3.2)],
        [create_pose_event("arms-up", 2.6)],
    ]
    results = [PerformerResult([Span("t-pose", 2, 5)], events, 7, []) for events in event_lists]
    figures = metrics.measure_poses(results)
    assert figures["one correct event, on time"] == pytest.approx(1 / 5)
    assert figures["the same, ignoring actions"] == pytest.approx(2 / 5)


def test_set_is_exact_only_with_consecutive_counts():
    spans = [Span("lunge", index, index + 1) for index in range(3)]
    results = [
        PerformerResult(spans, [], 3, [Event("lunge", 1, 0, 1, 1, repetition_count=n) for n in ns])
        for ns in ([1, 2, 3], [1, 2], [1, 2, 1], [1, 2, 3, 4])
    ]
    assert metrics.measure_sets(results) == {"sets": 4, "counted exactly": 0.25, "mean error": 0.5}


def test_pooled_figures_separate_missed_falls_from_false_falls():
    fall = Event("fall", 0.9, 1, 2, 2.2)
    falls = [PerformerResult([Span("fall", 1, 2)], events, 4, []) for events in ([fall], [])]
    daily = [PerformerResult([], [fall], 60, [], "(sweep_floor)")]
    figures = metrics.measure_across_rows({"whole-body": falls, "daily": daily})
    assert (figures["recall, fall (of 2)"], figures["false falls"]) == (0.5, 1)
    lines = [" ".join(line.split()) for line in metrics.format_errors(falls + daily)]
    assert lines == ["(sweep_floor) false: fall 1", "fall 1 of 2 found"]
