"""The LP behind the null space constant: maximise ⟨v, γ⟩ over Xγ = 0 and ‖γ‖₁ ≤ 1."""

from functools import cached_property

import numpy as np
from scipy import sparse

from designs._highs import LinearProgram
from expanders._support.budget import Budget
from expanders.graph import Floats

_PRIMAL_SIMPLEX = 4  # A new objective leaves the last vertex feasible, which suits this method.


class KernelProgram:
    def __init__(self, matrix: Floats) -> None:
        self._unit = abs(matrix).max() or 1.0
        self._matrix = matrix / self._unit
        self._iteration_work = _iteration_work(matrix)
        self._expected_work = self.expected_work(matrix)

    @cached_property
    def _program(self) -> LinearProgram:
        n, p = self._matrix.shape
        program = LinearProgram(simplex_strategy=_PRIMAL_SIMPLEX)
        program.add_rows(np.empty((n + 1, 0)), [0] * n + [-np.inf], [0] * n + [1])
        scaled, ones = sparse.csc_array(self._matrix), np.ones((1, p))
        program.add_columns(sparse.block_array([[scaled, -scaled], [ones, ones]]), cost=0.0)
        return program

    @staticmethod
    def expected_work(matrix: Floats) -> float:
        return 2 * int(min(matrix.shape)) * _iteration_work(matrix)

    def solve(self, v: Floats, budget: Budget) -> tuple[Floats, Floats] | None:
        """γ, and the dual h that minimises ‖Xᵀh − v‖∞, if the budget covers them."""
        if self._expected_work > budget.remaining:
            return None
        self._program.set_costs(np.concatenate([-v, v]))
        solution = self._program.solve_within(budget, self._iteration_work)
        if solution is None:
            return None
        return solution.x[: v.size] - solution.x[v.size :], -solution.row_duals[:-1] / self._unit


def _iteration_work(matrix: Floats) -> float:
    n, p = matrix.shape
    return float(5000 + 5 * np.count_nonzero(matrix) + 40 * (n + p) + 4 * min(n, p) ** 2)
