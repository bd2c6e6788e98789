"""Sets of columns that a graph's algebra makes dependent, or likely to be.

These are proposals. Whoever relies on one must compare the rows of its columns.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from operator import mul

import numpy as np

from expanders._support.budget import Budget
from expanders.constructions.linear_code import LinearCodeGraph
from expanders.field import finite_field
from expanders.graph import Graph, Ints

MAX_CANCELLING_EDGES = 2**25
_ALWAYS_AFFORDED_EDGES = 2**16
_WORK_PER_EDGE = 60
_MAX_BOX_DIMENSION = 12

Halves = tuple[list[int], list[int]]


def cancelling_sets(graph: Graph, budget: Budget) -> Halves | None:
    """Two small disjoint sets of columns that are expected to meet each row equally often."""
    edges = min(
        MAX_CANCELLING_EDGES, max(_ALWAYS_AFFORDED_EDGES, budget.remaining / _WORK_PER_EDGE)
    )
    family, most = graph.unshuffled, int(edges) // (2 * graph.degree)
    boxes = _boxes(family) if isinstance(family, LinearCodeGraph) else ()
    proposals = [halves for halves in boxes if len(halves[0]) <= most]
    if runs := _two_runs(family, min([most, *(len(plus) for plus, _ in proposals)])):
        proposals.insert(0, runs)
    if not proposals:
        return None
    plus, minus = min(proposals, key=lambda halves: len(halves[0]))
    budget.spend(_WORK_PER_EDGE * 2 * len(plus) * graph.degree)
    places = graph.from_unshuffled(np.array(plus + minus, np.int64)).tolist()
    return places[: len(plus)], places[len(plus) :]


def run_length(graph: Graph, most: int) -> int | None:
    """After how many columns the first row of column 0 comes back, if that is at most `most`.

    In the polynomial families this is q: a run of q columns differs only in the constant term.
    """
    if isinstance(graph, LinearCodeGraph):
        return int(graph.radices[0]) if graph.radices[0] <= most else None
    count, stop = 4, min(graph.p, most + 1)
    while count < 4 * stop:
        first_rows = graph.neighbors(np.arange(min(count, stop)))[:, 0]
        if (repeats := np.flatnonzero(first_rows[1:] == first_rows[0])).size:
            return int(repeats[0]) + 1
        count *= 4
    return None


def _two_runs(graph: Graph, most: int) -> Halves | None:
    """A run of a Reed–Solomon graph with d ≤ q meets every row once, and so does the next run."""
    length = run_length(graph, most)
    if length is None or 2 * length > graph.p:
        return None
    first, second = list(range(length)), list(range(length, 2 * length))
    rows, other_rows = (np.sort(graph.neighbors(run), axis=None) for run in (first, second))
    return (first, second) if np.array_equal(rows, other_rows) else None


def _boxes(code: LinearCodeGraph) -> Iterator[Halves]:
    """The sums of all subsets of some codewords, with signs that alternate as on a chessboard.

    Adding a codeword that vanishes at a seed keeps the row of that seed and flips the sign. So all
    rows cancel if each seed has such a codeword, which takes few of them when the degree is low.
    """
    from expanders._support.field_kernels import subtract, vanishing_message

    field, digits = finite_field(code.q), _place_values(code).size
    # If the leading digit has few values, the sums may fit only among the columns without it.
    for used in (digits, digits - 1):
        if used < 2 or code.degree > _MAX_BOX_DIMENSION * (used - 1):
            continue
        corners, signs = np.zeros((1, digits), np.int64), [1]
        for first in range(0, code.degree, used - 1):
            seeds = code.generator[:used, first : first + used - 1]
            side = np.pad(vanishing_message(field, np.ascontiguousarray(seeds)), (0, digits - used))
            opposite = np.tile(subtract(field, 0 * side, side), len(corners))
            moved = subtract(field, corners.ravel(), opposite).reshape(corners.shape)
            corners, signs = np.vstack([corners, moved]), signs + [-sign for sign in signs]
        columns = _columns_of(code, corners)
        if columns.size == len(signs):
            plus, minus = (Counter(columns[np.equal(signs, sign)].tolist()) for sign in (1, -1))
            plus, minus = plus - minus, minus - plus
            if {*plus.values(), *minus.values()} == {1}:
                yield list(plus), list(minus)


def subcode_columns(graph: Graph, count: int) -> Ints:
    """Up to `count` columns of a linear code that share as many rows with column 0 as can be.

    The first q of them agree at k − 1 seeds, the first q² at k − 2, and so on. Any other graph has
    no such columns.
    """
    code = graph.unshuffled
    if not isinstance(code, LinearCodeGraph):
        return np.empty(0, np.int64)
    from expanders._support.field_kernels import multiply, subtract, vanishing_message

    field, places = finite_field(code.q), _place_values(code)
    # A leading digit with few values would leave most of the subcode outside the graph.
    used = places.size - (4 * code.p < int(places[-1]) * int(code.radices[places.size - 1]))
    members: Ints = np.zeros((1, places.size), np.int64)
    for zeros in reversed(range(min(used, code.degree))):
        if len(members) >= 4 * count:
            break
        seeds = np.ascontiguousarray(code.generator[: zeros + 1, :zeros])
        message = np.pad(vanishing_message(field, seeds), (0, places.size - zeros - 1))
        factors = np.arange(min(code.q, -(-4 * count // len(members))))
        steps = multiply(field, np.tile(message, factors.size), factors.repeat(places.size))
        steps = subtract(field, 0 * steps, steps).reshape(factors.size, 1, places.size)
        old, steps = (part.ravel() for part in np.broadcast_arrays(members, steps))
        members = subtract(field, old, steps).reshape(-1, places.size)
    return graph.from_unshuffled(_columns_of(code, members)[:count])


def _place_values(code: LinearCodeGraph) -> Ints:
    """What each digit counts in a column's number, for the digits that some column uses."""
    places = accumulate(code.radices.tolist()[:-1], mul, initial=1)
    return np.array([place for place in places if place < max(code.p, 2)], np.uint64)


def _columns_of(code: LinearCodeGraph, messages: Ints) -> Ints:
    """The columns with these digits. Messages that are no columns of the graph are left out."""
    places = _place_values(code)
    fits = (messages < code.radices[: places.size]).all(axis=1)
    fits &= messages[:, -1] <= (code.p - 1) // int(places[-1])
    columns = messages[fits].astype(np.uint64) @ places
    return np.asarray(columns[columns < code.p], np.int64)
