from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.optimize import linprog

import designs
import expanders
from designs.guarantees.covariance import GaussianNoise
from designs.guarantees.noise import independent_level
from designs.guarantees.one_signal.certificate import certify, evaluate
from designs.guarantees.one_signal.events import noise_levels, observed_sizes
from designs.guarantees.one_signal.inequalities import inequalities
from designs.guarantees.one_signal.search import Combination
from designs.guarantees.one_signal.span import largest_eigenvalue, span_of

RANDOM = designs.from_graph(expanders.random_left_regular(p=2000, n=230, degree=15), "l2")
SMALL = designs.gaussian(40, 80)


def signal(rng, p, s):
    beta = np.zeros(p)
    beta[rng.choice(p, s, replace=False)] = rng.choice([-1, 1], s) * rng.uniform(1, 2, s)
    return beta


def certified(X, beta, s=None):
    return certify(X, np.flatnonzero(beta), beta[beta != 0], s)


def errors(X, gamma):
    return np.array([np.linalg.norm(X @ gamma), abs(gamma).sum(), np.linalg.norm(gamma)])


def as_array(bounds):
    return np.array([bounds.prediction, bounds.l1, bounds.l2])


def autoregressive(n, rho=0.8):
    return rho ** abs(np.subtract.outer(np.arange(n), np.arange(n)))


def small_cases(count):
    """Matrices of uneven scale with tails, and noise that may be aimed at the support."""
    rng = np.random.default_rng(0)
    for case in range(count):
        n = int(rng.integers(3, 10))
        p, s = n + int(rng.integers(-1, 6)), int(rng.integers(1, 3))
        kinds = rng.normal(size=(n, p)), rng.random((n, p)) < 0.4, np.eye(n, p) + 0.02
        matrix = kinds[case % 3] * rng.uniform(0.7, 1.4, p)
        beta = signal(rng, p, s) * 10 ** rng.uniform(-1, 2)
        z = 0.1 * (rng.normal(size=n) if case % 2 else -matrix @ np.sign(beta))
        beta += (case % 5 == 0) * 0.02 * rng.normal(size=p)
        X = designs.from_matrix(matrix)
        if X.nnz and (certificate := certified(X, beta, s)):
            yield X, beta, z, certificate, rng


@pytest.mark.parametrize("estimator", ["lasso", "dantzig"])
def test_the_bounds_hold_at_the_true_noise_levels_and_are_reached(estimator):
    ratios = []
    for X, beta, z, certificate, rng in small_cases(150):
        sizes = observed_sizes(certificate, estimator, z)
        factor = rng.choice([1, 1.5, 5] if estimator == "dantzig" else [0.1, 1, 5])
        lam = factor * abs(X.T @ z).max()
        fit = getattr(designs, estimator)(X, X @ beta + z, lam, tol=1e-10)
        bounds = inequalities(certificate, estimator, beta[beta != 0], lam, sizes)
        ratios.append(errors(X, fit.coef - beta) / as_array(bounds))
    assert len(ratios) > 80
    assert np.max(ratios) < 1 + 1e-6
    assert np.max(ratios, axis=0).min() > 0.7


@pytest.mark.parametrize("lam", [0.6, 0.9])
def test_soft_thresholding_of_pure_noise_meets_the_l1_bound(lam):
    certificate = certified(designs.from_matrix(np.eye(3)), np.zeros(3))
    sizes = observed_sizes(certificate, "lasso", np.array([1.0, 0, 0]))
    bounds = inequalities(certificate, "lasso", np.empty(0), lam, sizes)
    assert 1 - lam <= bounds.l1 < 1.02 * (1 - lam)


