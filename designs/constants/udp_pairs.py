"""Pairs (κ, Δ) for which the universal distortion property is proved."""

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class UdpPair:
    """‖γ_S‖₁ ≤ delta·√|S|·‖Xγ‖₂ + kappa·‖γ‖₁, for all γ and all supports S of up to s columns."""

    s: int
    kappa: Fraction | float
    delta: float
    route: str
