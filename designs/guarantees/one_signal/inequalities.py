"""Each estimator's errors, from a certificate and the levels of the noise.

With γ = β̂ − β*, let r∥ = ‖PXγ‖₂, r⊥ = ‖P⊥Xγ‖₂ and τ = Σ_{j∉S} (1 − θ_j)·|γ_j|. Then

    ‖γ‖₁ ≤ a·r∥ + K₁·τ      ‖γ‖₂ ≤ r∥/σ_S + K₂·τ      τ ≤ ‖β̂‖₁ − ‖β*‖₁ − ⟨h, Xγ⟩ + 2T

Every h gives true bounds, so each error takes the least. Differences are rounded one by one, and
all else at the end.
"""

from dataclasses import dataclass
from decimal import ROUND_CEILING

import numpy as np

from designs.constants.study.rounding import CLAIMING
from designs.guarantees.noise import level_for
from designs.guarantees.one_signal.certificate import SignalCertificate
from designs.guarantees.one_signal.events import NoiseSizes
from designs.guarantees.one_signal.span import down, error, up
from expanders.bound import rounded
from expanders.graph import Floats

# More than the operations behind any bound.
_OPERATIONS = 100
# The values of the Lasso's u that are tried, from 0 for the least that leaves m > 0, up to 1.
_MIXTURES = np.concatenate([[1e-9], np.linspace(0, 1, 17)[1:] ** 2])[:, None]


@dataclass(frozen=True)
class SignalBounds:
    """Bounds on the error of an estimate β̂ of one signal β*, from `signal_bounds`.

    Attributes
    ----------
    prediction : float
        On ‖X(β̂ − β*)‖₂, in the units of the readings.
    l1, l2 : float
        On ‖β̂ − β*‖₁ and ‖β̂ − β*‖₂, in the units of the signal.
    theta : float
        The least θ < 1 that was proved: some h has the signal's signs as its products with the
        support's columns, and no other product above θ in size.

    Examples
    --------
    >>> designs.signal_bounds(np.eye(3), [5, 0, 0], sigma=0, lam=2)
    <bounds for this signal: prediction ≤ 2.001, l1 ≤ 2.001, l2 ≤ 2.001>
    """

    prediction: float
    l1: float
    l2: float
    theta: float

    def __repr__(self) -> str:
        names = ("prediction", "l1", "l2")
        parts = (f"{name} ≤ {rounded(getattr(self, name), ROUND_CEILING, 4)}" for name in names)
        return f"<bounds for this signal: {', '.join(parts)}>"


def inequalities(
    certificate: SignalCertificate,
    estimator: str,
    values: Floats,
    lam: float,
    levels: NoiseSizes,
    more_tail: float = 0.0,
) -> SignalBounds | None:
    """The bounds for a signal with these non-zeros, in the order that `certify` had them.

    They hold wherever the noise is within `levels`. The Dantzig selector has none for λ < λ₀.
    `more_tail` is added to T.
    """
    tail = CLAIMING.norm_up(np.delete(values, certificate.places), 1) + more_tail
    with np.errstate(all="ignore"):
        if estimator == "lasso":
            errors = _lasso(certificate, lam, levels, tail)
        elif estimator == "basis-pursuit":
            errors = _errors(certificate, 0.0, 0.0, 2 * tail)
        elif lam >= level_for(lam, levels.lam0):
            errors = _dantzig(certificate, values[certificate.places], lam, levels, tail)
        else:
            return None
    prediction, l1, l2 = (float(up(bound.min(), _OPERATIONS)) for bound in errors)
    return SignalBounds(prediction, l1, l2, float(certificate.theta.min()))


def _errors(
    certificate: SignalCertificate, along: float, across: float, tau: Floats
) -> tuple[Floats, ...]:
    span = certificate.span
    l1, l2 = certificate.l1_factor * tau, certificate.l2_factor * tau
    return np.hypot(along, across), along * span.gain + l1, along / span.least + l2


def _lasso(
    certificate: SignalCertificate, lam: float, levels: NoiseSizes, tail: float
) -> tuple[Floats, ...]:
    """The largest errors under r∥² + r⊥² + m·τ ≤ W∥·r∥ + W⊥·r⊥ + 2λT, for each u and h."""
    level = up(levels.lam0 / (1 - certificate.theta))
    # The share 1 − u of P⊥z is charged to the columns, and the share u to its length.
    charged = np.fmin(1, lam / level) * (1 - _MIXTURES)
    margin = np.maximum(down(lam - up(charged * level)), 0)
    along = levels.along + lam * certificate.along
    across = (1 - charged) * levels.across + lam * certificate.across
    # Rounding up keeps the radius above 0 where there is neither signal nor noise.
    rest = up(across**2 / 4 + 2 * lam * tail)
    radius = np.sqrt(along**2 / 4 + rest)

    def largest(gain: float, factor: Floats) -> Floats:
        # Any multiplier of at least K/m bounds gain·r∥ + K·τ, and this is the best.
        multiplier = np.fmax(factor / margin, gain / (2 * radius))
        return np.asarray(multiplier * ((along + gain / multiplier) ** 2 / 4 + rest))

    span = certificate.span
    return (
        np.hypot(along, across) / 2 + radius,
        largest(span.gain, certificate.l1_factor),
        largest(1 / span.least, certificate.l2_factor),
    )


def _dantzig(
    certificate: SignalCertificate, on_support: Floats, lam: float, levels: NoiseSizes, tail: float
) -> tuple[Floats, ...]:
    """Bound r∥, then r⊥ from a quadratic inequality, and then τ."""
    lam0, gain = level_for(lam, levels.lam0), certificate.span.gain
    along = min(levels.along, lam0 * gain) + lam * gain
    weight = CLAIMING.norm_up(certificate.omega, 1) + certificate.omega_rest
    decrease = _l1_decrease(certificate, on_support, float(down(lam - lam0)))
    # τ ≤ fixed + slope·r⊥ in two ways: by the weights of h = Xω, and by its length.
    by_weights = lam * weight + np.minimum(levels.duals, lam0 * weight)
    fixed = np.array([by_weights, np.full_like(weight, certificate.along * along)])
    fixed = np.maximum(up(fixed + 2 * tail, _OPERATIONS) - decrease, 0)
    slope = np.array([np.zeros_like(weight), certificate.across])

    def largest_across(level: float, length: float) -> float:
        """The largest r⊥ with r⊥² ≤ level·K₁·τ + length·r⊥."""
        half = (level * certificate.l1_factor * slope + length) / 2
        return float((half + np.sqrt(half**2 + level * certificate.l1_factor * fixed)).min())

    across = min(largest_across(lam, levels.across), largest_across(lam + lam0, 0.0))
    return _errors(certificate, along, across, (fixed + slope * across).min(axis=0))


def _l1_decrease(certificate: SignalCertificate, values: Floats, spare: float) -> float:
    """Below ‖β*‖₁ − ‖β̂‖₁: with `spare` = λ − λ₀, every β* − spare·ω meets the constraint too."""
    size, spare = abs(values).sum(), max(spare, 0.0)
    shrunk = abs(values - spare * certificate.omega).sum(axis=1) + spare * certificate.omega_rest
    return float((size - shrunk - error(2 * (size + shrunk), values.size)).max(initial=0))
