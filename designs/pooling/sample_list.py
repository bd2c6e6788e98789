"""Read a lab's list of samples: their names, and their plates and wells if it gives them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import NamedTuple

from designs.files.contents import opened
from designs.files.tables.cells import unguarded
from designs.files.tables.headings import NAMING, well_name
from designs.files.tables.sheet import Line, Sheet
from designs.files.tables.sources import read_sheet
from designs.files.tables.table import Table
from designs.files.tables.wells import WITH_WELLS, unfolded_grid, well_columns
from designs.offers import offer

_HEADER_ADVICE = "add a header such as sample,plate,well, and put quotes around names with commas"


class Position(NamedTuple):
    plate: str
    well: str


@dataclass(frozen=True)
class SampleList:
    names: list[str]
    positions: list[Position] | None
    """Where each sample stands, if the list gives wells."""
    notes: list[str]


def read_sample_list(
    path: str | PathLike[str], names: str | None = None, encoding: str | None = None
) -> SampleList:
    """The samples in a text file or workbook. `names` chooses the column of names."""
    with opened(path, encoding=encoding) as source:
        sheet = read_sheet(source, split_at_spaces=False)
        table = _table(unfolded_grid(sheet, "sample") or sheet, names)
        found = _samples(table, *_columns(table, names))
    return replace(found, notes=[f"{path}: {note}" for note in found.notes])


def _table(sheet: Sheet, heading: str | None) -> Table:
    # Unlike a comment, "#A7" and "# 12" may be samples.
    lines = [line for line in sheet.lines if not re.match(r"# \D", line.cells[0])]
    if not lines:
        raise ValueError("lists no sample")
    expected = WITH_WELLS._replace(headings=[heading] if heading else [])
    if not any(line.cells[1:] for line in lines):  # A name above numbers may well be a sample.
        expected = expected._replace(is_value=lambda cell: False)
    table = Table.of(sheet._replace(lines=lines), expected)
    if not table.top and len(lines) == 1:
        return replace(table, lines=[Line(lines[0].number, [c], 1) for c in lines[0].cells])
    if table.top and (wide := [x.number for x in table.lines if len(x.cells) > table.top.width]):
        raise ValueError(f"line {wide[0]} has more cells than the header; {_HEADER_ADVICE}")
    if well_columns(table):
        table = replace(table, lines=Sheet(table.lines).without_footer(expected.is_data).lines)
    return table.without_totals()


def _columns(table: Table, heading: str | None) -> tuple[int, int | None, int | None]:
    """The columns of names, plates and wells."""
    every, plates = range(table.width), table.headed("plate")
    wells = well_columns(table) or table.headed("tube")
    if heading is not None or table.width == 1:
        naming = [table.find(heading or "1", "names")]
    elif table.top:
        unknown = [j for j in every if table.heading(j) and table.kind(j) not in NAMING]
        tubes = [j for j in table.headed("tube") if j not in wells]
        naming = table.headed("sample") or table.headed("name") or unknown or tubes or wells
    else:  # Names such as P1 look like wells too, and stand before them.
        wells, others = wells[-1:], [j for j in every if j not in wells[-1:]]
        naming = [j for j in others if len(set(table.column(j))) == len(table.lines)] or others
        plates = [j for j in others if j not in naming]
        if not wells or naming[1:] or plates[1:]:
            raise ValueError(f"does not say what its {table.width} columns hold; {_HEADER_ADVICE}")
    if len(naming) != 1:
        options = " or ".join(offer(names=table.key(j)) for j in naming[:4]) or offer(names=...)
        raise ValueError(f"does not say which column names the samples; give {options}")
    wells = [j for j in wells if table.width > 1 and (j not in naming or table.kind(j) == "well")]
    return naming[0], next(iter(plates), None), next(iter(wells), None)


def _samples(table: Table, name: int, plate: int | None, well: int | None) -> SampleList:
    # A list of a whole plate has lines for its empty wells.
    others = [j for j in range(table.width) if j == name or j not in (plate, well)]
    lines, notes = [x for x in table.lines if any(map(x.cell, others))], list(table.notes)
    if empty := len(table.lines) - len(lines):
        notes.append(f"wells without a sample were left out: {empty:,}")
    if not lines:
        raise ValueError("lists no sample")
    names, plates, wells = (
        ["" if j is None else unguarded(x.cell(j)) for x in lines] for j in (name, plate, well)
    )
    positions = list(map(Position, plates, wells))
    if name == well and plate is not None:
        names = [" ".join(position) for position in positions]
    _require_distinct(lines, names, "name")
    if well is None and plate is not None:
        raise ValueError("gives plates but no wells; add a column headed well, or drop the plates")
    if well is None:
        assumed = "gives no wells, so the samples are taken to stand in its order, in A1, A2, ..."
        return SampleList(names, None, [*notes, assumed])
    for line, position in zip(lines, positions, strict=True):
        if not position.well or (plate is not None and not position.plate):
            raise ValueError(f"line {line.number} has no {'plate' if position.well else 'well'}")
    _require_distinct(lines, [f"{at.plate} {well_name(at.well)}" for at in positions], "well")
    return SampleList(names, positions, notes)


def _require_distinct(lines: list[Line], keys: Sequence[str], what: str) -> None:
    seen: dict[str, int] = {}
    for line, key in zip(lines, keys, strict=True):
        if not key.strip():
            raise ValueError(f"line {line.number} has no {what}")
        if key in seen:
            raise ValueError(
                f"lines {seen[key]} and {line.number} have the same {what}, {key.strip()!r}; "
                "each sample needs its own"
            )
        seen[key] = line.number
