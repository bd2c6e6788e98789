"""The sampler against sums over every state, and against posteriors known by symmetry."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy import special, stats

from designs.pooling import decode
from designs.pooling.batch import checked_batch, distinct_pools
from designs.pooling.model import build_model
from designs.pooling.posterior import Sampler
from designs.pooling.settings import Assumptions


def likelihoods(X, y, states, missed, false):
    """Of the readings, where each sample is negative (0), positive (1) or weak (2)."""
    read = ~np.isnan(y)
    shows = 1 - ((states == 1) @ X[read].T == 0) * 0.25 ** ((states == 2) @ X[read].T)
    positive = shows * (1 - missed) + (1 - shows) * false
    return np.where(y[read], positive, 1 - positive).prod(axis=1)


def exact_yes_no(X, y, prevalence, weak):
    """The model as the manual states it, written without the product's tables."""
    p = X.shape[1]
    states, count = np.array(list(product(range(3 if weak else 2), repeat=p))), range(p + 1)
    prior = stats.betabinom.pmf(count, p, 0.5, 2)
    if prevalence:
        near = stats.betabinom.pmf(count, p, 2, (1 - prevalence) / prevalence)
        prior = 0.95 * stats.binom.pmf(count, p, prevalence) + 0.04 * near + 0.01 * prior
    runs = [(0.99, 0.01, 0.01), (0.005, 0.12, 0.01), (0.005, 0.01, 0.12)]
    weight = sum(chance * likelihoods(X, y, states, *errors) for chance, *errors in runs)
    weight *= (prior / special.comb(p, count))[(states > 0).sum(axis=1)]
    weight *= np.array([1, 1 - weak, weak])[states].prod(axis=1)
    return weight @ (states > 0) / weight.sum()


def small_batch(seed, p):
    rng = np.random.default_rng(seed)
    X = irregular_design(rng, 9, p)
    y = (X[:, rng.choice(p, seed % 4, replace=False)].any(axis=1) ^ (rng.random(9) < 0.05)) * 1.0
    y[rng.random(9) < 0.05] = np.nan
    return X, y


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
@pytest.mark.parametrize(("p", "weak"), [(12, 0), (9, 0.1)])
def test_yes_no_posterior_is_that_of_enumeration(seed, p, weak):
    (X, y), prevalence = small_batch(seed, p), [0.02, 0.1, None][seed % 3]
    assert_close(
        decode(X, y, "yes-no", prevalence, weak=weak), exact_yes_no(X, y, prevalence, weak)
    )


@pytest.mark.parametrize("weak", [0.6, 1])
def test_most_or_all_positives_may_be_weak(weak):
    X, y = small_batch(2, 8)
    assert_close(decode(X, y, "yes-no", 0.05, weak=weak), exact_yes_no(X, y, 0.05, weak))


@pytest.mark.parametrize("seed", range(4))
def test_the_evidence_is_that_of_enumeration(seed):
    X, y = small_batch(seed, 8)
    batch = checked_batch(distinct_pools(X), y, "yes-no")
    sampler = Sampler(batch, build_model(batch, Assumptions(0.05, 0.01, 0.1)))
    states = np.array(list(product([0, 1, 2], repeat=8)))
    prior = np.array([0.95, 0.05 * 0.9, 0.05 * 0.1])[states].prod(axis=1)
    exact = prior @ likelihoods(X, y, states, 0.01, 0.01)
    assert sampler.log_evidence(0.05, 5000) == pytest.approx(np.log(exact), abs=0.25)


@pytest.mark.parametrize(("seed", "weak"), [(0, 0.1), (1, 0), (2, 0.1), (3, 0)])
def test_ct_posterior_is_the_sum_over_all_loads(seed, weak):
    rng = np.random.default_rng(seed)
    X = np.array([[1, 1, 0], [1, 0, 1], [0, 1, 1], [1, 0, 0], [1, 1, 1]])
    loads = 10 ** rng.uniform(0, 3, 3) * [1, seed % 2, seed // 2]
    with np.errstate(divide="ignore"):
        y = 35 - np.log2(X @ loads) + rng.normal(0, 0.7, 5)
    if weak:
        y[3] = np.inf
    model = build_model(checked_batch(distinct_pools(X), y, "ct"), Assumptions(0.05, 0.01, weak))
    possible = np.append(-1, np.flatnonzero(model.load_prior))
    states = np.stack(np.meshgrid(*[possible] * 3)).reshape(3, -1)
    with np.errstate(divide="ignore"):
        levels = np.floor(4 * np.log2(X @ model.amounts[states] / model.amounts[0]) + 1.5)
    levels = levels.clip(0, model.load_prior.size // 2).astype(int)[model.ct_rows >= 0]
    strengths = (X @ model.strengths[states]).clip(max=4)
    weight = sum(
        np.exp(
            log_prior
            + sum(map(np.take, amplification[model.patterns], strengths))
            + sum(map(np.take, ct_fit, levels))
        )
        for log_prior, amplification, ct_fit in zip(
            model.log_condition_prior, model.log_amplification, model.log_ct_fit, strict=True
        )
    )
    weight *= np.append(model.load_prior, 1)[states].prod(axis=0)
    weight *= np.exp(np.append(0, model.log_odds.cumsum())[(states >= 0).sum(axis=0)])
    assert_close(decode(X, y, "ct", 0.05, weak=weak), (states >= 0) @ weight / weight.sum())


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
