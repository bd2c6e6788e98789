"""The universal distortion property, and the H_{s,1} condition, which shares its QPs."""

from collections.abc import Iterator
from math import inf, sqrt
from typing import Any

import numpy as np

from designs.constants.block import Block, Witness
from designs.constants.constant import measure
from designs.constants.dual_constant import Candidate, DualConstant
from designs.constants.kernel_vectors import kernel_share
from designs.constants.nonnegative_least_squares import affordable, nearest_mixture
from designs.constants.nullspace import largest_misses
from designs.design import DesignLike
from expanders._support.arguments import rational
from expanders._support.budget import Budget
from expanders.bound import Bound, Number
from expanders.graph import Floats

# The QPs are solved for a κ this much smaller, so that their h stays feasible after rounding.
_MARGIN = 1e-10


def udp(X: DesignLike, s: int, kappa: Number | str, time_limit: float | None = None) -> Bound[Any]:
    """Bound the least Δ with ‖γ_S‖₁ ≤ Δ·√|S|·‖Xγ‖₂ + κ·‖γ‖₁ for all γ and |S| ≤ s.

    It is infinite if κ < α(s). A float such as 0.3 stands for its decimal value, 3/10.
    """
    exact = rational("kappa", kappa)
    return measure(lambda study: Udp(study, exact), X, s, time_limit)


def hs1(X: DesignLike, s: int, kappa: Number | str, time_limit: float | None = None) -> Bound[Any]:
    """Bound the least λ̂ with ‖γ_S‖₁ ≤ λ̂·s·‖Xγ‖₂ + κ·‖γ‖₁ for all γ and |S| ≤ s."""
    exact = rational("kappa", kappa)
    return measure(lambda study: Hs1(study, exact), X, s, time_limit)


class Udp(DualConstant):
    name = "udp"
    parameter = "kappa"

    def divisor(self, sizes: Any) -> Any:
        """The factor beside ‖Xγ‖₂ for supports of these sizes."""
        return np.sqrt(sizes)

    def value_at(self, witness: Witness) -> Number:
        design, rounding = self.study.design, self.rounding
        if witness.in_kernel:
            return inf if kernel_share(design, witness, rounding) > self.value else 0.0
        gamma, matrix = witness.gamma, Block.of(design, witness.columns).matrix
        allowed = rounding.up(float(self.value) * rounding.norm_up(gamma, 1))
        excess = rounding.norm_down(gamma[witness.on_support], 1) - allowed
        if excess > 0 and not matrix.any():
            return inf
        image = rounding.norm_up(rounding.product_up(matrix, gamma))
        return float(rounding.down(excess / image / self.divisor(len(witness.support))))

    def closed_forms(self) -> Iterator[tuple[Number, str]]:
        if self.value >= 1:
            yield 0.0, "κ ≥ 1"
            return
        yield inf, "nothing proves α(s) ≤ κ"
        factor = sqrt(self.s) / float(self.divisor(self.s))
        for pair in self.study.pairs(self.value):
            delta = pair.delta_at(self.value, self.rounding)
            yield delta if factor == 1 else self.rounding.up(factor * delta), pair.route

    def limits_from(self, matrix: Floats, v: Floats, h: Floats) -> Floats:
        rounding, kappa = self.rounding, self.rounding.down(float(self.value))
        misses = largest_misses(matrix, v, h, rounding)
        # An h with room to spare is shrunk, which mixes it with h = 0.
        shrunk = (1 - kappa) / (1 - misses) * rounding.norm_up(h)
        limits = rounding.up(shrunk / self.divisor(np.count_nonzero(v, axis=1)))
        return np.where((misses <= kappa) & (kappa < 1), limits, inf)

    def solve(self, block: Block, v: Floats, budget: Budget) -> Candidate | None:
        """The shortest h with ‖Xᵀh − v‖∞ ≤ κ, by Lawson and Hanson's least-distance method."""
        n, p = block.matrix.shape
        if not affordable(n, 2 * p, budget):
            return None
        unit, kappa = self.study.design.max_column_norm or 1.0, float(self.value) - _MARGIN
        matrix = block.matrix / unit
        heights = np.concatenate([v, -v]) - kappa
        weights = nearest_mixture(np.hstack([matrix, -matrix]), heights, budget)
        if not weights.any():
            return None
        gamma = weights[:p] - weights[p:]
        image, excess = matrix @ gamma, v @ gamma - kappa * weights.sum()
        length = np.linalg.norm(image)
        if length <= 1e-7 * excess or not length:
            return Candidate(gamma, np.zeros(n), inf, near_kernel=True)
        h = image * excess / length**2 / unit
        return Candidate(gamma, h, float(np.linalg.norm(h) / self.divisor(np.count_nonzero(v))))


class Hs1(Udp):
    name = "hs1"

    def divisor(self, sizes: Any) -> Any:
        return self.s
