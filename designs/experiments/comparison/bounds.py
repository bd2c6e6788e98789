"""The bounds for the signal of one trial, as columns of trials.csv."""

from dataclasses import dataclass
from functools import cached_property
from math import isfinite

from designs.design import Design
from designs.experiments.comparison.results import BOUNDED_LOSSES
from designs.experiments.inequalities.judging import check_fit, signal_claim
from designs.guarantees.covariance import GaussianNoise
from designs.guarantees.one_signal.certificate import SignalCertificate, certify
from designs.simulation.folder import Record
from designs.simulation.scenario import Draw
from designs.solvers.fit import Fit

NOT_SOUGHT: Record = dict.fromkeys(
    ["bound_found", *(f"{loss}_bound" for loss in BOUNDED_LOSSES), "on_event", "violation"]
)


@dataclass(frozen=True)
class BoundColumns:
    """The estimators of a trial share its certificate, which is sought when one first needs it."""

    design: Design
    draw: Draw
    s: int
    sigma: float

    @cached_property
    def _certificate(self) -> SignalCertificate | None:
        return certify(self.design, self.draw.signal.support, self.draw.signal.values, self.s)

    def of(self, estimator: str, fit: Fit) -> Record:
        """`violation` is empty for a fit that is not judged."""
        check = None
        if self._certificate:
            noise = GaussianNoise(self.sigma)
            claim = signal_claim(self._certificate, estimator, noise, self.draw.noise)
            check = check_fit(self.design, claim, estimator, fit, self.draw)
        if check is None or not all(isfinite(check.bounds[loss]) for loss in BOUNDED_LOSSES):
            return NOT_SOUGHT | {"bound_found": 0}
        return {
            "bound_found": 1,
            **{f"{loss}_bound": check.bounds[loss] for loss in BOUNDED_LOSSES},
            "on_event": int(check.on_event),
            "violation": int(check.violated) if check.judged else None,
        }
