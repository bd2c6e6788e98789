"""Graphs of any shape, grown a column at a time in the manner of progressive edge growth."""

from typing import NamedTuple

import numpy as np

from expanders._support.arguments import integer
from expanders._support.memory import require_memory
from expanders.constructions.blueprint import ceil_div
from expanders.constructions.greedy_growth import Growth
from expanders.graph import Graph, StoredGraph

MAX_ROWS = 2**16
MAX_WORK = 2**37

# These limit the backtracking, whose work is counted in array entries visited. A recipe must always
# give the same graph, so they can never change.
_RESERVE = 2**23
_RETRIES_A_COLUMN = 8
_MOST_SAVED = 2**28
_MOST_ATTEMPTS = 32


def greedy(n: int, p: int, degree: int) -> Graph:
    """A deterministic graph of exactly this shape, whose row weights are within 2 of each other.

    Each column takes the lightest rows that close no short cycle, with backtracking. When a fixed
    amount of work finds none, shorter cycles are allowed from there on, and after cycles of length
    6, an overlap of 2, then 3, and so on. Nothing is proved of the result until it is measured.

    Parameters
    ----------
    n : int
        The rows (measurements), at most 65,536.
    p : int
        The columns (unknowns).
    degree : int
        The non-zeros in each column, from 1 to n.

    Returns
    -------
    Graph
        It stores its p·degree edges, and is the same on every platform.

    Raises
    ------
    ValueError
        If an argument is out of its range, or the graph would take too much time or memory.

    Examples
    --------
    >>> matrix = designs.from_graph(expanders.greedy(n=30, p=60, degree=3), "binary").toarray()
    >>> int(np.triu(matrix.T @ matrix, 1).max())  # No two columns share more than one row.
    1
    """
    n, p = integer("n, for a greedy graph,", n, 1, MAX_ROWS), integer("p", p)
    degree = integer(f"degree, with n = {n},", degree, 1, n)
    shape = Shape(n, p, degree)
    if p * shape.column_work > MAX_WORK:
        raise ValueError(
            f"a greedy graph of {n} × {p} with degree {degree} would take too long: "
            "lower p or the degree, or use a planned or a random graph"
        )
    require_memory(8 * (p * (2 * degree + 1) + (n + shape.heaviest) * shape.words), "this graph")

    # The rule starts as strict as any graph could keep, and is relaxed whenever growth gets stuck.
    # greedy_kernels.py says what each value forbids.
    growth, rule, column, strict_columns = shape.empty(0), -n.bit_length(), 0, 0
    while (column := _extend(growth, shape, column, rule)) < p:
        rule, strict_columns = rule + 1, column
    table = growth.table
    # If the previous, stricter rule held for nearly all the columns, a fresh start that breaks
    # ties in another way may keep it for all of them.
    if 10 * strict_columns >= 9 * p:
        attempts = min(_MOST_ATTEMPTS, _MOST_SAVED // (p * shape.column_work * _RETRIES_A_COLUMN))
        retries = map(shape.empty, range(1, attempts + 1))
        table = next((g.table for g in retries if _extend(g, shape, 0, rule - 1) == p), table)
    return StoredGraph(table, n, {"family": "greedy", "n": n, "p": p, "degree": degree})


class Shape(NamedTuple):
    """The size of a greedy graph, and what follows from it before the graph is built."""

    n: int
    p: int
    degree: int

    @property
    def heaviest(self) -> int:
        """The largest weight that a row may reach, which is 1 above the rounded mean."""
        return max(2, (2 * self.p * self.degree + self.n) // (2 * self.n) + 1)

    @property
    def words(self) -> int:
        """The 64-bit words in a set of rows."""
        return ceil_div(self.n, 64)

    @property
    def column_work(self) -> int:
        """About how many array entries are visited to place one column without backtracking."""
        return self.degree * (self.heaviest + self.words + self.degree)

    def empty(self, attempt: int) -> Growth:
        rows, by_weight = np.arange(self.n), np.zeros((self.heaviest + 1, self.words), np.int64)
        np.bitwise_or.at(by_weight[0], rows // 64, np.int64(1) << rows % 64)
        return Growth(
            table=np.empty((self.p, self.degree), np.int32),
            members=np.empty((self.n, self.heaviest), np.int32),
            weights=np.zeros(self.n, np.int64),
            by_weight=by_weight,
            mates=np.zeros((self.n, self.words), np.int64),
            hits=np.zeros(self.p, np.min_scalar_type(self.degree)),
            attempt=attempt,
        )


def _extend(growth: Growth, shape: Shape, column: int, rule: int) -> int:
    """Add columns from `column` on while `rule` can be kept, and return how many there are."""
    from expanders.constructions.greedy_kernels import grow

    # The search has a budget of work, which gains `income` with each column that it places.
    credit, income = _RESERVE, _RETRIES_A_COLUMN * shape.column_work
    while column < shape.p and credit >= 0:
        column, credit = grow(growth, column, rule, credit, income, max(_MOST_SAVED, income))
    return column
