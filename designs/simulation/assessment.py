"""How often `recover` is right and reliable on a design, for a stated signal and noise."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from designs.design import Design, DesignLike, as_design
from designs.guarantees.noise import DEFAULT_ETA
from designs.simulation import intervals
from designs.simulation.decoding_trials import FAILURES, SUCCESS, run_trials
from designs.simulation.fingerprint import fingerprint
from designs.simulation.folder import SUMMARY, Folder
from designs.simulation.noises import NoiseKind
from designs.simulation.portable import portable
from designs.simulation.runner import Progress, Runner
from designs.simulation.scenario import Scenario
from designs.simulation.signals import DEFAULT_SPREAD, SignalKind
from expanders._support.arguments import integer

_MAX_TRIALS = 10**6


@dataclass(frozen=True)
class Tally:
    """The outcomes of some trials, with the exact 95% interval of their success rate."""

    successes: int
    trials: int
    lower: float
    upper: float
    failures: dict[str, int] = field(hash=False)

    @property
    def rate(self) -> float:
        return self.successes / self.trials


@dataclass(frozen=True)
class Assessment(Tally):
    """A measured success rate, as `assess` returns it.

    Attributes
    ----------
    successes, trials : int
        The trials in which `recover` was right and reliable, and all trials.
    rate : float
        Their ratio.
    lower, upper : float
        Clopper and Pearson's 95% confidence interval for the success rate.
    failures : dict of str to int
        How many answers were ``right_but_doubted`` or ``wrong_and_doubted``, and how many reliable
        ones lacked an entry ``below_limit`` of detection, had a ``missed_entry`` above that limit,
        or had a ``false_entry``.
    by_signal : dict
        For each kind of signal that was drawn, an object with the attributes above.
    conditions, decoder : str
        The signals and the noise, and what decoded them, in words.
    statement : str
        The result in one sentence.

    Examples
    --------
    >>> X = designs.from_graph(expanders.reed_solomon(7, 3), "binary")
    >>> measured = designs.assess(X, s=2, sigma=0, trials=6)
    >>> {name: tally.successes for name, tally in measured.by_signal.items()}
    {'uniform': 2, 'runs': 2, 'strided': 2}
    """

    by_signal: dict[str, Tally] = field(hash=False)
    conditions: str
    decoder: str

    @classmethod
    def of(
        cls, outcomes: Sequence[str], scenario: Scenario, risk: float = intervals.RISK
    ) -> "Assessment":
        """Count the outcomes of trials 0, 1, 2 and so on. A smaller `risk` widens the intervals."""
        kinds = list(scenario.signals)
        by_signal = {
            kind: _tally(outcomes[turn :: len(kinds)], risk)
            for turn, kind in enumerate(kinds[: len(outcomes)])
        }
        return cls(
            **vars(_tally(outcomes, risk)),
            by_signal=by_signal,
            conditions=scenario.description,
            decoder=scenario.decoder,
        )

    @property
    def statement(self) -> str:
        interval = intervals.percent_range(self.lower, self.upper)
        return (
            f"Measured, not proved: {self.decoder} was right and reliable in {self.successes:,} of "
            f"{self.trials:,} trials (95% interval {interval}), for {self.conditions}."
        )


def assess(
    X: DesignLike,
    s: int,
    sigma: float,
    amplitude: float = 1,
    nonnegative: bool = False,
    signal: SignalKind | None = None,
    noise: NoiseKind = "gaussian",
    trials: int = 200,
    seed: int = 0,
    *,
    eta: float = DEFAULT_ETA,
    folder: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    spread: float = DEFAULT_SPREAD,
) -> Assessment:
    """Measure how often `recover` is right and reliable on a design.

    Each trial draws a signal and its noisy readings, and gives `recover` the readings, `s`, `sigma`
    and `nonnegative`. An answer is right if it lists exactly the signal's non-zeros. A signal with
    more than s non-zeros, such as a compressible one, is decoded without `s`; the answer must then
    list its s largest entries and none of its zeros.

    Parameters
    ----------
    X : Design, Graph, array, sparse matrix or LinearOperator
        The design, scaled as it will be used. A bare graph is normalised ``l1``.
    s : int
        The non-zeros of each signal.
    sigma : float
        The standard deviation of each reading's Gaussian noise, in the readings' unit. It may be 0.
    amplitude : float, default 1
        The size of the smallest entries, in the signal's unit.
    nonnegative : bool, default False
        Whether all entries are positive. Otherwise their signs are random.
    signal : str or callable, optional
        ``"uniform"``, ``"runs"``, ``"strided"``, ``"compressible"``, or a function
        ``(rng, p, s) -> (support, values)``. By default trials take turns between the first three.
    noise : str or callable, default "gaussian"
        ``"gaussian"``, ``"poisson"``, ``"outliers"``, or a function
        ``(rng, clean_readings) -> readings``.
    trials : int, default 200
        At most 10^6. The interval is valid only if this is chosen before any result is seen.
    seed : int, default 0
        Decides every signal and all noise.
    eta : float, default 0.01
        The `eta` of `recover`: the chance of a false entry that it accepts.
    folder : path, optional
        Keeps each result as it comes, so that the same call resumes after an interruption.
    jobs : int, optional
        Local processes: by default one a core, or none beside this one for a short run.
    cluster : str, optional
        The address of a Dask scheduler. Neither it nor `jobs` changes the result.
    progress : callable, optional
        Called as ``progress(done, total)``.
    spread : float, default 2
        Sizes run from `amplitude` to this many times that: evenly up to a spread of 2, and evenly
        in their logarithm beyond it. With 1, all entries have one size.

    Returns
    -------
    Assessment

    Raises
    ------
    ValueError
        If an argument is out of range, or if `folder` holds another experiment.

    Notes
    -----
    Where trials take turns between kinds of signal, the rate is the mean over the trials. Their
    count of successes then has lighter tails than a binomial count with that mean [2]_, so the
    interval [1]_ still covers it.

    References
    ----------
    .. [1] C. J. Clopper and E. S. Pearson, "The use of confidence or fiducial limits illustrated in
       the case of the binomial", Biometrika 26, 1934.
    .. [2] W. Hoeffding, "On the distribution of the number of successes in independent trials",
       Annals of Mathematical Statistics 27, 1956, Theorem 5.

    Examples
    --------
    >>> X = designs.from_graph(expanders.reed_solomon(7, 3), "binary")
    >>> measured = designs.assess(X, s=2, sigma=0.1, amplitude=5, trials=9)
    >>> measured.successes, round(measured.lower, 2), measured.upper
    (9, 0.66, 1.0)
    """
    design = as_design(X)
    scenario = Scenario(s, sigma, amplitude, nonnegative, signal, noise, eta, spread)
    scenario = scenario.checked(design.shape[1])
    trials, seed = integer("trials", trials, 1, _MAX_TRIALS), integer("seed", seed, 0)
    runner = Runner(jobs, cluster, progress)
    kept = None if folder is None else Folder(folder, _settings(design, scenario, trials, seed), ())
    outcomes = run_trials(portable(design), scenario, seed, range(trials), runner, kept)
    assessment = Assessment.of(outcomes, scenario)
    if kept:
        kept.write_json(SUMMARY, assessment)
    return assessment


def _tally(outcomes: Sequence[str], risk: float) -> Tally:
    counts = Counter(outcomes)
    rate = intervals.rate(counts[SUCCESS], len(outcomes), risk)
    failures = {name: counts[name] for name in FAILURES}
    return Tally(counts[SUCCESS], len(outcomes), rate.low, rate.high, failures)


def _settings(design: Design, scenario: Scenario, trials: int, seed: int) -> dict[str, Any]:
    return {
        "experiment": "assess",
        "design": design.sha256,
        **vars(scenario),
        "signal": list(scenario.signals),
        "noise": scenario.noise_name,
        "trials": trials,
        "seed": seed,
        **{f"the {part}'s code": fingerprint(code) for part, code in scenario.functions.items()},
    }
