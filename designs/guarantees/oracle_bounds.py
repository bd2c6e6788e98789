"""Oracle inequalities: what the universal distortion property (UDP) promises of each estimator.

Throughout, y = Xβ* + z with ‖Xᵀz‖∞ ≤ λ₀, the design has UDP at s with the constants κ < 1/2 and Δ,
and b = 1 − 2κ. Each bound holds for every j ≤ s, with D = Δ√j and with T the ℓ₁ norm of β* outside
its j largest entries.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, log, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from designs.constants.study.udp_pairs import UdpPair
from designs.design import real_array
from designs.guarantees.kappa import RECOVERY_KAPPA
from expanders._support.arguments import choice, integer, real
from expanders.graph import Floats

# This factor covers the rounding of the few dozen operations behind a bound.
_OUTWARD = 1 + 1e-12


@dataclass(frozen=True)
class ErrorBounds:
    """Upper bounds on the error of an estimate β̂.

    Attributes
    ----------
    l1 : float
        On ‖β̂ − β*‖₁, in the units of the signal.
    prediction : float
        On ‖X(β̂ − β*)‖₂, in the units of the readings.
    """

    l1: float
    prediction: float


class _Terms(NamedTuple):
    """What the bounds are made of. The arrays have an entry for each j."""

    b: float
    D: Floats
    T: Floats
    lam: float
    lam0: float


def _slack(b: float, lam: float, lam0: float) -> float:
    """Below b − λ₀/λ. The subtraction may cancel, so it is rounded down by itself."""
    return b / _OUTWARD - lam0 / lam if lam else -inf


def has_bounds(estimator: str, udp: UdpPair, lam: float, lam0: float) -> bool:
    """Whether λ is large enough for `error_bounds` of the Lasso or the Dantzig selector."""
    return _slack(_margin(udp), lam, lam0) > 0 if estimator == "lasso" else lam >= lam0


def _lasso(terms: _Terms) -> tuple[Floats, Floats]:
    b, D, T, lam, lam0 = terms
    if (slack := _slack(b, lam, lam0)) <= 0:
        raise ValueError(f"the Lasso's bound needs lam > {lam0 / b:g}, got {lam:g}")
    return (lam * D**2 + 2 * T) / slack, lam * D + np.sqrt((lam * D) ** 2 + 2 * lam * T)


def _dantzig(terms: _Terms) -> tuple[Floats, Floats]:
    b, D, T, lam, lam0 = terms
    if lam < lam0:
        raise ValueError(f"the Dantzig selector's bound needs lam ≥ {lam0:g}, got {lam:g}")
    total = lam + lam0
    l1 = ((D * sqrt(total) + np.sqrt(D**2 * total + 2 * b * T)) / b) ** 2
    return l1, np.sqrt(total * l1)


def _basis_pursuit(terms: _Terms) -> tuple[Floats, Floats]:
    if terms.lam0:
        raise ValueError(f"the bound for basis pursuit needs lam0 = 0, got {terms.lam0:g}")
    return 2 * terms.T / terms.b, np.zeros_like(terms.T)


class _PrintedTheorem(NamedTuple):
    lam_factor: float
    """His λ, in units of σ·√(log n)."""
    lam_scale: float
    """Our λ for the same estimator, as a multiple of his."""
    l1_factor: float


# Each function gives the bounds on the ℓ₁ error and on the prediction error, for every j.
_BOUNDS: dict[str, Callable[[_Terms], tuple[Floats, Floats]]] = {
    "lasso": _lasso,
    "dantzig": _dantzig,
    "basis-pursuit": _basis_pursuit,
}
_BEST_LAM_OVER_LAM0: dict[str, Callable[[UdpPair], float]] = {
    "lasso": lambda udp: 2 / _margin(udp),
    "dantzig": lambda udp: 1.0,
}
_PRINTED = {"lasso": _PrintedTheorem(12.0, 0.5, 3), "dantzig": _PrintedTheorem(10.5, 1.0, 7)}


def default_lam(estimator: str, udp: UdpPair, lam0: float) -> float:
    """The λ at which the ℓ₁ bound for an exactly sparse signal is least.

    Parameters
    ----------
    estimator : {"lasso", "dantzig"}
    udp : UdpPair
        The design's proved constants, as `verify` gives them in ``conclusions.udp``.
    lam0 : float
        The noise level λ₀, which ‖Xᵀz‖∞ does not exceed.

    Returns
    -------
    float
        2λ₀/(1 − 2κ) for the Lasso, and λ₀ for the Dantzig selector.

    Raises
    ------
    ValueError
        If the estimator takes no λ, or the Lasso is given κ ≥ 1/2.

    Examples
    --------
    >>> from designs.constants.study.udp_pairs import UdpPair
    >>> default_lam("lasso", UdpPair(s=2, kappa=0.25, delta=3.0, route=""), lam0=0.5)
    2.0
    """
    factor = _BEST_LAM_OVER_LAM0[choice("estimator", estimator, _BEST_LAM_OVER_LAM0)]
    return factor(udp) * real("lam0", lam0)


def error_bounds(
    estimator: str,
    udp: UdpPair,
    beta: ArrayLike,
    lam: float = 0.0,
    lam0: float = 0.0,
    *,
    more_tail: float = 0.0,
) -> ErrorBounds:
    """Bounds on an estimator's error for one true signal, each the least over j ≤ s.

    Parameters
    ----------
    estimator : {"lasso", "dantzig", "basis-pursuit"}
    udp : UdpPair
        The design's proved constants, as `verify` gives them in ``conclusions.udp``.
    beta : array_like
        The entries of the true signal, in any order. Zeros may be left out.
    lam : float, default 0
        The estimator's λ. Basis pursuit has none.
    lam0 : float, default 0
        The noise level λ₀, which ‖Xᵀz‖∞ does not exceed. Basis pursuit needs 0.
    more_tail : float, default 0
        Is added to T. A fit that stops short of the optimum acts as a longer tail does.

    Returns
    -------
    ErrorBounds
        Both are rounded upward.

    Raises
    ------
    ValueError
        If κ ≥ 1/2, or λ is too small: the Lasso needs λ > λ₀/(1 − 2κ), and the Dantzig selector
        λ ≥ λ₀.

    References
    ----------
    Y. de Castro, "Optimal designs for Lasso and Dantzig selector using expander codes", preprint.
    The bounds replace his Theorems 3.1 and 3.6, which do not hold as printed.

    Examples
    --------
    >>> from designs.constants.study.udp_pairs import UdpPair
    >>> udp = UdpPair(s=2, kappa=0.25, delta=3.0, route="")
    >>> round(error_bounds("basis-pursuit", udp, [5.0, -4.0, 0.1]).l1, 6)
    0.4
    """
    bound = _BOUNDS[choice("estimator", estimator, _BOUNDS)]
    lam, lam0, b = real("lam", lam), real("lam0", lam0), _margin(udp)
    sizes, tails = _tails(beta, udp.s, more_tail)
    l1, prediction = bound(_Terms(b, udp.delta * np.sqrt(sizes), tails, lam, lam0))
    return ErrorBounds(_least(l1), _least(prediction))


def sparse_bounds(estimator: str, udp: UdpPair) -> ErrorBounds:
    """Bounds for every s-sparse signal at `default_lam`, in units of λ₀.

    Parameters
    ----------
    estimator : {"lasso", "dantzig"}
    udp : UdpPair
        The design's proved constants, as `verify` gives them in ``conclusions.udp``.

    Returns
    -------
    ErrorBounds
        Multiply both by the noise level λ₀.

    Raises
    ------
    ValueError
        If the estimator takes no λ, or κ ≥ 1/2.

    Examples
    --------
    >>> from designs.constants.study.udp_pairs import UdpPair
    >>> round(sparse_bounds("dantzig", UdpPair(s=2, kappa=0.25, delta=3.0, route="")).l1)
    576
    """
    # Entries this large make j = s the best choice, and then they drop out.
    beta = np.full(udp.s, 1e250)
    with np.errstate(over="ignore"):
        return error_bounds(estimator, udp, beta, default_lam(estimator, udp, 1.0), 1.0)


def printed_lam(estimator: str, sigma: float, n: int) -> float:
    """The λ of de Castro's Theorems 1.1 and 1.2, in our scaling: his λ for the Lasso is twice ours.

    Parameters
    ----------
    estimator : {"lasso", "dantzig"}
    sigma : float
        The noise's standard deviation.
    n : int
        The rows.

    Returns
    -------
    float

    Raises
    ------
    ValueError
        If the estimator is neither, or σ is negative.

    Examples
    --------
    >>> round(printed_lam("lasso", sigma=1, n=169), 2)
    13.59
    """
    theorem = _PRINTED[choice("estimator", estimator, _PRINTED)]
    factor = theorem.lam_scale * theorem.lam_factor
    return factor * real("sigma", sigma) * sqrt(log(integer("n", n)))


def printed_bounds(
    estimator: str, s: int, beta: ArrayLike, sigma: float, n: int, *, more_tail: float = 0.0
) -> ErrorBounds:
    """De Castro's Theorems 1.1 and 1.2 as printed. They are false, and serve only to show that.

    Parameters
    ----------
    estimator : {"lasso", "dantzig"}
    s : int
        The graph is a (2s, 1/12)-expander, normalised ``"l1"``.
    beta : array_like
        The entries of the true signal, in any order.
    sigma : float
        The noise's standard deviation.
    n : int
        The rows.
    more_tail : float, default 0
        As in `error_bounds`.

    Returns
    -------
    ErrorBounds
        What the paper claims at `printed_lam`.

    Raises
    ------
    ValueError
        If the estimator is neither, or σ is negative.

    References
    ----------
    Y. de Castro, "Optimal designs for Lasso and Dantzig selector using expander codes", preprint.

    Examples
    --------
    >>> round(printed_bounds("lasso", s=1, beta=[2000.0], sigma=1, n=169).l1)
    57
    """
    our_lam, theorem = printed_lam(estimator, sigma, n), _PRINTED[estimator]
    his_lam, (sizes, tails) = our_lam / theorem.lam_scale, _tails(beta, s, more_tail)
    l1 = theorem.l1_factor * (0.7 * his_lam * sizes + tails)
    prediction = 3.4 * his_lam * np.sqrt(sizes) + 1.2 * tails / np.sqrt(sizes)
    return ErrorBounds(_least(l1), _least(prediction))


def _margin(udp: UdpPair) -> float:
    if udp.kappa >= RECOVERY_KAPPA:
        raise ValueError(f"the oracle bounds need κ < 1/2, got {udp.kappa}")
    return float(1 - 2 * udp.kappa)


def _tails(beta: ArrayLike, s: int, more_tail: float) -> tuple[Floats, Floats]:
    """j = 1, 2, … and the ℓ₁ norm outside the j largest entries, until s or until that is 0."""
    ascending = np.sort(abs(real_array("beta", beta)).ravel())
    tails = np.cumsum(np.concatenate([[0.0], ascending[:-1]]))[::-1][: integer("s", s)]
    return np.arange(1.0, tails.size + 1), tails + real("more_tail", more_tail)


def _least(bounds: Floats) -> float:
    return float(bounds.min()) * _OUTWARD
