"""The Lasso's exactness, weights and path, against its optimality conditions and scikit-learn."""

import numpy as np
import pytest
from sklearn import linear_model

import designs
import expanders
from designs.solvers.problem import Problem

GAUSSIAN = designs.gaussian(30, 90).toarray()
GRAPH = designs.from_graph(expanders.reed_solomon(7, 3), "l2").shuffled(1)


def readings(design, s=6):
    rng, (n, p) = np.random.default_rng(0), design.shape
    beta = np.zeros(p)
    beta[rng.choice(p, s, replace=False)] = rng.standard_normal(s)
    return design @ beta + 0.05 * rng.standard_normal(n)


def assert_optimal(X, y, fit, weights=1.0, nonnegative=False):
    correlations, penalties = X.T @ (y - X @ fit.coef), np.broadcast_to(fit.lam * weights, fit.p)
    rounding = 2e-13 * np.linalg.norm(y) * np.linalg.norm(X, axis=0).max()
    assert fit.converged
    sizes = correlations if nonnegative else abs(correlations)
    assert (sizes <= penalties * (1 + 1e-8) + rounding).all()
    expected = np.sign(fit.values) * penalties[fit.support]
    np.testing.assert_allclose(correlations[fit.support], expected, rtol=1e-8, atol=rounding)
    assert not (nonnegative and (fit.values < 0).any())


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("size", [176, 1e6])
@pytest.mark.parametrize(("n", "p"), [(40, 400), (1500, 3000)])
def test_a_strong_entry_does_not_excuse_errors_of_the_size_of_the_noise(seed, size, n, p):
    design = designs.from_graph(expanders.random_left_regular(n, p, 6, seed=seed), "l2")
    X = design.tocsc()
    y = X[:, [seed]] @ [size] + np.random.default_rng(seed).normal(0, 0.002, n)
    fit = designs.lasso(design, y, lam=0.003)
    assert fit.converged
    correlations = X.T @ (y - X @ fit.coef)
    assert abs(correlations).max() <= 0.003 + 1e-12 * size
    np.testing.assert_allclose(
        correlations[fit.support], 0.003 * np.sign(fit.values), rtol=0, atol=1e-12 * size
    )


def test_a_small_gap_alone_is_not_convergence(monkeypatch):
    monkeypatch.setattr("designs.solvers.lasso._MAX_SCANS", 0)
    fit = designs.lasso(np.eye(2), [1.0, 0.0], lam=1 - 1e-5)
    assert fit.gap < 1e-8
    assert not fit.converged


def test_weights_agree_with_rescaled_and_projected_columns():
    y, weights = readings(GAUSSIAN), np.random.default_rng(1).uniform(0.2, 5, 90)
    weights[:4], weights[4:20] = 0, np.inf
    fit = designs.lasso(GAUSSIAN, y, 0.02, weights)
    projection = np.eye(30) - GAUSSIAN[:, :4] @ np.linalg.pinv(GAUSSIAN[:, :4])
    peer = linear_model.Lasso(0.02 / 30, fit_intercept=False, tol=1e-14, max_iter=10**5)
    peer.fit(projection @ GAUSSIAN[:, 20:] / weights[20:], projection @ y)
    np.testing.assert_allclose(fit.coef[20:], peer.coef_ / weights[20:], atol=1e-8)
    assert fit.coef[:4].all()
    assert not fit.coef[4:20].any()


@pytest.mark.parametrize("design", [GAUSSIAN, GAUSSIAN.T, GRAPH], ids=["wide", "tall", "shuffled"])
@pytest.mark.parametrize("lam", [1e3, 0.1, 1e-4])
@pytest.mark.parametrize("unpenalized", [0, 0.05, 0.5, 1])
@pytest.mark.parametrize("nonnegative", [False, True])
def test_weighted_fits_are_optimal(design, lam, unpenalized, nonnegative, monkeypatch):
    monkeypatch.setattr("designs.design.base._SCAN_COLUMNS", 100)
    rng, p, y = np.random.default_rng(2), design.shape[1], readings(design)
    weights = rng.choice([1e-14, 0.3, 1, 7], p, p=[0.03, 0.3, 0.37, 0.3])
    weights *= rng.random(p) >= unpenalized
    fit = designs.lasso(design, y, lam, weights, nonnegative=nonnegative)
    assert_optimal(np.asarray(design), y, fit, weights, nonnegative)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        (np.ones(89), "each of the 90 columns"),
        (1e-6, "tol="),
        (-np.ones(90), "got -1 at index 0"),
        (np.full(90, np.nan), "got nan"),
    ],
)
def test_bad_weights(weights, cause):
    with pytest.raises(ValueError, match=cause):
        designs.lasso(GAUSSIAN, readings(GAUSSIAN), 0.1, weights)


def test_a_path_keeps_the_order_of_its_penalties():
    y, lams = readings(GAUSSIAN), [0.01, 100, 0.3, 0.001, 0.3]
    fits = designs.lasso_path(GAUSSIAN, y, lams)
    assert [fit.lam for fit in fits] == lams
    for fit in fits:
        assert_optimal(GAUSSIAN, y, fit)


def test_a_path_scans_less_than_separate_fits(monkeypatch):
    y, lams, scans, scan = readings(GRAPH), np.geomspace(1, 0.01, 20), [], Problem.scan
    monkeypatch.setattr(Problem, "scan", lambda *given: scans.append(1) or scan(*given))
    designs.lasso_path(GRAPH, y, lams)
    together = len(scans)
    for lam in lams:
        designs.lasso(GRAPH, y, lam)
    assert together < (len(scans) - together) / 2


@pytest.mark.parametrize("lams", [0.1, [[0.1]], [0.1, 0], [np.nan], ["0.1"]])
def test_bad_penalties(lams):
    with pytest.raises(ValueError, match="lams"):
        designs.lasso_path(GAUSSIAN, readings(GAUSSIAN), lams)
