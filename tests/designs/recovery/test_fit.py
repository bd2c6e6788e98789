"""Both ways of choosing terms, against dense least squares."""

from itertools import combinations

import numpy as np
import pytest

import designs
import expanders
from designs.recovery.design_facts import design_facts
from designs.recovery.fit.contest import Contest
from designs.recovery.question import Question
from designs.recovery.readings import Readings


def contest_for(design, y, nonnegative=False):
    return Contest(
        Question(design, Readings(design, y), None, 1.0, False, None, None, nonnegative, 0.01)
    )


@pytest.mark.parametrize("nonnegative", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_the_stepwise_search_finds_the_best_subset(seed, nonnegative):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30, 8)) + rng.normal(size=(30, 1))
    beta = (rng.normal(0, 2, 8) * (rng.random(8) < 0.6)).clip(0 if nonnegative else -np.inf)
    y = X @ beta + 0.7 * rng.normal(size=30)
    contest = contest_for(designs.from_matrix(X), y, nonnegative)
    contest.offer(np.arange(8), together=np.arange(8))

    def score(subset):
        values = np.linalg.lstsq(X[:, subset], y)[0]
        misfit = ((y - X[:, subset] @ values) ** 2).sum()
        allowed = not (nonnegative and (values < 0).any())
        return misfit + contest.question.threshold**2 * len(subset) if allowed else np.inf

    best = min((list(c) for size in range(9) for c in combinations(range(8), size)), key=score)
    assert contest.best.support.tolist() == best
    np.testing.assert_allclose(contest.best.values, np.linalg.lstsq(X[:, best], y)[0])
    covariance = np.linalg.inv(X[:, best].T @ X[:, best])
    np.testing.assert_allclose(contest.best.errors, np.sqrt(covariance.diagonal()))


def test_the_batch_search_mends_a_poor_start_and_gives_the_dense_fit():
    design = designs.from_graph(expanders.random_left_regular(1800, 3000, 7, 0), "binary")
    rng = np.random.default_rng(0)
    y = design.columns(np.arange(300)) @ rng.uniform(5, 10, 300) + rng.normal(size=1800)
    y[[7, 900]] += 40
    contest = contest_for(design, y)
    contest.offer(np.arange(1000), together=np.arange(60, 500))
    model, X = contest.best, design[:, :300].toarray()
    assert (model.support.tolist(), model.outliers.tolist()) == (list(range(300)), [7, 900])
    reported = designs.recover(design, y, 300, 1).standard_errors
    X, y = X[model.used], y[model.used]
    np.testing.assert_allclose(model.values, np.linalg.lstsq(X, y)[0], atol=0.01)
    exact = np.linalg.inv(X.T @ X).diagonal() ** 0.5
    np.testing.assert_allclose(model.errors, exact, rtol=0.1)
    np.testing.assert_allclose(reported, exact, rtol=0.04)


@pytest.mark.parametrize("density", [0.1, 1])
def test_the_closest_columns_are_those_of_the_largest_cosines(density):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 300)) * (rng.random((80, 300)) < density)
    unit = X / np.linalg.norm(X, axis=0)
    cosines = np.tril(abs(unit.T @ unit), -1)
    closest = np.unravel_index(np.argsort(-cosines, axis=None)[:3], cosines.shape)
    design = designs.from_matrix(X)
    found = design_facts(design).closest_columns
    assert np.isin(closest, found).all()
    assert found.size <= 64
