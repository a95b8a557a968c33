"""A rotating log of events, visits and faults, as JSON lines. It holds no images or positions."""

import json
import logging
import sys
import threading
from contextlib import suppress
from datetime import datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Self

from ...core.analysis import Analysis
from ...core.errors import DepthactError
from ...devices.atomic import UnwritablePathError
from ..outputs.csv_export import serialise_event
from .config import Config

_RECORD_PREFIX = b'{"time": "'


class _LogFileHandler(RotatingFileHandler):
    error_message: str | None = None

    def handleError(self, record: logging.LogRecord) -> None:
        reason = getattr(sys.exception(), "strerror", None)
        self.error_message = str(UnwritablePathError(Path(self.baseFilename), reason))


class EventLog:
    """Appends to `path`, and renames it to `path.1` at `max_megabytes`. It is thread-safe.

    It keeps `backup_count` older files. The constructor raises `DepthactError` if `path` is
    unwritable or is another kind of file. A later write error only sets `error_message`.
    """

    def __init__(self, path: Path, *, max_megabytes: float, backup_count: int) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._person_ids: set[int] = set()
        self._fault: str | None = None
        self._is_closed = False
        try:
            for suffix in ("", *(f".{number}" for number in range(1, backup_count + 1))):
                _check_is_event_log(Path(f"{path}{suffix}"))
            path.parent.mkdir(parents=True, exist_ok=True)
            _terminate_last_line(path)
            max_bytes = round(max_megabytes * 1e6)
            self._handler = _LogFileHandler(path, "a", max_bytes, backup_count, encoding="utf-8")
        except OSError as error:
            raise UnwritablePathError(path, error.strerror) from error
        self._write_record("started")

    @property
    def error_message(self) -> str | None:
        """The reason why the last record was not written, or None."""
        return self._handler.error_message

    def add_analysis(self, analysis: Analysis) -> None:
        """Log the events, and the people who entered or left the zone."""
        with self._lock:
            person_ids = {person.person_id for person in analysis.people if person.is_in_zone}
            for person_id in sorted(person_ids - self._person_ids):
                self._write_record("entered", person_id=person_id)
            for event in analysis.events:
                self._write_record("event", **serialise_event(event))
            self._log_departures(person_ids)

    def set_fault(self, message: str | None) -> None:
        """Log a change of the reason why recognition is not running. None means that it runs."""
        with self._lock:
            if message == self._fault:
                return
            self._fault = message
            if message is None:
                self._write_record("recovered")
            else:
                self._write_record("fault", message=message)
                self._log_departures(set())

    def close(self) -> None:
        with self._lock:
            self._log_departures(set())
            self._write_record("stopped")
            self._is_closed = True
            with suppress(OSError):  # `error_message` already reports a full disk
                self._handler.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _log_departures(self, remaining_ids: set[int]) -> None:
        for person_id in sorted(self._person_ids - remaining_ids):
            self._write_record("left", person_id=person_id)
        self._person_ids = remaining_ids

    def _write_record(self, record_type: str, **fields: object) -> None:
        if not self._is_closed:
            timestamp = datetime.now().astimezone().isoformat(timespec="milliseconds")
            line = json.dumps({"time": timestamp, "type": record_type, **fields})
            self._handler.error_message = None
            self._handler.handle(logging.makeLogRecord({"msg": line}))


def open_event_log(config: Config) -> EventLog:
    """Open the log that `config.log` names."""
    assert config.log is not None
    return EventLog(
        Path(config.log), max_megabytes=config.log_megabytes, backup_count=config.log_backups
    )


def _check_is_event_log(path: Path) -> None:
    """Raise if `path` exists and is not a log, because rotation would eventually delete it."""
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            # A power failure can leave a truncated record, or zeros in place of it.
            if _RECORD_PREFIX.startswith(file.read(len(_RECORD_PREFIX)).rstrip(b"\0\n")):
                return
    raise DepthactError(f"{path} exists and is not an event log. Choose another name for the log.")


def _terminate_last_line(path: Path) -> None:
    """Add the newline that a power failure left out, so that the next record is readable."""
    with path.open("a+b") as file:
        if file.tell():
            file.seek(-1, 2)
            if file.read(1) != b"\n":
                file.write(b"\n")
