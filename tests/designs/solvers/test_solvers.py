"""The estimators against scikit-learn and against the whole LP."""

import numpy as np
import pylops
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog, nnls
from scipy.sparse.linalg import LinearOperator
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Lasso
from sklearn.preprocessing import PolynomialFeatures

import designs
import expanders
from designs.design import Design
from designs.solvers import basis_pursuit as pursuit_module
from designs.solvers import dantzig as dantzig_module
from designs.testing import design_matrices, sparse_signals

GAUSSIAN = designs.gaussian(30, 90).toarray()
DESIGNS = {
    "rank-deficient": designs.from_graph(expanders.reed_solomon(5, 3), "l2"),
    "streamed": designs.from_graph(expanders.guv(4, 4, 2, 2)),
    "stored": designs.from_graph(expanders.random_left_regular(40, 120, 4), "binary"),
    "gaussian": designs.from_matrix(GAUSSIAN),
    "repeated and empty": designs.from_matrix(
        np.hstack([GAUSSIAN, GAUSSIAN[:, :40], np.zeros((30, 5))])
    ),
    "uneven": designs.from_matrix(GAUSSIAN * np.geomspace(1e-2, 1e2, 90)),
    "tall": designs.from_matrix(GAUSSIAN.T),
}


def readings(design, s, sigma, nonnegative=False):
    rng, (n, p) = np.random.default_rng(s), design.shape
    beta = np.zeros(p)
    beta[rng.choice(p, s, replace=False)] = rng.standard_normal(s)
    return design @ (abs(beta) if nonnegative else beta) + sigma * rng.standard_normal(n)


def least_l1(rows, lower, upper, nonnegative):
    """None if nothing lies within the bounds."""
    rows = rows if nonnegative else np.hstack([rows, -rows])
    limits = np.vstack([rows, -rows]), np.concatenate([upper, -lower])
    return linprog(np.ones(rows.shape[1]), *limits).fun


def assert_dantzig_is_optimal(design, y, lam, nonnegative=False):
    X, fit = design.toarray(), designs.dantzig(design, y, lam, nonnegative=nonnegative)
    correlations, lower = X.T @ (y - X @ fit.coef), lam
    expected = least_l1(X.T @ X, X.T @ y - lam, X.T @ y + lam, nonnegative)
    if expected is None:
        lower = -(X.T @ (y - X @ designs.lasso(X, y, lam, nonnegative=True).coef)).min()
        expected = least_l1(X.T @ X, X.T @ y - lam, X.T @ y + lower * (1 + 1e-9), nonnegative)
        assert fit.relaxed_to == pytest.approx(lower)
    else:
        assert fit.relaxed_to is None
    assert fit.converged
    assert -lower * (1 + 1e-6) <= correlations.min() <= correlations.max() <= lam * (1 + 1e-6)
    assert abs(fit.values).sum() == pytest.approx(expected, rel=1e-6, abs=1e-9)
    assert not (nonnegative and (fit.values < 0).any())
    return fit


def assert_pursuit_is_optimal(design, y, nonnegative=False):
    X, fit = design.toarray(), designs.basis_pursuit(design, y, nonnegative=nonnegative)
    assert fit.converged
    np.testing.assert_allclose(X @ fit.coef, y, atol=1e-8 * np.linalg.norm(y))
    assert abs(fit.values).sum() == pytest.approx(least_l1(X, y, y, nonnegative), rel=1e-6)
    assert not (nonnegative and (fit.values < 0).any())
    return fit


