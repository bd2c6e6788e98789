"""Wells: plates laid out as grids, and the map that says which pool stands in which well."""

import re
from collections import Counter
from os import PathLike
from string import ascii_uppercase

from designs.design import Design
from designs.files.contents import opened
from designs.files.tables.cells import folded, is_value
from designs.files.tables.header import Expected
from designs.files.tables.headings import WELL, well_name
from designs.files.tables.pool_names import Matches, match_pools, named_rows
from designs.files.tables.sheet import PROBE, Line, Sheet
from designs.files.tables.sources import read_sheet
from designs.files.tables.table import Table
from designs.offers import offer

PlateMap = dict[tuple[str, str], int]
"""The design's row in each plate and well. The plate is empty if it has no name."""

WITH_WELLS = Expected(lambda cell: is_value(cell) or WELL.fullmatch(cell))
_PLATE_NUMBER = re.compile(r"^(?:.*plate|p)(?=\d{1,3}$)")
_PLATE_TOPS = [list(map(str, range(1, count + 1))) for count in (12, 24)]


def plate_columns(line: Line) -> int:
    """12 or 24 if the line numbers the columns of one plate, and else 0. R writes X1 for 1."""
    cells = [folded(cell).removeprefix("x") for cell in line.cells[:PROBE]]
    numbers = cells[cells.index("1") :] if "1" in cells else []
    return len(numbers) if numbers in _PLATE_TOPS else 0


def unfolded_grid(sheet: Sheet, heading: str) -> Sheet | None:
    """A grid with the rows A, B, … and the columns 1 to 12 or 24, as a line for each well."""
    at = next((i for i, line in enumerate(sheet.lines[:PROBE]) if plate_columns(line)), None)
    if at is None:
        return None
    top, *below = sheet.lines[at:]
    count = plate_columns(top)
    side = max(len(top.cells) - count - 1, 0)
    rows = [row for row in below if len(row.cell(side)) == 1]
    letters = "".join(row.cell(side).upper() for row in rows)
    is_lettered = rows and ascii_uppercase[: 2 * count // 3].startswith(letters)
    if not is_lettered or rows != below[: len(rows)]:
        return None
    wells = (
        Line(row.number, [f"{row.cell(side)}{k}", row.cell(side + k)], 2)
        for row in rows
        for k in range(1, count + 1)
    )
    lines = [Line(top.number, ["well", heading], 2), *wells]
    return Sheet(lines, sheet.delimiter, ("was read as the grid of a plate",))


def well_columns(table: Table) -> list[int]:
    """The columns that give wells. "Well Position" with A1 is preferred to "Well" with 1."""
    free = [j for j in range(table.width) if table.kind(j) in ("well", "tube", None)]
    spelt = [j for j in free if (cells := table.probe(j)) and all(map(WELL.fullmatch, cells))]
    return [j for j in spelt if table.kind(j)] or spelt or table.headed("well")


def destinations(table: Table, columns: list[int]) -> list[int]:
    """Of columns of plates or wells, those of the pools: a sheet of transfers has sources too."""
    starts = {j: table.heading(j).lower() for j in columns}
    stated = [j for j in columns if starts[j].startswith(("dest", "pool"))]
    return stated or [j for j in columns if not starts[j].startswith(("source", "src"))]


def plate_name(text: str) -> str:
    """One spelling for a plate: "pool plate 2", "Plate 2" and "P02" become "2"."""
    return _PLATE_NUMBER.sub("", folded(text))


def places(table: Table, well: int) -> list[tuple[str, str]]:
    """Each line's plate and well."""
    plate = next(iter(destinations(table, table.headed("plate"))), table.width)
    return [(plate_name(x.cell(plate)), well_name(x.cell(well))) for x in table.lines]


def missing_map_error() -> ValueError:
    return ValueError(
        f"names wells, but the design does not say which pool is in which; give {offer(wells=...)} "
        "with a table of the pools and their wells, such as a plan's readings.csv"
    )


def match_wells(given: list[tuple[str, str]], plates: PlateMap) -> Matches:
    ours, theirs = ({plate for plate, _ in side} for side in (plates, given))
    # A lone barcode or name of a run says nothing of which plate it is, but a number does.
    are_numbers = all(re.fullmatch(r"\d{1,3}", plate) for plate in ours | theirs)
    if ours != {""} and (len(theirs) > 1 or theirs <= ours or are_numbers):
        return list(map(plates.get, given))
    times = Counter(well for _, well in plates)
    if twice := next((well for _, well in given if times[well] > 1), None):
        raise ValueError(
            f"its wells are ambiguous, as pools stand in {twice} on {times[twice]} plates; "
            "add a column 'plate', or call each sheet or grid 'Plate 1', 'Plate 2' and so on"
        )
    by_well = {well: row for (_, well), row in plates.items()}
    return [by_well.get(well) for _, well in given]


def read_plate_map(path: str | PathLike[str], design: Design, encoding: str | None) -> PlateMap:
    """From any table with a pool and its well on each line, or from a grid of pools."""
    with opened(path, encoding=encoding) as source:
        sheet = read_sheet(source).uncommented()
        table = Table.of(unfolded_grid(sheet, "pool") or sheet, WITH_WELLS)
        naming = table.headed("pool") or [j for j in range(table.width) if table.kind(j) != "well"]
        matches = {j: match_pools(table.column(j), design, may_start_at_0=True) for j in naming}
        pool = max(matches, key=lambda j: len(named_rows(matches[j])), default=0)
        wells = destinations(table, [j for j in well_columns(table) if j != pool])
        if len(wells) != 1 or not (count := len(named_rows(matches.get(pool, [])))):
            raise ValueError(
                "must name the design's pools in a column 'pool', and a 'well' for each"
            )
        plates: PlateMap = {}
        for line, place, row in zip(
            table.lines, places(table, wells[0]), matches[pool], strict=True
        ):
            name = line.cell(pool)
            if row is None and name and count < design.shape[0]:
                raise ValueError(f"line {line.number}: the design has no pool {name!r}")
            if row is not None and (not place[1] or plates.setdefault(place, row) != row):
                raise ValueError(f"line {line.number}: {name!r} needs a well of its own")
        return plates
