"""Proofs for damaged, signed and irregular matrices, against all sets of lost rows and signs."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog, nnls

import designs
import expanders
from designs.constants.study.measuring import begin_study
from designs.testing import assert_recovery
from expanders._support.budget import Budget


def binary(graph):
    return designs.from_graph(graph, "binary").toarray()


def edited(matrix, *entries):
    matrix = matrix.copy()
    for row, column, value in entries:
        matrix[row, column] = value
    return matrix


def sign_patterns(p, size):
    for support, signs in product(combinations(range(p), size), product([1, -1], repeat=size - 1)):
        v = np.zeros(p)
        v[list(support)] = 1, *signs
        yield v


def survivors(X, lost_rows):
    return [np.delete(X, rows, axis=0) for rows in combinations(range(len(X)), lost_rows)]


def worst_excess(X, s, kappa, delta):
    """The most by which UDP fails at the minimiser γ of ‖Xγ‖₂ with ⟨v, γ⟩ − κ‖γ‖₁ = 1."""
    p, worst = X.shape[1], -1
    for v in (v for size in range(1, s + 1) for v in sign_patterns(p, size)):
        system = np.vstack([np.hstack([X, -X]), np.concatenate([v, -v]) - kappa])
        gamma = np.subtract(*nnls(system, np.eye(len(system))[-1])[0].reshape(2, p))
        bound = delta * np.sqrt(v @ v) * np.linalg.norm(X @ gamma) + kappa * abs(gamma).sum()
        worst = max(worst, (v @ gamma - bound) / abs(gamma).sum())
    return worst


RNG = np.random.default_rng(0)
PLANE = binary(expanders.reed_solomon(3, 2, 4))
SIGNS = RNG.choice([-1, 1], PLANE.shape)
DAMAGED = {
    "in seeds": PLANE,
    "seeds of unequal sizes": binary(expanders.shortened(3, 2, 4, 6)),
    "without seeds": PLANE[RNG.permutation(12)],
    "missing edge": edited(PLANE, (0, 0, 0)),
    "extra edge": edited(PLANE, (1, 0, 1)),
    "one wrong sign": edited(PLANE, (0, 0, -1)),
    "missing row": PLANE[1:],
    "uneven entries": PLANE * RNG.uniform(0.6, 1.4, PLANE.shape),
    "uneven and negated columns": PLANE * np.geomspace(0.7, 1.4, 9) * SIGNS[0],
    "signed": PLANE * SIGNS / 3,
    "signed and uneven": PLANE * SIGNS * RNG.uniform(0.8, 1.2, PLANE.shape),
    "signs that cancel": np.array([[1, 1, 0], [1, -1, 1], [1, 0, -1], [0, 1, 1], [0, 0, 0.0]]),
    "many thin rows": np.vstack([PLANE[:3, :6], *[np.eye(6)] * 2, np.eye(6)[1:]]),
    "dense": np.linalg.qr(RNG.normal(size=(20, 4)))[0],
}


@pytest.mark.parametrize(("s", "lost_rows"), [(2, 0), (2, 1), (1, 2)])
@pytest.mark.parametrize("name", DAMAGED)
def test_every_pair_holds_without_any_rows(name, s, lost_rows):
    X = DAMAGED[name]
    studies = [begin_study(X, s, made, lost_rows=lost_rows) for made in (["overlaps"], Budget())]
    studies[1].improve_pairs(Budget())
    pairs = {pair for study in studies for pair, _ in study.pairs() if pair.kappa < 1}
    ends = {
        pick((pair for pair in pairs if pair.route == route), key=lambda pair: pair.kappa)
        for route, pick in product({pair.route for pair in pairs}, (min, max))
    }
    assert ends or (lost_rows and name == "signs that cancel")
    for pair, matrix in product(ends, survivors(X, lost_rows)):
        assert worst_excess(matrix, s, float(pair.kappa), pair.delta) < 1e-9, pair


def test_the_enumeration_catches_a_pair_that_ignores_lost_rows():
    pair = designs.verify(PLANE, 2, constants=[]).conclusions.udp
    assert worst_excess(PLANE, 2, float(pair.kappa), pair.delta) < 1e-9
    assert worst_excess(PLANE[1:], 2, float(pair.kappa), pair.delta) > 1e-3


def recovers(X, s):
    n, p = X.shape
    rows = {"A_eq": np.hstack([X, -X]), "b_eq": np.zeros(n), "A_ub": [[1] * 2 * p], "b_ub": [1]}
    return all(linprog([*-v, *v], **rows).fun > -0.5 + 1e-9 for v in sign_patterns(p, s))


@pytest.mark.parametrize("lost_rows", [1, 2, 3])
@pytest.mark.parametrize("gains", [1, np.geomspace(0.9, 1.1, 9)], ids=["equal", "uneven"])
def test_the_threshold_holds_the_worst_case_and_its_signal_fails_without_its_rows(gains, lost_rows):
    X = PLANE[:9] * gains
    bound = designs.recovery_threshold(X, lost_rows=lost_rows)
    assert bound.lower == 3 - lost_rows - 1 + (lost_rows == 3)
    assert not bound.lower or all(recovers(kept, bound.lower) for kept in survivors(X, lost_rows))
    witness = bound.witness
    gamma = witness.gamma / abs(witness.gamma).sum()
    assert len(witness.lost_rows) <= lost_rows
    assert abs(np.delete(X, witness.lost_rows, axis=0)[:, witness.columns] @ gamma).max() < 1e-12
    assert abs(gamma[witness.on_support]).sum() > 0.5 - 1e-12
    assert len(witness.support) == bound.upper + 1


def test_a_failed_assertion_names_the_lost_rows():
    X = designs.from_matrix(np.eye(3), row_labels=["north", "east", "south"])
    assert_recovery(X, 3)
    with pytest.raises(AssertionError, match=r"refuted: .* columns 0, without row 0 \(north\)"):
        assert_recovery(X, 1, lost_rows=1)


@pytest.mark.parametrize("name", ["missing edge", "extra edge", "signed", "signed and uneven"])
def test_rip1_and_the_overlap_hold_for_any_pattern(name):
    X, s = DAMAGED[name][:, [0, 1, 3, 4, 7]], 3
    unit, n = X / abs(X).sum(axis=0), len(X)
    study = begin_study(X, s, Budget())

    def loss(v):
        system = np.block(
            [[(unit * v)[:, v != 0], -np.eye(n), np.eye(n)], [np.repeat([1, 0], [s, 2 * n])]]
        )
        return 1 - linprog([0] * s + [1] * 2 * n, A_eq=system, b_eq=np.eye(n + 1)[-1]).fun

    shared = (X != 0).T.astype(int) @ (X != 0)
    assert study.overlap.lower == study.overlap.upper == np.triu(shared, 1).max()
    limit = min(proof.limit for proof in study.rip1_proofs())
    assert max(map(loss, sign_patterns(5, s))) - 1e-9 <= limit <= 2 * study.overlap.upper / 3 + 0.1


@pytest.fixture(scope="module")
def planned():
    return designs.plan(4000, 5, "recovery").build().tocsc()


def test_slight_damage_keeps_the_proof(planned):
    cut, uneven = planned.copy(), planned.copy()
    cut.data[1234] = 0
    uneven.data *= np.random.default_rng(1).uniform(0.99, 1.01, planned.nnz)
    for X, s in ((cut, 5), (uneven, 5), (planned[1:], 4)):
        assert_recovery(X, s)
    assert min(proof.limit for proof in begin_study(cut, 5, Budget()).rip1_proofs()) == Fraction(
        16, 21
    )
    with pytest.raises(AssertionError, match="same number of non-zeros, except column 112"):
        assert_recovery(cut, 6, time_limit=0)


def test_the_closed_form_needs_only_the_overlap(planned):
    study = begin_study(planned[1:], 5, ["overlaps"])
    kappa = min(pair.kappa for pair, _ in study.pairs())
    assert kappa == pytest.approx(5 * 2 * 11 / (10 * 21 + 2))
    assert 2 / 10 <= study.coherence.upper < 0.2001


def test_the_products_see_that_few_columns_are_close(planned):
    X = sparse.block_diag(
        [planned[1:], np.array([[1, 1], [1, 1], [1, 1], *[[1, 0], [0, 1]] * 8]) / 11]
    )
    proved = [
        max(proof.limit for proof in begin_study(X, 1, made).recovery_proofs())
        for made in (["overlaps"], ["overlaps", "products"])
    ]
    assert proved == [3, 4]


@pytest.mark.parametrize(("guarantee", "family"), [("oracle", None), ("recovery", "packing")])
def test_verify_proves_what_a_plan_promises_with_or_without_its_recipe(guarantee, family):
    plan = designs.plan(100, 2, guarantee, family=family, lost_rows=2)
    for X in (plan.build().shuffled(), plan.build().tocsc()):
        study = begin_study(X, 2, Budget(), lost_rows=2)
        assert min(pair.kappa for pair, _ in study.pairs()) <= plan.kappa


def test_signs_keep_the_expansion_and_halve_the_sparsity():
    graph = expanders.reed_solomon(7, 2)
    X = designs.from_graph(graph).signed()
    study = begin_study(X, 3, Budget())
    assert not study.is_transitive
    assert {pair.route: pair.kappa for pair, _ in study.pairs()}["the overlap"] == Fraction(3, 8)
    assert study.collisions.expansion(3).upper == expanders.expansion(graph, 3).upper
    assert min(proof.limit for proof in study.rip1_proofs()) == Fraction(2, 7)


def test_the_coherence_of_a_signed_graph_may_lie_below_the_overlap():
    bound = designs.coherence(DAMAGED["signs that cancel"])
    assert (bound.lower, bound.upper) == (0, 0)


@pytest.mark.parametrize("name", ["expansion", "rip1", "coherence", "rip2"])
def test_a_requirement_that_lost_rows_do_not_cover_is_refused(name):
    with pytest.raises(ValueError, match=f"lost rows are not covered for {name}"):
        designs.verify(PLANE, 1, require=[f"{name}<=1"], lost_rows=1)


def test_dual_vectors_prove_three_for_a_random_graph_and_come_close_to_four():
    X = designs.from_graph(expanders.random_left_regular(230, 2000, 15, 0))
    conclusions = designs.verification.conclude(X, 3)
    # We measure κ(3) = 0.376 and κ(4) = 0.498. The search rounds in single precision, so another
    # BLAS may leave κ(4) above ½.
    assert conclusions.recovery_s >= 3
    assert conclusions.udp.kappa < 0.39


@pytest.mark.parametrize("degree", [255, 256, 257])
def test_the_counts_of_shared_rows_do_not_overflow(degree):
    X = np.ones((degree + 1, 3)) - np.eye(degree + 1)[:, [0, 1, 1]]
    for matrix in (X, edited(X, (5, 0, 0))):
        overlap = begin_study(matrix, 1, Budget()).overlap
        assert (overlap.lower, overlap.upper, overlap.witness) == (degree, degree, (1, 2))


@pytest.mark.parametrize("X", [np.eye(2), -PLANE, PLANE * SIGNS, np.zeros((2, 3)), PLANE[1:]])
def test_nothing_is_proved_once_a_column_may_lose_all_its_rows(X):
    for lost_rows in (np.count_nonzero(X, axis=0).min() or 1, len(X)):
        result = designs.verify(X, 1, ["nullspace"], lost_rows=lost_rows)
        assert (result.threshold.upper, result.constants["nullspace"].lower) == (0, 1)
        assert result.conclusions.oracle_pair is None
        assert designs.check(X, result.certificate())
