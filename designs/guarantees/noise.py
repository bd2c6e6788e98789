"""Levels λ₀ that ‖Xᵀz‖∞ rarely exceeds, for Gaussian noise z with entries of variance σ²."""

from dataclasses import dataclass
from math import log, pi, sqrt
from statistics import NormalDist
from typing import TYPE_CHECKING

from expanders._support.arguments import real

# `plan` needs only the quantile, and must not wait for SciPy, which designs.design imports.
if TYPE_CHECKING:
    from designs.design import DesignLike

DEFAULT_ETA = 0.01


@dataclass(frozen=True)
class NoiseLevel:
    """A level that the noise's largest correlation with a column rarely exceeds.

    Attributes
    ----------
    lam0 : float
        The level λ₀, in the units of Xᵀy.
    failure_probability : float
        An upper bound on the probability that ‖Xᵀz‖∞ > λ₀.

    Examples
    --------
    >>> independent_level(np.eye(100), sigma=1)
    NoiseLevel(lam0=3.89..., failure_probability=0.01)
    """

    lam0: float
    failure_probability: float


def union_quantile(p: int, eta: float = DEFAULT_ETA) -> float:
    """The size that the largest of p standard normals exceeds with probability at most η.

    This is Q(η/2p), where Q is the normal upper quantile. The union bound needs no independence.

    Parameters
    ----------
    p : int
        How many normals there are.
    eta : float, default 0.01
        The probability η.

    Returns
    -------
    float
        The size, in standard deviations.

    Raises
    ------
    ValueError
        If `eta` is not strictly between 0 and 1.

    Examples
    --------
    >>> round(union_quantile(1, eta=0.05), 2), round(union_quantile(10**6), 2)
    (1.96, 5.73)
    """
    if not 0 < real("eta", eta) < 1:
        raise ValueError(f"eta must lie between 0 and 1, got {eta}")
    return -NormalDist().inv_cdf(eta / (2 * p))


def independent_level(X: "DesignLike", sigma: float, eta: float = DEFAULT_ETA) -> NoiseLevel:
    """The level for independent Gaussian noise: λ₀ = σ·max‖X_j‖₂·Q(η/2p).

    Parameters
    ----------
    X : Design, Graph or matrix
        The n × p design, in the normalisation in which it is used.
    sigma : float
        The standard deviation of one reading's noise, in the units of the readings.
    eta : float, default 0.01
        The probability with which the level may be exceeded.

    Returns
    -------
    NoiseLevel
        λ₀, with `eta` as its failure probability.

    Raises
    ------
    ValueError
        If `sigma` is negative or not finite, or `eta` is not strictly between 0 and 1.

    Examples
    --------
    >>> X = designs.from_graph(expanders.reed_solomon(q=5, k=3), "l2")
    >>> round(independent_level(X, sigma=0.1).lam0, 3)
    0.394
    """
    from designs.design import as_design

    design = as_design(X)
    quantile = union_quantile(design.shape[1], eta)
    return NoiseLevel(real("sigma", sigma) * design.max_column_norm * quantile, eta)


def correlated_level(X: "DesignLike", sigma: float, t: float = 1.0) -> NoiseLevel:
    """The level for Gaussian noise with any correlation: λ₀ = (1+t)·σ·√(log n)·max‖X_j‖₁.

    Parameters
    ----------
    X : Design, Graph or matrix
        The n × p design, in the normalisation in which it is used.
    sigma : float
        The standard deviation of one reading's noise, in the units of the readings.
    t : float, default 1
        At least 1. A larger t gives a higher level, which is exceeded less often.

    Returns
    -------
    NoiseLevel
        λ₀, and the probability √2 / ((1+t)·√(π log n)·n^((1+t)²/2 − 1)) of exceeding it.

    Raises
    ------
    ValueError
        If `sigma` is negative or not finite, or `t` is below 1.

    References
    ----------
    Y. de Castro, *Optimal designs for Lasso and Dantzig selector using expander codes*, Lemma 3.5
    and Proposition 3.8, which state it for columns of unit ℓ₁ norm.

    Examples
    --------
    >>> correlated_level(expanders.reed_solomon(q=5, k=3), sigma=0.1)
    NoiseLevel(lam0=0.358..., failure_probability=0.0088...)
    """
    from designs.design import as_design

    design = as_design(X)
    if real("t", t) < 1:
        raise ValueError(f"t must be at least 1, got {t}")
    n = max(2, design.shape[0])  # The formula divides by zero at one row. Its value for two holds.
    lam0 = (1 + t) * real("sigma", sigma) * sqrt(log(n)) * design.max_column_sum
    failure = sqrt(2 / (pi * log(n))) / (1 + t) * n ** (1 - (1 + t) ** 2 / 2)
    return NoiseLevel(lam0, min(1.0, failure))


def level_for(lam: float, lam0: float) -> float:
    """λ₀, or λ where they differ only by rounding: the usual λ is that very level."""
    return lam if (1 - 1e-12) * lam0 <= lam < lam0 else lam0
