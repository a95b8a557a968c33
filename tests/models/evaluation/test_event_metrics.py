import pytest

from depthact.core.events import Event, Span
from depthact.models.evaluation.event_metrics import EventMetrics, compute_edit_distance


@pytest.mark.parametrize(
    ("a", "b", "expected"), [("kitten", "sitting", 3), ("", "ab", 2), ("a", "a", 0)]
)
def test_edit_distance(a, b, expected):
    assert compute_edit_distance(a, b) == compute_edit_distance(b, a) == expected


def test_repeats_wrong_labels_and_wrong_times_are_false_events():
    ground_truth = [Span("a", 0, 2), Span("b", 4, 6), Span("a", 8, 10)]
    events = [
        Event("a", 1, 0, 1, 2.2),
        Event("a", 1, 1, 2, 2.4),
        Event("a", 1, 4, 6, 6.1),
        Event("a", 1, 9.9, 12, 12),
    ]
    metrics = EventMetrics()
    metrics.add_stream(ground_truth, events, 30)
    assert metrics.get_metrics() == pytest.approx(
        {
            "precision": 1 / 4,
            "recall": 1 / 3,
            "f1": 2 / 7,
            "false_events_per_minute": 6,
            "delay": 0.2,
            "edit_distance": 2 / 3,
        }
    )
