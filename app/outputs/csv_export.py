"""Events, repetitions and confidences as CSV."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, fields
from pathlib import Path

from ...core.analysis import Analysis
from ...core.events import Event
from ...models.data.csv_writer import write_csv

_DECIMAL_DIGITS = 4
_REPETITION_HEADER = (
    *("set_number", "person_id", "label", "set_size"),
    *("repetition_count", "start", "end", "duration"),
)


def serialise_event(event: Event) -> dict[str, str | float]:
    """Return the fields of a JSON line, which are also the columns of the events table."""
    return asdict(event) | {"confidence": round(event.confidence, _DECIMAL_DIGITS)}


def write_events(path: Path, events: Iterable[Event]) -> None:
    rows = (list(serialise_event(event).values()) for event in events)
    write_csv(path, [field.name for field in fields(Event)], rows)


def write_repetitions(path: Path, events: Iterable[Event]) -> None:
    """Write a row for each repetition of an action, grouped by set. Poses are omitted."""
    rows = (
        [
            *(set_number, event.person_id, event.label, len(repetitions), event.repetition_count),
            *(event.start, event.end, round(event.end - event.start, _DECIMAL_DIGITS)),
        ]
        for set_number, repetitions in enumerate(_group_into_sets(events), 1)
        for event in repetitions
    )
    write_csv(path, _REPETITION_HEADER, rows)


def write_confidences(
    path: Path,
    labels: Sequence[str],
    analyses: Iterable[Analysis],
    *,
    get_destination: Callable[[], Path] | None = None,
) -> None:
    """Stream a row for each analysis to disk. See `write_atomically` for `get_destination`."""
    rows = (
        [
            analysis.time_ms / 1000,
            int(analysis.present),
            round(analysis.energy, _DECIMAL_DIGITS),
            *(round(value, _DECIMAL_DIGITS) for value in analysis.confidences.tolist()),
        ]
        for analysis in analyses
    )
    header = ["seconds", "present", "energy", *labels]
    write_csv(path, header, rows, get_destination=get_destination)


def _group_into_sets(events: Iterable[Event]) -> list[list[Event]]:
    """Return the runs of consecutive `repetition_count` of each person and action."""
    sets: list[list[Event]] = []
    open_sets: dict[tuple[int, str], list[Event]] = {}
    for event in events:
        if event.event_type != "action":
            continue
        key = event.person_id, event.label
        if key in open_sets and event.repetition_count == open_sets[key][-1].repetition_count + 1:
            open_sets[key].append(event)
        else:
            open_sets[key] = [event]
            sets.append(open_sets[key])
    return sets
