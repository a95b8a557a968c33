import csv

import numpy as np
import pytest

from depthact.models.data.csv_writer import write_csv


def write_and_read_csv(directory, header, rows):
    write_csv(directory / "table.csv", header, rows)
    with (directory / "table.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@a", "\ta", "\ra", "  =a", "'=a", "\uff1da"])
def test_formula_text_is_escaped(tmp_path, text):
    assert write_and_read_csv(tmp_path, [text], [[text]]) == [[f"'{text}"]] * 2


def test_numbers_and_plain_text_are_unchanged(tmp_path):
    rows = [[-1.5, np.float32(-2), np.int64(-3), None, 'saluer, "é"\nà deux']]
    assert write_and_read_csv(tmp_path, "abcde", iter(rows))[1] == [
        "-1.5",
        "-2.0",
        "-3",
        "",
        rows[0][4],
    ]
