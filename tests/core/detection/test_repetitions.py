from depthact.core.detection.repetitions import RepetitionCounter
from depthact.core.events import Event


def count_repetitions(*labels_and_starts):
    counter = RepetitionCounter()
    events = (Event(label, 1, start, start + 2, start + 2.1) for label, start in labels_and_starts)
    return [counter.count_event(event).repetition_count for event in events]


def test_another_action_ends_a_set():
    events = ("squat", 0), ("squat", 2), ("squat", 3.9), ("jog", 7), ("squat", 10)
    assert count_repetitions(*events) == [1, 2, 3, 1, 1]


def test_a_rest_of_over_ten_seconds_ends_a_set():
    assert count_repetitions(("squat", 0), ("squat", 12), ("squat", 24.1)) == [1, 2, 1]


def test_a_clock_reset_ends_a_set():
    assert count_repetitions(("squat", 5), ("squat", 1)) == [1, 1]
