"""Test a design's oracle inequalities by simulation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

from designs.constants.study.udp_pairs import UdpPair
from designs.design import Design, DesignLike, with_exact_entries
from designs.experiments.oracle_trials import (
    BOUNDED_ESTIMATORS,
    BOUNDED_LOSSES,
    BOUNDS,
    Inequalities,
    OracleTrial,
)
from designs.experiments.trials import MAX_TRIALS, noise_scale
from designs.guarantees.kappa import EXPANDER_EPSILON
from designs.simulation.folder import Folder, Record
from designs.simulation.portable import portable
from designs.simulation.runner import Progress, Runner
from designs.verification import Conclusions, conclude
from expanders._support.arguments import choice, integer
from expanders.bound import Verdict


@dataclass(frozen=True)
class Check:
    """One inequality, pooled over signals and noises.

    Attributes
    ----------
    estimator : {"lasso", "dantzig"}
    loss : {"l1", "prediction"}
        The error that is bounded: ‖β̂ − β*‖₁ or ‖X(β̂ − β*)‖₂.
    trials : int
        The trials that were judged: those with ‖Xᵀz‖∞ ≤ λ₀ and a converged fit.
    violations : int
        The errors above their bound by more than the fit's duality gap allows.
    off_event, unconverged : int
        The trials that were not judged, for their noise or for their fit.
    worst_ratio : float or None
        The largest error over its bound. It and the rest are None if no trial was judged.
    worst_error, worst_bound, worst_tolerance : float or None
        That trial's error, its bound, and the excess that its duality gap would have allowed.
    worst_trial : OracleTrial or None
        Its signal, noise and λ, from which it can be repeated.
    """

    estimator: str
    loss: str
    trials: int
    violations: int
    off_event: int
    unconverged: int
    worst_ratio: float | None
    worst_error: float | None = None
    worst_bound: float | None = None
    worst_tolerance: float | None = None
    worst_trial: OracleTrial | None = None


@dataclass(frozen=True)
class OracleResult:
    """What `oracle` found.

    Attributes
    ----------
    s : int
    sigma : float
    bounds : {"corrected", "printed"}
        As they were asked for.
    normalization : str
        How the tested matrix was scaled.
    certificate : UdpPair or None
        The proved constants `kappa` and `delta`. None if the hypotheses of the bounds are not
        proved, and then there are no checks.
    checks : tuple of Check
        One for each estimator and each loss.
    verdict : str
        A sentence on what the checks say, or on why there are none.

    Examples
    --------
    >>> result = designs.oracle(np.ones((2, 5)), s=1, sigma=0.1)
    >>> result.complete, result.verdict
    (False, 'Nothing is claimed: no certificate with κ < 1/2 was found at s = 1.')
    """

    s: int
    sigma: float
    bounds: str
    normalization: str
    certificate: UdpPair | None
    checks: tuple[Check, ...]
    verdict: str

    @property
    def violations(self) -> int:
        """How many errors exceeded their bound, over all checks."""
        return sum(check.violations for check in self.checks)

    @property
    def complete(self) -> bool:
        """Whether every inequality was put to the test, and every fit converged."""
        return bool(self.checks) and all(c.trials and not c.unconverged for c in self.checks)


class OracleTask(NamedTuple):
    name: str
    number: int


def oracle(
    X: DesignLike,
    s: int,
    sigma: float,
    trials: int = 100,
    bounds: str = "corrected",
    seed: int = 0,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> OracleResult:
    """Compare the errors of the Lasso and the Dantzig selector with the bounds that X has at s.

    Signals are sparse or compressible, from below the noise to far above the shrinkage, and the
    Gaussian noise is independent or correlated. Without a proof of the bounds, nothing is tested.

    Parameters
    ----------
    X : Design, graph, array or sparse matrix
        The design, as it is scaled.
    s : int
        The large entries in each signal.
    sigma : float
        The noise's standard deviation, in the units of the readings.
    trials : int, default 100
        The signals to draw.
    bounds : {"corrected", "printed"}, default "corrected"
        The corrected bounds are theorems, so a violation is a bug. The printed ones are de
        Castro's Theorems 1.1 and 1.2 with his λ, for the graph normalised ``"l1"``, and are false.
    seed : int, default 0
        Decides the signals and the noise.
    jobs : int, default 1
        The number of local processes.
    cluster : str, optional
        The address of a Dask scheduler, whose workers then run the trials.
    progress : function, optional
        Called with ``(done, total)`` as the trials finish.

    Returns
    -------
    OracleResult

    Raises
    ------
    ValueError
        If an argument is invalid.

    References
    ----------
    Y. de Castro, "Optimal designs for Lasso and Dantzig selector using expander codes", preprint.

    Examples
    --------
    >>> X = designs.from_graph(expanders.reed_solomon(7, 2, degree=6))
    >>> result = designs.oracle(X, s=1, sigma=0.1, trials=5)
    >>> result.complete, result.violations
    (True, 0)
    """
    design, sigma = with_exact_entries(X), noise_scale(sigma)
    p = design.shape[1]
    s, trials = integer(f"s, with p = {p},", s, 1, p), integer("trials", trials, 1, MAX_TRIALS)
    bounds, seed = choice("bounds", bounds, BOUNDS), integer("seed", seed, 0)
    runner = Runner(1 if jobs is None and cluster is None else jobs, cluster, progress)
    if bounds == "printed" and design.graph:
        design = design.normalized("l1")
    conclusions = conclude(design, s)
    unmet = unmet_hypothesis(design, s, conclusions, bounds)
    if unmet or conclusions.udp is None:
        return unchecked(design, s, sigma, bounds, unmet)
    inequalities = Inequalities(portable(design), conclusions.udp, sigma, bounds, seed)
    [records] = measure({"given": inequalities}, trials, runner).values()
    return judge(design, inequalities, records)


def unmet_hypothesis(design: Design, s: int, conclusions: Conclusions, bounds: str) -> str:
    """Why these bounds cannot be tested on the design, or nothing if they can."""
    if bounds == "printed":
        if design.graph is None:
            return "the printed bounds are about left-regular graphs, and this design is none"
        if conclusions.expander is not Verdict.PROVED:
            return (
                f"the printed bounds need a ({2 * s}, {EXPANDER_EPSILON})-expander, "
                f"which is {conclusions.expander} for this graph"
            )
        if max(12, design.graph.degree) >= design.graph.p:
            return "the printed bounds need p to exceed both 12 and the degree"
    return "" if conclusions.udp else f"no certificate with κ < 1/2 was found at s = {s}"


def unchecked(design: Design, s: int, sigma: float, bounds: str, reason: str) -> OracleResult:
    verdict = f"Nothing is claimed: {reason}."
    return OracleResult(s, sigma, bounds, design.normalization, None, (), verdict)


def measure(
    tests: Mapping[str, Inequalities], trials: int, runner: Runner, folder: Folder | None = None
) -> dict[str, list[Record]]:
    """The records of all trials of each test."""
    tasks = [OracleTask(name, number) for name in tests for number in range(trials)]
    records: dict[str, list[Record]] = {name: [] for name in tests}
    for task, found in zip(tasks, runner.run(partial(_measure, tests), tasks, folder), strict=True):
        records[task.name] += found
    return records


def _measure(tests: Mapping[str, Inequalities], task: OracleTask) -> list[Record]:
    return tests[task.name].measure(task.number)


def judge(design: Design, test: Inequalities, records: Sequence[Record]) -> OracleResult:
    checks = tuple(
        _check(test, estimator, loss, records)
        for estimator, loss in product(BOUNDED_ESTIMATORS, BOUNDED_LOSSES)
    )
    verdict = _verdict(checks, test.bounds)
    return OracleResult(
        test.udp.s, test.sigma, test.bounds, design.normalization, test.udp, checks, verdict
    )


def _check(test: Inequalities, estimator: str, loss: str, records: Sequence[Record]) -> Check:
    own = [r for r in records if (r["estimator"], r["loss"]) == (estimator, loss)]
    judged = [r for r in own if r["on_event"] and r["converged"]]
    violations = sum(r["error"] > r["bound"] + r["tolerance"] for r in judged)
    off_event = sum(not r["on_event"] for r in own)
    counts = estimator, loss, len(judged), violations, off_event, len(own) - off_event - len(judged)
    if not judged:
        return Check(*counts, None)
    worst = max(judged, key=lambda r: r["error"] / r["bound"])
    trial = test.draw(worst["trial"], estimator)[0]
    error, bound = worst["error"], worst["bound"]
    return Check(*counts, error / bound, error, bound, worst["tolerance"], trial)


def _verdict(checks: Sequence[Check], bounds: str) -> str:
    judged, violations = sum(c.trials for c in checks), sum(c.violations for c in checks)
    if not judged:
        return "Nothing is claimed: no trial was on the noise event with a converged fit."
    worst = max(check.worst_ratio or 0 for check in checks)
    which = "The bounds as printed" if bounds == "printed" else "The oracle inequalities"
    outcome = f"held in all {judged:,} checks"
    if violations:
        outcome = f"were violated in {violations:,} of {judged:,} checks"
    return f"{which} {outcome}; the worst error was {worst:.3g} times its bound."
