"""The decoders of the codes, against enumeration of all columns."""

from itertools import combinations, product

import numpy as np
import pytest

from expanders import guv, reed_solomon, shortened, subsets
from expanders._support.budget import Budget
from expanders.constructions.interpolation import Interpolation, polynomial_roots

LAST = 2**63 - 1
SMALL = [
    reed_solomon(2, 2, 3),
    reed_solomon(3, 2, 4),
    reed_solomon(4, 2, 5),
    reed_solomon(4, 3, 5),
    reed_solomon(5, 1, 6),
    reed_solomon(5, 3, 5),
    reed_solomon(7, 3, 7),
    reed_solomon(7, 4, 8, p=40),
    reed_solomon(7, 3, 8, p=6),
    reed_solomon(8, 3, 9, p=300),
    reed_solomon(9, 4, 10),
    reed_solomon(13, 2, 13),
    shortened(3, 4, 4, 50),
    shortened(5, 1, 3, 4),
    shortened(5, 2, 6, 25),
    shortened(7, 4, 7, 3),
    shortened(8, 5, 9, 10_000),
    shortened(9, 3, 10, 400),
    shortened(11, 4, 10, 10_000),
    shortened(16, 2, 17, 200),
    guv(5, 3, 2, 2),
    guv(8, 2, 3, 2, p=50),
    guv(9, 3, 1, 2),
    subsets(30, 3),
    subsets(9, 1),
]


def name(graph):
    return "-".join(str(value) for key, value in graph.recipe.items() if key != "modulus")


