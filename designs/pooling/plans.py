"""A chosen pooling design with its measured cost, and the two plain schemes to set it against."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

import expanders
from designs.design import Design, from_graph, from_matrix
from designs.pooling.settings import WEAK_MISS
from designs.simulation.intervals import Estimate
from expanders.constructions.blueprint import ceil_div
from expanders.graph import Graph, Recipe


@dataclass(frozen=True)
class TwoStage:
    """Dorfman's scheme: one pool a sample, then a single test for all samples of positive pools."""

    pools: int
    pool_size: int
    expected_tests: float
    """Exact, if no pool reads wrongly or misses a weak sample."""
    settled: float
    """The chance that no sample is positive, so that one round is enough."""
    wrong_calls: float
    """The chance that a positive is missed, because its pool reads wrongly or it is weak."""


def best_two_stage(
    samples: int, prevalence: float, max_pool_size: int, error: float, weak: float = 0.0
) -> TwoStage:
    pools = np.arange(ceil_div(samples, max_pool_size), samples + 1)
    small, larger_pools = np.divmod(samples, pools)
    sizes, counts = np.stack([small, small + 1]), np.stack([pools - larger_pools, larger_pools])
    # A pool of one sample is a single test, which needs no second round and is taken as right.
    pooled = sizes > 1
    positive = (1 - (1 - prevalence) ** sizes) * pooled
    tests = pools + (counts * sizes * positive).sum(axis=0)
    best = int(tests.argmin())
    # The pool holds positives and misses them all. If it shows one, the retests find the others.
    lost = ((1 - prevalence * (1 - weak * WEAK_MISS)) ** sizes - (1 - prevalence) ** sizes) * pooled
    missed = lost + error * (positive - lost)
    return TwoStage(
        pools=int(pools[best]),
        pool_size=ceil_div(samples, int(pools[best])),
        expected_tests=float(tests[best]),
        settled=float(((1 - positive) ** counts)[:, best].prod()),
        wrong_calls=float(1 - ((1 - missed) ** counts)[:, best].prod()),
    )


def pool_members(graph: Graph, pool_order: Sequence[int] | None = None) -> sparse.csc_array:
    """Neighbours in a list are often positive together, and a shuffle makes them like others."""
    members = from_graph(graph, "binary").shuffled(0).tocsc()
    return members if pool_order is None else sparse.csc_array(members.tocsr()[list(pool_order)])


@dataclass(frozen=True)
class PoolPlan:
    """The design that `plan` chose. Its measured figures come from batches that were drawn afresh.

    Attributes
    ----------
    samples, prevalence, readings, pool_error, weak
        What was asked for.
    n : int
        The pools. It equals `samples` if pooling does not pay.
    pool_size : int
        The samples in the largest pool.
    pools_per_sample : int
        How many pools each sample goes into.
    tests : Estimate
        The measured mean of pools plus retests while no pool is wrong: `value`, with its
        95% interval `low` to `high`. Pools do miss weak samples.
    settled : Estimate
        The measured share of those batches that need no retest.
    tests_with_errors, wrong_calls : Estimate
        With pools wrong at the rate `pool_error`: the measured mean of the tests, and the share of
        batches with a wrong definite call.
    tests_without_weak : Estimate
        As `tests`, for the same pools, if no sample is weak and `decode` is told so. It rests
        on a quarter of the batches.
    trials : int
        The simulated batches behind each of those, or 0 if pooling does not pay.
    overlap : int
        The most pools that two samples share, over all pairs.
    two_stage : TwoStage
        The cheapest two-stage pooling within the limit on pool size: `pools`, `pool_size`,
        `expected_tests`, `settled` and `wrong_calls`.
    recipe : dict or None
        The graph, before its columns are shuffled. None stands for single testing.
    pool_order : tuple of int
        The graph's row for each pool, in an order that shows readings which are one well off.
    names : tuple of str
        The samples' names.

    Examples
    --------
    >>> plan = designs.pooling.plan(["ann", "bo"], 0.4, "yes-no", trials=20)
    >>> plan.pays, plan.expected_tests, plan.build().column_labels
    (False, 2.0, ('ann', 'bo'))
    """

    samples: int
    prevalence: float
    readings: str
    pool_error: float
    n: int
    pool_size: int
    pools_per_sample: int
    tests: Estimate
    settled: Estimate
    tests_with_errors: Estimate
    wrong_calls: Estimate
    trials: int
    overlap: int
    two_stage: TwoStage
    recipe: Recipe | None
    names: tuple[str, ...]
    weak: float
    tests_without_weak: Estimate
    pool_order: tuple[int, ...]

    @property
    def expected_tests(self) -> float:
        """The measured mean of pools plus retests, while no pool is wrong."""
        return self.tests.value

    @property
    def pays(self) -> bool:
        """Whether pooling needs fewer tests than single testing, which is otherwise the plan."""
        return self.recipe is not None

    @property
    def unique_up_to(self) -> int:
        """With at most so many positives and true readings, no other set gives the same ones.

        Any other sample shares at most `overlap` pools with each positive. So one of its pools is
        negative while positives × overlap < pools_per_sample, and each positive has a pool that no
        other positive is in.
        """
        if not self.overlap:
            return self.samples
        return min(self.samples, (self.pools_per_sample - 1) // self.overlap)

    def build(self) -> Design:
        """The 0/1 design, with rows named "pool 1", "pool 2", … and a column for each sample."""
        design = from_matrix(
            pool_members(expanders.from_recipe(self.recipe), self.pool_order)
            if self.recipe
            else sparse.eye_array(self.samples)
        )
        pools = [f"pool {number}" for number in range(1, self.n + 1)]
        return design.annotated(row_labels=pools, column_labels=self.names)
