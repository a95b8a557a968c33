"""Reading labelled spans from a table: a manifest, or an annotation tool's text export."""

import os
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ...core.errors import DepthactError
from ...devices.files.base import translate_read_errors
from .columns import ColumnMapping, ColumnMappingError, check_mapping, get_time_unit, match_headings
from .csv_reader import DELIMITERS, Table, TableRow, build_table, read_table_text, split_rows
from .label_records import LabelFileOptions, LabelRecord
from .labels import NameCanonicalizer, normalize_label, sanitize_name
from .time_values import find_decimal_marks, is_time_value, parse_seconds
from .tool_exports import (
    VIA_HEADER_PATTERN,
    convert_headed_export,
    read_headerless_export,
    read_via_export,
)

_MAX_TITLE_ROWS = 50
_MISSING_TIMES = {"-", "na", "n/a", "#n/a", "nan", "null", "none"}
# Case matters, and "NA" is absent, because "Nan", "Na" and "NA" are names or initials.
_MISSING_SUBJECTS = {
    "-", "n/a", "N/A", "#N/A", "nan", "NaN", "null", "NULL", "none", "None", "No focal subject"
}  # fmt: skip


def read_label_table(path: Path, options: LabelFileOptions | None = None) -> list[LabelRecord]:
    """Return a record per span. Labels and subjects keep the spelling of their first rows.

    If the table has no path column, `path_text` is the table's own file name.
    """
    options = options or LabelFileOptions()
    with translate_read_errors(path):
        table = _read_table(path, options)
    mapping = options.columns or match_headings(table.headings)
    if options.columns is None:
        check_mapping(table, mapping)
    if mapping.label is None or max(mapping.get_indices()) >= len(table.headings):
        raise ColumnMappingError(table, ColumnMapping(), "does not have the columns chosen")
    if mapping.path is None and mapping.start is None:
        raise ColumnMappingError(table, mapping, "has no recognised path column")
    if not table.rows:
        raise DepthactError(f"{path} has headings and no rows. Add a row for each clip.")
    parser = _RowParser(table, mapping)
    return [parser.parse_row(row) for row in table.rows]


def list_manifest_labels(path: Path) -> set[str]:
    """Return the label cells of a table with path and label columns, even if it has invalid rows.

    The result is empty for any other file.
    """
    with suppress(DepthactError), translate_read_errors(path):
        if found := _find_header(text := read_table_text(path)):
            delimiter, header = found
            mapping = match_headings(header.cells)
            if mapping.path is not None and mapping.label is not None:
                return {
                    normalize_label(sanitize_name(row.cells[mapping.label]))
                    for row in split_rows(text, delimiter)
                    if row.line_number > header.line_number and len(row.cells) > mapping.label
                }
    return set()


class _RowParser:
    """Converts the rows of `table` to records."""

    def __init__(self, table: Table, mapping: ColumnMapping) -> None:
        self._table, self._mapping = table, mapping
        self._labels, self._subjects = NameCanonicalizer(), NameCanonicalizer()
        self._units = {
            field: mapping.time_unit or get_time_unit(table.headings[index])
            for field in ("start", "end", "duration")
            if (index := getattr(mapping, field)) is not None
        }
        self._decimal_marks = find_decimal_marks(
            self._get_cell(row, field) for row in table.rows for field in self._units
        )

    def parse_row(self, row: TableRow) -> LabelRecord:
        table = self._table
        path_text = table.path.name if self._mapping.path is None else self._get_cell(row, "path")
        label = sanitize_name(self._get_cell(row, "label"))
        for field, value in (("path", sanitize_name(path_text)), ("label", label)):
            if not value:
                raise table.make_error(row, f"the {field} is empty. Fill it in, or remove the row.")
        subject = sanitize_name(self._get_cell(row, "subject"))
        # A spreadsheet or data frame writes the subject 1 as 1.0.
        subject = "" if subject in _MISSING_SUBJECTS else re.sub(r"^(\d+)[.,]0+$", r"\1", subject)
        return LabelRecord(
            table.path,
            f"line {row.line_number}",
            path_text,
            self._labels(normalize_label(label)),
            self._subjects(subject),
            *self._parse_span(row),
            note=sanitize_name(self._get_cell(row, "note")),
        )

    def _parse_span(self, row: TableRow) -> tuple[float | None, float | None]:
        # Without a start column, a duration describes the whole clip and is not a span.
        has_start = self._mapping.start is not None
        end_field = "duration" if has_start and not self._get_cell(row, "end") else "end"
        cells = (self._get_cell(row, field).lower() for field in ("start", end_field))
        if all(not cell or cell in _MISSING_TIMES for cell in cells):
            return None, None
        start, end = self._parse_time(row, "start"), self._parse_time(row, end_field)
        if end is not None and end_field == "duration":
            end = round((start or 0) + end, 9)  # removes the rounding error of the sum
        if end is not None and end <= (start or 0):
            raise self._table.make_error(
                row, f"the end, {end:g} s, is not after the start, {start or 0:g} s. Correct one."
            )
        return start, end

    def _parse_time(self, row: TableRow, field: str) -> float | None:
        if not (cell := self._get_cell(row, field)):
            return None
        unit = self._units[field]
        default_marks = "" if unit == "ms" else ".," if self._table.delimiter == ";" else "."
        try:
            return parse_seconds(cell, unit, self._decimal_marks or default_marks)
        except ValueError as error:
            raise self._table.make_error(row, f"the {field} {error}") from None

    def _get_cell(self, row: TableRow, field: str) -> str:
        column_index = getattr(self._mapping, field)
        return "" if column_index is None else row.cells[column_index]


