"""A design is read-only, and is indexed, multiplied and shuffled like its matrix."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import designs
import expanders
from designs.design import as_design
from designs.design.graph_rows import GraphRows

GRAPH = designs.from_graph(expanders.reed_solomon(5, 3, 4, 100))
DESIGNS = {
    "algebraic": GRAPH,
    "shuffled": GRAPH.shuffled(3),
    "stored": designs.from_graph(expanders.random_left_regular(20, 100, 3, 0), "binary"),
    "dense": designs.gaussian(20, 100),
    "sparse": designs.from_matrix(sparse.random_array((20, 100), density=0.1, rng=0)),
    "operator": as_design(aslinearoperator(designs.gaussian(20, 100, 1).toarray())),
    "some rows": GraphRows(GRAPH.shuffled(), np.arange(20)[::-1] // 2),
}
each = pytest.mark.parametrize("X", DESIGNS.values(), ids=DESIGNS)
HUGE = designs.plan(2**63 - 1, 2, "recovery").build("binary")


@each
@pytest.mark.parametrize("name", ["scale", "shape", "normalization", "row_labels", "sha256", "nnz"])
def test_it_is_read_only(X, name):
    with pytest.raises(AttributeError):
        setattr(X, name, 2)


def test_so_is_its_graph():
    with pytest.raises(AttributeError, match="read-only"):
        GRAPH.graph.degree = 2


@each
@pytest.mark.parametrize(
    "rows", [slice(None), slice(15, 2, -3), [3, -1, 3], np.arange(20) % 3 == 0]
)
@pytest.mark.parametrize("columns", [..., slice(10, 20), [7, 0], np.arange(100) % 7 == 1])
def test_submatrices_keep_their_labels(X, rows, columns):
    names = np.arange(100).astype(str)
    part = X.annotated(row_labels=names[:20], column_labels=names)[rows, columns]
    np.testing.assert_allclose(np.asarray(part), X.toarray()[rows][:, columns])
    assert (part.row_labels, part.column_labels) == (tuple(names[:20][rows]), tuple(names[columns]))


@pytest.mark.parametrize("key", [20, [], [0.5], np.ones(3, bool), (0, 0, 0), (..., [100])])
def test_bad_indices(key):
    with pytest.raises(ValueError, match=r"row|column|axes"):
        GRAPH[key]


@each
def test_sizes_products_and_scans_agree_with_the_matrix(X):
    A, r = X.toarray(), np.random.default_rng(0).normal(size=20)
    np.testing.assert_array_equal(np.asarray(X.T), A.T)
    assert X.nnz == np.count_nonzero(A)
    assert X.max_column_norm == pytest.approx(np.linalg.norm(A, axis=0).max())
    B = sparse.random_array((100, 4), density=0.1, rng=1)
    for beta in (B, B.tocsr(), sparse.csc_matrix(B), sparse.coo_array(B.toarray()[:, 0])):
        np.testing.assert_allclose(X @ beta, A @ beta.toarray(), atol=1e-12)
    np.testing.assert_allclose(X.T @ r, A.T @ r, atol=1e-12)
    ((products, columns_at),) = X.scan(r)
    np.testing.assert_allclose(products, (A.T @ r)[columns_at(np.arange(100))], atol=1e-12)


def test_a_huge_design_costs_only_what_is_asked_for():
    p = HUGE.shape[1]
    updates = sparse.coo_array(([2.0, 1.0, 3.0], ([p - 1, 5, p - 1],)), shape=(p,))
    np.testing.assert_array_equal(HUGE @ updates, HUGE.columns([5, p - 1]) @ [1, 5])
    assert (HUGE[10:][:, -2:].tocsc() != HUGE.columns([p - 2, p - 1])[10:]).nnz == 0
    for refused in (np.asarray, lambda X: X[:, 1:], lambda X: np.asarray(X[1:])):
        with pytest.raises(ValueError, match="memory"):
            refused(HUGE)


def test_an_operator_needs_its_adjoint():
    with pytest.raises(ValueError, match="rmatvec"):
        designs.lasso(LinearOperator((2, 3), lambda x: x[:2]), [1, 2], 0.1)


@each
def test_a_shuffle_moves_columns_with_their_labels(X):
    shuffled = X.annotated(column_labels=[str(j) for j in range(100)]).shuffled(5)
    order = np.array(shuffled.column_labels, int)
    assert sorted(order) == list(range(100))
    assert (abs(np.diff(order)) == 1).sum() < 10
    np.testing.assert_allclose(shuffled.toarray(), X.toarray()[:, order])
    if X.recipe:
        assert designs.from_recipe(shuffled.recipe).sha256 == shuffled.sha256 != X.sha256


@pytest.mark.parametrize("p", [1, 2, 3, 17, 64, 65])
def test_a_shuffle_is_a_permutation_at_any_size(p):
    graph = designs.from_graph(expanders.reed_solomon(5, 3, p=p)).shuffled(1).shuffled(2).graph
    places = graph.from_unshuffled(np.arange(p))
    assert sorted(places) == list(range(p))
    np.testing.assert_array_equal(graph.neighbors(places), graph.unshuffled.neighbors())


def test_a_shuffle_is_frozen_and_keeps_the_proofs():
    graph = HUGE.shuffled(7).graph
    assert graph.from_unshuffled(np.array([1, 2**62])).tolist() == [
        7384631928220758187,
        6547392097282041212,
    ]
    assert (HUGE.recipe["version"], HUGE.shuffled(7).recipe["version"]) == (1, 2)
    assert expanders.overlap(graph).upper == expanders.overlap(HUGE.graph).upper
    whole = designs.from_graph(expanders.reed_solomon(5, 3))
    bounds = [expanders.expansion(X.graph, 4) for X in (whole, whole.shuffled())]
    assert bounds[0].lower == bounds[1].lower == bounds[1].upper


@pytest.mark.parametrize(
    "prove",
    [
        designs.recovery_threshold,
        designs.coherence,
        lambda X: designs.rip1(X, 1),
        lambda X: designs.verify(X, 1),
        lambda X: designs.fuchs(X, [0], [1]),
        lambda X: designs.testing.assert_recovery(X, 1),
    ],
)
def test_nothing_is_proved_of_an_operator(prove):
    with pytest.raises(ValueError, match="pass its matrix"):
        prove(DESIGNS["operator"])


def test_whole_seeds_of_a_graph_are_still_a_graph():
    designs.testing.assert_expander(GraphRows(GRAPH, np.arange(15)), 2, "1/3")


@pytest.mark.parametrize("nonnegative", [False, True])
def test_a_very_short_column_is_no_evidence_against_a_solution(nonnegative):
    fit = designs.basis_pursuit(np.diag([1, 1e-13]), [0, 1], nonnegative=nonnegative)
    assert not fit.converged or fit.coef == pytest.approx([0, 1e13])


@pytest.mark.parametrize("kind", ["graph", "signed", "dense", "operator"])
@pytest.mark.parametrize("stack", [(1,), (2,), (3, 2), (0,)])
def test_stacks_of_operands_are_multiplied_as_numpy_does(kind, stack):
    graph = designs.from_graph(expanders.reed_solomon(3, 3))
    design = {
        "graph": graph,
        "signed": graph.signed(),
        "dense": designs.gaussian(9, 27),
        "operator": as_design(2 * graph),
    }[kind]
    rng = np.random.default_rng(0)
    for operator, matrix in [(design, design.toarray()), (design.T, design.toarray().T)]:
        n, p = matrix.shape
        right, left = rng.standard_normal((*stack, p, 4)), rng.standard_normal((*stack, 4, n))
        # SciPy 1.18 hands stacks of vectors to these hooks, and earlier versions refuse them.
        for ours, expected in [
            (operator @ right, matrix @ right),
            (left @ operator, left @ matrix),
            (operator._matvec(right[..., 0]).reshape(*stack, n), right[..., 0] @ matrix.T),
            (operator._rmatvec(left[..., 0, :]).reshape(*stack, p), left[..., 0, :] @ matrix),
        ]:
            assert ours.shape == expected.shape
            np.testing.assert_allclose(ours, expected, atol=1e-12)
        with pytest.raises(ValueError, match=f"must have {p} rows"):
            operator @ left.mT
