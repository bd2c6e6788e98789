from math import sqrt

import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import hadamard
from scipy.sparse.linalg import aslinearoperator
from scipy.stats import norm

import designs
import expanders
from designs.guarantees.error_bars import error_bar
from designs.simulation.signals import sparse_signal

POOLS = designs.plan(384, 2, "recovery").build("binary")


def simulate(design, count, sizes, trials, background=0.0, gain_error=0.0, noise=1.0):
    """(signal, readings), with entries between `sizes`, in standard errors."""
    rng, (n, p) = np.random.default_rng(0), design.shape
    for _ in range(trials):
        beta = np.zeros(p)
        beta[rng.choice(p, count, replace=False)] = (
            rng.uniform(*sizes, count) / design.max_column_norm
        )
        gains = 1 + gain_error * rng.standard_normal(n)
        yield beta, (design @ beta) * gains + background + noise * rng.standard_normal(n)


def is_right(result, beta):
    return np.array_equal(result.support, np.flatnonzero(beta))


@pytest.mark.parametrize("sigma", [1.0, None])
def test_exact_support_at_twenty_standard_errors(sigma):
    design = designs.plan(1000, 5, "recovery").build()
    results = [
        (designs.recover(design, y, 5, sigma), beta)
        for beta, y in simulate(design, 5, (20, 20), 60)
    ]
    assert sum(is_right(result, beta) and result.reliable for result, beta in results) >= 57
    assert np.mean([result.sigma for result, _ in results]) == pytest.approx(1, abs=0.05)
    assert any("estimated" in note for note in results[0][0].notes) == (sigma is None)


@pytest.mark.parametrize("sigma", [1.0, None])
@pytest.mark.parametrize(("background", "gain_error"), [(30, 0), (0, 0.1), (10, 0.05)])
def test_background_and_growing_noise(sigma, background, gain_error):
    right = 0
    for beta, y in simulate(POOLS, 2, (200, 2000), 25, background, gain_error):
        result = designs.recover(POOLS, y, 2, sigma)
        assert is_right(result, beta) or not result.reliable
        if result.reliable:
            right += 1
            assert result.background == pytest.approx(background, abs=1.5)
    assert right >= 22


@pytest.mark.parametrize("sigma", [1.0, None])
@pytest.mark.parametrize("count", [3, 6, 15])
def test_more_positives_than_s_are_unreliable_and_have_no_bar(sigma, count):
    for _, y in simulate(POOLS, count, (50, 2000), 10):
        result = designs.recover(POOLS, y, 2, sigma)
        assert result.doubts
        assert (result.reliable, result.error_bar, result.proved.any()) == (False, None, False)


def test_an_understated_sigma_is_noticed():
    for _, y in simulate(POOLS, 2, (200, 300), 5, noise=4.0):
        assert not designs.recover(POOLS, y, 2, 1.0).reliable


@pytest.mark.parametrize("background", [0, 20])
def test_the_error_bar_covers(background):
    design, missed = designs.from_graph(expanders.reed_solomon(13, 3)), 0
    for beta, y in simulate(design, 3, (1, 40), 60, background):
        result = designs.recover(design, y, 3, 1.0, eta=0.1)
        if result.reliable:
            missed += abs(result.coef - beta).max() > result.error_bar
            assert beta[result.support[result.proved]].all()
        else:
            missed += 1
    assert missed <= 6


def test_the_error_bar_is_the_theorems():
    design = designs.from_graph(expanders.reed_solomon(7, 3))
    (n, p), d, overlap, X = design.shape, 7, 2, design.toarray()
    y, h = np.random.default_rng(0).standard_normal(n), d * X - overlap / (2 * d)
    seen = abs(h.T @ (y - 0.3 * X[:, 5])).max()
    noise = 0.5 * sqrt(d - overlap + n * overlap**2 / (4 * d * d)) * norm.isf(0.01 / (2 * p))
    expected = (seen + noise) / (1 - 3 * overlap / (2 * d))
    assert error_bar(design, y, [5], [0.3], 2, 0.5) == pytest.approx(expected)
    assert error_bar(design.normalized("binary"), y, [5], [0.3 / d], 2, 0.5) == pytest.approx(
        expected / d
    )
    with pytest.raises(ValueError, match="too weak"):
        error_bar(design, y, [5], [0.3], 6, 0.5)


