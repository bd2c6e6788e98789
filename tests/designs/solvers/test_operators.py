"""Operators that are solved through their products, against their matrices."""

from functools import partial

import numpy as np
import pytest
from scipy import fft, sparse
from scipy.optimize import minimize
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import designs
import expanders
from designs.design.operator import OperatorDesign
from designs.solvers.metric import Metric

N, P = 300, 1536


def graph(n=N, p=P, seed=0):
    return designs.from_graph(expanders.random_left_regular(n, p, 8, seed=seed), "binary").tocsc()


COSINES = fft.dct(graph().toarray(), norm="ortho")
MATRICES = {
    "one long column": COSINES,
    "one long direction": graph(),
    "three long directions": sparse.block_diag([graph(N // 3, P // 3, k) for k in range(3)]),
    "uneven columns": COSINES * np.resize([1] * 49 + [30], P),
}
SOLVERS = {
    "Lasso": partial(designs.lasso, lam=0.2),
    "weighted": partial(designs.lasso, lam=0.5, weights=np.resize([0, np.inf, 0.5] + [1] * 97, P)),
    "epsilon": partial(designs.basis_pursuit, epsilon=0.3),
    "exact": designs.basis_pursuit,
}


class Counted(LinearOperator):
    def __init__(self, matrix):
        super().__init__(float, matrix.shape)
        self.matrix, self.products = matrix, 0

    def _matvec(self, beta):
        self.products += 1
        return self.matrix @ beta

    def _rmatvec(self, r):
        self.products += 1
        return self.matrix.T @ r


def readings(matrix, s=15, sigma=0.0):
    rng, (n, p) = np.random.default_rng(0), matrix.shape
    beta = np.zeros(p)
    beta[rng.choice(p, s, replace=False)] = rng.uniform(1, 2, s)
    return matrix @ beta + sigma * rng.standard_normal(n)


def assert_same_fit(solve, operator, matrix, y):
    fit = solve(operator, y)
    assert fit.converged
    np.testing.assert_allclose(fit.coef, solve(matrix, y).coef, atol=1e-6)
    return fit


@pytest.mark.parametrize("name", MATRICES)
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("nonnegative", [False, True])
def test_few_products_give_what_the_matrix_gives(name, solver, nonnegative, monkeypatch):
    monkeypatch.setattr(OperatorDesign, "_column_norms", property(pytest.fail))
    monkeypatch.setattr("designs.solvers.problem._MAX_FORMED_ENTRIES", 0)
    matrix, operator = MATRICES[name], Counted(MATRICES[name])
    y = readings(matrix, sigma=0.01 * (solver != "exact"))
    assert_same_fit(partial(SOLVERS[solver], nonnegative=nonnegative), operator, matrix, y)
    assert operator.products < 600


def test_the_lasso_takes_as_few_products_at_a_hundred_times_the_size():
    cosines = LinearOperator(
        (65_536,) * 2, partial(fft.idct, norm="ortho"), partial(fft.dct, norm="ortho")
    )
    matrix = aslinearoperator(graph(9000, 65_536) / np.sqrt(8)) @ cosines
    operator, y = Counted(matrix), readings(matrix, 1000, 0.01)
    fit = designs.lasso(operator, y, 0.053, tol=1e-6)
    correlations = matrix.T @ (y - matrix @ fit.coef)
    assert fit.converged
    assert operator.products < 200
    assert abs(correlations).max() <= 0.053 * (1 + 2e-6)
    np.testing.assert_allclose(correlations[fit.support], 0.053 * np.sign(fit.values), rtol=2e-6)


@pytest.mark.parametrize(("s", "lam"), [(10, 0.2), (55, 0.05)])
def test_the_dantzig_selector(s, lam):
    solve, y = partial(designs.dantzig, lam=lam), readings(COSINES, s, 0.01)
    assert_same_fit(solve, aslinearoperator(COSINES), COSINES, y)


@pytest.mark.parametrize("solver", SOLVERS)
def test_steps_that_run_out_are_finished_on_columns_or_say_so(solver, monkeypatch):
    monkeypatch.setattr("designs.solvers.problem._MAX_OPERATOR_STEPS", 3)
    operator, y = aslinearoperator(COSINES), readings(COSINES)
    assert_same_fit(SOLVERS[solver], operator, COSINES, y)
    monkeypatch.setattr("designs.solvers.problem._MAX_FORMED_ENTRIES", 0)
    assert not SOLVERS[solver](operator, y).converged


@pytest.mark.parametrize("solver", ["Lasso", "exact"])
@pytest.mark.parametrize(("scale", "unit"), [(1e-40, 1e30), (1e40, 1e-30), (1, 0)])
def test_units_change_nothing(solver, scale, unit):
    y, options = readings(COSINES), {"lam": 0.2 * scale * (unit or 1)} if solver == "Lasso" else {}
    fit = SOLVERS[solver](aslinearoperator(scale * COSINES), unit * y, **options)
    expected = SOLVERS[solver](COSINES, y).coef * unit / scale
    assert fit.converged
    np.testing.assert_allclose(fit.coef, expected, atol=1e-6 * unit / scale)


def test_an_operator_may_reuse_its_memory():
    image, back = np.empty(N), np.empty(P)
    forward, adjoint = partial(np.dot, COSINES, out=image), partial(np.dot, COSINES.T, out=back)
    operator = LinearOperator((N, P), forward, adjoint, dtype=float)
    assert_same_fit(designs.basis_pursuit, operator, COSINES, readings(COSINES))


@pytest.mark.parametrize("epsilon", [0, 0.01])
def test_readings_outside_the_range_are_refused(epsilon):
    matrix = fft.dct(designs.from_graph(expanders.reed_solomon(11, 3)).toarray(), norm="ortho")
    with pytest.raises(ValueError, match="epsilon"):
        designs.basis_pursuit(aslinearoperator(matrix), readings(matrix, 3, 0.1), epsilon=epsilon)


def test_a_wrong_adjoint_is_refused():
    operator = LinearOperator((N, P), COSINES.dot, lambda r: 1.01 * COSINES.T @ r)
    with pytest.raises(ValueError, match="must be the adjoint"):
        designs.lasso(operator, readings(COSINES), 0.2)


@pytest.mark.parametrize("below", [0.5, np.inf])
def test_a_proximal_step_minimises_its_objective(below):
    metric = Metric(sparse.block_diag([graph(40, 400, k) for k in range(3)], "csc"))
    rng, costs = np.random.default_rng(0), np.array([[2.0], [min(below, 1e3)]])
    x, force = rng.standard_normal(1200) * (rng.random(1200) < 0.02), rng.standard_normal(1200)
    z = metric.step(x, force, metric.ones, (2.0, below), 0.7, 1.5)
    dominant = metric._dominant
    assert len(dominant) == 3

    def objective(parts):
        move = parts[:1200] - parts[1200:] - x
        slope = (1.5 * 8 * move + dominant @ move @ dominant) / 0.7
        value = (costs * parts.reshape(2, -1)).sum() - force @ move + slope @ move / 2
        return value, (costs + np.array([slope - force, force - slope])).ravel()

    options = {"ftol": 0, "gtol": 1e-9}
    best = minimize(objective, np.zeros(2400), jac=True, bounds=[(0, None)] * 2400, options=options)
    np.testing.assert_allclose(z, best.x[:1200] - best.x[1200:], atol=1e-5)
