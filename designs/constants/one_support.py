"""Criteria for one support: Fuchs's, and Tropp's exact recovery coefficient."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from designs.constants.rounding import CLAIMING
from designs.design import DesignLike, as_design, dense, real_array
from expanders.bound import Bound
from expanders.graph import BLOCK_EDGES, Floats, column_indices

_METHOD = "one linear solve, with its error bounded"


def fuchs(X: DesignLike, support: ArrayLike, signs: ArrayLike) -> Bound[float]:
    """Bound F = max over j outside S of |⟨X_S⁺X_j, signs⟩|. The witness is that column j.

    If F < 1, basis pursuit recovers every vector with this support and these signs.
    """
    v = real_array("signs", signs)
    if v.shape != np.shape(support) or (abs(v) != 1).any():
        raise ValueError("signs must hold 1 or -1 for each column of the support")
    return _largest(X, support, lambda weights: abs(weights @ v))


def erc(X: DesignLike, support: ArrayLike) -> Bound[float]:
    """Bound ERC = 1 − max over j outside S of ‖X_S⁺X_j‖₁. The witness is that column j.

    If ERC > 0, Fuchs's criterion holds on this support for all signs.
    """
    largest = _largest(X, support, lambda weights: abs(weights).sum(axis=1))
    ends = CLAIMING.down(1 - largest.upper), CLAIMING.up(1 - largest.lower)
    return Bound(*ends, _METHOD, largest.witness)


def _largest(X: DesignLike, support: ArrayLike, size: Callable[[Floats], Floats]) -> Bound[float]:
    """The largest size(X_S⁺X_j) outside S, for a `size` that is 1-Lipschitz in ℓ₁."""
    design = as_design(X)
    n, p = design.shape
    chosen = column_indices(support, p)
    s = chosen.size
    if not 0 < np.unique(chosen).size == s:
        raise ValueError("the support must list one or more distinct columns")
    active = dense(design.columns(chosen))
    # For any R the true weights are (R·X_SᵀX_S)⁻¹·R·X_SᵀX_j, and the first factor is near I.
    inverse = np.linalg.pinv(active.T @ active)
    readers = active @ inverse.T
    reach = CLAIMING.norm_up(abs(inverse) @ abs(active.T)).sum() * design.max_column_norm
    error = CLAIMING.error(reach, 2 * (n + s))
    defect = CLAIMING.norm_up(active.T @ readers - np.eye(s), 1).max() + error
    if not defect < 0.5:
        raise ValueError("the columns of the support must be linearly independent")

    lower, upper, witness = 0.0, 0.0, None
    width = max(1, BLOCK_EDGES // s)
    for start in range(0, p, width):
        columns = np.arange(start, min(p, start + width))
        outside = ~np.isin(columns, chosen)
        weights = design.correlate(readers, start, start + columns.size)[outside]
        if weights.size:
            norms = CLAIMING.norm_up(weights, 1) + error
            sizes, doubt = size(weights), error + 2 * defect * norms + CLAIMING.error(norms, s)
            upper = max(upper, float((sizes + doubt).max()))
            best = (sizes - doubt).argmax()
            if witness is None or sizes[best] - doubt[best] > lower:
                lower, witness = (
                    max(0.0, float(sizes[best] - doubt[best])),
                    int(columns[outside][best]),
                )
    return Bound(lower, upper, _METHOD, witness)
