from fractions import Fraction

import pytest

import designs
from designs.experiments.fixed_rows import best_within
from expanders._support.primes import digit_count, prime_power


@pytest.mark.parametrize(("p", "rows"), [(200, 40), (500, 150), (3000, 600)])
@pytest.mark.parametrize("family", [None, *designs.planning.FAMILIES])
def test_the_graph_has_the_promised_shape(p, rows, family):
    best = best_within(rows, p, family)
    graph = designs.from_recipe(best.recipe).graph
    assert (graph.n, graph.p, graph.degree) == (best.n, p, best.degree)
    assert best.n <= rows
    assert family in (None, best.recipe["family"])
    assert best.recipe.get("m", 2) >= 2


@pytest.mark.parametrize(("p", "rows"), [(200, 40), (500, 100), (20_000, 600), (10**6, 2000)])
def test_no_reed_solomon_graph_within_the_rows_has_less_coherence(p, rows):
    least = min(
        Fraction(max(2, digit_count(p, q)) - 1, min(q + 1, rows // q))
        for q in filter(prime_power, range(2, rows))
    )
    best = best_within(rows, p, "reed-solomon")
    assert Fraction(best.recipe["k"] - 1, best.degree) == least


def test_too_few_rows_give_nothing():
    assert best_within(12, 1000) is None  # There are only 924 sets of 6 rows out of 12.
    assert best_within(13, 1000).n == 13
    assert best_within(7, 1000, "guv") is None
