"""All sets of `degree` rows: the fewest rows for one non-zero, and at degree 1 the identity."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from itertools import product
from math import comb

import numpy as np

from expanders._support.arguments import integer
from expanders._support.budget import Budget
from expanders._support.memory import require_memory
from expanders._support.threads import split_range
from expanders.constructions.blueprint import Blueprint, Demand, ceil_root
from expanders.constructions.list_decoding import ListDecodable
from expanders.graph import Floats, Graph, Ints, Recipe

MAX_DEGREE = 64
_EXCHANGES = 3


class SubsetGraph(ListDecodable):
    """The sets of `degree` rows, in order of their last row, then of the one before it."""

    @property
    def overlap_bound(self) -> int:
        return self.degree - 1

    @cached_property
    def _binomials(self) -> list[Ints]:
        """Entry [i − 1][u] is C(u + i, i + 1), for places i ≥ 1. All are below p."""
        choices = self.n - self.degree + 1
        require_memory(8 * choices * (self.degree - 1), f"subsets of {self.n:,} rows")
        tables: list[Ints] = []
        for _ in range(1, self.degree):
            tables.append(np.cumsum(tables[-1] if tables else np.arange(choices)))
        return tables

    def _fill(self, columns: Ints, rows: Ints) -> None:
        for place in range(self.degree - 1, 0, -1):
            table = self._binomials[place - 1]
            found = np.searchsorted(table, columns, side="right") - 1
            rows[:, place] = found + place
            columns = columns - table[found]
        rows[:, 0] = columns

    def _correlate(self, r: Floats, start: int, sums: Floats) -> None:
        from expanders.constructions.subset_kernels import subset_sums

        def fill(first: int, stop: int) -> None:
            rows = np.full((1, self.degree + 1), self.n, np.int64)
            self._fill(np.array([start + first]), rows)
            subset_sums(rows[0], r, sums[first:stop])

        split_range(fill, sums.size, 1)

    def columns_through(self, rows: Ints, budget: Budget) -> Iterator[Ints]:
        if not budget.take(rows.size):
            return
        if self.degree == 1:
            yield rows
        elif rows.size >= self.degree:
            # Columns may differ in a single row, so the first rows name a column only if no
            # exchange with the next few fits as well. The caller gets those rivals too.
            first, following = rows[: self.degree], rows[self.degree :][:_EXCHANGES]
            exchanges = product(range(self.degree)[-_EXCHANGES:], following)
            sets = [first, *(np.append(np.delete(first, place), row) for place, row in exchanges)]
            if columns := [column for column in map(_column, sets) if column < self.p]:
                yield np.array(columns, np.int64)

    def decoding_work(self, rows: int) -> float:
        return rows


def subsets(p: int, degree: int) -> Graph:
    """Give each column its own set of `degree` rows, from as few rows as possible.

    Column j has the rows a₁ < a₂ < … for which j = Σ C(aᵢ, i), as in the combinatorial number
    system [1]_. No two columns are equal, so one non-zero entry can always be found. With degree 1
    this is the identity matrix.

    Parameters
    ----------
    p : int
        The number of columns, below 2^63.
    degree : int
        The number of rows in each column, from 1 to 64.

    Returns
    -------
    Graph
        Its n is the least number with C(n, degree) ≥ p. Two columns share at most degree − 1 rows.

    Raises
    ------
    ValueError
        If an argument is not an integer in its range.

    References
    ----------
    .. [1] D. E. Knuth, The Art of Computer Programming, volume 4A, section 7.2.1.3,
       Addison-Wesley, 2011.

    Examples
    --------
    >>> import expanders
    >>> expanders.subsets(p=6, degree=2).neighbors().tolist()
    [[0, 1], [0, 2], [1, 2], [0, 3], [1, 3], [2, 3]]
    """
    p, degree = integer("p", p), integer("degree", degree, 1, MAX_DEGREE)
    return SubsetGraph(_row_count(p, degree), p, degree, _recipe(p, degree))


def smallest(demand: Demand) -> Blueprint | None:
    """The graph of this family that meets the demand, if there is one."""
    p, degree = demand.p, demand.degree
    if degree != demand.overlap + 1 or comb(demand.max_rows, degree) < p:
        return None
    # Row 0 holds the most columns. To count them, split the columns into groups: all sets of
    # `degree` rows below some top row, then all sets of that row and degree − 1 rows below a
    # lower top row, and so on.
    heaviest, rest = 0, p
    for size in range(degree, 0, -1):
        if rest:
            top = _row_count(rest, size)
            top -= comb(top, size) > rest
            heaviest += comb(top - 1, size - 1)
            rest -= comb(top, size)
    return Blueprint(_recipe(p, degree), _row_count(p, degree), degree, degree - 1, heaviest)


def _column(rows: Ints) -> int:
    return sum(comb(row, place) for place, row in enumerate(sorted(rows.tolist()), start=1))


def _recipe(p: int, degree: int) -> Recipe:
    return {"family": "subsets", "p": p, "degree": degree}


def _row_count(p: int, degree: int) -> int:
    # The range is long enough, because C(n, d) ≥ (n/d)**d.
    extras = range(min(p, degree * ceil_root(p, degree)))
    return degree + bisect_left(extras, p, key=lambda extra: comb(degree + extra, degree))