def test_no_point_that_the_dantzig_proof_admits_exceeds_its_bounds():
    """The proof uses only feasibility and, at λ = λ₀, ‖β̂‖₁ ≤ ‖β*‖₁. Climb over that polytope."""
    ratios = []
    for X, beta, z, certificate, rng in small_cases(45):
        A, sizes = X.toarray(), observed_sizes(certificate, "dantzig", z)
        gram, centre = np.hstack([A.T @ A, -A.T @ A]), A.T @ (A @ beta + z)
        rows = np.vstack([gram, -gram, np.ones(2 * beta.size)])
        limits = [*(sizes.lam0 + centre), *(sizes.lam0 - centre), abs(beta).sum()]
        bounds = inequalities(certificate, "dantzig", beta[beta != 0], sizes.lam0, sizes)
        for slope in (lambda gamma, A=A: A.T @ A @ gamma, np.sign):
            gamma = rng.normal(size=beta.size)
            for _ in range(2):
                found = linprog(np.r_[-slope(gamma), slope(gamma)], rows, limits).x
                gamma = np.subtract(*found.reshape(2, -1)) - beta
            ratios.append(errors(X, gamma) / as_array(bounds))
    assert 0.8 < np.max(ratios) < 1 + 1e-6


@pytest.mark.parametrize(("s", "least"), [(10, (0.62, 0.16, 0.22)), (30, (0.63, 0.09, 0.11))])
def test_the_bounds_are_tight_far_past_those_for_every_signal(s, least):
    rng, lam, ratios = np.random.default_rng(s), independent_level(RANDOM, 0.01).lam0, []
    for _ in range(6):
        beta = signal(rng, 2000, s)
        y = RANDOM @ beta + 0.01 * rng.normal(size=230)
        lasso, dantzig = (
            errors(RANDOM, getattr(designs, name)(RANDOM, y, lam).coef - beta)
            / as_array(designs.signal_bounds(RANDOM, beta, 0.01, lam, name))
            for name in ("lasso", "dantzig")
        )
        ratios.append([lasso[0], lasso[1], dantzig[0]])
    assert np.max(ratios) < 1
    assert (np.mean(ratios, axis=0) > least).all()


def test_a_bound_exists_just_where_basis_pursuit_recovers():
    rng, outcomes = np.random.default_rng(0), []
    for s in [*range(11, 21)] * 6:
        beta = signal(rng, 80, s)
        recovered = np.allclose(designs.basis_pursuit(SMALL, SMALL @ beta).coef, beta, atol=1e-6)
        outcomes.append((recovered, certified(SMALL, beta) is not None))
    assert (False, True) not in outcomes
    assert outcomes.count((False, False)) > 10
    assert outcomes.count((True, True)) >= max(20, 19 * outcomes.count((True, False)))


def test_the_evaluation_does_not_trust_the_search():
    rng, A = np.random.default_rng(1), SMALL.toarray()
    support, signs = np.array([3, 7]), np.array([1.0, -1.0])
    span, inverse = span_of(A[:, support]), np.linalg.pinv(A[:, support])
    weights = np.r_[span.gram_inverse @ signs, 0] + 0.02 * rng.normal(size=3)
    offered = Combination(np.array([3, 7, 9]), weights)
    found = evaluate(SMALL, span, np.arange(2), signs, [offered])
    h = A[:, offered.columns] @ weights
    h += inverse.T @ (signs - h @ A[:, support])
    rest = np.delete(A, support, axis=1)
    theta = abs(h @ rest)
    assert theta.max() <= found.theta[0] < theta.max() + 0.15
    assert ((1 + abs(inverse @ rest).sum(axis=0)) / (1 - theta)).max() <= found.l1_factor[0]
    assert np.linalg.norm(h) <= np.hypot(found.along, found.across[0])
    wrong = Combination(support, -span.gram_inverse @ signs)
    assert evaluate(SMALL, span, np.arange(2), signs, [wrong]) is None


@pytest.mark.parametrize("closeness", [1e-1, 1e-3])
def test_the_pseudo_inverse_is_within_its_miss_of_the_exact_one(closeness):
    columns = np.array([[1, 1], [1 / 3, 1 / 3 + closeness], [0.7, 0.7]])
    span, exact = span_of(columns), np.vectorize(Fraction)(columns)
    (a, b), (_, d) = exact.T @ exact
    duals = exact @ np.array([[d, -b], [-b, a]]) / (a * d - b * b)
    assert 0 < ((np.vectorize(Fraction)(span.duals) - duals) ** 2).sum() <= span.miss**2
    least = Fraction(span.least) ** 2
    assert least < a
    assert (a - least) * (d - least) > b * b
    assert span.least == pytest.approx(np.linalg.svd(columns)[1][-1], rel=1e-6)


