"""The table in a file of readings: which section it is, and which way round it lies."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from designs.design import Design
from designs.files.tables import wells
from designs.files.tables.cells import is_index, is_text
from designs.files.tables.header import Expected
from designs.files.tables.headings import NAMING, WELL
from designs.files.tables.mending import with_decimal_commas
from designs.files.tables.sheet import PROBE, Sheet
from designs.files.tables.table import Table


def sections(sheet: Sheet, expected: Expected) -> Iterator[tuple[str, Sheet]]:
    """Each section and its title. One starts at a grid, or at new headings after a gap or title."""
    lines = sheet.uncommented().lines
    start, name, header = 0, "", lines[0].cells
    for i, (above, line) in enumerate(pairwise(lines), 1):
        is_above_row_a = i + 1 < len(lines) and "A" in lines[i + 1].cells[:3]
        is_grid = is_above_row_a and wells.plate_columns(line)
        # A title may be a number, such as a wavelength, but a letter is a grid's empty row.
        is_titled = len(above.cells) == 1 < len(line.cells) and not expected.has_name(above)
        title = above.cells[0] if is_titled and len(above.cells[0]) > 1 else ""
        is_apart = title or (line.cells[1:] and not line.follows(above))
        is_new = is_apart and expected.is_line_of_headings(line) and (title or line.cells != header)
        if is_grid or is_new or title.startswith("["):
            if any(map(expected.is_data, lines[start : i - bool(title)])):
                yield name, sheet._replace(lines=lines[start : i - bool(title)])
                start = i - bool(title)
            name, header = title.strip("[]: "), line.cells
    yield name, sheet._replace(lines=lines[start:])


def table_of(sheet: Sheet, expected: Expected, design: Design, has_map: bool) -> Table:
    """The table with a line for each reading."""
    n, grid = design.shape[0], wells.unfolded_grid(sheet, "reading")
    if grid and (has_map or all(map(WELL.fullmatch, design.row_labels or [""]))):
        return Table.of(grid, expected)
    sheet = sheet.without_footer(expected.is_data)
    if sheet.delimiter == ",":
        sheet = sheet._replace(lines=with_decimal_commas(sheet.lines, design))
    table = Table.of(sheet, expected).with_corner()
    # Pools called A to H, or 12 pools, may have a table that only looks like a plate.
    if grid and n not in (len(table.lines), table.width - 1):
        raise wells.missing_map_error()
    if _lies_across(table, n):
        table = table.turned()
    return _below_pandas_header(table, n).without_totals()


def _lies_across(table: Table, n: int) -> bool:
    """Whether each reading has a column: by the pools' names if there are any, or else by size."""
    lines = [table.top, *table.lines[:PROBE]] if table.top else table.lines[:PROBE]
    named = [sum(bool(table.expected.is_name(c)) for c in line.cells[:PROBE]) for line in lines]
    if any(named) or not table.lines or table.width == 1:
        return bool(table.lines) and max(named) > max(1, sum(map(bool, named)))
    is_counted = is_index(lines[0].cells[bool(table.top) :])
    has_words = is_text(lines[-1].cells[0])  # Across, these would be the names of the vectors.
    if len(table.without_totals().lines) == n:
        # In a square table, a first line that counts the columns holds no readings.
        return is_counted and table.width - has_words == n > 2 and has_words == bool(table.top)
    if table.headed(*NAMING, "ct"):  # Such a header heads columns, unless it is "pool,1,2,3".
        is_numbered = table.expected.count_values(table.header) > 1
        return (
            has_words and len(table.lines) < table.width and (is_numbered or table.width == n + 1)
        )
    has_pandas_header = len(table.lines) == n + 1 and is_counted
    return not has_pandas_header and (table.width - n in (0, 1, 2) or len(table.lines) == 1)


def _below_pandas_header(table: Table, n: int) -> Table:
    """Drop a first line 0, 1, 2, …, with which pandas heads columns that have no names."""
    if table.top or len(table.lines) not in (n, n + 1):
        return table
    top, *below = table.lines
    if top.cells != list(map(str, range(len(top.cells)))):
        return table
    stands_out = not any(c.lstrip("+-").isdecimal() for line in below for c in line.cells)
    if len(below) == n and (stands_out or table.width > 1):
        return replace(table, lines=below)
    if len(below) == n:
        raise ValueError(
            f"has {n + 1:,} values, but the design has {n:,} rows; if the 0 in line {top.number} "
            "is a heading from pandas, delete it or give the vector a name"
        )
    if stands_out and below and len(top.cells) != n:
        raise ValueError(
            f"line {top.number} may hold names or values; if pandas wrote it as a header, a "
            "reading is lacking; otherwise add a header line that gives each column a name"
        )
    return table