@pytest.mark.parametrize("sigma", [0, None])
@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_exact_readings(sigma, unit):
    beta, y = next(simulate(POOLS, 2, (unit, 100 * unit), 1, noise=0))
    result = designs.recover(POOLS, y, 2, sigma)
    np.testing.assert_allclose(result.coef, beta, rtol=1e-9)
    assert result.proved.all()
    assert (result.method == "basis-pursuit") == (sigma == 0)


def test_a_signal_within_the_guarantee_is_not_mistaken_for_a_background():
    # Four of five parallel lines are also a constant less the fifth.
    design = designs.from_graph(expanders.reed_solomon(5, 2))
    result = designs.recover(design, design.columns([0, 1, 2, 3]) @ np.ones(4), 4, 0)
    assert (result.support.tolist(), result.background) == ([0, 1, 2, 3], 0)


@pytest.mark.parametrize("sigma", [0, 1, None])
def test_no_signal(sigma):
    result = designs.recover(POOLS, np.zeros(POOLS.shape[0]), 2, sigma)
    assert (result.support.size, result.reliable) == (0, True)


def test_a_repeated_column_makes_the_answer_unreliable():
    X = POOLS.toarray()[:, [*range(384), 7]]
    result = designs.recover(X, 50 * X[:, 7], 2, 1.0)
    assert "as well" in result.doubts[0]


@pytest.mark.parametrize("options", [{"method": "dantzig"}, {"lam": 20.0}, {"nonnegative": True}])
def test_overrides(options):
    beta, y = next(simulate(POOLS, 2, (100, 200), 1))
    assert is_right(designs.recover(POOLS, y, 2, 1.0, **options), beta)
    negated = designs.recover(POOLS, -y, 2, 1.0, **options)
    assert (negated.values < 0).any() != ("nonnegative" in options)


@pytest.mark.parametrize("sigma", [0, 0.01])
@pytest.mark.parametrize("nonnegative", [False, True])
def test_beyond_the_guarantee_an_equal_explanation_makes_it_unreliable(sigma, nonnegative):
    design, verdicts = designs.from_graph(expanders.reed_solomon(7, 3, 4), "binary"), set()
    for beta, y in simulate(design, 3, (2, 2), 15, noise=sigma):
        result = designs.recover(design, y, 3, sigma, nonnegative=nonnegative)
        assert is_right(result, beta) or not result.reliable
        verdicts.add(result.reliable)
    assert verdicts == {False, True}


def test_columns_of_very_different_lengths():
    rng = np.random.default_rng(0)
    for seed in range(20):
        lengths, beta = 10 ** rng.uniform(-3, 3, 40), np.zeros(40)
        X = designs.gaussian(20, 40, seed, "l2").toarray() * lengths
        beta[rng.choice(40, 2, replace=False)] = 1
        result = designs.recover(X, X @ (beta / lengths) + rng.normal(0, 1e-3, 20), 2, 1e-3)
        assert is_right(result, beta)
        assert result.reliable


@pytest.mark.parametrize("background", [0, 7])
def test_the_error_bar_on_some_rows_bounds_the_worst_signal(background):
    # With no noise, the bound for the estimate 0 must hold for every sparse signal.
    design, rng = (
        designs.from_graph(expanders.reed_solomon(11, 2), "binary"),
        np.random.default_rng(0),
    )
    for _ in range(50):
        support, values = rng.choice(121, 3, replace=False), rng.normal(size=3)
        y, used = design.columns(support) @ values + background, np.ones(121, bool)
        used[rng.choice(design.graph.neighbors(support[:1])[0], 3, replace=False)] = False
        y[~used] = 1e6
        for scan in (True, False):
            bar = error_bar(design, y, [], [], 3, 0, 0.01, bool(background), used=used, scan=scan)
            assert abs(values).max() <= bar <= 6 * abs(values).max()


def test_the_error_bar_of_a_signed_graph_bounds_the_worst_signal():
    design = designs.from_graph(expanders.reed_solomon(7, 2), "binary").signed()
    X = design.toarray()
    gram = X.T @ X
    for column in range(49):
        # Two neighbours with the signs that take the most from the column's own sum.
        others = np.argsort(-abs(gram[column]))[1:3]
        y = X[:, column] - X[:, others] @ np.sign(gram[column, others])
        for scan in (True, False):
            assert 1 <= error_bar(design, y, [], [], 3, 0, scan=scan) <= 3
    assert designs.recover(design, 90 * X[:, 3], 1, 1).proved.tolist() == [True]
    assert designs.recover(design, 9 * X[:, 3] + 5, 1, 1).error_bar is None


