"""When the Lasso finds the support and signs of a signal (Dossal, Chabanol, Peyré and Fadili).

The notation is theirs: y = A·x₀ + w with ‖w‖₂ ≤ ε, k non-zeros of size T or more, and γ for λ.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import log, sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from scipy.linalg import lapack, solve_triangular

from designs.design import DesignLike, Matrix, as_design, dense, real_array
from expanders._support.arguments import integer, real
from expanders.graph import BLOCK_EDGES, Floats

SIGNAL_OVER_GAMMA = 5.5
# Binary matrices can reach equality in (C₂), so a peak this close to 1 counts as a tie. The width
# is far above rounding error and far below any real margin.
TIE_WIDTH = 1e-9
# A column counts as dependent on the earlier ones if the squared sine of its angle to their span
# is below this.
_DEPENDENT = 1e-10
_QUADRATURE_NODES = 128


@dataclass(frozen=True)
class Thresholds:
    """What one theorem asks of a signal, for a matrix with independent N(0, 1/n) entries.

    Attributes
    ----------
    theorem : int
        1, 2 or 3.
    k : float
        The most non-zeros, or for Theorem 2 the most large entries.
    gamma : float
        The Lasso's λ.
    T : float
        The least size of those entries. Theorem 3 asks for none, so there it is 0.
    tail : float
        The largest size of any other entry, which is 0 except in Theorem 2.
    l2_error : float or None
        Theorem 3's bound on ‖x₀ − x(γ)‖₂.

    Examples
    --------
    >>> round(thresholds(3, n=8000, p=32000, alpha=0.5, beta=0.5).l2_error, 2)
    3.0
    """

    theorem: int
    k: float
    gamma: float
    T: float
    tail: float
    l2_error: float | None


def thresholds(
    theorem: int, n: int, p: int, alpha: float, beta: float, epsilon: float = 1.0
) -> Thresholds:
    """The sparsity, the λ and the sizes of entries for which a theorem promises the support.

    The conclusions hold with a probability that tends to 1. For its value use `c2_probability`.

    Parameters
    ----------
    theorem : {1, 2, 3}
        1 gives the exact support of a sparse signal, and 2 that of a compressible signal's large
        entries. 3 gives a subset of the support, with a bound on the ℓ₂ error.
    n, p : int
        The rows and columns of the Gaussian matrix.
    alpha, beta : float
        The paper's constants, from 0 to below 1. The sparsity is α·β·n/(2 log p).
    epsilon : float, default 1
        The bound on the noise's ℓ₂ norm, in the units of the readings.

    Returns
    -------
    Thresholds
        Its sizes are proportional to `epsilon`.

    Raises
    ------
    ValueError
        If an argument is out of its range.

    References
    ----------
    C. Dossal, M.-L. Chabanol, G. Peyré and J. Fadili, *Sharp support recovery from noisy random
    measurements by ℓ₁ minimization*, Applied and Computational Harmonic Analysis 33 (2012),
    Theorems 1 to 3.

    Examples
    --------
    >>> limits = thresholds(1, n=8000, p=32000, alpha=0.8, beta=0.8)
    >>> int(limits.k), round(limits.gamma, 3), round(limits.T, 3)
    (246, 0.114, 0.626)
    """
    theorem, n, p = integer("theorem", theorem, 1, 3), integer("n", n), integer("p", p, 2)
    epsilon = real("epsilon", epsilon, positive=True)
    for name, value in (("alpha", alpha), ("beta", beta)):
        if real(name, value) >= 1:
            raise ValueError(f"{name} must be below 1, got {value:g}")
    k, unit = alpha * beta * n / (2 * log(p)), epsilon * sqrt(2 * log(p) / n)
    if theorem == 2:
        gamma = 2 * unit / sqrt(1 + 2 * sqrt(alpha) - 3 * alpha)
        # The paper prints 4/5 in (12), but its proof needs 1/5.
        tail = (1 - sqrt(alpha)) * gamma / 5
        return Thresholds(2, k, gamma, SIGNAL_OVER_GAMMA * gamma, tail, None)
    gamma = unit / sqrt(1 - alpha)
    if theorem == 1:
        return Thresholds(1, k, gamma, SIGNAL_OVER_GAMMA * gamma, 0.0, None)
    return Thresholds(3, k, gamma, 0.0, 0.0, (2 + sqrt(alpha / (1 - alpha))) * epsilon)


def hypotheses(
    theorem: int,
    x0: ArrayLike,
    w: ArrayLike,
    alpha: float,
    beta: float,
    epsilon: float = 1.0,
) -> dict[str, bool]:
    """Whether this signal and noise meet each hypothesis of a theorem.

    Parameters
    ----------
    theorem : {1, 2, 3}
        As in `thresholds`. In Theorem 2 the entries of size T or more are the ones to find, and
        the rest are the tail.
    x0 : array_like of shape (p,)
        The signal.
    w : array_like of shape (n,)
        The noise.
    alpha, beta : float
        The paper's constants, from 0 to below 1.
    epsilon : float, default 1
        The bound on the noise's ℓ₂ norm, in the units of the readings.

    Returns
    -------
    dict of str to bool
        "dimension", "sparsity" and "noise", and then "signal" for Theorem 1, "tail" for Theorem 2
        or "conditioning" for Theorem 3.

    Raises
    ------
    ValueError
        If `x0` or `w` is not a finite vector, or another argument is out of its range.

    References
    ----------
    C. Dossal, M.-L. Chabanol, G. Peyré and J. Fadili, *Sharp support recovery from noisy random
    measurements by ℓ₁ minimization*, Applied and Computational Harmonic Analysis 33 (2012),
    Theorems 1 to 3.

    Examples
    --------
    >>> x0 = np.zeros(4000)
    >>> x0[:3] = 0.1
    >>> hypotheses(1, x0, np.zeros(1000), alpha=0.8, beta=0.8)
    {'dimension': True, 'sparsity': True, 'noise': True, 'signal': False}
    """
    sizes, noise = abs(_vector("x0", x0)), _vector("w", w)
    n, p = noise.size, sizes.size
    limits = thresholds(theorem, n, p, alpha, beta, epsilon)
    large = sizes >= limits.T if theorem == 2 else sizes > 0
    k, tail = np.count_nonzero(large), sizes[~large]
    # Noise that was scaled to norm ε may exceed it by rounding.
    spent = (np.linalg.norm(noise) + 4 * np.linalg.norm(tail)) * (1 - 1e-12)
    met = {
        "dimension": log(p) > 1 / (2 * (1 - sqrt(beta))),
        "sparsity": k <= limits.k,
        "noise": spent <= epsilon,
    }
    if theorem == 1:
        met["signal"] = (sizes[large] >= limits.T).all()
    elif theorem == 2:
        met["tail"] = (tail <= limits.tail).all()
    else:
        # The paper leaves this out, but the probability that it states needs it.
        met["conditioning"] = sqrt(beta) + sqrt(k / n) < 1
    return {name: bool(holds) for name, holds in met.items()}


class C2(StrEnum):
    """Whether (C₂) holds: no column off the support correlates with the residual by more than γ.

    Only `STRICT` is true. At a `TIE` the Lasso may have other solutions too.

    Examples
    --------
    >>> C2.of(1.0), bool(C2.of(0.9))
    (<C2.TIE: 'tie'>, True)
    """

    STRICT = "strict"
    TIE = "tie"
    FAILS = "fails"

    def __bool__(self) -> bool:
        return self is C2.STRICT

    @classmethod
    def of(cls, peak: float) -> "C2":
        """`peak` is the largest correlation off the support, over γ."""
        return cls.TIE if abs(peak - 1) <= TIE_WIDTH else cls.STRICT if peak < 1 else cls.FAILS


@dataclass(frozen=True)
class Conditions:
    """The two conditions under which the Lasso finds a signal's support and signs.

    Both concern the only vector with that support and those signs that could solve the Lasso.

    Attributes
    ----------
    c1 : bool
        Whether that vector does have the signal's signs.
    c2 : C2
        Whether `peak` is below 1, equal to it, or above it.
    peak : float
        The largest correlation of that vector's residual with a column off the support, over γ.

    Examples
    --------
    >>> conditions(np.eye(2), x0=[1, 0], w=[0, 0.25], gamma=0.5)
    Conditions(c1=True, c2=<C2.STRICT: 'strict'>, peak=0.5)
    """

    c1: bool
    c2: C2
    peak: float

    @property
    def recovers(self) -> bool:
        """Whether the Lasso's solution is unique, with the support and signs of x₀."""
        return self.c1 and bool(self.c2)


