"""The outer rows and columns of a table of numbers, which may be sums or names."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from designs.files.tables.cells import are_distinct_whole_numbers, is_index
from designs.files.tables.headings import heading_kind
from designs.offers import offer
from expanders.graph import Floats

# Among so many cells, distinct whole numbers are no longer an accident.
MANY = 5
# Exported sums and their terms are rounded separately.
_SUM_TOLERANCE = 1e-2
_SAMPLE_ROWS = 50


@dataclass(frozen=True)
class NumberBlock:
    """The numbers of a table. Every rule looks at a row, and `turned` shows it the columns."""

    matrix: Floats
    cells: NDArray[np.object_]
    row_names: list[str]
    column_names: list[str]
    row_places: list[str]
    column_places: list[str]

    def turned(self) -> "NumberBlock":
        names, places = (self.column_names, self.row_names), (self.column_places, self.row_places)
        return NumberBlock(self.matrix.T, self.cells.T, *names, *places)

    def without_row(self, end: int) -> "NumberBlock":
        kept = slice(1, None) if end == 0 else slice(-1)
        parts = "matrix", "cells", "row_names", "row_places"
        return replace(self, **{part: getattr(self, part)[kept] for part in parts})


def without_edges(block: NumberBlock, notes: list[str]) -> NumberBlock:
    """Take off the edges that are sums or names, and refuse one that may hold no values."""
    unit, shape = pattern_value(block.matrix), None

    def stands_out(end: int) -> bool:
        """A master pool is the sum of others too, but it holds the design's usual values."""
        is_total = heading_kind("".join(block.column_names[-1:])) == "total"
        edge = block.matrix[end, : -1 if is_total else None]
        return len(block.matrix) > 1 and not np.isin(edge, (0, unit or 1)).all()

    while shape != block.matrix.shape:
        shape = block.matrix.shape
        for _ in range(2):
            for end in (0, -1):
                if stands_out(end) and is_sum(block.matrix[end], block.without_row(end).matrix):
                    notes.append(f"{block.row_places[end]} is the sum of the rest and was left out")
                    block = block.without_row(end)
            if stands_out(0) and _is_names(block, unit):
                notes.append(f"{block.row_places[0]} was taken as names, not as values")
                names = block.column_names or block.cells[0].tolist()
                block = replace(block.without_row(0), column_names=names)
            block = block.turned()
    for _ in range(2):
        for end in (0, -1):
            if stands_out(end) and (doubt := _doubt(block, end, unit)):
                raise ValueError(
                    f"{block.row_places[end]} ({', '.join(block.cells[end, :3])}, …) {doubt}; "
                    f"delete it, or give {offer(layout='table')} if it is part of the design"
                )
        block = block.turned()
    return block


def is_sum(total: Floats, terms: Floats) -> bool:
    """Whether `total` is the sum of the rows of `terms`, in which NaN adds nothing."""
    with np.errstate(over="ignore", invalid="ignore"):
        return len(terms) > 1 and np.allclose(total, np.nansum(terms, 0), _SUM_TOLERANCE, 0)


def _is_names(block: NumberBlock, unit: float | None) -> bool:
    """Whether the first row holds whole numbers that are names. `unit` is a pattern's one value."""
    cells = block.cells[0].tolist()
    if len(cells) < 3 or not are_distinct_whole_numbers(cells):
        return False
    is_many, is_plain = len(cells) >= MANY, all(map(str.isdecimal, cells))
    if block.column_names:  # Beside names, only a count of the columns is no row of values.
        return is_many and is_plain and is_index(cells)
    is_consecutive = bool((np.diff(block.matrix[0]) == 1).all())
    if is_plain and is_consecutive:
        is_only_plain_line = not any(map(str.isdecimal, block.cells[1:].ravel().tolist()))
        if unit or cells[0] == "0" or is_only_plain_line:
            return True
    return is_many and bool(unit or (is_consecutive and (block.matrix % 1).any()))


def _doubt(block: NumberBlock, end: int, unit: float | None) -> str | None:
    """Why this edge may hold no values, although it is neither a sum nor clearly names."""
    edge, cells = block.matrix[end], block.cells[end]
    if block.row_names and heading_kind(block.row_names[end]) == "total":
        return f"is called {block.row_names[end]!r}, but is no true total"
    if unit and len(block.matrix) > 2 and _is_unlike(edge, unit):
        return f"may hold names or values, as the rest holds only 0 and {unit:g}"
    is_distinct = len(set(filter(str.isdecimal, cells))) == len(cells) >= MANY
    could_name = end == 0 and is_distinct and not block.column_names
    if could_name and ((block.matrix % 1).any() or (np.diff(edge) > 0).all()):
        return "may hold names or values"
    return None


def _is_unlike(edge: Floats, unit: float) -> bool:
    return bool(2 * np.count_nonzero((edge != 0) & (edge != unit)) >= len(edge))


def pattern_value(matrix: Floats) -> float | None:
    """The one value of the non-zeros, if there is one once some outer lines are set aside."""
    sample = matrix[:: max(1, len(matrix) // _SAMPLE_ROWS)]
    values, times = np.unique(sample[sample != 0], return_counts=True)
    for unit in dict.fromkeys([1.0, *values[np.argsort(times)[-1:]].tolist()]):
        core = matrix
        for _ in range(12):  # Three times round the table.
            core = np.rot90(core[1:] if len(core) > 1 and _is_unlike(core[0], unit) else core)
        is_most = 2 * core.size >= matrix.size > 2
        if is_most and core.any() and not core.all() and np.isin(core, (0, unit)).all():
            return float(unit)
    return None
