"""The restricted isometry constant in ℓ₁."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse

from designs._highs import LinearProgram
from designs.constants.block import Block, Witness
from designs.constants.constant import measure
from designs.constants.cosines import unit_columns
from designs.constants.dual_constant import Candidate, DualConstant
from designs.design import DesignLike
from expanders._support.budget import Budget
from expanders.bound import Bound, Number
from expanders.graph import Floats

_BUILD_WORK = 1e6


def rip1(X: DesignLike, s: int, time_limit: float | None = None) -> Bound[Any]:
    """Bound δ₁(s) = 1 − min ‖Xγ‖₁/‖γ‖₁ over s-sparse γ, with the columns scaled to unit ℓ₁ norm."""
    return measure(Rip1, X, s, time_limit)


class Rip1(DualConstant):
    name = "rip1"

    @property
    def sizes(self) -> Sequence[int]:
        return [self.s]

    def value_at(self, witness: Witness) -> Number:
        if witness.in_kernel or len(witness.columns) > self.s:
            return 0.0
        matrix = Block.of(self.study.design, witness.columns).matrix
        if not matrix.any(axis=0).all():
            return 1.0
        gamma, rounding = witness.gamma, self.rounding
        image = rounding.norm_up(rounding.product_up(unit_columns(matrix, 1)[0], gamma), 1)
        return float(1 - image / rounding.norm_down(gamma, 1) - rounding.error(1.0, len(matrix)))

    def closed_forms(self) -> Iterator[tuple[Number, str]]:
        yield Fraction(1), "always"
        if self.study.collisions:
            yield 2 * self.study.collisions.expansion(self.s).upper, "twice the expansion"
        elif self.s == 1 and self.study.cosines and self.study.cosines.shortest > 0:
            yield Fraction(0), "no column is empty"

    def proof_note(self) -> str:
        return ""

    def improve_facts(self, budget: Budget) -> None:
        if self.study.collisions:
            self.study.collisions.narrow(self.s, budget)

    def guess(self, matrix: Floats, v: Floats) -> Floats:
        # Rounded, so that entries which cancel have the sign 0 in any order of summation.
        return np.asarray(np.sign((v @ unit_columns(matrix, 1)[0].T).round(9)))

    def limits_from(self, matrix: Floats, v: Floats, h: Floats) -> Floats:
        """If ‖h‖∞ ≤ 1, then ‖Xγ‖₁ ≥ ⟨Xᵀh, γ⟩."""
        correlations = np.clip(h, -1, 1) @ unit_columns(matrix, 1)[0]
        least = np.where(v != 0, v * correlations, np.inf).min(axis=1)
        return np.asarray(1 - least + self.rounding.error(3.0, len(matrix)))

    def solve(self, block: Block, v: Floats, budget: Budget) -> Candidate | None:
        """Maximise t over ‖h‖∞ ≤ 1 and vᵢ⟨Xᵢ, h⟩ ≥ t. The rows' dual values are |γ|."""
        support = np.flatnonzero(v)
        signed = unit_columns(block.matrix[:, support], 1)[0] * v[support]
        rows = np.flatnonzero(signed.any(axis=1))
        if not budget.take(_BUILD_WORK + 50 * signed.size):
            return None
        program = LinearProgram()
        program.add_rows(np.empty((support.size, 0)), 0.0, np.inf)
        program.add_columns(sparse.csc_array(signed[rows].T), cost=0.0, lower=-1.0, upper=1.0)
        program.add_columns(-np.ones((support.size, 1)), cost=-1.0, lower=-1.0, upper=2.0)
        solution = program.solve_within(budget, 5000 + 10 * rows.size * support.size)
        if solution is None:
            return None
        gamma, h = np.zeros(v.size), np.zeros(len(signed))
        gamma[support], h[rows] = v[support] * solution.row_duals, solution.x[:-1]
        return Candidate(gamma, h, 1 - solution.x[-1])
