"""Subsets, packings, greedy and random graphs, each against its definition."""

from collections import Counter
from hashlib import sha256
from itertools import combinations
from math import comb

import networkx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from expanders import greedy, random_left_regular
from expanders.constructions import greedy_kernels, packing
from expanders.constructions.subsets import subsets


def covers_nothing_twice(table, size):
    """Whether no `size` rows lie in two columns."""
    places = np.array(list(combinations(range(table.shape[1]), size)))
    codes = np.sort(table[:, places] @ (int(table.max()) + 1) ** np.arange(size), axis=None)
    return bool(np.diff(codes).all())


def row_weights(graph):
    return np.bincount(graph.neighbors().ravel(), minlength=graph.n)


def test_subsets_come_in_colexicographic_order():
    expected = sorted(combinations(range(9), 4), key=lambda rows: rows[::-1])
    assert subsets(126, 4).neighbors().tolist() == list(map(list, expected))
    assert [subsets(p, 4).n for p in (1, 2, 126, 127)] == [4, 5, 9, 10]


@pytest.mark.parametrize("degree", [1, 4, 33, 64])
def test_subsets_at_the_largest_p(degree):
    graph = subsets(2**63 - 1, degree)
    columns = [0, 2**62, 2**63 - 2]
    for column, rows in zip(columns, graph.neighbors(columns).tolist(), strict=True):
        assert column == sum(comb(row, i + 1) for i, row in enumerate(rows))
        assert rows == sorted(set(rows))
    assert rows[-1] == graph.n - 1


def test_the_product_of_subsets_across_threads():
    graph = subsets(10**15, 26)
    r, start = np.arange(graph.n) ** 3, 10**15 - 450_000
    expected = r[graph.neighbors(start + np.arange(0, 450_000, 7))].sum(axis=1)
    assert np.array_equal(graph.correlate(r, start)[::7], expected)


def test_every_entry_of_the_table_of_packings():
    for index, entry in enumerate(packing.entries()):
        table = packing.packing(index).neighbors()
        assert table.shape == (entry.counts[-1], entry.degree)
        assert (np.diff(table) > 0).all()
        assert covers_nothing_twice(table, entry.overlap + 1), index
        for n, (count, weight) in enumerate(zip(entry.counts, entry.weights, strict=True)):
            assert count == np.count_nonzero(table[:, -1] < n)
            assert weight == np.bincount(table[:count].ravel(), minlength=1).max()
            assert (table[:count] < n).all()


def test_released_packings_never_change():
    tables = (packing.packing(index).neighbors() for index in range(115))
    digest = sha256(b"".join(table.astype("<i8").tobytes() for table in tables))
    assert digest.hexdigest()[:16] == "8a4348a0948c9c05"


def test_the_check_of_packings_notices_one_moved_edge():
    table = packing.develop([[1, 2, 3, 4, 5, 6, 0]], [[0, 1, 3]]).copy()
    assert covers_nothing_twice(table, 2)
    table[0, 2] += 1
    assert not covers_nothing_twice(table, 2)


@pytest.mark.parametrize(
    ("n", "p", "degree", "overlap"),
    [(384, 2048, 6, 1), (408, 816, 5, 1), (93, 961, 3, 1), (48, 384, 6, 2), (5000, 100_000, 12, 1)],
)
def test_greedy_matches_published_shapes(n, p, degree, overlap):
    graph = greedy(n, p, degree)
    assert (graph.n, graph.p, graph.degree) == (n, p, degree)
    assert covers_nothing_twice(graph.neighbors(), overlap + 1)
    assert np.ptp(row_weights(graph)) <= 2


def test_greedy_reaches_girth_8_and_so_n4_of_8():
    # Four columns with five collisions or more hold a cycle of length 6 or less.
    assert networkx.girth(greedy(252, 504, 3).to_networkx()) >= 8


@settings(max_examples=50)
@given(st.integers(1, 140), st.integers(1, 150), st.data())
def test_greedy_balances_rows_at_any_shape(n, p, data):
    degree = data.draw(st.integers(1, min(n, 12)))
    graph = greedy(n, p, degree)
    assert np.ptp(row_weights(graph)) <= 2
    assert p * degree > n or row_weights(graph).max() == 1


@pytest.mark.parametrize(("n", "degree"), [(10, 3), (8, 4), (9, 8)])
def test_greedy_repeats_no_column_before_it_must(n, degree):
    assert covers_nothing_twice(greedy(n, comb(n, degree), degree).neighbors(), degree)


def test_greedy_does_not_depend_on_where_its_kernel_pauses(monkeypatch):
    whole, grow = greedy(60, 200, 4).neighbors(), greedy_kernels.grow.py_func
    monkeypatch.setattr(greedy_kernels, "_WORK_A_CALL", 1)
    monkeypatch.setattr(greedy_kernels, "grow", grow)
    assert np.array_equal(greedy(60, 200, 4).neighbors(), whole)


def test_random_columns_are_uniform_and_independent():
    columns = list(map(tuple, random_left_regular(5, 40_000, 2, seed=1).neighbors().tolist()))
    pairs = Counter(zip(columns[::2], columns[1::2], strict=True))
    assert len(pairs) == comb(5, 2) ** 2
    assert stats.chisquare(list(pairs.values())).pvalue > 0.001


@pytest.mark.parametrize(("n", "degree"), [(33, 33), (200, 64), (300, 299), (1000, 131)])
def test_random_graphs_of_high_degree_take_rows_by_their_rank(n, degree):
    words = iter(np.random.PCG64(3).random_raw(4 * degree).tolist())
    for rows in random_left_regular(n, 4, degree, seed=3).neighbors().tolist():
        free = list(range(n))
        assert rows == sorted(free.pop(next(words) % len(free)) for _ in range(degree))


def test_random_graphs_follow_the_raw_stream():
    words = iter(np.random.PCG64(7).random_raw(40).tolist())
    for rows in random_left_regular(12, 8, 5, seed=7).neighbors().tolist():
        free = list(range(12))
        assert rows == sorted(free.pop(next(words) % len(free)) for _ in range(5))
