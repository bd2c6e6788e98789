"""The one way to hold a fit against its bounds, whichever kind they are."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

from designs.design import Design
from designs.experiments.trials import LOSSES, errors
from designs.guarantees.covariance import GaussianNoise
from designs.guarantees.one_signal.certificate import SignalCertificate
from designs.guarantees.one_signal.events import noise_levels, observed_sizes
from designs.guarantees.one_signal.inequalities import inequalities
from designs.simulation.scenario import Draw
from designs.solvers.fit import Fit
from expanders.graph import Floats

# An error may exceed its bound by this share of it. That allows for rounding, and for the Dantzig
# selector meeting its constraint only to within a tolerance.
_RELATIVE_TOLERANCE = 1e-6
# And by this share of the signal's own size, for the rounding of the readings.
_SIGNAL_ROUNDING = 1e-12

ByLoss = Mapping[str, float]


class FitBounds(NamedTuple):
    """What is claimed of one estimator on one trial."""

    bounds: Callable[[Floats, float, float], ByLoss | None]
    """From the signal's values, λ and an addition to its tail. None if this λ has no bounds."""
    on_event: bool
    """Whether the noise is as small as the bounds assume."""


@dataclass(frozen=True)
class FitCheck:
    bounds: ByLoss
    errors: ByLoss
    tolerances: ByLoss
    """How far each error may exceed its bound, since the fit stops short of the optimum."""
    on_event: bool
    converged: bool

    @property
    def judged(self) -> bool:
        return self.on_event and self.converged

    def exceeds(self, loss: str) -> bool:
        return self.judged and self.errors[loss] > self.bounds[loss] + self.tolerances[loss]

    @property
    def violated(self) -> bool:
        return any(map(self.exceeds, self.bounds))


def signal_claim(
    certificate: SignalCertificate, estimator: str, noise: GaussianNoise, z: Floats
) -> FitBounds:
    """The bounds for this signal, of the Lasso or the Dantzig selector, at any λ > 0."""
    levels = noise_levels(certificate, estimator, noise)

    def bounds(values: Floats, lam: float, more_tail: float) -> ByLoss | None:
        found = inequalities(certificate, estimator, values, lam, levels, more_tail)
        return {loss: getattr(found, loss) for loss in LOSSES} if found else None

    return FitBounds(bounds, observed_sizes(certificate, estimator, z).within(levels))


def check_fit(
    design: Design, claim: FitBounds, estimator: str, fit: Fit, draw: Draw
) -> FitCheck | None:
    """None if nothing is claimed at the fit's λ."""
    truth = draw.signal
    if not fit.lam or (bounds := claim.bounds(truth.values, fit.lam, 0.0)) is None:
        return None
    error, of_zero = errors(design, fit, truth), errors(design, truth.first(0), truth)
    more_tail = _gap_as_tail(estimator, fit, draw.readings, error["prediction"])
    widened = claim.bounds(truth.values, fit.lam, more_tail) or bounds
    tolerances = {
        loss: widened[loss] - bound + _RELATIVE_TOLERANCE * bound + _SIGNAL_ROUNDING * of_zero[loss]
        for loss, bound in bounds.items()
    }
    return FitCheck(bounds, error, tolerances, claim.on_event, fit.converged)


def _gap_as_tail(estimator: str, fit: Fit, y: Floats, prediction_error: float) -> float:
    """A fit that is G short of the optimum meets the bounds of a signal whose tail T is longer.

    Lasso: comparing the fit with points on its way to the truth adds G + ‖Xγ‖₂·√(2G) to the
    optimality condition, beside 2λT. Dantzig: ‖β̂‖₁ is at most G above the least, beside 2T.
    """
    if not fit.converged or fit.gap <= 0:
        return 0.0
    if estimator == "lasso":
        gap = fit.gap * float(y @ y) / 2
        return (gap + prediction_error * sqrt(2 * gap)) / (2 * fit.lam)
    return fit.gap * float(abs(fit.values).sum()) / 2
