from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from designs import pooling
from designs.pooling.candidates import PlanRequest, candidates, pool_sizes
from designs.pooling.plans import best_two_stage
from designs.pooling.trials import stratified_counts

REQUEST = {"samples": 60, "prevalence": 0.02, "readings": "yes-no", "max_pool_size": 12, "jobs": 1}


@pytest.fixture(scope="module")
def plan():
    return pooling.plan(**REQUEST, max_pools_per_sample=3, trials=30)


def test_the_design_is_what_the_plan_says(plan):
    X = plan.build().toarray()
    assert X.shape == (plan.n, 60)
    assert set(X.ravel()) == {0, 1}
    assert X.sum(axis=1).max() == plan.pool_size <= 12
    assert set(X.sum(axis=0)) == {plan.pools_per_sample} <= {1, 2, 3}
    assert np.triu(X.T @ X, 1).max() == plan.overlap
    assert plan.pays


def test_answers_are_unique_as_far_as_is_claimed(plan):
    X = plan.build().toarray() > 0
    assert plan.unique_up_to >= 1
    for chosen in map(list, combinations(range(60), plan.unique_up_to)):
        pools = X[:, chosen].any(axis=1)
        assert np.flatnonzero(~X[~pools].any(axis=0)).tolist() == chosen
        assert (X[X[:, chosen].sum(axis=1) == 1][:, chosen]).any(axis=0).all()


def test_expected_tests_agree_with_an_independent_simulation(plan):
    X, rng = plan.build().toarray(), np.random.default_rng(0)
    positives = rng.random((40, 60)) < 0.02
    misses = (rng.random((40, 1, 60)) < 0.1) & (rng.random((40, plan.n, 60)) < 0.25)
    readings = (X * positives[:, None] * ~misses).any(axis=2)
    retests = [pooling.decode(X, y, "yes-no", 0.02).retest.size for y in readings]
    spread = 2.5 * stats.sem(retests)
    assert plan.tests.low - spread <= plan.n + np.mean(retests) <= plan.tests.high + spread
    assert plan.n <= plan.tests.low <= plan.expected_tests <= plan.tests.high < plan.n + 12
    assert plan.settled.low <= np.mean(np.equal(retests, 0)) <= plan.settled.high


@pytest.mark.parametrize(
    ("samples", "size", "degree"), [(200, 30, 8), (30, 48, 1), (97, 10, 3), (7, 7, 8)]
)
def test_every_candidate_keeps_the_limits(samples, size, degree):
    graphs = candidates(PlanRequest(samples, 0.01, "ct", size, degree, 0.01, 0.1))
    assert graphs
    for graph in graphs:
        assert graph.n < graph.p == samples
        assert graph.degree <= degree
        assert pool_sizes(graph).max() <= size


@pytest.mark.parametrize("change", [{"samples": 1}, {"max_pool_size": 1}, {"prevalence": 0.5}])
def test_single_testing_is_the_plan_where_pooling_does_not_pay(change):
    plan = pooling.plan(**REQUEST | {"samples": 12} | change, trials=20)
    assert not plan.pays
    assert plan.n == plan.expected_tests == plan.samples
    assert np.array_equal(plan.build().toarray(), np.eye(plan.samples))


def test_two_stage_pooling_has_dorfmans_cost():
    found = best_two_stage(1100, 0.01, 48, 0.01)
    assert (found.pools, found.pool_size) == (100, 11)
    assert found.expected_tests == pytest.approx(1100 * (1 / 11 + 1 - 0.99**11))
    assert found.settled == pytest.approx(0.99**1100)
    assert found.wrong_calls == pytest.approx(1 - (1 - 0.01 * (1 - 0.99**11)) ** 100)
    assert best_two_stage(1100, 0.01, 5, 0.01).pool_size == 5
    assert best_two_stage(100, 0.4, 48, 0.01).expected_tests == 100


def test_two_stage_pooling_loses_weak_samples_as_in_a_simulation():
    found, rng = best_two_stage(96, 0.03, 8, 0.01, weak=0.4), np.random.default_rng(0)
    assert (found.pools, found.pool_size) == (16, 6)
    positive = rng.random((20_000, 16, 6)) < 0.03
    shown = (positive & (rng.random(positive.shape) > 0.4 * 0.25)).any(axis=2)
    missed = positive.any(axis=2) & ~(shown & (rng.random(shown.shape) > 0.01))
    assert found.wrong_calls == pytest.approx(missed.any(axis=1).mean(), abs=0.01)


def test_no_sample_of_a_plan_turns_into_another_if_the_wells_shift(plan):
    X = plan.build().toarray()
    assert (X.T @ np.roll(X, 1, axis=0)).max() < plan.pools_per_sample


def test_weak_samples_cost_tests(plan):
    assert plan.weak == 0.1
    assert plan.n <= plan.tests_without_weak.value < plan.expected_tests


def test_stratified_counts_are_binomial():
    counts = stratified_counts(np.random.default_rng(0), 2000, 384, 0.01)
    expected = 2000 * stats.binom.pmf(np.arange(counts.max() + 1), 384, 0.01)
    assert np.bincount(counts) == pytest.approx(expected, abs=2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"samples": 0}, "at least 1"),
        ({"samples": 10**9}, "at most 10000"),
        ({"samples": "384"}, "must be an integer"),
        ({"samples": ["a", "b", "a"]}, "'a' 2 times"),
        ({"samples": ["a", " "]}, "not blank"),
        ({"prevalence": 5}, "0.01 for 1%"),
        ({"readings": "counts"}, "one of yes-no, ct"),
        ({"max_pool_size": 0}, "pool size"),
        ({"trials": 5}, "at least 20"),
    ],
)
def test_bad_requests_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        pooling.plan(**REQUEST | change)
