"""CSV in which users' text stays text when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable, Sequence
from io import StringIO
from itertools import chain
from os import PathLike

from designs.files.atomic import replacing

# A spreadsheet evaluates a cell that starts like this, unless an apostrophe comes first.
FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[-=+@])")

# It also rewrites names such as 007, 1E5, a long barcode, 1-2 and SEPT2 as numbers or dates.
REWRITTEN = re.compile(
    r"0\d+|[\d.]+e[-+]?\d+|\d{12,}|\d+([-/:]\d+){1,2}"
    r"|(jan|feb|mar|march|apr|may|jun|jul|aug|sep|sept|oct|nov|dec)[- ]?\d{1,2}",
    re.IGNORECASE,
)


def csv_bytes(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """UTF-8 CSV. Floats keep every digit, and None is an empty cell."""
    return b"".join(csv_line(map(_cell, row)) for row in chain([headers], rows))


def write_csv(
    path: str | PathLike[str], headers: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    with replacing(path) as file:
        file.write(csv_bytes(headers, rows))


def csv_line(cells: Iterable[object], delimiter: str = ",") -> bytes:
    line = StringIO()
    # The writer quotes the characters of its own line ending, so that must hold both.
    csv.writer(line, delimiter=delimiter, lineterminator="\r\n").writerow(cells)
    return line.getvalue()[:-2].encode() + b"\n"


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if FORMULA.match(value) or REWRITTEN.fullmatch(value) else value
    return value.item() if hasattr(value, "item") else value
