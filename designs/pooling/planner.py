"""Choose the pooling design with the fewest expected tests, and then measure it afresh."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

import expanders
from designs.pooling import settings
from designs.pooling.batch import Batch, checked_batch, distinct_pools
from designs.pooling.calls import Calls, call_batch, rough_outcome
from designs.pooling.candidates import PlanRequest, candidates, pool_sizes
from designs.pooling.plans import PoolPlan, best_two_stage, pool_members
from designs.pooling.shifts import telling_order
from designs.pooling.trials import draw_loads, read_pools, stratified_counts
from designs.simulation import intervals
from designs.simulation.intervals import Estimate
from designs.simulation.runner import Progress, Runner
from designs.simulation.seeds import stream
from expanders._support.arguments import choice, integer
from expanders.constructions.blueprint import ceil_div
from expanders.graph import Floats, Graph, Ints

# In each heat of the search: the batches, as a share of `trials`, and the designs that go on.
_HEATS = ((0.05, 8), (0.2, 3), (0.7, 1))
# The final batches are dealt into groups, from whose scatter the interval is taken. Dealing them
# by their number of positives adds to that scatter, so the interval errs on the wide side.
_GROUPS = 10
_MOST_TRIALS = 100_000
# Of the batches that hold a weak sample, 2% may have a wrong call. The heats have no wrong pools,
# so they aim lower.
_RISK_WITH_A_WEAK_SAMPLE = 0.016


class _Group(NamedTuple):
    """Some of the batches of one stage. All designs in a stage meet the same positives."""

    stage: str
    batches: int
    first: int = 0
    step: int = 1
    entrant: int = 0
    """In a heat, the place of the design among those that compete."""


def plan(
    samples: int | Sequence[str],
    prevalence: float,
    readings: str,
    max_pool_size: int = settings.MAX_POOL_SIZE,
    max_pools_per_sample: int = settings.MAX_POOLS_PER_SAMPLE,
    *,
    pool_error: float = settings.POOL_ERROR,
    trials: int = settings.TRIALS,
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    weak: float = settings.WEAK,
) -> PoolPlan:
    """Search for the pooling design with the fewest expected tests, retests included.

    Designs compete on simulated batches, and those are preferred that also keep wrong calls below
    2% in batches with a weak sample. The winner is then measured with `decode` on new batches,
    which played no part in the choice. The same arguments give the same plan.

    Parameters
    ----------
    samples : int or sequence of str
        How many samples a batch has, at most 10,000, or their distinct names.
    prevalence : float
        The expected share of positive samples, such as 0.01.
    readings : {"yes-no", "ct"}
        What a pool's test gives. Ct values are simulated with a scatter of one cycle.
    max_pool_size : int, default 48
        The most samples in a pool: the dilution that the assay can bear.
    max_pools_per_sample : int, default 8
        The most pools that one sample may go into, at most 20.
    pool_error : float, default 0.01
        The chance that any one pool reads wrongly, from 0.0001 to 0.1.
    trials : int, default 400
        The batches that measure the winner, from 20 up, rounded up to a multiple of 10. The search
        grows in proportion.
    seed : int, default 0
        Of the simulated batches.
    jobs : int, optional
        The local processes, by default one a core.
    cluster : str, optional
        The address of a Dask scheduler to use in their place.
    progress : callable, optional
        Called with the tasks done and their total, in each stage.
    weak : float, default 0.1
        The share of positives so weak that each of their pools misses them one time in four. Give 0
        only for an assay that is known to lose nothing.

    Returns
    -------
    PoolPlan
        If no design beats it, the plan is single testing, and `pays` is false.

    Raises
    ------
    ValueError
        If an argument is out of range, or a name is blank or repeated.

    Examples
    --------
    >>> plan = designs.pooling.plan(40, 0.01, "yes-no", trials=20, jobs=1)
    >>> plan.n <= plan.expected_tests < 20
    True
    >>> plan.build().column_labels[:2]
    ('sample 1', 'sample 2')
    """
    names, stated = _names(samples), settings.checked_assumptions(prevalence, pool_error, weak)
    request = PlanRequest(
        len(names),
        settings.checked_prevalence(prevalence),
        choice("readings", readings, settings.READINGS),
        integer("the largest pool size", max_pool_size),
        integer("the most pools a sample", max_pools_per_sample, 1, settings.MOST_POOLS_PER_SAMPLE),
        stated.pool_error,
        stated.weak,
    )
    trials, seed = integer("trials", trials, 2 * _GROUPS, _MOST_TRIALS), integer("seed", seed, 0)
    runner = Runner(jobs, cluster, progress)
    single = _single_testing(request, names)
    graph = _best_graph(request, trials, seed, runner)
    if graph is None:
        return single

    order = tuple(telling_order(pool_members(graph)).tolist())
    members, trials = pool_members(graph, order), _GROUPS * ceil_div(trials, _GROUPS)
    results = runner.run(partial(_outcomes, request, seed, members), _dealt(trials))
    retests, retests_with_errors, wrong = np.moveaxis(np.array(results), -1, 0)
    retests_without_weak = retests
    if request.weak:
        # This figure is only for comparison, so a quarter of the batches will do.
        task = partial(_retests, replace(request, weak=0.0), seed, members)
        retests_without_weak = np.array(runner.run(task, _dealt(trials // 4)))

    def tests(retests: Ints) -> Estimate:
        return intervals.mean(graph.n + retests.mean(axis=1), least=graph.n)

    pooled = replace(
        single,
        n=graph.n,
        pool_size=int(pool_sizes(graph).max()),
        pools_per_sample=graph.degree,
        tests=tests(retests),
        settled=intervals.rate(int((retests == 0).sum()), trials),
        tests_with_errors=tests(retests_with_errors),
        wrong_calls=intervals.rate(int(wrong.sum()), trials),
        trials=trials,
        overlap=expanders.overlap(graph).upper,
        recipe=graph.recipe,
        tests_without_weak=tests(retests_without_weak),
        pool_order=order,
    )
    return pooled if pooled.expected_tests < request.samples else single


def _names(samples: int | Sequence[str]) -> tuple[str, ...]:
    if isinstance(samples, str) or not np.iterable(samples):
        count = integer("samples", samples, 1, settings.MOST_SAMPLES)
        return tuple(f"sample {number}" for number in range(1, count + 1))
    names = tuple(samples)
    integer("the number of samples", len(names), 1, settings.MOST_SAMPLES)
    if not all(isinstance(name, str) and name.strip() for name in names):
        raise ValueError("every sample's name must be text, and not blank")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"every sample needs a name of its own, got {name!r} {count} times")
    return tuple(map(str, names))


def _single_testing(request: PlanRequest, names: tuple[str, ...]) -> PoolPlan:
    samples = request.samples
    tests = Estimate(*[float(samples)] * 3)
    return PoolPlan(
        samples,
        request.prevalence,
        request.readings,
        request.pool_error,
        n=samples,
        pool_size=1,
        pools_per_sample=1,
        tests=tests,
        settled=Estimate(1.0, 1.0, 1.0),
        tests_with_errors=tests,
        wrong_calls=Estimate(0.0, 0.0, 0.0),
        trials=0,
        overlap=0,
        two_stage=best_two_stage(
            samples, request.prevalence, request.max_pool_size, request.pool_error, request.weak
        ),
        recipe=None,
        names=names,
        weak=request.weak,
        tests_without_weak=tests,
        pool_order=tuple(range(samples)),
    )


def _best_graph(request: PlanRequest, trials: int, seed: int, runner: Runner) -> Graph | None:
    """Ever fewer designs meet ever more batches. None means that single testing is cheaper."""
    entrants = [(graph, pool_members(graph)) for graph in candidates(request)]
    for heat, (share, survivors) in enumerate(_HEATS):
        batches = max(4, int(share * trials))
        groups = [_Group(f"heat {heat}", batches, entrant=k) for k in range(len(entrants))]
        task = partial(_rough_cost, request, seed, [members for _, members in entrants])
        tests, penalties = np.reshape(runner.run(task, groups), (-1, 2)).T
        ranked = np.argsort(tests * penalties, kind="stable")
        entrants = [entrants[k] for k in ranked if tests[k] < request.samples][:survivors]
    return entrants[0][0] if entrants else None


def _dealt(batches: int) -> list[_Group]:
    batches = _GROUPS * ceil_div(batches, _GROUPS)
    return [_Group("measurement", batches, first, _GROUPS) for first in range(_GROUPS)]


def _batches(
    request: PlanRequest, seed: int, members: sparse.csc_array, group: _Group, error: float = 0
) -> Iterator[tuple[Floats, Batch]]:
    """Each batch's true loads, and what its pools read if each is wrong with the chance `error`."""
    pools, labels = distinct_pools(members), ("pool plan", seed, group.stage)
    counts = stratified_counts(stream(*labels), group.batches, request.samples, request.prevalence)
    for number in range(group.first, group.batches, group.step):
        loads = draw_loads(stream(*labels, number), request.samples, counts[number])
        rng = stream(*labels, number, "pools")
        y = read_pools(rng, members, loads, request.readings, error, weak=request.weak)
        yield loads, checked_batch(pools, y, request.readings)