cases = pytest.mark.parametrize(("s", "nonnegative"), [(3, False), (25, False), (12, True)])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize("share", [0.1, 1e-3, 1e-7])
@cases
def test_lasso(name, share, s, nonnegative):
    design = DESIGNS[name]
    X, y = design.toarray(), readings(design, s, 0.01, nonnegative)
    lam = share * abs(X.T @ y).max()
    fit = designs.lasso(design, y, lam, nonnegative=nonnegative)
    peer = Lasso(lam / y.size, fit_intercept=False, tol=1e-10, max_iter=3000, positive=nonnegative)

    def objective(beta):
        return ((y - X @ beta) ** 2).sum() / 2 + lam * abs(beta).sum()

    assert fit.converged
    assert objective(fit.coef) <= objective(peer.fit(X, y).coef_) + 1e-8 * (y @ y) / 2
    assert not (nonnegative and (fit.values < 0).any())


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize("share", [0.1, 1e-3])
@cases
def test_dantzig(name, share, s, nonnegative):
    design = DESIGNS[name]
    y = readings(design, s, 0.01, nonnegative)
    assert_dantzig_is_optimal(design, y, share * abs(design.T @ y).max(), nonnegative)


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize("share", [0.05, 1e-3])
@cases
def test_dantzig_by_the_interior_point_method_alone(name, share, s, nonnegative, monkeypatch):
    monkeypatch.setattr(dantzig_module, "_SIMPLEX_SUPPORT", (0, 0))
    monkeypatch.setattr("designs.solvers.dantzig_vertices.L1Program", pytest.fail)
    design = DESIGNS[name]
    y = readings(design, s, 0.01, nonnegative)
    assert_dantzig_is_optimal(design, y, share * abs(design.T @ y).max(), nonnegative)


def test_the_nonnegative_selector_keeps_the_lower_side():
    t = np.arange(1.0, 6.0)
    fit = designs.dantzig(np.c_[t, t**2], 2 * t, 1e-4, nonnegative=True)
    assert fit.converged
    assert fit.relaxed_to is None
    np.testing.assert_allclose(fit.coef, [2, 0], atol=1e-3)


def test_the_lower_side_is_relaxed_as_far_as_the_lasso_needs():
    fit = designs.dantzig(np.eye(3), [5.0, -3.0, -2.0], 1, nonnegative=True)
    assert (fit.converged, fit.relaxed_to, fit.coef.tolist()) == (True, 3, [4, 0, 0])
    fit = designs.dantzig(np.eye(2), [-3.0, 0.5], 1, nonnegative=True)
    assert (fit.converged, fit.relaxed_to, fit.support.size) == (True, 3, 0)


def test_a_relaxation_that_is_not_shown_to_be_needed_is_not_convergence(monkeypatch):
    monkeypatch.setattr("designs.solvers.dantzig_problem.ORTHOGONAL", -1e3)
    fit = designs.dantzig(np.eye(2), [5.0, -3.0], 1, nonnegative=True)
    assert (fit.converged, fit.relaxed_to) == (False, 3)


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize("share", [0.3, 0.01])
def test_the_nonnegative_selector_on_entries_of_both_signs(name, share):
    design = DESIGNS[name]
    y = readings(design, 5, 0.05)
    assert_dantzig_is_optimal(design, y, share * abs(design.T @ y).max(), nonnegative=True)


@pytest.fixture
def first_order_alone(monkeypatch):
    monkeypatch.setattr(dantzig_module, "_SIMPLEX_SUPPORT", (0, 0))
    monkeypatch.setattr(dantzig_module, "_STEPS_TO_FINISH", 100)
    monkeypatch.setattr(pursuit_module, "_CROWDED", 0)
    for module in (dantzig_module, pursuit_module):
        monkeypatch.setattr(module, "_affordable_steps", lambda problem: 20_000)
    monkeypatch.setattr(dantzig_module.DantzigVertices, "by_interior_point", pytest.fail)
    monkeypatch.setattr(pursuit_module, "by_interior_point", pytest.fail)


@pytest.mark.usefixtures("first_order_alone")
@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize("nonnegative", [False, True])
def test_by_first_order_steps_alone(name, nonnegative):
    design = DESIGNS[name]
    y = readings(design, 8, 0.05, nonnegative)
    assert_dantzig_is_optimal(design, y, 0.02 * abs(design.T @ y).max(), nonnegative)
    assert_pursuit_is_optimal(design, readings(design, 3, 0, nonnegative), nonnegative)


