"""The families over finite fields, against galois's arithmetic and against enumeration."""

from itertools import combinations, product
from math import prod

import galois
import numpy as np
import pytest

from expanders import guv, reed_solomon
from expanders.constructions.guv import default_modulus
from expanders.constructions.shortened import shortened

LAST = 2**63 - 1


def some_columns(p):
    return sorted({0, p - 1, *np.random.default_rng(p).integers(p, size=4).tolist()})


def polynomial(field, column, k):
    digits = [column // field.order**i % field.order for i in range(k)]
    return galois.Poly(digits, field=field, order="asc")


def values(f, seeds):
    return [int(value) for value in f(f.field(list(range(seeds))))]


@pytest.mark.parametrize(
    ("q", "k", "degree", "p"),
    [
        (2, 63, 3, LAST),
        (7, 1, 8, 7),
        (9, 3, 10, 700),
        (16, 4, 17, 16**4),
        (101, 10, 20, LAST),
        (125, 3, 30, 125**3),
        (256, 8, 12, LAST),
        (3**7, 5, 9, 3**35),
        (2**17, 3, 9, 2**51),
        (3**20, 2, 9, LAST),
        (2**32 - 5, 2, 9, LAST),
        (2**32, 2, 9, LAST),
    ],
)
def test_reed_solomon_evaluates_polynomials(q, k, degree, p, reference_field):
    graph, columns = reed_solomon(q, k, degree, p), some_columns(p)
    assert graph.n == degree * q
    for column, rows in zip(columns, graph.neighbors(columns).tolist(), strict=True):
        f = polynomial(reference_field(q), column, k)
        word = [*values(f, min(degree, q)), int(f.coefficients(k)[0])][:degree]
        assert rows == [y * q + value for y, value in enumerate(word)]


@pytest.mark.parametrize(
    ("q", "k", "m", "h", "degree", "p"),
    [
        (2, 20, 5, 2, 2, 2**20),
        (5, 1, 3, 2, 5, 5),
        (7, 3, 1, 4, 7, 343),
        (7, 4, 3, 11, 6, 2000),
        (9, 3, 2, 3, 9, 729),
        (16, 4, 2, 2, 16, 16**4),
        (16, 3, 3, 3, 9, 16**3),
        (101, 10, 2, 5, 7, LAST),
        (101, 3, 2, 2, 16, 101**3),
        (125, 5, 3, 3, 17, 125**5),
        (256, 2, 2, 3, 16, 256**2),
        (125, 3, 2, 2**40 + 1, 7, 125**3),
        (256, 8, 3, 4, 7, LAST),
        (3**7, 3, 2, 2, 5, 3**21),
        (2**17, 3, 3, 3, 5, 2**51),
        (2**31 - 1, 3, 2, 3, 2, LAST),
    ],
)
def test_guv_folds_powers_of_polynomials(q, k, m, h, degree, p, reference_field):
    graph, columns, field = guv(q, k, m, h, degree, p), some_columns(p), reference_field(q)
    modulus = galois.Poly(graph.recipe["modulus"], field=field, order="asc")
    assert graph.n == degree * q**m
    for column, rows in zip(columns, graph.neighbors(columns).tolist(), strict=True):
        f, expected = polynomial(field, column, k), range(degree)
        for _ in range(m):
            expected = [row * q + v for row, v in zip(expected, values(f, degree), strict=True)]
            f = pow(f, h, modulus)
        assert rows == expected


@pytest.mark.parametrize(
    ("q", "k"), [(2, 1), (2, 20), (9, 3), (16, 4), (64, 4), (101, 6), (256, 8), (2**31 - 1, 3)]
)
def test_the_default_modulus_is_irreducible(q, k, reference_field):
    modulus = galois.Poly(default_modulus(q, k), field=reference_field(q), order="asc")
    assert (modulus.degree, modulus.is_monic, modulus.is_irreducible()) == (k, True, True)


def test_the_modulus_changes_the_graph():
    one, other = (guv(5, 2, 2, 2, modulus=[constant, 0, 1]).neighbors() for constant in (2, 3))
    assert not np.array_equal(one, other)


@pytest.mark.parametrize(
    ("q", "k", "degree", "p", "radices"),
    [
        (8, 3, 9, 384, [8, 7, 7]),
        (27, 2, 28, 101, [11, 10]),
        (7, 4, 6, 3, [2, 2, 1, 1]),
        (2**32 - 5, 2, 7, LAST, [3037000500, 3037000500]),
        (2**22, 3, 7, LAST, [2**21] * 3),
    ],
)
def test_shortened_is_a_cauchy_code(q, k, degree, p, radices, reference_field):
    graph, columns, field = shortened(q, k, degree, p), some_columns(p), reference_field(q)
    sizes = radices + [q] * (degree - k)
    assert graph.n == sum(sizes)
    for column, rows in zip(columns, graph.neighbors(columns).tolist(), strict=True):
        word = [column // prod(radices[:i]) % radices[i] for i in range(k)]
        for y in range(k, degree):
            terms = (field(word[i]) / (field(y - 1) - field(i - 1)) for i in range(1, k))
            word.append(int(sum(terms, field(word[0]))))
        assert rows == [sum(sizes[:y]) + value for y, value in enumerate(word)]


def most_shared(table):
    shared = (table[:, None] == table).sum(axis=2)
    return np.triu(shared, 1).max()


@pytest.mark.parametrize("q", [2, 3, 4, 5])
def test_overlap_bounds_at_every_small_size(q):
    for k, degree in product(range(1, 5), range(1, q + 2)):
        edges = {q**i + step for i in range(k + 1) for step in (-1, 0, 1)}
        for p in edges & set(range(1, min(q**k, 260) + 1)):
            graphs = [reed_solomon(q, k, degree, p)]
            assert most_shared(graphs[0].neighbors()) == graphs[0].overlap_bound or p < q**k
            graphs += [shortened(q, k, degree, p)] if k <= degree else []
            graphs += [guv(q, k, 2, 2, degree, p)] if degree <= q else []
            for graph in graphs:
                assert most_shared(graph.neighbors()) <= graph.overlap_bound, graph.recipe


@pytest.mark.parametrize(
    ("q", "k", "m", "h", "degree"),
    [(3, 2, 2, 2, 3), (4, 2, 2, 2, 4), (4, 2, 3, 2, 4), (5, 2, 2, 2, 4), (7, 2, 2, 2, 3)],
)
def test_the_guv_theorem_on_every_set(q, k, m, h, degree):
    graph = guv(q, k, m, h, degree)
    largest, each = graph.expansion_theorem
    assert (largest, each) == (h**m, degree - (k - 1) * (h - 1) * m)
    masks = np.array([sum(1 << row for row in rows) for rows in graph.neighbors().tolist()], object)
    for size in range(1, largest + 1):
        unions = np.bitwise_or.reduce(
            masks[np.array(list(combinations(range(q**k), size)))], axis=1
        )
        assert min(map(int.bit_count, unions)) >= size * each


@pytest.mark.parametrize(("q", "k"), [(2, 4), (3, 3), (4, 2), (5, 2), (9, 2)])
def test_a_graph_called_transitive_is_mapped_onto_itself_by_translations(q, k, reference_field):
    field = reference_field(q)
    sums = np.array(field.elements[:, None] + field.elements, int)
    places, claims = q ** np.arange(k), 0
    for p in range(1, q**k + 1):
        digits = np.arange(p)[:, None] // places % q
        graphs = [reed_solomon(q, k, q + 1, p), *(guv(q, k, 2, h, p=p) for h in (2, 3, 4, 5, 6))]
        for graph in (graph for graph in graphs if graph.is_transitive):
            table, claims = graph.neighbors(), claims + 1
            for shift in digits:
                moved = table[sums[digits, shift] @ places]
                pairs = set(zip(table.flat, moved.flat, strict=True))
                assert len(pairs) == len(set(table.flat)), graph.recipe
    assert claims >= 2 * k
