"""Measure the rows that each construction saves, over a grid of plans that compress.

Each is set against plain Reed–Solomon, and against the best of the planner's other families.
"""

from bisect import bisect_left
from contextlib import suppress
from functools import cache
from itertools import product
from statistics import mean

import designs
import expanders
from designs.planning import FAMILIES, GUARANTEES, NoPlanError
from designs.planning.context import packing_bound
from designs.planning.guarantees import degree_by_overlap
from expanders.constructions.blueprint import ceil_div

COLUMNS = [48, 96, 192, 384, 768, 1536, 3072, *(10**exponent for exponent in range(4, 10))]
SPARSITIES = [1, 2, 3, 4, 5, 8, 10, 20, 50]
# Each trial of a greedy packing builds a graph.
MAX_GREEDY_COLUMNS, MAX_GREEDY_DEGREE, MAX_GREEDY_OVERLAP = 3072, 13, 4


def short_extra_seed(p, s, guarantee):
    """Reed–Solomon with its extra seed cut down to the leading coefficients that occur."""
    plain = designs.plan(p, s, guarantee, family="reed-solomon")
    q, k = plain.recipe["q"], plain.recipe["k"]
    return plain.n - q + ceil_div(p, q ** (k - 1))


@cache
def greedy_rows(p, degree, overlap, rows):
    """Bisect for the fewest rows, up to `rows`, at which the greedy graph has this overlap."""

    def fits(n):
        return bool(expanders.overlap(expanders.greedy(n, p, degree)).at_most(overlap))

    least = packing_bound(p, degree, overlap)
    if degree > MAX_GREEDY_DEGREE or least >= rows or not fits(rows - 1):
        return rows
    return least + bisect_left(range(least, rows - 1), True, key=fits)


def measure(case):
    rows = {}
    for family in FAMILIES:
        with suppress(NoPlanError):
            rows[family] = designs.plan(*case, family=family).n
    rows["extra seed"] = short_extra_seed(*case)
    if case[0] <= MAX_GREEDY_COLUMNS:
        p, s, guarantee = case
        rows["greedy"] = min(p, rows["reed-solomon"])
        for overlap in range(1, MAX_GREEDY_OVERLAP + 1):
            degree = degree_by_overlap(guarantee, p, s, overlap)
            rows["greedy"] = greedy_rows(p, degree, overlap, rows["greedy"])
    return rows


def savings(sizes, ways, rivals):
    return {
        case: 1 - min(rows.get(way, case[0]) for way in [*ways, *rivals]) / baseline
        for case, rows in sizes.items()
        if (baseline := min(rows.get(rival, case[0]) for rival in rivals))
    }


def best(saved):
    (p, s, guarantee), most = max(saved.items(), key=lambda item: item[1])
    return f"{most:.0%} (p = {p:,}, s = {s}, `{guarantee}`)" if most else "none"


def main():
    cases = [c for c in product(COLUMNS, SPARSITIES, GUARANTEES) if c[1] <= c[0]]
    sizes = {case: measure(case) for case in cases if designs.plan(*case).compresses}
    print(f"{len(sizes)} plans\n")
    print("| construction | plans improved | mean saving | best saving | best over the others |")
    print("|---|---|---|---|---|")
    for way in ("extra seed", "shortened", "packing", "subsets", "greedy", "the planner"):
        ways = list(FAMILIES) if way == "the planner" else [way]
        saved = savings(sizes, ways, ["reed-solomon"])
        others = [family for family in FAMILIES if family not in ways]
        added = best(savings(sizes, ways, others)) if others else ""
        improved = mean(value > 0 for value in saved.values())
        print(f"| {way} | {improved:.0%} | {mean(saved.values()):.1%} | {best(saved)} | {added} |")


if __name__ == "__main__":
    main()
