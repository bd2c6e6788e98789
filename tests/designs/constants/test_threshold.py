"""The recovery threshold against enumeration, and its witnesses in exact arithmetic."""

from fractions import Fraction
from itertools import combinations
from math import inf

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import sparse
from scipy.optimize import linprog

import designs
import expanders
from designs.constants.kernel.exact import annihilates, integer_dependency
from designs.constants.kernel.vectors import KernelVectors
from designs.constants.study.rounding import CLAIMING
from designs.design import as_design
from designs.testing import design_matrices
from expanders._support.budget import Budget


def kernel_line(matrix):
    """The kernel vector of a circuit, by Gauss–Jordan elimination in fractions, or else None."""
    rows, pivots = [[Fraction(x) for x in row] for row in matrix.tolist()], []
    for column in range(matrix.shape[1]):
        place = next((i for i in range(len(pivots), len(rows)) if rows[i][column]), None)
        if place is None:
            is_last = column == matrix.shape[1] - 1
            return [-rows[i][column] for i in range(len(pivots))] + [1] if is_last else None
        pivot = rows.pop(place)
        pivot = [x / pivot[column] for x in pivot]
        rows = [[x - row[column] * y for x, y in zip(row, pivot, strict=True)] for row in rows]
        rows.insert(len(pivots), pivot)
        pivots.append(column)
    return None


def true_threshold(X):
    """The worst kernel vector lies on a circuit, so all circuits are tried, exactly."""
    (n, p), best = X.shape, X.shape[1]
    for size in range(1, min(n + 1, p) + 1):
        for columns in combinations(range(p), size):
            if line := kernel_line(X[:, columns]):
                sums = np.cumsum(sorted(map(abs, line), reverse=True))
                best = min(best, int((2 * sums < sums[-1]).sum()))
    return best


def least_norm(X, beta):
    """The least ℓ₁ norm with the readings of β, and how far from β a rival can be."""
    X, p = sparse.csc_array(X), X.shape[1]
    equal = {"A_eq": sparse.hstack([X, -X]), "b_eq": X @ beta}
    least = linprog(np.ones(2 * p), **equal).fun
    agreement = np.concatenate([np.sign(beta), -np.sign(beta)])
    rival = linprog(agreement, A_ub=np.ones((1, 2 * p)), b_ub=[abs(beta).sum()], **equal)
    return least, abs(rival.x[:p] - rival.x[p:] - beta).max()


def assert_exactly_failing(X, witness):
    matrix = sparse.csr_array(as_design(X).columns(list(witness.columns))).tocoo()
    sums = dict.fromkeys(matrix.row.tolist(), 0)
    for row, place, entry in zip(matrix.row.tolist(), matrix.col, matrix.data, strict=True):
        sums[row] += Fraction(entry) * witness.values[place]
    assert not any(sums.values())
    sizes = dict(zip(witness.columns, map(abs, witness.values), strict=True))
    assert 2 * sum(sizes[column] for column in witness.support) >= sum(sizes.values()) > 0


RNG = np.random.default_rng(1)
GAUSSIAN = designs.gaussian(6, 8, seed=2).toarray()
IRREGULAR = (RNG.random((7, 9)) < 0.45) * 1.0
GRID = designs.from_graph(expanders.reed_solomon(3, 2, 2), "binary").toarray()
SMALL = {
    "dense": GAUSSIAN,
    "dense and wide": designs.gaussian(3, 9).toarray(),
    "uneven columns": GAUSSIAN * np.geomspace(0.1, 10, 8),
    "uneven rows": GAUSSIAN * np.geomspace(1e-6, 1e6, 6)[:, None],
    "repeated rows": GAUSSIAN[[0, 1, 2, 3, 4, 5, 0, 1, 2]],
    "sparse and real": GAUSSIAN * (RNG.random((6, 8)) < 0.5),
    "irregular": IRREGULAR,
    "irregular with unit columns": IRREGULAR / np.linalg.norm(IRREGULAR, axis=0),
    "signs": np.sign(GAUSSIAN),
    "small integers": RNG.integers(-3, 4, (6, 8)) * 1.0,
    "repeated column": GAUSSIAN[:, [0, 1, 2, 0]],
    "opposite column": np.column_stack([GAUSSIAN[:, :3], -GAUSSIAN[:, 1]]),
    "zero column": GAUSSIAN * (np.arange(8) != 5),
    "zero": np.zeros((2, 3)),
    "one column": np.ones((3, 1)),
    "one row": np.array([[1.0, 2, 3]]),
    "square": GAUSSIAN[:, :6],
    "tall": GAUSSIAN.T,
    "tall and dependent": np.vstack([GRID, 0.1 * GRID, np.pi * GRID]),
    "a tie in a graph": GRID,
    "a tie with real rows": GRID * RNG.uniform(1, 2, (6, 1)),
    "graph": expanders.random_left_regular(7, 9, 3, seed=4),
    "shuffled graph": designs.from_graph(expanders.reed_solomon(3, 2)).shuffled(5),
    "independent graph": expanders.reed_solomon(3, 2, 4),
    "shortened": expanders.shortened(4, 2, 3, 9),
    "subsets": expanders.subsets(10, 2),
}


