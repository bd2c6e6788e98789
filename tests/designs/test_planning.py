from dataclasses import FrozenInstanceError
from fractions import Fraction
from itertools import product
from math import comb

import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import designs
import expanders
from designs.guarantees.table import PROVED_GUARANTEES
from designs.planning import FAMILIES, NoPlanError
from expanders._support.primes import prime_power
from expanders.constructions import packing

GUARANTEES = list(PROVED_GUARANTEES)
FIELDS = [q for q in range(2, 1300) if prime_power(q)]
guarantees = st.sampled_from(GUARANTEES)
limits = st.fixed_dictionaries(
    {},
    optional={
        "family": st.sampled_from(list(FAMILIES)),
        "max_degree": st.integers(1, 30),
        "max_row_weight": st.integers(5, 200),
    },
)


def proves(guarantee, p, s, degree, overlap):
    kappa = Fraction(s * overlap, 2 * degree)
    epsilon = Fraction((min(2 * s, p) - 1) * overlap, 2 * degree)
    return {"recovery": 2 * kappa < 1, "oracle": 5 * kappa <= 1, "expander": 12 * epsilon <= 1}[
        guarantee
    ]


def plan_or_reject(*arguments, **options):
    try:
        return designs.plan(*arguments, **options)
    except NoPlanError:
        reject()


@pytest.mark.parametrize(
    ("p", "s", "plain"),
    [
        (1000, 5, (121, 416, 2862)),
        (10**4, 10, (483, 2450, 12882)),
        (10**6, 10, (992, 5050, 51756)),
        (10**6, 50, (10201, 62750, 599346)),
        (10**9, 20, (6561, 26850, 472212)),
    ],
)
def test_plain_reed_solomon_is_matched_and_never_lost_to(p, s, plain):
    for guarantee, rows in zip(GUARANTEES, plain, strict=True):
        assert designs.plan(p, s, guarantee, family="reed-solomon").n == rows
        assert designs.plan(p, s, guarantee).n <= rows


def test_most_plans_that_compress_beat_plain_reed_solomon():
    saved = []
    for exponent, s, guarantee in product(range(2, 19), (1, 2, 3, 5, 10, 20, 50, 100), GUARANTEES):
        best = designs.plan(10**exponent, s, guarantee)
        if best.compresses:
            saved.append(designs.plan(10**exponent, s, guarantee, family="reed-solomon").n - best.n)
    assert min(saved) >= 0
    assert np.count_nonzero(saved) > 0.8 * len(saved)


def test_two_positives_among_384():
    assert designs.plan(384, 2, "recovery").n <= 32
    assert designs.plan(384, 2, "recovery", family="shortened").n == 38


@settings(max_examples=150)
@given(st.integers(1, 1500), st.integers(1, 5), guarantees, limits)
def test_a_built_plan_keeps_its_promise(p, s, guarantee, limits):
    plan = plan_or_reject(p, min(s, p), guarantee, **limits)
    design = plan.build("binary")
    assert (design.shape, design.graph.degree) == ((plan.n, p), plan.degree)
    assert (design.nbytes, design.recipe["family"]) == (plan.nbytes, plan.family)
    matrix = design.tocsc()
    overlap = int(np.triu((matrix.T @ matrix).toarray(), 1).max())
    assert overlap <= plan.overlap
    assert proves(guarantee, p, plan.s, plan.degree, plan.overlap)
    assert Fraction(plan.s * overlap, 2 * plan.degree) <= plan.kappa
    assert np.bincount(matrix.indices).max() <= plan.max_row_weight
    assert plan.max_row_weight <= limits.get("max_row_weight", p)
    assert plan.degree <= limits.get("max_degree", plan.n)
    assert plan.family == limits.get("family", plan.family)
    assert plan.sparse_nbytes == sum(a.nbytes for a in (matrix.data, matrix.indices, matrix.indptr))


@settings(max_examples=100)
@given(
    st.integers(4, 63), st.integers(0, 24), guarantees, st.sampled_from([None, "guv"]), st.data()
)
def test_the_hooks_of_a_large_plan_prove_it(bits, s_bits, guarantee, family, data):
    p = data.draw(st.integers(2 ** (bits - 1), 2**bits - 1))
    s = data.draw(st.integers(1, min(p, 2**s_bits)))
    plan = plan_or_reject(p, s, guarantee, family=family)
    graph = plan.build().graph
    assert (graph.n, graph.p, graph.degree) == (plan.n, p, plan.degree)
    if graph.nbytes:
        assert p < 5000
        return
    d, size, (covered, kept) = graph.degree, min(2 * s, p), graph.expansion_theorem
    epsilon = Fraction((size - 1) * graph.overlap_bound, 2 * d)
    epsilon = min(epsilon, 1 - Fraction(kept if size <= covered else 0, d))
    by_expansion = 2 * epsilon / (1 - 2 * epsilon) if 2 * epsilon < 1 else 1
    assert epsilon <= plan.epsilon
    assert min(Fraction(s * graph.overlap_bound, 2 * d), by_expansion) <= plan.kappa < 0.5
    assert guarantee == "recovery" or 5 * plan.kappa <= 1
    assert guarantee != "expander" or 12 * plan.epsilon <= 1


