"""The designs that are worth simulating for a request."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

import expanders
from designs.planning.proved import FAMILIES
from designs.pooling.settings import RISK, WEAK_MISS, Assumptions
from designs.pooling.shifts import pools_to_show_a_shift
from designs.pooling.trials import stratified_counts
from designs.simulation.seeds import stream
from expanders.constructions.blueprint import Blueprint, Demand, ceil_div
from expanders.graph import Floats, Graph, Ints, Recipe

_DEGREES_TRIED = 4
_AROUND_THE_GUESS = 1.08 ** np.arange(-2, 5)
_MOST_OVERLAP = 3
# Ct values clear most samples that strong pools hide, unless they could be weaker still.
_HIDDEN_SHARE = {"yes-no": 1.0, "ct": 0.3}


@dataclass(frozen=True)
class PlanRequest:
    samples: int
    prevalence: float
    readings: str
    max_pool_size: int
    max_pools_per_sample: int
    pool_error: float
    weak: float

    @property
    def assumptions(self) -> Assumptions:
        return Assumptions(self.prevalence, self.pool_error, self.weak)


def candidates(request: PlanRequest) -> list[Graph]:
    """Graphs within the limits, with fewer pools than samples, around a formula's best guesses."""
    guesses = []
    for degree, fewest in _fewest_pools(request).items():
        pools = np.unique(np.geomspace(fewest, request.samples - 1, 60).round().astype(int))
        tests = pools + _guessed_retests(request, pools, degree)
        guesses.append((tests.min(), degree, fewest, int(pools[tests.argmin()])))
    graphs: dict[str, Graph] = {}
    for _, degree, fewest, guess in sorted(guesses)[:_DEGREES_TRIED]:
        sizes = (guess * _AROUND_THE_GUESS).round().astype(int)
        sizes = np.unique(sizes.clip(fewest, request.samples - 1)).tolist()
        found = [_greedy(request, n, degree) for n in sizes]
        found += map(expanders.from_recipe, _algebraic(request, degree, sizes[0], sizes[-1]))
        graphs |= {str(graph.recipe): graph for graph in found if graph}
    return list(graphs.values())


def pool_sizes(graph: Graph) -> Ints:
    return np.bincount(graph.neighbors(np.arange(graph.p)).ravel(), minlength=graph.n)


def _fewest_pools(request: PlanRequest) -> dict[int, int]:
    """By degree. A design must be able to show a shift, unless none within the limits can."""
    samples = request.samples
    fitting = {
        degree: max(degree, ceil_div(samples * degree, request.max_pool_size))
        for degree in range(1, request.max_pools_per_sample + 1)
    }
    telling = {d: max(pools, pools_to_show_a_shift(samples, d)) for d, pools in fitting.items()}
    chosen = telling if min(telling.values()) < samples else fitting
    return {degree: pools for degree, pools in chosen.items() if pools < samples}


def _greedy(request: PlanRequest, least_pools: int, degree: int) -> Graph | None:
    """Its pools differ a little in size, so the limit on that may call for a few more of them."""
    for pools in range(least_pools, request.samples):
        graph = expanders.greedy(pools, request.samples, degree)
        if pool_sizes(graph).max() <= request.max_pool_size:
            return graph
    return None


def _algebraic(
    request: PlanRequest, degree: int, least_pools: int, most_pools: int
) -> list[Recipe]:
    """Codes and packings exist for few sizes, where they may overlap less than `greedy`."""
    by_pools: dict[int, Recipe] = {}
    for overlap in range(1, min(degree, _MOST_OVERLAP + 1)):
        demand = Demand(request.samples, degree, overlap, most_pools, degree, request.max_pool_size)
        while found := _smallest(demand):
            if found.n >= least_pools:
                by_pools.setdefault(found.n, found.recipe)
            # Asking for smaller pools leads to the next larger design.
            demand = replace(demand, max_row_weight=found.max_row_weight - 1)
    return list(by_pools.values())


def _smallest(demand: Demand) -> Blueprint | None:
    found = (smallest(demand) for smallest in FAMILIES.values() if demand.max_row_weight)
    fitting = (each for each in found if each and demand.admits(each))
    return min(fitting, key=lambda each: each.n, default=None)


def _guessed_retests(request: PlanRequest, pools: Ints, degree: int) -> Floats:
    """The mean retests for each number of pools, as if pools were independent.

    A sample in m negative pools is positive with odds of about prevalence·miss^m, where a miss
    is likelier for a weak sample. The safest samples are cleared until the risk is spent.
    """
    counts = stratified_counts(stream("guess"), 200, request.samples, request.prevalence)[:, None]
    negative = (1 - degree / pools) ** counts * (1 - request.pool_error)
    retests, risk_left = np.zeros(negative.shape), np.full(negative.shape, RISK)
    for m in range(degree, -1, -1):
        share = special.comb(degree, m) * negative**m * (1 - negative) ** (degree - m)
        samples = (request.samples - counts) * share
        sure = (1 - request.weak) * request.pool_error**m * _HIDDEN_SHARE[request.readings]
        risk = request.prevalence * (sure + request.weak * WEAK_MISS**m)
        cleared = np.minimum(samples, risk_left / risk)
        retests += samples - cleared
        risk_left -= cleared * risk
    # Among many samples that no pool clears, the positives cannot be told from the rest.
    return np.asarray((retests + np.minimum(counts, samples / 2)).mean(axis=0))