def test_a_wrong_eigensolver_only_weakens_the_bound(monkeypatch):
    monkeypatch.setattr(np.linalg, "eigh", lambda matrix: (np.array([1.0, 2.0]), np.eye(2)))
    assert largest_eigenvalue(np.array([[1.0, 3.0], [3.0, 2.0]])) > 4.55


@pytest.mark.parametrize(
    ("matrix", "beta"),
    [
        ([[1, 1, 0], [2, 2, 1]], [1, 0, 0]),
        ([[1, 1, 0], [2, 2, 1]], [1, 1, 0]),
        ([[1, 1, 0], [2, 2, 1]], [1, 1, 1]),
        ([[0, 1], [0, 2]], [1, 0]),
        # The third column is the mean of the others, so θ is exactly 1.
        ([[0.2, 0.6, 0.4], [1, 0, 0.5], [0, 1, 0.5]], [1, 1, 0]),
    ],
)
def test_a_signal_that_is_not_the_only_answer_has_no_bound(matrix, beta):
    assert designs.signal_bounds(matrix, beta, 0.1, 1.0) is None


@pytest.mark.parametrize(("estimator", "rho"), list(product(["lasso", "dantzig"], [None, 0.8])))
def test_the_noise_stays_within_its_levels_as_often_as_promised(estimator, rho):
    rng, covariance = np.random.default_rng(2), rho and autoregressive(40, rho)
    certificate = certified(SMALL, signal(rng, 80, 4))
    levels = noise_levels(certificate, estimator, GaussianNoise.checked(40, 3, 0.3, covariance))
    draws = 3 * rng.multivariate_normal(np.zeros(40), autoregressive(40, rho or 0.0), 400)
    sizes = [observed_sizes(certificate, estimator, z) for z in draws]
    assert 0.7 < np.mean([size.within(levels) for size in sizes]) < 1
    for place in range(4 if estimator == "dantzig" else 3):
        shares = np.array([np.max(size[place] / levels[place]) for size in sizes])
        assert np.mean(shares > 1) < (0.3 if place == 2 else 0.14)
        assert shares.max() > 0.7


def test_the_dantzig_events_spend_no_more_than_eta():
    certificate = certified(SMALL, signal(np.random.default_rng(3), 80, 4))
    levels = noise_levels(certificate, "dantzig", GaussianNoise(1.0, 0.05))
    columns = 1 - 2 * stats.norm.sf(levels.lam0 / SMALL.max_column_norm)
    duals = 2 * stats.norm.sf(levels.duals / np.linalg.norm(certificate.h, axis=1)).sum()
    others = stats.chi2.sf(levels.along**2, 4) + stats.chi2.sf(levels.across**2, 36) + duals
    assert 0.95 <= columns**80 * (1 - others) < 0.9501


@pytest.mark.parametrize("covariance", [None, autoregressive(230)])
def test_the_dantzig_selector_has_a_bound_from_the_noise_level_on(covariance):
    A, beta = RANDOM.toarray(), signal(np.random.default_rng(4), 2000, 5)
    variances = ((A if covariance is None else covariance @ A) * A).sum(axis=0)
    level = 0.1 * variances.max() ** 0.5 * stats.norm.isf(0.01 / 4000)
    found = [
        designs.signal_bounds(RANDOM, beta, 0.1, lam, "dantzig", covariance=covariance)
        for lam in (0.999 * level, level)
    ]
    assert [bounds is None for bounds in found] == [True, False]


@pytest.mark.parametrize(("n", "offset"), list(product([3, 4, 6], [2.0**20, 2.0**46, 2.0**52])))
def test_rounding_cannot_hide_the_variance_beside_a_large_shared_offset(n, offset):
    """Differences of two readings cancel the offset, and have the variance 2 exactly."""
    X, covariance = np.eye(n, n - 1) - np.eye(n, n - 1, -1), offset + np.eye(n)
    level = 2**0.5 * stats.norm.isf(0.01 / (2 * (n - 1)))
    assert GaussianNoise.checked(n, 1, 0.01, covariance).level(designs.from_matrix(X)) > (
        level * (1 - 1e-6)
    )
    beta = np.zeros(n - 1)
    assert (
        designs.signal_bounds(X, beta, 1, 0.999 * level, "dantzig", covariance=covariance) is None
    )