@pytest.mark.parametrize(("p", "s"), [(96, 1), (300, 1), (2000, 3), (10**9, 10)])
def test_the_library_proves_the_expansion_again(p, s):
    plan = designs.plan(p, s, "expander")
    assert plan.compresses
    assert expanders.expansion(plan.build().graph, 2 * s).at_most(plan.epsilon)


@settings(max_examples=40)
@given(st.integers(2, 1200), st.integers(1, 6), guarantees)
def test_no_parameters_give_fewer_rows(p, s, guarantee):
    s, sizes = min(s, p), [p]
    for k in range(2, 12):
        degree = next(d for d in range(k, 1000) if proves(guarantee, p, s, d, k - 1))
        q = next(q for q in FIELDS if q**k >= p and q + 1 >= degree)
        radices = [1] * k
        while np.prod(radices) < p:
            radices[np.argmin(radices)] += 1
        sizes.append(sum(radices) + (degree - k) * q)
        sizes += [next(n for n in range(k, 99) if comb(n, k) >= p)] if degree == k else []
    for entry in packing.entries():
        if proves(guarantee, p, s, entry.degree, entry.overlap):
            sizes += [n for n, count in enumerate(entry.counts) if count >= p]
    assert designs.plan(p, s, guarantee).n == min(sizes)


@settings(max_examples=100)
@given(st.integers(1, 5000) | st.integers(1, 10**9), st.integers(1, 3000), guarantees, limits)
def test_rows_finds_the_largest_s(p, rows, guarantee, limits):
    def fits(s):
        try:
            return s <= p and designs.plan(p, s, guarantee, **limits).n <= rows
        except NoPlanError:
            return False

    if not fits(1):
        with pytest.raises(NoPlanError):
            designs.plan(p, guarantee=guarantee, rows=rows, **limits)
        return
    plan = designs.plan(p, guarantee=guarantee, rows=rows, **limits)
    assert plan.n <= rows
    assert plan == designs.plan(p, plan.s, guarantee, **limits)
    assert not any(fits(plan.s + more) for more in (1, 2, 3))


def test_guv_plans_fold_twice_and_use_the_theorem_where_it_is_better():
    small = designs.plan(2000, 3, family="guv")
    assert (small.n, small.recipe["m"]) == (15 * 16**2, 2)
    large = designs.plan(10**6, 5000, "expander", family="guv")
    assert (large.recipe["h"], large.degree, large.epsilon) == (100, 12 * 99 * 2, Fraction(1, 12))


def test_where_nothing_compresses_each_unknown_is_measured_alone():
    plan = designs.plan(30, 20)
    assert not plan.compresses
    assert np.array_equal(plan.build().toarray(), np.eye(30))


def test_a_plan_is_frozen_and_hashable():
    plan = designs.plan(np.int32(1000), np.int8(5))
    assert plan in {designs.plan(1000, 5)}
    with pytest.raises(FrozenInstanceError):
        plan.n = 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"p": 100}, "give either s"),
        ({"p": 100, "s": 2, "rows": 50}, "give either s"),
        ({"p": 2**63, "s": 2}, "p must be at most"),
        ({"p": 1e6, "s": 2}, "p must be an integer"),
        ({"p": 100, "s": 0}, "at least 1, got 0"),
        ({"p": 100, "s": 101}, "at most 100, got 101"),
        ({"p": 100, "s": 2, "guarantee": "rip"}, "one of recovery, oracle, expander"),
        ({"p": 100, "s": 2, "family": "random"}, "family, for a plan, must be one of"),
        ({"p": 100, "s": 2, "max_degree": 0}, "max_degree must be at least 1"),
        ({"p": 100, "s": 2, "family": "guv", "max_degree": 4}, "no guv design"),
        ({"p": 1000, "rows": 12, "guarantee": "recovery"}, "rows must be at least 13"),
    ],
)
def test_bad_requests(arguments, message):
    with pytest.raises(ValueError, match=message):
        designs.plan(**arguments)