@dataclass(frozen=True)
class Candidate:
    """The only vector with a given support I and given signs that could solve the Lasso.

    It is the paper's (16). These parts of it depend on neither γ nor the sizes of the entries.
    """

    signs: Floats
    shrinkage: Floats
    """(A_IᵀA_I)⁻¹·signs."""
    fitted_noise: Floats
    """A_I⁺·w."""
    dual: Floats
    """d(x₀) = A_I·shrinkage."""
    unfitted_noise: Floats
    """The part of w orthogonal to the support's columns."""

    def keeps_signs(self, sizes: float | Floats, gamma: float) -> bool:
        """(C₁), for entries of these absolute values."""
        return bool((sizes + self.signs * (self.fitted_noise - gamma * self.shrinkage) > 0).all())

    def residual(self, gamma: float) -> Floats:
        """The candidate's residual over γ. (C₂) bounds its correlations by 1."""
        return self.dual + self.unfitted_noise / gamma


def candidates(
    columns: Matrix, signs: Floats, w: Floats, counts: Sequence[int]
) -> list[Candidate | None]:
    """The candidate on the first k columns for each k in `counts`, or None if they are dependent.

    One Cholesky factor serves all, since its leading blocks are those of the shorter supports.
    """
    gram = dense(columns.T @ columns)
    factor, failed_at = lapack.dpotrf(gram, lower=True)
    factored = failed_at - 1 if failed_at else len(gram)
    sound = np.diag(factor)[:factored] ** 2 > _DEPENDENT * np.diag(gram)[:factored]
    rank = int(np.cumprod(sound).sum())
    factor = factor[:rank, :rank]
    halves = solve_triangular(factor, np.column_stack([signs, columns.T @ w])[:rank], lower=True)
    prefixes = np.hstack([halves * (np.arange(rank) < k)[:, None] for k in counts])
    solved = solve_triangular(factor, prefixes, lower=True, trans="T")
    images = (columns[:, :rank] @ solved).T.reshape(len(counts), 2, -1)
    return [
        Candidate(signs[:k], solved[:k, 2 * i], solved[:k, 2 * i + 1], dual, w - fitted)
        if k <= rank
        else None
        for i, (k, (dual, fitted)) in enumerate(zip(counts, images, strict=True))
    ]


