import numpy as np
import pytest
from sklearn.linear_model import Lasso
from threadpoolctl import threadpool_limits

import designs
import expanders
from designs.guarantees.support_recovery import (
    C2,
    c2_probability,
    candidates,
    conditions,
    hypotheses,
    thresholds,
)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """Thousands of tiny solves crawl when BLAS threads wait for busy cores."""
    with threadpool_limits(1):
        yield


def draw(rng, n, p, k, size, epsilon=1.0):
    x0 = np.zeros(p)
    x0[rng.choice(p, k, replace=False)] = size * rng.choice([-1, 1], k)
    w = rng.standard_normal(n)
    return x0, epsilon * w / np.linalg.norm(w)


def test_thresholds_at_the_papers_size():
    first, second, third = (thresholds(theorem, 8000, 32000, 0.8, 0.8) for theorem in (1, 2, 3))
    assert (first.k, first.gamma, first.T) == pytest.approx((246.78, 0.113872, 0.62630), rel=1e-4)
    assert (second.gamma, second.T) == pytest.approx((0.163332, 0.89833), rel=1e-4)
    assert second.tail == pytest.approx(0.0034487, rel=1e-3)
    assert (third.gamma, third.T, third.l2_error) == pytest.approx((first.gamma, 0, 4))


@pytest.mark.parametrize(("k", "law"), [(247, 0.973), (308, 0.808), (370, 0.371)])
def test_the_law_at_the_papers_size(k, law):
    gamma = thresholds(1, 8000, 32000, 0.8, 0.8).gamma
    assert c2_probability(8000, 32000, k, gamma) == pytest.approx(law, abs=6e-4)


@pytest.mark.parametrize(("k", "gamma"), [(1, 0.5), (3, 0.8), (4, 50.0)])
def test_the_law_matches_fresh_gaussian_matrices(k, gamma):
    rng, n, p, trials = np.random.default_rng(k), 30, 60, 800
    held = sum(
        bool(conditions(rng.normal(0, n**-0.5, (n, p)), *draw(rng, n, p, k, 1), gamma).c2)
        for _ in range(trials)
    )
    law = c2_probability(n, p, k, gamma)
    assert 0.1 < law < 0.9
    assert held / trials == pytest.approx(law, abs=3.5 * np.sqrt(law * (1 - law) / trials))


@pytest.mark.parametrize(
    "design", [designs.gaussian(49, 150), designs.from_graph(expanders.reed_solomon(7, 3), "l2")]
)
def test_the_conditions_decide_what_a_real_lasso_finds(design):
    rng, matrix, (n, p), seen = np.random.default_rng(0), design.toarray(), design.shape, set()
    for _ in range(60):
        x0, w = draw(rng, n, p, 3, rng.uniform(0.5, 2))
        found = conditions(design, x0, w, 0.6)
        solver = Lasso(0.6 / n, fit_intercept=False, tol=1e-12, max_iter=10**5)
        fit = solver.fit(matrix, matrix @ x0 + w).coef_
        assert found.recovers == np.array_equal(np.sign(fit), np.sign(x0))
        seen.add((found.c1, bool(found.c2)))
    assert len(seen) == 4


def test_a_repeated_column_is_a_tie_and_not_a_success():
    matrix = np.array([[1.0, 1, 0], [0, 0, 1]])
    found = conditions(matrix, [5, 0, 0], [0.1, 0.1], 1)
    assert (found.c1, found.c2, found.recovers) == (True, C2.TIE, False)
    with pytest.raises(ValueError, match="linearly independent"):
        conditions(matrix, [5, 5, 0], [0.1, 0.1], 1)


def test_no_signal_is_recovered_while_gamma_exceeds_the_noise():
    assert conditions(np.eye(2), [0, 0], [0.3, 0.1], 0.31).recovers
    assert not conditions(np.eye(2), [0, 0], [0.3, 0.1], 0.29).recovers


def test_prefixes_share_a_factor_up_to_the_first_dependent_column():
    rng = np.random.default_rng(0)
    columns, signs, w = rng.normal(size=(20, 8)), rng.choice([-1.0, 1], 8), rng.normal(size=20)
    columns[:, 5] = columns[:, 0] - columns[:, 3]
    *sound, sixth, eighth = candidates(columns, signs, w, [2, 5, 6, 8])
    assert sixth is eighth is None
    for k, candidate in zip((2, 5), sound, strict=True):
        inverse = np.linalg.pinv(columns[:, :k])
        assert candidate.dual == pytest.approx(inverse.T @ signs[:k])
        assert candidate.fitted_noise == pytest.approx(inverse @ w)
        assert candidate.unfitted_noise == pytest.approx(w - columns[:, :k] @ inverse @ w)


@pytest.mark.parametrize("theorem", [1, 2, 3])
def test_each_conclusion_by_simulation(theorem):
    n, p, alpha, beta, trials = 500, 1200, 0.8, 0.5, 20
    rng, design = np.random.default_rng(theorem), designs.gaussian(n, p, seed=theorem)
    limits, held = thresholds(theorem, n, p, alpha, beta), 0
    for _ in range(trials):
        large, w = draw(rng, n, p, int(limits.k), limits.T or 1, 0.5 if theorem == 2 else 1)
        if theorem == 3:
            large *= rng.uniform(0, 1.5, p)
        x0 = large + (large == 0) * draw(rng, n, p, 100, limits.tail)[0]
        assert all(hypotheses(theorem, x0, w, alpha, beta).values())
        fit = designs.lasso(design, design @ x0 + w, limits.gamma).coef
        if theorem == 3:
            assert 0 < np.count_nonzero(fit * x0) < np.count_nonzero(x0)
            held += not fit[x0 == 0].any() and np.linalg.norm(fit - x0) <= limits.l2_error
        else:
            held += np.array_equal(np.sign(fit), np.sign(large))
    assert held >= trials - 1


@pytest.mark.parametrize(
    ("theorem", "k", "size", "tail", "epsilon", "beta", "unmet"),
    [
        (1, 15, 3.0, 0, 1.0, 0.5, "sparsity"),
        (1, 14, 2.0, 0, 1.0, 0.5, "signal"),
        (1, 14, 3.0, 0, 1.01, 0.5, "noise"),
        (1, 14, 3.0, 0, 1.0, 0.9, "dimension"),
        # Within the printed 4/5, but not the 1/5 of the proof.
        (2, 14, 3.0, 0.03, 0.5, 0.5, "tail"),
        (2, 14, 3.0, 0.01, 0.99, 0.5, "noise"),
        (3, 14, 0.1, 0, 1.0, 0.8, "conditioning"),
    ],
)
def test_each_hypothesis_can_fail_alone(theorem, k, size, tail, epsilon, beta, unmet):
    x0, w = draw(np.random.default_rng(0), 500, 1200, k, size, epsilon)
    x0[np.flatnonzero(x0 == 0)[0]] = tail
    met = hypotheses(theorem, x0, w, 0.8, beta)
    assert [name for name in met if not met[name]] == [unmet]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: thresholds(4, 10, 20, 0.5, 0.5), "theorem must be at most 3"),
        (lambda: thresholds(1, 10, 20, 1, 0.5), "alpha must be below 1"),
        (lambda: c2_probability(10, 20, 10, 1), "at most 9"),
        (lambda: conditions(np.eye(2), [1, 0, 0], [0, 0], 1), "x0 must be a vector of 2"),
        (lambda: conditions(np.eye(2), [1, 0], [0, np.nan], 1), "w must be finite"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