@pytest.mark.parametrize("name", SMALL)
def test_the_threshold_is_that_of_enumeration(name):
    X = SMALL[name]
    matrix = as_design(X).toarray()
    truth, bound = true_threshold(matrix), designs.recovery_threshold(X)
    assert (bound.lower, bound.upper) == (truth, truth)
    hurried = designs.recovery_threshold(X, time_limit=0)
    assert hurried.lower <= truth <= hurried.upper
    if truth:
        assert designs.failing_signal(X, truth) is None
    if truth < matrix.shape[1]:
        beta = designs.failing_signal(X, truth + 1)
        assert len(bound.witness.support) == np.count_nonzero(beta) == truth + 1
        balanced = matrix / np.maximum(abs(matrix).max(axis=1, keepdims=True), 1e-300)
        assert least_norm(balanced, beta)[1] > 1e-3


@given(design_matrices(5, 7))
@settings(max_examples=25)
def test_any_small_design_gets_its_true_threshold(design):
    bound = designs.recovery_threshold(design)
    assert bound.lower == bound.upper == true_threshold(design.toarray())


@pytest.mark.parametrize("step", [2.0**-52, 2.0**-40, 2.0**-20])
def test_a_share_just_beside_a_half_is_never_misjudged(step):
    for entry in (2 - 2 * step, 2.0, 2 + 2 * step):
        # The kernel is spanned by (entry, 1, 1), whose first entry has half of the norm at 2.
        X = np.array([[1, -entry, 0], [0, 1, -1]])
        bound = designs.recovery_threshold(X)
        assert bound.lower <= bound.upper == (entry < 2)


def test_columns_that_are_nearly_dependent_do_not_fail():
    X = np.array([[1, 1], [1, 1 + 2.0**-50]])
    assert designs.recovery_threshold(X).upper == 2
    assert designs.failing_signal(X, 2) is None


@pytest.mark.parametrize("values", [(1, 1, -2), (1.0, 1.0, -0.5), (1.0, np.nan, 1.0), (1, 1, 0)])
def test_a_vector_outside_the_kernel_is_worth_no_more_than_the_truth(values):
    known = KernelVectors(as_design([[1, 0, 1], [0, 1, 1]]), CLAIMING)
    assert known.add((0, 1, 2), values).share(1) <= Fraction(1, 3)
    assert known.add((0, 1, 2), (1, 1, -1)).share(1) == Fraction(1, 3)


@pytest.mark.parametrize("kind", ["binary", "real", "scaled"])
def test_integer_weights_are_those_of_elimination(kind):
    matrix = np.random.default_rng(3).standard_normal((14, 15))
    if kind != "real":
        matrix = (matrix > 0) * (1.0 if kind == "binary" else np.geomspace(0.3, 7, 15))
    weights, line = integer_dependency(matrix, Budget()), kernel_line(matrix)
    assert [Fraction(weight, weights[-1]) for weight in weights] == line
    assert annihilates(sparse.csc_array(matrix), tuple(weights))
    assert not annihilates(sparse.csc_array(matrix), (weights[0] + 1, *weights[1:]))


