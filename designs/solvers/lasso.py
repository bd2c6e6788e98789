"""The Lasso, on working sets and with a falling λ."""

from math import inf

import numpy as np
from numpy.typing import ArrayLike

from designs.design import DesignLike, real_array
from designs.solvers.fit import Fit, nonzeros, spread
from designs.solvers.kernels import Goal, lasso_gap
from designs.solvers.problem import Problem
from designs.solvers.restricted_lasso import RestrictedLasso
from designs.solvers.spectral_lasso import SpectralLasso
from expanders._support.arguments import real
from expanders._support.threads import one_blas_thread
from expanders.graph import Floats, Ints

_MAX_SCANS = 300
_MAX_STALLS = 5
# Each working set is solved at this share of the largest correlation that is left.
_LAMBDA_STEP = 0.2
_MAX_CANDIDATE_ENTRIES = 2**21
# Within this factor of the wanted gap, the support has mostly settled.
_NEARLY_DONE = 1000


class LassoPath:
    """Solutions for a falling sequence of λ, each started from the last."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.support: Ints = np.empty(0, np.int64)
        self.values: Floats = np.empty(0)
        self.residual = problem.y
        # Each scan adds so many columns that working on them takes about as long as the scan.
        affordable = _MAX_CANDIDATE_ENTRIES * problem.p // max(problem.design.nnz, 1)
        self._candidates = max(64, min(problem.p // 200, 512, affordable))
        self.scan = problem.scan(problem.y, self._candidates)
        self.lam_max = self.scan.largest
        """The least λ at which the solution is 0, if every column is penalised."""
        self._spectral = SpectralLasso(problem) if problem.matrix_free else None

    def solve(
        self, lam: float, tol: float, max_support: float = inf, *, exact: bool = False
    ) -> Fit:
        """Bring the gap to tol·½‖y‖₂², or give up once the support exceeds `max_support`.

        Beside a strong signal, such a gap still leaves room for errors of the size of the noise.
        With `exact`, the optimality conditions must also hold, to tol·lam. Unpenalised columns
        need this, since the gap takes their conditions for granted.
        """
        scale = float(self.problem.y @ self.problem.y) / 2
        goal = Goal(tol * scale, tol if exact else inf)
        converged = self._by_products(lam, goal, max_support)
        is_cut_short = self.problem.matrix_free and self.support.size > max_support
        if not (converged or is_cut_short) and self.problem.turn_to_columns(2 * self.support.size):
            converged = self._by_columns(lam, goal, max_support)
        gap = self._gap(lam) / scale if scale else 0.0
        return Fit(self.problem.p, self.support, self.values, lam, gap, converged)

    def _by_products(self, lam: float, goal: Goal, max_support: float) -> bool:
        if not (self._spectral and self.problem.matrix_free):
            return False
        converged = self._spectral.solve(lam, goal, max_support)
        beta = self._spectral.beta
        self._move_to(np.arange(beta.size), beta, self._spectral.residual)
        return converged

    def _by_columns(self, lam: float, goal: Goal, max_support: float) -> bool:
        level, best, stalls = inf, inf, 0
        for _ in range(_MAX_SCANS):
            if self._meets(lam, goal):
                return True
            if stalls >= _MAX_STALLS or self.support.size > max_support:
                return False
            level = max(lam, min(level, _LAMBDA_STEP * self.scan.largest))
            gap = max(self._gap(level) / 100, goal.gap / 4)
            # Precision is wasted on a working set that is still going to change much.
            nearly_done = level == lam and gap <= _NEARLY_DONE * goal.gap
            self._step(level, Goal(gap, goal.precision / 4 if nearly_done else inf), level == lam)
            objective = float(self.residual @ self.residual) / 2 + lam * self._norm()
            stalls = stalls + 1 if level == lam and objective >= best else 0
            best = min(best, objective)
        return self._meets(lam, goal)

    def _meets(self, lam: float, goal: Goal) -> bool:
        gap_is_met = self._gap(lam) <= goal.gap
        if not gap_is_met or goal.precision == inf:
            return gap_is_met
        # The scan has shown that all other columns meet their conditions.
        _, restricted = self._restricted(self.scan.above(lam), lam)
        return restricted.meets(Goal(inf, goal.precision))

    def _norm(self) -> float:
        return float(self.problem.weights_of(self.support) @ abs(self.values))

    def _gap(self, lam: float) -> float:
        return lasso_gap(self.problem.y, self.residual, self._norm(), float(lam), self.scan.largest)

    def _restricted(self, candidates: Ints, lam: float) -> tuple[Ints, RestrictedLasso]:
        columns = np.unique(np.concatenate([self.support, self.problem.unpenalized, candidates]))
        beta = spread(columns, self.support, self.values)
        return columns, RestrictedLasso(self.problem, columns, beta, lam)

    def _step(self, lam: float, goal: Goal, polish: bool) -> None:
        columns, restricted = self._restricted(self.scan.columns, lam)
        restricted.solve(goal, polish)
        self._move_to(columns, restricted.beta, restricted.residual)

    def _move_to(self, columns: Ints, beta: Floats, residual: Floats) -> None:
        self.support, self.values = nonzeros(columns, beta)
        self.residual = residual
        count = self.support.size + max(self._candidates, self.support.size)
        self.scan = self.problem.scan(self.residual, count)


def lasso(
    X: DesignLike,
    y: ArrayLike,
    lam: float,
    weights: ArrayLike | None = None,
    *,
    tol: float = 1e-8,
    nonnegative: bool = False,
) -> Fit:
    """The Lasso: minimise ½‖y − Xβ‖₂² + lam·Σ weights·|β|.

    Parameters
    ----------
    X : Design, Graph, array_like, SciPy sparse matrix or LinearOperator, of shape (n, p)
        The design. An operator needs its adjoint. No intercept is fitted.
    y : array_like of shape (n,)
        The readings.
    lam : float
        The penalty, in the units of Xᵀy. Above 0. scikit-learn's `alpha` is lam/n.
    weights : array_like of shape (p,), optional
        A factor on the penalty of each column, by default 1. A weight of 0 leaves the column
        unpenalised, and an infinite one keeps it out of the fit.
    tol : float, default 1e-8
        The duality gap to reach, as a share of ½‖y‖₂². Also the share of its penalty by which a
        column's correlation with the residual may miss its optimal value, beyond a rounding error
        of 1e-13·‖y‖₂·max‖X_j‖₂.
    nonnegative : bool, default False
        Require β ≥ 0, in unpenalised columns too.

    Returns
    -------
    Fit
        It is `converged` if the gap and the optimality conditions, evaluated over all p columns,
        meet `tol`.

    Raises
    ------
    ValueError
        If a reading is NaN, infinite or masked, the shapes disagree, `lam` is not above 0, or a
        weight is negative or NaN.

    References
    ----------
    R. Tibshirani, "Regression shrinkage and selection via the lasso", Journal of the Royal
    Statistical Society B 58 (1996), 267–288.

    Examples
    --------
    >>> import numpy as np, designs
    >>> designs.lasso(np.eye(3), [5.0, -3.0, 0.5], lam=1).coef
    array([ 4., -2.,  0.])
    >>> designs.lasso(np.eye(3), [5.0, -3.0, 0.5], lam=1, weights=[2, 1, 0]).coef
    array([ 3. , -2. ,  0.5])
    """
    lam = real("lam", lam, positive=True)
    return lasso_path(X, y, [lam], weights, tol=tol, nonnegative=nonnegative)[0]


@one_blas_thread()
def lasso_path(
    X: DesignLike,
    y: ArrayLike,
    lams: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    tol: float = 1e-8,
    nonnegative: bool = False,
) -> list[Fit]:
    """The Lasso at several penalties, each started from the solution at the next larger one.

    Parameters
    ----------
    X : Design, Graph, array_like, SciPy sparse matrix or LinearOperator, of shape (n, p)
        The design.
    y : array_like of shape (n,)
        The readings.
    lams : array_like of float
        The penalties, in any order and each above 0. Without weights, the solution is 0 from
        ‖Xᵀy‖∞ on.
    weights, tol, nonnegative
        As for `lasso`.

    Returns
    -------
    list of Fit
        One for each of `lams`, in their order.

    Raises
    ------
    ValueError
        As for `lasso`, or if `lams` is not a list of numbers.

    Examples
    --------
    >>> import numpy as np, designs
    >>> fits = designs.lasso_path(np.eye(3), [5.0, -3.0, 0.5], lams=[4, 1, 0.1])
    >>> [fit.support.tolist() for fit in fits]
    [[0], [0, 1], [0, 1, 2]]
    """
    given = real_array("lams", lams)
    if given.ndim != 1:
        raise ValueError(f"lams must be a list of numbers, got shape {given.shape}")
    penalties = [real("each of lams", lam, positive=True) for lam in given.tolist()]
    tol = real("tol", tol, positive=True)
    path = LassoPath(Problem(X, y, nonnegative, weights))
    fits = {lam: path.solve(lam, tol, exact=True) for lam in sorted(set(penalties), reverse=True)}
    return [fits[lam] for lam in penalties]