@pytest.mark.usefixtures("first_order_alone")
def test_first_order_steps_show_that_the_lower_side_must_give():
    design = DESIGNS["stored"]
    assert assert_dantzig_is_optimal(design, readings(design, 8, 0.05), 0.1, True).relaxed_to


@pytest.mark.parametrize("signed", [False, True])
def test_a_large_selector_is_finished_on_its_active_set(signed, monkeypatch):
    monkeypatch.setattr(dantzig_module.DantzigVertices, "by_interior_point", pytest.fail)
    design = designs.from_graph(expanders.random_left_regular(1000, 10_000, 8), "l2")
    design = design.signed() if signed else design
    X, y = design.tocsc(), readings(design, 170, 0.01)
    fit = designs.dantzig(design, y, 0.03)
    assert fit.converged
    assert fit.gap < 1e-10
    # A vertex has a tight constraint for each entry, and those give a dual vector of its own.
    correlations = X.T @ (y - X @ fit.coef)
    tight = np.flatnonzero(abs(correlations) > 0.03 * (1 - 1e-8))
    u = np.linalg.solve((X[:, fit.support].T @ X[:, tight]).toarray(), np.sign(fit.values))
    assert abs(correlations).max() <= 0.03 * (1 + 1e-8)
    assert (u * correlations[tight] > 0).all()
    assert abs(X.T @ (X[:, tight] @ u)).max() <= 1 + 1e-8


@pytest.mark.parametrize("simplex_support", [0, 180])
def test_dantzig_on_features_of_very_different_sizes(simplex_support, monkeypatch):
    monkeypatch.setattr(dantzig_module, "_SIMPLEX_SUPPORT", (simplex_support,) * 2)
    X, y = load_diabetes(return_X_y=True, scaled=False)
    X = PolynomialFeatures(2).fit_transform(X)
    X, y = X - X.mean(axis=0), y - y.mean()
    fit = designs.dantzig(X, y, lam=y.size)
    assert fit.converged
    assert abs(X.T @ (y - X @ fit.coef)).max() <= y.size * (1 + 1e-6)
    assert abs(fit.values).sum() < abs(designs.lasso(X, y, lam=y.size).values).sum()


@pytest.mark.parametrize("steps", [0, 4])
def test_an_unfinished_interior_point_is_not_believed(steps, monkeypatch):
    monkeypatch.setattr(dantzig_module, "_SIMPLEX_SUPPORT", (0, 0))
    monkeypatch.setattr("designs.solvers.interior_point._MAX_STEPS", steps)
    design = DESIGNS["stored"]
    assert_dantzig_is_optimal(design, readings(design, 35, 0.05), 0.02)
    assert_pursuit_is_optimal(design, readings(design, 35, 0))


@pytest.mark.parametrize("name", DESIGNS)
@cases
def test_basis_pursuit(name, s, nonnegative):
    assert_pursuit_is_optimal(
        DESIGNS[name], readings(DESIGNS[name], s, 0, nonnegative), nonnegative
    )


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize(("s", "nonnegative"), [(3, False), (25, False), (12, True), (29, True)])
def test_basis_pursuit_by_the_interior_point_method_alone(name, s, nonnegative, monkeypatch):
    monkeypatch.setattr(pursuit_module, "_CROWDED", 0)
    monkeypatch.setattr(pursuit_module, "_with_the_signs_kept", pytest.fail)
    design = DESIGNS[name]
    fit = assert_pursuit_is_optimal(design, readings(design, s, 0, nonnegative), nonnegative)
    assert np.linalg.matrix_rank(design.toarray()[:, fit.support]) == fit.support.size


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize("share", [0.999, 0.1, 1e-3])
@cases
def test_epsilon_gives_the_lasso_that_leaves_such_a_residual(name, share, s, nonnegative):
    design = DESIGNS[name]
    X, y = design.toarray(), readings(design, s, 0.01, nonnegative)
    lam = share * (X.T @ y if nonnegative else abs(X.T @ y)).max()
    expected = designs.lasso(design, y, lam, tol=1e-12, nonnegative=nonnegative).coef
    epsilon = np.linalg.norm(y - X @ expected)
    fit = designs.basis_pursuit(design, y, nonnegative=nonnegative, epsilon=epsilon)
    assert fit.converged
    assert np.linalg.norm(y - X @ fit.coef) <= epsilon
    assert abs(fit.values).sum() == pytest.approx(abs(expected).sum(), rel=1e-8)
    assert not (nonnegative and (fit.values < 0).any())


