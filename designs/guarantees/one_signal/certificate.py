"""What a signal's dual vectors prove, evaluated over all columns and rounded outward."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np

from designs.constants.study.rounding import CLAIMING
from designs.design import Design, dense
from designs.guarantees.covariance import correlations
from designs.guarantees.one_signal.search import Combination, combinations
from designs.guarantees.one_signal.span import Span, error, span_of, up
from expanders._support.memory import require_memory
from expanders._support.threads import one_blas_thread
from expanders.graph import Floats, Ints


@dataclass(frozen=True, eq=False)
class SignalCertificate:
    """Vectors h = Xω with X_Sᵀh = v exactly, and θ_j = |X_jᵀh| < 1 outside S.

    They depend on the support and the signs alone, so they serve every estimator, λ, noise and
    amplitude. The arrays have an entry or a row for each vector. All numbers are upper bounds.
    """

    design: Design
    span: Span
    places: Ints
    """Where the entries of S stand among the signal's values."""
    h: Floats
    h_miss: Floats
    """The ℓ₂ distance from the stored h to the exact one."""
    omega: Floats
    """The part of ω on S."""
    omega_rest: Floats
    """The ℓ₁ distance from that part to the exact ω."""
    along: float
    """‖Ph‖₂, which is the same for all."""
    across: Floats
    """‖P⊥h‖₂."""
    theta: Floats
    l1_factor: Floats
    """K₁, the largest (1 + ‖X_S⁺X_j‖₁)/(1 − θ_j)."""
    l2_factor: Floats
    """K₂, the largest √(1 + ‖X_S⁺X_j‖₂²)/(1 − θ_j)."""


def certify(
    design: Design, support: Ints, values: Floats, s: int | None = None
) -> SignalCertificate | None:
    """The certificate for the s largest of these non-zeros, or None if none is found."""
    places = np.argsort(-abs(values), kind="stable")[:s]
    largest, signs, n = support[places], np.sign(values[places]), design.shape[0]
    if largest.size > n:
        return None
    require_memory(40 * largest.size * (n + 16 * largest.size), f"a bound for s = {largest.size:,}")
    with one_blas_thread(), np.errstate(all="ignore"):
        if (span := span_of(dense(design.columns(largest)))) is None:
            return None
        start = Combination(largest, span.gram_inverse @ signs)
        found = list(combinations(design, start, signs))
        return evaluate(design, span, places, signs, found) if found else None


def certificate_work(design: Design, s: int) -> float:
    """About what `certify` costs, in the units of a `Budget`, fitted to measured times."""
    columns = min(design.shape[0], 4 * s + 50)
    scans = (s + 30) * (0.2 * design.nnz + 2 * design.shape[1])
    return 2e6 + scans + 250 * columns**2 + 0.03 * columns**3


def evaluate(
    design: Design, span: Span, places: Ints, signs: Floats, found: Sequence[Combination]
) -> SignalCertificate | None:
    """What these vectors prove, wherever they came from. Those without θ < 1 are dropped."""
    (n, s), longest = span.columns.shape, up(design.max_column_norm, design.shape[0])
    h = np.array([design.columns(columns) @ weights for columns, weights in found])
    omega = np.array([weights[:s] for _, weights in found])
    rest = np.array([CLAIMING.norm_up(weights[s:], 1) for _, weights in found])
    terms = max(weights.size for _, weights in found)
    # This covers the sum Xω, and then a product of h with a column.
    rounding = error(longest * (CLAIMING.norm_up(omega, 1) + rest), terms + n)
    # The exact h is Xω plus the shortest vector that makes up this miss on the support.
    miss = up(abs(h @ span.columns - signs).max(axis=1, initial=0) + longest * rounding)
    h_miss = up(rounding + miss * span.gain)
    theta, l1_factor, l2_factor = _over_columns(
        design, span, found[0].columns[:s], h, longest * h_miss, longest * span.miss
    )
    if not (kept := theta < 1).any():
        return None
    along = up(CLAIMING.norm_up(span.duals @ signs) + span.miss * sqrt(s))
    across = CLAIMING.norm_up(h - span.project(h.T).T) + span.projection_miss * CLAIMING.norm_up(h)
    return SignalCertificate(
        design,
        span,
        places,
        h[kept],
        h_miss[kept],
        omega[kept],
        up(rest + miss * span.gain**2)[kept],
        float(along),
        up(across + h_miss)[kept],
        theta[kept],
        l1_factor[kept],
        l2_factor[kept],
    )


def _over_columns(
    design: Design, span: Span, support: Ints, h: Floats, theta_error: Floats, dual_error: float
) -> Floats:
    """θ, K₁ and K₂ for each h, in one pass over the columns outside the support."""
    s, largest = support.size, np.zeros((3, len(h)))
    for start, block in correlations(design, np.hstack([span.duals, h.T])):
        sizes = abs(block)
        sizes[support[(start <= support) & (support < start + len(block))] - start] = 0
        duals, theta = sizes[:, :s], up(sizes[:, s:].T.copy() + theta_error[:, None])
        l1 = 1 + duals @ np.ones(s) + sqrt(s) * dual_error
        l2 = np.hypot(1, np.sqrt(np.einsum("ji,ji->j", duals, duals)) + dual_error)
        found = [theta.max(axis=1), (l1 / (1 - theta)).max(axis=1), (l2 / (1 - theta)).max(axis=1)]
        largest = np.maximum(largest, found)
    return np.asarray(up(largest, s))
