"""The universal distortion property, and the H_{s,1} condition, which shares its QPs."""

from collections.abc import Iterator
from math import inf, sqrt
from typing import Any

import numpy as np

from designs.constants.definitions.nullspace import largest_misses
from designs.constants.study.block import Block
from designs.constants.study.dual_constant import DualConstant, PatternSolution
from designs.constants.study.measuring import measure
from designs.constants.study.programs import pattern_key
from designs.constants.study.proof import Proof
from designs.constants.study.udp_pairs import UdpPair
from designs.constants.study.witness import Witness
from designs.design import DesignLike
from expanders._support.arguments import rational
from expanders._support.budget import Budget
from expanders.bound import Bound, Number
from expanders.graph import Floats

# The QPs are solved for a κ this much smaller, so that their h stays feasible after rounding.
_MARGIN = 1e-10


def udp(X: DesignLike, s: int, kappa: Number | str, time_limit: float | None = None) -> Bound[Any]:
    """Bound the least Δ with ‖γ_S‖₁ ≤ Δ·√|S|·‖Xγ‖₂ + κ·‖γ‖₁ for all γ and |S| ≤ s.

    This is the universal distortion property [1]_. With κ < ½ it gives the oracle inequalities.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        The design, scaled as it will be used. A bare graph is normalised ``l1``.
    s : int
        The largest support, from 1 to min(p, 10000).
    kappa : int, float, Fraction or str
        κ, such as ``"1/5"``. A float such as 0.3 stands for 3/10.
    time_limit : float, optional
        Seconds to search. By default the work is fixed, at a few seconds' worth.

    Returns
    -------
    Bound
        In the inverse of the unit of X's entries. Δ is infinite if κ < α(s). The witness attains
        the lower end.

    Raises
    ------
    ValueError
        If an argument is out of range.

    References
    ----------
    .. [1] Y. de Castro, "A remark on the lasso and the Dantzig selector", Statistics and
       Probability Letters 83, 2013.

    Examples
    --------
    >>> delta = designs.udp(expanders.reed_solomon(5, 2), s=1, kappa=0.4)
    >>> round(delta.upper, 5), delta.tight
    (1.34164, True)
    """
    exact = rational("kappa", kappa)
    return measure(lambda study: Udp(study, exact), X, s, time_limit).bound()


def hs1(X: DesignLike, s: int, kappa: Number | str, time_limit: float | None = None) -> Bound[Any]:
    """Bound the least λ̂ with ‖γ_S‖₁ ≤ λ̂·s·‖Xγ‖₂ + κ·‖γ‖₁ for all γ and |S| ≤ s.

    This is the condition H_{s,1}(κ) of [1]_. It is at most Δ/√s, for the Δ of `udp`.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        The design, scaled as it will be used. A bare graph is normalised ``l1``.
    s : int
        The largest support, from 1 to min(p, 10000).
    kappa : int, float, Fraction or str
        κ, such as ``"1/5"``. A float such as 0.3 stands for 3/10.
    time_limit : float, optional
        Seconds to search. By default the work is fixed, at a few seconds' worth.

    Returns
    -------
    Bound
        In the inverse of the unit of X's entries. λ̂ is infinite if κ < α(s). The witness attains
        the lower end.

    Raises
    ------
    ValueError
        If an argument is out of range.

    References
    ----------
    .. [1] A. Juditsky and A. Nemirovski, "Accuracy guarantees for ℓ₁-recovery", IEEE Transactions
       on Information Theory 57, 2011.

    Examples
    --------
    >>> round(designs.hs1(np.eye(4), s=4, kappa="1/5").upper, 6)
    0.4
    """
    exact = rational("kappa", kappa)
    return measure(lambda study: Hs1(study, exact), X, s, time_limit).bound()


class Udp(DualConstant):
    name = "udp"
    covers_lost_rows = True
    parameter = "kappa"

    def divisor(self, sizes: Any) -> Any:
        """The factor beside ‖Xγ‖₂ for supports of these sizes."""
        return np.sqrt(sizes)

    def value_at(self, witness: Witness) -> Number:
        design, rounding = self.study.design, self.rounding
        if witness.in_kernel:
            return inf if self.study.kernel.share_of(witness) > self.value else 0.0
        gamma, matrix = witness.gamma, Block.of(design, witness.columns).matrix
        allowed = rounding.up(float(self.value) * rounding.norm_up(gamma, 1))
        excess = rounding.norm_down(gamma[witness.on_support], 1) - allowed
        if excess > 0 and not matrix.any():
            return inf
        image = rounding.norm_up(rounding.product_up(matrix, gamma))
        return float(rounding.down(excess / image / self.divisor(len(witness.support))))

    def needs_kernel_vector(self) -> bool:
        return self._attained < inf == self.best_proof().limit

    def proved_pair(self) -> UdpPair | None:
        proof = self.best_proof()
        return (
            UdpPair(self.s, self.value, float(proof.limit), proof.source)
            if proof.limit < inf
            else None
        )

    def closed_forms_may_reach(self, limit: Number) -> bool:
        return self.study.pairs_may_improve(self.s, self.value)

    def closed_forms(self) -> Iterator[Proof]:
        if self.value >= 1:
            yield Proof(0.0, "κ ≥ 1")
            return
        yield Proof(inf, "nothing proves α(s) ≤ κ")
        factor = sqrt(self.s) / float(self.divisor(self.s))
        for pair, duals in self.study.pairs(self.value):
            delta = pair.delta_at(self.value, self.rounding)
            yield Proof(
                delta if factor == 1 else self.rounding.up(factor * delta), pair.route, duals
            )

    def limits_from(self, matrix: Floats, v: Floats, h: Floats) -> Floats:
        rounding, kappa = self.rounding, self.rounding.down(float(self.value))
        misses = largest_misses(matrix, v, h, rounding)
        # An h with room to spare is shrunk, which mixes it with h = 0.
        shrunk = (1 - kappa) / (1 - misses) * rounding.norm_up(h)
        limits = rounding.up(shrunk / self.divisor(np.count_nonzero(v, axis=1)))
        return np.where((misses <= kappa) & (kappa < 1), limits, inf)

    def solve(self, block: Block, v: Floats, budget: Budget) -> PatternSolution | None:
        """The shortest h with ‖Xᵀh − v‖∞ ≤ κ, by Lawson and Hanson's least-distance method."""
        n, p = block.matrix.shape
        unit, kappa = self.study.design.max_column_norm or 1.0, float(self.value) - _MARGIN

        def program() -> tuple[Floats, Floats]:
            return np.hstack([block.matrix, -block.matrix]) / unit, np.concatenate([v, -v]) - kappa

        key = Udp.name, self.value, block, pattern_key(v)
        weights = self.study.programs.mixture(key, (n, 2 * p), program, budget)
        if weights is None:
            return None
        gamma = weights[:p] - weights[p:]
        image, excess = block.matrix @ gamma / unit, v @ gamma - kappa * weights.sum()
        length = np.linalg.norm(image)
        if length <= 1e-7 * excess or not length:
            return PatternSolution(gamma, np.zeros(n), inf, near_kernel=True)
        h = image * excess / length**2 / unit
        return PatternSolution(
            gamma, h, float(np.linalg.norm(h) / self.divisor(np.count_nonzero(v)))
        )


class Hs1(Udp):
    name = "hs1"

    def divisor(self, sizes: Any) -> Any:
        return self.s

    def proved_pair(self) -> UdpPair | None:
        return None