@pytest.mark.parametrize("share", [1e-6, 3e-8, 1e-11, 1e-30])
def test_a_tiny_epsilon_gives_nearly_the_exact_solution(share):
    y = readings(DESIGNS["stored"], 4, 0)
    fit = designs.basis_pursuit(DESIGNS["stored"], y, epsilon=share * np.linalg.norm(y))
    assert fit.converged
    np.testing.assert_allclose(
        fit.coef, designs.basis_pursuit(DESIGNS["stored"], y).coef, atol=1e-5
    )


@pytest.mark.parametrize("name", ["rank-deficient", "tall"])
@pytest.mark.parametrize("nonnegative", [False, True])
def test_epsilon_is_refused_exactly_if_it_is_out_of_reach(name, nonnegative):
    X, y = DESIGNS[name].toarray(), readings(DESIGNS[name], 4, 0.1, nonnegative)
    least = nnls(X if nonnegative else np.hstack([X, -X]), y)[1]
    assert designs.basis_pursuit(X, y, nonnegative=nonnegative, epsilon=1.01 * least).converged
    with pytest.raises(ValueError, match="epsilon must be larger"):
        designs.basis_pursuit(X, y, nonnegative=nonnegative, epsilon=0.99 * least)


def test_an_epsilon_as_long_as_y_needs_no_entry():
    fit = designs.basis_pursuit(np.eye(2), [3.0, 4.0], epsilon=5)
    assert (fit.converged, fit.support.size) == (True, 0)


@pytest.mark.parametrize("epsilon", [-1, np.nan, np.inf, "1"])
def test_bad_epsilon(epsilon):
    with pytest.raises(ValueError, match="epsilon must be"):
        designs.basis_pursuit(np.eye(2), [3.0, 4.0], epsilon=epsilon)


@given(design_matrices(), st.data())
def test_degenerate_designs(design, data):
    y = design @ data.draw(sparse_signals(design.shape[1], 4))
    lam = 0.05 * abs(design.T @ y).max() or 1.0
    assert designs.lasso(design, y, lam).converged
    assert designs.basis_pursuit(design, y).converged
    assert_dantzig_is_optimal(design, y / lam, 1.0)


SOLVERS = [designs.lasso, designs.dantzig, lambda X, y, lam: designs.basis_pursuit(X, y)]


@pytest.mark.parametrize("solve", SOLVERS)
@pytest.mark.parametrize("unit", [0, 1e-9, 1e9])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_units_change_nothing(solve, unit, scale):
    y = readings(DESIGNS["gaussian"], 12, 0)
    fit = solve(scale * GAUSSIAN, unit * y, 0.01 * scale * (unit or 1))
    assert fit.converged
    expected = unit / scale * solve(GAUSSIAN, y, 0.01).coef
    np.testing.assert_allclose(fit.coef, expected, atol=1e-6 * unit / scale)


@pytest.mark.parametrize("solve", SOLVERS)
def test_blocks_of_a_design_that_is_never_formed(solve, monkeypatch):
    design = designs.from_graph(expanders.reed_solomon(17, 4, 15))
    for whole in ("tocsc", "toarray"):
        monkeypatch.setattr(Design, whole, pytest.fail)
    monkeypatch.setattr("designs.design.base._SCAN_COLUMNS", 10_000)
    support = [5, 40_000, 83_520]
    fit = solve(design, design.columns(support) @ [1, -2, 3], 1e-5)
    assert fit.converged
    np.testing.assert_allclose(fit.coef[support], [1, -2, 3], atol=1e-3)


