"""Oracle inequalities: what UDP promises of each estimator, when ‖Xᵀz‖∞ ≤ λ₀."""

from dataclasses import dataclass
from math import inf, log, sqrt

import numpy as np
from numpy.typing import ArrayLike

from designs.constants.udp_pairs import UdpPair
from designs.design import real_array
from expanders._support.arguments import choice, integer, real
from expanders.graph import Floats

ESTIMATORS = ("lasso", "dantzig", "basis-pursuit")
# Covers the rounding of the few dozen operations behind a bound.
_OUTWARD = 1 + 1e-12


@dataclass(frozen=True)
class ErrorBounds:
    """Bounds on ‖β̂ − β*‖₁ and on ‖X(β̂ − β*)‖₂."""

    l1: float
    prediction: float


def default_lam(estimator: str, udp: UdpPair, lam0: float) -> float:
    """The λ at which the ℓ₁ bound for an exactly sparse signal is least."""
    if choice("estimator", estimator, ESTIMATORS[:2]) == "lasso":
        return 2 * real("lam0", lam0) / _margin(udp)
    return real("lam0", lam0)


def error_bounds(
    estimator: str, udp: UdpPair, beta: ArrayLike, lam: float = 0.0, lam0: float = 0.0
) -> ErrorBounds:
    """The bounds for a true signal with the entries `beta`, each the least over j ≤ s.

    A λ that is too small for the theorem is an error. Basis pursuit assumes no noise.
    """
    choice("estimator", estimator, ESTIMATORS)
    lam, lam0, b = real("lam", lam), real("lam0", lam0), _margin(udp)
    sizes, tails = _tails(beta, udp.s)
    if estimator == "basis-pursuit":
        if lam0:
            raise ValueError(f"the bound for basis pursuit needs lam0 = 0, got {lam0:g}")
        return ErrorBounds(_least(2 * tails / b), 0.0)
    reach = udp.delta * np.sqrt(sizes)
    if estimator == "lasso":
        # The subtraction may cancel, so it is rounded down by itself.
        slack = b / _OUTWARD - lam0 / lam if lam else -inf
        if slack <= 0:
            raise ValueError(f"the Lasso's bound needs lam > {lam0 / b:g}, got {lam:g}")
        l1 = (lam * reach**2 + 2 * tails) / slack
        prediction = lam * reach + np.sqrt((lam * reach) ** 2 + 2 * lam * tails)
    else:
        if lam < lam0:
            raise ValueError(f"the Dantzig selector's bound needs lam ≥ {lam0:g}, got {lam:g}")
        total = lam + lam0
        l1 = ((reach * sqrt(total) + np.sqrt(reach**2 * total + 2 * b * tails)) / b) ** 2
        prediction = np.sqrt(total * l1)
    return ErrorBounds(_least(l1), _least(prediction))


def sparse_bounds(estimator: str, udp: UdpPair) -> ErrorBounds:
    """The bounds for any s-sparse signal at the default λ, in units of λ₀."""
    # Entries this large make j = s the best choice, and then they drop out.
    beta = np.full(udp.s, 1e250)
    with np.errstate(over="ignore"):
        return error_bounds(estimator, udp, beta, default_lam(estimator, udp, 1.0), 1.0)


def printed_lam(estimator: str, sigma: float, n: int) -> float:
    """λ of de Castro's Theorems 1.1 and 1.2, in our scaling: his λ for the Lasso is twice ours."""
    factor = 6.0 if choice("estimator", estimator, ESTIMATORS[:2]) == "lasso" else 10.5
    return factor * real("sigma", sigma) * sqrt(log(integer("n", n)))


def printed_bounds(estimator: str, s: int, beta: ArrayLike, sigma: float, n: int) -> ErrorBounds:
    """de Castro's Theorems 1.1 and 1.2 as printed, for the `l1` normalisation. They are false."""
    is_lasso = estimator == "lasso"
    his_lam = printed_lam(estimator, sigma, n) * (2 if is_lasso else 1)
    sizes, tails = _tails(beta, s)
    l1 = (3 if is_lasso else 7) * (0.7 * his_lam * sizes + tails)
    prediction = 3.4 * his_lam * np.sqrt(sizes) + 1.2 * tails / np.sqrt(sizes)
    return ErrorBounds(_least(l1), _least(prediction))


def _margin(udp: UdpPair) -> float:
    if udp.kappa >= 0.5:
        raise ValueError(f"the oracle bounds need κ < 1/2, got {udp.kappa}")
    return float(1 - 2 * udp.kappa)


def _tails(beta: ArrayLike, s: int) -> tuple[Floats, Floats]:
    """j = 1, 2, … and the ℓ₁ norm outside the j largest entries, until s or until that is 0."""
    ascending = np.sort(abs(real_array("beta", beta)).ravel())
    tails = np.cumsum(np.concatenate([[0.0], ascending[:-1]]))[::-1][: integer("s", s)]
    return np.arange(1.0, tails.size + 1), tails


def _least(bounds: Floats) -> float:
    return float(bounds.min()) * _OUTWARD
