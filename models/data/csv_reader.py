"""Splitting a delimited text file into rows of cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import chardet

from ...core.errors import DepthactError
from .csv_writer import FORMULA_PATTERN

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
DELIMITERS = ",;\t|"
MAX_LABEL_FILE_BYTES = 32 << 20
MAX_TABLE_ROWS = 200_000  # twice the maximum number of training examples

# Appended as the last line. It becomes part of a cell only if a quote is never closed.
_END_SENTINEL = "\0end of file\0"
_FORMULA_ESCAPE_PATTERN = re.compile(f"^'(?={FORMULA_PATTERN.pattern})")


class TableRow(NamedTuple):
    """The cells of a row, and the number of its first line in the file."""

    line_number: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """The headings and data rows of the file at `path`. Every row has one cell per heading."""

    path: Path
    delimiter: str
    headings: Sequence[str]
    rows: Sequence[TableRow]

    def get_column(self, column_index: int) -> list[str]:
        return [row.cells[column_index] for row in self.rows]

    def make_error(self, row: TableRow, message: str) -> DepthactError:
        return DepthactError(f"{self.path}, line {row.line_number}: {message}")


def read_label_file(path: Path) -> bytes:
    """Return the file's bytes. A file over `MAX_LABEL_FILE_BYTES` is refused without reading it."""
    if path.stat().st_size > MAX_LABEL_FILE_BYTES:
        raise DepthactError(
            f"{path} is larger than {MAX_LABEL_FILE_BYTES >> 20} MB, the limit for a label file. "
            "Split it into several files."
        )
    return path.read_bytes()


def read_table_text(path: Path) -> str:
    data = read_label_file(path)
    encoding = chardet.detect(data, max_bytes=MAX_LABEL_FILE_BYTES, prefer_superset=True)[
        "encoding"
    ]
    if encoding is None:
        raise DepthactError(f"{path} is not a text table. Save it as CSV (UTF-8).")
    return data.decode(encoding)


def split_rows(text: str, delimiter: str) -> Iterator[TableRow]:
    """Yield the rows that are not blank, with cells stripped and formula escapes removed."""
    lines = chain(io.StringIO(text, newline=""), [_END_SENTINEL])
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line_number = 1
    for cells in reader:
        is_sentinel = cells == [_END_SENTINEL] and reader.line_num == line_number
        if "".join(cells).strip() and not is_sentinel:
            unescaped = [_FORMULA_ESCAPE_PATTERN.sub("", cell.strip()).strip() for cell in cells]
            yield TableRow(line_number, unescaped)
        line_number = reader.line_num + 1


def build_table(
    path: Path, delimiter: str, headings: Sequence[str], rows: Iterable[TableRow]
) -> Table:
    """Pad `rows` to the width of `headings`, and refuse malformed rows and oversized tables."""
    padded_rows: list[TableRow] = []
    table = Table(path, delimiter, headings, padded_rows)
    for row in rows:
        if row.cells[-1].endswith(_END_SENTINEL):
            raise table.make_error(row, "a quote is opened and never closed. Close or remove it.")
        if any(row.cells[len(headings) :]):
            raise table.make_error(
                row,
                "there are more cells than headings. Put quotes around any cell that contains "
                f"{delimiter!r}.",
            )
        if len(padded_rows) == MAX_TABLE_ROWS:
            raise DepthactError(
                f"{path} has over {MAX_TABLE_ROWS:,} rows, the limit. Split it into several files."
            )
        cells = [*row.cells, *[""] * len(headings)][: len(headings)]
        padded_rows.append(TableRow(row.line_number, cells))
    return table
