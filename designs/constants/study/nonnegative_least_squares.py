"""Non-negative least squares, which solves the constants' quadratic programs.

SciPy's `nnls` stops short of the optimum on the many ties of a binary matrix, and has no budget.
"""

import numpy as np
from scipy.linalg import qr_delete, solve_triangular

from expanders._support.budget import Budget
from expanders.graph import Floats


def affordable(rows: int, points: int, budget: Budget) -> bool:
    """Whether a problem of this size is worth setting up."""
    return rows * points <= 2**24 and budget.take(200_000 + 10 * rows * points)


def nearest_mixture(points: Floats, heights: Floats, budget: Budget) -> tuple[Floats, bool]:
    """Weights w ≥ 0 that minimise ‖points·w‖² + (⟨heights, w⟩ − 1)², by Lawson and Hanson.

    If the budget ends first, they are the best so far, and the second result is False.
    """
    matrix = np.vstack([points, heights])
    rows, count = matrix.shape
    q, r = np.empty((rows, 0)), np.empty((0, 0))
    active, weights, residual = np.empty(0, int), np.empty(0), np.eye(1, rows, rows - 1)[0]
    finished = True
    for _ in range(20 * rows):
        slopes = residual @ matrix
        slopes[active] = 0
        entering, length = slopes.argmax(), np.linalg.norm(residual)
        if slopes[entering] <= 1e-12 * length or length < 1e-11 or active.size == rows:
            break
        if not budget.take(90_000 + rows * (count / 2 + 6 * active.size)):
            finished = False
            break
        # Gram–Schmidt, twice, which keeps q orthogonal however small the remainder.
        column = matrix[:, entering]
        rest = column - q @ (column @ q)
        rest -= q @ (rest @ q)
        if np.linalg.norm(rest) <= 1e-11 * np.linalg.norm(column):
            break  # The column is dependent, so its slope was rounding error.
        q = np.column_stack([q, rest / np.linalg.norm(rest)])
        r = np.column_stack([np.vstack([r, np.zeros(active.size)]), column @ q])
        active, weights = np.append(active, entering), np.append(weights, 0.0)
        while active.size:
            q, r = q[:, : active.size], r[: active.size]
            free = solve_triangular(r, q[-1], check_finite=False)
            if (free > 0).all():
                weights = free
                break
            steps = np.where(free <= 0, weights / (weights + abs(free) + 1e-300), np.inf)
            leaving = steps.argmin()
            weights = np.delete(np.maximum(weights + steps[leaving] * (free - weights), 0), leaving)
            active = np.delete(active, leaving)
            q, r = qr_delete(q, r, leaving, 1, "col", check_finite=False)
        if entering not in active:
            break
        residual = -q @ q[-1]
        residual[-1] += 1
    mixture = np.zeros(count)
    mixture[active] = weights
    return mixture, finished