def test_a_singular_covariance_has_a_bound_at_the_usual_lam():
    A, beta = SMALL.toarray(), signal(np.random.default_rng(9), 80, 3)
    level = abs(A.sum(axis=0)).max() * stats.norm.isf(0.01 / 160)
    bounds = designs.signal_bounds(A, 100 * beta, 1, level, "dantzig", covariance=np.ones((40, 40)))
    fit = designs.dantzig(A, A @ (100 * beta) + 3, level)
    assert (errors(A, fit.coef - 100 * beta) < as_array(bounds)).all()


@pytest.mark.parametrize("estimator", ["lasso", "dantzig", "basis-pursuit"])
def test_neither_signal_nor_noise_leaves_no_error(estimator):
    assert (
        as_array(designs.signal_bounds(SMALL, np.zeros(80), 0, 1e-50, estimator)) < 1e-100
    ).all()


def test_basis_pursuit_is_bounded_by_the_tail():
    rng = np.random.default_rng(5)
    beta = signal(rng, 80, 4)
    assert designs.signal_bounds(SMALL, beta, 0, 0, "basis-pursuit").l1 < 1e-100
    beta += 1e-3 * rng.normal(size=80)
    bounds = designs.signal_bounds(SMALL, beta, 0, 0, "basis-pursuit", s=4)
    error = abs(designs.basis_pursuit(SMALL, SMALL @ beta).coef - beta).sum()
    assert error < bounds.l1 < 30 * error


def test_no_signal_at_all_is_bounded_too():
    z = np.random.default_rng(6).normal(size=40)
    bounds = designs.signal_bounds(SMALL, np.zeros(80), 1, 0.5)
    found = errors(SMALL, designs.lasso(SMALL, z, 0.5).coef)
    assert (found < as_array(bounds)).all()
    assert bounds.prediction < 3 * found[0]


def test_a_million_columns_need_no_table():
    X = designs.from_graph(expanders.reed_solomon(101, 3, 8), "l2").shuffled(1)
    beta = sparse.coo_array(([1.0, -2.0, 1.5], ([5, 70_000, 999_999],)), shape=(X.shape[1],))
    y = X @ beta + 0.01 * np.random.default_rng(7).normal(size=X.shape[0])
    error = X @ (designs.lasso(X, y, 0.1).coef - beta.toarray())
    assert 0.3 < np.linalg.norm(error) / designs.signal_bounds(X, beta, 0.01, 0.1).prediction < 1


@pytest.mark.parametrize("scale", [2.0**-60, 2.0**60])
def test_the_bounds_follow_the_scale_of_the_design(scale):
    beta = signal(np.random.default_rng(8), 80, 5)
    plain = designs.signal_bounds(SMALL, beta, 0.1, 0.5)
    scaled = designs.signal_bounds(scale * SMALL.toarray(), beta, 0.1 * scale, 0.5 * scale**2)
    assert as_array(scaled) == pytest.approx(as_array(plain) * [scale, 1, 1], rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"beta": [1.0]}, "each of the 2 columns"),
        ({"beta": [np.nan, 0]}, "beta must be finite"),
        ({"lam": 0}, "lam must be above 0"),
        ({"lam": 1e-200}, "lam must lie between"),
        ({"eta": 1}, "eta must lie between"),
        ({"s": 3}, "at most 2"),
        ({"estimator": "ridge"}, "estimator must be one of"),
        ({"estimator": "basis-pursuit"}, "needs sigma = 0"),
        ({"covariance": np.eye(3)}, "must be 2 × 2"),
        ({"covariance": [[1, 0.5], [0, 1]]}, "symmetric"),
        ({"covariance": [[1, 2], [2, 1]]}, "no negative eigenvalue"),
        ({"covariance": [[1, 0], [0, np.nan]]}, "covariance must be of size"),
        ({"X": sparse.linalg.aslinearoperator(np.eye(2))}, "operator"),
    ],
)
def test_bad_input(changed, message):
    with pytest.raises(ValueError, match=message):
        designs.signal_bounds(**{"X": np.eye(2), "beta": [1, 0], "sigma": 1, "lam": 1, **changed})
