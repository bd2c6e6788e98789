"""The Lasso, on working sets and with a falling λ."""

import numpy as np
from numpy.typing import ArrayLike

from designs.design import DesignLike
from designs.solvers.fit import Fit, nonzeros
from designs.solvers.kernels import lasso_gap
from designs.solvers.problem import Problem
from designs.solvers.restricted_lasso import RestrictedLasso
from expanders._support.arguments import real
from expanders._support.threads import one_blas_thread
from expanders.graph import Floats, Ints

_MAX_SCANS = 300
_MAX_STALLS = 5
# Each working set is solved at this share of the largest correlation that is left.
_LAMBDA_STEP = 0.2
_MAX_CANDIDATE_ENTRIES = 2**21


class LassoPath:
    """Solutions for a falling sequence of λ, each started from the last."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.support: Ints = np.empty(0, np.int64)
        self.values: Floats = np.empty(0)
        self.residual = problem.y
        # Enough that working on them takes about as long as a scan.
        affordable = _MAX_CANDIDATE_ENTRIES * problem.p // max(problem.design.nnz, 1)
        self._candidates = max(64, min(problem.p // 200, 512, affordable))
        self.scan = problem.scan(problem.y, self._candidates)
        self.lam_max = self.scan.largest
        """The least λ at which the solution is 0."""

    def solve(self, lam: float, tol: float, max_support: float = np.inf) -> Fit:
        scale = float(self.problem.y @ self.problem.y) / 2
        level, best, stalls = np.inf, np.inf, 0
        for _ in range(_MAX_SCANS):
            gap = self._gap(lam)
            if gap <= tol * scale or stalls >= _MAX_STALLS or self.support.size > max_support:
                break
            level = max(lam, min(level, _LAMBDA_STEP * self.scan.largest))
            target = max(self._gap(level) / 100, tol * scale / 4)
            self._step(level, target, final=level == lam)
            objective = self.residual @ self.residual / 2 + lam * abs(self.values).sum()
            stalls = stalls + 1 if level == lam and objective >= best else 0
            best = min(best, objective)
        gap = self._gap(lam) / scale if scale else 0.0
        return Fit(self.problem.p, self.support, self.values, lam, gap, gap <= tol)

    def _gap(self, lam: float) -> float:
        # A copy, since the kernel would be compiled again for the read-only array of a Fit.
        return lasso_gap(self.problem.y, self.residual, self.values.copy(), lam, self.scan.largest)

    def _step(self, lam: float, target: float, final: bool) -> None:
        columns = np.union1d(self.support, self.scan.columns)
        beta = np.zeros(columns.size)
        beta[np.searchsorted(columns, self.support)] = self.values
        restricted = RestrictedLasso(self.problem, columns, beta, lam)
        restricted.solve(target, polish=final)
        self.support, self.values = nonzeros(columns, restricted.beta)
        self.residual = restricted.residual
        count = self.support.size + max(self._candidates, self.support.size)
        self.scan = self.problem.scan(self.residual, count)


@one_blas_thread()
def lasso(
    X: DesignLike, y: ArrayLike, lam: float, tol: float = 1e-8, *, nonnegative: bool = False
) -> Fit:
    """Minimise ½‖y − Xβ‖₂² + lam·‖β‖₁, with no intercept, to a duality gap of tol·½‖y‖₂².

    scikit-learn's `alpha` is lam/n.
    """
    lam, tol = real("lam", lam, positive=True), real("tol", tol, positive=True)
    return LassoPath(Problem(X, y, nonnegative)).solve(lam, tol)
