"""The .csv and .tsv files that `save` writes, and how to know one again."""

from itertools import chain
from math import prod
from typing import BinaryIO

import numpy as np

from designs.design import Design
from designs.files.contents import Contents, Progress
from designs.files.spreadsheet import csv_line
from designs.files.tables.cells import guarded, is_text, number, numbers
from designs.files.tables.edges import pattern_value
from designs.files.tables.matrix import as_labels
from designs.files.tables.sheet import Sheet

_PROBE = 10_000


def as_saved(sheet: Sheet) -> Contents | None:
    """The design, if its cells are as `write` spells them. No edge is then a sum or an index.

    Other programs write 2 with 1, or 2.0 with 1.0, and we write 2.0 with 1.
    """
    rows = [line.cells for line in sheet.lines]
    if len(set(map(len, rows))) > 1 or (sheet.delimiter or ",") not in ",\t":
        return None
    side, top = [], []
    if not rows[0][0]:
        side, top = [row[0] for row in rows[1:]], rows[0][1:]
        rows = [row[1:] for row in rows[1:]]
    are_ours = (
        names == _names(None, len(names)) or all(map(is_text, names)) for names in (side, top)
    )
    if not rows or not all(are_ours):
        return None
    cells = list(chain.from_iterable(rows))
    ends = (cell for row in rows for cell in (row[0], row[-1]))
    if any(cell != _word(number(cell)) for cell in {*cells[:_PROBE], *rows[-1], *ends}):
        return None
    try:
        matrix = numbers(cells, str).reshape(len(rows), -1)
    except ValueError:  # The reader of other people's tables names the place of the fault.
        return None
    notes = []
    if (unit := pattern_value(matrix)) and not np.isin(matrix, (0, unit)).all():
        notes.append(f"its outer lines were read as values, though the rest holds 0 and {unit:g}")
    return Contents(matrix, as_labels(side), as_labels(top), notes=tuple(notes))


def _word(value: float) -> str:
    return "0" if value == 0 else "1" if value == 1 else repr(value)


def write(design: Design, file: BinaryIO, progress: Progress, delimiter: str) -> None:
    n, p = design.shape
    matrix = design.tocsc().tocsr()
    framed = _needs_frame(design)
    if framed:
        file.write(csv_line(["", *_names(design.column_labels, p)], delimiter))
    for i, name in enumerate(_names(design.row_labels, n)):
        cells, span = np.full(p, "0", object), slice(*matrix.indptr[i : i + 2])
        values, places = np.unique(matrix.data[span], return_inverse=True)
        words = list(map(_word, values.tolist()))
        cells[matrix.indices[span]] = np.array(words, object)[places]
        file.write(csv_line([name] * framed + cells.tolist(), delimiter))
        progress(i + 1, n)


def _names(labels: tuple[str, ...] | None, count: int) -> list[str]:
    return list(map(guarded, labels) if labels else map(str, range(count)))


def _needs_frame(design: Design) -> bool:
    """A header and an index are written for labels, or if the first values look like names."""
    n, p = design.shape
    edges = design.correlate(np.arange(n) == 0), design @ (np.arange(p) == 0)
    numbered = any(
        len(edge) > 1 and (edge % 1 == 0).all() and len(np.unique(edge)) == len(edge)
        for edge in edges
    )
    return bool(design.row_labels or design.column_labels or numbered)


def size(design: Design) -> int:
    digits = len(repr(design.scale)) + (not design.graph) if design.pattern else 19
    return 2 * prod(design.shape) + design.nnz * digits
