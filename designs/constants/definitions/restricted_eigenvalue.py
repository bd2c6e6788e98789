"""The restricted eigenvalue. It is not convex, so its interval need not close."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from math import sqrt
from typing import Any

import numpy as np

from designs.constants.definitions.compatibility import Compatibility
from designs.constants.definitions.rip2 import Rip2
from designs.constants.kernel.circuits import largest_entries
from designs.constants.study.base import Study
from designs.constants.study.block import Block
from designs.constants.study.column_duals import ColumnDuals
from designs.constants.study.constant import Evidence
from designs.constants.study.dual_constant import PatternSolution
from designs.constants.study.measuring import measure
from designs.constants.study.proof import Proof
from designs.constants.study.witness import Witness
from designs.design import DesignLike
from expanders._support.arguments import rational
from expanders._support.budget import Budget
from expanders.bound import Bound, Number
from expanders.graph import Floats

_DESCENTS = 8
_DESCENT_STEPS = 25


def restricted_eigenvalue(
    X: DesignLike, s: int, c0: Number | str = 1, time_limit: float | None = None
) -> Bound[Any]:
    """Bound the least ‖Xγ‖₂/‖γ_S‖₂ over |S| ≤ s and ‖γ_{Sᶜ}‖₁ ≤ c0·‖γ_S‖₁.

    The upper end is a vector from a local search. The lower end is the better of φ/√s and what
    RIP₂ gives. For columns with norms from a to b that is L − c0·s·μ·b²/L, where L = a·√(1 − δ₂(s))
    and μ is the coherence. If p ≤ n, it is also a times the least singular value with unit columns.
    The problem is not convex, so the two ends need not meet.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        The design, scaled as it will be used. A bare graph is normalised ``l1``.
    s : int
        The largest support, from 1 to min(p, 10000).
    c0 : int, float, Fraction or str, default 1
        The width of the cone. A float such as 0.3 stands for 3/10.
    time_limit : float, optional
        Seconds to search. By default the work is fixed, at a few seconds' worth.

    Returns
    -------
    Bound
        In the unit of X's entries, with no factor √n. Its witness attains the upper end.

    Raises
    ------
    ValueError
        If an argument is out of range.

    References
    ----------
    .. [1] P. J. Bickel, Y. Ritov and A. B. Tsybakov, "Simultaneous analysis of Lasso and Dantzig
       selector", Annals of Statistics 37, 2009, Assumption RE(s, c₀).

    Examples
    --------
    >>> bound = designs.restricted_eigenvalue(np.eye(6), s=3)
    >>> bound.tight, round(bound.lower, 6)
    (True, 1.0)
    """
    exact = rational("c0", c0)
    return measure(lambda study: RestrictedEigenvalue(study, exact), X, s, time_limit).bound()


class RestrictedEigenvalue(Compatibility):
    """It lies between φ/√s and φ, so its search begins with the programs of φ."""

    name = "restricted-eigenvalue"

    def __init__(self, study: Study, value: Fraction) -> None:
        super().__init__(study, value)
        self._rip2 = Rip2(study)
        self._least_eigenvalue = 0.0
        self._lowest: list[tuple[float, Block, Floats]] = []
        """The few solutions of φ's programs with the least ratio, from which descents start."""

    def size_on_support(self, values: Floats) -> float:
        return float(self.rounding.norm_down(values))

    def proofs(self) -> Iterator[Proof]:
        rounding = self.rounding
        for proof in super().proofs():
            yield replace(proof, limit=max(0.0, rounding.down(proof.limit / sqrt(self.s))))
        if self.study.lost_rows:
            return
        shortest, longest = self.study.column_lengths
        if self._least_eigenvalue > 0:
            yield Proof(
                rounding.down(shortest * sqrt(self._least_eigenvalue)), "RIP₂ of all columns"
            )
        delta = self._rip2.best_proof().limit
        if delta < 1 and shortest > 0:
            # With ‖γ_S‖₂ = 1, ‖Xγ_S‖₂ is at least `head`, and ⟨Xγ_S, Xγ_Sᶜ⟩ at most `leak` in size.
            # Projecting Xγ on Xγ_S gives ‖Xγ‖₂ ≥ head − leak/head.
            head = rounding.down(shortest * sqrt(1 - Fraction(delta)))
            cosines = self.value * self.s * Fraction(self.study.coherence.upper)
            leak = rounding.up(float(cosines) * longest * (longest / head))
            yield Proof(max(0.0, rounding.down(head - leak)), "RIP₂ and the coherence")

    def obstacle(self, limit: Number) -> str:
        if self.has_closed_enumeration:
            return "the restricted eigenvalue is not convex, so no method closes its interval"
        return super().obstacle(limit)

    def search(self, budget: Budget) -> None:
        self._rip2.find_row_sums(budget.share(0.1))
        self._least_eigenvalue = self._least_eigenvalue or self._rip2.least_eigenvalue(
            budget.share(0.1)
        )
        super().search(budget.share(0.7))
        starts, self._lowest = self._lowest, []
        for _, block, gamma in starts:
            if not self.bound().tight:
                self._descend(block, gamma, budget)

    def solve(self, block: Block, v: Floats, budget: Budget) -> PatternSolution | None:
        solution = super().solve(block, v, budget)
        if solution and not solution.near_kernel:
            ratio = self._ratio(block, solution.gamma)
            if all(abs(ratio - other) > 1e-9 * ratio for other, _, _ in self._lowest):
                self._lowest.append((ratio, block, solution.gamma))
                self._lowest = sorted(self._lowest, key=lambda start: start[0])[:_DESCENTS]
        return solution

    def evidence(self, stored_duals: Sequence[ColumnDuals]) -> Evidence:
        used = {"row_sums": self._rip2.has_row_sums, "all_columns": self._least_eigenvalue > 0}
        return super().evidence(stored_duals) | {key: True for key in used if used[key]}

    def restore(self, witness: Any, evidence: Evidence) -> None:
        super().restore(witness, evidence)
        if evidence.get("row_sums"):
            self._rip2.find_row_sums(Budget(work=np.inf))
        if evidence.get("all_columns"):
            self._least_eigenvalue = self._rip2.least_eigenvalue(Budget(work=np.inf))

    def _ratio(self, block: Block, gamma: Floats) -> float:
        head = gamma[largest_entries(gamma, self.s)]
        return float(np.linalg.norm(block.matrix @ gamma) / np.linalg.norm(head))

    def _descend(self, block: Block, gamma: Floats, budget: Budget) -> None:
        """Replace ‖γ_S‖₂ by its tangent at the last γ, which leaves a convex program, and repeat.

        The tangent lies below the norm, so the ratio never rises. Nor does it rise when S moves to
        the largest entries, which keeps γ inside the cone.
        """
        for _ in range(_DESCENT_STEPS):
            head, tangent = largest_entries(gamma, self.s), np.zeros(gamma.size)
            tangent[head] = gamma[head] / abs(gamma).max()
            solution = super().solve(block, tangent, budget)
            if solution is None:
                break
            before, after = self._ratio(block, gamma), self._ratio(block, solution.gamma)
            if after < before:
                gamma = solution.gamma
            if after >= before * (1 - 1e-7):
                break
        support = np.isin(np.arange(gamma.size), largest_entries(gamma, self.s))
        self.offer(Witness.of(block.columns, gamma, support))
