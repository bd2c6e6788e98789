"""The Dantzig selector: an LP on the Lasso's support, grown by the columns that violate it."""

from collections.abc import Generator, Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from designs.design import DesignLike, Matrix, dense
from designs.solvers import kernels
from designs.solvers.dantzig_program import DantzigProgram
from designs.solvers.fit import Fit, nonzeros
from designs.solvers.interior_point import affordable_columns, near_optimal_points
from designs.solvers.l1_program import L1Program
from designs.solvers.lasso import LassoPath
from designs.solvers.least_squares import LeastSquares, dense_if_small
from designs.solvers.problem import Problem
from designs.solvers.pursuit_program import without_ties
from expanders._support.arguments import real
from expanders._support.threads import one_blas_thread
from expanders.graph import Floats, Ints

# However small λ is, rounding keeps the constraint from holding better than this share of ‖Xᵀy‖∞.
_FEASIBILITY_FLOOR = 1e-10
# The simplex method beats the interior-point method up to a support of n/2, kept within this range.
_SIMPLEX_SUPPORT = 70, 180
# A column that is shorter than the longest by more than this may be all rounding error.
_MAX_COST = 1e12

_Rounds = Generator[tuple[Ints, Floats, Floats], None, Ints]
"""Yields candidates (columns, β, u), and returns the working set for the next method."""


@one_blas_thread()
def dantzig(
    X: DesignLike, y: ArrayLike, lam: float, tol: float = 1e-8, *, nonnegative: bool = False
) -> Fit:
    """The Dantzig selector: minimise ‖β‖₁ subject to ‖Xᵀ(y − Xβ)‖∞ ≤ lam.

    Parameters
    ----------
    X : Design, Graph, array_like, SciPy sparse matrix or LinearOperator, of shape (n, p)
        The design. An operator needs its adjoint. No intercept is fitted.
    y : array_like of shape (n,)
        The readings.
    lam : float
        The largest correlation that the residual may keep, in the units of Xᵀy. Above 0.
    tol : float, default 1e-8
        The duality gap to reach, as a share of ‖β‖₁. The constraint is met to within
        tol·lam + 1e-10·‖Xᵀy‖∞.
    nonnegative : bool, default False
        Require β ≥ 0. The constraint is then Xᵀ(y − Xβ) ≤ lam, which some β ≥ 0 always meets.

    Returns
    -------
    Fit
        It is `converged` if the gap and the constraint, evaluated over all p columns, meet `tol`.

    Raises
    ------
    ValueError
        If a reading is NaN, infinite or masked, the shapes disagree, or `lam` is not above 0.

    References
    ----------
    E. Candès and T. Tao, "The Dantzig selector: statistical estimation when p is much larger
    than n", Annals of Statistics 35 (2007), 2313–2351.

    Examples
    --------
    >>> import designs, expanders
    >>> X = designs.from_graph(expanders.reed_solomon(11, 3), "l2")
    >>> fit = designs.dantzig(X, X.columns([4, 700]) @ [3.0, -2.0], lam=0.01)
    >>> fit.support, fit.values.round(1), fit.converged
    (array([  4, 700]), array([ 3., -2.]), True)
    """
    lam, tol = real("lam", lam, positive=True), real("tol", tol, positive=True)
    path = LassoPath(Problem(X, y, nonnegative))
    start = path.solve(lam, tol=1e-6)
    if lam >= path.lam_max:
        return start
    return _WorkingSet(path, lam, tol).solve(start)


