"""Each constant against its definition, solved pattern by pattern with SciPy's general solvers."""

from fractions import Fraction
from itertools import combinations, product
from math import inf, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import hadamard, null_space
from scipy.optimize import linprog, minimize, nnls

import designs
import expanders
from designs.constants.study.measuring import begin_study
from designs.constants.study.nonnegative_least_squares import nearest_mixture
from designs.testing import cone_vectors, design_matrices, sparse_signals
from expanders._support.budget import Budget


def patterns(p, s):
    for size in range(1, s + 1):
        for support, signs in product(
            combinations(range(p), size), product([1, -1], repeat=size - 1)
        ):
            v = np.zeros(p)
            v[list(support)] = 1, *signs
            yield v


def true_alpha(X, s):
    n, p = X.shape
    rows = {
        "A_eq": np.hstack([X, -X]),
        "b_eq": np.zeros(n),
        "A_ub": np.ones((1, 2 * p)),
        "b_ub": [1],
    }
    return max(-linprog(np.concatenate([-v, v]), **rows).fun for v in patterns(p, s))


def true_rip1(X, s):
    unit, n = X / np.maximum(abs(X).sum(axis=0), 1e-300), len(X)

    def least(v):
        signed, size = (unit * v)[:, v != 0], np.count_nonzero(v)
        rows = np.block([[signed, -np.eye(n), np.eye(n)], [np.ones(size), np.zeros(2 * n)]])
        return linprog([0] * size + [1] * 2 * n, A_eq=rows, b_eq=[0] * n + [1]).fun

    return 1 - min(map(least, patterns(X.shape[1], s)))


def least_norm(matrix, equal, at_most):
    """The least ‖matrix·x‖₂ over x ≥ 0, ⟨equal, x⟩ = 1 and ⟨at_most, x⟩ ≤ 0."""
    gram = matrix.T @ matrix
    constraints = [
        {"type": "eq", "fun": lambda x: equal @ x - 1, "jac": lambda x: equal},
        {"type": "ineq", "fun": lambda x: -at_most @ x, "jac": lambda x: -at_most},
    ]
    start = (equal > 0) / equal[equal > 0].sum()
    result = minimize(
        lambda x: (x @ gram @ x, 2 * gram @ x),
        start,
        jac=True,
        method="SLSQP",
        bounds=[(0, None)] * equal.size,
        constraints=constraints,
        options={"ftol": 1e-15, "maxiter": 500},
    )
    return sqrt(max(result.fun, 0))


def true_delta(X, s, kappa, divisor=sqrt):
    """From the primal side: the least ‖Xγ‖₂ with ⟨v, γ⟩ − κ‖γ‖₁ = 1."""
    if true_alpha(X, s) > kappa:
        return inf
    p, both = X.shape[1], np.hstack([X, -X])
    return max(
        1 / least_norm(both, np.concatenate([v, -v]) - kappa, np.zeros(2 * p)) / divisor(v @ v)
        for v in patterns(p, s)
    )


def true_phi(X, s, c0):
    def value(v):
        rest, size = X[:, v == 0], np.count_nonzero(v)
        matrix = np.hstack([(X * v)[:, v != 0], rest, -rest])
        on = (np.arange(matrix.shape[1]) < size) * 1.0
        return sqrt(size) * least_norm(matrix, on, 1 - on - c0 * on)

    return min(map(value, patterns(X.shape[1], s)))


def true_rip2(X, s):
    unit = X / np.maximum(np.linalg.norm(X, axis=0), 1e-300)
    blocks = (unit[:, support] for support in map(list, combinations(range(X.shape[1]), s)))
    return max(abs(np.linalg.eigvalsh(block.T @ block) - 1).max() for block in blocks)


def graph(columns):
    return designs.from_graph(expanders.from_neighbors(columns)).toarray()


