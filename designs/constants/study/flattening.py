"""The search for a dual vector hᵢ of each column whose leaks, the other entries of Xᵀhᵢ, are small.

It runs in single precision and is not trusted: `ColumnDuals` evaluates what it finds.
"""

from collections.abc import Iterator
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from designs.constants.study.column_duals import evaluation_work, tiles
from expanders._support.budget import Budget
from expanders.graph import Floats, Ints

# These were tuned on Gaussian matrices and random graphs from 100 × 3,000 to 200 × 400. A step of
# 2.2 already oscillates. At 230 × 2,000, more passes gain less than 1% on the worst column.
_STEP = 1.5
_PASSES, _TIMED_PASSES = 14, 100
_STEPS_PER_ROUND = 4
# Steering the worst columns apart lowers κ by about this factor, after so many rounds for each.
_GAIN_OF_STEERING = 1.025
_STEERED_COLUMNS, _STEERING_ROUNDS = 32, 5
_CALL_WORK = 100_000


def flattened_vectors(matrix: Floats, budget: Budget) -> Iterator[Floats]:
    """The hᵢ of least squares, which tend to have the least Δ, and then those with the least κ."""
    n, p = matrix.shape
    if not budget.take(n * p * min(n, p) / 2 + evaluation_work(n, p)):
        return
    left, singular, basis = np.linalg.svd(matrix, full_matrices=False)
    rank = np.count_nonzero(singular > 1e-9 * singular[0])
    basis, to_vectors = basis[:rank], (left[:, :rank] / singular[:rank]).T
    leverage = (basis**2).sum(axis=0)[:, None]
    lift = basis.T / np.where(leverage > 1e-18, leverage, np.inf)
    leaks = [abs(_leaks(lift[tile], basis, tile)).max(axis=1) for tile in tiles(np.arange(p), p)]
    yield lift / (1 + np.concatenate(leaks)[:, None]) @ to_vectors
    if rank == p:
        return

    search = _Flattening(basis, lift)
    spare = budget.remaining - evaluation_work(n, p)
    steps = min(spare / search.step_work, p * (_TIMED_PASSES if budget.timed else _PASSES))
    if steps < _STEPS_PER_ROUND * p:
        return
    search.flatten(steps, budget)
    if np.isfinite(search.leaks).all():
        scales = 1 / (1 + search.leaks[:, None])
        yield search.best * scales @ to_vectors
        if search.steer_apart(scales, budget):
            yield search.best * scales @ to_vectors


def _leaks(rows: NDArray[Any], basis: NDArray[Any], columns: Ints) -> NDArray[Any]:
    """Xᵀhᵢ without its entry i, for each i in `columns`."""
    leaks: NDArray[Any] = rows @ basis
    leaks[np.arange(columns.size), columns] = 0
    return leaks


class _Flattening:
    """Accelerated projections, which keep entry i of Xᵀhᵢ at 1 and push down its largest leaks.

    A row z stands for Xᵀh = z·basis.
    """

    def __init__(self, basis: Floats, lift: Floats) -> None:
        rank, p = basis.shape
        self._basis, self._lift = basis.astype(np.float32), lift.astype(np.float32)
        self._current, self._ahead, self.best = (self._lift.copy() for _ in range(3))
        self.leaks = np.full(p, np.inf)
        """The largest leak of each row of `best`."""
        self._steps = np.zeros((p, 1), np.float32)
        # At the LP's optimum, about `rank` leaks are equal. Clipping half as many is quickest.
        self._clipped = max(1, int(rank) // 2)
        # The divisor is the largest eigenvalue that so many random columns of the basis would have.
        self._step = _STEP / ((sqrt(self._clipped) + sqrt(rank)) ** 2 / p)
        self.step_work = p * (rank / 25 + 4)

    def flatten(self, steps: float, budget: Budget) -> None:
        """Share out the steps. The worst columns set κ, so each round gives them a third."""
        count = p = self.leaks.size
        while count and budget.take(_STEPS_PER_ROUND * (_CALL_WORK + count * self.step_work)):
            worst = np.argsort(-self.leaks, kind="stable")[:count]
            for tile in tiles(worst, p):
                self._advance(tile)
            steps -= _STEPS_PER_ROUND * count
            count = min(p, int(steps / 3 / _STEPS_PER_ROUND))

    def steer_apart(self, scales: Floats, budget: Budget) -> bool:
        """If κ(s) is just above ½, make the worst columns leak where the others leak least.

        κ(s) adds up s leaks onto one column, so it falls although each largest leak rises.
        """
        rank, p = self._basis.shape
        order = np.argsort(-self.leaks, kind="stable")
        kappas = (1 - scales[order, 0]).cumsum()
        s, worst = int(np.searchsorted(kappas, 0.5)) + 1, order[:_STEERED_COLUMNS]
        work = worst.size * _STEERING_ROUNDS * _STEPS_PER_ROUND * (_CALL_WORK + rank * p / 4)
        if not 1 < s <= p - worst.size or kappas[s - 1] > _GAIN_OF_STEERING / 2:
            return False
        if not budget.take(work + p * self.step_work):
            return False
        misses = abs((self.best * scales).astype(np.float32) @ self._basis - np.eye(p, dtype="f4"))
        rest = np.partition(misses[order[worst.size :]], -s, axis=0)[-s:]
        for column in worst:
            others = np.vstack([rest, misses[worst[worst != column]]])
            load = np.sort(others, axis=0)[1 - s :].sum(axis=0)
            self._current[column] = self._ahead[column] = self.best[column]
            self.leaks[column], self._steps[column] = np.inf, 0
            for _ in range(_STEERING_ROUNDS):
                self._advance(np.array([column]), (load - load.max()) / scales[column].item())
            image = self.best[column] @ self._basis * scales[column]
            misses[column] = abs(image - np.eye(1, p, column)[0])
        return True

    def _advance(self, columns: Ints, offsets: Floats | None = None) -> None:
        """One round of steps. With `offsets`, a leak onto column j counts offsets[j] more."""
        basis, lift, own = self._basis, self._lift[columns], self._basis[:, columns].T
        current, ahead = self._current[columns], self._ahead[columns]
        for _ in range(_STEPS_PER_ROUND):
            leaks = _leaks(ahead, basis, columns)
            sizes = abs(leaks) if offsets is None else abs(leaks) + offsets
            sizes.partition(-self._clipped - 1)
            level, largest = sizes[:, [-self._clipped - 1]], sizes[:, -self._clipped :].max(axis=1)
            is_better = largest < self.leaks[columns]
            self.best[columns[is_better]] = ahead[is_better]
            self.leaks[columns[is_better]] = largest[is_better]
            level = level if offsets is None else np.maximum(level - offsets, 0)
            leaks -= np.clip(leaks, -level, level, out=sizes)
            moved = ahead - self._step * (leaks @ basis.T)
            moved += lift * (1 - (moved * own).sum(axis=1, keepdims=True))
            steps = self._steps[columns]
            current, ahead = moved, moved + steps / (steps + 3) * (moved - current)
            self._steps[columns] += 1
        self._current[columns], self._ahead[columns] = current, ahead