def guaranteed(graph):
    overlap = graph.overlap_bound
    return min(graph.p, (graph.degree - 1) // overlap) if overlap else graph.p


def batches(graph, rows, work=1e10):
    found = graph.columns_through(np.asarray(rows, np.int64), Budget(work=work))
    return [set(batch.tolist()) for batch in found]


def finds(graph, rows, columns):
    return any(batch >= set(columns) for batch in batches(graph, rows))


def hard_supports(table, s, rng):
    """Random columns, neighbouring ones, and sets grown to share as many rows as they can."""
    p = len(table)
    yield rng.choice(p, s, replace=False).tolist()
    yield ((rng.integers(p) + np.arange(s)) % p).tolist()
    for cover_first in (True, False):
        support = [int(rng.integers(p))]
        while len(support) < s:
            rows = np.setdiff1d(table[support[0]], table[support[1:]])
            shared = np.isin(table, rows if cover_first else table[support]).sum(axis=1)
            shared[support] = -1
            support.append(int(rng.choice(np.flatnonzero(shared == shared.max()))))
        yield support


@pytest.mark.parametrize("graph", SMALL, ids=name)
def test_columns_within_the_guarantee_are_found_in_any_order_of_their_rows(graph):
    rng, table, most = np.random.default_rng(0), graph.neighbors(), guaranteed(graph)
    for s in [1, (most + 1) // 2, *[most] * 6]:
        for support in hard_supports(table, s, rng):
            rows = np.unique(table[support])
            for order in (rows, rows[::-1], rng.permutation(rows)):
                assert finds(graph, order, support), (support, order)


@pytest.mark.parametrize("graph", [reed_solomon(3, 2, 4), shortened(4, 2, 5, 11)], ids=name)
def test_every_support_within_the_guarantee_is_found(graph):
    table = graph.neighbors()
    for s in range(1, graph.degree):
        for support in combinations(range(graph.p), s):
            assert finds(graph, np.unique(table[list(support)]), support)


@pytest.mark.parametrize("graph", SMALL, ids=name)
def test_any_list_gives_only_columns_of_the_graph(graph):
    rng = np.random.default_rng(1)
    for size in [0, 1, graph.n, *rng.integers(graph.n, size=10)]:
        for batch in batches(graph, rng.permutation(graph.n)[:size]):
            assert all(0 <= column < graph.p for column in batch)


@pytest.mark.parametrize(
    "graph",
    [
        reed_solomon(53, 11, 51, LAST),
        shortened(97, 10, 91, LAST),
        shortened(27, 14, 27, LAST),
        reed_solomon(256, 8, 36, LAST),
        reed_solomon(3**7, 5, 13, 3**35),
        reed_solomon(2**17, 3, 7, 2**51),
        shortened(257**2, 3, 7, 10**14),
        reed_solomon(65537, 3, 7),
        shortened(2**32, 2, 2, LAST),
        shortened(2**32 - 5, 2, 2, LAST),
        shortened(3**20, 2, 2, LAST),
        guv(128, 9, 3, 4, degree=33, p=LAST),
        subsets(LAST, 30),
    ],
    ids=name,
)
def test_large_graphs_over_every_kind_of_field(graph):
    rng, s = np.random.default_rng(2), guaranteed(graph)
    for support in (rng.integers(graph.p, size=s), graph.p - 1 - np.arange(s)):
        rows = np.unique(graph.neighbors(support)).astype(np.int64)
        assert finds(graph, rng.permutation(rows), support.tolist())


@pytest.mark.parametrize("strays", [1, 3, 6])
@pytest.mark.parametrize("graph", [reed_solomon(53, 6, 51), shortened(53, 6, 51, 10**9)], ids=name)
def test_stray_rows_at_the_front_are_located_when_no_degree_is_to_spare(graph, strays):
    rng = np.random.default_rng(strays)
    for first_row in (0, 400, graph.n - 60):
        support = rng.integers(graph.p, size=10)
        rows = np.unique(graph.neighbors(support))
        others = np.setdiff1d(np.arange(first_row, graph.n), rows)
        wrong = [others[0], *rng.choice(others[1:], strays - 1, replace=False)]
        assert finds(graph, [*wrong, *rng.permutation(rows)], support.tolist())


def test_the_search_stays_within_its_budget():
    graph = shortened(97, 10, 91, LAST)
    rows = np.unique(graph.neighbors(np.arange(1, 11) * 10**17)).astype(np.int64)
    budget = Budget(work=1e5)
    assert not list(graph.columns_through(rows, budget))
    assert not budget.exhausted
    assert batches(graph, rows, work=1e8)


@pytest.mark.parametrize("q", [5, 8, 9])
def test_interpolation_has_the_least_degree_that_linear_algebra_allows(q, reference_field):
    rng, field, weight = np.random.default_rng(q), reference_field(q), 2
    for count, infinite in [(5, 0), (9, 1), (8, 2), (11, 4)]:
        xs, values = np.divmod(rng.permutation(q * q)[:count], q)
        slopes = rng.permutation(q)[:infinite]

        def conditions(degree, xs=xs, values=values, slopes=slopes):
            terms = [(j, i) for j in range(4) for i in range(degree - weight * j + 1)]
            columns = [
                (field(values) ** j * field(xs) ** i).tolist()
                + (field(slopes) ** j * int(i + weight * j == degree)).tolist()
                for j, i in terms
            ]
            return terms, field(columns).T

        search = Interpolation(q, weight, xs, values, slopes, 3, 20)
        while not search.finished:
            search.take(4, Budget())
        polynomial = search.least(count, Budget())
        degree = polynomial.shape[1] - 1
        terms, matrix = conditions(degree)
        coefficients = field([polynomial[term] for term in terms])
        assert np.count_nonzero(coefficients) == np.count_nonzero(polynomial) > 0
        assert not (matrix * coefficients).sum(axis=1).any()
        if degree <= np.unique(xs).size - (not infinite):
            terms, matrix = conditions(degree - 1)
            assert np.linalg.matrix_rank(matrix) == len(terms)


def test_roots_are_those_that_enumeration_finds():
    rng, q, k = np.random.default_rng(3), 3, 3
    total = 0
    for _ in range(60):
        # Q is a random polynomial of a's degree 1, times two factors a − f(x) and perhaps x.
        rows = [rng.integers(q, size=3), np.array([rng.integers(2), 1, 0])]
        polynomial = np.zeros((4, 12), np.int64)
        polynomial[:2, :3] = rows
        for f in rng.integers(q, size=(2, k)):
            times_f = np.array([np.convolve(row, f)[:12] for row in polynomial])
            polynomial = (np.roll(polynomial, 1, axis=0) - times_f) % q
        polynomial = np.roll(polynomial, rng.integers(2), axis=1)

        def is_root(f, polynomial=polynomial):
            value = np.zeros(12, np.int64)
            for row in polynomial[::-1]:
                value = (np.convolve(value, f)[:12] + row) % q
            return not value.any()

        expected = list(filter(is_root, product(range(q), repeat=k)))
        found = polynomial_roots(q, polynomial, k, np.array([1]), Budget())
        assert sorted(tuple(root.tolist()) for root in found) == expected
        total += len(expected)
    assert total > 120


@pytest.mark.parametrize("graph", [g for g in SMALL if g.recipe["family"] != "subsets"], ids=name)
def test_the_largest_sum_bounds_every_column_and_one_column_can_reach_it(graph):
    r = np.random.default_rng(4).standard_normal(graph.n)
    assert graph.correlate(r).max() <= graph.largest_sum(r) + 1e-12
    r[graph.neighbors([graph.p - 1])] += 20
    assert graph.correlate(r).max() == pytest.approx(graph.largest_sum(r))


@pytest.mark.parametrize("graph", SMALL, ids=name)
def test_no_column_has_more_of_some_rows_than_the_bound(graph):
    rng, table = np.random.default_rng(5), graph.neighbors()
    for _ in range(40):
        planted = table[rng.integers(graph.p, size=rng.integers(3))].ravel()
        scattered = rng.permutation(graph.n)[: rng.integers(2 * graph.degree)]
        rows = np.union1d(planted[rng.random(planted.size) < 0.8], scattered)
        assert np.isin(table, rows).sum(axis=1).max() <= graph.most_rows_among(rows) <= graph.degree


def test_scattered_rows_are_proved_to_leave_every_column_many_others():
    graph = shortened(97, 10, 91, LAST)
    rows = np.random.default_rng(6).permutation(graph.n)[:260]
    assert np.unique(np.searchsorted(graph.offsets, rows, side="right")).size > 85
    assert graph.most_rows_among(rows) < 66
    assert graph.most_rows_among(np.union1d(rows, graph.neighbors([10**18])[0, 5:])) >= 86
