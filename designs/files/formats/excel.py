"""The cells of Excel's .xlsx workbooks."""

import warnings
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from designs.files.checks import require_unpackable
from designs.files.contents import InputFile, parsed_as
from designs.files.tables.sheet import Sheet, tidy
from expanders._support.memory import require_memory

_KIND = "an .xlsx workbook"
_MAX_ROWS, _MAX_COLUMNS = 2**20, 2**14


def is_workbook(source: InputFile) -> bool:
    """Instruments give the name .xls to text and to any workbook, so the content tells."""
    with source.path.open("rb") as file:
        start = file.read(4)
    if start == b"\xd0\xcf\x11\xe0":
        raise ValueError("is an Excel 97 workbook or has a password; save it as .xlsx or .csv")
    return start == b"PK\3\4"


def read_sheets(source: InputFile) -> dict[str, Sheet]:
    """The sheets that are neither empty nor hidden, and a hidden one that the user chose."""
    from openpyxl import load_workbook

    # openpyxl warns of styles and other parts that it drops, none of which are values.
    with source.path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        with parsed_as(_KIND):
            archive = ZipFile(file)
        require_unpackable(archive, source.path.stat().st_size)
        with parsed_as(_KIND):
            # openpyxl gives either the formulas or their stored values, so it reads twice.
            values, formulas = (
                load_workbook(file, read_only=True, data_only=only) for only in (True, False)
            )
            sheets = {
                sheet.title: list(tidy(_cells(sheet)))
                for sheet in values.worksheets
                if sheet.sheet_state == "visible" or sheet.title == source.part
            }
            # A sheet of such formulas looks empty, so they are sought before a sheet is chosen.
            unstored = (
                f"cell {cell} of the sheet {name!r}"
                for name in sheets
                if source.part == name or source.part not in sheets
                for cell in _unstored_formulas(values[name], formulas[name])
            )
            place = next(unstored, None)
    if place:
        raise ValueError(
            f"{place} has a formula whose value was never stored; "
            "open the workbook in a spreadsheet program and save it again"
        )
    if not any(sheets.values()):
        raise ValueError("is empty")
    # Unlike a line of text, a row of a workbook cannot be cut short.
    return {
        name: Sheet([line._replace(width=_MAX_COLUMNS) for line in lines])
        for name, lines in sheets.items()
        if lines
    }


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


def _unstored_formulas(values: Any, formulas: Any) -> Iterator[str]:
    formulas.reset_dimensions()
    for stored, written in zip(values.iter_rows(), formulas.iter_rows(), strict=True):
        for value, formula in zip(stored, written, strict=True):
            # A formula that gave the empty string has no value either, but its type is "str".
            if formula.data_type == "f" and value.value is None and value.data_type != "str":
                yield formula.coordinate
