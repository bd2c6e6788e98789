"""The restricted isometry constant in ℓ₁."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse

from designs._highs import LinearProgram
from designs.constants.study.block import Block
from designs.constants.study.cosines import unit_columns
from designs.constants.study.dual_constant import DualConstant, PatternSolution
from designs.constants.study.measuring import measure
from designs.constants.study.proof import Proof
from designs.constants.study.witness import Witness
from designs.design import DesignLike
from expanders._support.budget import Budget
from expanders.bound import Bound, Number
from expanders.graph import Floats
from expanders.neighborhoods.collisions import obstacle_to_search

_BUILD_WORK = 1e6


def rip1(X: DesignLike, s: int, time_limit: float | None = None) -> Bound[Any]:
    """Bound δ₁(s) = 1 − min ‖Xγ‖₁/‖γ‖₁ over s-sparse γ, with the columns scaled to unit ℓ₁ norm.

    For a left-regular graph, with or without signs, it is at most 2ε(s) [1]_. For 0/1 columns with
    at least d ones, of which any two share at most ω, it is at most (s − 1)·ω/d. An empty
    column cannot be scaled, and gives 1.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        The design, scaled as it will be used. A bare graph is normalised ``l1``.
    s : int
        The largest support, from 1 to min(p, 10000).
    time_limit : float, optional
        Seconds to search. By default the work is fixed, at a few seconds' worth.

    Returns
    -------
    Bound
        Between 0 and 1. Its witness attains the lower end.

    Raises
    ------
    ValueError
        If an argument is out of range.

    References
    ----------
    .. [1] R. Berinde, A. C. Gilbert, P. Indyk, H. Karloff and M. J. Strauss, "Combining geometry
       and combinatorics: a unified approach to sparse signal recovery", Allerton Conference, 2008,
       Theorem 1.

    Examples
    --------
    >>> designs.rip1(expanders.reed_solomon(5, 2), s=2).upper
    Fraction(1, 5)
    """
    return measure(Rip1, X, s, time_limit).bound()


class Rip1(DualConstant):
    name = "rip1"

    @property
    def sizes(self) -> Sequence[int]:
        return [self.s]

    def value_at(self, witness: Witness) -> Number:
        if len(witness.columns) > self.s:
            return 0.0
        if witness.in_kernel:
            return 1.0 if self.study.kernel.share_of(witness) else 0.0
        matrix = Block.of(self.study.design, witness.columns).matrix
        if not matrix.any(axis=0).all():
            return 1.0
        gamma, rounding = witness.gamma, self.rounding
        image = rounding.norm_up(rounding.product_up(unit_columns(matrix, 1)[0], gamma), 1)
        return float(1 - image / rounding.norm_down(gamma, 1) - rounding.error(1.0, len(matrix)))

    def closed_forms(self) -> Iterator[Proof]:
        yield Proof(Fraction(1), "always")
        yield from self.study.rip1_proofs()

    def closed_forms_may_reach(self, limit: Number) -> bool:
        graph = self.study.design.pattern
        return graph is not None and not obstacle_to_search(graph, self.s)

    def note_on(self, proof: Proof) -> str:
        return ""

    def improve_facts(self, budget: Budget) -> None:
        self.study.narrow_expansion(self.s, budget)

    def guess(self, matrix: Floats, v: Floats) -> Floats:
        # Rounded, so that entries which cancel have the sign 0 in any order of summation.
        return np.asarray(np.sign((v @ unit_columns(matrix, 1)[0].T).round(9)))

    def limits_from(self, matrix: Floats, v: Floats, h: Floats) -> Floats:
        """If ‖h‖∞ ≤ 1, then ‖Xγ‖₁ ≥ ⟨Xᵀh, γ⟩."""
        correlations = np.clip(h, -1, 1) @ unit_columns(matrix, 1)[0]
        least = np.where(v != 0, v * correlations, np.inf).min(axis=1)
        return np.asarray(1 - least + self.rounding.error(3.0, len(matrix)))

    def solve(self, block: Block, v: Floats, budget: Budget) -> PatternSolution | None:
        """Maximise t over ‖h‖∞ ≤ 1 and vᵢ⟨Xᵢ, h⟩ ≥ t. The rows' dual values are |γ|."""
        support = np.flatnonzero(v)
        oriented = unit_columns(block.matrix[:, support], 1)[0] * v[support]
        rows = np.flatnonzero(oriented.any(axis=1))
        if not budget.take(_BUILD_WORK + 50 * oriented.size):
            return None
        program = LinearProgram()
        program.add_rows(np.empty((support.size, 0)), 0.0, np.inf)
        program.add_columns(sparse.csc_array(oriented[rows].T), cost=0.0, lower=-1.0, upper=1.0)
        program.add_columns(-np.ones((support.size, 1)), cost=-1.0, lower=-1.0, upper=2.0)
        solution = program.solve_within(budget, 5000 + 10 * rows.size * support.size)
        if solution is None:
            return None
        gamma, h = np.zeros(v.size), np.zeros(len(oriented))
        gamma[support], h[rows] = v[support] * solution.row_duals, solution.x[:-1]
        return PatternSolution(gamma, h, 1 - solution.x[-1])
