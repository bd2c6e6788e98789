"""The overlap ω: the most rows that two columns share."""

from dataclasses import replace
from typing import Any

import numpy as np

from expanders._support.budget import Budget
from expanders._support.threads import in_threads
from expanders.bound import Bound
from expanders.graph import Graph, checked_graph, column_indices
from expanders.neighborhoods.incidence import Incidence
from expanders.neighborhoods.kernels import closest_later

NO_PAIR = "there is no pair of columns"
_BLOCKS_PER_ROUND = 8
_BLOCK_WORK = 1e7
# Every closed form rests on the overlap, so by default all pairs get up to this much work.
_MAX_DEFAULT_WORK = 1.5e10


def overlap(graph: Graph, time_limit: float | None = None) -> Bound[int]:
    """Bound the overlap ω, the most rows that two columns share.

    Parameters
    ----------
    graph : Graph
        A left-regular graph.
    time_limit : float, optional
        Seconds to search. By default the work is fixed, at up to about ten seconds' worth.

    Returns
    -------
    Bound of int
        The witness is the closest pair of columns found.

    Raises
    ------
    ValueError
        If `graph` is not a graph, or `time_limit` is negative.

    Examples
    --------
    >>> bound = expanders.overlap(expanders.from_neighbors([[0, 1, 2], [2, 3, 4], [0, 1, 4]]))
    >>> bound.lower, bound.upper, bound.witness
    (2, 2, (0, 2))
    """
    return bound_overlap(checked_graph(graph), Budget(time_limit))


def bound_overlap(graph: Graph, budget: Budget) -> Bound[int]:
    if graph.p == 1:
        return Bound.between(0, NO_PAIR, 0, NO_PAIR)
    incidence = Incidence(graph, budget)
    # In a transitive graph every pair is equivalent to one that holds column 0. A part of a large
    # graph also begins with column 0, followed by the columns that its family expects to be close.
    count = 1 if incidence.transitive else incidence.columns.size
    width = max(1, int(_BLOCK_WORK / incidence.column_work))

    def closest(span: tuple[int, int]) -> tuple[int, int, int]:
        counts = np.zeros(incidence.columns.size, np.min_scalar_type(graph.degree))
        return closest_later(incidence.lists, *span, counts)

    best, done = closest((0, 1)), 1
    needed = count * incidence.column_work / 2
    is_default = not budget.timed and not budget.exhausted
    is_granted = is_default and needed <= _MAX_DEFAULT_WORK and graph.overlap_bound == graph.degree
    if not incidence.complete:
        budget, is_granted = budget.capped(20 * _BLOCK_WORK), False
    while done < count and best[0] < graph.overlap_bound:
        # An overlap of half the degree proves next to nothing, and is not worth the extra work.
        if budget.exhausted and not (is_granted and 2 * best[0] < graph.degree):
            break
        stop = min(count, done + _BLOCKS_PER_ROUND * width)
        spans = [(start, min(stop, start + width)) for start in range(done, stop, width)]
        found = in_threads(closest, spans)
        best = max(best, *found, key=lambda pair: pair[0])
        budget.spend(
            min(budget.remaining, (stop - done) * incidence.column_work * (1 - done / count))
        )
        done = stop

    shared, *pair = best
    witness = tuple(sorted(incidence.columns[pair].tolist()))
    if incidence.complete and done == count and shared < graph.overlap_bound:
        return Bound.between(shared, "a pair of columns", shared, "all pairs", witness)
    source = "the construction" if graph.overlap_bound < graph.degree else "the degree"
    return Bound.between(shared, "a pair of columns", graph.overlap_bound, source, witness)


def checked_pair(pair: Any, p: int) -> tuple[int, ...]:
    columns = tuple(column_indices(pair, p).tolist())
    if len(columns) != 2 or columns[0] == columns[1]:
        raise ValueError(f"a pair must be two distinct columns, got {pair}")
    return columns


def with_pair(graph: Graph, bound: Bound[int], pair: Any) -> Bound[int]:
    """`bound`, with the rows that `pair` really shares as its lower end."""
    if pair is None:
        return replace(bound, lower=0, witness=None)
    columns = checked_pair(pair, graph.p)
    return replace(bound, lower=np.intersect1d(*graph.neighbors(columns)).size, witness=columns)