@pytest.mark.parametrize("solve", SOLVERS)
@pytest.mark.parametrize("s", [4, 35])
@pytest.mark.parametrize("kind", ["SciPy", "PyLops", "design @ PyLops"])
def test_an_operator_gives_what_its_matrix_gives(solve, s, kind):
    design, cosines = DESIGNS["stored"], pylops.signalprocessing.DCT(120).H
    matrix = design.toarray() @ cosines.todense()
    operator = {
        "SciPy": LinearOperator(matrix.shape, matrix.dot, matrix.T.dot),
        "PyLops": pylops.MatrixMult(design.toarray()) @ cosines,
        "design @ PyLops": design @ cosines,
    }[kind]
    y = readings(matrix, s, 0)
    fit = solve(operator, y, 0.01)
    assert fit.converged
    np.testing.assert_allclose(fit.coef, solve(matrix, y, 0.01).coef, atol=1e-7)


@pytest.mark.parametrize("solve", SOLVERS)
@pytest.mark.parametrize(
    "y", [np.ma.masked_equal(np.arange(30.0), 3), np.where(np.arange(30) == 3, np.nan, 1)]
)
def test_missing_readings_are_refused(solve, y):
    with pytest.raises(ValueError, match="only `recover` leaves"):
        solve(GAUSSIAN, y, 0.1)


@pytest.mark.parametrize("solve", SOLVERS[:2])
def test_a_fit_that_is_cut_short_says_so(solve, monkeypatch):
    monkeypatch.setattr("designs.solvers.lasso._MAX_SCANS", 1)
    monkeypatch.setattr("designs.solvers.interior_point._MAX_STEPS", 3)
    monkeypatch.setattr("designs._highs.LinearProgram.solve", lambda self: None)
    fit = solve(GAUSSIAN, readings(DESIGNS["gaussian"], 12, 0.1), 1e-3)
    assert not fit.converged
    assert fit.gap > 1e-8


@pytest.mark.parametrize("sigma", [1e-6, 1.0])
def test_basis_pursuit_on_noisy_data_names_the_way_out(sigma):
    design = DESIGNS["rank-deficient"]
    with pytest.raises(ValueError, match=r"noisy.*recover"):
        designs.basis_pursuit(design, readings(design, 2, sigma))


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize("seed", range(4))
def test_nonnegative_basis_pursuit_refuses_exactly_what_is_outside_the_cone(name, seed):
    design = DESIGNS[name]
    X, y = design.toarray(), readings(design, 20, 0, nonnegative=True)
    y -= X[:, seed] / np.linalg.norm(X[:, seed]) * np.linalg.norm(y) * 10.0 ** (1 - seed)
    if nnls(X, y)[1] < 1e-10 * np.linalg.norm(y):
        assert_pursuit_is_optimal(design, y, nonnegative=True)
    else:
        with pytest.raises(ValueError, match="no non-negative solution"):
            designs.basis_pursuit(design, y, nonnegative=True)


def test_negative_readings_have_no_nonnegative_solution():
    design = DESIGNS["stored"]
    with pytest.raises(ValueError, match="no non-negative solution"):
        designs.basis_pursuit(design, -readings(design, 3, 0, True), nonnegative=True)


@pytest.mark.parametrize(
    ("y", "lam", "cause"),
    [(np.ones(29), 1, "30 rows"), (np.full(30, np.nan), 1, "finite"), (np.ones(30), 0, "above 0")],
)
def test_bad_input(y, lam, cause):
    with pytest.raises(ValueError, match=cause):
        designs.lasso(GAUSSIAN, y, lam)


@pytest.mark.parametrize("solve", SOLVERS)
@pytest.mark.parametrize("scale", [1e-200, 1e160])
def test_scales_that_would_overflow_are_refused(solve, scale):
    with pytest.raises(ValueError, match="1e-100 to 1e100"):
        solve(scale * GAUSSIAN, GAUSSIAN[:, 0], 1)
