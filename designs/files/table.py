"""A design as a table of values: its header, its labels, and the sums along its edges."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from designs.files.cells import (
    TOTAL,
    Line,
    counts,
    is_text,
    is_value,
    mostly_text,
    number,
    numbers,
    unguarded,
)
from designs.files.contents import Contents, OptionalLabels
from designs.files.headings import heading_kind
from expanders.graph import Floats

# Among so many cells, distinct whole numbers are no longer an accident.
_MANY = 5
_PROBE = 50
# Exported sums and their terms are rounded separately.
_SUM_TOLERANCE = 1e-2


def read(lines: list[Line], decimal_mark: str, is_literal: bool) -> Contents:
    """The table in these lines. If `is_literal`, no number is taken for an index or a sum."""
    widths = Counter(len(line.cells) for line in lines[::-1] if any(map(is_value, line.cells)))
    if not widths:
        raise ValueError("holds no table of numbers")
    width = widths.most_common(1)[0][0]
    title, header, body = _parts(lines, width)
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
    top = header and [header[j] for j in columns]
    edges = _Edges(matrix, np.array(cells, object).reshape(matrix.shape), [side, top], notes)
    if not is_literal:
        edges.peel([[f"line {line.number}" for line in body], [f"column {j + 1}" for j in columns]])
    return Contents(edges.matrix, *map(as_labels, edges.names), notes=tuple(notes))


def as_labels(names: Sequence[str] | None) -> OptionalLabels:
    """Names that only count the lines are no labels."""
    if not names or counts(names):
        return None
    if _are_distinct_whole_numbers(names):
        return tuple(name if name.isdigit() else f"{number(name):.0f}" for name in names)
    return tuple(map(unguarded, names))


def _are_distinct_whole_numbers(cells: Sequence[str]) -> bool:
    is_whole = all(cell[:1].isdigit() and number(cell).is_integer() for cell in cells)
    return is_whole and len(set(cells)) == len(cells)


def _could_be_names(cells: Sequence[str]) -> bool:
    return mostly_text(cells) or _are_distinct_whole_numbers([c for c in cells if not is_text(c)])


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
        return is_text(corner) and _are_distinct_whole_numbers(side) and _could_be_names(others)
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
) -> list[str] | None:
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
    return max(ranked)[1] if ranked else None


class _Edges:
    """Takes off those outer rows and columns of numbers that are sums or names.

    Every method looks at rows, and the table is turned to look at its columns.
    """

    def __init__(
        self, matrix: Floats, cells: np.ndarray, names: list[list[str] | None], notes: list[str]
    ) -> None:
        self.matrix, self.cells, self.names, self.notes = matrix, cells, names, notes

    def peel(self, places: list[list[str]]) -> None:
        self.places, self.unit = places, pattern_value(self.matrix)
        shape = None
        while shape != self.matrix.shape:
            shape = self.matrix.shape
            for _ in range(2):
                for end in (0, -1):
                    self._take_off(end)
                self._turn()
        for _ in range(2):
            for end in (0, -1):
                self._require_values(end)
            self._turn()

    def _turn(self) -> None:
        self.matrix, self.cells = self.matrix.T, self.cells.T
        self.names, self.places = self.names[::-1], self.places[::-1]

    def _others(self, end: int) -> slice:
        return slice(1, None) if end == 0 else slice(-1)

    def _take_off(self, end: int) -> None:
        edge, others = self.matrix[end], self._others(end)
        if len(self.matrix) < 2 or np.isin(edge, (0, self.unit or 1)).all():
            return
        with np.errstate(over="ignore", invalid="ignore"):
            is_sum = np.allclose(edge, self.matrix[others].sum(axis=0), _SUM_TOLERANCE, 0)
        if is_sum and len(self.matrix) > 2:
            self.notes.append(f"{self.places[0][end]} is the sum of the others and was left out")
        elif end == 0 and self._is_names():
            self.notes.append(f"{self.places[0][0]} was taken as names, not as values")
            self.names[1] = self.names[1] or self.cells[0].tolist()
        else:
            return
        self.matrix, self.cells = self.matrix[others], self.cells[others]
        self.names[0], self.places[0] = (
            self.names[0] and self.names[0][others],
            self.places[0][others],
        )

    def _is_names(self) -> bool:
        cells, edge = self.cells[0].tolist(), self.matrix[0]
        if len(cells) < 3 or not _are_distinct_whole_numbers(cells):
            return False
        is_plain, is_consecutive = all(map(str.isdigit, cells)), bool((np.diff(edge) == 1).all())
        if self.names[1]:  # Beside names, only a count of the lines is no line of values.
            return len(cells) >= _MANY and is_plain and counts(cells)
        if is_plain and counts(cells, [0]):
            return True
        if self.unit:
            return len(cells) >= _MANY or (is_plain and is_consecutive)
        return len(cells) >= _MANY and is_consecutive and bool((self.matrix % 1).any())

    def _require_values(self, end: int) -> None:
        cells, edge, place = self.cells[end].tolist(), self.matrix[end], self.places[0][end]
        name = self.names[0][end] if self.names[0] else ""
        if len(self.matrix) < 2 or np.isin(edge, (0, self.unit or 1)).all():
            return
        if TOTAL.fullmatch(name):
            cause = f"is called {name!r}, but is no true total"
        elif self.unit and len(self.matrix) > 2 and _is_unlike(edge, self.unit):
            cause = f"may hold names or values, as the rest holds only 0 and {self.unit:g}"
        elif (
            end == 0
            and not self.names[1]
            and len(set(filter(str.isdigit, cells))) == len(cells) >= _MANY
            and ((self.matrix % 1).any() or (np.diff(edge) > 0).all())
        ):
            cause = "may hold names or values"
        else:
            return
        raise ValueError(
            f"{place} ({', '.join(cells[:3])}, …) {cause}; if it is part of the design, give "
            "--layout table; otherwise delete it"
        )


def _is_unlike(edge: Floats, unit: float) -> bool:
    return 2 * np.count_nonzero((edge != 0) & (edge != unit)) >= len(edge)


def pattern_value(matrix: Floats) -> float | None:
    """The one value of the non-zeros, if there is one once some outer lines are set aside."""
    sample = matrix[:: max(1, len(matrix) // _PROBE)]
    values, times = np.unique(sample[sample != 0], return_counts=True)
    if not values.size:
        return None
    for unit in dict.fromkeys([1.0, float(values[times.argmax()])]):
        core = matrix
        for _ in range(6):  # Up to three lines on each side.
            core = core.T
            for _ in range(2):
                core = core[1:] if len(core) > 1 and _is_unlike(core[0], unit) else core
                core = core[::-1]
        if core.size > 2 and (core == 0).any() and core.any() and np.isin(core, (0, unit)).all():
            return unit
    return None