def conditions(design: DesignLike, x0: ArrayLike, w: ArrayLike, gamma: float) -> Conditions:
    """Decide from one linear solve whether the Lasso finds the support and signs of a signal.

    This holds for any design. Where (C₁) or (C₂) fails, no solution has that support and signs.

    Parameters
    ----------
    design : Design, Graph or matrix
        The n × p matrix A.
    x0 : array_like of shape (p,)
        The signal.
    w : array_like of shape (n,)
        The noise, so that the readings are A·x₀ + w.
    gamma : float
        The Lasso's λ, above 0, in the objective ½‖y − Ax‖₂² + λ‖x‖₁.

    Returns
    -------
    Conditions
        Its `recovers` is the answer.

    Raises
    ------
    ValueError
        If the support's columns are linearly dependent, or a vector has the wrong length.

    References
    ----------
    C. Dossal, M.-L. Chabanol, G. Peyré and J. Fadili, *Sharp support recovery from noisy random
    measurements by ℓ₁ minimization*, Applied and Computational Harmonic Analysis 33 (2012),
    section 3.1.

    Examples
    --------
    >>> X = designs.from_graph(expanders.reed_solomon(q=7, k=2), "l2")
    >>> x0 = np.zeros(49)
    >>> x0[[3, 20]] = 1, -1
    >>> conditions(X, x0, np.zeros(49), gamma=0.1).recovers
    True
    >>> conditions(X, x0, np.zeros(49), gamma=2).recovers
    False
    """
    design, gamma = as_design(design), real("gamma", gamma, positive=True)
    n, p = design.shape
    signal, noise = _vector("x0", x0, p), _vector("w", w, n)
    support = np.flatnonzero(signal)
    values = signal[support]
    [candidate] = candidates(design.columns(support), np.sign(values), noise, [support.size])
    if candidate is None:
        raise ValueError(f"the {support.size} columns of the support must be linearly independent")
    peak, residual = 0.0, candidate.residual(gamma)
    for start in range(0, p, BLOCK_EDGES):
        stop = min(start + BLOCK_EDGES, p)
        correlations = abs(design.correlate(residual, start, stop))
        peak = float(correlations.max(initial=peak, where=signal[start:stop] == 0))
    return Conditions(candidate.keeps_signs(abs(values), gamma), C2.of(peak), peak)


