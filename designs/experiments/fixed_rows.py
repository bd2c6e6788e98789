"""The graphs that the families have within a given number of rows."""

from bisect import bisect_left
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import takewhile
from typing import NamedTuple

import expanders
from designs.planning import FAMILIES
from expanders._support.primes import digit_count, prime_powers
from expanders.constructions.blueprint import Blueprint, Demand, ceil_root
from expanders.graph import Graph, Recipe


class ChosenGraph(NamedTuple):
    """A graph that is chosen and not yet built."""

    n: int
    degree: int
    recipe: Recipe


def best_within(rows: int, p: int, family: str | None = None) -> ChosenGraph | None:
    """The best graph with p columns and at most `rows` rows, if there is one.

    The best has the least coherence ω/d, on which all proofs by overlap rest, and then the most
    rows, which typical signals need. Without `family`, the planner's families compete.
    """
    if family == "guv":
        return _best_guv(rows, p)
    names = FAMILIES if family is None else [family]
    best = min(
        (found for name in names for found in _densest(rows, p, name)),
        key=lambda found: (Fraction(found.overlap, found.degree), -found.n),
        default=None,
    )
    return ChosenGraph(best.n, best.degree, best.recipe) if best else None


def algebraic_graph(rows: int, p: int, m: int = 1) -> Graph:
    """Reed–Solomon, or for m ≥ 2 GUV, over the least field that nearly fills `rows` rows."""
    q = next(q for q in prime_powers(2) if q ** (m + 1) >= rows)
    k, degree = digit_count(p, q), rows // q**m
    if m == 1:
        return expanders.reed_solomon(q, k, degree, p)
    return expanders.guv(q, k, m, 2, degree, p)


def _densest(rows: int, p: int, family: str) -> Iterator[Blueprint]:
    """For each overlap, the graph of the largest degree that fits."""

    def fitting(overlap: int, degree: int) -> Blueprint | None:
        demand = Demand(p, degree, overlap, rows)
        found = FAMILIES[family](demand)
        return found if found and demand.admits(found) else None

    def is_too_large(overlap: int, degree: int) -> bool:
        return fitting(overlap, degree) is None

    # Past this overlap, even the binary field has columns to spare.
    for overlap in range(max(2, p.bit_length())):
        # A degree above the overlap keeps the columns distinct.
        degrees = range(overlap + 1, rows + 1)
        count = bisect_left(degrees, True, key=partial(is_too_large, overlap))
        if count and (found := fitting(overlap, degrees[count - 1])):
            yield found


def _best_guv(rows: int, p: int) -> ChosenGraph | None:
    """The graph with m = 2 whose degree times rows is largest. A larger m only lowers the degree.

    What is proved of a GUV graph's overlap ignores its second polynomial, so at these sizes it
    says little of which graph recovers more.
    """
    largest = 2 * ceil_root(rows, 3)
    fields = takewhile(lambda q: q <= largest and 2 * q**2 <= rows, prime_powers(2))
    degrees = {q: min(q, rows // q**2) for q in fields}
    if not degrees:
        return None
    q = max(degrees, key=lambda q: (degrees[q] * q, q))
    # Squaring is linear in characteristic 2, which gives short dependencies among the columns.
    h = 2 if q % 2 else 3
    recipe = {"family": "guv", "q": q, "k": max(1, digit_count(p, q)), "m": 2, "h": h}
    return ChosenGraph(degrees[q] * q**2, degrees[q], recipe | {"degree": degrees[q], "p": p})
