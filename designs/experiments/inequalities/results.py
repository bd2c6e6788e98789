"""What the trials of an oracle test say, in numbers and in words."""

from collections.abc import Iterable, Sequence
from dataclasses import InitVar, dataclass
from decimal import ROUND_CEILING
from itertools import product
from math import inf
from pathlib import Path
from statistics import median

from designs.constants.study.udp_pairs import UdpPair
from designs.experiments.inequalities.trials import HOLDS_FOR, SOLVERS, OracleTest, OracleTrial
from designs.experiments.records import where
from designs.experiments.report.page import listed
from designs.simulation.folder import Record
from designs.simulation.portable import build
from expanders.bound import rounded

ESTIMATOR_NAMES = {"lasso": "Lasso", "dantzig": "Dantzig selector"}
LOSS_NAMES = {"l1": "ℓ₁ error", "l2": "ℓ₂ error", "prediction": "prediction error"}
BOUND_NAMES = {
    "corrected": "bound for every signal",
    "printed": "bound as printed",
    "signal": "bound for this signal",
}
_SUBJECTS = {
    "corrected": "The oracle inequalities for every signal",
    "printed": "The bounds as printed",
    "signal": "The oracle inequalities for the signal at hand",
}
MAIN_LOSSES = ("prediction", "l1")
"""Those that both kinds of bound have, and that the plots and the summaries show."""
_SETTING = ("signal", "noise", "estimator", "lam")


@dataclass(frozen=True)
class Check:
    """One inequality, pooled over signals, noises and λ.

    Attributes
    ----------
    estimator : {"lasso", "dantzig"}
    loss : {"l1", "l2", "prediction"}
        The error that is bounded: ‖β̂ − β*‖₁, ‖β̂ − β*‖₂ or ‖X(β̂ − β*)‖₂.
    trials : int
        The fits that were judged: those that converged, with a bound, on the noise's event.
    violations : int
        The errors above their bound by more than the fit's duality gap allows.
    off_event, unconverged : int
        Those that had a bound and were not judged, for their noise or for their fit.
    worst_ratio : float or None
        The largest error over its bound. It and the rest are None if no trial was judged.
    worst_error, worst_bound, worst_tolerance : float or None
        That trial's error, its bound, and the excess that its duality gap would have allowed.
    worst_trial : OracleTrial or None
        Its signal, noise and λ, from which it can be repeated.
    unbounded : int
        The fits without a bound: λ was too low, or the signal has no certificate.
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
    unbounded: int = 0


@dataclass(frozen=True)
class OracleResult:
    """What `oracle` found.

    Attributes
    ----------
    s : int
    sigma : float
    bounds : {"corrected", "printed", "signal"}
        As they were asked for.
    normalization : str
        How the tested matrix was scaled.
    certificate : UdpPair or None
        The proved constants `kappa` and `delta` of the bounds for every signal. None if their
        hypotheses are not proved, and then there are no checks. None too for ``"signal"``, where
        each trial has its own certificate.
    checks : tuple of Check
        One for each estimator and each loss.
    verdict : str
        A sentence on what the checks say, or on why there are none.
    holds_for : {"every signal", "this signal"}
        The kind of the bounds.
    by_lam : tuple of dict
        For each signal, noise, estimator and λ: the numbers of `fits` and of `judged` ones, and
        for each loss the medians of error over bound, such as `l1_ratio`, and of the amplitude
        from which the bound is below the error of answering zero, such as `l1_beats_zero_from`.
    usefulness : str
        Those amplitudes in words.
    plot_violations : int
        The violations among the further fits that the report's plots took.
    report : pathlib.Path or None
        The file report.html, if one was written.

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
    holds_for: str
    by_lam: tuple[Record, ...] = ()
    usefulness: str = ""
    plot_violations: int = 0
    report: Path | None = None
    # Not a field, so that the JSON of a result stays short.
    fits: InitVar[Sequence[Record]] = ()

    def __post_init__(self, fits: Sequence[Record]) -> None:
        self.__dict__["fits"] = fits

    def records(self) -> list[Record]:
        """The lines of trials.csv: a dict for each trial, estimator and λ.

        Each loss has keys such as `l1_error`, `l1_bound` and `l1_error_of_zero`. Where there is no
        bound, all that depends on one is None. `pandas.DataFrame` takes the whole list.
        """
        return [dict(record) for record in self.__dict__["fits"]]

    @property
    def violations(self) -> int:
        """How many errors exceeded their bound, over all checks and plots."""
        return sum(check.violations for check in self.checks) + self.plot_violations

    @property
    def complete(self) -> bool:
        """Whether every inequality was put to the test, and every fit with a bound converged."""
        return bool(self.checks) and all(c.trials and not c.unconverged for c in self.checks)


def unchecked(s: int, sigma: float, bounds: str, normalization: str, reason: str) -> OracleResult:
    verdict = f"Nothing is claimed: {reason}."
    return OracleResult(s, sigma, bounds, normalization, None, (), verdict, HOLDS_FOR[bounds])


def judge(test: OracleTest, records: Sequence[Record]) -> OracleResult:
    checks = tuple(
        _check(test, estimator, loss, where(records, estimator=estimator))
        for estimator, loss in product(SOLVERS, test.losses)
    )
    by_lam = _by_lam(test, records)
    return OracleResult(
        test.s,
        test.noise.sigma,
        test.bounds,
        build(test.source).normalization,
        test.udp,
        checks,
        _verdict(test, checks, records),
        HOLDS_FOR[test.bounds],
        by_lam,
        "" if test.bounds == "printed" else _usefulness(test, by_lam, records),
        fits=records,
    )


