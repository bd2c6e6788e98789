"""The sampler against sums over every state, and against posteriors known by symmetry."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy import special, stats

from designs.pooling import decode
from designs.pooling.batch import checked_batch, distinct_pools
from designs.pooling.model import build_model


def exact_yes_no(X, y, prevalence, error=0.01):
    """The model as the manual states it, written without the product's tables."""
    p = X.shape[1]
    sets = np.array(list(product([0, 1], repeat=p)))
    count, read = sets.sum(axis=1), ~np.isnan(y)
    prior = stats.betabinom.pmf(count, p, 0.5, 2)
    if prevalence:
        near = stats.betabinom.pmf(count, p, 2, (1 - prevalence) / prevalence)
        prior = 0.95 * stats.binom.pmf(count, p, prevalence) + 0.04 * near + 0.01 * prior
    weight = 0
    for chance, missed, false in [(0.99, error, error), (0.005, 0.12, error), (0.005, error, 0.12)]:
        positive = np.where(sets @ X[read].T > 0, 1 - missed, false)
        weight = weight + chance * np.where(y[read], positive, 1 - positive).prod(axis=1)
    weight *= prior / special.comb(p, count)
    return weight @ sets / weight.sum()


def assert_close(calls, exact):
    """Small risks must be right in proportion, and the calls must keep the 1% under the truth."""
    risks = np.minimum(exact, 1 - exact)
    assert (np.abs(calls.probability - exact) <= np.minimum(0.06, 0.002 + 0.5 * risks)).all()
    assert exact[calls.negative].sum() + (1 - exact[calls.positive]).sum() <= 0.01


def irregular_design(rng, n, p):
    while True:
        X = (rng.random((n, p)) < 0.35).astype(int)
        if len(np.unique(X, axis=0)) == n:
            return X


@pytest.mark.parametrize("seed", range(24))
def test_yes_no_posterior_is_that_of_enumeration(seed):
    rng = np.random.default_rng(seed)
    X = irregular_design(rng, 9, 12)
    y = (X[:, rng.choice(12, seed % 4, replace=False)].any(axis=1) ^ (rng.random(9) < 0.05)) * 1.0
    y[rng.random(9) < 0.05] = np.nan
    prevalence = [0.02, 0.1, None][seed % 3]
    assert_close(decode(X, y, "yes-no", prevalence), exact_yes_no(X, y, prevalence))


@pytest.mark.parametrize("seed", range(4))
def test_ct_posterior_is_the_sum_over_all_loads(seed):
    rng = np.random.default_rng(seed)
    X = np.array([[1, 1, 0], [1, 0, 1], [0, 1, 1], [1, 0, 0], [1, 1, 1]])
    loads = 10 ** rng.uniform(0, 3, 3) * [1, seed % 2, seed // 2]
    with np.errstate(divide="ignore"):
        y = 35 - np.log2(X @ loads) + rng.normal(0, 0.7, 5)
    model = build_model(checked_batch(distinct_pools(X), y, "ct"), 0.05, 0.01)
    states = np.stack(np.meshgrid(*[np.append(0, model.loads)] * 3)).reshape(3, -1)
    with np.errstate(divide="ignore"):
        levels = np.floor(4 * np.log2(X @ states / model.loads[0]) + 1.5)
    levels = levels.clip(0, model.loads.size).astype(int)
    weight = sum(
        np.exp(log_prior + table[model.kinds[:, None], levels].sum(axis=0))
        for log_prior, table in zip(model.log_condition_prior, model.log_likelihood, strict=True)
    )
    log_prior = np.append(0, np.cumsum(model.log_odds - np.log(model.loads.size)))
    weight *= np.exp(log_prior[(states > 0).sum(axis=0)])
    assert_close(decode(X, y, "ct", 0.05), (states > 0) @ weight / weight.sum())


def with_distinct_rows(columns):
    """These columns, and one more sample for each row, so that no two rows are replicates.

    Each added sample is also in four pools that read negative and clear it.
    """
    n = len(columns)
    own_pools = np.eye(n + 3, n)
    own_pools = np.maximum.reduce([np.roll(own_pools, shift, axis=0) for shift in range(4)])
    return np.block([[columns, np.eye(n)], [np.zeros((n + 3, columns.shape[1])), own_pools]])


def readings_of(X, loads, readings):
    totals = X[:, : len(loads)] @ loads
    with np.errstate(divide="ignore"):
        return totals > 0 if readings == "yes-no" else 30 - np.log2(totals)


@pytest.mark.parametrize("readings", ["yes-no", "ct"])
@pytest.mark.parametrize("prevalence", [1e-5, 0.01, None])
def test_twins_are_both_retested(readings, prevalence):
    X = with_distinct_rows(np.ones((8, 2)))
    calls = decode(X, readings_of(X, [1, 0], readings), readings, prevalence)
    assert calls.retest.tolist() == [0, 1]
    assert calls.probability[0] == pytest.approx(calls.probability[1], abs=0.05)


@pytest.mark.parametrize("readings", ["yes-no", "ct"])
@pytest.mark.parametrize("side", [2, 3, 4])
def test_two_explanations_with_no_sample_in_common_are_both_retested(readings, side):
    # The pools form a grid, and its rows explain them as well as its columns do.
    grid = np.hstack([np.kron(np.eye(side), np.ones((side, 1))), np.tile(np.eye(side), (side, 1))])
    X = with_distinct_rows(np.repeat(grid, 2, axis=0))
    calls = decode(X, readings_of(X, np.ones(side), readings), readings, 0.005)
    assert set(calls.retest) >= set(range(2 * side))


def test_one_sample_is_not_called_while_pairs_of_others_explain_its_pools():
    halves = [np.isin(range(6), half) for half in combinations(range(6), 3)]
    X = with_distinct_rows(np.column_stack([np.ones(6), *halves]))
    calls = decode(X, readings_of(X, [1], "yes-no"), "yes-no", 0.005)
    # Ten pairs cover the six pools, each with about 1/200 of the odds of the one sample.
    assert 0.8 < calls.probability[0] < 0.96
    assert not calls.positive.size
