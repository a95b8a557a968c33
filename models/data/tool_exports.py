"""Converting the text exports of Audacity, ELAN, VIA and BORIS to one row per span."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from .columns import match_headings, split_heading
from .csv_reader import Table, TableRow, build_table, split_rows
from .label_records import select_tier
from .time_values import is_time_value, parse_seconds

VIA_HEADER_PATTERN = re.compile(r"^# CSV_HEADER = (?=.*temporal_segment_start)(.*)", re.MULTILINE)

_ELAN_START_PATTERN = re.compile(r"Begin Time - ")
_ELAN_FIXED_HEADING_PATTERN = re.compile(r"(Begin Time|End Time|Duration) - |File( Path)?$")
_BORIS_EVENT_TYPES = {"START", "STOP", "POINT"}
_SPAN_HEADINGS = ("path", "label", "subject", "start", "end")

_RowsByTier = Mapping[str, list[TableRow]]


def read_headerless_export(path: Path, text: str, tiers: Sequence[str]) -> Table | None:
    """Read Audacity's labels or ELAN's default tab-delimited text. Return None for other text."""
    rows = split_rows(text, "\t")
    first_cells = next(rows, TableRow(0, [])).cells
    if first_cells[1:] and all(map(is_time_value, first_cells[:2])) and not any(first_cells[3:]):
        # Audacity writes a label's frequency range on a second line that starts with a backslash.
        label_rows = (row for row in split_rows(text, "\t") if row.cells[0] != "\\")
        return build_table(path, "\t", ("start", "end", "label"), label_rows)
    if layout := _find_elan_time_columns(first_cells):
        table = build_table(path, "\t", [*first_cells, "", ""], split_rows(text, "\t"))
        return _convert_elan_rows(table, *layout, tiers)
    return None


def read_via_export(path: Path, text: str, header: str, tiers: Sequence[str]) -> Table:
    """Read VIA's temporal segments. Each attribute of the `metadata` column is a tier."""
    headings = header.strip().split(",")
    data_rows = (row for row in split_rows(text, ",") if not row.cells[0].startswith("#"))
    table = build_table(path, ",", headings, data_rows)
    rows_by_tier = defaultdict(list)
    for row in table.rows:
        cells = dict(zip(headings, row.cells, strict=True))
        try:
            (file_name,) = json.loads(cells["file_list"])
            attributes = dict(json.loads(cells["metadata"]))
        except (ValueError, TypeError):
            raise table.make_error(
                row, "file_list must name one file and metadata must be JSON. Export it again."
            ) from None
        times = cells["temporal_segment_start"], cells["temporal_segment_end"]
        for tier, label in attributes.items():
            span_cells = [str(file_name), str(label), "", *times]
            rows_by_tier[tier].append(TableRow(row.line_number, span_cells))
    return _build_tier_table(table, rows_by_tier, tiers)


def convert_headed_export(table: Table, tiers: Sequence[str]) -> Table:
    """Convert ELAN's export with a column per tier, and BORIS's. Other tables are unchanged."""
    if any(map(_ELAN_START_PATTERN.match, table.headings)):
        return _convert_elan_columns(table, tiers)
    headings = [split_heading(heading) for heading in table.headings]
    if ("time", "offset", "s") in headings:
        _check_boris_offset(table, headings.index(("time", "offset", "s")))
    if table.rows and ("time",) in headings:
        for column_index in range(len(headings)):
            if {cell.upper() for cell in table.get_column(column_index)} <= _BORIS_EVENT_TYPES:
                return _pair_boris_events(table, headings.index(("time",)), column_index)
    return table


