"""A design as a table of values: which columns name its rows, and which hold its numbers."""

from collections.abc import Sequence

import numpy as np

from designs.files.contents import Contents, OptionalLabels
from designs.files.tables.cells import (
    are_distinct_whole_numbers,
    is_index,
    is_missing,
    is_text,
    mostly_text,
    number,
    numbers,
    unguarded,
)
from designs.files.tables.edges import NumberBlock, without_edges
from designs.files.tables.headings import NAMING
from designs.files.tables.table import Table
from designs.offers import offer


def read(table: Table, is_literal: bool) -> Contents:
    """The design. If `is_literal`, no number is taken for an index or a sum."""
    table = table.with_corner()
    lines, notes = table.lines, list(table.notes)
    if not any(map(table.expected.is_data, lines)):
        raise ValueError("holds no table of numbers")
    table.require_rectangle()
    if len(lines) == 1 and not is_literal and table.sheet.lines[1 + bool(table.top) :]:
        raise ValueError(
            f"only line {lines[0].number} holds values, and the text above it would be skipped; "
            f"if that line is the whole design, give {offer(layout='table')}"
        )
    start, stop = 0, table.width
    while stop > 1 and _holds_names(table, stop - 1):
        stop -= 1
    while stop - start > 1 and _holds_names(table, start, is_left=True):
        start += 1
    naming, width = [*range(start), *range(stop, table.width)], stop - start
    if len(naming) > width:
        raise ValueError(f"line {lines[0].number} holds more text than numbers")
    cells: list[str] = []
    for line in lines:
        cells += line.cells[start:stop] + [""] * (stop - max(start, len(line.cells)))
    corner = None
    if "" in cells and all(number(cell) == 1 for cell in set(cells) - {""}):
        cells = [cell or "0" for cell in cells]
        notes.append("every number in it is 1, so a blank was taken as 0")
    elif len(lines) > 2 and not cells[-1]:
        # Where a row and a column of sums meet, people often leave the cell empty.
        corner = f"line {lines[-1].number}"
        cells[-1] = f"{np.nansum([number(cell) for cell in cells[width - 1 :: width]]):.0f}"
    matrix = numbers(
        cells, lambda k: table.place(k // width, start + k % width), table.sheet.decimal_mark
    )
    block = NumberBlock(
        matrix.reshape(-1, width),
        np.array(cells, object).reshape(-1, width),
        _row_names(table, naming, stop, notes),
        [table.heading(j) for j in range(start, stop) if table.top],
        [f"line {line.number}" for line in lines],
        [f"column {table.origins[j] + 1}" for j in range(start, stop)],
    )
    last = block.column_places[-1]
    block = block if is_literal else without_edges(block, notes)
    if corner in block.row_places or (corner and last in block.column_places):
        raise ValueError(f"{corner}, {last} must be a finite real number, got an empty cell")
    labels = as_labels(block.row_names), as_labels(block.column_names)
    return Contents(block.matrix, *labels, notes=tuple(notes))


def as_labels(names: Sequence[str]) -> OptionalLabels:
    """Names that only count the lines are no labels."""
    if not names or is_index(names):
        return None
    if are_distinct_whole_numbers(names):
        return tuple(name if name.isdecimal() else f"{number(name):.0f}" for name in names)
    return tuple(map(unguarded, names))


def _holds_names(table: Table, j: int, is_left: bool = False) -> bool:
    """Whether an outer column holds names or remarks, by its cells or by its heading."""
    cells, kind = [cell for cell in table.column(j) if not is_missing(cell)], table.kind(j)
    if not cells:
        return bool(kind)
    if mostly_text(cells) if is_left else all(is_text(c) and c[0].isalpha() for c in cells):
        # At the right, one word under numbers' heading may as well be a mistyped value.
        return is_left or 2 * len(cells) > len(table.lines) or bool(kind) or not table.heading(j)
    is_varied = len(table.lines) < 3 or len(set(map(number, cells)) - {0}) > 1
    if not table.heading(j):
        return is_left and is_varied and bool(table.top) and not any(table.header[:j])
    is_whole = all(is_text(cell) or number(cell).is_integer() for cell in cells)
    return kind == "plate" or (kind in NAMING and is_varied and is_whole)


def _row_names(table: Table, naming: list[int], stop: int, notes: list[str]) -> list[str]:
    """Of several columns of names, one that tells the lines apart, by preference that of pools."""
    ranked = []
    for j in naming:
        cells, kind = table.column(j), table.kind(j)
        is_distinct = len(set(cells)) == len(cells)
        is_unheaded_number = not table.heading(j) and not mostly_text(cells) and j < max(naming)
        if not is_distinct and (j >= stop or kind == "plate"):
            notes.append(f"{table.title(j)} holds no values and was skipped")
        elif any(cells) and not is_index(cells) and not is_unheaded_number:
            ranked.append(((is_distinct, kind == "pool", -j), cells))
    return max(ranked)[1] if ranked else []
