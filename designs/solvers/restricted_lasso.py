"""The Lasso on a working set of columns.

Coordinate descent finds the signs cheaply, but crawls when the columns are nearly dependent.
A Newton step on those signs is exact, but cubic in the support. They take turns of equal time.
"""

import numpy as np
from scipy.linalg import cholesky

from designs.design import dense
from designs.solvers import kernels
from designs.solvers.least_squares import dense_if_small
from designs.solvers.problem import Problem
from expanders.graph import Floats, Ints

_MAX_TURNS = 60
_MAX_NEWTON_SUPPORT = 6000
# Times here are rough counts of nanoseconds. They decide what to try next, and nothing else.
_NEWTON_OVERHEAD = 200_000


class RestrictedLasso:
    def __init__(self, problem: Problem, columns: Ints, beta: Floats, lam: float) -> None:
        self._matrix = problem.design.columns(columns)
        self._packed = kernels.packed(self._matrix)
        self._squared_norms = kernels.squared_norms(self._packed)
        self._objective = problem.objective(lam, columns)
        self.beta, self.residual = beta, np.empty(problem.n)
        self._update_residual()

    def meets(self, goal: kernels.Goal) -> bool:
        correlations = kernels.correlate(self._packed, self.residual)
        return kernels.meets(self._objective, goal, self.beta, self.residual, correlations)

    def solve(self, goal: kernels.Goal, polish: bool) -> None:
        """Work until the goal is met. With `polish`, end on a Newton step if that is cheap."""
        cycles, a, norms = 2, self._packed, self._squared_norms
        for _ in range(_MAX_TURNS):
            met = kernels.descend(a, norms, self._objective, goal, self.beta, self.residual, cycles)
            if met and not (polish and self._newton_time() < 10 * _NEWTON_OVERHEAD):
                return
            cycles_per_newton_step = int(self._newton_time() / self._cycle_time())
            if not met and cycles < cycles_per_newton_step:
                cycles = min(4 * cycles, cycles_per_newton_step)
                continue
            self._newton_step()
            if self.meets(goal):
                return

    def _cycle_time(self) -> float:
        entry_time = 0.8 if self._packed.rows.size else 0.15
        sweeps = 2 + 2 * kernels.EPOCHS_PER_CYCLE * np.count_nonzero(self.beta) / self.beta.size
        return float(sweeps * entry_time * self._packed.values.size + 30 * self.beta.size)

    def _newton_time(self) -> float:
        k = int(np.count_nonzero(self.beta))
        gram = self._objective.y.size / 50 if not self._packed.rows.size else 0
        return _NEWTON_OVERHEAD + k * k * (15 + gram + k / 30)

    def _newton_step(self) -> None:
        support = np.flatnonzero(self.beta)
        if not 0 < support.size <= _MAX_NEWTON_SUPPORT:
            return
        active = dense_if_small(self._matrix[:, support])
        lengths = np.sqrt(self._squared_norms[support])
        penalties = self._objective.lam * self._objective.weights[support]
        gram = dense(active.T @ active) / lengths / lengths[:, None]
        # With this ridge, dependent columns send the step along their kernel until one drops out.
        gram.flat[:: support.size + 1] += 1e-14 * (support.size + self._objective.y.size)
        factor = cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False).T
        slope = (active.T @ self.residual - penalties * np.sign(self.beta[support])) / lengths
        x = self.beta[support] * lengths
        keeps_sign = (penalties > 0) | self._objective.nonnegative
        kernels.minimize_on_face(np.ascontiguousarray(factor), slope, x, keeps_sign)
        # Where columns tie, rounding leaves tiny values in place of zeros.
        x[abs(x) < 1e-14 * abs(x).max()] = 0
        self.beta[support] = x / lengths
        self._update_residual()

    def _update_residual(self) -> None:
        kernels.set_residual(self._packed, self._objective.y, self.beta, self.residual)
