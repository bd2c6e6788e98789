"""A design as a table of values: its title, its header, its labels and its numbers."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from designs.files.contents import Contents, OptionalLabels
from designs.files.tables.cells import (
    Line,
    are_distinct_whole_numbers,
    counts,
    is_text,
    is_value,
    mostly_text,
    number,
    numbers,
    unguarded,
)
from designs.files.tables.edges import Grid, without_edges
from designs.files.tables.headings import heading_kind

_PROBE = 50


def read(lines: list[Line], decimal_mark: str, is_literal: bool) -> Contents:
    """The table in these lines. If `is_literal`, no number is taken for an index or a sum."""
    widths = Counter(len(line.cells) for line in lines[::-1] if any(map(is_value, line.cells)))
    if not widths:
        raise ValueError("holds no table of numbers")
    width = widths.most_common(1)[0][0]
    title, header, body = _parts(lines, width)
    # Where a row and a column of sums meet, people often leave the cell empty.
    lacks_corner = len(body) > 2 and len(body[-1].cells) == width - 1 < body[-1].width
    if lacks_corner:
        total = np.nansum([number(line.cells[-1]) for line in body[:-1]])
        body[-1] = body[-1]._replace(cells=[*body[-1].cells, f"{total:.0f}"])
    for line in body:
        if len(line.cells) != width:
            raise ValueError(
                f"line {line.number} ends at cell {len(line.cells)}, and others at {width}"
            )
    notes = [f"the text above the table, to line {line.number}, was skipped" for line in title[-1:]]
    if title and len(body) == 1 and not is_literal:
        raise ValueError(
            f"only line {body[0].number} holds values, and the text above it would be skipped; "
            "if that line is the whole design, give --layout table"
        )
    columns, naming = list(range(width)), []
    for end in (-1, 0):
        while len(columns) > 1 and _holds_names(header, body, columns[end], end == 0):
            naming.append(columns.pop(end))
    if len(naming) > len(columns) + sum(not any(line.cells[j] for line in body) for j in naming):
        raise ValueError(f"line {body[0].number} holds more text than numbers")

    def place(index: int) -> str:
        i, j = divmod(index, len(columns))
        return f"line {body[i].number}, column {columns[j] + 1}"

    cells = [line.cells[j] for line in body for j in columns]
    matrix = numbers(cells, place, decimal_mark).reshape(len(body), -1)
    side = _row_names(header, body, sorted(naming), columns[-1], notes)
    grid = Grid(
        matrix,
        np.array(cells, object).reshape(matrix.shape),
        side,
        [header[j] for j in columns] if header else [],
        [f"line {line.number}" for line in body],
        [f"column {j + 1}" for j in columns],
    )
    grid = grid if is_literal else without_edges(grid, notes)
    if lacks_corner and f"line {body[-1].number}" in grid.row_places:
        raise ValueError(f"line {body[-1].number} ends at cell {width - 1}, and others at {width}")
    labels = as_labels(grid.row_names), as_labels(grid.column_names)
    return Contents(grid.matrix, *labels, notes=tuple(notes))


def as_labels(names: Sequence[str]) -> OptionalLabels:
    """Names that only count the lines are no labels."""
    if not names or counts(names):
        return None
    if are_distinct_whole_numbers(names):
        return tuple(name if name.isdecimal() else f"{number(name):.0f}" for name in names)
    return tuple(map(unguarded, names))


def _could_be_names(cells: Sequence[str]) -> bool:
    return mostly_text(cells) or are_distinct_whole_numbers([c for c in cells if not is_text(c)])


def _parts(lines: list[Line], width: int) -> tuple[list[Line], list[str] | None, list[Line]]:
    """The title, the header and the lines of values."""

    def is_data(cells: list[str]) -> bool:
        values, words = (sum(map(test, cells[:_PROBE])) for test in (is_value, is_text))
        return values > words or (len(cells) == width and any(map(is_value, cells)))

    start = next(i for i, line in enumerate(lines) if is_data(line.cells))
    full = [i for i in range(start) if len(lines[i].cells) == width]
    if full:
        # In a wide table, a second line of text is a faulty row and must not be skipped.
        at = full[0 if width > 2 else -1]
        return lines[:at], lines[at].cells, lines[at + 1 :]
    for at in (start - 1, start):
        top, below = lines[at].cells, lines[at + 1 :]
        if at < 0 or not below or len(below[0].cells) != width:
            continue
        first = next(j for j, cell in enumerate(below[0].cells) if cell)
        side = [line.cells[first] for line in below if len(line.cells) == width]
        if len(top) == width - 1 > 1 and mostly_text(top) and lines[at].width == below[0].width:
            return lines[:at], [*top, ""], below  # The last heading is empty.
        if len(top) == width - 1 and _could_be_names(side) and (width > 2 or at < start):
            if _could_be_names(top) and not (
                at == start and is_text(top[0]) and not mostly_text(top)
            ):
                return lines[:at], ["", *top], below  # R writes no heading over its row names.
        elif len(top) == width - 1 > 1 and at < start:
            raise ValueError(f"line {lines[at].number} has {width - 1} names for {width} columns")
        elif len(top) == width and _is_header(top[first:], below[0].cells[first:], side):
            return lines[:at], top, below
    return lines[:start], None, lines[start:]


def _is_header(top: list[str], below: list[str], side: list[str]) -> bool:
    """Whether a first line that has numbers in it names the columns."""
    corner, *others = top
    if mostly_text([cell for cell, under in zip(top, below, strict=True) if not is_text(under)]):
        return True
    if not others or len(set(others)) < len(others):
        return False
    if heading_kind(corner):
        return corner not in side
    # Above a column of values, a corner that is empty or text is only a faulty value.
    if corner:
        return is_text(corner) and are_distinct_whole_numbers(side) and _could_be_names(others)
    return mostly_text(side) or (
        _could_be_names(side) and (len(side) > 2 or _could_be_names(others))
    )


def _holds_names(header: list[str] | None, body: list[Line], j: int, is_left: bool) -> bool:
    cells = [line.cells[j] for line in body]
    if mostly_text(cells) if is_left else all(is_text(c) and c[0].isalpha() for c in cells):
        return True
    if is_left and not any(cells) and not (header and header[j]):
        return all(not any(line.cells[:j]) for line in body)  # An empty margin.
    if not header:
        return False
    kind = heading_kind(header[j])
    is_varied = len(cells) < 3 or len(set(map(number, cells)) - {0}) > 1
    is_whole = all(is_text(cell) or number(cell).is_integer() for cell in cells)
    if not header[j]:
        return is_left and is_varied and not any(header[:j])
    return kind == "plate" or (bool(kind) and is_varied and is_whole)


def _row_names(
    header: list[str] | None, body: list[Line], naming: list[int], last: int, notes: list[str]
) -> list[str]:
    """Of several columns of names, one that tells the lines apart, by preference that of pools."""
    ranked = []
    for j in naming:
        cells, heading = [line.cells[j] for line in body], header[j] if header else ""
        is_distinct, kind = len(set(cells)) == len(cells), heading_kind(heading)
        is_index = not heading and not mostly_text(cells) and j < max(naming)
        if not is_distinct and (j > last or kind == "plate"):
            notes.append(f"column {j + 1} holds no values and was skipped")
        elif any(cells) and not counts(cells) and not is_index:
            ranked.append(((is_distinct, kind == "pool", -j), cells))
    return max(ranked)[1] if ranked else []
