"""`compare`: set up a comparison, run its trials and gather the results."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from designs.design import DesignLike, with_exact_entries
from designs.experiments.comparison.answer import answer
from designs.experiments.comparison.entrants import entrants, prove
from designs.experiments.comparison.estimators import EstimatorChoice
from designs.experiments.comparison.lineup import Lineup, column_count, line_up
from designs.experiments.comparison.output import (
    claim_folder,
    deciding_arguments,
    for_csv,
    write_results,
)
from designs.experiments.comparison.page import page
from designs.experiments.comparison.results import Comparison, Entrant
from designs.experiments.comparison.schedule import SweepSchedule
from designs.experiments.comparison.settings import Settings, checked_sparsities
from designs.experiments.comparison.statistics import Statistics, grouped
from designs.experiments.comparison.trials import SweepPoint, Trials, TrialTask
from designs.experiments.comparison.winners import contests
from designs.experiments.report.page import write_page
from designs.simulation.fingerprint import fingerprint
from designs.simulation.folder import Folder, Record
from designs.simulation.noises import NoiseKind
from designs.simulation.runner import Progress, Runner
from designs.simulation.scenario import Scenario
from designs.simulation.signals import SignalKind
from expanders._support.memory import available_memory, require_memory

# The sweep goes on while any design ranks the support first more often than this.
_FAILED = 1 / 3


def compare(
    p: int | None = None,
    s: int | None = None,
    *,
    given: Mapping[str, DesignLike] | None = None,
    out: str | os.PathLike[str] | None = None,
    rows: int | None = None,
    family: str | None = None,
    families: Iterable[str] | None = None,
    baselines: Iterable[str] | None = None,
    estimators: EstimatorChoice | None = None,
    sparsities: Iterable[int] | None = None,
    signal: SignalKind = "uniform",
    noise: NoiseKind = "gaussian",
    sigma: float = 0.1,
    amplitude: float = 1.0,
    nonnegative: bool = False,
    sweep: bool = True,
    budget: float = 1.0,
    trials: int = 20,
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    command: str | None = None,
    lam: float | None = None,
    signed: bool = False,
) -> Comparison:
    """Compare deterministic designs with random ones and with your own, in paired trials.

    Every design gets columns of unit ℓ₂ norm, and in each trial the same signal and noise. Each
    design that is not redrawn is also tried on runs and strides, as built and shuffled. Under
    Gaussian noise, each fit of the Lasso and the Dantzig selector is held against `signal_bounds`.

    Parameters
    ----------
    p : int, optional
        The number of unknowns. `given` sets it too.
    s : int, default the least of `sparsities`
        The non-zeros that the plan and the proofs are for, and at which the sweep starts.
    given : mapping of str to design, optional
        Your own designs by name. They may have any number of rows.
    out : path, optional
        A folder for the report and the results. An interrupted comparison resumes there.
    rows : int, optional
        Each family takes its design of least coherence within this many rows, and then of most
        rows. For ``"guv"``, whose proved overlap says little, that is m = 2 and the largest product
        of degree and rows. The baselines have just as many, as has ``"greedy"``, at the degree of
        the best algebraic design. By default each family takes its ``"oracle"`` plan for s.
    family : str, optional
        The family of the one design called ``"deterministic"``. By default the best is taken.
    families : list of str, optional
        In place of that design, one for each of these families, called by the family's name:
        those of `plan`, and ``"greedy"``. The first is compared with all other designs.
    baselines : list of {"random", "gaussian"}, optional
        By default both, except one of which a draw would take more than 1 GB. They have the shape
        of the first design. Each further degree d gets a random graph called ``"random-d"``.
    estimators : list of str, or mapping, default ["lasso", "dantzig"]
        Any of those, ``"basis-pursuit"`` and ``"recover"``. A mapping may give each name one of
        these, or a function ``(X, y)`` that returns a vector, a `Fit` or a `Recovery`.
    sparsities : list of int, optional
        Run at these values of s and at `sigma`, in place of the sweeps.
    signal : {"uniform", "runs", "strided", "compressible"} or function, default "uniform"
        A function ``(rng, p, s)`` returns the columns and the values of the non-zeros.
    noise : {"gaussian", "poisson", "outliers", "correlated"} or function, default "gaussian"
        A function ``(rng, clean_readings)`` returns the readings. NaN is a missing one, which only
        ``"recover"`` accepts.
    sigma : float, default 0.1
        The standard deviation of the Gaussian noise, in the units of the readings. It is at
        least `amplitude`/10,000, or 0 if no λ depends on it.
    amplitude : float, default 1
        The entries of a named kind of signal have sizes from this to twice this.
    nonnegative : bool, default False
        Whether those entries are all positive. No estimator is told so.
    sweep : bool, default True
        Whether to raise s until every design fails, and to vary σ.
    budget : float, default 1
        A factor on the work allowed for each trial, which is counted from the sizes. The slowest
        points that do not fit are dropped and named in `left_out`. ``math.inf`` drops none. Up
        to 20, it also multiplies the work on each design's constants.
    trials : int, default 20
        The paired trials at each point.
    seed : int, default 0
        Decides the signals, the noise and the baselines.
    jobs : int, optional
        The number of local processes. By default all cores are used.
    cluster : str, optional
        The address of a Dask scheduler, whose workers then run the trials.
    progress : function, optional
        Called with ``(done, total)`` as the trials of each stage finish.
    command : str, optional
        What the report quotes as its origin. By default it is this call.
    lam : float, optional
        The λ of the Lasso and the Dantzig selector, which the sweep of σ scales with σ. By default
        it is σ·Q(0.01/2p), where Q is the normal upper quantile. Another kind of noise puts its
        root mean square in each trial in the place of σ, if that is larger.
    signed : bool, default False
        Whether to add ``"signed"``: a greedy graph with the baselines' shape and `Design.signed`.

    Returns
    -------
    Comparison

    Raises
    ------
    ValueError
        If an argument is invalid, what was asked for by name cannot fit, one of your functions
        fails, or `out` holds another experiment.

    See Also
    --------
    assess : The success rate of one design.
    oracle : The errors of one design against its proved bounds.

    Examples
    --------
    >>> result = designs.compare(
    ...     p=60, rows=30, families=["greedy"], baselines=["random"],
    ...     estimators=["lasso"], sparsities=[1, 2], trials=3, jobs=1,
    ... )
    >>> [(design.name, design.n) for design in result.designs]
    [('greedy', 30), ('random', 30)]
    >>> len(result.records())
    12
    """
    own = {name: with_exact_entries(design) for name, design in (given or {}).items()}
    p = column_count(p, own)
    sizes = None if sparsities is None else checked_sparsities(sparsities, p)
    if s is None:
        if sizes is None:
            raise ValueError("give s, the number of non-zeros, or sparsities")
        s = sizes[0]
    scenario = Scenario(s, sigma, amplitude, nonnegative, signal or "uniform", noise)
    settings = Settings.checked(p, scenario, estimators, sizes, sweep, trials, seed, budget, lam)
    runner = Runner(jobs, cluster, progress)
    s = settings.scenario.s
    lineup = line_up(p, s, rows, family, families, baselines, own, settings.seed, bool(signed))
    schedule, runner = SweepSchedule(settings, lineup), _within_memory(runner, lineup)
    functions = {label: fingerprint(function) for label, function in settings.functions.items()}
    arguments = deciding_arguments(
        settings, lineup, rows, family, families is not None, baselines is not None
    )
    folder = None if out is None else claim_folder(out, arguments, lineup, list(own), functions)

    calls = [(design, s, settings.budget) for design in lineup.designs.values()]
    with runner.in_background(prove, calls) as proofs:
        records = _run_trials(settings, lineup, schedule, functions, runner, folder)
    entered = entrants(settings, lineup, proofs, runner, folder)
    left_out = (*lineup.left_out, *schedule.left_out())
    result = _result(settings, lineup, entered, records, functions, left_out)
    if folder:
        words = [f"{key}={value!r}" for key, value in arguments.items() if value is not None]
        words += [f"given={own!r}"] * bool(own)
        command = command or f"designs.compare({', '.join(words)})"
        write_results(folder, result, [record for record in records if "signal" in record])
        write_page(folder, page(result, lineup.designs), command, runner.processes)
    return result


def _within_memory(runner: Runner, lineup: Lineup) -> Runner:
    """Each local worker holds a draw of a baseline, and the next. Fewer workers hold less."""
    each = 2 * lineup.baseline_bytes
    if runner.jobs is None and runner.processes > 1 and each:
        fitting = max(1, available_memory() // 2 // each)
        runner = Runner(fitting, None, runner.progress) if fitting < runner.processes else runner
    require_memory(
        each * runner.processes,
        f"the baselines in each of {runner.processes} workers",
        "lower jobs, or leave the Gaussian baseline out",
    )
    return runner


def _run_trials(
    settings: Settings,
    lineup: Lineup,
    schedule: SweepSchedule,
    functions: Mapping[str, str],
    runner: Runner,
    folder: Folder | None,
) -> list[Record]:
    """The records of all trials, by design, estimator, s and trial."""
    sources = {name: lineup.portable(name) for name in lineup.designs}
    work, digests = Trials(settings, sources, schedule.draws), tuple(functions.values())

    def run(points: Sequence[SweepPoint]) -> list[Record]:
        # The designs take turns, so that the pace is even.
        order = product(range(settings.trials), lineup.designs)
        tasks = [TrialTask(name, number, tuple(points), digests) for number, name in order]
        return [record for found in runner.run(work, tasks, folder) for record in found]

    records = run(schedule.points)
    while settings.sweep and _best_rate(records, schedule.last_s, settings) > _FAILED:
        if not (added := schedule.extend()):
            break
        records += run(added)
    designs, estimators = list(lineup.designs), list(settings.estimators)
    return sorted(
        records,
        key=lambda r: (
            designs.index(r["design"]),
            estimators.index(r["estimator"]),
            r.get("signal", ""),
            r["s"],
            r.get("shuffled", 0),
            r["trial"],
        ),
    )


def _best_rate(records: list[Record], s: int, settings: Settings) -> float:
    point = s, settings.scenario.sigma
    groups = grouped(r for r in records if (r["s"], r["sigma"]) == point and "signal" not in r)
    rates = (np.mean([record["ranked_support"] for record in own]) for own in groups.values())
    return float(max(rates, default=0))


def _result(
    settings: Settings,
    lineup: Lineup,
    designs: tuple[Entrant, ...],
    records: list[Record],
    functions: dict[str, str],
    left_out: tuple[str, ...],
) -> Comparison:
    scenario, [signal] = settings.scenario, settings.scenario.signals
    swept = [record for record in records if "signal" not in record]
    names = [design.name for design in designs]
    statistics = Statistics(swept, names, scenario.sigma, scenario.amplitude)
    titles = {name: estimator.title for name, estimator in settings.estimators.items()}
    result = Comparison(
        p=settings.p,
        s=scenario.s,
        sigma=scenario.sigma,
        lam=settings.lam_at(scenario.sigma),
        lam_given=settings.lam is not None,
        trials=settings.trials,
        seed=settings.seed,
        designs=designs,
        cells=statistics.cells(),
        contrasts=statistics.contrasts(),
        overall=statistics.overall([(names[0], rival) for rival in names[1:]]),
        against_baselines=statistics.overall(
            [(name, rival) for name in names[1:] for rival in lineup.rivals.get(name, ())]
        ),
        rows=for_csv(swept),
        estimators=titles,
        signal=signal,
        noise=scenario.noise_name,
        amplitude=scenario.amplitude,
        nonnegative=scenario.nonnegative,
        functions=functions,
        winners=tuple(contests(designs, statistics, titles)),
        order_effects=statistics.order_effects(r for r in records if "signal" in r),
        left_out=left_out,
    )
    return replace(result, answer=tuple(answer(result)))
