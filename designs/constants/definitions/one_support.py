"""Criteria for one support: Fuchs's, and Tropp's exact recovery coefficient."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from designs.constants.study.rounding import CLAIMING
from designs.design import DesignLike, dense, real_array, with_exact_entries
from expanders.bound import Bound
from expanders.graph import BLOCK_EDGES, Floats, column_indices

_SOURCE = "one linear solve, with its error bounded"


def fuchs(X: DesignLike, support: ArrayLike, signs: ArrayLike) -> Bound[float]:
    """Bound Fuchs's criterion F, the largest |⟨X_S⁺X_j, signs⟩| over the columns j outside S.

    If F < 1, basis pursuit recovers every vector with this support and these signs [1]_.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        The design, scaled as it will be used. A bare graph is normalised ``l1``.
    support : array_like of int
        The columns of S, which must be linearly independent.
    signs : array_like
        1 or −1 for each column of the support.

    Returns
    -------
    Bound of float
        The witness is the column j.

    Raises
    ------
    ValueError
        If the support repeats a column or is dependent, or if the signs do not fit it.

    References
    ----------
    .. [1] J.-J. Fuchs, "On sparse representations in arbitrary redundant bases", IEEE Transactions
       on Information Theory 50, 2004.

    Examples
    --------
    >>> bound = designs.fuchs([[1, 0, 0.6], [0, 1, 0.8]], support=[0, 1], signs=[1, -1])
    >>> round(bound.upper, 9), bound.witness
    (0.2, 2)
    """
    v = real_array("signs", signs)
    if v.shape != np.shape(support) or (abs(v) != 1).any():
        raise ValueError("signs must hold 1 or -1 for each column of the support")
    return _largest(X, support, lambda weights: abs(weights @ v))


def erc(X: DesignLike, support: ArrayLike) -> Bound[float]:
    """Bound the exact recovery coefficient, 1 − max ‖X_S⁺X_j‖₁ over the columns j outside S.

    If it is positive, Fuchs's criterion holds on this support for all signs [1]_.

    Parameters
    ----------
    X : Design, Graph, array or sparse matrix
        The design, scaled as it will be used. A bare graph is normalised ``l1``.
    support : array_like of int
        The columns of S, which must be linearly independent.

    Returns
    -------
    Bound of float
        The witness is the column j.

    Raises
    ------
    ValueError
        If the support repeats a column or is dependent.

    References
    ----------
    .. [1] J. A. Tropp, "Just relax: convex programming methods for identifying sparse signals in
       noise", IEEE Transactions on Information Theory 52, 2006.

    Examples
    --------
    >>> round(designs.erc([[1, 0, 0.6], [0, 1, 0.8]], support=[0, 1]).lower, 9)
    -0.4
    """
    largest = _largest(X, support, lambda weights: abs(weights).sum(axis=1))
    ends = CLAIMING.down(1 - largest.upper), CLAIMING.up(1 - largest.lower)
    return Bound.between(ends[0], _SOURCE, ends[1], _SOURCE, largest.witness)


def _largest(X: DesignLike, support: ArrayLike, size: Callable[[Floats], Floats]) -> Bound[float]:
    """The largest size(X_S⁺X_j) outside S, for a `size` that is 1-Lipschitz in ℓ₁."""
    design = with_exact_entries(X)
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
    return Bound.between(lower, _SOURCE, upper, _SOURCE, witness)
