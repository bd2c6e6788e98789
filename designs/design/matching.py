"""Which rows and columns of one sparse matrix stand for which of another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from expanders.graph import Ints

Hashes = NDArray[np.uint64]
# The search for an order tries at most this many choices, and fewer in a large matrix.
_MAX_CHOICES = 500
_MAX_VISITED_ENTRIES = 3 * 10**7
_MAX_REFINEMENTS = 12


class Matching(NamedTuple):
    """Line first[k] of the first matrix stands for line second[k] of the second."""

    first: Ints
    second: Ints

    @classmethod
    def by_position(cls, count: int) -> "Matching":
        return cls(np.arange(count), np.arange(count))

    @property
    def moved(self) -> Ints:
        """The k at which the two differ, by their place in the first matrix."""
        places = np.flatnonzero(self.first != self.second)
        return places[np.argsort(self.first[places])]


def by_label(first: Sequence[str] | None, second: Sequence[str] | None) -> Matching | None:
    """None if labels are missing or repeated, or if lines have been renamed and none has moved."""
    if not first or not second or any(len({*names}) < len(names) for names in (first, second)):
        return None
    places = {name: place for place, name in enumerate(second)}
    pairs = [(place, places[name]) for place, name in enumerate(first) if name in places]
    if not pairs:
        return None
    matching = Matching(*np.array(pairs).T)
    is_renaming = len(pairs) < len(first) == len(second) and not matching.moved.size
    return None if is_renaming else matching


def with_columns_skipped(first: sparse.csc_array, second: sparse.csc_array) -> Matching:
    """Match in order, leaving out those columns of the wider matrix that seem to be extra."""
    if first.shape[1] < second.shape[1]:
        return Matching(*with_columns_skipped(second, first)[::-1])
    wide, narrow = (
        _line_hashes(part.tocoo(), 1, np.arange(part.shape[0], dtype=np.uint64), 0).tolist()
        for part in (first, second)
    )
    last_places, skipped, kept = dict(zip(wide, range(len(wide)), strict=True)), 0, []
    for place, pattern in enumerate(narrow):
        # A column that does not come again has been changed, and stands for the one in its place.
        while (
            wide[place + skipped] != pattern
            and last_places.get(pattern, -1) > place + skipped
            and skipped < len(wide) - len(narrow)
        ):
            skipped += 1
        kept.append(place + skipped)
    return Matching(np.array(kept), np.arange(len(narrow)))


def by_content(
    first: sparse.csc_array, second: sparse.csc_array, may_move: tuple[bool, bool]
) -> tuple[Matching, Matching] | None:
    """An order of the rows and the columns that makes two matrices of integers equal, if found.

    Each line is coloured by its entries and the colours of the lines that it meets, until that
    splits no colour further. In a symmetric design many rows keep one colour. One of them is then
    singled out, and each row of that colour in the second matrix is tried as its partner.
    """
    parts = first.tocoo(), second.tocoo()
    choices = iter(range(min(_MAX_CHOICES, 1 + _MAX_VISITED_ENTRIES // first.nnz)))

    def search(*colours: list[Hashes]) -> tuple[Matching, Matching] | None:
        (rows_a, columns_a), (rows_b, columns_b) = colours
        rows, columns = (
            Matching(np.argsort(a, kind="stable"), np.argsort(b, kind="stable"))
            for a, b in zip(*colours, strict=True)
        )
        if (rows_a[rows.first] != rows_b[rows.second]).any():
            return None
        if not (first[rows.first][:, columns.first] != second[rows.second][:, columns.second]).nnz:
            return rows, columns
        distinct, counts = np.unique(rows_a, return_counts=True)
        if counts.max() == 1:
            return None
        commonest = distinct[counts.argmax()]
        chosen = _refined(parts[0], _singled_out(rows_a, (rows_a == commonest).argmax()), columns_a)
        for partner, _ in zip(np.flatnonzero(rows_b == commonest), choices, strict=False):
            if found := search(
                chosen, _refined(parts[1], _singled_out(rows_b, partner), columns_b)
            ):
                return found
        return None

    start = [
        np.zeros(size, np.uint64) if is_free else np.arange(size, dtype=np.uint64)
        for size, is_free in zip(first.shape, may_move, strict=True)
    ]
    return search(*(_refined(part, *start) for part in parts))


def _singled_out(colours: Hashes, line: np.intp) -> Hashes:
    return np.asarray(colours + (np.arange(colours.size) == line))


def _refined(matrix: sparse.coo_array, rows: Hashes, columns: Hashes) -> list[Hashes]:
    values, count = matrix.data.astype(np.uint64), 0
    for _ in range(_MAX_REFINEMENTS):
        rows = _mixed(rows) + _line_hashes(matrix, 0, columns, values)
        columns = _mixed(columns) + _line_hashes(matrix, 1, rows, values)
        before, count = count, np.unique(rows).size + np.unique(columns).size
        if count == before:
            break
    return [rows, columns]


def _line_hashes(
    matrix: sparse.coo_array, axis: int, others: Hashes, values: Hashes | int
) -> Hashes:
    """For each row or column, a hash of its values and the colours of the lines that they cross."""
    hashes = np.zeros(matrix.shape[axis], np.uint64)
    np.add.at(hashes, matrix.coords[axis], _mixed(_mixed(others)[matrix.coords[1 - axis]] + values))
    return hashes


def _mixed(values: Hashes) -> Hashes:
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        values = (values + np.uint64(1)) * np.uint64(factor)
        values ^= values >> np.uint64(31)
    return values