def _find_elan_time_columns(cells: Sequence[str]) -> tuple[int, int, int] | None:
    """Return the indices of the start, end and label in a row of ELAN's headerless export.

    A row holds the tier, optionally the participant, then the start, the end and optionally the
    duration, each in the same one to three formats, and then the label.
    """
    if len(cells) < 4 or Path(cells[0]).suffix:
        return None
    start_index = 1 if re.fullmatch(r"[\d:]+\.\d+", cells[1]) else 2
    time_cells = list(takewhile(is_time_value, cells[start_index:-1]))
    # Integers alone could be milliseconds or seconds. Beside another format they are milliseconds.
    if len(time_cells) < 2 or time_cells[0].isdigit():
        return None
    times_ms = [round(1000 * parse_seconds(c, "ms" if c.isdigit() else "s")) for c in time_cells]
    format_count = len(list(takewhile(times_ms[0].__eq__, times_ms)))
    if len(times_ms) < 2 * format_count:
        return None
    duration_ms = times_ms[format_count] - times_ms[0]
    has_duration = times_ms[2 * format_count : 3 * format_count] == [duration_ms] * format_count
    label_index = start_index + format_count * (3 if has_duration else 2)
    return start_index, start_index + format_count, label_index


def _convert_elan_rows(
    table: Table, start_index: int, end_index: int, label_index: int, tiers: Sequence[str]
) -> Table:
    rows_by_tier = defaultdict(list)
    for line_number, cells in table.rows:
        if label := cells[label_index]:
            subject = cells[1] if start_index == 2 else ""
            file_name = cells[label_index + 1] or table.path.name
            span_cells = [file_name, label, subject, cells[start_index], cells[end_index]]
            rows_by_tier[cells[0]].append(TableRow(line_number, span_cells))
    return _build_tier_table(table, rows_by_tier, tiers)


def _build_tier_table(table: Table, rows_by_tier: _RowsByTier, tiers: Sequence[str]) -> Table:
    labels_by_tier = {tier: [row.cells[1] for row in rows] for tier, rows in rows_by_tier.items()}
    rows = rows_by_tier[select_tier(table.path, labels_by_tier, tiers)]
    return replace(table, headings=_SPAN_HEADINGS, rows=rows)


def _convert_elan_columns(table: Table, tiers: Sequence[str]) -> Table:
    """Keep the rows of one tier. Every column that is not a time or a file name is a tier."""
    tier_indices = {
        heading: index
        for index, heading in enumerate(table.headings)
        if not _ELAN_FIXED_HEADING_PATTERN.match(heading) and any(table.get_column(index))
    }
    labels_by_tier = {
        tier: list(filter(None, table.get_column(index))) for tier, index in tier_indices.items()
    }
    label_index = tier_indices[select_tier(table.path, labels_by_tier, tiers)]
    headings = [
        "label" if index == label_index else "" if heading in tier_indices else heading
        for index, heading in enumerate(table.headings)
    ]
    return replace(table, headings=headings, rows=[r for r in table.rows if r.cells[label_index]])


def _check_boris_offset(table: Table, offset_index: int) -> None:
    for row in table.rows:
        if re.search("[1-9]", row.cells[offset_index]):
            raise table.make_error(
                row,
                f"the time offset is {row.cells[offset_index]} s, so the times do not count from "
                "the recording's first frame. Set the observation's offset to 0 and export again.",
            )


def _pair_boris_events(table: Table, time_index: int, type_index: int) -> Table:
    """Join each START row to the next STOP row with the same file, subject and behaviour."""
    mapping = match_headings(table.headings)
    key_indices = [i for i in (mapping.path, mapping.subject, mapping.label) if i is not None]
    open_rows: dict[tuple[str, ...], TableRow] = {}
    span_rows = []
    for row in table.rows:
        key = tuple(row.cells[index] for index in key_indices)
        event_type = row.cells[type_index].upper()
        if not row.cells[time_index]:
            raise table.make_error(row, "the time is empty. Fill it in, or remove the event.")
        if event_type == "START" and key not in open_rows:
            open_rows[key] = row
        elif event_type == "STOP" and key in open_rows:
            start_row = open_rows.pop(key)
            times = start_row.cells[time_index], row.cells[time_index]
            span_rows.append(TableRow(start_row.line_number, [*key, *times]))
        else:
            raise table.make_error(
                row,
                f"this {event_type} event is not part of a START and STOP pair. Code each action "
                "as a state event, or remove the row.",
            )
    for row in open_rows.values():
        raise table.make_error(row, "this START event has no STOP event. Add one, or remove it.")
    headings = [*(table.headings[index] for index in key_indices), "start", "end"]
    return replace(table, headings=headings, rows=sorted(span_rows))
