"""The null space constant α(s). Basis pursuit recovers every s-sparse vector just if α(s) < ½."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from designs.constants import column_duals
from designs.constants.block import Block, Witness
from designs.constants.constant import measure
from designs.constants.dual_constant import Candidate, DualConstant
from designs.constants.kernel_vectors import kernel_share
from designs.constants.rounding import Rounding
from designs.design import DesignLike
from expanders._support.budget import Budget
from expanders.bound import Bound, Number
from expanders.graph import Floats


def nullspace(X: DesignLike, s: int, time_limit: float | None = None) -> Bound[Any]:
    """Bound α(s), the largest ‖γ_S‖₁ over Xγ = 0, ‖γ‖₁ ≤ 1 and |S| ≤ s."""
    return measure(Nullspace, X, s, time_limit)


class Nullspace(DualConstant):
    name = "nullspace"

    @property
    def sizes(self) -> Sequence[int]:
        return [self.s]

    def value_at(self, witness: Witness) -> Number:
        return kernel_share(self.study.design, witness, self.rounding) if witness.in_kernel else 0.0

    def closed_forms(self) -> Iterator[tuple[Number, str]]:
        yield Fraction(1), "always"
        # α(p) is 1 unless the kernel is {0}.
        if any(duals.kappas[-1] < 1 for duals in self.study.duals):
            yield Fraction(0), f"{column_duals.ROUTE}, showing independent columns"
        yield from ((pair.kappa, pair.route) for pair in self.study.pairs())

    def limits_from(self, matrix: Floats, v: Floats, h: Floats) -> Floats:
        return largest_misses(matrix, v, h, self.rounding)

    def solve(self, block: Block, v: Floats, budget: Budget) -> Candidate | None:
        solution = self.kernel_program(block).good_vector(v, budget)
        return solution and Candidate(*solution, float(v @ solution[0]), near_kernel=True)

    def kernel_vector(self, block: Block, v: Floats, near: Candidate, budget: Budget) -> Floats:
        return near.gamma


def correlation_errors(matrix: Floats, h: Floats, rounding: Rounding) -> Floats:
    """For each row of h, a bound on the rounding error in any entry of h @ matrix."""
    sizes = rounding.norm_up(h) * rounding.norm_up(matrix.T).max()
    return np.asarray(rounding.error(sizes, len(matrix)))


def largest_misses(matrix: Floats, v: Floats, h: Floats, rounding: Rounding) -> Floats:
    """Above ‖Xᵀh − v‖∞, for each row."""
    misses = abs(h @ matrix - v).max(axis=1)
    return np.asarray(rounding.up(misses + correlation_errors(matrix, h, rounding)))
