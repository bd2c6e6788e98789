"""How large an entry must be to stand out from the noise.

The strength of an entry is its size in standard errors, |β_j|·‖X_j‖₂/σ. `recover` lists an entry
when its estimate passes Q(η/10p) of them, where Q is the normal upper quantile.
"""

from bisect import bisect_left
from math import erfc, log, sqrt
from statistics import NormalDist

from designs.guarantees.noise import DEFAULT_ETA, union_quantile
from designs.recovery.tuning import ETA_SHARE

NORM_EXPONENTS = {"l1": -0.5, "l2": 0.0, "binary": 0.5}
"""In each normalisation, the ℓ₂ norm of a column is this power of the degree."""


def column_norm(degree: int, normalize: str) -> float:
    return float(degree ** NORM_EXPONENTS[normalize])


def entry_size(p: int, norm: float, sigma: float) -> float:
    """The detection limit of `recover` for a lone entry, on a column of this norm."""
    share = ETA_SHARE * DEFAULT_ETA
    strength = union_quantile(p, share) + union_quantile(2, share)
    return sigma * strength / norm


def least_strength(p: int, s: int, eta: float, miss: float, spread: float) -> float:
    """The z at which s entries, of strengths z to spread·z, are all found but for a chance `miss`.

    The entries are taken to share no rows, so no design does with less.
    """
    threshold = union_quantile(p, ETA_SHARE * eta)

    def suffices(hundredths: int) -> bool:
        z = hundredths / 100
        # Only the entries near z are at risk, and there their density is about 1/(z·log spread).
        spread_out = _tail_area(z - threshold) / (z * log(spread)) if spread > 1 else 1
        return s * min(spread_out, NormalDist().cdf(threshold - z)) <= miss

    return (1 + bisect_left(range(1, 4000), True, key=suffices)) / 100


def _tail_area(x: float) -> float:
    """The integral of P(N(0, 1) > t) over t > x."""
    return NormalDist().pdf(x) - x * erfc(x / sqrt(2)) / 2
