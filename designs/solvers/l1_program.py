"""A linear program whose objective is ‖β‖₁, grown a block at a time."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from designs._highs import LinearProgram
from designs.design import Matrix
from expanders.graph import Floats


class L1Program:
    """Minimise Σ costs·|β| + slopes·β over lower ≤ Aβ ≤ upper. Each sign has a variable."""

    def __init__(self, nonnegative: bool) -> None:
        self._program = LinearProgram()
        self._signs = np.array([[1.0] if nonnegative else [1.0, -1.0]])

    def add_columns(
        self, entries: Matrix, costs: Floats | float = 1.0, slopes: Floats | float = 0.0
    ) -> None:
        ones = np.ones((entries.shape[1], 1))
        each_sign = ones * np.c_[costs] + np.c_[slopes] * self._signs
        self._program.add_columns(self._split(entries), cost=each_sign.ravel())

    def add_rows(self, entries: Matrix, lower: ArrayLike, upper: ArrayLike) -> None:
        self._program.add_rows(self._split(entries), lower, upper)

    def solve(self) -> tuple[Floats, Floats] | None:
        """β and the rows' dual values."""
        solution = self._program.solve()
        if solution is None:
            return None
        parts = np.maximum(solution.x, 0).reshape(-1, self._signs.size)
        beta = parts @ self._signs[0]
        # A degenerate vertex has basic variables that are 0 but for rounding.
        beta[abs(beta) < 1e-13 * abs(beta).max(initial=0)] = 0
        return beta, solution.row_duals

    def _split(self, entries: Matrix) -> Matrix:
        block = sparse.coo_array(entries)
        width = self._signs.size
        places = (
            np.repeat(block.row, width),
            (width * block.col[:, None] + np.arange(width)).ravel(),
        )
        values = (block.data[:, None] * self._signs).ravel()
        return sparse.coo_array((values, places), shape=(block.shape[0], width * block.shape[1]))
