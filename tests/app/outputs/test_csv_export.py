import csv
from dataclasses import replace

import numpy as np

from depthact.app.outputs.csv_export import write_confidences, write_events, write_repetitions
from depthact.core.analysis import Analysis
from depthact.core.events import Event


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_new_event_columns_follow_the_released_ones(tmp_path):
    write_events(tmp_path / "e.csv", [Event("t-pose", 0.123456, 1.0, 2.0, 2.5, 3, "pose", 2)])
    assert (tmp_path / "e.csv").read_text("utf-8-sig").splitlines() == [
        "label,confidence,start,end,emitted,person_id,event_type,repetition_count",
        "t-pose,0.1235,1.0,2.0,2.5,3,pose,2",
    ]


def test_repetitions_are_grouped_by_person_and_set(tmp_path):
    events = [
        Event("squat", 1, 0.0, 1.1, 2, 1, "action", 1),
        Event("squat", 1, 0.5, 2.0, 2, 2, "action", 1),
        Event("squat", 1, 1.1, 2.3, 3, 1, "action", 2),
        Event("t-pose", 1, 4.0, 5.0, 5, 1, "pose", 1),
        Event("squat", 1, 6.0, 8.0, 8, 1, "action", 1),
    ]
    write_repetitions(tmp_path / "r.csv", events)
    assert (tmp_path / "r.csv").read_text("utf-8-sig").splitlines() == [
        "set_number,person_id,label,set_size,repetition_count,start,end,duration",
        "1,1,squat,2,1,0.0,1.1,1.1",
        "1,1,squat,2,2,1.1,2.3,1.2",
        "2,2,squat,1,1,0.5,2.0,1.5",
        "3,1,squat,1,1,6.0,8.0,2.0",
    ]


def test_confidences_are_streamed_to_disk(tmp_path):
    first = Analysis(0, True, 0.5, np.float32([0.25]), None, (), None)

    def generate_analyses():
        yield from (replace(first, time_ms=time_ms) for time_ms in range(5000))
        assert next(tmp_path.iterdir()).stat().st_size > 50_000

    write_confidences(tmp_path / "c.csv", ["a"], generate_analyses())
    expected = {"seconds": "4.999", "present": "1", "energy": "0.5", "a": "0.25"}
    assert read_table(tmp_path / "c.csv")[-1] == expected


def test_labels_are_escaped(tmp_path):
    write_events(tmp_path / "e.csv", [Event(name, 1, 0, 1, 2) for name in ("=1+1", '挥, "手"')])
    assert [row["label"] for row in read_table(tmp_path / "e.csv")] == ["'=1+1", '挥, "手"']
