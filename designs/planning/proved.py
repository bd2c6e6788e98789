"""The search over families and their parameters for the fewest rows that carry a proof."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from designs.guarantees.kappa import kappa_after_loss, set_size
from designs.guarantees.table import ProvedGuarantee
from designs.planning.limits import Limits, NoPlanError
from designs.planning.plans import SEEDED_FAMILIES, Plan
from expanders._support.arguments import MAX_INDEX, choice
from expanders.constructions import guv, packing, reed_solomon, shortened, subsets
from expanders.constructions.blueprint import Blueprint, Demand, ceil_root

Sizer = Callable[[Demand], Blueprint | None]

# Of two designs with the same rows and degree, the earlier family's is taken.
FAMILIES: dict[str, Sizer] = {
    "subsets": subsets.smallest,
    "reed-solomon": reed_solomon.smallest,
    "shortened": shortened.smallest,
    "packing": packing.smallest,
    "guv": guv.smallest,
}
# The GUV theorem needs a degree above 6m, so a larger m would pass 2^63 rows.
MAX_FOLDS = 9


def proved_plan(
    p: int,
    s: int | None,
    rows: int | None,
    guarantee: ProvedGuarantee,
    limits: Limits,
    lost_rows: int,
) -> Plan:
    """The plan for s non-zeros or, if s is None, for the largest s that `rows` can carry."""
    if limits.family is not None:
        choice("family, for a plan,", limits.family, FAMILIES)
    search = _Search(
        p, guarantee, limits.family, limits.max_degree, limits.max_row_weight, lost_rows
    )
    return search.plan(s or search.largest_s(rows or MAX_INDEX))


def degree_by_guv_theorem(guarantee: ProvedGuarantee, m: int, h: int, overlap: int) -> int:
    """The least degree at which the GUV theorem proves `guarantee`, for k = overlap + 1."""
    return guarantee.degree_by_expansion(overlap * (h - 1) * m)


@dataclass(frozen=True)
class _Route:
    """One way to a proof: a family, and the degree that it needs at each overlap."""

    smallest: Sizer
    degree: Callable[[int], int]
    growth: int
    """The rows are at least this power of degree − overlap − 1. A field must hold its seeds."""


@dataclass(frozen=True)
class _Search:
    p: int
    guarantee: ProvedGuarantee
    family: str | None
    max_degree: int
    max_row_weight: int
    lost_rows: int

    def plan(self, s: int) -> Plan:
        best = min(self._fitting(s, MAX_INDEX), key=lambda b: (b.n, b.degree), default=None)
        if best is None:
            family = f"{self.family} " if self.family else ""
            loss = f" with lost_rows = {self.lost_rows}" * (self.lost_rows > 0)
            raise NoPlanError(
                f"no {family}design within the limits proves {self.guarantee.name} for "
                f"p = {self.p} and s = {s}{loss}: lower s, relax the limits or allow every family"
            )
        return Plan.of(best, self.p, s, self.guarantee.name, self.lost_rows)

    def largest_s(self, rows: int) -> int:
        candidates = range(1, min(rows, self.p) + 1)
        s = bisect_left(candidates, True, key=lambda s: not any(self._fitting(s, rows)))
        if s == 0:
            least = self.plan(1).n
            raise NoPlanError(
                f"rows must be at least {least} for the {self.guarantee.name} guarantee at "
                f"p = {self.p}, even with s = 1, got {rows}"
            )
        return s

    def _fitting(self, s: int, rows: int) -> Iterator[Blueprint]:
        """Designs within the limits, each with no more rows than the one before."""
        for route in self._routes(s):
            # Past this overlap, even the binary field has columns to spare.
            for overlap in range(max(2, self.p.bit_length())):
                degree = route.degree(overlap)
                if degree > self.max_degree or (degree - overlap - 1) ** route.growth > rows:
                    break
                demand = Demand(self.p, degree, overlap, rows, self.max_degree, self.max_row_weight)
                found = route.smallest(demand)
                if found and demand.admits(found):
                    rows = found.n
                    yield found

    def _routes(self, s: int) -> Iterator[_Route]:
        for name, smallest in FAMILIES.items():
            if self.family in (None, name):
                degree = partial(self._degree_by_overlap, s, name in SEEDED_FAMILIES)
                yield _Route(smallest, degree, 1 if name == "packing" else 2)
        for m in range(2, MAX_FOLDS + 1) if self.family in (None, "guv") else ():
            h = max(2, ceil_root(set_size(self.p, s), m))
            degree = partial(self._degree_by_guv_theorem, m, h)
            yield _Route(partial(guv.smallest, m=m, h=h), degree, m + 1)

    def _degree_by_overlap(self, s: int, in_seeds: bool, overlap: int) -> int:
        """Each lost row costs one more row in every column, or without seeds, up to two."""
        lost = self.lost_rows
        least = self.guarantee.degree_by_overlap(self.p, s, overlap) + lost

        def suffices(more: int) -> bool:
            kappa = kappa_after_loss(s, overlap, least + more, lost, in_seeds)
            return self.guarantee.is_met_by(kappa)

        return least + bisect_left(range(lost), True, key=suffices)

    def _degree_by_guv_theorem(self, m: int, h: int, overlap: int) -> int:
        return degree_by_guv_theorem(self.guarantee, m, h, overlap) + self.lost_rows
