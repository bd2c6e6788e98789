import numpy as np
import pytest
from hypothesis import given
from scipy import sparse

import designs
import expanders
from designs.design import dense
from designs.testing import design_matrices


@given(design_matrices())
def test_every_view_shows_the_same_matrix(design):
    matrix, (n, p) = design.toarray(), design.shape
    rng = np.random.default_rng(0)
    beta, r = rng.standard_normal((p, 2)), rng.standard_normal((n, 2))
    for ours, expected in [
        (design @ beta, matrix @ beta),
        (design @ beta[:, 0], matrix @ beta[:, 0]),
        (design.T @ r, matrix.T @ r),
        (design.T @ r[:, 0], matrix.T @ r[:, 0]),
        (design.correlate(r[:, 0], p // 2, p), (matrix.T @ r[:, 0])[p // 2 :]),
        (dense(design.columns([p - 1, 0])), matrix[:, [p - 1, 0]]),
        (design.tocsc().toarray(), matrix),
        (design.max_column_norm, np.linalg.norm(matrix, axis=0).max()),
    ]:
        np.testing.assert_allclose(ours, expected, atol=1e-12)
    copies = designs.from_matrix(matrix), designs.from_matrix(sparse.coo_array(matrix))
    assert {copy.sha256 for copy in copies} == {design.sha256}
    assert designs.from_matrix(matrix + 1).sha256 != design.sha256


@pytest.mark.parametrize(("normalize", "value"), [("l1", 0.25), ("l2", 0.5), ("binary", 1)])
def test_normalisations_are_applied_and_recognised(normalize, value):
    design = designs.from_graph(expanders.reed_solomon(4, 2), normalize)
    assert set(design.tocsc().data) == {value}
    read = designs.from_matrix(design.toarray())
    assert (read.normalization, read.graph.degree, read.recipe) == (normalize, 4, None)
    assert designs.from_recipe(design.recipe).sha256 == design.sha256


@pytest.mark.parametrize(
    "matrix", [[[1, 1], [1, 0]], [[1, 0], [0, 2]], [[1, 0], [0, -1]], [[0, 0]]]
)
def test_other_matrices_are_not_graphs(matrix):
    assert designs.from_matrix(matrix).graph is None


def test_a_design_does_not_follow_later_changes_to_its_array():
    matrix = np.asfortranarray([[1.0, 2.0], [3.0, 4.0]])
    design = designs.from_matrix(matrix)
    matrix[:] = design.toarray()[:] = 0
    assert design.toarray().tolist() == [[1, 2], [3, 4]]


def test_repeated_small_integers_are_summed_without_wrapping():
    entries = sparse.coo_array((np.uint8([200, 200]), ([0, 0], [0, 0])))
    assert designs.from_matrix(entries).toarray().item() == 400


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([[1, np.nan]], "finite"),
        ([[1j]], "complex"),
        ([1, 2], "rows and columns"),
        ([["a"]], "real"),
    ],
)
def test_bad_matrices(matrix, cause):
    with pytest.raises(ValueError, match=cause):
        designs.from_matrix(matrix)


def test_what_cannot_fit_is_refused():
    design = designs.from_graph(expanders.reed_solomon(179, 6, 75))
    for whole in (design.toarray, design.tocsc, lambda: design.T @ np.ones(design.shape[0])):
        with pytest.raises(ValueError, match="memory"):
            whole()


def test_gaussian_designs():
    matrix = designs.gaussian(200, 300, seed=1).toarray()
    assert matrix.var() * 200 == pytest.approx(1, abs=0.02)
    unit = designs.gaussian(200, 300, seed=1, normalize="l2").toarray()
    np.testing.assert_allclose(unit, matrix / np.linalg.norm(matrix, axis=0))
    assert designs.gaussian(20, 30, seed=7).sha256[:16] == "db79f7f36d1c4ee0"
