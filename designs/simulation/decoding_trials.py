"""One trial of `recover`: draw a signal, read it with noise, decode it and judge the answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from designs.design import Design
from designs.recovery import Recovery, recover
from designs.simulation import portable
from designs.simulation.folder import Folder
from designs.simulation.noises import NOISES, NoiseKind, draw_readings
from designs.simulation.runner import Runner
from designs.simulation.seeds import SeedLabel, stream
from designs.simulation.signals import SIGNALS, Signal, SignalKind, draw_signal
from designs.solvers.basis_pursuit import NoisyDataError
from expanders._support.arguments import choice, integer, real
from expanders.graph import Floats

SUCCESS = "success"
FAILURES = {
    "right_but_doubted": "unreliable, though right",
    "wrong_and_doubted": "unreliable, and wrong",
    "missed_entry": "reliable, a missed entry",
    "false_entry": "reliable, a false entry",
}
"""The ways in which a trial can fail, and what each means."""
DEFAULT_SIGNALS = ("uniform", "runs", "strided")
# A task holds enough trials to be worth sending to a worker. With many columns, one is enough.
_MOST_TRIALS_A_TASK, _COLUMNS_A_TASK = 10, 2_000_000


@dataclass(frozen=True)
class Scenario:
    """The signals and the noise of some trials, with the meanings that `assess` gives them."""

    s: int
    sigma: float
    amplitude: float
    nonnegative: bool
    signal: SignalKind | None
    noise: NoiseKind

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

    def draw(self, design: Design, seed: SeedLabel, trial: int) -> tuple[Signal, Floats]:
        """The signal and the readings of a trial. The signal does not depend on the rows."""
        kinds = list(self.signals.values())
        signal = draw_signal(
            kinds[trial % len(kinds)],
            stream("decoded signal", seed, trial),
            design.shape[1],
            self.s,
            self.amplitude,
            self.nonnegative,
        )
        noise_stream = stream("decoded noise", seed, trial)
        return signal, draw_readings(self.noise, noise_stream, signal.image(design), self.sigma)

    def outcome(self, design: Design, seed: SeedLabel, trial: int) -> str:
        """`SUCCESS`, or the name in `FAILURES` of what went wrong."""
        signal, readings = self.draw(design, seed, trial)
        # To `recover`, s is a promise that there are no further entries, however small.
        most = self.s if signal.support.size <= self.s else None
        try:
            answer = recover(design, readings, most, self.sigma, nonnegative=self.nonnegative)
        except NoisyDataError:
            return "wrong_and_doubted"
        return judge(answer, signal, self.s)


def judge(answer: Recovery, signal: Signal, s: int) -> str:
    """An answer is right if it lists the signal's s largest entries, and none of its zeros."""
    largest = np.argsort(-abs(signal.values), kind="stable")[:s]
    missed = not np.isin(signal.support[largest], answer.support).all()
    false = not np.isin(answer.support, signal.support).all()
    if not answer.reliable:
        return "wrong_and_doubted" if missed or false else "right_but_doubted"
    return "false_entry" if false else "missed_entry" if missed else SUCCESS


class TrialRange(NamedTuple):
    start: int
    stop: int


def run_trials(
    design: Design,
    scenario: Scenario,
    seed: SeedLabel,
    trials: range,
    runner: Runner,
    folder: Folder | None = None,
) -> list[str]:
    """The outcome of each of these consecutive trials."""
    size = max(1, min(_MOST_TRIALS_A_TASK, _COLUMNS_A_TASK // design.shape[1]))
    tasks = [TrialRange(start, min(start + size, trials.stop)) for start in trials[::size]]
    work = partial(_outcomes, portable.portable(design), scenario, seed)
    return [outcome for outcomes in runner.run(work, tasks, folder) for outcome in outcomes]


def _outcomes(
    source: portable.PortableDesign, scenario: Scenario, seed: SeedLabel, task: TrialRange
) -> list[str]:
    design = portable.build(source)
    return [scenario.outcome(design, seed, trial) for trial in range(*task)]


def _name(kind: SignalKind | NoiseKind) -> str:
    return kind if isinstance(kind, str) else getattr(kind, "__name__", "given")
