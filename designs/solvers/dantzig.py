"""The Dantzig selector: an LP on the Lasso's support, grown by what violates it."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from designs.design import DesignLike, Matrix, dense
from designs.solvers.fit import Fit, nonzeros
from designs.solvers.interior_point import solve_dantzig
from designs.solvers.l1_program import L1Program
from designs.solvers.lasso import LassoPath
from designs.solvers.least_squares import handy, shortest_solution
from designs.solvers.problem import Problem
from expanders._support.arguments import real
from expanders._support.threads import one_blas_thread
from expanders.graph import Floats, Ints

# Of ‖Xᵀy‖∞: the constraint cannot be held more exactly than this, however small λ is.
_FEASIBILITY_FLOOR = 1e-10
# The simplex method is the faster up to n/2 columns, within this range.
_SIMPLEX_COLUMNS = 260, 500


@one_blas_thread()
def dantzig(
    X: DesignLike, y: ArrayLike, lam: float, tol: float = 1e-8, *, nonnegative: bool = False
) -> Fit:
    """Minimise ‖β‖₁ subject to ‖Xᵀ(y − Xβ)‖∞ ≤ lam, to a duality gap of tol·‖β‖₁.

    The constraint is met to within tol·lam + 1e-10·‖Xᵀy‖∞. With `nonnegative` it is
    Xᵀ(y − Xβ) ≤ lam, which some β ≥ 0 always meets.
    """
    lam, tol = real("lam", lam, positive=True), real("tol", tol, positive=True)
    path = LassoPath(Problem(X, y, nonnegative))
    start = path.solve(lam, tol=1e-6)
    if lam >= path.lam_max:
        return start
    return _WorkingSet(path, lam, tol).solve(start)


class _WorkingSet:
    """A column's variable and its constraint come together, so least squares is always feasible."""

    def __init__(self, path: LassoPath, lam: float, tol: float) -> None:
        self._path, self._problem, self._lam, self._tol = path, path.problem, lam, tol
        self._allowed = lam * (1 + tol) + _FEASIBILITY_FLOOR * path.lam_max
        # The programs see columns of norm at most 1, and ‖Xᵀy‖∞ = 1.
        self._x_unit = path.problem.design.max_column_norm
        self._y = path.problem.y * self._x_unit / path.lam_max
        self._radius = lam / path.lam_max
        self._simplex_columns: Ints = np.empty(0, np.int64)

    @cached_property
    def _simplex(self) -> L1Program:
        return L1Program(self._problem.nonnegative)

    def solve(self, start: Fit) -> Fit:
        problem, large = self._problem, np.clip(self._problem.n // 2, *_SIMPLEX_COLUMNS)
        fit = Fit(problem.p, start.support, start.values, self._lam, np.inf, False)
        columns, trust_interior = np.union1d(start.support, self._path.scan.above(self._lam)), True
        if 0 < start.support.size <= large:
            # The Lasso's solution is feasible. Often it is optimal too, and then no LP is needed.
            beta = start.values * self._x_unit**2 / self._path.lam_max
            beta, u = self._polished(start.support, beta, np.sign(beta))
            if (beta * u > 0).all():
                fit, violated = self._judge(start.support, beta, u)
                if fit.converged:
                    return fit
                columns = np.union1d(columns, violated)
        while True:
            interior = trust_interior and columns.size > large
            if interior and columns.size < 4 * problem.n and 2 * columns.size > problem.n:
                # More columns cost this method little, and a second round costs as much again.
                columns = np.union1d(
                    columns, problem.scan(self._path.residual, 5 * problem.n).columns
                )
            solution = self._by_interior_point(columns) if interior else self._by_simplex(columns)
            if solution is None:
                return fit
            fit, violated = self._judge(columns, *self._polished(columns, *solution))
            grown = np.union1d(columns, violated)
            if fit.converged or not (interior or grown.size > columns.size):
                return fit
            if grown.size == columns.size:
                # The interior point was not told from a vertex: HiGHS starts from its columns.
                grown, trust_interior = columns[(solution[0] != 0) | (solution[1] != 0)], False
                grown = np.union1d(grown, np.union1d(violated, self._simplex_columns))
            columns = grown

    def _polished(self, columns: Ints, beta: Floats, u: Floats) -> tuple[Floats, Floats]:
        """Both methods stop at a tolerance: make the constraints that are tight exactly so."""
        a, support, signed = self._scaled(columns), np.flatnonzero(beta), self._problem.nonnegative
        correlations = a.T @ (self._y - a @ beta)
        sizes = correlations if signed else abs(correlations)
        tight = np.flatnonzero((u != 0) | (sizes > self._radius))
        beta, u = beta.copy(), u.copy()
        if support.size and tight.size:
            gram = dense(a[:, tight].T @ a[:, support])
            excess = correlations[tight] - self._radius * np.sign(correlations[tight])
            priced = gram[u[tight] != 0].T
            u[u != 0] += shortest_solution(priced, np.sign(beta[support]) - priced @ u[u != 0])
            beta[support] += shortest_solution(gram, excess)
        return (np.maximum(beta, 0), np.maximum(u, 0)) if signed else (beta, u)

    def _judge(self, columns: Ints, beta: Floats, u: Floats) -> tuple[Fit, Ints]:
        """The fit with its gap over all columns, and the columns that stand in its way."""
        problem, lam, tol = self._problem, self._lam, self._tol
        support, values = nonzeros(columns, beta * self._path.lam_max / self._x_unit**2)
        count = support.size + max(32, support.size // 2)
        primal = problem.scan(problem.residual(support, values), count)
        # The dual: maximise ⟨Xu, y⟩ − lam·‖u‖₁ subject to ‖XᵀXu‖∞ ≤ 1.
        u = u / self._x_unit**2
        h = problem.design.columns(columns[u != 0]) @ u[u != 0]
        dual = problem.scan(h, count)
        least, norm = (h @ problem.y - lam * abs(u).sum()) / max(1, dual.largest), abs(values).sum()
        gap = float(np.maximum(0.0, 1 - least / norm)) if norm else 0.0
        converged = gap <= tol and primal.largest <= self._allowed
        violated = np.union1d(primal.above(self._allowed), dual.above(1 + tol / 2))
        return Fit(problem.p, support, values, lam, gap, converged), violated

    def _scaled(self, columns: Ints) -> Matrix:
        return handy(self._problem.design.columns(columns)) / self._x_unit

    def _by_interior_point(self, columns: Ints) -> tuple[Floats, Floats]:
        return solve_dantzig(
            self._scaled(columns), self._y, self._radius, self._problem.nonnegative
        )

    def _by_simplex(self, columns: Ints) -> tuple[Floats, Floats] | None:
        """Add to the program what it lacks of the ascending `columns`, and go on from its basis."""
        known, new = self._simplex_columns.size, np.setdiff1d(columns, self._simplex_columns)
        self._simplex_columns = np.concatenate([self._simplex_columns, new])
        added = self._scaled(new)
        gram, centre = dense(added.T @ self._scaled(self._simplex_columns)), added.T @ self._y
        self._simplex.add_columns(gram[:, :known].T)
        upper = np.inf if self._problem.nonnegative else centre + self._radius
        self._simplex.add_rows(gram, centre - self._radius, upper)
        solution, order = self._simplex.solve(), np.argsort(self._simplex_columns)
        return solution and (solution[0][order], solution[1][order])
