"""The way into the typical planner. Nothing heavy is loaded until the first trial."""

from dataclasses import replace
from typing import TYPE_CHECKING

from designs.guarantees.noise import DEFAULT_ETA
from designs.planning.limits import Limits
from designs.planning.plans import TypicalPlan
from designs.planning.typical.formula import TypicalRequest
from designs.planning.typical.ladder import Ladder, falling_sparsity, rising_rows
from designs.simulation.noises import NoiseKind
from designs.simulation.scenario import Scenario, probability
from designs.simulation.signals import SignalKind
from expanders._support.arguments import integer

if TYPE_CHECKING:
    from designs.simulation.runner import Progress

DEFAULT_SUCCESS = 0.95
# The amplitude says nothing of the other entries. Equal sizes give the least signal in all, and
# sizes over two decades hide the small entries behind the large ones.
_SPREADS = (1.0, 2.0, 100.0)
# The most time of one core that a plan is expected to take, on this machine and on a cluster.
_MOST_SECONDS, _MOST_CLUSTER_SECONDS = 2 * 3600, 200 * 3600
# False entries may use up one in this many of the failures that the success rate allows.
_FAILURES_PER_FALSE_ENTRY = 5


def typical_request(
    p: int,
    s: int,
    limits: Limits,
    normalize: str,
    sigma: float | None,
    amplitude: float | None = None,
    success: float = DEFAULT_SUCCESS,
    nonnegative: bool = False,
    signal: SignalKind | None = None,
    noise: NoiseKind = "gaussian",
    spread: float | None = None,
) -> TypicalRequest:
    if sigma is None:
        raise ValueError("a typical plan needs sigma, the noise of a reading, which may be 0")
    if amplitude is None and sigma and not callable(signal):
        raise ValueError("a typical plan needs amplitude, the size of the smallest entry to find")
    success = probability("success", success)
    eta = min(DEFAULT_ETA, float(f"{(1 - success) / _FAILURES_PER_FALSE_ENTRY:.2g}"))
    amplitude = 1 if amplitude is None else amplitude
    scenario = Scenario(s, sigma, amplitude, nonnegative, signal, noise, eta)
    scenario = replace(scenario, spread=_SPREADS[0] if spread is None else spread).checked(p)
    # A user's function chooses its own sizes.
    is_open = spread is None and not callable(signal)
    spreads = _SPREADS if is_open else (scenario.spread,)
    return TypicalRequest(p, scenario, spreads, success, normalize, limits)


def ladder_for(request: TypicalRequest, rows: int | None, on_cluster: bool = False) -> Ladder:
    """The designs to try. Every refusal that needs no trial is raised here."""
    seconds = _MOST_CLUSTER_SECONDS if on_cluster else _MOST_SECONDS
    if rows is None:
        return rising_rows(request, seconds)
    return falling_sparsity(request, rows, seconds)


def typical_plan(
    request: TypicalRequest,
    rows: int | None,
    shuffle: int,
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: "Progress | None" = None,
) -> TypicalPlan:
    """The plan for the request's s or, with `rows`, for the largest s that they serve."""
    seed, ladder = integer("seed", seed, 0), ladder_for(request, rows, cluster is not None)

    from designs.planning.typical.measurement import measured_plan
    from designs.simulation.runner import Runner

    return measured_plan(request, ladder, shuffle, seed, Runner(jobs, cluster), progress)
