"""Excel's .xlsx, read by the rules of text tables."""

import warnings
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from designs.files import table
from designs.files.cells import Row, is_value, tidy
from designs.files.checks import require_unpackable
from designs.files.contents import Contents, Source, parsed_as
from expanders._support.memory import require_memory

_KIND = "an .xlsx workbook"
_MAX_ROWS = 2**20


def read(source: Source) -> Contents:
    from openpyxl import load_workbook

    # openpyxl warns of styles and other parts that it drops, none of which are values.
    with source.path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        with parsed_as(_KIND):
            archive = ZipFile(file)
        require_unpackable(archive, source.path.stat().st_size)
        with parsed_as(_KIND):
            book = load_workbook(file, read_only=True, data_only=True)
            sheets = {
                sheet.title: list(tidy(_cells(sheet)))
                for sheet in book.worksheets
                if sheet.sheet_state == "visible" or sheet.title == source.part
            }
    shapes = {name: _shape(rows) for name, rows in sheets.items()}
    filled = {name: shape for name, shape in shapes.items() if shape[0]}
    return table.parse(sheets[source.choose(filled, "sheets of numbers", by_shape=False)], source)


def _cells(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # The declared size is often wrong.
    count = 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if line > _MAX_ROWS:
            raise ValueError(f"a sheet has at most {_MAX_ROWS:,} rows")
        count += len(values)
        if line % 1024 == 0:
            require_memory(16 * count, "its cells")
        yield line, ["" if value is None else str(value) for value in values]


def _shape(rows: list[Row]) -> tuple[int, int]:
    widths = [len(row.cells) for row in rows if any(map(is_value, row.cells))]
    return len(widths), max(widths, default=0)