def _read_table(path: Path, options: LabelFileOptions) -> Table:
    text = read_table_text(path)
    if via_header := VIA_HEADER_PATTERN.search(text):
        return read_via_export(path, text, via_header[1], options.tiers)
    if found := _find_header(text):
        delimiter, header = found
    elif table := read_headerless_export(path, text, options.tiers):
        return table
    else:
        delimiter, header = _infer_header(path, text)
    mapping = match_headings(header.cells)
    data_rows = (
        row
        for row in split_rows(text, delimiter)
        if row.line_number > header.line_number
        and row.cells != header.cells
        and not _is_comment(path, row.cells, mapping)
    )
    table = build_table(path, delimiter, header.cells, data_rows)
    return convert_headed_export(table, options.tiers)


def _find_header(text: str) -> tuple[str, TableRow] | None:
    """Return the delimiter and the row that name the most fields, if they name at least two."""
    candidates = [
        (len(match_headings(row.cells).get_indices()), -row.line_number, delimiter, row)
        for delimiter in DELIMITERS
        for row in islice(split_rows(text, delimiter), _MAX_TITLE_ROWS)
    ]
    field_count, _, delimiter, row = max(candidates, default=(0, 0, "", TableRow(0, [])))
    return (delimiter, row) if field_count >= 2 else None


def _infer_header(path: Path, text: str) -> tuple[str, TableRow]:
    """Return the delimiter and header of a table whose headings are not recognised.

    The header is the first row of the most common width. If that row holds data, the columns are
    numbered instead, so that no row is lost when the user maps them.
    """
    rows_by_delimiter = {
        delimiter: list(islice(split_rows(text, delimiter), _MAX_TITLE_ROWS))
        for delimiter in DELIMITERS
    }
    layouts = Counter(
        (len(row.cells), delimiter)
        for delimiter, rows in rows_by_delimiter.items()
        for row in rows
        if len(row.cells) > 1
    )
    if not layouts:
        raise DepthactError(
            f"{path} has no row of headings. Start it with one that names the columns path and "
            "label, and optionally subject, start and end."
        )
    width, delimiter = max(layouts, key=lambda layout: (layouts[layout], layout[0]))
    line_number, cells = next(r for r in rows_by_delimiter[delimiter] if len(r.cells) == width)
    if any(is_time_value(cell) or re.search(r"\w\.\w{3}$|\w/\w", cell) for cell in cells):
        return delimiter, TableRow(line_number - 1, [f"column {i + 1}" for i in range(width)])
    return delimiter, TableRow(line_number, cells)


def _is_comment(path: Path, cells: list[str], mapping: ColumnMapping) -> bool:
    """Return whether a row is a comment. A label or subject such as "# 1" does not make it one."""
    if not cells[0].startswith("#"):
        return False
    if not any(cells[1:]) or 0 in (mapping.start, mapping.end):
        return True
    is_path = os.path.exists(path.parent / cells[0])  # noqa: PTH110 - False for an invalid name
    return mapping.path == 0 and cells[0].startswith("# ") and not is_path
