"""The LP behind the null space constant: maximise ⟨v, γ⟩ over Xγ = 0 and ‖γ‖₁ ≤ 1."""

import numpy as np
from scipy import sparse

from designs._highs import LinearProgram
from expanders.budget import Budget
from expanders.graph import Floats

_PRIMAL_SIMPLEX = 4  # A new objective leaves the last vertex feasible.


class KernelProgram:
    def __init__(self, matrix: Floats) -> None:
        n, p = matrix.shape
        self._unit = abs(matrix).max() or 1.0
        self._iteration_work = _iteration_work(matrix)
        scaled = sparse.csc_array(matrix / self._unit)
        self._program = LinearProgram(simplex_strategy=_PRIMAL_SIMPLEX)
        self._program.add_rows(np.empty((n + 1, 0)), [0] * n + [-np.inf], [0] * n + [1])
        ones = np.ones((1, p))
        self._program.add_columns(sparse.block_array([[scaled, -scaled], [ones, ones]]), cost=0.0)

    @staticmethod
    def expected_work(matrix: Floats) -> float:
        return 2 * min(matrix.shape) * _iteration_work(matrix)

    def solve(self, v: Floats, budget: Budget) -> tuple[Floats, Floats] | None:
        """γ, and the dual h that minimises ‖Xᵀh − v‖∞."""
        self._program.set_costs(np.concatenate([-v, v]))
        solution = self._program.solve_within(budget, self._iteration_work)
        if solution is None:
            return None
        return solution.x[: v.size] - solution.x[v.size :], -solution.row_duals[:-1] / self._unit


def _iteration_work(matrix: Floats) -> float:
    n, p = matrix.shape
    return float(5000 + 5 * np.count_nonzero(matrix) + 40 * (n + p) + 4 * min(n, p) ** 2)
