"""The compatibility constant φ(s, c₀)."""

from collections.abc import Iterator
from fractions import Fraction
from math import inf, sqrt
from typing import Any

import numpy as np

from designs.constants.block import Block, Witness
from designs.constants.constant import measure
from designs.constants.dual_constant import Candidate, DualConstant
from designs.constants.kernel_vectors import kernel_share
from designs.constants.nonnegative_least_squares import affordable, nearest_mixture
from designs.constants.nullspace import correlation_errors
from designs.design import DesignLike
from expanders._support.arguments import rational
from expanders._support.budget import Budget
from expanders.bound import Bound, Number
from expanders.graph import Floats


def compatibility(
    X: DesignLike, s: int, c0: Number | str = 1, time_limit: float | None = None
) -> Bound[Any]:
    """Bound the least √|S|·‖Xγ‖₂/‖γ_S‖₁ over |S| ≤ s and ‖γ_{Sᶜ}‖₁ ≤ c0·‖γ_S‖₁."""
    exact = rational("c0", c0)
    return measure(lambda study: Compatibility(study, exact), X, s, time_limit)


class Compatibility(DualConstant):
    name = "compatibility"
    parameter = "c0"
    sign = -1

    def size_on_support(self, values: Floats) -> float:
        """Below the denominator of the definition."""
        return float(self.rounding.norm_down(values, 1)) / sqrt(values.size)

    def value_at(self, witness: Witness) -> Number:
        design, rounding = self.study.design, self.rounding
        if witness.in_kernel:
            return 0.0 if kernel_share(design, witness, rounding) >= 1 / (1 + self.value) else inf
        gamma, inside = witness.gamma, witness.on_support
        on, off = (sum(map(Fraction, abs(gamma[part]).tolist())) for part in (inside, ~inside))
        size = self.size_on_support(gamma[inside])
        if off > self.value * on or not size:
            return inf
        matrix = Block.of(design, witness.columns).matrix
        image = rounding.norm_up(rounding.product_up(matrix, gamma))
        return float(rounding.up(image / size)) if matrix.any() else 0.0

    def closed_forms(self) -> Iterator[tuple[Number, str]]:
        yield 0.0, "always"
        for pair in self.study.pairs():
            margin = 1 - Fraction(pair.kappa) * (1 + self.value)
            if margin > 0:
                yield self.rounding.down(float(margin) / pair.delta), pair.route

    def limits_from(self, matrix: Floats, v: Floats, h: Floats) -> Floats:
        rounding, correlations = self.rounding, h @ matrix
        errors = correlation_errors(matrix, h, rounding)
        on = rounding.down(np.where(v != 0, v * correlations, inf).min(axis=1) - errors)
        off = rounding.up(float(self.value) * (abs(correlations * (v == 0)).max(axis=1) + errors))
        limits = np.sqrt(np.count_nonzero(v, axis=1)) * (on - off) / rounding.norm_up(h)
        return np.asarray(np.maximum(0, rounding.down(limits)))

    def solve(self, block: Block, v: Floats, budget: Budget) -> Candidate | None:
        """Xγ ranges over the hull of the points vᵢXᵢ ± c₀X_j: find its point nearest to 0."""
        support, rest, n = np.flatnonzero(v), np.flatnonzero(v == 0), len(block.matrix)
        if not affordable(n, support.size * (2 * rest.size + 1), budget):
            return None
        # The cone is shrunk a little, so that rounding leaves γ inside it.
        unit, c0 = self.study.design.max_column_norm or 1.0, float(self.value) * (1 - 1e-12)
        heads, tails = block.matrix[:, support] * v[support], c0 * block.matrix[:, rest]
        tails = np.hstack([tails, -tails, np.zeros((n, 1))])
        points = (heads[:, :, None] + tails[:, None, :]).reshape(n, -1) / unit
        weights = nearest_mixture(points, np.ones(points.shape[1]), budget)
        if not weights.any():
            return None
        weights = weights.reshape(support.size, -1) / weights.sum()
        gamma, shares = np.zeros(v.size), weights.sum(axis=0)
        gamma[support] = v[support] * weights.sum(axis=1)
        gamma[rest] = c0 * (shares[: rest.size] - shares[rest.size : -1])
        image = block.matrix @ gamma
        value = sqrt(support.size) * float(np.linalg.norm(image))
        vanishes = value < 1e-8 * unit
        return Candidate(gamma, image, 0.0 if vanishes else value, near_kernel=vanishes)
