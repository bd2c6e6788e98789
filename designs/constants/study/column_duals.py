"""Juditsky and Nemirovski's bound: a vector hᵢ for each column, with Xᵀhᵢ close to eᵢ.

Any such vectors prove something, so the search for good ones need not be trusted.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np

from designs.constants.kernel.program import KernelProgram
from designs.constants.study.rounding import Rounding
from designs.constants.study.udp_pairs import UdpPair
from expanders._support.budget import Budget
from expanders.graph import Floats, Ints

ROUTE = "a dual vector for each column"
_TILE_ENTRIES = 2**18


class ColumnDuals:
    """What the rows hᵢ of `vectors` prove of `matrix`, whichever `lost_rows` rows are lost."""

    def __init__(
        self, matrix: Floats, vectors: Floats, s: int, lost_rows: int, rounding: Rounding
    ) -> None:
        n, p = matrix.shape
        if vectors.shape != (p, n) or not np.isfinite(vectors).all():
            raise ValueError(f"the dual vectors must be {p} × {n} finite numbers")
        self.vectors = vectors
        lengths, column_lengths = rounding.norm_up(vectors), rounding.norm_up(matrix.T)
        # The terms that are lost are at most the products of the largest entries, in order.
        columns, duals = (
            np.sort(abs(part))[:, ::-1][:, :lost_rows] for part in (matrix.T, vectors)
        )

        def misses(tile: Ints) -> Floats:
            sizes = abs(matrix.T[tile] @ vectors.T - np.eye(tile.size, p, tile[0]))
            sizes += rounding.error(np.outer(column_lengths[tile], lengths), n)
            if lost_rows:
                sizes += rounding.up(columns[tile] @ duals.T, n)
            return np.asarray(sizes)

        def gram(tile: Ints) -> Floats:
            errors = rounding.error(np.outer(lengths[tile], lengths), n)
            return np.asarray(abs(vectors[tile] @ vectors.T) + errors)

        self.kappas: Floats = rounding.up(_largest_sums(misses, p, p), p)
        """kappas[j − 1] bounds ‖Xᵀh − v‖∞, where h = Σ vᵢhᵢ, for any v of j signs."""
        delta = np.sqrt(rounding.up(_largest_sums(gram, p, s)[-1], s))
        self.pair = UdpPair(s, float(self.kappas[s - 1]), float(delta), ROUTE)
        if not np.isfinite([self.kappas[-1], delta]).all():
            raise ValueError("the dual vectors are too large to evaluate")


def tiles(rows: Ints, p: int) -> list[Ints]:
    """These rows of a p × p matrix, in groups that fit the cache."""
    return np.array_split(rows, min(rows.size, -(-rows.size * p // _TILE_ENTRIES)))


def _largest_sums(rows: Callable[[Ints], Floats], p: int, count: int) -> Floats:
    """For j = 1 … count, the largest sum of j entries from one row of a p × p matrix."""
    ordered = (np.sort(rows(tile))[:, : -count - 1 : -1] for tile in tiles(np.arange(p), p))
    return np.asarray(reduce(np.maximum, (part.cumsum(axis=1).max(axis=0) for part in ordered)))


def evaluation_work(n: int, p: int) -> float:
    return p * p * (n / 12 + 30)


def optimal_vectors(matrix: Floats, budget: Budget) -> Floats | None:
    """The hᵢ that minimise ‖Xᵀhᵢ − eᵢ‖∞, one LP a column, or None if they do not fit the budget."""
    n, p = matrix.shape
    if p * KernelProgram.expected_work(matrix) > budget.remaining:
        return None
    program, vectors = KernelProgram(matrix), np.empty((p, n))
    for column in range(p):
        solution = program.solve(np.eye(1, p, column)[0], budget)
        if solution is None:
            return None
        vectors[column] = solution[1]
    return vectors
