"""The columns of the support, and a pseudo-inverse whose error is bounded."""

from dataclasses import dataclass
from math import inf, sqrt

import numpy as np

from designs.constants.study.rounding import CLAIMING
from expanders.graph import Floats

up, down, error = CLAIMING.up, CLAIMING.down, CLAIMING.error


def frobenius(matrix: Floats) -> float:
    """Above the Frobenius norm, and so above the spectral norm of `matrix` and of its sizes."""
    return float(CLAIMING.norm_up(matrix.ravel()))


def largest_eigenvalue(matrix: Floats) -> float:
    """Above xᵀ·matrix·x for every unit x.

    Any τ and L give τ + ‖τI − matrix − LLᵀ‖, so the eigensolver that offers them is not trusted.
    """
    values, vectors = np.linalg.eigh(matrix)
    top, size = float(values[-1]), len(matrix)
    root = vectors * np.sqrt(top - values)
    residual = frobenius(top * np.eye(size) - matrix - root @ root.T)
    terms = abs(top) * sqrt(size) + frobenius(matrix) + frobenius(root) ** 2
    return float(top + residual + error(terms, size))


@dataclass(frozen=True, eq=False)
class Span:
    """Independent columns X_S."""

    columns: Floats
    gram_inverse: Floats
    """Near (X_SᵀX_S)⁻¹."""
    duals: Floats
    """Near the transpose of the pseudo-inverse X_S⁺."""
    miss: float
    """The computed dualsᵀx is within miss·‖x‖₂ of X_S⁺x."""
    least: float
    """Below the least singular value σ_S."""

    @property
    def gain(self) -> float:
        """Above a = √s/σ_S, the most that ‖γ_S‖₁ can be where ‖X_S·γ_S‖₂ = 1."""
        return float(up(sqrt(self.columns.shape[1]) / self.least))

    @property
    def projection_miss(self) -> float:
        """`project` is within this times ‖x‖₂ of Px."""
        rounding = error(frobenius(self.duals), len(self.gram_inverse))
        return float(up(frobenius(self.columns) * (self.miss + rounding)))

    def project(self, x: Floats) -> Floats:
        return self.columns @ (self.duals.T @ x)


def span_of(columns: Floats) -> Span | None:
    """None if the columns are not proved independent."""
    n, s = columns.shape
    if not s:
        return Span(columns, np.empty((0, 0)), columns, 0.0, inf)
    gram, size = columns.T @ columns, frobenius(columns)
    gram_error = error(size**2, n)
    least_squared = -largest_eigenvalue(-gram) - gram_error
    if not least_squared > 2 * gram_error:
        return None
    least, inverse = down(sqrt(least_squared)), np.asarray(np.linalg.inv(gram), np.float64)
    duals = columns @ inverse
    # With R = I − X_SᵀX_S·inverse, the true duals are X_S·inverse plus themselves times R.
    residual = frobenius(np.eye(s) - gram @ inverse) + error(size**2 * frobenius(inverse), n + s)
    miss = residual / least + error(size * frobenius(inverse), s) + error(frobenius(duals), n)
    return Span(columns, inverse, duals, up(miss), least)
