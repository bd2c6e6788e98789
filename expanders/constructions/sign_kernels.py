"""Compiled loops over signed edges.

Either of two kernels does one sweep of `orthogonalizing_signs`. An edge without a sign yet holds 0.
An edge's `pull` is what the sum of squares gains, up to a constant factor, if its sign is +1 and
not −1. Both sweeps compute the same pull, and return the total of those that they obeyed.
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


@inlined
def _add_row(members: Ints, owners: Ints, signs: Ints, factor: int, products: Ints) -> None:
    for place in range(members.size):
        products[owners[place]] += factor * signs[members[place]]


@kernel
def sweep_by_columns(
    table: Ints,
    starts: Ints,
    members: Ints,
    owners: Ints,
    products: Ints,
    signs: Ints,
    ties: Ints,
    start: int,
    stop: int,
) -> int:
    """Compute each column's inner products afresh, for a graph with too many pairs of rows to keep.

    Row r has the edges members[starts[r] : starts[r + 1]], whose columns stand in `owners`.
    `products` is all zeros between columns.
    """
    flat, gain = signs.reshape(-1), 0
    for column in range(start, stop):
        # The column is taken out of the matrix, so that it has no product with itself.
        own = signs[column].copy()
        signs[column] = 0
        for edge, row in enumerate(table[column]):
            first, end = starts[row], starts[row + 1]
            _add_row(members[first:end], owners[first:end], flat, own[edge], products)
        for edge, row in enumerate(table[column]):
            first, end, pull = starts[row], starts[row + 1], 0
            for place in range(first, end):
                sign = flat[members[place]]
                pull += sign * (products[owners[place]] - sign * own[edge])
            step = _against(pull, ties[column, edge]) - own[edge]
            if step:
                _add_row(members[first:end], owners[first:end], flat, step, products)
                own[edge] += step
                gain += abs(pull)
        for row in table[column]:
            for place in range(starts[row], starts[row + 1]):
                products[owners[place]] = 0
        signs[column] = own
    return gain
