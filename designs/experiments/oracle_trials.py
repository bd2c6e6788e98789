"""One trial of the oracle inequalities: a signal, a noise, two fits, and each error's bound."""

from dataclasses import dataclass
from math import sqrt

from designs.constants.study.udp_pairs import UdpPair
from designs.design import Design
from designs.experiments.trials import errors
from designs.guarantees import oracle_bounds
from designs.guarantees.noise import correlated_level, independent_level
from designs.recovery.decoders import DECODERS
from designs.simulation import noises, seeds, signals
from designs.simulation.folder import Record
from designs.simulation.portable import PortableDesign, build
from designs.solvers.fit import Fit
from designs.solvers.problem import Problem
from expanders.graph import Floats

BOUNDS = ("corrected", "printed")
BOUNDED_ESTIMATORS = tuple(name for name, decoder in DECODERS.items() if decoder.takes_lam)
BOUNDED_LOSSES = ("l1", "prediction")
_SIGNALS = {"sparse": signals.sparse_signal, "compressible": signals.compressible_signal}
_NOISES = {
    "independent": (noises.independent_noise, independent_level),
    "correlated": (noises.correlated_noise, correlated_level),
}
# Any 20 trials in a row hold each combination of five amplitudes, two signals and two noises.
AMPLITUDES = 5
_ABOVE_SHRINKAGE = 100
_BELOW_NOISE = 0.1
# An error may exceed its bound by this share of it. That allows for rounding, and for the Dantzig
# selector meeting its constraint only to within a tolerance.
_RELATIVE_TOLERANCE = 1e-6


@dataclass(frozen=True)
class OracleTrial:
    """All that one trial holds: y = X·β + z, where β has `values` at the columns `support`."""

    number: int
    signal: str
    noise: str
    amplitude: float
    lam: float
    lam0: float
    support: tuple[int, ...]
    values: tuple[float, ...]
    z: tuple[float, ...]

    def __repr__(self) -> str:
        return (
            f"<trial {self.number}: {self.signal} signal of amplitude {self.amplitude:.3g} at "
            f"columns {list(self.support)}, {self.noise} noise, lam = {self.lam:.6g}>"
        )


@dataclass(frozen=True)
class Inequalities:
    """The bounds that `udp` gives a design, or with "printed", de Castro's λ and bounds."""

    source: PortableDesign
    udp: UdpPair
    sigma: float
    bounds: str
    seed: int

    def draw(self, number: int, estimator: str) -> tuple[OracleTrial, signals.Signal, Floats]:
        """Both estimators get the same support and noise, with amplitudes that suit their λ."""
        design, rng = build(self.source), seeds.stream(self.seed, "oracle", number)
        n, p = design.shape
        signal, noise = list(_SIGNALS)[number % 2], list(_NOISES)[number // 2 % 2]
        draw_noise, level = _NOISES[noise]
        if self.bounds == "printed":
            lam0 = correlated_level(design, self.sigma).lam0
            lam = oracle_bounds.printed_lam(estimator, self.sigma, n)
        else:
            lam0 = level(design, self.sigma).lam0
            lam = oracle_bounds.default_lam(estimator, self.udp, lam0)
        norm = design.max_column_norm
        top, bottom = _ABOVE_SHRINKAGE * lam / norm**2, _BELOW_NOISE * self.sigma / norm
        amplitude = top * (bottom / top) ** (number % AMPLITUDES / (AMPLITUDES - 1))
        truth = _SIGNALS[signal](rng, p, min(self.udp.s, p), amplitude)
        z = draw_noise(rng, n, self.sigma)
        vectors = (tuple(vector.tolist()) for vector in (truth.support, truth.values, z))
        return OracleTrial(number, signal, noise, amplitude, lam, lam0, *vectors), truth, z

    def measure(self, number: int) -> list[Record]:
        """A flat record for each estimator and loss."""
        design, records = build(self.source), []
        for estimator in BOUNDED_ESTIMATORS:
            trial, truth, z = self.draw(number, estimator)
            y = truth.image(design) + z
            fit = DECODERS[estimator].estimate(design, y, trial.lam)
            error = errors(design, fit, truth)
            claimed = proved = oracle_bounds.error_bounds(
                estimator, self.udp, truth.values, trial.lam, trial.lam0
            )
            if self.bounds == "printed":
                claimed = oracle_bounds.printed_bounds(
                    estimator, self.udp.s, truth.values, self.sigma, z.size
                )
            allowed = self._gap_tolerances(estimator, fit, y, trial.lam0, error["prediction"])
            on_event = _on_event(design, z, trial.lam0)
            records += [
                {
                    "trial": number,
                    "signal": trial.signal,
                    "estimator": estimator,
                    "loss": loss,
                    "on_event": on_event,
                    "converged": fit.converged,
                    "error": error[loss],
                    "bound": getattr(claimed, loss),
                    "corrected_bound": getattr(proved, loss),
                    "tolerance": tolerance + _RELATIVE_TOLERANCE * getattr(claimed, loss),
                }
                for loss, tolerance in zip(BOUNDED_LOSSES, allowed, strict=True)
            ]
        return records

    def _gap_tolerances(
        self, estimator: str, fit: Fit, y: Floats, lam0: float, prediction_error: float
    ) -> tuple[float, float]:
        """How much the ℓ₁ and prediction bounds grow for a fit that is G short of the optimum.

        Lasso: comparing the fit with points on its way to the truth adds E = G + ‖Xγ‖₂·√(2G) to the
        optimality condition, as if the tail T were E/2λ larger. Dantzig: ‖β̂‖₁ ≤ ‖β*‖₁ + G, as if T
        were G/2 larger, and the ℓ₁ bound grows at most 4/b times as fast as T.
        """
        margin, relative_gap = float(1 - 2 * self.udp.kappa), max(fit.gap, 0.0)
        if not fit.converged:
            return 0.0, 0.0  # Such a fit is not judged.
        if estimator == "lasso":
            gap = relative_gap * float(y @ y) / 2
            excess = gap + prediction_error * sqrt(2 * gap)
            return excess / (margin * fit.lam - lam0), sqrt(excess)
        l1 = 2 * relative_gap * float(abs(fit.values).sum()) / margin
        return l1, sqrt((fit.lam + lam0) * l1)


def _on_event(design: Design, z: Floats, lam0: float) -> bool:
    return Problem(design, z).scan(z, 1).largest <= lam0
