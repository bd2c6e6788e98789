"""The families that a typical plan draws on, each asked for a graph of about a given shape."""

from collections.abc import Callable
from math import isqrt

from designs.planning.limits import Limits
from designs.planning.typical.formula import STEP
from expanders._support.arguments import MAX_INDEX, choice
from expanders._support.primes import digit_count, prime_power
from expanders.constructions import greedy, subsets
from expanders.constructions.blueprint import Blueprint, Demand, ceil_div

Shaper = Callable[[int, int, int, Limits], Blueprint | None]
"""From (n, p, degree, limits) to a graph within the limits that has at most n rows, if any."""

# The search builds several greedy graphs. These amounts of work take about 1 and 10 seconds each.
_QUICK_GREEDY_WORK, _SLOW_GREEDY_WORK = 2**29, 2**33
_MOST_EXTRA_ROWS = 1.4
_MOST_DRAWN_EDGES = 2**31


def greedy_graph(n: int, p: int, degree: int, limits: Limits) -> Blueprint | None:
    while degree > 1 and _heaviest_greedy_row(n, p, degree) > limits.max_row_weight:
        degree -= 1
    if degree == 1 or n > greedy.MAX_ROWS or _greedy_work(n, p, degree) > greedy.MAX_WORK:
        return None
    recipe = {"family": "greedy", "n": n, "p": p, "degree": degree}
    return Blueprint(recipe, n, degree, degree, _heaviest_greedy_row(n, p, degree), stored=True)


def reed_solomon_graph(n: int, p: int, degree: int, limits: Limits) -> Blueprint | None:
    """Its rows are the degree times a prime power, so the degree may fall to come closer to n."""
    found = []
    lowest = max(2, min(degree - degree // 4, isqrt(n)))
    for seeds in range(lowest, min(degree, isqrt(n) + 1) + 1):
        q = next(filter(prime_power, range(n // seeds, max(1, seeds - 2), -1)), None)
        if q and (overlap := max(1, digit_count(p, q) - 1)) <= seeds // 2:
            heaviest = ceil_div(p, q) if seeds <= q else min(p, q**overlap)
            recipe = {"family": "reed-solomon", "q": q, "k": overlap + 1, "degree": seeds, "p": p}
            if heaviest <= limits.max_row_weight:
                found.append(Blueprint(recipe, seeds * q, seeds, overlap, heaviest))
    # The rows of every seed add up to the same vector, so each seed adds only q − 1 to the rank.
    best_rank = max((graph.n - graph.degree for graph in found), default=0)
    as_good = (graph for graph in found if STEP * (graph.n - graph.degree) >= best_rank)
    return max(as_good, key=lambda graph: graph.degree, default=None)


def random_graph(n: int, p: int, degree: int, limits: Limits) -> Blueprint | None:
    """The draw of seed 0. Nothing bounds the weight of its rows in advance."""
    recipe = {"family": "random", "n": n, "p": p, "degree": degree, "seed": 0}
    return (
        None if limits.max_row_weight < p else Blueprint(recipe, n, degree, degree, p, stored=True)
    )


def identity(p: int) -> Blueprint | None:
    return subsets.smallest(Demand(p, degree=1, overlap=0))


FAMILIES: dict[str, Shaper] = {
    "greedy": greedy_graph,
    "reed-solomon": reed_solomon_graph,
    "random": random_graph,
}


def choose_family(n: int, p: int, degree: int, limits: Limits) -> Shaper:
    """The family for a search that starts at this shape.

    A greedy graph takes any shape and has full rank, but is slow to build with many columns. A
    Reed–Solomon graph is there at once, but needs about degree² rows. The seeded random graph is
    for the shapes that neither serves, while its table takes no more than a few gigabytes.
    """
    if limits.family is not None:
        return FAMILIES[choice("family, for a typical plan,", limits.family, FAMILIES)]
    # The search must be able to go well beyond its first guess.
    serves = greedy_graph(2 * n, p, max(2, degree), limits)
    work = _greedy_work(n, p, degree) if serves else MAX_INDEX
    if work <= _QUICK_GREEDY_WORK:
        return greedy_graph
    algebraic = reed_solomon_graph(round(_MOST_EXTRA_ROWS * n), p, degree, limits)
    if algebraic and algebraic.degree >= 0.7 * degree:
        return reed_solomon_graph
    if work <= _SLOW_GREEDY_WORK:
        return greedy_graph
    may_draw = limits.max_row_weight >= p and p * degree <= _MOST_DRAWN_EDGES
    return random_graph if may_draw else reed_solomon_graph


def _heaviest_greedy_row(n: int, p: int, degree: int) -> int:
    return greedy.Shape(n, p, degree).heaviest


def _greedy_work(n: int, p: int, degree: int) -> int:
    return p * greedy.Shape(n, p, degree).column_work
