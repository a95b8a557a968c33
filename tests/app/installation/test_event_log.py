import errno
import json

import pytest

from depthact.app.installation.event_log import EventLog
from depthact.core.errors import DepthactError
from tests.app.analysis_builders import make_analysis, make_event


def read_records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_log_records_a_visit_and_a_fault(tmp_path):
    with EventLog(tmp_path / "logs/events.jsonl", max_megabytes=1, backup_count=1) as log:
        log.add_analysis(make_analysis(0, {4: None}, outside_ids=[5]))
        log.add_analysis(make_analysis(67, {4: None}, [make_event("wave", 4)]))
        for message in ("Unplugged.", "Unplugged.", None, None):
            log.set_fault(message)
    records = read_records(log.path)
    expected_types = ["started", "entered", "event", "fault", "left", "recovered", "stopped"]
    assert [record["type"] for record in records] == expected_types
    assert (records[2]["label"], records[2]["person_id"]) == ("wave", 4)


def test_rotation_keeps_the_newest_records_within_the_size_limit(tmp_path):
    with EventLog(tmp_path / "log", max_megabytes=0.001, backup_count=2) as log:
        for index in range(100):
            log.set_fault(str(index))
    paths = sorted(tmp_path.iterdir(), reverse=True)
    assert [path.name for path in paths] == ["log.2", "log.1", "log"]
    assert all(path.stat().st_size <= 1000 for path in paths)
    indices = [int(record.get("message", 100)) for path in paths for record in read_records(path)]
    assert indices == list(range(indices[0], 101))


def test_record_that_a_power_failure_truncated_does_not_damage_the_next(tmp_path):
    (tmp_path / "log").write_text('{"time": "20')
    EventLog(tmp_path / "log", max_megabytes=1, backup_count=1).close()
    assert json.loads((tmp_path / "log").read_text().splitlines()[1])["type"] == "started"


@pytest.mark.parametrize("name", ["notes", "notes.2"])
def test_other_files_are_neither_appended_to_nor_rotated(tmp_path, name):
    (tmp_path / name).write_text("My notes")
    with pytest.raises(DepthactError, match="not an event log"):
        EventLog(tmp_path / "notes", max_megabytes=1, backup_count=2)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["My notes"]


def test_full_disk_is_reported_and_logging_resumes(tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with EventLog(tmp_path / "log", max_megabytes=1, backup_count=1) as log:
        with monkeypatch.context() as patch:
            patch.setattr("logging.FileHandler.flush", raise_disk_full)
            log.set_fault("Unplugged.")
        assert "No space left" in log.error_message
        log.set_fault(None)
        assert log.error_message is None
