"""The signals and the noise of an experiment, and the one way to draw a trial from them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from designs.guarantees.noise import DEFAULT_ETA
from designs.simulation.noises import NOISES, NoiseKind, draw_readings, independent_noise
from designs.simulation.signals import DEFAULT_SPREAD, SIGNALS, Signal, SignalKind, draw_signal
from designs.simulation.user_code import failures_named
from expanders._support.arguments import choice, integer, real
from expanders.graph import Floats

if TYPE_CHECKING:
    from designs.design import Design

DEFAULT_SIGNALS = ("uniform", "runs", "strided")
# Beside a larger entry, the least one would be lost in the rounding of the readings.
_LARGEST_SPREAD = 1e12


@dataclass(frozen=True)
class Draw:
    """One trial's truth and data: readings = X·signal + noise."""

    signal: Signal
    readings: Floats
    noise: Floats


@dataclass(frozen=True)
class Scenario:
    """The signals and the noise of some trials, with the meanings that `assess` gives them."""

    s: int
    sigma: float
    amplitude: float = 1.0
    nonnegative: bool = False
    signal: SignalKind | None = None
    noise: NoiseKind = "gaussian"
    eta: float = DEFAULT_ETA
    spread: float = DEFAULT_SPREAD
    covariance_root: Floats | None = None
    """A matrix F that gives the Gaussian noise the covariance σ²·F·Fᵀ in place of σ²·I."""

    def checked(self, p: int) -> "Scenario":
        """The same scenario in Python's own numbers, if it is valid for p columns."""
        if self.signal is not None and not callable(self.signal):
            choice("signal", self.signal, SIGNALS)
        if not callable(self.noise):
            choice("noise", self.noise, NOISES)
        if self.covariance_root is not None and self.noise != "gaussian":
            raise ValueError(f"only gaussian noise takes a covariance, got {self.noise_name}")
        if not 1 <= (spread := real("spread", self.spread)) <= _LARGEST_SPREAD:
            raise ValueError(f"spread must lie between 1 and 1e12, got {spread:g}")
        return replace(
            self,
            s=integer(f"s, with p = {p},", self.s, 1, p),
            sigma=real("sigma", self.sigma),
            amplitude=real("amplitude", self.amplitude, positive=True),
            nonnegative=bool(self.nonnegative),
            eta=probability("eta", self.eta),
            spread=spread,
        )

    @property
    def signals(self) -> Mapping[str, SignalKind]:
        """The kinds of signal by name. Trials take turns between them, in this order."""
        kinds = DEFAULT_SIGNALS if self.signal is None else [self.signal]
        return {_name(kind): kind for kind in kinds}

    @property
    def noise_name(self) -> str:
        return _name(self.noise)

    @property
    def functions(self) -> dict[str, object]:
        """The user's own functions, by the part of a trial that each draws."""
        parts = {"signal": self.signal, "noise": self.noise}
        return {name: part for name, part in parts.items() if callable(part)}

    @property
    def description(self) -> str:
        """The signals and the noise, in words that can follow "for"."""
        *others, last = self.signals
        kinds = f"{', '.join(others)} and {last} in turn" if others else last
        signals = f"signals from the function {last}, with s = {self.s:,}"
        if not callable(self.signal):
            largest = f" to {self.spread * self.amplitude:g}" * (self.spread > 1)
            signals = (
                f"signals with {self.s:,} {'entry' if self.s == 1 else 'entries'} of size "
                f"{self.amplitude:g}{largest} and "
                f"{'positive' if self.nonnegative else 'random'} sign ({kinds})"
            )
        if self.noise == "gaussian" and not self.sigma:
            return f"{signals}, without noise"
        covariance = "" if self.covariance_root is None else " and a given covariance"
        return f"{signals}, under {self.noise_name} noise with σ = {self.sigma:g}{covariance}"

    @property
    def decoder(self) -> str:
        """The name of `recover`, with any setting that a user must repeat to get the same rate."""
        return "recover" if self.eta == DEFAULT_ETA else f"recover with eta = {self.eta:g}"

    def draw_signal(self, p: int, rng: np.random.Generator, trial: int = 0) -> Signal:
        """The signal of a trial, whose number decides which kind has its turn."""
        kinds = list(self.signals.values())
        kind = kinds[trial % len(kinds)]
        return draw_signal(kind, rng, p, self.s, self.amplitude, self.nonnegative, self.spread)

    def draw(
        self,
        design: "Design",
        rng: np.random.Generator,
        trial: int = 0,
        noise_rng: np.random.Generator | None = None,
        design_name: str = "the design",
    ) -> Draw:
        """Draw the signal from `rng`, and then the noise, from `noise_rng` if it has its own.

        No random number depends on the design, so trials of several designs are paired.
        """
        where = f"on {design_name} at s = {self.s}, in trial {trial}"
        with failures_named("the signal", where):
            signal = self.draw_signal(design.shape[1], rng, trial)
        clean = signal.image(design)
        with failures_named("the noise", where):
            readings = self._draw_readings(noise_rng or rng, clean)
        return Draw(signal, readings, readings - clean)

    def _draw_readings(self, rng: np.random.Generator, clean: Floats) -> Floats:
        if (root := self.covariance_root) is None:
            return draw_readings(self.noise, rng, clean, self.sigma)
        return clean + root @ independent_noise(rng, root.shape[1], self.sigma)


def probability(name: str, value: object) -> float:
    """Return `value` as a float strictly between 0 and 1."""
    if not 0 < (number := real(name, value)) < 1:
        raise ValueError(f"{name} must lie strictly between 0 and 1, got {number:g}")
    return number


def _name(kind: SignalKind | NoiseKind) -> str:
    return kind if isinstance(kind, str) else getattr(kind, "__name__", "given")