@pytest.mark.parametrize("seed", range(3))
def test_a_centred_matrix_gets_a_signal_that_its_stored_entries_fail_on(seed):
    # Its rows add up to rounding errors, which the exact kernel must cancel too.
    X = designs.gaussian(6, 9, seed).toarray()
    X -= X.mean(axis=0)
    bound = designs.recovery_threshold(X)
    assert bound.lower <= true_threshold(X) == bound.upper == len(bound.witness.support) - 1


def test_one_more_entry_breaks_a_tie():
    X = designs.from_graph(expanders.reed_solomon(5, 2)).toarray()
    tied, strict = (designs.failing_signal(X, s) for s in (5, 9))
    assert least_norm(X, tied)[0] == pytest.approx(abs(tied).sum())
    assert least_norm(X, strict)[0] < abs(strict).sum() - 1


@pytest.mark.parametrize("q", [2, 3, 4, 5])
def test_of_two_tied_signals_the_one_is_given_that_basis_pursuit_misses(q):
    X = designs.from_graph(expanders.reed_solomon(q, 2, p=2 * q))
    beta = designs.failing_signal(X, q)
    assert abs(designs.basis_pursuit(X, X @ beta).coef - beta).max() > 0.1


def test_the_threshold_of_a_planned_design_is_closed():
    X = designs.from_graph(expanders.shortened(16, 3, 15, 2000))
    bound = designs.recovery_threshold(X)
    assert (bound.lower, bound.upper) == (7, 7)
    assert_exactly_failing(X, bound.witness)


def test_a_random_graph_fails_on_a_signal_that_an_lp_confirms():
    X = designs.from_graph(expanders.random_left_regular(230, 2000, 15, 0), "binary")
    beta = designs.failing_signal(X, 14)
    fit = designs.basis_pursuit(X, X @ beta)
    assert np.count_nonzero(beta) <= 14
    assert X @ fit.coef == pytest.approx(X @ beta, abs=1e-7)
    assert abs(fit.values).sum() < 0.999 * abs(beta).sum()


@pytest.mark.parametrize(
    ("graph", "most"),
    [
        (expanders.reed_solomon(179, 4, 75, 10**9), 179),
        (expanders.reed_solomon(101, 3, 102, 10**6), 101),
        (expanders.reed_solomon(1009, 6, 12), 4),
        (expanders.reed_solomon(2**20, 3, 4), 2),
    ],
    ids=repr,
)
def test_algebra_gives_a_failing_signal_at_any_size_and_in_any_order(graph, most):
    X = designs.from_graph(graph).shuffled(1)
    bound = designs.recovery_threshold(X, time_limit=0)
    assert bound.upper < most
    assert_exactly_failing(X, bound.witness)
    assert (X @ bound.witness.signal(graph.p)).any()


def test_a_dense_signal_that_would_not_fit_is_refused():
    with pytest.raises(ValueError, match=r"memory.*witness"):
        designs.failing_signal(expanders.reed_solomon(1009, 6, 12), 4)


def test_some_rows_of_a_graph_that_is_never_stored():
    X = designs.from_graph(expanders.reed_solomon(16, 6, 4, 2**23 + 1))[:40]
    bound = designs.recovery_threshold(X, time_limit=0)
    assert bound.upper == 0
    assert_exactly_failing(X, bound.witness)


def test_the_lower_end_of_the_null_space_constant_never_falls():
    X = expanders.random_left_regular(30, 60, 5, seed=1)
    lower = [designs.nullspace(X, s).lower for s in (4, 5, 16)]
    assert lower == sorted(lower)
    assert lower[0] >= 0.5
    assert lower[-1] > 0.9


def test_one_kernel_vector_serves_every_constant_that_it_bears_on():
    found = designs.verify(expanders.reed_solomon(31, 3, 31), 62, time_limit=0).constants
    assert found["nullspace"].lower == found["rip1"].lower == 1 <= found["rip2"].lower
    assert found["udp"].lower == found["hs1"].lower == inf
    assert found["compatibility"].upper == found["restricted-eigenvalue"].upper == 0
