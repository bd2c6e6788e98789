"""One trial of `recover`: draw a signal, read it with noise, decode it and judge the answer."""

from functools import partial
from typing import NamedTuple

from designs.design import Design
from designs.recovery import Recovery, recover
from designs.simulation import portable
from designs.simulation.folder import Folder
from designs.simulation.runner import Runner
from designs.simulation.scenario import Scenario
from designs.simulation.seeds import SeedLabel, stream
from designs.simulation.signals import Signal
from designs.simulation.support import match_support
from designs.solvers.basis_pursuit import NoisyDataError

SUCCESS = "success"
FAILURES = {
    "right_but_doubted": "unreliable, though right",
    "wrong_and_doubted": "unreliable, and wrong",
    "below_limit": "reliable, missed a faint entry",
    "missed_entry": "reliable, missed a large entry",
    "false_entry": "reliable, listed a false entry",
}
"""The ways in which a trial can fail, and what each means."""
# A task holds enough trials to be worth sending to a worker. With many columns, one is enough.
_MOST_TRIALS_A_TASK, _COLUMNS_A_TASK = 10, 2_000_000
_LEAST_TASKS = 8


def decode(design: Design, scenario: Scenario, seed: SeedLabel, trial: int) -> str:
    """The trial's outcome: `SUCCESS`, or the name in `FAILURES` of what went wrong."""
    rng, noise_rng = (stream(f"decoded {part}", seed, trial) for part in ("signal", "noise"))
    drawn = scenario.draw(design, rng, trial, noise_rng)
    signal, readings = drawn.signal, drawn.readings
    # To `recover`, s is a promise that there are no further entries, however small.
    s = scenario.s if signal.support.size <= scenario.s else None
    try:
        answer = recover(
            design, readings, s, scenario.sigma, nonnegative=scenario.nonnegative, eta=scenario.eta
        )
    except NoisyDataError:
        return "wrong_and_doubted"
    return judge(answer, signal, scenario.s)


def judge(answer: Recovery, signal: Signal, s: int) -> str:
    """An answer is right if it lists the signal's s largest entries, and none of its zeros."""
    match = match_support(Signal(answer.support, answer.values), signal, s)
    if not answer.reliable:
        return "right_but_doubted" if match.exact else "wrong_and_doubted"
    if match.has_false_entry:
        return "false_entry"
    if match.missed.size:
        return "missed_entry" if match.missed.max() > answer.detection_limit else "below_limit"
    return SUCCESS


class TrialRange(NamedTuple):
    start: int
    stop: int


def run_trials(
    source: portable.PortableDesign,
    scenario: Scenario,
    seed: SeedLabel,
    trials: range,
    runner: Runner,
    folder: Folder | None = None,
) -> list[str]:
    """The outcome of each of these consecutive trials."""
    p = source.shape[1] if isinstance(source, Design) else source["p"]
    size = max(1, min(_MOST_TRIALS_A_TASK, _COLUMNS_A_TASK // p, len(trials) // _LEAST_TASKS))
    tasks = [TrialRange(start, min(start + size, trials.stop)) for start in trials[::size]]
    work = partial(_outcomes, source, scenario, seed)
    return [outcome for outcomes in runner.run(work, tasks, folder) for outcome in outcomes]


def _outcomes(
    source: portable.PortableDesign, scenario: Scenario, seed: SeedLabel, task: TrialRange
) -> list[str]:
    design = portable.build(source)
    return [decode(design, scenario, seed, trial) for trial in range(*task)]
