"""Juditsky and Nemirovski's bound: a vector hᵢ for each column, with Xᵀhᵢ close to eᵢ.

Any such vectors prove something, so the search for good ones need not be trusted.
"""

from collections.abc import Iterator

import numpy as np

from designs.constants.kernel.program import KernelProgram
from designs.constants.study.rounding import Rounding
from designs.constants.study.udp_pairs import UdpPair
from expanders._support.budget import Budget
from expanders.graph import Floats

ROUTE = "a dual vector for each column"
_CHECKPOINTS = (0, 16, 64)


class ColumnDuals:
    """What the rows hᵢ of `vectors` prove of `matrix`."""

    def __init__(self, matrix: Floats, vectors: Floats, s: int, rounding: Rounding) -> None:
        n, p = matrix.shape
        if vectors.shape != (p, n) or not np.isfinite(vectors).all():
            raise ValueError(f"the dual vectors must be {p} × {n} finite numbers")
        self.vectors = vectors
        lengths = rounding.norm_up(vectors)
        misses = abs(matrix.T @ vectors.T - np.eye(p))
        misses += rounding.error(np.outer(rounding.norm_up(matrix.T), lengths), n)
        self.kappas: Floats = rounding.up(_largest_sums(misses, p), p)
        """kappas[j − 1] bounds ‖Xᵀh − v‖∞, where h = Σ vᵢhᵢ, for any v of j signs."""
        gram = abs(vectors @ vectors.T) + rounding.error(np.outer(lengths, lengths), n)
        delta = np.sqrt(rounding.up(_largest_sums(gram, s)[-1], s))
        self.pair = UdpPair(s, float(self.kappas[s - 1]), float(delta), ROUTE)
        if not np.isfinite([self.kappas[-1], delta]).all():
            raise ValueError("the dual vectors are too large to evaluate")


def _largest_sums(values: Floats, count: int) -> Floats:
    """For j = 1 … count, the largest sum of j entries from one row."""
    return np.asarray(np.sort(values)[:, : -count - 1 : -1].cumsum(axis=1).max(axis=0))


def evaluation_work(n: int, p: int) -> float:
    return p * p * (n / 12 + 50)


def flattened_vectors(matrix: Floats, budget: Budget) -> Iterator[Floats]:
    """Ever flatter Xᵀhᵢ for all columns at once, by accelerated projections.

    It starts from least squares, keeps entry i at 1, and pushes down the largest other entries.
    """
    n, p = matrix.shape
    if not budget.take(n * p * min(n, p) / 2 + 2 * evaluation_work(n, p)):
        return
    left, singular, basis = np.linalg.svd(matrix, full_matrices=False)
    rank = np.count_nonzero(singular > 1e-9 * singular[0])
    basis, to_vectors = basis[:rank], (left[:, :rank] / singular[:rank]).T
    leverage = (basis**2).sum(axis=0)[:, None]
    lift = basis.T / np.where(leverage > 1e-18, leverage, np.inf)
    current = ahead = lift
    for step in range(_CHECKPOINTS[-1] + 1):
        leaks = ahead @ basis
        np.fill_diagonal(leaks, 0)
        largest = abs(leaks).max(axis=1, keepdims=True)
        typical = np.sqrt(np.einsum("ij,ij->i", leaks, leaks) / p)[:, None]
        reserve = 1.5 * evaluation_work(n, p)
        last = budget.remaining < reserve or not budget.take(50_000 + p * p * (rank / 12 + 8))
        if last or step in _CHECKPOINTS:
            yield ahead / (1 + largest) @ to_vectors
        if last or rank == p:
            return
        level = (largest + 2 * np.minimum(typical, largest)) / 3
        leaks -= np.clip(leaks, -level, level)
        moved = ahead - 1.3 * (leaks @ basis.T)
        moved += lift * (1 - np.einsum("ij,ji->i", moved, basis))[:, None]
        current, ahead = moved, moved + step / (step + 3) * (moved - current)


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
