"""Pairs (κ, Δ) for which the universal distortion property is proved, and their closed forms."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_CEILING
from fractions import Fraction
from functools import lru_cache
from math import inf, sqrt
from typing import NamedTuple

from designs.constants.study.rounding import Rounding
from designs.guarantees.kappa import RECOVERY_KAPPA, epsilon_after_loss, kappa_by_expansion
from expanders.bound import rounded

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


class OverlapRoute(NamedTuple):
    """A left-regular matrix with entries of size `scale`, of which some rows may be lost."""

    rows: int
    degree: int
    kept: int
    """The fewest rows that a column keeps."""
    overlap: int
    scale: float
    may_shift: bool = True
    """Whether all entries have one sign."""


# A search asks for the same pairs whenever it looks at a bound, and fractions are slow.
@lru_cache(maxsize=256)
def overlap_pairs(
    route: OverlapRoute, s: int, kappa: Fraction | None, rounding: Rounding
) -> tuple[UdpPair, ...]:
    """From hᵢ = Φᵢ − (t/kept)·1, for shifts t up to the best and for the one that gives `kappa`."""
    n, d, kept, overlap, scale, may_shift = route
    most = Fraction(overlap * kept * may_shift, kept + d)
    shifts = {most * step / _SHIFT_STEPS for step in range(_SHIFT_STEPS + 1)}
    if kappa is not None and s != 2 * kappa:
        aimed = (s * overlap - kappa * (kept + overlap)) / (s - 2 * kappa)
        shifts.add(min(most, max(Fraction(0), aimed)))

    def pair(t: Fraction) -> UdpPair:
        diagonal, c = kept + overlap - 2 * t, t / kept
        # Lost rows only shorten a sum of the hᵢ, so this is their Gram matrix over all rows.
        gram = d + (s - 1) * overlap + s * max(Fraction(0), n * c * c - 2 * c * d)
        delta = rounding.up(sqrt(gram / diagonal**2) / scale)
        return UdpPair(s, s * (overlap - t) / diagonal, delta, "the overlap")

    return tuple(map(pair, sorted(shifts, reverse=True)))


def expansion_pairs(
    degree: int, scale: float, epsilon: Fraction, s: int, lost_rows: int, rounding: Rounding
) -> Iterator[UdpPair]:
    """de Castro's Lemma 3.2 with its factor √d restored, for `epsilon` ≥ ε(min(2s, p))."""
    if (epsilon := epsilon_after_loss(epsilon, degree, lost_rows)) < Fraction(1, 2):
        delta = rounding.up(
            sqrt(degree) / (float((degree - lost_rows) * (1 - 2 * epsilon)) * scale)
        )
        yield UdpPair(s, kappa_by_expansion(epsilon), delta, "expansion")


def coherence_pairs(
    coherence: float, shortest: float, longest: float, s: int, rounding: Rounding
) -> Iterator[UdpPair]:
    """From hᵢ = Xᵢ/‖Xᵢ‖², for columns whose lengths lie between `shortest` and `longest`."""
    if shortest > 1e-100 * longest:
        leak = rounding.up(coherence * longest / shortest)
        delta = rounding.up(sqrt(1 + (s - 1) * coherence) / (shortest * (1 + leak)))
        yield UdpPair(s, rounding.up(s * leak / (1 + leak)), delta, "the coherence")
