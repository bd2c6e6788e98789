"""The Dantzig selector's constraint and gap, evaluated over all p columns."""

import numpy as np

from designs.solvers.fit import Fit, nonzeros
from designs.solvers.interior_point import affordable_columns
from designs.solvers.lasso import LassoPath
from designs.solvers.primal_dual import CorrelationBox
from designs.solvers.problem import ORTHOGONAL, Scan
from expanders.graph import Floats, Ints

# However small λ is, rounding keeps the constraint from holding better than this share of ‖Xᵀy‖∞.
_FEASIBILITY_FLOOR = 1e-10
# No β is taken to exist if its norm would be this many times what the longest column needs.
_ENORMOUS = 1e12

DantzigCandidate = tuple[Ints, Floats, Floats]
"""Some columns, with β and a vector u for the dual on them."""


class DantzigProblem:
    """Minimise ‖β‖₁ subject to the `box`, and what the last candidate for that has shown.

    The dual is to maximise ⟨Xu, y⟩ − box.penalty(u) subject to ‖XᵀXu‖∞ ≤ 1, or for β ≥ 0, XᵀXu ≤ 1.
    `unit` is ‖Xᵀy‖∞. The Lasso's solution on the `path` stands in for a first candidate.
    """

    def __init__(self, path: LassoPath, box: CorrelationBox, tol: float, unit: float) -> None:
        self.problem, self.box, self.tol, self.unit = path.problem, box, tol, unit
        self.enormous_norm = _ENORMOUS * unit / path.problem.column_norm**2
        self.fit = Fit(path.problem.p, path.support, path.values, box.upper, 1.0, False)
        self.least_norm = 0.0
        """What the last candidate's u shows of the optimum."""
        self.is_feasible = False
        """Whether the last candidate meets the constraint."""
        self.has_no_solution = False
        """Whether the last candidate's u shows that nothing meets the constraint."""
        self.violated = path.scan.above(box.upper)
        """The columns whose primal or dual constraint the last candidate breaks."""
        self._residual = path.residual
        self._h: Floats | None = None
        if path.problem.nonnegative:
            self.violated = np.union1d(self.violated, self._broken(32 + path.support.size))

    def allowed(self, limit: float) -> float:
        """How large a correlation may be, to count as within this limit."""
        return limit * (1 + self.tol) + _FEASIBILITY_FLOOR * self.unit

    def evaluate(self, columns: Ints, beta: Floats, u: Floats) -> None:
        problem, tol = self.problem, self.tol
        support, values = nonzeros(columns, beta)
        count, norm = support.size + max(32, support.size // 2), float(abs(values).sum())
        self._residual = problem.residual(support, values)
        self._h = h = problem.image(columns[u != 0], u[u != 0])
        broken, dual = self._broken(count), problem.scan(h, count)
        value = float(h @ problem.y) - self.box.penalty(u)
        self.least_norm = value / max(1, dual.largest)
        gap = float(np.maximum(0.0, 1 - self.least_norm / norm)) if norm else 0.0
        self.is_feasible = not broken.size
        converged = self.is_feasible and gap <= tol
        self.fit = Fit(problem.p, support, values, self.box.upper, gap, converged)
        self.violated = np.union1d(broken, dual.above(1 + tol / 2))
        # Every β that meets the constraint has a norm of at least value / dual.largest.
        largest = dual.largest - ORTHOGONAL * float(np.linalg.norm(h)) * problem.column_norm
        is_clear = value > problem.rounding * abs(u).sum() and not self.is_feasible
        self.has_no_solution = (
            problem.nonnegative and is_clear and value > largest * self.enormous_norm
        )

    def widened(self, columns: Ints) -> Ints:
        """A working set generous enough to save the interior-point method further rounds."""
        count = 3 * self.fit.support.size // 2
        if max(2 * count, columns.size) > self.problem.n:
            # From n columns on, more of them cost that method little.
            count = affordable_columns(self.problem.design) // (1 if self._h is None else 2)
        return np.union1d(columns, self.nearly_tight(count))

    def nearly_tight(self, count: int) -> Ints:
        """The `count` columns nearest to breaking the primal, and as many for the dual."""
        sides = self._sides(count)
        shares = np.concatenate([scan.sizes / limit for scan, limit in sides])
        columns = np.concatenate([scan.columns for scan, _ in sides])[np.argsort(-shares)[:count]]
        if self._h is None:
            return columns
        return np.concatenate([columns, self.problem.scan(self._h, count).columns])

    def _broken(self, count: int) -> Ints:
        """Up to about `count` columns on each side, whose constraint the last residual breaks."""
        sides = self._sides(count)
        return np.concatenate([scan.above(self.allowed(limit)) for scan, limit in sides])

    def _sides(self, count: int) -> list[tuple[Scan, float]]:
        """Scans of the last residual, with their limits. For β ≥ 0, a scan sees only one side."""
        sides = [(self.problem.scan(self._residual, count), self.box.upper)]
        if self.problem.nonnegative:
            sides.append((self.problem.scan(-self._residual, count), self.box.lower))
        return sides
