"""The event on which the bounds hold: some sizes of the noise z, and the levels they stay under."""

from math import expm1, log, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, ndtri

from designs.constants.study.rounding import CLAIMING
from designs.guarantees.covariance import GaussianNoise, longest_image
from designs.guarantees.noise import union_quantile
from designs.guarantees.one_signal.certificate import SignalCertificate
from designs.guarantees.one_signal.span import error, frobenius, largest_eigenvalue, up
from designs.solvers.problem import Problem
from expanders.graph import Floats

# This factor covers the error of the quantile functions.
_OUTWARD = 1 + 1e-10


class NoiseSizes(NamedTuple):
    along: float
    """ν, for ‖Pz‖₂."""
    across: float
    """μ, for ‖P⊥z‖₂."""
    lam0: float
    """λ₀, for ‖XᵀP⊥z‖∞ with the Lasso and for ‖Xᵀz‖∞ with the Dantzig selector."""
    duals: Floats | float = 0.0
    """ζ, for |⟨h, z⟩| with each h. Only the Dantzig selector needs it."""

    def within(self, levels: "NoiseSizes") -> bool:
        return all(np.all(size <= level) for size, level in zip(self, levels, strict=True))


def observed_sizes(certificate: SignalCertificate, estimator: str, z: Floats) -> NoiseSizes:
    """The sizes of one noise, which only a simulation knows."""
    along, is_lasso = certificate.span.project(z), estimator == "lasso"
    problem = Problem(certificate.design, np.zeros(z.size))
    return NoiseSizes(
        float(np.linalg.norm(along)),
        float(np.linalg.norm(z - along)),
        problem.scan(z - along if is_lasso else z, 1).largest,
        0.0 if is_lasso else abs(certificate.h @ z),
    )


def noise_levels(
    certificate: SignalCertificate, estimator: str, noise: GaussianNoise
) -> NoiseSizes:
    """Levels that the sizes all meet, with probability at least 1 − η."""
    design, p, eta = certificate.design, certificate.design.shape[1], noise.eta
    if not noise.sigma:
        return NoiseSizes(0.0, 0.0, 0.0)
    scale = _OUTWARD * noise.sigma
    if estimator == "lasso":
        along, across = _norm_levels(certificate, noise, eta / 3)
        lam0 = _deviation_across(certificate, noise) * union_quantile(p, eta / 3)
        return NoiseSizes(scale * along, scale * across, scale * lam0)
    # The usual λ is the level for all of η, so ν, μ and ζ share what its union bound leaves. The
    # rounding in that level can cost just over 2% of it.
    share = -expm1(-0.97 * noise.spare_probability(p)) / 3
    along, across = _norm_levels(certificate, noise, share)
    duals = _deviation_of_duals(certificate, noise) * -ndtri(share / (2 * len(certificate.h)))
    return NoiseSizes(scale * along, scale * across, noise.level(design), scale * duals)


def _norm_levels(certificate: SignalCertificate, noise: GaussianNoise, eta: float) -> list[float]:
    """What ‖Pz‖₂ and ‖P⊥z‖₂ each exceed with probability at most `eta`, for σ = 1."""
    n, s = certificate.span.columns.shape
    if noise.root is None:
        return [sqrt(chdtri(rank, eta)) if rank else 0.0 for rank in (s, n - s)]
    tail, levels = sqrt(-2 * log(eta)) if eta else np.inf, []
    *parts, miss = _split_root(certificate, noise.root, noise.root_miss)
    for part in parts:
        size = frobenius(part)
        spectral = sqrt(largest_eigenvalue(part @ part.T) + error(size**2, n))
        levels.append(size + sqrt(n) * miss + (spectral + miss) * tail)
    return levels


def _deviation_across(certificate: SignalCertificate, noise: GaussianNoise) -> float:
    """Above the standard deviation of every X_jᵀP⊥z, for σ = 1."""
    design = certificate.design
    longest = float(up(design.max_column_norm, design.shape[0]))
    if noise.root is None:
        return longest
    _, across, miss = _split_root(certificate, noise.root, noise.root_miss)
    return longest_image(design, across) + longest * miss


def _deviation_of_duals(certificate: SignalCertificate, noise: GaussianNoise) -> Floats:
    """Above the standard deviation of each ⟨h, z⟩, for σ = 1."""
    h, h_miss = certificate.h, certificate.h_miss
    lengths = CLAIMING.norm_up(h) + h_miss
    if noise.root is None:
        return np.asarray(lengths)
    size = frobenius(noise.root)
    miss = h_miss * size + lengths * (noise.root_miss + error(size, len(noise.root)))
    return np.asarray(CLAIMING.norm_up(h @ noise.root) + miss)


def _split_root(
    certificate: SignalCertificate, root: Floats, root_miss: float
) -> tuple[Floats, Floats, float]:
    """P·F, P⊥·F, and what the errors of either can add to the deviation along a unit vector."""
    span, size = certificate.span, frobenius(root)
    along = span.project(root)
    return along, root - along, root_miss + span.projection_miss * size + error(size, len(root))
