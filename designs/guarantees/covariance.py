"""Gaussian noise whose covariance is known, and its level λ₀."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import hypot, sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from designs.constants.study.rounding import CLAIMING
from designs.design import Design, dense, real_array
from designs.guarantees.noise import DEFAULT_ETA, union_quantile
from expanders._support.arguments import real
from expanders._support.memory import require_memory
from expanders.graph import Floats

# A file may hold a covariance to six digits. Errors of that size are not held against it.
_WRITTEN_PRECISION = 1e-5


@dataclass(frozen=True, eq=False)
class GaussianNoise:
    """Noise of covariance σ²·Σ, with bounds that may fail with probability η."""

    sigma: float
    eta: float = DEFAULT_ETA
    root: Floats | None = None
    """F, with F·Fᵀ near Σ. None stands for Σ = I."""
    root_miss: float = 0.0
    """Above √‖Σ − F·Fᵀ‖₂."""

    @classmethod
    def checked(
        cls, n: int, sigma: float, eta: float = DEFAULT_ETA, covariance: ArrayLike | None = None
    ) -> "GaussianNoise":
        union_quantile(1, eta)
        factors = (None, 0.0) if covariance is None else _root(covariance, n)
        return cls(moderate("sigma", sigma), float(eta), *factors)

    def level(self, design: Design) -> float:
        """λ₀ = σ·max √(X_jᵀΣX_j)·Q(η/2p), which ‖Xᵀz‖∞ exceeds with probability at most η."""
        (n, p), longest = design.shape, design.max_column_norm
        quantile = union_quantile(p, self.eta)
        if self.root is None:
            return self.sigma * longest * quantile
        computed = longest_image(design, self.root)
        rounding = CLAIMING.error(longest * np.linalg.norm(self.root), 2 * n)
        deviation = hypot(computed + rounding, CLAIMING.up(longest * self.root_miss, n))
        # Users pass the formula's value as λ, so a hundredth of the spare probability pays for
        # ordinary rounding. The level rises only where Σ is so ill-conditioned that this is short.
        risk = self.eta + self.spare_probability(p) / 100
        return self.sigma * max(computed * quantile, deviation * -float(ndtri(risk / (2 * p))))

    def spare_probability(self, p: int) -> float:
        """Below log((1 − η/p)^p / (1 − η)): what the union bound over p columns leaves of η.

        By the Khatri–Šidák lemma, a symmetric slab and a symmetric convex set have at least the
        product of their Gaussian measures. Applied once for each slab |X_jᵀz| ≤ λ₀, it shows that
        all of them and such a set K hold with probability at least (1 − η/p)^p·Pr(K).
        """
        return self.eta**2 * (1 - 1 / p) / 2


def moderate(name: str, value: object, *, positive: bool = False) -> float:
    """`real`, within limits that keep its square, times those of a design, from vanishing."""
    if (number := real(name, value, positive=positive)) and not 1e-50 <= number <= 1e50:
        raise ValueError(f"{name} must lie between 1e-50 and 1e50, got {number:g}")
    return number


def correlations(design: Design, matrix: Floats) -> Iterator[tuple[int, Floats]]:
    """Xᵀ·matrix as (first column, some rows), in blocks that stay in the cache."""
    p, width = design.shape[1], max(256, 2**17 // matrix.shape[1])
    matrix = np.ascontiguousarray(matrix)
    for start in range(0, p, width):
        yield start, design.correlate(matrix, start, min(p, start + width))


def longest_image(design: Design, matrix: Floats) -> float:
    """The largest ‖matrixᵀX_j‖₂."""
    blocks = correlations(design, matrix)
    return sqrt(max(np.einsum("ji,ji->j", block, block).max() for _, block in blocks))


def _root(covariance: ArrayLike, n: int) -> tuple[Floats, float]:
    """The symmetric root, which unlike the eigenvectors is the same on every platform."""
    if (shape := np.shape(covariance)) != (n, n):
        raise ValueError(
            f"covariance must be {n} × {n}, with a line for each row of the design, got {shape}"
        )
    require_memory(80 * n * n, f"a covariance of {n:,} rows")
    matrix = real_array("covariance", dense(covariance))
    if not 1e-50 < (largest := abs(matrix).max()) < 1e50:
        raise ValueError(f"covariance must be of size 1e-50 to 1e50, got {largest:g}")
    if abs(matrix - matrix.T).max() > _WRITTEN_PRECISION * largest:
        raise ValueError("covariance must be symmetric")
    values, vectors = np.linalg.eigh(matrix)
    if values[0] < -_WRITTEN_PRECISION * np.linalg.norm(matrix):
        raise ValueError(f"covariance must have no negative eigenvalue, got {values[0]:.3g}")
    root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
    residual = CLAIMING.norm_up((matrix - root @ root.T).ravel())
    return root, sqrt(residual + CLAIMING.error((root**2).sum(), n))
