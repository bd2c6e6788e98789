from fractions import Fraction
from functools import reduce
from itertools import combinations
from operator import or_

import numpy as np
import pytest
from hypothesis import given, settings

import expanders
from designs.testing import graphs
from expanders._support.budget import Budget
from expanders.neighborhoods.collisions import Collisions
from expanders.neighborhoods.exact_search import ExactSearch
from expanders.neighborhoods.incidence import Incidence


def fewest_neighbors(graph, size):
    masks = [sum(1 << row for row in rows) for rows in graph.neighbors().tolist()]
    unions = (reduce(or_, chosen) for chosen in combinations(masks, size))
    return min(union.bit_count() for union in unions)


def neighbor_count(graph, columns):
    return np.unique(graph.neighbors(columns)).size


def drawn(n, p):
    rng = np.random.default_rng(0)
    return expanders.from_neighbors([rng.choice(n, 8, replace=False) for _ in range(p)], n)


@given(graphs(max_rows=14, max_columns=9, max_degree=5))
@settings(max_examples=60)
def test_bounds_match_enumeration_and_hold_without_time(graph):
    epsilon = Fraction(0)
    for size in range(1, graph.p + 1):
        truth = fewest_neighbors(graph, size)
        epsilon = max(epsilon, 1 - Fraction(truth, graph.degree * size))
        for measure, value in [(expanders.min_neighbors, truth), (expanders.expansion, epsilon)]:
            closed, hurried = measure(graph, size), measure(graph, size, time_limit=0)
            assert closed.lower == closed.upper == value
            assert hurried.lower <= value <= hurried.upper
        witness = expanders.min_neighbors(graph, size).witness
        assert (len(set(witness)), neighbor_count(graph, witness)) == (size, truth)
    overlap = expanders.overlap(graph)
    shared = 2 * graph.degree - fewest_neighbors(graph, 2) if graph.p > 1 else 0
    assert overlap.lower == overlap.upper == shared


SEARCHED = [
    *(
        expanders.random_left_regular(n, 17, d, seed)
        for seed, (n, d) in enumerate([(20, 4), (30, 3), (12, 5), (40, 6), (60, 2), (25, 1)])
    ),
    expanders.reed_solomon(4, 2, 5),
    expanders.reed_solomon(2, 4, 3),
    expanders.guv(4, 2, 2, 2),
    expanders.guv(2, 4, 2, 2),
    expanders.from_neighbors(np.arange(24).reshape(8, 3)),
]


@pytest.mark.parametrize("graph", SEARCHED, ids=repr)
@pytest.mark.parametrize("size", range(2, 7))
def test_the_exact_search_alone_finds_the_worst_set_and_no_worse(graph, size):
    """Local search would hide a set that the exhaustive search misses, so it stays out."""
    most = graph.degree * size - fewest_neighbors(graph, size)
    incidence = Incidence(graph, Budget())
    for target in (most, most + 1):
        search, found = ExactSearch(incidence, size), []
        while not (found or search.finished):
            found = search.advance(target, Budget(work=1))  # Stops and resumes all the time.
        assert bool(found) == (target == most)
        for columns in found:
            assert neighbor_count(graph, columns) == graph.degree * size - most


@pytest.mark.parametrize(
    ("n", "p", "expected"),
    [(64, 128, [12, 15, 17, 20, 22, 24, 26]), (100, 400, [11, 15, 18, 20, 23])],
)
def test_known_values(n, p, expected):
    graph = drawn(n, p)
    bounds = [expanders.min_neighbors(graph, size) for size in range(2, len(expected) + 2)]
    assert [bound.lower for bound in bounds] == [bound.upper for bound in bounds] == expected


def test_a_work_budget_ends_alike_on_any_number_of_cores_and_more_of_it_narrows(monkeypatch):
    graph = drawn(256, 1024)

    def bound(work, threads):
        monkeypatch.setenv("NUMBA_NUM_THREADS", str(threads))
        collisions = Collisions(graph, 12, expanders.overlap(graph))
        collisions.narrow(12, Budget(work=work))
        return collisions.expansion(12)

    closed_forms, searched = bound(0, 1), bound(1e8, 1)
    assert searched == bound(1e8, 3)
    assert closed_forms.lower < searched.lower < searched.upper < closed_forms.upper


def test_a_graph_too_large_to_list_gets_its_exact_overlap():
    graph = expanders.reed_solomon(1009, 6, 40)
    overlap = expanders.overlap(graph)
    assert overlap.lower == overlap.upper == 5
    assert neighbor_count(graph, overlap.witness) == 2 * 40 - 5
    assert expanders.expansion(graph, 2).upper == Fraction(1, 16)


def test_a_part_of_a_graph_proves_nothing_of_the_rest():
    table = np.arange(3 * 5000).reshape(-1, 3)
    table[-1] = table[-2]
    graph = expanders.from_neighbors(table)
    assert expanders.overlap(graph, time_limit=0).upper == expanders.overlap(graph).lower == 3
    assert expanders.expansion(graph, 3, time_limit=0).upper >= Fraction(1, 2)


def test_bad_sizes():
    graph = expanders.reed_solomon(3, 2)
    with pytest.raises(ValueError, match="at most 9"):
        expanders.min_neighbors(graph, 10)
    with pytest.raises(ValueError, match="at least 1"):
        expanders.expansion(graph, 0)
