import pickle

import numpy as np
import pytest
from hypothesis import given
from scipy import sparse

import designs
import expanders
from designs.testing import graphs
from expanders.constructions import signed_table, signs


def by_definition(graph):
    """The frozen rule, with the sum of squares computed afresh for each choice."""
    table, matrix = graph.neighbors(), np.zeros((graph.n, graph.p), int)
    words = np.random.PCG64(0).random_raw(table.size // 64 + 1).tolist()

    def total():
        return (np.triu(matrix @ matrix.T, 1) ** 2).sum()

    for sweep in range(16):
        before = total()
        for edge, ((column, _), row) in enumerate(np.ndenumerate(table)):
            tie = -matrix[row, column] or (-1) ** (words[edge // 64] >> edge % 64 & 1)
            totals = {}
            for sign in (tie, -tie):
                matrix[row, column] = sign
                totals[sign] = total()
            matrix[row, column] = min(totals, key=totals.get)
        if sweep and total() == before:
            break
    return matrix


@pytest.fixture(scope="module")
def plain():
    return designs.from_graph(expanders.greedy(30, 120, 5), "binary")


@given(graphs(max_rows=9, max_columns=16, max_degree=5))
def test_signs_follow_their_definition(graph):
    signed = designs.from_graph(graph, "binary").signed()
    assert np.array_equal(signed.toarray(), by_definition(graph))


@pytest.mark.parametrize("limit", ["_MAX_KEPT_PRODUCTS", "_WORK_A_CALL"])
def test_the_limits_on_memory_and_time_do_not_change_the_signs(monkeypatch, limit):
    graph = expanders.random_left_regular(n=90, p=300, degree=8)
    expected = signs.orthogonalizing_signs(graph)
    assert signs._cheaper_sweep(graph.neighbors(), 90)[0].func.__name__ == "sweep_by_rows"
    monkeypatch.setattr(signs, limit, 1000)
    is_by_rows = signs._cheaper_sweep(graph.neighbors(), 90)[0].func.__name__ == "sweep_by_rows"
    assert is_by_rows == (limit == "_WORK_A_CALL")
    assert np.array_equal(signs.orthogonalizing_signs(graph), expected)


def test_unused_rows_cost_nothing_and_change_nothing(plain):
    table = plain.graph.neighbors().astype(np.int64) << 40
    spread = designs.from_graph(expanders.from_neighbors(table), "binary").signed().tocsc()
    assert np.array_equal(spread.indices, table.ravel())
    assert np.array_equal(spread.data, plain.signed().tocsc().data)


@pytest.mark.parametrize(
    ("recipe", "digest"),
    [
        ({"family": "greedy", "n": 230, "p": 2000, "degree": 15}, "98ad7f273c133f9f"),
        ({"family": "reed-solomon", "q": 9, "k": 3, "shuffle": [1, 2]}, "bdd51bb311aa2280"),
        ({"family": "guv", "q": 8, "k": 3, "m": 2, "h": 2, "normalize": "l2"}, "1ffba1e7ef81f8ef"),
        ({"family": "random", "n": 20_000, "p": 3000, "degree": 40, "seed": 1}, "c559331906a1e269"),
    ],
)
def test_recipes_are_frozen(recipe, digest):
    assert designs.from_recipe({**recipe, "signed": True}).sha256[:16] == digest


def test_the_rows_are_far_nearer_to_orthogonal_than_a_gaussian_matrix_has_them():
    n, p = 100, 1000
    signed = designs.from_graph(expanders.greedy(n, p, 10), "l2").signed().toarray()
    ours, theirs = (
        ((matrix @ matrix.T) ** 2).sum() * n / p**2 - 1
        for matrix in (signed, designs.gaussian(n, p, normalize="l2").toarray())
    )
    assert 0 <= ours < theirs / 4


def test_signing_shuffling_and_normalising_commute(plain):
    labelled = plain.annotated(column_labels=[f"c{j}" for j in range(120)])
    orders = [
        labelled.signed().shuffled(1).normalized("l2").shuffled(2),
        labelled.shuffled(1).signed().shuffled(2).normalized("l2"),
        labelled.normalized("l2").shuffled(1).shuffled(2).signed().signed(),
    ]
    moved = [int(label[1:]) for label in orders[0].column_labels]
    expected = plain.signed().toarray()[:, moved] / np.sqrt(5)
    for design in [*orders, designs.from_recipe(orders[0].recipe)]:
        assert np.array_equal(design.toarray(), expected)
        assert design.recipe == orders[0].recipe
        assert np.array_equal(designs.from_graph(design.pattern, "l2").toarray(), abs(expected))


def test_only_a_signed_recipe_has_version_3(plain):
    versions = [X.recipe["version"] for X in (plain, plain.shuffled(), plain.shuffled().signed())]
    assert versions == [1, 2, 3]
    assert designs.from_recipe({**plain.recipe, "signed": False}).recipe == plain.recipe
    with pytest.raises(ValueError, match="true or false"):
        designs.from_recipe({**plain.recipe, "signed": "no"})


@pytest.mark.parametrize("doubled_rows", [0, 30])
def test_every_view_shows_the_same_signed_matrix(monkeypatch, plain, doubled_rows):
    monkeypatch.setattr(signed_table, "_MAX_DOUBLED_ROWS", doubled_rows)
    design, matrix = plain.normalized("l1").signed(), by_definition(plain.graph) / 5
    r = np.random.default_rng(0).standard_normal((30, 2))
    [block] = design.scan(r[:, 0])
    assert (design.graph, design.pattern, design.scale) == (None, plain.graph, 0.2)
    for ours, expected in [
        (design.T @ r, matrix.T @ r),
        (design.correlate(r, 7, 50), matrix.T[7:50] @ r),
        (design.correlate(r[:, 0], 7, 50), matrix.T[7:50] @ r[:, 0]),
        (block.correlations, matrix.T[block.columns_at(np.arange(120))] @ r[:, 0]),
        (design @ np.arange(120), matrix @ np.arange(120)),
        (design[3:, ::2].toarray(), matrix[3:, ::2]),
        (pickle.loads(pickle.dumps(design)).toarray(), matrix),
        ((design.max_column_sum, design.max_column_norm**2), (1, 0.2)),
    ]:
        np.testing.assert_allclose(ours, expected, atol=1e-12)


@pytest.mark.parametrize("extension", ["npz", "mtx", "mat", "npy", "csv", "json"])
def test_every_file_keeps_the_signs_and_the_pattern(tmp_path, extension):
    design = designs.from_graph(expanders.reed_solomon(3, 3), "l2").signed()
    designs.save(design, tmp_path / f"x.{extension}")
    loaded = designs.load(tmp_path / f"x.{extension}")
    assert (loaded.sha256, loaded.graph, loaded.normalization) == (design.sha256, None, "l2")
    assert np.array_equal(loaded.pattern.neighbors(), design.pattern.neighbors())
    assert loaded.recipe == (None if extension in ("npy", "csv") else design.recipe)


def test_a_format_without_values_refuses_signs(tmp_path, plain):
    with pytest.raises(ValueError, match="only 0 and 1"):
        designs.save(plain.signed(), tmp_path / "x.alist")


def test_given_signs_are_kept_until_new_ones_are_asked_for(plain):
    matrix = 3 * plain.toarray() * np.random.default_rng(0).choice([-1, 1], plain.shape)
    design = designs.from_matrix(matrix)
    assert np.array_equal(design.normalized("binary").toarray(), matrix / 3)
    assert (design.recipe, design.shuffled().recipe, design.scale) == (None, None, 3)
    for source in (design, designs.from_matrix(-abs(matrix))):
        assert np.array_equal(source.signed().toarray(), 3 * plain.signed().toarray())


@pytest.mark.parametrize("held", [np.array, sparse.csc_array])
@pytest.mark.parametrize(
    "matrix", [[[1, -1], [1, 0]], [[1, 0], [0, -2]], [[1, -1], [1, 1]], [[0, 0]]]
)
def test_other_matrices_have_no_pattern_to_sign(held, matrix):
    design = designs.from_matrix(held(np.array(matrix)))
    assert design.pattern is None
    with pytest.raises(ValueError, match="only a graph"):
        design.signed()


def test_what_is_too_large_to_sign_is_refused(monkeypatch, plain):
    with pytest.raises(ValueError, match="memory"):
        designs.from_graph(expanders.reed_solomon(179, 6, 75)).signed()
    monkeypatch.setattr(signs, "_MAX_SWEEP_WORK", 1000)
    with pytest.raises(ValueError, match="too long"):
        plain.signed()