def c2_probability(n: int, p: int, k: int, gamma: float, epsilon: float = 1.0) -> float:
    """The probability of (C₂), for N(0, 1/n) entries and noise uniform on a sphere.

    The residual's squared norm is U = γ²nk/χ²(n−k+1) + ε²·Beta((n−k)/2, k/2), and given U the
    p − k correlations are independent N(0, U/n). The mean over U is good to about 1e-4.

    Parameters
    ----------
    n, p : int
        The rows and columns of the Gaussian matrix.
    k : int
        The signal's non-zeros: fewer than n, and at most p.
    gamma : float
        The Lasso's λ, above 0.
    epsilon : float, default 1
        The noise's ℓ₂ norm, in the units of the readings.

    Returns
    -------
    float
        The probability that the Lasso finds the support, if the entries are large enough.

    Raises
    ------
    ValueError
        If an argument is out of its range.

    Examples
    --------
    >>> [round(c2_probability(8000, 32000, k, gamma=0.114), 2) for k in (200, 300, 400)]
    [1.0, 0.85, 0.17]
    """
    n, p = integer("n", n, 2), integer("p", p)
    k = integer(f"k, with n = {n} and p = {p},", k, 1, min(n - 1, p))
    gamma, epsilon = real("gamma", gamma, positive=True), real("epsilon", epsilon)
    nodes, weights = special.roots_sh_legendre(_QUADRATURE_NODES)
    dual = n * k / special.chdtri(n - k + 1, nodes)
    noise = (epsilon / gamma) ** 2 * special.betaincinv((n - k) / 2, k / 2, nodes)
    exceeds = special.erfc(np.sqrt(n / (2 * np.add.outer(dual, noise))))
    return float(weights @ np.exp(special.xlog1py(p - k, -exceeds)) @ weights)


def _vector(name: str, values: ArrayLike, length: int | None = None) -> Floats:
    vector = real_array(name, values)
    if vector.ndim != 1 or length not in (None, vector.size):
        wanted = "a vector" if length is None else f"a vector of {length} entries"
        raise ValueError(f"{name} must be {wanted}, got shape {vector.shape}")
    if not np.isfinite(vector).all():
        raise ValueError(f"{name} must be finite, got {vector[~np.isfinite(vector)][0]}")
    return vector
