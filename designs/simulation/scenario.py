"""The signals and the noise for which a success rate is measured."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from designs.guarantees.noise import DEFAULT_ETA
from designs.simulation.noises import NOISES, NoiseKind, draw_readings
from designs.simulation.seeds import SeedLabel, stream
from designs.simulation.signals import SIGNALS, Signal, SignalKind, draw_signal
from expanders._support.arguments import choice, integer, real
from expanders.graph import Floats

if TYPE_CHECKING:
    from designs.design import Design

DEFAULT_SIGNALS = ("uniform", "runs", "strided")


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

    def checked(self, p: int) -> "Scenario":
        """The same scenario in Python's own numbers, if it is valid for p columns."""
        if self.signal is not None and not callable(self.signal):
            choice("signal", self.signal, SIGNALS)
        if not callable(self.noise):
            choice("noise", self.noise, NOISES)
        return Scenario(
            integer(f"s, with p = {p},", self.s, 1, p),
            real("sigma", self.sigma),
            real("amplitude", self.amplitude, positive=True),
            bool(self.nonnegative),
            self.signal,
            self.noise,
            probability("eta", self.eta),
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
    def description(self) -> str:
        """The signals and the noise, in words that can follow "for"."""
        *others, last = self.signals
        kinds = f"{', '.join(others)} and {last} in turn" if others else last
        signals = f"signals from the function {last}, with s = {self.s:,}"
        if not callable(self.signal):
            signals = (
                f"signals with {self.s:,} {'entry' if self.s == 1 else 'entries'} of size "
                f"{self.amplitude:g} to {2 * self.amplitude:g} and "
                f"{'positive' if self.nonnegative else 'random'} sign ({kinds})"
            )
        if self.noise == "gaussian" and not self.sigma:
            return f"{signals}, without noise"
        return f"{signals}, under {self.noise_name} noise with σ = {self.sigma:g}"

    @property
    def decoder(self) -> str:
        """The name of `recover`, with any setting that a user must repeat to get the same rate."""
        return "recover" if self.eta == DEFAULT_ETA else f"recover with eta = {self.eta:g}"

    def draw_signal(self, p: int, seed: SeedLabel, trial: int) -> Signal:
        kinds, rng = list(self.signals.values()), stream("decoded signal", seed, trial)
        kind = kinds[trial % len(kinds)]
        return draw_signal(kind, rng, p, self.s, self.amplitude, self.nonnegative)

    def draw(self, design: "Design", seed: SeedLabel, trial: int) -> tuple[Signal, Floats]:
        """The signal and the readings of a trial."""
        signal = self.draw_signal(design.shape[1], seed, trial)
        rng = stream("decoded noise", seed, trial)
        return signal, draw_readings(self.noise, rng, signal.image(design), self.sigma)


def probability(name: str, value: object) -> float:
    """Return `value` as a float strictly between 0 and 1."""
    if not 0 < (number := real(name, value)) < 1:
        raise ValueError(f"{name} must lie strictly between 0 and 1, got {number:g}")
    return number


def _name(kind: SignalKind | NoiseKind) -> str:
    return kind if isinstance(kind, str) else getattr(kind, "__name__", "given")
