"""The public entry, for one signal, one estimator and one λ."""

import numpy as np
from numpy.typing import ArrayLike

from designs.design import (
    DesignLike,
    SparseLike,
    moderately_scaled,
    real_array,
    with_exact_entries,
)
from designs.guarantees.covariance import GaussianNoise, moderate
from designs.guarantees.noise import DEFAULT_ETA
from designs.guarantees.one_signal.certificate import certify
from designs.guarantees.one_signal.events import noise_levels
from designs.guarantees.one_signal.inequalities import SignalBounds, inequalities
from expanders._support.arguments import choice, integer
from expanders.graph import Floats, Ints

ESTIMATORS = ("lasso", "dantzig", "basis-pursuit")


def signal_bounds(
    X: DesignLike,
    beta: ArrayLike | SparseLike,
    sigma: float,
    lam: float,
    estimator: str = "lasso",
    s: int | None = None,
    eta: float = DEFAULT_ETA,
    covariance: ArrayLike | None = None,
) -> SignalBounds | None:
    """Prove bounds on an estimator's error for this one signal, under Gaussian noise.

    Bounds for every signal end near s = √n/2. These exist for any matrix, about as far as basis
    pursuit recovers the signal. All three hold together with probability at least 1 − η. The
    signal must not depend on the noise, so an estimate cannot stand in for it.

    The design is read in blocks and never stored. That costs about s products with Xᵀ, and some
    dozens of Cholesky factors of a few times s columns. A covariance adds n products and a few
    eigendecompositions of its size.

    Parameters
    ----------
    X : Design, graph, array or sparse matrix
        The n × p design, as it is scaled.
    beta : array_like or SciPy sparse vector, of length p
        The true signal.
    sigma : float
        The noise's standard deviation. Basis pursuit needs 0.
    lam : float
        The estimator's λ, as `lasso` and `dantzig` take it. Basis pursuit ignores it.
    estimator : {"lasso", "dantzig", "basis-pursuit"}, default "lasso"
    s : int, optional
        How many of the largest entries are to be recovered. The rest add their ℓ₁ norm to the
        bounds. By default, all non-zeros.
    eta : float, default 0.01
        The probability with which the bounds may fail.
    covariance : array_like of shape (n, n), optional
        The noise has σ² times this covariance. By default it is independent.

    Returns
    -------
    SignalBounds or None
        None if no certificate was found. None too for the Dantzig selector at a λ below the noise
        level λ₀ = σ·max √(X_jᵀΣX_j)·Q(η/2p), where Q is the normal upper quantile. Where
        rounding hides the variances, as in a Σ of condition number 10¹², λ₀ is raised to cover it.

    Raises
    ------
    ValueError
        If an argument is invalid, or X is an operator.

    Examples
    --------
    >>> X = designs.from_graph(expanders.guv(8, 4, 2, 2), "l2")
    >>> beta = np.zeros(4096)
    >>> beta[np.random.default_rng(0).choice(4096, 40, replace=False)] = 1
    >>> bounds = designs.signal_bounds(X, beta, sigma=0.01, lam=0.05)
    >>> noise = 0.01 * np.random.default_rng(1).standard_normal(512)
    >>> fit = designs.lasso(X, X @ beta + noise, lam=0.05)
    >>> bool(bounds.prediction / 2 < np.linalg.norm(X @ (fit.coef - beta)) < bounds.prediction)
    True
    """
    design = moderately_scaled(with_exact_entries(X))
    (n, p), estimator = design.shape, choice("estimator", estimator, ESTIMATORS)
    support, values = _non_zeros(beta, p)
    s = None if s is None else integer(f"s, with p = {p},", s, 0, p)
    noise = GaussianNoise.checked(n, sigma, eta, covariance)
    if estimator != "basis-pursuit":
        lam = moderate("lam", lam, positive=estimator == "lasso")
    elif noise.sigma:
        raise ValueError(f"the bound for basis pursuit needs sigma = 0, got {noise.sigma:g}")
    if (certificate := certify(design, support, values, s)) is None:
        return None
    levels = noise_levels(certificate, estimator, noise)
    return inequalities(certificate, estimator, values, lam, levels)


def _non_zeros(beta: ArrayLike | SparseLike, p: int) -> tuple[Ints, Floats]:
    vector = beta if isinstance(beta, SparseLike) else real_array("beta", beta)
    if vector.shape not in ((p,), (p, 1), (1, p)):
        raise ValueError(
            f"beta must have one value for each of the {p:,} columns, got shape {vector.shape}"
        )
    if isinstance(vector, np.ndarray):
        support = np.flatnonzero(vector)
        values = vector.ravel()[support]
    else:
        entries = vector.tocoo()
        support, places = np.unique(sum(entries.coords), return_inverse=True)
        values = np.bincount(places, real_array("beta", entries.data), support.size)
    if not (abs(values) < 1e100).all():
        raise ValueError(f"beta must be finite and below 1e100, got {abs(values).max():g}")
    return support[values != 0].astype(np.int64), values[values != 0]
