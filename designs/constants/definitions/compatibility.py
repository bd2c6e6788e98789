"""The compatibility constant φ(s, c₀)."""

from collections.abc import Iterator
from fractions import Fraction
from math import inf, sqrt
from typing import Any

import numpy as np

from designs.constants.definitions.nullspace import correlation_errors
from designs.constants.study.block import Block
from designs.constants.study.dual_constant import DualConstant, PatternSolution
from designs.constants.study.measuring import measure
from designs.constants.study.programs import pattern_key
from designs.constants.study.proof import Proof
from designs.constants.study.witness import Witness
from designs.design import DesignLike
from expanders._support.arguments import rational
from expanders._support.budget import Budget
from expanders.bound import Bound, Number
from expanders.graph import Floats


def compatibility(
    X: DesignLike, s: int, c0: Number | str = 1, time_limit: float | None = None
) -> Bound[Any]:
    """Bound φ, the least √|S|·‖Xγ‖₂/‖γ_S‖₁ over |S| ≤ s and ‖γ_{Sᶜ}‖₁ ≤ c0·‖γ_S‖₁.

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
    .. [1] S. van de Geer and P. Bühlmann, "On the conditions used to prove oracle results for the
       Lasso", Electronic Journal of Statistics 3, 2009.

    Examples
    --------
    >>> phi = designs.compatibility(expanders.reed_solomon(5, 2), s=2)
    >>> round(phi.lower, 6), phi.tight
    (0.3, True)
    """
    exact = rational("c0", c0)
    return measure(lambda study: Compatibility(study, exact), X, s, time_limit).bound()


class Compatibility(DualConstant):
    name = "compatibility"
    covers_lost_rows = True
    parameter = "c0"
    sign = -1

    def size_on_support(self, values: Floats) -> float:
        """A lower bound on the denominator of the definition, for these entries of γ_S."""
        return float(self.rounding.norm_down(values, 1)) / sqrt(values.size)

    def value_at(self, witness: Witness) -> Number:
        design, rounding = self.study.design, self.rounding
        if witness.in_kernel:
            return 0.0 if self.study.kernel.share_of(witness) >= 1 / (1 + self.value) else inf
        gamma, inside = witness.gamma, witness.on_support
        on, off = (sum(map(Fraction, abs(gamma[part]).tolist())) for part in (inside, ~inside))
        size = self.size_on_support(gamma[inside])
        if off > self.value * on or not size:
            return inf
        matrix = Block.of(design, witness.columns).matrix
        image = rounding.norm_up(rounding.product_up(matrix, gamma))
        return float(rounding.up(image / size)) if matrix.any() else 0.0

    def needs_kernel_vector(self) -> bool:
        return self._attained > 0 == self.best_proof().limit

    def closed_forms_may_reach(self, limit: Number) -> bool:
        return self.study.pairs_may_improve(self.s, 1 / (1 + self.value))

    def closed_forms(self) -> Iterator[Proof]:
        yield Proof(0.0, "always")
        for pair, duals in self.study.pairs():
            margin = 1 - Fraction(pair.kappa) * (1 + self.value)
            if margin > 0:
                yield Proof(self.rounding.down(float(margin) / pair.delta), pair.route, duals)

    def limits_from(self, matrix: Floats, v: Floats, h: Floats) -> Floats:
        rounding, correlations = self.rounding, h @ matrix
        errors = correlation_errors(matrix, h, rounding)
        on = rounding.down(np.where(v != 0, v * correlations, inf).min(axis=1) - errors)
        off = rounding.up(float(self.value) * (abs(correlations * (v == 0)).max(axis=1) + errors))
        limits = np.sqrt(np.count_nonzero(v, axis=1)) * (on - off) / rounding.norm_up(h)
        return np.asarray(np.maximum(0, rounding.down(limits)))

    def solve(self, block: Block, v: Floats, budget: Budget) -> PatternSolution | None:
        """Minimise ‖Xγ‖₂ over the cone, subject to ⟨v, γ⟩ = 1 and the signs of v on its support.

        Xγ is a non-negative mixture of the points ±Xᵢ ± c₀X_j, for i in the support and j outside.
        """
        support, rest, n = np.flatnonzero(v), np.flatnonzero(v == 0), len(block.matrix)
        signs, tail_count = np.sign(v[support]), 2 * rest.size + 1
        # The cone is shrunk a little, so that rounding leaves γ inside it.
        unit, c0 = self.study.design.max_column_norm or 1.0, float(self.value) * (1 - 1e-12)

        def program() -> tuple[Floats, Floats]:
            heads, tails = block.matrix[:, support] * signs, c0 * block.matrix[:, rest]
            tails = np.hstack([tails, -tails, np.zeros((n, 1))])
            points = (heads[:, :, None] + tails[:, None, :]).reshape(n, -1) / unit
            return points, abs(v[support]).repeat(tail_count)

        key = Compatibility.name, self.value, block, pattern_key(v)
        weights = self.study.programs.mixture(key, (n, support.size * tail_count), program, budget)
        if weights is None:
            return None
        weights = weights.reshape(support.size, -1) / weights.sum()
        gamma, shares = np.zeros(v.size), weights.sum(axis=0)
        gamma[support] = signs * weights.sum(axis=1)
        gamma[rest] = c0 * (shares[: rest.size] - shares[rest.size : -1])
        image = block.matrix @ gamma
        value = sqrt(support.size) * float(np.linalg.norm(image))
        vanishes = value < 1e-8 * unit
        return PatternSolution(gamma, image, 0.0 if vanishes else value, near_kernel=vanishes)
