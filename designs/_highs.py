"""The one door to HiGHS. What comes through it is a candidate, for the caller to evaluate."""

from dataclasses import dataclass
from threading import current_thread, main_thread
from typing import Any

import highspy
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from designs.design import Matrix
from expanders._support.budget import Budget
from expanders.graph import Floats

_NO_LIMIT = 2**30
_SETUP_WORK = 400_000
# Rows times non-zeros. A smaller program is solved before anybody could want to interrupt it.
_SOLVED_AT_ONCE = 20_000_000
_OPTIONS = {
    "output_flag": False,
    "presolve": "off",
    "threads": 1,
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "small_matrix_value": 1e-12,
}


@dataclass(frozen=True)
class Solution:
    x: Floats
    row_duals: Floats
    """The optimum's derivative in each row's bound."""


class LinearProgram:
    """Minimise cost·x over lower ≤ x ≤ upper and row_lower ≤ Ax ≤ row_upper.

    The program starts empty. Each solve after a change starts from the last basis. Tolerances are
    absolute, so scale the data to about 1.
    """

    def __init__(self, **options: Any) -> None:
        self._highs = highspy.Highs()
        self.configure(**(_OPTIONS | options))

    def configure(self, **options: Any) -> None:
        for name, value in options.items():
            _checked(self._highs.setOptionValue(name, value))

    def add_columns(
        self, entries: Matrix, cost: ArrayLike, lower: ArrayLike = 0.0, upper: ArrayLike = np.inf
    ) -> None:
        """Add variables, with `entries` in the rows that exist."""
        block = sparse.csc_array(entries)
        count = block.shape[1]
        _checked(self._highs.addCols(count, *_spread(count, cost, lower, upper), *_packed(block)))

    def add_rows(self, entries: Matrix, lower: ArrayLike, upper: ArrayLike) -> None:
        """Add constraints, with `entries` in the columns that exist."""
        block = sparse.csr_array(entries)
        count = block.shape[0]
        _checked(self._highs.addRows(count, *_spread(count, lower, upper), *_packed(block)))

    def set_costs(self, cost: Floats) -> None:
        _checked(self._highs.changeColsCost(cost.size, np.arange(cost.size, dtype=np.int32), cost))

    def solve(self, seconds: float = np.inf, iterations: int = _NO_LIMIT) -> Solution | None:
        """The optimum, or None if none was found within the limits."""
        # The solver's clock runs on over all solves.
        deadline = self._highs.getRunTime() + max(seconds, 0.0)
        self.configure(time_limit=deadline, simplex_iteration_limit=iterations)
        self._run()
        if self._highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None
        solution = self._highs.getSolution()
        return Solution(np.array(solution.col_value), np.array(solution.row_dual))

    def _run(self) -> None:
        """Solve so that Ctrl-C, which only the main thread receives, stops the solver."""
        highs = self._highs
        is_small = highs.getNumRow() * highs.getNumNz() < _SOLVED_AT_ONCE
        if is_small or current_thread() is not main_thread():
            # HiGHS keeps a scheduler for each thread. One that other code left may have another
            # number of threads, and one that we leave can hang Windows when its thread ends.
            highs.resetGlobalScheduler(False)
            try:
                highs.run()
            finally:
                highs.resetGlobalScheduler(False)
            return
        # highspy's own HandleKeyboardInterrupt would print to standard output and swallow the
        # interrupt, and its callback would take the GIL at every iteration.
        try:
            highs.startSolve()
            while not highs.wait(0.1)[0]:
                pass
        except BaseException:
            highs.cancelSolve()
            highs.HandleUserInterrupt = True
            highs.wait()
            raise

    def solve_within(self, budget: Budget, iteration_work: float) -> Solution | None:
        """Solve, and charge the budget for the simplex iterations."""
        if budget.exhausted:
            return None
        limit = _NO_LIMIT if budget.timed else min(_NO_LIMIT, budget.remaining / iteration_work)
        solution = self.solve(budget.seconds, int(limit) + 1)
        iterations = max(0, self._highs.getInfoValue("simplex_iteration_count")[1])
        budget.spend(_SETUP_WORK + (iterations + 5) * iteration_work)
        return solution


def _spread(count: int, *values: ArrayLike) -> list[Floats]:
    return [np.full(count, value, np.float64) for value in values]


def _packed(block: sparse.sparray) -> tuple[int, Any, Any, Any]:
    return block.nnz, block.indptr[:-1].astype(np.int32), block.indices.astype(np.int32), block.data


def _checked(status: Any) -> None:
    if status == highspy.HighsStatus.kError:
        raise RuntimeError("HiGHS refused a model or an option")
