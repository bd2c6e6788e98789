import numpy as np
import pytest

import expanders


@pytest.mark.parametrize(
    ("q", "k", "degree"),
    [(2, 9, 3), (4, 5, 5), (5, 4, 6), (8, 4, 7), (9, 4, 10), (27, 3, 5), (32, 3, 33), (37, 3, 20)],
)
def test_the_algebraic_product_matches_the_table(q, k, degree):
    graph = expanders.reed_solomon(q, k, degree)
    r = np.random.default_rng(q).standard_normal(graph.n)
    expected = r[graph.neighbors()].sum(axis=1)
    for start, stop in [(0, graph.p), (3, graph.p - 2), (q + 1, q + 2), (7, 7)]:
        np.testing.assert_allclose(
            graph.correlate(r, start, stop), expected[start:stop], atol=1e-12
        )


def test_a_slice_at_the_far_end_of_a_huge_graph():
    graph = expanders.reed_solomon(127, 9, 20)
    r = np.random.default_rng(0).standard_normal(graph.n)
    columns = graph.p - 5000 + np.arange(5000)
    expected = r[graph.neighbors(columns)].sum(axis=1)
    np.testing.assert_allclose(graph.correlate(r, graph.p - 5000), expected, atol=1e-12)
    with pytest.raises(ValueError, match="memory"):
        graph.correlate(r)


@pytest.mark.parametrize("h", [2, 3, 4])
def test_guv_columns_are_the_same_in_bulk_and_alone(h):
    graph = expanders.guv(8, 4, 2, h)
    some = np.arange(5, graph.p, 77)
    np.testing.assert_array_equal(graph.neighbors()[some], graph.neighbors(some))