class _WorkingSet:
    """The LP on some columns. Each brings its variable and its constraint, so it stays feasible.

    The programs see columns of norm 1, and readings scaled so that ‖Xᵀy‖∞ is 1 for the longest
    column. A shorter column has a cost above 1 instead, which multiplies its entry in the objective
    and its bound. `beta` and the dual vector `u` are in those units.
    """

    def __init__(self, path: LassoPath, lam: float, tol: float) -> None:
        self._path, self._problem, self._lam, self._tol = path, path.problem, lam, tol
        self._allowed = lam * (1 + tol) + _FEASIBILITY_FLOOR * path.lam_max
        self._x_unit = path.problem.design.max_column_norm
        self._y = path.problem.y * self._x_unit / path.lam_max
        self._radius, self._beta_unit = lam / path.lam_max, path.lam_max / self._x_unit**2
        self._fit = Fit(path.problem.p, path.support, path.values, lam, 1.0, False)
        self._violated: Ints = np.empty(0, np.int64)
        """The columns whose primal or dual constraint the last candidate breaks."""
        self._directions = [path.residual]
        """The last candidate's residual and Xu, whose correlations those constraints limit."""

    def solve(self, start: Fit) -> Fit:
        """The converged fit, or else the feasible one of least norm, which may be the Lasso's."""
        best = self._fit
        for columns, beta, u in self._candidates(start):
            feasible = self._evaluate(columns, beta, u)
            if self._fit.converged:
                return self._fit
            if feasible and abs(self._fit.values).sum() <= abs(best.values).sum():
                best = self._fit
        return best

    def _candidates(self, start: Fit) -> Iterator[tuple[Ints, Floats, Floats]]:
        """(columns, β, u) from ever costlier methods, each told what the last one violated."""
        if 0 < start.support.size <= self._problem.n / 2:
            # The Lasso's solution is feasible. Often it is optimal too, and then no LP is needed.
            beta = start.values / self._beta_unit / self._scaled(start.support)[1]
            beta, u = self._polished(start.support, beta, np.sign(beta))
            if (beta * u > 0).all():
                yield start.support, beta, u
        columns = self._grown(np.union1d(start.support, self._path.scan.above(self._lam)))
        small = int(np.clip(self._problem.n // 2, *_SIMPLEX_SUPPORT))
        columns = yield from self._by_simplex(columns, small)
        columns = yield from self._by_interior_point(columns)
        yield from self._by_simplex(columns, self._problem.p)

    def _by_simplex(self, columns: Ints, max_support: int) -> _Rounds:
        """Rounds that each go on from the last basis, while they add columns to a small support."""
        nonnegative = self._problem.nonnegative
        program, held = None, np.empty(0, np.int64)
        while held.size < columns.size and self._fit.support.size <= max_support:
            program = program or L1Program(nonnegative)
            known, new = held.size, np.setdiff1d(columns, held)
            held, (added, costs) = np.concatenate([held, new]), self._scaled(new)
            gram, centre = dense(added.T @ self._scaled(held)[0]), added.T @ self._y
            program.add_columns(gram[:, :known].T, costs)
            upper = np.inf if nonnegative else centre + self._radius * costs
            program.add_rows(gram, centre - self._radius * costs, upper)
            if (solution := program.solve()) is None:
                break
            yield held, *self._polished(held, *solution)
            columns = self._grown(columns)
        return columns

    def _by_interior_point(self, columns: Ints) -> _Rounds:
        """Rounds on generous working sets. If they fail, few columns are left for the simplex."""
        while True:
            columns = self._widened(columns)
            a, costs = self._scaled(columns)
            program = DantzigProgram(a, self._y, self._radius, costs, self._problem.nonnegative)
            for point in near_optimal_points(program):
                beta, u = program.solution(point)
                if beta.any() and not LeastSquares(a[:, beta != 0]).clearly_independent:
                    beta = without_ties(a, beta)
                yield columns, *self._polished(columns, beta, u)
                if self._grown(columns).size > columns.size:
                    break
            else:
                return self._grown(columns[(beta != 0) | (u != 0)])
            columns = self._grown(columns)

    def _widened(self, columns: Ints) -> Ints:
        """Add the columns that come nearest to breaking a constraint, to save further rounds."""
        problem, count = self._problem, 3 * self._fit.support.size // 2
        if max(2 * count, columns.size) > problem.n:
            # From n columns on, more of them cost the interior-point method little.
            count = affordable_columns(problem.design) // len(self._directions)
        likely = [problem.scan(direction, count).columns for direction in self._directions]
        return np.unique(np.concatenate([columns, *likely]))

    def _grown(self, columns: Ints) -> Ints:
        return np.union1d(columns, self._violated)

    def _polished(self, columns: Ints, beta: Floats, u: Floats) -> tuple[Floats, Floats]:
        """Both methods stop at a tolerance, so make the constraints that are tight exactly so."""
        a, costs = self._scaled(columns)
        support, priced, limits = np.flatnonzero(beta), np.flatnonzero(u), self._radius * costs
        correlations = a.T @ (self._y - a @ beta)
        sizes = correlations if self._problem.nonnegative else abs(correlations)
        tight = np.flatnonzero((u != 0) | (sizes > limits))
        beta, u = beta.copy(), u.copy()
        if support.size and priced.size:
            gram = dense(a[:, tight].T @ a[:, support])
            system = LeastSquares(gram)
            dual_error = np.sign(beta[support]) * costs[support] - gram.T @ u[tight]
            excess = correlations[tight] - limits[tight] * np.sign(correlations[tight])
            beta[support] += system.solve(excess)
            if tight.size > priced.size:
                system = LeastSquares(gram[u[tight] != 0])
            u[priced] += system.solve_transposed(dual_error)
        return (np.maximum(beta, 0), np.maximum(u, 0)) if self._problem.nonnegative else (beta, u)

    def _evaluate(self, columns: Ints, beta: Floats, u: Floats) -> bool:
        """Compute the candidate's gap over all p columns, and say whether it is feasible."""
        problem, lam, tol = self._problem, self._lam, self._tol
        used = (beta != 0) | (u != 0)
        columns, costs = columns[used], self._scaled(columns[used])[1]
        beta, u = beta[used] * costs * self._beta_unit, u[used] * costs / self._x_unit**2
        support, values = nonzeros(columns, beta)
        count = support.size + max(32, support.size // 2)
        residual = problem.residual(support, values)
        primal = problem.scan(residual, count)
        # The dual is to maximise ⟨Xu, y⟩ − lam·‖u‖₁ subject to ‖XᵀXu‖∞ ≤ 1.
        h = problem.design.columns(columns) @ u
        dual = problem.scan(h, count)
        least, norm = (h @ problem.y - lam * abs(u).sum()) / max(1, dual.largest), abs(values).sum()
        gap = float(np.maximum(0.0, 1 - least / norm)) if norm else 0.0
        feasible = primal.largest <= self._allowed
        self._fit = Fit(problem.p, support, values, lam, gap, feasible and gap <= tol)
        self._directions = [residual, h]
        self._violated = np.union1d(primal.above(self._allowed), dual.above(1 + tol / 2))
        return feasible

    def _scaled(self, columns: Ints) -> tuple[Matrix, Floats]:
        """These columns with norm 1, and their costs."""
        a = dense_if_small(self._problem.design.columns(columns))
        packed = kernels.packed(a)
        norms = np.maximum(np.sqrt(kernels.squared_norms(packed)), self._x_unit / _MAX_COST)
        if isinstance(a, np.ndarray):
            return a / norms, self._x_unit / norms
        entries = a.data / np.repeat(norms, np.diff(a.indptr)), a.indices, a.indptr
        return sparse.csc_array(entries, shape=a.shape), self._x_unit / norms
