"""Pairs (κ, Δ) for which the universal distortion property is proved, and their closed forms."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_CEILING
from fractions import Fraction
from math import inf, sqrt

from designs.constants.study.rounding import Rounding
from designs.guarantees.kappa import RECOVERY_KAPPA, kappa_by_expansion
from expanders.bound import rounded
from expanders.graph import Graph

_SHIFT_STEPS = 32


@dataclass(frozen=True)
class UdpPair:
    """‖γ_S‖₁ ≤ delta·√|S|·‖Xγ‖₂ + kappa·‖γ‖₁, for all γ and all supports S of up to s columns."""

    s: int
    kappa: Fraction | float
    delta: float
    route: str

    @property
    def error_factor(self) -> float:
        """Δ/(1 − 2κ). The ℓ₁ oracle bounds grow as its square, so less is better."""
        return self.delta / float(1 - 2 * self.kappa) if self.kappa < RECOVERY_KAPPA else inf

    def text(self, digits: int) -> str:
        """Both constants, rounded up so that the pair still holds."""
        kappa, delta = (rounded(value, ROUND_CEILING, digits) for value in (self.kappa, self.delta))
        return f"κ = {kappa}, Δ = {delta}"

    def delta_at(self, kappa: Fraction, rounding: Rounding) -> float:
        """Δ at a larger κ < 1, by mixing with the pair (1, 0), which always holds."""
        if self.kappa > kappa:
            return inf
        if self.kappa == kappa:
            return self.delta
        return float(rounding.up(float((1 - kappa) / (1 - Fraction(self.kappa))) * self.delta))


def overlap_pairs(
    graph: Graph, scale: float, overlap: int, s: int, kappa: Fraction | None, rounding: Rounding
) -> Iterator[UdpPair]:
    """From hᵢ = Φᵢ − (t/d)·1, for shifts t up to ω/2 and for the one that gives just `kappa`."""
    d, most = graph.degree, Fraction(overlap, 2)
    shifts = {most * step / _SHIFT_STEPS for step in range(_SHIFT_STEPS + 1)}
    if kappa is not None and s != 2 * kappa:
        shifts.add(
            min(most, max(Fraction(0), (s * overlap - kappa * (d + overlap)) / (s - 2 * kappa)))
        )
    for t in sorted(shifts, reverse=True):
        diagonal = d + overlap - 2 * t
        gram = d + (s - 1) * overlap + s * max(Fraction(0), graph.n * t * t / (d * d) - 2 * t)
        delta = rounding.up(sqrt(gram / diagonal**2) / abs(scale))
        yield UdpPair(s, s * (overlap - t) / diagonal, delta, "the overlap")


def expansion_pairs(
    graph: Graph, scale: float, epsilon: Fraction, s: int, rounding: Rounding
) -> Iterator[UdpPair]:
    """de Castro's Lemma 3.2 with its factor √d restored, for `epsilon` ≥ ε(min(2s, p))."""
    if epsilon < Fraction(1, 2):
        delta = rounding.up(1 / (sqrt(graph.degree) * float(1 - 2 * epsilon) * abs(scale)))
        yield UdpPair(s, kappa_by_expansion(epsilon), delta, "expansion")


def coherence_pairs(
    coherence: float, shortest: float, longest: float, s: int, rounding: Rounding
) -> Iterator[UdpPair]:
    """From hᵢ = Xᵢ/‖Xᵢ‖², for columns whose lengths lie between `shortest` and `longest`."""
    if shortest > 1e-100 * longest:
        leak = rounding.up(coherence * longest / shortest)
        delta = rounding.up(sqrt(1 + (s - 1) * coherence) / (shortest * (1 + leak)))
        yield UdpPair(s, rounding.up(s * leak / (1 + leak)), delta, "the coherence")
