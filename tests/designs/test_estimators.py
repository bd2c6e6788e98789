"""The scikit-learn regressors, against scikit-learn's own checks and Lasso, and the whole LP."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

import designs
import expanders
from designs.estimators import DantzigSelector, Lasso

models = pytest.mark.parametrize("model", [DantzigSelector, Lasso])
containers = pytest.mark.parametrize("container", [np.array, sparse.csr_matrix, sparse.coo_array])


def regression(n=45, p=70):
    """Sparse features with means far from 0, among them a constant and a year; two targets."""
    rng = np.random.default_rng(n)
    X = rng.uniform(1, 3, (n, p)) * (rng.random((n, p)) < 0.2)
    X[:, -2], X[:, -1] = 1, rng.integers(2000, 2004, n)
    Y = X[:, [0, 1, 2, -1]] @ [[3, 0], [-2, 1], [0, 4], [0.5, 0]] + [-50, 7]
    return X, Y + 0.1 * rng.standard_normal(Y.shape)


@models
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_accepts_it(model):
    results = check_estimator(model(), on_fail=None)
    assert not [result for result in results if result["status"] == "failed"]
    assert sum(result["status"] == "passed" for result in results) > 40


@containers
@pytest.mark.parametrize(
    ("n", "options"),
    [(2, {}), (32, {}), (45, {}), (45, {"positive": True}), (45, {"fit_intercept": False})],
)
def test_lasso_agrees_with_scikit_learn(container, n, options):
    X, Y = regression(n)
    ours = Lasso(0.02, **options).fit(container(X), Y)
    theirs = linear_model.Lasso(0.02, tol=1e-15, max_iter=10**5, **options).fit(X, Y)
    np.testing.assert_allclose(ours.predict(container(X)), theirs.predict(X), atol=1e-5)
    np.testing.assert_allclose(abs(ours.coef_).sum(1), abs(theirs.coef_).sum(1), atol=1e-5)


@containers
def test_dantzig_selector_agrees_with_the_lp_that_has_an_intercept(container):
    (X, Y), alpha = regression(), 0.01
    y, (n, p) = Y[:, 0], X.shape
    model = DantzigSelector(alpha).fit(container(X), y)
    fitted = np.hstack([X, -X, np.ones((n, 1))])
    least = linprog(
        np.append(np.ones(2 * p), 0),
        np.vstack([X.T @ fitted, -X.T @ fitted]),
        np.append(n * alpha + X.T @ y, n * alpha - X.T @ y),
        fitted.sum(axis=0, keepdims=True),
        [y.sum()],
        [(0, None)] * (2 * p) + [(None, None)],
    )
    assert abs(model.coef_).sum() == pytest.approx(least.fun, rel=1e-6)
    assert abs(X.T @ (y - model.predict(X))).max() <= n * alpha * (1 + 1e-5)
    assert model.coef_.shape == (p,)
    assert isinstance(model.intercept_, float)


@models
def test_grid_search_on_a_design(model):
    X = designs.from_graph(expanders.random_left_regular(150, 200, 12), "binary")
    y = X.columns([3, 90]) @ [5.0, -4.0] + 2 + np.random.default_rng(0).normal(0, 0.1, 150)
    search = GridSearchCV(model(), {"alpha": [10, 0.1, 0.01]}, cv=3).fit(X, y)
    assert search.best_params_ == {"alpha": 0.01}
    assert np.flatnonzero(search.best_estimator_.coef_).tolist() == [3, 90]


@models
def test_sparse_input_stays_sparse(model):
    X = expanders.random_left_regular(4000, 20_000, 5)
    X = designs.from_graph(X, "binary").tocsc()
    y = X[:, [7, 8]] @ [3.0, -2.0] + 10
    model(1e-4).fit(X[:, :20], y)
    tracemalloc.start()
    fitted = model(1e-4).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 4000 * 20_000 / 30
    assert np.flatnonzero(fitted.coef_).tolist() == [7, 8]
    assert fitted.intercept_ == pytest.approx(10, abs=0.01)


@models
def test_bad_input(model):
    X, Y = regression()
    with pytest.raises(ValueError, match="masked"):
        model().fit(X, np.ma.masked_greater(Y, 10))
    with pytest.raises(ValueError, match="alpha must be above 0"):
        model(0).fit(X, Y)


def test_a_fit_that_is_cut_short_warns(monkeypatch):
    monkeypatch.setattr("designs.solvers.lasso._MAX_SCANS", 1)
    with pytest.warns(ConvergenceWarning):
        Lasso(1e-3).fit(*regression())


def test_without_scikit_learn_only_the_regressors_fail():
    code = (
        "import sys; sys.modules['sklearn'] = None\n"
        "from designs import estimators, lasso\n"
        "print(lasso([[1.0]], [3.0], 1).values)\n"
        "estimators.Lasso(alpha=1)"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8")
    assert result.stdout.strip() == "[2.]"
    assert "expander-designs[sklearn]" in result.stderr


def test_the_selector_says_where_it_relaxed_its_lower_side():
    model = DantzigSelector(alpha=0.5, fit_intercept=False, positive=True)
    model.fit(np.eye(2), [[5, 5], [-3, 2]])
    assert model.lower_limit_.tolist() == [-1.5, -0.5]