def judged(records: Iterable[Record]) -> list[Record]:
    return where(records, on_event=1, converged=1)


def count_violations(test: OracleTest, records: Iterable[Record]) -> int:
    return sum(record[f"{loss}_violated"] for record in judged(records) for loss in test.losses)


def _check(test: OracleTest, estimator: str, loss: str, records: Sequence[Record]) -> Check:
    own, unbounded = judged(records), len(where(records, on_event=None))
    skipped = len(where(records, on_event=0)), len(where(records, on_event=1, converged=0))
    counts = estimator, loss, len(own), sum(record[f"{loss}_violated"] for record in own), *skipped
    if not own:
        return Check(*counts, None, unbounded=unbounded)
    worst = max(own, key=lambda record: _ratio(record, loss))
    error, bound, tolerance = (worst[f"{loss}_{key}"] for key in ("error", "bound", "tolerance"))
    return Check(
        *counts, _ratio(worst, loss), error, bound, tolerance, test.trial(worst), unbounded
    )


def _ratio(record: Record, loss: str) -> float:
    return float(record[f"{loss}_error"] / record[f"{loss}_bound"])


def _by_lam(test: OracleTest, records: Sequence[Record]) -> tuple[Record, ...]:
    groups: dict[tuple[object, ...], list[Record]] = {}
    for record in records:
        groups.setdefault(tuple(record[key] for key in _SETTING), []).append(record)
    rows = []
    for setting, group in groups.items():
        own = judged(group)
        row: Record = dict(zip(_SETTING, setting, strict=True), fits=len(group), judged=len(own))
        for loss in test.losses:
            amplitudes = [record[f"{loss}_beats_zero_from"] or inf for record in own]
            row[f"{loss}_ratio"] = median(_ratio(record, loss) for record in own) if own else None
            row[f"{loss}_beats_zero_from"] = median(amplitudes) if own else None
        rows.append(row)
    return tuple(rows)


def most_useful(test: OracleTest, by_lam: Iterable[Record], estimator: str, loss: str) -> Record:
    """Of the first kinds of signal and noise, the λ whose bound is first to beat answering zero."""
    signal, noise = test.kinds(0)
    rows = where(by_lam, signal=signal, noise=noise, estimator=estimator)
    return min(rows, key=lambda row: row[f"{loss}_beats_zero_from"] or inf)


def _usefulness(test: OracleTest, by_lam: Sequence[Record], records: Sequence[Record]) -> str:
    def start(estimator: str, loss: str) -> str:
        row = most_useful(test, by_lam, estimator, loss)
        amplitude, name = row[f"{loss}_beats_zero_from"] or inf, LOSS_NAMES[loss]
        place = f" at λ = {row['lam']:.3g}" * (len(test.lams.get(estimator, ())) > 1)
        return (
            f"{amplitude:.3g} for the {name}{place}" if amplitude < inf else f"none for the {name}"
        )

    signal, noise = test.kinds(0)
    own = judged(where(records, signal=signal, noise=noise))
    parts = [
        f"{ESTIMATOR_NAMES[estimator]}: {listed([start(estimator, loss) for loss in MAIN_LOSSES])}."
        for estimator in SOLVERS
        if where(own, estimator=estimator)
    ]
    if not parts:
        return ""
    low, high = (end(record["amplitude"] for record in records) for end in (min, max))
    tried = f"amplitudes from {low:.3g} to {high:.3g}" if low < high else f"amplitude {low:.3g}"
    return (
        f"A bound says something once it is below the error of answering zero. For {signal} "
        f"signals and {noise} noise, it is so from these amplitudes on. {' '.join(parts)} "
        f"The trials had {tried}."
    )


def _verdict(test: OracleTest, checks: Sequence[Check], records: Sequence[Record]) -> str:
    count, violations = sum(c.trials for c in checks), sum(c.violations for c in checks)
    gaps = list(_gaps(test, records))
    if not count:
        reason = "no fit had a bound, converged and was on the noise's event"
        return " ".join([f"Nothing is claimed: {reason}.", *gaps])
    worst = max(check.worst_ratio or 0 for check in checks)
    outcome = f"held in all {count:,} checks"
    if violations:
        outcome = f"were violated in {violations:,} of {count:,} checks"
    summary = (
        f"{_SUBJECTS[test.bounds]} {outcome}; the worst error was {worst:.3g} times its bound."
    )
    if worst > 1 and not violations:
        gaps.insert(0, "The solver's precision at this amplitude accounts for that excess.")
    return " ".join([summary, *gaps])


def _gaps(test: OracleTest, records: Sequence[Record]) -> Iterable[str]:
    """Why some fits have no bound."""
    uncertified = {r["trial"] for r in records if not test.udp and r["theta"] is None}
    if uncertified:
        trials = len({record["trial"] for record in records})
        yield (
            f"No certificate was found for {len(uncertified):,} of the {trials:,} signals, as "
            "happens where basis pursuit would fail even without noise."
        )
    for estimator, noise in product(SOLVERS, test.levels):
        own = where(records, estimator=estimator, noise=noise, on_event=None)
        if any(record["trial"] not in uncertified for record in own):
            least = test.levels[noise]
            if estimator == "lasso" and test.udp:
                least /= float(1 - 2 * test.udp.kappa)
            name, limit = ESTIMATOR_NAMES[estimator], rounded(least, ROUND_CEILING, 4)
            yield f"With {noise} noise, the {name} has no bound for λ below {limit}."
