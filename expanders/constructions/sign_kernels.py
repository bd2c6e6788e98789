"""Compiled loops that read a `SignedTable`, and two ways to do a sweep of `orthogonalizing_signs`.

In a sweep, an edge that has no sign yet holds 0. An edge's `pull` is how much larger the sum of
squares is with +1 there than with −1, up to a constant factor. A sweep returns the total size of
the pulls that changed a sign.
"""

import numpy as np

from expanders._support.jit import inlined, kernel
from expanders.graph import Floats, Ints


@kernel
def split_off_signs(edges: Ints, size: float, values: Floats) -> None:
    """Turn 2i + 1 into row i with the value `size`, and 2i into row i with −size."""
    for place in range(edges.size):
        values[place] = size if edges[place] & 1 else -size
        edges[place] >>= 1


@kernel
def signed_sums(table: Ints, r: Floats, sums: Floats) -> None:
    signs = np.array([-1.0, 1.0])
    for column in range(table.shape[0]):
        total = 0.0
        for place in range(table.shape[1]):
            edge = np.uint64(table[column, place])
            total += r[edge >> np.uint64(1)] * signs[edge & np.uint64(1)]
        sums[column] = total


@inlined
def _against(pull: int, tie: int) -> int:
    return -1 if pull > 0 else 1 if pull < 0 else int(tie)


@kernel
def sweep_by_rows(
    table: Ints, products: Ints, signs: Ints, ties: Ints, start: int, stop: int
) -> int:
    """Keep the inner product of rows a < b at products[b(b − 1)/2 + a]."""
    degree, gain = table.shape[1], 0
    bases, pulls = np.empty(degree, np.int64), np.empty(degree, np.int64)
    for column in range(start, stop):
        rows, own = table[column], signs[column]
        for edge in range(degree):
            bases[edge], pull = np.int64(rows[edge]) * (rows[edge] - 1) // 2, 0
            for other in range(edge):
                rest = products[np.uint64(bases[edge] + rows[other])] - own[edge] * own[other]
                pull += rest * own[other]
                pulls[other] += rest * own[edge]
            pulls[edge] = pull
        for edge in range(degree):
            step = _against(pulls[edge], ties[column, edge]) - own[edge]
            if step:
                for other in range(edge):
                    products[np.uint64(bases[edge] + rows[other])] += step * own[other]
                for other in range(edge + 1, degree):
                    pair = np.uint64(bases[other] + rows[edge])
                    pulls[other] += step * (products[pair] - own[edge] * own[other])
                    products[pair] += step * own[other]
                own[edge] += step
                gain += abs(pulls[edge])
    return gain


@kernel
def sweep_by_columns(
    table: Ints,
    starts: Ints,
    members: Ints,
    products: Ints,
    signs: Ints,
    ties: Ints,
    start: int,
    stop: int,
) -> int:
    """Compute each column's inner products afresh, for a graph with too many pairs of rows to keep.

    Row r has the edges members[starts[r] : starts[r + 1]], each as (column, place in the column).
    `products` is all zeros between columns.
    """
    degree, gain = table.shape[1], 0
    for column in range(start, stop):
        rows, own = table[column], signs[column]
        for edge in range(degree):
            _add_row(starts, members, rows[edge], signs, own[edge], products)
        for edge in range(degree):
            pull = 0
            for member in range(starts[rows[edge]], starts[rows[edge] + 1]):
                other = members[member, 0]
                if other != column:
                    sign = signs[other, members[member, 1]]
                    pull += sign * (products[other] - sign * own[edge])
            step = _against(pull, ties[column, edge]) - own[edge]
            if step:
                _add_row(starts, members, rows[edge], signs, step, products)
                own[edge] += step
                gain += abs(pull)
        for edge in range(degree):
            for member in range(starts[rows[edge]], starts[rows[edge] + 1]):
                products[members[member, 0]] = 0
    return gain


@inlined
def _add_row(starts: Ints, members: Ints, row: int, signs: Ints, times: int, totals: Ints) -> None:
    for member in range(starts[row], starts[row + 1]):
        totals[members[member, 0]] += times * signs[members[member, 0], members[member, 1]]
