"""The null space constant α(s), which decides whether basis pursuit recovers every signal."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from designs.constants.study import column_duals
from designs.constants.study.base import Study
from designs.constants.study.block import Block
from designs.constants.study.dual_constant import DualConstant, PatternSolution
from designs.constants.study.measuring import measure
from designs.constants.study.proof import Proof
from designs.constants.study.rounding import Rounding
from designs.constants.study.witness import Witness
from designs.design import DesignLike
from expanders._support.arguments import integer
from expanders._support.budget import Budget
from expanders.bound import Bound, Number
from expanders.graph import Floats


def nullspace(X: DesignLike, s: int, time_limit: float | None = None) -> Bound[Any]:
    """Bound α(s), the largest ‖γ_S‖₁ over Xγ = 0, ‖γ‖₁ ≤ 1 and |S| ≤ s.

    Basis pursuit recovers every s-sparse signal exactly when α(s) < ½ [1]_.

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
        Its witness is a kernel vector that attains the lower end.

    Raises
    ------
    ValueError
        If an argument is out of range.

    References
    ----------
    .. [1] S. Foucart and H. Rauhut, *A Mathematical Introduction to Compressive Sensing*,
       Birkhäuser, 2013, Theorem 4.5.

    Examples
    --------
    >>> alpha = designs.nullspace(expanders.reed_solomon(5, 2), s=2)
    >>> alpha.upper, alpha.exact
    (Fraction(1, 5), True)
    """
    return measure(Nullspace, X, s, time_limit).bound()


class Nullspace(DualConstant):
    name = "nullspace"
    covers_lost_rows = True

    def __init__(self, study: Study, value: Fraction = Fraction(0), s: int | None = None) -> None:
        """The order `s` is the study's by default. The recovery threshold needs others too."""
        super().__init__(study, value)
        self.s = study.s if s is None else integer("the order", s, 1, study.design.shape[1])

    @property
    def sizes(self) -> Sequence[int]:
        return [self.s]

    def value_at(self, witness: Witness) -> Number:
        return self.study.kernel.share_of(witness)

    def needs_kernel_vector(self) -> bool:
        return not self.bound().tight

    def closed_forms(self) -> Iterator[Proof]:
        yield Proof(Fraction(1), "always")
        for pair, source in self.study.pairs(s=self.s):
            yield Proof(pair.kappa, pair.route, source)
        for duals in self.study.duals:
            # α(p) is 1 unless the kernel is {0}.
            if duals.kappas[-1] < 1:
                yield Proof(
                    Fraction(0), f"{column_duals.ROUTE}, showing independent columns", duals
                )

    def closed_forms_may_reach(self, limit: Number) -> bool:
        return self.study.pairs_may_improve(self.s, limit)

    def climb(self, budget: Budget) -> None:
        """The study's search for kernel vectors takes the place of a local search at this s."""

    def limits_from(self, matrix: Floats, v: Floats, h: Floats) -> Floats:
        return largest_misses(matrix, v, h, self.rounding)

    def solve(self, block: Block, v: Floats, budget: Budget) -> PatternSolution | None:
        solution = self.study.programs.linear(block).solve(v, budget)
        return solution and PatternSolution(*solution, float(v @ solution[0]), near_kernel=True)

    def kernel_vector(
        self, block: Block, v: Floats, near: PatternSolution, budget: Budget
    ) -> Floats:
        return near.gamma


def correlation_errors(matrix: Floats, h: Floats, rounding: Rounding) -> Floats:
    """For each row of h, a bound on the rounding error in any entry of h @ matrix."""
    sizes = rounding.norm_up(h) * rounding.norm_up(matrix.T).max()
    return np.asarray(rounding.error(sizes, len(matrix)))


def largest_misses(matrix: Floats, v: Floats, h: Floats, rounding: Rounding) -> Floats:
    """Above ‖Xᵀh − v‖∞, for each row."""
    misses = abs(h @ matrix - v).max(axis=1)
    return np.asarray(rounding.up(misses + correlation_errors(matrix, h, rounding)))