@pytest.mark.parametrize("intercept", [0, 5])
def test_a_column_of_ones_is_no_background(intercept):
    rng = np.random.default_rng(0)
    X = np.column_stack([np.ones(200), rng.normal(size=(200, 9))])
    result = designs.recover(X, intercept + 2 * X[:, 3] + rng.normal(size=200))
    assert (result.reliable, result.support.tolist()) == (True, [0, 3][not intercept :])


def test_progress_rises_to_its_total_and_can_stop_the_work():
    y, calls = POOLS.columns([17, 200]) @ [40.0, 25.0], []
    designs.recover(POOLS, y, progress=lambda *call: calls.append(call))
    done, total = np.transpose(calls)
    assert (np.diff(done) > 0).all()
    assert (done < total).tolist() == [True] * (done.size - 1) + [False]
    calls.clear()
    designs.recover_each(POOLS, np.column_stack([y, y]), progress=lambda *call: calls.append(call))
    assert calls == [(1, 2), (2, 2)]
    with pytest.raises(ZeroDivisionError):
        designs.recover(POOLS, y, progress=lambda done, total: 1 / 0)


def test_an_operator_is_decoded_like_its_matrix():
    design = designs.from_graph(expanders.reed_solomon(13, 3, p=512), "l2")
    mixing = aslinearoperator(sparse.kron(sparse.eye_array(128), hadamard(4) / 2))
    beta = np.zeros(512)
    beta[[5, 200, 333]] = 30, -45, 60
    y = design @ (mixing @ beta) + np.random.default_rng(0).normal(size=169)
    result = designs.recover(design @ mixing, y, sigma=1)
    expected = designs.recover(design @ (mixing @ np.eye(512)), y, sigma=1)
    assert result.reliable
    assert is_right(result, beta)
    np.testing.assert_allclose(result.values, expected.values)


def test_each_vector_is_decoded_and_a_bad_one_is_named():
    Y = POOLS.columns([17, 200]) @ np.array([[40.0, 0], [25, 9]])
    for vectors in (Y, designs.Measurements(Y, ("a", "b"))):
        assert [r.support.tolist() for r in designs.recover_each(POOLS, vectors, 2, 0)] == [
            [17, 200],
            [200],
        ]
    Y[:, 1] = np.nan
    with pytest.raises(ValueError, match="b: every reading is missing"):
        designs.recover_each(POOLS, designs.Measurements(Y, ("a", "b")))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "basis-pursuit", "lam": 1}, "takes no lam"),
        ({"method": "list-recovery"}, "needs a reed-solomon"),
        ({"method": "omp"}, "one of lasso"),
        ({"background": "yes"}, "None, True or False"),
        ({"sigma": 1e300}, "at most 1e100"),
        ({"progress": 3}, "a function of"),
        ({"eta": 1}, "between 0 and 1"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(ValueError, match=cause):
        designs.recover(designs.gaussian(10, 20), np.arange(10.0), **options)


@pytest.mark.parametrize(("background", "scale"), [(0, 1), (20, -2)])
def test_message_passing_decodes_where_the_lasso_cannot(background, scale):
    graph = expanders.random_left_regular(135, 8000, 8, 0)
    design = designs.from_matrix(scale * designs.from_graph(graph, "binary").tocsc())
    passed = least_norm = 0
    for seed in range(6):
        signal = sparse_signal(np.random.default_rng(seed), 8000, 18, 5)
        y = signal.image(design) + background + np.random.default_rng(seed).normal(size=135)
        y[0] = np.nan
        result = designs.recover(design, y, 18, 1)
        passed += result.reliable and set(result.support) == set(signal.support)
        least_norm += designs.basis_pursuit(design, signal.image(design)).support.size == 18
    assert passed >= 4
    assert least_norm <= 1


def test_a_few_rounded_readings_are_not_fitted_exactly_by_chance():
    design = designs.from_graph(expanders.reed_solomon(3, 3, p=12), "binary")
    for seed in range(30):
        y = np.rint(design.columns([6]) @ [1400] + np.random.default_rng(seed).normal(100, 1.5, 9))
        assert designs.recover(design, y).support.tolist() == [6]
        assert designs.recover(design, y, s=1).reliable
