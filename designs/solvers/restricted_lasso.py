"""The Lasso on a working set of columns.

Coordinate descent finds the signs cheaply, but crawls when the columns are nearly dependent.
A Newton step on those signs is exact, but cubic in the support. They take turns, with equal time.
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
# Rough times in nanoseconds. They steer the work, and never the answer's check.
_NEWTON_OVERHEAD = 200_000


class RestrictedLasso:
    def __init__(self, problem: Problem, columns: Ints, beta: Floats, lam: float) -> None:
        self._matrix = problem.design.columns(columns)
        self._packed = kernels.packed(self._matrix)
        self._norms = kernels.squared_norms(self._packed)
        self._y, self._nonnegative, self._lam = problem.y, problem.nonnegative, lam
        self.beta, self.residual = beta, np.empty(problem.n)
        self._update_residual()

    def solve(self, target: float, polish: bool) -> None:
        """Bring the gap to `target`. With `polish`, end on a Newton step if that is cheap."""
        state = self._y, self._lam, self._nonnegative, self.beta, self.residual
        cycles = 2
        for _ in range(_MAX_TURNS):
            gap = kernels.descend(self._packed, self._norms, *state, cycles, target)
            if gap <= target and not (polish and self._newton_time() < 10 * _NEWTON_OVERHEAD):
                return
            due = int(self._newton_time() / self._cycle_time())
            if gap > target and cycles < due:
                cycles = min(4 * cycles, due)
                continue
            self._newton_step()
            if kernels.restricted_gap(self._packed, *state) <= target:
                return

    def _cycle_time(self) -> float:
        entry_time = 0.8 if self._packed.rows.size else 0.15
        sweeps = 2 + 2 * kernels.EPOCHS_PER_CYCLE * np.count_nonzero(self.beta) / self.beta.size
        return float(sweeps * entry_time * self._packed.values.size + 30 * self.beta.size)

    def _newton_time(self) -> float:
        k = int(np.count_nonzero(self.beta))
        gram = self._y.size / 50 if not self._packed.rows.size else 0
        return _NEWTON_OVERHEAD + k * k * (15 + gram + k / 30)

    def _newton_step(self) -> None:
        support = np.flatnonzero(self.beta)
        if not 0 < support.size <= _MAX_NEWTON_SUPPORT:
            return
        active, lengths = dense_if_small(self._matrix[:, support]), np.sqrt(self._norms[support])
        gram = dense(active.T @ active) / lengths / lengths[:, None]
        # With this ridge, dependent columns send the step along their kernel until one drops out.
        gram.flat[:: support.size + 1] += 1e-14 * (support.size + self._y.size)
        factor = cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False).T
        slope = (active.T @ self.residual - self._lam * np.sign(self.beta[support])) / lengths
        x = self.beta[support] * lengths
        kernels.minimize_on_face(np.ascontiguousarray(factor), slope, x)
        x[abs(x) < 1e-14 * abs(x).max()] = 0  # Rounding error of columns that tie.
        self.beta[support] = x / lengths
        self._update_residual()

    def _update_residual(self) -> None:
        kernels.set_residual(self._packed, self._y, self.beta, self.residual)
