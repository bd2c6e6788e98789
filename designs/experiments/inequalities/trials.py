"""One trial: a signal and a noise, a fit for each estimator and λ, and each error's bound."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import product
from math import inf, sqrt
from typing import NamedTuple

from designs.constants.study.udp_pairs import UdpPair
from designs.design import Design
from designs.experiments.inequalities.judging import ByLoss, FitBounds, check_fit, signal_claim
from designs.experiments.trials import LOSSES, errors
from designs.guarantees import oracle_bounds
from designs.guarantees.covariance import GaussianNoise
from designs.guarantees.noise import correlated_level, level_for
from designs.guarantees.one_signal.certificate import SignalCertificate, certify
from designs.simulation import seeds
from designs.simulation.folder import Folder, Record
from designs.simulation.portable import PortableDesign, build
from designs.simulation.runner import Runner
from designs.simulation.scenario import Draw, Scenario
from designs.simulation.signals import Signal, SignalKind
from designs.solvers.dantzig import dantzig
from designs.solvers.fit import Fit
from designs.solvers.lasso import lasso
from designs.solvers.problem import Problem
from expanders.graph import Floats

SOLVERS: dict[str, Callable[[Design, Floats, float], Fit]] = {"lasso": lasso, "dantzig": dantzig}
HOLDS_FOR = {"corrected": "every signal", "printed": "every signal", "signal": "this signal"}
DEFAULT_SIGNALS: dict[str, SignalKind] = {"sparse": "uniform", "compressible": "compressible"}
# Any 20 trials in a row hold each combination of five amplitudes, two signals and two noises.
AMPLITUDES = 5
_ABOVE_SHRINKAGE = 100
_BELOW_NOISE = 0.1
_FAR, _MOST_ROUNDS = 1e6, 200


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
class OracleTest:
    """One kind of bound on one design, and the trials that test it."""

    source: PortableDesign
    s: int
    noise: GaussianNoise
    bounds: str
    seed: int
    udp: UdpPair | None
    """The constants of the bounds for every signal."""
    levels: Mapping[str, float]
    """λ₀ for each kind of noise. Trials take turns between them, and between the signals."""
    signals: Mapping[str, SignalKind] = field(default_factory=DEFAULT_SIGNALS.copy)
    lams: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """Each trial is fitted at all of an estimator's λ, or if it has none here, at its default."""
    amplitudes: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """Likewise. By default trials take turns over `amplitude_range`."""

    @classmethod
    def of(
        cls,
        source: PortableDesign,
        s: int,
        noise: GaussianNoise,
        bounds: str,
        seed: int,
        udp: UdpPair | None = None,
    ) -> "OracleTest":
        design = build(source)
        any_correlation = partial(correlated_level, design, _largest_deviation(noise))
        levels = {"independent" if noise.root is None else "custom": noise.level(design)}
        # The bounds for one signal need the covariance, which this noise draws anew in each trial.
        if noise.root is None and bounds != "signal":
            levels["correlated"] = any_correlation().lam0
        if bounds == "printed":
            levels = dict.fromkeys(levels, any_correlation().lam0)
        return cls(source, s, noise, bounds, seed, udp, levels)

    @property
    def losses(self) -> tuple[str, ...]:
        """The errors that have bounds."""
        return LOSSES if self.bounds == "signal" else ("l1", "prediction")

    def first_kinds(self) -> "OracleTest":
        """The same test with only its first kind of signal and of noise."""
        signal, noise = self.kinds(0)
        signals, levels = {signal: self.signals[signal]}, {noise: self.levels[noise]}
        return replace(self, signals=signals, levels=levels)

    def kinds(self, number: int) -> tuple[str, str]:
        """The names of a trial's signal and noise."""
        signals, noises = list(self.signals), list(self.levels)
        return signals[number % len(signals)], noises[number // 2 % len(noises)]

    def lams_of(self, estimator: str, noise: str) -> Sequence[float]:
        if estimator in self.lams:
            return self.lams[estimator]
        if self.bounds == "printed":
            n = build(self.source).shape[0]
            return [oracle_bounds.printed_lam(estimator, _largest_deviation(self.noise), n)]
        lam0 = self.levels[noise]
        return [oracle_bounds.default_lam(estimator, self.udp, lam0) if self.udp else lam0]

    def amplitude_range(self, estimator: str, noise: str) -> tuple[float, float]:
        """From below the noise to far above the shrinkage."""
        norm, lam = build(self.source).max_column_norm, max(self.lams_of(estimator, noise))
        low = _BELOW_NOISE * _largest_deviation(self.noise) / norm
        return low, _ABOVE_SHRINKAGE * lam / norm**2

    def measure(self, number: int) -> list[Record]:
        """A flat record for each estimator, amplitude and λ. All share one support and noise."""
        design, (signal, noise) = build(self.source), self.kinds(number)
        unit, z = self._draw(number)
        shared: Record = {"bounds": self.bounds, "holds_for": HOLDS_FOR[self.bounds]}
        shared |= {"signal": signal, "noise": noise, "s": self.s, "lam0": self.levels[noise]}
        certificate = None
        if self.bounds == "signal":
            certificate = certify(design, unit.support, unit.values, self.s)
            shared["theta"] = certificate and certificate.theta.min()
        records = []
        for estimator in SOLVERS:
            claim = self._claim(estimator, certificate, self.levels[noise], z)
            amplitudes, lams = self._amplitudes(estimator, number), self.lams_of(estimator, noise)
            records += [
                {"trial": number, "estimator": estimator, "lam": lam, "amplitude": amplitude}
                | shared
                | self._fit(estimator, lam, claim, unit, amplitude, z)
                for amplitude, lam in product(amplitudes, lams)
            ]
        return records

    def trial(self, record: Record) -> OracleTrial:
        """What is needed to repeat the fit of a record."""
        unit, z = self._draw(record["trial"])
        labels = (record[key] for key in ("trial", "signal", "noise", "amplitude", "lam", "lam0"))
        vectors = unit.support, record["amplitude"] * unit.values, z
        return OracleTrial(*labels, *(tuple(vector.tolist()) for vector in vectors))

    def _draw(self, number: int) -> tuple[Signal, Floats]:
        """The signal at amplitude 1, and the noise."""
        design, (signal, noise) = build(self.source), self.kinds(number)
        # A draw subtracts the clean readings, so noise far below their size would round to zero.
        scenario = Scenario(
            self.s,
            sigma=design.max_column_norm / _largest_deviation(replace(self.noise, sigma=1.0)),
            signal=self.signals[signal],
            noise="correlated" if noise == "correlated" else "gaussian",
            covariance_root=self.noise.root,
        )
        drawn = scenario.draw(design, seeds.stream(self.seed, "oracle", number), number)
        return drawn.signal, self.noise.sigma / scenario.sigma * drawn.noise

    def _amplitudes(self, estimator: str, number: int) -> Sequence[float]:
        if estimator in self.amplitudes:
            return self.amplitudes[estimator]
        low, high = self.amplitude_range(estimator, self.kinds(number)[1])
        return [high * (low / high) ** (number % AMPLITUDES / (AMPLITUDES - 1))]

    def _claim(
        self, estimator: str, certificate: SignalCertificate | None, lam0: float, z: Floats
    ) -> FitBounds | None:
        if (udp := self.udp) is None:
            return signal_claim(certificate, estimator, self.noise, z) if certificate else None

        def corrected(values: Floats, lam: float, more_tail: float) -> ByLoss | None:
            level = level_for(lam, lam0)
            if not oracle_bounds.has_bounds(estimator, udp, lam, level):
                return None
            bounds = partial(oracle_bounds.error_bounds, estimator, udp, values, lam, level)
            return asdict(bounds(more_tail=more_tail))

        def printed(values: Floats, lam: float, more_tail: float) -> ByLoss:
            sigma, bounds = _largest_deviation(self.noise), oracle_bounds.printed_bounds
            return asdict(bounds(estimator, self.s, values, sigma, z.size, more_tail=more_tail))

        on_event = Problem(build(self.source), z).scan(z, 1).largest <= lam0
        return FitBounds(printed if self.bounds == "printed" else corrected, on_event)

    def _fit(
        self,
        estimator: str,
        lam: float,
        claim: FitBounds | None,
        unit: Signal,
        amplitude: float,
        z: Floats,
    ) -> Record:
        design, truth = build(self.source), Signal(unit.support, amplitude * unit.values)
        y = truth.image(design) + z
        fit = SOLVERS[estimator](design, y, lam)
        check = check_fit(design, claim, estimator, fit, Draw(truth, y, z)) if claim else None
        error, of_zero = errors(design, fit, truth), errors(design, truth.first(0), truth)
        record: Record = {
            "converged": int(fit.converged),
            "on_event": check and int(check.on_event),
        }
        for loss in self.losses:
            found: Record = {"error": error[loss], "error_of_zero": of_zero[loss]}
            found |= dict.fromkeys(("bound", "tolerance", "violated", "beats_zero_from"))
            if claim and check:
                factor = _break_even(claim, loss, truth.values, lam, of_zero[loss])
                found["bound"], found["tolerance"] = check.bounds[loss], check.tolerances[loss]
                found["violated"] = int(check.exceeds(loss))
                found["beats_zero_from"] = factor and amplitude * factor
            record |= {f"{loss}_{key}": value for key, value in found.items()}
        return record


def _largest_deviation(noise: GaussianNoise) -> float:
    """The standard deviation of the noisiest reading."""
    return noise.sigma * (1 if noise.root is None else sqrt((noise.root**2).sum(axis=1).max()))


def _break_even(
    claim: FitBounds, loss: str, values: Floats, lam: float, of_zero: float
) -> float | None:
    """The factor on the signal from which its bound is below the error of answering zero.

    That error is proportional to the factor, and the bound grows more slowly, so their crossing
    attracts this iteration. None if there is none in sight, as where the tail is too heavy.
    """

    def following(factor: float) -> float:
        bounds = claim.bounds(factor * values, lam, 0.0)
        return bounds[loss] / of_zero if bounds and of_zero else inf

    factor = following(1.0)
    if factor == inf or following(_FAR * factor) >= _FAR * factor:
        return None
    for _ in range(_MOST_ROUNDS):
        previous, factor = factor, following(factor)
        if abs(factor - previous) < 1e-3 * factor:
            return factor
    return None


class OracleTestTask(NamedTuple):
    name: str
    number: int


def measure(
    tests: Mapping[str, OracleTest], trials: int, runner: Runner, folder: Folder | None = None
) -> dict[str, list[Record]]:
    """The records of all trials of each test."""
    tasks = [OracleTestTask(name, number) for name in tests for number in range(trials)]
    records: dict[str, list[Record]] = {name: [] for name in tests}
    for task, found in zip(tasks, runner.run(partial(_measure, tests), tasks, folder), strict=True):
        records[task.name] += found
    return records


def _measure(tests: Mapping[str, OracleTest], task: OracleTestTask) -> list[Record]:
    return tests[task.name].measure(task.number)
