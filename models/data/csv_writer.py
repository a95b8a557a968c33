"""Writing tables that are safe to open in a spreadsheet."""

import codecs
import csv
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from numbers import Real
from pathlib import Path

from ...devices.atomic import write_atomically

# The start of a formula, in ASCII or full-width characters. Leading apostrophes match too, so that
# the reader can always remove exactly one.
FORMULA_PATTERN = re.compile(r"'*([\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def write_csv(
    path: Path,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    get_destination: Callable[[], Path] | None = None,
) -> None:
    """Write the file atomically. Pass numeric cells as numbers, so that they are not escaped.

    Text that a spreadsheet would evaluate as a formula is prefixed with an apostrophe.
    """
    with write_atomically(Path(path), get_destination=get_destination) as file:
        # Without the byte order mark, Excel decodes the file with the system code page.
        text = codecs.getwriter("utf-8-sig")(file, "replace")
        csv.writer(text).writerows(map(_escape_formula, row) for row in chain([header], rows))


def _escape_formula(cell: object) -> object:
    if cell is None or isinstance(cell, Real):
        return cell
    text = str(cell)
    return f"'{text}" if FORMULA_PATTERN.match(text) else text
