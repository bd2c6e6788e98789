"""A table of a report, and its files for a spreadsheet and for a paper."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from designs.experiments.report import latex
from designs.simulation.folder import TABLES, Folder
from designs.simulation.intervals import Estimate


@dataclass(frozen=True)
class Interval:
    """A cell that shows `text`, and gives a CSV file its `value` and its ends."""

    text: str
    value: float | str
    low: float
    high: float

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class ReportTable:
    """The first cell of a row is its heading."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str | Estimate | Interval]]
    folded: str = ""
    """If given, the table is hidden behind these words until a reader opens it."""
    marked: Collection[tuple[int, int]] = ()
    """The (row, column) of each cell that should stand out."""
    name: str = ""
    """The name of its files. By default they are numbered."""


def write_table(folder: Folder, table: ReportTable) -> None:
    texts = [[str(cell) for cell in row] for row in table.rows]
    stem = f"{TABLES}/{table.name}"
    folder.write(f"{stem}.tex", latex.document(table.headers, texts, table.marked).encode())
    # In CSV, a column of intervals becomes three columns of numbers.
    columns: list[Sequence[object]] = []
    for place, header in enumerate(table.headers):
        cells = [row[place] for row in table.rows]
        columns.append([header, *(getattr(cell, "value", cell) for cell in cells)])
        if not all(isinstance(cell, str) for cell in cells):
            for end in ("low", "high"):
                columns.append([f"{header}, {end}", *(getattr(cell, end, None) for cell in cells)])
    headers, *rows = zip(*columns, strict=True)
    folder.write_rows(f"{stem}.csv", headers, rows)
