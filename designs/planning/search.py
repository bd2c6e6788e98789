"""The search over families and their parameters."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from designs.planning.guarantees import (
    GUARANTEES,
    degree_by_expansion,
    degree_by_overlap,
    set_size,
)
from designs.planning.plans import Plan
from expanders.arguments import MAX_INDEX, choice, integer
from expanders.constructions import guv, reed_solomon, shortened, subsets
from expanders.constructions.blueprint import Blueprint, Demand, ceil_root

# Of two designs with the same rows and degree, the earlier family's is taken.
FAMILIES: dict[str, Callable[[Demand], Blueprint | None]] = {
    "subsets": subsets.smallest,
    "reed-solomon": reed_solomon.smallest,
    "shortened": shortened.smallest,
    "guv": guv.smallest,
}


class NoPlanError(ValueError):
    """The arguments are valid, and no design meets them."""


def plan(
    p: int,
    s: int | None = None,
    guarantee: str = "oracle",
    *,
    rows: int | None = None,
    family: str | None = None,
    max_degree: int | None = None,
    max_row_weight: int | None = None,
) -> Plan:
    """The design with the fewest rows that proves `guarantee` for s non-zeros among p.

    The guarantees are `recovery` (κ < 1/2), `oracle` (κ ≤ 1/5) and `expander` (ε(2s) ≤ 1/12).
    With `rows` in place of s, the plan is for the largest s that so many rows can carry. Where
    nothing compresses, the plan is the identity, or with `family`, that family's smallest design.
    """
    if (s is None) == (rows is None):
        raise ValueError("give either s, the number of non-zeros, or rows, the most rows to use")
    search = _Search(
        integer("p", p),
        choice("guarantee", guarantee, GUARANTEES),
        None if family is None else choice("family, for a plan,", family, FAMILIES),
        MAX_INDEX if max_degree is None else integer("max_degree", max_degree),
        MAX_INDEX if max_row_weight is None else integer("max_row_weight", max_row_weight),
    )
    if rows is not None:
        s = search.largest_s(integer("rows", rows))
    return search.plan(integer(f"s, with p = {search.p},", s, 1, search.p))


@dataclass(frozen=True)
class _Search:
    p: int
    guarantee: str
    family: str | None
    max_degree: int
    max_row_weight: int

    def plan(self, s: int) -> Plan:
        best = min(self._fitting(s, MAX_INDEX), key=lambda b: (b.n, b.degree), default=None)
        if best is None:
            raise NoPlanError(
                f"no {self.family} design within the limits proves {self.guarantee} for "
                f"p = {self.p} and s = {s}: lower s, relax the limits or allow every family"
            )
        return Plan.of(best, self.p, s, self.guarantee)

    def largest_s(self, rows: int) -> int:
        candidates = range(1, min(rows, self.p) + 1)
        s = bisect_left(candidates, True, key=lambda s: not any(self._fitting(s, rows)))
        if s == 0:
            least = self.plan(1).n
            raise NoPlanError(
                f"{self.guarantee} for p = {self.p} needs {least} rows even at s = 1, got {rows}"
            )
        return s

    def _fitting(self, s: int, rows: int) -> Iterator[Blueprint]:
        """Designs within the limits, the one with the fewest rows among them."""
        for found in self._candidates(s):
            if found and found.n <= rows and found.max_row_weight <= self.max_row_weight:
                yield found

    def _candidates(self, s: int) -> Iterator[Blueprint | None]:
        # Past this overlap, even the binary field has columns to spare.
        for overlap in range(max(2, self.p.bit_length())):
            degree = degree_by_overlap(self.guarantee, self.p, s, overlap)
            for name, smallest in FAMILIES.items():
                if self.family in (None, name) and degree <= self.max_degree:
                    yield smallest(Demand(self.p, degree, overlap, self.max_row_weight))
            if self.family in (None, "guv") and overlap:
                yield from self._by_guv_theorem(s, overlap)

    def _by_guv_theorem(self, s: int, overlap: int) -> Iterator[Blueprint | None]:
        size = set_size(self.p, s)
        for m in range(2, size.bit_length() + 1):
            h = max(2, ceil_root(size, m))
            degree = degree_by_expansion(self.guarantee, overlap * (h - 1) * m)
            if degree <= self.max_degree and degree ** (m + 1) <= MAX_INDEX:
                yield guv.smallest(Demand(self.p, degree, overlap, self.max_row_weight), m, h)
