"""Exact solutions of the Dantzig selector on a working set, which grows by what they violate."""

from collections.abc import Generator

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from designs.design import Matrix, dense
from designs.solvers import kernels
from designs.solvers.dantzig_problem import DantzigCandidate, DantzigProblem
from designs.solvers.dantzig_program import DantzigProgram
from designs.solvers.fit import spread
from designs.solvers.interior_point import near_optimal_points
from designs.solvers.l1_program import L1Program
from designs.solvers.least_squares import LeastSquares, dense_if_small
from designs.solvers.pursuit_program import without_ties
from expanders.graph import Floats, Ints

# A column that is shorter than the longest by more than this may be all rounding error.
_MAX_COST = 1e12
# In finishing a first-order point with k non-zeros, this times √k on each side of 0 are left open.
_DOUBTFUL = 1.5
# A matrix of this size takes a gigabyte.
_MAX_ELIMINATED = 11_000

Rounds = Generator[DantzigCandidate, None, Ints]
"""Yields candidates, which the caller must evaluate, and returns the next method's working set."""


class DantzigVertices:
    """The LP on some columns, each of which brings its variable and its constraint.

    The programs see columns of norm 1, and readings scaled so that ‖Xᵀy‖∞ is 1 for the longest
    column. A shorter column has a cost above 1 instead, which multiplies its entry in the objective
    and its bound. Candidates are in the user's units.
    """

    def __init__(self, selector: DantzigProblem) -> None:
        self._selector, self._problem = selector, selector.problem
        self._x_unit, self._nonnegative = self._problem.column_norm, self._problem.nonnegative
        self._y = self._problem.y * self._x_unit / selector.unit
        self._limits = np.array([selector.box.upper, selector.box.lower]) / selector.unit
        self._beta_unit = selector.unit / self._x_unit**2

    def with_signs_of(self, support: Ints, values: Floats) -> DantzigCandidate:
        """The vertex at which just these columns' constraints are tight, as for the Lasso."""
        a, costs = self._scaled(support)
        return self._polished(support, a, costs, values / self._beta_unit / costs, np.sign(values))

    def near(self, columns: Ints, beta: Floats, u: Floats) -> DantzigCandidate | None:
        """The best vertex that keeps the clearest signs of the last candidate, if any does.

        Those signs make as many constraints tight as they leave entries free. One factorisation
        eliminates both, and what is in doubt is a small LP for the simplex method.
        """
        sizes = int(np.count_nonzero(beta)), int(np.count_nonzero(u))
        doubtful = int(_DOUBTFUL * max(sizes) ** 0.5)
        sure, last = min(sizes) - doubtful, max(sizes) + doubtful
        # At a vertex, β and u have equally many non-zeros.
        if not (0 < sure <= _MAX_ELIMINATED and last - sure <= 4 * doubtful):
            return None
        used, columns = columns, np.union1d(columns, self._selector.nearly_tight(last + doubtful))
        if not self._problem.can_form(columns.size):
            return None
        a, costs = self._scaled(columns)
        beta = spread(columns, used, beta) / costs / self._beta_unit
        u = spread(columns, used, u) / costs * self._x_unit**2
        (lower, upper), fitted, dual = self._bounds(a, costs), a.T @ (a @ beta), a.T @ (a @ u)
        # Non-zeros come first, by their size. Zeros follow, by how nearly they would enter.
        slack = np.minimum(fitted - lower, upper - fitted) / costs
        dual_slack = 1 - (dual if self._nonnegative else abs(dual)) / costs
        free, open_ = np.split(np.lexsort((dual_slack, -abs(beta)))[:last], [sure])
        tight, loose = np.split(np.lexsort((slack, -abs(u)))[:last], [sure])

        block = dense(a[:, free].T @ a[:, tight]).T
        factor, pivots, is_singular = lapack.dgetrf(block, overwrite_a=True)
        if is_singular:
            return None

        def solve(target: Floats, transposed: bool = False) -> Floats:
            return np.asarray(lapack.dgetrs(factor, pivots, target, trans=transposed)[0])

        # The free entries are base − response·(the open ones).
        base = solve(np.where(u > 0, lower, upper)[tight])
        response = solve(dense(a[:, tight].T @ a[:, open_]))
        coupling, prices = a[:, loose].T @ a[:, free], np.sign(beta[free]) * costs[free]
        reduced = dense(a[:, loose].T @ a[:, open_]) - coupling @ response
        if not abs(reduced).max() < _MAX_COST:
            return None
        program, offset = L1Program(self._nonnegative), coupling @ base
        program.add_rows(np.empty((loose.size, 0)), lower[loose] - offset, upper[loose] - offset)
        program.add_columns(reduced, costs[open_], -prices @ response)
        if (solution := program.solve()) is None:
            return None
        beta, u = np.zeros((2, columns.size))
        beta[open_], u[loose] = solution
        beta[free] = base - response @ beta[open_]
        u[tight] = solve(prices - coupling.T @ u[loose], transposed=True)
        return self._in_user_units(columns, costs, beta, u)

    def by_simplex(self, columns: Ints, max_support: int) -> Rounds:
        """Rounds that each go on from the last basis, while they add columns to a small support."""
        program, held = None, np.empty(0, np.int64)
        while held.size < columns.size and self._selector.fit.support.size <= max_support:
            program = program or L1Program(self._nonnegative)
            known, held = held.size, np.concatenate([held, np.setdiff1d(columns, held)])
            a, costs = self._scaled(held)
            gram = dense(a[:, known:].T @ a)
            program.add_columns(gram[:, :known].T, costs[known:])
            program.add_rows(gram, *self._bounds(a[:, known:], costs[known:]))
            if (solution := program.solve()) is not None:
                yield self._polished(held, a, costs, *solution)
            elif self._nonnegative:
                yield self._least_violation(held, a, costs)
            else:
                break
            columns = np.union1d(columns, self._selector.violated)
        return columns

    def by_interior_point(self, columns: Ints) -> Rounds:
        """Rounds on a generous working set. If they fail, few columns are left for the simplex."""
        selector = self._selector
        while True:
            a, costs = self._scaled(columns)
            program = DantzigProgram(a, self._y, self._limits, costs, self._nonnegative)
            for point in near_optimal_points(program):
                beta, u = program.solution(point)
                if beta.any() and not LeastSquares(a[:, beta != 0]).clearly_independent:
                    beta = without_ties(a, beta)
                yield self._polished(columns, a, costs, beta, u)
                if np.setdiff1d(selector.violated, columns).size:
                    break
            else:
                return np.union1d(columns[(beta != 0) | (u != 0)], selector.violated)
            columns = selector.widened(np.union1d(columns, selector.violated))

    def _bounds(self, a: Matrix, costs: Floats) -> tuple[Floats, Floats]:
        """Those of AᵀAβ."""
        centre, (upper, lower) = a.T @ self._y, self._limits
        return centre - upper * costs, centre + lower * costs

    def _least_violation(self, columns: Ints, a: Matrix, costs: Floats) -> DantzigCandidate:
        """For columns on which no β ≥ 0 meets the constraint: a ray of the dual, far along."""
        program, identity = L1Program(nonnegative=True), sparse.eye_array(columns.size)
        program.add_rows(np.empty((columns.size, 0)), *self._bounds(a, costs))
        program.add_columns(dense(a.T @ a), 0.0)
        program.add_columns(sparse.hstack([identity, -identity], "csc"))
        parts, u = program.solve() or (np.zeros(3 * columns.size), np.zeros(columns.size))
        violation = parts[columns.size :].sum() * self._beta_unit
        far = 2 * self._selector.enormous_norm / violation if violation else 0.0
        return self._in_user_units(columns, costs, parts[: columns.size], far * u)

    def _polished(
        self, columns: Ints, a: Matrix, costs: Floats, beta: Floats, u: Floats
    ) -> DantzigCandidate:
        """Both methods stop at a tolerance, so make the constraints that are tight exactly so."""
        support, priced = np.flatnonzero(beta), np.flatnonzero(u)
        correlations = a.T @ (self._y - a @ beta)
        limits = np.where(correlations > 0, self._limits[0], -self._limits[1]) * costs
        tight = np.flatnonzero((u != 0) | (abs(correlations) > abs(limits)))
        beta, u = beta.copy(), u.copy()
        if support.size and priced.size:
            gram = dense(a[:, tight].T @ a[:, support])
            system = LeastSquares(gram)
            dual_error = np.sign(beta[support]) * costs[support] - gram.T @ u[tight]
            beta[support] += system.solve((correlations - limits)[tight])
            if tight.size > priced.size:
                system = LeastSquares(gram[u[tight] != 0])
            u[priced] += system.solve_transposed(dual_error)
        return self._in_user_units(columns, costs, beta, u)

    def _in_user_units(
        self, columns: Ints, costs: Floats, beta: Floats, u: Floats
    ) -> DantzigCandidate:
        beta = np.maximum(beta, 0) if self._nonnegative else beta
        return columns, beta * costs * self._beta_unit, u * costs / self._x_unit**2

    def _scaled(self, columns: Ints) -> tuple[Matrix, Floats]:
        """These columns with norm 1, and their costs."""
        a = dense_if_small(self._problem.design.columns(columns))
        packed = kernels.packed(a)
        norms = np.maximum(np.sqrt(kernels.squared_norms(packed)), self._x_unit / _MAX_COST)
        if isinstance(a, np.ndarray):
            return a / norms, self._x_unit / norms
        entries = a.data / np.repeat(norms, np.diff(a.indptr)), a.indices, a.indptr
        return sparse.csc_array(entries, shape=a.shape), self._x_unit / norms
