"""Simulated batches, for the planner and for measuring the calls."""

import numpy as np
from scipy import sparse, special

from designs.pooling.settings import WEAK_MISS
from expanders.graph import Floats, Ints

_WEAKEST_CT = 37
_DECADES = 5


def stratified_counts(
    rng: np.random.Generator, batches: int, samples: int, prevalence: float
) -> Ints:
    """Binomial numbers of positives, one from each of `batches` equally likely slices.

    Most retests come from the few batches with many positives. Slices give those their due share,
    so a mean has no bias and far less scatter than from independent draws.
    """
    quantiles = (np.arange(batches) + rng.random(batches)) / batches
    return np.searchsorted(special.bdtr(np.arange(samples), samples, prevalence), quantiles)


def draw_loads(rng: np.random.Generator, samples: int, positives: int) -> Floats:
    """Each sample's load: 0, or for a random few from 1 up, evenly over five decades."""
    loads = np.zeros(samples)
    loads[rng.choice(samples, positives, replace=False)] = 10 ** rng.uniform(0, _DECADES, positives)
    return loads


def read_pools(
    rng: np.random.Generator,
    members: sparse.csc_array,
    loads: Floats,
    readings: str,
    pool_error: float,
    scatter: float = 1.0,
    weak: float = 0.0,
) -> Floats:
    """What the pools read, if the share `weak` of the range of loads is too low to be sure of.

    A wrong pool reads negative if it has a load, and otherwise as if it had a random one.
    """
    is_weak = (loads > 0) & (loads < 10 ** (_DECADES * weak))
    totals = members @ (loads * ~is_weak)
    for sample in np.flatnonzero(is_weak):
        pools = members.indices[members.indptr[sample] : members.indptr[sample + 1]]
        totals[pools] += loads[sample] * (rng.random(pools.size) >= WEAK_MISS)
    wrong = rng.random(totals.size) < pool_error
    totals = np.where(wrong, (totals == 0) * 10 ** rng.uniform(0, _DECADES, totals.size), totals)
    if readings == "yes-no":
        return np.asarray(totals > 0, float)
    with np.errstate(divide="ignore"):
        return np.asarray(_WEAKEST_CT - np.log2(totals) + rng.normal(0, scatter, totals.size))
