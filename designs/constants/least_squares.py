"""Non-negative least squares, which solves the constants' quadratic programs."""

import numpy as np
from scipy.optimize import nnls

from expanders.budget import Budget
from expanders.graph import Floats


def affordable(rows: int, points: int, budget: Budget) -> bool:
    """Charge for one call of `nearest_mixture`, which cannot be stopped, if the budget allows."""
    return budget.take(300_000 + rows * points * (10 + min(rows, points)))


def nearest_mixture(points: Floats, heights: Floats) -> Floats | None:
    """The weights w ≥ 0 that minimise ‖points·w‖² + (⟨heights, w⟩ − 1)²."""
    target = np.zeros(len(points) + 1)
    target[-1] = 1
    try:
        weights = nnls(np.vstack([points, heights]), target, maxiter=20 * (len(points) + 10))[0]
    except RuntimeError:  # The iteration limit.
        return None
    return np.asarray(weights)
