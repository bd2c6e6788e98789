from math import comb, exp, log

import pytest

from designs.guarantees.table import PROVED_GUARANTEES, RECOVERY
from designs.guarantees.transition import gaussian_transition
from designs.planning import context, plan


@pytest.mark.parametrize(
    ("p", "s", "rows"),
    [
        (1000, 5, 11881),
        (10**4, 10, 52441),
        (10**6, 10, 208849),
        (10**6, 50, 1423249),
        (10**9, 20, 1018081),
    ],
)
def test_the_best_guv_graph(p, s, rows):
    found = context.guv_by_theorem(p, s)
    assert (found.n, found.m) == (rows, 1)


def test_folding_pays_only_for_very_large_sets():
    found = context.guv_by_theorem(10**12, 10**7)
    assert found.m >= 2
    assert found.h**found.m >= 2 * 10**7
    assert found.q**found.k >= 10**12
    assert found.q >= 12 * (found.k - 1) * (found.h - 1) * found.m


def test_de_castros_recipe():
    # (24·log₂1000·log₂10)**log 5 = 46,510.…, and 46,511**(1 + 1/log 5) = 2**25.1…
    assert context.de_castro_recipe(1000, 5) == context.GuvSize(2**50, 2**25, 1, 1, 46511)
    assert context.de_castro_recipe(1000, 1) is None


def union_sum(p, size, n, degree):
    total, log_sets = 0, log(p)
    for j in range(2, size + 1):
        log_sets += log((p - j + 1) / j)
        mean, t = degree**2 * j * (j - 1) / (2 * n), degree * j // 12 + 1
        total += exp(min(0, log_sets + (t * (1 + log(mean / t)) - mean) * (t > mean)))
    return total


@pytest.mark.parametrize(("p", "s"), [(1000, 1), (1000, 5), (10**9, 20), (2**63 - 1, 3000)])
def test_the_union_bound_against_the_whole_sum(p, s):
    found = context.random_by_union_bound(p, s)
    whole = union_sum(p, 2 * s, found.n, found.degree)
    assert whole <= found.failure_probability * (1 + 1e-6) <= 0.0100001
    assert all(union_sum(p, 2 * s, 0.999 * found.n, d) > 0.01 for d in range(12, 800, 12))


@pytest.mark.parametrize(("share", "ratio"), [(0.1, 0.1894), (0.25, 0.2674), (0.5, 0.3857), (1, 1)])
def test_the_donoho_tanner_curve(share, ratio):
    assert gaussian_transition(1e6, 1e6 * share * ratio) == pytest.approx(1e6 * share, 3e-4)


@pytest.mark.parametrize(("p", "degree", "overlap", "n"), [(7, 3, 1, 7), (759, 8, 4, 24)])
def test_steiner_systems_meet_the_packing_bound(p, degree, overlap, n):
    assert context.packing_bound(p, degree, overlap) == n
    assert context.packing_bound(p + 1, degree, overlap) == n + 1


def test_the_floor_is_the_least_packing_bound_of_any_degree_and_overlap():
    def allows(n):
        shapes = ((d, w) for d in range(1, n + 1) for w in range(d) if d > 2 * w)
        return any(comb(n, w + 1) >= 384 * comb(d, w + 1) for d, w in shapes)

    assert context.overlap_floor(384, 2, RECOVERY) == next(filter(allows, range(384)))


@pytest.mark.parametrize("guarantee", PROVED_GUARANTEES)
@pytest.mark.parametrize(("p", "s"), [(1, 1), (26, 2), (260, 2), (520, 4), (10**9, 1), (10**9, 20)])
def test_no_plan_beats_the_packing_bound(p, s, guarantee):
    best = plan(p, s, guarantee)
    own = context.packing_bound(p, best.degree, best.overlap)
    assert context.overlap_floor(p, s, PROVED_GUARANTEES[guarantee]) <= own <= best.n