def _rough_cost(
    request: PlanRequest, seed: int, entrants: list[sparse.csc_array], group: _Group
) -> tuple[float, float]:
    """The mean tests, and a factor that counts against a design which is hard on weak samples."""
    members = entrants[group.entrant]
    batches = _batches(request, seed, members, group)
    retests, risk = np.mean([rough_outcome(batch, request.assumptions) for _, batch in batches], 0)
    # Nearly all of the risk is that of weak samples, so one more of them adds its share of it.
    weak_samples = max(request.weak, settings.WEAK) * request.prevalence * request.samples
    excess = risk * (1 + 1 / weak_samples) / _RISK_WITH_A_WEAK_SAMPLE - 1 if request.weak else 0
    # A fifth less risk cost about a twentieth more tests, so this slope is steep enough. The limits
    # may rule out every such design, so the factor stays bounded.
    return float(members.shape[0] + retests), float(1 + np.clip(excess, 0, 1) / 2)


def _retests(
    request: PlanRequest, seed: int, members: sparse.csc_array, group: _Group
) -> list[int]:
    return [
        _call(request, batch).retest.size for _, batch in _batches(request, seed, members, group)
    ]


def _outcomes(
    request: PlanRequest, seed: int, members: sparse.csc_array, group: _Group
) -> list[tuple[int, int, bool]]:
    """Each batch's retests without and with wrong pools, and whether a call was then wrong."""
    outcomes = []
    sound, faulty = (
        _batches(request, seed, members, group, error) for error in (0, request.pool_error)
    )
    for (loads, batch), (_, with_errors) in zip(sound, faulty, strict=True):
        calls = _call(request, batch)
        same = np.array_equal(batch.values, with_errors.values)
        after_errors = calls if same else _call(request, with_errors)
        wrong = loads[after_errors.negative].any() or not loads[after_errors.positive].all()
        outcomes.append((calls.retest.size, after_errors.retest.size, bool(wrong)))
    return outcomes


def _call(request: PlanRequest, batch: Batch) -> Calls:
    return call_batch(batch, request.assumptions, advise=False)
