"""The Donoho–Tanner curve, where basis pursuit on a Gaussian matrix starts to succeed.

It describes typical signals and proves nothing about a given matrix. Planning reads it, so it uses
the standard library alone.
"""

from collections.abc import Callable
from functools import lru_cache
from math import erfc, sqrt
from statistics import NormalDist


@lru_cache(maxsize=1024)
def gaussian_transition(p: float, s: float) -> float:
    """The number of rows near which s non-zeros out of p start to be recovered."""
    density = s / p

    def share(tau: float) -> float:
        tail = (1 + tau**2) * _upper_tail(tau) - tau * NormalDist().pdf(tau)
        return density * (1 + tau**2) + 2 * (1 - density) * tail

    def rises(tau: float) -> bool:
        return density * tau >= 2 * (1 - density) * (NormalDist().pdf(tau) - tau * _upper_tail(tau))

    # `share` is convex, and its minimum lies below √(2·log p) < 10.
    return min(p, p * share(_turning_point(rises, 10)))


def gaussian_sparsity(n: float, p: float) -> float:
    """The inverse: the number of non-zeros near which recovery from n rows starts to fail."""
    return p if n >= p else _turning_point(lambda s: gaussian_transition(p, s) >= n, n)


def _upper_tail(tau: float) -> float:
    return erfc(tau / sqrt(2)) / 2


def _turning_point(holds: Callable[[float], bool], high: float) -> float:
    """Where between 0 and `high` the condition turns from false to true, by bisection."""
    low = 0.0
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