GAUSSIAN = designs.gaussian(6, 7, seed=3).toarray()
CASES = {
    "gaussian": (GAUSSIAN, 2),
    "s above p/2": (GAUSSIAN[:4, :5], 4),
    "tall": (GAUSSIAN[:, :4], 2),
    "uneven columns": (GAUSSIAN * np.geomspace(0.3, 3, 7), 1),
    "graph": (designs.from_graph(expanders.random_left_regular(7, 8, 3, seed=5)).toarray(), 2),
    "repeated column": (graph([[0, 1], [0, 1], [1, 2], [2, 3]]), 2),
    "repeated real column": (GAUSSIAN[:, [0, 1, 2, 0]], 1),
    "degree 1": (graph([[0], [1], [1], [2]]), 3),
    "disjoint": (graph([[0, 1], [2, 3], [4, 5]]), 3),
    "empty column": (np.array([[1.0, 0, 2], [0, 0, 1]]), 1),
    "zero": (np.zeros((2, 3)), 2),
    "one column": (np.array([[3.0], [-4.0]]), 1),
    "negative graph": (-graph([[0, 1], [1, 2], [0, 2], [0, 3]]), 1),
}
CONSTANTS = {
    "nullspace": (designs.nullspace, true_alpha, ()),
    "rip1": (designs.rip1, true_rip1, ()),
    "rip2": (designs.rip2, true_rip2, ()),
    "udp": (designs.udp, true_delta, (0.47,)),
    "udp at a large κ": (designs.udp, true_delta, (0.93,)),
    "hs1": (designs.hs1, lambda X, s, kappa: true_delta(X, s, kappa, lambda _: s), (0.71,)),
    "compatibility": (designs.compatibility, true_phi, (1,)),
    "compatibility in a narrow cone": (designs.compatibility, true_phi, (0.1,)),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("name", CONSTANTS)
def test_intervals_hold_the_truth_and_close(case, name):
    (X, s), (ours, reference, arguments) = CASES[case], CONSTANTS[name]
    truth = reference(X, s, *arguments)
    closed, hurried = ours(X, s, *arguments), ours(X, s, *arguments, time_limit=0)
    expected = pytest.approx(truth, rel=1e-5, abs=1e-6)
    assert float(closed.lower) == expected
    assert float(closed.upper) == expected
    assert hurried.lower <= closed.upper
    assert closed.lower <= hurried.upper


@pytest.mark.parametrize(
    ("s", "alpha", "delta", "phi", "rip1"),
    [
        (1, "1/10", 1.341641, 0.388057, 0),
        (2, "1/5", 1.5, 0.3, 0.2),
        (3, "3/10", 1.574249, 0.216401, 0.266667),
    ],
)
def test_known_values_of_reed_solomon(s, alpha, delta, phi, rip1):
    X = expanders.reed_solomon(5, 2)
    bound = designs.nullspace(X, s)
    assert bound.lower == bound.upper == Fraction(alpha)
    bounds = designs.udp(X, s, 0.4), designs.compatibility(X, s, 1), designs.rip1(X, s)
    assert all(bound.tight for bound in bounds)
    assert [float(bound.upper) for bound in bounds] == pytest.approx([delta, phi, rip1], abs=1e-6)


@pytest.mark.parametrize("X", [designs.gaussian(18, 22), expanders.random_left_regular(18, 22, 4)])
def test_the_default_budget_closes_a_small_design(X):
    assert designs.rip1(X, 2).tight
    assert designs.nullspace(X, 2).tight
    assert designs.udp(X, 2, 0.45).tight
    phi, eigenvalue = designs.compatibility(X, 2, 1), designs.restricted_eigenvalue(X, 2, 1)
    assert phi.tight
    assert phi.lower / sqrt(2) - 1e-6 <= eigenvalue.lower < eigenvalue.upper <= phi.upper + 1e-6


@pytest.mark.parametrize("c", [1e-60, 1e-9, 7, 1e60])
def test_scaling(c):
    assert designs.nullspace(c * GAUSSIAN, 1).upper == pytest.approx(true_alpha(GAUSSIAN, 1))
    assert designs.udp(c * GAUSSIAN, 1, 0.6).upper * c == pytest.approx(
        true_delta(GAUSSIAN, 1, 0.6)
    )
    assert designs.compatibility(c * GAUSSIAN, 1, 1).lower / c == pytest.approx(
        true_phi(GAUSSIAN, 1, 1)
    )


def least_ratio(X, s, c0):
    """The restricted eigenvalue at s = 2, from the QP at each of many directions of γ_S."""

    def value(support, angle):
        head, rest = np.array([np.cos(angle), np.sin(angle)]), np.delete(X, support, axis=1)
        points = (X[:, support] @ head)[:, None] + c0 * abs(head).sum() * np.hstack([rest, -rest])
        weights = nnls(np.vstack([points, np.ones(points.shape[1])]), np.eye(len(X) + 1)[-1])[0]
        return np.linalg.norm(points @ weights) / weights.sum()

    supports = map(list, combinations(range(X.shape[1]), s))
    return min(value(*case) for case in product(supports, np.linspace(0, np.pi, 180)))


def test_the_restricted_eigenvalue_has_a_local_search_of_its_own():
    X = designs.gaussian(9, 5, seed=3).toarray() * np.geomspace(1, 6, 5)
    bound, truth = designs.restricted_eigenvalue(X, 2), least_ratio(X, 2, 1)
    assert bound.lower <= truth
    assert bound.upper == pytest.approx(truth, rel=2e-3)
    phi = designs.compatibility(X, 2).witness
    at_phi = np.linalg.norm(X[:, phi.columns] @ phi.gamma) / np.linalg.norm(
        phi.gamma[phi.on_support]
    )
    assert bound.upper < 0.97 * at_phi


@pytest.mark.parametrize(
    ("X", "source"),
    [
        (np.linalg.qr(designs.gaussian(6, 6).toarray())[0] + 0.01 * np.eye(6), "RIP₂"),
        (designs.gaussian(200, 6).toarray(), "RIP₂ of all columns"),
        (np.hstack([np.eye(16), hadamard(16)[:, :2] / 4]), "RIP₂ and the coherence"),
    ],
)
def test_rip2_raises_the_lower_end_of_the_restricted_eigenvalue(X, source):
    result = designs.verify(X, 2, ["compatibility", "restricted-eigenvalue"], c0=0.25)
    phi, bound = result.constants.values()
    assert bound.lower_source.startswith(source)
    assert phi.upper / sqrt(2) < bound.lower <= bound.upper
    assert designs.check(X, result.certificate())


def test_constants_share_their_programs(monkeypatch):
    solved = []

    def counted(points, heights, budget):
        solved.append(points.tobytes() + heights.tobytes())
        return nearest_mixture(points, heights, budget)

    monkeypatch.setattr("designs.constants.study.programs.nearest_mixture", counted)
    designs.verify(GAUSSIAN, 2, ["udp", "hs1", "compatibility", "restricted-eigenvalue"], kappa=0.9)
    assert len(set(solved)) == len(solved) > 10


def test_a_tiny_residual_is_no_proof_of_a_kernel():
    nearly_equal = np.array([[1, 1], [1, 1 + 2.0**-45]])
    assert designs.nullspace(nearly_equal, 1).lower == 0
    assert designs.udp(nearly_equal, 1, 0.2).lower < inf
    assert designs.compatibility(nearly_equal, 1, 2).upper > 0


@given(design_matrices(6, 7), st.data())
def test_no_vector_beats_a_proved_limit(design, data):
    X, p = design.toarray(), design.shape[1]
    s = data.draw(st.integers(1, min(p, 2)))
    gamma, support = data.draw(cone_vectors(p, s, c0=1))
    head, image = gamma[support], np.linalg.norm(X @ gamma) + 1e-12 * abs(gamma).sum()
    assert designs.compatibility(X, s, 1).lower * abs(head).sum() <= sqrt(head.size) * image
    assert designs.restricted_eigenvalue(X, s, 1).lower * np.linalg.norm(head) <= image
    sparse = data.draw(sparse_signals(p, s))
    kept = abs(X @ (sparse / np.maximum(abs(X).sum(axis=0), 1e-100))).sum() / abs(sparse).sum()
    assert kept >= 1 - designs.rip1(X, s).upper - 1e-9


@pytest.mark.parametrize(
    ("X", "s"),
    [
        (expanders.reed_solomon(3, 2, 4), 1),
        (expanders.reed_solomon(3, 2), 2),
        (expanders.random_left_regular(60, 6, 8, seed=1), 2),
        (expanders.random_left_regular(90, 5, 6, seed=2), 3),
        (designs.gaussian(30, 6).toarray() * [1, 1, 1.2, 1, 0.9, 1], 2),
    ],
)
def test_every_closed_form_pair_is_true(X, s):
    study = begin_study(X, s, Budget())
    study.improve_pairs(Budget())
    by_route = {}
    for pair, _ in study.pairs():
        if pair.kappa < 0.99:
            by_route.setdefault(pair.route, []).append(pair)
    assert len(by_route) > 1
    for pairs in by_route.values():
        for pair in (pairs[0], pairs[-1]):
            truth = true_delta(study.design.toarray(), s, float(pair.kappa) + 1e-6)
            assert truth <= pair.delta * (1 + 1e-6)


def test_the_printed_udp_constant_is_refuted():
    # de Castro's Lemma 3.2 as printed would give Δ ≤ 6/5 at ε ≤ 1/12.
    bound = designs.udp(expanders.reed_solomon(13, 3), 1, "1/5", time_limit=0)
    assert 6 / 5 < bound.lower <= bound.upper <= 6 / 5 * sqrt(13)


def test_a_design_that_is_never_stored_gets_useful_intervals():
    X = expanders.reed_solomon(179, 4, 75, 10**9)
    assert designs.coherence(X).lower == designs.coherence(X).upper == Fraction(3, 75)
    alpha = designs.nullspace(X, 10)
    assert (alpha.upper, "too large" in alpha.method) == (Fraction(1, 5), True)


def test_a_kernel_witness_is_in_the_kernel():
    X = designs.gaussian(60, 150).toarray()
    bound = designs.nullspace(X, 4)
    gamma = np.zeros(150)
    gamma[list(bound.witness.columns)] = bound.witness.values
    basis = null_space(X)
    gamma = basis @ (basis.T @ gamma)
    assert abs(gamma[list(bound.witness.support)]).sum() / abs(gamma).sum() >= bound.lower > 0.3


@pytest.mark.parametrize("density", [1.0, 0.02])
def test_coherence_across_tiles(density):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((400, 1300)) * (rng.random((400, 1300)) < density)
    unit = X / np.maximum(np.linalg.norm(X, axis=0), 1e-300)
    cosines = abs(unit.T @ unit - np.diag(X.any(axis=0)))
    bound = designs.coherence(X)
    assert bound.tight
    assert bound.lower <= cosines.max() == cosines[bound.witness] <= bound.upper
    assert designs.coherence(X, time_limit=0).upper == 1


def test_criteria_of_one_support():
    X, support, signs = designs.gaussian(20, 50).toarray(), [3, 7, 11], [1, -1, 1]
    weights = np.delete(np.linalg.lstsq(X[:, support], X)[0], support, axis=1)
    for bound, truth in [
        (designs.fuchs(X, support, signs), abs(signs @ weights).max()),
        (designs.erc(X, support), 1 - abs(weights).sum(axis=0).max()),
    ]:
        assert bound.tight
        assert bound.lower <= truth <= bound.upper
    with pytest.raises(ValueError, match="independent"):
        designs.erc(X[:, [0, 0, 1]], [0, 1])
