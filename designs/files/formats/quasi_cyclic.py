"""A quasi-cyclic matrix, as in LDPC standards: square blocks, each zero or a shifted identity.

The first line gives the block columns, the block rows and the block size z. Then each line gives
the shifts of a block row, with −1 for a block of zeros. Row r of a block with the shift k has its
1 in column (r + k) mod z.
"""

import numpy as np
from scipy import sparse

from designs.files.checks import require_loadable
from designs.files.contents import Contents
from designs.files.tables.sheet import Line, Sheet


def parse(sheet: Sheet) -> Contents:
    first, *lines = sheet.uncommented().lines
    if len(first.cells) != 3 or not all(cell.isdecimal() and int(cell) for cell in first.cells):
        raise ValueError(f"line {first.number} must give block columns, block rows and block size")
    columns, rows, size = map(int, first.cells)
    notes = []
    if len(lines) == rows + 1 and set(lines[-1].cells) <= {"0", "1"}:
        notes.append(f"line {lines.pop().number} was taken as a puncturing pattern and skipped")
    if len(lines) != rows:
        raise ValueError(f"declares {rows:,} block rows, but has {len(lines):,} lines of shifts")
    shifts = np.array([_shifts(line, columns, size) for line in lines])
    block_rows, block_columns = np.nonzero(shifts >= 0)
    shape, entries = (rows * size, columns * size), len(block_rows) * size
    require_loadable(shape, entries, entries)
    within = np.arange(size)[:, None]
    i = block_rows * size + within
    j = block_columns * size + (within + shifts[shifts >= 0]) % size
    matrix = sparse.csc_array((np.ones(entries), (i.ravel(), j.ravel())), shape=shape)
    return Contents(matrix, notes=tuple(notes))


def _shifts(line: Line, count: int, size: int) -> list[int]:
    if len(line.cells) != count:
        raise ValueError(f"line {line.number} must have {count:,} shifts, got {len(line.cells):,}")
    for cell in line.cells:
        if cell not in ("-1", "−1") and not (cell.isdecimal() and int(cell) < size):
            raise ValueError(
                f"line {line.number}: a shift must be from -1 to {size - 1}, got {cell[:40]!r}"
            )
    return [int(cell) if cell.isdecimal() else -1 for cell in line.cells]
