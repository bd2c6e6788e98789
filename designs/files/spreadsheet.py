"""Rows as CSV or .xlsx, in which users' text stays text when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable, Sequence
from io import BytesIO, StringIO
from itertools import chain
from math import isfinite
from os import PathLike
from pathlib import Path

from designs.files.atomic import replacing

SUFFIXES = (".csv", ".xlsx")

# A spreadsheet evaluates a cell that starts like this, unless an apostrophe comes first.
FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[-=+@])")

# A number with a sign starts so too, but nothing in it can run.
_SIGNED_NUMBER = re.compile(r"[-+][0-9]+(\.[0-9]+)?")

# A spreadsheet also rewrites 007, 1E5, a long barcode, 1-2 and SEPT2 as numbers or dates.
REWRITTEN = re.compile(
    r"0\d+|[\d.]+e[-+]?\d+|\d{12,}|\d+([-/:]\d+){1,2}"
    r"|(jan|feb|mar|march|apr|may|jun|jul|aug|sep|sept|oct|nov|dec)[- ]?\d{1,2}",
    re.IGNORECASE,
)

# What one sheet of a workbook can hold.
_MOST_ROWS, _LONGEST_TEXT = 2**20, 2**15 - 1
# XML has no control characters. A workbook spells them _xHHHH_, and escapes text of that form too.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# A spreadsheet shows an integer from here up with an exponent, and keeps 15 of its digits.
_LONG_INTEGER = 10**11

Rows = Iterable[Sequence[object]]


def write_rows(path: str | PathLike[str], headers: Sequence[str], rows: Rows) -> None:
    """Write a workbook if `path` ends in .xlsx, and otherwise CSV. None is an empty cell."""
    as_bytes = xlsx_bytes if Path(path).suffix.lower() == ".xlsx" else csv_bytes
    with replacing(path) as file:
        file.write(as_bytes(headers, rows))


def csv_bytes(headers: Sequence[str], rows: Rows, *, exact: bool = False) -> bytes:
    """UTF-8 CSV, with an apostrophe before text that a spreadsheet would run or rewrite.

    `exact` is for files that machines read, and guards only formulas. Floats keep every digit.
    """

    def guarded(value: object) -> object:
        if not isinstance(value, str):
            return _plain(value)
        if exact and _SIGNED_NUMBER.fullmatch(value):
            return value
        at_risk = FORMULA.match(value) or (not exact and REWRITTEN.fullmatch(value))
        return f"'{value}" if at_risk else value

    return b"".join(csv_line(map(guarded, row)) for row in chain([headers], rows))


def csv_line(cells: Iterable[object], delimiter: str = ",") -> bytes:
    line = StringIO()
    # The writer quotes the characters of its own line ending, so that must hold both.
    csv.writer(line, delimiter=delimiter, lineterminator="\r\n").writerow(cells)
    return line.getvalue()[:-2].encode() + b"\n"


def xlsx_bytes(headers: Sequence[str], rows: Rows) -> bytes:
    """A workbook of one sheet, in which text and long integers are text cells, and so exact."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    table = [list(map(_workbook_value, row)) for row in chain([headers], rows)]
    if len(table) > _MOST_ROWS:
        raise ValueError(f"a workbook holds {_MOST_ROWS:,} rows, got {len(table):,}; write .csv")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"
    for number, column in enumerate(zip(*table, strict=True), 1):
        longest = max(len(str(value)) for value in column)
        sheet.column_dimensions[get_column_letter(number)].width = min(longest, 40) + 3

    def text_cell(text: str) -> object:
        cell = WriteOnlyCell(sheet, text)
        # openpyxl takes "=A1" for a formula. The format keeps the cell text when it is edited.
        cell.data_type, cell.number_format = "s", "@"
        return cell

    for row in table:
        sheet.append([text_cell(value) if isinstance(value, str) else value for value in row])
    book.save(content := BytesIO())
    return content.getvalue()


def _workbook_value(value: object) -> object:
    value = _plain(value)
    if isinstance(value, str):
        text = _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
        if len(text) > _LONGEST_TEXT:
            raise ValueError(
                f"a cell holds {_LONGEST_TEXT:,} characters, got {len(text):,}; write .csv"
            )
        return text
    too_long = isinstance(value, int) and abs(value) >= _LONG_INTEGER
    return str(value) if too_long or (isinstance(value, float) and not isfinite(value)) else value


def _plain(value: object) -> object:
    return value.item() if hasattr(value, "item") else value
