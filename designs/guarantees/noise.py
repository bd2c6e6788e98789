"""Levels λ₀ that ‖Xᵀz‖∞ rarely exceeds, for Gaussian noise z with entries of variance σ²."""

from dataclasses import dataclass
from math import log, pi, sqrt
from statistics import NormalDist

from designs.design import DesignLike, as_design
from expanders._support.arguments import real

DEFAULT_ETA = 0.01


@dataclass(frozen=True)
class NoiseLevel:
    """‖Xᵀz‖∞ > lam0 has at most this probability."""

    lam0: float
    failure_probability: float


def union_quantile(p: int, eta: float = DEFAULT_ETA) -> float:
    """Q(η/2p): the size that any of p standard normals exceeds with probability at most η."""
    if not 0 < real("eta", eta) < 1:
        raise ValueError(f"eta must lie between 0 and 1, got {eta}")
    return -NormalDist().inv_cdf(eta / (2 * p))


def independent_level(X: DesignLike, sigma: float, eta: float = DEFAULT_ETA) -> NoiseLevel:
    """For independent entries: σ·max‖X_j‖₂·Q(η/2p)."""
    design = as_design(X)
    quantile = union_quantile(design.shape[1], eta)
    return NoiseLevel(real("sigma", sigma) * design.max_column_norm * quantile, eta)


def correlated_level(X: DesignLike, sigma: float, t: float = 1.0) -> NoiseLevel:
    """For any correlation: (1+t)·σ·√(log n)·max‖X_j‖₁, as in de Castro."""
    design = as_design(X)
    if real("t", t) < 1:
        raise ValueError(f"t must be at least 1, got {t}")
    n = max(2, design.shape[0])  # The formula degenerates at one row; that for two covers it.
    lam0 = (1 + t) * real("sigma", sigma) * sqrt(log(n)) * design.max_column_sum
    failure = sqrt(2 / (pi * log(n))) / (1 + t) * n ** (1 - (1 + t) ** 2 / 2)
    return NoiseLevel(lam0, min(1.0, failure))
