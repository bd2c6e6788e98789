"""The Lasso on an operator, by proximal steps of two products each.

Each step takes its length from the curvature along the last one, by Barzilai and Borwein's rule.
A falling λ keeps the iterates sparse, and so keeps that curvature low.
"""

from math import inf

import numpy as np

from designs.solvers import kernels
from designs.solvers.metric import FIRST_CURVATURE
from designs.solvers.problem import Problem

# λ falls by this factor whenever no correlation exceeds it by more than the second. Factors from
# 0.3 to 0.7 took within a quarter as many products, on a DCT and on Haar wavelets.
_LAMBDA_STEP, _NEAR = 0.5, 1.5
# Until the correlations are this near λ, the support may be several times its final size.
_SETTLED = 1.05
# A step may raise the objective, though not above the worst of this many earlier values.
_MEMORY = 6


class SpectralLasso:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._metric = problem, problem.metric(np.arange(problem.p))
        self.beta, self.residual = np.zeros(problem.p), problem.y
        self._correlations = self._metric.transposed @ problem.y
        self._curvature = FIRST_CURVATURE

    def solve(self, lam: float, goal: kernels.Goal, max_support: float) -> bool:
        """Go on from the last solution, and say whether the goal was met."""
        objective = self._problem.objective(lam, np.arange(self._problem.p))
        level = inf
        for _ in range(self._problem.operator_steps):
            if kernels.meets(objective, goal, self.beta, self.residual, self._correlations):
                return True
            largest = kernels.largest_correlation(objective, self._correlations)
            if level > lam and largest <= _NEAR * level:
                level, earlier = max(lam, _LAMBDA_STEP * min(level, largest)), [0.0]
            elif largest <= _SETTLED * level and np.count_nonzero(self.beta) > max_support:
                break
            # Held as differences from the present value, they survive rounding.
            change = self._step(objective._replace(lam=level), max(earlier))
            earlier = [value - change for value in earlier[1 - _MEMORY :]] + [0.0]
        return False

    def _step(self, objective: kernels.Objective, allowed: float) -> float:
        """Try a step, and take it unless the objective rises by more than is allowed."""
        metric, (y, lam, weights, nonnegative, _) = self._metric, objective
        costs = lam, inf if nonnegative else lam
        beta = metric.step(self.beta, self._correlations, weights, costs, 1.0, self._curvature)
        residual = y - metric.a @ beta
        move, image = beta - self.beta, self.residual - residual
        penalty_change = lam * (weights @ (abs(beta) - abs(self.beta)))
        change = float(image @ image / 2 - self._correlations @ move + penalty_change)
        curvature = metric.curvature_along(move, image)
        if change > allowed and curvature > self._curvature:
            self._curvature = max(curvature, 2 * self._curvature)
            return 0.0
        self._curvature = max(curvature, self._curvature / 100, 1e-12)
        self.beta, self.residual = beta, residual
        self._correlations = metric.transposed @ residual
        return change
