"""The Dantzig selector: an LP on the Lasso's support, grown by what violates it."""

import numpy as np
from numpy.typing import ArrayLike

from designs.design import DesignLike, dense
from designs.solvers.fit import Fit, nonzeros
from designs.solvers.l1_program import L1Program
from designs.solvers.lasso import LassoPath
from designs.solvers.problem import Problem
from expanders.arguments import real
from expanders.graph import Floats, Ints

# Of ‖Xᵀy‖∞: the constraint cannot be held more exactly than this, however small λ is.
_FEASIBILITY_FLOOR = 1e-10


def dantzig(
    X: DesignLike, y: ArrayLike, lam: float, tol: float = 1e-8, *, nonnegative: bool = False
) -> Fit:
    """Minimise ‖β‖₁ subject to ‖Xᵀ(y − Xβ)‖∞ ≤ lam, to a duality gap of tol·‖β‖₁.

    The constraint is met to within tol·lam + 1e-10·‖Xᵀy‖∞. With `nonnegative` it is
    Xᵀ(y − Xβ) ≤ lam, which some β ≥ 0 always meets.
    """
    lam, tol = real("lam", lam, positive=True), real("tol", tol, positive=True)
    problem = Problem(X, y, nonnegative)
    path = LassoPath(problem)
    start = path.solve(lam, tol=1e-6)
    if lam >= path.lam_max:
        return start
    allowed = lam * (1 + tol) + _FEASIBILITY_FLOOR * path.lam_max
    program = _RestrictedProgram(problem, lam, path.lam_max)
    fit = Fit(problem.p, start.support, start.values, lam, np.inf, False)
    new = np.union1d(start.support, path.scan.above(lam))
    while new.size and (solution := program.grow_and_solve(new)):
        beta, u = solution
        support, values = nonzeros(program.columns, beta)
        count = support.size + max(32, support.size // 2)
        primal = problem.scan(problem.residual(support, values), count)
        # The dual: maximise ⟨Xu, y⟩ − lam·‖u‖₁ subject to ‖XᵀXu‖∞ ≤ 1.
        h = problem.design.columns(program.columns) @ u
        dual = problem.scan(h, count)
        least = (h @ problem.y - lam * abs(u).sum()) / max(1.0, dual.largest)
        norm = abs(values).sum()
        gap = float(max(0.0, 1 - least / norm)) if norm else 0.0
        fit = Fit(problem.p, support, values, lam, gap, gap <= tol and primal.largest <= allowed)
        if fit.converged:
            break
        violated = np.union1d(primal.above(allowed), dual.above(1 + tol / 2))
        new = np.setdiff1d(violated, program.columns)
    return fit


class _RestrictedProgram:
    """A column's variable and its constraint come together, so least squares is always feasible."""

    def __init__(self, problem: Problem, lam: float, lam_max: float) -> None:
        self._problem, self._lam, self._unit = problem, lam, lam_max
        self._program = L1Program(problem.nonnegative)
        self._gram_unit = problem.design.max_column_norm**2
        self.columns: Ints = np.empty(0, np.int64)

    def grow_and_solve(self, new: Ints) -> tuple[Floats, Floats] | None:
        design, known = self._problem.design, self.columns.size
        self.columns = np.concatenate([self.columns, new])
        added = design.columns(new)
        gram = dense(added.T @ design.columns(self.columns)) / self._gram_unit
        centre, radius = added.T @ self._problem.y / self._unit, self._lam / self._unit
        self._program.add_columns(gram[:, :known].T)
        upper = np.inf if self._problem.nonnegative else centre + radius
        self._program.add_rows(gram, centre - radius, upper)
        solution = self._program.solve()
        if solution is None:
            return None
        beta, u = solution
        u = np.maximum(u, 0) if self._problem.nonnegative else u
        return beta * self._unit / self._gram_unit, u / self._gram_unit
